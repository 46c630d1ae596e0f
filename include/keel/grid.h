/** @file
 * The neighbour grid: which points lie within a radius of a place, in two or three dimensions.
 *
 * Build it from an array of points, such as a component's column, and then search it from any
 * number of threads. Results are indexes into that array. They are exact, each point appears once,
 * and their order depends only on the grid's descriptor, the points and the search.
 *
 * An axis is periodic, or is bounded by the points themselves, so no point is ever outside the
 * grid. Memory follows the number of points, however far apart they are. */
#ifndef KEEL_GRID_H
#define KEEL_GRID_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** The most points in one grid. */
#define KEEL_MAX_GRID_POINTS 1000000000

/** The largest radius or period. The smallest that a descriptor takes is its reciprocal. */
#define KEEL_MAX_GRID_LENGTH 1e100

/** The index of no point. */
#define KEEL_GRID_NONE UINT32_MAX

/** A neighbour grid. It belongs to no world: name it as a resource of the systems that use it. */
typedef struct keel_grid keel_grid;

/** The space that a grid covers. */
typedef struct keel_grid_desc {
    size_t struct_size;  /**< As in every descriptor. */
    unsigned dimensions; /**< 2 or 3. Required. */
    /** The usual search radius, which sets the size of a cell. Required. Any other radius gives
     * exact results too. */
    double radius;
    /** The length after which each axis repeats, or 0 if it is bounded. Coordinates may lie in any
     * image of the box, and distances are to the nearest image. */
    double period[3];
    const keel_allocator *allocator; /**< Null for the default. */
    bool movable; /**< Allows keel_grid_move(). Searches are slower, and a build is serial. */
} keel_grid_desc;

/** Where the points are. Set `floats` or `doubles`. A point's coordinates are consecutive. */
typedef struct keel_grid_points_desc {
    size_t struct_size;    /**< As in every descriptor. */
    const float *floats;   /**< The first coordinate of the first point. */
    const double *doubles; /**< The same, for double coordinates. */
    size_t count;          /**< How many points there are. It may be 0. */
    size_t stride;         /**< Bytes from one point to the next; 0 if they are packed. */
    /** Where the points lie in a component's column, keeps those of hidden entities too. */
    bool include_hidden;
} keel_grid_points_desc;

/** A point that a search found. */
typedef struct keel_grid_neighbour {
    uint32_t index;          /**< Its place in the array that the grid was built from. */
    double offset[3];        /**< From the centre to its nearest image. In a plane, z is 0. */
    double distance_squared; /**< The squared length of `offset`. */
} keel_grid_neighbour;

/** Receives one neighbour, which lives until it returns. Returns false to end the search. */
typedef bool (*keel_grid_visit_fn)(void *user, const keel_grid_neighbour *neighbour);

/** Makes an empty grid, or returns null. Any thread. */
KEEL_API keel_grid *keel_grid_create(const keel_grid_desc *desc);

/** Frees a grid, which nothing may be using. Null is ignored. */
KEEL_API void keel_grid_destroy(keel_grid *grid);

/** Replaces the grid's points with a copy of these. A point with a NaN or infinite coordinate is
 * left out. It allocates only for more points than it has held before, and on failure keeps the old
 * ones. Nothing else may use the grid meanwhile.
 *
 * `ctx` may be null. Given a system's context, it works on the threads of that run, and a failure
 * also fails the system. Given any, and points that lie in the column of a component which it may
 * read, it leaves out those of hidden entities: see KEEL_TYPE_HIDES. */
KEEL_API keel_status keel_grid_build(keel_grid *grid, keel_ctx *ctx,
                                     const keel_grid_points_desc *points);

/** Puts the point `index` of a movable grid at `to`, which has one coordinate per dimension. An
 * index that the grid lacks adds a point, and a `to` that is null or not finite removes one.
 * Searches then give what they would after a build from the points as they now are.
 *
 * It takes no longer than a search there. It allocates only for an index above all before, and on
 * failure changes nothing. Nothing else may use the grid meanwhile. */
KEEL_API keel_status keel_grid_move(keel_grid *grid, uint32_t index, const double *to);

/** How many points the grid holds, not counting those left out. 0 for null. Any thread. */
KEEL_API size_t keel_grid_count(const keel_grid *grid);

/** Lists the points at most `radius` from `centre`, which has one coordinate per dimension, except
 * the one whose index is `skip` (or #KEEL_GRID_NONE). A centre that is not finite is near nothing.
 *
 * `*count` is how many there are. If that is above `capacity`, `found` holds the first of them.
 * Any thread, also at once; it never allocates. */
KEEL_API keel_status keel_grid_find(const keel_grid *grid, const double *centre, double radius,
                                    uint32_t skip, uint32_t *found, size_t capacity, size_t *count);

/** Calls `visit` for each point that keel_grid_find() would list, in the same order. `visit` may
 * search the grid, but not change or destroy it. Any thread, also at once; it never allocates. */
KEEL_API keel_status keel_grid_visit(const keel_grid *grid, const double *centre, double radius,
                                     uint32_t skip, keel_grid_visit_fn visit, void *user);

KEEL_END_C_

#endif
