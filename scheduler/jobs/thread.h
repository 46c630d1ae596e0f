/* Platform: starting and naming threads that leave the host's signals alone, and noticing a
 * fork. */
#ifndef KEEL_SCHEDULER_JOBS_THREAD_H
#define KEEL_SCHEDULER_JOBS_THREAD_H

#include <keel/base.h>
#include <pthread.h>
#include <stdatomic.h>

/* Including the terminator: Linux's limit. */
enum {
    KEEL_THREAD_NAME_SIZE = 16
};

/* How many forks lie between this process and the one that first called keel_forks_watch(). */
extern atomic_uint keel_forks;

keel_status keel_forks_watch(void);

/* The size to start threads with: `wanted`, raised to what Keel's own calls need; or for 0, enough
 * for whatever fits the main thread or the calling one. A size that can only be a mistake stays as
 * it is, to be reported at the start. */
size_t keel_thread_stack_size(size_t wanted);

/* Where there are signals, the thread blocks every one but those that its own faults raise, and
 * SIGPROF. */
keel_status keel_thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                              void *argument);

/* Sleeps for a moment, while another thread starts or stops. */
void keel_thread_pause(void);

/* `nanoseconds` is below a second. */
void keel_thread_sleep(long nanoseconds);

/* Offers the processor to another thread. */
void keel_thread_yield(void);

/* Names the calling thread `prefix-index`, where the platform can. The prefix is cut to fit. */
void keel_thread_name(const char *prefix, unsigned index);

/* ---- What thread.c asks of each system's file ---- */

/* The larger of the main thread's stack and the calling thread's, as far as they are known. */
size_t keel_thread_host_stack_size(void);

/* Names the calling thread. */
void keel_thread_set_name(const char *name);

/* 0, or an errno value. */
int keel_thread_create(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                       void *argument);

#endif
