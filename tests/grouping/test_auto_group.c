/* When automatic groups come and go, and what they leave alone. */
#include "tests/grouping/drift.h"

KEEL_VIEW(Desserts, KEEL_READ(Cherry, cherry), KEEL_READ(Date, date));

#define PAIR KEEL_GROUP(Apple, Berry)

/* How many times the pair's group comes or goes. */
static int flips_in(keel_workload *frame, int runs)
{
    keel_world *world = keel_workload_world(frame);
    int flips = 0;
    for (int run = 0; run < runs; run++) {
        bool had = drift_has_group(world, PAIR);
        drift_run(frame, 1);
        flips += had != drift_has_group(world, PAIR);
    }
    return flips;
}

static keel_workload *join_and_churn(keel_world *world, drift_load *load)
{
    keel_workload *frame = drift_fill(world);
    *load = (drift_load){KEEL_VIEW_OF(Pairs), 1, KEEL_TYPE(Berry), 0, 0};
    drift_add_join(frame, "join", load);
    drift_add_churn(frame, load);
    return frame;
}

TEST(a_group_comes_only_on_request_and_once_it_has_paid_for_itself)
{
    for (int asked = 0; asked < 2; asked++) {
        keel_world *world = asked ? fixture_open_grouping(1) : fixture_open(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, 4), 0);
        CHECK_EQUAL(flips_in(frame, 60), asked);
        KEEL_EACH(world, Pairs, pairs)
            if (!CHECK_EQUAL(pairs.count, asked ? DRIFT_ROWS : 1))
                break;
        fixture_close(world);
    }
}

TEST(a_group_goes_when_its_upkeep_outweighs_it_and_comes_back_when_that_ends)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    CHECK_EQUAL(flips_in(frame, 20), 1);
    load.toggles = DRIFT_ROWS / 10;
    CHECK_EQUAL(flips_in(frame, 100), 0);
    load.toggles = DRIFT_ROWS / 2;
    CHECK_EQUAL(flips_in(frame, 40), 1);
    CHECK_EQUAL(flips_in(frame, 200), 0);
    load.toggles = 0;
    CHECK_EQUAL(flips_in(frame, 40), 1);
    fixture_close(world);
}

/* A pass gains 6 ns a row and a toggle costs 20, so the two balance at 300 toggles. */
TEST(no_steady_load_makes_a_group_flap)
{
    static const size_t toggles[] = {100, 150, 160, 290, 300, 310, 400};
    for (size_t i = 0; i < 2 * COUNT_OF(toggles); i++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        bool had = i % 2 && flips_in(frame, 20);
        load.toggles = toggles[i / 2];
        CHECK(flips_in(frame, 300) <= 1);
        if (load.toggles < 150 || load.toggles > 300)
            CHECK_EQUAL(drift_has_group(world, PAIR), load.toggles < 150);
        else
            CHECK_EQUAL(drift_has_group(world, PAIR), had);
        fixture_close(world);
    }
}

TEST(a_load_that_keeps_swinging_stops_moving_the_group)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    int flips[2] = {0};
    for (int swing = 0; swing < 16; swing++) {
        load.toggles = 0;
        flips[swing / 8] += flips_in(frame, 48);
        load.toggles = DRIFT_ROWS / 2;
        flips[swing / 8] += flips_in(frame, 32);
    }
    CHECK(flips[0] >= 4);
    CHECK_EQUAL(flips[1], 0);
    fixture_close(world);
}

TEST(a_rival_displaces_a_group_only_if_it_gains_twice_as_much)
{
    keel_world *world = fixture_open_grouping(1);
    keel_workload *frame = drift_fill(world);
    drift_load pairs = {.view = KEEL_VIEW_OF(Pairs), .passes = 2};
    drift_load tarts = {.view = KEEL_VIEW_OF(Tarts)};
    drift_add_join(frame, "pairs", &pairs);
    drift_add_join(frame, "tarts", &tarts);
    CHECK_EQUAL(flips_in(frame, 20), 1);
    tarts.passes = 3;
    CHECK_EQUAL(flips_in(frame, 100), 0);
    tarts.passes = 5;
    CHECK_EQUAL(flips_in(frame, 100), 1);
    CHECK(drift_has_group(world, KEEL_GROUP(Apple, Cherry)));
    fixture_close(world);
}

TEST(the_users_group_is_never_dropped_displaced_or_reordered)
{
    for (int adopted = 0; adopted < 2; adopted++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, adopted ? 20 : 0), adopted);
        CHECK_OK(keel_group_create(world, PAIR));
        load.toggles = DRIFT_ROWS;
        CHECK_EQUAL(flips_in(frame, 50), 0);

        load.toggles = 0;
        uint64_t order = fixture_digest(world, KEEL_TYPE(Apple));
        drift_load tarts = {.view = KEEL_VIEW_OF(Tarts), .passes = 5};
        drift_load triples = {.view = KEEL_VIEW_OF(Triples), .passes = 5};
        drift_add_join(frame, "tarts", &tarts);
        drift_add_join(frame, "triples", &triples);
        CHECK_EQUAL(flips_in(frame, 50), 0);
        CHECK(!drift_has_group(world, KEEL_GROUP(Apple, Berry, Cherry)));
        CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Apple)), order);
        fixture_close(world);
    }
}

TEST(an_automatic_group_gives_way_to_the_users)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    CHECK_EQUAL(flips_in(frame, 20), 1);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Berry, Date)));
    CHECK(!drift_has_group(world, PAIR));
    CHECK_EQUAL(flips_in(frame, 50), 0);
    fixture_close(world);
}

static int descending(void *user, const void *a, const void *b)
{
    return fixture_ascending(user, b, a);
}

TEST(a_sorted_storage_keeps_its_order_while_others_are_grouped)
{
    for (int grouped_first = 0; grouped_first < 2; grouped_first++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        drift_load desserts = {.view = KEEL_VIEW_OF(Desserts), .passes = 1};
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, grouped_first ? 20 : 0), grouped_first);
        CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Berry), descending, NULL));
        uint64_t order = fixture_digest(world, KEEL_TYPE(Berry));
        drift_add_join(frame, "desserts", &desserts);
        drift_run(frame, 60);
        CHECK(!drift_has_group(world, PAIR));
        CHECK(drift_has_group(world, KEEL_GROUP(Cherry, Date)));
        CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Berry)), order);
        fixture_close(world);
    }
}

static void drop_berries_under_apples(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, all, i) {
        *(int64_t *)keel_ctx_user(ctx) += all.apple[i];
        if (all.apple[i] % 2)
            KEEL_DELETE(ctx, all.entities[i], Berry);
    }
}

TEST(an_edit_inside_a_loop_that_works_without_the_group_works_with_it)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    int64_t sum = 0;
    CHECK_EQUAL(flips_in(frame, 20), 1);
    CHECK_OK(KEEL_RUN(world, drop_berries_under_apples, .user = &sum, .view = KEEL_VIEW_OF(Apples),
                      .uses = KEEL_USES(KEEL_EDITS(Berry))));
    CHECK_EQUAL(sum, DRIFT_ROWS * (DRIFT_ROWS - 1) / 2);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Pairs)), DRIFT_ROWS / 2);
    CHECK(!drift_has_group(world, PAIR));
    CHECK_EQUAL(flips_in(frame, 60), 0);
    fixture_close(world);
}

/* What it queues depends on the order of its rows, so any difference in that order spreads. */
static void replace_some(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs)
        if (fixture_mix(pairs.entities[0].bits, pairs.count) % 40 == 0) {
            keel_command_despawn(ctx, pairs.entities[0]);
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, pairs.apple[0]), KEEL_VALUE(Berry, 1),
                               KEEL_VALUE(Cherry, 2), KEEL_VALUE(Date, 3));
        }
}

/* A digest of every storage's order after each run, while groups come, go and come again. */
static uint64_t history_on(unsigned threads)
{
    keel_world *world = fixture_open_grouping(threads);
    keel_workload *frame = drift_fill(world);
    drift_load load = {KEEL_VIEW_OF(Desserts), 1, KEEL_TYPE(Berry), 0, 0};
    KEEL_SYSTEM(frame, replace_some, .split = KEEL_VIEW_OF(Pairs), .grain = 64, .commands = true);
    drift_add_join(frame, "desserts", &load);
    drift_add_churn(frame, &load);
    uint64_t history = 0;
    int flips = 0;
    for (int run = 0; run < 130; run++) {
        load.toggles = run >= 32 && run < 64 ? DRIFT_ROWS / 2 : 3;
        flips += flips_in(frame, 1);
        for (const keel_type *const *type = KEEL_TYPES(Apple, Berry, Cherry, Date); *type; type++)
            history = fixture_mix(history, fixture_digest(world, *type));
    }
    CHECK_EQUAL(flips, 3);
    CHECK(drift_has_group(world, KEEL_GROUP(Cherry, Date)));
    fixture_close(world);
    return history;
}

TEST(rows_have_the_same_order_after_every_run_on_1_2_and_8_threads)
{
    uint64_t serial = history_on(1);
    CHECK_EQUAL(history_on(2), serial);
    CHECK_EQUAL(history_on(8), serial);
}
