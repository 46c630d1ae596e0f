/* The hierarchy's storage, for the layers that walk it or fill it. */
#ifndef KEEL_SRC_RELATION_HIERARCHY_H
#define KEEL_SRC_RELATION_HIERARCHY_H

#include "world/state.h"

#include <keel/hierarchy.h>

/* A live entity's node, or null if it has none. */
static inline keel_node *keel_hierarchy_node(const keel_storage *nodes, keel_entity entity)
{
    uint32_t row = keel_storage_row_of_live(nodes, entity);
    return row == KEEL_NO_ROW ? NULL : (keel_node *)nodes->values + row;
}

/* Null until the world has used the type. */
keel_storage *keel_hierarchy_storage(const keel_state *state);

/* A live entity's parent, or the null entity. */
keel_entity keel_hierarchy_parent(const keel_state *state, keel_entity entity);

/* A live entity's value of a managed type, flagged as modified. */
void *keel_managed_change(keel_ctx *ctx, keel_storage *storage, keel_entity entity);

/* Creates the storage of keel_node if need be, and calls keel_hierarchy_start(). Nothing else may
 * be running. */
keel_status keel_hierarchy_open(keel_state *state);

/* Makes `child`, a new root that has a node, the last child of the live entity `parent`. If the
 * parent has no node, the caller has reserved room for one. The caller also updates the table of
 * names, and whether the child is disabled. */
void keel_hierarchy_adopt(keel_ctx *ctx, keel_entity child, keel_entity parent);

/* From now on, a despawn detaches the entity and frees its name. Call this after giving a world
 * rows of keel_node. */
void keel_hierarchy_start(keel_state *state);

#endif
