/* Indexes, watches and tallies across snapshots, files, clones and packs. */
#include "tests/property/people.h"

#include <string.h>

KEEL_VIEW(Aged, KEEL_MODIFIED(Age));

typedef struct file {
    unsigned char bytes[1 << 15];
    size_t size, position;
} file;

static keel_status append(void *user, const void *bytes, size_t size)
{
    file *out = user;
    REQUIRE(size <= sizeof out->bytes - out->size);
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
    return KEEL_OK;
}

static keel_status supply(void *user, void *bytes, size_t size, size_t *count)
{
    file *in = user;
    *count = size < in->size - in->position ? size : in->size - in->position;
    memcpy(bytes, in->bytes + in->position, *count);
    in->position += *count;
    return KEEL_OK;
}

static void write_world(keel_world *world, file *out)
{
    out->size = out->position = 0;
    CHECK_OK(keel_world_write(world, append, out));
}

static void grow_older(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ageing, chunk, i)
        chunk.age[i]++;
}

static void count_changes(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) = keel_change_read(ctx, KEEL_TYPE(AgeGroup)).count;
}

typedef struct town {
    keel_world *world;
    keel_workload *year;
    keel_tally *tally;
    size_t changes; /* Read in the latest year. */
} town;

static void set_up(town *place, keel_world *world)
{
    place->world = world;
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(AgeGroup)));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(AgeGroup)));
    place->tally = KEEL_TALLY(world, "comings of age", Person, KEEL_KEY(AgeGroup));
    place->year = keel_workload_create(world, "year");
    KEEL_SYSTEM(place->year, grow_older, .split = KEEL_VIEW_OF(Ageing), .grain = 8);
    KEEL_SYSTEM(place->year, count_changes, .user = &place->changes,
                .uses = KEEL_USES(KEEL_READS_CHANGES(AgeGroup)));
}

/* People of 1 to 39. The one of 18 has just come of age, and the one of 1 was made 50 through a
 * pointer, which nothing has noticed yet. */
static void found(town *place)
{
    set_up(place, make_world(2, NULL));
    keel_entity youngest = spawn_aged(place->world, 0);
    for (unsigned age = 1; age < 39; age++)
        spawn_aged(place->world, age);
    CHECK_OK(keel_workload_run(place->year));
    *KEEL_GET_MUTABLE(place->world, youngest, Age) = 50;
}

static void check_goes_on(town *place)
{
    keel_world *world = place->world;
    const keel_query *children = KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD));
    CHECK_EQUAL(keel_query_index_level(world, children), KEEL_INDEX_FULL);
    CHECK_EQUAL(keel_query_count(world, children), 16);
    CHECK_EQUAL(*KEEL_GET(world, keel_query_next(world, children, KEEL_NO_ENTITY), Age), 2);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, place->tally, KEEL_IS(AgeGroup, ADULT)), 2);
    CHECK_OK(keel_workload_run(place->year));
    CHECK_EQUAL(place->changes, 2);
    CHECK_EQUAL(keel_query_count(world, children), 15);
    CHECK_EQUAL(keel_tally_count(world, place->tally, NULL, 0), 3);
    CHECK_OK(keel_ctx_status(world));
}

TEST(a_restore_takes_back_indexes_tallies_and_unread_changes)
{
    town place;
    found(&place);
    keel_world *world = place.world;
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    check_goes_on(&place);
    for (int round = 0; round < 2; round++) {
        KEEL_EACH_MATCH(world, KEEL_QUERY(Person, KEEL_BETWEEN(Age, 5, 9)), child)
            keel_entity_despawn(world, child);
        for (int i = 0; i < 30; i++)
            *KEEL_GET_MUTABLE(world, spawn_aged(world, 3), Age) = 70;
        CHECK_OK(keel_snapshot_restore(snapshot, world));
        check_goes_on(&place);
    }
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(a_file_fills_the_indexes_and_tallies_of_the_world_that_loads_it)
{
    static file saved;
    for (int set_up_first = 0; set_up_first < 2; set_up_first++) {
        town first;
        town second;
        found(&first);
        write_world(first.world, &saved);
        keel_world *world = make_world(1, NULL);
        if (set_up_first)
            set_up(&second, world);
        CHECK_OK(keel_world_read(world, supply, &saved, NULL));
        if (!set_up_first)
            set_up(&second, world);
        check_goes_on(&second);
        keel_world_destroy(first.world);
        keel_world_destroy(world);
    }
}

TEST(a_clone_has_the_indexes_watches_and_tallies_and_goes_its_own_way)
{
    town first;
    town second = {0};
    found(&first);
    second.world = keel_world_clone(first.world, NULL);
    REQUIRE(second.world);
    second.tally = keel_tally_find(second.world, "comings of age");
    REQUIRE(second.tally && second.tally != first.tally);
    CHECK_NULL_FAILS(keel_tally_find(second.world, "deaths"), KEEL_ERROR_MISSING, "deaths");
    second.year = keel_workload_create(second.world, "year");
    KEEL_SYSTEM(second.year, grow_older, .split = KEEL_VIEW_OF(Ageing), .grain = 8);
    KEEL_SYSTEM(second.year, count_changes, .user = &second.changes,
                .uses = KEEL_USES(KEEL_READS_CHANGES(AgeGroup)));
    check_goes_on(&first);
    keel_world_destroy(first.world);
    check_goes_on(&second);
    keel_world_destroy(second.world);
}

TEST(a_clone_that_runs_out_of_memory_leaks_nothing)
{
    town place;
    found(&place);
    keel_world *clone = NULL;
    for (long successes = 0; !clone; successes++) {
        test_allocator counter;
        test_allocator_init(&counter);
        test_allocator_fail(&counter, successes, true);
        clone = keel_world_clone(place.world,
                                 KEEL_DESC(keel_world_desc, .allocator = &counter.allocator));
        test_allocator_fail(&counter, -1, false);
        if (clone)
            CHECK_EQUAL(count_group(clone, CHILD), 16);
        keel_world_destroy(clone);
        CHECK_EQUAL(counter.bytes, 0);
    }
    keel_world_destroy(place.world);
}

TEST(a_tally_that_was_saved_with_other_keys_is_refused)
{
    static file saved;
    town place;
    found(&place);
    write_world(place.world, &saved);
    keel_world *world = make_world(1, NULL);
    CHECK(KEEL_TALLY(world, "comings of age", Person, KEEL_KEY(Age)));
    CHECK_FAILS(keel_world_read(world, supply, &saved, NULL), KEEL_ERROR_CONFLICT, "other keys");
    CHECK_EQUAL(keel_entity_count(world), 0);
    keel_world_destroy(world);

    world = make_world(1, NULL);
    saved.position = 0;
    CHECK_OK(keel_world_read(world, supply, &saved, NULL));
    CHECK_NULL_FAILS(KEEL_TALLY(world, "comings of age", Person, KEEL_KEY(Age)),
                     KEEL_ERROR_CONFLICT, "other keys");
    keel_world_destroy(world);
    keel_world_destroy(place.world);
}

TEST(a_tally_that_the_program_has_not_made_yet_is_saved_again)
{
    static file saved;
    town first;
    town last;
    found(&first);
    write_world(first.world, &saved);
    keel_world *between = make_world(1, NULL);
    CHECK_OK(keel_world_read(between, supply, &saved, NULL));
    write_world(between, &saved);
    set_up(&last, make_world(1, NULL));
    CHECK_OK(keel_world_read(last.world, supply, &saved, NULL));
    CHECK_EQUAL(keel_tally_count(last.world, last.tally, NULL, 0), 2);
    keel_world_destroy(first.world);
    keel_world_destroy(between);
    keel_world_destroy(last.world);
}

TEST(unpacked_and_moved_entities_are_indexed_and_are_no_change)
{
    static file pack;
    town first;
    town second;
    found(&first);
    set_up(&second, make_world(1, NULL));
    keel_matches children =
        keel_query_collect(first.world, KEEL_QUERY(Person, KEEL_IS(Teen, true)));
    CHECK_OK(keel_entity_pack(
        first.world,
        KEEL_DESC(keel_pack_desc, .entities = children.entities, .entity_count = children.count),
        append, &pack));
    CHECK_OK(keel_entity_unpack(second.world, pack.bytes, pack.size, NULL, NULL));
    CHECK(keel_entity_move(first.world, children.entities[0], second.world).bits);
    CHECK_EQUAL(count_group(first.world, CHILD), 15);
    CHECK_EQUAL(count_group(second.world, CHILD), 6);
    CHECK_EQUAL(count_group(second.world, ADULT), 2);
    CHECK_EQUAL(keel_tally_count(second.world, second.tally, NULL, 0), 0);
    keel_world_destroy(first.world);
    keel_world_destroy(second.world);
}

TEST(an_index_shows_in_no_file_and_turns_no_tracking_on)
{
    static file files[2];
    for (int indexed = 0; indexed < 2; indexed++) {
        keel_world *world = make_world(1, NULL);
        if (indexed)
            CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(AgeGroup)));
        keel_entity people[20];
        for (unsigned age = 0; age < 20; age++)
            people[age] = spawn_aged(world, age);
        KEEL_EACH_ROW(world, Ageing, chunk, i)
            chunk.age[i]++;
        CHECK_NULL_FAILS(keel_view_count(world, KEEL_VIEW_OF(Aged)), KEEL_ERROR_ACCESS, "tracked");
        CHECK_OK(keel_storage_track(world, KEEL_TYPE(Status), KEEL_TRACK_MODIFIED));
        write_world(world, &files[indexed]);
        CHECK_OK(keel_storage_track(world, KEEL_TYPE(Age), KEEL_TRACK_MODIFIED));
        KEEL_SET(world, people[0], Age, 30);
        CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Aged)), 1);
        CHECK_EQUAL(count_group(world, CHILD), 16);
        keel_world_destroy(world);
    }
    REQUIRE(files[0].size == files[1].size);
    CHECK(memcmp(files[0].bytes, files[1].bytes, files[0].size) == 0);
}

TEST(a_restore_brings_its_tracking_to_a_type_that_was_only_indexed)
{
    keel_world *tracked = make_world(1, NULL);
    keel_world *indexed = make_world(1, NULL);
    CHECK_OK(keel_storage_track(tracked, KEEL_TYPE(Age), KEEL_TRACK_MODIFIED));
    CHECK_OK(KEEL_INDEX(indexed, KEEL_INDEX_COUNT, Person, KEEL_KEY(AgeGroup)));
    keel_entity first = spawn_aged(tracked, 1);
    KEEL_SET(tracked, spawn_aged(tracked, 1), Age, 2);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, tracked));
    CHECK_OK(keel_snapshot_restore(snapshot, indexed));
    KEEL_SET(indexed, first, Age, 40);
    CHECK_EQUAL(count_group(indexed, CHILD), 1);
    CHECK_OK(KEEL_INDEX(indexed, KEEL_INDEX_NONE, Person, KEEL_KEY(AgeGroup)));
    CHECK_EQUAL(keel_view_count(indexed, KEEL_VIEW_OF(Aged)), 2);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(tracked);
    keel_world_destroy(indexed);
}
