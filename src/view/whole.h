/* The chunks of a split view, found once for all its slices. Where archetypes decide a view, it has
 * fewer chunks than slices, and each slice would spend longer finding its own than copying them. */
#ifndef KEEL_SRC_VIEW_WHOLE_H
#define KEEL_SRC_VIEW_WHOLE_H

#include "view/join.h"

/* A zeroed one is empty. */
typedef struct keel_whole_join {
    keel_join join;
    uint64_t shape; /* The sum of its storages' shapes when it was made; 0 for never. */
    const keel_entity *entities; /* Of its lead. */
} keel_whole_join;

/* Sets the lead's `whole` if that pays, after bringing it up to date. */
keel_status keel_whole_join_update(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, keel_lead *lead);
void keel_whole_join_release(keel_whole_join *whole, const keel_allocator *allocator);

/* Adds the chunks from a slice's position on, until it has more than `limit`. */
keel_status keel_whole_join_copy(const keel_whole_join *whole, keel_join *join,
                                 const keel_allocator *allocator, size_t limit);

#endif
