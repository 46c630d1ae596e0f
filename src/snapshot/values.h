/* A type's description and its rows, as files and packs hold them. */
#ifndef KEEL_SRC_SNAPSHOT_VALUES_H
#define KEEL_SRC_SNAPSHOT_VALUES_H

#include "serial/stream.h"
#include "snapshot/workspace.h"

typedef enum keel_encoding {
    KEEL_ENCODING_NONE = 0, /* A tag, or a type of which no value is saved. */
    KEEL_ENCODING_FIELDS = 1,
    KEEL_ENCODING_PLAIN = 2,
    KEEL_ENCODING_HOOK = 3
} keel_encoding;

/* Whether a field's saved bytes are its bytes in memory, whatever they hold. */
static inline bool keel_field_is_verbatim(const keel_field *field)
{
    return keel_is_little_endian() && field->scalar != KEEL_SCALAR_CHAR &&
           field->scalar != KEEL_SCALAR_BOOL;
}

/* Writes the description of a readable type. */
void keel_write_type(keel_writer *out, const keel_storage *storage, bool has_values);

/* Writes each key with its value. */
void keel_write_rows(keel_stream_output *output, const keel_storage *storage, keel_list_view rows);

/* A saved field, and where it goes. */
typedef struct keel_saved_field {
    const keel_field *field;
    size_t offset; /* In a saved value. */
    size_t count;
} keel_saved_field;

/* Reads types, one after another, into an image. */
typedef struct keel_decoder {
    keel_parser *in;
    keel_state *state;
    keel_snapshot *image;
    keel_unknown_fn unknown;
    void *user;

    /* The latest type. Those of its fields that have a place are in the workspace. */
    keel_name name;
    keel_image_storage *part; /* Null if the program has no place for it. */
    bool reported;
    keel_encoding encoding;
    size_t saved_size; /* Of a value, unless a hook wrote it. */
    bool verbatim;     /* A saved value is the whole value, as it lies in memory. */
} keel_decoder;

/* Reads a description, and makes the type present in the image if the program knows it. */
keel_status keel_read_type(keel_decoder *decoder);

/* Reads `count` rows into a list of the latest type, or past them. Memory grows as they arrive. */
keel_status keel_read_rows(keel_decoder *decoder, keel_list_kind kind, uint64_t count);

/* Asks whether to go on without a type, or without one of its fields. */
keel_status keel_report_unknown(const keel_decoder *decoder, const char *type, const char *field);

/* The registered type of a saved name, or null if there is none or it is local. */
const keel_type *keel_find_saved_type(const char *name);

#endif
