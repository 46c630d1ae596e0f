/* Which groups are advised, for whom, at what figures, and with which line of code. */
#include "tests/grouping/drift.h"

KEEL_VIEW(Fresh, KEEL_READ(Date, date), KEEL_READ(Cherry, cherry), KEEL_WITHOUT(Frozen),
          KEEL_OPTIONAL(KEEL_READ(Link, link)));
KEEL_VIEW(NewPairs, KEEL_INSERTED(Apple), KEEL_READ(Berry, berry));

/* Each row of a drifted join is a chunk, and each chunk after the first costs 3 ns a type. */
#define WASTE(passes, types) ((passes) * (DRIFT_ROWS - 1) * 3e-9 * (types))
#define EXACTLY 1e-12

static const keel_advice *advice_of(keel_world *world, size_t wanted)
{
    const keel_advice *advice = NULL;
    size_t count = SIZE_MAX;
    CHECK_OK(keel_world_advise(world, &advice, &count));
    REQUIRE(CHECK_EQUAL(count, wanted));
    return advice;
}

TEST(advice_has_the_group_its_systems_its_figures_and_its_line_of_code)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_workload *frame = drift_fill(world);
        drift_load pairs = {KEEL_VIEW_OF(Pairs), 1, KEEL_TYPE(Date), 10, 0};
        drift_load apples = {.view = KEEL_VIEW_OF(Apples), .passes = 1};
        drift_add_join(frame, "weigh", &pairs);
        drift_add_join(frame, "count", &apples);
        drift_add_join(frame, "bake", &pairs);
        drift_add_churn(frame, &pairs);
        advice_of(world, 0);
        drift_run(frame, 10);
        keel_entity last = keel_storage_column(world, KEEL_TYPE(Berry)).entities[DRIFT_ROWS - 1];
        KEEL_DELETE(world, last, Berry);
        KEEL_SET(world, last, Berry, 0);

        const keel_advice *advice = advice_of(world, 1);
        CHECK_TEXT(advice->code, "keel_group_create(world, KEEL_GROUP(Apple, Berry));");
        CHECK_TEXT(advice->systems[0], "bake");
        CHECK_TEXT(advice->systems[1], "weigh");
        CHECK(!advice->systems[2]);
        CHECK_NEAR(advice->gain_seconds, WASTE(20, 2), EXACTLY);
        CHECK_NEAR(advice->upkeep_seconds, 2 * 2 * 5e-9, EXACTLY);
        CHECK(!drift_has_group(world, KEEL_GROUP(Apple, Berry)));
        CHECK_OK(keel_group_create(world, &advice->group));
        CHECK(drift_has_group(world, KEEL_GROUP(Apple, Berry)));
        advice_of(world, 0);
        fixture_close(world);
    }
}

/* Runs a line of code, and gives its text. */
#define SPELL(...) (CHECK_OK(__VA_ARGS__), #__VA_ARGS__ ";")

TEST(the_line_for_excluded_types_compiles_and_leaves_out_optional_ones)
{
    keel_world *world = fixture_open(1);
    drift_fill(world);
    for (int pass = 0; pass < 10; pass++)
        KEEL_EACH(world, Fresh, fresh)
            continue;
    const keel_advice *advice = advice_of(world, 1);
    CHECK_TEXT(advice->systems[0], "(outside systems)");
    CHECK_TEXT(
        advice->code,
        SPELL(keel_group_create(world, KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(Cherry, Date),
                                                 .excluded = KEEL_TYPES(Frozen)))));
    CHECK(drift_has_group(world, &advice->group));
    KEEL_EACH(world, Fresh, fresh)
        CHECK_EQUAL(fresh.count, DRIFT_ROWS);
    fixture_close(world);
}

TEST(the_best_comes_first_and_all_can_be_created_together)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = drift_fill(world);
    drift_load pairs = {.view = KEEL_VIEW_OF(Pairs), .passes = 1};
    drift_load tarts = {.view = KEEL_VIEW_OF(Tarts), .passes = 2};
    drift_load triples = {.view = KEEL_VIEW_OF(Triples), .passes = 1};
    drift_add_join(frame, "pairs", &pairs);
    drift_add_join(frame, "tarts", &tarts);
    drift_add_join(frame, "triples", &triples);
    drift_run(frame, 10);
    const keel_advice *advice = advice_of(world, 2);
    CHECK_CONTAINS(advice[0].code, "(Apple, Cherry)");
    CHECK_CONTAINS(advice[1].code, "(Apple, Berry, Cherry)");
    CHECK_NEAR(advice[1].gain_seconds, WASTE(10, 3), EXACTLY);
    CHECK_OK(keel_group_create(world, &advice[0].group));
    CHECK_OK(keel_group_create(world, &advice[1].group));
    advice_of(world, 0);
    fixture_close(world);
}

TEST(nothing_is_advised_for_a_join_that_is_brief_aligned_or_outweighed_by_upkeep)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = drift_fill(world);
    drift_load load = {KEEL_VIEW_OF(Pairs), 1, KEEL_TYPE(Berry), 0, 0};
    drift_add_join(frame, "join", &load);
    drift_add_churn(frame, &load);
    drift_run(frame, 1);
    advice_of(world, 0);
    drift_run(frame, 9);
    advice_of(world, 1);
    load.toggles = DRIFT_ROWS;
    drift_run(frame, 4);
    advice_of(world, 0);
    fixture_close(world);

    world = fixture_open(1);
    for (int i = 0; i < DRIFT_ROWS; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry));
    for (int pass = 0; pass < 100; pass++)
        KEEL_EACH(world, Pairs, pairs)
            continue;
    advice_of(world, 0);
    fixture_close(world);
}

TEST(nothing_is_advised_for_a_tracking_view_or_a_sorted_storage)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_INSERTED));
    keel_workload *frame = drift_fill(world);
    drift_load news = {.view = KEEL_VIEW_OF(NewPairs), .passes = 10};
    drift_load tarts = {.view = KEEL_VIEW_OF(Tarts), .passes = 10};
    drift_add_join(frame, "news", &news);
    drift_add_join(frame, "tarts", &tarts);
    drift_run(frame, 1);
    CHECK_TEXT(advice_of(world, 1)->systems[0], "tarts");
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Cherry), fixture_ascending, NULL));
    advice_of(world, 0);
    fixture_close(world);
}

static void ask_for_advice(keel_ctx *ctx)
{
    const keel_advice *advice;
    size_t count;
    CHECK_FAILS(keel_world_advise(keel_ctx_user(ctx), &advice, &count), KEEL_ERROR_BUSY, "advice");
}

TEST(misuse_and_failed_allocations_are_refused)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = drift_fill(world);
    drift_load pairs = {.view = KEEL_VIEW_OF(Pairs), .passes = 10};
    const keel_advice *advice;
    size_t count;
    CHECK_FAILS(keel_world_advise(world, NULL, &count), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_advise(NULL, &advice, &count), KEEL_ERROR_ARGUMENT, "null");
    drift_add_join(frame, "pairs", &pairs);
    KEEL_SYSTEM(frame, ask_for_advice, .user = world);
    drift_run(frame, 1);
    keel_status status = KEEL_ERROR_MEMORY;
    long successes = 0;
    for (; status == KEEL_ERROR_MEMORY; successes++) {
        test_allocator_fail(&fixture_memory, successes, false);
        status = keel_world_advise(world, &advice, &count);
    }
    REQUIRE(status == KEEL_OK && successes > 1 && count == 1);
    CHECK_TEXT(advice->systems[0], "pairs");
    fixture_close(world);
}
