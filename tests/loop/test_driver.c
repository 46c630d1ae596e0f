/* Fixed steps, alone and among timers. */
#include "tests/loop/fixture.h"

#include <math.h>

typedef struct rig {
    journal log;
    keel_world *world;
    keel_driver_desc driver;
    uint64_t limit; /* Steps, or firings, after which something is to happen. */
} rig;

static void note_step(keel_ctx *ctx)
{
    rig *test = keel_ctx_user(ctx);
    keel_clock clock = keel_clock_read(ctx);
    journal_add(&test->log, "s%d@%g ", (int)clock.steps, clock.time);
}

static void start(rig *test, double step_time)
{
    *test = (rig){0};
    test->world = noting_world(&test->log, NULL);
    test->driver = (keel_driver_desc){
        .step = keel_workload_create(test->world, "step"), .step_time = step_time, .user = test};
    KEEL_SYSTEM(test->driver.step, note_step, .user = test);
}

static void end(rig *test, const char *log)
{
    CHECK_TEXT(test->log.text, log);
    CHECK_OK(keel_world_destroy(test->world));
}

static void post(rig *test, double delay, int number)
{
    KEEL_AFTER(test->world, KEEL_NO_ENTITY, delay, Note, .number = number);
}

TEST(steps_and_timers_share_one_clock_however_the_drive_is_cut)
{
    const double cuts[] = {1.7, 0.85, 0.1};
    for (int i = 0; i < 3; i++) {
        rig test;
        start(&test, 0.5);
        post(&test, 1, 1);
        post(&test, 0.75, 2);
        post(&test, 1.6, 3);
        post(&test, 1.8, 4);
        for (int piece = 1; keel_clock_time(test.world) < 1.7; piece++)
            REQUIRE(keel_driver_run_until(test.world, &test.driver, fmin(piece * cuts[i], 1.7)) ==
                    KEEL_OK);
        CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
        end(&test, "s0@0.5 2@0.75 1@1 s1@1 s2@1.5 3@1.6 4@1.8 s3@2 ");
    }
}

TEST(steps_neither_drift_nor_miss_an_end_by_rounding)
{
    rig test;
    start(&test, 0.1);
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 0));
    for (int i = 0; i < 2; i++)
        CHECK_OK(keel_driver_run_until(test.world, &test.driver, 0.3));
    CHECK_EQUAL(keel_clock_read(test.world).steps, 3);
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 997));
    CHECK(keel_clock_time(test.world) == 100);
    keel_world_destroy(test.world);
}

TEST(steps_start_afresh_with_a_new_length_or_after_a_gap)
{
    rig test;
    start(&test, 0);
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
    test.driver.step_time = 0.25;
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
    CHECK_OK(keel_driver_run_until(test.world, NULL, 7.1));
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
    CHECK(keel_clock_read(test.world).step_time == 0.25);
    end(&test, "s0@1 s1@1.25 s2@7.35 ");
}

static bool reached(void *user, keel_world *world)
{
    keel_clock clock = keel_clock_read(world);
    return clock.steps + clock.firings >= ((rig *)user)->limit;
}

TEST(a_condition_ends_the_drive_at_once_and_the_next_goes_on)
{
    rig test;
    start(&test, 1);
    test.driver.done = reached;
    post(&test, 2, 1);
    post(&test, 2, 2);
    for (test.limit = 0; test.limit <= 4; test.limit += 2) {
        CHECK_OK(keel_driver_run_until(test.world, &test.driver, INFINITY));
        journal_add(&test.log, "| ");
    }
    end(&test, "| s0@1 1@2 | 2@2 s1@2 | ");
}

static bool note_share(void *user, keel_world *world, double share)
{
    journal_add(&((rig *)user)->log, "%g ", share);
    return !reached(user, world);
}

TEST(progress_tells_the_share_and_can_stop_the_drive)
{
    rig test;
    start(&test, 1);
    test.driver.progress = note_share;
    test.limit = 2;
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 4));
    CHECK_OK(keel_driver_run_until(test.world, &test.driver, 12));
    CHECK_OK(keel_driver_run_until(test.world, &test.driver, INFINITY));
    test.driver.step = NULL;
    keel_timer_set_handler(test.world, KEEL_TYPE(Note), NULL, NULL);
    KEEL_EVERY(test.world, KEEL_NO_ENTITY, 1, Note);
    CHECK_OK(keel_driver_run_until(test.world, &test.driver, 4 + 2 * KEEL_PROGRESS_FIRINGS));
    CHECK(keel_clock_time(test.world) == 4 + KEEL_PROGRESS_FIRINGS);
    end(&test, "s0@1 0.25 s1@2 0.5 s2@3 0.1 s3@4 -1 0.5 ");
}

static void read_notes(keel_ctx *ctx)
{
    keel_log notes = keel_event_read(ctx, KEEL_TYPE(Note));
    journal_add(keel_ctx_user(ctx), "read %zu ", notes.count);
    if (notes.count == 2)
        KEEL_AFTER(ctx, KEEL_NO_ENTITY, 0, Note, .number = 9);
}

TEST(the_instant_workload_reads_all_the_timers_of_one_time)
{
    rig test;
    start(&test, 2);
    test.driver.instant = keel_workload_create(test.world, "instant");
    KEEL_SYSTEM(test.driver.instant, read_notes, .user = &test.log, .commands = true,
                .uses = KEEL_USES(KEEL_READS(Note)));
    post(&test, 1, 1);
    post(&test, 2, 2);
    post(&test, 1, 3);
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
    end(&test, "1@1 3@1 read 2 9@1 read 1 2@2 read 1 s0@2 ");
}

TEST(wall_time_gives_whole_steps_up_to_a_cap_and_a_fraction)
{
    rig test;
    start(&test, 0.25);
    test.driver.max_catch_up = 3;
    keel_pace pace = {0};
    const double elapsed[] = {0.125, 0.1875, 0, 10.0625};
    const keel_pace wanted[] = {{0.5, 0, 0}, {0.25, 0, 1}, {0.25, 0, 0}, {0.5, 9.25, 3}};
    for (int i = 0; i < 4; i++) {
        CHECK_OK(keel_driver_feed(test.world, &test.driver, elapsed[i], &pace));
        CHECK_NEAR(pace.fraction, wanted[i].fraction, 0);
        CHECK_NEAR(pace.dropped, wanted[i].dropped, 0);
        CHECK_EQUAL(pace.steps, wanted[i].steps);
    }
    end(&test, "s0@0.25 s1@0.5 s2@0.75 s3@1 ");
}

static void fail_once(keel_ctx *ctx)
{
    if (((rig *)keel_ctx_user(ctx))->limit++ == 1)
        keel_ctx_fail(ctx, "flat tyre");
}

TEST(a_failed_step_is_not_counted_and_runs_again)
{
    rig test;
    start(&test, 1);
    KEEL_SYSTEM(test.driver.step, fail_once, .user = &test, .exclusive = true);
    CHECK_FAILS(keel_driver_run_steps(test.world, &test.driver, 5), KEEL_ERROR_SYSTEM, "flat tyre");
    CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 1));
    end(&test, "s0@1 s1@2 s1@2 ");
}

static void misbehave(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)user;
    int how = ((const Note *)event)->number;
    if (how == 0)
        keel_ctx_fail(world, "no beds");
    else if (how == 1)
        KEEL_AFTER(world, entity, -1, Note);
    else if (how == 2)
        keel_world_destroy(world);
    else
        CHECK_FAILS(keel_driver_run_until(world, NULL, 9), KEEL_ERROR_BUSY, "being driven");
}

TEST(a_handlers_failure_or_misuse_stops_the_drive_with_its_timer_and_time)
{
    rig test;
    start(&test, 1);
    keel_timer_set_handler(test.world, KEEL_TYPE(Note), misbehave, NULL);
    for (int how = 0; how < 4; how++)
        post(&test, how + 0.5, how);
    keel_ctx_fail(test.world, "from before");
    CHECK_FAILS(keel_driver_run_until(test.world, NULL, 9), KEEL_ERROR_SYSTEM,
                "timer 'Note' at time 0.5: no beds");
    CHECK_FAILS(keel_ctx_status(test.world), KEEL_ERROR_SYSTEM, "from before");
    CHECK_FAILS(keel_driver_run_until(test.world, NULL, 9), KEEL_ERROR_ARGUMENT, "delay");
    CHECK_FAILS(keel_driver_run_until(test.world, NULL, 9), KEEL_ERROR_BUSY, "destroy");
    CHECK_OK(keel_driver_run_until(test.world, NULL, 9));
    end(&test, "");
}

static void drive_inside(keel_ctx *ctx)
{
    keel_driver_run_until(ctx, NULL, 9);
}

TEST(bad_drives_are_refused)
{
    rig test;
    start(&test, 1);
    keel_world *other = keel_world_create(NULL);
    keel_pace pace = {0};
    CHECK_OK(keel_driver_run_until(test.world, NULL, 2));
    CHECK_FAILS(keel_driver_run_until(NULL, NULL, 1), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_driver_run_until(test.world, NULL, 1), KEEL_ERROR_ARGUMENT, "clock is at 2");
    CHECK_FAILS(keel_driver_run_until(test.world, NULL, NAN), KEEL_ERROR_ARGUMENT, "until");
    CHECK_FAILS(keel_driver_run_until(test.world, &test.driver, INFINITY), KEEL_ERROR_ARGUMENT,
                "no end");
    CHECK_FAILS(keel_driver_run_steps(test.world, NULL, 1), KEEL_ERROR_ARGUMENT, ".step");
    CHECK_FAILS(keel_driver_run_steps(other, &test.driver, 1), KEEL_ERROR_ARGUMENT,
                "another world");
    CHECK_FAILS(keel_driver_feed(test.world, &test.driver, 1, NULL), KEEL_ERROR_ARGUMENT, "pace");
    CHECK_FAILS(keel_driver_feed(test.world, &test.driver, -1, &pace), KEEL_ERROR_ARGUMENT,
                "elapsed");
    CHECK_FAILS(KEEL_RUN(test.world, drive_inside, .exclusive = true), KEEL_ERROR_BUSY, "running");
    test.driver.step_time = -1;
    CHECK_FAILS(keel_driver_run_steps(test.world, &test.driver, 1), KEEL_ERROR_ARGUMENT,
                "step_time");
    test.driver.step_time = 1e-20;
    CHECK_FAILS(keel_driver_run_steps(test.world, &test.driver, 1), KEEL_ERROR_LIMIT,
                "cannot move");
    keel_world_destroy(other);
    end(&test, "");
}

static void note_turn(keel_ctx *ctx)
{
    journal_add(keel_ctx_user(ctx), "%d ", (int)keel_clock_read(ctx).steps);
}

static void fail_first_try(keel_ctx *ctx)
{
    uint64_t *failing_step = keel_ctx_user(ctx);
    if (keel_clock_read(ctx).steps == *failing_step) {
        *failing_step = UINT64_MAX;
        keel_ctx_fail(ctx, "flat tyre");
    }
}

TEST(a_step_that_runs_again_has_the_same_systems_due)
{
    static journal before, after, in_set, alone;
    for (uint64_t step = 0; step < 4; step++) {
        uint64_t failing_step = step;
        before = after = in_set = alone = (journal){0};
        keel_world *world = keel_world_create(NULL);
        keel_driver_desc driver = {.step = keel_workload_create(world, "step")};
        keel_system_add(driver.step, "before", note_turn,
                        KEEL_DESC(keel_system_desc, .user = &before, .when.every = 3));
        keel_system_add(driver.step, "in set", note_turn,
                        KEEL_DESC(keel_system_desc, .user = &in_set, .when.every = 2,
                                  .labels = KEEL_LABELS("slow")));
        KEEL_SYSTEM_SET(driver.step, "slow", .when.every = 2);
        keel_system_add(driver.step, "alone", note_turn,
                        KEEL_DESC(keel_system_desc, .user = &alone, .when.once = true));
        KEEL_SYSTEM(driver.step, fail_first_try, .user = &failing_step, .exclusive = true);
        keel_system_add(driver.step, "after", note_turn,
                        KEEL_DESC(keel_system_desc, .user = &after, .when.every = 3));
        CHECK_FAILS(keel_driver_run_until(world, &driver, 9), KEEL_ERROR_SYSTEM, "flat tyre");
        CHECK_OK(keel_driver_run_until(world, &driver, 9));
        CHECK_TEXT(before.text, step == 0 ? "0 0 3 6 " : step == 3 ? "0 3 3 6 " : "0 3 6 ");
        CHECK_TEXT(in_set.text, step == 0 ? "0 0 4 8 " : "0 4 8 ");
        CHECK_TEXT(after.text, "0 3 6 ");
        CHECK_TEXT(alone.text, "0 ");
        keel_world_destroy(world);
    }
}
