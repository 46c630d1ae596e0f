/* Listing a view's entities depth by depth. */
#include "system/depths.h"

#include "relation/hierarchy.h"
#include "view/lead.h"

static void list(keel_depths *depths, keel_entity entity)
{
    depths->entities.items[depths->entities.count++] = entity;
    depths->places.items[keel_entity_index(entity)] = (uint32_t)depths->entities.count;
}

/* Depth 0: the lead term's entities that have no parent, and the roots of trees, which may be
 * outside the view and still have descendants in it. */
static void list_roots(keel_depths *depths, const keel_storage *nodes, const keel_lead *lead,
                       keel_storage *const *storages)
{
    for (size_t i = 0; i < lead->size; i++) {
        const keel_storage *storage = storages[lead->first + i];
        for (size_t row = 0; row < storage->count && row < lead->count; row++) {
            keel_entity entity = storage->entities[row];
            const keel_node *node = keel_hierarchy_node(nodes, entity);
            if (!(node && node->parent.bits) && !depths->places.items[keel_entity_index(entity)])
                list(depths, entity);
        }
    }
    for (size_t row = 0; row < nodes->count; row++) {
        keel_entity entity = nodes->entities[row];
        const keel_node *node = keel_hierarchy_node(nodes, entity);
        if (node && !node->parent.bits && node->first_child.bits &&
            !depths->places.items[keel_entity_index(entity)])
            list(depths, entity);
    }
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

keel_status keel_depths_update(keel_depths *depths, keel_state *state, const keel_view_record *view)
{
    const keel_allocator *allocator = &state->allocator;
    const keel_storage *nodes = keel_hierarchy_storage(state);
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(view, state, storages);
    uint64_t version = nodes->revision + nodes->shape;
    for (size_t i = 0; i < view->term_count; i++)
        version += storages[i]->shape;
    if (version == depths->version)
        return KEEL_OK;
    depths->version = 0;
    keel_lead lead = keel_lead_choose(view, storages);
    /* By the pages, as the entity table may be growing under a system that creates. */
    size_t bound = keel_storage_index_bound(nodes);
    for (size_t i = lead.first; i < lead.first + lead.size; i++)
        if (keel_storage_index_bound(storages[i]) > bound)
            bound = keel_storage_index_bound(storages[i]);
    if (!KEEL_ARRAY_RESERVE(allocator, &depths->entities, lead.count + nodes->count) ||
        !KEEL_ARRAY_RESERVE(allocator, &depths->places, bound + 1))
        return KEEL_ERROR_MEMORY;
    depths->places.count = bound;
    memset(depths->places.items, 0, depths->places.count * sizeof(uint32_t));
    depths->entities.count = depths->ends.count = 0;
    list_roots(depths, nodes, &lead, storages);
    for (size_t at = 0; at < depths->entities.count;) {
        size_t end = depths->entities.count;
        if (!KEEL_ARRAY_PUSH(allocator, &depths->ends, (uint32_t)end))
            return KEEL_ERROR_MEMORY;
        for (; at < end; at++)
            list_children(depths, nodes, depths->entities.items[at]);
    }
    depths->version = version;
    return KEEL_OK;
}

void keel_depths_release(keel_depths *depths, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &depths->entities);
    KEEL_ARRAY_RELEASE(allocator, &depths->ends);
    KEEL_ARRAY_RELEASE(allocator, &depths->places);
    depths->version = 0;
}
