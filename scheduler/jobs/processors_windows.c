/* Platform: affinity masks on Windows. Processors are numbered within the calling thread's
 * processor group, which has at most 64. */
#include "scheduler/jobs/processors.h"

#ifdef _WIN32

#include "platform/errors.h"
#include "platform/win32.h"

#include <errno.h>

enum {
    GROUP_SIZE = 8 * sizeof(KAFFINITY)
};

static KAFFINITY own_mask(void)
{
    GROUP_AFFINITY own;
    return GetThreadGroupAffinity(GetCurrentThread(), &own) && own.Mask ? own.Mask : 1;
}

/* A process with threads in several groups has no mask. */
static KAFFINITY process_mask(void)
{
    DWORD_PTR process = 0;
    DWORD_PTR system = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
    return process ? process : own_mask();
}

bool keel_thread_is_pinned(unsigned *number)
{
    KAFFINITY own = own_mask();
    *number = (unsigned)__builtin_ctzll(own);
    return !(own & (own - 1));
}

/* A new thread has the process's affinity, whatever its creator's is. */
void keel_processors_usable(keel_processors *set)
{
    KAFFINITY usable = process_mask();
    *set = (keel_processors){0};
    for (unsigned number = 0; number < GROUP_SIZE; number++)
        if (usable >> number & 1)
            keel_processors_add(set, number);
}

int keel_thread_confine(pthread_t thread, const keel_processors *set)
{
    KAFFINITY wanted = 0;
    for (unsigned number = 0; number < GROUP_SIZE; number++)
        wanted |= (KAFFINITY)keel_processors_have(set, number) << number;
    /* As on Linux, it is enough that some of the set may be used. */
    wanted &= process_mask();
    if (!wanted)
        return EINVAL;
    return SetThreadAffinityMask(pthread_gethandle(thread), wanted) ? 0 : keel_last_error_number();
}

#endif
