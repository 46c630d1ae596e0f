/* A run from start to end: preparing, choosing how the steps go, and reporting a failure. */
#include "scheduler/run/run.h"

#include "command/queue.h"
#include "grouping/choice.h"
#include "scheduler/jobs/ticks.h"
#include "scheduler/run/cost.h"
#include "system/frame.h"

#include <keel/command.h>

/* Sets up the executor's part of a new plan. */
static keel_status prepare_for_executor(keel_plan *plan, const keel_allocator *allocator)
{
    keel_plan_node *nodes = plan->nodes.items;
    size_t count = plan->nodes.count;
    if (!KEEL_ARRAY_RESERVE(allocator, &plan->successors, plan->predecessors.count) ||
        !KEEL_ARRAY_RESERVE(allocator, &plan->roots, count) ||
        !KEEL_ARRAY_RESERVE(allocator, &plan->ranked, count))
        return KEEL_ERROR_MEMORY;
    for (uint32_t i = 0; i < nodes[count - 1].first_earlier; i++)
        nodes[plan->predecessors.items[i]].later.count++;
    for (size_t i = 0; i < count; i++) {
        keel_plan_node *node = &nodes[i];
        node->later.first = (uint32_t)plan->successors.count;
        plan->successors.count += node->later.count;
        node->parallel = (keel_parallel){keel_step_loop, keel_step_pieces_wanted, node};
        node->task.run = keel_steps_run_task;
        node->weight = KEEL_TASK_GRAIN;
        atomic_init(&node->waiting, node->earlier_count);
    }
    keel_plan_rank(plan, false); /* Paths can be measured only once the successors are listed. */
    keel_plan_rank(plan, true);
    plan->executor_ready = true;
    return KEEL_OK;
}

static keel_status prepare(keel_workload *workload)
{
    keel_plan *plan = &workload->plan;
    KEEL_TRY(keel_plan_update(workload));
    if (!plan->executor_ready) {
        if (!keel_executor_of(workload->scheduler))
            return keel_error_status();
        KEEL_TRY(prepare_for_executor(plan, &workload->scheduler->state->allocator));
    }
    return plan->uniques.count ? keel_plan_check_uniques(plan) : KEEL_OK;
}

keel_status keel_workload_prepare(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "prepare a workload"));
    return prepare(workload);
}

/* ---- The steps ---- */

static void run_in_order(keel_run *run, size_t first)
{
    const keel_plan_node *last = &run->nodes[run->plan->nodes.count - 1];
    for (keel_plan_node *node = &run->nodes[first]; node < last; node++)
        keel_step_run(run, node);
}

/* With nothing measured yet, the steps run in order until they prove expensive. The remaining steps
 * are then assumed to take as long again, so a heavy plan that runs only once is still shared. */
static void run_unmeasured(keel_run *run)
{
    const keel_plan *plan = run->plan;
    double spent = 0;
    uint32_t step = 0;
    for (; step < plan->chain_from; step++) {
        if (keel_executor_request_threads(run->executor, spent, spent / 2, true) &&
            keel_steps_share(run, step))
            return;
        keel_step_run(run, &run->nodes[step]);
        spent += run->nodes[step].cost.next_work;
    }
    run_in_order(run, step);
}

/* Runs all but the last flush, and returns whether they were shared from the start. */
static bool run_steps(keel_run *run)
{
    const keel_forecast *forecast = &run->plan->forecast;
    if (run->shuffled) {
        keel_steps_shuffle(run);
    } else if (run->serial) {
        run_in_order(run, 0);
    } else if (!run->forced && !forecast->measured) {
        run_unmeasured(run);
    } else {
        double gain = keel_forecast_gain(forecast);
        if ((run->forced || (gain > 0 && keel_executor_request_threads(
                                             run->executor, forecast->alone, gain, false))) &&
            keel_steps_share(run, 0))
            return true;
        run_in_order(run, 0);
    }
    return false;
}

/* Drops the commands that no flush will take, and raises the first failure in plan order. */
static keel_status end_failed(const keel_run *run)
{
    if (run->executor->will_retry)
        keel_turns_undo(run);
    const keel_plan_node *failed = run->nodes;
    while (failed->outcome != KEEL_OUTCOME_FAILED)
        failed++;
    const keel_plan_node *end = run->nodes + run->plan->nodes.count;
    const keel_plan_node *flush = failed + 1;
    while (flush < end && flush->kind != KEEL_STEP_FLUSH)
        flush++;
    if (flush < end)
        keel_frame_abandon(run->executor->state,
                           flush->systems.count ? &run->plan->systems.items[flush->systems.first]
                                                : NULL,
                           flush->systems.count, run->first_tick + keel_step_index(flush));
    return keel_error_raise(failed->failure);
}

static keel_status run_frame(keel_run *run)
{
    keel_plan *plan = run->plan;
    keel_executor *executor = run->executor;
    uint64_t start = keel_ticks_now();
    for (size_t i = 0; i < plan->reductions.count; i++)
        keel_frame_reset_reduction(executor->state, plan->reductions.items[i], run->first_tick);
    bool shared = run_steps(run);
    if (run->forked) {
        /* The steps' `waiting` counts are partly counted down, so the plan must be rebuilt. */
        plan->built = false;
        return keel_error_status();
    }
    if (plan->conditions.count)
        keel_sets_close(run);
    keel_step_perform(run, &run->nodes[plan->nodes.count - 1]);
    uint64_t end = keel_ticks_now();

    if (executor->hooks.record)
        plan->span = (keel_span){start, end, run->nodes[plan->nodes.count - 1].span.worker, 0};
    keel_forecast_note_run(&plan->forecast, keel_executor_nanoseconds(executor, start, end),
                           shared && !run->forced);
    if (run->sampling)
        keel_forecast_update(plan, executor->cores);
    bool failed = atomic_load_explicit(&run->slow_path, memory_order_relaxed) & KEEL_SLOW_FAILURE;
    return failed ? end_failed(run) : KEEL_OK;
}

static keel_status run_prepared(keel_plan *plan, keel_executor *executor)
{
    const keel_run_hooks *hooks = &executor->hooks;
    bool traced = executor->state->trace != NULL;
    keel_run_mode mode = traced ? KEEL_RUN_SERIAL : hooks->mode;
    keel_run run = {.plan = plan,
                    .executor = executor,
                    .nodes = plan->nodes.items,
                    .sampling = !traced && keel_forecast_wants_sample(&plan->forecast),
                    .hooked =
                        mode != KEEL_RUN_NORMAL || hooks->record || hooks->enter || hooks->leave,
                    .shuffled = mode == KEEL_RUN_SHUFFLED,
                    .serial = mode == KEEL_RUN_SERIAL};
    run.forced = executor->pool && !run.shuffled && !run.serial &&
                 (executor->state->options.force_sharing || mode == KEEL_RUN_PAUSED);
    atomic_init(&run.slow_path,
                (run.sampling ? KEEL_SLOW_SAMPLE : 0U) | (run.hooked ? KEEL_SLOW_HOOKS : 0U));
    if (run.forced)
        KEEL_TRY(keel_executor_start(executor));
    KEEL_TRY(keel_frame_begin(executor->state, plan->nodes.count, plan->workload->local,
                              &run.first_tick));
    executor->runs++;
    plan->run = &run;
    keel_status status = run_frame(&run);
    plan->run = NULL;
    return keel_frame_end(executor->state, status);
}

/* Flushes and arranges the world. That needs an idle world and may make the plan stale, so it comes
 * before the plan is checked. */
static keel_status prepare_world(keel_state *state)
{
    if (keel_queue_size(&state->root))
        KEEL_TRY(keel_world_flush(&state->root));
    if (!state->options.auto_group)
        return KEEL_OK;
    /* Pending changes come in row order, which must not depend on whether rows move first. */
    if (state->root.has_dirty_rows)
        KEEL_TRY(keel_world_keep(&state->root, keel_world_sync_observers(&state->root)));
    return keel_grouping_begin_run(state);
}

keel_status keel_workload_run(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "run a workload"));
    keel_recorder *recorder = workload->scheduler->state->trace ? NULL : workload->recorder;
    uint64_t called = recorder ? keel_ticks_now() : 0;
    if (!workload->local)
        KEEL_TRY(prepare_world(workload->scheduler->state));
    if (recorder)
        recorder->lead_in = keel_ticks_now() - called;
    KEEL_TRY(prepare(workload));
    if (recorder)
        recorder->before(recorder);
    keel_status status = run_prepared(&workload->plan, workload->scheduler->executor);
    if (recorder)
        recorder->after(recorder);
    return status;
}

keel_status keel_workload_run_step(keel_workload *workload)
{
    keel_executor *executor = keel_executor_of(workload->scheduler);
    if (!executor)
        return keel_error_status();
    executor->will_retry = true;
    keel_status status = keel_workload_run(workload);
    executor->will_retry = false;
    return status;
}

keel_status keel_system_run(keel_world *world, const char *name, keel_system_fn run,
                            const keel_system_desc *desc)
{
    if (keel_world_check_idle(world, "run a system") != KEEL_OK)
        return keel_system_refuse(NULL, desc);
    keel_workload workload = {.scheduler = keel_scheduler_of(world->state), .name = "one system"};
    if (!workload.scheduler)
        return keel_world_keep(world, keel_system_refuse(world, desc));
    keel_status status = keel_world_keep(world, keel_system_add(&workload, name, run, desc));
    if (status == KEEL_OK)
        status = keel_workload_run(&workload);
    /* Saved, since the system's clean-up may set an error of its own. */
    keel_error_save(&workload.error);
    keel_workload_release(&workload);
    return status == KEEL_OK ? KEEL_OK : keel_error_raise(&workload.error);
}
