/* Reading and writing the datum at the end of a path: exactly, or not at all. */
#include "base/error.h"
#include "types/labels.h"
#include "types/nearest.h"
#include "types/path.h"
#include "types/registry.h"
#include "types/scalar.h"

#include <inttypes.h>
#include <math.h>

keel_datum keel_datum_bool(bool boolean)
{
    return (keel_datum){.kind = KEEL_DATUM_BOOL, .boolean = boolean};
}

keel_datum keel_datum_int(int64_t integer)
{
    return (keel_datum){.kind = KEEL_DATUM_INT, .integer = integer};
}

keel_datum keel_datum_uint(uint64_t unsigned_integer)
{
    return (keel_datum){.kind = KEEL_DATUM_UINT, .unsigned_integer = unsigned_integer};
}

keel_datum keel_datum_real(double real)
{
    return (keel_datum){.kind = KEEL_DATUM_REAL, .real = real};
}

keel_datum keel_datum_entity(keel_entity entity)
{
    return (keel_datum){.kind = KEEL_DATUM_ENTITY, .entity = entity};
}

keel_datum keel_datum_text(const char *text)
{
    return (keel_datum){.kind = KEEL_DATUM_TEXT, .text = text, .length = text ? strlen(text) : 0};
}

keel_status keel_path_check_datum(const keel_path *path)
{
    KEEL_TRY(keel_path_check(path));
    if (path->kind == KEEL_PATH_DATUM)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE, "%s is not one scalar or text: name one of its %s",
                     keel_path_describe(path).text,
                     path->kind == KEEL_PATH_ARRAY ? "elements" : "members");
}

/* A NaN changes width by its bits, since a processor may change one that it converts. */
#define FLOAT_EXPONENT UINT32_C(0x7F800000)
#define FLOAT_FRACTION UINT32_C(0x007FFFFF)
#define FLOAT_QUIET UINT32_C(0x00400000)
#define DOUBLE_EXPONENT UINT64_C(0x7FF0000000000000)
#define FRACTION_SHIFT 29

static uint64_t widen(uint32_t bits)
{
    if ((bits & FLOAT_EXPONENT) == FLOAT_EXPONENT)
        return (uint64_t)(bits >> 31) << 63 | DOUBLE_EXPONENT |
               (uint64_t)(bits & FLOAT_FRACTION) << FRACTION_SHIFT;
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    return keel_scalar_load(KEEL_SCALAR_F64, &(double){narrow});
}

static uint32_t narrow_nan(uint64_t bits)
{
    uint32_t fraction = (uint32_t)(bits >> FRACTION_SHIFT) & FLOAT_FRACTION;
    return (uint32_t)(bits >> 63) << 31 | FLOAT_EXPONENT | (fraction ? fraction : FLOAT_QUIET);
}

static keel_datum read_scalar(const keel_path *path, const char *from)
{
    uint64_t bits = keel_scalar_load(path->scalar, from);
    if (path->scalar == KEEL_SCALAR_BOOL)
        return keel_datum_bool(bits != 0);
    if (path->scalar == KEEL_SCALAR_ENTITY)
        return keel_datum_entity((keel_entity){bits});
    if (keel_scalar_is_real(path->scalar))
        return (keel_datum){.kind = KEEL_DATUM_REAL,
                            .unsigned_integer =
                                path->scalar == KEEL_SCALAR_F32 ? widen((uint32_t)bits) : bits};
    keel_datum datum =
        keel_datum_text(keel_labels_name(keel_field_labels(path->type, path->node->fields), bits));
    datum.kind = keel_scalar_is_signed(path->scalar) ? KEEL_DATUM_INT : KEEL_DATUM_UINT;
    datum.unsigned_integer = bits;
    return datum;
}

keel_status keel_path_read(const keel_path *path, const void *value, keel_datum *datum)
{
    KEEL_TRY(keel_path_check_datum(path));
    if (!value || !datum)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the value, or the place for the datum, is null");
    const char *from = (const char *)value + path->offset;
    *datum = path->scalar != KEEL_SCALAR_CHAR ? read_scalar(path, from)
                                              : (keel_datum){.kind = KEEL_DATUM_TEXT,
                                                             .text = from,
                                                             .length = strnlen(from, path->count)};
    return KEEL_OK;
}

static keel_status refuse_kind(const keel_path *path, const char *wanted, keel_datum_kind kind)
{
    static const char *const kinds[] = {"nothing",  "true or false", "a number", "a number",
                                        "a number", "text",          "an entity"};
    return KEEL_FAIL(KEEL_ERROR_TYPE, "%s takes %s, not %s", keel_path_describe(path).text, wanted,
                     kinds[(unsigned)kind <= KEEL_DATUM_ENTITY ? kind : KEEL_DATUM_NONE]);
}

static keel_status refuse_range(const keel_path *path)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s takes a whole number from %s%" PRIu64 " to %" PRIu64,
                     keel_path_describe(path).text, keel_scalar_is_signed(path->scalar) ? "-" : "",
                     keel_scalar_limit(path->scalar, true), keel_scalar_limit(path->scalar, false));
}

static keel_status encode_label(const keel_path *path, keel_datum datum, uint64_t *bits)
{
    const keel_enum_label *label = keel_labels_find(
        keel_field_labels(path->type, path->node->fields), datum.text, datum.length);
    if (label) {
        *bits = (uint64_t)label->value;
        return KEEL_OK;
    }
    keel_nearest nearest = {.text = datum.text, .length = datum.length};
    for (size_t i = 0; i < path->label_count; i++)
        keel_nearest_offer(&nearest, path->labels[i].name);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no label '%.*s': the nearest is '%s'",
                     keel_path_describe(path).text, datum.length < 64 ? (int)datum.length : 64,
                     datum.text, nearest.name);
}

static keel_status encode_integer(const keel_path *path, keel_datum datum, uint64_t *bits)
{
    bool negative = false;
    uint64_t magnitude;
    switch (datum.kind) {
    case KEEL_DATUM_INT:
        negative = datum.integer < 0;
        magnitude = negative ? 0 - datum.unsigned_integer : datum.unsigned_integer;
        break;
    case KEEL_DATUM_UINT:
        magnitude = datum.unsigned_integer;
        break;
    case KEEL_DATUM_REAL:
        if (!(fabs(datum.real) < 0x1p64) || trunc(datum.real) != datum.real)
            return refuse_range(path);
        negative = datum.real < 0;
        magnitude = (uint64_t)fabs(datum.real);
        break;
    default:
        if (datum.kind == KEEL_DATUM_TEXT && path->labels)
            return encode_label(path, datum, bits);
        return refuse_kind(path, path->labels ? "a label or a number" : "a number", datum.kind);
    }
    *bits = negative ? 0 - magnitude : magnitude;
    return keel_scalar_holds(path->scalar, magnitude, negative) ? KEEL_OK : refuse_range(path);
}

/* An integer goes straight to a float, as going through a double would round it twice. */
static keel_status encode_float(const keel_path *path, keel_datum datum, uint64_t *bits)
{
    if (datum.kind == KEEL_DATUM_REAL && isnan(datum.real)) {
        *bits = narrow_nan(datum.unsigned_integer);
        return KEEL_OK;
    }
    float number = datum.kind == KEEL_DATUM_REAL  ? (float)datum.real
                   : datum.kind == KEEL_DATUM_INT ? (float)datum.integer
                                                  : (float)datum.unsigned_integer;
    if (isinf(number) && !isinf(datum.real))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s is a float, and the number is too large for one",
                         keel_path_describe(path).text);
    *bits = keel_scalar_load(KEEL_SCALAR_F32, &number);
    return KEEL_OK;
}

static keel_status encode_real(const keel_path *path, keel_datum datum, uint64_t *bits)
{
    if (datum.kind < KEEL_DATUM_INT || datum.kind > KEEL_DATUM_REAL)
        return refuse_kind(path, "a number", datum.kind);
    if (path->scalar == KEEL_SCALAR_F32)
        return encode_float(path, datum, bits);
    if (datum.kind == KEEL_DATUM_INT)
        datum = keel_datum_real((double)datum.integer);
    else if (datum.kind == KEEL_DATUM_UINT)
        datum = keel_datum_real((double)datum.unsigned_integer);
    *bits = datum.unsigned_integer;
    return KEEL_OK;
}

static keel_status encode_scalar(const keel_path *path, keel_datum datum, uint64_t *bits)
{
    if (keel_scalar_is_integer(path->scalar))
        return encode_integer(path, datum, bits);
    if (keel_scalar_is_real(path->scalar))
        return encode_real(path, datum, bits);
    bool is_bool = path->scalar == KEEL_SCALAR_BOOL;
    if (datum.kind != (is_bool ? KEEL_DATUM_BOOL : KEEL_DATUM_ENTITY))
        return refuse_kind(path, is_bool ? "true or false" : "an entity", datum.kind);
    *bits = is_bool ? datum.boolean : datum.entity.bits;
    return KEEL_OK;
}

static keel_status encode_text(const keel_path *path, keel_datum datum, keel_field_bytes *bytes)
{
    if (datum.kind != KEEL_DATUM_TEXT)
        return refuse_kind(path, "text", datum.kind);
    size_t room = path->count - (path->count > 1);
    if (datum.length > room)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s has room for %zu bytes of text, not for %zu",
                         keel_path_describe(path).text, room, datum.length);
    if (memchr(datum.text, '\0', datum.length))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s takes text with no zero byte in it",
                         keel_path_describe(path).text);
    *bytes = (keel_field_bytes){.text = datum.text, .length = datum.length, .size = path->count};
    return KEEL_OK;
}

keel_status keel_path_encode(const keel_path *path, keel_datum datum, keel_field_bytes *bytes)
{
    KEEL_TRY(keel_path_check_datum(path));
    if (datum.kind == KEEL_DATUM_TEXT && !datum.text)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the text for %s is null",
                         keel_path_describe(path).text);
    if (path->scalar == KEEL_SCALAR_CHAR)
        return encode_text(path, datum, bytes);
    uint64_t bits = 0;
    KEEL_TRY(encode_scalar(path, datum, &bits));
    size_t size = KEEL_SCALAR_SIZE(path->scalar);
    *bytes = (keel_field_bytes){.length = size, .size = size};
    keel_scalar_store(path->scalar, bytes->scalar, bits);
    return KEEL_OK;
}

void keel_field_bytes_put(const keel_field_bytes *bytes, unsigned char *to)
{
    memmove(to, keel_field_bytes_start(bytes), bytes->length);
    memset(to + bytes->length, 0, bytes->size - bytes->length);
}

keel_status keel_path_write(const keel_path *path, void *value, keel_datum datum)
{
    keel_field_bytes bytes;
    KEEL_TRY(keel_path_encode(path, datum, &bytes));
    if (!value)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the value to write to is null");
    keel_field_bytes_put(&bytes, (unsigned char *)value + path->offset);
    return KEEL_OK;
}
