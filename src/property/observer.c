/* Finding the entities whose values may have changed, and what that adds to access masks. */
#include "property/observer.h"

#include "storage/derived.h"

static void destroy_properties(keel_state *state)
{
    keel_properties *all = keel_properties_of(state);
    keel_followers *lists[] = {&all->indexes, &all->watches};
    for (size_t i = 0; i < 2; i++) {
        while (lists[i]->count)
            keel_follower_end(lists[i]->items[lists[i]->count - 1], lists[i]);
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

static keel_status widen_sources(const keel_follower *follower)
{
    const keel_allocator *allocator = &follower->state->allocator;
    for (size_t i = 0; i < follower->sources.count; i++) {
        keel_storage *storage = follower->sources.items[i].storage;
        for (size_t k = 0; k < follower->reads.count; k++)
            if (follower->reads.items[k] != storage->resource)
                KEEL_TRY(
                    add_number(&storage->write_also_reads, allocator, follower->reads.items[k]));
        if (follower->events)
            KEEL_TRY(
                add_number(&storage->write_also_writes, allocator, follower->events->resource));
    }
    return KEEL_OK;
}

keel_status keel_properties_widen(keel_state *state)
{
    const keel_properties *all = keel_properties_of(state);
    state->access_version++;
    for (size_t i = 0; i < state->attended.count; i++) {
        state->attended.items[i]->write_also_reads.count = 0;
        state->attended.items[i]->write_also_writes.count = 0;
    }
    for (size_t i = 0; i < all->indexes.count; i++)
        KEEL_TRY(widen_sources(all->indexes.items[i]));
    for (size_t i = 0; i < all->watches.count; i++)
        KEEL_TRY(widen_sources(all->watches.items[i]));
    return KEEL_OK;
}

keel_status keel_follower_add_read(keel_follower *follower, keel_storage *storage)
{
    for (size_t i = 0; i < keel_storage_stored_count(storage); i++)
        KEEL_TRY(add_number(&follower->reads, &follower->state->allocator,
                            keel_storage_stored(storage, i)->resource));
    return KEEL_OK;
}

keel_status keel_follower_add_source(keel_follower *follower, keel_storage *storage)
{
    for (size_t i = 0; i < keel_storage_stored_count(storage); i++) {
        keel_source source = {.storage = keel_storage_stored(storage, i)};
        bool known = false;
        for (size_t k = 0; k < follower->sources.count; k++)
            known |= follower->sources.items[k].storage == source.storage;
        if (!known && !KEEL_ARRAY_PUSH(&follower->state->allocator, &follower->sources, source))
            return KEEL_ERROR_MEMORY;
    }
    return keel_follower_add_read(follower, storage);
}

void keel_follower_visit_all(keel_follower *follower)
{
    const keel_storage *first = follower->sources.items[0].storage;
    for (uint32_t row = 0; row < first->count; row++)
        follower->class->visit(follower, first->entities[row]);
}

/* The null entity is a unique's, which every entity's value may depend on. */
static void visit_row(keel_follower *follower, keel_entity entity)
{
    if (entity.bits)
        follower->class->visit(follower, entity);
    else
        keel_follower_visit_all(follower);
}

/* Visits the rows that were lent from loan number `first` on. */
static void visit_lent(keel_follower *follower, const keel_storage *storage, uint64_t first)
{
    const keel_loans *loans = &storage->loans;
    if (!storage->size) /* A tag has no value to change, and no stamps. */
        return;
    if (loans->count - first <= KEEL_LISTED_LOANS) {
        for (; first < loans->count; first++) {
            keel_entity entity = loans->latest[first % KEEL_LISTED_LOANS];
            if (!entity.bits || keel_storage_row(storage, entity) != KEEL_NO_ROW)
                visit_row(follower, entity);
        }
        return;
    }
    const keel_stamps *stamps = &storage->modified;
    keel_stamp_search search = {.stamps = stamps, .since = follower->since};
    size_t end = storage->count;
    for (size_t row = 0; (row = keel_stamp_search_next(&search, row, end)) < end;
         row += KEEL_STAMP_BLOCK) {
        size_t count = end - row < KEEL_STAMP_BLOCK ? end - row : KEEL_STAMP_BLOCK;
        for (uint64_t left = keel_stamps_match(stamps, row, count, search.since); left;
             left &= left - 1)
            visit_row(follower, storage->entities[row + (size_t)__builtin_ctzll(left)]);
    }
}

static bool is_unsettled(const keel_source *source)
{
    return source->storage->loans.count != source->settled || source->storage->loans.open_loops;
}

keel_status keel_follower_settle(keel_follower *follower, uint64_t tick)
{
    for (size_t i = 0; i < follower->sources.count; i++) {
        keel_source *source = &follower->sources.items[i];
        if (is_unsettled(source))
            visit_lent(follower, source->storage, source->settled);
        source->settled = source->seen = source->storage->loans.count;
    }
    /* Code outside systems goes on writing with the same tick. */
    follower->since = tick ? tick - 1 : 0;
    return follower->class->recover(follower);
}

bool keel_follower_is_owned_by(const keel_follower *follower, const keel_ctx *ctx)
{
    bool owned = ctx->power == KEEL_POWER_ALL;
    for (size_t i = 0; !owned && i < follower->sources.count; i++)
        owned = keel_bitset_has(&ctx->rights->writes, follower->sources.items[i].storage->resource);
    return owned;
}

bool keel_follower_catch_up(keel_follower *follower, const keel_ctx *ctx)
{
    for (size_t i = 0; i < follower->sources.count; i++) {
        keel_source *source = &follower->sources.items[i];
        if (!is_unsettled(source))
            continue;
        if (source->storage->loans.open_loops || !keel_follower_is_owned_by(follower, ctx))
            return false;
        visit_lent(follower, source->storage, source->seen);
        source->seen = source->storage->loans.count;
        /* The latest pointer may yet be written, as in `*pointer = count(...)`. */
        source->seen -= source->storage->loans.listed_last;
    }
    return true;
}

static void forget_loans(keel_follower *follower)
{
    follower->since = 0;
    for (size_t i = 0; i < follower->sources.count; i++) {
        keel_source *source = &follower->sources.items[i];
        source->settled = source->seen = source->storage->loans.count;
    }
}

void keel_follower_reset(keel_follower *follower)
{
    forget_loans(follower);
    follower->class->rebuild(follower);
}

static void on_change(keel_watcher *watcher, keel_storage *storage, keel_entity entity,
                      uint64_t tick)
{
    (void)storage;
    (void)tick;
    visit_row((keel_follower *)watcher, entity);
}

static keel_status on_settle(keel_watcher *watcher, keel_storage *storage, uint64_t tick)
{
    (void)storage;
    return keel_follower_settle((keel_follower *)watcher, tick);
}

keel_status keel_follower_start(keel_follower *follower, keel_followers *list)
{
    keel_state *state = follower->state;
    follower->watcher = (keel_watcher){on_change, on_settle};
    forget_loans(follower);
    if (!KEEL_ARRAY_PUSH(&state->allocator, list, follower))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < follower->sources.count; i++) {
        keel_storage *storage = follower->sources.items[i].storage;
        if (storage->size && !storage->modified.rows) {
            KEEL_TRY(keel_stamps_resize(&storage->modified, &state->allocator, storage->count,
                                        storage->capacity));
            storage->stamps_hidden = true;
        }
        KEEL_TRY(keel_state_attend(state, storage));
        if (!KEEL_ARRAY_PUSH(&state->allocator, &storage->watchers, &follower->watcher))
            return KEEL_ERROR_MEMORY;
        keel_storage_review(storage);
    }
    return keel_properties_widen(state);
}

static void stop_watching(keel_storage *storage, const keel_watcher *watcher)
{
    size_t kept = 0;
    for (size_t i = 0; i < storage->watchers.count; i++)
        if (storage->watchers.items[i] != watcher)
            storage->watchers.items[kept++] = storage->watchers.items[i];
    storage->watchers.count = kept;
    if (!kept && storage->stamps_hidden) {
        keel_stamps_release(&storage->modified, storage->allocator);
        storage->stamps_hidden = false;
    }
    keel_storage_review(storage);
}

void keel_follower_end(keel_follower *follower, keel_followers *list)
{
    keel_state *state = follower->state;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != follower)
            list->items[kept++] = list->items[i];
    list->count = kept;
    for (size_t i = 0; i < follower->sources.count; i++)
        stop_watching(follower->sources.items[i].storage, &follower->watcher);
    KEEL_ARRAY_RELEASE(&state->allocator, &follower->sources);
    KEEL_ARRAY_RELEASE(&state->allocator, &follower->reads);
    follower->class->destroy(follower);
    keel_properties_widen(state);
}
