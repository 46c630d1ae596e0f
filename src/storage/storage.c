/* Creating and destroying a storage, and resizing its columns. */
#include "storage/storage.h"

#include "base/error.h"
#include "storage/derived.h"
#include "storage/group.h"
#include "storage/ties.h"

keel_storage *keel_storage_create(const keel_type_record *record, const keel_allocator *allocator)
{
    keel_storage *storage = KEEL_NEW(allocator, keel_storage, 1);
    if (!storage)
        return NULL;
    storage->record = record;
    storage->type = &record->type;
    storage->size = (uint32_t)record->type.size;
    storage->hooks = record->hooks;
    bool moves = keel_hooks_move(&storage->hooks);
    if (moves &&
        !(storage->spare = keel_allocate(allocator, 2, storage->size, record->type.align))) {
        KEEL_FREE(allocator, keel_storage, storage, 1);
        return NULL;
    }
    storage->size_class = storage->size <= KEEL_SMALL_VALUE && storage->size % 4 == 0 && !moves
                              ? (keel_size_class)(storage->size / 4)
                              : KEEL_SIZE_CLASS_ANY;
    storage->allocator = allocator;
    storage->is_paged_component = record->type.role == KEEL_ROLE_COMPONENT;
    storage->events = (keel_channel){
        .size = storage->size, .align = keel_storage_align(storage), .hooks = &storage->hooks};
    storage->deleted = storage->events;
    storage->disposal = &storage->hooks;
    storage->removed.align = KEEL_CACHE_LINE;
    keel_storage_refresh(storage);
    keel_type_hold(record);
    return storage;
}

void keel_storage_destroy(keel_storage *storage)
{
    const keel_allocator *allocator = storage->allocator;
    const keel_hooks_desc *bound = &storage->hooks.bound;
    for (size_t row = 0; (storage->features & KEEL_FEATURE_HOOKS) && row < storage->count; row++) {
        if (bound->on_remove)
            bound->on_remove(bound->user, storage->entities[row], keel_storage_value(storage, row));
        keel_values_destroy(&storage->hooks, keel_storage_value(storage, row), 1, storage->size);
    }
    if (storage->tie_data)
        storage->ties->destroy(storage);
    keel_channel_release(&storage->events, allocator);
    keel_channel_release(&storage->removed, allocator);
    keel_channel_release(&storage->deleted, allocator);
    keel_stamps_release(&storage->inserted, allocator);
    keel_stamps_release(&storage->modified, allocator);
    keel_storage_release_sparse(storage);
    KEEL_ARRAY_RELEASE(allocator, &storage->groups);
    keel_storage_release_ranks(storage);
    KEEL_ARRAY_RELEASE(allocator, &storage->observers);
    size_t align = keel_storage_align(storage);
    keel_release(allocator, storage->entities, storage->entity_capacity, sizeof(keel_entity),
                 KEEL_CACHE_LINE);
    keel_release(allocator, storage->values, storage->value_capacity, storage->size, align);
    keel_release(allocator, storage->defaults, 1, storage->size, align);
    keel_release(allocator, storage->spare, 2, storage->size, storage->type->align);
    KEEL_FREE(allocator, keel_sources, storage->sources, 1);
    keel_type_unhold(storage->record);
    KEEL_FREE(allocator, keel_storage, storage, 1);
}

unsigned keel_storage_features(const keel_storage *storage)
{
    const keel_hooks *hooks = &storage->hooks;
    bool hooked = KEEL_HAS_HOOK(hooks, destroy) || hooks->bound.on_insert || hooks->bound.on_remove;
    bool logs = storage->removed.readers.count || storage->deleted.readers.count;
    return (storage->inserted.rows || storage->modified.rows ? KEEL_FEATURE_STAMPS : 0U) |
           (storage->placement ? KEEL_FEATURE_ARRANGED : 0U) |
           (storage->groups.count ? KEEL_FEATURE_GROUPS : 0U) | (logs ? KEEL_FEATURE_LOGS : 0U) |
           (hooked ? KEEL_FEATURE_HOOKS : 0U) |
           (keel_hooks_move(hooks) ? KEEL_FEATURE_MOVES | KEEL_FEATURE_HOOKS : 0U) |
           (storage->observers.count ? KEEL_FEATURE_OBSERVERS : 0U) |
           (storage->turnover ? KEEL_FEATURE_TURNOVER : 0U) |
           (storage->ranks.ranks ? KEEL_FEATURE_RANKS : 0U) |
           (keel_storage_is_hashed(storage) ? KEEL_FEATURE_HASHED : 0U) |
           (storage->record->ordinary ? 0U : KEEL_FEATURE_UNUSUAL);
}

void keel_storage_refresh(keel_storage *storage)
{
    const keel_group *group = storage->groups.count == 1 ? storage->groups.items[0] : NULL;
    bool is_pair = group && group->owned_count == 2 && group->type_count == 2;
    storage->partner = is_pair ? group->storages[group->storages[0] == storage] : NULL;
    storage->features = keel_storage_features(storage);
    storage->shape++;
}

void keel_storage_make_value(const keel_storage *storage, unsigned char *to, const void *data)
{
    const keel_hooks_desc *own = storage->hooks.own;
    if (data)
        own->move(own->user, to, (void *)data);
    else
        keel_value_construct(storage->type, storage->defaults, to);
}

void keel_storage_fill_many(const keel_storage *storage, const void *data, size_t count)
{
    unsigned char *to = keel_storage_value(storage, storage->count);
    if (data && !(storage->features & KEEL_FEATURE_MOVES)) {
        memcpy(to, data, count * storage->size);
        return;
    }
    for (size_t at = 0; at < count * storage->size; at += storage->size)
        keel_storage_make_value(storage, to + at, data ? (const unsigned char *)data + at : NULL);
}

void keel_storage_swap_by_hook(const keel_storage *storage, uint32_t a, uint32_t b)
{
    const keel_hooks_desc *own = storage->hooks.own;
    unsigned char *first = keel_storage_value(storage, a), *second = keel_storage_value(storage, b);
    keel_values_relocate_by_hook(own, storage->spare, first, 1, storage->size);
    keel_values_relocate_by_hook(own, first, second, 1, storage->size);
    keel_values_relocate_by_hook(own, second, storage->spare, 1, storage->size);
}

/* An allocator's `resize` copies bytes, so values with a move hook need a new block. */
static unsigned char *resize_values(const keel_storage *storage, size_t rows)
{
    const keel_allocator *allocator = storage->allocator;
    size_t size = storage->size, align = keel_storage_align(storage);
    if (!(storage->features & KEEL_FEATURE_MOVES))
        return keel_resize(allocator, storage->values, storage->value_capacity, rows, size, align);
    unsigned char *values = keel_allocate(allocator, rows, size, align);
    if (!values)
        return NULL;
    keel_values_relocate(&storage->hooks, values, storage->values, storage->count, size);
    keel_release(allocator, storage->values, storage->value_capacity, size, align);
    return values;
}

/* Each column keeps its own size, and `capacity` never exceeds the smallest, so a failure halfway
 * leaves the storage valid. */
keel_status keel_storage_set_capacity(keel_storage *storage, size_t rows)
{
    const keel_allocator *allocator = storage->allocator;
    if (rows > KEEL_MAX_ENTITIES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu rows of '%s' would pass the limit of %d", rows,
                         storage->type->name, KEEL_MAX_ENTITIES);
    KEEL_TRY(keel_storage_reserve_sparse(storage, rows));
    storage->shape++;
    if (rows < storage->capacity)
        storage->capacity = (uint32_t)rows;
    keel_entity *entities = keel_resize(allocator, storage->entities, storage->entity_capacity,
                                        rows, sizeof(keel_entity), KEEL_CACHE_LINE);
    if (!entities)
        return KEEL_ERROR_MEMORY;
    storage->entities = entities;
    storage->entity_capacity = rows;
    if (storage->inserted.rows)
        KEEL_TRY(keel_stamps_resize(&storage->inserted, allocator, storage->count, rows));
    if (storage->modified.rows)
        KEEL_TRY(keel_stamps_resize(&storage->modified, allocator, storage->count, rows));
    /* Last, so that pointers to values outlive a failure. */
    unsigned char *values = resize_values(storage, rows);
    if (!values)
        return KEEL_ERROR_MEMORY;
    storage->values = values;
    storage->value_capacity = rows;
    storage->capacity = (uint32_t)rows;
    return KEEL_OK;
}

keel_status keel_storage_grow(keel_storage *storage, size_t rows)
{
    if (rows <= storage->capacity)
        return KEEL_OK;
    size_t grown = (size_t)storage->capacity * 2;
    if (!grown && !keel_type_is_single(storage->type))
        grown = KEEL_CACHE_LINE /
                (storage->size > sizeof(keel_entity) ? storage->size : sizeof(keel_entity));
    if (grown > KEEL_MAX_ENTITIES)
        grown = KEEL_MAX_ENTITIES;
    return keel_storage_set_capacity(storage, grown > rows ? grown : rows);
}
