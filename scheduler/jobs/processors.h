/* Platform: sets of processors, and keeping a thread on one. */
#ifndef KEEL_SCHEDULER_JOBS_PROCESSORS_H
#define KEEL_SCHEDULER_JOBS_PROCESSORS_H

#include <keel/jobs.h>
#include <pthread.h>

/* A zeroed set is empty. */
typedef struct keel_processors {
    unsigned count;
    unsigned char has[KEEL_MAX_PROCESSORS / 8];
} keel_processors;

/* `number` is below KEEL_MAX_PROCESSORS. */
void keel_processors_add(keel_processors *set, unsigned number);
bool keel_processors_have(const keel_processors *set, unsigned number);

/* The set's next processor after `number`, wrapping around. The set is not empty. */
unsigned keel_processors_next(const keel_processors *set, unsigned number);

/* Whether the calling thread may run on only one processor, and which. */
bool keel_thread_is_pinned(unsigned *number);

/* The processors for workers: the calling thread's or, if that thread is pinned, those that the
 * process had when Keel was loaded. Never empty. */
void keel_processors_usable(keel_processors *set);

/* 0, or an errno. It does nothing where the platform has no such call. */
int keel_thread_confine(pthread_t thread, const keel_processors *set);

#endif
