/* What programs written for release 0.1 rely on: in a world from keel_world_create(NULL), rows and
 * pointers move only as that release documented, however much a new order would gain. */
#include "tests/world/fixture.h"

enum {
    ROWS = 5000,
    RUNS = 70,
    STRIDE = 1237 /* Coprime to ROWS. */
};

static keel_entity entities[ROWS];

static void join_pairs(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs)
        continue;
}

/* Every entity has Apple, and a shuffled half has Berry. Returns a workload that joins the two. */
static keel_workload *drifted_world(void)
{
    keel_world *world = keel_world_create(NULL);
    fixture_spawn_apples(world, ROWS, entities);
    for (int32_t i = 0; i < ROWS / 2; i++)
        KEEL_SET(world, entities[i * STRIDE % ROWS], Berry, i);
    keel_workload *frame = keel_workload_create(world, "frame");
    CHECK_OK(KEEL_SYSTEM(frame, join_pairs, .split = KEEL_VIEW_OF(Pairs)));
    return frame;
}

static bool is_same_column(keel_column a, keel_column b)
{
    return a.count == b.count && a.entities == b.entities && a.values == b.values &&
           a.shape == b.shape;
}

static void replace_cherries(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, all, i) {
        KEEL_COMMAND_DELETE(ctx, all.entities[i], Cherry);
        if (all.apple[i] % 3)
            KEEL_COMMAND_SET(ctx, all.entities[i], Cherry, 1);
        KEEL_COMMAND_SET(ctx, all.entities[i], Apple, all.apple[i]);
    }
    keel_command_despawn(ctx, KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Date, 1)));
}

TEST(a_storage_that_gains_and_loses_no_row_keeps_its_pointers_and_its_order)
{
    keel_workload *frame = drifted_world();
    keel_world *world = keel_workload_world(frame);
    CHECK_OK(KEEL_SYSTEM(frame, replace_cherries, .split = KEEL_VIEW_OF(Apples), .commands = true));
    CHECK_OK(keel_storage_shrink(world, KEEL_TYPE(Apple)));
    const keel_column apples = keel_storage_column(world, KEEL_TYPE(Apple));
    const keel_column berries = keel_storage_column(world, KEEL_TYPE(Berry));
    const uint64_t order = fixture_digest(world, KEEL_TYPE(Berry));
    const Apple *kept = KEEL_GET(world, entities[77], Apple);
    for (int run = 0; run < RUNS; run++)
        CHECK_OK(keel_workload_run(frame));
    CHECK(is_same_column(keel_storage_column(world, KEEL_TYPE(Apple)), apples));
    CHECK(is_same_column(keel_storage_column(world, KEEL_TYPE(Berry)), berries));
    CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Berry)), order);
    CHECK(kept == KEEL_GET(world, entities[77], Apple));
    CHECK_OK(keel_world_destroy(world));
}

/* The documented rule, on a plain array: inserting appends, and the last row fills a gap. */
typedef struct order {
    keel_entity rows[ROWS];
    size_t count;
} order;

static bool take_out(order *expected, keel_entity entity)
{
    for (size_t row = 0; row < expected->count; row++) {
        if (expected->rows[row].bits == entity.bits) {
            expected->rows[row] = expected->rows[--expected->count];
            return true;
        }
    }
    return false;
}

static void toggle_berry(keel_world *world, order *expected, keel_entity entity, bool queued)
{
    bool had = take_out(expected, entity);
    if (!had)
        expected->rows[expected->count++] = entity;
    if (queued)
        CHECK_OK(had ? KEEL_COMMAND_DELETE(world, entity, Berry)
                     : KEEL_COMMAND_SET(world, entity, Berry, 1));
    else
        CHECK_OK(had ? KEEL_DELETE(world, entity, Berry) : KEEL_SET(world, entity, Berry, 1));
}

TEST(inserting_appends_and_removing_moves_the_last_row_into_the_gap_directly_and_by_commands)
{
    static order expected;
    keel_workload *frame = drifted_world();
    keel_world *world = keel_workload_world(frame);
    keel_column column = keel_storage_column(world, KEEL_TYPE(Berry));
    expected.count = column.count;
    memcpy(expected.rows, column.entities, column.count * sizeof *column.entities);
    uint64_t seed = 1;
    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < 100; i++)
            toggle_berry(world, &expected, entities[test_random(&seed) % ROWS], run % 2);
        CHECK_OK(keel_workload_run(frame));
        column = keel_storage_column(world, KEEL_TYPE(Berry));
        REQUIRE(column.count == expected.count);
        REQUIRE(!memcmp(column.entities, expected.rows, column.count * sizeof *column.entities));
    }
    CHECK_OK(keel_world_destroy(world));
}

TEST(a_loop_follows_the_rows_of_its_smallest_term_and_says_where_its_first_column_starts)
{
    keel_workload *frame = drifted_world();
    keel_world *world = keel_workload_world(frame);
    for (int run = 0; run < RUNS; run++)
        CHECK_OK(keel_workload_run(frame));
    const Apple *apples = keel_storage_column(world, KEEL_TYPE(Apple)).values;
    int32_t next = 0;
    size_t wrong = 0;
    KEEL_EACH_ROW(world, Pairs, pairs, i)
        wrong += pairs.berry[i] != next++ || pairs.apple != apples + pairs.first_row;
    CHECK_EQUAL(next, ROWS / 2);
    CHECK_EQUAL(wrong, 0);
    CHECK_OK(keel_world_destroy(world));
}

TEST(queued_spawns_reuse_the_latest_index_to_die)
{
    keel_world *world = keel_world_create(NULL);
    fixture_spawn_apples(world, 4, entities);
    keel_command_despawn(world, entities[1]);
    keel_command_despawn(world, entities[2]);
    for (int32_t i = 0; i < 3; i++)
        KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Berry, i));
    CHECK_OK(keel_world_flush(world));
    const keel_entity *made = keel_storage_column(world, KEEL_TYPE(Berry)).entities;
    CHECK_EQUAL((uint32_t)made[0].bits, (uint32_t)entities[2].bits);
    CHECK_EQUAL((uint32_t)made[1].bits, (uint32_t)entities[1].bits);
    CHECK_EQUAL((uint32_t)made[2].bits, (uint32_t)entities[3].bits + 1);
    CHECK_OK(keel_world_destroy(world));
}

/* keel_world_desc as release 0.1 declared it. */
typedef struct first_world_desc {
    size_t struct_size;
    const keel_allocator *allocator;
    unsigned threads;
    struct keel_pool *pool;
    bool force_sharing, auto_group;
} first_world_desc;

TEST(the_first_descriptor_of_a_world_means_the_same_whatever_its_padding_holds)
{
    _Alignas(keel_world_desc) unsigned char bytes[2 * sizeof(keel_world_desc)];
    const first_world_desc first = {.struct_size = sizeof first, .threads = 1};
    memset(bytes, 0xff, sizeof bytes);
    memcpy(bytes, &first, offsetof(first_world_desc, auto_group) + sizeof(bool));
    keel_world *world = keel_world_create((const keel_world_desc *)bytes);
    REQUIRE(world != NULL);
    fixture_spawn_apples(world, 1, entities);
    CHECK_EQUAL(VALUE_OF(world, entities[0], Apple), 0);
    CHECK_OK(keel_world_destroy(world));
}
