/* The pool's insides, for the files of the job system. */
#ifndef KEEL_SCHEDULER_JOBS_POOL_H
#define KEEL_SCHEDULER_JOBS_POOL_H

#include "scheduler/jobs/scope.h"
#include "scheduler/jobs/thread.h"

typedef struct keel_worker {
    keel_lane lane;
    keel_pool *pool;
    unsigned index; /* From 1. */
    pthread_t thread;
} keel_worker;

typedef enum keel_pool_phase {
    KEEL_POOL_UNSTARTED,
    KEEL_POOL_STARTING,
    KEEL_POOL_RUNNING,
    KEEL_POOL_LOST, /* Work was under way at a fork. */
    KEEL_POOL_PHASES
} keel_pool_phase;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers off read lines. */
struct keel_pool {
    /* A phase, and the fork count that it was set at. In a child it is out of date, which also
     * frees a start that another thread of the parent had begun. */
    atomic_uint state;
    atomic_bool stopping;
    unsigned threads, cores;
    unsigned shares;      /* How many parts a loop is dealt into. */
    keel_worker *workers; /* One fewer than `threads`. */
    _Atomic(keel_scope_page *) pages;
    int64_t spin_ticks, yield_ticks;
    keel_lend_fn lend;
    void *lend_user;
    keel_allocator allocator;
    int spin_microseconds;
    size_t stack_size;
    char name[KEEL_THREAD_NAME_SIZE];

    /* Read at every push, and written only around a sleep. Neither count is ever too low. */
    _Alignas(KEEL_CACHE_LINE) atomic_int parked_workers;
    atomic_int parked_waiters;
    atomic_bool napping;
    atomic_int lent_calls;
    atomic_long borrowers; /* See keel_pool_borrow(). */

    /* Workers that will look at every queue before they sleep. Never too high. */
    _Alignas(KEEL_CACHE_LINE) atomic_int searchers;
};

static inline unsigned keel_pool_state(keel_pool_phase phase)
{
    return atomic_load_explicit(&keel_forks, memory_order_relaxed) * KEEL_POOL_PHASES + phase;
}

static inline bool keel_pool_is_running(const keel_pool *pool)
{
    return atomic_load_explicit(&pool->state, memory_order_acquire) ==
           keel_pool_state(KEEL_POOL_RUNNING);
}

static inline keel_status keel_pool_ready(keel_pool *pool)
{
    return keel_pool_is_running(pool) ? KEEL_OK : keel_pool_start(pool);
}

#endif
