/* Platform: the event count's sleep and wake, on a futex or on a condition variable. */
#include "scheduler/jobs/parker.h"

#include "scheduler/jobs/monotonic.h"

/* An event count asks for short timed sleeps at first, in case an increment without a lock prefix
 * missed its waiter flag. Every increment here is atomic, so the sleeps below ignore that timeout
 * and use only the caller's deadline. An idle thread therefore never wakes by itself. */
static const struct timespec *own_deadline(const struct ck_ec_wait_state *state)
{
    return state->data;
}

#ifdef KEEL_HAS_FUTEX

static void wait_on_word(const struct ck_ec_wait_state *state, const uint32_t *word,
                         uint32_t expected, const struct timespec *backoff)
{
    (void)backoff;
    keel_futex_wait(word, expected, own_deadline(state));
}

static void wake_word(const struct ck_ec_ops *operations, const uint32_t *word)
{
    (void)operations;
    keel_futex_wake(word);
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

/* The word is the parker's first field. */
static keel_parker *parker_of(const uint32_t *word)
{
    return (keel_parker *)(void *)word;
}

/* A condition variable's deadline is a time of day, except in macOS's own call. */
static void wait_for(keel_parker *parker, uint64_t nanoseconds)
{
#ifdef __APPLE__
    struct timespec length = keel_time_of(nanoseconds);
    pthread_cond_timedwait_relative_np(&parker->changed, &parker->mutex, &length);
#else
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end = keel_time_of(keel_nanoseconds_of(end) + nanoseconds);
    pthread_cond_timedwait(&parker->changed, &parker->mutex, &end);
#endif
}

static void wait_on_word(const struct ck_ec_wait_state *state, const uint32_t *word,
                         uint32_t expected, const struct timespec *backoff)
{
    (void)backoff;
    keel_parker *parker = parker_of(word);
    pthread_mutex_lock(&parker->mutex);
    if (ck_pr_load_32(word) == expected) {
        if (own_deadline(state))
            wait_for(parker, keel_nanoseconds_until(*own_deadline(state)));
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
    *now = keel_monotonic_time();
    return 0;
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
