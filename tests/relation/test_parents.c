/* The view term that points to the parent's value. */
#include "tests/world/fixture.h"

KEEL_VIEW(Heirs, KEEL_PARENT(Berry, above), KEEL_READ(Apple, apple));
KEEL_VIEW(Anyone, KEEL_WRITE_SOME(Apple, apple), KEEL_OPTIONAL(KEEL_PARENT(Berry, above)));
KEEL_VIEW(Wrapped, KEEL_PARENT(Apple, first), KEEL_NESTED(Anyone, anyone));
KEEL_VIEW(Copying, KEEL_WRITE(Apple, apple), KEEL_PARENT(Apple, above));
KEEL_VIEW(Children, KEEL_PARENT(Apple, above));

enum {
    ENTITIES = 3000
};

static keel_entity parent_of(keel_ctx *ctx, keel_entity entity)
{
    const keel_node *node = KEEL_GET(ctx, entity, keel_node);
    return node ? node->parent : KEEL_NO_ENTITY;
}

static const Berry *berry_above(keel_ctx *ctx, keel_entity entity)
{
    return KEEL_GET(ctx, parent_of(ctx, entity), Berry);
}

/* Parents come earlier in `all`, so there is no cycle. */
static void stir(keel_world *world, keel_entity *all, uint64_t *seed, size_t moves, bool edits)
{
    for (size_t move = 0; move < moves; move++) {
        size_t i = 1 + test_random(seed) % (ENTITIES - 1);
        uint64_t what = edits ? test_random(seed) % 8 : 7;
        if (what == 0) {
            keel_entity_despawn(world, all[i]);
            all[i] = KEEL_SPAWN(world, KEEL_VALUE(Apple));
        } else if (what < 4) {
            KEEL_SET(world, all[i], Berry, (Berry)move);
        } else if (edits || parent_of(world, all[i]).bits) {
            keel_entity parent = all[test_random(seed) % i];
            if (edits || KEEL_HAS(world, parent, keel_node))
                CHECK_OK(keel_entity_attach(world, all[i], parent));
        }
    }
}

typedef struct census {
    const keel_entity *all;
    size_t heirs;
} census;

static void check_pointers(keel_ctx *ctx)
{
    census *seen = keel_ctx_user(ctx);
    size_t wrong = 0, heirs = 0, rows = 0, wrapped = 0;
    for (size_t i = 0; i < ENTITIES; i++) {
        Heirs one;
        const Berry *above = berry_above(ctx, seen->all[i]);
        heirs += above != NULL;
        wrapped += parent_of(ctx, seen->all[i]).bits != 0;
        wrong += (KEEL_LOOKUP(ctx, Heirs, seen->all[i], &one) ? one.above[0] : NULL) != above;
    }
    CHECK_EQUAL(keel_view_count(ctx, KEEL_VIEW_OF(Heirs)), heirs);
    KEEL_EACH_ROW(ctx, Heirs, h, i)
        rows += h.above[i] && h.above[i] == berry_above(ctx, h.entities[i]);
    KEEL_EACH_ROW(ctx, Anyone, a, i)
        rows += a.above[i] == berry_above(ctx, a.entities[i]);
    KEEL_EACH_ROW(ctx, Wrapped, w, i)
        rows += w.anyone.above[i] == berry_above(ctx, w.entities[i]) &&
                w.first[i] == KEEL_GET(ctx, parent_of(ctx, w.entities[i]), Apple);
    CHECK_EQUAL(rows, heirs + ENTITIES + wrapped);
    CHECK_EQUAL(wrong, 0);
    seen->heirs = heirs;
}

TEST(a_parent_term_points_where_a_lookup_does_after_moves_edits_and_restores)
{
    static keel_entity all[ENTITIES], saved[ENTITIES];
    for (int arranged = 0; arranged < 2; arranged++) {
        keel_world *world = arranged ? fixture_open_grouping(1) : fixture_open(1);
        keel_workload *frame = keel_workload_create(world, "frame");
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        census seen = {all, 0};
        uint64_t seed = 5;
        fixture_spawn_apples(world, ENTITIES, all);
        KEEL_SYSTEM(
            frame, check_pointers, .user = &seen,
            .uses = KEEL_USES(KEEL_BORROWS(Heirs), KEEL_BORROWS(Anyone), KEEL_BORROWS(Wrapped)));
        stir(world, all, &seed, ENTITIES, true);
        for (int run = 0; run < 12; run++) {
            if (run == 6) {
                CHECK_OK(keel_snapshot_take(snapshot, world));
                memcpy(saved, all, sizeof all);
            }
            /* Most runs only move nodes, which changes no storage's shape. */
            stir(world, all, &seed, 40, run % 5 == 4);
            if (run == 8) {
                CHECK_OK(keel_snapshot_restore(snapshot, world));
                memcpy(all, saved, sizeof all);
            }
            CHECK_OK(keel_workload_run(frame));
        }
        CHECK(seen.heirs > ENTITIES / 20);
        keel_snapshot_destroy(snapshot);
        fixture_close(world);
    }
}

static keel_world *open_chain(keel_entity chain[3])
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 3, chain);
    CHECK_OK(keel_entity_attach(world, chain[1], chain[0]));
    CHECK_OK(keel_entity_attach(world, chain[2], chain[1]));
    KEEL_SET(world, chain[0], Berry, 7);
    return world;
}

TEST(nothing_that_would_leave_a_parent_pointer_stale_is_allowed_in_its_loop)
{
    keel_entity chain[3];
    keel_world *world = open_chain(chain);
    size_t rows = 0;
    KEEL_EACH_ROW(world, Heirs, h, i) {
        CHECK_FAILS(keel_entity_attach(world, chain[2], chain[0]), KEEL_ERROR_BUSY, "KEEL_PARENT");
        CHECK_FAILS(KEEL_DELETE(world, chain[0], Berry), KEEL_ERROR_BUSY, "'Berry'");
        CHECK_OK(keel_command_attach(world, chain[2], chain[0]));
        rows += *h.above[i] == 7;
    }
    CHECK_EQUAL(rows, 1);
    CHECK_EQUAL(keel_ctx_status(world), KEEL_ERROR_BUSY);
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Heirs)), 2);
    fixture_close(world);
}

static void copy_down(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Copying, c, i)
        c.apple[i] = *c.above[i] + 10;
}

static void look_up_grandchild(keel_ctx *ctx)
{
    Children one;
    KEEL_LOOKUP(ctx, Children, *(const keel_entity *)keel_ctx_user(ctx), &one);
}

TEST(slices_reach_a_parent_that_they_write_only_from_a_later_depth)
{
    keel_entity chain[3];
    keel_world *world = open_chain(chain);
    CHECK_FAILS(KEEL_RUN(world, copy_down, .split = KEEL_VIEW_OF(Copying)), KEEL_ERROR_ACCESS,
                ".by_depth");
    CHECK_OK(KEEL_RUN(world, copy_down, .split = KEEL_VIEW_OF(Copying), .by_depth = true));
    CHECK_EQUAL(VALUE_OF(world, chain[2], Apple), 20);
    CHECK_FAILS(KEEL_RUN(world, look_up_grandchild, .split = KEEL_VIEW_OF(WrittenApples),
                         .view = KEEL_VIEW_OF(Children), .by_depth = true, .user = &chain[2]),
                KEEL_ERROR_ACCESS, "cannot read 'Apple' of entity 2");
    fixture_close(world);
}

static const keel_view *register_pair(keel_term first, keel_term second)
{
    return keel_view_register(&(keel_view){0, 0, "Pair", (keel_term[]){first, second}, 2});
}

TEST(a_parent_term_is_refused_on_a_unique_in_an_either_set_and_with_nothing_to_lead)
{
    const keel_term apple = {.type = KEEL_TYPE(Apple)}, weather = {.type = KEEL_TYPE(Weather)};
    keel_term parent = {.kind = KEEL_TERM_PARENT, .type = KEEL_TYPE(Weather)};
    CHECK_NULL_FAILS(register_pair(apple, parent), KEEL_ERROR_TYPE, "'Weather'");
    parent = (keel_term){KEEL_TERM_PARENT, KEEL_PRESENCE_EITHER, KEEL_TYPE(Berry), NULL};
    CHECK_NULL_FAILS(register_pair(apple, parent), KEEL_ERROR_ARGUMENT, "either-set");
    parent.presence = KEEL_PRESENCE_OPTIONAL;
    CHECK_NULL_FAILS(register_pair(weather, parent), KEEL_ERROR_ARGUMENT, "lead its join");

    keel_term many[KEEL_MAX_TERMS] = {apple};
    for (size_t i = 1; i < KEEL_MAX_TERMS; i++)
        many[i] = parent;
    CHECK(keel_view_register(&(keel_view){0, 0, "Many", many, 32}));
    for (size_t count = 33; count <= KEEL_MAX_TERMS; count++)
        CHECK_NULL_FAILS(keel_view_register(&(keel_view){0, 0, "Many", many, count}),
                         KEEL_ERROR_LIMIT, "64 terms");
}
