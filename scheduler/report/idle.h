/* The idle cores of a simulated run, and whether each is spinning or asleep. Times are in
 * nanoseconds. */
#ifndef KEEL_SCHEDULER_REPORT_IDLE_H
#define KEEL_SCHEDULER_REPORT_IDLE_H

#include "scheduler/report/prices.h"

typedef struct keel_idle_cores {
    size_t present;           /* Cores that can start work now, with no delay. */
    KEEL_ARRAY(double) since; /* When each of the others became idle, the latest last. */
    /* Cores that have been called and have not arrived; and how many of those were asleep. */
    size_t coming, waking;
} keel_idle_cores;

/* Makes the present cores idle, as they have found no work. `since` has room for all of them. */
static inline void keel_cores_dismiss(keel_idle_cores *cores, double now)
{
    for (; cores->present; cores->present--)
        cores->since.items[cores->since.count++] = now;
}

/* Calls the core that became idle last, and says whether it was asleep. False if none can be called
 * now. Wake-ups spread as a tree, so at most `at_work` + 1 cores are waking at a time. */
static inline bool keel_cores_call(keel_idle_cores *cores, double asleep_before, size_t at_work,
                                   bool *asleep)
{
    if (!cores->since.count)
        return false;
    *asleep = cores->since.items[cores->since.count - 1] < asleep_before;
    if (*asleep && cores->waking > at_work)
        return false;
    cores->since.count--;
    cores->coming++;
    cores->waking += *asleep;
    return true;
}

static inline void keel_cores_arrive(keel_idle_cores *cores, bool was_asleep)
{
    cores->coming--;
    cores->waking -= was_asleep;
    cores->present++;
}

#endif
