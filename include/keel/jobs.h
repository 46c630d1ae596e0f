/** @file
 * The job system: a pool of threads, parallel loops, and batches of jobs with dependencies. It
 * knows nothing of entities and can be used alone.
 *
 * A thread that waits works too, but only on what it waits for, and on work nested inside that. So
 * it may hold a lock while it waits, and an unrelated job that blocks never delays it.
 *
 * Work runs with the floating-point rounding and flush-to-zero mode of the thread that asked for
 * it. Callbacks must return normally: no longjmp() and no C++ exception may leave them. */
#ifndef KEEL_JOBS_H
#define KEEL_JOBS_H

#include <keel/base.h>

KEEL_BEGIN_C_

/** The most bytes that keel_pool_enqueue() copies. */
#define KEEL_MAX_TICKET_DATA 64

/** The most jobs plus dependencies in a batch between two waits. */
#define KEEL_MAX_BATCH_JOBS (1 << 30)

/** Processors are numbered below this. */
#define KEEL_MAX_PROCESSORS 8192

/** For keel_pool_desc::spin_microseconds: sleep as soon as there is no work. */
#define KEEL_NO_SPIN (-1)

/** Threads and their queues. Any number of threads and worlds may use one pool at once. */
typedef struct keel_pool keel_pool;

/** Jobs that are waited for together. It can be filled again after each wait. */
typedef struct keel_batch keel_batch;

/** A loop that keel_pool_enqueue() began and keel_ticket_finish() has yet to end. */
typedef struct keel_ticket keel_ticket;

/** A job. `worker` is as keel_pool_worker() gives it. */
typedef void (*keel_job_fn)(void *user, unsigned worker);

/** One piece of a loop: the items from `begin` up to, but without, `end`. */
typedef void (*keel_range_fn)(void *user, size_t begin, size_t end, unsigned worker);

/** Asks the host for a thread. The host arranges for `work(argument)` to be called once, soon, on
 * another thread, and returns true; or it returns false to decline. `work` returns when the pool
 * runs out of work. It is called from any thread that uses the pool, also at the same time. */
typedef bool (*keel_lend_fn)(void *user, void (*work)(void *argument), void *argument);

/** How to make a pool. */
typedef struct keel_pool_desc {
    size_t struct_size; /**< As in every descriptor. */
    /** How many threads work on one loop or batch, counting the one that waits for it. So 1 starts
     * no thread. 0 means keel_default_threads(), or as many as can run on `processors`. */
    unsigned threads;
    /** How long a thread looks for work before it sleeps: up to a second, 0 for 200 microseconds,
     * or KEEL_NO_SPIN. */
    int spin_microseconds;
    /** Workers are named `name-1`, `name-2` and so on, cut to fit. Null means "keel". Copied. */
    const char *name;
    /** Of each worker, in bytes. 0 means enough for any job that fits the main thread or the
     * calling one. Any size that the system accepts is raised to at least 512 KiB. */
    size_t stack_size;
    const keel_allocator *allocator; /**< Null means the default. Copied. */
    keel_lend_fn lend; /**< If set, the pool starts no thread and borrows the host's instead. */
    void *lend_user;   /**< Passed to `lend`. */
    /** The processors that workers may run on, by the system's numbers and in any order. Copied.
     * With none, they are those of the thread that starts the pool, or, if that is pinned to one,
     * those that the process began with. Only Linux moves threads. */
    const unsigned *processors;
    size_t processor_count; /**< How many numbers `processors` has. */
    /** Keeps each worker on one of those processors. They are dealt out in ascending order, from
     * the one after the starting thread's if that is pinned, and otherwise from the second. */
    bool pin;
    /** Called on each thread that the pool starts, before any work. It must not use the pool. */
    keel_job_fn worker_start;
    /** Called on each such thread as it ends, before keel_pool_destroy() or a failed start returns.
     * It must not use the pool. */
    keel_job_fn worker_end;
    void *worker_user; /**< Passed to both. */
} keel_pool_desc;

/** The environment variable KEEL_THREADS if it is a number from 1 to KEEL_MAX_THREADS. Otherwise
 * the processors that the affinity mask and the cgroup's CPU quota allow, at least 1. For a thread
 * that the host has pinned to one processor, the mask is the one that the process began with. Any
 * thread.
 */
KEEL_API unsigned keel_default_threads(void);

/** Makes a pool, or returns null. `desc` may be null. No thread starts until the pool is first
 * given work. Any thread. */
KEEL_API keel_pool *keel_pool_create(const keel_pool_desc *desc);

/** Ends the workers, waits for every call that `lend` accepted to return, and frees the pool. Null
 * is ignored. Fails with KEEL_ERROR_BUSY while a batch, a ticket, a loop or a run uses the pool, or
 * a world that has run on it lives. No other thread may begin to use the pool during or after this
 * call. */
KEEL_API keel_status keel_pool_destroy(keel_pool *pool);

/** Starts the workers now rather than at first use. If one cannot start, none is left running and
 * a later call tries again. In the child of a fork() it starts them afresh, or fails with
 * KEEL_ERROR_THREAD if work was under way at the fork. Any thread. */
KEEL_API keel_status keel_pool_start(keel_pool *pool);

/** The pool's thread count, or 0 if `pool` is null. Any thread. */
KEEL_API unsigned keel_pool_threads(const keel_pool *pool);

/** The stack size of the pool's workers in bytes, or 0 if `pool` is null. Give as much to other
 * threads that do its work, by waiting for it or by being lent. Any thread. */
KEEL_API size_t keel_pool_stack_size(const keel_pool *pool);

/** The calling thread's index, below keel_pool_threads(): from 1 for the pool's workers, and 0 for
 * any other thread. Two calls of one loop, or two jobs of one batch, never run at the same time
 * with the same index, so it can choose scratch memory. Any thread. */
KEEL_API unsigned keel_pool_worker(const keel_pool *pool);

/** Calls `body` on pieces of `grain` items (the last may be shorter) that cover `count` items, and
 * returns when all have ended. A grain of 0 makes at most 256 pieces. The pieces never depend on
 * the thread count. Any thread, also inside a job or another loop. */
KEEL_API keel_status keel_pool_for(keel_pool *pool, size_t count, size_t grain, keel_range_fn body,
                                   void *user);

/** A reduction whose result is the same, bit for bit, on any number of threads. */
typedef struct keel_reduce_desc {
    size_t struct_size; /**< As in every descriptor. */
    size_t count;       /**< How many items. */
    size_t grain;       /**< As in keel_pool_for(). */
    size_t size;        /**< Of a partial result, in bytes: from 1 to 2^30. */
    /** Computes one piece's result in `partial`, which starts as zeros and is aligned to 64 bytes.
     * Runs on any thread. */
    void (*map)(void *user, size_t begin, size_t end, void *partial);
    /** Folds one piece's result into `result`. Runs on the calling thread, in item order. */
    void (*combine)(void *user, void *result, const void *partial);
    void *user; /**< Passed to both functions. */
} keel_reduce_desc;

/** Folds every piece into `result`, which holds the starting value on entry. Any thread, also
 * inside a job or a loop. */
KEEL_API keel_status keel_pool_reduce(keel_pool *pool, const keel_reduce_desc *desc, void *result);

/** Begins a loop like keel_pool_for() and returns at once; null if it fails, and then nothing runs.
 * `body` gets a pointer to a copy of the `size` bytes at `data`, at most KEEL_MAX_TICKET_DATA. Any
 * thread. The ticket lives until that thread passes it to keel_ticket_finish(). */
KEEL_API keel_ticket *keel_pool_enqueue(keel_pool *pool, size_t count, size_t grain,
                                        keel_range_fn body, const void *data, size_t size);

/** Works on the ticket's loop until it has ended, and frees the ticket. Only the thread that
 * enqueued it. */
KEEL_API keel_status keel_ticket_finish(keel_ticket *ticket);

/** Names a job to later jobs of its batch. It stays valid as long as the batch. Zero is no job. */
typedef struct keel_job {
    const keel_batch *batch; /**< The batch that it was submitted to. */
    uint64_t serial;         /**< Tells it from the batch's other jobs. */
} keel_job;

/** A job to submit. */
typedef struct keel_job_desc {
    size_t struct_size; /**< As in every descriptor. */
    keel_job_fn run;    /**< What to do. */
    void *user;         /**< Passed to `run`. */
    /** Jobs of the same batch that must end first. Zero handles are skipped. Copied. */
    const keel_job *after;
    size_t after_count; /**< How many handles `after` has. */
} keel_job_desc;

/** Makes an empty batch, or returns null. Any thread. */
KEEL_API keel_batch *keel_batch_create(keel_pool *pool);

/** Waits for the batch's jobs, then frees it. Null is ignored. Fails with KEEL_ERROR_BUSY where
 * keel_batch_wait() would. Only its own jobs may use the batch during this call. */
KEEL_API keel_status keel_batch_destroy(keel_batch *batch);

/** Adds a job, which may start at once; in a pool of one thread it starts in the wait. Stores its
 * handle in `job`, which may be null. Any thread, several at once, also inside a job and during a
 * wait. A job's memory is reused after the next wait. */
KEEL_API keel_status keel_batch_submit(keel_batch *batch, const keel_job_desc *desc, keel_job *job);

/** Works on the batch until all its jobs have ended, with those that they submit. Any thread, but
 * one at a time and not inside the batch's own jobs: both fail with KEEL_ERROR_BUSY. */
KEEL_API keel_status keel_batch_wait(keel_batch *batch);

KEEL_END_C_

#endif
