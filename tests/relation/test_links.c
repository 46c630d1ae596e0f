/* Links: their lists, their deaths, and their use in systems and views. */
#include "tests/relation/links.h"

#include <math.h>
#include <stdlib.h>

KEEL_VIEW(Archers, KEEL_READ(Apple, apple), KEEL_LINKED(Targets, Berry, prey));
KEEL_VIEW(Lookouts, KEEL_READ(Apple, apple), KEEL_OPTIONAL(KEEL_LINKED(Targets, Berry, prey)));
KEEL_VIEW(Duel, KEEL_WRITE(Berry, own), KEEL_LINKED(Targets, Berry, prey));
KEEL_VIEW(Idle, KEEL_WITH(Apple), KEEL_WITHOUT(Targets));
KEEL_VIEW(Retargeted, KEEL_MODIFIED(Targets));
KEEL_VIEW(Towns, KEEL_WITH(Road));

TEST(a_new_link_comes_last_and_the_last_fills_a_gap)
{
    keel_world *world = fixture_open(1);
    keel_entity e[6];
    fixture_spawn_apples(world, 6, e);
    for (size_t i = 1; i < 6; i++) {
        CHECK_OK(KEEL_SET_LINK(world, e[0], e[i], Road, (Road)i));
        CHECK_OK(KEEL_SET_LINK(world, e[6 - i], e[0], Road, 0));
    }
    CHECK_OK(KEEL_SET_LINK(world, e[0], e[3], Road, 30));
    CHECK_EQUAL(digits_of(world, KEEL_TARGETS(world, e[0], Road)), 23456);
    CHECK_EQUAL(digits_of(world, KEEL_SOURCES(world, e[0], Road)), 65432);
    CHECK_EQUAL(*KEEL_LINK_VALUES(KEEL_SOURCES(world, e[3], Road), Road), 30);
    CHECK_OK(KEEL_DELETE_LINK(world, e[0], e[1], Road));
    CHECK_FAILS(KEEL_DELETE_LINK(world, e[0], e[1], Road), KEEL_ERROR_MISSING, "no link 'Road'");
    CHECK_EQUAL(digits_of(world, KEEL_TARGETS(world, e[0], Road)), 6345);
    CHECK_EQUAL(*KEEL_GET(world, e[0], Road), 5);
    CHECK(KEEL_HAS_LINK(world, e[1], e[0], Road) && !KEEL_HAS_LINK(world, e[0], e[1], Road));

    const keel_type *types[2] = {NULL};
    CHECK_OK(KEEL_SET_LINK(world, e[1], e[0], Needs));
    CHECK_OK(keel_entity_attach(world, e[0], e[1]));
    CHECK_EQUAL(keel_entity_list_link_types(world, e[0], types, 1), 2);
    CHECK(strcmp(types[0]->name, "Needs") == 0 && !types[1]);

    /* The arrays move while they are read. */
    keel_links out = KEEL_TARGETS(world, e[0], Road);
    CHECK_OK(keel_link_set_many(world, out.entities, out.entities, out.count,
                                (keel_value){KEEL_TYPE(Road), out.values}));
    CHECK_EQUAL(*KEEL_GET_LINK(world, e[3], e[3], Road), 30);
    CHECK_OK(KEEL_DELETE_LINK(world, KEEL_NO_ENTITY, e[0], Road));
    CHECK(!KEEL_HAS(world, e[1], Road) && !KEEL_SOURCES(world, e[0], Road).count);
    out = KEEL_TARGETS(world, e[0], Road);
    CHECK_OK(keel_entity_despawn_many(world, out.entities, out.count));
    CHECK_EQUAL(keel_entity_count(world), 2);

    keel_entity heir = KEEL_SPAWN(world);
    CHECK_OK(KEEL_SET_LINK(world, heir, heir, Road, 1));
    for (size_t i = 2; i < 6; i++)
        CHECK(!KEEL_TARGETS(world, e[i], Road).count && !KEEL_SOURCES(world, e[i], Road).count);
    CHECK_FAILS(KEEL_SET_LINK(world, e[0], e[2], Road), KEEL_ERROR_ENTITY, "dead");
    CHECK_OK(keel_ctx_status(world));
    CHECK_FAILS(KEEL_SET_LINK(world, e[0], e[1], Apple), KEEL_ERROR_TYPE, "KEEL_LINK");
    CHECK_FAILS(KEEL_SET(world, e[0], Road, 1), KEEL_ERROR_TYPE, "own functions");
    CHECK_SOUND(world);
    fixture_close(world);
}

static void end_boss(keel_world *world, keel_entity boss, int route)
{
    keel_world *other = route == 5 ? keel_world_create(NULL) : NULL;
    CHECK_OK(route == 0   ? keel_entity_despawn(world, boss)
             : route == 1 ? keel_command_despawn(world, boss)
             : route == 2 ? keel_entity_despawn_many(world, (keel_entity[]){boss, boss}, 2)
             : route == 3 ? keel_entity_despawn_tree(world, boss)
             : route == 4 ? keel_entity_strip(world, boss)
             : route == 6 ? keel_command_despawn_tree(world, boss)
                          : STATUS_OF(keel_entity_move(world, boss, other).bits));
    keel_world_destroy(other);
}

TEST(one_despawn_ends_all_that_is_owned_even_in_a_ring)
{
    for (int trial = 0; trial < 14; trial++) {
        int route = trial / 2;
        keel_world *world = trial % 2 ? fixture_open(1) : fixture_open_grouping(1);
        keel_entity e[7]; /* A boss, a bag, a purse, a coin, a parasite, a sibling, a bystander. */
        fixture_spawn_apples(world, 7, e);
        for (size_t i = 0; i < 3 + (size_t)trial % 2; i++)
            CHECK_OK(KEEL_SET_LINK(world, e[i], e[(i + 1) % 4], Owns));
        CHECK_OK(KEEL_SET_LINK(world, e[4], e[3], Needs));
        CHECK_OK(KEEL_SET_LINK(world, e[2], e[6], Needs));
        /* The first child to die takes the next along. */
        CHECK_OK(keel_entity_attach(world, e[1], e[0]));
        CHECK_OK(keel_entity_attach(world, e[2], e[0]));
        CHECK_OK(keel_entity_attach(world, e[5], e[0]));
        end_boss(world, e[0], route);
        CHECK_OK(KEEL_COMMAND_SET_LINK(world, e[6], e[3], Road));
        CHECK_OK(keel_world_flush(world));
        CHECK_EQUAL(keel_entity_count(world), 2 - (route == 3 || route == 6) + (route == 4));
        CHECK_EQUAL(keel_entity_is_alive(world, e[0]), route == 4);
        CHECK_EQUAL(keel_entity_list_link_types(world, e[6], NULL, 0), 0);
        CHECK_SOUND(world);
        fixture_close(world);
    }
}

TEST(a_chain_of_100000_owners_ends_in_one_despawn)
{
    enum {
        LENGTH = 100000
    };
    keel_world *world = fixture_open(1);
    keel_entity *chain = malloc(LENGTH * sizeof *chain);
    CHECK_OK(keel_entity_spawn_many(world, LENGTH, NULL, 0, chain));
    CHECK_OK(keel_link_set_many(world, chain, chain + 1, LENGTH - 1, KEEL_VALUE(Owns)));
    CHECK_OK(keel_entity_despawn(world, chain[1]));
    CHECK_EQUAL(keel_entity_count(world), 1);
    free(chain);
    fixture_close(world);
}

TEST(a_cascade_is_all_or_nothing_and_needs_no_memory_once_reserved)
{
    for (int route = 0; route < 5; route++) {
        keel_world *world = fixture_open(1);
        keel_entity e[300];
        fixture_spawn_apples(world, 300, e);
        keel_cursor_create(world, "reader",
                           KEEL_USES(KEEL_READS_DELETED(Apple), KEEL_READS_REMOVED(Targets)));
        for (size_t i = 1; i < 300; i++)
            CHECK_OK(i < 150 ? KEEL_SET_LINK(world, e[(i - 1) / 2], e[i], Owns)
                             : KEEL_SET_LINK(world, e[i], e[i - 150], Targets));
        CHECK_OK(keel_entity_attach(world, e[2], e[0]));
        if (route == 4)
            CHECK_OK(keel_entity_reserve_despawns(world, 1));
        long failures = 0;
        for (;; failures++) {
            if (route == 1)
                CHECK_OK(keel_command_despawn(world, e[0]));
            test_allocator_fail(&fixture_memory, failures, true);
            keel_status status = route == 1   ? keel_world_flush(world)
                                 : route == 2 ? keel_entity_despawn_many(world, e, 3)
                                 : route == 3 ? keel_entity_despawn_tree(world, e[0])
                                              : keel_entity_despawn(world, e[0]);
            test_allocator_fail(&fixture_memory, -1, false);
            CHECK_SOUND(world);
            CHECK_EQUAL(keel_entity_count(world), status == KEEL_OK ? 150 : 300);
            CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Targets)).count, status ? 150 : 0);
            if (status != KEEL_ERROR_MEMORY)
                break;
        }
        CHECK_EQUAL(failures > 0, route != 4);
        fixture_close(world);
    }
}

TEST(archers_whose_target_dies_show_as_removals)
{
    keel_world *world = fixture_open_grouping(1);
    keel_entity archers[10];
    fixture_spawn_apples(world, 10, archers);
    keel_entity orc = KEEL_SPAWN(world, KEEL_VALUE(Berry, 7));
    keel_entity troll = KEEL_SPAWN(world, KEEL_VALUE(Berry, 8));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Targets), KEEL_TRACK_CHANGED));
    keel_cursor *reader = keel_cursor_create(
        world, "reader", KEEL_USES(KEEL_READS_REMOVED(Targets), KEEL_BORROWS(Retargeted)));
    for (size_t i = 0; i < 10; i++)
        CHECK_OK(KEEL_SET_LINK(world, archers[i], i < 3 ? troll : orc, Targets));
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Idle)), 0);
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; turn == 1 && i < 3; i++)
            CHECK_OK(KEEL_SET_LINK(world, archers[i], orc, Targets));
        if (turn == 2)
            CHECK_OK(keel_entity_despawn(world, orc));
        int sum = 0;
        KEEL_EACH_ROW(world, Archers, a, i)
            sum += *a.prey[i];
        CHECK_EQUAL(sum, turn == 0 ? 73 : turn == 1 ? 70 : 0);
        keel_ctx *ctx = keel_cursor_open(reader);
        keel_log removed = keel_storage_read_removed(ctx, KEEL_TYPE(Targets));
        CHECK_EQUAL(removed.count, turn == 2 ? 10 : 0);
        for (size_t i = 0; i < removed.count; i++)
            CHECK(keel_entity_index(removed.entities[i]) <= 10);
        CHECK_EQUAL(keel_view_count(ctx, KEEL_VIEW_OF(Retargeted)), turn == 1 ? 3 : 0);
        CHECK_OK(keel_cursor_close(reader));
    }
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Idle)), 10);
    CHECK(!KEEL_TARGET(world, archers[4], Targets).bits);

    CHECK_OK(KEEL_SET_LINK(world, archers[4], troll, Targets));
    KEEL_EACH_ROW(world, Lookouts, l, i) {
        CHECK_EQUAL(l.prey[i] ? *l.prey[i] : 0, l.apple[i] == 4 ? 8 : 0);
        CHECK_FAILS(KEEL_SET_LINK(world, archers[4], archers[0], Targets), KEEL_ERROR_BUSY, "loop");
    }
    KEEL_EACH(world, Idle, idle)
        CHECK_FAILS(KEEL_SET_LINK(world, archers[0], troll, Targets), KEEL_ERROR_BUSY, "loop");
    KEEL_EACH(world, Retargeted, unused)
        CHECK_FAILS(keel_entity_despawn(world, troll), KEEL_ERROR_BUSY, "loop");
    fixture_close(world);
}

KEEL_VIEW(Mimics, KEEL_WRITE(Apple, apple), KEEL_LINKED(Targets, Berry, prey));

static void mimic(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Mimics, m, i)
        m.apple[i] = *m.prey[i];
}

TEST(a_view_that_follows_a_link_goes_with_the_hierarchy)
{
    keel_world *world = fixture_open(1);
    keel_entity e[2];
    fixture_spawn_apples(world, 2, e);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, mimic, .split = KEEL_VIEW_OF(Mimics), .by_depth = true);
    keel_entity prey[] = {KEEL_SPAWN(world, KEEL_VALUE(Berry, 7)),
                          KEEL_SPAWN(world, KEEL_VALUE(Berry, 8))};
    for (int32_t turn = 0; turn < 2; turn++) {
        CHECK_OK(KEEL_SET_LINK(world, e[0], prey[turn], Targets));
        for (int run = 0; run < 3; run++) {
            CHECK_OK(keel_workload_run(frame));
            CHECK_EQUAL(VALUE_OF(world, e[0], Apple), 7 + turn);
        }
    }
    KEEL_EACH(world, Archers, unused)
        CHECK_OK(keel_entity_attach(world, e[0], e[1]));
    CHECK(KEEL_HAS(world, e[0], keel_node));
    fixture_close(world);
}

static void borrow_from_strangers(keel_ctx *ctx)
{
    const keel_entity *hub = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Apples, a, i) {
        keel_entity lender = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Berry, a.apple[i]));
        KEEL_COMMAND_SET_LINK(ctx, a.entities[i], lender, Debt, a.apple[i], lender);
        KEEL_COMMAND_SET_LINK(ctx, lender, *hub, Contact, 1);
        KEEL_COMMAND_SET_LINK(ctx, a.entities[i], *hub, Road, (Road)a.apple[i]);
        if (a.apple[i] % 3 == 0)
            KEEL_COMMAND_DELETE_LINK(ctx, *hub, lender, Contact);
        if (a.apple[i] % 5 == 0)
            KEEL_COMMAND_DELETE_LINK(ctx, a.entities[i], KEEL_NO_ENTITY, Road);
    }
}

static void double_roads(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Towns, t, i) {
        keel_links roads = KEEL_TARGETS(ctx, t.entities[i], Road);
        for (size_t k = 0; k < roads.count; k++)
            KEEL_SET_LINK(ctx, t.entities[i], roads.entities[k], Road,
                          2 * KEEL_LINK_VALUES(roads, Road)[k]);
    }
}

static void walk_backwards(keel_ctx *ctx)
{
    KEEL_SOURCES(ctx, *(keel_entity *)keel_ctx_user(ctx), Road);
}

static void write_first_road(keel_ctx *ctx)
{
    const keel_entity *ends = keel_ctx_user(ctx);
    KEEL_SET_LINK(ctx, ends[1], ends[0], Road, 0);
}

TEST(split_systems_link_by_command_and_write_their_own_values)
{
    uint64_t expected = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_entity e[600], hub = KEEL_SPAWN(world);
        fixture_spawn_apples(world, 600, e);
        CHECK_OK(keel_storage_track(world, KEEL_TYPE(Road), KEEL_TRACK_MODIFIED));
        keel_system_desc desc = {
            .split = KEEL_VIEW_OF(Apples), .grain = 50, .commands = true, .user = &hub};
        CHECK_OK(keel_system_run(world, "system", borrow_from_strangers, &desc));
        desc.split = KEEL_VIEW_OF(Towns);
        desc.uses = KEEL_USES(KEEL_WRITES(Road));
        CHECK_OK(keel_system_run(world, "system", double_roads, &desc));
        keel_links roads = KEEL_SOURCES(world, hub, Road),
                   known = KEEL_SOURCES(world, hub, Contact);
        CHECK(roads.count == 480 && known.count == 400);
        uint64_t digest = 0;
        for (size_t i = 0; i < roads.count; i++) {
            keel_entity lender = KEEL_TARGET(world, roads.entities[i], Debt);
            const Debt *debt = KEEL_GET_LINK(world, roads.entities[i], lender, Debt);
            CHECK(debt->witness.bits == lender.bits &&
                  debt->since == VALUE_OF(world, lender, Berry));
            CHECK_EQUAL(KEEL_LINK_VALUES(roads, Road)[i], 2 * debt->since);
            digest = fixture_mix(fixture_mix(digest, lender.bits), known.entities[i % 400].bits);
        }
        CHECK(threads == 1 || digest == expected);
        expected = digest;
        CHECK_SOUND(world);

        CHECK_FAILS(keel_system_run(world, "system", walk_backwards, &desc), KEEL_ERROR_ACCESS,
                    "slices write");
        desc.user = (keel_entity[]){hub, e[1]};
        CHECK_FAILS(keel_system_run(world, "system", write_first_road, &desc), KEEL_ERROR_ACCESS,
                    "outside");
        desc.user = (keel_entity[]){hub, e[0]};
        CHECK_FAILS(keel_system_run(world, "system", write_first_road, &desc), KEEL_ERROR_ACCESS,
                    "KEEL_EDITS");
        desc.uses = KEEL_USES(KEEL_WRITES(Contact));
        CHECK_FAILS(keel_system_run(world, "system", double_roads, &desc), KEEL_ERROR_ACCESS,
                    "'Contact'");
        desc.uses = NULL;
        CHECK_FAILS(keel_system_run(world, "system", write_first_road, &desc), KEEL_ERROR_ACCESS,
                    "KEEL_WRITES");
        desc.split = KEEL_VIEW_OF(Duel);
        CHECK_FAILS(keel_system_run(world, "system", double_roads, &desc), KEEL_ERROR_ACCESS,
                    "of targets");
        fixture_close(world);
    }
}

TEST(sampling_follows_the_weights_as_a_choice_from_them_does)
{
    keel_world *world = fixture_open(1);
    const double weights[] = {0, 3, 0.5, 0, 1.5, 0};
    keel_entity e[6];
    fixture_spawn_apples(world, 6, e);
    for (size_t i = 0; i < 6; i++) {
        CHECK_OK(KEEL_SET_LINK(world, e[i], e[0], Road, (Road)weights[i]));
        CHECK_OK(KEEL_SET_LINK(world, e[0], e[i], Debt, (int32_t)(2 * weights[i]), e[0]));
    }
    keel_links roads = KEEL_SOURCES(world, e[0], Road), debts = KEEL_TARGETS(world, e[0], Debt);
    keel_random random = keel_random_make(keel_random_stream_make(1, "links", 0), 0);
    for (int draw = 0; draw < 100; draw++) {
        keel_random copies[] = {random, random, random, random};
        size_t chosen;
        CHECK_OK(keel_random_choose(&random, weights, 6, &chosen));
        CHECK_EQUAL(keel_link_sample(world, roads, KEEL_TYPE(Road), "value", &copies[0]).bits,
                    e[chosen].bits);
        CHECK_EQUAL(keel_link_sample(world, debts, KEEL_TYPE(Debt), "since", &copies[1]).bits,
                    e[chosen].bits);
        CHECK_EQUAL(keel_link_sample(world, debts, KEEL_TYPE(Debt), NULL, &copies[2]).bits,
                    e[keel_random_below(&copies[3], 6)].bits);
    }
    keel_links weightless = KEEL_TARGETS(world, e[3], Road);
    CHECK(!keel_link_sample(world, weightless, KEEL_TYPE(Road), "value", &random).bits);
    CHECK(random.draws == 100 && keel_ctx_status(world) == KEEL_OK);
    CHECK_NULL_FAILS(keel_link_sample(world, debts, KEEL_TYPE(Debt), "witness", &random).bits,
                     KEEL_ERROR_TYPE, "one number");
    CHECK_OK(KEEL_SET_LINK(world, e[2], e[0], Road, NAN));
    CHECK_NULL_FAILS(
        keel_link_sample(world, KEEL_SOURCES(world, e[0], Road), KEEL_TYPE(Road), "value", &random)
            .bits,
        KEEL_ERROR_ARGUMENT, "Road.value");
    fixture_close(world);
}
