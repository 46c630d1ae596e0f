/* Platform: perf_event_open on Linux. Elsewhere every counter is unavailable. */
#include "scheduler/report/perf.h"

#include <string.h>

#if defined(__linux__) && !defined(KEEL_PORTABLE)

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(size_t event)
{
    static const uint64_t configs[] = {[KEEL_PERF_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
                                       [KEEL_PERF_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
                                       [KEEL_PERF_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
                                       [KEEL_PERF_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
                                       [KEEL_PERF_PAGE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS};
    struct perf_event_attr wanted;
    memset(&wanted, 0, sizeof wanted);
    wanted.size = sizeof wanted;
    wanted.type = event == KEEL_PERF_PAGE_FAULTS ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
    wanted.config = configs[event];
    wanted.exclude_kernel = wanted.exclude_hv = 1; /* So that it needs no privilege. */
    /* A read then gives the fields of keel_perf_count, in their order. */
    wanted.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return (int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

unsigned keel_perf_read(keel_perf *perf, keel_perf_count counts[KEEL_PERF_EVENTS])
{
    long thread = syscall(SYS_gettid);
    if (perf->thread != thread) {
        keel_perf_close(perf);
        for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
            perf->files[i] = open_event(i);
        perf->thread = thread;
    }
    unsigned missing = 0;
    for (size_t i = 0; i < KEEL_PERF_EVENTS; i++) {
        if (perf->files[i] < 0 ||
            read(perf->files[i], &counts[i], sizeof *counts) != (ssize_t)sizeof *counts) {
            counts[i] = (keel_perf_count){0};
            missing |= 1U << i;
        }
    }
    return missing;
}

void keel_perf_close(keel_perf *perf)
{
    for (size_t i = 0; perf->thread && i < KEEL_PERF_EVENTS; i++)
        if (perf->files[i] >= 0)
            close(perf->files[i]);
    perf->thread = 0;
}

#else

unsigned keel_perf_read(keel_perf *perf, keel_perf_count counts[KEEL_PERF_EVENTS])
{
    (void)perf;
    memset(counts, 0, KEEL_PERF_EVENTS * sizeof *counts);
    return (1U << KEEL_PERF_EVENTS) - 1;
}

void keel_perf_close(keel_perf *perf)
{
    (void)perf;
}

#endif
