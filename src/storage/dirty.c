/* The ring of dirty rows. */
#include "base/invariant.h"
#include "storage/storage.h"

/* Keeps as many of the latest rows as fit. */
static keel_status resize(keel_storage *storage, size_t capacity)
{
    keel_dirty_rows *dirty = &storage->dirty;
    keel_entity *ring = KEEL_NEW(storage->allocator, keel_entity, capacity);
    if (!ring)
        return KEEL_ERROR_MEMORY;
    if (dirty->count - dirty->listed_from > capacity)
        dirty->listed_from = dirty->count - capacity;
    for (uint64_t number = dirty->listed_from; number < dirty->count; number++)
        ring[number & (capacity - 1)] = keel_dirty_at(dirty, number);
    KEEL_FREE(storage->allocator, keel_entity, dirty->ring, dirty->capacity);
    dirty->ring = ring;
    dirty->capacity = capacity;
    return KEEL_OK;
}

keel_status keel_storage_follow_dirty(keel_storage *storage)
{
    storage->dirty.value_observers++;
    if (!storage->size) /* A tag has no value to change. */
        return KEEL_OK;
    if (!storage->modified.rows) {
        KEEL_TRY(keel_stamps_resize(&storage->modified, storage->allocator, storage->count,
                                    storage->capacity));
        storage->stamps_hidden = true;
    }
    return storage->dirty.ring ? KEEL_OK : resize(storage, KEEL_LEAST_DIRTY_RING);
}

void keel_storage_unfollow_dirty(keel_storage *storage)
{
    if (--storage->dirty.value_observers)
        return;
    KEEL_FREE(storage->allocator, keel_entity, storage->dirty.ring, storage->dirty.capacity);
    storage->dirty = (keel_dirty_rows){0};
    if (storage->stamps_hidden)
        keel_stamps_release(&storage->modified, storage->allocator);
    storage->stamps_hidden = false;
}

size_t keel_storage_few_dirty(const keel_storage *storage)
{
    size_t share = storage->count / KEEL_ROWS_PER_DIRTY_ROW;
    return share > KEEL_LEAST_DIRTY_RING ? share : KEEL_LEAST_DIRTY_RING;
}

void keel_storage_mark_dirty(keel_storage *storage, keel_entity entity)
{
    keel_dirty_rows *dirty = &storage->dirty;
    KEEL_ASSERT(dirty->ring);
    if (dirty->count - dirty->listed_from == dirty->capacity) {
        bool grows = dirty->listed_from >= dirty->synced &&
                     dirty->capacity < keel_storage_few_dirty(storage);
        /* If the ring cannot grow, observers read the stamps, which gives the same results. */
        if (!grows || resize(storage, 2 * dirty->capacity) != KEEL_OK)
            dirty->listed_from++;
    }
    dirty->ring[dirty->count++ & (dirty->capacity - 1)] = entity;
}

void keel_storage_mark_many_dirty(keel_storage *storage)
{
    keel_dirty_rows *dirty = &storage->dirty;
    if (dirty->ring)
        dirty->listed_from = dirty->loops_until = ++dirty->count;
}

keel_status keel_storage_trim_dirty(keel_storage *storage)
{
    return storage->dirty.capacity > KEEL_LEAST_DIRTY_RING ? resize(storage, KEEL_LEAST_DIRTY_RING)
                                                           : KEEL_OK;
}
