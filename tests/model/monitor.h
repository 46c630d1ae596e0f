/* Watches a run through Keel's hooks. It judges by the program's declarations, not by Keel's masks
 * or edges: steps that conflict must neither overlap nor swap places. Keel's plan must have just
 * the pipelines that the manual gives, and must not order the systems that confinement sets free.
 */
#ifndef KEEL_TESTS_MODEL_MONITOR_H
#define KEEL_TESTS_MODEL_MONITOR_H

#include "scheduler/run/hooks.h"
#include "tests/model/schedule.h"
#include "tests/model/trace.h"

#include <pthread.h>

/* Its atomics are relaxed, so that they hide no race from ThreadSanitizer. */
typedef struct monitor {
    const program *source;
    schedule plan;
    pthread_t caller;
    atomic_uint entered, left; /* Masks of steps. */
    atomic_uint blocked;       /* A mask of runners. */
    atomic_bool shared_flush;  /* A flush has had pieces. */
    atomic_bool swapped;       /* Confinement has let a step start before an earlier one ended. */
    atomic_bool complained;
    char complaint[128];
} monitor;

void monitor_attach(monitor *watch, const program *source, keel_run_hooks *hooks);

/* Around each run. */
void monitor_begin(monitor *watch, int frame);
void monitor_end(monitor *watch, int frame, const keel_plan *plan, trace *record);

#endif
