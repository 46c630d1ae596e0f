/* Retired values: those of a watched type that were overwritten or deleted, but that unread change
 * events may still hold copies of. Their destroy hook is deferred until every reader has passed
 * those events. */
#ifndef KEEL_SRC_PROPERTY_RETIRED_H
#define KEEL_SRC_PROPERTY_RETIRED_H

#include "storage/storage.h"

#include <pthread.h>

typedef struct keel_retired {
    keel_storage *property; /* Null until keel_retired_start(). */
    keel_channel *events;
    keel_hooks disposal;
    pthread_mutex_t lock; /* Slices overwrite values at the same time. */
    /* Each key is the number of the first event that cannot hold a copy of the value. */
    keel_channel values;
    /* How many of the newest values have no key yet, as their change may not be an event yet. */
    size_t unkeyed;
    atomic_bool destroyed_early; /* A value was destroyed at once, for lack of memory. */
} keel_retired;

/* From now on, the storage passes its values here instead of destroying them. */
keel_status keel_retired_start(keel_retired *retired, keel_storage *property, keel_channel *events);

/* Destroys the values that no unread event refers to. Every change so far must have become an
 * event. False if unread events had to be dropped. */
bool keel_retired_collect(keel_retired *retired);

/* Call this after the events were replaced by a snapshot's, whose values own nothing in this
 * world. */
void keel_retired_restore(keel_retired *retired);

void keel_retired_trim(keel_retired *retired);
void keel_retired_end(keel_retired *retired);

#endif
