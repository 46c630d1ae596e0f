/* A summary of the recorded runs: each step's averages, the critical path and the predictions. */
#ifndef KEEL_SCHEDULER_REPORT_SUMMARY_H
#define KEEL_SCHEDULER_REPORT_SUMMARY_H

#include "scheduler/report/record.h"

#define KEEL_NANOSECOND 1e-9

enum {
    KEEL_PREDICTIONS = 7 /* For 1, 2, 4... 64 cores. */
};

/* All but `recorded` are zeros if no run is recorded. */
typedef struct keel_summary {
    keel_recorded_runs recorded;
    keel_step_report *steps;
    double seconds, work_seconds, path_seconds; /* Of a run, on average. */
    double lead_in_seconds, serial_share;
    keel_prices prices;
    keel_prediction predictions[KEEL_PREDICTIONS];
} keel_summary;

/* Release it whatever this returns. */
keel_status keel_summary_make(keel_summary *summary, keel_workload *workload);
void keel_summary_release(keel_summary *summary);

/* Whether the edge joins two steps that follow each other on the critical path. */
bool keel_summary_is_critical(const keel_summary *summary, const keel_edge *edge);

/* How long the step would take, in nanoseconds, with a core for each slice that is not pinned to
 * the main thread. */
double keel_recorded_step_path(const keel_recorded_run *run, size_t step);

/* There is at least one recorded run, and one core. */
keel_status keel_simulate(const keel_recorded_runs *recorded, unsigned cores,
                          keel_prediction *prediction);

/* See keel_report_get_serial_share(). There is at least one recorded run. */
keel_status keel_serial_share(const keel_recorded_runs *recorded, double *share);

#endif
