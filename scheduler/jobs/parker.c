/* Platform: the event count's sleep and wake, on a Linux futex or on a condition variable. */
#include "scheduler/jobs/parker.h"

/* An event count asks for short timed sleeps at first, in case an unlocked increment missed its
 * flag. Every increment here is locked, so the sleeps below heed only the caller's own deadline,
 * and an idle thread never wakes. */
static const struct timespec *own_deadline(const struct ck_ec_wait_state *state)
{
    return state->data;
}

#ifdef KEEL_HAS_FUTEX

#ifdef __EMSCRIPTEN__
#include "scheduler/jobs/web.h"
#else
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#define DEADLINE_CLOCK CLOCK_MONOTONIC

static void wait_on_word(const struct ck_ec_wait_state *state, const uint32_t *word,
                         uint32_t expected, const struct timespec *backoff)
{
    (void)backoff;
#ifdef __EMSCRIPTEN__
    keel_web_wait(word, expected, own_deadline(state));
#else
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, own_deadline(state), NULL,
            FUTEX_BITSET_MATCH_ANY);
#endif
}

static void wake_word(const struct ck_ec_ops *operations, const uint32_t *word)
{
    (void)operations;
#ifdef __EMSCRIPTEN__
    keel_web_wake(word);
#else
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
#endif
}

void keel_parker_init(keel_parker *parker)
{
    ck_ec32_init(&parker->events, 0);
}

void keel_parker_release(keel_parker *parker)
{
    (void)parker;
}

#else

#define DEADLINE_CLOCK CLOCK_REALTIME

/* The word is the parker's first field. */
static keel_parker *parker_of(const uint32_t *word)
{
    return (keel_parker *)(void *)word;
}

static void wait_on_word(const struct ck_ec_wait_state *state, const uint32_t *word,
                         uint32_t expected, const struct timespec *backoff)
{
    (void)backoff;
    keel_parker *parker = parker_of(word);
    pthread_mutex_lock(&parker->mutex);
    if (ck_pr_load_32(word) == expected) {
        if (own_deadline(state))
            pthread_cond_timedwait(&parker->changed, &parker->mutex, own_deadline(state));
        else
            pthread_cond_wait(&parker->changed, &parker->mutex);
    }
    pthread_mutex_unlock(&parker->mutex);
}

static void wake_word(const struct ck_ec_ops *operations, const uint32_t *word)
{
    (void)operations;
    keel_parker *parker = parker_of(word);
    pthread_mutex_lock(&parker->mutex);
    pthread_cond_signal(&parker->changed);
    pthread_mutex_unlock(&parker->mutex);
}

void keel_parker_init(keel_parker *parker)
{
    *parker = (keel_parker){CK_EC_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void keel_parker_release(keel_parker *parker)
{
    pthread_cond_destroy(&parker->changed);
    pthread_mutex_destroy(&parker->mutex);
}

#endif

static int read_clock(const struct ck_ec_ops *operations, struct timespec *now)
{
    (void)operations;
    return clock_gettime(DEADLINE_CLOCK, now);
}

/* The pool has spun already by the time that it sleeps. */
static const struct ck_ec_ops platform = {
    .gettime = read_clock, .wait32 = wait_on_word, .wake32 = wake_word, .busy_loop_iter = 1};
static const struct ck_ec_mode many_wakers = {.ops = &platform, .single_producer = false};

uint32_t keel_parker_count(const keel_parker *parker)
{
    return ck_ec32_value(&parker->events);
}

bool keel_parker_sleep(keel_parker *parker, uint32_t count, long nanoseconds)
{
    struct timespec end;
    struct timespec *deadline = nanoseconds ? &end : NULL;
    if (deadline && ck_ec_deadline(deadline, &many_wakers, &(struct timespec){0, nanoseconds}) != 0)
        return false;
    return ck_ec32_wait_pred(&parker->events, &many_wakers, count, NULL, deadline, deadline) == 0;
}

void keel_parker_wake(keel_parker *parker)
{
    ck_ec32_inc(&parker->events, &many_wakers);
}
