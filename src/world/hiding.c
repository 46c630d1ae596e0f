/* Telling an entity's storages that it was hidden or shown. Each changes its shape, so a cached
 * join need only compare shapes, and a steady loop never asks whether anything is hidden. */
#include "world/hiding.h"

#include "base/invariant.h"
#include "storage/turnover.h"
#include "world/despawn.h"

/* A tracking term skips a hidden row, and its system then counts the row's stamps as seen. So a row
 * that is shown is stamped again. */
static void stamp_again(keel_storage *storage, uint32_t row, uint64_t tick)
{
    if (storage->inserted.rows)
        keel_stamps_set(&storage->inserted, row, tick);
    if (keel_storage_tracks_modified(storage) && storage->modified.rows[row])
        keel_stamps_set(&storage->modified, row, tick);
}

static keel_state *state_of(const keel_storage *hider)
{
    return (keel_state *)((const char *)hider->hiding - offsetof(keel_state, hiding));
}

static void on_change(keel_storage_observer *observer, keel_storage *hider, keel_entity entity,
                      uint64_t tick)
{
    keel_state *state = state_of(hider);
    uint32_t *rows_seen = &state->hiding.rows_seen[observer - state->hiding.observers];
    /* An overwrite hides nothing new, and the system that makes it does not run alone. */
    if (*rows_seen == hider->count)
        return;
    KEEL_ASSERT(*rows_seen + 1 == hider->count || *rows_seen == hider->count + 1);
    *rows_seen = hider->count;
    bool shown = keel_storage_row_of_live(hider, entity) == KEEL_NO_ROW;
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));) {
        if (storage == hider)
            continue;
        storage->shape++;
        if (shown)
            stamp_again(storage, walk.row, tick);
        if (storage->features & KEEL_FEATURE_RANKS)
            keel_storage_update_ranks(storage, entity);
        if (storage->turnover)
            keel_turnover_note(storage, entity);
        for (size_t i = 0; i < storage->observers.count; i++)
            if (storage->observers.items[i]->hidden_or_shown)
                storage->observers.items[i]->hidden_or_shown(storage->observers.items[i], entity);
    }
}

static void on_row(keel_storage_observer *observer, const keel_storage *hider, keel_entity entity,
                   bool gained, bool whole)
{
    (void)observer;
    if (!state_of(hider)->observed.count)
        return;
    keel_holders walk = keel_holders_of(state_of(hider), entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));)
        for (size_t i = 0; storage != hider && i < storage->observers.count; i++) {
            keel_storage_observer *other = storage->observers.items[i];
            if (other->gained_or_losing && other->gained_or_losing != on_row)
                other->gained_or_losing(other, hider, entity, gained, whole);
        }
}

static keel_status on_sync(keel_storage_observer *observer, uint64_t tick,
                           const keel_parallel *parallel)
{
    (void)observer, (void)tick, (void)parallel;
    return KEEL_OK;
}

/* The storage stays out of keel_state::observed, which would put every despawn on the long path. */
keel_status keel_hiding_add(keel_state *state, keel_storage *storage)
{
    static const keel_observer_access nothing;
    keel_hiding *hiding = &state->hiding;
    if (hiding->count == KEEL_MAX_HIDING_TYPES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "'%s' would pass the limit of %d types that hide, in one world",
                         storage->type->name, KEEL_MAX_HIDING_TYPES);
    keel_storage_observer *observer = &hiding->observers[hiding->count];
    *observer = (keel_storage_observer){
        .changed = on_change, .sync = on_sync, .gained_or_losing = on_row, .access = &nothing};
    KEEL_TRY(keel_storage_add_observer(storage, observer));
    keel_storage_refresh(storage);
    storage->hider = (keel_hiders)1 << hiding->count;
    hiding->storages[hiding->count++] = storage;
    return KEEL_OK;
}

void keel_hiding_restart(keel_state *state)
{
    for (size_t i = 0; i < state->hiding.count; i++)
        state->hiding.rows_seen[i] = state->hiding.storages[i]->count;
    for (size_t i = 0; state->hiding.count && i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        keel_storage_invalidate_ranks(storage);
        storage->shape += keel_storage_is_local(storage);
    }
}
