/* Counting spawns and despawns. */
#include "property/gate.h"

/* A count that is taken back leaves no row. */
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

/* An entity that is spawned or despawned hidden was never a member. But its rows come and go one by
 * one, so it may pass for one before it is hidden or after it is shown. That count is taken back.
 */
static void on_hider(keel_tally *tally, const keel_storage *hider, keel_entity entity,
                     bool counts_such, bool whole)
{
    keel_hiders hiders = keel_layout_hiders(&tally->layout);
    if ((hiders & hider->hider) && whole == counts_such)
        add_if_member(tally, entity, hiders & ~hider->hider, whole ? UINT64_MAX : 1);
}

static void on_row(keel_storage_observer *observer, const keel_storage *storage, keel_entity entity,
                   bool gained, bool whole)
{
    const keel_gate_source *source = (keel_gate_source *)observer;
    keel_tally *tally = source->tally;
    const keel_storage *kind = tally->layout.storages[0];
    bool counts_such = gained == (tally->counted == KEEL_COUNTED_SPAWNS);
    if (storage != source->storage && source->storage == kind)
        on_hider(tally, storage, entity, counts_such, whole);
    if (storage != source->storage || !counts_such)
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
    const keel_tally *tally = ((keel_gate_source *)observer)->tally;
    if (!tally->gate->lost)
        return KEEL_OK;
    tally->gate->lost = false;
    return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory: tally '%s' missed some entities",
                     tally->name);
}

static keel_status add_source(keel_gate *gate, keel_storage *storage)
{
    for (size_t i = 0; i < gate->sources.count; i++)
        if (gate->sources.items[i].storage == storage)
            return KEEL_OK;
    keel_gate_source source = {{.changed = on_change,
                                .sync = on_sync,
                                .gained_or_losing = on_row,
                                .access = &gate->access},
                               gate->tally,
                               storage};
    return KEEL_ARRAY_PUSH(storage->allocator, &gate->access.reads, storage->resource) &&
                   KEEL_ARRAY_PUSH(storage->allocator, &gate->sources, source)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

keel_status keel_gate_start(keel_tally *tally)
{
    keel_gate *gate = tally->gate = KEEL_NEW(&tally->state->allocator, keel_gate, 1);
    if (!gate)
        return KEEL_ERROR_MEMORY;
    gate->tally = tally;
    for (size_t slot = 0; slot < tally->layout.storage_count; slot++)
        for (size_t i = 0; i < keel_storage_stored_count(tally->layout.storages[slot]); i++)
            KEEL_TRY(add_source(gate, keel_storage_stored(tally->layout.storages[slot], i)));
    tally->state->access_version++;
    for (size_t i = 0; i < gate->sources.count; i++) {
        keel_gate_source *source = &gate->sources.items[i];
        KEEL_TRY(keel_state_observe(tally->state, source->storage));
        KEEL_TRY(keel_storage_add_observer(source->storage, &source->observer));
        keel_storage_review(source->storage);
    }
    return KEEL_OK;
}

void keel_gate_end(keel_gate *gate)
{
    keel_state *state = gate->tally->state;
    for (size_t i = 0; i < gate->sources.count; i++) {
        keel_gate_source *source = &gate->sources.items[i];
        keel_storage_remove_observer(source->storage, &source->observer);
        keel_storage_review(source->storage);
        keel_state_unobserve(state, source->storage);
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &gate->sources);
    KEEL_ARRAY_RELEASE(&state->allocator, &gate->access.reads);
    KEEL_FREE(&state->allocator, keel_gate, gate, 1);
    state->access_version++;
}
