/* The deque alone: its bounds, its counters' wrap, races, and threads that stall inside it. */
#include "tests/jobs/fixture.h"

/* A thread with a stall set stops at that step of its operation until the gate opens. */
static _Thread_local int steps_to_stall;
static gate stall;

static void step(void)
{
    if (steps_to_stall && --steps_to_stall == 0)
        wait_at_gate(&stall, 0);
}

#define KEEL_DEQUE_STEP() step()
#include "scheduler/jobs/deque.h"

enum {
    TASKS = 20000,
    MOST_STEPS = 4
};

static keel_deque deque;
static keel_task tasks[TASKS];
static atomic_int takes[TASKS];
static atomic_int finished;

static void reset(size_t counter)
{
    deque.top = deque.bottom = counter;
    for (int i = 0; i < TASKS; i++)
        takes[i] = 0;
    stall.entered = stall.opened = finished = 0;
}

static keel_task *steal(void)
{
    size_t place;
    return keel_deque_peek(&deque, &place) ? keel_deque_steal(&deque, place) : NULL;
}

static bool take(const keel_task *task)
{
    if (task)
        takes[task - tasks]++;
    return task != NULL;
}

static void check_taken_once(int count)
{
    while (take(keel_deque_pop(&deque)))
        continue;
    int once = 0;
    for (int i = 0; i < count; i++)
        once += takes[i] == 1;
    CHECK_EQUAL(once, count);
}

TEST(a_deque_keeps_its_order_and_bound_across_the_wrap)
{
    const size_t starts[] = {0, SIZE_MAX - 3, SIZE_MAX / 2 - 3};
    for (int s = 0; s < 3; s++) {
        reset(starts[s]);
        int pushed = 0;
        while (pushed < TASKS && keel_deque_push(&deque, &tasks[pushed]))
            pushed++;
        CHECK_EQUAL(pushed, KEEL_DEQUE_CAPACITY);
        int in_order = 0;
        for (int i = 0; i < pushed / 2; i++)
            in_order += steal() == &tasks[i] && keel_deque_pop(&deque) == &tasks[pushed - 1 - i];
        CHECK_EQUAL(in_order, pushed / 2);
        CHECK(!steal() && !keel_deque_pop(&deque));
    }
}

static void *steal_until_finished(void *unused)
{
    while (!finished)
        if (!take(steal()))
            doze(1);
    return unused;
}

TEST(racing_thieves_and_the_owner_take_each_task_once)
{
    test_need_threads();
    reset(SIZE_MAX - TASKS / 2);
    pthread_t thieves[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&thieves[i], NULL, steal_until_finished, NULL) == 0);
    uint64_t seed = 7;
    for (int i = 0; i < TASKS; i++) {
        while (!keel_deque_push(&deque, &tasks[i]))
            take(keel_deque_pop(&deque));
        while (test_random(&seed) % 2 && take(keel_deque_pop(&deque)))
            continue;
    }
    finished = 1;
    for (int i = 0; i < 3; i++)
        pthread_join(thieves[i], NULL);
    check_taken_once(TASKS);
}

typedef struct victim {
    enum {
        PUSH,
        POP,
        STEAL
    } operation;
    int step, queued;
} victim;

static void *operate_and_stall(void *user)
{
    const victim *plan = user;
    steps_to_stall = plan->step;
    if (plan->operation == PUSH)
        keel_deque_push(&deque, &tasks[plan->queued]);
    else
        take(plan->operation == POP ? keel_deque_pop(&deque) : steal());
    finished = 1;
    return NULL;
}

/* Returns whether the operation had that many steps. */
static bool work_past(victim plan)
{
    reset(SIZE_MAX - 1);
    int total = 0;
    while (total < plan.queued)
        keel_deque_push(&deque, &tasks[total++]);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, operate_and_stall, &plan) == 0);
    while (!stall.entered && !finished)
        doze(20);

    int stolen = 0;
    while (take(steal()))
        stolen++;
    /* Only an owner that has claimed a task keeps it from the others. */
    CHECK(stolen >= plan.queued - (plan.operation == POP || !stall.entered));
    total += plan.operation == PUSH;
    if (plan.operation == STEAL) /* The owner laps the ring, over the slot that the thief is on. */
        for (int i = 0; i < KEEL_DEQUE_CAPACITY; i++)
            keel_deque_push(&deque, &tasks[total++]);
    stall.opened = 1;
    pthread_join(thread, NULL);
    check_taken_once(total);
    return stall.entered;
}

TEST(a_thread_stalled_anywhere_in_an_operation_stops_no_other)
{
    test_need_threads();
    int stalls = 0;
    for (int queued = 1; queued <= 3; queued += 2)
        for (int at = 1; at <= MOST_STEPS; at++)
            stalls += work_past((victim){PUSH, at, queued}) + work_past((victim){POP, at, queued}) +
                      work_past((victim){STEAL, at, queued});
    CHECK_EQUAL(stalls, 16);
}
