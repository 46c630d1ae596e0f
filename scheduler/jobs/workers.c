/* A pool's workers: their threads, the processors that those run on, and the host's hooks. */
#include "scheduler/jobs/workers.h"

#include "base/error.h"
#include "scheduler/jobs/sleep.h"
#include "scheduler/jobs/ticks.h"
#include "scheduler/jobs/web.h"
#include "scheduler/jobs/work.h"

enum {
    YIELD_MICROSECONDS = 40,
    /* Room for every thread to nest this deep, so that timing causes no late allocation. */
    SCOPES_PER_THREAD = 4,
    SPARE_SCOPES = 16
};

static void *thread_main(void *argument)
{
    keel_worker *worker = argument;
    const keel_pool *pool = worker->pool;
    keel_thread_name(pool->name, worker->index);
    /* The hook may set an affinity of its own, which the starter must not then undo. */
    while (!atomic_load(&worker->placed))
        keel_thread_pause();
    if (pool->worker_start)
        pool->worker_start(pool->worker_user, worker->index);
    keel_worker_run(worker);
    if (pool->worker_end)
        pool->worker_end(pool->worker_user, worker->index);
    return NULL;
}

/* Gives the workers their initial state: searching or, if the host lends threads, asleep. */
static void reset_workers(keel_pool *pool)
{
    for (unsigned index = 1; index < pool->threads; index++) {
        keel_worker *worker = &pool->workers[index - 1];
        worker->pool = pool;
        worker->index = index;
        worker->lane.cluster = keel_cluster_of(pool, index);
        worker->lane.page = atomic_load(&pool->pages[worker->lane.cluster]);
        worker->lane.mark = KEEL_PAGE_SCOPES + keel_place_in_cluster(pool, index);
        keel_parker_init(&worker->parker);
    }
    keel_sleep_reset(pool);
    atomic_store(&pool->lent_calls, 0);
    atomic_store(&pool->stopping, false);
}

/* `started` is how many threads of its own the pool has. */
static void stop_workers(keel_pool *pool, unsigned started)
{
    atomic_store(&pool->stopping, true);
    for (unsigned i = 0; i < started; i++)
        keel_worker_wake(&pool->workers[i]);
    for (unsigned i = 0; i < started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    while (atomic_load(&pool->lent_calls))
        keel_thread_pause();
    for (unsigned i = 0; i + 1 < pool->threads; i++)
        keel_parker_release(&pool->workers[i].parker);
}

void keel_workers_stop(keel_pool *pool)
{
    stop_workers(pool, pool->own_threads);
}

/* The processors for the workers that one start of the pool creates. */
typedef struct placement {
    keel_processors all;
    bool asked;    /* The descriptor asked for a placement, so a failure is an error. */
    bool needed;   /* The affinity that a new thread inherits will not do. */
    unsigned last; /* The previous worker's processor; at first, the starting thread's. */
} placement;

static void plan_placement(const keel_pool *pool, placement *plan)
{
    if (pool->processors.count)
        plan->all = pool->processors;
    else
        keel_processors_usable(&plan->all);
    plan->asked = pool->pin || pool->processors.count;
    bool pinned = keel_thread_is_pinned(&plan->last);
    plan->needed = plan->asked || pinned;
    if (!pinned)
        plan->last = keel_processors_next(&plan->all, KEEL_MAX_PROCESSORS - 1);
}

/* The starting thread sets each worker's affinity. A worker that set its own might first have to
 * wait for a turn on the starting thread's processor. */
static keel_status place(keel_worker *worker, placement *plan)
{
    keel_processors own = {0};
    plan->last = keel_processors_next(&plan->all, plan->last);
    keel_processors_add(&own, plan->last);
    int error = keel_thread_confine(worker->thread, worker->pool->pin ? &own : &plan->all);
    atomic_store(&worker->placed, true);
    if (error && plan->asked)
        return KEEL_FAIL(
            KEEL_ERROR_THREAD,
            "worker %u could not be put on processor %u (%s): list processors that this "
            "process may use",
            worker->index, plan->last, keel_cause_of(error).text);
    return KEEL_OK;
}

static keel_status start_threads(keel_pool *pool)
{
    placement plan;
    plan_placement(pool, &plan);
    pool->own_threads = keel_threads_claim(pool->threads - 1);
    for (unsigned i = pool->own_threads; i + 1 < pool->threads; i++)
        keel_worker_withdraw(&pool->workers[i]);
    keel_status status = KEEL_OK;
    unsigned started = 0;
    while (status == KEEL_OK && started < pool->own_threads) {
        keel_worker *worker = &pool->workers[started];
        atomic_store(&worker->placed, !plan.needed);
        status = keel_thread_start(&worker->thread, pool->stack_size, thread_main, worker);
        started += status == KEEL_OK;
        if (status == KEEL_OK && plan.needed)
            status = place(worker, &plan);
    }
    keel_threads_unclaim();
    if (status != KEEL_OK)
        stop_workers(pool, started);
    return status;
}

keel_status keel_workers_start(keel_pool *pool)
{
    if (!pool->workers)
        pool->workers = KEEL_NEW(&pool->allocator, keel_worker, pool->threads - 1);
    if (!pool->workers)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_scopes_reserve(pool, ((size_t)SCOPES_PER_THREAD << pool->cluster_shift) +
                                           SPARE_SCOPES));
    if (pool->threads > 1 && pool->spin_microseconds != KEEL_NO_SPIN) {
        double per_microsecond = 1000 / keel_tick_nanoseconds();
        pool->spin_ticks = (int64_t)(pool->spin_microseconds * per_microsecond);
        pool->yield_ticks = (int64_t)(YIELD_MICROSECONDS * per_microsecond);
    }
    reset_workers(pool);
    return pool->lend || pool->threads == 1 ? KEEL_OK : start_threads(pool);
}
