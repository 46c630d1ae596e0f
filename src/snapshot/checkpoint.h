/* Rolling one world back, local types and systems included, for trial runs that must leave no
 * trace. While a checkpoint is open, only runs may change the world. */
#ifndef KEEL_SRC_SNAPSHOT_CHECKPOINT_H
#define KEEL_SRC_SNAPSHOT_CHECKPOINT_H

#include "snapshot/image.h"

typedef struct keel_muted_hooks {
    keel_storage *storage;
    keel_hooks_desc hooks;
} keel_muted_hooks;

typedef struct keel_checkpoint {
    keel_state *state;
    keel_snapshot *image;
    keel_tick_gaps gaps;
    /* A local value with no copy hook is kept as bytes, so the hooks that would destroy it are
     * disabled meanwhile. */
    KEEL_ARRAY(keel_muted_hooks) muted;
} keel_checkpoint;

/* The world is idle. Whatever this returns, keel_checkpoint_close() must follow. */
keel_status keel_checkpoint_open(keel_checkpoint *checkpoint, keel_state *state);
keel_status keel_checkpoint_rewind(const keel_checkpoint *checkpoint);
void keel_checkpoint_close(keel_checkpoint *checkpoint);

#endif
