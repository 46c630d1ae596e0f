/* An actor is the data side of a system, a run condition or a cursor: its rights, its tracking
 * window, and a context per slice. It knows nothing of order or threads. */
#ifndef KEEL_SRC_SYSTEM_SYSTEM_H
#define KEEL_SRC_SYSTEM_SYSTEM_H

#include "system/depths.h"
#include "view/lead.h"
#include "world/state.h"

/* What an actor touches, by resource, once groups, hooks and indexes are counted. Two conflict if
 * either is exclusive, if one writes what the other touches at all, or if one emits what the other
 * reads. `writes` are not repeated in `reads`. */
typedef struct keel_access {
    keel_bitset reads, writes, emits;
    bool exclusive;
} keel_access;

typedef struct keel_actor {
    keel_ctx first; /* The context of an unsplit actor, and of the first slice. */
    keel_rights rights;
    keel_system_fn run;
    bool plain; /* Unsplit, with no unique, subscription or watcher: the short path of a run. */
    bool exclusive, read_only;
    const keel_error *failure; /* After a failed run, the first failure in slice order. */

    const keel_view_record *split;
    size_t range, grain;
    size_t (*range_of)(keel_ctx *ctx);
    bool by_depth;
    keel_driver driver; /* Of `split`, in the run under way. */
    keel_depths depths;
    KEEL_ARRAY(keel_ctx *) contexts; /* `first` and then the rest. They never shrink. */
    size_t contexts_used;            /* By its latest run. */

    KEEL_ARRAY(keel_use) uses; /* As declared, with registered types, views and names. */
    keel_access access;
    keel_storages uniques; /* Those that it needs and cannot set itself. */
    keel_storages watched; /* What it may write that has watchers. */
    const char *scope;     /* The workload's name, or "" for a cursor. Saved cursors go by both. */
    uint64_t phase; /* The scheduler's, for what the next run depends on. Snapshots hold it. */
    struct keel_actor *next, *previous;
} keel_actor;

typedef struct keel_actor_desc {
    const char *scope, *name; /* Copied, not checked. */
    keel_system_fn run;
    /* A whole one, from KEEL_DESC_READ(). Its clean-up and its scheduling fields are not used. */
    const keel_system_desc *system;
    bool read_only; /* For conditions: views are only read, and any other change is refused. */
} keel_actor_desc;

/* Checks the declarations and creates their storages. Both are for between runs. */
keel_status keel_actor_create(keel_state *state, const keel_actor_desc *desc, keel_actor **actor);
void keel_actor_destroy(keel_actor *actor);

/* Recomputes `access`. Creation does it; do it again when the state's `access_version` changes. */
keel_status keel_actor_refresh(keel_actor *actor);

/* KEEL_ERROR_MISSING if it needs a unique that the world lacks. `created` holds the resources of
 * uniques that may be there by the time that it runs. */
keel_status keel_actor_check_uniques(const keel_actor *actor, const keel_bitset *created);

/* Gives `actor` the window and the channel positions of the one that it replaces. */
void keel_actor_inherit(keel_actor *actor, const keel_actor *replaced);

/* The two halves of a run, for an unsplit actor whose code the caller runs on `first` itself. Call
 * the second whatever the first returned. `advance` false keeps the window even on success. */
keel_status keel_actor_open(keel_actor *actor, uint64_t tick, const keel_parallel *parallel);
keel_status keel_actor_close(keel_actor *actor, bool advance);

/* The long path of keel_actor_run(). */
keel_status keel_actor_run_fully(keel_actor *actor, uint64_t tick, const keel_parallel *parallel);

/* Calls the system, or each of its slices through `parallel`, which may be null. On success the
 * window moves on. On failure it stays, and `failure` is set. The caller sees to it that nothing
 * runs meanwhile that conflicts, and that `tick` is this run's own. */
static inline keel_status keel_actor_run(keel_actor *actor, uint64_t tick,
                                         const keel_parallel *parallel)
{
    if (!actor->plain)
        return keel_actor_run_fully(actor, tick, parallel);
    keel_ctx *ctx = &actor->first;
    ctx->power = KEEL_POWER_DECLARED;
    ctx->status = KEEL_OK;
    ctx->tick = tick;
    ctx->parallel = parallel;
    actor->run(ctx);
    if (ctx->status != KEEL_OK || ctx->holds)
        return keel_actor_close(actor, true);
    keel_arena_reset(&ctx->scratch);
    ctx->power = KEEL_POWER_NONE;
    ctx->counters.runs++;
    actor->rights.since = tick;
    return KEEL_OK;
}

/* Makes sure that it has `total` contexts. */
keel_status keel_actor_add_contexts(keel_actor *actor, size_t total);

/* Whether a slice may touch this entity's rows of the types that the slices write. */
bool keel_actor_reaches(const keel_ctx *ctx, keel_entity entity, bool to_write);

/* The context is not the world's own. */
static inline const keel_actor *keel_actor_of(const keel_ctx *ctx)
{
    return (const keel_actor *)((const char *)ctx->rights - offsetof(keel_actor, rights));
}

static inline bool keel_actor_is_split(const keel_actor *actor)
{
    return actor->split || actor->range || actor->range_of;
}

/* Whether flushes need to know of it. */
static inline bool keel_actor_has_output(const keel_actor *actor)
{
    return actor->rights.commands || actor->rights.emits.count;
}

/* Sums its contexts' counters. Whoever skips it adds to `first.counters.skips`. */
keel_counters keel_actor_counters(const keel_actor *actor);

/* The part of the counters that one view's loops and lookups made. */
keel_counters keel_actor_view_counters(const keel_actor *actor, const keel_view_record *view);

#endif
