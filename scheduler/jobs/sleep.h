/* The sleep protocol: who is woken for new work, and how a thread sleeps without missing any.
 *
 * A worker with no work is either searching or parked. A parked worker first rests, which means
 * that it spins reading only its cluster's word, and then sleeps.
 *
 * A pusher publishes its work and then looks for parked threads. A thread parks and then looks for
 * work. All four steps are sequentially consistent, so at least one side sees the other. A pusher
 * that sees a searcher wakes nobody, so when a cluster's last searcher finds work it wakes others
 * if more work is left. So does each worker that was woken, which makes the wake-ups a tree.
 * tests/jobs/sleep.pml is the model. */
#ifndef KEEL_SCHEDULER_JOBS_SLEEP_H
#define KEEL_SCHEDULER_JOBS_SLEEP_H

#include "scheduler/jobs/marks.h"

/* Whether the workers that are awake, and one waiter, outnumber the cores. */
static inline bool keel_pool_is_crowded(const keel_pool *pool)
{
    return (int)pool->threads - atomic_load(&pool->sleepers) > (int)pool->cores;
}

/* Whether a thread spends its spin looking for work, rather than resting. Looking finds work
 * soonest, but each push then moves cache lines to every thread that looks, so only the first
 * cluster does it. With more threads than cores all threads look, since no parked worker is woken
 * while another naps (see sleep.c). */
static inline bool keel_worker_polls(const keel_pool *pool, unsigned worker)
{
    return keel_cluster_of(pool, worker) == 0 || pool->threads > pool->cores;
}

/* Does nothing unless the thread is parked. */
static inline void keel_waiter_wake(keel_scope *scope)
{
    if (atomic_load(&scope->parked) && atomic_exchange(&scope->parked, false))
        keel_parker_wake(&scope->parker);
}

/* Wakes each waiter that may take the scope's work. */
static inline void keel_waiters_wake(keel_scope *scope)
{
    for (; scope; scope = keel_scope_parent(scope))
        keel_waiter_wake(scope);
}

/* Wakes a few workers, from cluster `home` on, unless `helpers` are searching there already. */
void keel_workers_wake(keel_pool *pool, unsigned home, int helpers);

/* Call it after publishing work of `scope` that could keep `helpers` more threads busy. `lane` is
 * the one whose deque has the work, or else the scope's own. */
static inline void keel_work_announce(keel_scope *scope, const keel_lane *lane, int helpers)
{
    keel_pool *pool = scope->pool;
    keel_lane_mark(pool, lane);
    keel_waiters_wake(scope);
    if (atomic_load(&pool->parked_clusters))
        keel_workers_wake(pool, lane->cluster, helpers);
}

typedef enum keel_wake {
    KEEL_WAKE_SENT,
    KEEL_WAKE_NEEDLESS, /* The worker was not parked. */
    KEEL_WAKE_DECLINED  /* The host lent no thread. */
} keel_wake;

/* Makes a parked worker a searcher. */
keel_wake keel_worker_wake(keel_worker *worker);

/* Returns when the scope may have ended, or may have work for its waiter. */
void keel_waiter_park(keel_scope *scope);

/* A searcher that found nothing parks, and returns as a searcher. False if the thread must leave
 * the pool instead: the pool is stopping, or the thread goes back to the host that lent it. */
bool keel_worker_park(keel_worker *worker);

/* Makes every worker a searcher, or asleep if threads are lent. No worker is running. */
void keel_sleep_reset(keel_pool *pool);

/* A worker that gets no thread counts as asleep, and is never woken. No work is under way. */
void keel_worker_withdraw(const keel_worker *worker);

void keel_search_begin(const keel_worker *worker);

/* A searcher has found work. `woken` says that it was parked during this search. */
void keel_search_end(const keel_worker *worker, bool woken);

#endif
