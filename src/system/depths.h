/* The entities of a split view, listed depth by depth of the hierarchy. */
#ifndef KEEL_SRC_SYSTEM_DEPTHS_H
#define KEEL_SRC_SYSTEM_DEPTHS_H

#include "view/whole.h"

typedef struct keel_depths {
    /* The entities, depth by depth. Within a depth, siblings are together and in order. With
     * `auto_group` or KEEL_ORDERED_BY, they are in the order of the lead term's rows instead. */
    KEEL_ARRAY(keel_entity) entities;
    keel_numbers ends;   /* Where each depth ends in `entities`. Some may be empty. */
    keel_numbers places; /* By entity index: its place in `entities`, plus one. */
    uint64_t version;    /* Of the storages that the lists were made from; 0 if none. */
    bool steady;         /* The latest update found nothing to do. */

    /* For the order of rows: the depth by entity index, or 0 for an entity with no parent. */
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

/* If sharing chunks is worth it, brings `whole` up to date and points the lead's `whole` to it. A
 * slice then gets its chunks in one batch instead of several, so call this only for a system that
 * cannot observe the difference. */
keel_status keel_depths_find_chunks(const keel_depths *depths, const keel_state *state,
                                    const keel_view_record *view, keel_depth_slices slices,
                                    keel_whole_join *whole, keel_lead *lead);

size_t keel_depths_bytes(const keel_depths *depths);
void keel_depths_release(keel_depths *depths, const keel_allocator *allocator);

#endif
