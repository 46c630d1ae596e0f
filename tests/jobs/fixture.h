/* Pools, latches and small pieces of work for the job system's tests. A wait that never ends is
 * caught by the harness's watchdog. */
#ifndef KEEL_TESTS_JOBS_FIXTURE_H
#define KEEL_TESTS_JOBS_FIXTURE_H

#include "scheduler/jobs/task.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <stdatomic.h>

/* A pool whose threads all race, however few cores the machine has. */
keel_pool *pool_from(keel_pool_desc desc);
keel_pool *pool_of(unsigned threads);
keel_batch *batch_in(keel_pool *pool);

/* Runs `check` on pools of 1, 2, 3 and 8 threads. */
void on_each_pool(void (*check)(keel_pool *pool));

/* The same for a check that waits for the workers. Without threads it takes only the first pool. */
void on_each_pool_with_workers(void (*check)(keel_pool *pool));

keel_status submit(keel_batch *batch, keel_job_fn run, void *user);

void doze(long microseconds);
void await_count(const atomic_int *counter, int least);
void await_parked_workers(const keel_pool *pool);

/* Jobs and loop bodies whose `user` is an atomic_int. */
void count_job(void *counter, unsigned worker);
void count_items(void *counter, size_t begin, size_t end, unsigned worker);

/* Runs one piece on every thread of the pool at the same time, and calls `job` from each. */
keel_status on_every_thread(keel_pool *pool, keel_job_fn job, void *user);

/* A job that stays until its gate is opened. */
typedef struct gate {
    atomic_int entered, opened;
} gate;
void wait_at_gate(void *user, unsigned worker);

/* Runs `run` on `count` new threads, at most 16, and joins them. */
void on_outside_threads(int count, void *(*run)(void *user), void *user);

#ifdef __linux__
/* Confines this thread to the core that it is on, and returns that. */
unsigned pin_to_one_core(void);
void unpin(void);
#endif

/* Whether the child of a process with several threads may start threads. If not, it counts a skip.
 */
bool need_threads_after_fork(void);

#endif
