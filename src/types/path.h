/* Paths into a type's values, and the data at their ends. */
#ifndef KEEL_SRC_TYPES_PATH_H
#define KEEL_SRC_TYPES_PATH_H

#include "types/tree.h"

#include <keel/reflect.h>

/* For messages: `Cart.wheels[2].radius`. */
typedef struct keel_path_text {
    char text[2 * KEEL_MAX_NAME + 32];
} keel_path_text;

keel_path_text keel_path_describe(const keel_path *path);

/* Refuses a path that is null, or that Keel has not filled in. */
keel_status keel_path_check(const keel_path *path);

/* The same, and one that does not end at a datum. */
keel_status keel_path_check_datum(const keel_path *path);

/* A datum as the bytes of its field: `length` of them, and then zeros up to `size`. */
typedef struct keel_field_bytes {
    const char *text; /* The bytes, unless they are in `scalar`. */
    unsigned char scalar[sizeof(uint64_t)];
    size_t length, size;
} keel_field_bytes;

/* Refuses a datum that the end of the path cannot take. */
keel_status keel_path_encode(const keel_path *path, keel_datum datum, keel_field_bytes *bytes);

static inline const void *keel_field_bytes_start(const keel_field_bytes *bytes)
{
    return bytes->text ? (const void *)bytes->text : bytes->scalar;
}

/* The bytes may come from the same field. */
void keel_field_bytes_put(const keel_field_bytes *bytes, unsigned char *to);

#endif
