/* Platform: Emscripten's Web Workers, stacks and futexes. Empty elsewhere. */
#include "scheduler/jobs/web.h"

#ifdef __EMSCRIPTEN__

#include "scheduler/jobs/futex.h"
#include "scheduler/jobs/monotonic.h"

#include <emscripten/em_js.h>
#include <emscripten/stack.h>
#include <emscripten/threading.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static pthread_mutex_t claiming = PTHREAD_MUTEX_INITIALIZER;
static size_t main_stack_size;

#ifdef __EMSCRIPTEN_PTHREADS__

/* A new Web Worker loads only once the main thread is back in its event loop, so a join before then
 * would never end. Only those that -sPTHREAD_POOL_SIZE has loaded are sure to run, unless
 * -sPROXY_TO_PTHREAD keeps the main thread free. Emscripten has no call that tells either. */
/* clang-format off */
EM_JS(unsigned, keel_web_count_workers, (unsigned wanted, unsigned from_main), {
    if (!from_main && (typeof _emscripten_proxy_main != "undefined" ||
                       typeof __emscripten_proxy_main != "undefined"))
        return wanted;
    var idle = PThread.unusedWorkers;
    var ready = 0;
    while (ready < Math.min(wanted, idle.length) && idle[idle.length - 1 - ready].loaded)
        ready++;
    return ready;
})
/* clang-format on */

unsigned keel_threads_startable(unsigned wanted)
{
    return (unsigned)emscripten_sync_run_in_main_runtime_thread(
        EM_FUNC_SIG_III, __extension__(void *) keel_web_count_workers, wanted,
        emscripten_is_main_runtime_thread());
}

#else

unsigned keel_threads_startable(unsigned wanted)
{
    (void)wanted;
    return 0;
}

#endif

unsigned keel_threads_claim(unsigned wanted)
{
    pthread_mutex_lock(&claiming);
    return keel_threads_startable(wanted);
}

void keel_threads_unclaim(void)
{
    pthread_mutex_unlock(&claiming);
}

static size_t own_stack_size(void)
{
    return emscripten_stack_get_base() - emscripten_stack_get_end();
}

/* Constructors run on the main thread. */
__attribute__((constructor)) static void read_main_stack(void)
{
    main_stack_size = own_stack_size();
}

size_t keel_web_stack_size(void)
{
    return own_stack_size() > main_stack_size ? own_stack_size() : main_stack_size;
}

int keel_web_thread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*run)(void *argument), void *argument)
{
    size_t size = 0;
    pthread_attr_getstacksize(attributes, &size);
    /* Volatile, or a compiler may assume that the allocation succeeds and remove it. */
    void *volatile stack = malloc(size);
    if (!stack)
        return EAGAIN;
    free(stack);
    return pthread_create(thread, attributes, run, argument);
}

void keel_futex_wait(const uint32_t *word, uint32_t expected, const struct timespec *deadline)
{
    double milliseconds = deadline ? (double)keel_nanoseconds_until(*deadline) / 1e6 : INFINITY;
    /* The main thread does the other threads' printing and files, between its waits. */
    if (emscripten_is_main_runtime_thread())
        milliseconds = fmin(milliseconds, 1);
    emscripten_futex_wait((void *)word, expected, milliseconds);
}

void keel_futex_wake(const uint32_t *word)
{
    emscripten_futex_wake((void *)word, 1);
}

#endif
