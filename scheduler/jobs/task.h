/* The job system as the executor uses it: tasks that the caller owns, in a scope that one thread
 * waits on. Nothing here checks its arguments, takes a lock or, once warm, allocates.
 *
 *     keel_scope *scope;
 *     KEEL_TRY(keel_scope_open(pool, &scope));
 *     keel_status status = keel_scope_wait(scope, &root->task);  // root pushes the others
 *     keel_scope_close(scope);
 */
#ifndef KEEL_SCHEDULER_JOBS_TASK_H
#define KEEL_SCHEDULER_JOBS_TASK_H

#include "scheduler/jobs/stack.h"

#include <keel/jobs.h>

typedef struct keel_scope keel_scope;
typedef struct keel_task keel_task;

/* Embed it in a larger struct. It is pushed at most once in a wait, and lives until that has ended.
 * What a thread wrote before a push is visible to the task, and what tasks wrote is visible after
 * the wait. */
struct keel_task {
    ck_stack_entry_t link; /* The pool uses it from the push to the end of the wait. */
    void (*run)(keel_task *task, unsigned worker);
};

/* Starts the pool's threads if need be, which can fail. The scope's tasks run in the floating-point
 * mode that the caller has now. Any thread, also inside a task. */
keel_status keel_scope_open(keel_pool *pool, keel_scope **scope);

/* No task may be left. The pool cannot be destroyed while a scope is open. */
void keel_scope_close(keel_scope *scope);

/* Makes a task ready, and wakes a thread if none is looking for work. Any thread; it cannot fail.
 * From inside one of the scope's tasks it goes to that thread's own deque: the thread takes its
 * newest task next, and thieves take the oldest. The cheapest successor is one that is never
 * pushed, because the finishing task runs it in a loop. */
void keel_scope_push(keel_scope *scope, keel_task *task);

/* The same for up to a million tasks, oldest first, at about the price of one. */
void keel_scope_push_many(keel_scope *scope, keel_task *const *tasks, size_t count);

/* The same for a task that only the scope's waiter may run, which it does before its other tasks.
 */
void keel_scope_push_pinned(keel_scope *scope, keel_task *task);

/* Runs `first`, which may be null, as a task of the scope on this thread. Then runs the scope's
 * tasks, and work nested in them, until none is left anywhere. One waiter at a time. It fails only
 * in the child of a fork() that was made while tasks were under way. */
keel_status keel_scope_wait(keel_scope *scope, keel_task *first);

/* Whether this thread, inside one of the scope's tasks, is the scope's waiter. */
bool keel_scope_is_waiter(const keel_scope *scope);

typedef void (*keel_worker_piece_fn)(void *argument, size_t piece, unsigned worker);

/* Calls `body` for each piece below `count` and returns when all have ended. Worker k begins with
 * the k-th share of the pieces, in ascending order, so a piece tends to stay on one worker from
 * frame to frame; a thread that runs out steals from the far end of another share. Any thread, also
 * inside a task. If threads or memory cannot be had, the caller runs every piece. It fails only as
 * keel_scope_wait() does. */
keel_status keel_pool_spread(keel_pool *pool, size_t count, keel_worker_piece_fn body,
                             void *argument);

/* How many workers are running or spinning, and so need no wake-up. One load; a hint only. */
unsigned keel_pool_awake(const keel_pool *pool);

/* How long its threads spin before they sleep. A null pool gives the default. */
int keel_pool_spin_microseconds(const keel_pool *pool);

/* How many of the pool's threads can run at once, given the processors that the process may use. */
unsigned keel_pool_cores(const keel_pool *pool);

/* Overrides keel_pool_cores(), before the pool's first use. A pool keeps workers beyond its cores
 * asleep unless the others block, so a test that wants every thread to race passes the thread
 * count. */
void keel_pool_assume_cores(keel_pool *pool, unsigned cores);

/* Count the worlds that use the pool. keel_pool_destroy() fails until each has returned it. */
void keel_pool_borrow(keel_pool *pool);
void keel_pool_return(keel_pool *pool);

#endif
