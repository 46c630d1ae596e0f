/* Platform: the calling thread's performance counters. */
#ifndef KEEL_SCHEDULER_REPORT_PERF_H
#define KEEL_SCHEDULER_REPORT_PERF_H

#include <keel/report.h>

/* A zeroed one is closed. */
typedef struct keel_perf {
    long thread; /* Whose counters these are. */
    int files[KEEL_PERF_EVENTS];
} keel_perf;

/* Reads the calling thread's counters, opening them if it is not the thread that read last. Returns
 * a bit for each event that it could not read, whose count is then 0. */
unsigned keel_perf_read(keel_perf *perf, uint64_t counts[KEEL_PERF_EVENTS]);

/* Any thread. */
void keel_perf_close(keel_perf *perf);

#endif
