/* Platform: the time-stamp counter where it runs at a constant rate, else the monotonic clock. */
#include "scheduler/jobs/ticks.h"

#include "scheduler/jobs/monotonic.h"

#if defined(__x86_64__) && defined(__GNUC__) && !defined(KEEL_PORTABLE)

#include <cpuid.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    CALIBRATION_NANOSECONDS = 100000,
    READING_TRIES = 5,
    INVARIANT_COUNTER_BIT = 1 << 8
};

typedef struct reading {
    uint64_t ticks, nanoseconds;
} reading;

static bool counter_is_steady(void)
{
    static atomic_int known; /* 1 for yes, -1 for no. Threads that race store the same answer. */
    int answer = atomic_load_explicit(&known, memory_order_relaxed);
    if (!answer) {
        unsigned unused = 0;
        unsigned features = 0;
        __get_cpuid(0x80000007, &unused, &unused, &unused, &features);
        answer = features & INVARIANT_COUNTER_BIT ? 1 : -1;
        atomic_store_explicit(&known, answer, memory_order_relaxed);
    }
    return answer > 0;
}

uint64_t keel_ticks_now(void)
{
    return counter_is_steady() ? __builtin_ia32_rdtsc() : keel_monotonic_nanoseconds();
}

/* Both clocks at one moment: the tightest of a few tries, since any one may be interrupted. */
static reading read_both(void)
{
    reading best = {0, 0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < READING_TRIES; i++) {
        uint64_t before = keel_ticks_now();
        uint64_t nanoseconds = keel_monotonic_nanoseconds();
        uint64_t width = keel_ticks_now() - before;
        if (width < tightest) {
            tightest = width;
            best = (reading){before + width / 2, nanoseconds};
        }
    }
    return best;
}

static double measure_tick(void)
{
    reading first = read_both();
    reading last = first;
    while (last.nanoseconds - first.nanoseconds < CALIBRATION_NANOSECONDS)
        last = read_both();
    return (double)(last.nanoseconds - first.nanoseconds) / (double)(last.ticks - first.ticks);
}

double keel_tick_nanoseconds(void)
{
    static _Atomic double known;
    double length = atomic_load_explicit(&known, memory_order_relaxed);
    if (length > 0)
        return length;
    double measured = counter_is_steady() ? measure_tick() : 1;
    return atomic_compare_exchange_strong(&known, &length, measured) ? measured : length;
}

#else

uint64_t keel_ticks_now(void)
{
    return keel_monotonic_nanoseconds();
}

double keel_tick_nanoseconds(void)
{
    return 1;
}

#endif
