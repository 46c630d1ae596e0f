/* Which types are put in archetype order, and what is left alone. */
#include "tests/grouping/drift.h"
#include "world/state.h"

#include <stdio.h>

KEEL_VIEW(Desserts, KEEL_READ(Cherry, cherry), KEEL_READ(Date, date));

typedef int32_t Sprite;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sprite);
KEEL_VIEW(Drawn, KEEL_READ(Apple, apple), KEEL_READ(Sprite, sprite));

#define PAIR KEEL_GROUP(Apple, Berry)
#define REASON(world, Type) drift_reason((world), KEEL_TYPE(Type))

/* How many times Berry comes into the order or leaves it. */
static int flips_in(keel_workload *frame, int runs)
{
    keel_world *world = keel_workload_world(frame);
    int flips = 0;
    for (int run = 0; run < runs; run++) {
        bool was = REASON(world, Berry) == KEEL_ORDER_ARRANGED;
        drift_run(frame, 1);
        flips += was != (REASON(world, Berry) == KEEL_ORDER_ARRANGED);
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

TEST(joined_types_are_arranged_only_on_request)
{
    for (int asked = 0; asked < 2; asked++) {
        keel_world *world = asked ? fixture_open_grouping(1) : fixture_open(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, 1), 0);
        CHECK_EQUAL(flips_in(frame, 60), asked);
        CHECK_EQUAL(drift_chunks(world, KEEL_VIEW_OF(Pairs)), asked ? 1 : DRIFT_ROWS);
        CHECK_EQUAL(REASON(world, Cherry), asked ? KEEL_ORDER_NOT_JOINED : KEEL_ORDER_FIXED);
        const keel_arrangement *arrangement = keel_world_get_arrangement(world);
        REQUIRE(arrangement);
        CHECK_EQUAL(arrangement->saving_seconds > 0, !asked);
        if (CHECK_EQUAL(arrangement->archetype_count, asked) && asked)
            CHECK_EQUAL(arrangement->archetypes[0].count, DRIFT_ROWS);
        fixture_close(world);
    }
}

TEST(storages_that_line_up_and_keep_still_are_left_as_they_are)
{
    keel_world *world = fixture_open_grouping(1);
    for (int32_t i = 0; i < DRIFT_ROWS; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i));
    keel_workload *frame = keel_workload_create(world, "frame");
    drift_load load = {.view = KEEL_VIEW_OF(Pairs), .passes = 1};
    drift_add_join(frame, "join", &load);
    CHECK_EQUAL(flips_in(frame, 70), 0);
    CHECK_EQUAL(REASON(world, Berry), KEEL_ORDER_LITTLE_GAIN);
    fixture_close(world);
}

TEST(a_partner_that_lines_up_comes_in_at_the_same_review)
{
    keel_world *world = fixture_open_grouping(1);
    for (int32_t i = 0; i < DRIFT_ROWS; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i));
        if (i % 2)
            KEEL_SET(world, entity, Cherry, i);
    }
    keel_workload *frame = keel_workload_create(world, "frame");
    drift_load pairs = {.view = KEEL_VIEW_OF(Pairs), .passes = 1};
    drift_load tarts = {.view = KEEL_VIEW_OF(Tarts), .passes = 1};
    drift_add_join(frame, "pairs", &pairs);
    drift_add_join(frame, "tarts", &tarts);
    for (int run = 0; run < 10; run++) {
        drift_run(frame, 1);
        CHECK_EQUAL(REASON(world, Berry) == KEEL_ORDER_ARRANGED,
                    REASON(world, Apple) == KEEL_ORDER_ARRANGED);
    }
    CHECK_EQUAL(REASON(world, Berry), KEEL_ORDER_ARRANGED);
    fixture_close(world);
}

TEST(a_type_leaves_when_its_upkeep_outweighs_it_and_comes_back_when_that_ends)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    CHECK_EQUAL(flips_in(frame, 20), 1);
    load.toggles = DRIFT_ROWS / 100;
    CHECK_EQUAL(flips_in(frame, 100), 0);
    load.toggles = DRIFT_ROWS / 2;
    CHECK_EQUAL(flips_in(frame, 64), 1);
    CHECK_EQUAL(flips_in(frame, 200), 0);
    CHECK_EQUAL(REASON(world, Berry), KEEL_ORDER_CHURNS);
    load.toggles = 0;
    CHECK_EQUAL(flips_in(frame, 96), 1);
    fixture_close(world);
}

TEST(no_steady_load_makes_a_type_flap)
{
    static const size_t toggles[] = {5, 15, 17, 19, 30, 34, 36, 50};
    for (size_t i = 0; i < 2 * COUNT_OF(toggles); i++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        drift_run(frame, i % 2 ? 20 : 0);
        load.toggles = toggles[i / 2];
        CHECK(flips_in(frame, 300) <= 1);
        fixture_close(world);
    }
}

TEST(a_load_that_keeps_swinging_stops_moving_the_type)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    int flips[2] = {0};
    for (int swing = 0; swing < 16; swing++) {
        load.toggles = 0;
        flips[swing / 8] += flips_in(frame, 64);
        load.toggles = DRIFT_ROWS / 2;
        flips[swing / 8] += flips_in(frame, 32);
    }
    CHECK(flips[0] >= 4);
    CHECK_EQUAL(flips[1], 0);
    fixture_close(world);
}

TEST(the_users_group_is_never_dropped_or_reordered)
{
    for (int arranged_first = 0; arranged_first < 2; arranged_first++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, arranged_first ? 20 : 0), arranged_first);
        CHECK_OK(keel_group_create(world, PAIR));
        uint64_t order = fixture_digest(world, KEEL_TYPE(Apple));
        drift_load tarts = {.view = KEEL_VIEW_OF(Tarts), .passes = 5};
        drift_add_join(frame, "tarts", &tarts);
        drift_run(frame, 70);
        CHECK(drift_has_group(world, PAIR));
        CHECK_EQUAL(REASON(world, Apple), KEEL_ORDER_GROUPED);
        CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Apple)), order);
        fixture_close(world);
    }
}

static int descending(void *user, const void *a, const void *b)
{
    return fixture_ascending(user, b, a);
}

TEST(a_sorted_storage_keeps_its_order_while_others_are_arranged)
{
    for (int arranged_first = 0; arranged_first < 2; arranged_first++) {
        keel_world *world = fixture_open_grouping(1);
        drift_load load;
        drift_load desserts = {.view = KEEL_VIEW_OF(Desserts), .passes = 1};
        keel_workload *frame = join_and_churn(world, &load);
        CHECK_EQUAL(flips_in(frame, arranged_first ? 20 : 0), arranged_first);
        CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Berry), descending, NULL));
        uint64_t order = fixture_digest(world, KEEL_TYPE(Berry));
        drift_add_join(frame, "desserts", &desserts);
        drift_run(frame, 70);
        CHECK_EQUAL(REASON(world, Berry), KEEL_ORDER_SORTED);
        CHECK_EQUAL(drift_chunks(world, KEEL_VIEW_OF(Desserts)), 1);
        CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Berry)), order);
        fixture_close(world);
    }
}

TEST(a_local_type_is_not_arranged)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load = {.view = KEEL_VIEW_OF(Drawn), .passes = 1};
    keel_workload *frame = drift_fill(world);
    keel_column berries = keel_storage_column(world, KEEL_TYPE(Berry));
    for (size_t i = 0; i < berries.count; i++)
        KEEL_SET(world, berries.entities[i], Sprite, 0);
    uint64_t order = fixture_digest(world, KEEL_TYPE(Sprite));
    drift_add_join(frame, "draw", &load);
    drift_run(frame, 40);
    CHECK_EQUAL(REASON(world, Sprite), KEEL_ORDER_LOCAL);
    CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Sprite)), order);
    fixture_close(world);
}

TEST(a_program_for_0_1_can_count_drop_and_sort_the_groups_of_arranged_types)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    CHECK(!drift_has_group(world, PAIR));
    drift_run(frame, 20);
    CHECK(!drift_has_group(world, KEEL_GROUP(Apple, Date)));
    size_t count = 0;
    CHECK_OK(keel_group_count(world, PAIR, &count));
    CHECK_EQUAL(count, DRIFT_ROWS);
    const keel_entity *entities = keel_storage_column(world, KEEL_TYPE(Apple)).entities;
    KEEL_DELETE(world, entities[DRIFT_ROWS - 1], Date);
    CHECK(!drift_has_group(world, KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(Apple, Berry),
                                            .excluded = KEEL_TYPES(Date))));
    KEEL_DELETE(world, entities[0], Berry);
    CHECK(!drift_has_group(world, PAIR)); /* Its members are no longer the first Apples. */
    CHECK_OK(keel_group_drop(world, PAIR));
    CHECK_OK(keel_group_sort(world, PAIR, KEEL_TYPE(Berry), descending, NULL));
    drift_run(frame, 40);
    int32_t previous = DRIFT_ROWS;
    size_t ordered = 0;
    KEEL_EACH_ROW(world, Pairs, pairs, i) {
        ordered += pairs.berry[i] < previous;
        previous = pairs.berry[i];
    }
    CHECK_EQUAL(ordered, DRIFT_ROWS - 1);
    fixture_close(world);
}

TEST(archetype_order_takes_over_from_an_automatic_group_of_0_1_with_no_gap)
{
    keel_world *world = fixture_open_grouping(1);
    drift_load load;
    keel_workload *frame = join_and_churn(world, &load);
    CHECK_OK(keel_group_create(world, PAIR));
    world->state->groups.items[0]->automatic = true; /* As a load of such a file leaves it. */
    for (int run = 0; run < 40; run++) {
        drift_run(frame, 1);
        CHECK_EQUAL(REASON(world, Berry), KEEL_ORDER_ARRANGED);
        CHECK(drift_has_group(world, PAIR));
    }
    fixture_close(world);
}

TEST(a_strict_world_has_only_the_groups_that_were_created)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    drift_load load;
    CHECK_EQUAL(flips_in(join_and_churn(world, &load), 20), 1);
    CHECK_FAILS(keel_group_drop(world, PAIR), KEEL_ERROR_MISSING, "no group");
    keel_world_destroy(world);
}

enum {
    MANY_TYPES = 70
};

/* Joins Apple with each of many tags, which go to entities by `kinds` patterns. Returns how many
 * tags end up with the reason. */
static size_t tags_with_reason(uint64_t kinds, keel_order_reason reason)
{
    static drift_load loads[MANY_TYPES];
    const keel_type *tags[MANY_TYPES];
    keel_world *world = fixture_open_grouping(1);
    keel_workload *frame = drift_fill(world);
    keel_column berries = keel_storage_column(world, KEEL_TYPE(Berry));
    for (size_t t = 0; t < MANY_TYPES; t++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Tag%zu", t);
        tags[t] = keel_type_register(
            KEEL_DESC(keel_type, .role = KEEL_ROLE_COMPONENT, .name = name, .align = 1));
        const keel_term terms[] = {{.kind = KEEL_TERM_READ, .type = KEEL_TYPE(Apple)},
                                   {.kind = KEEL_TERM_WITH, .type = tags[t]}};
        loads[t].view =
            keel_view_register(KEEL_DESC(keel_view, .name = name, .terms = terms, .term_count = 2));
        loads[t].passes = 1;
        REQUIRE(loads[t].view);
        for (size_t i = 0; i < berries.count; i++)
            if (fixture_mix(fixture_mix(1, i % kinds), t) >> 30 & 1)
                keel_component_set(world, berries.entities[i], (keel_value){tags[t], NULL});
        drift_add_join(frame, name, &loads[t]);
    }
    drift_run(frame, 40);
    size_t count = 0;
    for (size_t t = 0; t < MANY_TYPES; t++)
        count += drift_reason(world, tags[t]) == reason;
    CHECK(keel_world_get_arrangement(world)->archetype_count <= 32 + DRIFT_ROWS / 32);
    fixture_close(world);
    return count;
}

TEST(types_that_would_make_the_archetypes_tiny_are_left_out)
{
    CHECK_EQUAL(tags_with_reason(DRIFT_ROWS, KEEL_ORDER_ARRANGED), 5);
    CHECK_EQUAL(tags_with_reason(DRIFT_ROWS, KEEL_ORDER_FRAGMENTS), MANY_TYPES - 5);
}

TEST(no_more_than_64_types_are_arranged)
{
    CHECK_EQUAL(tags_with_reason(20, KEEL_ORDER_ARRANGED), 63);
    CHECK_EQUAL(tags_with_reason(20, KEEL_ORDER_TOO_MANY), MANY_TYPES - 63);
}
