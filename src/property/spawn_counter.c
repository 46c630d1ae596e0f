/* Counting spawns and despawns. */
#include "property/spawn_counter.h"

/* Adds to a key's count, and removes the row if that makes it 0. UINT64_MAX subtracts one. */
static void add(keel_tally *tally, const uint64_t *key, uint64_t count)
{
    uint32_t number = keel_table_find(&tally->keys, key);
    if (number == KEEL_NO_KEY) {
        keel_tally_add(tally, key, count);
    } else if (!(tally->counts.items[number] += count)) {
        keel_table_close_gap(&tally->keys, number);
        tally->counts.items[number] = tally->counts.items[tally->keys.end];
    }
}

static void add_if_member(keel_tally *tally, keel_entity entity, keel_hiders hiders, uint64_t count)
{
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    if (keel_layout_read(&tally->layout, entity, key) &&
        !keel_hiders_hide(tally->layout.storages[0]->hiding, hiders, entity))
        add(tally, key, count);
}

/* Counts an entity that is hidden or shown. `whole` is set if it is being spawned or despawned.
 *
 * An entity that is spawned or despawned hidden was never a member. But its rows are added and
 * removed one by one, so it looks like a member before it gains the hiding type or after it loses
 * it. The count that this causes is subtracted here. */
static void on_hider(keel_tally *tally, const keel_storage *hider, keel_entity entity,
                     bool is_counted_direction, bool whole)
{
    keel_hiders hiders = keel_layout_hiders(&tally->layout);
    if ((hiders & hider->hider) && whole == is_counted_direction)
        add_if_member(tally, entity, hiders & ~hider->hider, whole ? UINT64_MAX : 1);
}

static void on_row(keel_storage_observer *observer, const keel_storage *storage, keel_entity entity,
                   bool gained, bool whole)
{
    const keel_spawn_counter_source *source = (keel_spawn_counter_source *)observer;
    keel_tally *tally = source->tally;
    const keel_storage *kind = tally->layout.storages[0];
    bool is_counted_direction = gained == (tally->counted == KEEL_COUNTED_SPAWNS);
    if (storage != source->storage && source->storage == kind)
        on_hider(tally, storage, entity, is_counted_direction, whole);
    if (storage != source->storage || !is_counted_direction)
        return;
    keel_hiders hiders = keel_layout_hiders(&tally->layout);
    if (entity.bits)
        add_if_member(tally, entity, hiders, 1);
    else /* A unique, from which a key is derived. */
        for (uint32_t row = 0; row < kind->count; row++)
            add_if_member(tally, kind->entities[row], hiders, 1);
}

static void on_change(keel_storage_observer *observer, keel_storage *storage, keel_entity entity,
                      uint64_t tick)
{
    (void)observer, (void)storage, (void)entity, (void)tick;
}

static keel_status on_sync(keel_storage_observer *observer, uint64_t tick,
                           const keel_parallel *parallel)
{
    (void)tick, (void)parallel;
    const keel_tally *tally = ((keel_spawn_counter_source *)observer)->tally;
    if (!tally->counter->lost)
        return KEEL_OK;
    tally->counter->lost = false;
    return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory: tally '%s' missed some entities",
                     tally->name);
}

static keel_status add_source(keel_spawn_counter *counter, keel_storage *storage)
{
    for (size_t i = 0; i < counter->sources.count; i++)
        if (counter->sources.items[i].storage == storage)
            return KEEL_OK;
    keel_spawn_counter_source source = {{.changed = on_change,
                                         .sync = on_sync,
                                         .gained_or_losing = on_row,
                                         .access = &counter->access},
                                        counter->tally,
                                        storage};
    return KEEL_ARRAY_PUSH(storage->allocator, &counter->access.reads, storage->resource) &&
                   KEEL_ARRAY_PUSH(storage->allocator, &counter->sources, source)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

keel_status keel_spawn_counter_start(keel_tally *tally)
{
    keel_spawn_counter *counter = tally->counter =
        KEEL_NEW(&tally->state->allocator, keel_spawn_counter, 1);
    if (!counter)
        return KEEL_ERROR_MEMORY;
    counter->tally = tally;
    for (size_t slot = 0; slot < tally->layout.storage_count; slot++)
        for (size_t i = 0; i < keel_storage_stored_count(tally->layout.storages[slot]); i++)
            KEEL_TRY(add_source(counter, keel_storage_stored(tally->layout.storages[slot], i)));
    tally->state->access_version++;
    for (size_t i = 0; i < counter->sources.count; i++) {
        keel_spawn_counter_source *source = &counter->sources.items[i];
        KEEL_TRY(keel_state_observe(tally->state, source->storage));
        KEEL_TRY(keel_storage_add_observer(source->storage, &source->observer));
        keel_storage_refresh(source->storage);
    }
    return KEEL_OK;
}

void keel_spawn_counter_end(keel_spawn_counter *counter)
{
    keel_state *state = counter->tally->state;
    for (size_t i = 0; i < counter->sources.count; i++) {
        keel_spawn_counter_source *source = &counter->sources.items[i];
        keel_storage_remove_observer(source->storage, &source->observer);
        keel_storage_refresh(source->storage);
        keel_state_unobserve(state, source->storage);
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &counter->sources);
    KEEL_ARRAY_RELEASE(&state->allocator, &counter->access.reads);
    KEEL_FREE(&state->allocator, keel_spawn_counter, counter, 1);
    state->access_version++;
}
