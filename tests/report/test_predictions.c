/* Times, the critical path and predictions, against schedules that can be worked out on paper. */
#include "tests/report/fixture.h"

#include <limits.h>
#include <string.h>

static void check_prediction(keel_workload *frame, unsigned cores, double microseconds)
{
    CHECK_NEAR(predicted_microseconds(frame, cores), microseconds, 1e-6);
}

TEST(slices_shorten_the_path_and_so_change_which_one_is_critical)
{
    scene stage = timed_scene(0);
    SPEND(stage.frame, "head", 10);
    SPEND(stage.frame, "wide", 10, .range = 16, .grain = 1, .after = KEEL_LABELS("head"));
    SPEND(stage.frame, "long", 30, .after = KEEL_LABELS("head"));
    SPEND(stage.frame, "tail", 5, .after = KEEL_LABELS("wide", "long"));
    CHECK_OK(keel_workload_run(stage.frame));
    keel_step_report wide = step_of(stage.frame, 1);
    CHECK_NEAR(wide.seconds, 160 * MICROSECOND, EXACTLY);
    CHECK_NEAR(wide.work_seconds, 160 * MICROSECOND, EXACTLY);
    CHECK_NEAR(wide.path_seconds, 10 * MICROSECOND, EXACTLY);
    CHECK_NEAR(wide.slices, 16, 0);
    for (size_t i = 0; i < 5; i++)
        CHECK_EQUAL(step_of(stage.frame, i).critical, i != 1);
    check_prediction(stage.frame, 1, 205);
    check_prediction(stage.frame, 2, 10 + 100 + 5);
    check_prediction(stage.frame, 4, 10 + 50 + 5);
    check_prediction(stage.frame, UINT_MAX, 10 + 30 + 5);
    keel_prediction prediction;
    CHECK_OK(keel_report_predict(stage.frame, 64, &prediction));
    CHECK_NEAR(prediction.speedup, 205.0 / 45, EXACTLY);
    timed_scene_end(stage);
}

TEST(the_longest_path_starts_first)
{
    scene stage = timed_scene(0);
    SPEND(stage.frame, "a", 10);
    SPEND(stage.frame, "b", 10);
    SPEND(stage.frame, "c", 1);
    SPEND(stage.frame, "d", 19, .after = KEEL_LABELS("c"));
    CHECK_OK(keel_workload_run(stage.frame));
    check_prediction(stage.frame, 2, 20);
    timed_scene_end(stage);
}

static void spend_in_piece(void *microseconds, size_t piece)
{
    (void)piece;
    pass_microseconds((size_t)microseconds);
}

static void loop_twice(keel_ctx *ctx)
{
    pass_microseconds(1);
    keel_ctx_parallel_for(ctx, 4, spend_in_piece, (void *)10);
    pass_microseconds(2);
    keel_ctx_parallel_for(ctx, 3, spend_in_piece, (void *)100);
    pass_microseconds(4);
}

TEST(a_systems_loops_follow_one_another_with_its_serial_parts_between)
{
    scene stage = timed_scene(0);
    KEEL_SYSTEM(stage.frame, loop_twice, .main_thread = true);
    CHECK_OK(keel_workload_run(stage.frame));
    check_prediction(stage.frame, 1, 7 + 40 + 300);
    check_prediction(stage.frame, 2, 7 + 20 + 200);
    check_prediction(stage.frame, 3, 7 + 20 + 100);
    check_prediction(stage.frame, 64, 7 + 10 + 100);
    timed_scene_end(stage);
}

TEST(main_thread_systems_and_their_slices_go_one_at_a_time)
{
    scene stage = timed_scene(0);
    SPEND(stage.frame, "a", 10, .main_thread = true);
    SPEND(stage.frame, "b", 10, .main_thread = true, .range = 3, .grain = 1);
    SPEND(stage.frame, "free", 25);
    CHECK_OK(keel_workload_run(stage.frame));
    check_prediction(stage.frame, 64, 40);
    CHECK_NEAR(step_of(stage.frame, 1).path_seconds, 30 * MICROSECOND, EXACTLY);
    CHECK(step_of(stage.frame, 1).critical);
    timed_scene_end(stage);
}

TEST(each_run_is_simulated_by_itself)
{
    scene stage = timed_scene(0);
    SPEND(stage.frame, "even", 40);
    SPEND(stage.frame, "odd", 40);
    for (int frame = 0; frame < 4; frame++) {
        keel_system_set_enabled(stage.frame, "even", frame % 2 == 0);
        keel_system_set_enabled(stage.frame, "odd", frame % 2 == 1);
        CHECK_OK(keel_workload_run(stage.frame));
    }
    CHECK_NEAR(step_of(stage.frame, 0).work_seconds, 20 * MICROSECOND, EXACTLY);
    check_prediction(stage.frame, 2, 40);
    timed_scene_end(stage);
}

/* Graham's bounds hold for any schedule that leaves no core idle while work is ready. */
TEST(random_graphs_keep_within_the_bounds_of_list_scheduling)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t random = seed;
        scene stage = timed_scene(1);
        for (size_t i = 0; i < 30; i++) {
            const keel_use uses[] = {
                {.kind = KEEL_USE_READ, .type = numbered_type(test_random(&random) % 12)},
                {.kind = KEEL_USE_WRITE, .type = numbered_type(test_random(&random) % 12)},
                {0}};
            keel_system_desc desc = {.user = (void *)(size_t)(test_random(&random) % 50)};
            desc.uses = i % 4 ? uses : NULL;
            desc.range = i % 4 ? 0 : 2 + test_random(&random) % 20;
            add_numbered(stage.frame, i, spend, &desc);
        }
        CHECK_OK(keel_workload_run(stage.frame));
        double work = 0;
        double path = 0;
        for (size_t i = 0; i < 30; i++) {
            keel_step_report step = step_of(stage.frame, i);
            work += step.work_seconds / MICROSECOND;
            path += step.critical ? step.path_seconds / MICROSECOND : 0;
        }
        check_prediction(stage.frame, 1, work);
        check_prediction(stage.frame, 1000, path);
        for (unsigned cores = 2; cores < 12; cores++) {
            double time = predicted_microseconds(stage.frame, cores);
            CHECK(time > work / cores - 1e-6 && time > path - 1e-6);
            CHECK(time < (work - path) / cores + path + 1e-6);
        }
        timed_scene_end(stage);
    }
}

/* A scene whose one kept run comes `pause` microseconds after another. */
static scene priced_scene(size_t pause, size_t slice, size_t slices)
{
    scene stage = timed_scene(1);
    our_prices = (keel_prices){.hand_over = 1000, .wake = 20000, .signal = 250, .spin = 200000};
    SPEND(stage.frame, "wide", slice, .range = slices, .grain = 1);
    CHECK_OK(keel_workload_run(stage.frame));
    pass_microseconds(pause);
    CHECK_OK(keel_workload_run(stage.frame));
    return stage;
}

TEST(a_spinning_core_costs_a_hand_over_and_a_signal_back)
{
    scene stage = priced_scene(100, 1000, 14);
    check_prediction(stage.frame, 1, 14000);
    check_prediction(stage.frame, 64, 1 + 1000 + 0.25);
    timed_scene_end(stage);
}

TEST(sleeping_cores_come_as_a_tree_of_wake_ups)
{
    scene stage = priced_scene(300, 1000, 14);
    check_prediction(stage.frame, 2, 20 + 7000 + 0.25);
    check_prediction(stage.frame, 64, 3 * 20 + 1000 + 0.25);
    timed_scene_end(stage);
}

TEST(work_that_ends_before_help_comes_gains_nothing)
{
    scene stage = priced_scene(300, 1, 14);
    check_prediction(stage.frame, 64, 14);
    timed_scene_end(stage);
}

TEST(cores_fall_asleep_during_a_long_serial_step)
{
    scene stage = timed_scene(1);
    our_prices = (keel_prices){.hand_over = 1000, .wake = 20000, .signal = 250, .spin = 200000};
    SPEND(stage.frame, "long", 500);
    SPEND(stage.frame, "a", 100, .after = KEEL_LABELS("long"));
    SPEND(stage.frame, "b", 100, .after = KEEL_LABELS("long"));
    for (int run = 0; run < 2; run++)
        CHECK_OK(keel_workload_run(stage.frame));
    check_prediction(stage.frame, 2, 500 + 20 + 0.25 + 100);
    timed_scene_end(stage);
}

static void destroy_slowly(void *user, void *value)
{
    (void)user;
    (void)value;
    pass_microseconds(30);
}

static void despawn_one(keel_ctx *ctx)
{
    keel_command_despawn(ctx, *(keel_entity *)keel_ctx_user(ctx));
}

TEST(the_serial_share_has_the_flushes_before_and_after_the_steps)
{
    scene stage = timed_scene(0);
    keel_storage_set_hooks(stage.world, KEEL_TYPE(Plums),
                           KEEL_DESC(keel_hooks_desc, .destroy = destroy_slowly));
    keel_entity early = KEEL_SPAWN(stage.world, KEEL_VALUE(Plums, 1));
    keel_entity late = KEEL_SPAWN(stage.world, KEEL_VALUE(Plums, 2));
    SPEND(stage.frame, "head", 40);
    SPEND(stage.frame, "wide", 100, .range = 8, .grain = 1, .after = KEEL_LABELS("head"));
    SPEND(stage.frame, "beside", 100, .after = KEEL_LABELS("head"));
    KEEL_SYSTEM(stage.frame, despawn_one, .user = &late, .commands = true);
    keel_command_despawn(stage.world, early);
    CHECK_OK(keel_workload_run(stage.frame));
    double share;
    CHECK_OK(keel_report_get_serial_share(stage.frame, &share));
    CHECK_NEAR(share, (30 + 40 + 30) / 1000.0, EXACTLY);
    check_prediction(stage.frame, 64, 30 + 40 + 100 + 30);
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT),
                   "Serial share: 10.0% of the work, with 30.0 us before");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), "\"serial_share\":0.100");
    timed_scene_end(stage);
}

static void check_prices(scene stage)
{
    ADD(stage.frame, "wide", .range = 8, .grain = 1);
    CHECK_OK(keel_report_start(stage.frame, NULL));
    CHECK_OK(keel_workload_run(stage.frame));
    keel_prediction first;
    keel_prediction second;
    CHECK_OK(keel_report_predict(stage.frame, 4, &first));
    CHECK_OK(keel_report_predict(stage.frame, 4, &second));
    CHECK(first.seconds == second.seconds && first.speedup >= 1 && first.speedup <= 4);
    CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_JSON), "\"wake_ns\":0,"));
}

TEST(a_real_pool_is_priced_once_for_a_recording)
{
    on_each_scene(check_prices);
}
