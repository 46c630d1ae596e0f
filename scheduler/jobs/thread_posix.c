/* Platform: signal masks, stacks, names and forks, through POSIX. */
#include "scheduler/jobs/thread.h"

#ifndef _WIN32

#include "base/error.h"
#include "scheduler/jobs/web.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#if defined(__linux__) && !defined(KEEL_PORTABLE)
#include <sys/syscall.h>
#include <unistd.h>
#endif

enum {
    /* Stands for a stack that has no limit. Only the pages that are used take memory. */
    UNLIMITED_STACK = sizeof(void *) < 8 ? 16 << 20 : 256 << 20
};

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

#ifdef __EMSCRIPTEN__

/* There are no signals to mask. */
static int create_masked(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*run)(void *argument), void *argument)
{
    return keel_web_thread_create(thread, attributes, run, argument);
}

size_t keel_thread_host_stack_size(void)
{
    return keel_web_stack_size();
}

#else

/* A thread inherits its creator's signal mask, so blocking the signals here leaves no moment in
 * which the new thread could receive one. Faults stay unblocked, as a blocked fault would kill the
 * process without calling the host's crash handler. So does SIGPROF, or a sampling profiler would
 * miss the thread's time. */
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
#elif defined(__APPLE__)
    size = pthread_main_np() ? 0 : pthread_get_stacksize_np(pthread_self());
#endif
    return size;
}

size_t keel_thread_host_stack_size(void)
{
    size_t first = main_stack_size();
    size_t own = own_stack_size();
    return first > own ? first : own;
}

#endif

int keel_thread_create(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                       void *argument)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
#ifdef __APPLE__ /* It takes only whole pages. */
    stack_size += -stack_size % (16 << 10);
#endif
    if (stack_size)
        error = pthread_attr_setstacksize(&attributes, stack_size);
    if (!error)
        error = create_masked(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

void keel_thread_sleep(long nanoseconds)
{
    nanosleep(&(struct timespec){0, nanoseconds}, NULL);
}

void keel_thread_yield(void)
{
    sched_yield();
}

void keel_thread_set_name(const char *name)
{
#if defined(__linux__) && !defined(KEEL_PORTABLE)
    pthread_setname_np(pthread_self(), name);
#elif defined(__APPLE__)
    pthread_setname_np(name);
#else
    (void)name;
#endif
}

#endif
