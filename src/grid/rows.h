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
    /* A search is not trimmed if it is wider than the first of these in y or z, or than the second
     * in x. */
    KEEL_ROW_MOST_ACROSS = 16,
    KEEL_ROW_MOST_ALONG = 256,
    /* A search further than this from cell 0 is not trimmed either, as rounding could exceed
     * KEEL_ROW_SLACK. */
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
    /* The conversions to integers round the losses down, which is safe. The constants allow for the
     * rounding of the other three values. */
    chords->longest = (int32_t)(25.0 / 24 * radius) + 4;
    chords->missed = (int32_t)(3.0 / 8 * radius);
    for (unsigned a = 1; a < 3; a++) {
        double radii_per_cell = 1 / (reach * axes[a].scale);
        double offset = query->centre[a] * axes[a].scale - ((double)query->low[a] + 0.5);
        for (uint32_t step = 0; step < query->width[a]; step++) {
            double gap = (fabs(offset - step) - (0.5 + KEEL_ROW_SLACK)) * radii_per_cell;
            gap = (gap + fabs(gap)) / 2; /* Or 0 if it is negative, with no branch. */
            gap = gap < 2 ? gap : 2;
            chords->losses[a - 1][step] = (int32_t)(gap * gap * (2.0 / 3 * radius));
        }
    }
}

/* The rows of one z, in the order of y. It holds all that a row needs, so as to stay in registers.
 */
typedef struct keel_grid_rows {
    const uint32_t *starts;          /* Of the next row's slots. */
    const uint32_t *plane, *beyond;  /* Those of this z, and where they end. */
    const int32_t *loss;             /* Of the next row; null if rows are not trimmed. */
    int32_t centre, longest, missed; /* As in keel_grid_chords, with this z's loss taken. */
    uint32_t length, first, width;   /* Along x: the axis's slots, and the search's. */
} keel_grid_rows;

KEEL_INLINE_ keel_grid_rows keel_grid_rows_start(const keel_grid_search *query,
                                                 const keel_grid_chords *chords, uint32_t z)
{
    const keel_grid *grid = query->grid;
    size_t length = grid->axes[0].slots, area = length * grid->axes[1].slots;
    size_t slot = (size_t)query->first[2] + z, depth = grid->axes[2].slots;
    const uint32_t *plane = grid->starts.items + (slot < depth ? slot : slot - depth) * area;
    return (keel_grid_rows){.starts = plane + query->first[1] * length,
                            .plane = plane,
                            .beyond = plane + area,
                            .loss = chords->trims ? chords->losses[0] : NULL,
                            .centre = chords->centre,
                            .longest = chords->trims ? chords->longest - chords->losses[1][z] : 0,
                            .missed = chords->missed,
                            .length = (uint32_t)length,
                            .first = query->first[0],
                            .width = query->width[0]};
}

/* Gives the next row's candidates. The second span is empty unless the row wraps round. */
KEEL_INLINE_ void keel_grid_rows_next(keel_grid_rows *rows, keel_grid_span spans[2])
{
    uint32_t from = 0, to = rows->width, length = rows->length;
    if (rows->loss) {
        int32_t half = rows->longest - *rows->loss++;
        int32_t low = rows->centre - half;
        int32_t high = rows->centre + half + (1 << KEEL_ROW_FRACTION_BITS);
        high &= -(int32_t)(half >= rows->missed);
        uint32_t cut = (uint32_t)(high > 0 ? high : 0) >> KEEL_ROW_FRACTION_BITS;
        to = cut < to ? cut : to;
        from = (uint32_t)(low > 0 ? low : 0) >> KEEL_ROW_FRACTION_BITS;
        from = from < to ? from : to;
    }
    uint32_t begin = rows->first + from, end = rows->first + to;
    const uint32_t *starts = rows->starts;
    rows->starts = starts + length == rows->beyond ? rows->plane : starts + length;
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
