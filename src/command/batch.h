/* A flush's changes to rows, gathered by storage and then applied a storage at a time, on several
 * threads if they are many.
 *
 * The flush goes through the commands in order, on one thread. It gives out the handles, makes
 * room, and at once makes each change that other code can see happen: one that calls a hook or an
 * observer, fills a log or moves a group. The rest wait here. Each storage gets its changes in the
 * order of the commands, so the rows end as if every command had been applied in its turn. */
#ifndef KEEL_SRC_COMMAND_BATCH_H
#define KEEL_SRC_COMMAND_BATCH_H

#include "storage/lists.h"
#include "world/state.h"

/* The changes that wait for one storage. */
typedef struct keel_change_list {
    _Alignas(KEEL_CACHE_LINE) KEEL_ARRAY(keel_row_change) changes;
    keel_storage *storage;
    uint64_t made, flagged; /* Counts so far: rows added or removed, and rows flagged. */
    uint32_t insertions;    /* At most this many of them add a row. */
    bool active;            /* It is in the batch's `active`. */
    /* Observers of other storages read this one, so its changes cannot wait. */
    bool read_by_observers;
} keel_change_list;

typedef struct keel_command_batch {
    keel_ctx *ctx;
    KEEL_ARRAY(keel_change_list) lists; /* By resource. */
    keel_numbers active;                /* Those that may have changes. It has room for all. */
    size_t waiting;
    /* `read_by_observers` holds for this many lists, as of this version of the world's access. */
    size_t checked;
    uint64_t access_version;
} keel_command_batch;

/* Starts a batch that counts its changes on `ctx`, which may change anything. */
void keel_command_batch_begin(keel_command_batch *batch, keel_ctx *ctx);

/* Applies all that waits. It cannot fail. */
void keel_command_batch_apply(keel_command_batch *batch);

void keel_command_batch_release(keel_command_batch *batch, const keel_allocator *allocator);

/* Each is the public call of its name, on checked values and live entities. The values must stay
 * where they are until the batch is applied. */
keel_entity keel_command_batch_spawn(keel_command_batch *batch, const keel_value *values,
                                     size_t count);
keel_status keel_command_batch_despawn(keel_command_batch *batch, keel_entity entity);
keel_status keel_command_batch_set(keel_command_batch *batch, keel_entity entity, keel_value value);

/* It is no error if there is no such component. */
keel_status keel_command_batch_delete(keel_command_batch *batch, keel_entity entity,
                                      const keel_type *type);

/* These apply a run's commands at once, after those that wait for the storage, and add those whose
 * entity is dead to `skipped`. They return false, having done nothing, if the storage's features do
 * not allow that. The first stops where it needs room, and leaves the rest in `items`. */
bool keel_command_batch_set_list(keel_command_batch *batch, keel_row_list *items,
                                 const keel_type *type, uint64_t *skipped);
bool keel_command_batch_delete_list(keel_command_batch *batch, const keel_row_list *items,
                                    const keel_type *type, uint64_t *skipped);

#endif
