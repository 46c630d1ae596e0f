/* Sampling by a weight. test_model.c compares indexes with scans over random histories. */
#include "tests/property/people.h"

#include <math.h>
#include <string.h>

KEEL_VIEW(Weights, KEEL_WRITE(Weight, weight));

static keel_entity spawn_weighing(keel_world *world, double weight)
{
    return KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 1), KEEL_VALUE(Weight, weight));
}

static keel_world *world_with(bool indexed, test_allocator *counter)
{
    keel_world *world = make_world(3, counter);
    if (indexed)
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Weight)));
    return world;
}

static double total_of(keel_ctx *ctx)
{
    return keel_query_total_weight(ctx, KEEL_QUERY(Person), KEEL_KEY(Weight));
}

static keel_entity draw_one(keel_ctx *ctx, keel_random *random)
{
    return keel_query_sample_weighted(ctx, KEEL_QUERY(Person), KEEL_KEY(Weight), random);
}

static size_t draw_some(keel_ctx *ctx, keel_random *random, size_t count, keel_entity *drawn)
{
    return keel_query_sample_many_weighted(ctx, KEEL_QUERY(Person), KEEL_KEY(Weight), random, count,
                                           drawn);
}

TEST(each_draw_is_in_proportion_to_the_weights_that_are_left)
{
    enum {
        PAIRS = 20000
    };
    const double weights[] = {1, 0, 6, 0.5, 2.5};
    for (int indexed = 0; indexed < 2; indexed++) {
        keel_world *world = world_with(indexed, NULL);
        uint64_t first = spawn_weighing(world, weights[0]).bits;
        for (int i = 1; i < 5; i++)
            spawn_weighing(world, weights[i]);
        CHECK(total_of(world) == 10);
        keel_random random = make_random(3);
        int counts[5][5] = {{0}};
        for (int i = 0; i < PAIRS; i++) {
            keel_random copy = random;
            keel_entity pair[2];
            REQUIRE(draw_some(world, &random, 2, pair) == 2);
            REQUIRE(draw_one(world, &copy).bits == pair[0].bits);
            counts[pair[0].bits - first][pair[1].bits - first]++;
        }
        for (int i = 0; i < 25; i++) {
            int a = i / 5, b = i % 5;
            double expected = a == b ? 0 : PAIRS * weights[a] / 10 * weights[b] / (10 - weights[a]);
            CHECK(fabs(counts[a][b] - expected) <= 4 * sqrt(expected));
        }
        keel_world_destroy(world);
    }
}

TEST(a_huge_weight_leaves_no_trace_once_it_is_drawn_or_changed)
{
    for (int indexed = 0; indexed < 2; indexed++) {
        keel_world *world = world_with(indexed, NULL);
        keel_entity tiny = spawn_weighing(world, 5e-324), huge = spawn_weighing(world, 1e300);
        keel_entity small = spawn_weighing(world, 0.25), drawn[9];
        spawn_weighing(world, -0.0);
        keel_random random = make_random(1);
        CHECK_EQUAL(draw_some(world, &random, SIZE_MAX, drawn), 3);
        CHECK(drawn[0].bits == huge.bits && drawn[1].bits == small.bits &&
              drawn[2].bits == tiny.bits);
        CHECK_EQUAL(random.draws, 3);
        KEEL_SET(world, huge, Weight, 1);
        CHECK(total_of(world) == 1.25);
        keel_world_destroy(world);
    }
}

TEST(those_who_weigh_nothing_lack_the_weight_or_are_hidden_are_never_drawn)
{
    for (int indexed = 0; indexed < 2; indexed++) {
        keel_world *world = world_with(indexed, NULL);
        keel_random random = make_random(1);
        CHECK_EQUAL(draw_one(world, &random).bits, 0);
        keel_entity hidden = spawn_weighing(world, NAN);
        spawn_weighing(world, 0);
        KEEL_DELETE(world, spawn_weighing(world, 2), Weight);
        KEEL_SPAWN_KIND(world, Dog, KEEL_VALUE(Weight, 4));
        CHECK_OK(keel_entity_disable(world, hidden));
        CHECK_EQUAL(draw_one(world, &random).bits, 0);
        CHECK_EQUAL(random.draws, 0);
        KEEL_SET(world, hidden, Weight, 8);
        CHECK(total_of(world) == 0);
        CHECK(keel_query_total_weight(world, KEEL_QUERY(Person, KEEL_IS(keel_disabled)),
                                      KEEL_KEY(Weight)) == 8);
        CHECK_OK(keel_entity_enable(world, hidden));
        CHECK_EQUAL(draw_one(world, &random).bits, hidden.bits);
        CHECK_OK(keel_ctx_status(world));
        keel_world_destroy(world);
    }
}

TEST(a_bad_weight_names_the_first_match_that_has_one_and_takes_no_draw)
{
    const double bad[] = {-1, NAN, INFINITY};
    for (int i = 0; i < 6; i++) {
        keel_world *world = world_with(i % 2, NULL);
        keel_entity people[9];
        for (int k = 0; k < 9; k++)
            people[k] = spawn_weighing(world, k == 7 ? -2 : 1);
        KEEL_SET(world, people[4], Weight, bad[i / 2]);
        keel_random random = make_random(1);
        CHECK_NULL_FAILS(draw_one(world, &random).bits, KEEL_ERROR_ARGUMENT, "for entity 5:");
        KEEL_SET(world, people[4], Weight, 1e308);
        CHECK_NULL_FAILS(total_of(world) != 0, KEEL_ERROR_ARGUMENT,
                         "by Weight, which is -2 for entity 8:");
        KEEL_SET(world, people[7], Weight, 1e308);
        CHECK_NULL_FAILS(draw_some(world, &random, 2, people), KEEL_ERROR_ARGUMENT, "too large");
        CHECK_EQUAL(random.draws, 0);
        keel_entity_despawn(world, people[4]);
        CHECK_EQUAL(draw_one(world, &random).bits, people[7].bits);
        keel_world_destroy(world);
    }
}

TEST(a_weight_is_any_one_number_and_may_be_a_key_too)
{
    keel_world *world = make_world(1, NULL);
    const keel_key floor = KEEL_FIELD_KEY(Address, floor);
    for (int i = 0; i < 9; i++)
        KEEL_SPAWN_KIND(world, Place, KEEL_VALUE(Address, .floor = (int8_t)(i % 3), .city = i));
    for (int indexed = 0; indexed < 2; indexed++) {
        const keel_query *top = KEEL_QUERY(Place, KEEL_FIELD_IS(Address, floor, 2));
        CHECK(keel_query_total_weight(world, top, floor) == 6);
        CHECK(keel_query_total_weight(world, top, KEEL_FIELD_KEY(Address, city)) == 15);
        CHECK(keel_query_total_weight(world, KEEL_QUERY(Place), floor) == 9);
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Place, floor, floor));
    }
    KEEL_SPAWN_KIND(world, Place, KEEL_VALUE(Address, .floor = -3));
    CHECK_NULL_FAILS(keel_query_total_weight(world, KEEL_QUERY(Place), floor) != 0,
                     KEEL_ERROR_ARGUMENT, "by Address.floor, which is -3");
    CHECK_NULL_FAILS(keel_query_total_weight(world, KEEL_QUERY(Place), KEEL_KEY(Address)) != 0,
                     KEEL_ERROR_TYPE, "one number");
    CHECK_FAILS(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Place, KEEL_KEY(Vaccinated)),
                KEEL_ERROR_TYPE, "one number");
    CHECK_FAILS(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Place), KEEL_ERROR_ARGUMENT, "last key");
    keel_world_destroy(world);
}

static size_t bytes_of(keel_world *world, keel_memory_category part)
{
    size_t bytes = 0;
    CHECK_OK(keel_world_memory(world, part, &bytes));
    return bytes;
}

/* A scan builds its tree in scratch memory. */
static bool scans(keel_world *world)
{
    CHECK_OK(keel_world_trim(world));
    size_t before = bytes_of(world, KEEL_MEMORY_SCRATCH);
    keel_random random = make_random(1);
    CHECK(draw_one(world, &random).bits);
    return bytes_of(world, KEEL_MEMORY_SCRATCH) > before;
}

TEST(a_weighted_index_stands_beside_another_until_both_are_dropped)
{
    keel_world *world = world_with(false, NULL);
    for (int i = 0; i < 500; i++)
        spawn_weighing(world, i);
    const keel_query *heavy = KEEL_QUERY(Person, KEEL_IS(Weight, 499));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(Weight)));
    CHECK(scans(world));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Weight)));
    size_t bytes = bytes_of(world, KEEL_MEMORY_PROPERTIES);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Weight)));
    CHECK_EQUAL(bytes_of(world, KEEL_MEMORY_PROPERTIES), bytes);
    CHECK_EQUAL(keel_query_index_level(world, heavy), KEEL_INDEX_COUNT);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Weight)));
    CHECK(!scans(world));
    keel_world *clone = keel_world_clone(world, NULL);
    CHECK(!scans(clone));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_NONE, Person, KEEL_KEY(Weight)));
    CHECK(scans(world));
    CHECK_EQUAL(keel_query_index_level(world, heavy), KEEL_INDEX_NONE);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}

static void drift(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Weights, chunk, i)
        if (chunk.entities[i].bits % 3 == 0)
            chunk.weight[i] = fmod(chunk.weight[i] * 1.7 + 0.1, 9);
}

static void cull(keel_ctx *ctx)
{
    keel_random random = make_random(keel_ctx_slice(ctx).begin);
    keel_entity drawn[3];
    for (size_t count = draw_some(ctx, &random, 3, drawn); count--;)
        keel_command_despawn(ctx, drawn[count]);
}

static uint64_t hash_of_story(bool indexed)
{
    keel_world *world = world_with(indexed, NULL);
    for (int i = 1; i < 6000; i++)
        spawn_weighing(world, 1.0 / i);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, drift, .split = KEEL_VIEW_OF(Weights), .grain = 512);
    KEEL_SYSTEM(frame, cull, .range = 4, .grain = 1, .commands = true,
                .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Weight)));
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    uint64_t hash = 0, bits;
    for (int step = 0; step < 7; step++) {
        CHECK_OK(keel_workload_run(frame));
        if (step == 1 || step == 4)
            CHECK_OK(step == 1 ? keel_snapshot_take(snapshot, world)
                               : keel_snapshot_restore(snapshot, world));
        double total = total_of(world);
        memcpy(&bits, &total, sizeof bits);
        hash = hash * 31 + bits;
    }
    CHECK_OK(keel_world_hash(world, &bits));
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
    return hash ^ bits;
}

TEST(an_index_gives_the_bits_of_a_scan_through_split_systems_and_restores)
{
    CHECK_EQUAL(hash_of_story(true), hash_of_story(false));
}
