/* Sampling a whole kind that has no index. */
#include "tests/property/people.h"
#include "world/state.h"

enum {
    CROWD = 5000,
    SLICES = 8
};

static void populate(keel_world *world)
{
    for (int i = 0; i < CROWD; i++) {
        if (i % 3 == 0)
            KEEL_SPAWN_KIND(world, Dog);
        if (i == CROWD / 2)
            CHECK_OK(keel_entity_spawn_many(world, 3000, NULL, 0, NULL));
        spawn_aged(world, 1);
    }
}

/* A clause that everyone meets makes a query scan. */
static keel_entity draw_both_ways(keel_ctx *ctx, uint64_t seed, keel_entity other, bool *same)
{
    keel_random first = make_random(seed), second = first;
    keel_entity drawn = keel_query_sample_other(ctx, KEEL_QUERY(Person), &first, other);
    *same = drawn.bits ==
            keel_query_sample_other(ctx, KEEL_QUERY(Person, KEEL_IS(Age)), &second, other).bits;
    return drawn;
}

static void check_against_scans(keel_world *world)
{
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    populate(world);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    keel_entity last = KEEL_NO_ENTITY;
    for (uint64_t step = 0; step < 600; step++) {
        bool same;
        keel_entity other = step % 2 ? last : (keel_entity){((uint64_t)1 << 32) + step * 20};
        last = draw_both_ways(world, step, other, &same);
        REQUIRE(same);
        if (step % 3 == 0)
            keel_entity_despawn(world, last);
        if (step % 3 == 1)
            keel_command_despawn(world, last);
        for (int i = 0; step % 50 == 0 && i < 700; i++)
            KEEL_COMMAND_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 1));
        CHECK_OK(keel_world_flush(world));
        if (step % 170 == 169)
            CHECK_OK(keel_snapshot_restore(snapshot, world));
        if (step % 250 == 249)
            CHECK_OK(keel_world_trim(world));
    }
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(a_kind_gives_the_sample_of_a_scan_through_deaths_births_restores_and_trims)
{
    check_against_scans(make_world(1, NULL));
    check_against_scans(KEEL_WORLD(.threads = 2));
}

TEST(only_a_sampled_kind_leaves_the_short_path_and_its_draws_gather_nothing)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    populate(world);
    const keel_storage *people = keel_state_find(world->state, KEEL_TYPE(Person));
    uint64_t shape = people->shape;
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person)), CROWD);
    CHECK_EQUAL(people->features, 0);
    long before = counter.bytes;
    keel_random random = make_random(1);
    keel_query_sample(world, KEEL_QUERY(Person), &random);
    CHECK_EQUAL(people->shape, shape);
    for (int i = 0; i < 100; i++)
        CHECK_OK(keel_entity_despawn(world, keel_query_sample(world, KEEL_QUERY(Person), &random)));
    CHECK(counter.bytes - before < CROWD);
    CHECK_OK(keel_world_trim(world));
    CHECK_EQUAL(people->features, 0);
    before = counter.bytes;
    keel_query_sample(world, KEEL_QUERY(Person), &random);
    CHECK(counter.bytes > before);
    CHECK_OK(keel_world_trim(world));
    CHECK_EQUAL(counter.bytes, before);
    keel_world_destroy(world);
}

static void cull(keel_ctx *ctx)
{
    bool same;
    uint64_t seed = keel_query_count(ctx, KEEL_QUERY(Person)) * SLICES + keel_ctx_slice(ctx).begin;
    keel_command_despawn(ctx, draw_both_ways(ctx, seed, KEEL_NO_ENTITY, &same));
    if (!same)
        keel_ctx_fail(ctx, "the draws differ");
}

TEST(slices_may_be_the_first_to_sample_a_kind)
{
    keel_world *world = make_world(4, NULL);
    populate(world);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, cull, .range = SLICES, .grain = 1, .commands = true,
                .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Age)));
    for (int i = 0; i < 20; i++) {
        CHECK_OK(keel_workload_run(frame));
        if (i % 2)
            CHECK_OK(keel_world_trim(world));
    }
    CHECK(keel_query_count(world, KEEL_QUERY(Person)) < CROWD - 100);
    keel_world_destroy(world);
}
