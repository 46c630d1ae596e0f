/* Platform: Linux's futex, and Windows's WaitOnAddress(). Emscripten's is in web.c. */
#include "scheduler/jobs/futex.h"

#include "scheduler/jobs/monotonic.h"

#if defined(KEEL_HAS_FUTEX) && defined(__linux__)

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void keel_futex_wait(const uint32_t *word, uint32_t expected, const struct timespec *deadline)
{
    /* A 32-bit C library may have a wider time_t than this call takes. */
    __kernel_long_t end[2] = {0};
    if (deadline) {
        end[0] = (__kernel_long_t)deadline->tv_sec;
        end[1] = deadline->tv_nsec;
    }
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline ? end : NULL, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void keel_futex_wake(const uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

#elif defined(KEEL_HAS_FUTEX) && defined(_WIN32)

void keel_futex_wait(const uint32_t *word, uint32_t expected, const struct timespec *deadline)
{
    DWORD milliseconds =
        deadline ? (DWORD)((keel_nanoseconds_until(*deadline) + 999999) / 1000000) : INFINITE;
    WaitOnAddress((void *)word, &expected, sizeof expected, milliseconds);
}

void keel_futex_wake(const uint32_t *word)
{
    WakeByAddressSingle((void *)word);
}

#endif
