/* Setting and deleting one component in the common cases. Any other case, and any misuse, goes on
 * to the checked calls of components.c. */
#include "world/edits.h"

#include "storage/sized.h"
#include "world/components.h"

/* With only these features, overwriting a value is a copy. */
#define QUIET_FEATURES                                                                        \
    (KEEL_FEATURE_ARRANGED | KEEL_FEATURE_GROUPS | KEEL_FEATURE_RANKS | KEEL_FEATURE_HASHED | \
     KEEL_FEATURE_TURNOVER)

static keel_status set_checked(keel_ctx *ctx, keel_entity entity, const keel_storage *storage,
                               const void *data)
{
    return keel_component_set_checked(ctx, entity, (keel_value){storage->type, data});
}

keel_status keel_component_overwrite(keel_ctx *ctx, keel_entity entity, keel_storage *storage,
                                     const void *data)
{
    uint32_t row = keel_storage_paged_row(storage, entity);
    if (row == KEEL_NO_ROW || (storage->features & ~(unsigned)QUIET_FEATURES))
        return set_checked(ctx, entity, storage, data);
    keel_storage_fill(storage, keel_storage_value(storage, row), data);
    return KEEL_OK;
}

/* Whether the context's open loops are sure to allow a change of the storage's rows. */
static inline bool is_free(const keel_ctx *ctx, const keel_storage *storage)
{
    return !ctx->holds || (!storage->groups.count && !keel_ctx_holds(ctx, storage));
}

KEEL_OUT_OF_LINE static keel_status set_any(keel_ctx *ctx, keel_entity entity,
                                            keel_storage *storage, const void *data)
{
    const uint32_t *entry = keel_storage_entry(storage, keel_entity_index(entity));
    if (!entry || (storage->features & KEEL_FEATURE_UNUSUAL) ||
        !keel_entities_has(&ctx->state->entities, entity))
        return set_checked(ctx, entity, storage, data);
    if (*entry && !(storage->features & ~(unsigned)QUIET_FEATURES))
        keel_storage_fill(storage, keel_storage_value(storage, *entry - 1), data);
    else if (*entry)
        keel_component_replace(ctx, storage, entity, *entry - 1, data);
    else if (storage->count == storage->capacity || !is_free(ctx, storage))
        return set_checked(ctx, entity, storage, data);
    else
        keel_component_add(ctx, storage, entity, data);
    return KEEL_OK;
}

/* A model in continuous time mostly overwrites watched or indexed values at random, where the
 * streak spares it a cache miss in the pages. */
KEEL_OUT_OF_LINE static keel_status set_observed(keel_ctx *ctx, keel_entity entity,
                                                 keel_storage *storage, const void *data)
{
    uint32_t row = keel_storage_paged_row(storage, entity);
    if (row == KEEL_NO_ROW || !data || storage->size > KEEL_SMALL_VALUE ||
        (storage->features & (KEEL_FEATURE_HOOKS | KEEL_FEATURE_UNUSUAL)) ||
        keel_storage_tracks_modified(storage))
        return set_any(ctx, entity, storage, data);
    keel_value_copy(keel_storage_value(storage, row), data, storage->size);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_rows_notify_observers(storage, entity, ctx->tick);
    ctx->mode = mode;
    return KEEL_OK;
}

KEEL_OUT_OF_LINE static keel_status delete_any(keel_ctx *ctx, keel_entity entity,
                                               keel_storage *storage)
{
    uint32_t row = keel_storage_paged_row(storage, entity);
    if (row == KEEL_NO_ROW || (storage->features & (KEEL_FEATURE_LOGS | KEEL_FEATURE_UNUSUAL)) ||
        !is_free(ctx, storage))
        return keel_component_delete_checked(ctx, entity, storage->type);
    keel_component_take(ctx, storage, row, 0);
    return KEEL_OK;
}

/* These two are for a storage with exactly `features`, outside any loop. No user code runs in them,
 * so the context need not be suspended. */
KEEL_INLINE_ keel_status set_sized(keel_ctx *ctx, keel_entity entity, keel_storage *storage,
                                   const void *data, unsigned features, size_t size)
{
    keel_entities *table = &ctx->state->entities;
    uint32_t index = keel_entity_index(entity);
    if (!KEEL_LIKELY_(data || !size) || !KEEL_LIKELY_(keel_entities_has_slot(table, entity)))
        return set_any(ctx, entity, storage, data);
    /* If the call fails later, the extra mark only costs a despawn one lookup. */
    if (!KEEL_LIKELY_(keel_entities_is_marked(table, entity, storage->mark)))
        keel_entities_mark(table, entity, storage->mark, ctx->mode == KEEL_MODE_ALL);
    if (!KEEL_LIKELY_(keel_storage_has_page(storage, index)))
        return set_any(ctx, entity, storage, data);
    uint32_t entry = *keel_page_entry(storage->pages.items, index);
    if (!KEEL_LIKELY_(!entry)) {
        keel_value_copy_fresh(storage->values + (entry - 1) * size, data, size);
        return KEEL_OK;
    }
    if (!KEEL_LIKELY_(storage->count < storage->capacity))
        return set_any(ctx, entity, storage, data);
    ctx->counters.structural_changes++;
    keel_rows_add_sized(storage, features, size, entity, data, 0);
    return KEEL_OK;
}

KEEL_INLINE_ keel_status delete_sized(keel_ctx *ctx, keel_entity entity, keel_storage *storage,
                                      unsigned features, size_t size)
{
    uint32_t row = keel_storage_row_in_pages(storage, entity);
    if (!KEEL_LIKELY_(row != KEEL_NO_ROW))
        return delete_any(ctx, entity, storage);
    ctx->counters.structural_changes++;
    keel_rows_remove_sized(storage, features, size, entity, row, 0);
    return KEEL_OK;
}

/* A function for each set of features, so that the plainest saves no registers for the others. */
#define DEFINE_FEATURED(name, features, size)                                               \
    KEEL_OUT_OF_LINE static keel_status set_##name(keel_ctx *ctx, keel_entity entity,       \
                                                   keel_storage *storage, const void *data) \
    {                                                                                       \
        return set_sized(ctx, entity, storage, data, features, size);                       \
    }                                                                                       \
    KEEL_OUT_OF_LINE static keel_status delete_##name(keel_ctx *ctx, keel_entity entity,    \
                                                      keel_storage *storage)                \
    {                                                                                       \
        return delete_sized(ctx, entity, storage, features, size);                          \
    }

#define DEFINE_EDITOR(name, size)                                                              \
    DEFINE_FEATURED(arranged_##name, KEEL_FEATURE_ARRANGED, size)                              \
    DEFINE_FEATURED(grouped_##name, KEEL_FEATURE_GROUPS, size)                                 \
    static keel_status set_##name(keel_ctx *ctx, keel_entity entity, keel_storage *storage,    \
                                  const void *data)                                            \
    {                                                                                          \
        if (KEEL_LIKELY_(!(storage->features | (uintptr_t)ctx->holds)))                        \
            return set_sized(ctx, entity, storage, data, 0, size);                             \
        if (storage->features & KEEL_FEATURE_OBSERVERS)                                        \
            return set_observed(ctx, entity, storage, data);                                   \
        if (keel_rows_suit_sized(storage, KEEL_FEATURE_GROUPS) && !ctx->holds)                 \
            return set_grouped_##name(ctx, entity, storage, data);                             \
        if (keel_rows_suit_sized(storage, KEEL_FEATURE_ARRANGED) && !ctx->holds)               \
            return set_arranged_##name(ctx, entity, storage, data);                            \
        return set_any(ctx, entity, storage, data);                                            \
    }                                                                                          \
    static keel_status delete_##name(keel_ctx *ctx, keel_entity entity, keel_storage *storage) \
    {                                                                                          \
        if (KEEL_LIKELY_(!(storage->features | (uintptr_t)ctx->holds)))                        \
            return delete_sized(ctx, entity, storage, 0, size);                                \
        if (keel_rows_suit_sized(storage, KEEL_FEATURE_GROUPS) && !ctx->holds)                 \
            return delete_grouped_##name(ctx, entity, storage);                                \
        if (keel_rows_suit_sized(storage, KEEL_FEATURE_ARRANGED) && !ctx->holds)               \
            return delete_arranged_##name(ctx, entity, storage);                               \
        return delete_any(ctx, entity, storage);                                               \
    }

KEEL_FOR_SIZE_CLASSES(DEFINE_EDITOR)

#define EDITOR(name, size) {set_##name, delete_##name},

const keel_editor keel_editors[KEEL_SIZE_CLASSES] = {KEEL_FOR_SIZE_CLASSES(EDITOR)};

keel_status keel_component_set(keel_ctx *ctx, keel_entity entity, keel_value value)
{
    keel_storage *storage = KEEL_FIND(ctx, value.type, edits);
    if (KEEL_LIKELY_(storage))
        return keel_editor_of(storage)->set(ctx, entity, storage, value.data);
    storage = KEEL_FIND(ctx, value.type, writes);
    return storage ? keel_component_overwrite(ctx, entity, storage, value.data)
                   : keel_component_set_checked(ctx, entity, value);
}

keel_status keel_component_delete(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    keel_storage *storage = KEEL_FIND(ctx, type, edits);
    return KEEL_LIKELY_(storage) ? keel_editor_of(storage)->erase(ctx, entity, storage)
                                 : keel_component_delete_checked(ctx, entity, type);
}
