/* Comparing and adding values field by field. */
#include "types/fields.h"

#include "base/error.h"
#include "base/memory.h"
#include "types/registry.h"

#include <string.h>

keel_status keel_fields_require(const keel_type *type, const char *job)
{
    if (keel_type_is_described(type))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "type '%s' cannot be %s: list its fields where it is declared, or declare it "
                     "with KEEL_TYPE_PLAIN; in C++, use KEEL_DESCRIBE",
                     type->name, job);
}

/* The highest offset at which a field can start if only padding lies between it and `end`, the end
 * of the previous field. The start or end of a nested struct, and a member with its own alignment,
 * may be aligned as the whole type is. */
static size_t padded_end(const keel_type *type, size_t field, size_t end)
{
    const keel_field *fields = type->fields;
    bool wide = field == type->field_count || type->align > sizeof(uint64_t) ||
                strchr(fields[field].name, '.') || (field && strchr(fields[field - 1].name, '.'));
    size_t scalar = field < type->field_count ? KEEL_SCALAR_SIZE(fields[field].scalar) : 1;
    return keel_align_up(end, wide || scalar > type->align ? type->align : scalar);
}

keel_status keel_fields_require_complete(const keel_type *type, const char *job)
{
    if (!type->field_count || (type->flags & KEEL_TYPE_PARTIAL))
        return KEEL_OK;
    size_t end = 0;
    for (size_t i = 0; i <= type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        bool past_last = i == type->field_count;
        if ((past_last ? type->size : field->offset) > padded_end(type, i, end))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "type '%s' cannot be %s whole, as a member %s '%s' is not among its "
                             "fields: list it, give the type a save hook, or declare it with "
                             "KEEL_TYPE_PARTIAL if that is meant",
                             type->name, job, i ? "after" : "before",
                             type->fields[i ? i - 1 : 0].name);
        if (!past_last)
            end = field->offset + field->count * KEEL_SCALAR_SIZE(field->scalar);
    }
    return KEEL_OK;
}

size_t keel_field_length(const keel_field *field, const void *value)
{
    if (field->scalar == KEEL_SCALAR_CHAR)
        return strnlen((const char *)value + field->offset, field->count);
    return field->count * KEEL_SCALAR_SIZE(field->scalar);
}

bool keel_fields_equal(const keel_type *type, const void *a, const void *b)
{
    if (!type->field_count)
        return !type->size || memcmp(a, b, type->size) == 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        size_t length = keel_field_length(field, a);
        if (length != keel_field_length(field, b) ||
            memcmp((const char *)a + field->offset, (const char *)b + field->offset, length) != 0)
            return false;
    }
    return true;
}

bool keel_fields_are_numbers(const keel_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].scalar < KEEL_SCALAR_I8 || type->fields[i].scalar > KEEL_SCALAR_F64)
            return false;
    return type->field_count > 0;
}

/* Through memcpy, as a packed struct's fields need not be aligned. */
#define ADD(Type)                         \
    do {                                  \
        Type sum;                         \
        Type term;                        \
        memcpy(&sum, total, sizeof sum);  \
        memcpy(&term, part, sizeof term); \
        sum = (Type)(sum + term);         \
        memcpy(total, &sum, sizeof sum);  \
    } while (0)

static void add_scalar(keel_scalar scalar, unsigned char *total, const unsigned char *part)
{
    if (scalar == KEEL_SCALAR_F64)
        ADD(double);
    else if (scalar == KEEL_SCALAR_F32)
        ADD(float);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint64_t))
        ADD(uint64_t);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint32_t))
        ADD(uint32_t);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint16_t))
        ADD(uint16_t);
    else
        ADD(uint8_t);
}

void keel_fields_add(const keel_type *type, void *total, const void *part)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        for (size_t k = 0; k < field->count; k++) {
            size_t at = field->offset + k * KEEL_SCALAR_SIZE(field->scalar);
            add_scalar(field->scalar, (unsigned char *)total + at,
                       (const unsigned char *)part + at);
        }
    }
}
