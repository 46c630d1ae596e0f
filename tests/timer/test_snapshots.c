/* The clock and the timers across snapshots, files and hashes. */
#include "serial/upgrade.h"
#include "tests/loop/fixture.h"
#include "tests/snapshot/tape.h"
#include "timer/save.h"
#include "world/state.h"

#include <math.h>
#include <string.h>

typedef struct Letter {
    char text[8];
    bool urgent;
} Letter;
KEEL_EVENT(Letter, text, urgent);
typedef double Opaque[2];
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_PLAIN, Opaque);
typedef struct Parcel {
    const void *contents;
} Parcel;
KEEL_EVENT(Parcel);
typedef struct Registered {
    int number;
    const void *contents;
} Registered;
KEEL_EVENT(Registered, number);
typedef struct Serial {
    uintptr_t bits;
} Serial;
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_PLAIN, Serial);
KEEL_SIGNAL(Knocks);

/* What a later program makes of Knocks, or of a Letter. */
typedef struct Postal {
    int stamps;
    bool urgent;
    char text[12];
} Postal;
KEEL_EVENT(Postal, stamps, urgent, text);

static void note_step(keel_ctx *ctx)
{
    keel_clock clock = keel_clock_read(ctx);
    keel_timer timer =
        KEEL_AFTER(ctx, KEEL_NO_ENTITY, 0.25, Note, .number = 100 + (int)clock.steps);
    journal_add(keel_ctx_user(ctx), "step %a %llx ", clock.time,
                (unsigned long long)(timer.bits[0] ^ timer.bits[1]));
}

static void note_letter(keel_world *world, keel_entity entity, const void *event, void *log)
{
    const Letter *letter = event;
    journal_add(log, "%s%s %llx %zu ", letter->text, letter->urgent ? "!" : "",
                (unsigned long long)entity.bits, keel_timer_count(world));
}

static keel_world *make_world(journal *log, keel_driver_desc *driver)
{
    keel_world *world = noting_world(log, NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Letter), note_letter, log);
    *driver = (keel_driver_desc){.step = keel_workload_create(world, "step"), .step_time = 0.1};
    KEEL_SYSTEM(driver->step, note_step, .user = log, .commands = true);
    return world;
}

/* Returns a timer that is still to fire. */
static keel_timer fill(keel_world *world, const keel_driver_desc *driver)
{
    keel_entity entity = KEEL_SPAWN(world);
    keel_entity gone = KEEL_SPAWN(world);
    for (int i = 0; i < 20; i++)
        KEEL_AFTER(world, i % 5 ? entity : gone, 1 + i % 2, Note, .number = i);
    KEEL_EVERY(world, entity, 0.3, Letter, "hello", true);
    KEEL_AFTER(world, entity, INFINITY, Opaque, 1, 2);
    keel_timer_cancel(world, KEEL_AFTER(world, entity, 1, Note, .number = 98));
    keel_entity_despawn(world, gone);
    CHECK_OK(keel_driver_run_until(world, driver, 0.75));
    return KEEL_AFTER(world, entity, 1, Note, .number = 99);
}

static uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

static keel_status read_journal(void *user, void *bytes, size_t size, size_t *count)
{
    keel_parser *in = user;
    *count = size < keel_parser_left(in) ? size : keel_parser_left(in);
    memcpy(bytes, keel_parse_bytes(in, *count), *count);
    return KEEL_OK;
}

static uint64_t finish(keel_world *world, const keel_driver_desc *driver, keel_timer timer,
                       journal *log)
{
    log->size = 0;
    CHECK_OK(keel_timer_cancel(world, timer));
    CHECK_OK(keel_driver_run_until(world, driver, 3));
    return hash_of(world);
}

TEST(a_restored_or_loaded_world_goes_on_exactly_as_the_original)
{
    static journal log, wanted, file, again;
    keel_driver_desc driver;
    keel_world *world = make_world(&log, &driver);
    keel_timer timer = fill(world, &driver);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_world_write(world, journal_write, &file));
    uint64_t hash = finish(world, &driver, timer, &log);
    wanted = log;
    CHECK_CONTAINS(wanted.text, "2@1 4@1 6@1 8@1 12@1");
    CHECK(!strstr(wanted.text, "99@") && strstr(wanted.text, "hello!"));

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK(finish(world, &driver, timer, &log) == hash);
    CHECK_TEXT(log.text, wanted.text);
    keel_world_destroy(world);

    world = make_world(&log, &driver);
    keel_parser in = keel_parser_of((const unsigned char *)file.text, file.size);
    CHECK_OK(keel_world_read(world, read_journal, &in, NULL));
    CHECK_OK(keel_world_write(world, journal_write, &again));
    CHECK(again.size == file.size && !memcmp(again.text, file.text, file.size));
    CHECK(finish(world, &driver, timer, &log) == hash);
    CHECK_TEXT(log.text, wanted.text);
    keel_world_destroy(world);
    keel_snapshot_destroy(snapshot);
}

TEST(restoring_a_world_from_before_any_timer_clears_the_clock)
{
    journal log = {0};
    keel_driver_desc driver;
    keel_world *world = make_world(&log, &driver);
    uint64_t hash = hash_of(world);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    fill(world, &driver);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK(keel_clock_time(world) == 0 && keel_timer_count(world) == 0 && hash_of(world) == hash);
    keel_world_destroy(world);
    keel_snapshot_destroy(snapshot);
}

TEST(the_hash_counts_the_time_and_the_value_of_each_timer_that_will_fire)
{
    keel_world *world = keel_world_create(NULL);
    uint64_t hashes[4] = {hash_of(world)};
    for (int i = 1; i < 4; i++) {
        keel_timer timer =
            KEEL_AFTER(world, KEEL_NO_ENTITY, i == 1 ? 1 : 2, Note, .number = i == 3);
        hashes[i] = hash_of(world);
        for (int j = 0; j < i; j++)
            CHECK(hashes[i] != hashes[j]);
        keel_timer_cancel(world, timer);
        CHECK(hash_of(world) == hashes[0]);
    }
    keel_world_destroy(world);
}

TEST(a_timer_whose_type_has_no_fields_is_copied_but_not_hashed_compared_or_saved)
{
    static journal file;
    keel_world *world = keel_world_create(NULL);
    keel_world *empty = keel_world_create(NULL);
    keel_timer timer = KEEL_AFTER(world, KEEL_NO_ENTITY, 1, Parcel, &file);
    uint64_t hash;
    keel_difference difference;
    CHECK_FAILS(keel_world_hash(world, &hash), KEEL_ERROR_TYPE, "'Parcel' cannot be hashed");
    CHECK_FAILS(keel_world_diff(empty, world, &difference), KEEL_ERROR_TYPE,
                "'Parcel' cannot be compared");
    CHECK_FAILS(keel_world_write(world, journal_write, &file), KEEL_ERROR_TYPE,
                "'Parcel' cannot be saved");
    CHECK_EQUAL(file.size, 0);

    keel_world *clone = keel_world_clone(world, NULL);
    CHECK_EQUAL(keel_timer_count(clone), 1);
    CHECK_OK(keel_timer_cancel(world, timer));
    CHECK(hash_of(world) == hash_of(empty));
    keel_world_destroy(clone);
    keel_world_destroy(empty);
    keel_world_destroy(world);
}

static void keep_parcel(keel_world *world, keel_entity entity, const void *event, void *kept)
{
    (void)world, (void)entity;
    *(Registered *)kept = *(const Registered *)event;
}

TEST(a_snapshot_keeps_the_members_of_a_timer_that_are_no_fields)
{
    keel_world *world = keel_world_create(NULL);
    Registered fired = {0};
    KEEL_AFTER(world, KEEL_NO_ENTITY, 1, Registered, 7, &fired);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    keel_timer_set_handler(world, KEEL_TYPE(Registered), keep_parcel, &fired);
    CHECK_OK(keel_driver_run_until(world, NULL, 1));
    CHECK(fired.number == 7 && fired.contents == &fired);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(a_file_holds_no_bytes_of_a_dead_timer_whose_type_has_no_fields)
{
    tape files[2];
    for (int i = 0; i < 2; i++) {
        keel_world *world = keel_world_create(NULL);
        keel_entity gone = KEEL_SPAWN(world);
        KEEL_AFTER(world, gone, 1, Parcel, &files[i]);
        keel_entity_despawn(world, gone);
        files[i] = tape_of(world);
        CHECK_OK(tape_load(&files[i], world, NULL));
        CHECK_EQUAL(keel_timer_count(world), 1);
        keel_world_destroy(world);
    }
    CHECK(tape_equals(&files[0], &files[1]));
    tape_release(&files[0]);
    tape_release(&files[1]);
}

/* Saves a timer, and loads it as one of `later`, whose name is as long. */
static keel_status load_as(keel_world *world, keel_value event, const char *later)
{
    keel_world *earlier = keel_world_create(NULL);
    keel_timer_post(earlier, KEEL_NO_ENTITY, 1, event);
    tape saved = tape_of(earlier);
    tape contents = tape_open(&saved);
    CHECK(tape_patch(&contents, event.type->name, later, strlen(later)));
    tape renamed = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
    keel_status status = tape_load(&renamed, world, NULL);
    tape_release(&saved);
    tape_release(&contents);
    tape_release(&renamed);
    keel_world_destroy(earlier);
    return status;
}

static void note_postal(keel_world *world, keel_entity entity, const void *event, void *log)
{
    (void)world, (void)entity;
    const Postal *postal = event;
    journal_add(log, "%s %d %d, ", postal->text, postal->urgent, postal->stamps);
}

TEST(timers_load_in_a_program_whose_event_gained_fields_or_elements)
{
    static journal log;
    keel_world *world = keel_world_create(NULL);
    keel_storage_set_default(world, KEEL_VALUE(Postal, 3, false, "no text yet"));
    keel_timer_set_handler(world, KEEL_TYPE(Postal), note_postal, &log);
    const Letter full = {{'1', '2', '3', '4', '5', '6', '7', '8'}, true};
    const keel_value earlier[] = {KEEL_VALUE(Knocks), KEEL_VALUE_AT(Letter, &full)};
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(load_as(world, earlier[i], "Postal"));
        CHECK_OK(keel_driver_run_until(world, NULL, 1));
    }
    CHECK_TEXT(log.text, "no text yet 0 3, 12345678 1 3, ");
    keel_world_destroy(world);
}

TEST(timers_that_a_program_has_no_place_for_are_refused_by_name)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(load_as(world, KEEL_VALUE(Letter), "Absent"), KEEL_ERROR_TYPE, "'Absent'");
    CHECK_FAILS(load_as(world, KEEL_VALUE(Letter), "Knocks"), KEEL_ERROR_TYPE, "Knocks.text");
    CHECK_FAILS(load_as(world, KEEL_VALUE(Postal), "Letter"), KEEL_ERROR_TYPE, "Letter.stamps");
    CHECK_FAILS(load_as(world, KEEL_VALUE(Serial), "Parcel"), KEEL_ERROR_TYPE, "plain bytes");
    CHECK_EQUAL(keel_timer_count(world), 0);
    keel_world_destroy(world);
}

TEST(damaged_timers_are_refused_or_restored_whole)
{
    static journal log;
    keel_driver_desc driver;
    keel_world *world = make_world(&log, &driver);
    fill(world, &driver);
    keel_writer out = {.allocator = &keel_default_allocator};
    keel_writer upgraded = out;
    CHECK_OK(keel_timer_section.save(world->state, &out));
    size_t refused = 0;
    for (size_t at = 0; at < out.bytes.count; at++) {
        uint64_t before = hash_of(world);
        out.bytes.items[at] ^= 0xC1;
        keel_saved_section kept = {.in = keel_parser_of(out.bytes.items, out.bytes.count),
                                   .version = keel_timer_section.version,
                                   .upgrade = &(keel_upgrade){.unknown = NULL}};
        upgraded.bytes.count = 0;
        bool sound = keel_timer_section.upgrade(world->state, &kept, &upgraded) == KEEL_OK &&
                     kept.in.status == KEEL_OK;
        kept.in = keel_parser_of(upgraded.bytes.items, upgraded.bytes.count);
        keel_saved_section same = kept;
        if (sound && keel_timer_section.prepare(world->state, &kept) == KEEL_OK) {
            keel_timer_section.restore(world->state, &same);
            REQUIRE(same.in.status == KEEL_OK);
        } else {
            refused++;
            /* A damaged name is that of a type or field which the program lacks. */
            keel_status status = keel_error_status();
            REQUIRE(status == KEEL_ERROR_FORMAT || status == KEEL_ERROR_TYPE);
            REQUIRE(hash_of(world) == before);
        }
        out.bytes.items[at] ^= 0xC1;
    }
    CHECK(refused > 100);
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &upgraded.bytes);
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &out.bytes);
    keel_world_destroy(world);
}

static bool try_restore(void *snapshot, keel_world *world)
{
    CHECK_FAILS(keel_snapshot_restore(snapshot, world), KEEL_ERROR_BUSY, "driven");
    keel_ctx_status(world);
    return true;
}

TEST(a_world_cannot_be_restored_while_it_is_driven)
{
    keel_world *world = keel_world_create(NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_driver_run_until(world,
                                   &(keel_driver_desc){.done = try_restore, .user = snapshot}, 1));
    keel_world_destroy(world);
    keel_snapshot_destroy(snapshot);
}
