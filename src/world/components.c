/* Getting, setting and removing one component. */
#include "world/components.h"

#include "storage/derived.h"
#include "storage/rows.h"
#include "types/fields.h"
#include "world/mention.h"

/* Finds the row, if any, of a handle that suits the type. */
static keel_status locate(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                          keel_use_kind access, keel_storage **storage, uint32_t *row)
{
    *row = KEEL_NO_ROW;
    KEEL_TRY(keel_ctx_borrow_row(ctx, type, access, storage));
    if (entity.bits & KEEL_PENDING_BIT)
        return keel_ctx_refuse_pending(ctx);
    if (entity.bits && keel_type_is_single((*storage)->type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                           "'%s' is a unique, so it belongs to KEEL_NO_ENTITY and to no other",
                           (*storage)->type->name);
    *row = keel_storage_row(*storage, entity);
    return KEEL_OK;
}

/* Says why there is no row, as far as the context may know. */
static keel_status explain_absence(keel_ctx *ctx, const keel_storage *storage, keel_entity entity)
{
    const char *name = storage->type->name;
    if (keel_type_is_single(storage->type))
        return KEEL_FAIL(KEEL_ERROR_MISSING, "the world has no unique '%s'", name);
    if (ctx->mode == KEEL_MODE_ALL || ctx->declared->sees_entities)
        KEEL_TRY(keel_ctx_check_alive(ctx, entity));
    else if (!ctx->state->label || !ctx->state->label(ctx->state, ctx, entity).text[0])
        return KEEL_FAIL(KEEL_ERROR_MISSING, "the entity is dead or has no '%s'", name);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no '%s'", KEEL_MENTION(ctx, entity), name);
}

static bool has_sources(keel_storage *derived, keel_entity entity)
{
    for (size_t i = 0; i < keel_storage_stored_count(derived); i++) {
        const keel_storage *source = keel_storage_stored(derived, i);
        if (keel_type_is_single(source->type) ? !source->count
                                              : keel_storage_row(source, entity) == KEEL_NO_ROW)
            return false;
    }
    return true;
}

static unsigned char *derive_value(keel_ctx *ctx, keel_storage *derived, keel_entity entity)
{
    if (!has_sources(derived, entity))
        return NULL;
    for (size_t i = 0; i < keel_storage_stored_count(derived); i++)
        if (keel_ctx_check_row(ctx, keel_storage_stored(derived, i), entity, false) != KEEL_OK)
            return NULL;
    unsigned char *value = keel_ctx_take_value(ctx, derived->type);
    return value && keel_storage_derive(derived, entity, value) ? value : NULL;
}

KEEL_OUT_OF_LINE static unsigned char *find_value(keel_ctx *ctx, keel_entity entity,
                                                  const keel_type *type, keel_use_kind access)
{
    keel_storage *storage;
    uint32_t row;
    bool to_write = access == KEEL_USE_WRITE;
    if (locate(ctx, entity, type, access, &storage, &row) != KEEL_OK)
        return NULL;
    ctx->counters.lookups++;
    if (storage->sources)
        return derive_value(ctx, storage, entity);
    if (row == KEEL_NO_ROW || keel_ctx_check_row(ctx, storage, entity, to_write) != KEEL_OK)
        return NULL;
    if (to_write && storage->modified.rows) {
        keel_stamps_set(&storage->modified, row, ctx->tick);
        ctx->counters.rows_flagged++;
        keel_ctx_mark_dirty(ctx, storage, entity);
    }
    return keel_storage_value(storage, row);
}

keel_status keel_component_require(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                   keel_use_kind access, unsigned char **value)
{
    keel_error_mark before = keel_error_tell();
    *value = find_value(ctx, entity, type, access);
    if (*value)
        return KEEL_OK;
    if (keel_error_tell().failures != before.failures)
        return keel_error_status();
    return explain_absence(ctx, keel_state_find(ctx->state, type), entity);
}

/* Whether a miss in the pages simply means that the entity lacks the component. Otherwise the
 * caller takes the long path, as it may be misuse. */
static bool is_plain_absence(const keel_storage *storage, keel_entity entity)
{
    return !(entity.bits & KEEL_PENDING_BIT) && storage->is_paged_component;
}

/* A slice reads a type that its system writes, as a child reads its parent. */
KEEL_OUT_OF_LINE static const void *get_from_slice(keel_ctx *ctx, keel_entity entity,
                                                   const keel_type *type)
{
    const keel_storage *storage = KEEL_FIND(ctx, type, shared);
    uint32_t row = storage && ctx->mode == KEEL_MODE_DECLARED
                       ? keel_storage_paged_row(storage, entity)
                       : KEEL_NO_ROW;
    if (row == KEEL_NO_ROW || !ctx->declared->reaches(ctx, entity, false))
        return find_value(ctx, entity, type, KEEL_USE_READ);
    ctx->counters.lookups++;
    return keel_storage_value(storage, row);
}

const void *keel_component_get(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const keel_storage *storage = KEEL_FIND(ctx, type, reads);
    if (KEEL_LIKELY_(storage)) {
        uint32_t row = keel_storage_paged_row(storage, entity);
        if (KEEL_LIKELY_(row != KEEL_NO_ROW) || is_plain_absence(storage, entity)) {
            ctx->counters.lookups++;
            return row != KEEL_NO_ROW ? keel_storage_value(storage, row) : NULL;
        }
    }
    return get_from_slice(ctx, entity, type);
}

void *keel_component_get_mutable(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const keel_storage *storage = KEEL_FIND(ctx, type, writes);
    uint32_t row = storage && !(storage->features & (KEEL_FEATURE_STAMPS | KEEL_FEATURE_UNUSUAL))
                       ? keel_storage_paged_row(storage, entity)
                       : KEEL_NO_ROW;
    if (row == KEEL_NO_ROW)
        return find_value(ctx, entity, type, KEEL_USE_WRITE);
    ctx->counters.lookups++;
    return keel_storage_value(storage, row);
}

bool keel_component_has(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    keel_storage *storage = KEEL_FIND(ctx, type, reads);
    uint32_t row;
    if (storage && is_plain_absence(storage, entity))
        row = keel_storage_paged_row(storage, entity);
    else if (locate(ctx, entity, type, KEEL_USE_READ, &storage, &row) != KEEL_OK)
        return false;
    ctx->counters.lookups++;
    return row != KEEL_NO_ROW || (storage->sources && has_sources(storage, entity));
}

void keel_component_add(keel_ctx *ctx, keel_storage *storage, keel_entity entity, const void *data)
{
    if (entity.bits)
        keel_entities_mark(&ctx->state->entities, entity, storage->mark,
                           ctx->mode == KEEL_MODE_ALL);
    ctx->counters.structural_changes++;
    keel_storage_fill(storage, keel_rows_next_value(storage), data);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_rows_add(storage, storage->features, entity, 0, ctx->tick);
    ctx->mode = mode;
}

keel_status keel_component_insert(keel_ctx *ctx, keel_storage *storage, keel_entity entity,
                                  const void *data)
{
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    keel_new_component part = {storage, data};
    KEEL_TRY_IN(ctx, keel_rows_prepare_insert(storage, keel_entity_index(entity), &part, 1));
    keel_component_add(ctx, storage, entity, part.data);
    return KEEL_OK;
}

static bool is_in_slice(const keel_ctx *ctx, const keel_storage *storage)
{
    return keel_bitset_has_inline(&ctx->declared->shared, storage->resource);
}

keel_status keel_component_check_replace(keel_ctx *ctx, const keel_storage *storage,
                                         keel_entity entity)
{
    KEEL_TRY(keel_ctx_check_row(ctx, storage, entity, true));
    if (storage->hook_resource && storage->hooks.bound.destroy && is_in_slice(ctx, storage))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "a slice cannot overwrite '%s', whose destroy hook changes a "
                           "resource: queue a command",
                           storage->type->name);
    return KEEL_OK;
}

void keel_component_replace(keel_ctx *ctx, keel_storage *storage, keel_entity entity, uint32_t row,
                            const void *data)
{
    ctx->counters.rows_flagged += keel_storage_tracks_modified(storage);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_rows_overwrite(storage, row, data, ctx->tick);
    if (!is_in_slice(ctx, storage)) {
        keel_rows_notify_observers(storage, entity, ctx->tick);
    } else if (storage->dirty.ring) {
        keel_stamps_set(&storage->modified, row, ctx->tick);
        keel_storage_notify_from_slice(storage, entity, &ctx->journal);
    }
    ctx->mode = mode;
}

keel_status keel_component_refuse_insert(keel_ctx *ctx, const keel_storage *storage)
{
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                       "cannot insert '%s' (the entity lacks it, or is dead): queue a command, "
                       "or add KEEL_EDITS(%s) to its uses",
                       storage->type->name, storage->type->name);
}

/* Sets a row that locate() has looked for. */
static keel_status set_located(keel_ctx *ctx, keel_storage *storage, keel_entity entity,
                               uint32_t row, const void *data)
{
    KEEL_TRY(keel_ctx_check_value(ctx, storage->record, data));
    if (!data)
        KEEL_TRY_IN(ctx, keel_type_check_default(storage->type));
    if (row != KEEL_NO_ROW) {
        KEEL_TRY(keel_component_check_replace(ctx, storage, entity));
        keel_component_replace(ctx, storage, entity, row, data);
        return KEEL_OK;
    }
    if (ctx->mode != KEEL_MODE_ALL &&
        !keel_bitset_has_inline(&ctx->declared->edits, storage->resource))
        return keel_component_refuse_insert(ctx, storage);
    if (!keel_type_is_single(storage->type))
        KEEL_TRY(keel_ctx_check_alive(ctx, entity));
    return keel_component_insert(ctx, storage, entity, data);
}

keel_status keel_component_set_checked(keel_ctx *ctx, keel_entity entity, keel_value value)
{
    keel_storage *storage = KEEL_FIND(ctx, value.type, writes);
    uint32_t row =
        storage && storage->record->ordinary ? keel_storage_row(storage, entity) : KEEL_NO_ROW;
    if (row == KEEL_NO_ROW)
        KEEL_TRY(locate(ctx, entity, value.type, KEEL_USE_WRITE, &storage, &row));
    return set_located(ctx, storage, entity, row, value.data);
}

keel_status keel_component_set_if_different(keel_ctx *ctx, keel_entity entity, keel_value value,
                                            bool *changed)
{
    keel_storage *storage;
    uint32_t row;
    if (changed)
        *changed = false;
    KEEL_TRY(locate(ctx, entity, value.type, KEEL_USE_WRITE, &storage, &row));
    KEEL_TRY_IN(ctx, keel_fields_require(storage->type, "compared"));
    if (!value.data && storage->size)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "comparing '%s' needs a value",
                           storage->type->name);
    if (row != KEEL_NO_ROW) {
        KEEL_TRY(keel_ctx_check_row(ctx, storage, entity, true));
        if (keel_fields_equal(storage->type, keel_storage_value(storage, row), value.data))
            return KEEL_OK;
    }
    KEEL_TRY(set_located(ctx, storage, entity, row, value.data));
    if (changed)
        *changed = true;
    return KEEL_OK;
}

void keel_component_take(keel_ctx *ctx, keel_storage *storage, uint32_t row, unsigned how)
{
    ctx->counters.structural_changes +=
        !(how & KEEL_ROWS_WHOLE_ENTITY) || !keel_storage_is_local(storage);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_rows_remove(storage, storage->features, storage->entities[row], row, how, ctx->tick);
    ctx->mode = mode;
}

KEEL_OUT_OF_LINE static keel_status remove_checked(keel_ctx *ctx, keel_entity entity,
                                                   const keel_type *type, unsigned how, void *value)
{
    keel_storage *storage;
    uint32_t row;
    KEEL_TRY(locate(ctx, entity, type, KEEL_USE_EDIT, &storage, &row));
    if ((how & KEEL_ROWS_TAKEN) && !value && storage->size)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "removing '%s' needs a place for the value: to discard it, delete it",
                           storage->type->name);
    if (row == KEEL_NO_ROW)
        return explain_absence(ctx, storage, entity);
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, 1));
    bool moves = storage->features & KEEL_FEATURE_MOVES;
    if (value && !moves)
        keel_value_copy(value, keel_storage_value(storage, row), storage->size);
    keel_component_take(ctx, storage, row, how);
    if (value && moves)
        keel_values_relocate(&storage->hooks, value, keel_rows_taken_value(storage), 1,
                             storage->size);
    return KEEL_OK;
}

keel_status keel_component_remove(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                  void *value)
{
    return remove_checked(ctx, entity, type, KEEL_ROWS_TAKEN, value);
}

keel_status keel_component_delete_checked(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    return remove_checked(ctx, entity, type, 0, NULL);
}
