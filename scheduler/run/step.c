/* Running one step on the slow path: failures, conditions, deliveries, flushes and timing. */
#include "scheduler/jobs/ticks.h"
#include "scheduler/run/cost.h"
#include "scheduler/run/run.h"
#include "system/cut.h"
#include "system/frame.h"
#include "system/pipeline.h"
#include "system/trace.h"

enum {
    LEAST_SLICE_NANOSECONDS = 8000
};

static void set_outcome(keel_plan_node *node, keel_outcome outcome)
{
    if (node->outcome != outcome)
        node->outcome = outcome;
    if (node->item && node->item->outcome != outcome)
        node->item->outcome = outcome;
}

static keel_outcome fail(keel_run *run, keel_plan_node *node, const keel_error *failure)
{
    node->failure = failure;
    if (node->item)
        node->item->failure = failure;
    /* The step's successors are released after this store, which makes it visible to every step
     * that depends on this one. */
    atomic_fetch_or_explicit(&run->slow_path, KEEL_SLOW_FAILURE, memory_order_relaxed);
    return KEEL_OUTCOME_FAILED;
}

void keel_step_fail(keel_run *run, keel_plan_node *node, const keel_error *failure)
{
    set_outcome(node, fail(run, node, failure));
}

static bool has_stopped(const keel_plan_node *node)
{
    return node->outcome == KEEL_OUTCOME_FAILED || node->outcome == KEEL_OUTCOME_BLOCKED;
}

/* When a pipeline runs in pieces, all its systems have run before a failure is known. So that
 * running them one by one gives the same result, a failed system never blocks another of its
 * pipeline. The later system runs, and passes the failure on to the steps outside the pipeline. */
static bool is_blocked(keel_run *run, keel_plan_node *node)
{
    if (!(atomic_load_explicit(&run->slow_path, memory_order_relaxed) & KEEL_SLOW_FAILURE))
        return false;
    for (uint32_t i = 0; i < node->earlier_count; i++) {
        const keel_plan_node *earlier = &run->nodes[keel_step_earlier(node, i)];
        if (!has_stopped(earlier) && !earlier->follows_failure)
            continue;
        if (!node->in_pipeline || earlier->in_pipeline != node->in_pipeline ||
            earlier->outcome == KEEL_OUTCOME_BLOCKED)
            return true;
        node->follows_failure = true;
    }
    return false;
}

/* ---- Conditions ---- */

static keel_plan_node *set_condition_of(const keel_run *run, const keel_plan_node *node,
                                        uint32_t which)
{
    return &run->nodes[run->plan->set_conditions.items[node->set_conditions.first + which]];
}

/* Whether `once` and `every` let the item run now. It counts the turn in `counter`. */
static bool take_turn(const keel_item *item, keel_system_state *counter)
{
    if (keel_item_is_dormant(item))
        return false;
    if (item->when.every <= 1)
        return true;
    /* A file may hold turns that were counted under another condition. */
    bool due = counter->phase == 0 || counter->phase >= item->when.every;
    counter->phase = (due ? item->when.every : counter->phase) - 1;
    return due;
}

static bool sets_allow(const keel_run *run, const keel_plan_node *node)
{
    bool allowed = true;
    for (uint32_t i = 0; i < node->set_conditions.count; i++)
        allowed &= set_condition_of(run, node, i)->outcome == KEEL_OUTCOME_RAN;
    return allowed;
}

void keel_turns_undo(const keel_run *run)
{
    for (size_t i = 0; i < run->plan->nodes.count; i++) {
        const keel_plan_node *node = &run->nodes[i];
        const keel_item *item = node->item;
        bool was_asked = node->kind == KEEL_STEP_CONDITION ||
                         (node->kind == KEEL_STEP_SYSTEM && sets_allow(run, node));
        if (!was_asked || node->outcome == KEEL_OUTCOME_BLOCKED || item->when.every <= 1 ||
            keel_item_is_dormant(item))
            continue;
        keel_system_state *counter = item->system ? item->system : item->condition;
        counter->phase = (counter->phase + 1) % item->when.every;
    }
}

/* A view whose unique is missing counts as empty here, so that a system can wait for one. */
static bool has_rows(keel_ctx *ctx, const keel_view_record *view)
{
    for (size_t i = 0; i < view->term_count; i++)
        if (keel_term_needs_unique(&view->terms[i]) &&
            !keel_state_find(ctx->state, view->terms[i].type)->count)
            return false;
    return !keel_view_is_empty(ctx, &view->view);
}

/* Evaluates `not_empty` and `test`. If both hold, the condition's state stays open: its tracking
 * window may advance only once the system or set that it guards has run. */
static keel_outcome evaluate_condition(keel_run *run, keel_plan_node *node, uint64_t tick)
{
    const keel_condition *when = &node->item->when;
    keel_system_state *condition = node->item->condition;
    keel_ctx *ctx = &condition->first;
    const char *outer = keel_mistakes_begin();
    bool holds =
        keel_system_state_open(condition, tick, NULL) == KEEL_OK &&
        (!node->item->awaited || has_rows(ctx, node->item->awaited)) &&
        (!when->test || (condition->guard ? keel_guarded_test(condition->guard, when->test, ctx)
                                          : when->test(ctx)));
    keel_ctx_end_mistakes(ctx, outer);
    if (holds && ctx->status == KEEL_OK) {
        keel_ctx_suspend(ctx);
        return KEEL_OUTCOME_RAN;
    }
    return keel_system_state_close(condition, false) == KEEL_OK
               ? KEEL_OUTCOME_SKIPPED
               : fail(run, node, condition->failure);
}

static keel_outcome run_system(keel_run *run, keel_plan_node *node, uint64_t tick)
{
    const keel_item *item = node->item;
    keel_outcome outcome = KEEL_OUTCOME_SKIPPED;
    if (sets_allow(run, node) && take_turn(item, item->system))
        outcome = item->condition ? evaluate_condition(run, node, tick) : KEEL_OUTCOME_RAN;
    if (outcome != KEEL_OUTCOME_RAN) {
        item->system->first.counters.skips += outcome == KEEL_OUTCOME_SKIPPED;
        return outcome;
    }
    bool succeeded = keel_system_state_run(item->system, tick, &node->parallel) == KEEL_OK;
    if (item->condition)
        keel_system_state_close(item->condition, succeeded);
    if (!succeeded)
        return fail(run, node, item->system->failure);
    if (item->when.once)
        item->system->phase = KEEL_PHASE_DONE;
    return KEEL_OUTCOME_RAN;
}

/* Closes a set's condition. Its subscriptions advance only to where they were when the condition
 * was evaluated, so that its next evaluation still sees the removals that later steps of this run
 * made. */
static void close_set(keel_system_state *condition, bool ran)
{
    keel_system_state_close(condition, ran);
    for (size_t i = 0; ran && i < condition->declared.subscriptions.count; i++) {
        keel_subscription *subscription = condition->declared.subscriptions.items[i];
        subscription->reader.position = subscription->until;
    }
}

/* A set has run if one of its systems has, and none has failed or been blocked. */
void keel_sets_close(const keel_run *run)
{
    const keel_plan *plan = run->plan;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const keel_plan_node *node = &run->nodes[i];
        for (uint32_t k = 0; k < node->set_conditions.count; k++) {
            set_condition_of(run, node, k)->member_ran |= node->outcome == KEEL_OUTCOME_RAN;
            set_condition_of(run, node, k)->member_stopped |= has_stopped(node);
        }
    }
    for (size_t i = 0; i < plan->conditions.count; i++) {
        keel_plan_node *node = &run->nodes[plan->conditions.items[i]];
        bool ran = node->member_ran && !node->member_stopped;
        node->member_ran = node->member_stopped = false;
        if (node->outcome == KEEL_OUTCOME_RAN)
            close_set(node->item->condition, ran);
        if (ran && node->item->when.once)
            node->item->condition->phase = KEEL_PHASE_DONE;
    }
}

/* ---- Any step ---- */

static keel_outcome take_output(keel_run *run, keel_plan_node *node, uint64_t tick)
{
    size_t count = node->systems.count;
    keel_system_state *const *systems =
        count ? &run->plan->systems.items[node->systems.first] : NULL;
    keel_status status =
        node->storage
            ? keel_frame_deliver(node->storage, systems, count, tick, &node->parallel)
            : keel_frame_flush(run->executor->state, systems, count, tick, &node->parallel);
    if (status == KEEL_OK && !node->storage && !run->plan->workload->local)
        status = keel_archetypes_arrange(run->executor->state->archetypes, KEEL_ARRANGE_CHANGES,
                                         &node->parallel);
    if (status == KEEL_OK)
        return KEEL_OUTCOME_RAN;
    keel_error_save(node->own_failure);
    return fail(run, node, node->own_failure);
}

/* While hooks are in use the pipeline step does nothing, and its systems run one by one, so that
 * the hooks see each of them. */
static keel_outcome run_pipeline(keel_run *run, keel_plan_node *node, uint64_t tick)
{
    uint64_t enabled = 0;
    for (size_t i = 0; i < node->pipeline->count; i++) {
        enabled |= (uint64_t)!node[i + 1].item->disabled << i;
        if (node[i + 1].follows_failure)
            node[i + 1].follows_failure = false;
    }
    if (is_blocked(run, node))
        return KEEL_OUTCOME_BLOCKED;
    if (!run->hooked)
        keel_pipeline_run(node->pipeline, enabled, tick + 1,
                          run->executor->state->options.force_sharing, &node->parallel);
    return KEEL_OUTCOME_RAN;
}

static keel_outcome dispatch(keel_run *run, keel_plan_node *node)
{
    uint64_t tick = run->first_tick + (uint64_t)(node - run->nodes);
    if (node->kind == KEEL_STEP_PIPELINE)
        return run_pipeline(run, node, tick);
    if (is_blocked(run, node))
        return KEEL_OUTCOME_BLOCKED;
    if (node->kind == KEEL_STEP_SYSTEM)
        return run_system(run, node, tick);
    if (node->kind == KEEL_STEP_CONDITION)
        return take_turn(node->item, node->item->condition) ? evaluate_condition(run, node, tick)
                                                            : KEEL_OUTCOME_SKIPPED;
    return node->kind == KEEL_STEP_BARRIER ? KEEL_OUTCOME_RAN : take_output(run, node, tick);
}

/* Chooses the number of slices for a system that is cut by cost. Shuffled runs choose at random, so
 * that verifying finds a system whose rows depend on each other. */
static void size_slices(const keel_run *run, const keel_plan_node *node)
{
    /* Takes the lower of the last two averages: one sample may come from a preempted thread, and
     * more slices would allocate. */
    double before = node->work_before;
    double work = before > 0 && before < node->cost.work ? before : node->cost.work;
    size_t worth = 1;
    if (run->shuffled)
        worth += keel_run_random(run, node, UINT32_MAX) % KEEL_MOST_COSTED_SLICES;
    else if (!run->serial && (run->forced || node->cost.work == 0))
        worth = KEEL_MOST_COSTED_SLICES;
    else /* A power of two, so that noise seldom changes it. */
        while (!run->serial && worth < KEEL_MOST_COSTED_SLICES &&
               work >= (double)(2 * worth * LEAST_SLICE_NANOSECONDS))
            worth *= 2;
    node->item->system->slices_worth = worth;
}

void keel_step_perform(keel_run *run, keel_plan_node *node)
{
    if (!run->sampling && !run->hooked) {
        set_outcome(node, dispatch(run, node));
        return;
    }
    keel_span *span = NULL;
    if (run->executor->hooks.record) {
        span = &node->span;
        node->pieces.count = node->loop_count = 0;
        node->pieces_lost = false;
    }
    bool cut_by_cost = node->kind == KEEL_STEP_SYSTEM && node->item->system->declared.cut_by_cost;
    if (cut_by_cost)
        size_slices(run, node);
    if (cut_by_cost && run->sampling)
        node->work_before = node->cost.work;
    if (run->hooked)
        keel_run_enter(run, node, KEEL_WHOLE_STEP, span);
    node->cost.work_shift = node->cost.elapsed_shift = 0;
    uint64_t start = keel_ticks_now();
    set_outcome(node, dispatch(run, node));
    if (run->sampling)
        keel_cost_note(node, keel_executor_nanoseconds(run->executor, start, keel_ticks_now()));
    if (cut_by_cost)
        size_slices(run, node);
    if (run->hooked)
        keel_run_leave(run, node, KEEL_WHOLE_STEP, span);
    if (node->kind == KEEL_STEP_SYSTEM &&
        (node->outcome == KEEL_OUTCOME_RAN || node->outcome == KEEL_OUTCOME_FAILED))
        keel_trace_show(run->executor->state, KEEL_CAUSE_SYSTEM, node->name);
}
