/* Tasks and scopes, as the executor uses them, and the tick clock. */
#include "scheduler/jobs/ticks.h"
#include "tests/jobs/fixture.h"

#include <time.h>

enum {
    TREE_SIZE = 2047
};

typedef struct branch {
    keel_task task;
    struct tree *tree;
    int runs;
    bool on_waiter, said_waiter;
} branch;

typedef struct tree {
    keel_scope *scope;
    pthread_t waiter;
    branch branches[TREE_SIZE];
} tree;

static bool is_pinned(ptrdiff_t index)
{
    return index % 7 == 0;
}

static void grow(keel_task *task, unsigned worker)
{
    (void)worker;
    branch *self = (branch *)task;
    tree *whole = self->tree;
    self->runs++;
    self->on_waiter = pthread_equal(pthread_self(), whole->waiter);
    self->said_waiter = keel_scope_is_waiter(whole->scope);
    ptrdiff_t first = 2 * (self - whole->branches) + 1;
    for (ptrdiff_t i = first; i < first + 2 && i < TREE_SIZE; i++)
        (is_pinned(i) ? keel_scope_push_pinned : keel_scope_push)(whole->scope,
                                                                  &whole->branches[i].task);
}

static void check_tree(keel_pool *pool)
{
    static tree whole;
    whole.waiter = pthread_self();
    CHECK_OK(keel_scope_open(pool, &whole.scope));
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < TREE_SIZE; i++)
            whole.branches[i] = (branch){.task.run = grow, .tree = &whole};
        CHECK_OK(keel_scope_wait(whole.scope, &whole.branches[0].task));
        int faults = 0;
        for (int i = 0; i < TREE_SIZE; i++) {
            const branch *done = &whole.branches[i];
            faults += done->runs != 1 || (is_pinned(i) && !done->on_waiter) ||
                      done->on_waiter != done->said_waiter;
        }
        CHECK_EQUAL(faults, 0);
    }
    keel_scope_close(whole.scope);
}

TEST(tasks_push_tasks_and_pinned_ones_run_on_the_waiter)
{
    on_each_pool(check_tree);
}

typedef struct relay {
    keel_task sender;
    keel_scope *scope;
    struct pinned_step {
        keel_task task;
        atomic_int ran;
    } pinned;
    atomic_int started;
} relay;

static void run_pinned(keel_task *task, unsigned worker)
{
    count_job(&((struct pinned_step *)task)->ran, worker);
}

static void send_pinned(keel_task *task, unsigned worker)
{
    relay *work = (relay *)task;
    count_job(&work->started, worker);
    doze(3000);
    keel_scope_push_pinned(work->scope, &work->pinned.task);
    await_count(&work->pinned.ran, 1);
}

TEST(a_pinned_task_wakes_a_parked_waiter)
{
    test_need_threads();
    keel_pool *pool = pool_of(2);
    relay work = {.sender.run = send_pinned, .pinned.task.run = run_pinned};
    CHECK_OK(keel_scope_open(pool, &work.scope));
    keel_scope_push(work.scope, &work.sender);
    await_count(&work.started, 1);
    CHECK_OK(keel_scope_wait(work.scope, NULL));
    CHECK_EQUAL(work.pinned.ran, 1);
    keel_scope_close(work.scope);
    CHECK_OK(keel_pool_destroy(pool));
}

typedef struct lockstep {
    atomic_int arrived;
    int steps[4];
    unsigned owners[12];
} lockstep;

static void step_together(void *argument, size_t piece, unsigned worker)
{
    lockstep *loop = argument;
    loop->owners[piece] = worker;
    loop->arrived++;
    await_count(&loop->arrived, 4 * ++loop->steps[worker]);
}

TEST(workers_that_keep_pace_get_the_same_pieces_each_frame)
{
    test_need_threads();
    keel_pool *pool = pool_of(4);
    for (int frame = 0; frame < 3; frame++) {
        lockstep loop = {0};
        CHECK_OK(keel_pool_spread(pool, 12, step_together, &loop));
        for (unsigned piece = 0; piece < 12; piece++)
            CHECK_EQUAL(loop.owners[piece], piece / 3);
    }
    CHECK_OK(keel_pool_destroy(pool));
}

static void mark_piece(void *marks, size_t piece, unsigned worker)
{
    (void)worker;
    ((int *)marks)[piece]++;
}

static void check_marks(keel_pool *pool)
{
    int marks[40] = {0};
    CHECK_OK(keel_pool_spread(pool, 40, mark_piece, marks));
    for (int i = 0; i < 40; i++)
        CHECK_EQUAL(marks[i], 1);
}

TEST(a_spread_runs_every_piece_even_without_memory)
{
    on_each_pool(check_marks);
    test_allocator memory;
    test_allocator_init(&memory);
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 2, .allocator = &memory.allocator});
    test_allocator_fail(&memory, 0, true);
    check_marks(pool);
    CHECK(memory.refused > 0);
    CHECK_OK(keel_pool_destroy(pool));
}

static double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

TEST(ticks_agree_with_the_monotonic_clock)
{
    /* The ticks' span lies between the clock's inner and outer spans, however slow the machine. */
    double outer = nanoseconds_now();
    uint64_t ticks = keel_ticks_now();
    double inner = nanoseconds_now();
    doze(5000);
    inner = nanoseconds_now() - inner;
    ticks = keel_ticks_now() - ticks;
    outer = nanoseconds_now() - outer;
    double span = (double)ticks * keel_tick_nanoseconds();
    CHECK(span > 0.95 * inner && span < 1.05 * outer);
}

enum {
    INJECTED_JOBS = 1000
};

typedef struct stall {
    atomic_int armed, runs;
    void (*work)(void *argument);
    void *argument;
    pthread_t thread;
} stall;

static void *serve(void *user)
{
    const stall *host = user;
    host->work(host->argument);
    return NULL;
}

/* Once armed, it lends a thread and holds up its caller until all jobs but one have run. */
static bool lend_and_stall(void *user, void (*work)(void *argument), void *argument)
{
    stall *host = user;
    if (!atomic_exchange(&host->armed, 0))
        return false;
    host->work = work;
    host->argument = argument;
    REQUIRE(pthread_create(&host->thread, NULL, serve, host) == 0);
    await_count(&host->runs, INJECTED_JOBS - 1);
    return true;
}

TEST(a_thread_that_stalls_while_it_drains_an_injector_keeps_back_one_job)
{
    test_need_threads();
    stall host = {0};
    keel_pool *pool =
        pool_from((keel_pool_desc){.threads = 2, .lend = lend_and_stall, .lend_user = &host});
    keel_batch *batch = batch_in(pool);
    for (int i = 0; i < INJECTED_JOBS; i++)
        submit(batch, count_job, &host.runs);
    host.armed = 1;
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_EQUAL(host.runs, INJECTED_JOBS);
    REQUIRE(!host.armed);
    pthread_join(host.thread, NULL);
    CHECK_OK(keel_pool_destroy(pool));
}
