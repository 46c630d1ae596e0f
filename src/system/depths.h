/* The entities of a split view, listed depth by depth of the hierarchy. */
#ifndef KEEL_SRC_SYSTEM_DEPTHS_H
#define KEEL_SRC_SYSTEM_DEPTHS_H

#include "view/registry.h"
#include "world/state.h"

typedef struct keel_depths {
    KEEL_ARRAY(keel_entity) entities; /* Depth by depth, siblings together and in order. */
    keel_numbers ends;                /* Where each depth ends in `entities`. */
    keel_numbers places;              /* By entity index: its place in `entities`, plus one. */
    uint64_t version;                 /* Of what it was made from; 0 for nothing. */
} keel_depths;

/* Brings the lists up to date. They hold every entity in the view, and some that are not. */
keel_status keel_depths_update(keel_depths *depths, keel_state *state,
                               const keel_view_record *view);
void keel_depths_release(keel_depths *depths, const keel_allocator *allocator);

#endif
