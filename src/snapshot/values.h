/* A type's description and its rows, as files and packs hold them. */
#ifndef KEEL_SRC_SNAPSHOT_VALUES_H
#define KEEL_SRC_SNAPSHOT_VALUES_H

#include "serial/stream.h"
#include "snapshot/workspace.h"

/* Whether a storage has any value, in its rows or its logs. */
static inline bool keel_storage_has_values(keel_storage *storage)
{
    return storage->count || keel_storage_span(storage, KEEL_LIST_EVENTS).count ||
           keel_storage_span(storage, KEEL_LIST_DELETED).count;
}

/* Writes the description of a readable type. */
void keel_write_type(keel_writer *out, const keel_storage *storage, bool has_values);

/* The keel_write_fn that a save hook gets. `sink` is a keel_writer. */
keel_status keel_writer_append(void *sink, const void *bytes, size_t size);

/* Writes each key with its value. */
void keel_write_rows(keel_stream_output *output, const keel_storage *storage, keel_list_view rows);

/* What comes before the layout in a type's description. */
typedef struct keel_saved_heading {
    keel_name name;
    keel_role role;
    keel_encoding encoding;
    unsigned link_flags; /* As in keel_type::flags. */
} keel_saved_heading;

/* Reads and checks a heading. Its name must sort after `previous`. */
keel_status keel_saved_heading_parse(keel_parser *in, const char *previous,
                                     keel_saved_heading *heading);

/* Reads the rest of the description. */
keel_status keel_saved_heading_parse_layout(keel_parser *in, const keel_saved_heading *heading,
                                            const keel_allocator *allocator,
                                            keel_saved_layout *saved);

/* Reads types, one after another, into an image. */
typedef struct keel_decoder {
    keel_parser *in;
    keel_state *state;
    keel_snapshot *image;
    keel_upgrade *upgrade;
    /* The types of the remaining storages; null to find them by their names. */
    const keel_type *const *chosen;

    /* The latest type. Its saved layout and its conversion are in the workspace. */
    keel_name name;
    keel_image_storage *part; /* Null if the program lacks the type. */
    bool reported;
    bool is_link; /* It was saved as a link type, so it has a list of ends. */
    bool is_pair; /* It is the changes of a property: the conversion is for each half of a value. */
    size_t saved_size; /* Of a value, unless a hook wrote it. */
} keel_decoder;

/* Reads a description, and makes the type present in the image if the program knows it. */
keel_status keel_read_type(keel_decoder *decoder);

/* Reads `count` rows into a list of the latest type, or skips them if the program lacks it. Memory
 * grows as the rows arrive. */
keel_status keel_read_rows(keel_decoder *decoder, keel_list_kind kind, uint64_t count);

/* The registered type of a saved name, or null if there is none or it is local. `upgrade` may be
 * null. */
const keel_type *keel_find_saved_type(const keel_upgrade *upgrade, const char *name);

#endif
