/* Change events and tallies. */
#include "tests/property/people.h"

#include <stdio.h>
#include <string.h>

typedef struct diary {
    char text[400];
} diary;

static void note(diary *notes, long first, long second, long third)
{
    size_t used = strlen(notes->text);
    snprintf(notes->text + used, sizeof notes->text - used, "%ld:%ld>%ld ", first, second, third);
}

static void note_fares(keel_ctx *ctx)
{
    KEEL_EACH_CHANGE(ctx, Fare, person, before, after)
        note(keel_ctx_user(ctx), (uint32_t)person.bits, *before, *after);
}

static keel_workload *watch_fares(keel_world *world, diary *notes)
{
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Fare)));
    keel_workload *reader = keel_workload_create(world, "reader");
    CHECK_OK(KEEL_SYSTEM(reader, note_fares, .user = notes,
                         .uses = KEEL_USES(KEEL_READS_CHANGES(Fare))));
    return reader;
}

TEST(one_change_of_age_is_one_change_of_what_depends_on_it_twice)
{
    keel_world *world = make_world(1, NULL);
    diary notes = {""};
    keel_entity person = spawn_aged(world, 15);
    keel_workload *reader = watch_fares(world, &notes);
    KEEL_SET(world, person, Age, 30);
    KEEL_SET(world, person, Age, 31);
    CHECK_OK(keel_workload_run(reader));
    CHECK_OK(keel_workload_run(reader));
    CHECK_TEXT(notes.text, "1:5>10 ");
    keel_world_destroy(world);
}

TEST(gaining_or_losing_a_property_is_no_change)
{
    keel_world *world = make_world(1, NULL);
    diary notes = {""};
    keel_workload *reader = watch_fares(world, &notes);
    keel_entity first = spawn_aged(world, 15);
    *KEEL_GET_MUTABLE(world, first, Age) = 16;
    keel_entity_despawn(world, first);
    keel_entity second = spawn_aged(world, 30);
    KEEL_DELETE(world, second, Age);
    KEEL_SET(world, second, Age, 70);
    CHECK_OK(keel_workload_run(reader));
    KEEL_SET(world, second, Age, 19);
    CHECK_OK(keel_workload_run(reader));
    CHECK_TEXT(notes.text, "1:4>11 ");
    keel_world_destroy(world);
}

static void age_by_way_of_infancy(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ageing, chunk, i) {
        Age age = chunk.age[i];
        chunk.age[i] = 0;
        if (keel_ctx_slice(ctx).count == 1)
            count_group(ctx, CHILD);
        chunk.age[i] = age + 1;
    }
}

TEST(column_writes_are_one_net_change_that_the_next_system_reads_in_row_order)
{
    for (int split = 0; split < 2; split++) {
        keel_world *world = make_world(4, NULL);
        diary notes = {""};
        for (unsigned age = 10; age < 22; age++)
            spawn_aged(world, age);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, age_by_way_of_infancy, .view = KEEL_VIEW_OF(Ageing),
                    .split = split ? KEEL_VIEW_OF(Ageing) : NULL, .grain = (size_t)split * 2,
                    .uses = KEEL_USES(KEEL_READS(AgeGroup)));
        KEEL_SYSTEM(frame, note_fares, .user = &notes, .uses = KEEL_USES(KEEL_READS_CHANGES(Fare)));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Fare)));
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(AgeGroup)));
        CHECK_OK(keel_workload_run(frame));
        CHECK_TEXT(notes.text, "3:4>5 8:5>11 10:11>10 ");
        keel_world_destroy(world);
    }
}

static void escalate(keel_ctx *ctx)
{
    KEEL_EACH_CHANGE(ctx, Status, person, before, after)
        KEEL_SET(ctx, person, Status, *after + 1);
}

TEST(a_reader_may_cause_changes_and_sees_them_in_its_next_run)
{
    keel_world *world = make_world(2, NULL);
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Status)));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, escalate,
                .uses = KEEL_USES(KEEL_READS_CHANGES(Status), KEEL_WRITES(Status)));
    for (int i = 0; i < 1000; i++)
        KEEL_SET(world, spawn_aged(world, 1), Status, 1);
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Status, 3))), 1000);
    keel_world_destroy(world);
}

TEST(writing_the_same_value_again_tallies_nothing)
{
    for (int by_command = 0; by_command < 2; by_command++) {
        keel_world *world = make_world(1, NULL);
        keel_tally *tally = KEEL_TALLY(world, "arrivals", Person, KEEL_KEY(Status));
        keel_entity person = spawn_aged(world, 1);
        const Status writes[] = {1, 1, 2};
        for (size_t i = 0; i < 3; i++)
            (by_command ? keel_command_set : keel_component_set)(world, person,
                                                                 KEEL_VALUE(Status, writes[i]));
        CHECK_OK(keel_world_flush(world));
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Status, 0)), 0);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Status, 1)), 1);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Status, 2)), 1);
        CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 2);
        *KEEL_GET_MUTABLE(world, person, Status) = 3;
        CHECK_OK(keel_tally_clear(world, tally));
        CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 0);
        keel_world_destroy(world);
    }
}

static keel_status note_row(void *notes, const keel_value *values, uint64_t count)
{
    note(notes, *(const Status *)values[0].data, *(const AgeGroup *)values[1].data, (long)count);
    return KEEL_OK;
}

static keel_tally *tally_cases(keel_world *world)
{
    return KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
}

static void check_rows(keel_world *world, keel_tally *tally, const char *expected)
{
    diary notes = {""};
    CHECK_OK(keel_tally_list(world, tally, note_row, &notes));
    CHECK_TEXT(notes.text, expected);
}

TEST(a_tally_goes_by_the_strata_at_the_moment_of_the_change_and_lists_in_order)
{
    keel_world *world = make_world(1, NULL);
    keel_tally *tally = tally_cases(world);
    keel_entity person = spawn_aged(world, 70);
    KEEL_SET(world, person, Status, 1);
    KEEL_SET(world, person, Age, 5);
    KEEL_SET(world, person, Status, -2);
    *KEEL_GET_MUTABLE(world, person, Status) = 1;
    KEEL_SET(world, spawn_aged(world, 6), Status, 1);
    KEEL_SET(world, KEEL_SPAWN_KIND(world, Dog, KEEL_VALUE(Status, 0)), Status, 1);
    check_rows(world, tally, "-2:0>1 1:0>2 1:2>1 ");
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(AgeGroup, CHILD)), 3);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_BETWEEN(Status, 0, 9)), 3);
    keel_world_destroy(world);
}

static keel_status keep_address(void *kept, const keel_value *values, uint64_t count)
{
    *(Address *)kept = *(const Address *)values[0].data;
    CHECK_NEAR(*(const Weight *)values[2].data, 70, 0);
    CHECK_EQUAL(count, 1);
    return KEEL_OK;
}

TEST(a_tally_of_a_field_ignores_changes_of_the_others)
{
    keel_world *world = make_world(1, NULL);
    keel_tally *tally = KEEL_TALLY(world, "moves", Person, KEEL_FIELD_KEY(Address, street),
                                   KEEL_FIELD_KEY(Address, floor), KEEL_KEY(Weight));
    keel_entity person = spawn_aged(world, 1);
    KEEL_SET(world, person, Address, 1, 1, "Elm");
    KEEL_SET(world, person, Address, 2, 2, "Elm");
    KEEL_SET(world, person, Address, -3, 3, "Oak Avenue");
    Address kept = {0};
    CHECK_OK(keel_tally_list(world, tally, keep_address, &kept));
    CHECK(kept.floor == -3 && kept.city == 0);
    CHECK_TEXT(kept.street, "Oak Avenue");
    CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 1);
    CHECK_NULL_FAILS(KEEL_TALLY_COUNT(world, tally, KEEL_FIELD_IS(Address, city, 3)),
                     KEEL_ERROR_ARGUMENT, "Address");
    keel_world_destroy(world);
}

static keel_status use_world(void *world, const keel_value *values, uint64_t count)
{
    (void)values;
    (void)count;
    return KEEL_SET_UNIQUE(world, Limits, 1);
}

static void read_tally(keel_ctx *ctx)
{
    keel_tally_count(ctx, keel_ctx_user(ctx), NULL, 0);
}

TEST(misuse_of_tallies_and_watches_is_refused)
{
    keel_world *world = make_world(1, NULL);
    keel_world *other = make_world(1, NULL);
    keel_tally *tally = tally_cases(world);
    KEEL_SET(world, spawn_aged(world, 1), Status, 1);
    CHECK_NULL_FAILS(tally_cases(world), KEEL_ERROR_CONFLICT, "cases");
    CHECK_NULL_FAILS(KEEL_TALLY(world, "", Person, KEEL_KEY(Age)), KEEL_ERROR_ARGUMENT, "tally");
    CHECK_NULL_FAILS(KEEL_TALLY(world, "a", Person, KEEL_KEY(Vaccinated)), KEEL_ERROR_TYPE, "Vacc");
    CHECK_NULL_FAILS(KEEL_TALLY(world, "a", Person, KEEL_KEY(Age), KEEL_KEY(Limits)),
                     KEEL_ERROR_TYPE, "Limits");
    CHECK_NULL_FAILS(keel_tally_create(world, "a", KEEL_TYPE(Person), NULL, 0), KEEL_ERROR_ARGUMENT,
                     "key");
    CHECK_NULL_FAILS(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Age, 1)), KEEL_ERROR_ARGUMENT, "Age");
    CHECK_FAILS(keel_tally_clear(other, tally), KEEL_ERROR_ARGUMENT, "another world");
    CHECK_FAILS(keel_tally_list(world, tally, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_tally_list(world, tally, use_world, world), KEEL_ERROR_BUSY, "callback");
    CHECK_FAILS(keel_change_watch(world, KEEL_TYPE(Limits)), KEEL_ERROR_TYPE, "Limits");
    keel_workload *frame = keel_workload_create(world, "undeclared");
    KEEL_SYSTEM(frame, read_tally, .user = tally);
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_ACCESS, "KEEL_READS(Status)");
    frame = keel_workload_create(world, "unwatched");
    KEEL_SYSTEM(frame, note_fares, .uses = KEEL_USES(KEEL_READS_CHANGES(Fare)));
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_MISSING, "keel_change_watch");
    keel_world_destroy(world);
    keel_world_destroy(other);
}

TEST(changes_lost_for_lack_of_memory_are_reported)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    diary notes = {""};
    keel_workload *reader = watch_fares(world, &notes);
    keel_tally *tally = tally_cases(world);
    keel_entity person = spawn_aged(world, 1);
    test_allocator_fail(&counter, 0, true);
    KEEL_SET(world, person, Status, 1);
    test_allocator_fail(&counter, -1, false);
    CHECK_NULL_FAILS(keel_tally_count(world, tally, NULL, 0), KEEL_ERROR_MEMORY, "Status");
    CHECK_NULL_FAILS(keel_tally_count(world, tally, NULL, 0), KEEL_ERROR_MEMORY, "clear it");
    CHECK_OK(keel_tally_clear(world, tally));
    KEEL_SET(world, person, Status, 2);
    check_rows(world, tally, "2:0>1 ");

    test_allocator_fail(&counter, 0, true);
    KEEL_SET(world, person, Age, 30);
    test_allocator_fail(&counter, -1, false);
    CHECK_FAILS(keel_workload_run(reader), KEEL_ERROR_MEMORY, "changes of Fare");
    CHECK_OK(keel_workload_run(reader));
    keel_world_destroy(world);
    CHECK_EQUAL(counter.bytes, 0);
}

TEST(a_refused_tally_or_watch_can_be_asked_for_again)
{
    for (long successes = 0;; successes++) {
        test_allocator counter;
        keel_world *world = make_world(1, &counter);
        keel_entity person = spawn_aged(world, 1);
        test_allocator_fail(&counter, successes, true);
        keel_tally *tally = tally_cases(world);
        keel_status status = keel_change_watch(world, KEEL_TYPE(Fare));
        bool refused = counter.refused;
        test_allocator_fail(&counter, -1, false);
        CHECK_EQUAL(status, refused ? KEEL_ERROR_MEMORY : KEEL_OK);
        tally = tally ? tally : tally_cases(world);
        diary notes = {""};
        keel_workload *reader = watch_fares(world, &notes);
        KEEL_SET(world, person, Age, 30);
        KEEL_SET(world, person, Status, 1);
        CHECK_OK(keel_workload_run(reader));
        CHECK_TEXT(notes.text, "1:4>10 ");
        check_rows(world, tally, "1:1>1 ");
        keel_world_destroy(world);
        CHECK_EQUAL(counter.bytes, 0);
        if (!refused)
            return;
    }
}

static void cycle_statuses(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Statuses, chunk, i)
        chunk.status[i] = (chunk.status[i] + 1) % 3;
    keel_random random = make_random(1);
    keel_query_sample(ctx, KEEL_QUERY(Person, KEEL_BETWEEN(Status, 1, 2)), &random);
}

static void ignore_changes(keel_ctx *ctx)
{
    keel_change_read(ctx, KEEL_TYPE(Status));
}

TEST(a_steady_frame_with_an_index_a_watch_and_a_tally_allocates_nothing)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    keel_tally *tally = tally_cases(world);
    KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status));
    keel_change_watch(world, KEEL_TYPE(Status));
    for (int i = 0; i < 900; i++)
        KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 1), KEEL_VALUE(Status, i % 3));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, cycle_statuses, .view = KEEL_VIEW_OF(Statuses),
                .uses = KEEL_USES(KEEL_READS(Person)));
    KEEL_SYSTEM(frame, ignore_changes, .uses = KEEL_USES(KEEL_READS_CHANGES(Status)));
    long calls = 0;
    for (int i = 0; i < 20; i++) {
        calls = i == 10 ? counter.calls : calls;
        CHECK_OK(keel_workload_run(frame));
    }
    CHECK_EQUAL(counter.calls, calls);
    CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 20 * 900);
    keel_world_destroy(world);
}
