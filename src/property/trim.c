/* Trimming all that properties keep in a world. */
#include "property/trim.h"

#include "property/index.h"
#include "system/system.h"

static keel_status trim_observers(const keel_value_observers *observers)
{
    for (size_t i = 0; i < observers->count; i++) {
        keel_value_observer *observer = observers->items[i];
        KEEL_ARRAY_RELEASE(&observer->state->allocator, &observer->order);
        KEEL_TRY(observer->class->trim(observer));
    }
    return KEEL_OK;
}

static keel_status trim_index_list(keel_properties *all, const keel_allocator *allocator)
{
    keel_value_observers *list = &all->indexes;
    if (list->count < list->capacity) {
        keel_value_observer **items =
            keel_resize(allocator, (void *)list->items, list->capacity, list->count,
                        sizeof(keel_value_observer *), KEEL_CACHE_LINE);
        if (!items)
            return KEEL_ERROR_MEMORY;
        *list = (keel_value_observers){items, list->count, list->count};
    }
    keel_map fitted = {0};
    KEEL_TRY(keel_map_reserve(&fitted, allocator, list->count));
    for (uint32_t i = 0; i < list->count; i++)
        keel_map_add(&fitted, allocator, keel_storage_key(((keel_index *)list->items[i])->anchor),
                     i);
    keel_map_release(&all->indexes_by_anchor, allocator);
    all->indexes_by_anchor = fitted;
    return KEEL_OK;
}

static void release_parked(keel_state *state, keel_properties *all)
{
    if (!all->parked_changes.count || all->parked_tick != state->root.tick)
        KEEL_ARRAY_RELEASE(&state->allocator, &all->parked_changes);
    if (all->parked_by_name.count)
        return;
    KEEL_ARRAY_RELEASE(&state->allocator, &all->parked);
    KEEL_ARRAY_RELEASE(&state->allocator, &all->parked_tallies);
    keel_map_release(&all->parked_by_name, &state->allocator);
}

keel_status keel_properties_trim(keel_state *state)
{
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        /* The next sample builds them again. */
        keel_storage_release_ranks(storage);
        if (!storage->observers.count)
            KEEL_ARRAY_RELEASE(&state->allocator, &storage->observers);
        KEEL_TRY(keel_storage_trim_dirty(storage));
    }
    for (keel_system_state *system = keel_systems_newest(state); system; system = system->next)
        for (size_t i = 0; i < system->contexts.count; i++)
            KEEL_ARRAY_RELEASE(&state->allocator, &system->contexts.items[i]->journal.notes);
    keel_properties *all = keel_properties_of(state);
    if (!all)
        return KEEL_OK;
    release_parked(state, all);
    KEEL_TRY(trim_observers(&all->indexes));
    KEEL_TRY(trim_observers(&all->watches));
    return trim_index_list(all, &state->allocator);
}
