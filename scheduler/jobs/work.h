/* Doing work, and what the calling thread is in the middle of. */
#ifndef KEEL_SCHEDULER_JOBS_WORK_H
#define KEEL_SCHEDULER_JOBS_WORK_H

#include "scheduler/jobs/pool.h"

/* The worker's loop: it runs until the pool stops or, on a thread that the host lent, until work
 * runs out. The worker begins as a searcher. */
void keel_worker_run(keel_worker *worker);

/* The scope of the innermost work of this pool that the calling thread is doing, or null. */
keel_scope *keel_current_scope(const keel_pool *pool);

/* Whether the scope cannot end before the calling thread returns, so that waiting would hang. */
bool keel_scope_awaits_caller(const keel_scope *scope);

/* An address that no other living thread gets. */
const void *keel_thread_identity(void);

#endif
