/* Which runs a recording keeps, on any threads, and what it asks of the allocator. */
#include "scheduler/report/record.h"
#include "tests/report/fixture.h"

static void slow_down(keel_ctx *ctx)
{
    pass_microseconds(*(size_t *)keel_ctx_user(ctx) += 10);
}

TEST(only_the_latest_runs_between_start_and_stop_are_kept)
{
    scene stage = timed_scene(3);
    size_t microseconds = 0;
    KEEL_SYSTEM(stage.frame, slow_down, .user = &microseconds);
    for (int frame = 1; frame <= 9; frame++) {
        CHECK_OK(keel_workload_run(stage.frame));
        if (frame == 7)
            CHECK_OK(keel_report_stop(stage.frame));
    }
    CHECK_NEAR(step_of(stage.frame, 0).seconds, 60 * MICROSECOND, EXACTLY);
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), "\"median\":{\"run\":6,");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), "\"slowest\":{\"run\":7,");
    CHECK_OK(keel_report_start(stage.frame, NULL));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_NEAR(step_of(stage.frame, 0).seconds, 100 * MICROSECOND, EXACTLY);
    timed_scene_end(stage);
}

TEST(a_change_of_steps_forgets_the_runs_and_other_changes_do_not)
{
    scene stage = timed_scene(0);
    keel_prediction prediction;
    keel_workload *inner = keel_workload_create(stage.world, "inner");
    SPEND(inner, "a", 10, .uses = KEEL_USES(KEEL_EDITS(Apples)));
    keel_workload_include(stage.frame, inner);
    SPEND(stage.frame, "b", 10, .uses = KEEL_USES(KEEL_READS(Pears)));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_workload_run(inner));
    CHECK_OK(KEEL_RUN(stage.world, idle));
    CHECK_NEAR(predicted_microseconds(stage.frame, 2), 10, 1e-6);
    CHECK_OK(keel_group_create(stage.world, KEEL_GROUP(Apples, Pears)));
    CHECK_NEAR(predicted_microseconds(stage.frame, 2), 20, 1e-6);

    CHECK_OK(keel_system_replace(inner, "a", idle, NULL));
    CHECK_FAILS(keel_report_predict(stage.frame, 2, &prediction), KEEL_ERROR_MISSING, "'frame'");
    CHECK_OK(keel_workload_run(stage.frame));
    SPEND(stage.frame, "c", 50);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_NEAR(predicted_microseconds(stage.frame, 1), 60, 1e-6);
    timed_scene_end(stage);
}

TEST(a_failed_run_is_recorded_and_keeps_its_error)
{
    scene stage = timed_scene(0);
    KEEL_SYSTEM(stage.frame, give_up);
    SPEND(stage.frame, "late", 10, .after = KEEL_LABELS("give_up"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "gave up");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TRACE),
                   "\"late\",\"args\":{\"step\":1,\"outcome\":\"blocked\"}");
    timed_scene_end(stage);
}

static void grow(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WriteApples, chunk, i)
        chunk.apples[i]++;
}

static void add_busy_frame(scene stage)
{
    spawn_apples(stage.world, 80, 0);
    KEEL_SYSTEM(stage.frame, grow, .split = KEEL_VIEW_OF(WriteApples), .grain = 10);
    for (size_t i = 0; i < 4; i++)
        add_numbered(stage.frame, i, idle, &(keel_system_desc){.range = 5, .grain = 1});
}

static void check_threads(scene stage)
{
    add_busy_frame(stage);
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .runs = 8, .perf = true)));
    for (int frame = 0; frame < 20; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    KEEL_EACH_ROW(stage.world, ReadApples, chunk, i)
        CHECK_EQUAL(chunk.apples[i], 20);
    CHECK_NEAR(step_of(stage.frame, 0).slices, 8, 0);
    keel_recorded_runs recorded;
    REQUIRE(keel_recorded_runs_of(stage.frame, &recorded) == KEEL_OK && recorded.count == 8);
    for (size_t run = 0; run < recorded.count; run++) {
        const keel_recorded_run *kept = keel_recorded_run_at(&recorded, run);
        CHECK_EQUAL(kept->number, 13 + run);
        REQUIRE(kept->parts.count == (8 + 2) + 4 * (5 + 2) + 1);
        const keel_span *parts = kept->parts.items;
        for (size_t i = 1; i <= 8; i++)
            CHECK(parts[0].end <= parts[i].start && parts[i].end <= parts[9].start &&
                  parts[i].worker < recorded.threads);
    }
}

TEST(slices_are_recorded_between_the_serial_parts_on_any_threads)
{
    on_each_scene(check_threads);
}

TEST(once_the_recording_is_full_a_run_allocates_nothing)
{
    test_allocator memory;
    test_allocator_init(&memory);
    scene stage =
        scene_from(KEEL_DESC(keel_world_desc, .allocator = &memory.allocator, .threads = 1));
    add_busy_frame(stage);
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .runs = 4, .perf = true)));
    for (int frame = 0; frame < 20; frame++) {
        long calls = memory.calls;
        CHECK_OK(keel_workload_run(stage.frame));
        CHECK_EQUAL(memory.calls > calls, frame < 4);
    }
    scene_end(stage);
}

/* False if the run was lost. */
static bool record_and_report(keel_workload *frame, keel_status *status)
{
    *status = keel_report_start(frame, KEEL_DESC(keel_report_desc, .perf = true));
    if (*status != KEEL_OK)
        return true;
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_SYSTEM, "gave up");
    keel_recorded_runs recorded;
    REQUIRE(keel_recorded_runs_of(frame, &recorded) == KEEL_OK);
    CHECK_EQUAL(recorded.count + recorded.lost, 1);
    *status = keel_report_write(frame, KEEL_REPORT_HTML, discard, NULL);
    return !recorded.lost;
}

TEST(each_failed_allocation_loses_a_run_or_fails_the_call_and_leaks_nothing)
{
    for (long successes = 0;; successes++) {
        test_allocator memory;
        test_allocator_init(&memory);
        scene stage =
            scene_from(KEEL_DESC(keel_world_desc, .allocator = &memory.allocator, .threads = 1));
        add_busy_frame(stage);
        KEEL_SYSTEM(stage.frame, give_up);
        CHECK_EQUAL(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM);
        test_allocator_fail(&memory, successes, false);
        keel_status status;
        if (record_and_report(stage.frame, &status))
            CHECK_EQUAL(status, memory.refused ? KEEL_ERROR_MEMORY : KEEL_OK);
        else
            CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "lack of memory: 1\n");
        scene_end(stage);
        CHECK_EQUAL(memory.bytes, 0);
        if (!memory.refused)
            break;
    }
}

static void meddle(keel_ctx *ctx)
{
    keel_workload *frame = keel_ctx_user(ctx);
    CHECK_FAILS(keel_report_start(frame, NULL), KEEL_ERROR_BUSY, "cannot start");
    CHECK_FAILS(keel_report_stop(frame), KEEL_ERROR_BUSY, "cannot stop");
    CHECK_FAILS(keel_report_write(frame, KEEL_REPORT_TEXT, discard, NULL), KEEL_ERROR_BUSY,
                "write");
}

TEST(misuse_is_refused)
{
    scene stage = scene_of(1);
    keel_workload *frame = stage.frame;
    keel_prediction prediction;
    keel_step_report steps[2];
    KEEL_SYSTEM(frame, meddle, .user = frame);
    CHECK_OK(keel_report_stop(frame));
    CHECK_FAILS(keel_report_get_steps(frame, steps, 2), KEEL_ERROR_MISSING, "keel_report_start()");
    CHECK_FAILS(keel_report_start(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_OK(keel_report_start(frame, NULL));
    CHECK_OK(keel_workload_run(frame));
    CHECK_FAILS(keel_report_start(frame, KEEL_DESC(keel_report_desc, .runs = SIZE_MAX)),
                KEEL_ERROR_LIMIT, "at most 65536");
    CHECK_OK(keel_report_get_steps(frame, steps, 2));
    CHECK_FAILS(keel_report_get_steps(frame, steps, 1), KEEL_ERROR_ARGUMENT, "2 steps, not 1");
    CHECK_FAILS(keel_report_predict(frame, 0, &prediction), KEEL_ERROR_ARGUMENT, "one core");
    CHECK_FAILS(keel_report_predict(frame, 1, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_report_write(frame, KEEL_REPORT_DOT, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_report_write(frame, (keel_report_format)5, discard, NULL), KEEL_ERROR_ARGUMENT,
                "5 is not");
    ADD(frame, "vain", .after = KEEL_LABELS("vain"));
    CHECK_FAILS(keel_report_write(frame, KEEL_REPORT_TEXT, discard, NULL), KEEL_ERROR_CONFLICT,
                "cycle");
    scene_end(stage);
}
