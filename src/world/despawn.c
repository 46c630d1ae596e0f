/* Stripping and despawning an entity. */
#include "world/despawn.h"

#include "storage/rows.h"
#include "world/components.h"

keel_status keel_strip_prepare(keel_ctx *ctx, keel_entity entity, size_t count)
{
    if (!ctx->holds && !ctx->state->observed.count)
        return KEEL_OK;
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
        if (!storage->simple)
            KEEL_TRY_IN(ctx, keel_rows_prepare_remove(
                                 storage, count < storage->count ? count : storage->count));
    }
    return KEEL_OK;
}

void keel_strip_commit(keel_ctx *ctx, keel_entity entity, unsigned how)
{
    keel_state *state = ctx->state;
    for (const keel_strip_observer *observer = state->strip_observers; *observer; observer++)
        (*observer)(ctx, entity);
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        if (storage->simple || storage->simple_but_grouped) {
            ctx->counters.structural_changes++;
            keel_storage_pop(storage, entity,
                             storage->simple ? walk.row
                                             : keel_groups_before_remove(storage, walk.row));
        } else {
            keel_component_take(ctx, storage, entity, how | KEEL_ROWS_STRIPPING);
        }
    }
}

static keel_status strip(keel_ctx *ctx, keel_entity entity, const char *action)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, action));
    if (!keel_entities_has(&ctx->state->entities, entity))
        return keel_ctx_check_alive(ctx, entity);
    KEEL_TRY(keel_strip_prepare(ctx, entity, 1));
    keel_strip_commit(ctx, entity, 0);
    return KEEL_OK;
}

keel_status keel_entity_strip(keel_ctx *ctx, keel_entity entity)
{
    return strip(ctx, entity, "strip an entity");
}

KEEL_OUT_OF_LINE static keel_status despawn_checked(keel_ctx *ctx, keel_entity entity)
{
    KEEL_TRY(strip(ctx, entity, KEEL_DESPAWNING));
    keel_entities_destroy(&ctx->state->entities, entity);
    return KEEL_OK;
}

keel_status keel_entity_despawn(keel_ctx *ctx, keel_entity entity)
{
    if (!ctx || ctx->mode != KEEL_MODE_ALL)
        return despawn_checked(ctx, entity);
    keel_state *state = ctx->state;
    if (ctx->holds || state->observed.count || state->strip_observers[0] ||
        !keel_entities_has(&state->entities, entity))
        return despawn_checked(ctx, entity);
    /* Nothing can fail from here on, so the long path may take over half way. */
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        if (!storage->simple || storage->size > KEEL_SMALL_VALUE)
            return despawn_checked(ctx, entity);
        keel_storage_pop(storage, entity, walk.row);
        ctx->counters.structural_changes++;
    }
    keel_entities_destroy(&state->entities, entity);
    return KEEL_OK;
}

keel_status keel_entity_reserve_despawns(keel_ctx *ctx, size_t count)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "reserve despawns"));
    const keel_storages *storages = &ctx->state->storages;
    for (size_t i = 0; i < storages->count; i++)
        if (storages->items[i]->type->role == KEEL_ROLE_COMPONENT)
            KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storages->items[i], count));
    return KEEL_OK;
}
