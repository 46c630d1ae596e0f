/* What is particular to the calls that take a list of entities. */
#include "tests/world/fixture.h"

enum {
    ROWS = 2048 /* So that the storages are full, and an insertion moves them. */
};

static keel_entity apples[ROWS];

static void give_berries_backwards(keel_world *world)
{
    for (size_t i = ROWS; i-- > 0;)
        KEEL_SET(world, apples[i], Berry, (Berry)i);
}

TEST(a_list_may_lie_in_a_column_that_the_call_moves)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    keel_column column = keel_storage_column(world, KEEL_TYPE(Apple));
    /* Each new member changes places with an earlier row, and then with one of the list. */
    CHECK_OK(keel_component_set_many(world, column.entities + 1, ROWS - 1,
                                     KEEL_VALUE_AT(Berry, (const Berry *)column.values)));
    size_t right = 0;
    for (size_t i = 1; i < ROWS; i++)
        right += VALUE_OF(world, apples[i], Berry) == (Berry)i - 1;
    CHECK_EQUAL(right, ROWS - 1);
    column = keel_storage_column(world, KEEL_TYPE(Berry));
    CHECK_OK(keel_component_delete_many(world, column.entities, column.count, KEEL_TYPE(Berry)));
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Berry)).count, 0);
    give_berries_backwards(world);
    column = keel_storage_column(world, KEEL_TYPE(Berry));
    CHECK_OK(keel_entity_despawn_many(world, column.entities, column.count));
    CHECK_EQUAL(keel_entity_count(world), 0);
    fixture_close(world);
}

TEST(a_list_may_lie_in_its_own_storage_as_that_grows_or_shrinks)
{
    static keel_entity others[ROWS];
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    CHECK_OK(keel_entity_spawn_many(world, ROWS, NULL, 0, others));
    const Apple *values = keel_storage_column(world, KEEL_TYPE(Apple)).values;
    CHECK_OK(keel_component_set_many(world, others, ROWS, KEEL_VALUE_AT(Apple, values)));
    CHECK_EQUAL(VALUE_OF(world, others[ROWS - 1], Apple), ROWS - 1);
    keel_column column = keel_storage_column(world, KEEL_TYPE(Apple));
    const keel_entity *middle = column.entities + ROWS / 2;
    CHECK_OK(keel_component_set_many(
        world, middle, 3, KEEL_VALUE_AT(Apple, (const Apple *)column.values + ROWS / 2 - 1)));
    CHECK_EQUAL(VALUE_OF(world, middle[2], Apple), ROWS / 2 + 1);
    CHECK_OK(keel_component_delete_many(world, column.entities, column.count, KEEL_TYPE(Apple)));
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Apple)).count, 0);
    fixture_close(world);
}

TEST(a_list_that_only_overwrites_moves_nothing_and_works_in_a_loop)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    keel_entity both[] = {apples[1], KEEL_SPAWN(world)};
    keel_column before = keel_storage_column(world, KEEL_TYPE(Apple));
    KEEL_EACH(world, Apples, rows) {
        CHECK_FAILS(keel_component_set_many(world, both, 2, KEEL_VALUE(Apple)), KEEL_ERROR_BUSY,
                    "inside a loop");
        CHECK_FAILS(keel_component_delete_many(world, both, 2, KEEL_TYPE(Apple)), KEEL_ERROR_BUSY,
                    "inside a loop");
        CHECK_FAILS(keel_entity_despawn_many(world, both, 2), KEEL_ERROR_BUSY, "inside a loop");
        CHECK_EQUAL(VALUE_OF(world, apples[1], Apple), 1);
        CHECK_OK(keel_component_delete_many(world, both + 1, 1, KEEL_TYPE(Apple)));
        CHECK_OK(keel_component_set_many(world, apples, ROWS, KEEL_VALUE(Apple)));
    }
    CHECK_EQUAL(VALUE_OF(world, apples[1], Apple), 0);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Apple)).shape, before.shape);
    fixture_close(world);
}

TEST(a_list_with_a_bad_value_sets_nothing)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 2, apples);
    const Link links[] = {{apples[1]}, {KEEL_COMMAND_SPAWN(world)}};
    CHECK_FAILS(keel_component_set_many(world, apples, 2, KEEL_VALUE_AT(Link, links)),
                KEEL_ERROR_ARGUMENT, "pending");
    CHECK(!KEEL_HAS(world, apples[0], Link));
    static fixture_lifetimes lifetimes = {.issued = 2};
    fixture_own(world, KEEL_TYPE(Apple), &lifetimes);
    const Apple *owned = keel_storage_column(world, KEEL_TYPE(Apple)).values;
    CHECK_FAILS(keel_component_set_many(world, apples + 1, 1, KEEL_VALUE_AT(Apple, owned)),
                KEEL_ERROR_ARGUMENT, "its own column");
    fixture_close(world);
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
}

static void clear_all(keel_ctx *ctx)
{
    keel_component_set_many(ctx, apples, ROWS, KEEL_VALUE(Apple));
}

static void clear_own(keel_ctx *ctx)
{
    KEEL_EACH(ctx, WrittenApples, rows)
        keel_component_set_many(ctx, rows.entities, rows.count, KEEL_VALUE(Apple));
}

TEST(a_list_gives_no_access_that_its_system_lacks)
{
    keel_world *world = fixture_open(2);
    fixture_spawn_apples(world, ROWS, apples);
    CHECK_FAILS(KEEL_RUN(world, clear_all, .split = KEEL_VIEW_OF(WrittenApples)), KEEL_ERROR_ACCESS,
                "outside this slice");
    CHECK_OK(KEEL_DELETE(world, apples[ROWS - 1], Apple));
    CHECK_FAILS(KEEL_RUN(world, clear_all, .uses = KEEL_USES(KEEL_WRITES(Apple))),
                KEEL_ERROR_ACCESS, "cannot insert");
    CHECK_EQUAL(VALUE_OF(world, apples[1], Apple), 1);
    CHECK_OK(KEEL_RUN(world, clear_own, .split = KEEL_VIEW_OF(WrittenApples)));
    CHECK_EQUAL(VALUE_OF(world, apples[ROWS - 2], Apple), 0);
    fixture_close(world);
}
