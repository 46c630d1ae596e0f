/* Moving the points of a movable grid one at a time, and searching it. */
#include "grid/movable.h"

#include "base/error.h"

#include <string.h>

enum {
    /* If a search covers over this many more cells than there are points, it tests every point
     * instead. */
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

static uint32_t *root_of(const keel_grid *grid, const double at[3])
{
    int64_t cell[3];
    for (unsigned a = 0; a < 3; a++)
        cell[a] = keel_grid_image_at(&grid->axes[a], at[a]);
    return &grid->starts.items[keel_grid_hashed_slot(grid, cell)];
}

/* A treap node's priority: it is above those with a lower one. No two indexes have the same. */
static uint32_t priority(uint32_t index)
{
    index = (index ^ index >> 16) * 0x85ebca6bU;
    index = (index ^ index >> 13) * 0xc2b2ae35U;
    return index ^ index >> 16;
}

/* Goes down to the node's place, and splits what was there into its two subtrees. */
static void link_node(keel_grid *grid, uint32_t *place, uint32_t index)
{
    keel_grid_node *nodes = grid->nodes.items;
    while (*place != KEEL_GRID_NONE && priority(*place) > priority(index))
        place = &nodes[*place].children[index > *place];
    uint32_t *ends[2] = {&nodes[index].children[0], &nodes[index].children[1]};
    for (uint32_t rest = *place; rest != KEEL_GRID_NONE;) {
        bool higher = rest > index;
        *ends[higher] = rest;
        ends[higher] = &nodes[rest].children[!higher];
        rest = *ends[higher];
    }
    *ends[0] = *ends[1] = KEEL_GRID_NONE;
    *place = index;
    grid->count++;
}

/* Merges the node's two subtrees into its place. */
static void unlink_node(keel_grid *grid, uint32_t *place, uint32_t index)
{
    keel_grid_node *nodes = grid->nodes.items;
    while (*place != index)
        place = &nodes[*place].children[index > *place];
    uint32_t sides[2] = {nodes[index].children[0], nodes[index].children[1]};
    while (sides[0] != KEEL_GRID_NONE && sides[1] != KEEL_GRID_NONE) {
        bool higher = priority(sides[1]) > priority(sides[0]);
        *place = sides[higher];
        place = &nodes[sides[higher]].children[!higher];
        sides[higher] = *place;
    }
    *place = sides[sides[0] == KEEL_GRID_NONE];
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
            link_node(grid, root_of(grid, grid->nodes.items[index].at), index);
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
    uint32_t *old_root = is_present(node) ? root_of(grid, node->at) : NULL;
    uint32_t *new_root = stays ? root_of(grid, at) : NULL;
    if (old_root && old_root != new_root)
        unlink_node(grid, old_root, index);
    if (new_root && old_root != new_root)
        link_node(grid, new_root, index);
    if (stays)
        memcpy(node->at, at, sizeof at);
    else
        node->at[0] = NAN;
    return KEEL_OK;
}

/* Describes a point in `neighbour`, and returns whether it is a neighbour. */
static bool measure(const keel_grid_search *query, uint32_t index, keel_grid_neighbour *neighbour)
{
    *neighbour = keel_grid_describe(query, index, query->grid->nodes.items[index].at);
    return neighbour->distance_squared <= query->radius_squared && index != query->skip;
}

/* Visits a tree's points that are in a cell, as other cells may share its slot. False ends the
 * search. */
static bool visit_tree(const keel_grid_search *query, const int64_t cell[3], uint32_t index,
                       keel_grid_visit_fn visit, void *user)
{
    const keel_grid *grid = query->grid;
    for (; index != KEEL_GRID_NONE; index = grid->nodes.items[index].children[1]) {
        const keel_grid_node *node = &grid->nodes.items[index];
        if (node->children[0] != KEEL_GRID_NONE &&
            !visit_tree(query, cell, node->children[0], visit, user))
            return false;
        keel_grid_neighbour neighbour;
        bool found = measure(query, index, &neighbour);
        for (unsigned a = 0; found && a < grid->dimensions; a++)
            found = keel_grid_image_at(&grid->axes[a], node->at[a]) == cell[a];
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
                uint32_t root = grid->starts.items[keel_grid_hashed_slot(grid, cell)];
                if (!visit_tree(query, cell, root, visit, user))
                    return;
            }
}
