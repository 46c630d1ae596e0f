/* Changing a storage's rows with all that follows: stamps, logs, hooks, groups and observers.
 * What can fail is apart from what changes, so that callers can make several changes as one. */
#ifndef KEEL_SRC_STORAGE_ROWS_H
#define KEEL_SRC_STORAGE_ROWS_H

#include "storage/storage.h"

/* A component to be. */
typedef struct keel_new_component {
    keel_storage *storage;
    const void *data; /* Null for the default. */
} keel_new_component;

/* Makes room for `rows` more rows, or for one of this entity index. `parts` are what will be copied
 * into this storage or others: the data of any that lies in this one is kept pointing there. */
keel_status keel_rows_reserve(keel_storage *storage, size_t rows, keel_new_component *parts,
                              size_t count);
keel_status keel_rows_prepare_insert(keel_storage *storage, uint32_t index,
                                     keel_new_component *parts, size_t count);
void keel_rows_insert(keel_storage *storage, keel_entity entity, const void *data, uint64_t tick);

/* What follows from the row of `entity` having been appended, for callers that append in bulk. */
void keel_rows_announce(keel_storage *storage, keel_entity entity, uint64_t tick);

/* Destroys the old value, and flags the row for users. It leaves telling the observers to the
 * caller. */
void keel_rows_overwrite(keel_storage *storage, uint32_t row, const void *data, uint64_t tick);
void keel_rows_notify_observers(keel_storage *storage, keel_entity entity, uint64_t tick);

keel_status keel_rows_sync_observers(keel_storage *storage, uint64_t tick);

/* Makes room in the logs for `count` removals. */
keel_status keel_rows_prepare_remove(keel_storage *storage, size_t count);

enum {
    KEEL_ROWS_TAKEN = 1, /* The caller has the value now: it is neither destroyed nor logged. */
    /* The entity is losing every component, so it enters no group on the way. Row order then does
     * not depend on which goes first. */
    KEEL_ROWS_STRIPPING = 2
};

/* The entity has a row. `how` holds the bits above. */
void keel_rows_remove(keel_storage *storage, keel_entity entity, unsigned how, uint64_t tick);

/* Sorts the first `count` rows of `by`, and moves the rows of `storages`, which include it, alike.
 */
keel_status keel_rows_sort(keel_storage *by, keel_storage *const *storages, size_t storage_count,
                           uint32_t count, keel_compare_fn compare, void *user);

#endif
