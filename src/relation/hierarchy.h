/* The hierarchy's storage, for the layers that walk it or fill it. */
#ifndef KEEL_SRC_RELATION_HIERARCHY_H
#define KEEL_SRC_RELATION_HIERARCHY_H

#include "world/state.h"

#include <keel/hierarchy.h>

/* A live entity's links, or null if it has none. */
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

/* Creates the storage unless it is there, and starts the hierarchy. Nothing else is running. */
keel_status keel_hierarchy_open(keel_state *state);

/* Makes a new root, which has a node, the last child of a live entity, whose node has room if it
 * has none yet. The caller sees to the child's name and to what it inherits. */
void keel_hierarchy_adopt(keel_ctx *ctx, keel_entity child, keel_entity parent);

/* Has despawns cut an entity's links and free its name from now on. Call it after giving a world
 * rows of keel_node. */
void keel_hierarchy_start(keel_state *state);

#endif
