/* The recorded runs of a workload. Times are nanoseconds since the recording began. */
#ifndef KEEL_SCHEDULER_REPORT_RECORD_H
#define KEEL_SCHEDULER_REPORT_RECORD_H

#include "scheduler/report/perf.h"
#include "scheduler/report/prices.h"

#include <keel/report.h>

/* One step of one run. Its time is divided into parts, which are grouped into stages that run one
 * after another. A part's `stage` is even for a serial part, which is alone in its stage, and odd
 * for the slices of a parallel loop. */
typedef struct keel_recorded_step {
    keel_span span;
    size_t first_part, end_part;
    keel_outcome outcome;
    bool slices_pinned; /* They all run on the main thread. */
    keel_perf_count perf[KEEL_PERF_EVENTS];
} keel_recorded_step;

/* One run. */
typedef struct keel_recorded_run {
    uint64_t number; /* Among the runs since the recording began, from 1. */
    keel_span span;
    double lead_in; /* Spent on one thread before the span, in flushing and arranging the world. */
    double
        pause; /* From the end of the run before to the start of the span. Infinite if unknown. */
    KEEL_ARRAY(keel_recorded_step) steps;
    KEEL_ARRAY(keel_span) parts;
} keel_recorded_run;

/* A workload's current plan, and the runs that are kept of it. */
typedef struct keel_recorded_runs {
    const keel_plan *plan;
    const keel_allocator *allocator;
    const keel_recorded_run *ring;
    size_t capacity, oldest, count;
    uint64_t lost; /* Runs that there was no memory for. */
    unsigned threads;
    bool perf;             /* Counters were asked for. */
    unsigned perf_missing; /* A bit for each event that has no count. */
} keel_recorded_runs;

/* Plans an idle workload if need be. The result lasts until its next run or change. */
keel_status keel_recorded_runs_of(keel_workload *workload, keel_recorded_runs *recorded);

/* The prices for a workload that has a recording, measured at the first call. */
keel_prices keel_recorded_runs_prices(const keel_recorded_runs *recorded);

/* Index 0 is the oldest. */
static inline const keel_recorded_run *keel_recorded_run_at(const keel_recorded_runs *recorded,
                                                            size_t index)
{
    return &recorded->ring[(recorded->oldest + index) % recorded->capacity];
}

static inline bool keel_part_is_slice(const keel_span *part)
{
    return part->stage % 2;
}

static inline double keel_span_length(const keel_span *span)
{
    return (double)(span->end - span->start);
}

#endif
