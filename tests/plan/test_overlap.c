/* The edges between confined systems, and what the plan says of them. */
#include "tests/plan/fixture.h"

#include <string.h>

KEEL_TAG(Ripe);
KEEL_VIEW(RipeApples, KEEL_WRITE(Apples, apples), KEEL_WITH(Ripe));
KEEL_VIEW(GreenApples, KEEL_WRITE(Apples, apples), KEEL_WITHOUT(Ripe));
KEEL_VIEW(SeenRipe, KEEL_READ(Apples, apples), KEEL_WITH(Ripe));
KEEL_VIEW(FreshRipe, KEEL_READ(Apples, apples), KEEL_MODIFIED(Apples), KEEL_WITH(Ripe));
KEEL_VIEW(CalledRipe, KEEL_INBOX_KEY(Ping, pings, Apples, apples), KEEL_WITH(Ripe));
KEEL_VIEW(MaybePears, KEEL_WRITE(Apples, apples), KEEL_OPTIONAL(KEEL_READ(Pears, pears)));
KEEL_VIEW(Mixed, KEEL_WRITE(Apples, apples), KEEL_EITHER(KEEL_WITH(Pears), KEEL_WITH(Plums)));
KEEL_VIEW(NoPears, KEEL_WRITE(Apples, apples), KEEL_WITHOUT(Pears));
KEEL_VIEW(Alone, KEEL_NESTED(NoPears, inner), KEEL_WITHOUT(Plums));

#define CONFINE(workload, name, View, ...) \
    ADD(workload, name, .view = KEEL_VIEW_OF(View), .confined = true, __VA_ARGS__)

TEST(confined_systems_overlap_exactly_when_their_views_cannot_share_an_entity)
{
    const struct {
        const keel_view *first, *second;
        const char *edges;
    } cases[] = {{KEEL_VIEW_OF(RipeApples), KEEL_VIEW_OF(GreenApples), ""},
                 {KEEL_VIEW_OF(SeenRipe), KEEL_VIEW_OF(GreenApples), ""},
                 {KEEL_VIEW_OF(FreshRipe), KEEL_VIEW_OF(GreenApples), ""},
                 {KEEL_VIEW_OF(SeenRipe), KEEL_VIEW_OF(RipeApples), "a>b"},
                 {KEEL_VIEW_OF(GreenApples), KEEL_VIEW_OF(GreenApples), "a>b"},
                 {KEEL_VIEW_OF(GreenApples), KEEL_VIEW_OF(NoPears), "a>b"},
                 {KEEL_VIEW_OF(MaybePears), KEEL_VIEW_OF(NoPears), "a>b"},
                 {KEEL_VIEW_OF(Mixed), KEEL_VIEW_OF(NoPears), "a>b"},
                 {KEEL_VIEW_OF(Mixed), KEEL_VIEW_OF(Alone), ""}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        scene stage = scene_of(1);
        keel_storage_track(stage.world, KEEL_TYPE(Apples), KEEL_TRACK_MODIFIED);
        const keel_view *views[] = {cases[i / 2].first, cases[i / 2].second};
        ADD(stage.frame, "a", .view = views[i % 2], .confined = true);
        ADD(stage.frame, "b", .split = views[1 - i % 2], .confined = true);
        CHECK_TEXT(edges_of(stage.frame), cases[i / 2].edges);
        CHECK_EQUAL(why_apart(stage.frame, "a", "b")[0] != 0, cases[i / 2].edges[0] != 0);
        scene_end(stage);
    }
}

TEST(a_system_that_is_not_confined_waits_for_all_that_are_and_they_for_it)
{
    scene stage = scene_of(1);
    CONFINE(stage.frame, "ripe", RipeApples, .user = NULL);
    CONFINE(stage.frame, "green", GreenApples, .user = NULL);
    CONFINE(stage.frame, "again", RipeApples, .user = NULL);
    ADD(stage.frame, "read", .view = KEEL_VIEW_OF(SeenRipe));
    CONFINE(stage.frame, "look", SeenRipe, .user = NULL);
    CONFINE(stage.frame, "late", GreenApples, .user = NULL);
    ADD(stage.frame, "write", .view = KEEL_VIEW_OF(GreenApples));
    CHECK_TEXT(edges_of(stage.frame),
               "ripe>again green>read again>read again>look read>late look>write late>write");
    CHECK_TEXT(why_apart(stage.frame, "ripe", "again"),
               "ripe writes Apples, which again writes, and their views can share an entity");
    scene_end(stage);
}

TEST(an_edit_of_what_divides_two_views_keeps_their_systems_apart)
{
    scene stage = scene_of(1);
    CONFINE(stage.frame, "ripe", RipeApples, .user = NULL);
    ADD(stage.frame, "ripen", .uses = KEEL_USES(KEEL_EDITS(Ripe)));
    CONFINE(stage.frame, "green", GreenApples, .user = NULL);
    CHECK_TEXT(edges_of(stage.frame), "ripe>ripen ripen>green");
    scene_end(stage);
}

static bool always(keel_ctx *ctx)
{
    return ctx != NULL;
}

TEST(whatever_takes_in_all_rows_of_a_type_brings_the_conflict_back)
{
    for (int cause = 0; cause < 6; cause++) {
        scene stage = scene_of(1);
        CONFINE(stage.frame, "a", GreenApples, .user = NULL);
        if (cause == 0)
            CONFINE(stage.frame, "b", SeenRipe, .uses = KEEL_USES(KEEL_READS(Apples)));
        else if (cause == 1)
            CONFINE(stage.frame, "b", SeenRipe, .uses = KEEL_USES(KEEL_BORROWS(ReadApples)));
        else if (cause == 2)
            CONFINE(stage.frame, "b", CalledRipe, .user = NULL);
        else if (cause == 3)
            CONFINE(stage.frame, "b", SeenRipe, .when.test = always,
                    .when.uses = KEEL_USES(KEEL_READS(Apples)));
        else if (cause == 4)
            CONFINE(stage.frame, "b", SeenRipe, .uses = KEEL_USES(KEEL_EDITS(Pears)));
        else
            CONFINE(stage.frame, "b", RipeApples, .user = NULL);
        CHECK_TEXT(edges_of(stage.frame), cause < 4 ? "a>b" : "");
        if (cause == 4)
            CHECK_OK(keel_group_create(stage.world, KEEL_GROUP(Apples, Pears)));
        if (cause == 5)
            CHECK_OK(keel_change_watch(stage.world, KEEL_TYPE(Apples)));
        CHECK_TEXT(edges_of(stage.frame), "a>b");
        CHECK_CONTAINS(why_apart(stage.frame, "a", "b"), cause == 4   ? "its group's rows"
                                                         : cause == 5 ? "an index or a watch"
                                                                      : "all its rows");
        scene_end(stage);
    }
}

#define PROMISE(workload, name, View, ...)                                                  \
    ADD(workload, name, .split = KEEL_VIEW_OF(View), .confined = true, .never_fails = true, \
        __VA_ARGS__)

static keel_status append_text(void *user, const void *bytes, size_t size)
{
    strncat(user, bytes, size);
    return KEEL_OK;
}

/* It lasts until the next call. */
static const char *how_runs(keel_workload *workload, const char *name)
{
    static char text[1024];
    const keel_plan *plan = keel_workload_plan(workload);
    size_t step = 0;
    text[0] = 0;
    CHECK_OK(keel_plan_find_system(plan, name, &step));
    CHECK_OK(keel_plan_describe_step(plan, step, append_text, text));
    return text;
}

TEST(a_pipeline_waits_for_all_that_its_systems_wait_for_outside_it)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "score", .uses = KEEL_USES(KEEL_WRITES(Score)));
    ADD(stage.frame, "free", .user = NULL);
    PROMISE(stage.frame, "a", RipeApples, .user = NULL);
    PROMISE(stage.frame, "b", GreenApples, .user = NULL);
    PROMISE(stage.frame, "c", SeenRipe, .uses = KEEL_USES(KEEL_READS(Score)));
    CHECK_TEXT(steps_of(stage.frame), "score free pipeline a b c flush");
    CHECK_TEXT(edges_of(stage.frame), "score>pipeline pipeline>a pipeline>b a>c");
    CHECK_TEXT(why_apart(stage.frame, "score", "b"),
               "score precedes c, which is in the pipeline; b is in the pipeline");
    CHECK_TEXT(how_runs(stage.frame, "a"),
               "confined to RipeApples; shares Apples with b, as Ripe divides their views; cut by "
               "cost; in the pipeline of step 2");
    CHECK_TEXT(how_runs(stage.frame, "free"), "");
    scene_end(stage);
}

TEST(the_plan_says_what_keeps_a_system_out_of_a_pipeline)
{
    const keel_view *view = KEEL_VIEW_OF(SeenRipe);
    const struct {
        keel_system_desc desc;
        const char *why;
    } cases[] = {
        {{.view = view}, "in no pipeline, as it is not split"},
        {{.split = view, .grain = 4}, "its slices are fixed, as it has a grain; in no pipeline"},
        {{.split = view, .commands = true}, "fixed, as it queues commands"},
        {{.split = view, .uses = KEEL_USES(KEEL_EMITS(Ping))}, "fixed, as it emits"},
        {{.split = view, .uses = KEEL_USES(KEEL_WRITES_RESOURCE("log"))}, "it writes a resource"},
        {{.split = view, .uses = KEEL_USES(KEEL_READS(Ping))}, "cost; in no pipeline, as it reads"},
        {{.split = view, .uses = KEEL_USES(KEEL_WRITES(Apples))}, "its rows by entity"},
        {{.split = view, .uses = KEEL_USES(KEEL_READS(Apples))}, "no system just before or after"},
        {{.split = view, .when.every = 2}, "it has a condition"},
        {{.split = view, .main_thread = true}, "the main thread"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scene stage = scene_of(1);
        keel_system_desc desc = cases[i].desc;
        desc.struct_size = sizeof desc;
        desc.confined = desc.never_fails = true;
        PROMISE(stage.frame, "a", RipeApples, .user = NULL);
        keel_system_add(stage.frame, "b", idle, &desc);
        CHECK_TEXT(steps_of(stage.frame), "a b flush");
        CHECK_CONTAINS(how_runs(stage.frame, "b"), cases[i].why);
        scene_end(stage);
    }
}
