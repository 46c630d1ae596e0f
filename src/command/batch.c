/* Gathering a flush's changes by storage, and applying them. */
#include "command/batch.h"

#include "world/components.h"
#include "world/deaths.h"
#include "world/despawn.h"
#include "world/spawn.h"

enum {
    MOST_WAITING = 16384, /* Changes. Their lists and values then stay in cache. */
    LEAST_SHARED = 1024,
    FEW_VALUES = 32 /* A spawn of more is applied at once. */
};

void keel_command_batch_begin(keel_command_batch *batch, keel_ctx *ctx)
{
    const keel_state *state = ctx->state;
    size_t total = state->resources.count;
    batch->ctx = ctx;
    /* Without a list, a storage's changes are made at once, which gives the same result. */
    if (KEEL_ARRAY_RESERVE(&state->allocator, &batch->active, total) &&
        KEEL_ARRAY_RESERVE(&state->allocator, &batch->lists, total))
        for (; batch->lists.count < total; batch->lists.count++)
            batch->lists.items[batch->lists.count] =
                (keel_change_list){.storage = state->resources.items[batch->lists.count].storage};
    if (batch->access_version == state->access_version && batch->checked == batch->lists.count)
        return;
    batch->access_version = state->access_version;
    batch->checked = batch->lists.count;
    for (size_t i = 0; i < batch->lists.count; i++)
        batch->lists.items[i].read_by_observers = false;
    for (size_t i = 0; i < state->observed.count; i++) {
        const keel_storage *storage = state->observed.items[i];
        for (size_t k = 0; k < storage->observers.count; k++) {
            const keel_numbers *reads = &storage->observers.items[k]->access->reads;
            for (size_t n = 0; n < reads->count; n++)
                if (reads->items[n] < batch->lists.count)
                    batch->lists.items[reads->items[n]].read_by_observers = true;
        }
    }
}

void keel_command_batch_release(keel_command_batch *batch, const keel_allocator *allocator)
{
    for (size_t i = 0; i < batch->lists.count; i++)
        KEEL_ARRAY_RELEASE(allocator, &batch->lists.items[i].changes);
    KEEL_ARRAY_RELEASE(allocator, &batch->lists);
    KEEL_ARRAY_RELEASE(allocator, &batch->active);
    batch->checked = 0;
}

static void apply_changes(keel_change_list *list, const keel_row_change *changes, size_t count,
                          uint64_t tick)
{
    keel_storage *storage = list->storage;
    uint64_t before = storage->changes;
    uint64_t toggles = storage->toggles;
    size_t overwritten = keel_rows_apply(storage, changes, count, tick);
    /* A local row that a despawn removes is not counted. */
    bool local = keel_storage_is_local(storage);
    list->made += local ? storage->toggles - toggles : storage->changes - before;
    for (size_t i = 0; local && i < count; i++)
        list->made += changes[i].op == KEEL_ROW_SPAWN;
    list->flagged += keel_storage_tracks_modified(storage) ? overwritten : 0;
}

static void apply_list(keel_change_list *list, uint64_t tick)
{
    apply_changes(list, list->changes.items, list->changes.count, tick);
    list->changes.count = 0;
    list->insertions = 0;
}

static void apply_active(void *argument, size_t piece)
{
    const keel_command_batch *batch = argument;
    apply_list(&batch->lists.items[batch->active.items[piece]], batch->ctx->tick);
}

void keel_command_batch_apply(keel_command_batch *batch)
{
    keel_ctx *ctx = batch->ctx;
    keel_parallel_run(batch->waiting >= LEAST_SHARED ? ctx->parallel : NULL, batch->active.count,
                      apply_active, batch);
    for (size_t i = 0; i < batch->active.count; i++) {
        keel_change_list *list = &batch->lists.items[batch->active.items[i]];
        ctx->counters.structural_changes += list->made;
        ctx->counters.rows_flagged += list->flagged;
        list->made = list->flagged = 0;
        list->active = false;
    }
    batch->active.count = batch->waiting = 0;
}

/* Null if the storage's changes cannot wait. */
static inline keel_change_list *list_of(const keel_command_batch *batch,
                                        const keel_storage *storage)
{
    if ((storage->features & (KEEL_FEATURES_VISIBLE | KEEL_FEATURE_GROUPS)) ||
        storage->resource >= batch->lists.count)
        return NULL;
    if ((storage->features & KEEL_FEATURE_UNUSUAL) &&
        (storage->type->role != KEEL_ROLE_COMPONENT || (storage->type->flags & KEEL_TYPE_MANAGED)))
        return NULL;
    keel_change_list *list = &batch->lists.items[storage->resource];
    return list->read_by_observers ? NULL : list;
}

KEEL_OUT_OF_LINE static void add_slowly(keel_command_batch *batch, keel_change_list *list,
                                        keel_entity entity, const void *data, keel_row_op op)
{
    keel_row_change change = {entity, data, op};
    if (!list->active)
        batch->active.items[batch->active.count++] = list->storage->resource;
    list->active = true;
    if (KEEL_ARRAY_PUSH(list->storage->allocator, &list->changes, change))
        return;
    apply_list(list, batch->ctx->tick);
    apply_changes(list, &change, 1, batch->ctx->tick);
}

/* The change is passed as separate arguments. A struct would go through the stack, where reading it
 * back would stall. */
static inline void add(keel_command_batch *batch, keel_change_list *list, keel_entity entity,
                       const void *data, keel_row_op op)
{
    batch->waiting++;
    list->insertions += op < KEEL_ROW_DELETE;
    if (KEEL_LIKELY_(list->active && list->changes.count < list->changes.capacity))
        list->changes.items[list->changes.count++] = (keel_row_change){entity, data, op};
    else
        add_slowly(batch, list, entity, data, op);
}

/* Between commands, as one command may have made room in several storages. */
static inline void apply_if_full(keel_command_batch *batch)
{
    if (batch->waiting >= MOST_WAITING)
        keel_command_batch_apply(batch);
}

static inline bool has_room(const keel_change_list *list, uint32_t index)
{
    const keel_storage *storage = list->storage;
    return list->insertions < storage->capacity - storage->count &&
           keel_storage_has_page(storage, index);
}

/* Removals that wait may free some rows, so they are applied first: a storage grows only if
 * applying the commands one by one would grow it. */
KEEL_OUT_OF_LINE static keel_status make_room(keel_command_batch *batch, keel_change_list *list,
                                              uint32_t index)
{
    keel_storage *storage = list->storage;
    KEEL_TRY(keel_storage_add_page(storage, index));
    if (!has_room(list, index))
        apply_list(list, batch->ctx->tick);
    return keel_storage_grow(storage, (size_t)storage->count + list->insertions + 1);
}

keel_entity keel_command_batch_spawn(keel_command_batch *batch, const keel_value *values,
                                     size_t count)
{
    keel_ctx *ctx = batch->ctx;
    keel_state *state = ctx->state;
    keel_new_component now[FEW_VALUES];
    keel_change_list *lists[FEW_VALUES];
    size_t now_count = 0;
    uint32_t index = keel_entities_next_index(&state->entities);
    uint32_t marks = 0;
    for (size_t i = 0; i < count; i++) {
        keel_storage *storage = keel_state_find(state, values[i].type);
        if (!storage || count > FEW_VALUES) {
            keel_command_batch_apply(batch);
            return keel_entity_spawn(ctx, values, count);
        }
        marks |= storage->mark;
        lists[i] = list_of(batch, storage);
        if (!lists[i]) {
            now[now_count++] = (keel_new_component){storage, values[i].data};
        } else if (!has_room(lists[i], index) && make_room(batch, lists[i], index) != KEEL_OK) {
            keel_ctx_record(ctx);
            return KEEL_NO_ENTITY;
        }
    }
    keel_entity entity;
    if (now_count || !keel_entities_has_room(&state->entities)) {
        if (keel_spawn_prepare(ctx, now, now_count) != KEEL_OK)
            return KEEL_NO_ENTITY;
        entity = keel_spawn_commit(ctx, now, now_count);
        keel_entities_mark(&state->entities, entity, marks, true);
    } else {
        entity = keel_entities_create(&state->entities, marks);
    }
    for (size_t i = 0; i < count; i++)
        if (lists[i])
            add(batch, lists[i], entity, values[i].data, KEEL_ROW_SPAWN);
    apply_if_full(batch);
    return entity;
}

KEEL_INLINE_ void despawn(keel_command_batch *batch, keel_entity entity)
{
    keel_ctx *ctx = batch->ctx;
    keel_state *state = ctx->state;
    bool some_now = false; /* A storage with ties has no list. */
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        keel_change_list *list = list_of(batch, storage);
        if (list)
            add(batch, list, entity, NULL, KEEL_ROW_DESPAWN);
        some_now |= !list;
    }
    if (some_now) {
        keel_strip_visible_rows(ctx, entity, 0);
        walk = keel_holders_of(state, entity);
        for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
            uint32_t row =
                list_of(batch, storage) ? KEEL_NO_ROW : keel_storage_row_of_live(storage, entity);
            if (row != KEEL_NO_ROW)
                keel_component_take(ctx, storage, row, KEEL_ROWS_WHOLE_ENTITY);
        }
    }
    keel_entity_end(state, entity);
    apply_if_full(batch);
}

KEEL_OUT_OF_LINE static keel_status despawn_checked(keel_command_batch *batch, keel_entity entity)
{
    keel_state *state = batch->ctx->state;
    keel_strip_begin(state);
    KEEL_TRY(keel_strip_prepare(batch->ctx, entity, 1));
    keel_entity_span dependents = keel_strip_dependents(state, entity);
    for (size_t i = 0; i <= dependents.count; i++)
        despawn(batch, i ? dependents.items[i - 1] : entity);
    return KEEL_OK;
}

keel_status keel_command_batch_despawn(keel_command_batch *batch, keel_entity entity)
{
    const keel_state *state = batch->ctx->state;
    if (state->observed.count || keel_entity_is_tied(state, entity))
        return despawn_checked(batch, entity);
    despawn(batch, entity);
    return KEEL_OK;
}

keel_status keel_command_batch_set(keel_command_batch *batch, keel_entity entity, keel_value value)
{
    keel_state *state = batch->ctx->state;
    const keel_storage *storage = keel_state_find(state, value.type);
    keel_change_list *list = storage ? list_of(batch, storage) : NULL;
    if (list && has_room(list, keel_entity_index(entity))) {
        keel_entities_mark(&state->entities, entity, storage->mark, true);
        add(batch, list, entity, value.data, KEEL_ROW_SET);
        apply_if_full(batch);
        return KEEL_OK;
    }
    /* It may only overwrite, and then the storage must not grow: that would move its values. */
    if (list)
        apply_list(list, batch->ctx->tick);
    return keel_component_set(batch->ctx, entity, value);
}

keel_status keel_command_batch_delete(keel_command_batch *batch, keel_entity entity,
                                      const keel_type *type)
{
    const keel_storage *storage = keel_state_find(batch->ctx->state, type);
    keel_change_list *list = storage ? list_of(batch, storage) : NULL;
    if (list) {
        add(batch, list, entity, NULL, KEEL_ROW_DELETE);
        apply_if_full(batch);
    }
    if (list || !storage || keel_storage_row(storage, entity) == KEEL_NO_ROW)
        return KEEL_OK;
    return keel_component_delete(batch->ctx, entity, type);
}

bool keel_command_batch_set_list(keel_command_batch *batch, keel_row_list *items,
                                 const keel_type *type, uint64_t *skipped)
{
    keel_ctx *ctx = batch->ctx;
    keel_storage *storage = keel_state_find(ctx->state, type);
    /* The caller applies the next command singly, which may create the storage or give it pages. */
    if (!storage || keel_storage_is_hashed(storage))
        return true;
    keel_change_list *list = list_of(batch, storage);
    if (!list || !keel_rows_suit_lists(storage) || (storage->size && !items->values))
        return false;
    if (list->changes.count)
        apply_list(list, ctx->tick);
    uint32_t before = storage->count;
    keel_row_list_skip(items,
                       keel_rows_try_set_list(storage, items, &ctx->state->entities, skipped));
    ctx->counters.structural_changes += storage->count - before;
    return true;
}

bool keel_command_batch_delete_list(keel_command_batch *batch, const keel_row_list *items,
                                    const keel_type *type, uint64_t *skipped)
{
    keel_ctx *ctx = batch->ctx;
    keel_storage *storage = keel_state_find(ctx->state, type);
    keel_change_list *list = storage ? list_of(batch, storage) : NULL;
    if (!list)
        return false;
    apply_list(list, ctx->tick);
    size_t removed = keel_rows_remove_list(storage, items, 0, ctx->tick);
    ctx->counters.structural_changes += removed;
    for (size_t i = 0; removed < items->count && i < items->count; i++)
        *skipped += !keel_entities_has(&ctx->state->entities, keel_row_list_entity(items, i));
    return true;
}
