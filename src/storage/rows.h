/* The one path by which a storage gains and loses rows, with all that follows: stamps, logs, hooks,
 * groups, archetypes and observers. sized.h and lists.h are faster forms of it for common cases.
 *
 * The functions that can fail are separate from those that change rows, so that callers can make
 * several changes as one. Hooks and observers run inside the changes, so the caller's context must
 * be suspended. */
#ifndef KEEL_SRC_STORAGE_ROWS_H
#define KEEL_SRC_STORAGE_ROWS_H

#include "base/invariant.h"
#include "storage/archetypes.h"
#include "storage/group.h"

/* ---- Making room ---- */

/* A component that is about to be inserted. */
typedef struct keel_new_component {
    keel_storage *storage;
    const void *data; /* Null for the default. */
} keel_new_component;

/* Makes room for `rows` more rows, or for one of this entity index. `parts` are what will be copied
 * into this storage or others: if the `data` of one points into this storage's column, it is
 * updated when the column moves. */
keel_status keel_rows_reserve(keel_storage *storage, size_t rows, keel_new_component *parts,
                              size_t count);
keel_status keel_rows_prepare_insert(keel_storage *storage, uint32_t index,
                                     keel_new_component *parts, size_t count);

/* Makes room in the logs for `count` removals. */
keel_status keel_rows_prepare_remove(keel_storage *storage, size_t count);

/* ---- One row ---- */

/* Bits that say how a row comes or goes. */
enum {
    /* The value is neither destroyed nor logged. The caller has its bytes; or, if its type has a
     * move hook, must move or destroy it at keel_rows_taken_value() before taking another. */
    KEEL_ROWS_TAKEN = 1,
    /* The entity is being spawned, or is losing every component. In the second case it enters no
     * group on the way, so that row order does not depend on which component goes first. */
    KEEL_ROWS_WHOLE_ENTITY = 2
};

/* With only these features, a row comes and goes without a call. */
#define KEEL_FEATURES_INLINE (KEEL_FEATURE_ARRANGED | KEEL_FEATURE_UNUSUAL)

/* The long paths of the two functions below. */
void keel_rows_finish_add(keel_storage *storage, keel_entity entity, unsigned how, uint64_t tick);
uint32_t keel_rows_begin_remove(keel_storage *storage, keel_entity entity, uint32_t row,
                                unsigned how);
void keel_rows_remove_slowly(keel_storage *storage, keel_entity entity, uint32_t row, unsigned how,
                             uint64_t tick);
void keel_rows_finish_remove(keel_storage *storage, keel_entity entity, unsigned how,
                             uint64_t tick);

KEEL_INLINE_ void keel_rows_count_change(keel_storage *storage, keel_entity entity,
                                         unsigned features, unsigned how)
{
    storage->shape++;
    storage->changes++;
    if (!(how & KEEL_ROWS_WHOLE_ENTITY))
        storage->toggles++;
    if (features & KEEL_FEATURE_ARRANGED)
        keel_placement_note(storage->placement, keel_entity_index(entity));
}

/* These start to fetch what a change will touch; the second reads what the first fetches. They are
 * always inlined, as gcc drops a call that only prefetches. */
KEEL_INLINE_ void keel_rows_fetch_entry(const keel_storage *storage, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    if (index >> KEEL_PAGE_SHIFT < storage->pages.count)
        __builtin_prefetch(keel_page_entry(storage->pages.items, index), 1);
}

/* Returns the row of a live entity, or KEEL_NO_ROW. */
KEEL_INLINE_ uint32_t keel_rows_fetch_row(const keel_storage *storage, keel_entity entity)
{
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (row == KEEL_NO_ROW)
        return row;
    __builtin_prefetch(&storage->entities[row], 1);
    __builtin_prefetch(keel_storage_value(storage, row), 1);
    return row;
}

/* The same two steps for what an arranged storage notes of a change. */
KEEL_INLINE_ void keel_rows_fetch_seat(const keel_archetypes *all, keel_entity entity)
{
    if (keel_entity_index(entity) < all->seats.count)
        __builtin_prefetch(&all->seats.items[keel_entity_index(entity)]);
}

KEEL_INLINE_ void keel_rows_fetch_block(const keel_placement *placement, keel_entity entity)
{
    uint32_t seat = keel_seat_of(placement->all, keel_entity_index(entity));
    __builtin_prefetch(&placement->blocks.items[seat >> KEEL_BLOCK_SHIFT], 1);
}

/* The first step of both prefetches, and then the second step of both, for a storage with these
 * features. */
KEEL_INLINE_ void keel_rows_fetch_far(const keel_storage *storage, unsigned features,
                                      keel_entity entity)
{
    keel_rows_fetch_entry(storage, entity);
    if (features & KEEL_FEATURE_ARRANGED)
        keel_rows_fetch_seat(storage->placement->all, entity);
}

KEEL_INLINE_ uint32_t keel_rows_fetch_near(const keel_storage *storage, unsigned features,
                                           keel_entity entity)
{
    if (features & KEEL_FEATURE_ARRANGED)
        keel_rows_fetch_block(storage->placement, entity);
    return keel_rows_fetch_row(storage, entity);
}

/* Where the value of the next row goes. The storage has room. */
static inline unsigned char *keel_rows_next_value(const keel_storage *storage)
{
    return keel_storage_value(storage, storage->count);
}

static inline unsigned char *keel_rows_taken_value(const keel_storage *storage)
{
    return storage->spare + storage->size;
}

/* The part of keel_rows_add() that every storage needs. It fills the entry only if `paged`. */
KEEL_INLINE_ void keel_rows_append(keel_storage *storage, unsigned features, bool paged,
                                   keel_entity entity, unsigned how)
{
    KEEL_ASSERT(storage->count < storage->capacity);
    KEEL_ASSERT(keel_storage_is_hashed(storage) ||
                keel_storage_has_page(storage, keel_entity_index(entity)));
    KEEL_ASSERT(keel_storage_row_of_live(storage, entity) == KEEL_NO_ROW);
    uint32_t row = storage->count;
    if (paged)
        keel_storage_set_paged_row(storage, entity, row);
    storage->entities[row] = entity;
    keel_storage_extend_streak(storage, row, entity);
    storage->count = row + 1;
    keel_rows_count_change(storage, entity, features, how);
}

/* Appends the row of an entity that has none, whose value is in place already. `features` are the
 * storage's: a caller that knows them to be none gets a short path that saves no registers. */
KEEL_INLINE_ void keel_rows_add(keel_storage *storage, unsigned features, keel_entity entity,
                                unsigned how, uint64_t tick)
{
    KEEL_ASSERT(features == storage->features);
    bool is_inline = !(features & ~(unsigned)KEEL_FEATURES_INLINE);
    keel_rows_append(storage, features, is_inline, entity, how);
    if (!is_inline)
        keel_rows_finish_add(storage, entity, how, tick);
}

/* Moves the last row into the row of an entity that is leaving. The caller moves the value. */
KEEL_INLINE_ void keel_rows_close_gap(keel_storage *storage, unsigned features, bool hashed,
                                      keel_entity entity, uint32_t row, unsigned how)
{
    uint32_t last = storage->count - 1;
    keel_entity moved = storage->entities[last];
    storage->entities[row] = moved;
    if (hashed) {
        keel_storage_set_hashed_row(storage, moved, row);
        keel_storage_set_hashed_row(storage, entity, KEEL_NO_ROW);
    } else {
        keel_storage_set_paged_row(storage, moved, row);
        keel_storage_set_paged_row(storage, entity, KEEL_NO_ROW);
    }
    keel_storage_cut_streak(storage, row);
    storage->count = last;
    keel_rows_count_change(storage, entity, features, how);
}

/* Removes an entity's row, which the last row fills. The logs have room. */
KEEL_INLINE_ void keel_rows_remove(keel_storage *storage, unsigned features, keel_entity entity,
                                   uint32_t row, unsigned how, uint64_t tick)
{
    KEEL_ASSERT(features == storage->features);
    KEEL_ASSERT(row < storage->count && storage->entities[row].bits == entity.bits);
    if (features & ~(unsigned)KEEL_FEATURES_INLINE) {
        if (features & (KEEL_FEATURE_HASHED | KEEL_FEATURE_MOVES)) {
            keel_rows_remove_slowly(storage, entity, row, how, tick);
            return;
        }
        row = keel_rows_begin_remove(storage, entity, row, how);
    }
    keel_value_copy(keel_storage_value(storage, row),
                    keel_storage_value(storage, storage->count - 1), storage->size);
    keel_rows_close_gap(storage, features, false, entity, row, how);
    if (features &
        (KEEL_FEATURE_GROUPS | KEEL_FEATURE_OBSERVERS | KEEL_FEATURE_RANKS | KEEL_FEATURE_TURNOVER))
        keel_rows_finish_remove(storage, entity, how, tick);
}

/* Destroys the old value, and flags the row for users. It leaves telling the observers to the
 * caller. */
void keel_rows_overwrite(keel_storage *storage, uint32_t row, const void *data, uint64_t tick);
void keel_rows_notify_observers(keel_storage *storage, keel_entity entity, uint64_t tick);

keel_status keel_rows_sync_observers(keel_storage *storage, uint64_t tick,
                                     const keel_parallel *parallel);

/* ---- Many rows ---- */

typedef enum keel_row_op {
    KEEL_ROW_SPAWN, /* The entity is new. */
    KEEL_ROW_SET,   /* Inserts or overwrites. */
    KEEL_ROW_DELETE,
    KEEL_ROW_DESPAWN /* Like the one before, it does nothing if there is no row. */
} keel_row_op;

typedef struct keel_row_change {
    keel_entity entity; /* Alive at its turn. */
    const void *data;   /* Null for the default. */
    keel_row_op op;
} keel_row_change;

/* Applies changes in order. The storage and its logs have room for them. Returns how many
 * overwrote a value. */
size_t keel_rows_apply(keel_storage *storage, const keel_row_change *changes, size_t count,
                       uint64_t tick);

/* Appends the rows of new entities, whose values are in place already. */
void keel_rows_add_many(keel_storage *storage, const keel_entity *entities, size_t count,
                        uint64_t tick);

/* Makes the rows those of `entities`, which have room and pages, and leaves their values to the
 * caller. It is for a restore, so it calls no hook or observer, and updates no stamp, log, group or
 * archetype. */
void keel_rows_replace(keel_storage *storage, const keel_entity *entities, size_t count);

/* Sorts the first `count` rows of `by`, and moves the rows of `storages`, which include it, alike.
 */
keel_status keel_rows_sort(keel_storage *by, keel_storage *const *storages, size_t storage_count,
                           uint32_t count, keel_compare_fn compare, void *user);

#endif
