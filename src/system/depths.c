/* Listing a view's entities depth by depth. */
#include "system/depths.h"

#include "relation/hierarchy.h"

static keel_status zero(keel_numbers *numbers, const keel_allocator *allocator, size_t count)
{
    if (!KEEL_ARRAY_RESERVE(allocator, numbers, count + 1))
        return KEEL_ERROR_MEMORY;
    numbers->count = count;
    memset(numbers->items, 0, count * sizeof *numbers->items);
    return KEEL_OK;
}

/* How many rows of one of its storages a lead covers. A group covers only the first rows. */
static size_t rows_led(const keel_lead *lead, const keel_storage *storage)
{
    return storage->count < lead->count ? storage->count : lead->count;
}

/* ---- In the order of siblings ---- */

static void list(keel_depths *depths, keel_entity entity)
{
    uint32_t *place = &depths->places.items[keel_entity_index(entity)];
    if (*place)
        return;
    depths->entities.items[depths->entities.count++] = entity;
    *place = (uint32_t)depths->entities.count;
}

/* Depth 0: the lead term's entities that have no parent, and the roots of trees, which may be
 * outside the view and still have descendants in it. */
static void list_roots(keel_depths *depths, const keel_storage *nodes, const keel_lead *lead,
                       keel_storage *const *storages)
{
    for (size_t i = 0; i < lead->size; i++) {
        const keel_storage *storage = storages[lead->first + i];
        for (size_t row = 0; row < rows_led(lead, storage); row++) {
            const keel_node *node = keel_hierarchy_node(nodes, storage->entities[row]);
            if (!node || !node->parent.bits)
                list(depths, storage->entities[row]);
        }
    }
    const keel_node *links = (const keel_node *)nodes->values;
    for (size_t row = 0; links && row < nodes->count; row++)
        if (!links[row].parent.bits && links[row].first_child.bits)
            list(depths, nodes->entities[row]);
}

static void list_children(keel_depths *depths, const keel_storage *nodes, keel_entity parent)
{
    const keel_node *node = keel_hierarchy_node(nodes, parent);
    for (keel_entity child = node ? node->first_child : KEEL_NO_ENTITY; node && child.bits;) {
        list(depths, child);
        node = keel_hierarchy_node(nodes, child);
        child = node ? node->next_sibling : KEEL_NO_ENTITY;
    }
}

static keel_status list_by_siblings(keel_depths *depths, const keel_storage *nodes,
                                    const keel_lead *lead, keel_storage *const *storages)
{
    if (!KEEL_ARRAY_RESERVE(nodes->allocator, &depths->entities, lead->count + nodes->count))
        return KEEL_ERROR_MEMORY;
    list_roots(depths, nodes, lead, storages);
    for (size_t at = 0; at < depths->entities.count;) {
        size_t end = depths->entities.count;
        if (!KEEL_ARRAY_PUSH(nodes->allocator, &depths->ends, (uint32_t)end))
            return KEEL_ERROR_MEMORY;
        for (; at < end; at++)
            list_children(depths, nodes, depths->entities.items[at]);
    }
    return KEEL_OK;
}

/* ---- In the order of rows ---- */

/* Marks an entry of `levels` that still holds the index of the entity's parent. */
#define UNMEASURED ((uint32_t)1 << 31)

/* Returns the depth of `index`. Climbs to an ancestor whose depth is known, and then climbs again
 * to store the depths on the way. So each entry is visited twice over all calls. */
static uint32_t measure(uint32_t *levels, uint32_t index)
{
    uint32_t steps = 0, at = index;
    for (; levels[at] & UNMEASURED; steps++)
        at = levels[at] & ~UNMEASURED;
    uint32_t depth = levels[at] + steps;
    for (uint32_t level = depth; steps--; level--) {
        at = levels[index] & ~UNMEASURED;
        levels[index] = level;
        index = at;
    }
    return depth;
}

static keel_status update_levels(keel_depths *depths, const keel_storage *nodes)
{
    uint64_t version = nodes->revision + nodes->shape + 1;
    if (version == depths->levels_version)
        return KEEL_OK;
    KEEL_TRY(zero(&depths->levels, nodes->allocator, keel_storage_index_bound(nodes)));
    uint32_t *levels = depths->levels.items;
    const keel_node *links = (const keel_node *)nodes->values;
    for (size_t row = 0; row < nodes->count; row++)
        if (links[row].parent.bits)
            levels[keel_entity_index(nodes->entities[row])] =
                UNMEASURED | keel_entity_index(links[row].parent);
    uint32_t deepest = 0;
    for (size_t row = 0; row < nodes->count; row++) {
        uint32_t depth = measure(levels, keel_entity_index(nodes->entities[row]));
        deepest = depth > deepest ? depth : deepest;
    }
    depths->deepest = deepest;
    depths->levels_version = version;
    return KEEL_OK;
}

/* One pass of a counting sort by depth. For each of the lead's entities, it increments the entry of
 * `ends` for that depth. With `lists`, it first stores the entity at that place. An entity of an
 * either-set counts in the first storage that has it. */
KEEL_INLINE_ void count_by_depth(keel_depths *depths, const keel_lead *lead,
                                 keel_storage *const *storages, bool lists)
{
    const keel_numbers levels = depths->levels;
    for (size_t i = 0, skipped = 0; i < lead->size; skipped += storages[lead->first + i++]->count) {
        const keel_storage *storage = storages[lead->first + i];
        for (size_t row = 0, count = rows_led(lead, storage); row < count; row++) {
            keel_entity entity = storage->entities[row];
            if (i && keel_lead_position(lead, storages, entity) < skipped)
                continue;
            uint32_t index = keel_entity_index(entity);
            uint32_t place = depths->ends.items[index < levels.count ? levels.items[index] : 0]++;
            if (lists) {
                depths->entities.items[place] = entity;
                depths->places.items[index] = place + 1;
            }
        }
    }
}

static keel_status list_by_rows(keel_depths *depths, const keel_storage *nodes,
                                const keel_lead *lead, keel_storage *const *storages)
{
    KEEL_TRY(update_levels(depths, nodes));
    KEEL_TRY(zero(&depths->ends, nodes->allocator, (size_t)depths->deepest + 1));
    if (!KEEL_ARRAY_RESERVE(nodes->allocator, &depths->entities, lead->count))
        return KEEL_ERROR_MEMORY;
    count_by_depth(depths, lead, storages, false);
    for (size_t depth = 0; depth < depths->ends.count; depth++) {
        uint32_t count = depths->ends.items[depth];
        depths->ends.items[depth] = (uint32_t)depths->entities.count;
        depths->entities.count += count;
    }
    count_by_depth(depths, lead, storages, true);
    return KEEL_OK;
}

keel_status keel_depths_update(keel_depths *depths, keel_state *state, const keel_view_record *view)
{
    const keel_storage *nodes = keel_hierarchy_storage(state);
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(view, state, storages);
    uint64_t version = nodes->revision + nodes->shape;
    for (size_t i = 0; i < view->held_count; i++)
        version += storages[i]->shape;
    /* Chunks are cached by this version too, and they point to the values of targets. */
    for (size_t i = 0; i < view->target_count; i++)
        version += storages[view->targets[i].link_term]->revision;
    depths->steady = version == depths->version;
    if (depths->steady)
        return KEEL_OK;
    depths->version = 0;
    keel_lead lead = keel_lead_choose(view, storages);
    /* The bound comes from the storages' pages, as a system that creates entities may be growing
     * the entity table meanwhile. */
    size_t bound = keel_storage_index_bound(nodes);
    for (size_t i = lead.first; i < lead.first + lead.size; i++)
        if (keel_storage_index_bound(storages[i]) > bound)
            bound = keel_storage_index_bound(storages[i]);
    KEEL_TRY(zero(&depths->places, &state->allocator, bound));
    depths->entities.count = depths->ends.count = 0;
    KEEL_TRY(state->options.auto_group || view->ordered_by
                 ? list_by_rows(depths, nodes, &lead, storages)
                 : list_by_siblings(depths, nodes, &lead, storages));
    depths->version = version;
    return KEEL_OK;
}

keel_status keel_depths_find_chunks(const keel_depths *depths, const keel_state *state,
                                    const keel_view_record *view, keel_depth_slices slices,
                                    keel_whole_join *whole, keel_lead *lead)
{
    /* Chunks that would be used for only one run are better found by the slices, in parallel. */
    if (!depths->steady || view->filtered || view->derived_count)
        return KEEL_OK;
    if (whole->shape != depths->version) {
        keel_storage *storages[KEEL_MAX_TERMS];
        keel_view_find_storages(view, state, storages);
        KEEL_TRY(keel_whole_join_list_depths(whole, view, storages, lead, slices));
        whole->shape = depths->version;
    }
    lead->whole = whole;
    return KEEL_OK;
}

size_t keel_depths_bytes(const keel_depths *depths)
{
    return KEEL_ARRAY_BYTES(&depths->entities) + KEEL_ARRAY_BYTES(&depths->ends) +
           KEEL_ARRAY_BYTES(&depths->places) + KEEL_ARRAY_BYTES(&depths->levels);
}

void keel_depths_release(keel_depths *depths, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &depths->entities);
    KEEL_ARRAY_RELEASE(allocator, &depths->ends);
    KEEL_ARRAY_RELEASE(allocator, &depths->places);
    KEEL_ARRAY_RELEASE(allocator, &depths->levels);
    depths->version = depths->levels_version = 0;
}
