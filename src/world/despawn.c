/* Stripping and despawning an entity. */
#include "world/despawn.h"

#include "storage/sized.h"
#include "world/components.h"
#include "world/deaths.h"

enum {
    FEW_HOLDERS = 32
};

void keel_strip_visible_rows(keel_ctx *ctx, keel_entity entity, unsigned how)
{
    for (keel_storage *tied = keel_tied_storages(ctx->state, entity); tied;
         tied = tied->next_in_strip)
        tied->ties->cut(ctx, tied, entity);
    keel_storage *first = NULL;
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));)
        if ((storage->features & KEEL_FEATURES_VISIBLE) &&
            keel_storage_row_of_live(storage, entity) != KEEL_NO_ROW)
            keel_strip_list_add(&first, storage);
    for (; first; first = first->next_in_strip)
        keel_component_take(ctx, first, keel_storage_row_of_live(first, entity),
                            how | KEEL_ROWS_WHOLE_ENTITY);
}

static void take_components(keel_ctx *ctx, keel_entity entity, unsigned how)
{
    keel_strip_visible_rows(ctx, entity, how);
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        keel_rows_remove(storage, storage->features, entity, walk.row, KEEL_ROWS_WHOLE_ENTITY,
                         ctx->tick);
        ctx->counters.structural_changes += !keel_storage_is_local(storage);
    }
}

void keel_strip_finish(keel_ctx *ctx, keel_entity entity, unsigned how, bool stays)
{
    keel_entity_span dependents = keel_strip_dependents(ctx->state, entity);
    take_components(ctx, entity, how);
    if (!stays)
        keel_entity_end(ctx->state, entity);
    for (size_t i = 0; i < dependents.count; i++) {
        take_components(ctx, dependents.items[i], 0);
        keel_entity_end(ctx->state, dependents.items[i]);
    }
}

static keel_status strip(keel_ctx *ctx, keel_entity entity, bool stays)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, stays ? "strip an entity" : KEEL_DESPAWNING));
    if (!keel_entities_has(&ctx->state->entities, entity))
        return keel_ctx_check_alive(ctx, entity);
    keel_strip_begin(ctx->state);
    KEEL_TRY(keel_strip_prepare(ctx, entity, 1));
    keel_strip_finish(ctx, entity, 0, stays);
    return KEEL_OK;
}

keel_status keel_entity_strip(keel_ctx *ctx, keel_entity entity)
{
    return strip(ctx, entity, true);
}

KEEL_OUT_OF_LINE static keel_status despawn_checked(keel_ctx *ctx, keel_entity entity)
{
    return strip(ctx, entity, false);
}

/* Whether a despawn needs no check and no room, and concerns no other entity. */
static inline bool is_plain(const keel_ctx *ctx, keel_entity entity)
{
    const keel_state *state = ctx->state;
    return !ctx->holds && !state->observed.count && keel_entities_has(&state->entities, entity) &&
           !keel_entity_is_tied(state, entity);
}

/* After many insertions and removals, each storage costs two cache misses. Prefetching for all
 * storages first lets those misses overlap. */
KEEL_OUT_OF_LINE static keel_status despawn_arranged(keel_ctx *ctx, keel_entity entity)
{
    keel_state *state = ctx->state;
    keel_rows_fetch_seat(state->archetypes, entity);
    if (!is_plain(ctx, entity))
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
    if (!is_plain(ctx, entity))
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
    KEEL_TRY_IN(ctx, keel_cascade_reserve(ctx->state, count));
    return KEEL_OK;
}
