/* Links against a naive table of pairs, and through snapshots, files, clones and packs. */
#include "tests/relation/links.h"
#include "tests/snapshot/tape.h"

#include <stdlib.h>

typedef float Shadow;
KEEL_LINK(KEEL_TYPE_LOCAL, Shadow);

enum {
    PEOPLE = 330, /* Enough for the list of the first to need a hash table. */
    TYPES = 3
};

/* By type, source and target: the value, or 0 for no link. */
typedef struct naive {
    keel_entity people[PEOPLE];
    uint8_t values[TYPES][PEOPLE][PEOPLE];
} naive;

static const keel_type *const types[TYPES] = {KEEL_TYPE(Road), KEEL_TYPE(Contact),
                                              KEEL_TYPE(Spouse)};

static void naive_cut(naive *model, size_t type, size_t person)
{
    for (size_t other = 0; other < PEOPLE; other++)
        model->values[type][person][other] = model->values[type][other][person] = 0;
}

static void naive_set(naive *model, size_t type, size_t source, size_t target, uint8_t value)
{
    if (type == 2 && value) {
        naive_cut(model, type, source);
        naive_cut(model, type, target);
    }
    model->values[type][source][target] = value;
    if (type)
        model->values[type][target][source] = value;
}

/* Checks both directions, and returns a digest of their orders that does not depend on handles. */
static uint64_t audit(keel_world *world, const naive *model)
{
    uint64_t digest = 0;
    size_t wrong = 0;
    for (size_t list = 0; list < (size_t)TYPES * 2 * PEOPLE; list++) {
        size_t type = list / PEOPLE / 2, back = list / PEOPLE % 2, own = list % PEOPLE, degree = 0;
        const uint8_t *values = back ? &model->values[type][0][own] : model->values[type][own];
        size_t step = back ? PEOPLE : 1;
        keel_links links =
            (back ? keel_link_sources : keel_link_targets)(world, model->people[own], types[type]);
        for (size_t other = 0; other < PEOPLE; other++)
            degree += values[other * step] != 0;
        wrong += degree != links.count;
        for (size_t i = 0; i < links.count; i++) {
            size_t other = (size_t)VALUE_OF(world, links.entities[i], Apple) % PEOPLE;
            wrong += (float)values[other * step] != KEEL_LINK_VALUES(links, float)[i];
            digest = fixture_mix(digest, other);
        }
    }
    CHECK_EQUAL(wrong, 0);
    CHECK_SOUND(world);
    return digest;
}

static size_t pick(uint64_t *seed)
{
    return test_random(seed) % 3 ? test_random(seed) % PEOPLE : 0;
}

static void set_some(keel_world *world, naive *model, uint64_t *seed, size_t type, size_t count)
{
    keel_entity sources[1500], targets[1500];
    float values[1500];
    for (size_t i = 0; i < count; i++) {
        size_t source = pick(seed), target = pick(seed);
        uint8_t value = (uint8_t)(1 + test_random(seed) % 200);
        sources[i] = model->people[source];
        targets[i] = model->people[target];
        values[i] = value;
        naive_set(model, type, source, target, value);
    }
    /* A call that fails for lack of memory must leave nothing behind. */
    keel_value column = {types[type], values};
    keel_status status = KEEL_ERROR_MEMORY;
    for (long allowed = 0; status == KEEL_ERROR_MEMORY; allowed++) {
        test_allocator_fail(&fixture_memory, allowed, true);
        status = count == 1 ? keel_link_set(world, *sources, *targets, column)
                            : keel_link_set_many(world, sources, targets, count, column);
        test_allocator_fail(&fixture_memory, -1, false);
    }
    CHECK_OK(status);
}

static void stir(keel_world *world, naive *model, uint64_t *seed, unsigned deletes_in_ten)
{
    for (int move = 0; move < 3000; move++) {
        size_t type = test_random(seed) % TYPES, source = pick(seed), target = pick(seed);
        uint64_t what = test_random(seed) % 1000;
        if (what < 10 && source) {
            CHECK_OK(keel_entity_despawn(world, model->people[source]));
            model->people[source] = KEEL_SPAWN(world, KEEL_VALUE(Apple, (Apple)source));
            for (type = 0; type < TYPES; type++)
                naive_cut(model, type, source);
        } else if (what / 100 < deletes_in_ten) {
            keel_status status =
                keel_link_delete(world, model->people[source], model->people[target], types[type]);
            CHECK_EQUAL(status, model->values[type][source][target] ? KEEL_OK : KEEL_ERROR_MISSING);
            naive_set(model, type, source, target, 0);
        } else {
            set_some(world, model, seed, type, what == 999 && deletes_in_ten < 5 ? 1500 : 1);
        }
    }
}

static void replace_by_unpacking(keel_world *world, naive *model)
{
    tape packed = {0};
    keel_unpacked copies;
    keel_pack_desc desc = {sizeof desc, model->people, PEOPLE, NULL};
    CHECK_OK(keel_entity_pack(world, &desc, tape_write, &packed));
    keel_status status = KEEL_ERROR_MEMORY;
    for (long allowed = 0; status == KEEL_ERROR_MEMORY; allowed += 1 + allowed / 8) {
        test_allocator_fail(&fixture_memory, allowed, true);
        status = keel_entity_unpack(world, packed.bytes.items, packed.bytes.count, NULL, &copies);
        test_allocator_fail(&fixture_memory, -1, false);
    }
    REQUIRE(status == KEEL_OK);
    CHECK_OK(keel_entity_despawn_many(world, model->people, PEOPLE));
    memcpy(model->people, copies.entities, sizeof model->people);
    tape_release(&packed);
}

TEST(both_directions_agree_with_a_naive_table_and_keep_their_order)
{
    naive *model = calloc(2, sizeof *model), *earlier = model + 1;
    keel_world *world = fixture_open_grouping(1);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    uint64_t seed = 1;
    size_t longest = 0;
    fixture_spawn_apples(world, PEOPLE, model->people);
    keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS_DELETED(Spouse)));
    for (int round = 0; round < 8; round++) {
        stir(world, model, &seed, round % 4 == 3 ? 9 : 1);
        size_t hub = KEEL_SOURCES(world, model->people[0], Road).count;
        longest = hub > longest ? hub : longest;
        uint64_t order = audit(world, model);
        if (round % 4 == 0) {
            replace_by_unpacking(world, model);
        } else if (round % 4 == 1) {
            *earlier = *model;
            CHECK_OK(keel_snapshot_take(snapshot, world));
            stir(world, earlier, &seed, 5);
            CHECK_OK(keel_snapshot_restore(snapshot, world));
        } else if (round % 4 == 2) {
            tape saved = tape_of(world);
            keel_world *clone = keel_world_clone(world, NULL);
            CHECK(tape_matches(&saved, clone) && audit(clone, model) == order);
            keel_world_destroy(clone);
            CHECK_OK(keel_entity_despawn(world, model->people[0]));
            CHECK_OK(tape_load(&saved, world, NULL));
            tape_release(&saved);
        } else {
            CHECK_OK(keel_world_trim(world));
        }
        CHECK_EQUAL(audit(world, model), order);
    }
    CHECK(longest > 256);
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
    free(model);
}

static keel_entity count_calls(void *user, keel_entity outside)
{
    (void)outside;
    return (keel_entity){++*(uint64_t *)user};
}

TEST(a_pack_keeps_the_links_among_its_entities)
{
    keel_world *world = fixture_open(1);
    keel_entity e[4];
    fixture_spawn_apples(world, 4, e);
    CHECK_OK(KEEL_SET_LINK(world, e[0], e[3], Debt, 1, e[0]));
    CHECK_OK(KEEL_SET_LINK(world, e[0], e[2], Debt, 2, e[1]));
    CHECK_OK(KEEL_SET_LINK(world, e[0], e[1], Debt, 3, e[3]));
    CHECK_OK(KEEL_SET_LINK(world, e[1], e[3], Targets));
    CHECK_OK(KEEL_SET_LINK(world, e[2], e[1], Needs));
    tape packed = {0};
    keel_unpacked made;
    uint64_t calls = 0;
    CHECK_OK(keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = e, .entity_count = 3),
                              tape_write, &packed));
    REQUIRE(keel_entity_unpack(world, packed.bytes.items, packed.bytes.count,
                               KEEL_DESC(keel_unpack_desc, .remap = count_calls, .user = &calls),
                               &made) == KEEL_OK);
    const keel_entity *copy = made.entities;
    CHECK_EQUAL(digits_of(world, KEEL_TARGETS(world, copy[0], Debt)), 32);
    CHECK_EQUAL(KEEL_GET_LINK(world, copy[0], copy[2], Debt)->witness.bits, copy[1].bits);
    CHECK(calls && !KEEL_HAS(world, copy[1], Targets));
    CHECK_SOUND(world);
    CHECK_OK(keel_entity_despawn(world, copy[1]));
    CHECK(!keel_entity_is_alive(world, copy[2]) && keel_entity_is_alive(world, e[2]));
    tape_release(&packed);
    fixture_close(world);
}

static void expect_difference(keel_world *a, keel_world *b, const char *text)
{
    keel_difference difference;
    uint64_t hashes[2];
    CHECK_OK(keel_world_diff(a, b, &difference));
    CHECK_CONTAINS(difference.text, text);
    CHECK(keel_world_hash(a, &hashes[0]) == KEEL_OK && keel_world_hash(b, &hashes[1]) == KEEL_OK);
    CHECK_EQUAL(hashes[0] == hashes[1], difference.kind == KEEL_DIFFERENCE_NONE);
}

TEST(a_difference_names_the_link_and_local_links_stay_out)
{
    keel_world *world = fixture_open(1);
    keel_entity e[4];
    fixture_spawn_apples(world, 4, e);
    CHECK_OK(keel_entity_set_name(world, e[2], "inn"));
    for (size_t i = 1; i < 4; i++)
        CHECK_OK(KEEL_SET_LINK(world, e[0], e[i], Road, 1));
    keel_world *other = keel_world_clone(world, NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(KEEL_SET_LINK(other, e[0], e[3], Shadow, 1));
    expect_difference(world, other, "the same");
    CHECK_OK(KEEL_SET_LINK(other, e[0], e[3], Road, 2));
    expect_difference(world, other, "Road.value from entity 1 (generation 1) to entity 4");
    CHECK_OK(KEEL_DELETE_LINK(world, e[0], e[2], Road));
    expect_difference(world, other, "inn");
    expect_difference(world, other, "is only in the second world");

    keel_entity late = KEEL_SPAWN(world);
    CHECK_OK(KEEL_SET_LINK(world, e[0], late, Shadow, 1));
    CHECK_OK(KEEL_SET_LINK(world, e[0], e[1], Shadow, 2));
    CHECK_OK(KEEL_SET_LINK(world, e[2], late, Shadow, 3));
    CHECK_OK(KEEL_SET_LINK(world, late, e[1], Shadow, 4));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK(*KEEL_GET(world, e[0], Shadow) == 2 && !KEEL_HAS(world, e[2], Shadow));
    CHECK_EQUAL(digits_of(world, KEEL_SOURCES(world, e[1], Shadow)), 1);
    CHECK_SOUND(world);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(other);
    fixture_close(world);
}

/* Each byte in turn is made larger and smaller, behind a right checksum. */
static size_t count_refusals(const tape *sound, keel_stream_kind kind)
{
    tape contents = tape_open(sound);
    keel_world *world = keel_world_create(NULL);
    size_t refusals = 0;
    for (size_t trial = 0; trial < 3 * contents.bytes.count; trial++) {
        unsigned char *byte = &contents.bytes.items[trial / 3], before = *byte;
        *byte = (unsigned char)(before + (const int[]){1, -1, 128}[trial % 3]);
        tape sealed = tape_seal(kind, contents.bytes.items, contents.bytes.count);
        *byte = before;
        keel_unpacked made = {0};
        keel_status status =
            kind == KEEL_STREAM_WORLD
                ? tape_load(&sealed, world, NULL)
                : keel_entity_unpack(world, sealed.bytes.items, sealed.bytes.count, NULL, &made);
        refusals += status == KEEL_ERROR_FORMAT && strstr(keel_error_message(), "in the links");
        if (status == KEEL_OK)
            CHECK_SOUND(world);
        CHECK_OK(keel_entity_despawn_many(world, made.entities, made.count));
        tape_release(&sealed);
    }
    tape_release(&contents);
    keel_world_destroy(world);
    return refusals;
}

TEST(damaged_links_are_refused_or_sound)
{
    keel_world *world = fixture_open(1);
    keel_entity e[4];
    CHECK_OK(keel_entity_spawn_many(world, 4, NULL, 0, e));
    CHECK_OK(keel_entity_despawn(world, e[3]));
    for (size_t i = 0; i < 3; i++) {
        CHECK_OK(KEEL_SET_LINK(world, e[0], e[i], Contact, 1));
        CHECK_OK(KEEL_SET_LINK(world, e[i], e[i / 2], Targets));
    }
    tape saved = tape_of(world), packed = {0};
    CHECK_OK(keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = e, .entity_count = 3),
                              tape_write, &packed));
    /* No byte of the eleven ends can change unseen. */
    CHECK(count_refusals(&saved, KEEL_STREAM_WORLD) >= (size_t)3 * (11 * 8 + 5 * 4));
    CHECK(count_refusals(&packed, KEEL_STREAM_PACK) >= (size_t)3 * (11 * 8 + 5 * 4));
    tape_release(&saved);
    tape_release(&packed);
    fixture_close(world);
}

TEST(a_link_takes_at_most_40_bytes_and_a_steady_churn_allocates_nothing)
{
    enum {
        NODES = 4000,
        LINKS = 8 * NODES
    };
    static keel_entity e[NODES];
    keel_world *world = fixture_open(1);
    keel_memory memory;
    uint64_t seed = 2;
    size_t most = 0;
    long calls = 0;
    CHECK_OK(keel_entity_spawn_many(world, NODES, NULL, 0, e));
    for (size_t i = 0; i < (size_t)3 * LINKS; i++) {
        keel_entity source = e[test_random(&seed) % NODES], loser;
        KEEL_SET_LINK(world, source, e[test_random(&seed) % NODES], Road, 1);
        if (i >= LINKS) {
            while (!KEEL_HAS(world, loser = e[test_random(&seed) % NODES], Road))
                continue;
            KEEL_DELETE_LINK(world, loser, KEEL_TARGET(world, loser, Road), Road);
        }
        if (i == (size_t)2 * LINKS)
            calls = fixture_memory.calls;
        if (i >= LINKS && keel_storage_memory(world, KEEL_TYPE(Road), &memory) == KEEL_OK)
            most = memory.total.reserved > most ? memory.total.reserved : most;
    }
    CHECK_EQUAL(fixture_memory.calls, calls);
    CHECK(most > (size_t)24 * LINKS && most <= (size_t)40 * LINKS);
    CHECK_SOUND(world);
    CHECK_OK(keel_entity_despawn_many(world, e, NODES));
    CHECK_OK(keel_world_trim(world));
    CHECK_OK(keel_storage_memory(world, KEEL_TYPE(Road), &memory));
    CHECK(memory.total.reserved < 256);
    fixture_close(world);
}
