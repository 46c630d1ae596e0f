/* Sleeping and waking: idle pools, pauses at the worst moments, and more threads than cores. */
#include "scheduler/jobs/find.h"
#include "scheduler/jobs/sleep.h"
#include "tests/jobs/fixture.h"

static atomic_bool pausing;
static atomic_int sleeps_begun, sleeps_ended, pauses;

static void maybe_pause(void)
{
    uint64_t seed = pausing ? (uint64_t)pauses++ : 0;
    if (pausing && test_random(&seed) % 2)
        doze((long)(test_random(&seed) % 100));
}

/* The linker sends the library's calls here: before a thread says that it will sleep, around its
 * last look for work, and before it sleeps. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(keel_worker_park) __real_keel_worker_park, __wrap_keel_worker_park;
__typeof__(keel_waiter_park) __real_keel_waiter_park, __wrap_keel_waiter_park;
__typeof__(keel_work_exists) __real_keel_work_exists, __wrap_keel_work_exists;
__typeof__(ck_ec32_wait_pred_slow) __real_ck_ec32_wait_pred_slow, __wrap_ck_ec32_wait_pred_slow;

bool __wrap_keel_worker_park(keel_worker *worker)
{
    maybe_pause();
    return __real_keel_worker_park(worker);
}

void __wrap_keel_waiter_park(keel_scope *scope)
{
    maybe_pause();
    __real_keel_waiter_park(scope);
}

bool __wrap_keel_work_exists(keel_pool *pool, keel_scope *within)
{
    maybe_pause();
    bool exists = __real_keel_work_exists(pool, within);
    maybe_pause();
    return exists;
}

int __wrap_ck_ec32_wait_pred_slow(struct ck_ec32 *events, const struct ck_ec_ops *operations,
                                  uint32_t count,
                                  int (*check)(const struct ck_ec_wait_state *, struct timespec *),
                                  void *data, const struct timespec *deadline)
{
    maybe_pause();
    sleeps_begun++;
    int result = __real_ck_ec32_wait_pred_slow(events, operations, count, check, data, deadline);
    sleeps_ended++;
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

TEST(an_idle_pool_puts_every_worker_to_sleep_and_leaves_it_there)
{
    test_need_threads();
    sleeps_begun = sleeps_ended = 0;
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 8});
    CHECK_EQUAL(keel_pool_awake(pool), 0);
    atomic_int count = 0;
    CHECK_OK(on_every_thread(pool, count_job, &count));
    while (sleeps_begun - sleeps_ended < 7 || keel_pool_awake(pool) > 0)
        doze(20);
    /* A wake that was sent during the loop may still arrive, but only one for each worker. */
    int ended = -1;
    for (int spell = 0; spell < 8 && ended != sleeps_ended; spell++) {
        ended = sleeps_ended;
        doze(20000);
    }
    CHECK_EQUAL(sleeps_ended, ended);

    CHECK_OK(on_every_thread(pool, count_job, &count));
    await_count(&sleeps_ended, ended + 1);
    CHECK_OK(keel_pool_destroy(pool));
}

/* Work that only ends if workers wake, since the submitter does not help, and work that needs all.
 */
static void demand_wakes(keel_pool *pool, int rounds)
{
    keel_batch *batch = batch_in(pool);
    atomic_int count = 0;
    int expected = 0;
    for (int round = 0; round < rounds; round++) {
        submit(batch, count_job, &count);
        await_count(&count, ++expected);
        keel_batch_wait(batch);
        on_every_thread(pool, count_job, &count);
        expected += (int)keel_pool_threads(pool);
    }
    CHECK_EQUAL(count, expected);
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(no_wake_is_lost_when_threads_pause_before_they_sleep)
{
    test_need_threads();
    pausing = true;
    for (unsigned threads = 2; threads <= 4; threads++)
        demand_wakes(
            pool_from((keel_pool_desc){.threads = threads, .spin_microseconds = KEEL_NO_SPIN}), 80);
    pausing = false;
    CHECK(pauses > 0);
}

TEST(threads_beyond_the_cores_step_in_when_the_others_block)
{
    test_need_threads();
    pausing = true;
    for (unsigned cores = 1; cores <= 3; cores++) {
        keel_pool *pool = pool_of(6);
        keel_pool_assume_cores(pool, cores);
        CHECK_EQUAL(keel_pool_cores(pool), cores);
        demand_wakes(pool, 5);
    }
    pausing = false;
}

enum {
    STRESS_ROUNDS = 150,
    STRESS_JOBS = 12,
    STRESS_ITEMS = 20
};

typedef struct stress {
    keel_pool *pool;
    atomic_int items, intrusions;
} stress;

/* The job whose loop this thread is waiting for, if any. */
static _Thread_local const struct inner_loop *awaited;

typedef struct inner_loop {
    stress *run;
    int items_by_worker[16]; /* Plain, so that a shared index is a race and loses counts. */
} inner_loop;

static void run_item(void *user, size_t begin, size_t end, unsigned worker)
{
    inner_loop *loop = user;
    static _Thread_local unsigned calls;
    int before = loop->items_by_worker[worker];
    if (awaited && awaited != loop)
        loop->run->intrusions++;
    if (++calls % 97 == 0)
        doze(1);
    loop->items_by_worker[worker] = before + (int)(end - begin);
}

static void run_inner_loop(void *user, unsigned worker)
{
    (void)worker;
    inner_loop loop = {.run = user};
    if (awaited)
        loop.run->intrusions++;
    awaited = &loop;
    keel_pool_for(loop.run->pool, STRESS_ITEMS, 1, run_item, &loop);
    awaited = NULL;
    for (int i = 0; i < 16; i++)
        loop.run->items += loop.items_by_worker[i];
}

static void *submit_frames(void *user)
{
    stress *run = user;
    keel_batch *batch = keel_batch_create(run->pool);
    for (int round = 0; round < STRESS_ROUNDS; round++) {
        keel_job chains[3] = {{0}};
        for (int i = 0; i < STRESS_JOBS; i++)
            keel_batch_submit(batch, &(keel_job_desc){0, run_inner_loop, run, &chains[i % 3], 1},
                              &chains[i % 3]);
        keel_batch_wait(batch);
    }
    keel_batch_destroy(batch);
    return NULL;
}

static void run_stress(const unsigned *processor)
{
    const int spins[] = {KEEL_NO_SPIN, 5};
    for (int i = 0; i < 2; i++) {
        stress run = {.pool = pool_from((keel_pool_desc){.threads = 16,
                                                         .spin_microseconds = spins[i],
                                                         .processors = processor,
                                                         .processor_count = processor != NULL})};
        on_outside_threads(3, submit_frames, &run);
        CHECK_EQUAL(run.items, 3 * STRESS_ROUNDS * STRESS_JOBS * STRESS_ITEMS);
        CHECK_EQUAL(run.intrusions, 0);
        CHECK_OK(keel_pool_destroy(run.pool));
    }
}

TEST(sixteen_threads_and_three_submitters_lose_nothing)
{
    test_need_threads();
    run_stress(NULL);
}

#ifdef __linux__
TEST(sixteen_threads_on_one_core_lose_nothing)
{
    unsigned core = pin_to_one_core();
    run_stress(&core);
    unpin();
}
#else
SKIPPED_TEST(sixteen_threads_on_one_core_lose_nothing, "pinning the test's threads needs Linux")
#endif

/* A host whose threads all take the same time to arrive: it serves its requests in rounds. */
typedef struct slow_host {
    pthread_mutex_t mutex;
    int asked;
    struct request {
        pthread_t thread;
        void (*work)(void *argument);
        void *argument;
    } requests[256];
    gate held;
} slow_host;

static slow_host slow = {.mutex = PTHREAD_MUTEX_INITIALIZER};
static atomic_int came_for_nothing;

static bool note_request(void *user, void (*work)(void *argument), void *argument)
{
    (void)user;
    pthread_mutex_lock(&slow.mutex);
    bool noted = slow.asked < (int)(sizeof slow.requests / sizeof *slow.requests);
    if (noted)
        slow.requests[slow.asked++] = (struct request){.work = work, .argument = argument};
    pthread_mutex_unlock(&slow.mutex);
    return noted;
}

static void *arrive(void *user)
{
    const struct request *request = user;
    request->work(request->argument);
    came_for_nothing++;
    return NULL;
}

/* Returns how many threads have been sent in all. */
static int serve_round(int sent)
{
    pthread_mutex_lock(&slow.mutex);
    for (; sent < slow.asked; sent++)
        REQUIRE(pthread_create(&slow.requests[sent].thread, NULL, arrive, &slow.requests[sent]) ==
                0);
    pthread_mutex_unlock(&slow.mutex);
    while (slow.held.entered + came_for_nothing < sent)
        doze(20);
    return sent;
}

static void wait_in_piece(void *data, size_t begin, size_t end, unsigned worker)
{
    (void)data;
    (void)begin;
    (void)end;
    wait_at_gate(&slow.held, worker);
}

TEST(sixty_four_lent_threads_are_at_work_within_eight_arrivals)
{
    test_need_threads();
    for (int by_jobs = 0; by_jobs < 2; by_jobs++) {
        slow.asked = 0;
        slow.held.entered = slow.held.opened = came_for_nothing = 0;
        keel_pool *pool = pool_from((keel_pool_desc){
            .threads = 65, .spin_microseconds = KEEL_NO_SPIN, .lend = note_request});
        keel_batch *batch = batch_in(pool);
        keel_ticket *ticket = keel_pool_enqueue(pool, by_jobs ? 0 : 64, 1, wait_in_piece, NULL, 0);
        for (int i = 0; by_jobs && i < 64; i++)
            CHECK_OK(submit(batch, wait_at_gate, &slow.held));
        int sent = 0;
        for (int round = 0; round < 8; round++)
            sent = serve_round(sent);
        CHECK_EQUAL(slow.held.entered, 64);
        slow.held.opened = 1;
        CHECK_OK(keel_ticket_finish(ticket));
        CHECK_OK(keel_batch_destroy(batch));
        for (int joined = 0; joined < (sent = serve_round(sent)); joined++)
            pthread_join(slow.requests[joined].thread, NULL);
        CHECK_OK(keel_pool_destroy(pool));
    }
}

TEST(no_wake_is_lost_between_clusters_whose_workers_rest)
{
    test_need_threads();
    pausing = true;
    demand_wakes(pool_from((keel_pool_desc){.threads = 20, .spin_microseconds = 30}), 15);
    pausing = false;
}

static void wait_at_barrier(void *barrier, unsigned worker)
{
    (void)worker;
    pthread_barrier_wait(barrier);
}

TEST(every_worker_of_the_largest_clusters_can_be_woken)
{
#ifdef __EMSCRIPTEN__
    SKIP("each thread is a JavaScript runtime here, and 515 would take gigabytes");
#endif
    keel_pool *pool = pool_from((keel_pool_desc){
        .threads = 515, .spin_microseconds = KEEL_NO_SPIN, .stack_size = (size_t)512 << 10});
    keel_batch *batch = batch_in(pool);
    pthread_barrier_t all;
    pthread_barrier_init(&all, NULL, 515);
    await_parked_workers(pool);
    for (int i = 0; i < 515; i++)
        submit(batch, wait_at_barrier, &all);
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_pool_destroy(pool));
    pthread_barrier_destroy(&all);
}
