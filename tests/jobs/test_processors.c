/* Which processors workers run on: on this machine, and on a mock one that has more. */
#include "scheduler/jobs/cores.h"
#include "tests/jobs/fixture.h"

#include <errno.h>
#include <keel/macros.h>
#include <sched.h>

#ifdef __linux__

enum {
    MOCK_PROCESSORS = 16,
    MOST_WORKERS = 8
};

/* While the caller's mock mask is not 0, no thread is moved: the masks asked for are listed. */
static unsigned mock_mask, masks_asked[MOST_WORKERS], asked;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(sched_getaffinity) __real_sched_getaffinity, __wrap_sched_getaffinity;
__typeof__(pthread_setaffinity_np) __real_pthread_setaffinity_np, __wrap_pthread_setaffinity_np;

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    if (!mock_mask)
        return __real_sched_getaffinity(thread, size, mask);
    CPU_ZERO_S(size, mask);
    for (unsigned i = 0; i < MOCK_PROCESSORS; i++)
        if (mock_mask >> i & 1)
            CPU_SET_S(i, size, mask);
    return 0;
}

int __wrap_pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *mask)
{
    if (!mock_mask)
        return __real_pthread_setaffinity_np(thread, size, mask);
    unsigned bits = 0;
    for (unsigned i = 0; i < MOCK_PROCESSORS; i++)
        bits |= (CPU_ISSET_S(i, size, mask) ? 1U : 0U) << i;
    masks_asked[asked++] = bits;
    return bits ? 0 : EINVAL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

#endif

#define PROCESSORS(...)                            \
    .processors = (const unsigned[]){__VA_ARGS__}, \
    .processor_count = sizeof((const unsigned[]){__VA_ARGS__}) / sizeof(unsigned)

static bool decline(void *user, void (*work)(void *argument), void *argument)
{
    (void)user;
    (void)work;
    (void)argument;
    return false;
}

TEST(bad_processors_are_refused)
{
    CHECK_NULL_FAILS(keel_pool_create(KEEL_DESC(keel_pool_desc, .processor_count = 2)),
                     KEEL_ERROR_ARGUMENT, "processor_count is 2");
    CHECK_NULL_FAILS(
        keel_pool_create(KEEL_DESC(keel_pool_desc, PROCESSORS(0, KEEL_MAX_PROCESSORS))),
        KEEL_ERROR_LIMIT, "8192");
    CHECK_NULL_FAILS(keel_pool_create(KEEL_DESC(keel_pool_desc, .lend = decline, .pin = true)),
                     KEEL_ERROR_ARGUMENT, "starts no thread");
}

#if defined(__linux__) && !defined(KEEL_PORTABLE)

static void read_affinity(void *masks, unsigned worker)
{
    sched_getaffinity(0, sizeof(cpu_set_t), (cpu_set_t *)masks + worker);
}

TEST(a_host_that_pins_its_thread_still_gets_every_processor)
{
    cpu_set_t before;
    cpu_set_t masks[3];
    read_affinity(&before, 0);
    if (CPU_COUNT(&before) == 1)
        SKIP("the process has only one processor, so pinning changes nothing");
    unsigned cores = keel_cores_usable();
    pin_to_one_core();
    CHECK_EQUAL(keel_cores_usable(), cores);
    keel_pool *pool = pool_of(3);
    CHECK_OK(on_every_thread(pool, read_affinity, masks));
    unpin();
    CHECK_EQUAL(CPU_COUNT(&masks[0]), 1);
    CHECK(CPU_EQUAL(&masks[1], &before) && CPU_EQUAL(&masks[2], &before));
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(a_pinned_worker_is_on_its_processor_when_its_hook_runs)
{
    cpu_set_t masks[2];
    read_affinity(masks, 0);
    if (CPU_COUNT(&masks[0]) == 1)
        SKIP("the process has only one processor, so pinning changes nothing");
    keel_pool *pool = pool_from((keel_pool_desc){
        .threads = 2, .pin = true, .worker_start = read_affinity, .worker_user = masks});
    CHECK_OK(keel_pool_start(pool));
    CHECK_OK(keel_pool_destroy(pool));
    CHECK_EQUAL(CPU_COUNT(&masks[1]), 1);
}

/* Starts and ends a pool from a thread that has this mask. */
static keel_status start_from(unsigned mask, keel_pool_desc desc)
{
    mock_mask = mask;
    asked = 0;
    keel_pool *pool = pool_from(desc);
    keel_status status = keel_pool_start(pool);
    mock_mask = 0;
    CHECK_OK(keel_pool_destroy(pool));
    return status;
}

TEST(a_mask_of_several_processors_limits_the_cores_and_is_inherited)
{
    mock_mask = 0x70;
    CHECK_EQUAL(keel_cores_usable(), keel_cores_within_quota(3, ""));
    CHECK_OK(start_from(0x70, (keel_pool_desc){.threads = 3}));
    CHECK_EQUAL(asked, 0);
}

TEST(pinned_workers_take_the_processors_in_turn_and_the_callers_last)
{
    CHECK_OK(start_from(0x1c2, (keel_pool_desc){.threads = 5, .pin = true}));
    CHECK(masks_asked[0] == 0x40 && masks_asked[1] == 0x80 && masks_asked[2] == 0x100 &&
          masks_asked[3] == 0x2);
    CHECK_OK(start_from(1 << 5, (keel_pool_desc){.threads = 3, .pin = true, PROCESSORS(9, 2, 5)}));
    CHECK(masks_asked[0] == 1 << 9 && masks_asked[1] == 1 << 2);
}

TEST(listed_processors_are_shared_by_the_workers_and_set_their_number)
{
    CHECK_OK(start_from(1, (keel_pool_desc){PROCESSORS(4, 5, 4)}));
    CHECK_EQUAL(asked, keel_cores_within_quota(3, "") - 1);
    CHECK_OK(start_from(1, (keel_pool_desc){.threads = 3, PROCESSORS(4, 5, 4)}));
    CHECK(masks_asked[0] == 0x30 && masks_asked[1] == 0x30);
}

TEST(a_processor_that_the_process_lacks_fails_the_start)
{
    atomic_int ends = 0;
    CHECK_FAILS(start_from(1, (keel_pool_desc){.threads = 4,
                                               .pin = true,
                                               PROCESSORS(3, 100),
                                               .worker_end = count_job,
                                               .worker_user = &ends}),
                KEEL_ERROR_THREAD, "worker 2 could not be put on processor 100");
    CHECK_EQUAL(ends, 2);
}

#else
SKIPPED_TEST(a_host_that_pins_its_thread_still_gets_every_processor,
             "this build has no Linux affinity masks")
SKIPPED_TEST(a_pinned_worker_is_on_its_processor_when_its_hook_runs,
             "this build has no Linux affinity masks")
SKIPPED_TEST(a_mask_of_several_processors_limits_the_cores_and_is_inherited,
             "this build has no Linux affinity masks")
SKIPPED_TEST(pinned_workers_take_the_processors_in_turn_and_the_callers_last,
             "this build has no Linux affinity masks")
SKIPPED_TEST(listed_processors_are_shared_by_the_workers_and_set_their_number,
             "this build has no Linux affinity masks")
SKIPPED_TEST(a_processor_that_the_process_lacks_fails_the_start,
             "this build has no Linux affinity masks")
#endif
