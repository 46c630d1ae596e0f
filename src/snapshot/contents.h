/* The types that a saved world describes, found without reading its values. */
#ifndef KEEL_SRC_SNAPSHOT_CONTENTS_H
#define KEEL_SRC_SNAPSHOT_CONTENTS_H

#include "serial/old_layout.h"

/* A type as a storage describes it, or as timers do. */
typedef struct keel_saved_type {
    keel_saved_layout layout;
    keel_role role;
    unsigned link_flags; /* As in keel_type::flags. */
    uint64_t values;     /* How many rows, events and deleted values a storage has. */
    size_t largest;      /* The most bytes that a save hook wrote for one of those. */
} keel_saved_type;

typedef KEEL_ARRAY(keel_saved_type) keel_saved_types;

typedef struct keel_contents {
    const keel_allocator *allocator;
    keel_saved_types stored, timed; /* In the order of the file. */
    KEEL_ARRAY(keel_parser) enums;  /* The entries of the section of labels, by their types. */
} keel_contents;

/* `in` holds all of a world's content, which `contents` borrows. `contents` starts with only its
 * allocator set, and must be released whatever the result. Much damage is left for the load to
 * find. */
keel_status keel_contents_list(keel_contents *contents, keel_parser in);
void keel_contents_release(keel_contents *contents);

#endif
