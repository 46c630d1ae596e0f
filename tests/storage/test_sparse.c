/* Storages whose rows are thinly spread, which keep a hash map in place of pages. */
#include "tests/world/fixture.h"
#include "world/state.h"

#include <keel/keel.h>
#include <stdio.h>

static bool is_hashed(keel_world *world, const keel_type *type)
{
    const keel_storage *storage = keel_state_find(world->state, type);
    return storage && keel_storage_is_hashed(storage);
}

TEST(entities_spread_over_many_types_take_tens_of_megabytes)
{
    enum {
        TYPES = 2000,
        ENTITIES = 200000
    };
    static const keel_type *types[TYPES];
    static keel_entity entities[ENTITIES];
    keel_world *world = fixture_open(1);
    for (int i = 0; i < TYPES; i++) {
        char name[32];
        snprintf(name, sizeof name, "Spread%d", i);
        types[i] = keel_type_register(KEEL_DESC(keel_type, .name = name, .size = sizeof(int)));
    }
    for (int i = 0; i < ENTITIES; i++)
        entities[i] = keel_entity_spawn(world, &(keel_value){types[i % TYPES], &i}, 1);
    CHECK(fixture_memory.bytes < 16 << 20);
    int right = 0;
    for (int i = 0; i < ENTITIES; i++) {
        const int *value = keel_component_get(world, entities[i], types[i % TYPES]);
        right += value && *value == i &&
                 !keel_component_has(world, entities[i], types[(i + 1) % TYPES]) &&
                 keel_entity_despawn(world, entities[i]) == KEEL_OK;
    }
    CHECK_EQUAL(right, ENTITIES);
    CHECK_OK(keel_state_validate(world->state));
    fixture_close(world);
}

enum {
    CROWD = 12 * KEEL_PAGE_ROWS
};

static keel_entity crowd[CROWD];

TEST(a_storage_takes_the_form_that_suits_its_rows_and_survives_each_failure_on_the_way)
{
    const keel_type *apple = KEEL_TYPE(Apple);
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_entity_spawn_many(world, CROWD, NULL, 0, crowd));
    for (int i = 0; i < 400; i++) {
        keel_status status = KEEL_ERROR_MEMORY;
        for (long successes = 0; status == KEEL_ERROR_MEMORY; successes++) {
            test_allocator_fail(&fixture_memory, successes, true);
            status = KEEL_SET(world, crowd[i * 1031 % CROWD], Apple, i);
            test_allocator_fail(&fixture_memory, -1, false);
            CHECK_EQUAL(keel_ctx_status(world), status);
            CHECK_OK(keel_state_validate(world->state));
        }
        CHECK_EQUAL(is_hashed(world, apple), i >= 2 && i < 128);
    }
    for (int i = 20; i < 400; i++)
        CHECK_OK(KEEL_DELETE(world, crowd[i * 1031 % CROWD], Apple));
    CHECK(!is_hashed(world, apple));
    CHECK_OK(keel_storage_shrink(world, apple));
    CHECK(is_hashed(world, apple));
    for (int i = 0; i < 20; i++)
        CHECK_EQUAL(VALUE_OF(world, crowd[i * 1031 % CROWD], Apple), i);
    fixture_close(world);
}

/* ---- Two worlds, of which one always has pages ---- */

KEEL_KIND(Grower, KEEL_REQUIRED(Apple));
KEEL_VIEW(Orchard, KEEL_READ(Berry, berry), KEEL_WRITE(Apple, apple));
KEEL_VIEW(Bare, KEEL_READ(Berry, berry), KEEL_WITHOUT(Apple));

static void ripen(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Orchard, orchard, i)
        orchard.apple[i] += 1;
}

static int ascending(void *user, const void *a, const void *b)
{
    (void)user;
    return *(const Apple *)a % 7 - *(const Apple *)b % 7;
}

static uint64_t observe(keel_world *world)
{
    uint64_t digest = keel_view_count(world, KEEL_VIEW_OF(Bare));
    KEEL_EACH_ROW(world, Orchard, orchard, i)
        digest = digest * 31 + orchard.entities[i].bits + (uint64_t)orchard.apple[i];
    KEEL_EACH_MATCH(world, KEEL_QUERY(Grower), grower)
        digest = digest * 31 + grower.bits;
    for (keel_entity at = KEEL_NO_ENTITY;
         (at = keel_query_next(world, KEEL_QUERY(Grower), at)).bits;)
        digest = digest * 31 + at.bits;
    return digest;
}

static void change(keel_world *world, keel_snapshot *snapshot, uint64_t draw)
{
    keel_entity entity = crowd[(draw >> 8) % 97 * 127 % CROWD];
    keel_column apples = keel_storage_column(world, KEEL_TYPE(Apple));
    keel_entity grower = apples.count ? apples.entities[(draw >> 8) % apples.count] : entity;
    switch (draw % 16) {
    case 0:
        KEEL_DELETE(world, grower, Apple);
        break;
    case 1:
        keel_entity_despawn(world, grower);
        break;
    case 2:
        keel_command_despawn(world, grower);
        KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Apple, 5), KEEL_VALUE(Berry, 5));
        KEEL_COMMAND_SET(world, entity, Apple, 9);
        CHECK_OK(keel_world_flush(world));
        break;
    case 3:
        keel_entity_attach(world, entity, grower);
        break;
    case 4:
        CHECK_OK(keel_snapshot_take(snapshot, world));
        break;
    case 5:
        CHECK_OK(keel_snapshot_restore(snapshot, world));
        break;
    case 6:
        CHECK_OK(KEEL_RUN(world, ripen, .split = KEEL_VIEW_OF(Orchard), .by_depth = draw & 16));
        break;
    case 7:
        CHECK_OK(keel_entity_spawn_many(world, 2, &KEEL_VALUE(Apple), 1, NULL));
        break;
    default:
        KEEL_SET(world, entity, Apple, (Apple)(draw >> 56));
        KEEL_SET(world, crowd[(draw >> 16) % CROWD], Berry, 1);
        KEEL_SET(world, grower, Berry, 2);
    }
    keel_ctx_status(world);
}

TEST(no_result_depends_on_the_form_of_a_storage)
{
    enum {
        PLAIN,
        TRACKED,
        SORTED,
        GROUPED,
        ARRANGED,
        VARIANTS
    };
    for (int variant = PLAIN; variant < VARIANTS; variant++) {
        keel_world *worlds[2];
        keel_snapshot *snapshots[2];
        for (int i = 0; i < 2; i++) {
            keel_world *world = worlds[i] = keel_world_create(
                KEEL_DESC(keel_world_desc, .threads = 1, .auto_group = variant == ARRANGED));
            CHECK_OK(keel_entity_spawn_many(world, CROWD, NULL, 0, crowd));
            const keel_type *types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(keel_node)};
            for (size_t k = 0; k < COUNT_OF(types); k++) {
                keel_storage *storage;
                CHECK_OK(keel_state_storage(world->state, types[k], &storage));
                CHECK_OK(i ? keel_storage_require_pages(storage) : KEEL_OK);
            }
            for (int k = 0; k < 150; k++)
                KEEL_SET(world, crowd[k * 37 % 1000], Berry, 3);
            if (variant == TRACKED)
                CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
            if (variant == GROUPED)
                CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
            snapshots[i] = keel_snapshot_create(NULL);
            CHECK_OK(keel_snapshot_take(snapshots[i], world));
        }
        int hashed_steps = 0;
        for (uint64_t step = 0, seed = (uint64_t)variant; step < 400; step++) {
            uint64_t draw = test_random(&seed), hashes[2];
            for (int i = 0; i < 2; i++) {
                change(worlds[i], snapshots[i], draw);
                if (variant == SORTED && step % 10 == 0)
                    CHECK_OK(keel_storage_sort(worlds[i], KEEL_TYPE(Apple), ascending, NULL));
                CHECK_OK(keel_world_hash(worlds[i], &hashes[i]));
            }
            if (step % 50 == 0)
                CHECK_OK(keel_world_trim(worlds[0]));
            REQUIRE(hashes[0] == hashes[1] && observe(worlds[0]) == observe(worlds[1]));
            REQUIRE(keel_state_validate(worlds[0]->state) == KEEL_OK);
            REQUIRE(!is_hashed(worlds[1], KEEL_TYPE(Apple)));
            hashed_steps += is_hashed(worlds[0], KEEL_TYPE(Apple));
        }
        CHECK(hashed_steps > 100);
        for (int i = 0; i < 2; i++) {
            keel_snapshot_destroy(snapshots[i]);
            CHECK_OK(keel_world_destroy(worlds[i]));
        }
    }
}

TEST(a_thin_storage_that_comes_to_be_arranged_gets_pages_and_keeps_them)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_entity_spawn_many(world, CROWD, NULL, 0, crowd));
    for (int i = 0; i < CROWD; i += 500)
        KEEL_SET(world, crowd[i], Apple, i);
    keel_storage *apples = keel_state_find(world->state, KEEL_TYPE(Apple));
    CHECK(keel_storage_is_hashed(apples));
    world->state->archetypes = keel_archetypes_create(&world->state->allocator);
    CHECK_OK(keel_archetypes_add_type(world->state->archetypes, apples));
    CHECK_OK(keel_archetypes_arrange(world->state->archetypes, KEEL_ARRANGE_ALL, NULL));
    CHECK_OK(keel_world_trim(world));
    CHECK(!keel_storage_is_hashed(apples));
    CHECK_OK(keel_state_validate(world->state));
    CHECK_EQUAL(VALUE_OF(world, crowd[5000], Apple), 5000);
    fixture_close(world);
}
