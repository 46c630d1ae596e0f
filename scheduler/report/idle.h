/* The cores of a simulated run that have no part in hand, and how long each takes to come for one.
 * Times are in nanoseconds. */
#ifndef KEEL_SCHEDULER_REPORT_IDLE_H
#define KEEL_SCHEDULER_REPORT_IDLE_H

#include "scheduler/report/prices.h"

typedef struct keel_idle_cores {
    size_t present;           /* Free at this very moment, and so at no price. */
    KEEL_ARRAY(double) since; /* When each of the others became idle, the latest last. */
    size_t coming, waking;    /* On their way; and those of them that were asleep. */
} keel_idle_cores;

/* The cores that are present have found nothing to do. `since` has room for all. */
static inline void keel_cores_dismiss(keel_idle_cores *cores, double now)
{
    for (; cores->present; cores->present--)
        cores->since.items[cores->since.count++] = now;
}

/* Calls the core that was busy last, and says whether it was asleep. False if none can be called
 * now. Wake-ups go as a tree, so each step of it has about as many as there are cores at work. */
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
