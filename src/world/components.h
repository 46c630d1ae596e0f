/* Finding a storage on the short path, and changing one component with a context's bookkeeping. */
#ifndef KEEL_SRC_WORLD_COMPONENTS_H
#define KEEL_SRC_WORLD_COMPONENTS_H

#include "storage/rows.h"
#include "world/state.h"

/* The storage, if the context has the access in `declared` to all its rows. Otherwise null, and the
 * caller takes the long path, which says why. */
static inline keel_storage *keel_ctx_find(const keel_ctx *ctx, const keel_type *type,
                                          size_t declared)
{
    keel_storage *storage = ctx && type && ctx->mode ? keel_state_find(ctx->state, type) : NULL;
    if (!storage || ctx->mode == KEEL_MODE_ALL)
        return storage;
    const keel_bitset *mask = (const keel_bitset *)((const char *)ctx->declared + declared);
    return keel_bitset_has_inline(mask, storage->resource) ? storage : NULL;
}

#define KEEL_FIND(ctx, type, access) \
    keel_ctx_find((ctx), (type), offsetof(keel_declared_access, access))

/* keel_component_get() or keel_component_get_mutable() of a registered type, which says why it has
 * no value to give. */
keel_status keel_component_require(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                   keel_use_kind access, unsigned char **value);

/* keel_rows_remove() with the context's bookkeeping. The logs have room. */
void keel_component_take(keel_ctx *ctx, keel_storage *storage, uint32_t row, unsigned how);

/* Inserts the row of a unique or of a live entity that has none. The context may edit. */
keel_status keel_component_insert(keel_ctx *ctx, keel_storage *storage, keel_entity entity,
                                  const void *data);

/* The same where the storage has room, and no loop is in the way. */
void keel_component_add(keel_ctx *ctx, keel_storage *storage, keel_entity entity, const void *data);

/* For a context that may only overwrite. */
keel_status keel_component_refuse_insert(keel_ctx *ctx, const keel_storage *storage);

/* Overwriting a row of a storage that the context has borrowed to write: the check, and the change.
 */
keel_status keel_component_check_replace(keel_ctx *ctx, const keel_storage *storage,
                                         keel_entity entity);
void keel_component_replace(keel_ctx *ctx, keel_storage *storage, keel_entity entity, uint32_t row,
                            const void *data);

/* The long paths of keel_component_set() and keel_component_delete(), which serve any call. */
keel_status keel_component_set_checked(keel_ctx *ctx, keel_entity entity, keel_value value);
keel_status keel_component_delete_checked(keel_ctx *ctx, keel_entity entity, const keel_type *type);

#endif
