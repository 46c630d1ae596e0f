/* Handlers of a property's changes, as the driver calls them. */
#include "tests/faults/tape.h"
#include "tests/loop/fixture.h"

#include <math.h>

typedef int Stage, Dosage, Ticket;
KEEL_COMPONENT(Stage);
KEEL_COMPONENT(Dosage);
KEEL_COMPONENT(Ticket);
typedef int Decade;

static Decade decade_of(const Stage *stage)
{
    return *stage / 10;
}

KEEL_DERIVED(Decade, decade_of, Stage);
KEEL_VIEW(Staged, KEEL_WRITE(Stage, stage));
KEEL_SIGNAL(Advance);

static int number_at(const void *value)
{
    return *(const int *)value;
}

#define NOTING(name)                                                                   \
    static void note_##name(keel_world *world, keel_entity entity, const void *before, \
                            const void *after, void *log)                              \
    {                                                                                  \
        (void)entity;                                                                  \
        journal_add(log, #name " %d>%d@%g ", number_at(before), number_at(after),      \
                    keel_clock_time(world));                                           \
    }
NOTING(stage)
NOTING(dosage)
NOTING(decade)

static void advance(keel_world *world, keel_entity entity, const void *event, void *log)
{
    (void)event;
    KEEL_SET(world, entity, Stage, 5);
    KEEL_SET(world, entity, Stage, 5);
    KEEL_SET(world, entity, Stage, 12);
    *KEEL_GET_MUTABLE(world, entity, Dosage) += 1;
    journal_add(log, "returned ");
}

static void note_and_dose(keel_world *world, keel_entity entity, const void *before,
                          const void *after, void *log)
{
    KEEL_COMMAND_SET(world, entity, Dosage, 100 + number_at(after));
    note_stage(world, entity, before, after, log);
}

TEST(changes_are_handled_by_name_once_their_maker_has_returned_and_before_the_next_timer)
{
    journal log = {0};
    keel_world *world = noting_world(&log, KEEL_WORLD_DESC());
    CHECK_OK(keel_change_set_handler(world, KEEL_TYPE(Stage), note_and_dose, &log));
    CHECK_OK(keel_change_set_handler(world, KEEL_TYPE(Decade), note_decade, &log));
    CHECK_OK(keel_change_set_handler(world, KEEL_TYPE(Dosage), note_dosage, &log));
    keel_timer_set_handler(world, KEEL_TYPE(Advance), advance, &log);
    keel_entity patient = KEEL_SPAWN(world, KEEL_VALUE(Stage), KEEL_VALUE(Dosage));
    KEEL_AFTER(world, patient, 2.5, Advance);
    KEEL_AFTER(world, patient, 2.5, Note, .number = 1);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY));
    CHECK_TEXT(log.text, "returned decade 0>1@2.5 dosage 0>1@2.5 stage 0>5@2.5 dosage 1>105@2.5 "
                         "stage 5>12@2.5 dosage 105>112@2.5 1@2.5 ");
    keel_world_destroy(world);
}

static void raise_stages(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Staged, row, i)
        row.stage[i]++;
}

static bool raise_once(void *patient, keel_world *world)
{
    if (*KEEL_GET(world, *(keel_entity *)patient, Stage) == 2)
        KEEL_SET(world, *(keel_entity *)patient, Stage, 7);
    return false;
}

TEST(the_changes_of_steps_instants_and_callbacks_come_before_the_last_phase)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_entity patient = KEEL_SPAWN(world, KEEL_VALUE(Stage));
    keel_driver_desc driver = {.step = keel_workload_create(world, "step"),
                               .instant = keel_workload_create(world, "instant"),
                               .done = raise_once,
                               .user = &patient};
    KEEL_SYSTEM(driver.step, raise_stages, .split = KEEL_VIEW_OF(Staged));
    KEEL_SYSTEM(driver.instant, raise_stages, .view = KEEL_VIEW_OF(Staged));
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_stage, &log);
    KEEL_TIMER(world, .event = KEEL_VALUE(Note, .number = 2), .delay = 1, .phase = KEEL_PHASE_LAST);
    KEEL_AFTER(world, patient, 1, Note, .number = 1);
    CHECK_OK(keel_driver_run_steps(world, &driver, 1));
    CHECK_TEXT(log.text, "1@1 stage 0>1@1 stage 1>2@1 stage 2>7@1 2@1 stage 7>8@1 ");
    keel_world_destroy(world);
}

static void trace(keel_world *world, keel_entity entity, const void *before, const void *after,
                  void *user)
{
    (void)world;
    uint64_t *sums = user;
    sums[0] = sums[0] * 31 + entity.bits;
    sums[1] += number_at(after) == number_at(before) + 1;
}

TEST(a_split_systems_changes_are_handled_in_one_order_on_any_number_of_threads)
{
    uint64_t sums[2][2] = {{0}};
    for (unsigned i = 0; i < 2; i++) {
        keel_world *world = KEEL_WORLD(.threads = 1 + 3 * i, .force_sharing = true);
        keel_entity_spawn_many(world, 1000, &KEEL_VALUE(Stage), 1, NULL);
        keel_driver_desc driver = {.step = keel_workload_create(world, "step")};
        KEEL_SYSTEM(driver.step, raise_stages, .split = KEEL_VIEW_OF(Staged), .grain = 64);
        keel_change_set_handler(world, KEEL_TYPE(Stage), trace, sums[i]);
        CHECK_OK(keel_driver_run_steps(world, &driver, 3));
        CHECK_EQUAL(sums[i][1], 3000);
        keel_world_destroy(world);
    }
    CHECK(sums[0][0] == sums[1][0]);
}

TEST(changes_outside_a_drive_wait_for_the_next_in_snapshots_and_clones_too)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_entity kept = KEEL_SPAWN(world, KEEL_VALUE(Stage, 9));
    keel_entity gone = KEEL_SPAWN(world, KEEL_VALUE(Stage));
    *KEEL_GET_MUTABLE(world, kept, Stage) = 0;
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_stage, &log);
    KEEL_SET(world, kept, Stage, 1);
    CHECK_OK(keel_driver_run_until(world, NULL, 1));
    KEEL_SET(world, gone, Stage, 8);
    keel_entity_despawn(world, gone);
    KEEL_SET(world, kept, Stage, 2);
    CHECK_OK(keel_world_flush(world));
    *KEEL_GET_MUTABLE(world, kept, Stage) = 3;
    CHECK_TEXT(log.text, "stage 0>1@0 ");
    CHECK_OK(keel_snapshot_take(snapshot, world));
    keel_world *clone = keel_world_clone(world, NULL);
    CHECK_OK(keel_change_set_handler(clone, KEEL_TYPE(Stage), note_stage, &log));
    for (int turn = 0; turn < 3; turn++) {
        log = (journal){0};
        CHECK_OK(keel_driver_run_until(turn == 2 ? clone : world, NULL, 5));
        CHECK_TEXT(log.text, "stage 1>2@1 stage 2>3@1 ");
        CHECK_OK(keel_snapshot_restore(snapshot, world));
    }
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}

TEST(the_changes_that_wait_in_a_file_follow_a_renamed_property)
{
    static tape file;
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    keel_change_set_handler(world, KEEL_TYPE(Dosage), note_dosage, &log);
    KEEL_SET(world, KEEL_SPAWN(world, KEEL_VALUE(Dosage, 4)), Dosage, 6);
    CHECK_OK(keel_world_write(world, tape_write, &file));
    keel_world_destroy(world);
    world = keel_world_create(NULL);
    const keel_upgrade_desc upgrade = {.renames = &(keel_rename){KEEL_TYPE(Stage), NULL, "Dosage"},
                                       .rename_count = 1};
    CHECK_OK(
        keel_world_read(world, tape_read, &file, KEEL_DESC(keel_load_desc, .upgrade = &upgrade)));
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_stage, &log);
    CHECK_OK(keel_driver_run_until(world, NULL, 0));
    CHECK_TEXT(log.text, "stage 4>6@0 ");
    keel_world_destroy(world);
}

static void climb(keel_world *world, keel_entity entity, const void *before, const void *after,
                  void *calls)
{
    KEEL_SET(world, entity, Stage, number_at(after) + 1);
    *(int *)calls += number_at(before) == *(int *)calls;
}

static bool stop_now_and_then(void *calls, keel_world *world, double share)
{
    (void)world, (void)share;
    return *(int *)calls % (4 * KEEL_PROGRESS_FIRINGS) != 0;
}

TEST(progress_can_stop_a_handler_that_never_settles_and_its_log_stays_small)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = KEEL_WORLD(.allocator = &memory.allocator);
    int calls = 0;
    keel_change_set_handler(world, KEEL_TYPE(Stage), climb, &calls);
    KEEL_SET(world, KEEL_SPAWN(world, KEEL_VALUE(Stage)), Stage, 1);
    keel_driver_desc driver = {.progress = stop_now_and_then, .user = &calls};
    CHECK_OK(keel_driver_run_until(world, &driver, 9));
    long allocations = memory.calls;
    CHECK_OK(keel_driver_run_until(world, &driver, 9));
    CHECK_EQUAL(calls, 8 * KEEL_PROGRESS_FIRINGS);
    CHECK_EQUAL(memory.calls, allocations);
    CHECK(keel_clock_time(world) == 0);
    keel_world_destroy(world);
}

static void fail_or_leave(keel_world *world, keel_entity entity, const void *before,
                          const void *after, void *log)
{
    if (number_at(after) == 2)
        keel_ctx_fail(world, "too high");
    if (number_at(after) == 3)
        keel_change_set_handler(world, KEEL_TYPE(Stage), NULL, NULL);
    note_stage(world, entity, before, after, log);
}

TEST(a_handler_can_fail_the_drive_or_remove_itself)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    keel_entity patient = KEEL_SPAWN(world, KEEL_VALUE(Stage));
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_dosage, &log);
    for (int stage = 1; stage <= 4; stage++)
        KEEL_SET(world, patient, Stage, stage);
    keel_change_set_handler(world, KEEL_TYPE(Stage), fail_or_leave, &log);
    CHECK_FAILS(keel_driver_run_until(world, NULL, 1), KEEL_ERROR_SYSTEM,
                "change of 'Stage' at time 0: ");
    CHECK_OK(keel_driver_run_until(world, NULL, 1));
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_stage, &log);
    KEEL_SET(world, patient, Stage, 5);
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    CHECK_TEXT(log.text, "stage 0>1@0 stage 1>2@0 stage 2>3@0 stage 4>5@1 ");
    keel_world_destroy(world);
}

TEST(a_cap_on_the_change_events_leaves_a_handler_the_latest)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    keel_entity patient = KEEL_SPAWN(world, KEEL_VALUE(Stage));
    keel_change_set_handler(world, KEEL_TYPE(Stage), note_stage, &log);
    CHECK_OK(keel_storage_set_log_cap(world, keel_change_type(KEEL_TYPE(Stage)), 1));
    for (int stage = 1; stage <= 6; stage++) {
        KEEL_SET(world, patient, Stage, stage);
        if (stage % 3 == 0)
            CHECK_OK(keel_driver_run_until(world, NULL, 0));
    }
    CHECK_TEXT(log.text, "stage 2>3@0 stage 5>6@0 ");
    keel_world_destroy(world);
}

static void tear_up(void *log, void *ticket)
{
    journal_add(log, "torn %d ", number_at(ticket));
}

static void flush_and_note(keel_world *world, keel_entity entity, const void *before,
                           const void *after, void *log)
{
    CHECK_OK(keel_world_flush(world));
    note_stage(world, entity, before, after, log);
}

TEST(an_old_value_with_a_destroy_hook_lasts_until_its_handler_has_returned)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    keel_storage_set_hooks(world, KEEL_TYPE(Ticket),
                           &(keel_hooks_desc){.destroy = tear_up, .user = &log});
    keel_change_set_handler(world, KEEL_TYPE(Ticket), flush_and_note, &log);
    KEEL_SET(world, KEEL_SPAWN(world, KEEL_VALUE(Ticket, 1)), Ticket, 2);
    CHECK_OK(keel_driver_run_until(world, NULL, 0));
    CHECK_TEXT(log.text, "stage 1>2@0 torn 1 ");
    keel_world_destroy(world);
}

static void raise_often(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    for (int stage = 1; stage <= 100; stage++)
        KEEL_SET(world, entity, Stage, stage);
}

static keel_status handle_many(const keel_allocator *allocator)
{
    uint64_t sums[2] = {0};
    keel_world *world = keel_world_create(&(keel_world_desc){.allocator = allocator});
    if (!world)
        return keel_error_status();
    keel_change_set_handler(world, KEEL_TYPE(Stage), trace, sums);
    keel_timer_set_handler(world, KEEL_TYPE(Advance), raise_often, NULL);
    KEEL_AFTER(world, KEEL_SPAWN(world, KEEL_VALUE(Stage)), 1, Advance);
    keel_status status = keel_ctx_status(world);
    status = status != KEEL_OK ? status : keel_driver_run_until(world, NULL, INFINITY);
    CHECK(status != KEEL_OK || sums[1] == 100);
    keel_world_destroy(world);
    return status;
}

TEST(a_change_that_is_lost_for_lack_of_memory_fails_the_drive)
{
    fail_each_allocation(handle_many);
}
