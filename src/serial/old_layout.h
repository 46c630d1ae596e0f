/* The layout that a type's values have in a file, or in the memory of an earlier version of a
 * program. */
#ifndef KEEL_SRC_SERIAL_OLD_LAYOUT_H
#define KEEL_SRC_SERIAL_OLD_LAYOUT_H

#include "serial/wire.h"
#include "types/scalar.h"

#include <keel/type.h>

typedef enum keel_encoding {
    KEEL_ENCODING_NONE = 0, /* A tag, or a type of which no value is saved. */
    KEEL_ENCODING_FIELDS = 1,
    KEEL_ENCODING_PLAIN = 2,
    KEEL_ENCODING_HOOK = 3
} keel_encoding;

/* It owns nothing. */
typedef struct keel_old_layout {
    const char *name;
    keel_encoding encoding;
    const keel_field *fields;
    size_t field_count;
    size_t size;        /* Of a value, unless a hook wrote it. */
    bool little_endian; /* Otherwise numbers are in this machine's order. */
} keel_old_layout;

/* The memory of a layout that was parsed. A zeroed one is empty, and parsing again reuses it. */
typedef struct keel_saved_layout {
    keel_old_layout old;
    KEEL_ARRAY(keel_field) fields;
    keel_bytes names; /* The type's and then each field's, with their zero bytes. */
} keel_saved_layout;

/* Starts a layout with no fields, whose values take no bytes. */
keel_status keel_saved_layout_start(keel_saved_layout *saved, const keel_allocator *allocator,
                                    const char *name, keel_encoding encoding);

/* Appends a field, which follows the others with no gap. keel_saved_layout_finish() must come
 * before `old` is used again. */
keel_status keel_saved_layout_add(keel_saved_layout *saved, const keel_allocator *allocator,
                                  keel_field field);
void keel_saved_layout_finish(keel_saved_layout *saved);

/* Reads and checks one field's description. Its name lies in `name`. */
keel_status keel_saved_field_parse(keel_parser *in, const char *type, keel_name *name,
                                   keel_field *field);

/* Reads what keel_saved_fields_describe() wrote, into a layout that was just started. */
keel_status keel_saved_layout_parse_fields(keel_saved_layout *saved,
                                           const keel_allocator *allocator, keel_parser *in);

/* The same for the size of a plain type. */
keel_status keel_saved_layout_parse_size(keel_saved_layout *saved, keel_parser *in);

size_t keel_saved_layout_bytes(const keel_saved_layout *saved);
void keel_saved_layout_release(keel_saved_layout *saved, const keel_allocator *allocator);

#endif
