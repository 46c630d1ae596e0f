/* Values of a watched type that have left their rows, while change events may still show them.
 * Their destroy hook waits until every reader has passed those events. */
#ifndef KEEL_SRC_PROPERTY_RETIRED_H
#define KEEL_SRC_PROPERTY_RETIRED_H

#include "storage/storage.h"

#include <pthread.h>

typedef struct keel_retired {
    keel_storage *property; /* Null until it starts. */
    keel_channel *events;
    keel_hooks disposal;
    pthread_mutex_t lock; /* Slices overwrite values at the same time. */
    keel_channel values;  /* A key is the number of the first event that cannot show the value. */
    size_t unkeyed;       /* The newest values, whose own change may not be an event yet. */
    atomic_bool spoiled;  /* A value was destroyed at once, for lack of memory. */
} keel_retired;

/* From now on, the storage disposes of its values here. */
keel_status keel_retired_start(keel_retired *retired, keel_storage *property, keel_channel *events);

/* Destroys the values that no event shows any more. Every change so far has become an event. False
 * if unread events had to be dropped. */
bool keel_retired_collect(keel_retired *retired);

/* For after the events were replaced by a snapshot's, whose values own nothing in this world. */
void keel_retired_restore(keel_retired *retired);

void keel_retired_trim(keel_retired *retired);
void keel_retired_end(keel_retired *retired);

#endif
