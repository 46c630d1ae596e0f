/* Making a neighbour grid, and sorting points into it.
 *
 * The sort is a stable counting sort in two levels, so that every pass over the points is parallel,
 * which keel_sort() is not. Pieces of the input distribute their points to bands of slots, and then
 * each band sorts its own points. */
#include "grid/movable.h"

#include "base/check.h"
#include "base/error.h"
#include "world/state.h"

#include <string.h>

enum {
    LEAST_PIECE = 2048, /* Points. Fewer are not worth another thread. */
    SLOTS_PER_POINT = 2,
    /* Narrow cells along x shorten a search's spans without adding any. */
    X_DIVISIONS = 4,
    /* A grid in which folding would put more cells than this in a slot is hashed. */
    MOST_FOLDS = 16
};

#define LEFT_OUT UINT32_MAX

typedef struct build {
    keel_grid *grid;
    keel_grid_points_desc points;
    const keel_entity *entities; /* The points' entities, if some may be hidden. */
    const keel_hiding *hiding;
    keel_hiders hiders;
    size_t pieces, bands;
    unsigned band_shift; /* A slot's band is its high bits. */
    uint32_t band_starts[KEEL_GRID_PIECES + 1];
} build;

static bool is_length(double length)
{
    return length >= 1 / KEEL_MAX_GRID_LENGTH && length <= KEEL_MAX_GRID_LENGTH;
}

static keel_status check_space(const keel_grid_desc *desc)
{
    if (desc->dimensions != 2 && desc->dimensions != 3)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a grid has 2 or 3 dimensions, not %u",
                         desc->dimensions);
    if (!is_length(desc->radius))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a grid needs a radius from 1e-100 to 1e100, not %g",
                         desc->radius);
    for (unsigned a = 0; a < 3; a++)
        if (desc->period[a] != 0 && (a >= desc->dimensions || !is_length(desc->period[a])))
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "a grid of %u dimensions cannot have period %g along %c: give 0, or "
                             "1e-100 to 1e100 for an axis that it has",
                             desc->dimensions, desc->period[a], "xyz"[a]);
    return KEEL_OK;
}

keel_grid *keel_grid_create(const keel_grid_desc *desc)
{
    keel_grid_desc given;
    keel_allocator allocator;
    if (KEEL_DESC_READ(keel_grid_desc, allocator, &given, desc) != KEEL_OK ||
        check_space(&given) != KEEL_OK ||
        keel_allocator_choose(&allocator, given.allocator) != KEEL_OK)
        return NULL;
    keel_grid *grid = KEEL_NEW(&allocator, keel_grid, 1);
    if (!grid)
        return NULL;
    grid->list = keel_grid_kernel_get(0);
    grid->allocator = allocator;
    grid->dimensions = given.dimensions;
    grid->radius = given.radius;
    for (unsigned a = 0; a < 3; a++)
        grid->axes[a].period = given.period[a] > 0 ? given.period[a] : INFINITY;
    grid->movable = given.movable;
    if (grid->movable)
        keel_movable_start(grid);
    return grid;
}

void keel_grid_destroy(keel_grid *grid)
{
    if (!grid)
        return;
    keel_allocator allocator = grid->allocator;
    KEEL_ARRAY_RELEASE(&allocator, &grid->starts);
    KEEL_ARRAY_RELEASE(&allocator, &grid->indexes);
    for (unsigned a = 0; a < 3; a++)
        KEEL_ARRAY_RELEASE(&allocator, &grid->coordinates[a]);
    KEEL_ARRAY_RELEASE(&allocator, &grid->nodes);
    KEEL_ARRAY_RELEASE(&allocator, &grid->slots);
    KEEL_ARRAY_RELEASE(&allocator, &grid->entries);
    KEEL_ARRAY_RELEASE(&allocator, &grid->pieces);
    KEEL_FREE(&allocator, keel_grid, grid, 1);
}

size_t keel_grid_count(const keel_grid *grid)
{
    return grid ? grid->count : 0;
}

/* Reads a point, wrapped. False if it is left out. */
KEEL_INLINE_ bool read_point(const build *job, size_t index, double point[3])
{
    const keel_grid *grid = job->grid;
    size_t offset = index * job->points.stride;
    bool finite = true;
    for (unsigned a = 0; a < 3; a++) {
        double value = 0;
        if (a < 2 || grid->dimensions == 3)
            value = job->points.floats
                        ? job->points.floats[offset / sizeof(float) + a]
                        : ((const double *)((const char *)job->points.doubles + offset))[a];
        if (isfinite(value))
            value = keel_grid_wrap(&grid->axes[a], value);
        else
            finite = false;
        point[a] = value;
    }
    return finite;
}

static inline bool is_hidden(const build *job, size_t index)
{
    return job->hiders && keel_hiders_hide(job->hiding, job->hiders, job->entities[index]);
}

static size_t piece_start(const build *job, size_t piece)
{
    return (size_t)((uint64_t)job->points.count * piece / job->pieces);
}

static void measure_piece(void *argument, size_t piece)
{
    const build *job = argument;
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = piece_start(job, piece), end = piece_start(job, piece + 1); i < end; i++) {
        double point[3];
        if (!read_point(job, i, point) || is_hidden(job, i))
            continue;
        for (unsigned a = 0; a < 3; a++) {
            low[a] = point[a] < low[a] ? point[a] : low[a];
            high[a] = point[a] > high[a] ? point[a] : high[a];
        }
    }
    memcpy(job->grid->pieces.items[piece].low, low, sizeof low);
    memcpy(job->grid->pieces.items[piece].high, high, sizeof high);
}

static size_t slot_budget(size_t points)
{
    return SLOTS_PER_POINT * points + 1;
}

/* Gives each cell of the box a slot of its own if the budget allows, and otherwise folds the
 * longest axis in half until it does. `cells` are those of a period, and `slots` those wanted. */
static void fold_axes(keel_grid *grid, const double cells[3], double slots[3], double budget)
{
    double divisions[3] = {1, 1, 1};
    if (slots[0] * slots[1] * slots[2] * X_DIVISIONS <= budget)
        divisions[0] = X_DIVISIONS;
    while (slots[0] * slots[1] * slots[2] > budget) {
        unsigned longest = slots[1] >= slots[0];
        longest = slots[2] >= slots[longest] ? 2 : longest;
        slots[longest] = ceil(slots[longest] / 2);
    }
    grid->slot_count = 1;
    for (unsigned a = 0; a < 3; a++) {
        keel_grid_axis *axis = &grid->axes[a];
        axis->slots = (uint32_t)(slots[a] * divisions[a]);
        axis->scale = axis->period < INFINITY
                          ? round(cells[a] / slots[a]) * axis->slots / axis->period
                          : divisions[a] / grid->radius;
        grid->slot_count *= axis->slots;
    }
}

void keel_grid_hash_axes(keel_grid *grid, const double cells[3])
{
    for (unsigned a = 0; a < 3; a++) {
        keel_grid_axis *axis = &grid->axes[a];
        bool periodic = axis->period < INFINITY;
        axis->slots = (uint32_t)fmin(cells[a], UINT32_MAX);
        axis->cells = periodic ? (int64_t)cells[a] : 0;
        axis->scale = periodic ? cells[a] / axis->period : 1 / grid->radius;
    }
}

/* False if there is no point to place. */
static bool lay_out(build *job)
{
    keel_grid *grid = job->grid;
    double low[3], high[3], cells[3], slots[3], budget = (double)slot_budget(job->points.count);
    double box_cells = 1;
    for (unsigned a = 0; a < 3; a++) {
        low[a] = INFINITY;
        high[a] = -INFINITY;
        for (size_t piece = 0; piece < job->pieces; piece++) {
            low[a] = fmin(low[a], grid->pieces.items[piece].low[a]);
            high[a] = fmax(high[a], grid->pieces.items[piece].high[a]);
        }
        if (low[a] > high[a])
            return false;
        double extent = ceil((high[a] - low[a]) / grid->radius) + 1;
        cells[a] = keel_grid_cells_in_period(grid, a);
        slots[a] = fmin(extent, budget);
        if (grid->axes[a].period < INFINITY && 4 * slots[a] > cells[a])
            slots[a] = cells[a];
        box_cells *= fmax(extent, slots[a]);
    }
    grid->hashed = box_cells > MOST_FOLDS * budget && budget > 4 * KEEL_GRID_BLOCK;
    if (grid->hashed) {
        grid->slot_count = (size_t)budget;
        keel_grid_hash_axes(grid, cells);
    } else {
        fold_axes(grid, cells, slots, budget);
    }
    for (unsigned a = 0; a < 3; a++) {
        grid->axes[a].first = keel_grid_cell(&grid->axes[a], low[a]);
        grid->axes[a].last = keel_grid_cell(&grid->axes[a], high[a]);
    }
    while ((grid->slot_count - 1) >> job->band_shift >= (job->pieces > 1 ? KEEL_GRID_PIECES : 1))
        job->band_shift++;
    job->bands = ((grid->slot_count - 1) >> job->band_shift) + 1;
    return true;
}

KEEL_INLINE_ uint32_t slot_of(const keel_grid *grid, const double point[3])
{
    if (grid->hashed) {
        int64_t cell[3];
        for (unsigned a = 0; a < 3; a++)
            cell[a] = keel_grid_image_at(&grid->axes[a], point[a]);
        return keel_grid_hashed_slot(grid, cell);
    }
    uint32_t slot = 0;
    for (unsigned a = grid->dimensions; a-- > 0;) {
        const keel_grid_axis *axis = &grid->axes[a];
        slot = slot * axis->slots + keel_grid_slot(axis, keel_grid_cell(axis, point[a]));
    }
    return slot;
}

static void place_piece(void *argument, size_t piece)
{
    const build *job = argument;
    keel_grid *grid = job->grid;
    uint32_t in_band[KEEL_GRID_PIECES] = {0};
    for (size_t i = piece_start(job, piece), end = piece_start(job, piece + 1); i < end; i++) {
        double point[3];
        uint32_t slot = LEFT_OUT;
        if (read_point(job, i, point) && !is_hidden(job, i)) {
            slot = slot_of(grid, point);
            in_band[slot >> job->band_shift]++;
        }
        grid->slots.items[i] = slot;
    }
    memcpy(grid->pieces.items[piece].in_band, in_band, sizeof in_band);
}

/* Turns the counts into starting places, and returns their total. */
static uint32_t divide_bands(build *job)
{
    uint32_t total = 0;
    for (size_t band = 0; band < job->bands; band++) {
        for (size_t piece = 0; piece < job->pieces; piece++) {
            uint32_t *share = &job->grid->pieces.items[piece].in_band[band], count = *share;
            *share = total;
            total += count;
        }
        job->band_starts[band + 1] = total;
    }
    return total;
}

static void deal_piece(void *argument, size_t piece)
{
    const build *job = argument;
    keel_grid *grid = job->grid;
    uint32_t *next = grid->pieces.items[piece].in_band;
    for (size_t i = piece_start(job, piece), end = piece_start(job, piece + 1); i < end; i++) {
        uint32_t slot = grid->slots.items[i];
        if (slot != LEFT_OUT)
            grid->entries.items[next[slot >> job->band_shift]++] =
                (keel_grid_entry){slot, (uint32_t)i};
    }
}

/* Sorts one band. Each slot's entry in `starts` is first its count, then its end, and finally its
 * start. */
static void sort_band(void *argument, size_t band)
{
    const build *job = argument;
    keel_grid *grid = job->grid;
    const keel_grid_entry *entries = grid->entries.items;
    uint32_t *starts = grid->starts.items;
    uint32_t begin = job->band_starts[band], end = job->band_starts[band + 1];
    size_t first_slot = band << job->band_shift;
    size_t end_slot = band + 1 < job->bands ? (band + 1) << job->band_shift : grid->slot_count;

    memset(starts + first_slot, 0, (end_slot - first_slot) * sizeof *starts);
    for (uint32_t i = begin; i < end; i++)
        starts[entries[i].slot]++;
    uint32_t total = begin;
    for (size_t slot = first_slot; slot < end_slot; slot++)
        starts[slot] = total += starts[slot];
    for (uint32_t i = end; i-- > begin;)
        grid->indexes.items[--starts[entries[i].slot]] = entries[i].index;
    for (uint32_t i = begin; i < end; i++) {
        double point[3];
        read_point(job, grid->indexes.items[i], point);
        for (unsigned a = 0; a < 3; a++)
            grid->coordinates[a].items[i] = point[a];
    }
}

static keel_status check_points(const keel_grid *grid, keel_grid_points_desc *points)
{
    if (points->count > KEEL_MAX_GRID_POINTS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a grid holds at most %d points, not %zu",
                         KEEL_MAX_GRID_POINTS, points->count);
    if (points->count > 0 && !points->floats == !points->doubles)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a grid's points need either floats or doubles");
    size_t scalar = points->floats ? sizeof(float) : sizeof(double);
    /* On 32-bit x86, a struct with doubles may be any multiple of four bytes long. */
    size_t align = points->floats ? _Alignof(float) : _Alignof(double);
    if (points->stride == 0)
        points->stride = scalar * grid->dimensions;
    if (points->count > 0 && (points->stride < scalar * grid->dimensions ||
                              points->stride % align || points->stride > SIZE_MAX / points->count))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a stride of %zu bytes does not suit points of %u %zu-byte coordinates",
                         points->stride, grid->dimensions, scalar);
    return KEEL_OK;
}

/* Growing keeps the contents, so a failure here leaves the grid as it was. */
static bool reserve(keel_grid *grid, size_t count, size_t pieces)
{
    const keel_allocator *allocator = &grid->allocator;
    for (unsigned a = 0; a < 3; a++)
        if (!KEEL_ARRAY_RESERVE(allocator, &grid->coordinates[a], count + KEEL_GRID_LANES))
            return false;
    return KEEL_ARRAY_RESERVE(allocator, &grid->starts, slot_budget(count) + 1) &&
           KEEL_ARRAY_RESERVE(allocator, &grid->indexes, count + KEEL_GRID_LANES) &&
           KEEL_ARRAY_RESERVE(allocator, &grid->slots, count) &&
           KEEL_ARRAY_RESERVE(allocator, &grid->entries, count) &&
           KEEL_ARRAY_RESERVE(allocator, &grid->pieces, pieces);
}

/* Finds the column that the points are in, if any. It skips columns that the context has not
 * declared, as other systems may be moving those. */
static void find_entities(build *job, const keel_ctx *ctx)
{
    const keel_grid_points_desc *points = &job->points;
    uintptr_t first = points->floats ? (uintptr_t)points->floats : (uintptr_t)points->doubles;
    const keel_storages *storages = &ctx->state->storages;
    for (size_t i = 0; i < storages->count; i++) {
        keel_storage *storage = storages->items[i];
        if (storage->size != points->stride || storage->type->role != KEEL_ROLE_COMPONENT ||
            (ctx->mode != KEEL_MODE_ALL &&
             !keel_bitset_has_inline(&ctx->declared->reads, storage->resource)))
            continue;
        size_t row = (first - (uintptr_t)storage->values) / storage->size;
        if (row >= storage->count || points->count > storage->count - row)
            continue;
        job->entities = storage->entities + row;
        job->hiding = storage->hiding;
        job->hiders = keel_hiders_for(&storage, 1);
    }
}

static keel_status build_movable(const build *job)
{
    keel_grid *grid = job->grid;
    if (!keel_movable_reserve(grid, job->points.count))
        return KEEL_ERROR_MEMORY;
    grid->nodes.count = job->points.count;
    for (size_t i = 0; i < job->points.count; i++)
        if (!read_point(job, i, grid->nodes.items[i].at) || is_hidden(job, i))
            grid->nodes.items[i].at[0] = NAN;
    keel_movable_link_all(grid);
    return KEEL_OK;
}

/* `ctx` may be null. */
static keel_status build_grid(keel_grid *grid, const keel_grid_points_desc *points,
                              const keel_ctx *ctx, const keel_parallel *parallel)
{
    if (!grid || !points)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "building a grid needs the grid and its points");
    build job = {.grid = grid};
    KEEL_TRY(KEEL_DESC_READ(keel_grid_points_desc, stride, &job.points, points));
    KEEL_TRY(check_points(grid, &job.points));
    if (ctx && job.points.count && !job.points.include_hidden &&
        keel_hiders_in_use(&ctx->state->hiding))
        find_entities(&job, ctx);
    if (grid->movable)
        return build_movable(&job);
    job.pieces = job.points.count / LEAST_PIECE;
    job.pieces = job.pieces < 1 ? 1 : job.pieces > KEEL_GRID_PIECES ? KEEL_GRID_PIECES : job.pieces;
    if (!reserve(grid, job.points.count, job.pieces))
        return KEEL_ERROR_MEMORY;

    grid->count = 0;
    keel_parallel_run(parallel, job.pieces, measure_piece, &job);
    if (!lay_out(&job))
        return KEEL_OK;
    keel_parallel_run(parallel, job.pieces, place_piece, &job);
    grid->count = grid->starts.items[grid->slot_count] = divide_bands(&job);
    keel_parallel_run(parallel, job.pieces, deal_piece, &job);
    keel_parallel_run(parallel, job.bands, sort_band, &job);
    for (unsigned a = 0; a < 3; a++)
        memset(grid->coordinates[a].items + grid->count, 0, KEEL_GRID_LANES * sizeof(double));
    memset(grid->indexes.items + grid->count, 0, KEEL_GRID_LANES * sizeof(uint32_t));
    return KEEL_OK;
}

keel_status keel_grid_build_on(keel_grid *grid, const keel_grid_points_desc *points,
                               const keel_parallel *parallel)
{
    return build_grid(grid, points, NULL, parallel);
}

keel_status keel_grid_build(keel_grid *grid, keel_ctx *ctx, const keel_grid_points_desc *points)
{
    if (!ctx)
        return keel_grid_build_on(grid, points, NULL);
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, build_grid(grid, points, ctx, ctx->parallel));
    return KEEL_OK;
}
