/* The pool's internal state, for the files of the job system. */
#ifndef KEEL_SCHEDULER_JOBS_POOL_H
#define KEEL_SCHEDULER_JOBS_POOL_H

#include "scheduler/jobs/processors.h"
#include "scheduler/jobs/scope.h"
#include "scheduler/jobs/thread.h"

/* Threads with neighbouring indexes form a cluster, which has its own atomic words for its idle
 * workers and its open scopes. A cluster has 8 threads, or 16 if there would be more than
 * KEEL_MOST_CLUSTERS clusters. */
enum {
    KEEL_MOST_CLUSTERS = 64,
    KEEL_CLUSTER_SHIFT = 3,
    KEEL_MOST_CLUSTER_THREADS = 16
};

_Static_assert(KEEL_MAX_THREADS <= KEEL_MOST_CLUSTERS * KEEL_MOST_CLUSTER_THREADS &&
                   KEEL_PAGE_SCOPES + KEEL_MOST_CLUSTER_THREADS <= 64,
               "each worker has a cluster, and a bit in the marks of its first page");

typedef struct keel_cluster {
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t idle; /* See sleep.c. */
} keel_cluster;

typedef struct keel_worker {
    keel_lane lane;
    _Alignas(KEEL_CACHE_LINE) keel_pool *pool;
    unsigned index; /* From 1. */
    pthread_t thread;
    atomic_bool placed; /* Its thread is on the processors that it is meant for. */
    keel_parker parker;
} keel_worker;

typedef enum keel_pool_phase {
    KEEL_POOL_UNSTARTED,
    KEEL_POOL_STARTING,
    KEEL_POOL_RUNNING,
    KEEL_POOL_LOST, /* Work was under way at a fork. */
    KEEL_POOL_PHASES
} keel_pool_phase;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it prevents false sharing. */
struct keel_pool {
    /* The pool's phase, combined with the fork count at the time when it was set. The child of a
     * fork sees an old count, so it restarts the pool, even if another thread of the parent was
     * starting it. */
    atomic_uint state;
    atomic_bool stopping;
    unsigned threads, cores;
    unsigned shares;      /* How many shares a loop is divided into. */
    keel_worker *workers; /* One fewer than `threads`. */
    unsigned cluster_shift, cluster_count;
    int64_t spin_ticks, yield_ticks;
    keel_lend_fn lend;
    void *lend_user;
    keel_allocator allocator;
    int spin_microseconds;
    size_t stack_size;
    char name[KEEL_THREAD_NAME_SIZE];
    _Atomic(keel_scope_page *) pages[KEEL_MOST_CLUSTERS];
    keel_job_fn worker_start, worker_end;
    void *worker_user;
    bool pin;
    unsigned own_threads;       /* How many of the first workers have a thread of the pool's. */
    keel_processors processors; /* Empty unless the descriptor lists some. */

    /* Written only around a sleep. */
    /* The number of sleeping workers. It may briefly be too high, but never too low. */
    _Alignas(KEEL_CACHE_LINE) atomic_int sleepers;
    atomic_bool napping;
    atomic_int lent_calls;
    atomic_long borrowers; /* See keel_pool_borrow(). */

    /* A bit for each cluster that may have a marked lane, or a parked worker. Every push reads
     * both, and they are written only when a whole cluster changes. */
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t marked_clusters;
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t parked_clusters;
    keel_cluster clusters[KEEL_MOST_CLUSTERS];
};

static inline unsigned keel_cluster_of(const keel_pool *pool, unsigned worker)
{
    return worker >> pool->cluster_shift;
}

static inline unsigned keel_place_in_cluster(const keel_pool *pool, unsigned worker)
{
    return worker & ((1U << pool->cluster_shift) - 1);
}

static inline keel_worker *keel_worker_at(const keel_pool *pool, unsigned cluster, unsigned place)
{
    return &pool->workers[(cluster << pool->cluster_shift) + place - 1];
}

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
