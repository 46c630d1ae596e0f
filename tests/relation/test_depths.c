/* The order and the chunks of loops by depth. */
#include "tests/world/fixture.h"

#include "grouping/depth_order.h"

KEEL_VIEW(Limbs, KEEL_READ(Apple, local), KEEL_WRITE(Berry, global),
          KEEL_OPTIONAL(KEEL_PARENT(Berry, above)), KEEL_OPTIONAL(KEEL_READ(Cherry, cherry)));
KEEL_VIEW(Eithers, KEEL_EITHER(KEEL_WRITE(Cherry, cherry), KEEL_WRITE(Date, date)));
KEEL_VIEW(Touched, KEEL_MODIFIED(Apple));

enum {
    NODES = 4000,
    ROOTS = 20
};

typedef struct forest {
    keel_world *world;
    keel_workload *frame;
    uint64_t seed;
    keel_entity nodes[NODES]; /* Each comes after its parent. */
} forest;

/* It neither commutes nor associates. */
static Berry compose(const Berry *above, Apple local)
{
    return (31 * (above ? *above : 7) + local) % 1000003;
}

/* The spawns' handles show the order of the rows, and how the slices were cut. */
static void propagate(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Limbs, limbs, i) {
        limbs.global[i] = compose(limbs.above[i], limbs.local[i]);
        if (keel_ctx_user(ctx) && limbs.local[i] % 200 == 0)
            keel_command_spawn(ctx, &KEEL_VALUE(Date, limbs.global[i]), 1);
    }
}

static void attach_at_random(forest *trees, size_t i)
{
    keel_entity parent = trees->nodes[test_random(&trees->seed) % i];
    CHECK_OK(keel_entity_attach(trees->world, trees->nodes[i], parent));
}

static keel_entity spawn_node(keel_world *world, size_t i)
{
    keel_value values[] = {KEEL_VALUE(Apple, (Apple)i), KEEL_VALUE(Berry), KEEL_VALUE(Cherry)};
    return keel_entity_spawn(world, values, i % 3 ? 2 : 3);
}

/* Rows start in an order that has nothing to do with depth, among entities with no links. */
static void plant(forest *trees, keel_world *world, bool spawns)
{
    trees->world = world;
    trees->seed = 3;
    for (size_t k = 0; k < NODES; k++) {
        size_t i = k * 1237 % NODES;
        trees->nodes[i] = spawn_node(world, i);
        if (k % 8 == 0)
            spawn_node(world, 1);
    }
    for (size_t i = ROOTS; i < NODES; i++)
        attach_at_random(trees, i);
    trees->frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(trees->frame, propagate, .split = KEEL_VIEW_OF(Limbs), .by_depth = true,
                .grain = 200, .commands = spawns, .user = spawns ? trees : NULL);
}

static void run(forest *trees, int runs)
{
    while (runs--)
        REQUIRE(keel_workload_run(trees->frame) == KEEL_OK);
}

static void check_values(forest *trees)
{
    keel_world *world = trees->world;
    size_t right = 0;
    for (size_t i = 0; i < NODES; i++) {
        const keel_node *node = KEEL_GET(world, trees->nodes[i], keel_node);
        right += VALUE_OF(world, trees->nodes[i], Berry) ==
                 compose(node ? KEEL_GET(world, node->parent, Berry) : NULL, (Apple)i);
    }
    CHECK_EQUAL(right, NODES);
    CHECK_OK(keel_state_validate(world->state));
}

/* Of one more run. */
static uint64_t rows_per_chunk(forest *trees)
{
    keel_counters before, after;
    CHECK_OK(keel_system_get_counters(trees->frame, "propagate", NULL, &before));
    run(trees, 1);
    CHECK_OK(keel_system_get_counters(trees->frame, "propagate", NULL, &after));
    return (after.rows - before.rows) / (after.chunks - before.chunks);
}

/* Moves some subtrees, and replaces some nodes, whose children become roots. */
static void disturb(forest *trees, int changes)
{
    while (changes--) {
        size_t i = ROOTS + test_random(&trees->seed) % (NODES - ROOTS);
        if (changes % 2 == 0) {
            CHECK_OK(keel_entity_despawn(trees->world, trees->nodes[i]));
            trees->nodes[i] = spawn_node(trees->world, i);
        }
        attach_at_random(trees, i);
    }
}

TEST(nodes_attached_at_random_come_in_long_chunks_and_do_again_after_they_move)
{
    static forest trees;
    plant(&trees, fixture_open_grouping(1), false);
    CHECK_EQUAL(rows_per_chunk(&trees), 1);
    run(&trees, 16);
    CHECK(rows_per_chunk(&trees) >= 40);
    check_values(&trees);
    disturb(&trees, 2000);
    CHECK(rows_per_chunk(&trees) < 4);
    check_values(&trees);
    run(&trees, 16);
    CHECK(rows_per_chunk(&trees) >= 40);
    long allocations = fixture_memory.calls;
    run(&trees, 34);
    CHECK_EQUAL(fixture_memory.calls, allocations);
    check_values(&trees);
    fixture_close(trees.world);
}

TEST(sorting_by_depth_keeps_stamps_with_their_rows_and_steps_around_changed_members)
{
    static forest trees;
    plant(&trees, fixture_open_grouping(1), false);
    keel_world *world = trees.world;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    KEEL_SET(world, trees.nodes[77], Apple, 77);
    run(&trees, 2);
    CHECK_EQUAL(rows_per_chunk(&trees), 1);
    KEEL_DELETE(world, trees.nodes[300], Cherry);
    uint64_t breaks = UINT64_MAX;
    CHECK_OK(keel_depth_order_review(world->state, &breaks));
    CHECK_EQUAL(breaks, 0);
    CHECK_OK(keel_state_validate(world->state));
    CHECK(rows_per_chunk(&trees) >= 30);
    check_values(&trees);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Touched)), 1);
    KEEL_EACH(world, Touched, touched)
        CHECK_EQUAL(touched.entities[0].bits, trees.nodes[77].bits);
    fixture_close(world);
}

static uint64_t history_of(forest *trees, int runs)
{
    uint64_t history = 0;
    for (int i = 0; i < runs; i++) {
        disturb(trees, i % 4 ? 0 : 10);
        run(trees, 1);
        history = fixture_mix(history, fixture_digest(trees->world, KEEL_TYPE(Berry)));
    }
    return fixture_mix(history, fixture_digest(trees->world, KEEL_TYPE(Date)));
}

static void check_replays_from(int runs)
{
    static forest trees, saved;
    uint64_t expected = 0;
    FOR_THREADS(threads) {
        plant(&trees, fixture_open_grouping(threads), true);
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        run(&trees, runs);
        CHECK_OK(keel_snapshot_take(snapshot, trees.world));
        saved = trees;
        uint64_t history = history_of(&trees, 8);
        expected = expected ? expected : history;
        CHECK_EQUAL(history, expected);
        CHECK(rows_per_chunk(&trees) >= 10);
        CHECK_OK(keel_snapshot_restore(snapshot, trees.world));
        trees = saved;
        CHECK_EQUAL(history_of(&trees, 8), expected);
        check_values(&trees);
        keel_snapshot_destroy(snapshot);
        fixture_close(trees.world);
    }
}

/* The snapshots are taken just before two reviews, with the breaks counted that decide them. */
TEST(rows_are_sorted_by_depth_in_the_same_run_on_any_threads_and_after_a_restore)
{
    check_replays_from(4);
    check_replays_from(8);
}

typedef struct visit {
    keel_entity previous;
    size_t siblings_in_turn;
} visit;

static void count_siblings_in_turn(keel_ctx *ctx)
{
    visit *seen = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Apples, apples, i) {
        const keel_node *node = KEEL_GET(ctx, apples.entities[i], keel_node);
        if (node && node->previous_sibling.bits &&
            node->previous_sibling.bits != seen->previous.bits)
            keel_ctx_fail(ctx, "a child came out of turn");
        seen->siblings_in_turn += node && node->previous_sibling.bits;
        seen->previous = apples.entities[i];
    }
}

TEST(a_world_that_arranges_nothing_keeps_its_rows_and_visits_siblings_in_turn)
{
    static forest trees;
    visit seen = {0};
    plant(&trees, fixture_open(1), false);
    KEEL_SYSTEM(trees.frame, count_siblings_in_turn, .split = KEEL_VIEW_OF(Apples),
                .by_depth = true, .user = &seen);
    uint64_t order = fixture_digest(trees.world, KEEL_TYPE(Apple));
    const Berry *kept = KEEL_GET(trees.world, trees.nodes[99], Berry);
    run(&trees, 18);
    CHECK(seen.siblings_in_turn > 18 * NODES / 3);
    CHECK_EQUAL(fixture_digest(trees.world, KEEL_TYPE(Apple)), order);
    CHECK(kept == KEEL_GET(trees.world, trees.nodes[99], Berry));
    check_values(&trees);
    fixture_close(trees.world);
}

static void add_depths(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Eithers, e, i)
        *(e.cherry ? &e.cherry[i] : &e.date[i]) += 1 + (int32_t)keel_ctx_slice(ctx).depth;
}

TEST(an_either_set_yields_each_entity_once_at_its_depth_past_depths_that_have_none)
{
    keel_world *world = fixture_open_grouping(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_entity chain[] = {
        KEEL_SPAWN(world), KEEL_SPAWN(world, KEEL_VALUE(Date)), KEEL_SPAWN(world),
        KEEL_SPAWN(world, KEEL_VALUE(Cherry), KEEL_VALUE(Date)), KEEL_SPAWN(world)};
    for (size_t i = COUNT_OF(chain); --i;)
        CHECK_OK(keel_entity_attach(world, chain[i], chain[i - 1]));
    KEEL_SYSTEM(frame, add_depths, .split = KEEL_VIEW_OF(Eithers), .by_depth = true);
    for (int i = 0; i < 3; i++)
        CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(VALUE_OF(world, chain[1], Date), 3 * 2);
    CHECK_EQUAL(VALUE_OF(world, chain[3], Cherry), 3 * 4);
    fixture_close(world);
}
