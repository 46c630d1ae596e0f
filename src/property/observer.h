/* A value observer is the part that indexes and watches share: it follows the values of some
 * storages, its sources, however they are written. To *visit* an entity is to update what the
 * observer keeps of it. A *sync* visits the entities whose rows were written through pointers or
 * columns.
 *
 * Only a context that may write one of the sources changes an observer. Such a system also reads
 * all the other sources. So no two of those systems overlap, and none overlaps a system that reads
 * all the sources. */
#ifndef KEEL_SRC_PROPERTY_OBSERVER_H
#define KEEL_SRC_PROPERTY_OBSERVER_H

#include "world/state.h"

#include <keel/change.h>

enum {
    /* Changes through up to this many pointers are recorded in the order that the pointers were
     * handed out. With more they are recorded in row order, as those of loops are. */
    KEEL_FEW_POINTERS = 8,
    /* Outside a run, each query rechecks the values behind this many of a type's latest
     * pointers. */
    KEEL_RECENT_POINTERS = 32
};

typedef struct keel_value_observer keel_value_observer;
typedef void (*keel_visit_fn)(keel_value_observer *observer, keel_entity entity);

typedef struct keel_value_observer_class {
    /* Brings what is kept of one entity up to date. */
    keel_visit_fn visit;
    /* False if a visit would change nothing. It only reads, so threads may ask at once. */
    bool (*is_stale)(const keel_value_observer *observer, keel_entity entity);
    /* Optional, both or neither: `visit` from inside a slice, and applying its notes later. See
     * keel_storage_observer. */
    void (*visit_in_slice)(keel_storage_observer *source, keel_entity entity,
                           keel_journal *journal);
    void (*replay)(keel_storage_observer *source, const unsigned char *note);
    /* Discards all state and reads every entity again, without reporting changes. */
    void (*rebuild)(keel_value_observer *observer);
    /* Called at the end of a sync, to handle any allocation that failed since the last one. */
    keel_status (*recover)(keel_value_observer *observer);
    keel_status (*trim)(keel_value_observer *observer);
    /* Frees the observer with all that it owns. */
    void (*destroy)(keel_value_observer *observer);
    bool ordered;      /* The order of its visits affects results. */
    bool skips_hidden; /* It leaves hidden entities out, so hiding or showing one causes a visit. */
} keel_value_observer_class;

/* The rows of a source that became dirty since the last sync, if they are few enough to be visited
 * in that order. */
typedef struct keel_few_dirty {
    size_t count; /* Above KEEL_FEW_POINTERS, any row may be dirty and none is listed. */
    keel_entity entities[KEEL_FEW_POINTERS];
} keel_few_dirty;

typedef struct keel_source {
    keel_storage_observer observer;
    keel_value_observer *owner; /* Null until the source is attached. */
    keel_storage *storage;
    /* The storage's count of dirty rows at the last sync, and at the last query. */
    uint64_t synced, seen;
    /* The rows that were dirty in a restored snapshot. They are visited first. */
    keel_few_dirty restored;
    /* Hashes of the values behind the recent pointers at the last query, by dirty row number modulo
     * the array's size. */
    uint64_t hashes[KEEL_RECENT_POINTERS];
    uint64_t hashed_from, hashed_until;
} keel_source;

struct keel_value_observer {
    const keel_value_observer_class *class;
    keel_state *state;
    KEEL_ARRAY(keel_source) sources; /* Stored types. The first is a component. */
    keel_observer_access access;
    uint64_t since; /* Stamps up to this one have been synced. */
    /* Pointers that were handed out before the observer started are not listed as dirty, so its
     * first sync visits every entity. */
    bool unsynced;
    keel_numbers order;            /* Room to sort dirty rows, or to mark the stale ones. */
    const keel_parallel *parallel; /* During a sync that may use threads. */
};

typedef KEEL_ARRAY(keel_value_observer *) keel_value_observers;

/* A world's indexes, watches and tallies. Each map holds positions in the list before it. */
typedef struct keel_properties {
    keel_value_observers indexes;
    keel_map indexes_by_anchor;
    keel_value_observers watches;
    keel_map watches_by_property;
    KEEL_ARRAY(keel_tally *) tallies;
    keel_map tallies_by_name;
    /* Restored tallies that the world does not have yet, in their saved form. Creating a tally of
     * that name adopts one. */
    keel_bytes parked;
    KEEL_ARRAY(struct keel_parked_tally) parked_tallies;
    keel_map parked_by_name;
    /* Restored pending changes whose watch does not exist yet. They expire when the tick moves on
     * from `parked_tick`. */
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

/* The hash of a storage, for the maps that are keyed by one. */
static inline uint64_t keel_storage_key(const keel_storage *storage)
{
    return (uint64_t)storage->resource * 0x9E3779B97F4A7C15U >> 32;
}

static inline keel_value_observer *keel_source_owner(keel_storage_observer *source)
{
    return ((keel_source *)source)->owner;
}

/* Add the stored types behind a storage to the observer's sources, or only to the types that its
 * visits read. */
keel_status keel_value_observer_add_source(keel_value_observer *observer, keel_storage *storage);
keel_status keel_value_observer_add_read(keel_value_observer *observer, keel_storage *storage);

/* Subscribes the observer to its sources. No source may be added afterwards. */
keel_status keel_value_observer_start(keel_value_observer *observer);

/* Destroys a value observer, which need not have started. The caller removes it from the world's
 * lists. */
void keel_value_observer_end(keel_value_observer *observer);

/* Whether the context may write a source directly, and so has exclusive use of the observer. */
bool keel_value_observer_is_owned_by(const keel_value_observer *observer, const keel_ctx *ctx);

/* Rebuilds the observer after the rows were replaced without notifying it, as in a restore. */
void keel_value_observer_reset(keel_value_observer *observer);

/* Visits every entity that has the first source. */
void keel_value_observer_visit_all(keel_value_observer *observer, keel_visit_fn visit);

/* Visits the entities with a row that was handed out since the last sync, some perhaps twice. The
 * rows stay dirty. */
void keel_value_observer_visit_dirty(keel_value_observer *observer, keel_visit_fn visit);

keel_few_dirty keel_source_few_dirty(const keel_source *source);

/* Updates the observer after a setter or a command has changed an entity. */
void keel_value_observer_notify(keel_value_observer *observer, keel_entity entity);

/* Updates the observer with all writes through pointers and columns. Later writes through the same
 * pointers are not seen. `parallel` may be null. */
keel_status keel_value_observer_sync(keel_value_observer *observer, uint64_t tick,
                                     const keel_parallel *parallel);

/* Updates the observer with the context's writes through pointers so far. False if the context may
 * not change the observer, or if one of its open loops holds too many rows. */
bool keel_value_observer_catch_up(keel_value_observer *observer, const keel_ctx *ctx);

/* Makes the next query visit the entities of the recent pointers, even if their values look
 * unchanged. */
void keel_value_observer_forget_hashes(keel_value_observer *observer);

#endif
