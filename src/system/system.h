/* keel_system_state is the data of a system, a run condition or a cursor: its declared access, its
 * tracking window, and a context for each slice. It knows nothing of plan order or threads. */
#ifndef KEEL_SRC_SYSTEM_SYSTEM_H
#define KEEL_SRC_SYSTEM_SYSTEM_H

#include "event/outbox.h"
#include "event/subscription.h"
#include "system/depths.h"
#include "system/reaction.h"
#include "view/whole.h"
#include "world/guard.h"
#include "world/state.h"

/* What a system touches, by resource, once groups, hooks and indexes are counted. Two conflict if
 * either is exclusive, if one writes what the other touches at all, or if one emits what the other
 * reads. `writes` are not repeated in `reads`. */
typedef struct keel_access {
    keel_bitset reads, writes, emits;
    bool exclusive;
    /* The terms of its own view whose types it reads, or writes, only in that view's rows; or
     * would, if it were confined. See system/confine.h. */
    uint64_t own_reads, own_writes;
} keel_access;

/* The cached count of slice boundaries that fall inside a chunk, for a sum of shapes and a
 * grain. */
typedef struct keel_cut_chunks {
    uint64_t shape;
    size_t grain, count;
} keel_cut_chunks;

typedef struct keel_system_state {
    keel_ctx first; /* The context of an unsplit system, and of the first slice. */
    /* The fast path finds these in one cache line with the start of `declared`. */
    keel_system_fn run;
    keel_guard_fn guard;
    /* Takes the fast path: it is unsplit, with no unique, log, reaction, observer or local
     * command. */
    bool plain;
    bool exclusive;
    atomic_bool slice_failed; /* If false, only `first` can hold a failure. */
    keel_declared_access declared;
    const keel_error *failure; /* After a failed run, the first failure in slice order. */

    const keel_view_record *split;
    size_t range, grain;
    size_t (*range_of)(keel_ctx *ctx);
    bool by_depth;
    keel_lead lead; /* Of `split`, in the run under way. */
    keel_whole_join whole;
    keel_depths depths;
    KEEL_ARRAY(keel_ctx *) contexts; /* `first` and then the rest. */
    size_t contexts_used;            /* How many contexts its latest run used. */
    keel_demand context_demand;

    const keel_view_record *own_view; /* What it is confined to, or could be; or null. */
    bool confined, never_fails;
    /* It is confined and split, and may look up its loop's current entity. Its loop therefore
     * yields one row at a time. */
    bool steps;
    /* Set by the scheduler for a system that is cut by cost: how many slices its work would
     * fill. */
    size_t slices_worth;
    keel_cut_chunks cut_chunks;
    const struct keel_pipeline *cut_for; /* Whose pieces `whole` holds, if its grain is 0. */
    /* The tick at which a pipeline has called it; 0 once that run is finished. */
    uint64_t called_at;

    keel_reaction *reactions; /* The start of a list. */
    keel_access access;
    keel_storages uniques; /* Those that it needs and cannot set itself. */
    keel_storages watched; /* The storages with observers that it may write. */
    /* The workload's name, or "" for a cursor. Snapshots find a system by scope and name. */
    const char *scope;
    uint64_t phase; /* Scheduler state that the next run depends on. Snapshots hold it. */
    struct keel_system_state *next, *previous;
} keel_system_state;

/* A world's systems, conditions and cursors. */
typedef struct keel_systems {
    keel_system_state *newest; /* The start of a list. */
    /* If set, called for each new system, to give it a tracking window that a snapshot held. */
    void (*adopt)(keel_state *state, keel_system_state *system);
    /* If set, called for each context of a system that is being destroyed in an idle world. */
    void (*retire)(keel_ctx *ctx);
    /* `incoming_reactions` holds what a restore has read, while the restore can still fail. */
    keel_parked_reactions parked_reactions, incoming_reactions;
} keel_systems;

/* Finds or creates the world's keel_systems. Null if memory runs out. */
keel_systems *keel_systems_of(keel_state *state);

/* Null if the world has none. */
static inline keel_system_state *keel_systems_newest(const keel_state *state)
{
    const keel_systems *systems = state->extensions[KEEL_EXTENSION_SYSTEMS].data;
    return systems ? systems->newest : NULL;
}

typedef struct keel_system_state_desc {
    const char *scope, *name; /* Copied, not checked. */
    keel_system_fn run;
    /* A full-size descriptor from KEEL_DESC_READ(). Its clean-up and scheduling fields are not
     * used. */
    const keel_system_desc *system;
    bool read_only; /* For conditions: views are only read, and any other change is refused. */
    bool local;
} keel_system_state_desc;

/* Creating checks the declarations and creates their storages. Call these two only between runs. */
keel_status keel_system_state_create(keel_state *state, const keel_system_state_desc *desc,
                                     keel_system_state **system);
void keel_system_state_destroy(keel_system_state *system);

/* Recomputes `access`. Creation does it; do it again when the state's `access_version` changes. */
keel_status keel_system_state_refresh(keel_system_state *system);

/* KEEL_ERROR_MISSING if it needs a unique that the world lacks. `created` holds the resources of
 * uniques that may be there by the time that it runs. */
keel_status keel_system_state_check_uniques(const keel_system_state *system,
                                            const keel_bitset *created);

/* Whether its uses name the storage's type, in any way. */
bool keel_system_state_declares(const keel_system_state *system, const keel_storage *storage);

/* Copies the tracking window, log positions and reactions' members from the system it replaces. */
void keel_system_state_inherit(keel_system_state *system, const keel_system_state *replaced);

/* These begin and end a run of an unsplit system whose code the caller runs itself, in the context
 * `first`. Call the second whatever the first returned. If `advance` is false, the tracking window
 * stays as it is even on success. */
keel_status keel_system_state_open(keel_system_state *system, uint64_t tick,
                                   const keel_parallel *parallel);
keel_status keel_system_state_close(keel_system_state *system, bool advance);

/* Pairs with keel_mistakes_begin() around user code. In a strict world, a mistake that was noted in
 * between fails the context. */
static inline void keel_ctx_end_mistakes(keel_ctx *ctx, const char *outer)
{
    const char *mistake = keel_mistakes_end(outer);
    if (mistake && ctx->state->options.strict)
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "%s", mistake);
}

static inline void keel_system_call(const keel_system_state *system, keel_ctx *ctx)
{
    const char *outer = keel_mistakes_begin();
    if (KEEL_LIKELY_(!system->guard))
        system->run(ctx);
    else
        keel_guarded_run(system->guard, system->run, ctx);
    keel_ctx_end_mistakes(ctx, outer);
}

/* Calls a split system in a context whose `slice` is set. */
void keel_system_state_call_slice(keel_system_state *system, keel_ctx *ctx, uint64_t tick,
                                  const keel_parallel *parallel);

/* The slow path of keel_system_state_run(). */
keel_status keel_system_state_run_fully(keel_system_state *system, uint64_t tick,
                                        const keel_parallel *parallel);

/* Calls the system, or each of its slices through `parallel`, which may be null. On success the
 * tracking window advances. On failure it stays, and `failure` is set. The caller ensures that no
 * conflicting system runs meanwhile, and that no other step has this `tick`. */
static inline keel_status keel_system_state_run(keel_system_state *system, uint64_t tick,
                                                const keel_parallel *parallel)
{
    if (!system->plain)
        return keel_system_state_run_fully(system, tick, parallel);
    keel_ctx *ctx = &system->first;
    ctx->mode = KEEL_MODE_DECLARED;
    ctx->status = KEEL_OK;
    ctx->tick = tick;
    ctx->parallel = parallel;
    keel_system_call(system, ctx);
    if (ctx->status != KEEL_OK || ctx->holds)
        return keel_system_state_close(system, true);
    keel_arena_reset(&ctx->scratch);
    ctx->mode = KEEL_MODE_NONE;
    ctx->counters.runs++;
    system->declared.since = tick;
    return KEEL_OK;
}

/* Makes sure that it has `total` contexts. */
keel_status keel_system_state_add_contexts(keel_system_state *system, size_t total);

/* Frees all but `kept` contexts, whose counters go to the first. The system is not running. */
void keel_system_state_drop_contexts(keel_system_state *system, size_t kept);

void keel_systems_survey(keel_state *state, keel_survey *survey);

/* Whether a slice may touch this entity's rows of the types that the slices write; or a confined
 * system, those of its view's types. */
bool keel_system_state_reaches(const keel_ctx *ctx, keel_entity entity, bool to_write);

/* The context must not be the world itself. */
static inline const keel_system_state *keel_system_state_of(const keel_ctx *ctx)
{
    return (const keel_system_state *)((const char *)ctx->declared -
                                       offsetof(keel_system_state, declared));
}

static inline bool keel_system_state_is_split(const keel_system_state *system)
{
    return system->split || system->range || system->range_of;
}

/* Whether it may leave commands or events for a flush. */
static inline bool keel_system_state_has_output(const keel_system_state *system)
{
    return system->declared.commands || system->declared.emits.count;
}

/* Sums its contexts' counters. Code that skips the system increments `first.counters.skips`. */
keel_counters keel_system_state_counters(const keel_system_state *system);

/* The part of the counters that one view's loops and lookups made. */
keel_counters keel_system_state_view_counters(const keel_system_state *system,
                                              const keel_view_record *view);

#endif
