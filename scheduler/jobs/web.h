/* Platform: threads under Emscripten, where each needs a Web Worker, and a stack from the heap. */
#ifndef KEEL_SCHEDULER_JOBS_WEB_H
#define KEEL_SCHEDULER_JOBS_WEB_H

#include <pthread.h>
#include <stddef.h>

#ifdef __EMSCRIPTEN__

/* How many of `wanted` threads would begin to run if they were created now; 0 in a build without
 * threads. */
unsigned keel_threads_startable(unsigned wanted);

/* keel_threads_startable() with a lock, for a caller that creates the threads and then calls
 * keel_threads_unclaim(). Other claims wait until then. */
unsigned keel_threads_claim(unsigned wanted);
void keel_threads_unclaim(void);

/* The larger of the main thread's stack and the calling one's. */
size_t keel_web_stack_size(void);

/* pthread_create(), with a check that the stack can be had, which Emscripten's own lacks. */
int keel_web_thread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*run)(void *argument), void *argument);

#else

static inline unsigned keel_threads_startable(unsigned wanted)
{
    return wanted;
}

static inline unsigned keel_threads_claim(unsigned wanted)
{
    return wanted;
}

static inline void keel_threads_unclaim(void)
{
}

#endif

#endif
