/* A world's threads, and the choice of whether some work is worth sharing with them. */
#ifndef KEEL_SCHEDULER_RUN_EXECUTOR_H
#define KEEL_SCHEDULER_RUN_EXECUTOR_H

#include "scheduler/plan/workload.h"
#include "scheduler/run/hooks.h"

#include <keel/report.h>

typedef struct keel_executor {
    keel_state *state;
    keel_pool *pool; /* Null for one thread. */
    unsigned cores;  /* How many of its threads can run at once. */
    double tick_nanoseconds;
    keel_run_hooks hooks;
    keel_profiler_desc profiler;
    bool will_retry; /* The run under way is a driver's step, which runs again if it fails. */

    /* Until the pool has started there is only the caller, which alone writes these. */
    bool started;
    uint64_t runs, wanted_in; /* The runs so far, and the latest that wanted threads. */
    unsigned wants;

    /* The gains that have been missed by leaving the workers asleep, since the latest pause in the
     * work. */
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t missed_nanoseconds;
    _Atomic uint64_t missed_until; /* In ticks. */
} keel_executor;

/* The world's executor, made now if need be, with no thread started. Null if that fails. */
keel_executor *keel_executor_of(keel_scheduler *scheduler);

keel_status keel_executor_start(keel_executor *executor);

/* Whether to share work that takes `alone` nanoseconds on one thread, and `gain` less if all
 * workers are awake. If so, the pool has started. `novel` says that the work has not been seen
 * before, so there may be no second chance. Any thread of a run. */
bool keel_executor_request_threads(keel_executor *executor, double alone, double gain, bool novel);

static inline double keel_executor_nanoseconds(const keel_executor *executor, uint64_t start,
                                               uint64_t end)
{
    int64_t ticks = (int64_t)(end - start);
    return ticks > 0 ? (double)ticks * executor->tick_nanoseconds : 0;
}

#endif
