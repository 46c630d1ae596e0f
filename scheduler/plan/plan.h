/* A plan: steps in plan order, the reduced graph between them, and what runs have measured.
 * Step i of a run has the tick `first_tick + i`. */
#ifndef KEEL_SCHEDULER_PLAN_PLAN_H
#define KEEL_SCHEDULER_PLAN_PLAN_H

#include "scheduler/jobs/task.h"
#include "scheduler/plan/order.h"

#include <keel/plan.h>
#include <stdatomic.h>

/* Part of an array of the plan. */
typedef struct keel_extent {
    uint32_t first, count;
} keel_extent;

/* When and where something ran. Times are from keel_ticks_now(). */
typedef struct keel_span {
    uint64_t start, end;
    unsigned worker;
    /* For a piece: which of its step's parallel loops it is in, from 0. The loops run one after
     * another, and the rest of the step's span is serial. A recording numbers stages differently:
     * see keel_recorded_step. */
    uint32_t stage;
} keel_span;

enum {
    KEEL_LOOP_COSTS = 4
};

/* What is known of a step's cost, in nanoseconds. */
typedef struct keel_cost {
    double elapsed, work; /* Averages over the sampled runs in which it ran. */
    /* What the next run is expected to take: on all threads together, and from start to end if it
     * has the threads to itself. */
    double next_work, next_elapsed;
    double rank; /* The longest path from its start to the end of the plan. */
    /* Corrections that the parallel loops of the present run add to the step's elapsed time, to get
     * its work and its time with all threads to itself. */
    double work_shift, elapsed_shift;
    struct {
        keel_piece_fn body;
        double per_piece;
    } loops[KEEL_LOOP_COSTS];
    unsigned next_loop;
} keel_cost;

/* A step. Its fields are grouped into cache lines by which threads touch them. */
typedef struct keel_plan_node {
    /* Read by every run. `unconditional` is the system, if neither it nor any of its sets has a
     * condition. */
    _Alignas(KEEL_CACHE_LINE) keel_system_state *unconditional;
    keel_item *item; /* Of a system or a condition. */
    keel_parallel parallel;
    keel_plan *plan;
    keel_extent later; /* In `successors`. */
    uint32_t earlier_count;
    float weight; /* Its expected work, capped at KEEL_TASK_GRAIN. */
    keel_outcome outcome;
    bool main_thread;

    /* Written when steps are handed between threads. */
    _Alignas(KEEL_CACHE_LINE) keel_task task;
    atomic_uint waiting; /* Predecessors yet to end. Between runs, `earlier_count`. */
    struct keel_plan_node *next;

    _Alignas(KEEL_CACHE_LINE) keel_step_kind kind;
    const char *name;
    uint32_t first_earlier; /* In `predecessors`. */
    uint32_t point;         /* In the order, or KEEL_NONE. */
    /* In the plan's `set_conditions`: the steps that evaluate the conditions of this system's
     * sets. */
    keel_extent set_conditions;
    keel_extent systems;       /* In `systems`: whose output a delivery or a flush takes. */
    keel_storage *storage;     /* What a delivery delivers. */
    const keel_error *failure; /* If `outcome` says that it failed. */
    keel_error *own_failure;   /* Where a delivery or a flush saves its failure. */
    /* For a set's condition, as a run ends: whether one of its systems ran, and whether one failed
     * or was blocked. */
    bool member_ran, member_stopped;
    bool in_loop;
    struct keel_pipeline *pipeline; /* What a pipeline's step owns. Its systems' steps follow it. */
    uint32_t in_pipeline;           /* Of a system: its pipeline's step, plus one; or 0. */
    /* It ran although a system of its pipeline that it depends on had failed, in this run. */
    bool follows_failure;
    uint32_t listed; /* How many of its successors ranking has placed. */
    keel_cost cost;
    double work_before; /* If it is cut by cost: `cost.work` before the latest sample. */

    /* The latest recorded run. See scheduler/run/hooks.h. */
    keel_span span;
    KEEL_ARRAY(keel_span) pieces;
    uint32_t loop_count;
    bool pieces_lost; /* Memory ran out, so the time of some loops shows as serial. */
} keel_plan_node;

typedef struct keel_unique_need {
    const keel_storage *storage;
    bool present; /* At the latest check. */
} keel_unique_need;

/* The executor's view of a whole run, in nanoseconds. See scheduler/run/cost.h. */
typedef struct keel_forecast {
    double alone, shared; /* Step after step on the caller; and as a graph. */
    double until_sample;
    bool measured, light;
    unsigned losses, serial_runs_left;
} keel_forecast;

struct keel_plan {
    keel_workload *workload;
    bool built;
    uint64_t version, access_version; /* Of the scheduler and the state, when it was last valid. */
    keel_order order;

    KEEL_ARRAY(keel_plan_node) nodes;
    keel_numbers node_of_entry;
    keel_numbers predecessors; /* In ascending order for each node. */
    keel_numbers set_conditions;
    keel_numbers conditions; /* The nodes of kind KEEL_STEP_CONDITION. */
    KEEL_ARRAY(keel_system_state *) systems;
    KEEL_ARRAY(keel_error) errors;
    keel_storages reductions; /* The reductions that its systems emit. */
    uint32_t chain_from;      /* From here on, each step waits for the one before. */

    KEEL_ARRAY(keel_unique_need) uniques;
    keel_bitset created; /* Room for the check of uniques. */
    bool uniques_checked;
    uint64_t toggles;

    /* The rest is the executor's. It fills these three lists, highest rank first, and leaves the
     * last flush out of them. */
    keel_numbers successors, roots, ranked;
    bool executor_ready;
    keel_forecast forecast;
    struct keel_run *run; /* While one is under way. */
    keel_span span;       /* Of the latest recorded run; zeros if there is none. */
};

/* Brings an idle workload's plan up to date. */
keel_status keel_plan_update(keel_workload *workload);

/* Whether the plan is built, and none of the workloads in it has changed since. */
bool keel_plan_is_current(keel_plan *plan);

/* Fails if a system would find a declared unique missing. The check is cheap unless a unique has
 * been set or removed since the last one. */
keel_status keel_plan_check_uniques(keel_plan *plan);

/* Leaves it as zeros. */
void keel_plan_release(keel_plan *plan, const keel_allocator *allocator);

/* The two halves of building one, once its order is made. */
keel_status keel_plan_make_steps(keel_plan *plan, keel_state *state);
keel_status keel_plan_make_edges(keel_plan *plan, const keel_state *state);

/* An edge's use as a verb: "read", "write", "edit" or "emit". */
const char *keel_use_name(keel_use_kind use);

/* Fills `systems` with the step's system and condition, where it has them, and returns how many. */
static inline size_t keel_step_systems(const keel_plan_node *node, keel_system_state *systems[2])
{
    size_t count = 0;
    if (node->item && node->item->system)
        systems[count++] = node->item->system;
    if (node->item && node->item->condition)
        systems[count++] = node->item->condition;
    return count;
}

static inline bool keel_step_is_split(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_SYSTEM && keel_system_state_is_split(node->item->system);
}

static inline bool keel_step_is_exclusive(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_SYSTEM && node->item->system->access.exclusive;
}

/* Whether it follows all earlier steps and precedes all later ones. */
static inline bool keel_step_is_fence(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_BARRIER || node->kind == KEEL_STEP_FLUSH ||
           keel_step_is_exclusive(node);
}

static inline uint32_t keel_step_index(const keel_plan_node *node)
{
    return (uint32_t)(node - node->plan->nodes.items);
}

/* One of the step's predecessors. `which` is below `earlier_count`. */
static inline uint32_t keel_step_earlier(const keel_plan_node *node, uint32_t which)
{
    return node->plan->predecessors.items[node->first_earlier + which];
}

#endif
