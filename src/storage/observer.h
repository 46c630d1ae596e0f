/* Storage observers: the callbacks by which an index, a watch or a tally follows a storage's
 * changes. */
#ifndef KEEL_SRC_STORAGE_OBSERVER_H
#define KEEL_SRC_STORAGE_OBSERVER_H

#include "base/parallel.h"
#include "base/survey.h"

#include <keel/world.h>

typedef struct keel_storage keel_storage;
typedef struct keel_storage_observer keel_storage_observer;

/* The changes that one slice's setters made, recorded for observers, because slices run at the same
 * time and may not update an observer. Each note is an observer's address, a size, and that many
 * bytes that the observer defines. */
typedef struct keel_journal {
    keel_bytes notes;
    keel_demand demand;
} keel_journal;

/* What an observer accesses when it is told of a change. Every system that writes its storage gets
 * this access too. */
typedef struct keel_observer_access {
    keel_numbers reads;   /* Resources. They may repeat. */
    keel_storage *events; /* What it appends to, or null. */
} keel_observer_access;

struct keel_storage_observer {
    /* The entity has just gained, lost or been given a new value of the type, by a direct call or a
     * command. It cannot fail, and is never called from a slice of a split system. */
    void (*changed)(keel_storage_observer *observer, keel_storage *storage, keel_entity entity,
                    uint64_t tick);
    /* Rows may have been written through pointers; the storage's dirty rows say which. Called when
     * a system that may write the storage ends, and for all storages before a run, after a flush
     * and after a driver's callback. Nothing that only looks at the world calls it. `parallel` is
     * null except after a split system. */
    keel_status (*sync)(keel_storage_observer *observer, uint64_t tick,
                        const keel_parallel *parallel);
    /* Optional, as a pair. A slice has given one of its own entities a new value, while other
     * slices run. `replay` gets each note in slice order, before the system's sync. */
    void (*changed_in_slice)(keel_storage_observer *observer, keel_entity entity,
                             keel_journal *journal);
    void (*replay)(keel_storage_observer *observer, const unsigned char *note);
    /* Optional. An entity that has a row has just gained or lost a type that hides. Nothing else is
     * running. */
    void (*hidden_or_shown)(keel_storage_observer *observer, keel_entity entity);
    /* Optional. The entity has just gained its row, or is about to lose it. `storage` is the
     * observer's own, or one that hides. `whole` says that the entity is in the middle of being
     * spawned, or of losing every component. */
    void (*gained_or_losing)(keel_storage_observer *observer, const keel_storage *storage,
                             keel_entity entity, bool gained, bool whole);
    const keel_observer_access *access;
    size_t place; /* In the storage's list, whose order changes no result. */
};

/* Both leave keel_storage_refresh() to the caller. Removing one that is not there does nothing. */
keel_status keel_storage_add_observer(keel_storage *storage, keel_storage_observer *observer);
void keel_storage_remove_observer(keel_storage *storage, keel_storage_observer *observer);

void keel_storage_notify_from_slice(keel_storage *storage, keel_entity entity,
                                    keel_journal *journal);

/* Room for a note, at any alignment; or null. */
unsigned char *keel_journal_add(keel_journal *journal, const keel_allocator *allocator,
                                keel_storage_observer *observer, size_t size);

/* Hands each note to its observer, and empties the journal. */
void keel_journal_replay(keel_journal *journal);

#endif
