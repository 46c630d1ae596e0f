/* Platform: global mutexes, and the fork handlers that hold them across a fork. */
#include "platform/locks.h"

#include <pthread.h>

static pthread_mutex_t locks[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                  PTHREAD_MUTEX_INITIALIZER};
_Static_assert(sizeof locks == KEEL_LOCK_COUNT * sizeof(pthread_mutex_t),
               "each lock needs an initialiser");

void keel_lock(keel_global_lock lock)
{
    pthread_mutex_lock(&locks[lock]);
}

void keel_unlock(keel_global_lock lock)
{
    pthread_mutex_unlock(&locks[lock]);
}

#ifndef _WIN32

static void lock_all(void)
{
    for (keel_global_lock lock = 0; lock < KEEL_LOCK_COUNT; lock++)
        keel_lock(lock);
}

static void unlock_all(void)
{
    for (keel_global_lock lock = 0; lock < KEEL_LOCK_COUNT; lock++)
        keel_unlock(lock);
}

/* Runs when the library is loaded, since handlers added at first use could miss a fork that is
 * already under way. The host's own handlers are added later, so they run outside these and may
 * call Keel. */
__attribute__((constructor)) static void hold_across_forks(void)
{
    (void)pthread_atfork(lock_all, unlock_all, unlock_all);
}

#endif
