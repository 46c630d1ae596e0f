/* Timers posted on a world and from handlers. */
#include "base/error.h"
#include "tests/loop/fixture.h"

#include <math.h>

KEEL_SIGNAL(Tick);
typedef int Flash;
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_LOCAL, Flash);
typedef int Stored;
KEEL_COMPONENT(Stored);
typedef struct Wide {
    _Alignas(256) double values[40];
} Wide;
KEEL_EVENT(Wide, values);

static const keel_entity nobody = {0};

TEST(timers_fire_in_time_order_and_ties_in_posting_order)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    const double times[] = {2, 0.5, 2, -0.0, 2, INFINITY, 1e300};
    for (int i = 0; i < 7; i++)
        CHECK(keel_timer_post_at(world, nobody, times[i], KEEL_VALUE(Note, .number = i)).bits[0]);
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    CHECK_TEXT(log.text, "3@0 1@0.5 0@2 2@2 4@2 ");
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK(keel_clock_time(world) == 1e300);
    CHECK_EQUAL(keel_clock_read(world).firings, 6);
    CHECK_EQUAL(keel_timer_count(world), 1);
    keel_world_destroy(world);
}

static void check_beat(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity, (void)event;
    *(int *)user += keel_clock_time(world) != (double)keel_clock_read(world).firings * 0.1;
}

TEST(a_periodic_timer_does_not_drift)
{
    keel_world *world = keel_world_create(NULL);
    int off_beat = 0;
    keel_timer_set_handler(world, KEEL_TYPE(Tick), check_beat, &off_beat);
    keel_timer timer = KEEL_EVERY(world, nobody, 0.1, Tick);
    CHECK_OK(keel_driver_run_until(world, NULL, 10000));
    CHECK_EQUAL(keel_clock_read(world).firings, 100000);
    CHECK_EQUAL(off_beat, 0);
    double due = 0;
    CHECK_OK(keel_timer_due(world, timer, &due));
    CHECK(due == 100001 * 0.1);
    keel_world_destroy(world);
}

TEST(a_cancelled_timer_never_fires_and_its_handle_reaches_no_other)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_timer fired = KEEL_AFTER(world, nobody, 1, Note, .number = 1);
    keel_timer cancelled = KEEL_AFTER(world, nobody, 2, Note, .number = 2);
    keel_timer periodic =
        keel_timer_post_periodic(world, nobody, 0.5, 2, KEEL_VALUE(Note, .number = 3));
    CHECK_OK(keel_timer_cancel(world, cancelled));
    CHECK_FAILS(keel_timer_due(world, cancelled, NULL), KEEL_ERROR_MISSING, "cancelled");
    CHECK_OK(keel_driver_run_until(world, NULL, 3));
    KEEL_AFTER(world, nobody, 1, Note, .number = 4);
    KEEL_AFTER(world, nobody, 2, Note, .number = 5);
    const keel_timer ended[] = {fired, cancelled, periodic, {{0}}};
    for (int i = 0; i < 4; i++)
        CHECK_OK(keel_timer_cancel(world, ended[i]));
    CHECK_EQUAL(keel_timer_count(world), 2);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "3@0.5 1@1 3@2.5 4@4 5@5 ");
    keel_world_destroy(world);
}

TEST(a_timer_on_a_despawned_entity_fires_neither_for_it_nor_for_its_successor)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_entity gone = KEEL_SPAWN(world);
    keel_timer timer = KEEL_EVERY(world, gone, 2, Note, .number = 1);
    KEEL_AFTER(world, gone, 50, Note, .number = 2);
    CHECK_OK(keel_driver_run_until(world, NULL, 3));
    CHECK_OK(keel_entity_despawn(world, gone));
    keel_entity successor = KEEL_SPAWN(world);
    CHECK_FAILS(keel_timer_due(world, timer, NULL), KEEL_ERROR_MISSING, "entity");
    CHECK_NULL_FAILS(KEEL_AFTER(world, gone, 1, Note).bits[0], KEEL_ERROR_ENTITY, "dead");
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK(keel_clock_time(world) == 3);
    KEEL_AFTER(world, successor, 60, Note, .number = 4);
    KEEL_AFTER(world, successor, 1, Note, .number = 3);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "1@2 3@4 4@63 ");
    keel_world_destroy(world);
}

TEST(cancelled_and_orphaned_timers_do_not_pile_up)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = keel_world_create(&(keel_world_desc){.allocator = &memory.allocator});
    long calls = 0;
    for (int turn = 0; turn < 40000; turn++) {
        keel_entity entity = KEEL_SPAWN(world);
        keel_timer timer = KEEL_AFTER(world, entity, 1e9 + turn, Tick);
        if (turn / 3000 % 2)
            keel_timer_cancel(world, timer);
        keel_entity_despawn(world, entity);
        if (turn == 20000)
            calls = memory.calls;
    }
    CHECK_EQUAL(memory.calls, calls);
    CHECK(memory.bytes < 1 << 19);
    keel_world_destroy(world);
}

static void breed(keel_world *world, keel_entity entity, const void *event, void *user)
{
    const Wide *wide = event;
    Wide next = *wide;
    next.values[39]--;
    for (int i = 0; i < 3 && next.values[39] > 0; i++)
        keel_timer_post(world, entity, i, KEEL_VALUE_AT(Wide, &next));
    *(int *)user +=
        (uintptr_t)event % _Alignof(Wide) == 0 && wide->values[39] == next.values[39] + 1;
}

TEST(a_handler_keeps_its_aligned_event_while_it_posts_more)
{
    keel_world *world = keel_world_create(NULL);
    int intact = 0;
    keel_timer_set_handler(world, KEEL_TYPE(Wide), breed, &intact);
    KEEL_AFTER(world, nobody, 0, Wide, .values[39] = 5);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_EQUAL(intact, 1 + 3 + 9 + 27 + 81);
    keel_world_destroy(world);
}

static void replace(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event;
    keel_command_despawn(world, entity);
    keel_entity child = KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Stored, 1));
    KEEL_AFTER(world, child, 0, Note, .number = 7);
    keel_timer_cancel(world, KEEL_AFTER(world, child, 0, Note, .number = 8));
    ++*(int *)user;
}

TEST(a_handlers_commands_apply_before_the_next_firing)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    int calls = 0;
    keel_timer_set_handler(world, KEEL_TYPE(Tick), replace, &calls);
    keel_entity entity = KEEL_SPAWN(world);
    KEEL_AFTER(world, entity, 1, Tick);
    KEEL_AFTER(world, entity, 1, Tick);
    CHECK_OK(keel_driver_run_until(world, NULL, 1));
    CHECK_EQUAL(calls, 1);
    CHECK_TEXT(log.text, "7@1 ");
    keel_world_destroy(world);
}

TEST(a_timer_without_a_value_carries_the_default)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    KEEL_AFTER(world, nobody, 1, Note);
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Note, .number = 9)));
    KEEL_AFTER(world, nobody, 2, Note);
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    CHECK_TEXT(log.text, "0@1 9@2 ");
    keel_world_destroy(world);
}

static void forget(void *user, void *value)
{
    (void)user, (void)value;
}

TEST(bad_posts_are_refused_and_post_nothing)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_driver_run_until(world, NULL, 5));
    keel_value tick = KEEL_VALUE(Tick);
    CHECK_NULL_FAILS(keel_timer_post(NULL, nobody, 1, tick).bits[0], KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, -1, tick).bits[0], KEEL_ERROR_ARGUMENT,
                     "delay");
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, NAN, tick).bits[0], KEEL_ERROR_ARGUMENT,
                     "delay");
    CHECK_NULL_FAILS(keel_timer_post_at(world, nobody, 4, tick).bits[0], KEEL_ERROR_ARGUMENT,
                     "clock is at 5");
    const double periods[] = {0, -1, NAN, INFINITY, 1e-30};
    for (int i = 0; i < 5; i++)
        CHECK_NULL_FAILS(keel_timer_post_periodic(world, nobody, 0, periods[i], tick).bits[0],
                         KEEL_ERROR_ARGUMENT, "period");
    CHECK_NULL_FAILS(KEEL_AFTER(world, nobody, 1, Stored).bits[0], KEEL_ERROR_TYPE, "Stored");
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, 1, (keel_value){0}).bits[0],
                     KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_timer_set_handler(world, KEEL_TYPE(Stored), NULL, NULL), KEEL_ERROR_TYPE,
                "Stored");
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Note), &(keel_hooks_desc){.destroy = forget}));
    CHECK_NULL_FAILS(KEEL_AFTER(world, nobody, 1, Note).bits[0], KEEL_ERROR_TYPE, "destroy hook");
    CHECK_EQUAL(keel_timer_count(world), 0);
    CHECK_EQUAL(keel_timer_count(NULL), 0);
    CHECK(keel_clock_time(NULL) == 0 && keel_clock_read(NULL).steps == 0);
    keel_world_destroy(world);
}

static keel_status post_and_cancel(keel_world *world)
{
    for (size_t i = 0; i < 100; i++) {
        size_t before = keel_timer_count(world);
        keel_timer timer = KEEL_AFTER(world, nobody, (double)i, Note);
        CHECK_EQUAL(keel_timer_count(world), before + (timer.bits[0] != 0));
        if (!timer.bits[0])
            return keel_error_status();
        if (i % 10 == 9)
            KEEL_TRY(keel_timer_cancel(world, timer));
    }
    return KEEL_OK;
}

static keel_status with_timers(const keel_allocator *allocator)
{
    keel_world *world = keel_world_create(&(keel_world_desc){.allocator = allocator});
    if (!world)
        return keel_error_status();
    keel_status status = post_and_cancel(world);
    size_t waiting = keel_timer_count(world);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_EQUAL(keel_clock_read(world).firings, waiting);
    keel_world_destroy(world);
    return status;
}

TEST(a_failed_allocation_loses_no_timer)
{
    fail_each_allocation(with_timers);
}

static void count_ticks(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) += keel_event_read(ctx, KEEL_TYPE(Tick)).count;
}

TEST(a_strict_world_keeps_a_timer_until_something_would_receive_it)
{
    for (int strict = 0; strict < 2; strict++) {
        journal log = {0};
        keel_world *world = noting_world(&log, KEEL_DESC(keel_world_desc, .strict = strict));
        keel_driver_desc driver = {.step = keel_workload_create(world, "step")};
        KEEL_AFTER(world, nobody, 0.25, Note, .number = 1);
        KEEL_AFTER(world, nobody, 0.5, Tick);
        if (strict)
            CHECK_FAILS(keel_driver_run_steps(world, &driver, 1), KEEL_ERROR_MISSING,
                        "timer 'Tick' at time 0.5: nothing would receive it");
        else
            CHECK_OK(keel_driver_run_steps(world, &driver, 1));
        size_t ticks = 0;
        KEEL_SYSTEM(driver.step, count_ticks, .user = &ticks, .uses = KEEL_USES(KEEL_READS(Tick)));
        CHECK_OK(keel_driver_run_steps(world, &driver, 1));
        CHECK_EQUAL(ticks, strict);
        CHECK_TEXT(log.text, "1@0.25 ");
        keel_world_destroy(world);
    }
}

TEST(a_strict_clone_keeps_a_timer_until_its_reader_is_added_again)
{
    keel_world *world = KEEL_WORLD();
    size_t ticks = 0;
    KEEL_SYSTEM(keel_workload_create(world, "step"), count_ticks, .user = &ticks,
                .uses = KEEL_USES(KEEL_READS(Tick)));
    KEEL_AFTER(world, nobody, 0.5, Tick);
    keel_world *clone = keel_world_clone(world, NULL);
    keel_driver_desc driver = {.step = keel_workload_create(clone, "step")};
    CHECK_FAILS(keel_driver_run_steps(clone, &driver, 1), KEEL_ERROR_MISSING,
                "call keel_timer_set_handler() or add a system");
    KEEL_SYSTEM(driver.step, count_ticks, .user = &ticks, .uses = KEEL_USES(KEEL_READS(Tick)));
    CHECK_OK(keel_driver_run_steps(clone, &driver, 1));
    CHECK_EQUAL(ticks, 1);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}

TEST(a_local_reader_does_not_decide_whether_a_strict_timer_fires)
{
    for (int client = 0; client < 2; client++) {
        keel_world *world = KEEL_WORLD();
        const keel_use *uses = KEEL_USES(KEEL_READS(Tick), KEEL_READS(Flash));
        keel_cursor *screen = client ? keel_cursor_create_local(world, "screen", uses) : NULL;
        KEEL_AFTER(world, nobody, 1, Flash, 7);
        KEEL_AFTER(world, nobody, 2, Tick);
        CHECK_FAILS(keel_driver_run_until(world, NULL, 2), KEEL_ERROR_MISSING,
                    "timer 'Tick' at time 2: nothing would receive it");
        CHECK_EQUAL(keel_clock_read(world).firings, 1);
        if (client) {
            keel_ctx *ctx = keel_cursor_open(screen);
            CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Flash)).count, 1);
            CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Tick)).count, 0);
            CHECK_OK(keel_cursor_close(screen));
        }
        keel_world_destroy(world);
    }
}

typedef double Dose;
KEEL_EVENT(Dose);

TEST(a_channel_with_room_refuses_what_a_new_one_does)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity dead = KEEL_SPAWN(world, KEEL_VALUE(Stored));
    CHECK_OK(keel_entity_despawn(world, dead));
    CHECK(KEEL_AFTER(world, nobody, 1, Dose, 1).bits[0]);
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    keel_value dose = KEEL_VALUE(Dose, 1);
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, -1, dose).bits[0], KEEL_ERROR_ARGUMENT,
                     "delay");
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, NAN, dose).bits[0], KEEL_ERROR_ARGUMENT,
                     "delay");
    CHECK_NULL_FAILS(keel_timer_post_at(world, nobody, 1, dose).bits[0], KEEL_ERROR_ARGUMENT,
                     "clock");
    CHECK_NULL_FAILS(keel_timer_post_at(world, nobody, NAN, dose).bits[0], KEEL_ERROR_ARGUMENT,
                     "clock");
    CHECK(!keel_timer_post(world, dead, 1, dose).bits[0]);
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Dose), &(keel_hooks_desc){.destroy = forget}));
    CHECK_NULL_FAILS(keel_timer_post(world, nobody, 1, dose).bits[0], KEEL_ERROR_TYPE,
                     "destroy hook");
    CHECK_EQUAL(keel_timer_count(world), 0);
    keel_world_destroy(world);
}
