/* The neighbour grid's layout, shared by its build and its search.
 *
 * Unbounded space is cut into cells, and each axis's cell numbers are taken modulo a number of
 * slots, so that the table of slots stays in proportion to the points. This is called folding.
 * Cells that share a slot cost time but no accuracy, because a search measures the distance to
 * every candidate. One period of a periodic axis has a whole multiple of its slots, so the images
 * of a cell share its slot.
 *
 * Points are sorted by slot, x fastest, and then by index. A search therefore reads one or two
 * contiguous spans for each row of slots along x.
 *
 * Where the points fill little of their box, as on a diagonal, folding each axis separately could
 * crowd them into few slots. Such a grid is hashed instead: each block of cells along x has
 * consecutive slots, starting at a hash of the block. */
#ifndef KEEL_SRC_GRID_GRID_H
#define KEEL_SRC_GRID_GRID_H

#include "base/array.h"
#include "base/parallel.h"

#include <keel/grid.h>
#include <math.h>

enum {
    /* A search measures this many points at a time, and may read that far past the last point. */
    KEEL_GRID_LANES = 8,
    /* The most pieces in one parallel pass of a build. */
    KEEL_GRID_PIECES = 64,
    /* Cells in a block of a hashed grid. */
    KEEL_GRID_BLOCK = 16
};

typedef struct keel_grid_axis {
    double period;       /* Infinite if the axis is bounded. */
    double scale;        /* Cells per unit of length. */
    int64_t first, last; /* The lowest and highest occupied cells. `first` has slot 0. */
    uint32_t slots;      /* In a hashed grid, only a bound on the width of a search. */
    int64_t cells;       /* In a hashed grid, those of one period; 0 if the axis is bounded. */
} keel_grid_axis;

typedef struct keel_grid_entry {
    uint32_t slot, index;
} keel_grid_entry;

/* A point of a movable grid. If it is absent, its first coordinate is NaN. */
typedef struct keel_grid_node {
    double at[3];         /* Wrapped. */
    uint32_t children[2]; /* The subtrees of lower and of higher indexes; or KEEL_GRID_NONE. */
} keel_grid_node;

/* What one piece of the input found. */
typedef struct keel_grid_piece {
    _Alignas(KEEL_CACHE_LINE) double low[3];
    double high[3];
    uint32_t in_band[KEEL_GRID_PIECES]; /* Its points in each band; then where the next one goes. */
} keel_grid_piece;

struct keel_grid_search;
struct keel_grid_listing;

/* Lists the neighbours in a grid that is not hashed. */
typedef void (*keel_grid_list_fn)(const struct keel_grid_search *query,
                                  struct keel_grid_listing *list);

struct keel_grid {
    keel_grid_list_fn list; /* Null to list neighbours in portable code. */
    keel_allocator allocator;
    unsigned dimensions;
    double radius;
    keel_grid_axis axes[3]; /* In a plane, z is one slot and every z is 0. */
    size_t count, slot_count;
    bool hashed;
    keel_numbers starts;               /* Each slot's first point, and then `count`. */
    keel_numbers indexes;              /* Of the sorted points. */
    KEEL_ARRAY(double) coordinates[3]; /* Of the sorted points, wrapped. */

    /* A movable grid has these in place of sorted points, and `starts` has its trees' roots. */
    bool movable;
    KEEL_ARRAY(keel_grid_node) nodes;

    /* Used only during a build. */
    keel_numbers slots;
    KEEL_ARRAY(keel_grid_entry) entries;
    KEEL_ARRAY(keel_grid_piece) pieces;
};

/* The image of a coordinate from 0 to the period, if there is one. */
static inline double keel_grid_wrap(const keel_grid_axis *axis, double coordinate)
{
    if (KEEL_LIKELY_(axis->period == INFINITY || (coordinate >= 0 && coordinate < axis->period)))
        return coordinate;
    double rest = fmod(coordinate, axis->period);
    return rest < 0 ? rest + axis->period : rest;
}

/* Never decreases as the coordinate grows, which is all that exactness needs. The far ends of space
 * share two cells, so differences between cell numbers cannot overflow. */
static inline int64_t keel_grid_cell(const keel_grid_axis *axis, double coordinate)
{
    double scaled = coordinate * axis->scale;
    scaled = scaled < 0x1p60 ? scaled : 0x1p60;
    scaled = scaled > -0x1p60 ? scaled : -0x1p60;
    int64_t cell = (int64_t)scaled;
    return cell - ((double)cell > scaled);
}

static inline uint32_t keel_grid_slot(const keel_grid_axis *axis, int64_t cell)
{
    int64_t slot = cell - axis->first;
    if ((uint64_t)slot < axis->slots)
        return (uint32_t)slot;
    slot %= axis->slots; /* NOLINT(clang-analyzer-core.DivideZero): an axis has at least one. */
    return (uint32_t)(slot < 0 ? slot + axis->slots : slot);
}

/* The one number that a hashed grid gives to all images of a cell. */
static inline int64_t keel_grid_image(const keel_grid_axis *axis, int64_t cell)
{
    if (!axis->cells || (cell >= 0 && cell < axis->cells))
        return cell;
    cell %= axis->cells;
    return cell < 0 ? cell + axis->cells : cell;
}

static inline int64_t keel_grid_image_at(const keel_grid_axis *axis, double coordinate)
{
    return keel_grid_image(axis, keel_grid_cell(axis, coordinate));
}

/* The slot of a cell of a hashed grid, given by its images. */
static inline uint32_t keel_grid_hashed_slot(const keel_grid *grid, const int64_t cell[3])
{
    uint64_t hash = (uint64_t)cell[0] / KEEL_GRID_BLOCK;
    for (unsigned a = 1; a < 4; a++) {
        hash *= 0x9e3779b97f4a7c15U;
        hash = (hash ^ hash >> 32) + (a < 3 ? (uint64_t)cell[a] : 0);
    }
    uint64_t start = (hash >> 32) * (grid->slot_count - KEEL_GRID_BLOCK + 1) >> 32;
    return (uint32_t)(start + (uint64_t)cell[0] % KEEL_GRID_BLOCK);
}

/* How many cells at least as wide as the radius fit in an axis's period. It is 2^48 for a bounded
 * axis. */
static inline double keel_grid_cells_in_period(const keel_grid *grid, unsigned axis)
{
    return fmin(fmax(floor(grid->axes[axis].period / grid->radius), 1), 0x1p48);
}

/* Sets up the axes for a hash table, given each one's keel_grid_cells_in_period(). */
void keel_grid_hash_axes(keel_grid *grid, const double cells[3]);

/* keel_grid_build() on a parallel loop, which may be null. The loop never changes the result. */
keel_status keel_grid_build_on(keel_grid *grid, const keel_grid_points_desc *points,
                               const keel_parallel *parallel);

#endif
