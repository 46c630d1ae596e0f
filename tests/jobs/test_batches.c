/* Batches: dependencies, outside submitters, and what a waiter may pick up. */
#include "tests/jobs/fixture.h"

enum {
    GRAPH_JOBS = 600,
    MOST_EDGES = 4
};

/* Plain fields, so that ThreadSanitizer checks what a dependency publishes. */
typedef struct vertex {
    const struct vertex *after[MOST_EDGES];
    size_t after_count;
    int runs, early;
} vertex;

static void run_vertex(void *user, unsigned worker)
{
    (void)worker;
    vertex *self = user;
    for (size_t i = 0; i < self->after_count; i++)
        self->early += self->after[i]->runs != 1;
    self->runs++;
}

static void check_random_graphs(keel_pool *pool)
{
    static vertex graph[GRAPH_JOBS];
    static keel_job jobs[GRAPH_JOBS];
    uint64_t seed = 1;
    keel_batch *batch = batch_in(pool);
    for (int round = 0; round < 5; round++) {
        int faults = 0;
        for (size_t i = 0; i < GRAPH_JOBS; i++) {
            keel_job after[MOST_EDGES];
            graph[i] = (vertex){.after_count = i ? test_random(&seed) % (MOST_EDGES + 1) : 0};
            for (size_t k = 0; k < graph[i].after_count; k++) {
                size_t earlier = i - 1 - test_random(&seed) % (i < 20 ? i : 20);
                graph[i].after[k] = &graph[earlier];
                after[k] = jobs[earlier];
            }
            keel_job_desc desc = {0, run_vertex, &graph[i], after, graph[i].after_count};
            faults += keel_batch_submit(batch, &desc, &jobs[i]) != KEEL_OK;
        }
        CHECK_OK(keel_batch_wait(batch));
        for (size_t i = 0; i < GRAPH_JOBS; i++)
            faults += graph[i].runs != 1 || graph[i].early;
        CHECK_EQUAL(faults, 0);
    }
    CHECK_OK(keel_batch_destroy(batch));
}

TEST(each_job_runs_once_after_its_dependencies)
{
    on_each_pool(check_random_graphs);
}

TEST(a_handle_from_before_a_wait_never_names_a_later_job)
{
    test_need_threads();
    keel_pool *pool = pool_of(3);
    keel_batch *batch = batch_in(pool);
    atomic_int count = 0;
    keel_job after[2] = {{0}};
    CHECK_OK(keel_batch_submit(batch, &(keel_job_desc){0, count_job, &count, after, 2}, after));
    CHECK_OK(keel_batch_wait(batch));

    gate held = {0};
    CHECK_OK(submit(batch, wait_at_gate, &held));
    CHECK_OK(keel_batch_submit(batch, &(keel_job_desc){0, count_job, &count, after, 2}, NULL));
    await_count(&count, 2);
    held.opened = 1;
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_EQUAL(held.entered, 1);
    CHECK_OK(keel_pool_destroy(pool));
}

typedef struct flood {
    keel_batch *batch;
    atomic_int done, finished_submitters;
} flood;

enum {
    FLOOD_JOBS = 3000
};

static void submit_flood(void *user, unsigned worker)
{
    flood *work = user;
    for (int i = 0; i < FLOOD_JOBS; i++)
        submit(work->batch, count_job, &work->done);
    count_job(&work->finished_submitters, worker);
}

static void check_overflow(keel_pool *pool)
{
    flood work = {.batch = batch_in(pool)};
    CHECK_OK(submit(work.batch, submit_flood, &work));
    submit_flood(&work, 0);
    CHECK_OK(keel_batch_destroy(work.batch));
    CHECK_EQUAL(work.done, 2 * FLOOD_JOBS);
}

TEST(a_full_deque_loses_nothing)
{
    on_each_pool(check_overflow);
}

static void *flood_from_outside(void *work)
{
    submit_flood(work, 0);
    return NULL;
}

static void check_submitters_beside_waits(keel_pool *pool)
{
    flood work = {.batch = batch_in(pool)};
    pthread_t submitters[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&submitters[i], NULL, flood_from_outside, &work) == 0);
    while (work.finished_submitters < 3) {
        keel_batch_wait(work.batch);
        doze(1);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(submitters[i], NULL);
    CHECK_OK(keel_batch_destroy(work.batch));
    CHECK_EQUAL(work.done, 3 * FLOOD_JOBS);
}

TEST(outside_threads_submit_at_once_while_another_waits)
{
    test_need_threads();
    on_each_pool(check_submitters_beside_waits);
}

static void check_isolation(keel_pool *pool)
{
    /* One more than the workers can hold, so one is always on offer to the waiter. */
    int threads = (int)keel_pool_threads(pool);
    keel_batch *blocked = batch_in(pool);
    keel_batch *own = batch_in(pool);
    gate held = {0};
    atomic_int count = 0;
    for (int i = 0; i < threads; i++)
        CHECK_OK(submit(blocked, wait_at_gate, &held));
    await_count(&held.entered, threads - 1);
    CHECK_OK(submit(own, count_job, &count));
    CHECK_OK(submit(blocked, wait_at_gate, &held));
    CHECK_OK(keel_pool_for(pool, 100, 1, count_items, &count));
    CHECK_OK(keel_batch_destroy(own));
    CHECK_EQUAL(count, 101);
    CHECK_EQUAL(held.entered, threads - 1);
    held.opened = 1;
    CHECK_OK(keel_batch_destroy(blocked));
    CHECK_EQUAL(held.entered, threads + 1);
}

TEST(a_wait_returns_while_unrelated_jobs_are_blocked)
{
    on_each_pool_with_workers(check_isolation);
}

/* Unrelated work in each place that work can be: an injector, a deque and a loop's shares. */
typedef struct temptation {
    keel_pool *pool;
    keel_batch *batch;
    gate held;
    atomic_int taken, ready;
} temptation;

static void fill_deque_and_block(void *user, unsigned worker)
{
    temptation *work = user;
    submit(work->batch, count_job, &work->taken);
    wait_at_gate(&work->held, worker);
}

static void count_piece(void *data, size_t begin, size_t end, unsigned worker)
{
    count_items(&(*(temptation **)data)->taken, begin, end, worker);
}

static void *offer_loop(void *user)
{
    temptation *work = user;
    keel_ticket *ticket =
        keel_pool_enqueue(work->pool, 1, 1, count_piece, (const void *)&work, sizeof user);
    wait_at_gate(&work->held, 0);
    keel_ticket_finish(ticket);
    return NULL;
}

static void linger(void *user, unsigned worker)
{
    temptation *work = user;
    count_job(&work->ready, worker);
    await_count(&work->ready, 2);
    doze(5000);
    work->ready += 1 + work->taken;
}

TEST(an_idle_waiter_leaves_unrelated_work_alone)
{
    test_need_threads();
    temptation work = {.pool = pool_of(3)};
    keel_batch *own = batch_in(work.pool);
    work.batch = batch_in(work.pool);
    CHECK_OK(submit(own, linger, &work));
    await_count(&work.ready, 1);
    CHECK_OK(submit(work.batch, fill_deque_and_block, &work));
    await_count(&work.held.entered, 1);
    CHECK_OK(submit(work.batch, count_job, &work.taken));
    pthread_t outsider;
    REQUIRE(pthread_create(&outsider, NULL, offer_loop, &work) == 0);
    await_count(&work.held.entered, 2);

    work.ready++;
    CHECK_OK(keel_batch_destroy(own));
    CHECK_EQUAL(work.ready, 3);
    work.held.opened = 1;
    pthread_join(outsider, NULL);
    CHECK_OK(keel_batch_destroy(work.batch));
    CHECK_EQUAL(work.taken, 3);
    CHECK_OK(keel_pool_destroy(work.pool));
}

typedef struct fibonacci {
    keel_pool *pool;
    int n, result;
} fibonacci;

static void compute_fibonacci(void *user, unsigned worker)
{
    (void)worker;
    fibonacci *self = user;
    self->result = self->n;
    if (self->n < 2)
        return;
    fibonacci parts[2] = {{self->pool, self->n - 1, 0}, {self->pool, self->n - 2, 0}};
    keel_batch *batch = keel_batch_create(self->pool);
    submit(batch, compute_fibonacci, &parts[0]);
    submit(batch, compute_fibonacci, &parts[1]);
    keel_batch_destroy(batch);
    self->result = parts[0].result + parts[1].result;
}

static void check_recursion(keel_pool *pool)
{
    fibonacci root = {pool, 14, 0};
    compute_fibonacci(&root, 0);
    CHECK_EQUAL(root.result, 377);
}

TEST(jobs_wait_for_batches_of_their_own)
{
    on_each_pool(check_recursion);
}
