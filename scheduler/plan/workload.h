/* Workloads, and what the scheduler keeps for each world. */
#ifndef KEEL_SCHEDULER_PLAN_WORKLOAD_H
#define KEEL_SCHEDULER_PLAN_WORKLOAD_H

#include "scheduler/plan/plan.h"

typedef struct keel_scheduler {
    keel_state *state;
    KEEL_ARRAY(keel_workload *) workloads; /* Oldest first. Up to half are null. */
    keel_map by_name;
    uint64_t version; /* Rises with each change to any workload that needs a new plan. */
    uint64_t toggles; /* Rises when a system is enabled or disabled. */
    uint64_t walks;   /* Marks the workloads that one walk has met. */
    /* The executor's. */
    struct keel_executor *executor;
    void (*destroy_executor)(struct keel_executor *executor);
} keel_scheduler;

/* Keeps a workload's runs for reports. */
typedef struct keel_recorder {
    /* Around each run, while the world is idle. Neither fails; `after` keeps the run's error. */
    void (*before)(struct keel_recorder *recorder);
    void (*after)(struct keel_recorder *recorder);
    void (*destroy)(struct keel_recorder *recorder);
    uint64_t lead_in; /* Ticks spent flushing and arranging the world for the run that is next. */
} keel_recorder;

struct keel_workload {
    keel_scheduler *scheduler;
    const char *name;
    /* A plan points into this array, so any change makes the plan stale. */
    KEEL_ARRAY(keel_item) items;
    size_t gaps;    /* How many of them are KEEL_ITEM_GAP: at most half. */
    keel_map named; /* The systems and sets. */
    KEEL_ARRAY(keel_workload *) includes;
    size_t includers;
    bool local;
    bool driven;      /* A driver holds it, also between its runs. */
    uint64_t changed; /* The scheduler's version at its latest change. */
    uint64_t walk;
    keel_workload *next_reached;
    keel_recorder *recorder; /* Or null. */
    keel_plan plan;
    keel_error error; /* The first error in building it, which its runs return. */
};

/* The world's scheduler, made now if need be. Null if memory runs out. */
keel_scheduler *keel_scheduler_of(keel_state *state);

/* Refuses a workload that is null, or whose world is not idle. `action` completes "cannot ...". */
keel_status keel_workload_check(const keel_workload *workload, const char *action);

/* Removes the gaps from the workload's items. A gap comes from a change, so no current plan points
 * to the items that move. */
void keel_workload_close_gaps(keel_workload *workload);

/* Links the workloads that it includes at any depth, once each, through its `next_reached`. */
void keel_workload_reach(keel_workload *workload);

/* Finds a system in the workload or in one that it includes. `owner` may be null. */
keel_status keel_workload_find_system(keel_workload *workload, const char *name, keel_item **item,
                                      keel_workload **owner);

/* Frees what a workload holds, but not the workload or its name. It also serves one that the world
 * does not list, which starts as zeros except for `scheduler` and `name`. */
void keel_workload_release(keel_workload *workload);

/* Calls the clean-up of a system that was refused before it got to a workload, and returns the
 * refusal, which is the calling thread's latest failure. `world` and `desc` may be null. */
keel_status keel_system_refuse(keel_world *world, const keel_system_desc *desc);

#endif
