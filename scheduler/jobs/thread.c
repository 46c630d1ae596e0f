/* Platform: thread attributes, signal masks, names and the fork count. */
#include "scheduler/jobs/thread.h"

#include "base/error.h"
#include "base/memory.h"
#include "scheduler/jobs/web.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#if defined(__linux__) && !defined(KEEL_PORTABLE)
#include <sys/syscall.h>
#include <unistd.h>
#endif

enum {
    /* Several times what Keel's deepest calls take, also nested and under a sanitizer. */
    LEAST_STACK = 512 << 10,
    /* Stands for a stack that has no limit. Only the pages that are used take memory. */
    UNLIMITED_STACK = sizeof(void *) < 8 ? 16 << 20 : 256 << 20
};

atomic_uint keel_forks;

static void count_fork(void)
{
    atomic_fetch_add(&keel_forks, 1);
}

keel_status keel_forks_watch(void)
{
    /* Threads that race here each add a handler, which only makes the count grow faster. */
    static atomic_bool watching;
    if (atomic_load(&watching))
        return KEEL_OK;
    if (pthread_atfork(NULL, NULL, count_fork) != 0)
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory for a fork handler");
    atomic_store(&watching, true);
    return KEEL_OK;
}

static size_t most(size_t a, size_t b)
{
    return a > b ? a : b;
}

#ifdef __EMSCRIPTEN__

/* Stacks take real memory here, so the system's default, which may be the larger, has no say. */
size_t keel_thread_stack_size(size_t wanted)
{
    return wanted ? most(wanted, LEAST_STACK)
                  : keel_align_up(keel_web_stack_size(), LEAST_STACK) + LEAST_STACK;
}

/* There are no signals to mask. */
static int create_masked(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*run)(void *argument), void *argument)
{
    return keel_web_thread_create(thread, attributes, run, argument);
}

#else

/* A thread inherits its creator's mask, so it is never open to a signal, even for a moment. A
 * blocked fault would kill the process without calling the host's crash handler, and a
 * blocked SIGPROF would hide the thread's time from a sampling profiler. */
static int create_masked(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*run)(void *argument), void *argument)
{
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        sigdelset(&blocked, own[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static size_t main_stack_size(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return 0;
    return limit.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK : (size_t)limit.rlim_cur;
}

/* 0 for the main thread, whose stack is not allocated but grows, or where the platform cannot say.
 */
static size_t own_stack_size(void)
{
    size_t size = 0;
#if defined(__linux__) && !defined(KEEL_PORTABLE)
    pthread_attr_t attributes;
    if (syscall(SYS_gettid) != getpid() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
#endif
    return size;
}

size_t keel_thread_stack_size(size_t wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return wanted;
    size_t size = wanted;
    if (!wanted) {
        pthread_attr_getstacksize(&attributes, &size);
        /* The addition is for the pool's own frames and the thread's local storage. In whole
         * multiples of it, the size is one of whole pages. */
        size = most(size, most(main_stack_size(), own_stack_size()));
        size = keel_align_up(size, LEAST_STACK) + LEAST_STACK;
    } else if (wanted < LEAST_STACK && pthread_attr_setstacksize(&attributes, wanted) == 0) {
        size = LEAST_STACK;
    }
    pthread_attr_destroy(&attributes);
    return size;
}

#endif

void keel_thread_pause(void)
{
    nanosleep(&(struct timespec){0, 50000}, NULL);
}

keel_status keel_thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                              void *argument)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (!error) {
        if (stack_size)
            error = pthread_attr_setstacksize(&attributes, stack_size);
        if (!error)
            error = create_masked(thread, &attributes, run, argument);
        pthread_attr_destroy(&attributes);
    }
    if (error)
        return KEEL_FAIL(KEEL_ERROR_THREAD,
                         "a worker thread could not start (%s): ask for fewer threads or another "
                         "stack size",
                         keel_cause_of(error).text);
    return KEEL_OK;
}

void keel_thread_name(const char *prefix, unsigned index)
{
#if defined(__linux__) && !defined(KEEL_PORTABLE)
    char name[KEEL_THREAD_NAME_SIZE];
    int room = KEEL_THREAD_NAME_SIZE - 1 - snprintf(NULL, 0, "-%u", index);
    if (snprintf(name, sizeof name, "%.*s-%u", room, prefix, index) > 0)
        pthread_setname_np(pthread_self(), name);
#else
    (void)prefix;
    (void)index;
#endif
}
