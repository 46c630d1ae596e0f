/* Creating a world's pool, and deciding whether a gain is worth the time to wake or start its
 * workers. */
#include "scheduler/run/executor.h"

#include "scheduler/jobs/ticks.h"
#include "scheduler/run/cost.h"

enum {
    /* In nanoseconds. */
    START_PRICE = 100000,
    BRIEF_PAUSE = 100000, /* Workers that have been woken spin through one this long. */

    /* Preemption makes cheap work look expensive for a run or two. So work that has been seen
     * before starts the pool only once WANTS_TO_START runs, each within CLOSE_RUNS of the one
     * before, have wanted threads. */
    WANTS_TO_START = 4,
    CLOSE_RUNS = 64,
    FIRST_RUNS = 2, /* In these, all work counts as not seen before. */
    RUNS_AFTER_FAILED_START = 1024
};

static void destroy_executor(keel_executor *executor)
{
    if (executor->pool)
        keel_pool_return(executor->pool);
    if (!executor->state->options.pool)
        keel_pool_destroy(executor->pool);
    KEEL_FREE(&executor->state->allocator, keel_executor, executor, 1);
}

static keel_status find_pool(keel_executor *executor)
{
    const keel_world_desc *options = &executor->state->options;
    executor->cores = 1;
    keel_pool *pool = options->pool;
    if (!pool) {
        unsigned threads = options->threads ? options->threads : keel_default_threads();
        if (threads == 1)
            return KEEL_OK;
        pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = threads,
                                          .allocator = &executor->state->allocator));
        if (!pool)
            return keel_error_status();
        if (options->force_sharing)
            keel_pool_assume_cores(pool, threads);
    }
    if (keel_pool_threads(pool) > 1) {
        keel_pool_borrow(pool);
        executor->pool = pool;
        executor->state->scratch.threads = keel_pool_threads(pool);
        executor->cores = keel_pool_cores(pool);
    }
    return KEEL_OK;
}

keel_executor *keel_executor_of(keel_scheduler *scheduler)
{
    if (scheduler->executor)
        return scheduler->executor;
    keel_executor *executor = KEEL_NEW(&scheduler->state->allocator, keel_executor, 1);
    if (!executor)
        return NULL;
    executor->state = scheduler->state;
    executor->tick_nanoseconds = keel_tick_nanoseconds();
    if (find_pool(executor) != KEEL_OK) {
        destroy_executor(executor);
        return NULL;
    }
    scheduler->executor = executor;
    scheduler->destroy_executor = destroy_executor;
    return executor;
}

keel_run_hooks *keel_world_run_hooks(keel_world *world)
{
    if (keel_world_check_idle(world, "change how a world's runs are watched") != KEEL_OK)
        return NULL;
    keel_scheduler *scheduler = keel_scheduler_of(world->state);
    keel_executor *executor = scheduler ? keel_executor_of(scheduler) : NULL;
    return executor ? &executor->hooks : NULL;
}

keel_status keel_executor_start(keel_executor *executor)
{
    KEEL_TRY(keel_pool_start(executor->pool));
    executor->started = true;
    return KEEL_OK;
}

/* A gain that is too small to pay for a wake-up is added to a running total, as long as work
 * follows work within BRIEF_PAUSE. Workers that were woken would then stay awake, so they are woken
 * once the total reaches the price of a wake-up. */
static bool is_worth_waking(keel_executor *executor, double alone, double gain, unsigned awake)
{
    if (awake + 1 >= executor->cores || keel_gain_from_sleep(alone, gain, awake) > 0)
        return true;
    uint64_t now = keel_ticks_now();
    uint64_t missed = (uint64_t)gain;
    if (now < atomic_load_explicit(&executor->missed_until, memory_order_relaxed))
        missed += atomic_load_explicit(&executor->missed_nanoseconds, memory_order_relaxed);
    bool worth = (double)missed >= KEEL_WAKE_PRICE;
    atomic_store_explicit(&executor->missed_nanoseconds, worth ? 0 : missed, memory_order_relaxed);
    atomic_store_explicit(&executor->missed_until,
                          now + (uint64_t)((alone + BRIEF_PAUSE) / executor->tick_nanoseconds),
                          memory_order_relaxed);
    return worth;
}

static bool is_worth_starting(keel_executor *executor, double gain, bool novel)
{
    if (executor->runs < executor->wanted_in) /* A start has failed. */
        return false;
    if (executor->runs != executor->wanted_in) {
        executor->wants =
            executor->runs - executor->wanted_in <= CLOSE_RUNS ? executor->wants + 1 : 1;
        executor->wanted_in = executor->runs;
    }
    return executor->wants >= WANTS_TO_START ||
           ((novel || executor->runs <= FIRST_RUNS) && gain >= START_PRICE);
}

bool keel_executor_request_threads(keel_executor *executor, double alone, double gain, bool novel)
{
    if (gain <= 0 || executor->cores == 1)
        return false;
    unsigned awake = keel_pool_awake(executor->pool);
    if (!is_worth_waking(executor, alone, gain, awake))
        return false;
    if (executor->started)
        return true;
    if (!awake && !is_worth_starting(executor, gain, novel))
        return false;
    /* The result is the same without threads, so a failed start does not fail the run. */
    if (keel_executor_start(executor) != KEEL_OK)
        executor->wanted_in = executor->runs + RUNS_AFTER_FAILED_START;
    return executor->started;
}
