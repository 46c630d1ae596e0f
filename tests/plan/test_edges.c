/* The edges that access makes, their reasons, and the plan's API. */
#include "tests/plan/fixture.h"

#include <string.h>

TEST(writers_of_two_types_make_two_chains)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "a1", .uses = KEEL_USES(KEEL_WRITES(Apples)));
    ADD(stage.frame, "a2", .uses = KEEL_USES(KEEL_WRITES(Apples)));
    ADD(stage.frame, "p1", .uses = KEEL_USES(KEEL_WRITES(Pears)));
    ADD(stage.frame, "p2", .uses = KEEL_USES(KEEL_WRITES(Pears)));
    CHECK_TEXT(edges_of(stage.frame), "a1>a2 p1>p2");
    CHECK_TEXT(why_apart(stage.frame, "a1", "p2"), "");
    scene_end(stage);
}

TEST(readers_stand_between_writers_with_no_edge_to_spare)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "grow", .view = KEEL_VIEW_OF(WriteApples));
    ADD(stage.frame, "count", .view = KEEL_VIEW_OF(ReadApples));
    ADD(stage.frame, "copy", .uses = KEEL_USES(KEEL_READS(Apples), KEEL_WRITES_RESOURCE("disk")));
    ADD(stage.frame, "pick", .uses = KEEL_USES(KEEL_EDITS(Apples)));
    ADD(stage.frame, "load", .uses = KEEL_USES(KEEL_READS_RESOURCE("disk")));
    CHECK_TEXT(edges_of(stage.frame), "grow>count grow>copy count>pick copy>pick copy>load");
    CHECK_TEXT(why_apart(stage.frame, "grow", "pick"), "grow writes Apples, which pick edits");
    CHECK_TEXT(why_apart(stage.frame, "load", "grow"),
               "grow writes Apples, which copy reads; copy writes disk, which load reads");
    scene_end(stage);
}

TEST(emitters_meet_only_at_the_delivery_before_a_reader)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "e1", .uses = KEEL_USES(KEEL_EMITS(Ping)), .commands = true);
    ADD(stage.frame, "e2", .uses = KEEL_USES(KEEL_EMITS(Ping)), .commands = true);
    ADD(stage.frame, "r1", .uses = KEEL_USES(KEEL_READS(Ping)));
    ADD(stage.frame, "r2", .uses = KEEL_USES(KEEL_READS(Ping)));
    ADD(stage.frame, "e3", .uses = KEEL_USES(KEEL_EMITS(Ping)));
    ADD(stage.frame, "all", .exclusive = true);
    CHECK_TEXT(steps_of(stage.frame), "e1 e2 +Ping r1 r2 e3 +Ping all flush");
    CHECK_TEXT(edges_of(stage.frame),
               "e1>+Ping e2>+Ping +Ping>r1 +Ping>r2 r1>e3 r2>e3 e3>+Ping +Ping>all");
    CHECK_TEXT(why_apart(stage.frame, "e1", "e2"), "");
    CHECK_TEXT(why_apart(stage.frame, "e1", "r2"), "e1 emits Ping, which r2 reads");
    scene_end(stage);
}

TEST(an_edit_borrows_its_family_of_groups_and_a_write_does_not)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "grow", .uses = KEEL_USES(KEEL_WRITES(Apples)));
    ADD(stage.frame, "ripen", .uses = KEEL_USES(KEEL_WRITES(Pears)));
    ADD(stage.frame, "pick", .uses = KEEL_USES(KEEL_EDITS(Apples)));
    ADD(stage.frame, "count", .uses = KEEL_USES(KEEL_READS(Pears)));
    CHECK_TEXT(edges_of(stage.frame), "grow>pick ripen>count");
    CHECK_OK(keel_group_create(stage.world, KEEL_GROUP(Apples, Pears)));
    CHECK_TEXT(edges_of(stage.frame), "grow>pick ripen>pick pick>count");
    CHECK_TEXT(why_apart(stage.frame, "grow", "ripen"), "");
    CHECK_TEXT(why_apart(stage.frame, "pick", "count"),
               "pick writes Pears, which count reads, as an edit of Apples moves its group's rows");
    CHECK_OK(keel_group_drop(stage.world, KEEL_GROUP(Apples, Pears)));
    CHECK_TEXT(edges_of(stage.frame), "grow>pick ripen>count");
    scene_end(stage);
}

enum {
    MOST_SYSTEMS = 150,
    FEW_TYPES = 24
};

typedef struct naive_graph {
    uint32_t reads[MOST_SYSTEMS], writes[MOST_SYSTEMS];
    bool path[MOST_SYSTEMS][MOST_SYSTEMS], edge[MOST_SYSTEMS][MOST_SYSTEMS];
} naive_graph;

static void add_random_system(keel_workload *frame, naive_graph *graph, size_t step, uint64_t *seed)
{
    keel_use uses[4] = {0};
    for (size_t i = test_random(seed) % 4; i-- > 0;) {
        size_t type = test_random(seed) % FEW_TYPES;
        bool writes = test_random(seed) % 3 == 0;
        uses[i] = (keel_use){.kind = writes ? KEEL_USE_WRITE : KEEL_USE_READ,
                             .type = numbered_type(type)};
        (writes ? graph->writes : graph->reads)[step] |= 1U << type;
    }
    CHECK_OK(add_numbered(frame, step, idle, KEEL_DESC(keel_system_desc, .uses = uses)));
    for (size_t from = step; from-- > 0;) {
        bool indirect = false;
        for (size_t via = from + 1; via < step; via++)
            indirect |= graph->path[from][via] && graph->path[via][step];
        bool conflict = (graph->writes[from] & (graph->reads[step] | graph->writes[step])) ||
                        (graph->reads[from] & graph->writes[step]);
        graph->path[from][step] = conflict || indirect;
        graph->edge[from][step] = conflict && !indirect;
    }
}

TEST(random_plans_have_the_edges_of_a_naive_reduction)
{
    static naive_graph graph;
    for (uint64_t round = 0, seed = 1; round < 6; round++) {
        scene stage = scene_of(1);
        memset(&graph, 0, sizeof graph);
        for (size_t step = 0; step < MOST_SYSTEMS; step++)
            add_random_system(stage.frame, &graph, step, &seed);
        const keel_plan *plan = keel_workload_plan(stage.frame);
        size_t next = 0;
        size_t wrong = 0;
        for (size_t to = 0; to < MOST_SYSTEMS; to++)
            for (size_t from = 0; from < to; from++) {
                keel_edge edge = {0};
                size_t reasons = 0;
                if (graph.edge[from][to])
                    wrong += keel_plan_get_edge(plan, next++, &edge) != KEEL_OK ||
                             edge.from != from || edge.to != to || !edge.subject[0];
                keel_plan_explain(plan, from, to, NULL, 0, &reasons);
                wrong += (reasons > 0) != graph.path[from][to];
            }
        CHECK_EQUAL(wrong, 0);
        scene_end(stage);
    }
}

TEST(a_plan_describes_its_steps)
{
    scene stage = scene_of(1);
    spawn_apples(stage.world, 10, 1);
    ADD(stage.frame, "grow", .split = KEEL_VIEW_OF(WriteApples));
    ADD(stage.frame, "draw", .main_thread = true);
    keel_system_set_enabled(stage.frame, "draw", false);
    const keel_plan *plan = keel_workload_plan(stage.frame);
    keel_step step;
    CHECK_OK(keel_plan_get_step(plan, 0, &step));
    CHECK(step.split && !step.main_thread && step.outcome == KEEL_OUTCOME_NONE);
    CHECK(step.seconds == 0);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_plan_get_step(plan, 0, &step));
    CHECK(step.outcome == KEEL_OUTCOME_RAN && step.seconds > 0 && step.work_seconds > 0);
    CHECK_OK(keel_plan_get_step(plan, 1, &step));
    CHECK(!step.split && step.main_thread && step.outcome == KEEL_OUTCOME_SKIPPED);
    scene_end(stage);
}

TEST(a_plan_refuses_bad_questions_and_knows_when_it_is_stale)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "a", .user = NULL);
    const keel_plan *plan = keel_workload_plan(stage.frame);
    keel_step step;
    keel_edge edge;
    size_t number;
    CHECK_FAILS(keel_plan_get_step(plan, 2, &step), KEEL_ERROR_ARGUMENT, "has 2 steps");
    CHECK_FAILS(keel_plan_get_step(plan, 0, NULL), KEEL_ERROR_ARGUMENT, "output is null");
    CHECK_FAILS(keel_plan_get_edge(plan, 1, &edge), KEEL_ERROR_ARGUMENT, "has 1 edge");
    CHECK_FAILS(keel_plan_get_edge(NULL, 0, &edge), KEEL_ERROR_ARGUMENT, "plan is null");
    CHECK_FAILS(keel_plan_find_system(plan, "b", &number), KEEL_ERROR_MISSING, "'b'");
    CHECK_FAILS(keel_plan_explain(plan, 0, 0, &edge, 1, &number), KEEL_ERROR_ARGUMENT, "both");
    CHECK_FAILS(keel_plan_explain(plan, 0, 9, &edge, 1, &number), KEEL_ERROR_ARGUMENT, "none at 9");
    CHECK_FAILS(keel_plan_explain(plan, 0, 1, NULL, 1, &number), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_plan_describe_edge(plan, &edge, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");

    ADD(keel_workload_create(stage.world, "unrelated"), "b", .user = NULL);
    CHECK_EQUAL(keel_plan_step_count(plan), 2);
    CHECK_OK(keel_system_remove(stage.frame, "a"));
    CHECK_FAILS(keel_plan_get_step(plan, 0, &step), KEEL_ERROR_ARGUMENT, "has changed");
    scene_end(stage);
}
