/* The hierarchy: its links, its despawns, and systems that go depth by depth. */
#include "relation/hierarchy.h"
#include "tests/world/fixture.h"

static keel_node node_of(keel_ctx *ctx, keel_entity entity)
{
    const keel_node *node = KEEL_GET(ctx, entity, keel_node);
    return node ? *node : (keel_node){{0}, {0}, {0}, {0}, {0}};
}

/* The Apples of an entity's children as decimal digits, or -1 if their links disagree. */
static int children_of(keel_world *world, keel_entity parent)
{
    keel_entity previous = KEEL_NO_ENTITY;
    int digits = 0;
    for (keel_entity child = node_of(world, parent).first_child; child.bits;) {
        keel_node node = node_of(world, child);
        if (node.parent.bits != parent.bits || node.previous_sibling.bits != previous.bits)
            return -1;
        digits = 10 * digits + VALUE_OF(world, child, Apple);
        previous = child;
        child = node.next_sibling;
    }
    return node_of(world, parent).last_child.bits == previous.bits ? digits : -1;
}

/* 0 has the children 1, 2 and 3, and 2 has 4 and 5. */
static keel_world *open_tree(keel_entity *e)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 7, e);
    for (size_t i = 1; i <= 5; i++)
        CHECK_OK(keel_entity_attach(world, e[i], e[i <= 3 ? 0 : 2]));
    return world;
}

TEST(children_keep_their_order_as_they_move)
{
    keel_entity e[7];
    keel_world *world = open_tree(e);
    CHECK(children_of(world, e[0]) == 123 && children_of(world, e[2]) == 45);
    CHECK_OK(keel_entity_attach(world, e[1], e[0]));
    CHECK_OK(keel_entity_attach_before(world, e[6], e[3]));
    CHECK_OK(keel_entity_attach_before(world, e[5], e[2]));
    CHECK_OK(keel_entity_attach_before(world, e[3], e[3]));
    CHECK(children_of(world, e[0]) == 52631 && children_of(world, e[2]) == 4);
    CHECK_OK(keel_entity_attach(world, e[2], KEEL_NO_ENTITY));
    CHECK_OK(keel_command_attach(world, e[1], KEEL_NO_ENTITY));
    CHECK_OK(keel_command_attach(world, KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Apple, 7)), e[2]));
    CHECK_OK(keel_world_flush(world));
    CHECK(children_of(world, e[0]) == 563 && children_of(world, e[2]) == 47);
    CHECK_FAILS(keel_entity_attach_before(world, e[1], e[0]), KEEL_ERROR_MISSING, "no parent");
    fixture_close(world);
}

KEEL_VIEW(Nodes, KEEL_READ(keel_node, node));

TEST(no_link_names_an_entity_that_was_despawned_stripped_or_moved)
{
    for (int route = 0; route < 3; route++) {
        keel_entity e[7];
        keel_world *world = open_tree(e);
        keel_world *other = keel_world_create(NULL);
        if (route < 2)
            CHECK_OK((route ? keel_entity_strip : keel_entity_despawn)(world, e[2]));
        else
            CHECK(!KEEL_HAS(other, keel_entity_move(world, e[2], other), keel_node));
        CHECK_EQUAL(children_of(world, e[0]), 13);
        CHECK(!node_of(world, e[4]).parent.bits && !node_of(world, e[4]).next_sibling.bits);
        CHECK(!node_of(world, e[5]).parent.bits && !node_of(world, e[5]).previous_sibling.bits);
        CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Nodes)), 5);
        keel_world_destroy(other);
        fixture_close(world);
    }
}

TEST(cycles_dead_entities_and_direct_changes_of_links_are_refused)
{
    keel_entity e[7];
    keel_world *world = open_tree(e);
    CHECK_OK(keel_entity_despawn_tree(world, e[6]));
    uint64_t digest = fixture_digest(world, KEEL_TYPE(keel_node));
    CHECK_FAILS(keel_entity_attach(world, e[0], e[5]), KEEL_ERROR_CONFLICT, "cycle");
    CHECK_FAILS(keel_entity_attach(world, e[1], e[1]), KEEL_ERROR_CONFLICT, "cycle");
    CHECK_FAILS(keel_entity_attach_before(world, e[2], e[4]), KEEL_ERROR_CONFLICT, "cycle");
    CHECK_FAILS(keel_entity_attach(world, e[1], e[6]), KEEL_ERROR_ENTITY, "dead");
    CHECK_FAILS(keel_entity_attach(world, e[6], e[1]), KEEL_ERROR_ENTITY, "dead");
    CHECK_FAILS(keel_entity_despawn_tree(world, e[6]), KEEL_ERROR_ENTITY, "dead");
    CHECK_FAILS(KEEL_SET(world, e[1], keel_node), KEEL_ERROR_TYPE, "'keel_node'");
    CHECK_FAILS(KEEL_DELETE(world, e[1], keel_node), KEEL_ERROR_TYPE, "'keel_node'");
    CHECK_FAILS(keel_storage_clear(world, KEEL_TYPE(keel_node)), KEEL_ERROR_TYPE, "'keel_node'");
    CHECK_OK(KEEL_SET(world, e[3], Berry, 0));
    keel_loop *loop = keel_loop_begin(world, KEEL_VIEW_OF(Nodes));
    CHECK_FAILS(keel_entity_attach(world, KEEL_SPAWN(world), e[0]), KEEL_ERROR_BUSY, "'keel_node'");
    CHECK_FAILS(keel_entity_despawn_tree(world, e[0]), KEEL_ERROR_BUSY, "'keel_node'");
    keel_loop_end(loop, 0, 0);
    CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(keel_node)), digest);
    fixture_close(world);
}

TEST(a_tree_is_despawned_children_first)
{
    keel_entity e[7];
    keel_world *world = open_tree(e);
    keel_cursor *cursor = keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS_DELETED(Apple)));
    CHECK_OK(keel_entity_despawn_tree(world, e[2]));
    CHECK_EQUAL(children_of(world, e[0]), 13);
    CHECK_OK(keel_command_despawn_tree(world, e[0]));
    keel_log log = keel_storage_read_deleted(keel_cursor_open(cursor), KEEL_TYPE(Apple));
    CHECK(log.count == 6 && !memcmp(log.values, (Apple[]){4, 5, 2, 1, 3, 0}, 6 * sizeof(Apple)));
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_EQUAL(keel_entity_count(world), 1);
    fixture_close(world);
}

KEEL_VIEW(Placed, KEEL_READ(Apple, local), KEEL_WRITE(Berry, global),
          KEEL_OPTIONAL(KEEL_READ(keel_node, node)));

/* It neither commutes nor associates. An entity outside the view counts as -1. */
static Berry compose(Berry parent, Apple local)
{
    return (31 * (parent + 1) + local) % 1000003;
}

static void propagate(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Placed, placed, i)
        placed.global[i] = compose(placed.node ? VALUE_OF(ctx, placed.node[i].parent, Berry) : -1,
                                   placed.local[i]);
}

TEST(a_chain_100000_deep_is_walked_and_despawned_without_recursion)
{
    keel_world *world = fixture_open(1);
    keel_entity root = KEEL_SPAWN(world);
    keel_entity tip = root;
    Berry expected = -1;
    for (Apple i = 0; i < 100000; i++) {
        keel_entity child = KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Berry));
        keel_entity_attach(world, child, tip);
        expected = compose(expected, i);
        tip = child;
    }
    CHECK_OK(KEEL_RUN(world, propagate, .split = KEEL_VIEW_OF(Placed), .by_depth = true));
    CHECK_EQUAL(VALUE_OF(world, tip, Berry), expected);
    CHECK_FAILS(keel_entity_attach(world, root, tip), KEEL_ERROR_CONFLICT, "cycle");
    CHECK_OK(keel_entity_despawn_tree(world, root));
    CHECK_EQUAL(keel_entity_count(world), 0);
    fixture_close(world);
}

/* How many entities of a tree agree with a recursive walk. */
static size_t count_right(keel_world *world, keel_entity entity, Berry above)
{
    Berry own =
        KEEL_HAS(world, entity, Berry) ? compose(above, VALUE_OF(world, entity, Apple)) : -1;
    size_t right = VALUE_OF(world, entity, Berry) == own;
    for (keel_entity child = node_of(world, entity).first_child; child.bits;
         child = node_of(world, child).next_sibling)
        right += count_right(world, child, own);
    return right;
}

TEST(values_propagated_depth_by_depth_equal_a_recursive_walk)
{
    static keel_entity e[5000];
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_workload *frame = keel_workload_create(world, "frame");
        uint64_t seed = 2;
        fixture_spawn_apples(world, COUNT_OF(e), e);
        for (size_t i = 0; i < COUNT_OF(e); i++)
            if (test_random(&seed) % 20)
                KEEL_SET(world, e[i], Berry, 0);
        KEEL_SYSTEM(frame, propagate, .split = KEEL_VIEW_OF(Placed), .by_depth = true, .grain = 32);
        for (int run = 0; run < 4; run++) {
            /* Parents come later in the storages than their children. The third run moves none. */
            for (size_t i = 0; run != 2 && i + 1 < COUNT_OF(e); i++)
                if (test_random(&seed) % 10 < (run ? 1 : 9))
                    keel_entity_attach(world, e[i],
                                       e[i + 1 + test_random(&seed) % (COUNT_OF(e) - i - 1)]);
            KEEL_SET(world, e[COUNT_OF(e) - 2], Apple, run);
            CHECK_OK(keel_workload_run(frame));
            size_t right = 0;
            for (size_t i = 0; i < COUNT_OF(e); i++)
                right += node_of(world, e[i]).parent.bits ? 0 : count_right(world, e[i], -1);
            CHECK_EQUAL(right, COUNT_OF(e));
        }
        fixture_close(world);
    }
}

static void look_around(keel_ctx *ctx)
{
    const keel_entity *e = keel_ctx_user(ctx);
    KEEL_EACH_OF(ctx, WrittenApples, &e[2],
                 keel_ctx_slice(ctx).depth == 1 && keel_ctx_slice(ctx).index == 1, own, i) {
        CHECK(KEEL_GET(ctx, e[0], Apple) && own.apple[i] == 2);
        CHECK_NULL_FAILS(KEEL_GET_MUTABLE(ctx, e[0], Apple), KEEL_ERROR_ACCESS, "write 'Apple'");
        CHECK_NULL_FAILS(KEEL_GET(ctx, e[1], Apple), KEEL_ERROR_ACCESS, "read 'Apple'");
        CHECK_NULL_FAILS(KEEL_GET(ctx, e[4], Apple), KEEL_ERROR_ACCESS, "read 'Apple'");
    }
}

TEST(a_slice_reads_earlier_depths_but_not_its_siblings_or_children)
{
    keel_entity e[7];
    keel_world *world = open_tree(e);
    CHECK_FAILS(KEEL_RUN(world, look_around, .user = e, .split = KEEL_VIEW_OF(WrittenApples),
                         .by_depth = true, .grain = 1),
                KEEL_ERROR_ACCESS, "system 'look_around': cannot write");
    fixture_close(world);
}

static void write_depths(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, own, i)
        own.apple[i] = (Apple)keel_ctx_slice(ctx).depth;
}

TEST(a_move_that_adds_no_row_still_changes_the_depths)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_entity e[3];
    fixture_spawn_apples(world, COUNT_OF(e), e);
    KEEL_SYSTEM(frame, write_depths, .split = KEEL_VIEW_OF(WrittenApples), .by_depth = true);
    CHECK_OK(keel_entity_attach(world, e[1], e[0]));
    for (int parent = 0; parent < 2; parent++) {
        CHECK_OK(keel_entity_attach(world, e[2], e[parent]));
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(VALUE_OF(world, e[2], Apple), parent + 1);
    }
    fixture_close(world);
}

TEST(attaching_a_small_tree_does_not_climb_a_deep_one)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity chain[20];
    for (int i = 0; i < 20; i++) {
        chain[i] = KEEL_SPAWN(world);
        CHECK_OK(keel_entity_attach(world, chain[i], i ? chain[i - 1] : KEEL_NO_ENTITY));
    }
    keel_entity link = KEEL_SPAWN(world);
    CHECK_OK(keel_entity_attach(world, KEEL_SPAWN(world), link));
    /* A climb that got as far as this false link would report a cycle. */
    keel_node *far = keel_hierarchy_node(keel_hierarchy_storage(world->state), chain[15]);
    far->parent = link;
    CHECK_OK(keel_entity_attach(world, link, chain[19]));
    far->parent = chain[14];
    keel_world_destroy(world);
}

TEST(random_moves_are_refused_exactly_when_they_would_make_a_cycle)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity all[12];
    for (int i = 0; i < 12; i++)
        all[i] = KEEL_SPAWN(world);
    uint64_t seed = 1;
    for (int move = 0; move < 3000; move++) {
        keel_entity child = all[test_random(&seed) % 12];
        keel_entity parent = all[test_random(&seed) % 12];
        keel_entity above = parent;
        while (above.bits && above.bits != child.bits)
            above = node_of(world, above).parent;
        REQUIRE(keel_entity_attach(world, child, parent) ==
                (above.bits ? KEEL_ERROR_CONFLICT : KEEL_OK));
    }
    keel_world_destroy(world);
}
