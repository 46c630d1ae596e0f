/* Cutting one field into the parts of a key. */
#ifndef KEEL_SRC_PROPERTY_KEY_PARTS_H
#define KEEL_SRC_PROPERTY_KEY_PARTS_H

#include "property/key.h"

/* A field with no scalar stands for the bytes of a plain type. */
typedef struct keel_key_parts {
    const keel_field *field;
    size_t done; /* Bytes. */
} keel_key_parts;

static inline size_t keel_key_parts_left(const keel_key_parts *parts)
{
    const keel_field *field = parts->field;
    return field->count * (field->scalar ? KEEL_SCALAR_SIZE(field->scalar) : 1) - parts->done;
}

/* The field's next part, with slot 0. */
static inline keel_key_part keel_key_parts_next(keel_key_parts *parts)
{
    const keel_field *field = parts->field;
    size_t left = keel_key_parts_left(parts);
    size_t size = KEEL_SCALAR_SIZE(field->scalar);
    if (field->scalar == KEEL_SCALAR_CHAR)
        size = left < sizeof(uint64_t) ? left : sizeof(uint64_t);
    else if (!field->scalar)
        size = left < sizeof(uint64_t) ? 1 : sizeof(uint64_t);
    keel_key_part part = {(uint32_t)(field->offset + parts->done), (uint16_t)parts->done,
                          (uint8_t)size, (uint8_t)field->scalar, 0};
    parts->done += size;
    return part;
}

#endif
