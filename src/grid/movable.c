/* Moving the points of a movable grid one at a time, and searching it. */
#include "grid/movable.h"

#include "base/error.h"

#include <string.h>

enum {
    /* A search looks in this many cells more than there are points before it tries every point. */
    SPARE_CELLS = 64
};

void keel_movable_start(keel_grid *grid)
{
    double cells[3];
    for (unsigned a = 0; a < 3; a++) {
        cells[a] = keel_grid_cells_in_period(grid, a);
        grid->axes[a].first = keel_grid_cell(&(keel_grid_axis){.scale = 1}, -INFINITY);
        grid->axes[a].last = -grid->axes[a].first;
    }
    keel_grid_hash_axes(grid, cells);
}

static bool is_present(const keel_grid_node *node)
{
    return !isnan(node->at[0]);
}

static uint32_t *head_of(const keel_grid *grid, const double at[3])
{
    int64_t cell[3];
    for (unsigned a = 0; a < 3; a++)
        cell[a] = keel_grid_image_at(&grid->axes[a], at[a]);
    return &grid->starts.items[keel_grid_hashed_slot(grid, cell)];
}

/* The highest index comes first, so that points which are added in order need no walk. */
static void link_node(keel_grid *grid, uint32_t *head, uint32_t index)
{
    keel_grid_node *nodes = grid->nodes.items;
    uint32_t before = KEEL_GRID_NONE, *place = head;
    while (*place != KEEL_GRID_NONE && *place > index) {
        before = *place;
        place = &nodes[before].next;
    }
    nodes[index].before = before;
    nodes[index].next = *place;
    if (*place != KEEL_GRID_NONE)
        nodes[*place].before = index;
    *place = index;
    grid->count++;
}

static void unlink_node(keel_grid *grid, uint32_t *head, uint32_t index)
{
    keel_grid_node *nodes = grid->nodes.items, *node = &nodes[index];
    *(node->before == KEEL_GRID_NONE ? head : &nodes[node->before].next) = node->next;
    if (node->next != KEEL_GRID_NONE)
        nodes[node->next].before = node->before;
    grid->count--;
}

static size_t slots_for(size_t points)
{
    return 2 * points + KEEL_GRID_BLOCK;
}

bool keel_movable_reserve(keel_grid *grid, size_t count)
{
    return KEEL_ARRAY_RESERVE(&grid->allocator, &grid->nodes, count) &&
           KEEL_ARRAY_RESERVE(&grid->allocator, &grid->starts, slots_for(count));
}

void keel_movable_link_all(keel_grid *grid)
{
    grid->count = 0;
    grid->slot_count = slots_for(grid->nodes.count);
    memset(grid->starts.items, 0xff, grid->slot_count * sizeof *grid->starts.items);
    for (uint32_t index = 0; index < grid->nodes.count; index++)
        if (is_present(&grid->nodes.items[index]))
            link_node(grid, head_of(grid, grid->nodes.items[index].at), index);
}

/* Adds absent points up to `index`. The table grows when it has fewer slots than points. */
static bool extend(keel_grid *grid, uint32_t index)
{
    if (!keel_movable_reserve(grid, (size_t)index + 1))
        return false;
    while (grid->nodes.count <= index)
        grid->nodes.items[grid->nodes.count++].at[0] = NAN;
    if (grid->slot_count < grid->nodes.count)
        keel_movable_link_all(grid);
    return true;
}

keel_status keel_grid_move(keel_grid *grid, uint32_t index, const double *to)
{
    if (!grid)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "moving a point needs a grid");
    if (!grid->movable)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the grid is not movable: create it with KEEL_DESC(keel_grid_desc, "
                         ".movable = true, ...)");
    if (index >= KEEL_MAX_GRID_POINTS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the index of a grid's point is below %d, not %lu",
                         KEEL_MAX_GRID_POINTS, (unsigned long)index);
    double at[3] = {0};
    bool stays = to != NULL;
    for (unsigned a = 0; stays && a < grid->dimensions; a++) {
        stays = isfinite(to[a]);
        at[a] = stays ? keel_grid_wrap(&grid->axes[a], to[a]) : 0;
    }
    if (index >= grid->nodes.count) {
        if (!stays)
            return KEEL_OK;
        if (!extend(grid, index))
            return KEEL_ERROR_MEMORY;
    }
    keel_grid_node *node = &grid->nodes.items[index];
    uint32_t *old_head = is_present(node) ? head_of(grid, node->at) : NULL;
    uint32_t *new_head = stays ? head_of(grid, at) : NULL;
    if (old_head && old_head != new_head)
        unlink_node(grid, old_head, index);
    if (new_head && old_head != new_head)
        link_node(grid, new_head, index);
    if (stays)
        memcpy(node->at, at, sizeof at);
    else
        node->at[0] = NAN;
    return KEEL_OK;
}

/* Whether a point is a neighbour, which it then describes. */
static bool measure(const keel_grid_search *query, uint32_t index, keel_grid_neighbour *neighbour)
{
    *neighbour = keel_grid_describe(query, index, query->grid->nodes.items[index].at);
    return neighbour->distance_squared <= query->radius_squared && index != query->skip;
}

/* Other cells may share the slot. False ends the search. */
static bool visit_cell(const keel_grid_search *query, const int64_t cell[3],
                       keel_grid_visit_fn visit, void *user)
{
    const keel_grid *grid = query->grid;
    for (uint32_t index = grid->starts.items[keel_grid_hashed_slot(grid, cell)];
         index != KEEL_GRID_NONE; index = grid->nodes.items[index].next) {
        keel_grid_neighbour neighbour;
        bool found = measure(query, index, &neighbour);
        for (unsigned a = 0; found && a < grid->dimensions; a++)
            found = keel_grid_image_at(&grid->axes[a], grid->nodes.items[index].at[a]) == cell[a];
        if (found && !visit(user, &neighbour))
            return false;
    }
    return true;
}

static void visit_every_point(const keel_grid_search *query, keel_grid_visit_fn visit, void *user)
{
    for (uint32_t index = 0; index < query->grid->nodes.count; index++) {
        keel_grid_neighbour neighbour;
        if (is_present(&query->grid->nodes.items[index]) && measure(query, index, &neighbour) &&
            !visit(user, &neighbour))
            return;
    }
}

void keel_movable_visit(const keel_grid_search *query, keel_grid_visit_fn visit, void *user)
{
    const keel_grid *grid = query->grid;
    const uint32_t *width = query->width;
    if ((double)width[0] * width[1] * width[2] > (double)grid->count + SPARE_CELLS) {
        visit_every_point(query, visit, user);
        return;
    }
    for (uint32_t z = 0; z < width[2]; z++)
        for (uint32_t y = 0; y < width[1]; y++)
            for (uint32_t x = 0; x < width[0]; x++) {
                int64_t cell[3] = {keel_grid_image(&grid->axes[0], query->low[0] + x),
                                   keel_grid_image(&grid->axes[1], query->low[1] + y),
                                   keel_grid_image(&grid->axes[2], query->low[2] + z)};
                if (!visit_cell(query, cell, visit, user))
                    return;
            }
}
