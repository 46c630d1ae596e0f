/* The rows of slots along x that a search of a grid that is not hashed looks in.
 *
 * A row needs only the cells under the sphere's chord, which are about half of those in the box.
 * The chord is bounded from above, so trimming changes no result. */
#ifndef KEEL_SRC_GRID_ROWS_H
#define KEEL_SRC_GRID_ROWS_H

#include "grid/search.h"

enum {
    /* Lengths along a row are integers, with this many bits for the fraction of a cell. */
    KEEL_ROW_FRACTION_BITS = 16,
    /* A search that is wider than this in y or z, or than the other in x, is not trimmed. */
    KEEL_ROW_MOST_ACROSS = 16,
    KEEL_ROW_MOST_ALONG = 256,
    /* Nor is one further from cell 0, where rounding could exceed KEEL_ROW_SLACK. */
    KEEL_ROW_FAR_CELL = 1 << 24
};

/* What trimming allows for rounding, as a share of a cell and of the radius. */
#define KEEL_ROW_SLACK 1e-6

/* Sorted points from `begin` up to `end`. */
typedef struct keel_grid_span {
    uint32_t begin, end;
} keel_grid_span;

/* In units of the radius, half of the chord is sqrt(1 - y^2 - z^2). That is at most its tangent at
 * 3/4, which is 25/24 - 2/3 y^2 - 2/3 z^2, so a row costs two subtractions and no root. */
typedef struct keel_grid_chords {
    bool trims;
    int32_t centre;                          /* From the start of the search's first cell. */
    int32_t longest;                         /* The tangent where y and z are 0. */
    int32_t missed;                          /* Below this, the row misses the sphere. */
    int32_t losses[2][KEEL_ROW_MOST_ACROSS]; /* The terms in y and in z. */
} keel_grid_chords;

/* Whether each slot of the search stands for one cell, and the numbers stay in range. */
static inline bool keel_grid_can_trim(const keel_grid_search *query)
{
    const keel_grid *grid = query->grid;
    bool can = query->is_unfolded && query->width[0] > 2 &&
               query->reach * grid->axes[0].scale <= KEEL_ROW_MOST_ALONG / 2.0;
    for (unsigned a = 0; a < 3; a++)
        can &= query->width[a] <= (a ? KEEL_ROW_MOST_ACROSS : KEEL_ROW_MOST_ALONG) &&
               query->low[a] > -KEEL_ROW_FAR_CELL && query->low[a] < KEEL_ROW_FAR_CELL;
    return can;
}

KEEL_INLINE_ void keel_grid_chords_make(const keel_grid_search *query, keel_grid_chords *chords)
{
    chords->trims = keel_grid_can_trim(query);
    chords->centre = chords->longest = chords->missed = 0;
    if (!chords->trims)
        return;
    const keel_grid_axis *axes = query->grid->axes;
    const double cell = 1 << KEEL_ROW_FRACTION_BITS, reach = query->reach * (1 + KEEL_ROW_SLACK);
    double radius = reach * axes[0].scale * cell;
    chords->centre = (int32_t)((query->centre[0] * axes[0].scale - (double)query->low[0]) * cell);
    /* Conversions round the losses down. The constants cover those of the other three. */
    chords->longest = (int32_t)(25.0 / 24 * radius) + 4;
    chords->missed = (int32_t)(3.0 / 8 * radius);
    for (unsigned a = 1; a < 3; a++) {
        double radii_per_cell = 1 / (reach * axes[a].scale);
        double offset = query->centre[a] * axes[a].scale - ((double)query->low[a] + 0.5);
        for (uint32_t step = 0; step < query->width[a]; step++) {
            double gap = (fabs(offset - step) - (0.5 + KEEL_ROW_SLACK)) * radii_per_cell;
            gap = gap > 0 ? gap : 0;
            gap = gap < 2 ? gap : 2;
            chords->losses[a - 1][step] = (int32_t)(gap * gap * (2.0 / 3 * radius));
        }
    }
}

static inline size_t keel_grid_nth_slot(const keel_grid_search *query, unsigned a, uint32_t step)
{
    size_t slot = (size_t)query->first[a] + step, slots = query->grid->axes[a].slots;
    return slot < slots ? slot : slot - slots;
}

/* Gives a row's candidates. The second span is empty unless the row wraps round. */
KEEL_INLINE_ void keel_grid_row_spans(const keel_grid_search *query, const keel_grid_chords *chords,
                                      uint32_t y, uint32_t z, keel_grid_span spans[2])
{
    const keel_grid *grid = query->grid;
    uint32_t length = grid->axes[0].slots, begin = query->first[0], end = begin + query->width[0];
    if (chords->trims) {
        int32_t half = chords->longest - chords->losses[0][y] - chords->losses[1][z];
        int32_t low = chords->centre - half;
        int32_t high = chords->centre + half + (1 << KEEL_ROW_FRACTION_BITS);
        uint32_t from = (uint32_t)(low > 0 ? low : 0) >> KEEL_ROW_FRACTION_BITS;
        uint32_t to = (uint32_t)(high > 0 ? high : 0) >> KEEL_ROW_FRACTION_BITS;
        to = to < query->width[0] ? to : query->width[0];
        end = begin + to;
        begin += from < to && half >= chords->missed ? from : to;
    }
    size_t row =
        keel_grid_nth_slot(query, 2, z) * grid->axes[1].slots + keel_grid_nth_slot(query, 1, y);
    const uint32_t *starts = grid->starts.items + row * length;
    if (KEEL_LIKELY_(end <= length)) {
        spans[0] = (keel_grid_span){starts[begin], starts[end]};
        spans[1] = (keel_grid_span){0, 0};
    } else {
        spans[0] = (keel_grid_span){starts[begin < length ? begin : length], starts[length]};
        spans[1] =
            (keel_grid_span){starts[begin < length ? 0 : begin - length], starts[end - length]};
    }
}

#endif
