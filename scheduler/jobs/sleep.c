/* Parking and waking workers and waiters, and borrowing the host's threads in their place. */
#include "scheduler/jobs/sleep.h"

#include "scheduler/jobs/find.h"
#include "scheduler/jobs/spin.h"
#include "scheduler/jobs/work.h"

#include <limits.h>

enum {
    /* Each woken worker wakes this many more, so a large pool is awake in a few steps. */
    WAKE_FAN_OUT = 2,
    NAP_NANOSECONDS = 2000000,
    MOST_NAPS = 5,

    /* A cluster's word has a bit for each parked worker, a bit for each of those that is asleep,
     * and the number of searchers. */
    PARKED_BITS = (1 << KEEL_MOST_CLUSTER_THREADS) - 1,
    ASLEEP_SHIFT = KEEL_MOST_CLUSTER_THREADS,
    SEARCHERS_SHIFT = 2 * KEEL_MOST_CLUSTER_THREADS
};

static const uint64_t SEARCHER = (uint64_t)1 << SEARCHERS_SHIFT;

/* ---- Waiters ---- */

void keel_waiter_park(keel_scope *scope)
{
    keel_pool *pool = scope->pool;
    atomic_store(&scope->parked, true);
    if (atomic_load(&scope->pending) == 0 || keel_work_exists(pool, scope)) {
        atomic_store(&scope->parked, false);
        return;
    }
    if (!keel_worker_polls(pool, keel_pool_worker(pool)))
        for (keel_spin_state spin = {0};
             atomic_load(&scope->parked) && keel_keep_spinning(pool, &spin);)
            continue;
    for (;;) {
        uint32_t count = keel_parker_count(&scope->parker);
        if (!atomic_load(&scope->parked))
            return;
        keel_parker_sleep(&scope->parker, count, 0);
    }
}

/* ---- A worker's state ---- */

static _Atomic uint64_t *word_of(const keel_worker *worker)
{
    return &worker->pool->clusters[worker->lane.cluster].idle;
}

static uint64_t parked_bit(const keel_worker *worker)
{
    return keel_bit(worker->lane.mark - KEEL_PAGE_SCOPES);
}

static uint64_t asleep_bit(const keel_worker *worker)
{
    return parked_bit(worker) << ASLEEP_SHIFT;
}

static bool is_parked(const keel_worker *worker)
{
    return atomic_load(word_of(worker)) & parked_bit(worker);
}

static void park_searcher(const keel_worker *worker, bool asleep)
{
    if (asleep)
        atomic_fetch_add(&worker->pool->sleepers, 1);
    atomic_fetch_add(word_of(worker),
                     parked_bit(worker) + (asleep ? asleep_bit(worker) : 0) - SEARCHER);
    keel_bits_set(&worker->pool->parked_clusters, keel_bit(worker->lane.cluster));
}

/* False if the worker has been unparked. */
static bool fall_asleep(const keel_worker *worker)
{
    atomic_fetch_add(&worker->pool->sleepers, 1);
    for (uint64_t idle = atomic_load(word_of(worker)); idle & parked_bit(worker);)
        if (atomic_compare_exchange_weak(word_of(worker), &idle, idle | asleep_bit(worker)))
            return true;
    atomic_fetch_sub(&worker->pool->sleepers, 1);
    return false;
}

/* Makes the worker a searcher if it is parked, and returns the bits that it cleared. If several
 * threads try at once, all but one get 0. */
static uint64_t unpark(const keel_worker *worker)
{
    uint64_t bits = parked_bit(worker) | asleep_bit(worker);
    uint64_t idle = atomic_load(word_of(worker));
    do
        if (!(idle & bits))
            return 0;
    while (!atomic_compare_exchange_weak(word_of(worker), &idle, (idle & ~bits) + SEARCHER));
    if (idle & asleep_bit(worker))
        atomic_fetch_sub(&worker->pool->sleepers, 1);
    return idle & bits;
}

/* Clears the cluster's bit in `parked_clusters` if none of its workers is parked. Meanwhile a
 * pusher may miss a worker that has just parked. So only a searcher calls this: it has yet to look
 * for work, and will find that pusher's. */
static void unlist_if_awake(const keel_worker *searcher)
{
    _Atomic uint64_t *listed = &searcher->pool->parked_clusters;
    uint64_t cluster = keel_bit(searcher->lane.cluster);
    if (atomic_load(word_of(searcher)) & PARKED_BITS)
        return;
    atomic_fetch_and(listed, ~cluster);
    if (atomic_load(word_of(searcher)) & PARKED_BITS)
        atomic_fetch_or(listed, cluster);
}

void keel_sleep_reset(keel_pool *pool)
{
    for (unsigned i = 0; i < pool->cluster_count; i++)
        atomic_store(&pool->clusters[i].idle, 0);
    atomic_store(&pool->parked_clusters, 0);
    atomic_store(&pool->sleepers, 0);
    atomic_store(&pool->napping, false);
    for (unsigned i = 0; i + 1 < pool->threads; i++) {
        keel_search_begin(&pool->workers[i]);
        if (pool->lend)
            park_searcher(&pool->workers[i], true);
    }
}

void keel_worker_withdraw(const keel_worker *worker)
{
    atomic_fetch_add(&worker->pool->sleepers, 1);
    atomic_fetch_sub(word_of(worker), SEARCHER);
}

/* ---- Waking workers ---- */

static void run_on_lent_thread(void *argument)
{
    keel_worker *worker = argument;
    keel_pool *pool = worker->pool;
    /* A thread that is inside the pool's work must not take up unrelated work. */
    if (keel_current_scope(pool)) {
        park_searcher(worker, true);
    } else {
        unlist_if_awake(worker);
        keel_worker_run(worker);
    }
    atomic_fetch_sub(&pool->lent_calls, 1);
}

static bool borrow_thread(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    atomic_fetch_add(&pool->lent_calls, 1);
    if (pool->lend(pool->lend_user, run_on_lent_thread, worker))
        return true;
    park_searcher(worker, true);
    atomic_fetch_sub(&pool->lent_calls, 1);
    return false;
}

keel_wake keel_worker_wake(keel_worker *worker)
{
    uint64_t was = unpark(worker);
    if (!(was & asleep_bit(worker)))
        return was ? KEEL_WAKE_SENT : KEEL_WAKE_NEEDLESS;
    if (worker->pool->lend)
        return borrow_thread(worker) ? KEEL_WAKE_SENT : KEEL_WAKE_DECLINED;
    keel_parker_wake(&worker->parker);
    return KEEL_WAKE_SENT;
}

static bool napper_suffices(const keel_pool *pool)
{
    return atomic_load(&pool->napping) &&
           (int)pool->threads - atomic_load(&pool->sleepers) >= (int)pool->cores;
}

/* Prefers a resting worker, as waking one needs no system call. Otherwise takes the lowest, so that
 * a light load stays on the same workers and their warm caches. */
static unsigned choose_parked(uint64_t idle)
{
    uint64_t resting = idle & ~(idle >> ASLEEP_SHIFT) & PARKED_BITS;
    return keel_first_bit(resting ? resting : idle, 0);
}

void keel_workers_wake(keel_pool *pool, unsigned home, int helpers)
{
    if (napper_suffices(pool))
        return;
    int woken = 0;
    for (uint64_t left = atomic_load(&pool->parked_clusters) | keel_bit(home);
         left && helpers > 0;) {
        unsigned cluster = keel_first_bit(left, home);
        left &= ~keel_bit(cluster);
        uint64_t idle = atomic_load(&pool->clusters[cluster].idle);
        for (helpers -= (int)(idle >> SEARCHERS_SHIFT); helpers > 0 && idle & PARKED_BITS;
             helpers--) {
            unsigned place = choose_parked(idle);
            idle &= ~keel_bit(place);
            keel_wake wake = keel_worker_wake(keel_worker_at(pool, cluster, place));
            woken += wake == KEEL_WAKE_SENT;
            if (wake == KEEL_WAKE_DECLINED || woken == WAKE_FAN_OUT || keel_pool_is_crowded(pool))
                return;
        }
    }
}

void keel_search_begin(const keel_worker *worker)
{
    atomic_fetch_add(word_of(worker), SEARCHER);
}

void keel_search_end(const keel_worker *worker, bool woken)
{
    keel_pool *pool = worker->pool;
    bool last = atomic_fetch_sub(word_of(worker), SEARCHER) >> SEARCHERS_SHIFT == 1;
    if ((last || woken) && atomic_load(&pool->parked_clusters) && !napper_suffices(pool) &&
        keel_work_exists(pool, NULL))
        keel_workers_wake(pool, worker->lane.cluster, woken ? INT_MAX : WAKE_FAN_OUT);
}

/* ---- Parking workers ---- */

/* Returns once the worker is unparked, or false after `nanoseconds` unless that is 0. */
static bool sleep_while_parked(keel_worker *worker, long nanoseconds)
{
    for (;;) {
        uint32_t count = keel_parker_count(&worker->parker);
        if (!is_parked(worker))
            return true;
        if (!keel_parker_sleep(&worker->parker, count, nanoseconds))
            return false;
    }
}

/* Sleeps until woken, or for one nap. While scopes keep opening and closing it takes a few more
 * naps: the threads that are awake are then making progress, and joining them would cost more than
 * it gains. */
static void sleep_through_naps(keel_worker *worker)
{
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        uint32_t turnover = keel_scopes_turnover(worker->pool);
        if (sleep_while_parked(worker, NAP_NANOSECONDS) ||
            turnover == keel_scopes_turnover(worker->pool))
            return;
    }
}

/* With more threads than cores, waking more workers than there are cores only makes them take
 * turns. But the workers that are awake may all be blocked. So the first surplus worker naps, which
 * is a sleep with a timeout. No other worker is woken meanwhile, and when the nap ends the napper
 * takes any work that is still waiting. */
static void nap_if_crowded(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    if (!keel_pool_is_crowded(pool) || atomic_load(&pool->stopping) ||
        atomic_exchange(&pool->napping, true))
        return;
    park_searcher(worker, true);
    sleep_through_naps(worker);
    unpark(worker);
    atomic_store(&pool->napping, false);
}

/* False if it is still parked when its spin is over. */
static bool rest(const keel_worker *worker)
{
    const keel_pool *pool = worker->pool;
    for (keel_spin_state spin = {0}; is_parked(worker);)
        if (keel_worker_polls(pool, worker->index) ||
            atomic_load_explicit(&pool->stopping, memory_order_relaxed) ||
            !keel_keep_spinning(pool, &spin))
            return false;
    return true;
}

bool keel_worker_park(keel_worker *worker)
{
    keel_pool *pool = worker->pool;
    park_searcher(worker, false);
    if (atomic_load(&pool->stopping))
        return false;
    if (keel_work_exists(pool, NULL)) {
        unpark(worker);
    } else if (!rest(worker) && fall_asleep(worker)) {
        if (pool->lend) /* Another thread may be this worker by now. */
            return false;
        sleep_while_parked(worker, 0);
        nap_if_crowded(worker);
    }
    unlist_if_awake(worker);
    return true;
}

unsigned keel_pool_awake(const keel_pool *pool)
{
    int awake =
        (int)pool->threads - 1 - atomic_load_explicit(&pool->sleepers, memory_order_relaxed);
    return awake > 0 && keel_pool_is_running(pool) ? (unsigned)awake : 0;
}
