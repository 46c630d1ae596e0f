/* Putting types, entities and values in words. */
#include "addons/cli/words.h"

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

KEEL_PRINTF_(1, 2) static cli_words say(const char *format, ...)
{
    cli_words words;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

const char *cli_role_words(const keel_type *type)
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

cli_words cli_field_words(const keel_field *field)
{
    keel_scalar scalar = field->scalar;
    const char *family = is_real(scalar) ? "f" : is_signed(scalar) ? "i" : "u";
    cli_words one = scalar == KEEL_SCALAR_BOOL   ? say("bool")
                    : scalar == KEEL_SCALAR_CHAR ? say("char")
                    : scalar == KEEL_SCALAR_ENTITY
                        ? say("entity")
                        : say("%s%u", family, KEEL_SCALAR_SIZE(scalar) * 8);
    return field->count > 1 ? say("%s[%zu]", one.text, field->count) : one;
}

cli_words cli_entity_words(keel_world *world, keel_entity entity)
{
    if (!entity.bits)
        return say("null");
    uint32_t index = (uint32_t)entity.bits, generation = (uint32_t)(entity.bits >> 32);
    cli_words words = generation == 1
                          ? say("#%" PRIu32, index)
                          : say("#%" PRIu32 " (generation %" PRIu32 ")", index, generation);
    const char *name = world ? keel_entity_name(world, entity) : NULL;
    return name ? say("%s \"%s\"", words.text, name) : words;
}

/* Extended by its sign, if it has one. */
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

/* With no more digits than tell it from its neighbours. NaNs differ only in their bits. */
static cli_words real_words(keel_scalar scalar, const unsigned char *at)
{
    bool is_narrow = scalar == KEEL_SCALAR_F32;
    float narrow = 0;
    double real = 0;
    memcpy(is_narrow ? (void *)&narrow : (void *)&real, at, KEEL_SCALAR_SIZE(scalar));
    real = is_narrow ? narrow : real;
    if (isnan(real))
        return say("NaN(0x%" PRIx64 ")", bits_of(scalar, at));
    for (int digits = is_narrow ? FLT_DIG : DBL_DIG;; digits++) {
        cli_words words = say("%.*g", digits, real);
        if (digits == DBL_DECIMAL_DIG ||
            (is_narrow ? strtof(words.text, NULL) == narrow : strtod(words.text, NULL) == real))
            return words;
    }
}

cli_words cli_number_words(keel_scalar scalar, const unsigned char *at)
{
    uint64_t bits = bits_of(scalar, at);
    if (is_real(scalar))
        return real_words(scalar, at);
    if (scalar == KEEL_SCALAR_ENTITY)
        return cli_entity_words(NULL, (keel_entity){bits});
    if (scalar == KEEL_SCALAR_BOOL)
        return say("%s", bits ? "true" : "false");
    return is_signed(scalar) ? say("%" PRId64, (int64_t)bits) : say("%" PRIu64, bits);
}

cli_words cli_element_words(keel_world *world, keel_value value, const keel_field *field,
                            size_t element)
{
    const unsigned char *at = (const unsigned char *)value.data + field->offset +
                              element * KEEL_SCALAR_SIZE(field->scalar);
    uint64_t bits = bits_of(field->scalar, at);
    if (field->scalar == KEEL_SCALAR_ENTITY)
        return cli_entity_words(world, (keel_entity){bits});
    cli_words number = cli_number_words(field->scalar, at);
    keel_path path;
    if (keel_path_find(value.type, field->name, &path) != KEEL_OK)
        return number;
    for (size_t i = 0; i < path.label_count; i++)
        if ((uint64_t)path.labels[i].value == bits)
            return say("%s (%s)", path.labels[i].name, number.text);
    return number;
}

/* A made type's save hook hands over what it keeps, in one piece. */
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
