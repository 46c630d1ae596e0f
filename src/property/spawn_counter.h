/* A spawn counter counts the entities that become members of a tally, or stop being members.
 *
 * It is notified of each row that is added to or removed from the tally's stored types, while the
 * row exists. If the entity is a member at that moment, then this row is the one that makes it a
 * member, or the first that it loses. So the counter keeps no state per entity, and does not follow
 * values. */
#ifndef KEEL_SRC_PROPERTY_SPAWN_COUNTER_H
#define KEEL_SRC_PROPERTY_SPAWN_COUNTER_H

#include "property/tally.h"

typedef struct keel_spawn_counter_source {
    keel_storage_observer observer;
    keel_tally *tally;
    keel_storage *storage;
} keel_spawn_counter_source;

typedef struct keel_spawn_counter {
    keel_tally *tally;
    KEEL_ARRAY(keel_spawn_counter_source) sources; /* The first is the kind's. */
    keel_observer_access access;
    bool lost; /* An entity was missed for lack of memory, and no run has reported that yet. */
} keel_spawn_counter;

/* Gives a tally its counter. Call keel_spawn_counter_end() on the counter even if this fails. */
keel_status keel_spawn_counter_start(keel_tally *tally);
void keel_spawn_counter_end(keel_spawn_counter *counter);

#endif
