/* Following an entity's ties before and during a despawn. Nothing here recurses. */
#include "storage/rows.h"
#include "world/despawn.h"

static keel_tie tie_of(const keel_storage *storage, keel_entity entity)
{
    if (!storage->ties)
        return (keel_tie){0};
    return storage->ties->describe
               ? storage->ties->describe(storage, entity)
               : (keel_tie){.rows = keel_storage_row_of_live(storage, entity) != KEEL_NO_ROW};
}

keel_storage *keel_tied_storages(const keel_state *state, keel_entity entity)
{
    keel_storage *first = NULL;
    uint32_t marks = keel_entities_marks(&state->entities, entity);
    if (!keel_marks_may_be_tied(state, marks))
        return NULL;
    keel_holders walk = keel_holders_of_marks(state, marks & state->managed_marks);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));)
        if (tie_of(storage, entity).rows)
            keel_strip_list_add(&first, storage);
    return first;
}

void keel_cascade_forget(keel_cascade *cascade)
{
    for (size_t i = 0; i < cascade->reached.count; i++)
        keel_bitset_unset(&cascade->indices, keel_entity_index(cascade->reached.items[i]));
    cascade->reached.count = 0;
}

/* Adds those of the dependents that are new, other than `spared`. */
static keel_status reach(keel_state *state, keel_tie tie, keel_entity spared)
{
    keel_cascade *cascade = &state->cascade;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < tie.dependents[side].count; i++) {
            keel_entity entity = tie.dependents[side].items[i];
            uint32_t index = keel_entity_index(entity);
            if (entity.bits == spared.bits || keel_bitset_has_inline(&cascade->indices, index))
                continue;
            if (!KEEL_ARRAY_RESERVE(&state->allocator, &cascade->reached,
                                    cascade->reached.count + 1))
                return KEEL_ERROR_MEMORY;
            if (index >= cascade->indices.size)
                KEEL_TRY(keel_bitset_reserve(&cascade->indices, &state->allocator,
                                             state->entities.slots.capacity));
            keel_bitset_set(&cascade->indices, index);
            cascade->reached.items[cascade->reached.count++] = entity;
        }
    }
    return KEEL_OK;
}

static keel_status make_room(keel_ctx *ctx, keel_storage *storage, size_t removals)
{
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, removals < storage->count ? removals
                                                                                 : storage->count));
    return KEEL_OK;
}

/* Checks and makes room for one entity. The reserved counts are running totals, so the last call
 * for a storage covers all earlier ones. */
static keel_status prepare_one(keel_ctx *ctx, keel_entity entity, size_t count)
{
    keel_state *state = ctx->state;
    keel_cascade *cascade = &state->cascade;
    for (keel_storage *storage = keel_tied_storages(state, entity); storage;
         storage = storage->next_in_strip) {
        keel_tie tie = tie_of(storage, entity);
        cascade->rows += tie.rows;
        if (cascade->rows > KEEL_MAX_ENTITIES)
            cascade->rows = KEEL_MAX_ENTITIES;
        KEEL_TRY(make_room(ctx, storage, cascade->rows));
        KEEL_TRY_IN(ctx, reach(state, tie, KEEL_NO_ENTITY));
    }
    cascade->dependents = cascade->reached.count;
    if (!ctx->holds && !state->observed.count)
        return KEEL_OK;
    if (state->deaths)
        KEEL_TRY_IN(ctx, keel_rows_prepare_remove(state->deaths, count + cascade->dependents));
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));)
        if ((ctx->holds || (storage->features & KEEL_FEATURE_LOGS)) &&
            keel_storage_row_of_live(storage, entity) != KEEL_NO_ROW)
            KEEL_TRY(make_room(ctx, storage, count + cascade->dependents));
    return KEEL_OK;
}

keel_status keel_strip_prepare(keel_ctx *ctx, keel_entity entity, size_t count)
{
    const keel_cascade *cascade = &ctx->state->cascade;
    size_t next = cascade->reached.count;
    if (keel_bitset_has_inline(&cascade->indices, keel_entity_index(entity)))
        return KEEL_OK;
    KEEL_TRY(prepare_one(ctx, entity, count));
    for (; next < cascade->reached.count; next++)
        KEEL_TRY(prepare_one(ctx, cascade->reached.items[next], count));
    return KEEL_OK;
}

keel_entity_span keel_cascade_find(keel_state *state, keel_entity root)
{
    keel_cascade *cascade = &state->cascade;
    keel_cascade_forget(cascade);
    keel_entity entity = root;
    for (size_t next = 0;; entity = cascade->reached.items[next++]) {
        /* Preparing reached all of these, so there is room. */
        for (const keel_storage *storage = keel_tied_storages(state, entity); storage;
             storage = storage->next_in_strip)
            reach(state, tie_of(storage, entity), root);
        if (next == cascade->reached.count)
            return (keel_entity_span){cascade->reached.items, next};
    }
}

keel_status keel_cascade_reserve(keel_state *state, size_t count)
{
    size_t dependents = 0;
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        if (storage->count &&
            (storage->type->flags & (KEEL_LINK_TARGET_DIES | KEEL_LINK_SOURCE_DIES)))
            dependents = state->entities.alive_count;
    }
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &state->cascade.reached, dependents))
        return KEEL_ERROR_MEMORY;
    if (dependents)
        KEEL_TRY(keel_bitset_reserve(&state->cascade.indices, &state->allocator,
                                     state->entities.slots.count));
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        if (storage == state->deaths)
            KEEL_TRY(keel_rows_prepare_remove(storage, dependents > count ? dependents : count));
        else if (storage->type->role == KEEL_ROLE_LINK)
            KEEL_TRY(keel_rows_prepare_remove(storage, storage->count));
        else if (storage->type->role == KEEL_ROLE_COMPONENT)
            KEEL_TRY(keel_rows_prepare_remove(
                storage, dependents && storage->count > count ? storage->count : count));
    }
    return KEEL_OK;
}

void keel_cascade_release(keel_cascade *cascade, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &cascade->reached);
    keel_bitset_release(&cascade->indices, allocator);
}
