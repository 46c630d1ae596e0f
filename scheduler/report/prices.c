/* Measuring a pool's hand-overs and wake-ups with tasks that only note when they begin. */
#include "scheduler/report/prices.h"

#include "base/sort.h"
#include "scheduler/jobs/thread.h"
#include "scheduler/jobs/ticks.h"

enum {
    /* Measured on a two-core virtual machine. */
    TYPICAL_HAND_OVER = 400,
    TYPICAL_WAKE = 20000,

    TRIES = 7,
    PATIENCE = 50000, /* Spins, after which the workers are taken to be busy elsewhere. */
    MOST_PAUSES = 20  /* To let the workers fall asleep. */
};

typedef struct probe {
    keel_task sender, sent;
    keel_scope *scope;
    uint64_t pushed;
    bool taken; /* By another thread. */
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
    self->taken = atomic_load(&self->began) != 0;
}

/* 0 if no other thread came. */
static double time_one(const keel_executor *executor)
{
    probe self = {.sender.run = send_and_spin, .sent.run = note_beginning};
    if (keel_scope_open(executor->pool, &self.scope) != KEEL_OK)
        return 0;
    keel_scope_wait(self.scope, &self.sender);
    keel_scope_close(self.scope);
    return self.taken ? keel_executor_nanoseconds(executor, self.pushed, self.began) : 0;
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

/* The median of the tries that worked, or 0. */
static double time_several(const keel_executor *executor, bool asleep)
{
    double times[TRIES];
    uint32_t order[TRIES];
    uint32_t spare[TRIES];
    uint32_t count = 0;
    for (int i = 0; i < TRIES && (!asleep || falls_asleep(executor->pool)); i++) {
        order[count] = count;
        times[count] = time_one(executor);
        count += times[count] > 0;
    }
    keel_sort(order, spare, count, is_shorter, times);
    return count ? times[order[count / 2]] : 0;
}

keel_prices keel_prices_measure(const keel_executor *executor)
{
    double wake = 0;
    double hand_over = 0;
    if (executor->started && executor->cores > 1) {
        wake = time_several(executor, true);
        hand_over = time_several(executor, false);
    }
    return (keel_prices){.hand_over = hand_over > 0 ? hand_over : TYPICAL_HAND_OVER,
                         .wake = wake > 0 ? wake : TYPICAL_WAKE,
                         .spin = 1000.0 * keel_pool_spin_microseconds(executor->pool),
                         .measured = hand_over > 0 && wake > 0};
}
