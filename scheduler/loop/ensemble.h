/* An ensemble that is ready to run, for the code that gives its runs to threads. */
#ifndef KEEL_SCHEDULER_LOOP_ENSEMBLE_H
#define KEEL_SCHEDULER_LOOP_ENSEMBLE_H

#include "study/tables.h"

#include <keel/jobs.h>
#include <keel/snapshot.h>

struct keel_ensemble {
    keel_ensemble_desc desc;
    size_t count; /* Of runs, in all scenarios. */
    keel_allocator allocator;
    keel_world_desc world; /* With a pool. */
    keel_pool *own_pool;
    keel_tables tables;

    /* The snapshot of `desc.start`, and an empty world with the same hooks, defaults and indexes,
     * which runs only read. Both are null without a start. */
    keel_snapshot *snapshot;
    keel_world *bindings;
};

/* Puts the name of a run before the thread's message, and returns `status`. */
keel_status keel_ensemble_name_run(const keel_ensemble *ensemble, size_t number,
                                   keel_status status);

#endif
