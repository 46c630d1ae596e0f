/* Making a world's pool, and weighing a gain against the price of waking or starting it. */
#include "scheduler/run/executor.h"

#include "scheduler/jobs/ticks.h"

enum {
    /* In nanoseconds. */
    WAKE_PRICE = 20000,
    START_PRICE = 100000,
    BRIEF_PAUSE = 100000, /* Workers that have been woken spin through one this long. */

    /* A thread that is preempted makes cheap work look dear for a run or two. So work that has been
     * seen before starts the pool only once this many runs, close together, have wanted it. */
    WANTS_TO_START = 4,
    CLOSE_RUNS = 64,
    FIRST_RUNS = 2, /* In these, all work counts as not seen before. */
    RUNS_AFTER_FAILED_START = 1024
};

static void destroy_team(keel_team *team)
{
    if (team->pool)
        keel_pool_return(team->pool);
    if (!team->state->options.pool)
        keel_pool_destroy(team->pool);
    KEEL_FREE(&team->state->allocator, keel_team, team, 1);
}

static keel_status find_pool(keel_team *team)
{
    const keel_world_desc *options = &team->state->options;
    team->cores = 1;
    keel_pool *pool = options->pool;
    if (!pool) {
        unsigned threads = options->threads ? options->threads : keel_default_threads();
        if (threads == 1)
            return KEEL_OK;
        pool = keel_pool_create(
            KEEL_DESC(keel_pool_desc, .threads = threads, .allocator = &team->state->allocator));
        if (!pool)
            return keel_error_status();
        if (options->force_sharing)
            keel_pool_assume_cores(pool, threads);
    }
    if (keel_pool_threads(pool) > 1) {
        keel_pool_borrow(pool);
        team->pool = pool;
        team->cores = keel_pool_cores(pool);
    }
    return KEEL_OK;
}

keel_team *keel_team_of(keel_scheduler *scheduler)
{
    if (scheduler->team)
        return scheduler->team;
    keel_team *team = KEEL_NEW(&scheduler->state->allocator, keel_team, 1);
    if (!team)
        return NULL;
    team->state = scheduler->state;
    team->tick_nanoseconds = keel_tick_nanoseconds();
    if (find_pool(team) != KEEL_OK) {
        destroy_team(team);
        return NULL;
    }
    scheduler->team = team;
    scheduler->destroy_team = destroy_team;
    return team;
}

keel_run_hooks *keel_world_run_hooks(keel_world *world)
{
    if (keel_world_check_idle(world, "change how a world's runs are watched") != KEEL_OK)
        return NULL;
    keel_scheduler *scheduler = keel_scheduler_of(world->state);
    keel_team *team = scheduler ? keel_team_of(scheduler) : NULL;
    return team ? &team->hooks : NULL;
}

keel_status keel_team_start(keel_team *team)
{
    KEEL_TRY(keel_pool_start(team->pool));
    team->started = true;
    return KEEL_OK;
}

/* Small gains add up while the work comes so thick that workers, once woken, would stay awake. */
static bool is_worth_waking(keel_team *team, double alone, double gain)
{
    if (gain >= WAKE_PRICE)
        return true;
    uint64_t now = keel_ticks_now();
    uint64_t forgone = (uint64_t)gain;
    if (now < atomic_load_explicit(&team->forgone_until, memory_order_relaxed))
        forgone += atomic_load_explicit(&team->forgone_nanoseconds, memory_order_relaxed);
    bool worth = forgone >= WAKE_PRICE;
    atomic_store_explicit(&team->forgone_nanoseconds, worth ? 0 : forgone, memory_order_relaxed);
    atomic_store_explicit(&team->forgone_until,
                          now + (uint64_t)((alone + BRIEF_PAUSE) / team->tick_nanoseconds),
                          memory_order_relaxed);
    return worth;
}

static bool is_worth_starting(keel_team *team, double gain, bool novel)
{
    if (team->runs < team->wanted_in) /* A start has failed. */
        return false;
    if (team->runs != team->wanted_in) {
        team->wants = team->runs - team->wanted_in <= CLOSE_RUNS ? team->wants + 1 : 1;
        team->wanted_in = team->runs;
    }
    return team->wants >= WANTS_TO_START ||
           ((novel || team->runs <= FIRST_RUNS) && gain >= START_PRICE);
}

bool keel_team_enlist(keel_team *team, double alone, double gain, bool novel)
{
    if (gain <= 0 || team->cores == 1)
        return false;
    bool awake = keel_pool_awake(team->pool) > 0;
    if (!awake && !is_worth_waking(team, alone, gain))
        return false;
    if (team->started)
        return true;
    if (!awake && !is_worth_starting(team, gain, novel))
        return false;
    /* Without threads the result is the same, so this failure is not the run's. */
    if (keel_team_start(team) != KEEL_OK)
        team->wanted_in = team->runs + RUNS_AFTER_FAILED_START;
    return team->started;
}
