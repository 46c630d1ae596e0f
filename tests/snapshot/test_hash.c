/* Hashes and differences of worlds. */
#include "tests/snapshot/scene.h"
#include "tests/support/test.h"

typedef struct {
    int *pointer;
} Opaque;
KEEL_COMPONENT(Opaque);

static keel_entity add_life(keel_world *world, int junk)
{
    Life life;
    memset(&life, junk, sizeof life);
    life.angry = true;
    life.stamina = 2.5;
    memset(life.points, 0, sizeof life.points);
    memcpy(life.name, "ab", 3);
    life.rival = KEEL_NO_ENTITY;
    return KEEL_SPAWN(world, KEEL_VALUE_AT(Life, &life));
}

static keel_difference diff(keel_world *a, keel_world *b)
{
    keel_difference found = {0};
    CHECK_OK(keel_world_diff(a, b, &found));
    CHECK_EQUAL(found.kind == KEEL_DIFFERENCE_NONE, hash_of(a) == hash_of(b));
    return found;
}

TEST(padding_row_order_unused_storages_and_local_types_do_not_count)
{
    keel_world *a = scene_create_bare(NULL, NULL);
    keel_world *b = keel_world_create(NULL);
    keel_entity first = add_life(a, 0);
    keel_entity second = add_life(a, 0);
    add_life(b, 0x55);
    add_life(b, 0x77);
    KEEL_SET(a, first, Place, 1, 2);
    KEEL_SET(a, second, Place, 3, 4);
    KEEL_SET(b, second, Place, 3, 4);
    KEEL_SET(b, first, Place, 1, 2);
    KEEL_SET(b, first, Sprite, 9);
    CHECK_OK(keel_storage_reserve(b, KEEL_TYPE(Opaque), 4));
    CHECK_EQUAL(diff(a, b).kind, KEEL_DIFFERENCE_NONE);
    keel_world_destroy(a);
    keel_world_destroy(b);
}

TEST(values_that_trade_entities_or_fields_change_the_hash)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity a = KEEL_SPAWN(world, KEEL_VALUE(Place, 1, 2));
    keel_entity b = KEEL_SPAWN(world, KEEL_VALUE(Place, 3, 4));
    uint64_t before = hash_of(world);
    KEEL_SET(world, a, Place, 3, 4);
    KEEL_SET(world, b, Place, 1, 2);
    CHECK(hash_of(world) != before);
    KEEL_SET(world, a, Place, 2, 1);
    KEEL_SET(world, b, Place, 3, 4);
    CHECK(hash_of(world) != before);
    KEEL_SET(world, a, Place, 1, 2);
    CHECK_EQUAL(hash_of(world), before);
    keel_world_destroy(world);
}

TEST(a_hash_per_type_shows_which_type_changed)
{
    scene run = scene_create(NULL, NULL, 4);
    const keel_type *types[] = {KEEL_TYPE(Place), KEEL_TYPE(Note), KEEL_TYPE(Opaque)};
    uint64_t before[3];
    uint64_t after[3];
    for (int i = 0; i < 3; i++)
        CHECK_OK(keel_storage_hash(run.world, types[i], &before[i]));
    note_add(run.world, keel_storage_column(run.world, types[1]).entities[0], NULL, "other words");
    for (int i = 0; i < 3; i++) {
        CHECK_OK(keel_storage_hash(run.world, types[i], &after[i]));
        CHECK_EQUAL(before[i] != after[i], i == 1);
    }
    CHECK_EQUAL(after[2], 0);
    keel_world_destroy(run.world);
}

TEST(values_and_layouts_have_hashes_of_their_own)
{
    keel_world *a = keel_world_create(NULL);
    keel_world *b = keel_world_create(NULL);
    uint64_t hashes[4];
    CHECK_OK(keel_value_hash(a, KEEL_VALUE(Place, 1, 2), &hashes[0]));
    CHECK_OK(keel_value_hash(b, KEEL_VALUE(Place, 1, 2), &hashes[1]));
    CHECK_OK(keel_value_hash(b, KEEL_VALUE(Motion, 1, 2), &hashes[2]));
    CHECK_OK(keel_value_hash(b, KEEL_VALUE(Asleep), &hashes[3]));
    CHECK(hashes[0] == hashes[1] && hashes[1] != hashes[2] && hashes[2] != hashes[3]);

    KEEL_SPAWN(a, KEEL_VALUE(Place), KEEL_VALUE(Motion), KEEL_VALUE(Sprite));
    KEEL_SPAWN(b, KEEL_VALUE(Motion), KEEL_VALUE(Place));
    CHECK_OK(keel_world_hash_layouts(a, &hashes[0]));
    CHECK_OK(keel_world_hash_layouts(b, &hashes[1]));
    CHECK_OK(keel_type_hash(KEEL_TYPE(Place), &hashes[2]));
    CHECK_OK(keel_type_hash(KEEL_TYPE(Motion), &hashes[3]));
    CHECK(hashes[0] == hashes[1] && hashes[0] == hashes[2] + hashes[3] && hashes[2] != hashes[3]);
    keel_world_destroy(a);
    keel_world_destroy(b);
}

TEST(a_type_that_says_nothing_of_its_bytes_is_refused_by_name)
{
    keel_world *world = keel_world_create(NULL);
    KEEL_SPAWN(world, KEEL_VALUE(Opaque, NULL));
    uint64_t hash;
    keel_difference found;
    CHECK_FAILS(keel_world_hash(world, &hash), KEEL_ERROR_TYPE, "Opaque");
    CHECK_FAILS(keel_storage_hash(world, KEEL_TYPE(Opaque), &hash), KEEL_ERROR_TYPE, "Opaque");
    CHECK_FAILS(keel_value_hash(world, KEEL_VALUE(Opaque, NULL), &hash), KEEL_ERROR_TYPE, "Opaque");
    CHECK_FAILS(keel_world_diff(world, world, &found), KEEL_ERROR_TYPE, "Opaque");
    keel_world_destroy(world);
}

TEST(a_diff_names_the_first_entity_type_and_field)
{
    keel_world *a = scene_create_bare(NULL, NULL);
    keel_entity entities[3];
    for (int i = 0; i < 3; i++)
        entities[i] = scene_spawn(a, 5);
    note_add(a, entities[2], NULL, "one");
    keel_world *b = keel_world_clone(a, NULL);
    REQUIRE(b);

    KEEL_SPAWN(b);
    CHECK_TEXT(diff(a, b).text, "entity 4 (generation 1) is alive only in the second world");
    note_add(b, entities[2], NULL, "two");
    CHECK_TEXT(diff(a, b).text, "Note of entity 3 (generation 1) differs");
    KEEL_GET_MUTABLE(b, entities[2], Blob)->bytes[0]++;
    CHECK_TEXT(diff(a, b).text, "Blob of entity 3 (generation 1) differs");
    KEEL_GET_MUTABLE(b, entities[1], Place)->y = -0.0F;
    CHECK_TEXT(diff(a, b).text, "Place.y of entity 2 (generation 1) is 0.5 (0x3f000000) in the "
                                "first world and -0 (0x80000000) in the second");

    KEEL_GET_MUTABLE(b, entities[1], Life)->rival = entities[0];
    CHECK_CONTAINS(diff(a, b).text, "is null in the first world and entity 1 (generation 1)");
    KEEL_GET_MUTABLE(b, entities[1], Life)->points[1] = -300;
    keel_difference found = diff(a, b);
    CHECK_EQUAL(found.kind, KEEL_DIFFERENCE_VALUE);
    CHECK_EQUAL(found.entity.bits, entities[1].bits);
    CHECK_TEXT(found.type->name, "Life");
    CHECK_TEXT(found.field->name, "points");
    CHECK_EQUAL(found.element, 1);
    CHECK_CONTAINS(found.text, "Life.points[1] of entity 2 (generation 1) is 2 in the first world "
                               "and -300");
    KEEL_GET_MUTABLE(b, entities[1], Life)->stamina = 0.125;
    CHECK_CONTAINS(diff(a, b).text, "and 0.125 (0x3fc0000000000000)");

    KEEL_SET(a, entities[0], Asleep);
    CHECK_TEXT(diff(a, b).text, "Asleep of entity 1 (generation 1) is only in the first world");
    KEEL_SET_UNIQUE(b, Weather);
    CHECK_TEXT(diff(a, b).text, "Weather is only in the second world");
    keel_world_destroy(a);
    keel_world_destroy(b);
}

static void hash_inside(keel_ctx *ctx)
{
    keel_world_hash(ctx, keel_ctx_user(ctx));
}

TEST(only_an_exclusive_system_may_hash)
{
    scene run = scene_create(NULL, NULL, 2);
    uint64_t hash = 0;
    CHECK_FAILS(KEEL_RUN(run.world, hash_inside, .user = &hash), KEEL_ERROR_ACCESS, "exclusive");
    CHECK_OK(KEEL_RUN(run.world, hash_inside, .user = &hash, .exclusive = true));
    CHECK_EQUAL(hash, hash_of(run.world));
    keel_world_destroy(run.world);
}

TEST(hashing_refuses_null_arguments)
{
    keel_world *world = keel_world_create(NULL);
    uint64_t hash;
    CHECK_FAILS(keel_world_hash(NULL, &hash), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_hash(world, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_storage_hash(world, NULL, &hash), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_value_hash(world, KEEL_VALUE(Place), &hash), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_value_hash(world, (keel_value){0}, &hash), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_type_hash(NULL, &hash), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_type_hash(KEEL_TYPE(Place), NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_diff(world, NULL, &(keel_difference){0}), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_diff(world, world, NULL), KEEL_ERROR_ARGUMENT, "null");
    keel_world_destroy(world);
}
