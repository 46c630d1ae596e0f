/* Reading and changing all of a storage's rows at once. */
#include "storage/rows.h"
#include "world/components.h"

keel_column keel_storage_column(keel_ctx *ctx, const keel_type *type)
{
    keel_storage *storage;
    if (keel_ctx_borrow_whole(ctx, type, &storage) != KEEL_OK)
        return (keel_column){0};
    if (keel_type_check_stored(storage->type) != KEEL_OK) {
        keel_ctx_record(ctx);
        return (keel_column){0};
    }
    return (keel_column){storage->count, storage->entities, storage->values, storage->shape};
}

static keel_status borrow_rows(keel_ctx *ctx, const keel_type *type, keel_storage **storage)
{
    KEEL_TRY(keel_ctx_borrow(ctx, type, KEEL_USE_EDIT, storage));
    return keel_ctx_check_unheld(ctx, *storage);
}

static keel_status refuse_null_callback(keel_ctx *ctx, const keel_storage *storage)
{
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the callback for the rows of '%s' is null",
                       storage->type->name);
}

keel_status keel_storage_reserve(keel_ctx *ctx, const keel_type *type, size_t rows)
{
    keel_storage *storage;
    KEEL_TRY(borrow_rows(ctx, type, &storage));
    if (rows > storage->capacity)
        KEEL_TRY_IN(ctx, keel_storage_set_capacity(storage, rows));
    return KEEL_OK;
}

keel_status keel_storage_shrink(keel_ctx *ctx, const keel_type *type)
{
    keel_storage *storage;
    KEEL_TRY(borrow_rows(ctx, type, &storage));
    KEEL_TRY_IN(ctx, keel_storage_set_capacity(storage, storage->count));
    KEEL_TRY_IN(ctx, keel_storage_release_unused_pages(storage));
    return KEEL_OK;
}

/* Last row first: removing a row, also from a group, moves only rows after it. */
static keel_status delete_rows(keel_ctx *ctx, keel_storage *storage, keel_keep_fn keep, void *user)
{
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, storage->count));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    for (size_t row = storage->count; row-- > 0;)
        if (!keep || !keep(user, storage->entities[row], keel_storage_value(storage, row)))
            keel_component_take(ctx, storage, (uint32_t)row, 0);
    ctx->mode = mode;
    return KEEL_OK;
}

keel_status keel_storage_clear(keel_ctx *ctx, const keel_type *type)
{
    keel_storage *storage;
    KEEL_TRY(borrow_rows(ctx, type, &storage));
    return delete_rows(ctx, storage, NULL, NULL);
}

keel_status keel_storage_retain(keel_ctx *ctx, const keel_type *type, keel_keep_fn keep, void *user)
{
    keel_storage *storage;
    KEEL_TRY(borrow_rows(ctx, type, &storage));
    return keep ? delete_rows(ctx, storage, keep, user) : refuse_null_callback(ctx, storage);
}

keel_status keel_storage_drain(keel_ctx *ctx, const keel_type *type, keel_take_fn take, void *user)
{
    keel_storage *storage;
    KEEL_TRY(borrow_rows(ctx, type, &storage));
    if (!take)
        return refuse_null_callback(ctx, storage);
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, storage->count));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    while (storage->count) {
        /* Removing the last row moves none, so its bytes are still there afterwards. */
        keel_entity entity = storage->entities[storage->count - 1];
        keel_component_take(ctx, storage, storage->count - 1, KEEL_ROWS_TAKEN);
        if (storage->features & KEEL_FEATURE_MOVES) {
            take(user, entity, keel_rows_taken_value(storage));
            keel_values_destroy(&storage->hooks, keel_rows_taken_value(storage), 1, storage->size);
        } else {
            take(user, entity, keel_storage_value(storage, storage->count));
        }
    }
    ctx->mode = mode;
    return KEEL_OK;
}
