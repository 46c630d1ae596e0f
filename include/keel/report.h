/** @file
 * Reports: why a workload's run takes the time that it does, and what more cores would give.
 *
 * Call keel_report_start(), run the workload by any means, then call keel_report_write(). Recording
 * changes no result, and never fails a run. Every function here is for the thread that has the
 * world, between runs. */
#ifndef KEEL_REPORT_H
#define KEEL_REPORT_H

#include <keel/plan.h>

KEEL_BEGIN_C_

/** Runs that one recording keeps. */
#define KEEL_MAX_REPORT_RUNS 65536

/** What to record. */
typedef struct keel_report_desc {
    size_t struct_size; /**< As in every descriptor. */
    size_t runs;        /**< How many of the latest runs to keep; 0 for 64. */
    bool perf;          /**< Also reads each keel_perf_event, at microseconds a step or slice. */
} keel_report_desc;

/** Records the workload's runs from now on, and forgets earlier ones. A change to its steps forgets
 * them too. `desc` may be null. The recording lasts as long as the workload. */
KEEL_API keel_status keel_report_start(keel_workload *workload, const keel_report_desc *desc);

/** Records no more runs, and keeps those that it has. */
KEEL_API keel_status keel_report_stop(keel_workload *workload);

/** The forms of a report. With no recorded run, each leaves out the times. */
typedef enum keel_report_format {
    KEEL_REPORT_TEXT = 0,  /**< The plan, times, predictions and archetypes, for a terminal. */
    KEEL_REPORT_DOT = 1,   /**< The plan as a Graphviz graph, with its critical path. */
    KEEL_REPORT_JSON = 2,  /**< All that the HTML page shows, for programs. */
    KEEL_REPORT_TRACE = 3, /**< Each kept run in Chrome's trace-event format, for Perfetto. */
    KEEL_REPORT_HTML = 4   /**< One page that needs no other file and no network. */
} keel_report_format;

/** Writes a report in UTF-8, whatever the locale. JSON and HTML call keel_world_advise(), and they
 * and the text call keel_world_get_arrangement(). If `write` uses the world, it gets
 * KEEL_ERROR_BUSY. */
KEEL_API keel_status keel_report_write(keel_workload *workload, keel_report_format format,
                                       keel_write_fn write, void *user);

/** A simulation of the recorded steps and slices on some number of cores, with flushes, wake-ups
 * and hand-overs between threads. It leaves out any contention for memory, so a real machine may do
 * less well. */
typedef struct keel_prediction {
    double seconds; /**< For a run, on average. */
    double speedup; /**< Over one core. */
} keel_prediction;

/** Predicts a run on `cores` cores, from 1 up. KEEL_ERROR_MISSING if no run is recorded. A
 * recording's first prediction or report times the world's pool, for a few milliseconds. */
KEEL_API keel_status keel_report_predict(keel_workload *workload, unsigned cores,
                                         keel_prediction *prediction);

/** The share of the recorded work, from 0 to 1, that has nothing to run beside it however many
 * cores there are. No speed-up exceeds its inverse. KEEL_ERROR_MISSING if no run is recorded. */
KEEL_API keel_status keel_report_get_serial_share(keel_workload *workload, double *share);

/** What Linux's `perf_event_open` counts for a step, outside the kernel. A counter that ran for
 * only part of the step's time is scaled to the whole. */
typedef enum keel_perf_event {
    KEEL_PERF_CYCLES = 0,        /**< Processor cycles. */
    KEEL_PERF_INSTRUCTIONS = 1,  /**< Instructions. */
    KEEL_PERF_CACHE_MISSES = 2,  /**< Misses, usually of the last level. */
    KEEL_PERF_BRANCH_MISSES = 3, /**< Mispredicted branches. */
    KEEL_PERF_PAGE_FAULTS = 4,   /**< Page faults. */
    KEEL_PERF_EVENTS = 5         /**< How many events there are. */
} keel_perf_event;

/** Stands for a count that was not asked for, or that this machine cannot give. */
#define KEEL_PERF_UNAVAILABLE (-1.0)

/** One step, averaged over all the kept runs, also those that skipped it. */
typedef struct keel_step_report {
    double seconds;      /**< From its start to its end. */
    double work_seconds; /**< On all threads together. */
    double path_seconds; /**< What it would take with a core for every slice. */
    double slices;       /**< Its slices, and the pieces of its other parallel loops. */
    bool critical;       /**< It is on the path whose `path_seconds` add up to the most. */
    double perf[KEEL_PERF_EVENTS]; /**< By keel_perf_event, or KEEL_PERF_UNAVAILABLE. */
} keel_step_report;

/** Fills one of `steps` for each step of the plan, in plan order. `count` is
 * keel_plan_step_count(). KEEL_ERROR_MISSING if no run is recorded. */
KEEL_API keel_status keel_report_get_steps(keel_workload *workload, keel_step_report *steps,
                                           size_t count);

/** The keel_zone::slice of a step as a whole. */
#define KEEL_NO_SLICE SIZE_MAX

/** A stretch of one thread's time: a step of a plan, or one of its slices. Keel makes it, and it
 * lasts for the call that it is passed to. */
typedef struct keel_zone {
    const char *name; /**< The step's, as in keel_step. It lasts until the workload changes. */
    size_t step;      /**< The step's index in its plan. */
    /** Which of the slices that run together, or which piece of another parallel loop of the step;
     * or KEEL_NO_SLICE. A lone slice has no zone but its step's. */
    size_t slice;
    keel_step_kind kind; /**< What the step is. */
    unsigned worker;     /**< As keel_pool_worker() gives it. */
} keel_zone;

/** Called on the thread that does the zone's work, so from several at once. It must not use the
 * world. */
typedef void (*keel_zone_fn)(void *user, const keel_zone *zone);

/** Hooks for a profiler. On each thread, zones end in the reverse of the order that they began. */
typedef struct keel_profiler_desc {
    size_t struct_size; /**< As in every descriptor. */
    keel_zone_fn
        begin;        /**< Before each step, also one that is skipped, and each slice. Optional. */
    keel_zone_fn end; /**< After it, also if it failed. Optional. */
    void *user;       /**< Passed to both. */
} keel_profiler_desc;

/** Calls these hooks in all the world's runs from now on, in place of any earlier ones. A null
 * `desc` removes them. They change no result. */
KEEL_API keel_status keel_world_set_profiler(keel_world *world, const keel_profiler_desc *desc);

KEEL_END_C_

#endif
