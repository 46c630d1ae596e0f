/* Platform: the cheapest monotonic clock, for timing short pieces of work. Any thread. */
#ifndef KEEL_SCHEDULER_JOBS_TICKS_H
#define KEEL_SCHEDULER_JOBS_TICKS_H

#include <stdint.h>

/* Ticks since an arbitrary moment. Readings from two processors can be a few ticks out of order, so
 * take differences as signed. */
uint64_t keel_ticks_now(void);

/* The length of a tick. The first call in a process measures it, which takes 0.1 ms. */
double keel_tick_nanoseconds(void);

#endif
