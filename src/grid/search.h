/* One search of a neighbour grid, and the vector kernels that can list its results. */
#ifndef KEEL_SRC_GRID_SEARCH_H
#define KEEL_SRC_GRID_SEARCH_H

#include "grid/grid.h"

typedef struct keel_grid_search {
    const keel_grid *grid;
    double centre[3], radius_squared;
    double reach; /* The radius, with the widest of the axes' margins for rounding. */
    uint32_t skip;
    uint32_t first[3], width[3]; /* The slots to look in. They may wrap round, but never repeat. */
    unsigned wraps;   /* A bit for each axis on which a nearest image may not be the stored one. */
    bool is_unfolded; /* No two of its cells share a slot. */
    int64_t low[3];   /* The cell that `first` is the slot of. */
} keel_grid_search;

/* A point as the search's centre sees it, at its nearest image. */
static inline keel_grid_neighbour keel_grid_describe(const keel_grid_search *query, uint32_t index,
                                                     const double at[3])
{
    const keel_grid *grid = query->grid;
    keel_grid_neighbour neighbour = {index, {0}, 0};
    for (unsigned a = 0; a < 3; a++) {
        double offset = at[a] - query->centre[a], period = grid->axes[a].period;
        if (period - fabs(offset) < fabs(offset))
            offset -= copysign(period, offset);
        neighbour.offset[a] = offset;
        neighbour.distance_squared += offset * offset;
    }
    return neighbour;
}

/* What keel_grid_find() has found. The count may pass the capacity. */
typedef struct keel_grid_listing {
    uint32_t *found;
    size_t capacity, count;
} keel_grid_listing;

/* The kernels that this processor can run, from the fastest at rank 0. Null past the last. */
keel_grid_list_fn keel_grid_kernel_get(size_t rank);

#endif
