/* Platform: affinity masks on Linux. Windows has its own file. Elsewhere every thread may use all
 * the processors online. */
#include "scheduler/jobs/processors.h"

bool keel_processors_have(const keel_processors *set, unsigned number)
{
    return set->has[number / 8] >> number % 8 & 1;
}

void keel_processors_add(keel_processors *set, unsigned number)
{
    set->count += !keel_processors_have(set, number);
    set->has[number / 8] |= (unsigned char)(1U << number % 8);
}

unsigned keel_processors_next(const keel_processors *set, unsigned number)
{
    do
        number = (number + 1) % KEEL_MAX_PROCESSORS;
    while (!keel_processors_have(set, number));
    return number;
}

#ifndef _WIN32

#include <unistd.h>

static void read_online(keel_processors *set)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    *set = (keel_processors){0};
    do
        keel_processors_add(set, set->count);
    while ((long)set->count < online && set->count < KEEL_MAX_PROCESSORS);
}

#if defined(__linux__) && !defined(KEEL_PORTABLE)

#include <sched.h>

typedef cpu_set_t mask[KEEL_MAX_PROCESSORS / CPU_SETSIZE];

static keel_processors at_load;

static void read_own(keel_processors *set)
{
    mask own;
    if (sched_getaffinity(0, sizeof own, own) != 0) {
        read_online(set);
        return;
    }
    unsigned count = (unsigned)CPU_COUNT_S(sizeof own, own);
    *set = (keel_processors){0};
    for (unsigned number = 0; set->count < count; number++)
        if (CPU_ISSET_S(number, sizeof own, own))
            keel_processors_add(set, number);
}

/* The affinity mask is read before main(), when it still shows what taskset or a launcher allowed.
 * Later the host may have pinned its own thread. 101 is the earliest priority that a library may
 * use. */
__attribute__((constructor(101))) static void read_at_load(void)
{
    read_own(&at_load);
}

bool keel_thread_is_pinned(unsigned *number)
{
    keel_processors own;
    read_own(&own);
    *number = keel_processors_next(&own, KEEL_MAX_PROCESSORS - 1);
    return own.count == 1;
}

void keel_processors_usable(keel_processors *set)
{
    read_own(set);
    if (set->count == 1 && at_load.count > 1)
        *set = at_load;
}

int keel_thread_confine(pthread_t thread, const keel_processors *set)
{
    mask wanted;
    CPU_ZERO_S(sizeof wanted, wanted);
    for (unsigned number = 0; number < KEEL_MAX_PROCESSORS; number++)
        if (keel_processors_have(set, number))
            CPU_SET_S(number, sizeof wanted, wanted);
    return pthread_setaffinity_np(thread, sizeof wanted, wanted);
}

#else

bool keel_thread_is_pinned(unsigned *number)
{
    *number = 0;
    return false;
}

void keel_processors_usable(keel_processors *set)
{
    read_online(set);
}

int keel_thread_confine(pthread_t thread, const keel_processors *set)
{
    (void)thread;
    (void)set;
    return 0;
}

#endif
#endif
