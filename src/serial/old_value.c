/* Reading an old value's fields as other scalars, for widening and for converters. */
#include "serial/old_value.h"

#include <float.h>
#include <math.h>

/* Any number, exactly. */
typedef struct number {
    bool is_real, is_negative;
    double real;
    uint64_t bits; /* Of an integer, in two's complement. */
} number;

typedef union scalar_bits {
    uint64_t integer; /* Room for one of any width. */
    float narrow;
    double wide;
} scalar_bits;

static bool is_number(keel_scalar scalar)
{
    return scalar != KEEL_SCALAR_CHAR && scalar != KEEL_SCALAR_ENTITY;
}

/* The binary digits that it holds, without a sign. */
static unsigned digits_of(keel_scalar scalar)
{
    if (keel_scalar_is_real(scalar))
        return scalar == KEEL_SCALAR_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return scalar == KEEL_SCALAR_BOOL
               ? 1
               : 8 * KEEL_SCALAR_SIZE(scalar) - keel_scalar_is_signed(scalar);
}

bool keel_scalar_widens(keel_scalar from, keel_scalar to)
{
    if (from == to || !is_number(from) || !is_number(to))
        return from == to;
    if (!keel_scalar_is_real(to) &&
        (keel_scalar_is_real(from) || (keel_scalar_is_signed(from) && !keel_scalar_is_signed(to))))
        return false;
    return digits_of(to) >= digits_of(from);
}

static number number_of(keel_scalar scalar, scalar_bits raw)
{
    if (keel_scalar_is_real(scalar))
        return (number){.is_real = true, .real = scalar == KEEL_SCALAR_F32 ? raw.narrow : raw.wide};
    uint64_t bits = keel_scalar_load(scalar, &raw);
    if (scalar == KEEL_SCALAR_BOOL)
        bits = bits != 0;
    bool negative = keel_scalar_is_signed(scalar) && bits >> 63;
    return (number){.is_negative = negative, .bits = bits};
}

static bool make_real(number from, keel_scalar scalar, scalar_bits *raw)
{
    double real = from.is_real       ? from.real
                  : from.is_negative ? (double)(int64_t)from.bits
                                     : (double)from.bits;
    if (scalar == KEEL_SCALAR_F64)
        raw->wide = real;
    else if (isfinite(real) && fabs(real) > FLT_MAX)
        return false;
    else
        raw->narrow = (float)real;
    return true;
}

static bool make_integer(number from, keel_scalar scalar, scalar_bits *raw)
{
    if (from.is_real) {
        if (!(from.real >= -0x1p63 && from.real < 0x1p64) || from.real != trunc(from.real))
            return false;
        from.is_negative = from.real < 0;
        from.bits = from.is_negative ? (uint64_t)(int64_t)from.real : (uint64_t)from.real;
    }
    uint64_t most = UINT64_MAX >> (64 - digits_of(scalar));
    if (from.is_negative ? !keel_scalar_is_signed(scalar) || ~from.bits > most : from.bits > most)
        return false;
    keel_scalar_store(scalar, raw, from.bits);
    return true;
}

static void load(void *to, const keel_old_layout *layout, const unsigned char *from, size_t count,
                 size_t width)
{
    if (layout->little_endian)
        keel_copy_little(to, from, count, width);
    else
        memcpy(to, from, count * width);
}

bool keel_old_elements_copy(unsigned char *to, keel_scalar scalar, const keel_old_layout *layout,
                            const keel_field *field, const unsigned char *old, size_t count)
{
    size_t width = KEEL_SCALAR_SIZE(field->scalar);
    const unsigned char *from = old + field->offset;
    /* A saved bool may be any byte. */
    if (scalar == field->scalar && scalar != KEEL_SCALAR_BOOL) {
        load(to, layout, from, count, width);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        scalar_bits raw = {.integer = 0};
        load(&raw, layout, from + i * width, 1, width);
        number value = number_of(field->scalar, raw);
        if (!(keel_scalar_is_real(scalar) ? make_real(value, scalar, &raw)
                                          : make_integer(value, scalar, &raw)))
            return false;
        memcpy(to + i * KEEL_SCALAR_SIZE(scalar), &raw, KEEL_SCALAR_SIZE(scalar));
    }
    return true;
}

/* The elements of `field` from `path` on. The count is 0 if the path names none of them. */
static keel_field elements_at(keel_field field, const char *path)
{
    size_t length = strlen(field.name);
    if (strncmp(path, field.name, length) != 0)
        return (keel_field){0};
    const char *at = path + length;
    if (!*at)
        return field;
    size_t index = 0;
    const char *digit = at + 1;
    for (; *at == '[' && *digit >= '0' && *digit <= '9' && index < field.count; digit++)
        index = 10 * index + (size_t)(*digit - '0');
    if (digit == at + 1 || strcmp(digit, "]") != 0 || index >= field.count)
        return (keel_field){0};
    field.offset += index * KEEL_SCALAR_SIZE(field.scalar);
    field.count -= index;
    return field;
}

static keel_field find(const keel_old_value *old, const char *path)
{
    const keel_old_layout *layout = old->layout;
    if (layout->encoding != KEEL_ENCODING_FIELDS)
        return elements_at((keel_field){"", KEEL_SCALAR_U8, 0, old->size}, path);
    keel_field found = {0};
    for (size_t i = 0; i < layout->field_count && !found.count; i++)
        found = elements_at(layout->fields[i], path);
    return found;
}

size_t keel_old_value_count(const keel_old_value *old, const char *path)
{
    if (old && path)
        return find(old, path).count;
    keel_error_set(KEEL_ERROR_ARGUMENT, "the old value or the path is null");
    return 0;
}

static keel_status get_text(const keel_old_value *old, const char *path, const keel_field *field,
                            char *text, size_t size)
{
    const char *saved = (const char *)old->bytes + field->offset;
    size_t length = strnlen(saved, field->count);
    if (length > size)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the saved %s.%s has %zu characters, and %zu fit",
                         old->layout->name, path, length, size);
    memset(text, 0, size);
    memcpy(text, saved, length);
    return KEEL_OK;
}

static keel_status get(const keel_old_value *old, const char *path, keel_scalar scalar,
                       void *elements, size_t count)
{
    if (!path || !elements || !keel_scalar_is_valid(scalar))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the path or the result is null, or the scalar is invalid");
    const char *type = old->layout->name;
    keel_field field = find(old, path);
    if (!field.scalar)
        return KEEL_FAIL(KEEL_ERROR_MISSING, "the saved %s has no '%.*s'", type, KEEL_MAX_NAME,
                         path);
    if (scalar != field.scalar && !(is_number(scalar) && is_number(field.scalar)))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "the saved %s.%s is another kind of scalar", type, path);
    if (scalar == KEEL_SCALAR_CHAR)
        return get_text(old, path, &field, elements, count);
    if (count > field.count)
        return KEEL_FAIL(KEEL_ERROR_MISSING, "the saved %s.%s has %zu elements, not %zu", type,
                         path, field.count, count);
    if (!keel_old_elements_copy(elements, scalar, old->layout, &field, old->bytes, count))
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "a saved %s.%s does not fit the scalar that was asked for", type, path);
    return KEEL_OK;
}

keel_status keel_old_value_get(keel_old_value *old, const char *path, keel_scalar scalar,
                               void *elements, size_t count)
{
    if (!old)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the old value is null");
    keel_status status = get(old, path, scalar, elements, count);
    if (status != KEEL_OK && old->failure->status == KEEL_OK)
        keel_error_save(old->failure);
    return status;
}
