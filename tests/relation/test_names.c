/* Names and paths: their rules, their clashes, and their way through snapshots and messages. */
#include "relation/names.h"
#include "tests/faults/tape.h"
#include "tests/world/fixture.h"

#include <stdio.h>

#define ROOTS KEEL_NO_ENTITY

static keel_entity spawn_named(keel_world *world, keel_entity parent, const char *name)
{
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK_OK(keel_entity_attach(world, entity, parent));
    CHECK_OK(keel_entity_set_name(world, entity, name));
    return entity;
}

static bool leads_to(keel_ctx *ctx, keel_entity from, const char *path, keel_entity entity)
{
    return keel_entity_find(ctx, from, path).bits == entity.bits;
}

TEST(any_text_is_a_name_and_its_path_leads_back_to_it)
{
    static const char *const names[] = {"boss", "a/b", "\\", "\"</script>\"", "\xc3\xa9 \n.."};
    static const char whole[] = "boss/a\\/b/\\\\/\"<\\/script>\"/\xc3\xa9 \n..";
    keel_world *world = fixture_open(1);
    keel_entity chain[6] = {ROOTS};
    for (size_t i = 0; i < 5; i++) {
        chain[i + 1] = spawn_named(world, chain[i], names[i]);
        CHECK_TEXT(keel_entity_name(world, chain[i + 1]), names[i]);
    }
    char path[sizeof whole + 1];
    for (size_t size = 0; size <= sizeof whole; size++) {
        memset(path, '#', sizeof path);
        CHECK_EQUAL(keel_entity_path(world, ROOTS, chain[5], path, size), sizeof whole - 1);
        CHECK(path[size] == '#' && (!size || (!path[size - 1] && !memcmp(path, whole, size - 1))));
    }
    CHECK(leads_to(world, ROOTS, whole, chain[5]) && leads_to(world, chain[2], "", chain[2]));
    CHECK_EQUAL(keel_entity_path(world, chain[1], chain[3], path, sizeof path), 7);
    CHECK(leads_to(world, chain[1], path, chain[3]));
    CHECK_NULL_FAILS(keel_entity_path(world, chain[3], chain[1], path, sizeof path),
                     KEEL_ERROR_MISSING, "entity 1 'boss' is not below");
    CHECK_NULL_FAILS(keel_entity_find(world, ROOTS, "boss/a/b").bits, KEEL_ERROR_MISSING,
                     "entity 1 'boss' has no child named 'a'");
    CHECK_OK(keel_entity_set_name(world, chain[2], NULL));
    CHECK(!KEEL_HAS(world, chain[2], keel_named) && leads_to(world, chain[2], "\\\\", chain[3]));
    CHECK_NULL_FAILS(keel_entity_path(world, ROOTS, chain[3], path, sizeof path),
                     KEEL_ERROR_MISSING, "entity 2 is dead or has no name");
    CHECK_OK(keel_ctx_status(world));

    static const char *const malformed[] = {"/boss", "boss/", "none//a", "bo\\ss", "boss\\"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        CHECK_NULL_FAILS(keel_entity_find(world, ROOTS, malformed[i]).bits, KEEL_ERROR_ARGUMENT,
                         "an empty name or a stray");
    char longest[KEEL_MAX_ENTITY_NAME + 2] = "";
    memset(longest, 'x', KEEL_MAX_ENTITY_NAME);
    CHECK_OK(keel_entity_set_name(world, chain[1], longest));
    CHECK(leads_to(world, ROOTS, longest, chain[1]) && leads_to(world, ROOTS, "boss", ROOTS));
    longest[KEEL_MAX_ENTITY_NAME] = 'x';
    CHECK(leads_to(world, ROOTS, longest, ROOTS));
    CHECK_FAILS(keel_entity_set_name(world, chain[1], longest), KEEL_ERROR_LIMIT, "63 bytes");
    CHECK_FAILS(keel_command_set_name(world, chain[1], "\xc3"), KEEL_ERROR_ARGUMENT, "UTF-8");
    fixture_close(world);
}

TEST(a_clash_is_refused_unless_a_despawn_or_an_unpack_makes_it)
{
    keel_world *world = fixture_open(1);
    keel_entity boss = spawn_named(world, ROOTS, "boss"), hand = spawn_named(world, ROOTS, "hand");
    keel_entity left = spawn_named(world, boss, "hand"), heir = spawn_named(world, boss, "boss");
    CHECK_OK(keel_entity_set_name(world, hand, "hand"));
    CHECK_REFUSED(keel_entity_set_name(world, hand, "boss"), KEEL_ERROR_CONFLICT, "two roots",
                  "entity 1 'boss' has it");
    CHECK_REFUSED(keel_entity_attach(world, hand, boss), KEEL_ERROR_CONFLICT, "two siblings",
                  "'boss/hand' has it");
    CHECK_FAILS(keel_entity_attach_before(world, hand, heir), KEEL_ERROR_CONFLICT, "'hand'");
    CHECK_FAILS(keel_entity_attach(world, left, ROOTS), KEEL_ERROR_CONFLICT, "'hand'");

    tape packed = {0};
    keel_unpacked twins;
    const keel_pack_desc both = {.entities = (keel_entity[]){boss, left}, .entity_count = 2};
    CHECK_OK(keel_entity_pack(world, &both, tape_write, &packed));
    CHECK_OK(keel_entity_unpack(world, packed.bytes, packed.size, NULL, &twins));
    CHECK(!keel_entity_name(world, twins.entities[0]) && leads_to(world, ROOTS, "boss", boss));
    CHECK(leads_to(world, twins.entities[0], "hand", twins.entities[1]));

    test_allocator_fail(&fixture_memory, 0, true);
    CHECK_OK(keel_entity_despawn(world, boss));
    test_allocator_fail(&fixture_memory, -1, false);
    CHECK(leads_to(world, ROOTS, "boss", heir) && leads_to(world, ROOTS, "hand", hand));
    CHECK(keel_entity_is_alive(world, left) && !keel_entity_name(world, left));
    CHECK_OK(keel_entity_strip(world, heir));
    CHECK_OK(keel_entity_unpack(world, packed.bytes, packed.size, NULL, &twins));
    CHECK(leads_to(world, ROOTS, "boss/hand", twins.entities[1]));
    fixture_close(world);
}

enum {
    CROWD = 40,
    WORDS = 12
};

static keel_entity parent_of(keel_world *world, keel_entity entity)
{
    const keel_node *node = KEEL_GET(world, entity, keel_node);
    return node ? node->parent : ROOTS;
}

/* Compares each lookup below `parent` with a scan, which must find no name twice. */
static bool agrees_with_a_scan(keel_world *world, const keel_entity *crowd, keel_entity parent)
{
    keel_entity expected[WORDS] = {{0}};
    for (size_t i = 0; i < CROWD; i++) {
        const char *name = keel_entity_name(world, crowd[i]);
        if (!name || parent_of(world, crowd[i]).bits != parent.bits)
            continue;
        if (expected[name[0] - 'a'].bits)
            return false;
        expected[name[0] - 'a'] = crowd[i];
    }
    for (int word = 0; word < WORDS; word++)
        if (!leads_to(world, parent, (char[]){(char)('a' + word), 0}, expected[word]))
            return false;
    return true;
}

TEST(lookups_agree_with_a_scan_after_any_moves_despawns_restores_and_trims)
{
    keel_world *world = fixture_open(1);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_entity crowd[CROWD], kept[CROWD];
    fixture_spawn_apples(world, CROWD, crowd);
    uint64_t seed = 3;
    for (int step = 0; step < 3000; step++) {
        keel_entity *one = &crowd[test_random(&seed) % CROWD];
        keel_entity elder = crowd[test_random(&seed) % 3],
                    other = crowd[test_random(&seed) % CROWD];
        uint64_t choice = test_random(&seed) % 40;
        if (step % 100 == 0) {
            CHECK_OK(keel_snapshot_take(snapshot, world));
            memcpy(kept, crowd, sizeof kept);
        } else if (step % 300 == 30) {
            CHECK_OK(keel_snapshot_restore(snapshot, world));
            memcpy(crowd, kept, sizeof kept);
        } else if (choice < 16) {
            keel_entity_set_name(world, *one,
                                 (char[]){(char)(choice < WORDS ? 'a' + choice : 0), 0});
        } else if (choice < 28) {
            keel_entity_attach(world, *one, choice < 26 ? elder : ROOTS);
        } else if (choice < 37) {
            keel_entity_attach_before(world, *one, other);
        } else {
            CHECK_OK(keel_world_trim(world));
            CHECK_OK(choice == 37 ? keel_entity_despawn(world, *one)
                                  : keel_command_despawn(world, *one));
            CHECK_OK(keel_world_flush(world));
            *one = KEEL_SPAWN(world);
        }
        REQUIRE(agrees_with_a_scan(world, crowd, ROOTS) && agrees_with_a_scan(world, crowd, elder));
    }
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

static void name_a_child_each(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, a, i) {
        char name[16];
        snprintf(name, sizeof name, "child %d", (int)a.apple[i]);
        keel_entity child = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Berry, a.apple[i]));
        keel_command_attach(ctx, child, keel_entity_find(ctx, ROOTS, "home"));
        keel_command_set_name(ctx, child, name);
    }
}

static void read_a_name_undeclared(keel_ctx *ctx)
{
    keel_entity child = *(const keel_entity *)keel_ctx_user(ctx);
    const char *name = keel_entity_name(ctx, child);
    CHECK_TEXT(name ? name : "refused", keel_ctx_status(ctx) == KEEL_OK ? "child 7" : "refused");
    keel_entity_find(ctx, ROOTS, "home");
}

TEST(split_systems_find_and_give_names_which_survive_files_and_clones)
{
    uint64_t first = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        fixture_spawn_apples(world, 300, NULL);
        CHECK(!keel_names_of(world->state) && !world->state->label);
        CHECK_OK(keel_entity_set_name(world, KEEL_SPAWN(world), "home"));
        CHECK_OK(KEEL_RUN(world, name_a_child_each, .split = KEEL_VIEW_OF(Apples), .grain = 16,
                          .commands = true, .uses = KEEL_USES(KEEL_READS(keel_node))));
        uint64_t hash;
        CHECK_OK(keel_world_hash(world, &hash));
        CHECK_EQUAL(hash, first = first ? first : hash);
        tape saved = {0};
        keel_world *others[] = {keel_world_clone(world, NULL), KEEL_WORLD(.threads = 1)};
        CHECK_OK(keel_world_write(world, tape_write, &saved));
        CHECK_OK(keel_world_read(others[1], tape_read, &saved, NULL));
        for (size_t i = 0; i < 2; i++) {
            keel_entity child = keel_entity_find(others[i], ROOTS, "home/child 7");
            CHECK_EQUAL(VALUE_OF(others[i], child, Berry), 7);
            CHECK_OK(keel_entity_despawn(others[i], child));
            CHECK(leads_to(others[i], ROOTS, "home/child 7", ROOTS));
            keel_world_destroy(others[i]);
        }
        if (threads == 1) {
            keel_entity child = keel_entity_find(world, ROOTS, "home/child 7");
            CHECK_FAILS(KEEL_RUN(world, read_a_name_undeclared, .user = &child), KEEL_ERROR_ACCESS,
                        "KEEL_READS(keel_node)");
            CHECK_OK(keel_group_create(world, KEEL_GROUP(keel_named, Berry)));
            CHECK_FAILS(KEEL_RUN(world, read_a_name_undeclared, .user = &child), KEEL_ERROR_ACCESS,
                        "KEEL_READS(keel_named)");
        }
        fixture_close(world);
    }
}

static void delete_a_berry(keel_ctx *ctx)
{
    CHECK_FAILS(KEEL_DELETE(ctx, (keel_entity){(uint64_t)1 << 32 | 2}, Berry), KEEL_ERROR_MISSING,
                "entity 2 'hand' has no 'Berry'");
}

TEST(messages_and_differences_show_paths)
{
    keel_world *world = fixture_open(1);
    keel_entity boss = spawn_named(world, ROOTS, "boss"), hand = spawn_named(world, boss, "hand");
    CHECK_FAILS(KEEL_DELETE(world, hand, Berry), KEEL_ERROR_MISSING,
                "entity 2 'boss/hand' has no 'Berry'");
    CHECK_FAILS(keel_entity_attach(world, boss, hand), KEEL_ERROR_CONFLICT,
                "entity 1 'boss' cannot be a child of entity 2 'boss/hand'");
    CHECK_OK(KEEL_RUN(world, delete_a_berry, .uses = KEEL_USES(KEEL_EDITS(Berry))));
    keel_world *twin = keel_world_clone(world, NULL);
    keel_difference found;
    CHECK_OK(keel_entity_set_name(twin, hand, "foot"));
    CHECK_OK(keel_world_diff(world, twin, &found));
    CHECK_CONTAINS(found.text, "is named 'hand' in the first world and 'foot' in the second");
    CHECK_OK(KEEL_SET(twin, hand, Apple, 5));
    CHECK_OK(keel_world_diff(world, twin, &found));
    CHECK_CONTAINS(found.text, "Apple.value of entity 2 'boss/hand' (generation 1) is 1 in");
    keel_world_destroy(twin);

    keel_entity deep = hand;
    for (int i = 0; i < 100; i++)
        deep = spawn_named(world, deep, "link");
    CHECK_REFUSED(KEEL_DELETE(world, deep, Berry), KEEL_ERROR_MISSING, "entity 102 '.../link/link",
                  "link/link' has no");
    CHECK_OK(keel_entity_set_name(world, boss, ""));
    CHECK_FAILS(KEEL_DELETE(world, hand, Berry), KEEL_ERROR_MISSING, "entity 2 '.../hand' has");
    fixture_close(world);
}

TEST(a_file_or_a_pack_with_a_malformed_name_is_refused)
{
    keel_world *world = fixture_open(1), *other = keel_world_create(NULL);
    keel_entity entity = spawn_named(world, ROOTS, "sound");
    keel_storage_value(keel_names_of(world->state)->storage, 0)[0] = 0xFF;
    tape saved = {0}, packed = {0};
    CHECK_OK(keel_world_write(world, tape_write, &saved));
    CHECK_OK(keel_entity_pack(world, &(keel_pack_desc){.entities = &entity, .entity_count = 1},
                              tape_write, &packed));
    CHECK_FAILS(keel_world_read(other, tape_read, &saved, NULL), KEEL_ERROR_FORMAT, "not UTF-8");
    CHECK_FAILS(keel_entity_unpack(other, packed.bytes, packed.size, NULL, NULL), KEEL_ERROR_FORMAT,
                "not UTF-8");
    keel_world_destroy(other);
    fixture_close(world);
}
