/* What indexes and watches share: following the values of some storages, by every route that
 * writes them, and the world's lists of those who do.
 *
 * A value observer is changed only by whoever may write one of its sources. Such a system also
 * reads all the other sources, so no two of them overlap, and none overlaps a reader of them all.
 */
#ifndef KEEL_SRC_PROPERTY_OBSERVER_H
#define KEEL_SRC_PROPERTY_OBSERVER_H

#include "world/state.h"

#include <keel/change.h>

enum {
    /* Up to this many pointers make their changes in the order that they were handed out. More
     * make them in row order, as loops do. */
    KEEL_FEW_POINTERS = 8,
    /* Outside a run, a query looks again through this many of a type's latest pointers. */
    KEEL_RECENT_POINTERS = 32
};

typedef struct keel_value_observer keel_value_observer;
typedef void (*keel_visit_fn)(keel_value_observer *observer, keel_entity entity);

typedef struct keel_value_observer_class {
    /* Brings what is kept of one entity up to date. */
    keel_visit_fn visit;
    /* False if a visit would change nothing. It only reads, so threads may ask at once. */
    bool (*is_stale)(const keel_value_observer *observer, keel_entity entity);
    /* Optional, as a pair: the same from a slice. See keel_storage_observer. */
    void (*visit_in_slice)(keel_storage_observer *source, keel_entity entity,
                           keel_journal *journal);
    void (*replay)(keel_storage_observer *source, const unsigned char *note);
    /* Forgets every entity and takes them all in again, as no change. */
    void (*rebuild)(keel_value_observer *observer);
    /* Ends a sync. It deals with any allocation that failed since the last. */
    keel_status (*recover)(keel_value_observer *observer);
    keel_status (*trim)(keel_value_observer *observer);
    /* Frees the observer with all that it owns. */
    void (*destroy)(keel_value_observer *observer);
    bool ordered;      /* The order of its visits shows. */
    bool skips_hidden; /* So an entity is visited when it is hidden or shown. */
} keel_value_observer_class;

/* A source's dirty rows since a sync, as far as they decide the order of visits. */
typedef struct keel_few_dirty {
    size_t count; /* Above KEEL_FEW_POINTERS it stands for any rows, and none is listed. */
    keel_entity entities[KEEL_FEW_POINTERS];
} keel_few_dirty;

typedef struct keel_source {
    keel_storage_observer observer;
    keel_value_observer *owner; /* Null until the source is attached. */
    keel_storage *storage;
    uint64_t synced, seen;   /* Its count of dirty rows at the last sync, and at the last query. */
    keel_few_dirty restored; /* Those that were dirty in a snapshot. They precede the others. */
    /* What the recent pointers' values were at the last query, by number modulo the size. */
    uint64_t hashes[KEEL_RECENT_POINTERS];
    uint64_t hashed_from, hashed_until;
} keel_source;

struct keel_value_observer {
    const keel_value_observer_class *class;
    keel_state *state;
    KEEL_ARRAY(keel_source) sources; /* Stored types. The first is a component. */
    keel_observer_access access;
    uint64_t since; /* Stamps up to this one have been synced. */
    /* Pointers from before it started are in no list, so its first sync visits every entity. */
    bool unsynced;
    keel_numbers order;            /* Room to sort dirty rows, or to mark the stale ones. */
    const keel_parallel *parallel; /* During a sync that may use threads. */
};

typedef KEEL_ARRAY(keel_value_observer *) keel_value_observers;

/* A world's extension. Each map goes with the list before it. */
typedef struct keel_properties {
    keel_value_observers indexes;
    keel_map indexes_by_anchor;
    keel_value_observers watches;
    keel_map watches_by_property;
    KEEL_ARRAY(keel_tally *) tallies;
    keel_map tallies_by_name;
    /* Restored tallies, as they were saved, that wait for one of their name. */
    keel_bytes parked;
    KEEL_ARRAY(struct keel_parked_tally) parked_tallies;
    keel_map parked_by_name;
    /* Restored pending changes that wait for their watch, while the clock is at `parked_tick`. */
    keel_bytes parked_changes;
    uint64_t parked_tick;
} keel_properties;

typedef struct keel_parked_tally {
    size_t start, size; /* In `parked`. The size is 0 once a tally has taken it. */
} keel_parked_tally;

/* Null until the world has had a value observer. */
static inline keel_properties *keel_properties_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_PROPERTIES].data;
}

/* Finds or creates the extension. Null if memory runs out. */
keel_properties *keel_properties_need(keel_state *state);

/* For the maps that go by a storage. */
static inline uint64_t keel_storage_key(const keel_storage *storage)
{
    return (uint64_t)storage->resource * 0x9E3779B97F4A7C15U >> 32;
}

static inline keel_value_observer *keel_source_owner(keel_storage_observer *source)
{
    return ((keel_source *)source)->owner;
}

/* Adds the stored types behind a storage to the sources, or just to what visits read. */
keel_status keel_value_observer_add_source(keel_value_observer *observer, keel_storage *storage);
keel_status keel_value_observer_add_read(keel_value_observer *observer, keel_storage *storage);

/* Has its sources tell it of changes. It gains no source afterwards. */
keel_status keel_value_observer_start(keel_value_observer *observer);

/* Destroys a value observer, which need not have started. The caller sees to the world's lists. */
void keel_value_observer_end(keel_value_observer *observer);

/* Whether the context may change a source at once, and so has the observer to itself. */
bool keel_value_observer_is_owned_by(const keel_value_observer *observer, const keel_ctx *ctx);

/* Starts again from the rows, after they were replaced unannounced. */
void keel_value_observer_reset(keel_value_observer *observer);

/* Visits every entity that has the first source. */
void keel_value_observer_visit_all(keel_value_observer *observer, keel_visit_fn visit);

/* Visits the entities with a row that was handed out since the last sync, some perhaps twice. The
 * rows stay dirty. */
void keel_value_observer_visit_dirty(keel_value_observer *observer, keel_visit_fn visit);

keel_few_dirty keel_source_few_dirty(const keel_source *source);

/* Takes in what a setter or a command did. */
void keel_value_observer_notify(keel_value_observer *observer, keel_entity entity);

/* Takes in what has been written through pointers, which are not looked through again. `parallel`
 * may be null. */
keel_status keel_value_observer_sync(keel_value_observer *observer, uint64_t tick,
                                     const keel_parallel *parallel);

/* Takes in what the context has written through pointers so far. False if it may not, or if one
 * of its loops holds too many rows. */
bool keel_value_observer_catch_up(keel_value_observer *observer, const keel_ctx *ctx);

/* Has the next query look through the recent pointers, whatever their values. */
void keel_value_observer_forget_hashes(keel_value_observer *observer);

#endif
