/* Finding work: in injectors, in the shares of loops, and in other threads' deques. */
#ifndef KEEL_SCHEDULER_JOBS_FIND_H
#define KEEL_SCHEDULER_JOBS_FIND_H

#include "scheduler/jobs/pool.h"

enum {
    KEEL_MOST_UNITS = 0xffff
};

/* A thread that looks for work. */
typedef struct keel_seeker {
    keel_pool *pool;
    /* The thread's lane, whose deque is empty. Null to look for work without taking it. */
    keel_lane *lane;
    keel_scope *within; /* A waiter's scope. Null for a worker, which takes anything. */
    unsigned worker;
} keel_seeker;

/* Work that a thread has taken: a task, or else a unit of a loop. Its scope's wait cannot end until
 * it is done. */
typedef struct keel_claim {
    keel_scope *scope;
    keel_task *task;
    size_t unit;
} keel_claim;

/* Looks once at each marked lane. It may miss work that another thread is taking at that moment. */
bool keel_work_find(const keel_seeker *seeker, keel_claim *claim);

/* Whether there is work for the waiter of `within`, or for a worker if that is null. It can miss
 * work that was there all along, but then another thread announces that work later. */
bool keel_work_exists(keel_pool *pool, keel_scope *within);

/* Publishes a loop by dividing its units, at most KEEL_MOST_UNITS, among the scope's shares. */
void keel_units_distribute(keel_scope *scope, size_t units);

/* Takes the next unit of the worker's own share, or the last of another. It takes none unless the
 * scope is still in that generation. */
bool keel_unit_take(keel_scope *scope, uint32_t generation, unsigned worker, size_t *unit);

#endif
