/* Stripping and despawning an entity. */
#include "world/despawn.h"

#include "storage/sized.h"
#include "world/components.h"

enum {
    FEW_HOLDERS = 32
};

keel_status keel_strip_prepare(keel_ctx *ctx, keel_entity entity, size_t count)
{
    if (!ctx->holds && !ctx->state->observed.count)
        return KEEL_OK;
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        if ((!ctx->holds && !(storage->features & KEEL_FEATURE_LOGS)) ||
            keel_storage_row_of_live(storage, entity) == KEEL_NO_ROW)
            continue;
        KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
        KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage,
                                                  count < storage->count ? count : storage->count));
    }
    return KEEL_OK;
}

void keel_strip_announce(keel_ctx *ctx, keel_entity entity, unsigned how)
{
    for (const keel_strip_observer *observer = ctx->state->strip_observers; *observer; observer++)
        (*observer)(ctx, entity);
    keel_storage *first = NULL;
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        if (!(storage->features & KEEL_FEATURES_VISIBLE) ||
            keel_storage_row_of_live(storage, entity) == KEEL_NO_ROW)
            continue;
        keel_storage **link = &first;
        while (*link && strcmp((*link)->type->name, storage->type->name) < 0)
            link = &(*link)->next_in_strip;
        storage->next_in_strip = *link;
        *link = storage;
    }
    for (; first; first = first->next_in_strip)
        keel_component_take(ctx, first, keel_storage_row_of_live(first, entity),
                            how | KEEL_ROWS_WHOLE_ENTITY);
}

void keel_strip_commit(keel_ctx *ctx, keel_entity entity, unsigned how)
{
    keel_strip_announce(ctx, entity, how);
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        keel_rows_remove(storage, storage->features, entity, walk.row, KEEL_ROWS_WHOLE_ENTITY,
                         ctx->tick);
        ctx->counters.structural_changes += !keel_storage_is_local(storage);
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

/* In a world that has aged, each storage misses the cache twice. Fetching for all of them first
 * lets those misses overlap. */
KEEL_OUT_OF_LINE static keel_status despawn_arranged(keel_ctx *ctx, keel_entity entity)
{
    keel_state *state = ctx->state;
    keel_rows_fetch_seat(state->archetypes, entity);
    if (ctx->holds || state->observed.count || state->strip_observers[0] ||
        !keel_entities_has(&state->entities, entity))
        return despawn_checked(ctx, entity);
    keel_storage *holders[FEW_HOLDERS];
    uint32_t rows[FEW_HOLDERS];
    size_t count = 0;
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        if (count == FEW_HOLDERS ||
            (storage->features & (KEEL_FEATURES_VISIBLE | KEEL_FEATURE_GROUPS)))
            return despawn_checked(ctx, entity);
        keel_rows_fetch_entry(storage, entity);
        holders[count++] = storage;
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = keel_rows_fetch_near(holders[i], holders[i]->features, entity);
    for (size_t i = 0; i < count; i++) {
        if (rows[i] == KEEL_NO_ROW)
            continue;
        keel_rows_remove(holders[i], holders[i]->features, entity, rows[i], KEEL_ROWS_WHOLE_ENTITY,
                         ctx->tick);
        ctx->counters.structural_changes += !keel_storage_is_local(holders[i]);
    }
    keel_entities_destroy(&state->entities, entity);
    return KEEL_OK;
}

keel_status keel_entity_despawn(keel_ctx *ctx, keel_entity entity)
{
    if (!ctx || ctx->mode != KEEL_MODE_ALL)
        return despawn_checked(ctx, entity);
    keel_state *state = ctx->state;
    if (state->archetypes)
        return despawn_arranged(ctx, entity);
    if (ctx->holds || state->observed.count || state->strip_observers[0] ||
        !keel_entities_has(&state->entities, entity))
        return despawn_checked(ctx, entity);
    /* Nothing can fail from here on, so the long path may take over half way. */
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        if (!KEEL_LIKELY_(!storage->features)) {
            if (keel_storage_row_of_live(storage, entity) != KEEL_NO_ROW)
                return despawn_checked(ctx, entity);
        } else if (keel_plain_rows_by_size[storage->size_class].despawn(storage, entity)) {
            ctx->counters.structural_changes += !keel_storage_is_local(storage);
        }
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
