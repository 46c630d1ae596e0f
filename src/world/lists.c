/* Setting, deleting and despawning by a list of entities. Each checks the whole list and makes room
 * first, and then cannot fail. */
#include "storage/lists.h"

#include "world/components.h"
#include "world/deaths.h"
#include "world/despawn.h"

enum {
    DESPAWN_BLOCK = 256
};

/* ---- Lists that lie in the world's own columns ---- */

static bool is_within(const void *pointer, const void *column, size_t size)
{
    return (uintptr_t)pointer - (uintptr_t)column < size;
}

static bool is_in_columns(const keel_storage *storage, const void *pointer)
{
    return is_within(pointer, storage->entities, storage->count * sizeof(keel_entity)) ||
           is_within(pointer, storage->values, (size_t)storage->count * storage->size);
}

/* Whether a change of the storage's rows may move what `pointer` points to. */
static bool may_move(const keel_storage *storage, const void *pointer)
{
    for (size_t i = 0; i < storage->groups.count; i++)
        for (size_t k = 0; k < storage->groups.items[i]->owned_count; k++)
            if (is_in_columns(storage->groups.items[i]->storages[k], pointer))
                return true;
    return is_in_columns(storage, pointer);
}

/* A copy in scratch memory; or null, with the error recorded. */
static const void *set_aside(keel_ctx *ctx, const void *items, size_t count, size_t size)
{
    void *copy = keel_ctx_scratch(ctx, count * size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

/* ---- Checks ---- */

static keel_status check_list(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    if (count && !entities)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the list of entities is null");
    if (count > KEEL_MAX_ENTITIES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "a list of %zu entities passes the limit of %d",
                           count, KEEL_MAX_ENTITIES);
    return KEEL_OK;
}

static keel_status check_not_pending(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= entities[i].bits;
    return bits & KEEL_PENDING_BIT ? keel_ctx_refuse_pending(ctx) : KEEL_OK;
}

static keel_status borrow_component(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                                    keel_storage **storage)
{
    KEEL_TRY(keel_ctx_borrow_row(ctx, type, access, storage));
    if (keel_type_is_single((*storage)->type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' is a unique, so no entity can have it",
                           (*storage)->type->name);
    return KEEL_OK;
}

/* ---- Setting ---- */

static size_t count_lacking(const keel_storage *storage, const keel_entity *entities, size_t count)
{
    size_t lacking = 0;
    for (size_t i = 0; i < count; i++)
        lacking += keel_storage_row(storage, entities[i]) == KEEL_NO_ROW;
    return lacking;
}

/* For a context that may not insert. */
static keel_status check_overwrites(keel_ctx *ctx, keel_storage *storage,
                                    const keel_entity *entities, size_t count)
{
    KEEL_TRY(check_not_pending(ctx, entities, count));
    for (size_t i = 0; i < count; i++) {
        if (keel_storage_row(storage, entities[i]) == KEEL_NO_ROW)
            return keel_component_refuse_insert(ctx, storage);
        KEEL_TRY(keel_component_check_replace(ctx, storage, entities[i]));
    }
    return KEEL_OK;
}

/* Whether all of a list that is not empty are alive, and the storage has the page of each. The
 * first loop has no branch, so that compilers use vectors. */
static bool are_ready(const keel_entities *table, const keel_storage *storage,
                      const keel_entity *entities, size_t count)
{
    uint32_t lowest = UINT32_MAX, highest = 0, later_generations = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = keel_entity_index(entities[i]);
        lowest = index < lowest ? index : lowest;
        highest = index > highest ? index : highest;
        later_generations |= keel_entity_generation(entities[i]) ^ 1;
    }
    if (!lowest || highest >= table->slots.count || (!table->recycles && later_generations))
        return false;
    for (size_t i = 0; table->recycles && i < count; i++)
        if (!keel_entities_has_slot(table, entities[i]))
            return false;
    size_t page = lowest >> KEEL_PAGE_SHIFT, end = (highest >> KEEL_PAGE_SHIFT) + 1;
    if (end - page <= count)
        while (page < end && keel_storage_has_page(storage, (uint32_t)page << KEEL_PAGE_SHIFT))
            page++;
    for (size_t i = 0; page < end && i < count; i++)
        if (!keel_storage_has_page(storage, keel_entity_index(entities[i])))
            return false;
    return true;
}

/* A list that only overwrites must move no value, so the room is for those that lack a row. */
static keel_status prepare_inserts(keel_ctx *ctx, keel_storage *storage,
                                   const keel_entity *entities, size_t count)
{
    bool ready = are_ready(&ctx->state->entities, storage, entities, count);
    if (ready && !ctx->holds && count <= storage->capacity - storage->count)
        return KEEL_OK;
    for (size_t i = 0; !ready && i < count; i++)
        KEEL_TRY(keel_ctx_check_alive(ctx, entities[i]));
    size_t lacking = count_lacking(storage, entities, count);
    if (!lacking)
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    for (size_t i = 0; !ready && i < count; i++)
        KEEL_TRY_IN(ctx, keel_storage_add_page(storage, keel_entity_index(entities[i])));
    KEEL_TRY_IN(ctx, keel_rows_reserve(storage, lacking, NULL, 0));
    return KEEL_OK;
}

static void set_prepared(keel_ctx *ctx, keel_storage *storage, keel_row_list list)
{
    if (keel_rows_suit_lists(storage) && (list.values || !storage->size) &&
        KEEL_FIND(ctx, storage->type, edits)) {
        uint32_t before = storage->count;
        keel_rows_set_list(storage, &list, &ctx->state->entities, ctx->mode == KEEL_MODE_ALL);
        ctx->counters.structural_changes += storage->count - before;
        return;
    }
    for (; list.count; keel_row_list_skip(&list, 1)) {
        keel_entity entity = keel_row_list_entity(&list, 0);
        uint32_t row = keel_storage_row_of_live(storage, entity);
        if (row == KEEL_NO_ROW)
            keel_component_add(ctx, storage, entity, list.values);
        else
            keel_component_replace(ctx, storage, entity, row, list.values);
    }
}

static keel_status set_many(keel_ctx *ctx, keel_storage *storage, const keel_entity *entities,
                            size_t count, const unsigned char *values)
{
    size_t size = storage->size;
    for (size_t i = 0; values && storage->record->has_entities && i < count; i++)
        KEEL_TRY(keel_ctx_check_value(ctx, storage->record, values + i * size));
    if (!values)
        KEEL_TRY_IN(ctx, keel_type_check_default(storage->type));
    if (keel_hooks_move(&storage->hooks) && may_move(storage, values))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "cannot set '%s' from a column that setting it may move",
                           storage->type->name);
    if (KEEL_HAS_HOOK(&storage->hooks, destroy) && is_in_columns(storage, values))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "cannot set '%s' from its own column, as the world would then own each "
                           "value twice",
                           storage->type->name);
    if ((may_move(storage, entities) &&
         !(entities = set_aside(ctx, entities, count, sizeof *entities))) ||
        (values && may_move(storage, values) && !(values = set_aside(ctx, values, count, size))))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(KEEL_FIND(ctx, storage->type, edits)
                 ? prepare_inserts(ctx, storage, entities, count)
                 : check_overwrites(ctx, storage, entities, count));
    keel_row_list list = keel_row_list_of(entities, count);
    list.values = values;
    list.value_stride = size;
    set_prepared(ctx, storage, list);
    return KEEL_OK;
}

keel_status keel_component_set_many(keel_ctx *ctx, const keel_entity *entities, size_t count,
                                    keel_value column)
{
    keel_storage *storage;
    KEEL_TRY(borrow_component(ctx, column.type, KEEL_USE_WRITE, &storage));
    KEEL_TRY(check_list(ctx, entities, count));
    if (!count)
        return KEEL_OK;
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_status status = set_many(ctx, storage, entities, count, column.data);
    keel_arena_rewind(&ctx->scratch, mark);
    return status;
}

/* ---- Deleting ---- */

static keel_status delete_many(keel_ctx *ctx, keel_storage *storage, const keel_entity *entities,
                               size_t count)
{
    if (ctx->holds && count_lacking(storage, entities, count) == count)
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    KEEL_TRY_IN(ctx,
                keel_rows_prepare_remove(storage, count < storage->count ? count : storage->count));
    if (may_move(storage, entities) &&
        !(entities = set_aside(ctx, entities, count, sizeof *entities)))
        return KEEL_ERROR_MEMORY;
    keel_row_list list = keel_row_list_of(entities, count);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    ctx->counters.structural_changes += keel_rows_remove_list(storage, &list, 0, ctx->tick);
    ctx->mode = mode;
    return KEEL_OK;
}

keel_status keel_component_delete_many(keel_ctx *ctx, const keel_entity *entities, size_t count,
                                       const keel_type *type)
{
    keel_storage *storage;
    KEEL_TRY(borrow_component(ctx, type, KEEL_USE_EDIT, &storage));
    KEEL_TRY(check_list(ctx, entities, count));
    KEEL_TRY(check_not_pending(ctx, entities, count));
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_status status = delete_many(ctx, storage, entities, count);
    keel_arena_rewind(&ctx->scratch, mark);
    return status;
}

/* ---- Despawning ---- */

/* Despawns a block of entities one storage at a time. Returns false, having done nothing, if hooks,
 * logs, observers, groups or ties could tell that from despawning one entity at a time. */
static bool despawn_by_storage(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    keel_state *state = ctx->state;
    uint32_t marks = 0;
    for (size_t i = 0; i < count; i++)
        if (keel_entities_has(&state->entities, entities[i]))
            marks |= keel_entities_marks(&state->entities, entities[i]);
    for (size_t i = 0; keel_marks_may_be_tied(state, marks) && i < count; i++)
        if (keel_entities_has(&state->entities, entities[i]) &&
            keel_entity_is_tied(state, entities[i]))
            return false;
    keel_holders walk = keel_holders_of_marks(state, marks);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));)
        if (storage->features & (KEEL_FEATURES_VISIBLE | KEEL_FEATURE_GROUPS))
            return false;
    keel_row_list list = keel_row_list_of(entities, count);
    walk = keel_holders_of_marks(state, marks);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        if (storage->type->role != KEEL_ROLE_COMPONENT || !storage->count)
            continue;
        size_t removed = keel_rows_remove_list(storage, &list, KEEL_ROWS_WHOLE_ENTITY, ctx->tick);
        ctx->counters.structural_changes += keel_storage_is_local(storage) ? 0 : removed;
    }
    for (size_t i = 0; i < count; i++)
        if (keel_entities_has(&state->entities, entities[i]))
            keel_entity_end(state, entities[i]);
    return true;
}

static keel_status despawn_many(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    keel_state *state = ctx->state;
    bool prepares_all = ctx->holds || state->observed.count;
    keel_strip_begin(state);
    for (size_t i = 0; (prepares_all || state->managed_marks) && i < count; i++)
        if (keel_entities_has(&state->entities, entities[i]) &&
            (prepares_all || keel_entity_is_tied(state, entities[i])))
            KEEL_TRY(keel_strip_prepare(ctx, entities[i], count));
    bool moves = false;
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        moves |= is_in_columns(storage, entities) ||
                 (storage->tie_data && storage->ties->contains(storage, entities));
    }
    if (moves && !(entities = set_aside(ctx, entities, count, sizeof *entities)))
        return KEEL_ERROR_MEMORY;
    for (size_t first = 0; first < count; first += DESPAWN_BLOCK) {
        size_t end = count - first < DESPAWN_BLOCK ? count : first + DESPAWN_BLOCK;
        if (despawn_by_storage(ctx, entities + first, end - first))
            continue;
        for (size_t i = first; i < end; i++)
            if (keel_entities_has(&state->entities, entities[i]))
                keel_strip_finish(ctx, entities[i], 0, false);
    }
    return KEEL_OK;
}

keel_status keel_entity_despawn_many(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, KEEL_DESPAWNING));
    KEEL_TRY(check_list(ctx, entities, count));
    KEEL_TRY(check_not_pending(ctx, entities, count));
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_status status = despawn_many(ctx, entities, count);
    keel_arena_rewind(&ctx->scratch, mark);
    return status;
}
