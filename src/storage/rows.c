/* Inserting, overwriting, removing and sorting rows, with all that follows. */
#include "storage/rows.h"

#include "base/error.h"
#include "base/sort.h"
#include "storage/group.h"
#include "storage/swap.h"

keel_status keel_rows_reserve(keel_storage *storage, size_t rows, keel_new_component *parts,
                              size_t count)
{
    uintptr_t old = (uintptr_t)storage->values;
    KEEL_TRY(keel_storage_grow(storage, storage->count + rows));
    for (size_t i = 0; old != (uintptr_t)storage->values && i < count; i++) {
        size_t offset = (uintptr_t)parts[i].data - old;
        if (parts[i].data && offset < (size_t)storage->count * storage->size)
            parts[i].data = storage->values + offset;
    }
    return KEEL_OK;
}

keel_status keel_rows_prepare_insert(keel_storage *storage, uint32_t index,
                                     keel_new_component *parts, size_t count)
{
    if (keel_storage_has_room(storage, index))
        return KEEL_OK;
    KEEL_TRY(keel_storage_add_page(storage, index));
    return keel_rows_reserve(storage, 1, parts, count);
}

void keel_rows_notify_observers(keel_storage *storage, keel_entity entity, uint64_t tick)
{
    for (size_t i = 0; i < storage->observers.count; i++)
        storage->observers.items[i]->changed(storage->observers.items[i], storage, entity, tick);
}

keel_status keel_rows_sync_observers(keel_storage *storage, uint64_t tick)
{
    for (size_t i = 0; i < storage->observers.count; i++)
        KEEL_TRY(storage->observers.items[i]->sync(storage->observers.items[i], storage, tick));
    return KEEL_OK;
}

void keel_rows_announce(keel_storage *storage, keel_entity entity, uint64_t tick)
{
    uint32_t row = storage->count - 1;
    if (storage->inserted.rows)
        keel_stamps_set(&storage->inserted, row, tick);
    if (storage->modified.rows)
        storage->modified.rows[row] = 0;
    if (storage->hooks.on_insert)
        storage->hooks.on_insert(storage->hooks.user, entity, keel_storage_value(storage, row));
    if (storage->groups.count)
        keel_groups_after_insert(storage, entity);
    keel_rows_notify_observers(storage, entity, tick);
}

void keel_rows_insert(keel_storage *storage, keel_entity entity, const void *data, uint64_t tick)
{
    keel_storage_push(storage, entity, data);
    keel_rows_announce(storage, entity, tick);
}

void keel_rows_overwrite(keel_storage *storage, uint32_t row, const void *data, uint64_t tick)
{
    unsigned char *value = keel_storage_value(storage, row);
    if (data != value) {
        if (storage->hooks.destroy)
            storage->hooks.destroy(storage->hooks.user, value);
        keel_storage_fill(storage, value, data);
    }
    if (keel_storage_tracks_modified(storage))
        keel_stamps_set(&storage->modified, row, tick);
}

keel_status keel_rows_prepare_remove(keel_storage *storage, size_t count)
{
    if (storage->removed.readers.count)
        KEEL_TRY(keel_channel_reserve(&storage->removed, storage->allocator, count));
    if (storage->deleted.readers.count)
        KEEL_TRY(keel_channel_reserve(&storage->deleted, storage->allocator, count));
    return KEEL_OK;
}

void keel_rows_remove(keel_storage *storage, keel_entity entity, unsigned how, uint64_t tick)
{
    const keel_hooks_desc *hooks = &storage->hooks;
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (storage->groups.count)
        row = keel_groups_before_remove(storage, row);
    unsigned char *value = keel_storage_value(storage, row);
    if (hooks->on_remove)
        hooks->on_remove(hooks->user, entity, value);
    if (storage->removed.readers.count)
        keel_channel_append(&storage->removed, &entity, value, 1);
    if (!(how & KEEL_ROWS_TAKEN)) {
        if (storage->deleted.readers.count)
            keel_channel_append(&storage->deleted, &entity, value, 1);
        else if (hooks->destroy)
            hooks->destroy(hooks->user, value);
    }
    uint32_t last = storage->count - 1;
    if (storage->inserted.rows)
        keel_stamps_set(&storage->inserted, row, storage->inserted.rows[last]);
    if (storage->modified.rows)
        keel_stamps_set(&storage->modified, row, storage->modified.rows[last]);
    keel_storage_pop(storage, entity, row);
    if (storage->excluding_groups && !(how & KEEL_ROWS_STRIPPING))
        keel_groups_after_remove(storage, entity);
    keel_rows_notify_observers(storage, entity, tick);
}

typedef struct row_order {
    const keel_storage *storage;
    keel_compare_fn compare;
    void *user;
} row_order;

static bool row_is_before(const void *user, uint32_t a, uint32_t b)
{
    const row_order *order = user;
    return order->compare(order->user, keel_storage_value(order->storage, a),
                          keel_storage_value(order->storage, b)) < 0;
}

keel_status keel_rows_sort(keel_storage *by, keel_storage *const *storages, size_t storage_count,
                           uint32_t count, keel_compare_fn compare, void *user)
{
    uint32_t *sources = KEEL_NEW(by->allocator, uint32_t, 2 * (size_t)count);
    if (!sources)
        return KEEL_ERROR_MEMORY;
    for (uint32_t row = 0; row < count; row++)
        sources[row] = row;
    keel_sort(sources, sources + count, count, row_is_before, &(row_order){by, compare, user});
    /* Walks each cycle of the permutation, carrying its first row along. */
    for (uint32_t start = 0; start < count; start++) {
        uint32_t row = start;
        while (sources[row] != start && sources[row] != row) {
            uint32_t source = sources[row];
            for (size_t i = 0; i < storage_count; i++)
                keel_storage_swap(storages[i], row, source);
            sources[row] = row;
            row = source;
        }
        sources[row] = row;
    }
    for (size_t i = 0; i < storage_count; i++)
        storages[i]->keep_order = true;
    KEEL_FREE(by->allocator, uint32_t, sources, 2 * (size_t)count);
    return KEEL_OK;
}
