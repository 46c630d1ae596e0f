/* Sorting the members of archetypes by depth. Members only swap places within their archetype, so
 * the blocks, and the chunks of all other views, stay as they are. */
#include "grouping/depth_order.h"

#include "relation/hierarchy.h"
#include "storage/swap.h"

enum {
    BREAKS_PER_NODE = 4 /* Sorting one node costs about as much as this many chunk breaks. */
};

/* The types that have members with changes that are not arranged yet. */
static uint64_t disturbed_types(keel_archetypes *all)
{
    uint64_t types = 0;
    for (uint64_t left = all->types; left;) {
        const keel_placement *placement = keel_placement_take(all, &left);
        types |= placement->has_changed_members ? placement->bit : 0;
    }
    return types;
}

/* Whether a member has changed since it was arranged. Its rows are then not where its block says,
 * so it must not be swapped. */
static bool has_changed(keel_archetypes *all, uint64_t disturbed, uint32_t seat)
{
    uint32_t changed = 0;
    while (disturbed)
        changed |=
            keel_placement_take(all, &disturbed)->blocks.items[seat >> KEEL_BLOCK_SHIFT].changed;
    return changed >> (seat % KEEL_BLOCK_ROWS) & 1;
}

/* The seat before `seat` in an archetype, or its last one for 0. There is one. */
static uint32_t seat_before(const keel_archetypes *all, uint32_t archetype, uint32_t seat)
{
    if (seat % KEEL_BLOCK_ROWS)
        return seat - 1;
    uint32_t block = seat ? all->blocks.items[seat >> KEEL_BLOCK_SHIFT].previous
                          : all->list.items[archetype].last_block;
    return block * KEEL_BLOCK_ROWS + all->blocks.items[block].count - 1;
}

static void swap_members(keel_archetypes *all, uint32_t a, uint32_t b)
{
    uint32_t first = all->members.items[a], second = all->members.items[b];
    for (uint64_t left = keel_block_types(all, a >> KEEL_BLOCK_SHIFT); left;) {
        keel_storage *storage = keel_placement_take(all, &left)->storage;
        keel_storage_swap(storage, keel_storage_row_of_live(storage, (keel_entity){first}),
                          keel_storage_row_of_live(storage, (keel_entity){second}));
    }
    all->members.items[a] = second;
    all->members.items[b] = first;
    all->seats.items[first] = b;
    all->seats.items[second] = a;
}

/* From the deepest node back, each takes the last seat of its archetype that no node has taken.
 * That leaves the first seats to entities outside the hierarchy, which count as roots. */
static void reseat(keel_archetypes *all, const uint32_t *nodes, size_t count, uint32_t *taken)
{
    uint64_t disturbed = disturbed_types(all);
    while (count--) {
        uint32_t seat = keel_seat_of(all, nodes[count]);
        if (!seat || has_changed(all, disturbed, seat))
            continue;
        uint32_t archetype = all->blocks.items[seat >> KEEL_BLOCK_SHIFT].archetype;
        do
            taken[archetype] = seat_before(all, archetype, taken[archetype]);
        while (has_changed(all, disturbed, taken[archetype]));
        if (taken[archetype] != seat)
            swap_members(all, seat, taken[archetype]);
    }
}

/* Lists the index of each node that has a parent or a child, breadth first. Returns how many. */
static size_t list_nodes(const keel_storage *nodes, uint32_t *list)
{
    const keel_node *links = (const keel_node *)nodes->values;
    size_t count = 0;
    for (size_t row = 0; row < nodes->count; row++)
        if (!links[row].parent.bits && links[row].first_child.bits)
            list[count++] = keel_entity_index(nodes->entities[row]);
    for (size_t at = 0; at < count; at++)
        for (keel_entity child =
                 links[keel_storage_row_of_live(nodes, (keel_entity){list[at]})].first_child;
             child.bits; child = links[keel_storage_row_of_live(nodes, child)].next_sibling)
            list[count++] = keel_entity_index(child);
    return count;
}

static bool is_all_placed(keel_archetypes *all)
{
    for (uint64_t left = all->types; left;)
        if (!keel_placement_take(all, &left)->complete)
            return false;
    return all->types != 0;
}

keel_status keel_depth_order_review(keel_state *state, uint64_t *breaks)
{
    keel_archetypes *all = state->archetypes;
    const keel_storage *nodes = *breaks ? keel_hierarchy_storage(state) : NULL;
    if (!nodes || !nodes->count || *breaks / BREAKS_PER_NODE < nodes->count || !all ||
        !is_all_placed(all))
        return KEEL_OK;
    keel_numbers *list = &all->seated, *taken = &all->touched;
    if (!KEEL_ARRAY_RESERVE(all->allocator, list, nodes->count) ||
        !KEEL_ARRAY_RESERVE(all->allocator, taken, all->list.count + 1))
        return KEEL_ERROR_MEMORY;
    memset(taken->items, 0, all->list.count * sizeof *taken->items);
    reseat(all, list->items, list_nodes(nodes, list->items), taken->items);
    *breaks = 0;
    return KEEL_OK;
}
