/* Platform: the calling thread's performance counters. */
#ifndef KEEL_SCHEDULER_REPORT_PERF_H
#define KEEL_SCHEDULER_REPORT_PERF_H

#include <keel/report.h>

/* A counter does not run while another has its place, or on the other kind of core in a hybrid
 * processor. The two times, in nanoseconds, say how much of the thread's time `events` covers. */
typedef struct keel_perf_count {
    uint64_t events, enabled, running;
} keel_perf_count;

/* The events that the whole time would have had, or KEEL_PERF_UNAVAILABLE if none of it was
 * covered. */
static inline double keel_perf_estimate(keel_perf_count count)
{
    if (count.running >= count.enabled)
        return (double)count.events;
    return count.running ? (double)count.events * (double)count.enabled / (double)count.running
                         : KEEL_PERF_UNAVAILABLE;
}

/* A zeroed one is closed. */
typedef struct keel_perf {
    long thread; /* Whose counters these are. */
    int files[KEEL_PERF_EVENTS];
} keel_perf;

/* Reads the calling thread's counters, opening them if it is not the thread that read last. Returns
 * a bit for each event that it could not read, whose count is then 0. */
unsigned keel_perf_read(keel_perf *perf, keel_perf_count counts[KEEL_PERF_EVENTS]);

/* Any thread. */
void keel_perf_close(keel_perf *perf);

#endif
