/* The latencies of getting another thread to start on some work, in nanoseconds. */
#ifndef KEEL_SCHEDULER_REPORT_PRICES_H
#define KEEL_SCHEDULER_REPORT_PRICES_H

#include "scheduler/run/executor.h"

typedef struct keel_prices {
    double hand_over; /* From a push until a spinning thread has begun the task. */
    double wake;      /* The same for a thread that is asleep. */
    double signal;    /* From a write until a thread that watches for it has seen it. */
    double spin;      /* How long a thread is idle before it sleeps. */
    bool measured;    /* The prices are this pool's own. */
} keel_prices;

/* Measures the executor's pool if it has started, which takes a few milliseconds and allocates
 * nothing. A price that cannot be measured gets a typical value. The world is idle. */
keel_prices keel_prices_measure(const keel_executor *executor);

#endif
