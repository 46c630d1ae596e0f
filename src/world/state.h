/* All that a world owns. */
#ifndef KEEL_SRC_WORLD_STATE_H
#define KEEL_SRC_WORLD_STATE_H

#include "base/map.h"
#include "base/meter.h"
#include "storage/archetypes.h"
#include "storage/group.h"
#include "storage/hiding.h"
#include "world/context.h"
#include "world/ticks.h"

enum {
    KEEL_RESOURCE_ENTITIES = 0, /* Creating writes it; editing and liveness tests read it. */
    KEEL_MARK_SIDE = 16,
    KEEL_MARK_CELLS = KEEL_MARK_SIDE * KEEL_MARK_SIDE
};

/* What one bit of an access mask stands for. Numbers depend on the order of first use, so no order,
 * hash or file may depend on them. */
typedef struct keel_resource {
    const char *name;
    keel_storage *storage; /* Null for the entity table and outside resources. */
} keel_resource;

/* The layers above keep their data here. A world destroys them in this order, before its storages.
 */
typedef enum keel_extension_slot {
    KEEL_EXTENSION_TABLES,
    KEEL_EXTENSION_COMMANDS,
    KEEL_EXTENSION_SCHEDULER,
    KEEL_EXTENSION_CURSORS,
    KEEL_EXTENSION_CHANGE_HANDLERS,
    KEEL_EXTENSION_SYSTEMS,
    KEEL_EXTENSION_LOOPS,
    KEEL_EXTENSION_GROUPING,
    KEEL_EXTENSION_PROPERTIES,
    KEEL_EXTENSION_TIMERS,
    KEEL_EXTENSION_SNAPSHOT,
    KEEL_EXTENSION_NAMES,
    KEEL_EXTENSION_PREFABS,
    KEEL_EXTENSION_COUNT
} keel_extension_slot;

typedef struct keel_extension {
    void *data;
    void (*destroy)(keel_state *state); /* Null while the slot is unused. */
    /* Optional. Whether it owns values, of any type, that a destroy hook may have to free. */
    bool (*owns_values)(const keel_state *state);
    /* Optional. Passes its buffers to the survey, under their keel_memory_category. It changes no
     * result, and unless the survey only measures, nothing is running. */
    void (*survey)(keel_state *state, keel_survey *survey);
} keel_extension;

/* When to look for buffers that a burst has left too large. */
typedef struct keel_decay {
    uint32_t runs, due; /* Both wrap. */
    /* As of the last survey: whether some buffer was large enough to shrink, and the bytes
     * allocated so far. If none was, and nothing has been allocated since, the next survey is
     * skipped. */
    bool may_decay;
    size_t given;
} keel_decay;

/* What messages call an entity, besides its number. It is empty if there is nothing. */
typedef struct keel_entity_label {
    char text[144];
} keel_entity_label;

typedef KEEL_ARRAY(keel_storage *) keel_storages;

/* The entities that die with those that a despawn was given. See despawn.h. */
typedef struct keel_cascade {
    KEEL_ARRAY(keel_entity) reached;
    keel_bitset indices; /* Those of `reached`. */
    size_t dependents;   /* How many were reached while preparing. */
    size_t rows;         /* The sum of keel_tie::rows, over all that were prepared. */
} keel_cascade;

struct keel_state {
    keel_ctx root;         /* The keel_world that users hold. */
    keel_storages by_type; /* By type id, with nulls. */
    keel_entities entities;
    uint32_t managed_marks;   /* Those of all the storages that may have ties. */
    keel_allocator allocator; /* The user's, through `meter`. */
    keel_world_desc options;  /* With `allocator` pointing to the meter's source, for clones. */
    /* In order of creation, without derived types. Place p has the mark bits p % 16 and 16 + p / 16
     * % 16. */
    keel_storages storages;
    keel_storages ordered;           /* See keel_state_ordered(). It has room for them all. */
    keel_storages observed;          /* Those with a reader, an observer or a log to trim. */
    keel_storage *deaths;            /* Null until it is needed: see world/deaths.h. */
    KEEL_ARRAY(keel_group *) groups; /* In order of creation, retired ones too. */
    keel_archetypes *archetypes;     /* Null until some type has taken part in them. */
    KEEL_ARRAY(keel_resource) resources;
    keel_map resources_by_name; /* Outside resources only. */
    /* Rises, between runs, whenever the access masks that follow from systems' declarations may
     * have changed. */
    uint64_t access_version;
    /* Set while Keel hands the idle world to callbacks. It completes "cannot destroy the world". */
    const char *destroy_refusal;
    /* A failure that keel_ctx_status() reports, but that ends no drive or ensemble run. */
    keel_error noted;
    /* The world was used while suspended. Any thread of a run may set it, and the run's end orders
     * that before the reading. */
    atomic_bool used_suspended;
    keel_tick_gaps gaps; /* With room for KEEL_MOST_TICK_GAPS once there has been a local run. */
    bool in_local_run;
    /* Every slice yields one row at a time (see keel_ctx::stepping), and a snapshot holds local
     * timers. */
    bool verifying;
    struct keel_trace *trace; /* Null outside the trial of keel_world_trace(). */
    keel_declared_access nothing_declared;
    keel_extension extensions[KEEL_EXTENSION_COUNT];
    uint64_t runs_ended; /* Contexts other than `root` are freed only between two runs. */
    keel_meter meter;
    keel_decay decay;
    keel_arena_pool scratch; /* For the arenas of its contexts. */
    keel_hiding hiding;
    keel_cascade cascade;
    /* Null while no entity has had a name. See keel_state_mention(). */
    keel_entity_label (*label)(const keel_state *state, const keel_ctx *reader, keel_entity entity);
};

static inline bool keel_storage_is_local(const keel_storage *storage)
{
    return storage->type->flags & KEEL_TYPE_LOCAL;
}

static inline bool keel_state_was_used_suspended(const keel_state *state)
{
    return atomic_load_explicit(&state->used_suspended, memory_order_relaxed);
}

/* Clears `used_suspended`, and sets the calling thread's failure to say so. */
keel_status keel_state_raise_suspended_use(keel_state *state);

/* Moves `used_suspended`, if it is set, to `noted`. */
void keel_state_note_suspended_use(keel_state *state);

/* Null if the type is unregistered, or has no storage yet. */
static inline keel_storage *keel_state_find(const keel_state *state, const keel_type *type)
{
    return type->id < state->by_type.count ? state->by_type.items[type->id] : NULL;
}

/* Finds or creates a storage. Nothing else may be running. */
keel_status keel_state_storage(keel_state *state, const keel_type *type, keel_storage **storage);

/* Finds or creates an outside resource. Nothing else may be running. */
keel_status keel_state_resource(keel_state *state, const char *name, uint32_t *resource);

/* Adds a storage to `observed`. Call it before giving the storage a reader or an observer, and
 * keel_storage_refresh() afterwards. */
keel_status keel_state_observe(keel_state *state, keel_storage *storage);

/* Take one storage out of `observed`, or all of them, if they no longer belong there. */
void keel_state_unobserve(keel_state *state, const keel_storage *storage);
void keel_state_review_observed(keel_state *state);

/* Makes every observer catch up with the values that were written through pointers, which may send
 * events. */
keel_status keel_state_sync_observers(keel_state *state, uint64_t tick);

/* The same on an idle world, which it suspends meanwhile. */
keel_status keel_world_sync_observers(keel_world *world);

/* What ends every flush: frees what all readers have seen, and syncs the observers. In a local run
 * it syncs only those of local types. */
keel_status keel_state_end_flush(keel_state *state, uint64_t tick);

void keel_storages_sort(keel_storage **storages, size_t count);

static inline const keel_hooks *keel_state_hooks(const keel_state *state,
                                                 const keel_type_record *record)
{
    const keel_storage *storage = keel_state_find(state, &record->type);
    return storage ? &storage->hooks : &record->hooks;
}

/* Null unless the world has set a default for the type. */
static inline const void *keel_state_default(const keel_state *state, const keel_type *type)
{
    const keel_storage *storage = keel_state_find(state, type);
    return storage ? storage->defaults : NULL;
}

/* The order in which hooks see a whole world's values end: components, events, and then the uniques
 * that those may depend on; each by name. Returns what strcmp() would. */
int keel_types_compare_for_hooks(const keel_type *a, const keel_type *b);

/* The stored types in that order, until the next storage is created. Nothing else may be running.
 */
const keel_storages *keel_state_ordered(keel_state *state);

/* The storages in the order of their names, in an array that the caller releases. */
keel_status keel_state_sort_storages(const keel_state *state, keel_storages *sorted);

/* Creates a group with the types and `automatic` of `wanted`, whose storages need not be in order.
 * Groups that clash with it are retired, so the caller ensures that they are automatic. */
keel_status keel_state_add_group(keel_state *state, const keel_group *wanted);

/* Runs the validator of each storage, each group and the archetypes. */
keel_status keel_state_validate(const keel_state *state);

/* Frees the retired groups. Between runs only. */
void keel_state_free_retired_groups(keel_state *state);

#endif
