/* What reports say about confined systems, and about those that could be. */
#include "scheduler/plan/workload.h"
#include "tests/report/fixture.h"

#include <string.h>

typedef struct Crate {
    int64_t numbers[128];
} Crate;
KEEL_COMPONENT(Crate, numbers);
KEEL_VIEW(Crates, KEEL_WRITE(Crate, crate));
KEEL_VIEW(WithPears, KEEL_WRITE(Apples, apples), KEEL_WITH(Pears));
KEEL_VIEW(NoPears, KEEL_WRITE(Apples, apples), KEEL_WITHOUT(Pears));

static const char *const heading = "Would gain from being confined";

TEST(a_report_names_the_systems_that_would_overlap_until_they_are_confined)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "with", .view = KEEL_VIEW_OF(WithPears), .confined = true);
    ADD(stage.frame, "without", .view = KEEL_VIEW_OF(NoPears));
    CHECK_CONTAINS(
        report_of(stage.frame, KEEL_REPORT_TEXT),
        "confined:\n    without: with .confined on both it would not conflict with with, "
        "as Pears divides their views\n");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON),
                   "\"gains\":[\n{\"step\":1,\"gain\":\"overlap\",\"why\":\"with .confined");

    const keel_system_desc hopeless[] = {
        {.view = KEEL_VIEW_OF(WriteApples)},
        {.view = KEEL_VIEW_OF(NoPears), .after = KEEL_LABELS("with")},
        {.view = KEEL_VIEW_OF(NoPears), .uses = KEEL_USES(KEEL_READS(Apples))},
        {.view = KEEL_VIEW_OF(NoPears), .when.not_empty = KEEL_VIEW_OF(ReadApples)},
        {.view = KEEL_VIEW_OF(NoPears), .confined = true}};
    for (size_t i = 0; i < sizeof hopeless / sizeof *hopeless; i++) {
        keel_system_desc desc = hopeless[i];
        desc.struct_size = sizeof desc;
        CHECK_OK(keel_system_replace(stage.frame, "without", idle, &desc));
        CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_TEXT), heading));
    }
    CHECK_CONTAINS(
        report_of(stage.frame, KEEL_REPORT_TEXT),
        "    1  without\n         confined to NoPears; shares Apples with with, as Pears "
        "divides their views\n");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON),
                   "{\"step\":0,\"how\":\"confined to WithPears; shares Apples with without");
    scene_end(stage);
}

TEST(a_report_names_a_split_system_with_few_slices_once_they_prove_long)
{
    scene stage = scene_of(1);
    spawn_apples(stage.world, 400, 0);
    ADD(stage.frame, "heavy", .split = KEEL_VIEW_OF(WriteApples));
    CHECK_OK(keel_workload_run(stage.frame));
    keel_cost *measured = &stage.frame->plan.nodes.items[0].cost;
    measured->work = 4e3;
    CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_TEXT), heading));
    measured->work = 4e6;
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT),
                   "heavy: with .confined it could use more than 1 core for its 4.00 ms of work\n");
    scene_end(stage);
}

TEST(a_report_names_neighbours_that_go_over_the_same_large_column)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "fill", .split = KEEL_VIEW_OF(Crates));
    ADD(stage.frame, "seal", .split = KEEL_VIEW_OF(Crates), .confined = true);
    CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_TEXT), heading));
    for (int i = 0; i < 2100; i++)
        KEEL_SPAWN(stage.world, KEEL_VALUE(Crate));
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT),
                   "    fill: with .confined and .never_fails on both it would share rows in cache "
                   "with seal\n    seal: with");
    scene_end(stage);
}
