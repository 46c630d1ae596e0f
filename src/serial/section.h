/* How a layer keeps its part of a world in snapshots, clones and files.
 *
 * Define a keel_section, declare it in a header of its layer, and list it in snapshot/sections.c.
 * Its functions are called for every world, also while the layer's extension slot is unused, so a
 * load into a fresh world reaches it. The world is suspended meanwhile. Each function may be null.
 */
#ifndef KEEL_SRC_SERIAL_SECTION_H
#define KEEL_SRC_SERIAL_SECTION_H

#include "serial/wire.h"

#include <keel/world.h>

struct keel_snapshot;
struct keel_state;
struct keel_upgrade;

/* One section of the snapshot or file that is being restored. */
typedef struct keel_saved_section {
    /* What `save` wrote. Empty if it wrote nothing, which means "as in a new world". */
    keel_parser in;
    uint32_t version;  /* The version that wrote the bytes: at most keel_section::version. */
    size_t slot_count; /* Above every entity index, and so above every storage's row count. */
    uint64_t tick;     /* The world's tick after the restore. */
    bool trusted; /* The bytes have been only in a snapshot, with the rows that they describe. */
    /* How many rows a type that is not local will have. */
    size_t (*row_count)(const struct keel_snapshot *image, const keel_type *type);
    const struct keel_snapshot *image;
    const struct keel_upgrade *upgrade; /* Of the file that is being loaded, or null. */
} keel_saved_section;

typedef struct keel_section {
    const char *name; /* Files hold it, so it must never change. */
    uint32_t version; /* From 1. Raise it when the bytes change, and go on reading the old ones. */
    bool only_in_files; /* It describes the program, so a snapshot has no use for it. */

    /* Appends the state, with names in place of ids, and no padding or pointer. The caller checks
     * the writer's status. */
    keel_status (*save)(struct keel_state *state, keel_writer *out);

    /* Rewrites the bytes of a file, which may be damaged, for the types as they are now. What it
     * appends to `out` takes their place, with the version that it leaves in `kept`. Only `in`,
     * `version` and `upgrade` are set there. It changes nothing in the world. */
    keel_status (*upgrade)(struct keel_state *state, keel_saved_section *kept, keel_writer *out);

    /* Checks the bytes, which may come from a damaged file, and makes room for them. It may create
     * the extension and storages, but changes nothing that a user can see, as the restore may yet
     * be refused. The caller checks the parser's status. In steady state it allocates nothing. */
    keel_status (*prepare)(struct keel_state *state, keel_saved_section *kept);

    /* Takes the same bytes again, once entities, rows, groups, stamps and the clock are restored.
     * Observers were told nothing: rebuild here what follows from the rows. It cannot fail. */
    void (*restore)(struct keel_state *state, keel_saved_section *kept);

    /* Sets a new, idle world up like this one, before a clone is restored into it. */
    keel_status (*clone)(const struct keel_state *state, keel_world *clone);

    /* For state that belongs in keel_world_hash(). It is 0 for a new world. */
    uint64_t (*hash)(const struct keel_state *state);

    /* Refuses state that only a snapshot can hold: values whose type does not say how to read them.
     * `job` completes "cannot be ...". */
    keel_status (*require_readable)(const struct keel_state *state, const char *job);
} keel_section;

#endif
