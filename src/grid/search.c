/* Searching a neighbour grid. */
#include "grid/movable.h"
#include "grid/rows.h"

#include "base/error.h"

#include <float.h>
#include <string.h>

enum {
    BATCH = 64, /* One bit of a word for each candidate. */
    /* How many batches are measured before any of their bits is read. The end of the loop over a
     * word's bits is unpredictable, and a misprediction costs less if the word was computed well
     * before. */
    BACKLOG = 24
};

typedef keel_grid_search search;

/* Takes a neighbour by its place among the sorted points. False ends the search. */
typedef bool (*take_fn)(const search *query, size_t place, void *state);

static keel_status check_search(const keel_grid *grid, const double *centre, double radius)
{
    if (!grid || !centre)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "searching a grid needs the grid and a centre");
    if (!(radius >= 0 && radius <= KEEL_MAX_GRID_LENGTH))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a search needs a radius from 0 to 1e100, not %g",
                         radius);
    return KEEL_OK;
}

/* Sets up a search. False if it can find nothing. */
KEEL_INLINE_ bool start_search(search *query, const keel_grid *grid, const double *centre,
                               double radius, uint32_t skip)
{
    /* Field by field, as compilers clear a whole search with a string instruction, which is slow.
     */
    query->grid = grid;
    query->radius_squared = radius * radius;
    query->skip = skip;
    query->centre[2] = query->reach = 0;
    query->low[2] = query->first[2] = query->wraps = 0;
    query->width[2] = 1;
    query->is_unfolded = true;
    KEEL_UNROLLED
    for (unsigned a = 0; a < 3; a++) {
        const keel_grid_axis *axis = &grid->axes[a];
        if (a == 2 && grid->dimensions == 2)
            break;
        if (grid->count == 0 || !isfinite(centre[a]))
            return false;
        bool periodic = axis->period < INFINITY;
        double at = query->centre[a] = keel_grid_wrap(axis, centre[a]);
        /* The margin covers rounding in the distance and between images, and squares that
         * underflow: the distance test alone decides who is a neighbour. */
        double reach = radius + 8 * DBL_EPSILON * (radius + (periodic ? axis->period : 0)) + 1e-150;
        int64_t low = keel_grid_cell(axis, at - reach), high = keel_grid_cell(axis, at + reach);
        if (periodic && (at - reach <= 0 || at + reach >= axis->period)) {
            query->wraps |= 1U << a;
        } else {
            low = low > axis->first ? low : axis->first;
            high = high < axis->last ? high : axis->last;
            if (low > high)
                return false;
        }
        query->low[a] = low;
        query->first[a] = keel_grid_slot(axis, low);
        query->width[a] = high - low < axis->slots ? (uint32_t)(high - low + 1) : axis->slots;
        query->reach = reach > query->reach ? reach : query->reach;
        query->is_unfolded &= high - low < axis->slots;
    }
    return true;
}

static inline double nearest_gap(double difference, double period)
{
    double direct = fabs(difference), around = period - direct;
    return around < direct ? around : direct;
}

/* All ones if `square` is at most `limit`. Neither is negative, so their bits compare as they do,
 * and this form vectorises even where there is no 64-bit comparison. */
static inline uint64_t at_most(double square, double limit)
{
    uint64_t square_bits, limit_bits;
    memcpy(&square_bits, &square, sizeof square);
    memcpy(&limit_bits, &limit, sizeof limit);
    return ((limit_bits - square_bits) >> 63) - 1;
}

#define BITS_4(n) 1ULL << (n), 2ULL << (n), 4ULL << (n), 8ULL << (n)
#define BITS_16(n) BITS_4(n), BITS_4((n) + 4), BITS_4((n) + 8), BITS_4((n) + 12)

/* A bit for each of `count` points, at most a batch, that is within the radius. Only a fifth or so
 * are, at random, so a branch on each would be mispredicted. The loops take whole groups of lanes,
 * and so vectorise with no remainder. */
KEEL_INLINE_ uint64_t measure(const search *query, size_t begin, size_t count)
{
    static const _Alignas(KEEL_CACHE_LINE)
        uint64_t bits[BATCH] = {BITS_16(0), BITS_16(16), BITS_16(32), BITS_16(48)};
    const keel_grid *grid = query->grid;
    const double *x = grid->coordinates[0].items + begin, *y = grid->coordinates[1].items + begin;
    const double *z = grid->coordinates[2].items + begin, *centre = query->centre;
    size_t padded = (count + KEEL_GRID_LANES - 1) / KEEL_GRID_LANES * KEEL_GRID_LANES;
    uint64_t near = 0;
    if (query->wraps)
        for (size_t i = 0; i < padded; i++) {
            double dx = nearest_gap(x[i] - centre[0], grid->axes[0].period);
            double dy = nearest_gap(y[i] - centre[1], grid->axes[1].period);
            double dz = nearest_gap(z[i] - centre[2], grid->axes[2].period);
            near |= bits[i] & at_most(dx * dx + dy * dy + dz * dz, query->radius_squared);
        }
    else
        for (size_t i = 0; i < padded; i++) {
            double dx = x[i] - centre[0], dy = y[i] - centre[1], dz = z[i] - centre[2];
            near |= bits[i] & at_most(dx * dx + dy * dy + dz * dz, query->radius_squared);
        }
    return near & UINT64_MAX >> (BATCH - count);
}

typedef struct backlog {
    size_t count;
    struct {
        size_t begin;
        uint64_t near;
    } batches[BACKLOG];
} backlog;

KEEL_INLINE_ bool drain(const search *query, backlog *measured, take_fn take, void *state)
{
    for (size_t i = 0; i < measured->count; i++)
        for (uint64_t near = measured->batches[i].near; near; near &= near - 1) {
            size_t place = measured->batches[i].begin + (size_t)__builtin_ctzll(near);
            if (query->grid->indexes.items[place] != query->skip && !take(query, place, state))
                return false;
        }
    measured->count = 0;
    return true;
}

KEEL_INLINE_ bool walk_span(const search *query, size_t begin, size_t end, backlog *measured,
                            take_fn take, void *state)
{
    for (; begin < end; begin += BATCH) {
        size_t count = end - begin < BATCH ? end - begin : BATCH;
        measured->batches[measured->count].begin = begin;
        measured->batches[measured->count].near = measure(query, begin, count);
        if (++measured->count == BACKLOG && !drain(query, measured, take, state))
            return false;
    }
    return true;
}

/* Cells of one block of a hashed grid, from `cell` on along x. */
typedef struct strip {
    int64_t cell[3];
    int64_t length;
} strip;

static bool is_in_strip(const keel_grid *grid, size_t place, const strip *cells)
{
    for (unsigned a = 0; a < grid->dimensions; a++) {
        int64_t past =
            keel_grid_image_at(&grid->axes[a], grid->coordinates[a].items[place]) - cells->cell[a];
        if (past < 0 || past >= (a ? 1 : cells->length))
            return false;
    }
    return true;
}

/* Two strips of one search may share slots, so each takes only the points of its own cells. A null
 * `cells` takes all. */
static bool walk_strip(const search *query, size_t begin, size_t end, const strip *cells,
                       take_fn take, void *state)
{
    const keel_grid *grid = query->grid;
    for (; begin < end; begin += BATCH)
        for (uint64_t near = measure(query, begin, end - begin < BATCH ? end - begin : BATCH); near;
             near &= near - 1) {
            size_t place = begin + (size_t)__builtin_ctzll(near);
            if (grid->indexes.items[place] != query->skip &&
                (!cells || is_in_strip(grid, place, cells)) && !take(query, place, state))
                return false;
        }
    return true;
}

static bool walk_hashed_row(const search *query, strip cells, take_fn take, void *state)
{
    const keel_grid *grid = query->grid;
    const keel_grid_axis *axis = &grid->axes[0];
    for (int64_t x = query->low[0], end = x + query->width[0]; x < end; x += cells.length) {
        cells.cell[0] = keel_grid_image(axis, x);
        cells.length = KEEL_GRID_BLOCK - (int64_t)((uint64_t)cells.cell[0] % KEEL_GRID_BLOCK);
        if (cells.length > end - x)
            cells.length = end - x;
        if (axis->cells && cells.length > axis->cells - cells.cell[0])
            cells.length = axis->cells - cells.cell[0];
        const uint32_t *starts = grid->starts.items + keel_grid_hashed_slot(grid, cells.cell);
        if (!walk_strip(query, starts[0], starts[cells.length], &cells, take, state))
            return false;
    }
    return true;
}

KEEL_OUT_OF_LINE static void walk_hashed(search query, take_fn take, void *state)
{
    const keel_grid *grid = query.grid;
    /* A search of more cells than there are slots is quicker over all the points. */
    if ((double)query.width[0] * query.width[1] * query.width[2] > (double)grid->slot_count) {
        walk_strip(&query, 0, grid->count, NULL, take, state);
        return;
    }
    for (uint32_t z = 0; z < query.width[2]; z++)
        for (uint32_t y = 0; y < query.width[1]; y++) {
            strip row = {.cell = {0, keel_grid_image(&grid->axes[1], query.low[1] + y),
                                  keel_grid_image(&grid->axes[2], query.low[2] + z)}};
            if (!walk_hashed_row(&query, row, take, state))
                return;
        }
}

KEEL_INLINE_ void walk(const search *query, take_fn take, void *state)
{
    if (query->grid->hashed) {
        walk_hashed(*query, take, state);
        return;
    }
    backlog measured;
    measured.count = 0;
    keel_grid_chords chords;
    keel_grid_chords_make(query, &chords);
    for (uint32_t z = 0; z < query->width[2]; z++) {
        keel_grid_rows rows = keel_grid_rows_start(query, &chords, z);
        for (uint32_t y = 0; y < query->width[1]; y++) {
            keel_grid_span spans[2];
            keel_grid_rows_next(&rows, spans);
            if (!walk_span(query, spans[0].begin, spans[0].end, &measured, take, state) ||
                !walk_span(query, spans[1].begin, spans[1].end, &measured, take, state))
                return;
        }
    }
    drain(query, &measured, take, state);
}

KEEL_INLINE_ bool list_index(keel_grid_listing *list, uint32_t index)
{
    if (list->count < list->capacity)
        list->found[list->count] = index;
    list->count++;
    return true;
}

KEEL_INLINE_ bool list_neighbour(const search *query, size_t place, void *list)
{
    return list_index(list, query->grid->indexes.items[place]);
}

static bool list_visited(void *list, const keel_grid_neighbour *neighbour)
{
    return list_index(list, neighbour->index);
}

keel_status keel_grid_find(const keel_grid *grid, const double *centre, double radius,
                           uint32_t skip, uint32_t *found, size_t capacity, size_t *count)
{
    KEEL_TRY(check_search(grid, centre, radius));
    if (!count || (!found && capacity > 0))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "keel_grid_find needs places for its list and count");
    search query;
    keel_grid_listing list = {.capacity = capacity};
    list.found = found;
    if (start_search(&query, grid, centre, radius, skip)) {
        if (grid->movable)
            keel_movable_visit(&query, list_visited, &list);
        else if (grid->list && !grid->hashed)
            grid->list(&query, &list);
        else
            walk(&query, list_neighbour, &list);
    }
    *count = list.count;
    return KEEL_OK;
}

typedef struct visitor {
    keel_grid_visit_fn visit;
    void *user;
} visitor;

KEEL_INLINE_ bool visit_neighbour(const search *query, size_t place, void *state)
{
    const visitor *caller = state;
    const keel_grid *grid = query->grid;
    const double at[3] = {grid->coordinates[0].items[place], grid->coordinates[1].items[place],
                          grid->coordinates[2].items[place]};
    keel_grid_neighbour neighbour = keel_grid_describe(query, grid->indexes.items[place], at);
    return caller->visit(caller->user, &neighbour);
}

keel_status keel_grid_visit(const keel_grid *grid, const double *centre, double radius,
                            uint32_t skip, keel_grid_visit_fn visit, void *user)
{
    KEEL_TRY(check_search(grid, centre, radius));
    if (!visit)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "keel_grid_visit needs a function to call");
    search query;
    visitor caller = {visit, user};
    if (!start_search(&query, grid, centre, radius, skip))
        return KEEL_OK;
    if (grid->movable)
        keel_movable_visit(&query, visit, user);
    else
        walk(&query, visit_neighbour, &caller);
    return KEEL_OK;
}
