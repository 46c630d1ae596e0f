/* Parking and waking workers and waiters, and borrowing the host's threads in their place. */
#include "scheduler/jobs/sleep.h"

#include "scheduler/jobs/find.h"
#include "scheduler/jobs/work.h"

enum {
    /* Each woken worker wakes this many more, so a large pool is awake in a few steps. */
    WAKE_FAN_OUT = 2,
    NAP_NANOSECONDS = 2000000,
    MOST_NAPS = 5
};

/* Of all who try, one gets to end a lane's parking. */
static bool unpark(keel_lane *lane)
{
    return atomic_load(&lane->parked) && atomic_exchange(&lane->parked, false);
}

/* Returns once the lane is unparked, or false after `nanoseconds` unless that is 0. */
static bool sleep_while_parked(keel_lane *lane, long nanoseconds)
{
    for (;;) {
        uint32_t count = keel_parker_count(&lane->parker);
        if (!atomic_load(&lane->parked))
            return true;
        if (!keel_parker_sleep(&lane->parker, count, nanoseconds))
            return false;
    }
}

/* ---- Waiters ---- */

void keel_waiter_wake(keel_scope *scope)
{
    if (unpark(&scope->lane))
        keel_parker_wake(&scope->lane.parker);
}

void keel_waiter_park(keel_scope *scope)
{
    keel_pool *pool = scope->pool;
    atomic_fetch_add(&pool->parked_waiters, 1);
    atomic_store(&scope->lane.parked, true);
    if (atomic_load(&scope->pending) == 0 || keel_work_exists(pool, scope))
        unpark(&scope->lane);
    else
        sleep_while_parked(&scope->lane, 0);
    atomic_fetch_sub(&pool->parked_waiters, 1);
}

/* ---- Workers ---- */

static void park_searcher(keel_worker *worker)
{
    atomic_fetch_sub(&worker->pool->searchers, 1);
    atomic_fetch_add(&worker->pool->parked_workers, 1);
    atomic_store(&worker->lane.parked, true);
}

static bool unpark_as_searcher(keel_worker *worker)
{
    if (!unpark(&worker->lane))
        return false;
    atomic_fetch_add(&worker->pool->searchers, 1);
    atomic_fetch_sub(&worker->pool->parked_workers, 1);
    return true;
}

static void run_on_lent_thread(void *argument)
{
    keel_worker *worker = argument;
    keel_pool *pool = worker->pool;
    /* A thread that is inside the pool's work must not take up unrelated work. */
    if (keel_current_scope(pool))
        park_searcher(worker);
    else
        keel_worker_run(worker);
    atomic_fetch_sub(&pool->lent_calls, 1);
}

static bool borrow_thread(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    atomic_fetch_add(&pool->lent_calls, 1);
    if (pool->lend(pool->lend_user, run_on_lent_thread, worker))
        return true;
    park_searcher(worker);
    atomic_fetch_sub(&pool->lent_calls, 1);
    return false;
}

bool keel_worker_wake(keel_worker *worker)
{
    if (!unpark_as_searcher(worker))
        return false;
    if (worker->pool->lend)
        return borrow_thread(worker);
    keel_parker_wake(&worker->lane.parker);
    return true;
}

/* Sleeps until woken, or for one nap; for a few more while scopes keep opening and closing, since
 * then the awake threads are not all stuck, and joining them would cost more than it gains. */
static bool sleep_through_naps(keel_worker *worker)
{
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        uint32_t turnover = keel_scopes_turnover(worker->pool);
        if (sleep_while_parked(&worker->lane, NAP_NANOSECONDS))
            return true;
        if (turnover == keel_scopes_turnover(worker->pool))
            break;
    }
    return false;
}

/* With more threads than cores, waking more workers than fit only makes them take turns. Yet the
 * awake ones may all be blocked. So the first that is too many naps, nobody else is woken
 * meanwhile, and it takes any work that is waiting when the nap ends. */
static void nap_if_crowded(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    if (!keel_pool_is_crowded(pool) || atomic_load(&pool->stopping) ||
        atomic_exchange(&pool->napping, true))
        return;
    park_searcher(worker);
    if (!sleep_through_naps(worker))
        unpark_as_searcher(worker);
    atomic_store(&pool->napping, false);
}

static bool napper_suffices(const keel_pool *pool)
{
    return atomic_load(&pool->napping) &&
           (int)pool->threads - atomic_load(&pool->parked_workers) >= (int)pool->cores;
}

bool keel_worker_park(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    park_searcher(worker);
    if (atomic_load(&pool->stopping))
        return false;
    if (keel_work_exists(pool, NULL) && unpark_as_searcher(worker))
        return true;
    if (pool->lend)
        return false;
    sleep_while_parked(&worker->lane, 0);
    nap_if_crowded(worker);
    return true;
}

/* The lowest first, so that the same workers do a light load, with warm caches. */
static void wake_workers(keel_pool *pool, int helpers)
{
    if (napper_suffices(pool))
        return;
    int wanted = (helpers < WAKE_FAN_OUT ? helpers : WAKE_FAN_OUT) - atomic_load(&pool->searchers);
    for (unsigned i = 0; wanted > 0 && i + 1 < pool->threads; i++) {
        if (!atomic_load(&pool->workers[i].lane.parked))
            continue;
        if (keel_worker_wake(&pool->workers[i]))
            wanted = keel_pool_is_crowded(pool) ? 0 : wanted - 1;
        else if (pool->lend && atomic_load(&pool->workers[i].lane.parked))
            return; /* The host declined. */
    }
}

void keel_sleepers_wake(keel_scope *scope, int helpers)
{
    keel_pool *pool = scope->pool;
    if (atomic_load(&pool->parked_waiters))
        for (keel_scope *outer = scope; outer; outer = keel_scope_parent(outer))
            keel_waiter_wake(outer);
    if (atomic_load(&pool->parked_workers))
        wake_workers(pool, helpers);
}

void keel_search_end(keel_pool *pool)
{
    if (atomic_fetch_sub(&pool->searchers, 1) <= 1 && atomic_load(&pool->parked_workers) &&
        !napper_suffices(pool) && keel_work_exists(pool, NULL))
        wake_workers(pool, WAKE_FAN_OUT);
}

unsigned keel_pool_awake(const keel_pool *pool)
{
    int awake =
        (int)pool->threads - 1 - atomic_load_explicit(&pool->parked_workers, memory_order_relaxed);
    return awake > 0 && keel_pool_is_running(pool) ? (unsigned)awake : 0;
}
