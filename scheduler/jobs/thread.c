/* Platform: the part of starting a thread that all systems share. The rest is in thread_posix.c and
 * thread_windows.c. */
#include "scheduler/jobs/thread.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>

enum {
    /* Several times what Keel's deepest calls take, also nested and under a sanitizer. */
    LEAST_STACK = 512 << 10,
    /* A smaller stack size is taken for a mistake, and fails the start. The limit is Keel's own,
     * since each system's minimum differs. */
    SMALLEST_REQUEST = 2048,
    PAUSE_NANOSECONDS = 50000
};

atomic_uint keel_forks;

static size_t usual_stack_size(void)
{
    size_t size = 0;
#ifndef __EMSCRIPTEN__ /* Its stacks take real memory, so its default size is ignored. */
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
#endif
    return size;
}

size_t keel_thread_stack_size(size_t wanted)
{
    if (wanted)
        return wanted >= SMALLEST_REQUEST && wanted < LEAST_STACK ? LEAST_STACK : wanted;
    size_t usual = usual_stack_size();
    size_t hosts = keel_thread_host_stack_size();
    /* The extra LEAST_STACK is for the pool's own frames and thread-local storage. Rounding up to a
     * multiple of it also makes the size a whole number of pages. */
    return keel_align_up(usual > hosts ? usual : hosts, LEAST_STACK) + LEAST_STACK;
}

void keel_thread_pause(void)
{
    keel_thread_sleep(PAUSE_NANOSECONDS);
}

keel_status keel_thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                              void *argument)
{
    int error = stack_size && stack_size < SMALLEST_REQUEST
                    ? EINVAL
                    : keel_thread_create(thread, stack_size, run, argument);
    if (error)
        return KEEL_FAIL(KEEL_ERROR_THREAD,
                         "a worker thread could not start (%s): ask for fewer threads or another "
                         "stack size",
                         keel_cause_of(error).text);
    return KEEL_OK;
}

void keel_thread_name(const char *prefix, unsigned index)
{
    char name[KEEL_THREAD_NAME_SIZE];
    int room = KEEL_THREAD_NAME_SIZE - 1 - snprintf(NULL, 0, "-%u", index);
    if (snprintf(name, sizeof name, "%.*s-%u", room, prefix, index) > 0)
        keel_thread_set_name(name);
}
