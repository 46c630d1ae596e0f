/* Many seeded worlds over one pool. */
#include "tests/loop/fixture.h"

#include <sched.h>
#include <string.h>

typedef double Height;
KEEL_COMPONENT(Height);
KEEL_VIEW(Growing, KEEL_WRITE(Height, height));

enum {
    RUNS = 12
};

static void grow(keel_ctx *ctx)
{
    const uint64_t *seed = keel_ctx_user(ctx);
    keel_random_stream stream =
        keel_random_stream_make(*seed, "growth", keel_clock_read(ctx).steps);
    KEEL_EACH_ROW(ctx, Growing, row, i) {
        keel_random random = keel_random_make(stream, row.entities[i].bits);
        row.height[i] += keel_random_uniform(&random);
    }
}

static keel_status run_forest(void *user, const keel_ensemble_member *member)
{
    (void)user;
    uint64_t seed = member->seed;
    keel_entity_spawn_many(member->world, 200, &KEEL_VALUE(Height), 1, NULL);
    keel_workload *step = keel_workload_create(member->world, "step");
    KEEL_SYSTEM(step, grow, .split = KEEL_VIEW_OF(Growing), .grain = 16, .user = &seed);
    keel_status status = keel_driver_run_steps(member->world, &(keel_driver_desc){.step = step}, 5);
    return status != KEEL_OK ? status : keel_world_hash(member->world, member->result);
}

TEST(results_are_in_run_order_on_any_threads_and_in_any_parts)
{
    uint64_t serial[RUNS];
    uint64_t results[RUNS];
    keel_world_desc world = {.threads = 1, .force_sharing = true};
    keel_ensemble_desc desc = {.runs = RUNS,
                               .seed = 5,
                               .run = run_forest,
                               .result_size = sizeof *results,
                               .world = &world};
    CHECK_OK(keel_ensemble_run(&desc, serial));
    CHECK(serial[0] != serial[1]);
    for (world.threads = 2; world.threads <= 8; world.threads += 3) {
        CHECK_OK(keel_ensemble_run(&desc, results));
        CHECK(!memcmp(results, serial, sizeof serial));
    }
    size_t completed = 0;
    world = (keel_world_desc){.pool = keel_pool_create(&(keel_pool_desc){.threads = 3})};
    CHECK_OK(keel_ensemble_run_part(&desc, 7, 4, results, &completed));
    CHECK(completed == 4 && !memcmp(results, serial + 7, 4 * sizeof *results));
    CHECK_OK(keel_pool_destroy(world.pool));
}

TEST(seeds_are_fixed_and_neighbouring_ensembles_share_none)
{
    /* The first outputs of SplitMix64 from the state 0. */
    CHECK(keel_ensemble_seed(0, 0) == 0xE220A8397B1DCDAF);
    CHECK(keel_ensemble_seed(0, 1) == 0x6E789E6AA1B965F4);
    for (size_t i = 0; i < 400; i++)
        for (size_t j = 0; j < i; j++)
            REQUIRE(keel_ensemble_seed(i / 20, i % 20) != keel_ensemble_seed(j / 20, j % 20));
}

/* Run 3 fails only after run 5 has, so the two overlap, and the later failure comes first. */
static keel_status fail_out_of_order(void *user, const keel_ensemble_member *member)
{
    atomic_bool *fifth_failed = user;
    *(size_t *)member->result = member->number + 1;
    while (member->number == 3 && !*fifth_failed)
        sched_yield();
    if (member->number == 5)
        *fifth_failed = true;
    if (member->number == 3 || member->number == 5)
        return keel_error_set(KEEL_ERROR_IO, "lost %zu", member->number);
    return KEEL_OK;
}

TEST(the_failure_of_the_lowest_run_is_returned)
{
    test_need_threads();
    atomic_bool fifth_failed = false;
    size_t results[RUNS];
    size_t completed = 0;
    keel_ensemble_desc desc = {.runs = RUNS,
                               .run = fail_out_of_order,
                               .result_size = sizeof *results,
                               .user = &fifth_failed,
                               .world = &(keel_world_desc){.threads = 3}};
    CHECK_FAILS(keel_ensemble_run_part(&desc, 0, RUNS, results, &completed), KEEL_ERROR_IO,
                "run 3: lost 3");
    CHECK_EQUAL(completed, 3);
    for (size_t i = 0; i < RUNS; i++)
        CHECK_EQUAL(results[i], i < 3 ? i + 1 : 0);
}

static keel_status misuse_second(void *user, const keel_ensemble_member *member)
{
    (void)user;
    KEEL_AFTER(member->world, KEEL_NO_ENTITY, member->number == 1 ? -1 : 1, Note);
    return KEEL_OK;
}

static bool stop_at(void *user, size_t finished, size_t total)
{
    return finished < *(size_t *)user && total == RUNS;
}

TEST(misuse_that_a_run_ignores_fails_it_and_progress_can_stop_the_rest)
{
    size_t limit = 1;
    keel_ensemble_desc desc = {.runs = RUNS,
                               .run = misuse_second,
                               .user = &limit,
                               .world = &(keel_world_desc){.threads = 1}};
    CHECK_FAILS(keel_ensemble_run(&desc, NULL), KEEL_ERROR_ARGUMENT, "run 1: a timer's delay");
    desc.progress = stop_at;
    CHECK_FAILS(keel_ensemble_run(&desc, NULL), KEEL_ERROR_SYSTEM, "stopped after 1 of 12");
}

TEST(bad_ensembles_are_refused)
{
    keel_ensemble_desc desc = {.runs = 2, .run = run_forest, .result_size = sizeof(uint64_t)};
    uint64_t results[2];
    CHECK_FAILS(keel_ensemble_run(NULL, results), KEEL_ERROR_ARGUMENT, ".run");
    CHECK_FAILS(keel_ensemble_run(&desc, NULL), KEEL_ERROR_ARGUMENT, "room");
    CHECK_FAILS(keel_ensemble_run_part(&desc, 1, SIZE_MAX, results, NULL), KEEL_ERROR_ARGUMENT,
                "not among");
    CHECK_OK(keel_ensemble_run_part(&desc, 2, 0, NULL, NULL));
}

static keel_status with_ensemble(const keel_allocator *allocator)
{
    keel_ensemble_desc desc = {.runs = 1,
                               .run = misuse_second,
                               .world = &(keel_world_desc){.allocator = allocator, .threads = 1}};
    return keel_ensemble_run(&desc, NULL);
}

TEST(an_ensemble_reports_each_failed_allocation)
{
    fail_each_allocation(with_ensemble);
}
