/* Making a world what an image holds. */
#ifndef KEEL_SRC_SNAPSHOT_RESTORE_H
#define KEEL_SRC_SNAPSHOT_RESTORE_H

#include "snapshot/workspace.h"

enum {
    KEEL_RESTORE_MOVE = 1,      /* A success takes over the image's values, with no copy hook. */
    KEEL_RESTORE_DROP_LOCAL = 2 /* No entity keeps its local components. */
};

/* All or nothing. The world has a workspace and is suspended. `how` holds the bits above. */
keel_status keel_restore(const keel_snapshot *image, keel_state *state, unsigned how);

/* The groups that a restore will put in place of the world's. */
typedef struct keel_regrouping {
    bool needed; /* Otherwise the world has the image's groups, and only their counts change. */
    KEEL_ARRAY(keel_group *) groups; /* Linked to nothing yet. */
} keel_regrouping;

/* Takes a zeroed plan. Whatever it returns, keel_regrouping_release() must follow. */
keel_status keel_regrouping_prepare(keel_regrouping *plan, const keel_snapshot *image,
                                    keel_state *state);

/* Call it once the rows are restored. */
void keel_regrouping_apply(keel_regrouping *plan, const keel_snapshot *image, keel_state *state);
void keel_regrouping_release(keel_regrouping *plan, const keel_allocator *allocator);

#endif
