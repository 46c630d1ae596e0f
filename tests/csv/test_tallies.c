/* Writing tallies as a table in long form, once and on a period. */
#include "tests/loop/fixture.h"

#include <math.h>
#include <string.h>

typedef int8_t Stage;
enum {
    GONE = -1,
    WELL,
    ILL,
    SICK = ILL
};
KEEL_ENUM(Stage, ("well")WELL, ("ill")ILL, ("sick")SICK, ("gone")GONE);
KEEL_COMPONENT(Stage);
typedef struct Ward {
    uint8_t floor;
    bool shut;
    char name[12];
} Ward;
KEEL_COMPONENT(Ward, floor, shut, name);
KEEL_KIND(Patient, KEEL_DEFAULT(Stage), KEEL_DEFAULT(Ward));
KEEL_SIGNAL(Onset);

typedef struct clinic {
    keel_world *world;
    keel_csv_writer *writer;
    keel_tally *cases, *census;
    journal log;
} clinic;

static void fall_ill(keel_world *world, keel_entity patient, const void *event, void *user)
{
    (void)event, (void)user;
    KEEL_SET(world, patient, Stage, ILL);
}

static void open_writer(clinic *place, keel_csv_writer_desc desc)
{
    place->log = (journal){0};
    desc.struct_size = sizeof desc;
    desc.write = desc.write ? desc.write : journal_write;
    desc.user = desc.user ? desc.user : &place->log;
    place->writer = keel_csv_writer_open(&desc);
}

/* Four patients fall ill, at 0.5, 1, 1 and 3.25. */
static void open_clinic(clinic *place)
{
    keel_world *world = place->world = KEEL_WORLD(.threads = 1);
    open_writer(place, (keel_csv_writer_desc){0});
    place->cases = KEEL_TALLY(world, "cases", Patient, KEEL_KEY(Stage));
    place->census = KEEL_CENSUS(world, "now", Patient, KEEL_KEY(Stage));
    keel_timer_set_handler(world, KEEL_TYPE(Onset), fall_ill, NULL);
    const double times[] = {0.5, 1, 1, 3.25};
    for (size_t i = 0; i < 4; i++)
        KEEL_AFTER(world, KEEL_SPAWN_KIND(world, Patient), times[i], Onset);
}

#define WRITE(place, ...)                                 \
    keel_csv_write_tallies((place).writer, (place).world, \
                           KEEL_DESC(keel_csv_tallies_desc, __VA_ARGS__))

static void close_clinic(clinic *place)
{
    CHECK_OK(keel_csv_writer_close(place->writer));
    CHECK_OK(keel_world_destroy(place->world));
}

#define FIRST_DAYS \
    "time,tally,Stage,count\n0,now,well,4\n1,cases,ill,3\n1,now,well,1\n1,now,ill,3\n"
#define ALL_DAYS \
    FIRST_DAYS   \
    "2,now,well,1\n2,now,ill,3\n3,now,well,1\n3,now,ill,3\n3.25,cases,ill,1\n3.25,now,ill,4\n"

TEST(tallies_share_the_columns_of_their_keys_and_leave_the_others_empty)
{
    clinic place = {.world = KEEL_WORLD(.threads = 1)};
    keel_world *world = place.world;
    open_writer(&place, (keel_csv_writer_desc){.upper_case_booleans = true});
    keel_tally *tallies[] = {KEEL_TALLY(world, "flows", Patient, KEEL_OLD_KEY(Stage),
                                        KEEL_KEY(Stage), KEEL_FIELD_KEY(Ward, shut)),
                             KEEL_CENSUS(world, "=beds, used", Patient, KEEL_KEY(Ward)),
                             KEEL_TALLY_SPAWNS(world, "in", Patient),
                             KEEL_TALLY_DESPAWNS(world, "out", Patient)};
    KEEL_SET(world, KEEL_SPAWN_KIND(world, Patient, KEEL_VALUE(Ward, 2, true, "St. Anne, W")),
             Stage, ILL);
    *KEEL_GET_MUTABLE(world, KEEL_SPAWN_KIND(world, Patient), Stage) = 9;
    CHECK_OK(keel_driver_run_until(world, NULL, 2.5));
    CHECK_OK(WRITE(place, .tallies = tallies, .tally_count = 4));
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, tallies[0]), 2);
    close_clinic(&place);
    CHECK_TEXT(place.log.text, "time,tally,old.Stage,Stage,Ward.shut,Ward.floor,Ward.name,count\n"
                               "2.5,flows,well,ill,TRUE,,,1\n"
                               "2.5,flows,well,9,FALSE,,,1\n"
                               "2.5,\"'=beds, used\",,,FALSE,0,,1\n"
                               "2.5,\"'=beds, used\",,,TRUE,2,\"St. Anne, W\",1\n"
                               "2.5,in,,,,,,2\n"
                               "2.5,out,,,,,,0\n");
}

TEST(upper_case_booleans_are_read_back)
{
    clinic place = {.world = KEEL_WORLD(.threads = 1)};
    open_writer(&place, (keel_csv_writer_desc){.upper_case_booleans = true});
    for (uint8_t i = 0; i < 3; i++)
        KEEL_CSV_ROW(place.writer, KEEL_VALUE(Ward, i, i == 1, "a"));
    CHECK_OK(keel_csv_writer_flush(place.writer));
    CHECK_TEXT(place.log.text, "floor,shut,name\n0,FALSE,a\n1,TRUE,a\n2,FALSE,a\n");
    CHECK_OK(keel_csv_load(
        place.world, KEEL_KIND_OF(Patient),
        KEEL_DESC(keel_csv_load_desc, .bytes = place.log.text, .size = place.log.size), NULL));
    CHECK_EQUAL(
        keel_query_count(place.world, KEEL_QUERY(Patient, KEEL_FIELD_IS(Ward, shut, false))), 2);
    close_clinic(&place);
}

TEST(zeros_fill_in_each_stratum_that_can_have_a_count)
{
    clinic place = {.world = KEEL_WORLD(.threads = 1)};
    keel_world *world = place.world;
    const keel_csv_labels floors = {KEEL_TYPE(Ward), "floor", (const char *[]){"low", "high"}, 2};
    open_writer(&place, (keel_csv_writer_desc){.labels = &floors, .label_count = 1});
    KEEL_TALLY(world, "a", Patient, KEEL_OLD_KEY(Stage), KEEL_KEY(Stage));
    KEEL_TALLY(world, "b", Patient, keel_key_old(KEEL_FIELD_KEY(Ward, floor)),
               KEEL_FIELD_KEY(Ward, shut));
    keel_entity patient = KEEL_SPAWN_KIND(world, Patient);
    KEEL_SET(world, patient, Stage, ILL);
    KEEL_SET(world, patient, Stage, 5);
    KEEL_SET(world, patient, Ward, .floor = 1, .shut = true);
    CHECK_OK(WRITE(place, .zeros = true));
    CHECK_OK(keel_csv_writer_close(place.writer));
    CHECK_TEXT(place.log.text,
               "time,tally,old.Stage,Stage,old.Ward.floor,Ward.shut,count\n"
               "0,a,gone,well,,,0\n0,a,gone,ill,,,0\n0,a,well,gone,,,0\n0,a,well,ill,,,1\n"
               "0,a,ill,gone,,,0\n0,a,ill,well,,,0\n0,a,ill,5,,,1\n"
               "0,b,,,low,false,0\n0,b,,,low,true,1\n0,b,,,high,false,0\n0,b,,,high,true,0\n");
    open_writer(&place, (keel_csv_writer_desc){0});
    CHECK_FAILS(WRITE(place, .zeros = true), KEEL_ERROR_TYPE,
                "old.Ward.floor is no boolean and has no labels");
    CHECK_FAILS(keel_csv_writer_close(place.writer), KEEL_ERROR_TYPE, "tally 'b'");
    keel_world_destroy(world);
}

TEST(a_period_follows_its_events_and_the_end_of_either_party_writes_the_rest)
{
    for (int world_first = 0; world_first < 2; world_first++) {
        clinic place;
        open_clinic(&place);
        CHECK_OK(WRITE(place, .period = 1));
        CHECK_OK(keel_driver_run_until(place.world, NULL, INFINITY));
        if (world_first)
            CHECK_OK(keel_world_destroy(place.world));
        CHECK_OK(keel_csv_writer_close(place.writer));
        CHECK_TEXT(place.log.text, ALL_DAYS);
        if (world_first)
            continue;
        CHECK_EQUAL(KEEL_TALLY_COUNT(place.world, place.cases), 0);
        CHECK_OK(keel_driver_run_until(place.world, NULL, 9));
        CHECK_OK(keel_world_destroy(place.world));
    }
}

static bool at_each_firing(void *firings, keel_world *world)
{
    return keel_clock_read(world).firings > *(uint64_t *)firings;
}

TEST(the_table_is_the_same_however_the_drive_is_cut_and_the_world_never_shows_it)
{
    uint64_t hashes[4];
    for (int way = 0; way < 4; way++) {
        clinic place;
        open_clinic(&place);
        if (way)
            CHECK_OK(WRITE(place, .period = 1));
        for (int quarters = 0; way == 2 && quarters <= 13; quarters++)
            CHECK_OK(keel_driver_run_until(place.world, NULL, quarters / 4.0));
        for (uint64_t firings = 0; way == 3 && firings < 4; firings++)
            CHECK_OK(keel_driver_run_until(
                place.world, KEEL_DESC(keel_driver_desc, .done = at_each_firing, .user = &firings),
                INFINITY));
        CHECK_OK(keel_driver_run_until(place.world, NULL, INFINITY));
        CHECK_OK(keel_world_hash(place.world, &hashes[way]));
        CHECK_EQUAL(hashes[way], hashes[0]);
        close_clinic(&place);
        CHECK_TEXT(place.log.text, way ? ALL_DAYS : "");
    }
}

static void admit(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN_KIND(ctx, Patient);
}

TEST(a_period_takes_in_the_step_at_its_end_and_reads_as_it_was_meant)
{
    clinic place = {.world = KEEL_WORLD(.threads = 1)};
    open_writer(&place, (keel_csv_writer_desc){0});
    KEEL_TALLY_SPAWNS(place.world, "in", Patient);
    CHECK_OK(WRITE(place, .period = 0.1));
    CHECK_OK(keel_clock_start(place.world, -0.15));
    keel_workload *step = keel_workload_create(place.world, "step");
    KEEL_SYSTEM(step, admit, .commands = true);
    CHECK_OK(keel_driver_run_steps(
        place.world, KEEL_DESC(keel_driver_desc, .step = step, .step_time = 0.05), 9));
    close_clinic(&place);
    CHECK_TEXT(place.log.text,
               "time,tally,count\n-0.1,in,1\n0,in,2\n0.1,in,2\n0.2,in,2\n0.3,in,2\n");
}

TEST(what_is_counted_after_the_last_rows_of_a_time_is_still_written)
{
    clinic place;
    open_clinic(&place);
    CHECK_OK(WRITE(place, .period = 1));
    CHECK_OK(keel_driver_run_until(place.world, NULL, 1));
    KEEL_SET(place.world, keel_query_next(place.world, KEEL_QUERY(Patient), KEEL_NO_ENTITY), Stage,
             GONE);
    close_clinic(&place);
    CHECK_TEXT(place.log.text, FIRST_DAYS "1,cases,gone,1\n");
}

TEST(a_restore_takes_the_table_to_its_time_and_a_clone_has_none)
{
    clinic place;
    open_clinic(&place);
    CHECK_OK(WRITE(place, .period = 1, .tallies = &place.cases, .tally_count = 1));
    CHECK_OK(keel_driver_run_until(place.world, NULL, 0.75));
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, place.world));
    keel_world *clone = keel_world_clone(place.world, NULL);
    keel_timer_set_handler(clone, KEEL_TYPE(Onset), fall_ill, NULL);
    CHECK_OK(keel_driver_run_until(clone, NULL, 9));
    CHECK_EQUAL(KEEL_TALLY_COUNT(clone, keel_tally_find(clone, "cases")), 4);
    keel_world_destroy(clone);
    for (int i = 0; i < 2; i++) {
        CHECK_OK(keel_snapshot_restore(snapshot, place.world));
        CHECK_OK(keel_driver_run_until(place.world, NULL, 5));
    }
    keel_snapshot_destroy(snapshot);
    close_clinic(&place);
    CHECK_TEXT(
        place.log.text,
        "time,tally,Stage,count\n1,cases,ill,3\n4,cases,ill,1\n1,cases,ill,3\n4,cases,ill,1\n");
}

TEST(two_periods_share_a_writer_in_time_order_but_no_tally_that_they_clear)
{
    clinic place;
    open_clinic(&place);
    keel_tally *again = KEEL_TALLY(place.world, "again", Patient, KEEL_KEY(Stage));
    CHECK_OK(WRITE(place, .period = 2, .tallies = &again, .tally_count = 1));
    CHECK_OK(WRITE(place, .period = 0.5, .tallies = &place.cases, .tally_count = 1));
    CHECK_OK(keel_driver_run_until(place.world, NULL, 4));
    keel_csv_writer *third = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = journal_write, .user = &place.log));
    keel_csv_write_tallies(third, place.world, KEEL_DESC(keel_csv_tallies_desc, .period = 1));
    CHECK_FAILS(keel_csv_writer_close(third), KEEL_ERROR_CONFLICT,
                "'again' is written on a period");
    close_clinic(&place);
    CHECK_TEXT(place.log.text, "time,tally,Stage,count\n0.5,cases,ill,1\n1,cases,ill,2\n2,again,"
                               "ill,3\n3.5,cases,ill,1\n4,again,ill,1\n");
}

static keel_status meddle_and_fail(void *user, const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    clinic *place = user;
    CHECK_FAILS(keel_world_destroy(place->world), KEEL_ERROR_BUSY, "");
    CHECK_FAILS(keel_csv_writer_close(place->writer), KEEL_ERROR_BUSY, "its own write function");
    return keel_error_set(KEEL_ERROR_IO, "the disk is full");
}

TEST(a_failure_to_write_stops_the_driver_until_the_writer_is_closed)
{
    clinic place;
    open_clinic(&place);
    keel_csv_writer_close(place.writer);
    open_writer(&place, (keel_csv_writer_desc){.write = meddle_and_fail, .user = &place});
    CHECK_OK(WRITE(place, .period = 1e-4, .zeros = true));
    for (int i = 0; i < 2; i++)
        CHECK_FAILS(keel_driver_run_until(place.world, NULL, 9), KEEL_ERROR_IO, "the disk is full");
    CHECK_FAILS(keel_csv_writer_close(place.writer), KEEL_ERROR_IO, "the disk is full");
    CHECK_OK(keel_driver_run_until(place.world, NULL, 9));
    CHECK_EQUAL(KEEL_TALLY_COUNT(place.world, place.cases), 4);
    keel_world_destroy(place.world);
}

static void close_writer(keel_ctx *ctx)
{
    keel_csv_writer_close(keel_ctx_user(ctx));
}

TEST(a_writer_stays_open_while_its_world_runs)
{
    clinic place;
    open_clinic(&place);
    CHECK_OK(WRITE(place, .period = 1));
    CHECK(KEEL_RUN(place.world, close_writer, .user = place.writer) != KEEL_OK);
    CHECK_OK(keel_driver_run_until(place.world, NULL, INFINITY));
    close_clinic(&place);
    CHECK_TEXT(place.log.text, ALL_DAYS);
}

static keel_status write_with(keel_csv_tallies_desc desc, size_t listed, bool after_a_row)
{
    clinic place;
    open_clinic(&place);
    CHECK_OK(keel_driver_run_until(place.world, NULL, 1));
    if (after_a_row)
        KEEL_CSV_ROW(place.writer, KEEL_VALUE(Stage, ILL), KEEL_VALUE(Ward, 0));
    keel_tally *tallies[] = {place.cases, place.cases};
    desc.tallies = listed ? tallies : NULL;
    keel_csv_write_tallies(place.writer, place.world, &desc);
    keel_world_destroy(place.world);
    return keel_csv_writer_close(place.writer);
}

TEST(bad_tables_are_refused_with_the_reason)
{
    CHECK_FAILS(write_with((keel_csv_tallies_desc){.tally_count = 2}, 2, false),
                KEEL_ERROR_ARGUMENT, "'cases' is listed twice");
    CHECK_FAILS(write_with((keel_csv_tallies_desc){.tally_count = 1}, 0, false),
                KEEL_ERROR_ARGUMENT, "tallies is null");
    CHECK_FAILS(write_with((keel_csv_tallies_desc){.period = NAN}, 0, false), KEEL_ERROR_ARGUMENT,
                "must be finite");
    CHECK_FAILS(write_with((keel_csv_tallies_desc){.period = 1e-300}, 0, false), KEEL_ERROR_LIMIT,
                "too short");
    CHECK_FAILS(write_with((keel_csv_tallies_desc){0}, 0, true), KEEL_ERROR_CONFLICT,
                "other columns");
}

static keel_status keep_a_table(const keel_allocator *allocator)
{
    static journal log;
    log = (journal){0};
    keel_world *world = KEEL_WORLD(.threads = 1, .allocator = allocator);
    keel_csv_writer *writer = keel_csv_writer_open(KEEL_DESC(
        keel_csv_writer_desc, .write = journal_write, .user = &log, .allocator = allocator));
    bool works =
        world && writer && KEEL_TALLY(world, "flow", Patient, KEEL_OLD_KEY(Stage)) &&
        KEEL_TALLY_SPAWNS(world, "in", Patient, KEEL_KEY(Stage)) &&
        KEEL_CENSUS(world, "now", Patient, KEEL_KEY(Stage)) &&
        keel_csv_write_tallies(
            writer, world, KEEL_DESC(keel_csv_tallies_desc, .period = 1, .zeros = true)) == KEEL_OK;
    keel_entity patient = works ? KEEL_SPAWN_KIND(world, Patient) : KEEL_NO_ENTITY;
    works = patient.bits && keel_driver_run_until(world, NULL, 0.5) == KEEL_OK &&
            KEEL_SET(world, patient, Stage, ILL) == KEEL_OK;
    keel_status status = works ? KEEL_OK : keel_error_status();
    keel_world_destroy(world);
    keel_status closed = keel_csv_writer_close(writer);
    if (works && closed == KEEL_OK) {
        CHECK_CONTAINS(log.text, "0,in,,well,1\n");
        CHECK_CONTAINS(log.text, "0.5,flow,well,,1\n");
        CHECK_CONTAINS(log.text, "0.5,now,,well,0\n0.5,now,,ill,1\n");
    }
    return works ? closed : status;
}

TEST(without_memory_a_table_is_right_or_fails)
{
    test_allocator memory;
    long successes = 0;
    do {
        test_allocator_init(&memory);
        test_allocator_fail(&memory, successes++, false);
        keel_status status = keep_a_table(&memory.allocator);
        /* A census does without its index. */
        CHECK(status == KEEL_OK || (status == KEEL_ERROR_MEMORY && memory.refused));
        CHECK_EQUAL(memory.bytes, 0);
    } while (memory.refused);
}
