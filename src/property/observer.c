/* Finding the entities whose values may have changed, and what that adds to access masks. */
#include "property/observer.h"

#include "storage/derived.h"

static void destroy_properties(keel_state *state)
{
    keel_properties *all = keel_properties_of(state);
    keel_value_observers *lists[] = {&all->indexes, &all->watches};
    for (size_t i = 0; i < 2; i++) {
        while (lists[i]->count)
            keel_value_observer_end(lists[i]->items[lists[i]->count - 1], lists[i]);
        KEEL_ARRAY_RELEASE(&state->allocator, lists[i]);
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &all->parked);
    KEEL_FREE(&state->allocator, keel_properties, all, 1);
    state->extensions[KEEL_EXTENSION_PROPERTIES] = (keel_extension){0};
}

keel_properties *keel_properties_need(keel_state *state)
{
    keel_extension *slot = &state->extensions[KEEL_EXTENSION_PROPERTIES];
    if (!slot->data) {
        slot->data = KEEL_NEW(&state->allocator, keel_properties, 1);
        slot->destroy = slot->data ? destroy_properties : NULL;
    }
    return slot->data;
}

static keel_status add_number(keel_numbers *numbers, const keel_allocator *allocator,
                              uint32_t number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] == number)
            return KEEL_OK;
    return KEEL_ARRAY_PUSH(allocator, numbers, number) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status widen_sources(const keel_value_observer *observer)
{
    const keel_allocator *allocator = &observer->state->allocator;
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_storage *storage = observer->sources.items[i].storage;
        for (size_t k = 0; k < observer->reads.count; k++)
            if (observer->reads.items[k] != storage->resource)
                KEEL_TRY(add_number(&keel_resource_of(observer->state, storage)->write_also_reads,
                                    allocator, observer->reads.items[k]));
        if (observer->events)
            KEEL_TRY(add_number(&keel_resource_of(observer->state, storage)->write_also_writes,
                                allocator, observer->events->resource));
    }
    return KEEL_OK;
}

keel_status keel_properties_widen(keel_state *state)
{
    const keel_properties *all = keel_properties_of(state);
    state->access_version++;
    for (size_t i = 0; i < state->observed.count; i++) {
        keel_resource_of(state, state->observed.items[i])->write_also_reads.count = 0;
        keel_resource_of(state, state->observed.items[i])->write_also_writes.count = 0;
    }
    for (size_t i = 0; i < all->indexes.count; i++)
        KEEL_TRY(widen_sources(all->indexes.items[i]));
    for (size_t i = 0; i < all->watches.count; i++)
        KEEL_TRY(widen_sources(all->watches.items[i]));
    return KEEL_OK;
}

keel_status keel_value_observer_add_read(keel_value_observer *observer, keel_storage *storage)
{
    for (size_t i = 0; i < keel_storage_stored_count(storage); i++)
        KEEL_TRY(add_number(&observer->reads, &observer->state->allocator,
                            keel_storage_stored(storage, i)->resource));
    return KEEL_OK;
}

keel_status keel_value_observer_add_source(keel_value_observer *observer, keel_storage *storage)
{
    for (size_t i = 0; i < keel_storage_stored_count(storage); i++) {
        keel_source source = {.storage = keel_storage_stored(storage, i)};
        bool known = false;
        for (size_t k = 0; k < observer->sources.count; k++)
            known |= observer->sources.items[k].storage == source.storage;
        if (!known && !KEEL_ARRAY_PUSH(&observer->state->allocator, &observer->sources, source))
            return KEEL_ERROR_MEMORY;
    }
    return keel_value_observer_add_read(observer, storage);
}

void keel_value_observer_visit_all(keel_value_observer *observer)
{
    const keel_storage *first = observer->sources.items[0].storage;
    for (uint32_t row = 0; row < first->count; row++)
        observer->class->visit(observer, first->entities[row]);
}

/* The null entity is a unique's, which every entity's value may depend on. */
static void visit_row(keel_value_observer *observer, keel_entity entity)
{
    if (entity.bits)
        observer->class->visit(observer, entity);
    else
        keel_value_observer_visit_all(observer);
}

/* Visits the rows that were lent from dirty row number `first` on. */
static void visit_dirty(keel_value_observer *observer, const keel_storage *storage, uint64_t first)
{
    const keel_dirty_rows *dirty = &storage->dirty;
    if (!storage->size) /* A tag has no value to change, and no stamps. */
        return;
    if (dirty->count - first <= KEEL_LISTED_DIRTY_ROWS) {
        for (; first < dirty->count; first++) {
            keel_entity entity = dirty->latest[first % KEEL_LISTED_DIRTY_ROWS];
            if (!entity.bits || keel_storage_row(storage, entity) != KEEL_NO_ROW)
                visit_row(observer, entity);
        }
        return;
    }
    const keel_stamps *stamps = &storage->modified;
    keel_stamp_search search = {.stamps = stamps, .since = observer->since};
    size_t end = storage->count;
    for (size_t row = 0; (row = keel_stamp_search_next(&search, row, end)) < end;
         row += KEEL_STAMP_BLOCK) {
        size_t count = end - row < KEEL_STAMP_BLOCK ? end - row : KEEL_STAMP_BLOCK;
        for (uint64_t left = keel_stamps_match(stamps, row, count, search.since); left;
             left &= left - 1)
            visit_row(observer, storage->entities[row + (size_t)__builtin_ctzll(left)]);
    }
}

static bool is_out_of_sync(const keel_source *source)
{
    return source->storage->dirty.count != source->synced || source->storage->dirty.open_loops;
}

keel_status keel_value_observer_sync(keel_value_observer *observer, uint64_t tick)
{
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        if (is_out_of_sync(source))
            visit_dirty(observer, source->storage, source->synced);
        source->synced = source->seen = source->storage->dirty.count;
    }
    /* Code outside systems goes on writing with the same tick. */
    observer->since = tick ? tick - 1 : 0;
    return observer->class->recover(observer);
}

bool keel_value_observer_is_owned_by(const keel_value_observer *observer, const keel_ctx *ctx)
{
    bool owned = ctx->mode == KEEL_MODE_ALL;
    for (size_t i = 0; !owned && i < observer->sources.count; i++)
        owned =
            keel_bitset_has(&ctx->declared->writes, observer->sources.items[i].storage->resource);
    return owned;
}

bool keel_value_observer_catch_up(keel_value_observer *observer, const keel_ctx *ctx)
{
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        if (!is_out_of_sync(source))
            continue;
        if (source->storage->dirty.open_loops || !keel_value_observer_is_owned_by(observer, ctx))
            return false;
        visit_dirty(observer, source->storage, source->seen);
        source->seen = source->storage->dirty.count;
        /* The latest pointer may yet be written, as in `*pointer = count(...)`. */
        source->seen -= source->storage->dirty.listed_last;
    }
    return true;
}

static void forget_dirty_rows(keel_value_observer *observer)
{
    observer->since = 0;
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        source->synced = source->seen = source->storage->dirty.count;
    }
}

void keel_value_observer_reset(keel_value_observer *observer)
{
    forget_dirty_rows(observer);
    observer->class->rebuild(observer);
}

static void on_change(keel_storage_observer *observer, keel_storage *storage, keel_entity entity,
                      uint64_t tick)
{
    (void)storage;
    (void)tick;
    visit_row((keel_value_observer *)observer, entity);
}

static keel_status on_sync(keel_storage_observer *observer, keel_storage *storage, uint64_t tick)
{
    (void)storage;
    return keel_value_observer_sync((keel_value_observer *)observer, tick);
}

keel_status keel_value_observer_start(keel_value_observer *observer, keel_value_observers *list)
{
    keel_state *state = observer->state;
    observer->observer = (keel_storage_observer){on_change, on_sync};
    forget_dirty_rows(observer);
    if (!KEEL_ARRAY_PUSH(&state->allocator, list, observer))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_storage *storage = observer->sources.items[i].storage;
        if (storage->size && !storage->modified.rows) {
            KEEL_TRY(keel_stamps_resize(&storage->modified, &state->allocator, storage->count,
                                        storage->capacity));
            storage->stamps_hidden = true;
        }
        KEEL_TRY(keel_state_observe(state, storage));
        if (!KEEL_ARRAY_PUSH(&state->allocator, &storage->observers, &observer->observer))
            return KEEL_ERROR_MEMORY;
        keel_storage_review(storage);
    }
    return keel_properties_widen(state);
}

static void stop_watching(keel_storage *storage, const keel_storage_observer *observer)
{
    size_t kept = 0;
    for (size_t i = 0; i < storage->observers.count; i++)
        if (storage->observers.items[i] != observer)
            storage->observers.items[kept++] = storage->observers.items[i];
    storage->observers.count = kept;
    if (!kept && storage->stamps_hidden) {
        keel_stamps_release(&storage->modified, storage->allocator);
        storage->stamps_hidden = false;
    }
    keel_storage_review(storage);
}

void keel_value_observer_end(keel_value_observer *observer, keel_value_observers *list)
{
    keel_state *state = observer->state;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != observer)
            list->items[kept++] = list->items[i];
    list->count = kept;
    for (size_t i = 0; i < observer->sources.count; i++)
        stop_watching(observer->sources.items[i].storage, &observer->observer);
    KEEL_ARRAY_RELEASE(&state->allocator, &observer->sources);
    KEEL_ARRAY_RELEASE(&state->allocator, &observer->reads);
    observer->class->destroy(observer);
    keel_properties_widen(state);
    keel_state_review_observed(state);
}
