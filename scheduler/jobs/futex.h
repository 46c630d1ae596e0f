/* Platform: sleeping on a word of memory, where the system can. */
#ifndef KEEL_SCHEDULER_JOBS_FUTEX_H
#define KEEL_SCHEDULER_JOBS_FUTEX_H

#include <stdint.h>
#include <time.h>

#if ((defined(__linux__) || defined(_WIN32)) && !defined(KEEL_PORTABLE)) || defined(__EMSCRIPTEN__)
#define KEEL_HAS_FUTEX 1
#endif

/* Sleeps if the word is `expected`, until a wake or until `deadline` on keel_monotonic_time(),
 * unless that is null. It may return early. */
void keel_futex_wait(const uint32_t *word, uint32_t expected, const struct timespec *deadline);

/* Wakes one sleeper. */
void keel_futex_wake(const uint32_t *word);

#endif
