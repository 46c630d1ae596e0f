/* Platform: the system's monotonic clock. Any thread. */
#ifndef KEEL_SCHEDULER_JOBS_MONOTONIC_H
#define KEEL_SCHEDULER_JOBS_MONOTONIC_H

#include "platform/win32.h"

#include <stdint.h>
#include <time.h>

static inline struct timespec keel_monotonic_time(void)
{
    struct timespec now;
#if defined(_WIN32)
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    now.tv_sec = (time_t)(count.QuadPart / rate.QuadPart);
    now.tv_nsec = (long)(count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
#elif defined(__APPLE__)
    /* Its CLOCK_MONOTONIC counts whole microseconds. */
    clock_gettime(CLOCK_UPTIME_RAW, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return now;
}

static inline uint64_t keel_nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static inline struct timespec keel_time_of(uint64_t nanoseconds)
{
    return (struct timespec){.tv_sec = (time_t)(nanoseconds / 1000000000U),
                             .tv_nsec = (long)(nanoseconds % 1000000000U)};
}

static inline uint64_t keel_monotonic_nanoseconds(void)
{
    return keel_nanoseconds_of(keel_monotonic_time());
}

/* The time left until the deadline, or 0 once it has passed. */
static inline uint64_t keel_nanoseconds_until(struct timespec deadline)
{
    uint64_t end = keel_nanoseconds_of(deadline);
    uint64_t now = keel_monotonic_nanoseconds();
    return end > now ? end - now : 0;
}

#endif
