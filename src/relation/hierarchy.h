/* The hierarchy's part in despawning. */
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

/* Removes every link to a live entity, which makes its children roots. */
void keel_hierarchy_forget(keel_ctx *ctx, keel_entity entity);

#endif
