/* What the job system's tests share. */
#include "tests/jobs/fixture.h"

#include <stdlib.h>
#include <string.h>

keel_pool *pool_from(keel_pool_desc desc)
{
    desc.struct_size = sizeof desc;
    keel_pool *pool = keel_pool_create(&desc);
    REQUIRE(pool);
    keel_pool_assume_cores(pool, keel_pool_threads(pool));
    return pool;
}

keel_pool *pool_of(unsigned threads)
{
    return pool_from((keel_pool_desc){.threads = threads, .spin_microseconds = 20});
}

keel_batch *batch_in(keel_pool *pool)
{
    keel_batch *batch = keel_batch_create(pool);
    REQUIRE(batch);
    return batch;
}

static void on_pools(void (*check)(keel_pool *pool), bool awaits_workers)
{
    static const unsigned counts[] = {1, 2, 3, 8};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        if (awaits_workers && counts[i] > 1)
            test_need_threads();
        keel_pool *pool = pool_of(counts[i]);
        check(pool);
        CHECK_OK(keel_pool_destroy(pool));
    }
}

void on_each_pool(void (*check)(keel_pool *pool))
{
    on_pools(check, false);
}

void on_each_pool_with_workers(void (*check)(keel_pool *pool))
{
    on_pools(check, true);
}

keel_status submit(keel_batch *batch, keel_job_fn run, void *user)
{
    return keel_batch_submit(batch, &(keel_job_desc){.run = run, .user = user}, NULL);
}

void doze(long microseconds)
{
    test_sleep(microseconds);
}

void await_count(const atomic_int *counter, int least)
{
    while (atomic_load(counter) < least)
        doze(20);
}

void await_parked_workers(const keel_pool *pool)
{
    while (keel_pool_awake(pool) > 0)
        doze(20);
}

void count_job(void *counter, unsigned worker)
{
    (void)worker;
    atomic_fetch_add((atomic_int *)counter, 1);
}

void count_items(void *counter, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    atomic_fetch_add((atomic_int *)counter, (int)(end - begin));
}

typedef struct meeting {
    atomic_int arrived;
    int expected;
    keel_job_fn job;
    void *user;
} meeting;

static void meet(void *user, size_t begin, size_t end, unsigned worker)
{
    meeting *all = user;
    count_items(&all->arrived, begin, end, worker);
    await_count(&all->arrived, all->expected);
    all->job(all->user, worker);
}

keel_status on_every_thread(keel_pool *pool, keel_job_fn job, void *user)
{
    meeting all = {.expected = (int)keel_pool_threads(pool), .job = job, .user = user};
    return keel_pool_for(pool, keel_pool_threads(pool), 1, meet, &all);
}

void wait_at_gate(void *user, unsigned worker)
{
    gate *held = user;
    count_job(&held->entered, worker);
    await_count(&held->opened, 1);
}

void on_outside_threads(int count, void *(*run)(void *user), void *user)
{
    pthread_t threads[16];
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, run, user) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

#ifdef __linux__
static cpu_set_t unpinned;

unsigned pin_to_one_core(void)
{
    cpu_set_t one;
    REQUIRE(sched_getaffinity(0, sizeof unpinned, &unpinned) == 0);
    CPU_ZERO(&one);
    unsigned core = (unsigned)sched_getcpu();
    CPU_SET(core, &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    return core;
}

void unpin(void)
{
    CHECK_EQUAL(sched_setaffinity(0, sizeof unpinned, &unpinned), 0);
}
#endif

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER 1
#elif defined(__has_feature)
#define UNDER_THREAD_SANITIZER __has_feature(thread_sanitizer)
#else
#define UNDER_THREAD_SANITIZER 0
#endif

bool need_threads_after_fork(void)
{
    const char *launcher = getenv("KEEL_LAUNCHER"); /* NOLINT(concurrency-mt-unsafe) */
    if (!UNDER_THREAD_SANITIZER && !(launcher && strstr(launcher, "qemu")))
        return true;
    SKIP_PART("ThreadSanitizer and QEMU end the child of a fork when it starts a thread");
    return false;
}
