/* Starting and ending a pool's workers. */
#ifndef KEEL_SCHEDULER_JOBS_WORKERS_H
#define KEEL_SCHEDULER_JOBS_WORKERS_H

#include "scheduler/jobs/pool.h"

/* If it fails, no thread is left running. The caller has the sole right to start the pool. */
keel_status keel_workers_start(keel_pool *pool);

/* Also waits for the host's threads. The pool has no work. */
void keel_workers_stop(keel_pool *pool);

#endif
