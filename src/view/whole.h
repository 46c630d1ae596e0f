/* A whole join: the chunks of a split view, found once and shared by all its slices. Where
 * archetypes decide a view, it has fewer chunks than slices, and each slice would spend longer
 * finding its own chunks than using them. */
#ifndef KEEL_SRC_VIEW_WHOLE_H
#define KEEL_SRC_VIEW_WHOLE_H

#include "view/join.h"

/* Where one slice's chunks start, and its rows. */
typedef struct keel_slice_chunks {
    size_t offset;
    uint32_t count, rows;
} keel_slice_chunks;

/* The rows of a chunk that lie in one piece: see view/pieces.h. */
typedef struct keel_chunk_segment {
    uint32_t piece, rows;
} keel_chunk_segment;

/* A zeroed struct is valid and empty. */
typedef struct keel_whole_join {
    uint64_t shape; /* The sum of its storages' shapes when it was made; 0 for never. */
    size_t grain;
    keel_bytes chunks; /* Cut where the slices end. */
    KEEL_ARRAY(keel_slice_chunks) slices;
    keel_join join;
    KEEL_ARRAY(keel_chunk_segment) segments; /* Room for cutting it in pieces. */
    /* Only for a loop by depth. */
    keel_numbers depth_starts;        /* The index in `slices` of each depth's first slice. */
    KEEL_ARRAY(const void *) targets; /* What the chunks' target columns point into. */
} keel_whole_join;

/* If sharing chunks is worth it, brings `whole` up to date for slices of `grain` rows, and points
 * the lead's `whole` to it. */
keel_status keel_whole_join_update(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, keel_lead *lead, size_t grain);

/* How the positions of a lead by depth are sliced. */
typedef struct keel_depth_slices {
    const keel_numbers *ends; /* Of each depth. */
    size_t (*grain_for)(const void *user, size_t rows);
    const void *user;
} keel_depth_slices;

/* Finds the chunks of each slice of each depth. It leaves `shape` as 0, for the caller to set. */
keel_status keel_whole_join_list_depths(keel_whole_join *whole, const keel_view_record *view,
                                        keel_storage **storages, const keel_lead *lead,
                                        keel_depth_slices slices);

static inline keel_slice_chunks keel_whole_join_slice(const keel_whole_join *whole,
                                                      const keel_slice *slice)
{
    return whole->slices
        .items[slice->index + (slice->depth ? whole->depth_starts.items[slice->depth] : 0)];
}

size_t keel_whole_join_bytes(const keel_whole_join *whole);
void keel_whole_join_release(keel_whole_join *whole, const keel_allocator *allocator);

#endif
