/* Insertions and modifications: who sees which, and when. */
#include "tests/world/fixture.h"

#include "world/context.h"

KEEL_VIEW(Inserted, KEEL_INSERTED(Apple));
KEEL_VIEW(Modified, KEEL_MODIFIED(Apple), KEEL_READ(Apple, apple));
KEEL_VIEW(Changed, KEEL_CHANGED(Apple));
KEEL_VIEW(Picky, KEEL_WRITE_SOME(Apple, apple));

static keel_world *open_tracked(unsigned threads, keel_cursor **cursor)
{
    keel_world *world = fixture_open(threads);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
    *cursor = keel_cursor_create(
        world, "watcher",
        KEEL_USES(KEEL_BORROWS(Inserted), KEEL_BORROWS(Modified), KEEL_BORROWS(Changed)));
    return world;
}

#define CHECK_SEEN(cursor, inserted, modified, changed)                       \
    do {                                                                      \
        keel_ctx *seer = keel_cursor_open(cursor);                            \
        CHECK_EQUAL(keel_view_count(seer, KEEL_VIEW_OF(Inserted)), inserted); \
        CHECK_EQUAL(keel_view_count(seer, KEEL_VIEW_OF(Modified)), modified); \
        CHECK_EQUAL(keel_view_count(seer, KEEL_VIEW_OF(Changed)), changed);   \
        CHECK_OK(keel_cursor_close(cursor));                                  \
    } while (0)

TEST(inserting_and_overwriting_are_told_apart)
{
    static keel_entity entities[1000];
    keel_cursor *cursor;
    keel_world *world = open_tracked(1, &cursor);
    fixture_spawn_apples(world, 1000, entities);
    CHECK_SEEN(cursor, 1000, 0, 1000);
    CHECK_SEEN(cursor, 0, 0, 0);
    KEEL_SET(world, entities[7], Apple, 7);
    CHECK_SEEN(cursor, 0, 1, 1);
    CHECK(KEEL_GET_MUTABLE(world, KEEL_SPAWN(world, KEEL_VALUE(Apple)), Apple));
    CHECK_SEEN(cursor, 1, 1, 1);
    KEEL_SET(world, entities[8], Apple, 0);
    KEEL_DELETE(world, entities[8], Apple);
    KEEL_SET(world, entities[8], Apple, 8);
    CHECK_SEEN(cursor, 1, 0, 1);
    CHECK_OK(keel_entity_spawn_many(world, 500, &KEEL_VALUE(Apple), 1, NULL));
    CHECK(keel_entity_clone(world, entities[0]).bits);
    CHECK_SEEN(cursor, 501, 0, 501);
    fixture_close(world);
}

TEST(every_route_that_writes_flags_and_no_other_does)
{
    keel_entity entities[10];
    keel_cursor *cursor;
    keel_world *world = open_tracked(1, &cursor);
    WrittenApples written;
    Picky picky;
    fixture_spawn_apples(world, 10, entities);
    CHECK_SEEN(cursor, 10, 0, 10);
    CHECK_OK(keel_component_set_if_different(world, entities[0], KEEL_VALUE(Apple, 0), NULL));
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(WrittenApples)), 10);
    CHECK(KEEL_GET(world, entities[0], Apple) && KEEL_LOOKUP(world, Picky, entities[0], &picky));
    CHECK_OK(keel_storage_reserve(world, KEEL_TYPE(Apple), 5000));
    CHECK_SEEN(cursor, 0, 0, 0);
    CHECK_OK(keel_component_set_if_different(world, entities[0], KEEL_VALUE(Apple, 5), NULL));
    CHECK(KEEL_LOOKUP(world, WrittenApples, entities[1], &written));
    REQUIRE(KEEL_LOOKUP(world, Picky, entities[2], &picky));
    *KEEL_MODIFY(picky, apple, 0) = 5;
    KEEL_EACH_OF(world, WrittenApples, entities + 3, 2, apples, i)
        apples.apple[i] = 5;
    KEEL_COMMAND_SET(world, entities[9], Apple, 5);
    CHECK_OK(keel_storage_shrink(world, KEEL_TYPE(Apple)));
    CHECK_SEEN(cursor, 0, 6, 6);
    KEEL_EACH(world, Picky, all)
        keel_flagger_flag(all.apple_flagger_, all.apple, all.count);
    CHECK_FAILS(keel_ctx_status(world), KEEL_ERROR_ARGUMENT, "'Apple'");
    fixture_close(world);
}

static void negate_each_seventh(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Picky, picky, i)
        if (picky.apple[i] % 7 == 0)
            *KEEL_MODIFY(picky, apple, i) *= -1;
}

TEST(rows_flagged_inline_are_found_and_counted_in_each_run_and_after_the_column_moves)
{
    static keel_entity entities[9000];
    keel_cursor *cursor;
    keel_world *world = open_tracked(3, &cursor);
    keel_workload *frame = keel_workload_create(world, "frame");
    fixture_spawn_apples(world, 9000, entities);
    CHECK_SEEN(cursor, 9000, 0, 9000);
    keel_counters counters;
    KEEL_SYSTEM(frame, negate_each_seventh, .split = KEEL_VIEW_OF(Picky), .grain = 300);
    for (size_t run = 1; run <= 4; run++) {
        if (run == 3)
            CHECK_OK(keel_storage_reserve(world, KEEL_TYPE(Apple), 50000));
        CHECK_OK(keel_workload_run(frame));
        CHECK_SEEN(cursor, 0, 1286, 1286);
        CHECK_OK(keel_system_get_counters(frame, "negate_each_seventh", NULL, &counters));
        CHECK_EQUAL(counters.rows_flagged, run * 1286);
    }
    fixture_close(world);
}

TEST(a_row_past_the_end_is_refused_just_after_the_last_one_was_modified)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        keel_world *world = variant & 1 ? KEEL_WORLD() : keel_world_create(NULL);
        if (variant & 2)
            CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
        CHECK_OK(keel_entity_spawn_many(world, 10, &KEEL_VALUE(Apple), 1, NULL));
        KEEL_EACH(world, Picky, all) {
            *KEEL_MODIFY(all, apple, 8) = *KEEL_MODIFY(all, apple, 9) = 1;
            CHECK_OK(keel_ctx_status(world));
            CHECK(KEEL_MODIFY(all, apple, 10) == all.apple + 10);
        }
        CHECK_EQUAL(keel_ctx_status(world), variant ? KEEL_ERROR_ARGUMENT : KEEL_OK);
        keel_world_destroy(world);
    }
}

TEST(tracking_that_starts_between_two_loops_or_after_a_lookup_sees_the_later_rows)
{
    keel_entity entities[4];
    Picky one;
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 4, entities);
    KEEL_EACH_ROW(world, Picky, all, i)
        *KEEL_MODIFY(all, apple, i) = 1;
    REQUIRE(KEEL_LOOKUP(world, Picky, entities[3], &one));
    *KEEL_MODIFY(one, apple, 0) = 2;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    *KEEL_MODIFY(one, apple, 0) = 3;
    KEEL_EACH(world, Picky, all)
        *KEEL_MODIFY(all, apple, 0) = 4;
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Modified)), 2);
    fixture_close(world);
}

static void negate_even(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Picky, picky, i)
        if (picky.apple[i] % 2 == 0)
            *KEEL_MODIFY(picky, apple, i) *= -1;
}

TEST(only_the_rows_that_were_changed_are_flagged_wherever_they_move)
{
    static keel_entity entities[5000];
    for (unsigned variant = 0; variant < 16; variant++) {
        keel_cursor *cursor;
        keel_world *world = open_tracked(3, &cursor);
        size_t count = variant & 8 ? 5000 : 4;
        fixture_spawn_apples(world, count, entities);
        CHECK_SEEN(cursor, count, 0, count);
        CHECK_OK(KEEL_RUN(world, negate_even, .view = KEEL_VIEW_OF(Picky),
                          .split = variant & 1 ? KEEL_VIEW_OF(Picky) : NULL,
                          .grain = variant & 1 ? count / 4 : 0));
        if (variant & 2)
            CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL));
        if (variant & 4)
            CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
        for (size_t i = 0; i < count; i += 3)
            KEEL_SET(world, entities[count - 1 - i], Berry, 0);
        size_t even = 0;
        KEEL_EACH_ROW(keel_cursor_open(cursor), Modified, modified, i)
            even += modified.apple[i] % 2 ? count : 1;
        CHECK_OK(keel_cursor_close(cursor));
        CHECK_EQUAL(even, count / 2);
        fixture_close(world);
    }
}

/* Appends the number of changed rows, as a decimal digit. */
static void note_changes(keel_ctx *ctx)
{
    size_t *digits = keel_ctx_user(ctx);
    *digits = 10 * *digits + keel_view_count(ctx, KEEL_VIEW_OF(Changed));
}

static void note_then_write(keel_ctx *ctx)
{
    note_changes(ctx);
    negate_even(ctx);
}

KEEL_VIEW(Fresh, KEEL_CHANGED(Apple), KEEL_WRITE(Berry, sightings));

static void sight(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Fresh, fresh, i)
        fresh.sightings[i]++;
}

/* Enough rows for several lines of the coarsest summaries, in slices that end anywhere. */
TEST(few_or_many_changes_among_many_rows_are_each_seen_once)
{
    enum {
        ROWS = 70001
    };
    static keel_entity entities[ROWS];
    static Berry expected[ROWS];
    keel_world *world = fixture_open(3);
    keel_workload *frame = keel_workload_create(world, "frame");
    uint64_t seed = 3;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
    KEEL_SYSTEM(frame, sight, .split = KEEL_VIEW_OF(Fresh), .grain = 60001);
    for (size_t i = 0; i < ROWS; i++) {
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry));
        expected[i] = 1;
    }
    for (size_t changes = 1; changes < ROWS; changes += 1 + changes / 2) {
        CHECK_OK(keel_workload_run(frame));
        CHECK(!memcmp(keel_storage_column(world, KEEL_TYPE(Berry)).values, expected,
                      sizeof expected));
        size_t row = ROWS - 1;
        for (size_t k = 0; k < changes; k++, row = test_random(&seed) % ROWS) {
            if (k % 4 == 3)
                KEEL_DELETE(world, entities[row], Apple);
            KEEL_SET(world, entities[row], Apple, 1);
            expected[row] = VALUE_OF(world, entities[row], Berry) + 1;
        }
    }
    fixture_close(world);
}

KEEL_VIEW(Thawed, KEEL_WRITE(Apple, apple), KEEL_WITHOUT(Frozen));

/* Asks which rows are flagged, while a loop that flags them is under way. */
static void peek(keel_ctx *ctx)
{
    uint64_t *digest = keel_ctx_user(ctx);
    *digest = 0;
    KEEL_EACH(ctx, Thawed, thawed)
        if (thawed.first_row % 64 == 0)
            *digest = fixture_mix(*digest, keel_view_count(ctx, KEEL_VIEW_OF(Modified)));
}

TEST(what_a_loop_has_flagged_so_far_does_not_depend_on_its_earlier_passes)
{
    static keel_entity entities[4000];
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        keel_cursor *cursor;
        keel_world *world = open_tracked(1, &cursor);
        keel_workload *frame = keel_workload_create(world, "frame");
        fixture_spawn_apples(world, COUNT_OF(entities), entities);
        for (size_t i = 1; i < COUNT_OF(entities); i += 2)
            KEEL_SET(world, entities[i], Frozen);
        uint64_t digest = 0;
        KEEL_SYSTEM(frame, peek, .user = &digest, .exclusive = exclusive,
                    .uses =
                        exclusive ? NULL : KEEL_USES(KEEL_BORROWS(Thawed), KEEL_BORROWS(Modified)));
        CHECK_OK(keel_workload_run(frame));
        uint64_t first = digest;
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(digest, first);
        fixture_close(world);
    }
}

KEEL_VIEW(Either, KEEL_EITHER(KEEL_WITH(Berry), KEEL_CHANGED(Apple)),
          KEEL_OPTIONAL(KEEL_WRITE(Apple, apple)));

static void raise_either(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Either, either, i)
        if (either.apple)
            either.apple[i]++;
}

/* The slices of Apple's rows pass over entities that the slices of Berry's are flagging. */
TEST(slices_of_an_either_set_keep_to_the_stamps_of_their_own_entities)
{
    static keel_entity entities[4000];
    keel_cursor *cursor;
    keel_world *world = open_tracked(4, &cursor);
    keel_workload *frame = keel_workload_create(world, "frame");
    fixture_spawn_apples(world, COUNT_OF(entities), entities);
    for (size_t i = 0; i < COUNT_OF(entities); i += 2)
        KEEL_SET(world, entities[i], Berry);
    KEEL_SYSTEM(frame, raise_either, .split = KEEL_VIEW_OF(Either), .grain = 100);
    for (int run = 0; run < 20; run++)
        CHECK_OK(keel_workload_run(frame));
    size_t wrong = 0;
    for (int32_t i = 0; i < (int32_t)COUNT_OF(entities); i++)
        wrong += VALUE_OF(world, entities[i], Apple) != i + (i % 2 ? 1 : 20);
    CHECK_EQUAL(wrong, 0);
    fixture_close(world);
}

TEST(a_shrink_that_fails_halfway_leaves_the_search_within_its_rows)
{
    static keel_entity entities[9000];
    keel_status status = KEEL_ERROR_MEMORY;
    for (long successes = 0; status != KEEL_OK; successes++) {
        keel_cursor *cursor;
        keel_world *world = open_tracked(1, &cursor);
        fixture_spawn_apples(world, COUNT_OF(entities), entities);
        CHECK_SEEN(cursor, COUNT_OF(entities), 0, COUNT_OF(entities));
        KEEL_SET(world, entities[COUNT_OF(entities) - 1], Apple);
        for (size_t i = COUNT_OF(entities); i-- > 10;)
            KEEL_DELETE(world, entities[i], Apple);
        test_allocator_fail(&fixture_memory, successes, false);
        status = keel_storage_shrink(world, KEEL_TYPE(Apple));
        test_allocator_fail(&fixture_memory, -1, false);
        CHECK_SEEN(cursor, 0, 0, 0);
        fixture_close(world);
    }
}

TEST(each_system_has_its_own_window_and_misses_only_its_own_writes)
{
    FOR_THREADS(threads) {
        keel_entity entities[6];
        keel_cursor *cursor;
        keel_world *world = open_tracked(threads, &cursor);
        keel_workload *frame = keel_workload_create(world, "frame");
        const keel_view *changed = KEEL_VIEW_OF(Changed);
        size_t before = 0, writer = 0, after = 0;
        fixture_spawn_apples(world, 6, entities);
        CHECK_OK(keel_entity_despawn(world, entities[5]));
        keel_system_add(frame, "before", note_changes,
                        KEEL_DESC(keel_system_desc, .user = &before, .view = changed));
        KEEL_SYSTEM(frame, note_then_write, .user = &writer, .view = changed,
                    .uses = KEEL_USES(KEEL_BORROWS(Picky)));
        keel_system_add(frame, "after", note_changes,
                        KEEL_DESC(keel_system_desc, .user = &after, .view = changed));
        for (int i = 0; i < 4; i++) {
            CHECK_OK(keel_system_set_enabled(frame, "note_then_write", i < 2));
            CHECK_OK(keel_workload_run(frame));
        }
        CHECK_EQUAL(before, 5330);
        CHECK_EQUAL(writer, 50);
        CHECK_EQUAL(after, 5300);
        fixture_close(world);
    }
}

TEST(rows_from_before_tracking_count_as_inserted_when_it_starts)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 3, NULL);
    CHECK_NULL_FAILS(keel_view_count(world, KEEL_VIEW_OF(Modified)), KEEL_ERROR_ACCESS,
                     "KEEL_TRACK_MODIFIED");
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_INSERTED));
    CHECK_NULL_FAILS(keel_view_count(world, KEEL_VIEW_OF(Changed)), KEEL_ERROR_ACCESS,
                     "KEEL_TRACK_CHANGED");
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Inserted)), 3);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Modified)), 0);
    CHECK_FAILS(keel_storage_track(world, KEEL_TYPE(Apple), (keel_tracking)4), KEEL_ERROR_ARGUMENT,
                "");
    CHECK_FAILS(keel_storage_track(world, KEEL_TYPE(Hit), KEEL_TRACK_CHANGED), KEEL_ERROR_TYPE,
                "'Hit'");
    fixture_close(world);
}

KEEL_VIEW(NewSky, KEEL_INSERTED(Weather));
KEEL_VIEW(AfterStorm, KEEL_MODIFIED(Weather), KEEL_WITH(Apple));
KEEL_VIEW(Sky, KEEL_WRITE(Weather, weather));

/* Digits: rows of NewSky, rows of AfterStorm, removals, and the deleted value. */
static size_t look_at_the_sky(keel_cursor *cursor)
{
    keel_ctx *ctx = keel_cursor_open(cursor);
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Weather));
    size_t digits = 1000 * keel_view_count(ctx, KEEL_VIEW_OF(NewSky)) +
                    100 * keel_view_count(ctx, KEEL_VIEW_OF(AfterStorm)) +
                    10 * keel_storage_read_removed(ctx, KEEL_TYPE(Weather)).count +
                    (deleted.count ? (size_t)((const Weather *)deleted.values)[0] : 0);
    CHECK_OK(keel_cursor_close(cursor));
    return digits;
}

TEST(a_unique_is_tracked_like_a_component)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Weather), KEEL_TRACK_CHANGED));
    keel_cursor *cursor =
        keel_cursor_create(world, "sky",
                           KEEL_USES(KEEL_BORROWS(NewSky), KEEL_BORROWS(AfterStorm),
                                     KEEL_READS_REMOVED(Weather), KEEL_READS_DELETED(Weather)));
    fixture_spawn_apples(world, 3, NULL);
    CHECK_EQUAL(look_at_the_sky(cursor), 0);
    KEEL_SET_UNIQUE(world, Weather, 1);
    CHECK_EQUAL(look_at_the_sky(cursor), 1000);
    *KEEL_GET_UNIQUE_MUTABLE(world, Weather) = 2;
    CHECK_EQUAL(look_at_the_sky(cursor), 300);
    KEEL_EACH(world, Sky, sky)
        *sky.weather = 7;
    CHECK_EQUAL(look_at_the_sky(cursor), 300);
    CHECK_EQUAL(look_at_the_sky(cursor), 0);
    KEEL_COMMAND_DELETE(world, KEEL_NO_ENTITY, Weather);
    CHECK_EQUAL(look_at_the_sky(cursor), 17);
    fixture_close(world);
}

TEST(no_change_is_missed_or_invented_when_the_clock_passes_32_bits)
{
    keel_entity entities[100];
    keel_cursor *busy;
    keel_world *world = open_tracked(1, &busy);
    keel_workload *seldom = keel_workload_create(world, "seldom");
    size_t digits = 0;
    KEEL_SYSTEM(seldom, note_changes, .user = &digits, .view = KEEL_VIEW_OF(Changed));
    fixture_spawn_apples(world, 100, entities);
    CHECK_OK(keel_workload_run(seldom));
    CHECK_SEEN(busy, 100, 0, 100);
    world->tick = UINT32_MAX - 20;
    for (size_t i = 0; i < 50; i++) {
        KEEL_SET(world, entities[2 * i], Apple, 0);
        CHECK_SEEN(busy, 0, 1, 1);
    }
    CHECK(world->tick > UINT32_MAX);
    digits = 0;
    CHECK_OK(keel_workload_run(seldom));
    CHECK_OK(keel_workload_run(seldom));
    CHECK_EQUAL(digits, 500);
    fixture_close(world);
}

TEST(a_cursor_holds_the_world_while_open_and_stays_put_if_it_fails)
{
    keel_cursor *cursor;
    keel_world *world = open_tracked(1, &cursor);
    keel_cursor *second = keel_cursor_create(world, "second", NULL);
    CHECK_NULL_FAILS(keel_cursor_create(world, "second", NULL), KEEL_ERROR_CONFLICT, "'second'");
    CHECK_NULL_FAILS(keel_cursor_create(world, "third", KEEL_USES(KEEL_EMITS(Apple))),
                     KEEL_ERROR_TYPE, "cursor 'third'");
    CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_ARGUMENT, "not open");
    fixture_spawn_apples(world, 2, NULL);
    keel_ctx *ctx = keel_cursor_open(cursor);
    CHECK_NULL_FAILS(keel_cursor_open(second), KEEL_ERROR_BUSY, "running");
    CHECK_FAILS(keel_cursor_destroy(cursor), KEEL_ERROR_BUSY, "running");
    CHECK_NULL_FAILS(KEEL_SPAWN(world).bits, KEEL_ERROR_BUSY, "running");
    KEEL_EACH(ctx, Inserted, inserted)
        CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_BUSY, "loop");
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple));
    CHECK(!KEEL_GET_UNIQUE(ctx, Weather));
    CHECK_REFUSED(keel_cursor_close(cursor), KEEL_ERROR_ACCESS, "cursor 'watcher'", "'Weather'");
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    CHECK_SEEN(cursor, 2, 0, 2);
    KEEL_COMMAND_SPAWN(keel_cursor_open(cursor), KEEL_VALUE(Apple));
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_SEEN(cursor, 1, 0, 1);
    CHECK_OK(keel_cursor_destroy(cursor));
    CHECK_OK(keel_cursor_destroy(second));
    fixture_close(world);
}
