/* The committed files of release 0.2. Every release must pass these, so never rewrite them. */
#include "tests/cross/digest.h"
#include "tests/released/sample.h"
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static tape read_file(const char *extension)
{
    char path[PATH_MAX];
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment. */
    const char *top = getenv("abs_srcdir");
    snprintf(path, sizeof path, "%s/tests/released/release-0.2.%s", top ? top : ".", extension);
    tape file = {0};
    REQUIRE(CHECK_OK(keel_file_read(path, tape_write, &file)));
    return file;
}

static void load(keel_world *world)
{
    tape file = read_file("keel");
    REQUIRE(CHECK_OK(tape_load(&file, world, NULL)));
    tape_release(&file);
}

static keel_entity named(keel_world *world, const char *path)
{
    keel_entity entity = keel_entity_find(world, KEEL_NO_ENTITY, path);
    REQUIRE(entity.bits);
    return entity;
}

/* What the file and the pack both hold. */
static void check_ann_and_bob(keel_world *world)
{
    keel_entity ann = named(world, "ann"), wheel = named(world, "ann/cart/wheel");
    const Place *place = KEEL_GET(world, ann, Place);
    const Knows *knows = KEEL_GET_LINK(world, named(world, "bob"), ann, Knows);
    const keel_disabled *disabled = KEEL_GET(world, wheel, keel_disabled);
    REQUIRE(place && knows && disabled);
    CHECK(place->at.x == 2000 && place->trail[1].x == 1998 && place->gait == GALLOP);
    CHECK(knows->weight == 0.5F);
    CHECK(disabled->inherited && !disabled->itself);
}

TEST(the_file_gives_its_values_names_links_and_prefabs)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    load(world);
    check_ann_and_bob(world);
    keel_links known = KEEL_TARGETS(world, named(world, "ann"), Knows);
    CHECK(known.count == 2 && known.entities[0].bits == named(world, "z\303\266e\\/2").bits);
    CHECK_EQUAL(keel_entity_count(world), 103);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Vigour)), 98);
    CHECK_OK(keel_entity_despawn(world, named(world, "bob")));
    CHECK_EQUAL(keel_entity_count(world), 101);

    keel_entity copy = KEEL_INSTANTIATE(world, named(world, "cart"));
    const Speed *speed = KEEL_GET(world, keel_entity_find(world, copy, "wheel"), Speed);
    CHECK(speed && *speed == 5);
    const keel_arrangement *arrangement = keel_world_get_arrangement(world);
    CHECK(arrangement && arrangement->archetype_count > 0);
    keel_world_destroy(world);
}

static void check_what_follows(sample *self)
{
    keel_world *world = self->world;
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, self->births), 100);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, self->deaths), 2);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, self->changes, KEEL_WAS(Vigour, 10)), 2);
    sample_run(self, 2);
    CHECK_OK(keel_driver_run_until(world, NULL, INFINITY)); /* Only the passive timer is left. */
    const Heard *heard = KEEL_GET_UNIQUE(world, Heard);
    CHECK(heard->entered == 100 && heard->left == 2 && heard->deaths == 1);
    CHECK(heard->changes == 3 + 40 && heard->alarms == 1234);
    CHECK(keel_clock_time(world) == 2);
}

TEST(the_file_goes_on_as_the_program_that_saved_it)
{
    sample original = sample_create(), loaded = sample_open();
    load(loaded.world);
    check_what_follows(&original);
    check_what_follows(&loaded);
    CHECK_EQUAL(digest_world(loaded.world), digest_world(original.world));
    keel_world_destroy(original.world);
    keel_world_destroy(loaded.world);
}

/* This one holds until the format or a section gets a new version. */
TEST(the_file_has_each_new_section_and_loses_no_byte_when_it_is_loaded_and_saved)
{
    const char *const sections[] = {"\17join statistics\1", "\12archetypes\1", "\7cursors\1",
                                    "\11reactions\1",       "\6timers\2",      "\12properties\3",
                                    "\7changes\1",          "\6labels\1"};
    sample loaded = sample_open();
    load(loaded.world);
    tape file = read_file("keel"), saved = tape_of(loaded.world), contents = tape_open(&file);
    CHECK(tape_equals(&saved, &file));
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        CHECK(tape_find(&contents, sections[i], strlen(sections[i])));
    tape_release(&file);
    tape_release(&saved);
    tape_release(&contents);
    keel_world_destroy(loaded.world);
}

TEST(the_pack_gives_its_tree_names_and_links)
{
    sample original = sample_create();
    tape packs[2] = {read_file("pack")};
    CHECK_OK(sample_pack(&original, tape_write, &packs[1]));
    uint64_t hashes[2];
    for (size_t i = 0; i < 2; i++) {
        keel_world *world = KEEL_WORLD(.threads = 1);
        CHECK_OK(keel_entity_unpack(world, packs[i].bytes.items, packs[i].bytes.count, NULL, NULL));
        check_ann_and_bob(world);
        hashes[i] = digest_world(world);
        keel_world_destroy(world);
        tape_release(&packs[i]);
    }
    CHECK_EQUAL(hashes[0], hashes[1]);
    keel_world_destroy(original.world);
}
