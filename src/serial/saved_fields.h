/* A type's fields as files hold them, for timers and for rows alike. */
#ifndef KEEL_SRC_SERIAL_SAVED_FIELDS_H
#define KEEL_SRC_SERIAL_SAVED_FIELDS_H

#include "serial/wire.h"
#include "types/fields.h"

/* Writes how many there are, and then the name, scalar and count of each. */
static inline void keel_saved_fields_describe(keel_writer *out, const keel_type *type)
{
    keel_write_u32(out, (uint32_t)type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        keel_write_name(out, type->fields[i].name);
        keel_write_u8(out, (uint8_t)type->fields[i].scalar);
        keel_write_u32(out, (uint32_t)type->fields[i].count);
    }
}

static inline size_t keel_saved_fields_size(const keel_type *type)
{
    size_t size = 0;
    for (size_t i = 0; i < type->field_count; i++)
        size += type->fields[i].count * KEEL_SCALAR_SIZE(type->fields[i].scalar);
    return size;
}

/* Returns the end of what it put. What follows the end of a text may never have been written, so it
 * is saved as zeros. */
static inline unsigned char *keel_saved_fields_put(unsigned char *to, const keel_type *type,
                                                   const unsigned char *value)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        size_t width = KEEL_SCALAR_SIZE(field->scalar);
        if (field->scalar == KEEL_SCALAR_CHAR) {
            memset(to, 0, field->count);
            memcpy(to, value + field->offset, keel_field_length(field, value));
        } else {
            keel_copy_little(to, value + field->offset, field->count, width);
        }
        to += field->count * width;
    }
    return to;
}

/* Whether a field's saved bytes are its bytes in memory, whatever they hold. */
static inline bool keel_field_is_verbatim(const keel_field *field)
{
    return keel_is_little_endian() && field->scalar != KEEL_SCALAR_CHAR &&
           field->scalar != KEEL_SCALAR_BOOL;
}

#endif
