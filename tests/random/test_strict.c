/* Bad draws in the systems, conditions and handlers of strict worlds. */
#include "tests/support/test.h"

#include <keel/keel.h>
#include <math.h>

KEEL_SIGNAL(Roll);

static keel_world *world_of(bool strict)
{
    return keel_world_create(
        KEEL_DESC(keel_world_desc, .threads = 3, .force_sharing = true, .strict = strict));
}

static bool toss(double probability)
{
    keel_random random = keel_random_make(keel_random_stream_make(1, "toss", 0), 0);
    return keel_random_chance(&random, probability);
}

static bool test_by_toss(keel_ctx *ctx)
{
    return toss(*(const double *)keel_ctx_user(ctx));
}

static void draw(keel_ctx *ctx)
{
    test_by_toss(ctx);
}

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static void handle(keel_world *world, keel_entity entity, const void *event, void *probability)
{
    (void)world, (void)entity, (void)event;
    toss(*(const double *)probability);
}

TEST(a_nan_or_negative_probability_fails_whoever_drew_in_a_strict_world)
{
    double probabilities[] = {NAN, -0.5, 0, 2};
    for (int i = 0; i < 8; i++) {
        double *probability = &probabilities[i / 2];
        keel_world *world = world_of(i % 2);
        keel_status wanted = i % 2 && !(*probability >= 0) ? KEEL_ERROR_ARGUMENT : KEEL_OK;
        CHECK_EQUAL(KEEL_RUN(world, draw, .user = probability), wanted);
        CHECK_EQUAL(KEEL_RUN(world, draw, .user = probability, .exclusive = true), wanted);
        CHECK_EQUAL(KEEL_RUN(world, draw, .user = probability, .range = 9), wanted);
        CHECK_EQUAL(KEEL_RUN(world, idle, .user = probability, .when.test = test_by_toss), wanted);
        keel_timer_set_handler(world, KEEL_TYPE(Roll), handle, probability);
        KEEL_AFTER(world, KEEL_NO_ENTITY, 1, Roll);
        CHECK_EQUAL(keel_driver_run_until(world, NULL, 1), wanted);
        keel_world_destroy(world);
    }
}

static void draw_twice(keel_ctx *ctx)
{
    (void)ctx;
    keel_random random = keel_random_make(keel_random_stream_make(1, "wait", 0), 0);
    keel_random_exponential(&random, -1);
    toss(NAN);
}

TEST(the_failure_names_the_system_and_its_first_bad_draw)
{
    keel_world *world = world_of(true);
    CHECK_FAILS(KEEL_RUN(world, draw_twice), KEEL_ERROR_ARGUMENT,
                "system 'draw_twice': keel_random_exponential needs a mean of 0 or more");
    keel_world_destroy(world);
}

TEST(verifying_names_a_system_that_draws_badly_in_any_world)
{
    double probabilities[] = {NAN, -0.5, 0.5};
    for (int i = 0; i < 6; i++) {
        double *probability = &probabilities[i / 2];
        keel_world *world = world_of(i % 2);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, idle);
        KEEL_SYSTEM(frame, draw, .user = probability);
        keel_finding finding;
        CHECK_OK(keel_workload_verify(frame, NULL, &finding));
        CHECK_TEXT(finding.step ? finding.step : "", *probability >= 0 ? "" : "draw");
        if (finding.step)
            CHECK_CONTAINS(finding.text, "keel_random_chance needs a probability");
        keel_world_destroy(world);
    }
}

static void toss_badly(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)user, (void)begin, (void)end, (void)worker;
    toss(NAN);
}

static void start_jobs(keel_ctx *ctx)
{
    keel_pool_for(keel_ctx_user(ctx), 4, 1, toss_badly, NULL);
}

TEST(a_bad_draw_before_a_system_or_in_a_job_is_not_the_systems)
{
    keel_world *world = world_of(true);
    keel_pool *pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = 1));
    toss(NAN);
    CHECK_OK(KEEL_RUN(world, start_jobs, .user = pool, .main_thread = true));
    keel_pool_destroy(pool);
    keel_world_destroy(world);
}
