/* Platform: the calling thread's performance counters. */
#ifndef KEEL_SCHEDULER_REPORT_PERF_H
#define KEEL_SCHEDULER_REPORT_PERF_H

#include <keel/report.h>

/* A counter stops while the kernel multiplexes another in its place, and on the other kind of core
 * in a hybrid processor. `enabled` is the thread's time, and `running` the part of it that `events`
 * covers, both in nanoseconds. */
typedef struct keel_perf_count {
    uint64_t events, enabled, running;
} keel_perf_count;

/* The count scaled up to the whole time, or KEEL_PERF_UNAVAILABLE if the counter never ran. */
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
