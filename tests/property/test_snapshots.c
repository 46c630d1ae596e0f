/* Indexes, watches and tallies across snapshots, files, clones and packs. */
#include "base/map.h"
#include "tests/property/people.h"
#include "tests/snapshot/tape.h"

KEEL_VIEW(Aged, KEEL_MODIFIED(Age));

static void write_world(keel_world *world, tape *out)
{
    tape_release(out);
    CHECK_OK(keel_world_write(world, tape_write, out));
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
    tape saved = {0};
    for (int set_up_first = 0; set_up_first < 2; set_up_first++) {
        town first;
        town second;
        found(&first);
        write_world(first.world, &saved);
        keel_world *world = make_world(1, NULL);
        if (set_up_first)
            set_up(&second, world);
        CHECK_OK(tape_load(&saved, world, NULL));
        if (!set_up_first)
            set_up(&second, world);
        check_goes_on(&second);
        keel_world_destroy(first.world);
        keel_world_destroy(world);
    }
    tape_release(&saved);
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
    tape saved = {0};
    town place;
    found(&place);
    write_world(place.world, &saved);
    keel_world *world = make_world(1, NULL);
    CHECK(KEEL_TALLY(world, "comings of age", Person, KEEL_KEY(Age)));
    CHECK_FAILS(tape_load(&saved, world, NULL), KEEL_ERROR_CONFLICT, "other keys");
    CHECK_EQUAL(keel_entity_count(world), 0);
    keel_world_destroy(world);

    world = make_world(1, NULL);
    CHECK_OK(tape_load(&saved, world, NULL));
    CHECK_NULL_FAILS(KEEL_TALLY(world, "comings of age", Person, KEEL_KEY(Age)),
                     KEEL_ERROR_CONFLICT, "other keys");
    keel_world_destroy(world);
    keel_world_destroy(place.world);
    tape_release(&saved);
}

/* Two releases of one type. */
typedef struct Spot1 {
    int32_t east, north;
} Spot1;
typedef struct Spot2 {
    int32_t north, east;
} Spot2;
KEEL_COMPONENT(Spot1, east, north);
KEEL_COMPONENT(Spot2, north, east);

/* What the format says that the hash of a tally of Place by one of them is. */
static uint64_t hash_of_keys(const char *type)
{
    uint64_t hash = keel_hash_text("Place");
    const char *const fields[] = {"east", "north"};
    for (size_t i = 0; i < 2; i++)
        hash = keel_hash_bytes(fields[i], strlen(fields[i]),
                               keel_hash_bytes(type, strlen(type), hash) + KEEL_SCALAR_I32);
    uint64_t little;
    keel_copy_little(&little, &hash, 1, sizeof hash);
    return little;
}

TEST(a_tally_loads_in_a_program_that_has_reordered_the_fields_of_its_key)
{
    keel_world *earlier = make_world(1, NULL);
    KEEL_TALLY(earlier, "moves", Place, KEEL_KEY(Spot1));
    KEEL_SET(earlier, KEEL_SPAWN_KIND(earlier, Place, KEEL_VALUE(Spot1)), Spot1, .east = 5);
    tape saved = tape_of(earlier);
    tape contents = tape_open(&saved);
    while (tape_patch(&contents, "Spot1", "Spot2", 5))
        continue;
    CHECK(tape_patch(&contents, &(uint64_t){hash_of_keys("Spot1")},
                     &(uint64_t){hash_of_keys("Spot2")}, sizeof(uint64_t)));
    tape renamed = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);

    keel_world *later = make_world(1, NULL);
    keel_tally *moves = KEEL_TALLY(later, "moves", Place, KEEL_KEY(Spot2));
    CHECK_OK(tape_load(&renamed, later, NULL));
    CHECK_EQUAL(KEEL_TALLY_COUNT(later, moves, KEEL_IS(Spot2, .east = 5)), 1);
    write_world(later, &saved);
    CHECK_OK(tape_load(&saved, later, NULL));
    CHECK_EQUAL(KEEL_TALLY_COUNT(later, moves, KEEL_IS(Spot2, .east = 5)), 1);
    tape_release(&saved);
    tape_release(&contents);
    tape_release(&renamed);
    keel_world_destroy(earlier);
    keel_world_destroy(later);
}

TEST(a_tally_that_the_program_has_not_made_yet_is_saved_again)
{
    tape saved = {0};
    town first;
    town last;
    found(&first);
    write_world(first.world, &saved);
    keel_world *between = make_world(1, NULL);
    CHECK_OK(tape_load(&saved, between, NULL));
    write_world(between, &saved);
    set_up(&last, make_world(1, NULL));
    CHECK_OK(tape_load(&saved, last.world, NULL));
    CHECK_EQUAL(keel_tally_count(last.world, last.tally, NULL, 0), 2);
    keel_world_destroy(first.world);
    keel_world_destroy(between);
    keel_world_destroy(last.world);
    tape_release(&saved);
}

TEST(unpacked_and_moved_entities_are_indexed_and_are_no_change)
{
    tape pack = {0};
    town first;
    town second;
    found(&first);
    set_up(&second, make_world(1, NULL));
    keel_matches children =
        keel_query_collect(first.world, KEEL_QUERY(Person, KEEL_IS(Teen, true)));
    CHECK_OK(keel_entity_pack(
        first.world,
        KEEL_DESC(keel_pack_desc, .entities = children.entities, .entity_count = children.count),
        tape_write, &pack));
    CHECK_OK(keel_entity_unpack(second.world, pack.bytes.items, pack.bytes.count, NULL, NULL));
    CHECK(keel_entity_move(first.world, children.entities[0], second.world).bits);
    CHECK_EQUAL(count_group(first.world, CHILD), 15);
    CHECK_EQUAL(count_group(second.world, CHILD), 6);
    CHECK_EQUAL(count_group(second.world, ADULT), 2);
    CHECK_EQUAL(keel_tally_count(second.world, second.tally, NULL, 0), 0);
    keel_world_destroy(first.world);
    keel_world_destroy(second.world);
    tape_release(&pack);
}

TEST(an_index_shows_in_no_file_and_turns_no_tracking_on)
{
    tape files[2] = {{.at = 0}};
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
    CHECK(tape_equals(&files[0], &files[1]));
    tape_release(&files[0]);
    tape_release(&files[1]);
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

typedef int32_t Cargo, Fuel, Load;
KEEL_COMPONENT(Cargo);
KEEL_COMPONENT(Fuel);

static Load load_of(const Cargo *cargo, const Fuel *fuel)
{
    return *cargo + *fuel;
}
KEEL_DERIVED(Load, load_of, Cargo, Fuel);

/* Flushes, and gives the entity of the first of the eleven changes that this makes. */
static uint64_t first_to_change(keel_world *world, keel_cursor *cursor)
{
    CHECK_OK(keel_world_flush(world));
    keel_log log = keel_change_read(keel_cursor_open(cursor), KEEL_TYPE(Load));
    REQUIRE(log.count == 11);
    uint64_t first = log.entities[0].bits;
    CHECK_OK(keel_cursor_close(cursor));
    return first;
}

TEST(pending_changes_from_two_sources_come_in_the_same_order_after_a_restore)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    keel_entity ships[20];
    for (size_t i = 0; i < 20; i++)
        ships[i] = KEEL_SPAWN(world, KEEL_VALUE(Cargo, 1), KEEL_VALUE(Fuel, 1));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Load)));
    keel_cursor *cursor = keel_cursor_create(world, "loads", KEEL_USES(KEEL_READS_CHANGES(Load)));
    CHECK_OK(keel_world_flush(world));
    for (size_t i = 10; i < 20; i++)
        ++*KEEL_GET_MUTABLE(world, ships[i], Cargo);
    ++*KEEL_GET_MUTABLE(world, ships[0], Fuel);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    uint64_t first = first_to_change(world, cursor);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_EQUAL(first_to_change(world, cursor), first);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

KEEL_VIEW(AllCargo, KEEL_WRITE(Cargo, cargo));
KEEL_VIEW(Fuelled, KEEL_READ(Cargo, cargo), KEEL_READ(Fuel, fuel));

static void join_fuelled(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Fuelled, ships)
        continue;
}

/* A restored world may make them sooner, such as when it is given an index. */
TEST(pending_changes_are_made_before_a_run_moves_their_rows)
{
    enum {
        SHIPS = 400
    };
    keel_world *world = KEEL_WORLD(.threads = 1);
    for (size_t i = 0; i < SHIPS; i++) {
        keel_entity ship = KEEL_SPAWN(world, KEEL_VALUE(Cargo, 1));
        if (i % 2)
            KEEL_SET(world, ship, Fuel, 1);
    }
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Cargo)));
    keel_cursor *cursor = keel_cursor_create(world, "cargo", KEEL_USES(KEEL_READS_CHANGES(Cargo)));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, join_fuelled, .view = KEEL_VIEW_OF(Fuelled));
    bool moved = false;
    for (int run = 0; run < 40 && !moved; run++) {
        keel_entity written[SHIPS];
        KEEL_EACH_ROW(world, AllCargo, ships, i) {
            written[ships.first_row + i] = ships.entities[i];
            ships.cargo[i]++;
        }
        CHECK_OK(keel_workload_run(frame));
        moved = memcmp(keel_storage_column(world, KEEL_TYPE(Cargo)).entities, written,
                       sizeof written) != 0;
        keel_log changes = keel_change_read(keel_cursor_open(cursor), KEEL_TYPE(Cargo));
        CHECK(changes.count == SHIPS && memcmp(changes.entities, written, sizeof written) == 0);
        CHECK_OK(keel_cursor_close(cursor));
    }
    CHECK(moved);
    keel_world_destroy(world);
}
