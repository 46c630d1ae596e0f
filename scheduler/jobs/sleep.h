/* The sleep protocol: who is woken for new work, and how a thread sleeps without missing any.
 *
 * A pusher publishes its work and then looks for sleepers. A sleeper announces itself and then
 * looks for work. All four steps are sequentially consistent, so at least one side sees the other.
 * While a worker is searching nobody else is woken, and the last searcher to find work passes the
 * search on. tests/jobs/sleep.pml is the model. */
#ifndef KEEL_SCHEDULER_JOBS_SLEEP_H
#define KEEL_SCHEDULER_JOBS_SLEEP_H

#include "scheduler/jobs/pool.h"

/* Whether the workers that are awake, and one waiter, outnumber the cores. */
static inline bool keel_pool_is_crowded(const keel_pool *pool)
{
    return (int)pool->threads - atomic_load(&pool->parked_workers) > (int)pool->cores;
}

void keel_sleepers_wake(keel_scope *scope, int helpers);

/* Call it after publishing work in `scope` that could keep `helpers` more threads busy. */
static inline void keel_work_announce(keel_scope *scope, int helpers)
{
    const keel_pool *pool = scope->pool;
    if (atomic_load(&pool->parked_workers) || atomic_load(&pool->parked_waiters))
        keel_sleepers_wake(scope, helpers);
}

/* Each does nothing unless the thread is parked. A worker wakes as a searcher. */
void keel_waiter_wake(keel_scope *scope);
bool keel_worker_wake(keel_worker *worker);

/* Sleeps until the scope may have ended, or may have work for its waiter. */
void keel_waiter_park(keel_scope *scope);

/* A searcher that found nothing sleeps, and returns as a searcher. False if the thread must leave
 * the pool instead: the pool is stopping, or the thread goes back to the host that lent it. */
bool keel_worker_park(keel_worker *worker);

/* A searcher has found work. */
void keel_search_end(keel_pool *pool);

#endif
