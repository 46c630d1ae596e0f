/* The entities of a split view, listed depth by depth of the hierarchy. */
#ifndef KEEL_SRC_SYSTEM_DEPTHS_H
#define KEEL_SRC_SYSTEM_DEPTHS_H

#include "view/whole.h"

typedef struct keel_depths {
    /* Depth by depth. Within one, siblings are together and in order; but where Keel arranges rows,
     * the order is that of the lead term's rows. */
    KEEL_ARRAY(keel_entity) entities;
    keel_numbers ends;   /* Where each depth ends in `entities`. Some may be empty. */
    keel_numbers places; /* By entity index: its place in `entities`, plus one. */
    uint64_t version;    /* Of what it was made from; 0 for nothing. */
    bool steady;         /* The latest update found nothing to do. */

    /* Where Keel arranges rows: each entity index's depth, or 0 if it has no parent. */
    keel_numbers levels;
    uint32_t deepest;
    uint64_t levels_version;
} keel_depths;

/* Brings the lists up to date. They hold every entity in the view, and some that are not. */
keel_status keel_depths_update(keel_depths *depths, keel_state *state,
                               const keel_view_record *view);

static inline keel_lead keel_depths_lead(const keel_depths *depths)
{
    return (keel_lead){
        .count = depths->entities.count, .list = depths->entities.items, .by_depth = true};
}

/* Sets the lead's `whole` if that pays, after bringing it up to date. A slice then gets its chunks
 * in one batch, and otherwise in several, so its system must not be able to tell. */
keel_status keel_depths_find_chunks(const keel_depths *depths, const keel_state *state,
                                    const keel_view_record *view, keel_depth_slices slices,
                                    keel_whole_join *whole, keel_lead *lead);

size_t keel_depths_bytes(const keel_depths *depths);
void keel_depths_release(keel_depths *depths, const keel_allocator *allocator);

#endif
