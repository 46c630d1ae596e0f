/* Old values as keys, tallies of spawns and despawns, and censuses: a population's books. */
#include "tests/property/people.h"
#include "tests/snapshot/tape.h"

#include <stdio.h>
#include <string.h>

KEEL_HIDING_TAG(Asleep);
/* A despawn takes types in the order of their names, so one of these goes first and one last. */
KEEL_HIDING_TAG(Absent);
KEEL_HIDING_TAG(Unborn);

typedef struct books {
    keel_world *world;
    keel_tally *flows, *births, *deaths, *census;
} books;

static books keep_books(keel_world *world)
{
    books kept = {
        world,
        KEEL_TALLY(world, "flows", Person, KEEL_OLD_KEY(Status), KEEL_KEY(Status),
                   KEEL_KEY(AgeGroup)),
        KEEL_TALLY_SPAWNS(world, "births", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup)),
        KEEL_TALLY_DESPAWNS(world, "deaths", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup)),
        KEEL_CENSUS(world, "census", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup))};
    REQUIRE(kept.flows && kept.births && kept.deaths && kept.census);
    return kept;
}

static books find_books(keel_world *world)
{
    return (books){world, keel_tally_find(world, "flows"), keel_tally_find(world, "births"),
                   keel_tally_find(world, "deaths"), keel_tally_find(world, "census")};
}

typedef struct listing {
    char text[600];
    size_t key_count;
} listing;

/* For keys of four bytes. */
static keel_status add_row(void *user, const keel_value *values, uint64_t count)
{
    listing *rows = user;
    char *end = rows->text + strlen(rows->text);
    for (size_t i = 0; i < rows->key_count; i++)
        end += sprintf(end, "%s%d", i ? "," : "", (int)*(const int32_t *)values[i].data);
    sprintf(end, "=%u ", (unsigned)count);
    return KEEL_OK;
}

static listing rows_of(keel_ctx *ctx, keel_tally *tally, size_t key_count)
{
    listing rows = {"", key_count};
    CHECK_OK(keel_tally_list(ctx, tally, add_row, &rows));
    return rows;
}

/* The entities are adults of status 0. It clears the counts. */
#define CHECK_TURNOVER(kept, born, died)                          \
    do {                                                          \
        listing births = rows_of((kept).world, (kept).births, 2), \
                deaths = rows_of((kept).world, (kept).deaths, 2); \
        CHECK_TEXT(births.text, (born) ? "0,1=" #born " " : "");  \
        CHECK_TEXT(deaths.text, (died) ? "0,1=" #died " " : "");  \
        keel_tally_clear((kept).world, (kept).births);            \
        keel_tally_clear((kept).world, (kept).deaths);            \
    } while (0)

static keel_status check_old_type(void *user, const keel_value *values, uint64_t count)
{
    (void)count;
    *(bool *)user = values[0].type == keel_change_old_type(KEEL_TYPE(Status)) &&
                    strcmp(values[1].type->name, "Status") == 0;
    return KEEL_OK;
}

TEST(a_tally_goes_by_the_old_value_wherever_that_key_stands)
{
    books kept = keep_books(make_world(1, NULL));
    keel_world *world = kept.world;
    keel_tally *exits = KEEL_TALLY(world, "exits", Person, KEEL_OLD_KEY(Status));
    keel_tally *groups =
        KEEL_TALLY(world, "groups", Person, KEEL_KEY(AgeGroup), KEEL_OLD_KEY(AgeGroup));
    keel_tally *shielded =
        KEEL_TALLY(world, "shielded", Person, KEEL_OLD_KEY(Status), KEEL_KEY(Vaccinated));
    keel_entity child = spawn_aged(world, 5), adult = spawn_aged(world, 30);
    KEEL_SET(world, child, Vaccinated);
    KEEL_SET(world, KEEL_SPAWN_KIND(world, Dog, KEEL_VALUE(Status, 8)), Status, 9);
    KEEL_SET(world, child, Status, 2);
    KEEL_SET(world, child, Status, -1);
    KEEL_SET(world, adult, Status, 2);
    KEEL_SET(world, adult, Age, 70);
    *KEEL_GET_MUTABLE(world, adult, Status) = 7;
    for (int pending = 1; pending >= 0; pending--) {
        CHECK_TEXT(rows_of(world, kept.flows, 3).text, "0,2,0=1 0,2,1=1 2,-1,0=1 2,7,2=1 ");
        CHECK_TEXT(rows_of(world, exits, 1).text, "0=2 2=2 ");
        CHECK_TEXT(rows_of(world, shielded, 1).text, "0=1 2=1 ");
        CHECK_TEXT(rows_of(world, groups, 2).text, "2,1=1 ");
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, kept.flows, KEEL_WAS(Status, 2), KEEL_IS(Status, 7)),
                    1);
        CHECK_EQUAL(
            KEEL_TALLY_COUNT(world, kept.flows, keel_clause_old(KEEL_BETWEEN(Status, 1, 9))), 2);
        CHECK_OK(keel_world_flush(world));
    }
    bool typed = false;
    CHECK_OK(keel_tally_list(world, kept.flows, check_old_type, &typed));
    CHECK(typed);
    CHECK_NULL_FAILS(KEEL_TALLY_COUNT(world, exits, KEEL_IS(Status, 2)), KEEL_ERROR_ARGUMENT,
                     "not a key of the tally");
    CHECK_NULL_FAILS(KEEL_TALLY_COUNT(world, kept.census, KEEL_WAS(Status, 2)), KEEL_ERROR_ARGUMENT,
                     "not a key of the tally");
    keel_world_destroy(world);
}

TEST(an_old_key_may_be_one_field)
{
    keel_world *world = make_world(1, NULL);
    keel_key city = KEEL_FIELD_KEY(Address, city);
    keel_tally *moves = KEEL_TALLY(world, "moves", Person, keel_key_old(city), city);
    keel_entity person =
        KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 9), KEEL_VALUE(Address, .city = 3));
    KEEL_SET(world, person, Address, .floor = 1, .city = 3);
    KEEL_SET(world, person, Address, .floor = 2, .city = 4);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, moves), 1);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, moves, keel_clause_old(KEEL_FIELD_IS(Address, city, 3)),
                                 KEEL_FIELD_IS(Address, city, 4)),
                1);
    keel_world_destroy(world);
}

TEST(only_the_counted_property_has_an_old_value)
{
    keel_world *world = make_world(1, NULL);
    const char *why = "only a tally of the changes of Age";
    CHECK_NULL_FAILS(KEEL_TALLY(world, "a", Person, KEEL_KEY(Status), KEEL_OLD_KEY(Age)),
                     KEEL_ERROR_TYPE, why);
    CHECK_NULL_FAILS(KEEL_CENSUS(world, "a", Person, KEEL_OLD_KEY(Age)), KEEL_ERROR_TYPE, why);
    CHECK_NULL_FAILS(keel_query_count(world, KEEL_QUERY(Person, KEEL_WAS(Age, 1))), KEEL_ERROR_TYPE,
                     why);
    CHECK_NULL_FAILS(keel_change_old_type(KEEL_TYPE(Vaccinated)), KEEL_ERROR_TYPE,
                     "has no changes");
    keel_world_destroy(world);
}

TEST(every_way_to_come_and_go_counts_once_with_whole_strata)
{
    books kept = keep_books(make_world(1, NULL));
    keel_world *world = kept.world, *abroad = make_world(1, NULL);
    keel_entity first = spawn_aged(world, 30), many[3];
    KEEL_SPAWN_KIND(world, Dog);
    CHECK_OK(keel_kind_spawn_many(world, KEEL_KIND_OF(Person), 3,
                                  &KEEL_VALUE_AT(Age, ((Age[]){20, 30, 40})), 1, many));
    KEEL_COMMAND_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 50));
    CHECK_OK(keel_world_flush(world));
    keel_entity twin = keel_entity_clone(world, first);
    CHECK_TURNOVER(kept, 6, 0);

    CHECK_OK(keel_entity_despawn_many(world, many, 2));
    CHECK_OK(keel_entity_strip(world, many[2]));
    CHECK_OK(keel_command_despawn(world, twin));
    CHECK_OK(keel_world_flush(world));
    first = keel_entity_move(world, first, abroad);
    CHECK_TURNOVER(kept, 0, 5);

    first = keel_entity_move(abroad, first, world);
    KEEL_SET(world, first, Age, 31);
    KEEL_SET(world, first, Person);
    CHECK_TURNOVER(kept, 1, 0);
    KEEL_DELETE(world, first, Age);
    KEEL_DELETE(world, first, Person);
    CHECK_TURNOVER(kept, 0, 1);
    KEEL_SET(world, first, Person);
    KEEL_SET(world, first, Age, 32);
    CHECK_TURNOVER(kept, 1, 0);

    tape packed = {0};
    CHECK_OK(keel_entity_pack(world,
                              KEEL_DESC(keel_pack_desc, .entities = &first, .entity_count = 1),
                              tape_write, &packed));
    CHECK_OK(keel_entity_unpack(world, packed.bytes.items, packed.bytes.count, NULL, NULL));
    tape_release(&packed);
    CHECK_OK(keel_storage_clear(world, KEEL_TYPE(Status)));
    CHECK_TURNOVER(kept, 1, 3);
    keel_world_destroy(abroad);
    keel_world_destroy(world);
}

TEST(one_who_leaves_counts_under_the_values_of_that_moment)
{
    books kept = keep_books(make_world(1, NULL));
    keel_entity person = spawn_aged(kept.world, 5);
    KEEL_SET(kept.world, person, Status, 4);
    *KEEL_GET_MUTABLE(kept.world, person, Age) = 90;
    keel_entity_despawn(kept.world, person);
    CHECK_TEXT(rows_of(kept.world, kept.births, 2).text, "0,0=1 ");
    CHECK_TEXT(rows_of(kept.world, kept.deaths, 2).text, "4,2=1 ");
    keel_world_destroy(kept.world);
}

TEST(hiding_is_leaving_and_one_who_is_always_hidden_never_counts)
{
    books kept = keep_books(make_world(1, NULL));
    keel_world *world = kept.world;
    keel_tally *sleepers = KEEL_TALLY_SPAWNS(world, "sleepers", Person, KEEL_KEY(Asleep));
    keel_entity person = spawn_aged(world, 30);
    KEEL_SET(world, person, Asleep);
    CHECK_TURNOVER(kept, 1, 1);
    CHECK_OK(keel_entity_disable(world, person));
    KEEL_DELETE(world, person, Asleep);
    CHECK_TURNOVER(kept, 0, 0);
    CHECK_OK(keel_entity_enable(world, person));
    CHECK_TURNOVER(kept, 1, 0);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, sleepers), 1);

    const keel_value hiders[] = {KEEL_VALUE(Absent), KEEL_VALUE(Unborn), KEEL_VALUE(Absent)};
    for (size_t i = 0; i < 4; i++) {
        keel_value values[] = {hiders[i % 2], KEEL_VALUE(Person), KEEL_VALUE(Status),
                               KEEL_VALUE(Age, 30), hiders[i % 2 + i / 2]};
        keel_entity hidden[] = {keel_entity_spawn(world, values, 4),
                                keel_entity_spawn(world, values + 1, 4),
                                keel_entity_spawn(world, values + (i < 2), i < 2 ? 4 : 5)};
        CHECK_TURNOVER(kept, 0, 0);
        CHECK_OK(keel_entity_despawn(world, hidden[0]));
        CHECK_OK(keel_entity_strip(world, hidden[1]));
        CHECK_OK(keel_command_despawn(world, hidden[2]));
        CHECK_OK(keel_world_flush(world));
        CHECK_TURNOVER(kept, 0, 0);
    }

    keel_entity prefab = keel_prefab_create(world, KEEL_DESC(keel_prefab_desc, .prefab = person));
    CHECK_TURNOVER(kept, 0, 0);
    keel_entity copy = keel_prefab_instantiate(
        world, KEEL_DESC(keel_prefab_desc, .prefab = prefab, .parent = person));
    CHECK_OK(keel_entity_despawn(world, prefab));
    CHECK_TURNOVER(kept, 1, 0);
    CHECK_OK(keel_entity_disable_tree(world, person));
    CHECK_TURNOVER(kept, 0, 2);
    CHECK_OK(keel_entity_despawn(world, copy));
    CHECK_OK(keel_entity_despawn_tree(world, person));
    CHECK_TURNOVER(kept, 0, 0);
    keel_world_destroy(world);
}

TEST(a_key_that_needs_a_unique_comes_and_goes_with_it)
{
    keel_world *world = make_world(1, NULL);
    keel_tally *in = KEEL_TALLY_SPAWNS(world, "in", Person, KEEL_KEY(Voter));
    keel_tally *out = KEEL_TALLY_DESPAWNS(world, "out", Person, KEEL_KEY(Voter));
    keel_tally *now = KEEL_CENSUS(world, "now", Person, KEEL_KEY(Voter));
    for (unsigned age = 15; age < 20; age++)
        spawn_aged(world, age);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, in) + KEEL_TALLY_COUNT(world, now), 0);
    KEEL_SET_UNIQUE(world, Limits, 18);
    KEEL_SET_UNIQUE(world, Limits, 16);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, in, KEEL_IS(Voter, true)), 2);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, now, KEEL_IS(Voter, true)), 4);
    CHECK_OK(KEEL_DELETE(world, KEEL_NO_ENTITY, Limits));
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, out, KEEL_IS(Voter, true)), 4);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, now), 0);
    keel_world_destroy(world);
}

TEST(a_census_sees_writes_as_a_query_does_and_is_no_index_of_the_program)
{
    keel_world *world = make_world(1, NULL);
    for (unsigned i = 0; i < 3000; i++)
        spawn_aged(world, i % 2 ? 30 : 70);
    KEEL_SET(world, spawn_aged(world, 30), Asleep);
    books kept = keep_books(world);
    keel_tally *everyone = KEEL_CENSUS(world, "everyone", Person);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_NONE, Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup)));
    CHECK_OK(keel_tally_clear(world, kept.census));
    CHECK_TEXT(rows_of(world, kept.census, 2).text, "0,1=1500 0,2=1500 ");
    KEEL_EACH(world, Ageing, chunk) {
        for (size_t i = 0; i < chunk.count; i++)
            chunk.age[i] = chunk.age[i] == 30 ? 3 : 70;
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, kept.census, KEEL_IS(AgeGroup, CHILD)),
                    count_group(world, CHILD));
        CHECK_CONTAINS(rows_of(world, kept.census, 2).text, "0,2=1500 ");
    }
    CHECK_TEXT(rows_of(world, kept.census, 2).text, "0,0=1500 0,2=1500 ");
    CHECK_OK(keel_world_trim(world));
    CHECK_TEXT(rows_of(world, kept.census, 2).text, "0,0=1500 0,2=1500 ");
    CHECK_TEXT(rows_of(world, everyone, 0).text, "=3000 ");
    keel_world_destroy(world);
}

static void read_tally(keel_ctx *ctx)
{
    KEEL_TALLY_COUNT(ctx, (keel_tally *)keel_ctx_user(ctx));
}

TEST(a_reader_declares_all_the_types)
{
    books kept = keep_books(make_world(1, NULL));
    keel_tally *tallies[] = {kept.births, kept.deaths, kept.census};
    for (size_t i = 0; i < 3; i++) {
        CHECK_FAILS(KEEL_RUN(kept.world, read_tally, .user = tallies[i],
                             .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Status))),
                    KEEL_ERROR_ACCESS, "AgeGroup");
        CHECK_OK(KEEL_RUN(
            kept.world, read_tally, .user = tallies[i],
            .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Status), KEEL_READS(AgeGroup))));
    }
    keel_world_destroy(kept.world);
}

static void live_a_day(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Statuses, chunk, i) {
        uint64_t seed = chunk.entities[i].bits + 977 * (uint64_t)keel_clock_time(ctx);
        uint64_t draw = test_random(&seed);
        Status status = (Status)(draw >> 8 & 3);
        if (draw % 8 == 0)
            chunk.status[i] = status;
        else if (draw % 8 == 1)
            KEEL_SET(ctx, chunk.entities[i], Status, status);
        else if (draw % 8 == 2)
            keel_command_despawn(ctx, chunk.entities[i]);
        else if (draw % 8 == 3)
            KEEL_COMMAND_SPAWN_KIND(ctx, Person, KEEL_VALUE(Age, (Age)(draw >> 16 & 127)),
                                    KEEL_VALUE(Status, status));
        else if (draw % 64 == 4)
            KEEL_COMMAND_SET(ctx, chunk.entities[i], Asleep);
    }
}

static void live(keel_world *world, uint64_t days)
{
    keel_workload *day = keel_workload_create(world, "day");
    CHECK_OK(KEEL_SYSTEM(day, live_a_day, .split = KEEL_VIEW_OF(Statuses), .grain = 16,
                         .commands = true));
    CHECK_OK(keel_driver_run_steps(world, KEEL_DESC(keel_driver_desc, .step = day), days));
    keel_workload_destroy(day);
}

/* The books began with nobody. */
static void check_balance(books kept)
{
    for (Status status = 0; status < 4; status++) {
        for (int group = CHILD; group <= SENIOR; group++) {
            keel_clause is = KEEL_IS(Status, status), of = KEEL_IS(AgeGroup, (AgeGroup)group);
            uint64_t now = KEEL_TALLY_COUNT(kept.world, kept.census, is, of);
            CHECK_EQUAL(now, keel_query_count(kept.world, KEEL_QUERY(Person, is, of)));
            CHECK(now > 0);
            CHECK_EQUAL(now, KEEL_TALLY_COUNT(kept.world, kept.births, is, of) -
                                 KEEL_TALLY_COUNT(kept.world, kept.deaths, is, of) +
                                 KEEL_TALLY_COUNT(kept.world, kept.flows, is, of) -
                                 KEEL_TALLY_COUNT(kept.world, kept.flows, keel_clause_old(is), of));
        }
    }
}

static books found_town(unsigned threads)
{
    books kept = keep_books(KEEL_WORLD(.threads = threads, .force_sharing = true));
    for (unsigned i = 0; i < 600; i++)
        spawn_aged(kept.world, i % 90);
    live(kept.world, 6);
    return kept;
}

TEST(the_books_balance_and_are_the_same_on_any_thread_count)
{
    books one = found_town(1), four = found_town(4);
    check_balance(four);
    tape saved = tape_of(one.world);
    CHECK(tape_matches(&saved, four.world));
    tape_release(&saved);
    keel_world_destroy(one.world);
    keel_world_destroy(four.world);
}

TEST(the_books_pass_through_snapshots_files_and_clones)
{
    books kept = found_town(1);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, kept.world));
    tape saved = tape_of(kept.world);
    books copies[] = {kept,
                      find_books(keel_world_clone(kept.world, NULL)),
                      keep_books(KEEL_WORLD(.threads = 1)),
                      {.world = KEEL_WORLD(.threads = 1)}};
    CHECK_OK(tape_load(&saved, copies[2].world, NULL));
    CHECK_OK(tape_load(&saved, copies[3].world, NULL));
    CHECK_NULL_FAILS(KEEL_TALLY_DESPAWNS(copies[3].world, "births", Person, KEEL_KEY(Status),
                                         KEEL_KEY(AgeGroup)),
                     KEEL_ERROR_CONFLICT, "counted something else");
    CHECK_NULL_FAILS(
        KEEL_CENSUS(copies[3].world, "births", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup)),
        KEEL_ERROR_CONFLICT, "counted something else");
    copies[3] = keep_books(copies[3].world);
    live(kept.world, 3);
    listing flows = rows_of(kept.world, kept.flows, 3),
            deaths = rows_of(kept.world, kept.deaths, 2);
    CHECK_OK(keel_snapshot_restore(snapshot, kept.world));
    for (size_t i = 0; i < 4; i++) {
        check_balance(copies[i]);
        live(copies[i].world, 3);
        check_balance(copies[i]);
        CHECK_TEXT(rows_of(copies[i].world, copies[i].flows, 3).text, flows.text);
        CHECK_TEXT(rows_of(copies[i].world, copies[i].deaths, 2).text, deaths.text);
        keel_world_destroy(copies[i].world);
    }
    keel_snapshot_destroy(snapshot);
    tape_release(&saved);
}

TEST(an_entity_that_is_missed_for_lack_of_memory_is_reported)
{
    test_allocator memory;
    books kept = keep_books(make_world(1, &memory));
    keel_entity person = spawn_aged(kept.world, 30);
    CHECK_OK(keel_entity_reserve_despawns(kept.world, 1));
    test_allocator_fail(&memory, 0, true);
    CHECK_OK(keel_entity_despawn(kept.world, person));
    test_allocator_fail(&memory, -1, false);
    CHECK_FAILS(keel_world_flush(kept.world), KEEL_ERROR_MEMORY, "tally 'deaths' missed");
    CHECK_OK(keel_world_flush(kept.world));
    CHECK_NULL_FAILS(KEEL_TALLY_COUNT(kept.world, kept.deaths), KEEL_ERROR_MEMORY, "clear it");
    CHECK_OK(keel_tally_clear(kept.world, kept.deaths));
    keel_entity_despawn(kept.world, spawn_aged(kept.world, 30));
    CHECK_EQUAL(KEEL_TALLY_COUNT(kept.world, kept.deaths), 1);
    keel_world_destroy(kept.world);
}
