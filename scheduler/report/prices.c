/* Measuring a pool's hand-overs and wake-ups with tasks that only note when they begin. */
#include "scheduler/report/prices.h"

#include "base/sort.h"
#include "scheduler/jobs/thread.h"
#include "scheduler/jobs/ticks.h"

enum {
    /* Measured on a two-core virtual machine. */
    TYPICAL_SIGNAL = 150,
    TYPICAL_HAND_OVER = 600,
    TYPICAL_WAKE = 20000,

    TRIES = 7,
    PATIENCE = 50000, /* Spins, after which the workers are taken to be busy elsewhere. */
    MOST_PAUSES = 20  /* To let the workers fall asleep. */
};

typedef struct probe {
    keel_task sender, sent;
    keel_scope *scope;
    uint64_t pushed, seen; /* `seen` stays 0 unless another thread takes the task. */
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t began;
} probe;

static void note_beginning(keel_task *task, unsigned worker)
{
    (void)worker;
    probe *self = (probe *)(void *)((unsigned char *)task - offsetof(probe, sent));
    atomic_store(&self->began, keel_ticks_now());
}

static void send_and_spin(keel_task *task, unsigned worker)
{
    (void)worker;
    probe *self = (probe *)(void *)task;
    self->pushed = keel_ticks_now();
    keel_scope_push(self->scope, &self->sent);
    for (int spins = 0; spins < PATIENCE && !atomic_load(&self->began); spins++)
        ck_pr_stall();
    self->seen = atomic_load(&self->began) ? keel_ticks_now() : 0;
}

/* False if no other thread came. */
static bool time_one(const keel_executor *executor, double *out, double *back)
{
    probe self = {.sender.run = send_and_spin, .sent.run = note_beginning};
    if (keel_scope_open(executor->pool, &self.scope) != KEEL_OK)
        return false;
    keel_scope_wait(self.scope, &self.sender);
    keel_scope_close(self.scope);
    *out = keel_executor_nanoseconds(executor, self.pushed, self.began);
    *back = keel_executor_nanoseconds(executor, self.began, self.seen);
    return self.seen != 0;
}

static bool falls_asleep(const keel_pool *pool)
{
    for (int pauses = 0; pauses < MOST_PAUSES && keel_pool_awake(pool); pauses++)
        keel_thread_pause();
    return !keel_pool_awake(pool);
}

static bool is_shorter(const void *times, uint32_t a, uint32_t b)
{
    return ((const double *)times)[a] < ((const double *)times)[b];
}

static double median(const double times[TRIES], uint32_t count)
{
    uint32_t order[TRIES];
    uint32_t spare[TRIES];
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    keel_sort(order, spare, count, is_shorter, times);
    return times[order[count / 2]];
}

/* The medians of the tries that worked. False if none did. */
static bool time_several(const keel_executor *executor, bool asleep, double *out, double *back)
{
    double outs[TRIES];
    double backs[TRIES];
    uint32_t count = 0;
    for (int i = 0; i < TRIES && (!asleep || falls_asleep(executor->pool)); i++)
        count += time_one(executor, &outs[count], &backs[count]);
    if (!count)
        return false;
    *out = median(outs, count);
    *back = median(backs, count);
    return true;
}

keel_prices keel_prices_measure(const keel_executor *executor)
{
    keel_prices prices = {.hand_over = TYPICAL_HAND_OVER,
                          .wake = TYPICAL_WAKE,
                          .signal = TYPICAL_SIGNAL,
                          .spin = 1000.0 * keel_pool_spin_microseconds(executor->pool)};
    if (executor->started && executor->cores > 1) {
        prices.measured = time_several(executor, true, &prices.wake, &prices.signal);
        prices.measured &= time_several(executor, false, &prices.hand_over, &prices.signal);
    }
    return prices;
}
