/* Inserting, overwriting and removing rows, with all that follows. */
#include "storage/rows.h"

#include "storage/sized.h"
#include "storage/turnover.h"

enum {
    LOOKAHEAD = 8 /* Changes between fetching an entry, fetching its row, and using them. */
};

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

keel_status keel_rows_sync_observers(keel_storage *storage, uint64_t tick,
                                     const keel_parallel *parallel)
{
    storage->dirty.synced = storage->dirty.count;
    for (size_t i = 0; i < storage->observers.count; i++)
        KEEL_TRY(storage->observers.items[i]->sync(storage->observers.items[i], tick, parallel));
    return KEEL_OK;
}

static inline void notify_of_row(const keel_storage *storage, keel_entity entity, bool gained,
                                 unsigned how)
{
    for (size_t i = 0; i < storage->observers.count; i++) {
        keel_storage_observer *observer = storage->observers.items[i];
        if (observer->gained_or_losing)
            observer->gained_or_losing(observer, storage, entity, gained,
                                       how & KEEL_ROWS_WHOLE_ENTITY);
    }
}

void keel_rows_finish_add(keel_storage *storage, keel_entity entity, unsigned how, uint64_t tick)
{
    uint32_t row = storage->count - 1;
    keel_storage_set_row(storage, entity, row);
    if (storage->inserted.rows)
        keel_stamps_set(&storage->inserted, row, tick);
    if (storage->modified.rows)
        storage->modified.rows[row] = 0;
    if (storage->hooks.bound.on_insert)
        storage->hooks.bound.on_insert(storage->hooks.bound.user, entity,
                                       keel_storage_value(storage, row));
    if (storage->groups.count)
        keel_groups_after_insert(storage, entity);
    if (storage->features & KEEL_FEATURE_RANKS)
        keel_storage_update_ranks(storage, entity);
    if (storage->features & KEEL_FEATURE_TURNOVER)
        keel_turnover_note(storage, entity);
    notify_of_row(storage, entity, true, how);
    keel_rows_notify_observers(storage, entity, tick);
}

static void dispose(const keel_storage *storage, unsigned char *value)
{
    if ((storage->features & KEEL_FEATURE_HOOKS) && KEEL_HAS_HOOK(&storage->hooks, destroy))
        KEEL_CALL_HOOK(storage->disposal, destroy, value);
}

void keel_rows_overwrite(keel_storage *storage, uint32_t row, const void *data, uint64_t tick)
{
    unsigned char *value = keel_storage_value(storage, row);
    if (data != value) {
        dispose(storage, value);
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

uint32_t keel_rows_begin_remove(keel_storage *storage, keel_entity entity, uint32_t row,
                                unsigned how)
{
    const keel_hooks_desc *hooks = &storage->hooks.bound;
    if (storage->groups.count)
        row = keel_groups_before_remove(storage, row);
    if (storage->features == KEEL_FEATURE_GROUPS)
        return row;
    notify_of_row(storage, entity, false, how);
    unsigned char *value = keel_storage_value(storage, row);
    if (hooks->on_remove)
        hooks->on_remove(hooks->user, entity, value);
    if (storage->removed.readers.count)
        keel_channel_append(&storage->removed, &entity, value, 1);
    if (!(how & KEEL_ROWS_TAKEN)) {
        if (storage->deleted.readers.count)
            keel_channel_append(&storage->deleted, &entity, value, 1);
        else
            dispose(storage, value);
    } else if (storage->features & KEEL_FEATURE_MOVES) {
        keel_values_relocate(&storage->hooks, keel_rows_taken_value(storage), value, 1,
                             storage->size);
    }
    uint32_t last = storage->count - 1;
    if (storage->inserted.rows)
        keel_stamps_set(&storage->inserted, row, storage->inserted.rows[last]);
    if (storage->modified.rows)
        keel_stamps_set(&storage->modified, row, storage->modified.rows[last]);
    return row;
}

void keel_rows_finish_remove(keel_storage *storage, keel_entity entity, unsigned how, uint64_t tick)
{
    if (storage->excluding_groups && !(how & KEEL_ROWS_WHOLE_ENTITY))
        keel_groups_after_remove(storage, entity);
    if (storage->features & KEEL_FEATURE_RANKS)
        keel_storage_update_ranks(storage, entity);
    if (storage->features & KEEL_FEATURE_TURNOVER)
        keel_turnover_note(storage, entity);
    keel_rows_notify_observers(storage, entity, tick);
}

void keel_rows_remove_slowly(keel_storage *storage, keel_entity entity, uint32_t row, unsigned how,
                             uint64_t tick)
{
    row = keel_rows_begin_remove(storage, entity, row, how);
    keel_values_relocate(&storage->hooks, keel_storage_value(storage, row),
                         keel_storage_value(storage, storage->count - 1), 1, storage->size);
    keel_rows_close_gap(storage, storage->features, keel_storage_is_hashed(storage), entity, row,
                        how);
    keel_rows_finish_remove(storage, entity, how, tick);
}

KEEL_INLINE_ void fetch_change(const keel_storage *storage, unsigned features,
                               const keel_row_change *change)
{
    if (change->op != KEEL_ROW_SPAWN)
        keel_rows_fetch_near(storage, features, change->entity);
    else if (features & KEEL_FEATURE_ARRANGED)
        keel_rows_fetch_block(storage->placement, change->entity);
}

/* Applies changes until one would overwrite, and returns how many that was. `sized` says that the
 * functions of sized.h serve the storage. */
KEEL_INLINE_ size_t add_and_remove(keel_storage *storage, unsigned features, bool sized,
                                   size_t size, const keel_row_change *changes, size_t count,
                                   uint64_t tick)
{
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOKAHEAD < count)
            keel_rows_fetch_far(storage, features, changes[i + 2 * LOOKAHEAD].entity);
        if (i + LOOKAHEAD < count)
            fetch_change(storage, features, &changes[i + LOOKAHEAD]);
        keel_entity entity = changes[i].entity;
        keel_row_op op = changes[i].op;
        unsigned how = op == KEEL_ROW_SPAWN || op == KEEL_ROW_DESPAWN ? KEEL_ROWS_WHOLE_ENTITY : 0;
        uint32_t row =
            op == KEEL_ROW_SPAWN ? KEEL_NO_ROW : keel_storage_row_of_live(storage, entity);
        if (op >= KEEL_ROW_DELETE) {
            if (row != KEEL_NO_ROW && sized)
                keel_rows_remove_sized(storage, features, size, entity, row, how);
            else if (row != KEEL_NO_ROW)
                keel_rows_remove(storage, features, entity, row, how, tick);
        } else if (row != KEEL_NO_ROW) {
            return i;
        } else if (sized && (changes[i].data || !size)) {
            keel_rows_add_sized(storage, features, size, entity, changes[i].data, how);
        } else {
            keel_storage_fill(storage, keel_rows_next_value(storage), changes[i].data);
            keel_rows_add(storage, features, entity, how, tick);
        }
    }
    return count;
}

#define DEFINE_SIZED(name, size)                                                               \
    static size_t apply_plain_##name(keel_storage *restrict storage,                           \
                                     const keel_row_change *restrict changes, size_t count)    \
    {                                                                                          \
        return add_and_remove(storage, 0, true, size, changes, count, 0);                      \
    }                                                                                          \
    static size_t apply_arranged_##name(keel_storage *storage,                                 \
                                        const keel_row_change *restrict changes, size_t count) \
    {                                                                                          \
        return add_and_remove(storage, KEEL_FEATURE_ARRANGED, true, size, changes, count, 0);  \
    }                                                                                          \
    static void spawn_##name(keel_storage *storage, keel_entity entity, const void *data)      \
    {                                                                                          \
        keel_rows_add_sized(storage, 0, size, entity, data, KEEL_ROWS_WHOLE_ENTITY);           \
    }                                                                                          \
    static bool despawn_##name(keel_storage *storage, keel_entity entity)                      \
    {                                                                                          \
        uint32_t row = keel_storage_paged_row_of_live(storage, entity);                        \
        if (row != KEEL_NO_ROW)                                                                \
            keel_rows_remove_sized(storage, 0, size, entity, row, KEEL_ROWS_WHOLE_ENTITY);     \
        return row != KEEL_NO_ROW;                                                             \
    }
#define APPLIERS(name, size) {apply_plain_##name, apply_arranged_##name},
#define PLAIN_ROWS(name, size) {spawn_##name, despawn_##name},

KEEL_FOR_SIZE_CLASSES(DEFINE_SIZED)

const keel_plain_rows keel_plain_rows_by_size[] = {KEEL_FOR_SIZE_CLASSES(PLAIN_ROWS)};

/* By size, and by whether the storage is arranged. */
static size_t (*const appliers[][2])(keel_storage *, const keel_row_change *,
                                     size_t) = {KEEL_FOR_SIZE_CLASSES(APPLIERS)};

size_t keel_rows_apply(keel_storage *storage, const keel_row_change *changes, size_t count,
                       uint64_t tick)
{
    size_t overwritten = 0;
    for (size_t i = 0; i < count && i < 2 * LOOKAHEAD; i++)
        keel_rows_fetch_far(storage, storage->features, changes[i].entity);
    for (size_t i = 0; i < count && i < LOOKAHEAD; i++)
        keel_rows_fetch_near(storage, storage->features, changes[i].entity);
    for (size_t i = 0; i < count; i++, overwritten++) {
        if (!(storage->features & ~(unsigned)KEEL_FEATURE_ARRANGED))
            i += appliers[storage->size_class][storage->features != 0](storage, changes + i,
                                                                       count - i);
        else
            i += add_and_remove(storage, storage->features, false, storage->size, changes + i,
                                count - i, tick);
        if (i == count)
            break;
        keel_rows_overwrite(storage, keel_storage_row_of_live(storage, changes[i].entity),
                            changes[i].data, tick);
        keel_rows_notify_observers(storage, changes[i].entity, tick);
    }
    return overwritten;
}

void keel_rows_add_many(keel_storage *restrict storage, const keel_entity *restrict entities,
                        size_t count, uint64_t tick)
{
    if (storage->features)
        for (size_t i = 0; i < count; i++)
            keel_rows_add(storage, storage->features, entities[i], KEEL_ROWS_WHOLE_ENTITY, tick);
    else
        for (size_t i = 0; i < count; i++)
            keel_rows_add(storage, 0, entities[i], KEEL_ROWS_WHOLE_ENTITY, tick);
}
