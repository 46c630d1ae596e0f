/* Phases, passive timers, and a clock that starts anywhere. */
#include "tests/faults/tape.h"
#include "tests/loop/fixture.h"

#include <math.h>

KEEL_SIGNAL(Echo);
KEEL_SIGNAL(Beat);

#define NOTE(number_) .event = KEEL_VALUE(Note, .number = (number_))
#define FIRST .phase = KEEL_PHASE_FIRST
#define LAST .phase = KEEL_PHASE_LAST

static void echo(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity, (void)event, (void)user;
    KEEL_TIMER(world, NOTE(7));
    KEEL_TIMER(world, NOTE(8), FIRST);
}

TEST(ties_go_by_phase_and_then_by_posting_and_the_last_phase_follows_what_the_instant_posts)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Echo), echo, NULL);
    KEEL_TIMER(world, NOTE(1), .delay = 2, LAST, .passive = true);
    KEEL_TIMER(world, .event = KEEL_VALUE(Echo), .delay = 2, LAST);
    KEEL_TIMER(world, NOTE(2), .at = KEEL_AT(2), LAST);
    KEEL_AFTER(world, KEEL_NO_ENTITY, 2, Echo);
    KEEL_TIMER(world, NOTE(3), .delay = 2, .passive = true);
    KEEL_TIMER(world, NOTE(4), .delay = 2);
    KEEL_TIMER(world, NOTE(5), .delay = 2, FIRST);
    KEEL_TIMER(world, NOTE(6), .delay = 1, LAST);
    keel_timer_cancel(world, KEEL_TIMER(world, NOTE(9), .delay = 2, FIRST));
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    CHECK_TEXT(log.text, "6@1 5@2 8@2 3@2 4@2 7@2 1@2 8@2 7@2 2@2 ");
    keel_world_destroy(world);
}

typedef struct rounds {
    double clock;
    int firings, wrong;
} rounds;

static void expect_in_turn(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity;
    rounds *seen = user;
    seen->wrong += ((const Note *)event)->number != seen->firings++ % 3;
    seen->wrong += keel_clock_time(world) < seen->clock;
    seen->clock = keel_clock_time(world);
}

static void do_nothing(keel_ctx *ctx)
{
    (void)ctx;
}

/* Multiples of 0.1 round to either side of the tenths. A restore must take the states between. */
static void check_tenths(int from, int periodic, bool stepped)
{
    rounds seen = {.clock = -INFINITY};
    keel_world *world = keel_world_create(NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Note), expect_in_turn, &seen);
    CHECK_OK(keel_clock_start(world, from / 10.0));
    for (int number = 2; number >= 0; number--) {
        keel_phase phase = (keel_phase)(number - 1);
        if (number == periodic)
            KEEL_TIMER(world, NOTE(number), .delay = 0.1, .period = 0.1, .phase = phase);
        for (int i = 1; number != periodic && i <= 60; i++)
            KEEL_TIMER(world, NOTE(number), .at = KEEL_AT((from + i) / 10.0), .phase = phase);
    }
    keel_driver_desc driver = {.step = stepped ? keel_workload_create(world, "step") : NULL,
                               .step_time = 0.1};
    if (stepped)
        KEEL_SYSTEM(driver.step, do_nothing);
    for (int i = 1; i <= 60; i++) {
        CHECK_OK(keel_driver_run_until(world, &driver, (from + i) / 10.0));
        CHECK_EQUAL(seen.firings, 3 * i);
        CHECK_EQUAL(keel_clock_read(world).steps, stepped ? i : 0);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        CHECK_OK(keel_snapshot_restore(snapshot, world));
    }
    CHECK_EQUAL(seen.wrong, 0);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(phases_order_times_that_are_equal_only_to_rounding_on_both_sides_of_zero)
{
    const int starts[] = {0, -3, -47, -1000, 20200};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        for (int kind = 0; kind < 6; kind++)
            check_tenths(starts[i], kind % 3, kind >= 3);
}

static bool has_fired(void *user, keel_world *world)
{
    return keel_clock_read(world).firings == *(uint64_t *)user;
}

TEST(a_snapshot_holds_a_last_timer_that_the_clock_has_passed_by_a_rounding)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    KEEL_TIMER(world, NOTE(1), .delay = 0.3, LAST);
    KEEL_TIMER(world, NOTE(2), .delay = 3 * 0.1);
    CHECK_OK(keel_driver_run_until(
        world, &(keel_driver_desc){.done = has_fired, .user = &(uint64_t){1}}, 1));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "2@0.3 1@0.3 ");
    CHECK(keel_clock_time(world) == 3 * 0.1);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

static void post_from_step(keel_ctx *ctx)
{
    journal_add(keel_ctx_user(ctx), "step ");
    KEEL_TIMER(ctx, NOTE(5), LAST);
    KEEL_TIMER(ctx, NOTE(4));
}

static void note_instant(keel_ctx *ctx)
{
    journal_add(keel_ctx_user(ctx), "| ");
}

TEST(the_last_phase_follows_the_step_and_the_instant_workload_follows_each_phase)
{
    for (uint64_t at_once = 1; at_once <= 2; at_once++) {
        journal log = {0};
        keel_world *world = noting_world(&log, NULL);
        keel_driver_desc driver = {.step = keel_workload_create(world, "step"),
                                   .instant = keel_workload_create(world, "instant")};
        KEEL_SYSTEM(driver.step, post_from_step, .commands = true, .user = &log, .range = 1);
        KEEL_SYSTEM(driver.instant, note_instant, .user = &log);
        KEEL_TIMER(world, NOTE(3), .period = 1, LAST, .passive = true);
        KEEL_TIMER(world, NOTE(2), .delay = 1);
        KEEL_TIMER(world, NOTE(1), .delay = 1, FIRST);
        for (uint64_t steps = 0; steps < 2; steps += at_once)
            CHECK_OK(keel_driver_run_steps(world, &driver, at_once));
        CHECK_TEXT(log.text, "3@0 | 1@1 | 2@1 | step 4@1 | 3@1 5@1 | step 4@2 | 3@2 5@2 | ");
        keel_world_destroy(world);
    }
}

TEST(a_drive_with_no_end_stops_when_only_passive_timers_can_fire)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_entity gone = KEEL_SPAWN(world);
    KEEL_TIMER(world, NOTE(1), .period = 1, LAST, .passive = true);
    KEEL_TIMER(world, NOTE(2), .delay = 2.5, .passive = true);
    KEEL_TIMER(world, NOTE(3), .delay = 2, FIRST);
    KEEL_TIMER(world, NOTE(9), .delay = 50, .entity = gone);
    KEEL_TIMER(world, NOTE(9), .delay = INFINITY);
    keel_timer_cancel(world, KEEL_TIMER(world, NOTE(9), .delay = 60));
    keel_entity_despawn(world, gone);
    for (int again = 0; again < 2; again++) {
        CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
        CHECK_TEXT(log.text, "1@0 1@1 3@2 1@2 ");
        CHECK(keel_clock_time(world) == 2);
    }
    CHECK_OK(keel_driver_run_until(world, NULL, 3));
    KEEL_TIMER(world, NOTE(4), .delay = 1.5, LAST);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "1@0 1@1 3@2 1@2 2@2.5 1@3 1@4 4@4.5 ");
    keel_world_destroy(world);
}

TEST(a_passive_timer_a_rounding_after_the_last_active_one_fires)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    KEEL_TIMER(world, NOTE(1), .delay = 0.1, .period = 0.1, .passive = true);
    KEEL_TIMER(world, NOTE(2), .delay = 0.3);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "1@0.1 1@0.2 2@0.3 1@0.3 ");
    CHECK(keel_clock_time(world) == 0.3);
    keel_world_destroy(world);
}

static void despawn(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    keel_entity_despawn(world, entity);
}

TEST(a_drive_goes_on_until_the_last_of_many_active_timers_is_orphaned)
{
    keel_world *world = keel_world_create(NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Beat), despawn, NULL);
    for (int i = 1; i <= 2000; i++) {
        keel_entity entity = KEEL_SPAWN(world);
        KEEL_TIMER(world, .event = KEEL_VALUE(Beat), .entity = entity, .delay = i, .passive = true);
        if (i <= 1500 && i % 3 == 0)
            KEEL_AFTER(world, entity, 1e6 - i, Echo);
    }
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK(keel_clock_time(world) == 1500);
    CHECK_EQUAL(keel_entity_count(world), 500);
    keel_world_destroy(world);
}

static void post_around_zero(keel_world *world)
{
    CHECK_OK(keel_clock_start(world, -1e300));
    const double times[] = {1, -0.0, -5e-324, -1e299, 0, -2e286, 5e-324};
    for (int i = 0; i < 7; i++)
        KEEL_TIMER(world, NOTE(i), .at = &times[i]);
}

TEST(times_below_zero_sort_and_both_zeros_are_one)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    post_around_zero(world);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "3@-1e+299 5@-2e+286 2@-4.94066e-324 1@0 4@0 6@4.94066e-324 0@1 ");
    keel_world_destroy(world);
    for (int from = -1; from <= 0; from++) {
        world = keel_world_create(NULL);
        CHECK_OK(keel_clock_start(world, from ? from : -0.0));
        CHECK_OK(keel_driver_run_until(world, NULL, -0.0));
        CHECK(keel_clock_time(world) == 0 && !signbit(keel_clock_time(world)));
        keel_world_destroy(world);
    }
}

TEST(the_hash_tells_phases_passivity_and_signs_apart)
{
    uint64_t hashes[6];
    for (int i = 0; i < 6; i++) {
        keel_world *world = keel_world_create(NULL);
        CHECK_OK(keel_clock_start(world, i == 5 ? -3 : -2));
        KEEL_TIMER(world, NOTE(1), .at = KEEL_AT(i == 4 ? -1 : 1), .passive = i == 3,
                   .phase = i < 3 ? (keel_phase)(i - 1) : KEEL_PHASE_NORMAL);
        CHECK_OK(keel_world_hash(world, &hashes[i]));
        for (int k = 0; k < i; k++)
            CHECK(hashes[k] != hashes[i]);
        keel_world_destroy(world);
    }
}

static keel_status save_trim_and_load(const keel_allocator *allocator)
{
    static tape file;
    journal log = {0};
    keel_world_desc desc = {.allocator = allocator};
    keel_world *world = keel_world_create(&desc);
    if (!world)
        return keel_error_status();
    keel_clock_start(world, -0.3);
    keel_timer_cancel(world, KEEL_TIMER(world, NOTE(9), FIRST));
    KEEL_TIMER(world, NOTE(1), .delay = 0.1, .period = 0.1, LAST, .passive = true);
    KEEL_TIMER(world, NOTE(2), .at = KEEL_AT(0));
    KEEL_TIMER(world, NOTE(3), .at = KEEL_AT(0), FIRST);
    keel_status status = keel_ctx_status(world);
    status = status != KEEL_OK ? status : keel_world_trim(world);
    status = status != KEEL_OK ? status : keel_world_write(world, tape_write, tape_erase(&file));
    keel_world_destroy(world);
    if (status != KEEL_OK)
        return status;
    world = noting_world(&log, NULL);
    CHECK_OK(keel_world_read(world, tape_read, &file, NULL));
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "1@-0.2 1@-0.1 3@0 2@0 1@0 ");
    return keel_world_destroy(world);
}

TEST(a_file_keeps_phases_passivity_and_the_rounding_of_a_start_below_zero)
{
    fail_each_allocation(save_trim_and_load);
}

TEST(a_clock_in_use_cannot_start_again_and_its_past_is_refused)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_clock_start(world, 5));
    CHECK_OK(keel_clock_start(world, -5));
    CHECK_NULL_FAILS(KEEL_TIMER(world, NOTE(1), .at = KEEL_AT(-6)).bits[0], KEEL_ERROR_ARGUMENT,
                     "the clock is at -5");
    CHECK_NULL_FAILS(KEEL_TIMER(world, NOTE(1), .at = KEEL_AT(-INFINITY)).bits[0],
                     KEEL_ERROR_ARGUMENT, "the clock is at -5");
    CHECK_FAILS(keel_driver_run_until(world, NULL, -6), KEEL_ERROR_ARGUMENT, "clock is at -5");
    CHECK_FAILS(keel_driver_run_until(world, NULL, -INFINITY), KEEL_ERROR_ARGUMENT, "-inf");
    KEEL_TIMER(world, NOTE(1), .delay = 1);
    CHECK_FAILS(keel_clock_start(world, 0), KEEL_ERROR_BUSY, "before the first timer");
    CHECK(keel_clock_time(world) == -5);
    keel_world_destroy(world);
}
