/* The pool's Chase-Lev deque beside Concurrency Kit's ring, as a worker's queue. The owner pushes a
 * burst of tasks and takes back what is left, alone and beside a thief that never rests, with tasks
 * that are empty and tasks that do some arithmetic. */
#include "scheduler/jobs/deque.h"

#include <ck_ring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    TASKS = 1 << 16,
    STEPS_OF_WORK = 1000,
    ROUNDS = 9
};

typedef enum contender {
    DEQUE,
    RING
} contender;

static keel_deque deque;
static _Alignas(KEEL_CACHE_LINE) ck_ring_t ring;
static _Alignas(KEEL_CACHE_LINE) ck_ring_buffer_t ring_slots[KEEL_DEQUE_CAPACITY];
static _Alignas(KEEL_CACHE_LINE) atomic_bool thief_started, finished;
static keel_task task;

typedef struct trial {
    contender queue;
    int burst, steps;
    long stolen;
} trial;

static bool push(contender queue)
{
    if (queue == DEQUE)
        return keel_deque_push(&deque, &task);
    bool pushed = ck_ring_enqueue_spmc(&ring, ring_slots, &task);
    /* A pool must order a push before its look for sleepers. The deque's push does so itself. */
    static _Alignas(KEEL_CACHE_LINE) atomic_int fence;
    atomic_exchange(&fence, 0);
    return pushed;
}

static bool take(contender queue, bool is_owner)
{
    if (queue == RING) {
        keel_task *taken;
        return ck_ring_dequeue_spmc(&ring, ring_slots, (void *)&taken);
    }
    if (is_owner)
        return keel_deque_pop(&deque) != NULL;
    size_t place;
    return keel_deque_peek(&deque, &place) && keel_deque_steal(&deque, place);
}

static bool run_one(const trial *run, bool is_owner)
{
    if (!take(run->queue, is_owner))
        return false;
    uint64_t state = 1;
    for (int i = 0; i < run->steps; i++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return true;
}

static void *steal(void *user)
{
    trial *run = user;
    long stolen = 0;
    for (thief_started = true; !finished; ck_pr_stall())
        stolen += run_one(run, false);
    run->stolen = stolen;
    return NULL;
}

static double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Nanoseconds a task, or a negative number if the tasks do not add up. */
static double measure(trial run, bool with_thief)
{
    pthread_t thief;
    thief_started = finished = false;
    if (with_thief && pthread_create(&thief, NULL, steal, &run) != 0)
        return -1;
    while (with_thief && !thief_started)
        ck_pr_stall();
    long pushed = 0;
    long popped = 0;
    double start = nanoseconds_now();
    while (pushed < (run.steps ? TASKS / 8 : TASKS)) {
        for (int i = 0; i < run.burst; i++)
            pushed += push(run.queue);
        while (run_one(&run, true))
            popped++;
    }
    double elapsed = nanoseconds_now() - start;
    finished = true;
    if (with_thief)
        pthread_join(thief, NULL);
    return popped + run.stolen == pushed ? elapsed / (double)pushed : -1;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool print_row(int burst, int steps, bool with_thief)
{
    double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (contender queue = DEQUE; queue <= RING; queue++)
            times[queue][round] = measure((trial){queue, burst, steps, 0}, with_thief);
    qsort(times[DEQUE], ROUNDS, sizeof(double), compare);
    qsort(times[RING], ROUNDS, sizeof(double), compare);
    printf("%5d  %5d  %5s  %8.1f  %10.1f\n", burst, steps, with_thief ? "yes" : "no",
           times[DEQUE][ROUNDS / 2], times[RING][ROUNDS / 2]);
    return times[DEQUE][0] > 0 && times[RING][0] > 0;
}

int main(void)
{
    ck_ring_init(&ring, KEEL_DEQUE_CAPACITY);
    printf("burst  steps  thief  deque ns  ck_ring ns\n");
    for (int burst = 1; burst <= 64; burst *= 8)
        if (!print_row(burst, 0, false) || !print_row(burst, 0, true) ||
            !print_row(burst, STEPS_OF_WORK, true)) {
            fprintf(stderr, "a task was lost or taken twice, or a thread could not start\n");
            return EXIT_FAILURE;
        }
    return EXIT_SUCCESS;
}
