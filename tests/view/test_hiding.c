/* Hidden and disabled entities in views, queries, grids and saves, and loops that ask for an order.
 */
#include "tests/snapshot/tape.h"
#include "tests/world/fixture.h"

KEEL_HIDING_TAG(Asleep);

KEEL_VIEW(DisabledApples, KEEL_READ(Apple, apple), KEEL_WITH(keel_disabled));
KEEL_VIEW(AllApples, KEEL_READ(Apple, apple), KEEL_INCLUDING(keel_disabled));
KEEL_VIEW(EitherFruit, KEEL_EITHER(KEEL_READ(Apple, apple), KEEL_READ(Berry, berry)));
KEEL_VIEW(Ripening, KEEL_WRITE(Cherry, cherry), KEEL_READ(Apple, apple));

/* 0 has the children 1 and 4, 1 has 2, and 2 has 3. 5 stands alone. */
static keel_world *open_tree(keel_entity six[6])
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 6, six);
    for (size_t i = 1; i < 5; i++)
        CHECK_OK(keel_entity_attach(world, six[i], six[i == 4 ? 0 : i - 1]));
    return world;
}

/* A bit for the value of each apple. */
#define APPLES_IN(ctx, View) apples_in_##View(ctx)
#define DEFINE_APPLES_IN(View)                      \
    static unsigned apples_in_##View(keel_ctx *ctx) \
    {                                               \
        unsigned apples = 0;                        \
        KEEL_EACH_ROW(ctx, View, a, i)              \
            apples += 1U << a.apple[i];             \
        return apples;                              \
    }
DEFINE_APPLES_IN(Apples)
DEFINE_APPLES_IN(AllApples)
DEFINE_APPLES_IN(DisabledApples)

static uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

TEST(a_disabled_subtree_is_in_no_view_that_does_not_ask_and_comes_back_as_it_was)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    CHECK_OK(keel_entity_disable(world, six[2]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3B);
    uint64_t before = hash_of(world);

    CHECK_OK(keel_entity_disable_tree(world, six[0]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x20);
    CHECK_EQUAL(APPLES_IN(world, DisabledApples), 0x1F);
    CHECK_EQUAL(APPLES_IN(world, AllApples), 0x3F);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Apples)), 1);
    CHECK(!KEEL_LOOKUP(world, Apples, six[3], &(Apples){0}));
    KEEL_EACH_OF(world, Apples, six, 6, a, i)
        CHECK_EQUAL(a.apple[i], 5);
    CHECK_EQUAL(VALUE_OF(world, six[3], Apple), 3);
    CHECK(hash_of(world) != before);
    CHECK_OK(keel_entity_enable(world, six[1]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x20);

    CHECK_OK(keel_command_enable(world, six[0]));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3B);
    CHECK_EQUAL(hash_of(world), before);

    CHECK_OK(keel_entity_disable_tree(world, six[1]));
    CHECK_OK(keel_entity_disable_tree(world, six[0]));
    CHECK_OK(keel_entity_disable(world, six[0]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x30);
    fixture_close(world);
}

static void adopt(keel_ctx *ctx)
{
    const keel_entity *six = keel_ctx_user(ctx);
    keel_entity_attach(ctx, six[5], six[2]);
}

TEST(attaching_passes_disabling_on_and_an_orphan_stays_disabled)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    CHECK_OK(keel_entity_disable_tree(world, six[1]));
    CHECK_FAILS(KEEL_RUN(world, adopt, .user = six, .uses = KEEL_USES(KEEL_EDITS(keel_node))),
                KEEL_ERROR_ACCESS, "KEEL_EDITS(keel_disabled)");
    CHECK(!KEEL_HAS(world, six[5], keel_node));
    CHECK_OK(KEEL_RUN(world, adopt, .user = six,
                      .uses = KEEL_USES(KEEL_EDITS(keel_node), KEEL_EDITS(keel_disabled))));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x11);
    CHECK_OK(keel_entity_attach_before(world, six[2], six[4]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3D);
    CHECK_OK(keel_entity_disable_tree(world, six[0]));
    CHECK_OK(keel_entity_attach(world, six[4], KEEL_NO_ENTITY));
    CHECK_OK(keel_entity_despawn(world, six[0]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x10);
    CHECK_OK(keel_entity_enable(world, six[2]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3C);
    fixture_close(world);
}

TEST(disabling_survives_snapshots_files_packs_and_clones)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_entity_disable(world, six[2]));
    CHECK_OK(keel_entity_disable_tree(world, six[0]));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    tape saved = tape_of(world), packed = {0};
    CHECK_OK(keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = six, .entity_count = 6),
                              tape_write, &packed));
    keel_world *copies[] = {world, keel_world_clone(world, NULL), KEEL_WORLD(), KEEL_WORLD()};
    CHECK_OK(keel_entity_enable(world, six[0]));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3B);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_OK(tape_load(&saved, copies[2], NULL));
    CHECK_OK(keel_entity_unpack(copies[3], packed.bytes.items, packed.bytes.count, NULL, NULL));
    for (size_t i = COUNT_OF(copies); i-- > 0;) {
        CHECK_EQUAL(APPLES_IN(copies[i], Apples), 0x20);
        CHECK_OK(keel_entity_enable(copies[i], six[0]));
        CHECK_EQUAL(APPLES_IN(copies[i], Apples), 0x3B);
        CHECK(KEEL_HAS(copies[i], keel_entity_clone(copies[i], six[2]), keel_disabled));
        if (i)
            keel_world_destroy(copies[i]);
    }
    tape_release(&saved);
    tape_release(&packed);
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

static void do_nothing(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(hiding_is_refused_inside_a_loop_and_its_editor_runs_alone)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    KEEL_EACH(world, Apples, a) {
        CHECK_FAILS(keel_entity_disable_tree(world, six[0]), KEEL_ERROR_BUSY, "queue a command");
        CHECK_FAILS(KEEL_SET(world, six[0], Asleep), KEEL_ERROR_BUSY, "queue a command");
    }
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3F);
    CHECK_FAILS(KEEL_SET(world, six[0], keel_disabled), KEEL_ERROR_TYPE, "its own functions");
    CHECK_NULL_FAILS(keel_type_register(KEEL_DESC(keel_type, .name = "Culled",
                                                  .flags = KEEL_TYPE_HIDES | KEEL_TYPE_LOCAL)),
                     KEEL_ERROR_ARGUMENT, "not local");
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, do_nothing, .view = KEEL_VIEW_OF(Apples));
    keel_system_add(frame, "lull", do_nothing,
                    KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_EDITS(Asleep))));
    keel_system_add(frame, "pick", do_nothing,
                    KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_EDITS(Date))));
    keel_system_add(frame, "look", do_nothing,
                    KEEL_DESC(keel_system_desc, .view = KEEL_VIEW_OF(Apples)));
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Date, Asleep)));
    for (size_t step = 0; step < 3; step += 2) {
        keel_edge edge = {0};
        size_t count = 0;
        CHECK_OK(keel_plan_explain(keel_workload_plan(frame), step, step + 1, &edge, 1, &count));
        CHECK(count == 1 && edge.reason == KEEL_REASON_EXCLUSIVE);
    }
    fixture_close(world);
}

static void lull_again(keel_ctx *ctx)
{
    CHECK_OK(KEEL_SET(ctx, *(const keel_entity *)keel_ctx_user(ctx), Asleep));
}

/* Other systems may be using those storages meanwhile. */
TEST(overwriting_a_type_that_hides_touches_no_other_storage)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(KEEL_SET(world, six[0], Asleep));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    for (int turn = 0; turn < 2; turn++) {
        uint64_t shape = keel_storage_column(world, KEEL_TYPE(Apple)).shape;
        CHECK_OK(KEEL_RUN(world, lull_again, .user = six, .uses = KEEL_USES(KEEL_WRITES(Asleep))));
        CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Apple)).shape, shape);
        CHECK_EQUAL(APPLES_IN(world, Apples), 0x3E);
        CHECK_OK(KEEL_SET(world, six[1], Asleep));
        CHECK_EQUAL(APPLES_IN(world, Apples), 0x3C);
        CHECK_OK(keel_snapshot_restore(snapshot, world));
    }
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

typedef int32_t Nap;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_HIDES, Nap);

TEST(the_value_of_a_type_that_hides_can_be_watched)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    CHECK_OK(KEEL_SET(world, six[0], Nap, 3));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Nap)));
    keel_cursor *cursor = keel_cursor_create(world, "naps", KEEL_USES(KEEL_READS_CHANGES(Nap)));
    CHECK_OK(KEEL_SET(world, six[0], Nap, 2));
    int digits = 0;
    KEEL_EACH_CHANGE(keel_cursor_open(cursor), Nap, sleeper, before, after)
        digits += sleeper.bits == six[0].bits ? *before * 10 + *after : -1;
    CHECK_EQUAL(digits, 32);
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_EQUAL(APPLES_IN(world, Apples), 0x3E);
    fixture_close(world);
}

KEEL_VIEW(NewApples, KEEL_INSERTED(Apple), KEEL_READ(Apple, apple));
KEEL_VIEW(BittenApples, KEEL_MODIFIED(Apple), KEEL_READ(Apple, apple));
DEFINE_APPLES_IN(NewApples)
DEFINE_APPLES_IN(BittenApples)

/* The new apples in the high byte, and the bitten ones in the low. */
static unsigned read_news(keel_cursor *cursor)
{
    keel_ctx *ctx = keel_cursor_open(cursor);
    unsigned news = APPLES_IN(ctx, NewApples) << 8 | APPLES_IN(ctx, BittenApples);
    CHECK_OK(keel_cursor_close(cursor));
    return news;
}

TEST(a_change_that_was_hidden_from_a_reader_shows_when_its_entity_comes_back)
{
    keel_entity six[6];
    keel_world *world = open_tree(six);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
    keel_cursor *cursor = keel_cursor_create(
        world, "news", KEEL_USES(KEEL_BORROWS(NewApples), KEEL_BORROWS(BittenApples)));
    KEEL_SET(world, six[2], Apple, 2);
    CHECK_OK(keel_entity_disable_tree(world, six[1]));
    KEEL_SET(world, six[3], Apple, 3);
    CHECK_EQUAL(read_news(cursor), 0x3100);
    CHECK_OK(keel_entity_enable(world, six[1]));
    CHECK_EQUAL(read_news(cursor), 0x0E0C);
    CHECK_EQUAL(read_news(cursor), 0);
    fixture_close(world);
}

typedef struct Spot {
    float x, y;
} Spot;
KEEL_COMPONENT(Spot, x, y);

TEST(a_grid_that_is_built_from_a_column_leaves_hidden_entities_out)
{
    keel_world *world = fixture_open(1);
    for (int i = 0; i < 4; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Spot, (float)i, 0));
    keel_column spots = keel_storage_column(world, KEEL_TYPE(Spot));
    CHECK_OK(keel_entity_disable(world, spots.entities[2]));
    keel_grid *grid = keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1));
    for (unsigned all = 0; all < 2; all++) {
        CHECK_OK(keel_grid_build(grid, world,
                                 KEEL_DESC(keel_grid_points_desc, .count = 3,
                                           .floats = &((const Spot *)spots.values)[1].x,
                                           .include_hidden = all)));
        uint32_t found[3];
        size_t count = 0;
        CHECK_OK(keel_grid_find(grid, (double[]){2, 0}, 0.5, KEEL_GRID_NONE, found, 3, &count));
        CHECK_EQUAL(count, all);
        CHECK_EQUAL(keel_grid_count(grid), 2 + all);
    }
    keel_grid_destroy(grid);
    fixture_close(world);
}

/* ---- A crowd that changes ---- */

enum {
    CROWD = 3000,
    VARIETIES = 4
};

typedef struct crowd {
    keel_entity members[CROWD];
    Cherry ripened[CROWD];
    uint64_t seed;
} crowd;

static void ripen(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ripening, r, i)
        r.cherry[i]++;
}

static void spawn_member(keel_world *world, crowd *all, size_t i)
{
    all->ripened[i] = 0;
    all->members[i] =
        KEEL_SPAWN(world, KEEL_VALUE(Apple, (Apple)(i % VARIETIES)), KEEL_VALUE(Cherry));
    if (test_random(&all->seed) % 3)
        KEEL_SET(world, all->members[i], Berry, 1);
}

static void stir(keel_world *world, crowd *all, size_t changes)
{
    while (changes--) {
        size_t i = test_random(&all->seed) % CROWD;
        keel_entity member = all->members[i];
        switch (test_random(&all->seed) % 6) {
        case 0:
            keel_entity_disable(world, member);
            break;
        case 1:
            keel_command_disable(world, member);
            break;
        case 2:
            KEEL_COMMAND_SET(world, member, Asleep);
            break;
        case 3:
            keel_entity_despawn(world, member);
            spawn_member(world, all, i);
            break;
        default:
            keel_command_enable(world, member);
            KEEL_COMMAND_DELETE(world, member, Asleep);
        }
    }
    CHECK_OK(keel_world_flush(world));
}

static bool is_shown(keel_world *world, keel_entity entity)
{
    return !KEEL_HAS(world, entity, keel_disabled) && !KEEL_HAS(world, entity, Asleep);
}

/* Each query's samples are its matches, as a plain list has them. */
static void check_query(keel_world *world, const keel_query *query, size_t count, uint64_t sum)
{
    CHECK_EQUAL(keel_query_count(world, query), count);
    keel_matches matches = keel_query_collect(world, query);
    REQUIRE(matches.count == count);
    for (size_t i = 0; i < count; i++)
        sum -= matches.entities[i].bits;
    CHECK_EQUAL(sum, 0);
    keel_random random = keel_random_make(keel_random_stream_make(1, NULL, 0), count),
                twin = random;
    for (size_t i = 0; count && i < 4; i++)
        CHECK_EQUAL(keel_query_sample(world, query, &random).bits,
                    matches.entities[keel_random_below(&twin, count)].bits);
    if (count > 1)
        CHECK_EQUAL(keel_query_next(world, query, matches.entities[0]).bits,
                    matches.entities[1].bits);
}

static void check_crowd(keel_world *world, crowd *all)
{
    size_t count[4] = {0}, wrong = 0;
    uint64_t sum[4] = {0};
    for (size_t i = 0; i < CROWD; i++) {
        keel_entity member = all->members[i];
        bool shown = is_shown(world, member);
        all->ripened[i] += shown;
        wrong += VALUE_OF(world, member, Cherry) != all->ripened[i];
        const bool is[4] = {shown, shown && KEEL_HAS(world, member, Berry),
                            shown && i % VARIETIES == 1,
                            KEEL_HAS(world, member, keel_disabled) &&
                                !KEEL_HAS(world, member, Asleep) && i % VARIETIES == 1};
        for (size_t k = 0; k < 4; k++) {
            count[k] += is[k];
            sum[k] += is[k] ? member.bits : 0;
        }
    }
    CHECK_EQUAL(wrong, 0);
    check_query(world, KEEL_QUERY(Cherry), count[0], sum[0]);
    check_query(world, KEEL_QUERY(Cherry, KEEL_IS(Berry, 1)), count[1], sum[1]);
    check_query(world, KEEL_QUERY(Cherry, KEEL_IS(Apple, 1)), count[2], sum[2]);
    check_query(world, KEEL_QUERY(Cherry, KEEL_IS(Apple, 1), KEEL_IS(keel_disabled)), count[3],
                sum[3]);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(EitherFruit)), count[0]);
    KEEL_EACH_ROW(world, Apples, a, i)
        sum[0] -= a.entities[i].bits;
    KEEL_EACH_ROW(world, Pairs, p, i)
        sum[1] -= p.entities[i].bits;
    CHECK(!sum[0] && !sum[1]);
}

TEST(views_and_queries_agree_with_a_list_however_rows_are_ordered_and_hidden)
{
    static crowd all, kept;
    for (unsigned way = 0; way < 3; way++) {
        keel_world *world = way == 2 ? fixture_open_grouping(3) : fixture_open(1 + way);
        if (way == 1)
            CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
        else
            CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Cherry, KEEL_KEY(Apple)));
        for (size_t i = 0; i < CROWD; i++)
            spawn_member(world, &all, i);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, ripen, .split = KEEL_VIEW_OF(Ripening), .confined = true);
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        for (unsigned round = 0; round < 24; round++) {
            stir(world, &all, round == 18 ? CROWD : round % 3 ? 9 : 0);
            if (round == 12) {
                CHECK_OK(keel_snapshot_take(snapshot, world));
                kept = all;
            } else if (round == 22) {
                CHECK_OK(keel_snapshot_restore(snapshot, world));
                all = kept;
            }
            CHECK_OK(keel_workload_run(frame));
            check_crowd(world, &all);
        }
        keel_snapshot_destroy(snapshot);
        fixture_close(world);
    }
}

static void bite(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, a, i)
        a.apple[i]--;
}

TEST(arranging_takes_hidden_entities_out_of_the_way_of_a_view_of_one_type)
{
    static keel_entity members[CROWD];
    keel_world *world = fixture_open_grouping(1);
    fixture_spawn_apples(world, CROWD, members);
    for (size_t i = 0; i < CROWD; i += 5)
        keel_entity_disable(world, members[i]);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, bite, .view = KEEL_VIEW_OF(WrittenApples));
    for (int i = 0; i < 5; i++)
        CHECK_OK(keel_workload_run(frame));
    size_t chunks = 0, rows = 0;
    KEEL_EACH(world, Apples, a) {
        chunks++;
        rows += a.count;
    }
    CHECK_EQUAL(rows, CROWD / 5 * 4);
    CHECK(chunks <= 3);
    fixture_close(world);
}

/* ---- Order ---- */

KEEL_VIEW(ByApple, KEEL_READ(Berry, berry), KEEL_ORDERED_BY(Apple));
KEEL_VIEW(NestedByApple, KEEL_WITH(Frozen), KEEL_NESTED(ByApple, inner));

static void report_in_order(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, NestedByApple, n, i)
        KEEL_EMIT(ctx, Hit, n.inner.berry[i], n.entities[i]);
}

TEST(a_view_follows_the_order_that_it_asks_for_whichever_term_is_smallest)
{
    for (unsigned way = 0; way < 4; way++) {
        keel_world *world = way & 1 ? fixture_open_grouping(3) : fixture_open(3);
        for (int32_t i = 0; i < 600; i++) {
            keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, i * 7 % 600));
            if (i % 2 == 0)
                KEEL_SET(world, entity, Berry, i * 7 % 600);
            if (i % 3 == 0)
                KEEL_SET(world, entity, Frozen);
        }
        CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL));
        keel_cursor *cursor = keel_cursor_create(world, "hits", KEEL_USES(KEEL_READS(Hit)));
        CHECK_OK(KEEL_RUN(world, report_in_order, .split = KEEL_VIEW_OF(NestedByApple), .grain = 50,
                          .by_depth = way & 2, .uses = KEEL_USES(KEEL_EMITS(Hit))));
        keel_log hits = keel_event_read(keel_cursor_open(cursor), KEEL_TYPE(Hit));
        size_t in_place = 0;
        for (size_t i = 0; i < hits.count; i++)
            in_place += ((const Hit *)hits.values)[i].damage == (int32_t)(6 * i);
        CHECK(hits.count == 100 && in_place == 100);
        CHECK_OK(keel_cursor_close(cursor));
        fixture_close(world);
    }
}

TEST(a_view_has_one_order_which_is_that_of_a_required_component)
{
    keel_term terms[] = {{KEEL_TERM_ORDERED_BY, KEEL_PRESENCE_REQUIRED, KEEL_TYPE(Berry), NULL},
                         {KEEL_TERM_VIEW, KEEL_PRESENCE_REQUIRED, NULL, KEEL_VIEW_OF(ByApple)}};
    keel_view view = {sizeof view, 0, "Torn", terms, 2};
    CHECK_NULL_FAILS(keel_view_register(&view), KEEL_ERROR_CONFLICT, "both 'Berry' and 'Apple'");
    terms[0].presence = KEEL_PRESENCE_OPTIONAL;
    CHECK_NULL_FAILS(keel_view_register(&view), KEEL_ERROR_ARGUMENT, "optional");
    terms[0].type = KEEL_TYPE(Weather);
    CHECK_NULL_FAILS(keel_view_register(&view), KEEL_ERROR_TYPE, "no order");
}
