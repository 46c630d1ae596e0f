/* What indexes and watches share: following the values of some storages, by every route that
 * writes them, and the world's list of those who do.
 *
 * A value observer is changed only by whoever may write one of its sources. Such a system also
 * reads all the other sources, so no two of them overlap, and none overlaps a reader of them all.
 */
#ifndef KEEL_SRC_PROPERTY_OBSERVER_H
#define KEEL_SRC_PROPERTY_OBSERVER_H

#include "world/state.h"

typedef struct keel_value_observer keel_value_observer;

typedef struct keel_value_observer_class {
    /* Brings what is kept of one entity up to date. The entity has, or just had, a source's row. */
    void (*visit)(keel_value_observer *observer, keel_entity entity);
    /* Forgets every entity and takes them all in again, as no change. */
    void (*rebuild)(keel_value_observer *observer);
    /* Ends a sync. It deals with any allocation that failed since the last. */
    keel_status (*recover)(keel_value_observer *observer);
    /* Frees the observer with all that it owns. */
    void (*destroy)(keel_value_observer *observer);
} keel_value_observer_class;

typedef struct keel_source {
    keel_storage *storage;
    uint64_t synced, seen; /* Its count of dirty rows at the last sync, and at the last look. */
} keel_source;

struct keel_value_observer {
    keel_storage_observer observer;
    const keel_value_observer_class *class;
    keel_state *state;
    KEEL_ARRAY(keel_source) sources; /* Stored types. The first is a component. */
    keel_numbers reads;              /* The resources that a visit reads. */
    keel_storage *events;            /* What a visit appends to, or null. */
    uint64_t since;                  /* Stamps up to this one have been synced. */
};

typedef KEEL_ARRAY(keel_value_observer *) keel_value_observers;

/* A world's extension. */
typedef struct keel_properties {
    keel_value_observers indexes, watches;
    keel_bytes parked; /* Restored tallies, as they were saved, that wait for one of their name. */
} keel_properties;

/* Null until the world has had a value observer. */
static inline keel_properties *keel_properties_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_PROPERTIES].data;
}

/* Finds or creates the extension. Null if memory runs out. */
keel_properties *keel_properties_need(keel_state *state);

/* Recomputes what comes with writing each storage. It cannot fail if no observer has gained a read
 * or an event type since it last worked. */
keel_status keel_properties_widen(keel_state *state);

/* Adds the stored types behind a storage to the sources, or just to what visits read. */
keel_status keel_value_observer_add_source(keel_value_observer *observer, keel_storage *storage);
keel_status keel_value_observer_add_read(keel_value_observer *observer, keel_storage *storage);

/* Adds a value observer to one of the world's lists, and has its sources tell it of changes. */
keel_status keel_value_observer_start(keel_value_observer *observer, keel_value_observers *list);

/* Takes a value observer off that list, if it is there, and destroys it. */
void keel_value_observer_end(keel_value_observer *observer, keel_value_observers *list);

/* Visits every entity that has the first source. */
void keel_value_observer_visit_all(keel_value_observer *observer);

/* Takes in what has been written through pointers, for good. */
keel_status keel_value_observer_sync(keel_value_observer *observer, uint64_t tick);

/* Takes in what the context has written through pointers so far. False if it may not, or if one
 * of its loops is still writing. */
bool keel_value_observer_catch_up(keel_value_observer *observer, const keel_ctx *ctx);

/* Whether the context may change a source at once, and so has the observer to itself. */
bool keel_value_observer_is_owned_by(const keel_value_observer *observer, const keel_ctx *ctx);

/* Starts again from the rows, after they were replaced unannounced. */
void keel_value_observer_reset(keel_value_observer *observer);

#endif
