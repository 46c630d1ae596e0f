/* Platform: putting one thread to sleep on a Concurrency Kit event count, and waking it. It carries
 * no data and no ordering: those are in C11 atomics, which ThreadSanitizer can see. */
#ifndef KEEL_SCHEDULER_JOBS_PARKER_H
#define KEEL_SCHEDULER_JOBS_PARKER_H

#include "scheduler/jobs/futex.h"
#include "scheduler/jobs/kit.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* <ck_ec.h> needs <time.h> before it. */
#include <ck_ec.h>

typedef struct keel_parker {
    struct ck_ec32 events;
#ifndef KEEL_HAS_FUTEX
    pthread_mutex_t mutex;
    pthread_cond_t changed;
#endif
} keel_parker;

/* Also makes a parker usable again in the child of a fork. */
void keel_parker_init(keel_parker *parker);
void keel_parker_release(keel_parker *parker);

/* The number of wakes so far. Read it before the last check of whether to sleep. */
uint32_t keel_parker_count(const keel_parker *parker);

/* Sleeps until the count differs from `count`, or for `nanoseconds` (below a second) unless that is
 * 0. False if the time ran out. It may return early. */
bool keel_parker_sleep(keel_parker *parker, uint32_t count, long nanoseconds);

/* Any thread. */
void keel_parker_wake(keel_parker *parker);

#endif
