/* Spinning for a while before a thread sleeps. */
#ifndef KEEL_SCHEDULER_JOBS_SPIN_H
#define KEEL_SCHEDULER_JOBS_SPIN_H

#include "scheduler/jobs/sleep.h"
#include "scheduler/jobs/thread.h"
#include "scheduler/jobs/ticks.h"

enum {
    KEEL_ROUNDS_PER_CLOCK_READ = 16
};

/* The state of one period of spinning without work. It starts as zeros. */
typedef struct keel_spin_state {
    unsigned rounds;
    uint64_t began, yielded;
} keel_spin_state;

/* Spins once, or returns false when it is time to sleep. It yields now and then, in case the thread
 * that has the work is waiting for this core. */
static inline bool keel_keep_spinning(const keel_pool *pool, keel_spin_state *spin)
{
    if (!pool->spin_ticks)
        return false;
    ck_pr_stall();
    if (++spin->rounds % KEEL_ROUNDS_PER_CLOCK_READ)
        return true;
    uint64_t now = keel_ticks_now();
    if (spin->rounds == KEEL_ROUNDS_PER_CLOCK_READ)
        spin->began = spin->yielded = now;
    if ((int64_t)(now - spin->began) > pool->spin_ticks)
        return false;
    if ((int64_t)(now - spin->yielded) > pool->yield_ticks || keel_pool_is_crowded(pool)) {
        keel_thread_yield();
        spin->yielded = now;
    }
    return true;
}

#endif
