/** @file
 * Workloads: lists of systems that run in parallel, with the result of running them in order. */
#ifndef KEEL_WORKLOAD_H
#define KEEL_WORKLOAD_H

#include <keel/system.h>

KEEL_BEGIN_C_

/** A named list of systems in one world. */
typedef struct keel_workload keel_workload;

/** Creates an empty workload, or returns null. It lasts until its world is destroyed. */
KEEL_API keel_workload *keel_workload_create(keel_world *world, const char *name);

/** Appends a system. `desc` may be null. An error sticks, and the workload's run returns it. */
KEEL_API keel_status keel_system_add(keel_workload *workload, const char *name, keel_system_fn run,
                                     const keel_system_desc *desc);

/** Appends a flush: the commands of all earlier systems apply before any later one starts. */
KEEL_API keel_status keel_workload_add_flush(keel_workload *workload);

/** Runs the systems, then flushes. Returns the first failure in plan order. */
KEEL_API keel_status keel_workload_run(keel_workload *workload);

KEEL_END_C_

/** `KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving))`: keel_system_add() under the
 * function's own name, with any fields of keel_system_desc. */
#define KEEL_SYSTEM(workload, ...) \
    keel_system_add((workload), KEEL_BY_COUNT_(KEEL_SYSTEM_, __VA_ARGS__))

/** @cond INTERNAL */
#define KEEL_SYSTEM_0_(run) #run, run, KEEL_NULL_
#define KEEL_SYSTEM_1_(run, ...) #run, run, KEEL_DESC_1_(keel_system_desc, __VA_ARGS__)
/** @endcond */

#endif
