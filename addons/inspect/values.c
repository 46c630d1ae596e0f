/* Values as text, both ways, whatever the locale. */
#include "addons/inspect/values.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <keel/entity.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#define DIGITS "0123456789"

static json_t *write_real(double real, bool narrow)
{
    if (!isfinite(real))
        return json_string(isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return NULL;
    locale_t outer = uselocale(plain);
    char text[48];
    for (int digits = narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if ((narrow ? strtof(text, NULL) : strtod(text, NULL)) == real)
            break;
    }
    freelocale(uselocale(outer));
    return json_string_nocheck(text);
}

json_t *keel_inspect_field_value(const keel_path *field, keel_datum datum)
{
    switch (datum.kind) {
    case KEEL_DATUM_BOOL:
        return json_string(datum.boolean ? "true" : "false");
    case KEEL_DATUM_INT:
        return datum.text ? keel_inspect_text(datum.text) : json_sprintf("%" PRId64, datum.integer);
    case KEEL_DATUM_UINT:
        return datum.text ? keel_inspect_text(datum.text)
                          : json_sprintf("%" PRIu64, datum.unsigned_integer);
    case KEEL_DATUM_REAL:
        return write_real(datum.real, field->scalar == KEEL_SCALAR_F32);
    case KEEL_DATUM_TEXT:
        return keel_inspect_bytes(datum.text, datum.length);
    case KEEL_DATUM_ENTITY:
        return datum.entity.bits ? keel_inspect_id(datum.entity) : json_string("none");
    default:
        return json_null();
    }
}

double keel_inspect_to_double(keel_datum datum)
{
    switch (datum.kind) {
    case KEEL_DATUM_BOOL:
        return datum.boolean;
    case KEEL_DATUM_INT:
        return (double)datum.integer;
    case KEEL_DATUM_UINT:
        return (double)datum.unsigned_integer;
    case KEEL_DATUM_REAL:
        return datum.real;
    default:
        return NAN;
    }
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " \t")];
}

static bool is_digits(const char *text)
{
    size_t count = strspn(text, DIGITS);
    return count && is_blank(text + count);
}

bool keel_inspect_parse_index(const char *text, uint32_t *index)
{
    if (text[0] != '#' || !is_digits(text + 1))
        return false;
    unsigned long long number = strtoull(text + 1, NULL, 10);
    *index = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
    return true;
}

static keel_status parse_entity(keel_world *world, const char *text, keel_datum *datum)
{
    *datum = keel_datum_entity(KEEL_NO_ENTITY);
    if (is_blank(text) || strcmp(text, "none") == 0 || strcmp(text, "null") == 0)
        return KEEL_OK;
    uint32_t index;
    if (keel_inspect_parse_index(text, &index)) {
        datum->entity = keel_entity_next(world, (keel_entity){index - 1});
        if (index && keel_inspect_index(datum->entity) == index)
            return KEEL_OK;
    } else if (is_digits(text)) {
        datum->entity.bits = strtoull(text, NULL, 10);
        if (keel_entity_is_alive(world, datum->entity))
            return KEEL_OK;
    }
    return KEEL_INSPECT_FAIL(KEEL_ERROR_ENTITY,
                             "'%.64s' is no live entity: give #index, an id, or none", text);
}

static keel_status parse_integer(const char *text, keel_datum *datum)
{
    errno = 0;
    *datum = *text == '-' ? keel_datum_int(strtoll(text, NULL, 10))
                          : keel_datum_uint(strtoull(text, NULL, 10));
    return errno ? KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "%.64s does not fit 64 bits", text)
                 : KEEL_OK;
}

static keel_status parse_real(const char *text, bool narrow, keel_datum *datum)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return KEEL_INSPECT_NO_MEMORY;
    locale_t outer = uselocale(plain);
    char *end;
    errno = 0;
    *datum = keel_datum_real(narrow ? strtof(text, &end) : strtod(text, &end));
    bool overflows = errno == ERANGE && isinf(datum->real);
    freelocale(uselocale(outer));
    if (end == text || !is_blank(end))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%.64s' is not a number", text);
    if (overflows)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "%.64s is too large for the field", text);
    return KEEL_OK;
}

static keel_status parse_label(const keel_path *field, const char *text, keel_datum *datum)
{
    const char *nearest = field->labels[0].name;
    for (size_t i = 0; i < field->label_count; i++)
        if (strcmp(field->labels[i].name, text) == 0) {
            *datum = field->scalar == KEEL_SCALAR_U64
                         ? keel_datum_uint((uint64_t)field->labels[i].value)
                         : keel_datum_int(field->labels[i].value);
            return KEEL_OK;
        }
    for (size_t i = 1; i < field->label_count; i++)
        nearest = keel_text_nearest(text, (const char *[]){nearest, field->labels[i].name}, 2);
    return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "there is no label '%.64s': the nearest is '%s'",
                             text, nearest);
}

keel_status keel_inspect_parse_value(keel_world *world, const keel_path *field, const char *text,
                                     keel_datum *datum)
{
    if (field->scalar == KEEL_SCALAR_CHAR) {
        *datum = keel_datum_text(text);
        return KEEL_OK;
    }
    text += strspn(text, " \t");
    switch (field->scalar) {
    case KEEL_SCALAR_ENTITY:
        return parse_entity(world, text, datum);
    case KEEL_SCALAR_BOOL:
        *datum = keel_datum_bool(strcmp(text, "true") == 0);
        if (datum->boolean || strcmp(text, "false") == 0)
            return KEEL_OK;
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%.64s' is neither true nor false", text);
    case KEEL_SCALAR_F32:
    case KEEL_SCALAR_F64:
        return parse_real(text, field->scalar == KEEL_SCALAR_F32, datum);
    default:
        if (is_digits(text + (*text == '-' || *text == '+')))
            return parse_integer(text, datum);
        return field->label_count ? parse_label(field, text, datum)
                                  : parse_real(text, false, datum);
    }
}
