/* What a failing system leaves behind, which is the same on any number of threads. */
#include "scheduler/run/hooks.h"
#include "tests/plan/fixture.h"

static void grow_and_fail_in_two_slices(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WriteApples, chunk, i)
        chunk.apples[i]++;
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Pears, 1));
    size_t slice = keel_ctx_slice(ctx).index;
    if (slice == 3 || slice == 7)
        keel_ctx_fail(ctx, "slice %zu", slice);
}

static void plant_plum(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Plums, 1));
}

static void add_failing_frame(keel_workload *frame)
{
    keel_system_add(frame, "early", plant_plum, &(keel_system_desc){.commands = true});
    keel_workload_add_flush(frame);
    keel_system_add(
        frame, "grow", grow_and_fail_in_two_slices,
        &(keel_system_desc){.split = KEEL_VIEW_OF(WriteApples), .grain = 10, .commands = true});
    KEEL_SYSTEM(frame, give_up);
    ADD(frame, "child", .view = KEEL_VIEW_OF(ReadApples), .when.every = 1000);
    ADD(frame, "grandchild", .after = KEEL_LABELS("child"));
    keel_system_add(frame, "bystander", plant_plum, &(keel_system_desc){.commands = true});
    keel_workload_add_flush(frame);
    ADD(frame, "late", .user = NULL);
}

static uint64_t serial_hash; /* The first scene has one thread. */

static void check_failure(scene stage)
{
    spawn_apples(stage.world, 100, 0);
    add_failing_frame(stage.frame);
    for (int frame = 1; frame <= 30; frame++) {
        keel_world_run_hooks(stage.world)->mode = (keel_run_mode)(frame % 3);
        CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "'grow': slice 3");
        CHECK_EQUAL(outcome_of(stage.frame, "give_up"), KEEL_OUTCOME_FAILED);
        CHECK_EQUAL(outcome_of(stage.frame, "child"), KEEL_OUTCOME_BLOCKED);
        CHECK_EQUAL(outcome_of(stage.frame, "grandchild"), KEEL_OUTCOME_BLOCKED);
        CHECK_EQUAL(outcome_of(stage.frame, "bystander"), KEEL_OUTCOME_RAN);
        CHECK_EQUAL(outcome_of(stage.frame, "late"), KEEL_OUTCOME_BLOCKED);
        CHECK_EQUAL(keel_entity_count(stage.world), 100 + frame);
    }
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(stage.world, &hash));
    serial_hash = serial_hash ? serial_hash : hash;
    CHECK_EQUAL(hash, serial_hash);
    Apples sum = 0;
    KEEL_EACH_ROW(stage.world, ReadApples, chunk, i)
        sum += chunk.apples[i];
    CHECK_EQUAL(sum, 3000);
    CHECK_EQUAL(counters_of(stage.frame, "early").commands_dropped, 0);
    CHECK_EQUAL(counters_of(stage.frame, "grow").commands_dropped, 300);
    CHECK_EQUAL(counters_of(stage.frame, "bystander").commands_dropped, 30);
    keel_system_result result;
    CHECK_OK(keel_system_get_result(stage.frame, "give_up", &result));
    CHECK_EQUAL(result.status, KEEL_ERROR_SYSTEM);
    CHECK_CONTAINS(result.message, "gave up");

    keel_system_set_enabled(stage.frame, "grow", false);
    keel_system_set_enabled(stage.frame, "give_up", false);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(outcome_of(stage.frame, "child"), KEEL_OUTCOME_RAN);
    CHECK_EQUAL(keel_entity_count(stage.world), 132);
    CHECK_OK(keel_system_get_result(stage.frame, "give_up", &result));
    CHECK(result.status == KEEL_OK && !result.message[0]);
}

TEST(two_slices_and_an_independent_system_fail_alike_on_any_threads)
{
    on_each_scene(check_failure);
}

static void ping_and_give_up_if_asked(keel_ctx *ctx)
{
    KEEL_EMIT(ctx, Ping, 1);
    if (*(const bool *)keel_ctx_user(ctx))
        give_up(ctx);
}

static void count_pings(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) += keel_event_read(ctx, KEEL_TYPE(Ping)).count;
}

static void check_blocked_reader(scene stage)
{
    bool failing = true;
    size_t pings = 0;
    KEEL_SYSTEM(stage.frame, ping_and_give_up_if_asked, .user = &failing,
                .uses = KEEL_USES(KEEL_EMITS(Ping)));
    KEEL_SYSTEM(stage.frame, count_pings, .user = &pings, .uses = KEEL_USES(KEEL_READS(Ping)));
    for (int frame = 0; frame < 4; frame++)
        CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "gave up");
    CHECK_EQUAL(pings, 0);
    failing = false;
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(pings, 5);
}

TEST(a_blocked_reader_gets_its_events_in_a_later_run)
{
    on_each_scene(check_blocked_reader);
}

TEST(a_flush_that_runs_out_of_memory_blocks_what_follows)
{
    test_allocator memory;
    test_allocator_init(&memory);
    scene stage =
        scene_from(KEEL_DESC(keel_world_desc, .allocator = &memory.allocator, .threads = 1));
    KEEL_SYSTEM(stage.frame, plant_plum, .commands = true);
    keel_workload_add_flush(stage.frame);
    ADD(stage.frame, "late", .user = NULL);
    CHECK_OK(keel_workload_run(stage.frame));
    test_allocator_fail(&memory, 0, true);
    size_t planted = 1;
    while (keel_workload_run(stage.frame) == KEEL_OK)
        planted++;
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_MEMORY);
    CHECK_EQUAL(outcome_of(stage.frame, "plant_plum"), KEEL_OUTCOME_RAN);
    CHECK_EQUAL(outcome_of(stage.frame, "late"), KEEL_OUTCOME_BLOCKED);
    test_allocator_fail(&memory, -1, false);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(keel_entity_count(stage.world), planted + 1);
    scene_end(stage);
}
