/* Disabling, for the hierarchy: an entity inherits it from the tree that it is attached to. */
#ifndef KEEL_SRC_RELATION_DISABLE_H
#define KEEL_SRC_RELATION_DISABLE_H

#include "world/state.h"

#include <keel/disable.h>

/* A new value of keel_disabled for the root of a subtree, with room for all that follows. */
typedef struct keel_disabling {
    keel_storage *storage; /* Null if nothing changes. */
    keel_entity root;
    keel_disabled value;
    bool descends; /* What the root's children inherit changes. */
} keel_disabling;

/* Prepares for a live entity to get this parent, which may be null. It records any failure. */
keel_status keel_disabling_prepare_attach(keel_ctx *ctx, keel_entity child, keel_entity parent,
                                          keel_disabling *change);

/* Nothing in the root's subtree has changed since it was prepared. */
void keel_disabling_commit(keel_ctx *ctx, const keel_disabling *change);

#endif
