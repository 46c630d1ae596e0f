/* One component at a time, uniques, and a storage's rows in bulk. */
#include "tests/world/fixture.h"

typedef struct {
    char small;
    int32_t large;
} Padded;
typedef struct {
    void *pointer;
} Opaque;
KEEL_COMPONENT(Padded, small, large);
KEEL_COMPONENT(Opaque);

TEST(a_component_is_inserted_overwritten_removed_and_deleted)
{
    keel_world *world = fixture_open(1);
    keel_entity entity = KEEL_SPAWN(world);
    Apple taken = 0;
    CHECK(!KEEL_HAS(world, entity, Apple) && !KEEL_GET(world, entity, Apple));
    CHECK_OK(KEEL_SET(world, entity, Apple, 1));
    CHECK_OK(KEEL_SET(world, entity, Apple, 2));
    *KEEL_GET_MUTABLE(world, entity, Apple) += 10;
    CHECK_OK(KEEL_REMOVE(world, entity, Apple, &taken));
    CHECK_EQUAL(taken, 12);
    CHECK_FAILS(KEEL_REMOVE(world, entity, Apple, &taken), KEEL_ERROR_MISSING, "'Apple'");
    CHECK_OK(KEEL_SET(world, entity, Apple));
    CHECK_EQUAL(VALUE_OF(world, entity, Apple), 0);
    CHECK_OK(keel_ctx_status(world));
    CHECK_FAILS(keel_component_remove(world, entity, KEEL_TYPE(Apple), NULL), KEEL_ERROR_ARGUMENT,
                "'Apple'");
    CHECK_OK(KEEL_DELETE(world, entity, Apple));
    CHECK_FAILS(KEEL_DELETE(world, entity, Apple), KEEL_ERROR_MISSING, "'Apple'");
    fixture_close(world);
}

TEST(a_value_may_come_from_the_storage_that_grows_to_take_it)
{
    keel_world *world = fixture_open(1);
    keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Apple, 77));
    for (int i = 0; i < 300; i++) {
        keel_value value = KEEL_VALUE_AT(Apple, KEEL_GET(world, first, Apple));
        keel_entity next = i < 100 ? KEEL_SPAWN(world, value) : KEEL_SPAWN(world);
        if (i >= 100)
            CHECK_OK(keel_component_set(world, next, value));
        CHECK_EQUAL(VALUE_OF(world, next, Apple), 77);
    }
    fixture_close(world);
}

TEST(a_spawns_value_may_come_from_another_storage_that_it_makes_grow)
{
    for (int in_bulk = 0; in_bulk < 2; in_bulk++) {
        keel_world *world = fixture_open(1);
        keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Apple, 77));
        for (int i = 0; i < 100; i++) {
            const Apple *apple = KEEL_GET(world, first, Apple);
            const keel_value values[] = {KEEL_VALUE_AT(Apple, apple), KEEL_VALUE_AT(Berry, apple)};
            keel_entity next = in_bulk ? KEEL_NO_ENTITY : keel_entity_spawn(world, values, 2);
            if (in_bulk)
                CHECK_OK(keel_entity_spawn_many(world, 1, values, 2, &next));
            CHECK_EQUAL(VALUE_OF(world, next, Apple), 77);
            CHECK_EQUAL(VALUE_OF(world, next, Berry), 77);
        }
        fixture_close(world);
    }
}

TEST(setting_only_if_different_ignores_padding)
{
    keel_world *world = fixture_open(1);
    keel_entity entity = KEEL_SPAWN(world);
    const int32_t larges[] = {5, 5, 6};
    for (int i = 0; i < 3; i++) {
        Padded value;
        bool changed = i == 1;
        memset(&value, i, sizeof value);
        value.small = 1;
        value.large = larges[i];
        CHECK_OK(keel_component_set_if_different(world, entity, KEEL_VALUE_AT(Padded, &value),
                                                 &changed));
        CHECK_EQUAL(changed, i != 1);
        CHECK_EQUAL(KEEL_GET(world, entity, Padded)->large, larges[i]);
    }
    CHECK_OK(keel_component_set_if_different(world, entity, KEEL_VALUE(Frozen), NULL));
    CHECK(KEEL_HAS(world, entity, Frozen));
    CHECK_FAILS(keel_component_set_if_different(world, entity, KEEL_VALUE(Opaque, NULL), NULL),
                KEEL_ERROR_TYPE, "'Opaque'");
    fixture_close(world);
}

TEST(a_unique_is_a_component_of_the_null_entity_and_of_no_other)
{
    keel_world *world = fixture_open(1);
    keel_entity entity = KEEL_SPAWN(world);
    CHECK(!KEEL_GET_UNIQUE(world, Weather));
    CHECK_OK(KEEL_SET_UNIQUE(world, Weather, 3));
    *KEEL_GET_UNIQUE_MUTABLE(world, Weather) += 1;
    CHECK_EQUAL(*KEEL_GET_UNIQUE(world, Weather), 4);
    CHECK_FAILS(KEEL_SET(world, entity, Weather, 1), KEEL_ERROR_TYPE, "'Weather'");
    CHECK_NULL_FAILS(KEEL_GET(world, entity, Weather), KEEL_ERROR_TYPE, "'Weather'");
    CHECK_FAILS(KEEL_SET(world, entity, Hit), KEEL_ERROR_TYPE, "'Hit'");
    CHECK_OK(KEEL_DELETE(world, KEEL_NO_ENTITY, Weather));
    CHECK_FAILS(KEEL_DELETE(world, KEEL_NO_ENTITY, Weather), KEEL_ERROR_MISSING, "'Weather'");
    CHECK_EQUAL(keel_entity_count(world), 1);
    fixture_close(world);
}

static bool keep_even(void *user, keel_entity entity, const void *value)
{
    uint64_t *order = user;
    *order = *order * 10 + (uint64_t) * (const Apple *)value;
    return entity.bits && *(const Apple *)value % 2 == 0;
}

static void take_apple(void *user, keel_entity entity, void *value)
{
    keep_even(user, entity, value);
}

TEST(retain_and_drain_see_each_row_once_from_the_last)
{
    for (int grouped = 0; grouped < 2; grouped++) {
        keel_world *world = fixture_open(1);
        keel_entity entities[8];
        uint64_t order = 0;
        fixture_spawn_apples(world, COUNT_OF(entities), entities);
        for (size_t i = 0; i < 5; i++)
            CHECK_OK(KEEL_SET(world, entities[i], Berry));
        if (grouped)
            CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
        CHECK_OK(keel_storage_retain(world, KEEL_TYPE(Apple), keep_even, &order));
        CHECK_EQUAL(order, 76543210);
        for (int32_t i = 0; i < 8; i++)
            CHECK_EQUAL(VALUE_OF(world, entities[i], Apple), i % 2 ? -1 : i);
        keel_column left = keel_storage_column(world, KEEL_TYPE(Apple));
        uint64_t expected = order = 0;
        for (size_t row = left.count; row-- > 0;)
            keep_even(&expected, left.entities[row], (const Apple *)left.values + row);
        CHECK_OK(keel_storage_drain(world, KEEL_TYPE(Apple), take_apple, &order));
        CHECK_EQUAL(order, expected);
        CHECK_OK(keel_storage_clear(world, KEEL_TYPE(Berry)));
        CHECK(!KEEL_HAS(world, entities[0], Apple) && !KEEL_HAS(world, entities[0], Berry));
        CHECK_EQUAL(keel_entity_count(world), 8);
        CHECK_FAILS(keel_storage_retain(world, KEEL_TYPE(Apple), NULL, NULL), KEEL_ERROR_ARGUMENT,
                    "'Apple'");
        CHECK_FAILS(keel_storage_drain(world, KEEL_TYPE(Apple), NULL, NULL), KEEL_ERROR_ARGUMENT,
                    "'Apple'");
        CHECK_FAILS(keel_storage_sort(world, KEEL_TYPE(Apple), NULL, NULL), KEEL_ERROR_ARGUMENT,
                    "'Apple'");
        fixture_close(world);
    }
}

TEST(a_sort_is_stable_and_lookups_follow_it)
{
    keel_world *world = fixture_open(1);
    uint64_t seed = 1;
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL));
    for (int i = 0; i < 2000; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Apple, (Apple)(test_random(&seed) % 20)));
    uint64_t shape = keel_storage_column(world, KEEL_TYPE(Apple)).shape;
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL));
    keel_column column = keel_storage_column(world, KEEL_TYPE(Apple));
    const Apple *apples = column.values;
    int wrong = 0;
    for (size_t row = 1; row < column.count; row++)
        wrong += apples[row - 1] > apples[row] ||
                 (apples[row - 1] == apples[row] &&
                  column.entities[row - 1].bits > column.entities[row].bits) ||
                 KEEL_GET(world, column.entities[row], Apple) != apples + row;
    CHECK(column.count == 2000 && column.shape != shape);
    CHECK_EQUAL(wrong, 0);
    fixture_close(world);
}

static bool is_reshaped(keel_world *world, uint64_t *shape)
{
    uint64_t before = *shape;
    *shape = keel_storage_column(world, KEEL_TYPE(Apple)).shape;
    return *shape != before;
}

TEST(the_shape_changes_when_rows_or_pointers_do)
{
    keel_world *world = fixture_open(1);
    uint64_t shape = 0;
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK(is_reshaped(world, &shape));
    CHECK_OK(KEEL_SET(world, entity, Apple, 2));
    CHECK_OK(KEEL_SET(world, entity, Berry, 2));
    CHECK(!is_reshaped(world, &shape));
    CHECK_OK(keel_storage_reserve(world, KEEL_TYPE(Apple), 1000));
    CHECK(is_reshaped(world, &shape));
    CHECK_OK(keel_storage_shrink(world, KEEL_TYPE(Apple)));
    CHECK(is_reshaped(world, &shape));
    CHECK_OK(keel_entity_despawn(world, entity));
    CHECK(is_reshaped(world, &shape));
    fixture_close(world);
}

static keel_memory measure(keel_world *world, const keel_type *type)
{
    keel_memory memory = {0};
    CHECK_OK(keel_storage_memory(world, type, &memory));
    const keel_usage parts[] = {memory.values, memory.ids, memory.sparse, memory.stamps,
                                memory.logs};
    keel_usage sum = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        CHECK(parts[i].used <= parts[i].reserved);
        sum.used += parts[i].used;
        sum.reserved += parts[i].reserved;
    }
    CHECK(sum.used == memory.total.used && sum.reserved == memory.total.reserved);
    return memory;
}

TEST(memory_is_measured_by_part_and_follows_reserve_and_shrink)
{
    keel_world *world = fixture_open(1);
    const keel_type *apple = KEEL_TYPE(Apple);
    CHECK_EQUAL(measure(world, apple).total.reserved, 0);
    CHECK_OK(keel_storage_reserve(world, apple, 5000));
    CHECK_OK(keel_entity_spawn_many(
        world, 3000, (keel_value[]){KEEL_VALUE(Apple), KEEL_VALUE(Frozen)}, 2, NULL));
    keel_memory memory = measure(world, apple);
    CHECK(memory.values.used == 3000 * sizeof(Apple) &&
          memory.values.reserved == 5000 * sizeof(Apple));
    CHECK(memory.ids.used == 3000 * sizeof(keel_entity) && memory.sparse.used > 0);
    CHECK_EQUAL(memory.stamps.reserved + memory.logs.reserved, 0);
    CHECK_EQUAL(measure(world, KEEL_TYPE(Frozen)).values.reserved, 0);
    CHECK(measure(world, NULL).ids.used > 2 * memory.ids.used);
    CHECK(measure(world, NULL).total.reserved <= (size_t)fixture_memory.bytes);
    CHECK_OK(keel_storage_shrink(world, apple));
    CHECK_EQUAL(measure(world, apple).values.reserved, memory.values.used);
    CHECK_OK(keel_storage_track(world, apple, KEEL_TRACK_MODIFIED));
    CHECK_NEAR((double)measure(world, apple).stamps.reserved / 3000, 9.15, 0.1);
    CHECK_OK(keel_storage_clear(world, apple));
    CHECK_OK(keel_storage_shrink(world, apple));
    CHECK(measure(world, apple).total.reserved < 100);
    CHECK_EQUAL(VALUE_OF(world, KEEL_SPAWN(world, KEEL_VALUE(Apple, 6)), Apple), 6);
    CHECK_FAILS(keel_storage_reserve(world, apple, KEEL_MAX_ENTITIES + 1ULL), KEEL_ERROR_LIMIT,
                "'Apple'");
    CHECK_FAILS(keel_storage_memory(world, apple, NULL), KEEL_ERROR_ARGUMENT, "");
    fixture_close(world);
}

TEST(types_are_listed_by_name)
{
    keel_world *world = fixture_open(1);
    const keel_type *types[3] = {0};
    CHECK_EQUAL(keel_world_list_types(world, types, 3), 0);
    KEEL_SPAWN(world, KEEL_VALUE(Date), KEEL_VALUE(Apple), KEEL_VALUE(Cherry));
    CHECK_EQUAL(keel_world_list_types(world, types, 2), 3);
    CHECK(types[0] == keel_type_find("Apple") && types[1] == keel_type_find("Cherry") && !types[2]);
    fixture_close(world);
}
