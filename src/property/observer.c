/* Attaching value observers to their storages, and the world's extension that lists the
 * observers. */
#include "property/observer.h"

#include "property/trim.h"
#include "property/watch.h"
#include "storage/derived.h"

static void destroy_properties(keel_state *state)
{
    keel_properties *all = keel_properties_of(state);
    const keel_allocator *allocator = &state->allocator;
    for (size_t i = 0; i < all->tallies.count; i++)
        keel_tally_free(all->tallies.items[i]);
    keel_value_observers *lists[] = {&all->indexes, &all->watches};
    for (size_t i = 0; i < 2; i++) {
        while (lists[i]->count)
            keel_value_observer_end(lists[i]->items[--lists[i]->count]);
        KEEL_ARRAY_RELEASE(allocator, lists[i]);
    }
    KEEL_ARRAY_RELEASE(allocator, &all->tallies);
    KEEL_ARRAY_RELEASE(allocator, &all->parked);
    KEEL_ARRAY_RELEASE(allocator, &all->parked_tallies);
    KEEL_ARRAY_RELEASE(allocator, &all->parked_changes);
    keel_map_release(&all->indexes_by_anchor, allocator);
    keel_map_release(&all->watches_by_property, allocator);
    keel_map_release(&all->tallies_by_name, allocator);
    keel_map_release(&all->parked_by_name, allocator);
    KEEL_FREE(allocator, keel_properties, all, 1);
    state->extensions[KEEL_EXTENSION_PROPERTIES] = (keel_extension){0};
}

keel_properties *keel_properties_need(keel_state *state)
{
    keel_extension *slot = &state->extensions[KEEL_EXTENSION_PROPERTIES];
    if (slot->data)
        return slot->data;
    keel_properties *all = KEEL_NEW(&state->allocator, keel_properties, 1);
    if (all)
        *slot = (keel_extension){all, destroy_properties, keel_watches_own_values,
                                 keel_properties_survey};
    return all;
}

keel_status keel_value_observer_add_read(keel_value_observer *observer, keel_storage *storage)
{
    for (size_t i = 0; i < keel_storage_stored_count(storage); i++)
        if (!KEEL_ARRAY_PUSH(&observer->state->allocator, &observer->access.reads,
                             keel_storage_stored(storage, i)->resource))
            return KEEL_ERROR_MEMORY;
    observer->state->access_version++;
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

bool keel_value_observer_is_owned_by(const keel_value_observer *observer, const keel_ctx *ctx)
{
    bool owned = ctx->mode == KEEL_MODE_ALL;
    for (size_t i = 0; !owned && i < observer->sources.count; i++)
        owned =
            keel_bitset_has(&ctx->declared->writes, observer->sources.items[i].storage->resource);
    return owned;
}

void keel_value_observer_reset(keel_value_observer *observer)
{
    observer->since = 0;
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        source->synced = source->seen = source->storage->dirty.count;
        source->restored.count = 0;
    }
    observer->class->rebuild(observer);
}

static void on_change(keel_storage_observer *source, keel_storage *storage, keel_entity entity,
                      uint64_t tick)
{
    (void)storage, (void)tick;
    keel_value_observer_notify(keel_source_owner(source), entity);
}

static void on_hidden_or_shown(keel_storage_observer *source, keel_entity entity)
{
    keel_value_observer_notify(keel_source_owner(source), entity);
}

static keel_status on_sync(keel_storage_observer *source, uint64_t tick,
                           const keel_parallel *parallel)
{
    return keel_value_observer_sync(keel_source_owner(source), tick, parallel);
}

static keel_status attach(keel_value_observer *observer, keel_source *source)
{
    keel_storage *storage = source->storage;
    source->owner = observer;
    source->observer = (keel_storage_observer){.changed = on_change,
                                               .sync = on_sync,
                                               .changed_in_slice = observer->class->visit_in_slice,
                                               .replay = observer->class->replay,
                                               .access = &observer->access};
    if (observer->class->skips_hidden)
        source->observer.hidden_or_shown = on_hidden_or_shown;
    source->synced = source->seen = storage->dirty.count;
    observer->unsynced |= storage->size && storage->count;
    KEEL_TRY(keel_storage_follow_dirty(storage));
    KEEL_TRY(keel_state_observe(observer->state, storage));
    KEEL_TRY(keel_storage_add_observer(storage, &source->observer));
    keel_storage_refresh(storage);
    return KEEL_OK;
}

keel_status keel_value_observer_start(keel_value_observer *observer)
{
    for (size_t i = 0; i < observer->sources.count; i++)
        KEEL_TRY(attach(observer, &observer->sources.items[i]));
    return KEEL_OK;
}

void keel_value_observer_end(keel_value_observer *observer)
{
    keel_state *state = observer->state;
    for (size_t i = 0; i < observer->sources.count && observer->sources.items[i].owner; i++) {
        keel_source *source = &observer->sources.items[i];
        keel_storage_remove_observer(source->storage, &source->observer);
        keel_storage_unfollow_dirty(source->storage);
        keel_storage_refresh(source->storage);
        keel_state_unobserve(state, source->storage);
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &observer->sources);
    KEEL_ARRAY_RELEASE(&state->allocator, &observer->access.reads);
    KEEL_ARRAY_RELEASE(&state->allocator, &observer->order);
    observer->class->destroy(observer);
    state->access_version++;
}
