/* Formatting types, entities and values as text. */
#include "addons/cli/format.h"

#include "addons/cli/output.h"

#include <float.h>
#include <inttypes.h>
#include <keel/name.h>
#include <keel/reflect.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KEEL_PRINTF_(1, 2) static cli_text format_text(const char *format, ...)
{
    cli_text result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

const char *cli_role_name(const keel_type *type)
{
    switch (type->role) {
    case KEEL_ROLE_UNIQUE:
        return "unique";
    case KEEL_ROLE_EVENT:
        return "event";
    case KEEL_ROLE_REDUCTION:
        return "reduction";
    case KEEL_ROLE_LINK:
        return type->flags & KEEL_LINK_SYMMETRIC ? "symmetric link" : "link";
    default:
        return "component";
    }
}

static bool is_signed(keel_scalar scalar)
{
    return scalar >= KEEL_SCALAR_I8 && scalar <= KEEL_SCALAR_I64;
}

static bool is_real(keel_scalar scalar)
{
    return scalar == KEEL_SCALAR_F32 || scalar == KEEL_SCALAR_F64;
}

cli_text cli_format_field(const keel_field *field)
{
    keel_scalar scalar = field->scalar;
    const char *family = is_real(scalar) ? "f" : is_signed(scalar) ? "i" : "u";
    cli_text one = scalar == KEEL_SCALAR_BOOL   ? format_text("bool")
                   : scalar == KEEL_SCALAR_CHAR ? format_text("char")
                   : scalar == KEEL_SCALAR_ENTITY
                       ? format_text("entity")
                       : format_text("%s%u", family, KEEL_SCALAR_SIZE(scalar) * 8);
    return field->count > 1 ? format_text("%s[%zu]", one.text, field->count) : one;
}

cli_text cli_format_entity(keel_world *world, keel_entity entity)
{
    if (!entity.bits)
        return format_text("null");
    uint32_t index = (uint32_t)entity.bits, generation = (uint32_t)(entity.bits >> 32);
    cli_text result = generation == 1
                          ? format_text("#%" PRIu32, index)
                          : format_text("#%" PRIu32 " (generation %" PRIu32 ")", index, generation);
    const char *name = world ? keel_entity_name(world, entity) : NULL;
    return name ? format_text("%s \"%s\"", result.text, name) : result;
}

/* A scalar's bits, sign-extended if it is signed. */
static uint64_t bits_of(keel_scalar scalar, const unsigned char *at)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } raw = {0};
    size_t size = KEEL_SCALAR_SIZE(scalar);
    memcpy(&raw, at, size);
    uint64_t bits = size == 1 ? raw.one : size == 2 ? raw.two : size == 4 ? raw.four : raw.eight;
    uint64_t sign = is_signed(scalar) ? (uint64_t)1 << (size * 8 - 1) : 0;
    return (bits ^ sign) - sign;
}

/* Uses the fewest digits that read back as the same number. A NaN is shown with its bits, so that
 * two can be told apart. */
static cli_text format_real(keel_scalar scalar, const unsigned char *at)
{
    bool is_narrow = scalar == KEEL_SCALAR_F32;
    float narrow = 0;
    double real = 0;
    memcpy(is_narrow ? (void *)&narrow : (void *)&real, at, KEEL_SCALAR_SIZE(scalar));
    real = is_narrow ? narrow : real;
    if (isnan(real))
        return format_text("NaN(0x%" PRIx64 ")", bits_of(scalar, at));
    for (int digits = is_narrow ? FLT_DIG : DBL_DIG;; digits++) {
        cli_text result = format_text("%.*g", digits, real);
        if (digits == DBL_DECIMAL_DIG ||
            (is_narrow ? strtof(result.text, NULL) == narrow : strtod(result.text, NULL) == real))
            return result;
    }
}

cli_text cli_format_number(keel_scalar scalar, const unsigned char *at)
{
    uint64_t bits = bits_of(scalar, at);
    if (is_real(scalar))
        return format_real(scalar, at);
    if (scalar == KEEL_SCALAR_ENTITY)
        return cli_format_entity(NULL, (keel_entity){bits});
    if (scalar == KEEL_SCALAR_BOOL)
        return format_text("%s", bits ? "true" : "false");
    return is_signed(scalar) ? format_text("%" PRId64, (int64_t)bits)
                             : format_text("%" PRIu64, bits);
}

cli_text cli_format_element(keel_world *world, keel_value value, const keel_field *field,
                            size_t element)
{
    const unsigned char *at = (const unsigned char *)value.data + field->offset +
                              element * KEEL_SCALAR_SIZE(field->scalar);
    uint64_t bits = bits_of(field->scalar, at);
    if (field->scalar == KEEL_SCALAR_ENTITY)
        return cli_format_entity(world, (keel_entity){bits});
    cli_text number = cli_format_number(field->scalar, at);
    keel_path path;
    if (keel_path_find(value.type, field->name, &path) != KEEL_OK)
        return number;
    for (size_t i = 0; i < path.label_count; i++)
        if ((uint64_t)path.labels[i].value == bits)
            return format_text("%s (%s)", path.labels[i].name, number.text);
    return number;
}

/* The save hook of a type that was made from a file gives its stored bytes in one call. */
static keel_status note_bytes(void *noted, const void *bytes, size_t size)
{
    *(cli_bytes *)noted = (cli_bytes){bytes, size};
    return KEEL_OK;
}

cli_bytes cli_bytes_of(keel_value value)
{
    const keel_hooks_desc *hooks = value.type->hooks;
    cli_bytes bytes = {value.data, hooks->save ? 0 : value.type->size};
    if (hooks->save)
        cli_check(hooks->save(hooks->user, value.data, note_bytes, &bytes));
    return bytes;
}
