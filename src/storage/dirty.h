/* Dirty rows: those that were handed out to be written, so that observers know where to look.
 *
 * Dirty rows are numbered in sequence, and each observer remembers how far it has read. The latest
 * are listed in a ring. An observer that is further behind finds the rows by their modified stamps.
 * The ring grows to a fixed fraction of the storage, so that pass over the stamps happens only
 * after a proportional number of writes. */
#ifndef KEEL_SRC_STORAGE_DIRTY_H
#define KEEL_SRC_STORAGE_DIRTY_H

#include "storage/observer.h"

enum {
    KEEL_LEAST_DIRTY_RING = 64,
    KEEL_ROWS_PER_DIRTY_ROW = 16
};

typedef struct keel_dirty_rows {
    keel_entity
        *ring;       /* Null while no observer follows values. Number n is at n modulo its size. */
    size_t capacity; /* A power of two. */
    size_t value_observers; /* How many observers read the dirty rows. */
    uint64_t count;
    uint64_t listed_from; /* The first number that is in the ring. */
    uint64_t synced;      /* `count` at the last sync. The ring does not grow for earlier rows. */
    uint64_t loops_until; /* `count` after the last row that a loop handed out. */
    /* Loops that hold whole columns, whose latest rows are not counted yet. */
    int open_loops;
} keel_dirty_rows;

/* For an observer that starts or stops following values. The first turns the modified stamps on. */
keel_status keel_storage_follow_dirty(keel_storage *storage);
void keel_storage_unfollow_dirty(keel_storage *storage);

/* The most dirty rows that are worth visiting one by one. */
size_t keel_storage_few_dirty(const keel_storage *storage);

/* These need a value observer. Use keel_ctx_mark_dirty() for a row that a context hands out. */
void keel_storage_mark_dirty(keel_storage *storage, keel_entity entity);

/* Any of the flagged rows may have been written. */
void keel_storage_mark_many_dirty(keel_storage *storage);

keel_status keel_storage_trim_dirty(keel_storage *storage);

static inline keel_entity keel_dirty_at(const keel_dirty_rows *dirty, uint64_t number)
{
    return dirty->ring[number & (dirty->capacity - 1)];
}

#endif
