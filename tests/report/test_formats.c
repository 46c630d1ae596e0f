/* What the formats say, letter by letter. exports.py gives them to their real readers. */
#include "scheduler/report/output.h"
#include "tests/report/fixture.h"

#define PLAN_TEXT                                              \
    "Workload frame: 4 steps, 3 edges\n\n"                     \
    "    0  grow (split)\n"                                    \
    "    1  pick (main thread)\n"                              \
    "         after 0: grow writes Apples, which pick reads\n" \
    "    2  rest\n"                                            \
    "    3  flush\n"                                           \
    "         after all the above\n"

TEST(a_report_has_the_plan_and_once_it_has_run_the_times_and_predictions)
{
    scene stage = timed_scene(0);
    spawn_apples(stage.world, 8, 0);
    SPEND(stage.frame, "grow", 250, .split = KEEL_VIEW_OF(WriteApples), .grain = 1);
    SPEND(stage.frame, "pick", 50, .view = KEEL_VIEW_OF(ReadApples), .main_thread = true);
    SPEND(stage.frame, "rest", 5);
    CHECK_TEXT(report_of(stage.frame, KEEL_REPORT_TEXT), PLAN_TEXT);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT),
                   PLAN_TEXT "\nMeasured: the mean of 1 run on 1 thread\n\n"
                             "  elapsed      work      path  slices    step\n"
                             "  2.00 ms   2.00 ms    250 us       8  * grow\n"
                             "  50.0 us   50.0 us   50.0 us       0  * pick\n"
                             "  5.00 us   5.00 us   5.00 us       0    rest\n");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "\nPrediction, simulated");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "        4    555 us     3.70x\n");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_DOT),
                   "s0 -> s1 [label=\"Apples\\nwrite, then read\", color=");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_DOT), "s2 -> s3 [label=\"\", style=dotted];");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TRACE),
                   "\"ts\":1750.000,\"dur\":250.000,\"cat\":\"slice\",\"name\":\"grow\"");
    timed_scene_end(stage);
}

TEST(durations_have_three_figures)
{
    CHECK_TEXT(keel_duration(0).text, "0 ns");
    CHECK_TEXT(keel_duration(999.4e-9).text, "999 ns");
    CHECK_TEXT(keel_duration(999.6e-9).text, "1.00 us");
    CHECK_TEXT(keel_duration(9.996e-3).text, "10.0 ms");
    CHECK_TEXT(keel_duration(1.05).text, "1.05 s");
    CHECK_TEXT(keel_duration(7200).text, "7200 s");
}

#define BAD "\xEF\xBF\xBD"

TEST(control_codes_are_spelled_out_and_bad_utf8_is_replaced)
{
    static const char *const cases[][2] = {{"\x1b[2J\n\x7f\xc2\x9b", "\\x1b[2J\\x0a\\x7f\\x9b"},
                                           {"\xc3\xa9\xf0\x9f\x90\x91", "\xc3\xa9\xf0\x9f\x90\x91"},
                                           {"\xc2\xa0\xc3\x80\xc4\xbc", "\xc2\xa0\xc3\x80\xc4\xbc"},
                                           {"\xef\xbf\xbe", BAD BAD BAD},
                                           {"\xc0\xbc", BAD BAD},
                                           {"\xed\xa0\x80", BAD BAD BAD},
                                           {"\xf4\x90\x80\x80", BAD BAD BAD BAD},
                                           {"\xe2<\xe2\x82", BAD "<" BAD BAD}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scene stage = scene_of(1);
        CHECK_OK(keel_system_add(stage.frame, cases[i][0], idle, NULL));
        CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), cases[i][1]);
        scene_end(stage);
    }
}

static keel_status refuse(void *calls, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    ++*(int *)calls;
    return KEEL_ERROR_IO;
}

static keel_status destroy_workload(void *frame, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    return keel_workload_destroy(frame);
}

TEST(a_failed_write_ends_the_output_and_a_writer_cannot_use_the_world)
{
    scene stage = scene_of(1);
    for (size_t i = 0; i < 300; i++)
        add_numbered(stage.frame, i, idle, &(keel_system_desc){.view = KEEL_VIEW_OF(WriteApples)});
    CHECK_OK(keel_report_start(stage.frame, NULL));
    CHECK_OK(keel_workload_run(stage.frame));
    for (keel_report_format format = KEEL_REPORT_TEXT; format <= KEEL_REPORT_HTML; format++) {
        int calls = 0;
        CHECK_FAILS(keel_report_write(stage.frame, format, refuse, &calls), KEEL_ERROR_IO,
                    "write function failed");
        CHECK_EQUAL(calls, 1);
        CHECK_FAILS(keel_report_write(stage.frame, format, destroy_workload, stage.frame),
                    KEEL_ERROR_BUSY, "cannot destroy");
    }
    scene_end(stage);
}
