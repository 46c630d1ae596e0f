/* Changing a storage's rows with all that follows: stamps, logs, hooks, groups and watchers.
 * What can fail is apart from what changes, so that callers can make several changes as one. */
#ifndef KEEL_SRC_STORAGE_ROWS_H
#define KEEL_SRC_STORAGE_ROWS_H

#include "storage/storage.h"

/* Makes room for one row of this entity index. `data` is the value to come: if it lies in the
 * storage itself, it is kept pointing there. */
keel_status keel_rows_prepare_insert(keel_storage *storage, uint32_t index, const void **data);
void keel_rows_insert(keel_storage *storage, keel_entity entity, const void *data, uint64_t tick);

/* What follows from the row of `entity` having been appended, for callers that append in bulk. */
void keel_rows_announce(keel_storage *storage, keel_entity entity, uint64_t tick);

/* Destroys the old value, and flags the row. It leaves telling the watchers to the caller. */
void keel_rows_overwrite(keel_storage *storage, uint32_t row, const void *data, uint64_t tick);
void keel_rows_tell_watchers(keel_storage *storage, keel_entity entity, uint64_t tick);

/* Makes room in the logs for `count` removals. */
keel_status keel_rows_prepare_remove(keel_storage *storage, size_t count);

/* The entity has a row. Its value is destroyed or logged if `owned`; otherwise the caller has taken
 * it, or is about to take it from its own copy. */
void keel_rows_remove(keel_storage *storage, keel_entity entity, bool owned, uint64_t tick);

/* Sorts the first `count` rows of `by`, and moves the rows of `storages`, which include it, alike.
 */
keel_status keel_rows_sort(keel_storage *by, keel_storage *const *storages, size_t storage_count,
                           uint32_t count, keel_compare_fn compare, void *user);

#endif
