/* One run of a plan, for the files of the executor. */
#ifndef KEEL_SCHEDULER_RUN_RUN_H
#define KEEL_SCHEDULER_RUN_RUN_H

#include "scheduler/run/executor.h"

/* The bits of keel_run::slow_path: why steps must go through keel_step_perform(). */
enum {
    KEEL_SLOW_SAMPLE = 1, /* Steps are timed. */
    KEEL_SLOW_HOOKS = 2,  /* The executor's hooks are in use. */
    KEEL_SLOW_FAILURE = 4 /* A step has failed. Those that depend on it see this set. */
};

typedef struct keel_run {
    _Alignas(KEEL_CACHE_LINE) keel_plan *plan;
    keel_executor *executor;
    keel_plan_node *nodes;
    uint64_t first_tick;
    keel_scope *scope; /* While steps are shared. */
    atomic_uint slow_path;
    bool sampling, hooked, shuffled, serial;
    bool forced; /* Everything that can be shared is. */
    bool forked; /* A system forked, and this is the child, which lacks the other threads. */
    _Alignas(KEEL_CACHE_LINE) atomic_int pinned; /* Steps that are waiting for the caller. */
} keel_run;

/* Does whatever the step does, unless it is skipped or blocked, and sets its outcome. */
void keel_step_perform(keel_run *run, keel_plan_node *node);

/* Notes that a system failed on the short path. */
void keel_step_fail(keel_run *run, keel_plan_node *node, const keel_error *failure);

/* Closes the conditions of the sets, once the outcomes of their systems are known. */
void keel_sets_close(const keel_run *run);

/* Undoes the turns that `every` counted in a run that has ended. */
void keel_turns_undo(const keel_run *run);

/* keel_workload_run() for a driver's step. A step that fails will run again, so it uses up no turn
 * of `every`. */
keel_status keel_workload_run_step(keel_workload *workload);

KEEL_INLINE_ void keel_step_run(keel_run *run, keel_plan_node *node)
{
    keel_item *item = node->item;
    if (!node->unconditional || item->disabled ||
        atomic_load_explicit(&run->slow_path, memory_order_relaxed)) {
        keel_step_perform(run, node);
    } else if (keel_system_state_run(node->unconditional,
                                     run->first_tick + (uint64_t)(node - run->nodes),
                                     &node->parallel) != KEEL_OK) {
        keel_step_fail(run, node, node->unconditional->failure);
    } else if (node->outcome != KEEL_OUTCOME_RAN || item->outcome != KEEL_OUTCOME_RAN) {
        /* Written only on a change, so that every core can keep its copy of these cache lines. */
        node->outcome = item->outcome = KEEL_OUTCOME_RAN;
    }
}

/* One of the step's predecessors has ended. True for the last, which may then run it. */
static inline bool keel_step_arrive(keel_plan_node *node)
{
    if (node->earlier_count == 1)
        return true;
    /* Each predecessor releases what it wrote, and the last acquires it all. */
    if (atomic_fetch_sub_explicit(&node->waiting, 1, memory_order_acq_rel) != 1)
        return false;
    atomic_store_explicit(&node->waiting, node->earlier_count, memory_order_relaxed);
    return true;
}

/* Runs the steps from `first` on, but for the last flush, as a graph on the pool. False if the pool
 * cannot take them, and then none has run. */
bool keel_steps_share(keel_run *run, uint32_t first);

/* The `run` of each node's task. */
void keel_steps_run_task(keel_task *task, unsigned worker);

/* Runs all steps but the last flush on the caller, in a random order that the edges allow. */
void keel_steps_shuffle(keel_run *run);

/* The functions of each node's keel_parallel. */
size_t keel_step_pieces_wanted(void *owner);
void keel_step_loop(void *owner, size_t count, keel_piece_fn body, void *argument);

/* A number that depends on the hooks' seed, the run, the step and `salt` alone. */
uint64_t keel_run_random(const keel_run *run, const keel_plan_node *node, uint64_t salt);

/* Call the hooks, record and pause, before and after a step or a piece. `span` is null unless the
 * run is recorded. */
void keel_run_enter(const keel_run *run, const keel_plan_node *node, size_t piece, keel_span *span);
void keel_run_leave(const keel_run *run, const keel_plan_node *node, size_t piece, keel_span *span);

#endif
