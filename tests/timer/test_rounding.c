/* Timers whose times are whole numbers of steps only to rounding. */
#include "tests/loop/fixture.h"

#include <math.h>

static const keel_entity nobody = {0};

/* A Note's number is the step, from 1, that it is meant for. */
typedef struct trial {
    keel_world *world;
    keel_driver_desc driver;
    double step_time, delay;
    int steps; /* In the delay. */
    int received, misplaced;
} trial;

static int step_under_way(keel_ctx *ctx)
{
    return (int)keel_clock_read(ctx).steps + 1;
}

static void check_clock(keel_ctx *ctx)
{
    trial *test = keel_ctx_user(ctx);
    test->misplaced += keel_clock_time(ctx) != step_under_way(ctx) * test->step_time;
}

static void receive(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity;
    trial *test = user;
    test->received++;
    test->misplaced += ((const Note *)event)->number != step_under_way(world);
}

/* Runs 3,000 steps of several lengths, each with a delay that is a whole number of them. */
static void try_lengths(keel_timer_fn handler, void (*set_up)(trial *test), bool at_each_step)
{
    static const trial lengths[] = {{.step_time = 0.1, .delay = 0.1, .steps = 1},
                                    {.step_time = 0.1, .delay = 0.3, .steps = 3},
                                    {.step_time = 0.3, .delay = 0.9, .steps = 3},
                                    {.step_time = 0.7, .delay = 4.2, .steps = 6},
                                    {.step_time = 1.0 / 60, .delay = 0.5, .steps = 30}};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        trial test = lengths[i];
        test.world = keel_world_create(NULL);
        test.driver.step = keel_workload_create(test.world, "step");
        test.driver.step_time = test.step_time;
        KEEL_SYSTEM(test.driver.step, check_clock, .user = &test);
        keel_timer_set_handler(test.world, KEEL_TYPE(Note), handler, &test);
        set_up(&test);
        CHECK_OK(keel_driver_run_steps(test.world, &test.driver, 3000));
        CHECK_EQUAL(test.received, at_each_step ? 3000 - test.steps : 3000 / test.steps);
        CHECK_EQUAL(test.misplaced, 0);
        keel_world_destroy(test.world);
    }
}

static void post_in_step(keel_ctx *ctx)
{
    const trial *test = keel_ctx_user(ctx);
    KEEL_AFTER(ctx, nobody, test->delay, Note, .number = step_under_way(ctx) + test->steps);
}

static void add_poster(trial *test)
{
    KEEL_SYSTEM(test->driver.step, post_in_step, .user = test, .commands = true);
}

TEST(a_delay_of_whole_steps_takes_that_many_from_any_step)
{
    try_lengths(receive, add_poster, true);
}

static void post_all(trial *test)
{
    for (int i = 1; i * test->steps <= 3000; i++)
        keel_timer_post_at(test->world, nobody, i * test->delay,
                           KEEL_VALUE(Note, .number = i * test->steps));
}

TEST(times_posted_before_the_first_step_land_in_their_steps)
{
    try_lengths(receive, post_all, false);
}

static void receive_and_post(keel_world *world, keel_entity entity, const void *event, void *user)
{
    const trial *test = user;
    receive(world, entity, event, user);
    KEEL_AFTER(world, nobody, test->delay, Note, .number = step_under_way(world) + test->steps);
}

static void post_first(trial *test)
{
    KEEL_AFTER(test->world, nobody, test->delay, Note, .number = test->steps);
}

TEST(a_chain_of_timers_gathers_no_error)
{
    try_lengths(receive_and_post, post_first, false);
}

static void receive_beat(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event;
    const trial *test = user;
    receive(world, entity, &(Note){.number = (test->received + 1) * test->steps}, user);
}

static void post_periodic(trial *test)
{
    KEEL_EVERY(test->world, nobody, test->delay, Note);
}

TEST(a_period_of_whole_steps_keeps_to_them)
{
    try_lengths(receive_beat, post_periodic, false);
}

static void mark(keel_ctx *ctx)
{
    journal_add(keel_ctx_user(ctx), "| ");
}

TEST(the_timers_of_one_step_are_one_instant_and_fire_in_posting_order)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_driver_desc driver = {.step = keel_workload_create(world, "step"),
                               .step_time = 0.1,
                               .instant = keel_workload_create(world, "instant")};
    KEEL_SYSTEM(driver.instant, mark, .user = &log);
    KEEL_AFTER(world, nobody, 0.3, Note, .number = 1);
    CHECK_OK(keel_driver_run_steps(world, &driver, 1));
    KEEL_AFTER(world, nobody, 0.2, Note, .number = 2);
    keel_timer_post_at(world, nobody, 0.3, KEEL_VALUE(Note, .number = 3));
    CHECK_OK(keel_driver_run_steps(world, &driver, 2));
    CHECK_TEXT(log.text, "1@0.3 2@0.3 3@0.3 | ");
    keel_world_destroy(world);
}

TEST(the_end_of_a_drive_and_the_present_allow_for_rounding)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    KEEL_EVERY(world, nobody, 0.1, Note, .number = 1);
    KEEL_AFTER(world, nobody, 0.3 + 1e-12, Note, .number = 3);
    CHECK_OK(keel_driver_run_until(world, NULL, 0.3));
    CHECK(keel_timer_post_at(world, nobody, 0.3, KEEL_VALUE(Note, .number = 2)).bits[0]);
    CHECK_OK(keel_driver_run_until(world, NULL, 0.3));
    CHECK_TEXT(log.text, "1@0.1 1@0.2 1@0.3 2@0.3 ");
    CHECK(keel_clock_time(world) == 3 * 0.1);
    keel_world_destroy(world);
}

TEST(a_step_that_the_clock_has_passed_only_by_rounding_still_runs)
{
    keel_world *world = keel_world_create(NULL);
    keel_driver_desc driver = {.step = keel_workload_create(world, "step"), .step_time = 0.3};
    CHECK_OK(keel_driver_run_steps(world, &driver, 2));
    CHECK_OK(keel_driver_run_until(world, NULL, 0.9));
    CHECK_OK(keel_driver_run_steps(world, &driver, 1));
    CHECK(keel_clock_time(world) == 0.9);
    keel_world_destroy(world);
}
