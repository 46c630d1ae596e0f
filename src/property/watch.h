/* A watch keeps a copy of each entity's value of one property, so that it knows the old value of a
 * change. It sends the change events, and updates the property's tallies.
 *
 * A write through a pointer is a pending change until the next sync. Calls that only read the world
 * include the pending changes, and leave them pending. */
#ifndef KEEL_SRC_PROPERTY_WATCH_H
#define KEEL_SRC_PROPERTY_WATCH_H

#include "base/entries.h"
#include "property/key.h"
#include "property/observer.h"
#include "property/retired.h"
#include "property/tally.h"

typedef void (*keel_pending_fn)(void *user, keel_entity entity, const unsigned char *before);

typedef struct keel_watch {
    keel_value_observer observer;
    keel_storage *property;
    bool is_scalar;     /* Its value is one scalar, with no padding. */
    keel_entries known; /* Each value, and then a byte that keel_watch_list_pending() uses. */
    /* A change was missed for lack of memory, and no run has reported that yet. */
    bool lost;
    atomic_bool lost_in_slice;
    bool adopted; /* Its pending changes were restored before it existed. */
    KEEL_ARRAY(keel_tally *) tallies;
    keel_retired retired;
    keel_pending_fn list; /* These two are the arguments of keel_watch_list_pending(). */
    void *list_user;
} keel_watch;

/* Refuses a registered type that cannot be watched. */
keel_status keel_watch_check_property(const keel_type *type);

/* The watch of a registered type, or null. */
keel_watch *keel_watch_find(const keel_state *state, const keel_type *property);

/* Finds or creates the watch of a property. An existing watch first records its pending changes,
 * unless it adopted them from a restore. The world must be idle. */
keel_status keel_watch_need(keel_world *world, const keel_type *property, keel_watch **watch);

/* Ends the newest watch if it has neither events nor tallies. */
void keel_watch_end_if_unused(keel_watch *watch);

/* Calls `list` once for each pending change, in the order that a sync would make them. */
void keel_watch_list_pending(keel_watch *watch, keel_pending_fn list, void *user);

/* Gives a new watch the pending changes that were restored for its property. */
void keel_watch_adopt_pending(keel_watch *watch);

/* Whether any watch holds a value whose destroy hook is deferred. */
bool keel_watches_own_values(const keel_state *state);

#endif
