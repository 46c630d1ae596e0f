/* The committed file of format version 1. Every release must pass these, so never rewrite it. */
#include "tests/snapshot/tape.h"
#include "tests/snapshot/version_1.h"
#include "tests/support/test.h"
#include "world/state.h"

#include <limits.h>

static const keel_entity fighter = {0x300000006};

static const char *file_path(void)
{
    static char path[PATH_MAX];
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment. */
    const char *top = getenv("abs_srcdir");
    snprintf(path, sizeof path, "%s/tests/snapshot/version-1.keel", top ? top : ".");
    return path;
}

static keel_world *load_bare(void)
{
    keel_world *world = version_1_create_bare();
    REQUIRE(CHECK_OK(keel_world_load(world, file_path(), NULL)));
    return world;
}

/* The program is set up after the load if `late`, and otherwise before. */
static version_1 load_equipped(bool late)
{
    keel_world *world = late ? load_bare() : version_1_create_bare();
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    version_1 made = version_1_equip((scene){world, scene_add_systems(world, NULL)});
    if (!late)
        REQUIRE(CHECK_OK(keel_world_load(world, file_path(), NULL)));
    return made;
}

static size_t members_of(keel_world *world, const keel_group_desc *group)
{
    size_t members = 0;
    CHECK_OK(keel_group_count(world, group, &members));
    return members;
}

TEST(version_1_gives_its_values_in_every_encoding)
{
    keel_world *world = load_bare();
    const Life *life = KEEL_GET(world, fighter, Life);
    const Place *place = KEEL_GET(world, fighter, Place);
    const Weather *weather = KEEL_GET_UNIQUE(world, Weather);
    const Widths *widths = KEEL_GET_UNIQUE(world, Widths);
    REQUIRE(life && place && weather && widths);
    CHECK(life->angry && life->points[0] == -1 && life->points[2] == 68);
    CHECK(life->rival.bits == 0x30000000a && place->x == 11 && place->y == 24.5F);
    CHECK_TEXT(life->name, "n568");
    CHECK_TEXT(KEEL_GET(world, fighter, Note)->text, "n455");
    CHECK_NEAR(KEEL_GET(world, (keel_entity){0x300000028}, Life)->stamina, 4, 0);
    CHECK(weather->frame == 12 && weather->noise == 1677922166918689241U);
    CHECK(widths->i8 == -8 && widths->u8 == 200 && widths->u16 == 60000 &&
          widths->u32 == 4000000000);
    CHECK_EQUAL(KEEL_GET_UNIQUE(world, Census)->heads, 10);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Asleep)).count, 1);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Sprite)).count, 0);
    keel_world_destroy(world);
}

TEST(version_1_gives_its_rows_groups_links_and_free_list)
{
    keel_world *world = load_bare();
    const unsigned char last_bytes[] = {0, 77, 30, 95, 120, 231, 132};
    keel_column blobs = keel_storage_column(world, KEEL_TYPE(Blob));
    REQUIRE(blobs.count == sizeof last_bytes);
    for (size_t row = 0; row < blobs.count; row++)
        CHECK_EQUAL(((const Blob *)blobs.values)[row].bytes[5], last_bytes[row]);
    CHECK_EQUAL(members_of(world, KEEL_GROUP(Place, Motion)), 12);
    CHECK_EQUAL(members_of(world, &(keel_group_desc){.owned = KEEL_TYPES(Place, Motion),
                                                     .excluded = KEEL_TYPES(Asleep)}),
                11);
    CHECK_EQUAL(members_of(world, KEEL_GROUP(Mood, Rank)), 22);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(keel_node)).count, 7);
    CHECK_EQUAL(keel_entity_count(world), 48);
    CHECK_EQUAL((uint32_t)KEEL_SPAWN(world).bits, 35);
    keel_world_destroy(world);
}

static void note_hit(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity;
    *(double *)user += keel_clock_time(world) * ((const Hit *)event)->damage;
}

TEST(version_1_goes_on_with_its_timers_tallies_indexes_and_cursors)
{
    uint64_t hashes[2];
    for (int late = 0; late < 2; late++) {
        version_1 made = load_equipped(late);
        keel_world *world = made.run.world;
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, made.moods, KEEL_IS(Mood, 9)), 5);
        CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Rank, KEEL_IS(Mood, 9))), 5);
        CHECK_EQUAL(keel_change_read(keel_cursor_open(made.inspector), KEEL_TYPE(Mood)).count, 5);
        CHECK_OK(keel_cursor_close(made.inspector));

        double hits = 0;
        CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Hit), note_hit, &hits));
        CHECK_OK(keel_driver_run_steps(
            world, &(keel_driver_desc){.step = made.run.frame, .step_time = 0.5}, 8));
        keel_clock clock = keel_clock_read(world);
        CHECK(clock.time == 10 && clock.steps == 20 && clock.firings == 5 && hits == 7.25 * 41);
        keel_counters counters;
        CHECK_OK(keel_system_get_counters(made.run.frame, "review", NULL, &counters));
        CHECK(counters.runs == 7 && counters.skips == 13);
        CHECK_OK(keel_system_get_counters(made.run.frame, "greet", NULL, &counters));
        CHECK_EQUAL(counters.runs, 1);
        hashes[late] = hash_of(world);
        keel_world_destroy(world);
    }
    CHECK_EQUAL(hashes[0], hashes[1]);
}

/* Version 2 of the section adds the size of each tally's description, which is 0 for the file's one
 * tally. Version 3 adds what it counts, which is 0 too. */
static void put_properties_in_version_1(tape *contents)
{
    static const char header[] = "\12properties\3\0\0";
    unsigned char *end = contents->bytes.items + contents->bytes.count;
    unsigned char *size = tape_find(contents, header, sizeof header);
    REQUIRE(size);
    size += sizeof header;
    size[-4] = 1;
    size[0] -= 5;
    unsigned char *counted = size + 8 + 1 + size[8] + 1, *added = counted + 1 + 8;
    CHECK(*counted == 0 && memcmp(added, "\0\0\0", 4) == 0);
    memmove(added, added + 4, (size_t)(end - added) - 4);
    memmove(counted, counted + 1, (size_t)(end - counted) - 1);
    contents->bytes.count -= 5;
}

/* Version 2 of the section adds the clock's start, which is 0. */
static void put_timers_in_version_1(tape *contents)
{
    static const char header[] = "\6timers\2\0\0";
    unsigned char *end = contents->bytes.items + contents->bytes.count;
    unsigned char *size = tape_find(contents, header, sizeof header);
    REQUIRE(size);
    size += sizeof header;
    size[-4] = 1;
    size[1] = (unsigned char)(size[1] - (size[0] < 8));
    size[0] -= 8;
    unsigned char *added = size + 8 + 4 * 8 + 24 + 8 + 4;
    CHECK(memcmp(added, "\0\0\0\0\0\0\0", 8) == 0);
    memmove(added, added + 8, (size_t)(end - added) - 8);
    contents->bytes.count -= 8;
}

/* This one holds until the format or another section gets a new version. */
TEST(version_1_loses_no_byte_in_a_program_that_only_loads_and_saves_it)
{
    keel_world *world = load_bare();
    tape saved = tape_of(world);
    tape contents = tape_open(&saved);
    tape committed = {0};
    unsigned char bytes[8192];
    FILE *file = fopen(file_path(), "rb");
    REQUIRE(file && contents.bytes.items);
    CHECK_OK(tape_write(&committed, bytes, fread(bytes, 1, sizeof bytes, file)));
    fclose(file);
    put_properties_in_version_1(&contents);
    put_timers_in_version_1(&contents);
    tape_release(&saved);
    saved = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
    CHECK(tape_equals(&saved, &committed));
    const char *const sections[] = {"automatic groups", "cursors", "timers", "properties"};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        CHECK(tape_find(&contents, sections[i], strlen(sections[i])));
    tape_release(&saved);
    tape_release(&contents);
    tape_release(&committed);
    keel_world_destroy(world);
}

TEST(a_tally_made_after_a_load_must_have_the_keys_that_it_was_saved_with)
{
    keel_world *world = load_bare();
    CHECK_NULL_FAILS(KEEL_TALLY(world, "moods", Rank, KEEL_KEY(Mood), KEEL_KEY(Rank)),
                     KEEL_ERROR_CONFLICT, "other keys");
    keel_tally *other = KEEL_TALLY(world, "other", Rank, KEEL_KEY(Mood));
    keel_tally *moods = KEEL_TALLY(world, "moods", Rank, KEEL_KEY(Mood));
    CHECK_EQUAL(keel_tally_count(world, other, NULL, 0), 0);
    CHECK_EQUAL(keel_tally_count(world, moods, NULL, 0), 5);
    keel_world_destroy(world);
}

TEST(unread_changes_load_in_a_process_that_has_not_watched_them_yet)
{
    keel_type aura = {.name = "Aura", .size = 1, .scalar = KEEL_SCALAR_U8};
    keel_world *world = load_bare();
    tape saved = tape_of(world);
    tape contents = tape_open(&saved);
    REQUIRE(keel_type_register(&aura) && !keel_type_find("change of Aura"));
    CHECK(tape_patch(&contents, "change of Mood", "change of Aura", 14));
    tape renamed = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
    CHECK_OK(tape_load(&renamed, world, NULL));
    CHECK_EQUAL(keel_channel_count(&keel_state_find(world->state, keel_change_type(&aura))->events),
                5);
    tape_release(&saved);
    tape_release(&contents);
    tape_release(&renamed);
    keel_world_destroy(world);
}
