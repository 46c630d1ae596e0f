/* Looking at a world outside a run changes no later tally, event or answer. */
#include "tests/property/people.h"
#include "tests/snapshot/tape.h"

enum {
    PEOPLE = 300,
    HELD = 12
};

typedef struct story {
    keel_world *world;
    keel_workload *reader;
    keel_snapshot *snapshot;
    keel_entity people[PEOPLE];
    uint64_t digest, events;
} story;

static void mix(story *tale, uint64_t number)
{
    tale->digest = tale->digest * 1000003 + number;
}

static void read_changes(keel_ctx *ctx)
{
    story *tale = keel_ctx_user(ctx);
    KEEL_EACH_CHANGE(ctx, Status, person, before, after) {
        mix(tale, person.bits * 100 + (uint64_t)(*before * 10 + *after));
        tale->events++;
    }
    KEEL_EACH_CHANGE(ctx, Voter, person, before, after)
        mix(tale, person.bits * 2 + *after);
}

static void set_up(story *tale, keel_world *world, bool indexed)
{
    tale->world = world;
    if (indexed)
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status), KEEL_KEY(Voter)));
    CHECK(KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup)));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Status)));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Voter)));
    tale->reader = keel_workload_create(world, "reader");
    CHECK_OK(KEEL_SYSTEM(tale->reader, read_changes, .user = tale,
                         .uses = KEEL_USES(KEEL_READS_CHANGES(Status), KEEL_READS_CHANGES(Voter))));
}

static keel_status mix_row(void *tale, const keel_value *values, uint64_t count)
{
    mix(tale, count * 100 + (uint64_t) * (const Status *)values[0].data * 10 +
                  *(const AgeGroup *)values[1].data);
    return KEEL_OK;
}

static void ask(story *tale)
{
    keel_world *world = tale->world;
    keel_tally *cases = keel_tally_find(world, "cases");
    keel_random random = make_random(1);
    const keel_query *query = KEEL_QUERY(Person, KEEL_IS(Status, 1), KEEL_IS(Voter, true));
    mix(tale, keel_query_count(world, query));
    mix(tale, keel_query_sample(world, query, &random).bits);
    mix(tale, keel_query_sample(world, KEEL_QUERY(Person), &random).bits);
    mix(tale, KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 1)));
    CHECK_OK(keel_tally_list(world, cases, mix_row, tale));
}

static void look(story *tale, uint64_t how)
{
    uint64_t digest = tale->digest;
    if (how == 0) {
        CHECK_OK(keel_snapshot_take(tale->snapshot, tale->world));
    } else if (how == 1) {
        tape saved = tape_of(tale->world);
        tape_release(&saved);
    } else if (how == 2) {
        keel_world_destroy(keel_world_clone(tale->world, NULL));
    } else {
        ask(tale);
    }
    tale->digest = digest;
}

/* The program that loads the file sets its watches up before or after. */
static void move_house(story *tale, bool loads_first)
{
    tape saved = tape_of(tale->world);
    keel_world_destroy(tale->world);
    keel_world *world = make_world(1, NULL);
    if (!loads_first)
        set_up(tale, world, true);
    CHECK_OK(tape_load(&saved, world, NULL));
    if (loads_first)
        set_up(tale, world, true);
    tape_release(&saved);
}

typedef enum telling {
    PLAINLY,
    INDEXED,
    WITH_LOOKS,
    WITH_RESTORES
} telling;

/* Takes some pointers, and then writes through them twice. */
static void write_late(story *tale, uint64_t *seed, uint64_t *whim)
{
    Status *held[HELD];
    size_t count = 1 + test_random(seed) % (test_random(seed) % 4 ? 2 : HELD);
    for (size_t i = 0; i < count; i++)
        held[i] = KEEL_GET_MUTABLE(tale->world, tale->people[test_random(seed) % 40 * 7], Status);
    for (size_t i = 0; i < 2 * count; i++) {
        if (whim)
            look(tale, test_random(whim) % 12);
        *held[i % count] = (Status)(test_random(seed) % 3);
    }
}

static uint64_t tell(uint64_t seed, telling way)
{
    story tale = {.snapshot = keel_snapshot_create(NULL)};
    uint64_t whim = seed;
    set_up(&tale, make_world(1, NULL), way != PLAINLY);
    KEEL_SET_UNIQUE(tale.world, Limits, 18);
    for (unsigned i = 0; i < PEOPLE; i++) {
        KEEL_SPAWN_KIND(tale.world, Dog);
        tale.people[i] = spawn_aged(tale.world, i % 90);
    }
    for (int step = 0; step < 150; step++) {
        keel_entity person = tale.people[test_random(&seed) % 40 * 7];
        uint64_t choice = test_random(&seed) % 12;
        Age age = (Age)(test_random(&seed) % 90);
        if (choice < 4)
            write_late(&tale, &seed, way == WITH_LOOKS ? &whim : NULL);
        else if (choice < 6)
            *KEEL_GET_MUTABLE(tale.world, person, Age) = age;
        else if (choice == 6)
            KEEL_SET(tale.world, person, Status, age % 3);
        else if (choice == 7)
            KEEL_GET_UNIQUE_MUTABLE(tale.world, Limits)->adult = age;
        else if (choice < 10)
            ask(&tale);
        else
            CHECK_OK(keel_workload_run(tale.reader));
        if (way == WITH_LOOKS)
            look(&tale, test_random(&whim) % 6);
        if (way == WITH_RESTORES && step % 3) {
            look(&tale, 0);
            *KEEL_GET_MUTABLE(tale.world, person, Status) = 7;
            CHECK_OK(keel_snapshot_restore(tale.snapshot, tale.world));
        } else if (way == WITH_RESTORES) {
            move_house(&tale, step % 2);
        }
    }
    CHECK(tale.events > 20);
    CHECK_OK(keel_ctx_status(tale.world));
    keel_snapshot_destroy(tale.snapshot);
    keel_world_destroy(tale.world);
    return tale.digest;
}

TEST(indexes_looks_and_restores_between_pointer_writes_change_no_event_tally_or_answer)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t plain = tell(seed, PLAINLY);
        CHECK_EQUAL(tell(seed, INDEXED), plain);
        CHECK_EQUAL(tell(seed, WITH_LOOKS), plain);
        CHECK_EQUAL(tell(seed, WITH_RESTORES), plain);
    }
}

TEST(a_tally_read_counts_a_pending_change_and_leaves_it_pending)
{
    keel_world *world = make_world(1, NULL);
    keel_tally *cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status));
    keel_entity person = spawn_aged(world, 1);
    *KEEL_GET_MUTABLE(world, person, Status) = 3;
    Status *status = KEEL_GET_MUTABLE(world, person, Status);
    *status = 1;
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 1)), 1);
    *status = 2;
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 1)), 0);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 2)), 1);
    keel_world_destroy(world);
}

TEST(a_pointer_outlasts_the_making_of_an_index_and_the_clearing_of_a_tally)
{
    keel_world *world = make_world(1, NULL);
    keel_entity person = spawn_aged(world, 1);
    Status *status = KEEL_GET_MUTABLE(world, person, Status);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status)));
    keel_tally *cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status));
    *status = 1;
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Status, 1))), 1);
    status = KEEL_GET_MUTABLE(world, person, Status);
    CHECK_OK(keel_tally_clear(world, cases));
    *status = 2;
    CHECK_EQUAL(keel_tally_count(world, cases, NULL, 0), 1);
    keel_world_destroy(world);
}

typedef Status Turn;
KEEL_EVENT(Turn);

static void turn(keel_world *world, keel_entity person, const void *event, void *user)
{
    (void)user;
    *KEEL_GET_MUTABLE(world, person, Status) = *(const Turn *)event;
}

TEST(each_timer_handler_makes_its_own_net_change)
{
    keel_world *world = make_world(1, NULL);
    keel_tally *cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status));
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Turn), turn, NULL));
    keel_entity person = spawn_aged(world, 1);
    for (Turn i = 1; i <= 6; i++)
        KEEL_AFTER(world, person, i, Turn, i % 2);
    CHECK_OK(keel_driver_run_until(world, NULL, 10));
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 1)), 3);
    keel_world_destroy(world);
}

TEST(a_file_whose_pending_changes_are_damaged_is_refused_or_harmless)
{
    story tale = {0};
    set_up(&tale, make_world(1, NULL), true);
    *KEEL_GET_MUTABLE(tale.world, spawn_aged(tale.world, 1), Status) = 1;
    tape saved = tape_of(tale.world);
    tape contents = tape_open(&saved);
    REQUIRE(contents.bytes.items && contents.bytes.count > 60);
    size_t refused = 0;
    for (size_t back = 1; back < 60; back++) {
        contents.bytes.items[contents.bytes.count - back] ^= 0x81;
        tape damaged = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
        contents.bytes.items[contents.bytes.count - back] ^= 0x81;
        refused += tape_load(&damaged, tale.world, NULL) != KEEL_OK;
        CHECK(keel_tally_count(tale.world, keel_tally_find(tale.world, "cases"), NULL, 0) <= 1);
        tape_release(&damaged);
    }
    CHECK(refused > 10);
    tape_release(&contents);
    tape_release(&saved);
    keel_world_destroy(tale.world);
}
