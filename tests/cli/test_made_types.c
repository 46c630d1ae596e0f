/* keel_load_desc::make_types, on which the command stands. */
#include "tests/cli/strangers.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

static uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

static keel_world *open_tape(tape *saved)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    REQUIRE(CHECK_OK(tape_load(saved, world, &strangers_desc)));
    return world;
}

TEST(a_world_opens_with_its_hash_and_labels_and_can_be_copied_and_saved)
{
    uint64_t hash;
    tape saved = strangers_save_zoo(&hash);
    saved.step = 7;
    keel_world *world = open_tape(&saved);
    CHECK(hash_of(world) == hash);
    const keel_type *animal = keel_type_find("Animal");
    REQUIRE(animal && animal->size < sizeof(Animal));
    keel_entity lion = keel_entity_find(world, KEEL_NO_ENTITY, "lion");
    keel_datum datum;
    CHECK_OK(keel_field_get(world, lion, animal, "diet", &datum));
    CHECK_TEXT(datum.text, "MEAT");
    CHECK_OK(keel_field_get(world, lion, animal, "haunts[1].y", &datum));
    CHECK_NEAR(datum.real, 4, 0);
    const keel_type *const grouped[] = {keel_type_find("Diet"), keel_type_find("Years"), NULL};
    size_t members = 0;
    CHECK_OK(keel_group_count(world, &(keel_group_desc){.owned = grouped}, &members));
    CHECK_EQUAL(members, 3);

    keel_world *clone = keel_world_clone(world, NULL);
    keel_world_destroy(world);
    REQUIRE(clone);
    tape again = tape_of(clone);
    world = open_tape(&again);
    CHECK(hash_of(clone) == hash && hash_of(world) == hash);
    keel_world_destroy(world);
    keel_world_destroy(clone);
    tape_release(&again);
    tape_release(&saved);
}

/* The zoo's file with some bytes changed, and checksums that match. */
static tape patched(const char *part, const char *other, size_t size)
{
    tape saved = strangers_save_zoo(NULL);
    tape contents = tape_open(&saved);
    REQUIRE(tape_patch(&contents, part, other, size));
    tape_release(&saved);
    saved = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
    tape_release(&contents);
    return saved;
}

TEST(another_layout_of_a_name_gets_a_type_of_its_own_once)
{
    tape first = strangers_save_zoo(NULL);
    tape second = patched("\5price\x34", "\5price\x44", 7);
    keel_world *worlds[] = {open_tape(&first), open_tape(&second), open_tape(&second)};
    keel_datum price;
    CHECK_OK(keel_field_get(worlds[0], KEEL_NO_ENTITY, keel_type_find("Gate"), "price", &price));
    CHECK(price.kind == KEEL_DATUM_INT && price.integer == 12);
    CHECK_OK(
        keel_field_get(worlds[2], KEEL_NO_ENTITY, keel_type_find("Gate (2)"), "price", &price));
    CHECK(price.kind == KEEL_DATUM_UINT && price.unsigned_integer == 12);
    CHECK(!keel_type_find("Gate (3)") && !keel_type_find("Spot (2)"));
    for (size_t i = 0; i < 3; i++)
        keel_world_destroy(worlds[i]);
    tape_release(&first);
    tape_release(&second);
}

TEST(a_program_keeps_the_types_that_it_has)
{
    typedef struct {
        char mark;
        double level;
    } tank;
    const keel_field fields[] = {{"mark", KEEL_SCALAR_CHAR, offsetof(tank, mark), 1},
                                 {"level", KEEL_SCALAR_F64, offsetof(tank, level), 1}};
    const keel_type type = {
        .name = "Tank", .size = sizeof(tank), .fields = fields, .field_count = 2};
    keel_world *world = KEEL_WORLD();
    keel_entity entity = keel_entity_spawn(world, &(keel_value){&type, &(tank){'a', 2.5}}, 1);
    tape saved = tape_of(world);
    keel_world_destroy(world);
    world = open_tape(&saved);
    const tank *loaded = keel_component_get(world, entity, &type);
    CHECK(loaded && loaded->level == 2.5);
    keel_load_desc both = {sizeof both, .upgrade = &(keel_upgrade_desc){0}, .make_types = true};
    CHECK_FAILS(tape_load(&saved, world, &both), KEEL_ERROR_ARGUMENT, "no `upgrade`");
    keel_world_destroy(world);
    tape_release(&saved);
}

TEST(a_type_is_not_made_for_values_that_a_file_only_claims)
{
    /* No entities, and one component with two million handles and no row. */
    unsigned char contents[100] = "\1\0\0\0\0\0\0\0"
                                  "\0\0\0\0"
                                  "\1\0\0\0"
                                  "\4Huge\0\1"
                                  "\1\0\0\0"
                                  "\1x\x68\0\0\x20\0";
    tape saved = tape_seal(KEEL_STREAM_WORLD, contents, sizeof contents);
    keel_world *world = KEEL_WORLD();
    CHECK_FAILS(tape_load(&saved, world, &strangers_desc), KEEL_ERROR_FORMAT, "and has none");
    CHECK(!keel_type_find("Huge"));
    keel_world_destroy(world);
    tape_release(&saved);
}

TEST(each_failed_allocation_is_reported_and_leaves_the_world_empty)
{
    uint64_t hash;
    tape saved = strangers_save_zoo(&hash);
    long failing = 0;
    for (bool was_refused = true; was_refused; failing++) {
        test_allocator memory;
        test_allocator_init(&memory);
        keel_world *world = KEEL_WORLD(.threads = 1, .allocator = &memory.allocator);
        test_allocator_fail(&memory, failing, true);
        keel_status status = tape_load(&saved, world, &strangers_desc);
        was_refused = memory.refused;
        test_allocator_fail(&memory, -1, false);
        if (status == KEEL_OK)
            CHECK(hash_of(world) == hash);
        else
            CHECK(status == KEEL_ERROR_MEMORY && was_refused && !keel_entity_count(world));
        keel_world_destroy(world);
        CHECK_EQUAL(memory.bytes, 0);
    }
    CHECK(failing > 100);
    tape_release(&saved);
}

TEST(damage_behind_a_right_checksum_is_refused_or_leaves_a_sound_world)
{
    tape sound = strangers_save_zoo(NULL);
    tape contents = tape_open(&sound);
    size_t refused = 0;
    for (size_t at = 0; at < contents.bytes.count; at += 3) {
        contents.bytes.items[at] ^= 0x81;
        tape damaged = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
        contents.bytes.items[at] ^= 0x81;
        keel_status status = strangers_try(&sound, &damaged);
        CHECK(status != KEEL_ERROR_SYSTEM && status != KEEL_ERROR_MEMORY);
        refused += status != KEEL_OK;
        tape_release(&damaged);
        damaged = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, at);
        CHECK_EQUAL(strangers_try(&sound, &damaged), KEEL_ERROR_FORMAT);
        tape_release(&damaged);
    }
    CHECK(refused > 100);
    tape_release(&contents);
    tape_release(&sound);
}
