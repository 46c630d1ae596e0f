/* The short paths of setting and deleting a component, which direct calls and commands share. */
#ifndef KEEL_SRC_WORLD_COMPONENTS_H
#define KEEL_SRC_WORLD_COMPONENTS_H

#include "world/state.h"

/* The storage, if the context has the access in `declared` to all its rows. Otherwise null, and the
 * caller takes the long path, which says why. */
static inline keel_storage *keel_ctx_find(const keel_ctx *ctx, const keel_type *type,
                                          size_t declared)
{
    keel_storage *storage = ctx && type && ctx->power ? keel_state_find(ctx->state, type) : NULL;
    if (!storage || ctx->power == KEEL_POWER_ALL)
        return storage;
    const keel_bitset *mask = (const keel_bitset *)((const char *)ctx->rights + declared);
    return keel_bitset_has_inline(mask, storage->resource) ? storage : NULL;
}

#define KEEL_FIND(ctx, type, access) keel_ctx_find((ctx), (type), offsetof(keel_rights, access))

/* False if it takes more than this. The entity is alive, and the context may edit. */
static inline bool keel_component_try_set(keel_ctx *ctx, keel_storage *storage, keel_entity entity,
                                          const void *data)
{
    if (!storage->simple)
        return false;
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (row != KEEL_NO_ROW) {
        keel_storage_fill(storage, keel_storage_value(storage, row), data);
        return true;
    }
    if (ctx->holds || !keel_storage_has_room(storage, keel_entity_index(entity)))
        return false;
    ctx->counters.structural_changes++;
    keel_entities_mark(&ctx->state->entities, entity, storage->mark, ctx->power == KEEL_POWER_ALL);
    keel_storage_push(storage, entity, data);
    return true;
}

/* The same for any handle. */
static inline bool keel_component_try_delete(keel_ctx *ctx, keel_storage *storage,
                                             keel_entity entity)
{
    uint32_t row = storage->simple && !ctx->holds ? keel_storage_row(storage, entity) : KEEL_NO_ROW;
    if (row == KEEL_NO_ROW)
        return false;
    ctx->counters.structural_changes++;
    keel_storage_pop(storage, entity, row);
    return true;
}

/* keel_rows_remove() with the context's bookkeeping. The logs have room. */
void keel_component_take(keel_ctx *ctx, keel_storage *storage, keel_entity entity, unsigned how);

/* Inserts the row of a unique or of a live entity that has none. The context may edit. */
keel_status keel_component_insert(keel_ctx *ctx, keel_storage *storage, keel_entity entity,
                                  const void *data);

#endif
