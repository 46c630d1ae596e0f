/* Recording, calling the hooks, and the runs whose order is disturbed on purpose. */
#include "scheduler/jobs/thread.h"
#include "scheduler/jobs/ticks.h"
#include "scheduler/run/cost.h"
#include "scheduler/run/run.h"

enum {
    LONGEST_SPIN_NANOSECONDS = 20000,
    PAUSE_KINDS = 32
};

uint64_t keel_run_random(const keel_run *run, const keel_plan_node *node, uint64_t salt)
{
    const uint64_t words[] = {run->first_tick + keel_step_index(node), salt};
    return keel_hash_bytes(words, sizeof words, run->executor->hooks.seed);
}

/* Mostly nothing; else a spin, a yield or, rarely, a sleep. */
static void pause_at_random(const keel_run *run, const keel_plan_node *node, uint64_t salt)
{
    uint64_t draw = keel_run_random(run, node, salt);
    uint64_t kind = draw % PAUSE_KINDS;
    uint64_t nanoseconds = draw / PAUSE_KINDS % LONGEST_SPIN_NANOSECONDS;
    if (kind == 0) {
        keel_thread_sleep((long)nanoseconds);
    } else if (kind < PAUSE_KINDS / 8) {
        keel_thread_yield();
    } else if (kind < PAUSE_KINDS / 4) {
        uint64_t start = keel_ticks_now();
        while (keel_executor_nanoseconds(run->executor, start, keel_ticks_now()) <
               (double)nanoseconds)
            continue;
    }
}

static unsigned worker_of(const keel_run *run)
{
    return run->executor->pool ? keel_pool_worker(run->executor->pool) : 0;
}

void keel_run_enter(const keel_run *run, const keel_plan_node *node, size_t piece, keel_span *span)
{
    const keel_run_hooks *hooks = &run->executor->hooks;
    if (hooks->mode == KEEL_RUN_PAUSED)
        pause_at_random(run, node, 2 * (uint64_t)piece);
    if (hooks->enter)
        hooks->enter(hooks->user, node, piece, worker_of(run));
    if (span)
        *span = (keel_span){keel_ticks_now(), 0, worker_of(run), node->loop_count};
}

void keel_run_leave(const keel_run *run, const keel_plan_node *node, size_t piece, keel_span *span)
{
    const keel_run_hooks *hooks = &run->executor->hooks;
    if (span)
        span->end = keel_ticks_now();
    if (hooks->leave)
        hooks->leave(hooks->user, node, piece, worker_of(run));
    if (hooks->mode == KEEL_RUN_PAUSED)
        pause_at_random(run, node, 2 * (uint64_t)piece + 1);
}

void keel_steps_shuffle(keel_run *run)
{
    keel_plan *plan = run->plan;
    keel_plan_rank(plan, false); /* So that the seed alone decides, and no measured cost. */
    /* Reused as scratch space: ranking fills it again before reading it. */
    uint32_t *ready = plan->ranked.items;
    size_t count = 0;
    for (; count < plan->roots.count; count++)
        ready[count] = plan->roots.items[count];
    for (uint64_t turn = 0; count; turn++) {
        size_t pick = keel_run_random(run, run->nodes, turn) % count;
        keel_plan_node *node = &run->nodes[ready[pick]];
        ready[pick] = ready[--count];
        keel_step_perform(run, node);
        for (uint32_t i = 0; i < node->later.count; i++) {
            uint32_t later = plan->successors.items[node->later.first + i];
            if (keel_step_arrive(&run->nodes[later]))
                ready[count++] = later;
        }
    }
}
