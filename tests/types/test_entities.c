/* Handles, and the lives of entities. */
#include "tests/world/fixture.h"
#include "world/state.h"

TEST(a_stale_handle_never_reaches_its_successor)
{
    keel_world *world = fixture_open(1);
    keel_entity old = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK_OK(keel_entity_despawn(world, old));
    CHECK_FAILS(keel_entity_despawn(world, old), KEEL_ERROR_ENTITY, "dead");
    keel_entity heir = KEEL_SPAWN(world, KEEL_VALUE(Apple, 2));
    CHECK_EQUAL((uint32_t)heir.bits, (uint32_t)old.bits);
    const keel_entity strangers[] = {
        old,          KEEL_NO_ENTITY, {heir.bits + 1}, {heir.bits + (1ULL << 32)},
        {1ULL << 32}, {INT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        keel_entity stranger = strangers[i];
        Apple taken = 0;
        Apples chunk;
        CHECK(!keel_entity_is_alive(world, stranger) && !KEEL_HAS(world, stranger, Apple));
        CHECK(!KEEL_GET(world, stranger, Apple) && !KEEL_GET_MUTABLE(world, stranger, Apple));
        CHECK(!KEEL_LOOKUP(world, Apples, stranger, &chunk));
        CHECK_EQUAL(KEEL_SET(world, stranger, Apple, 3), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(KEEL_REMOVE(world, stranger, Apple, &taken), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(KEEL_DELETE(world, stranger, Apple), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(keel_entity_strip(world, stranger), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(keel_entity_despawn(world, stranger), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(keel_entity_despawn_tree(world, stranger), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(keel_entity_attach(world, stranger, heir), KEEL_ERROR_ENTITY);
        CHECK_EQUAL(STATUS_OF(keel_entity_clone(world, stranger).bits), KEEL_ERROR_ENTITY);
    }
    CHECK_EQUAL(VALUE_OF(world, heir, Apple), 2);
    CHECK_EQUAL(keel_entity_count(world), 1);
    CHECK_OK(keel_ctx_status(world));
    fixture_close(world);
}

TEST(a_slot_that_runs_out_of_generations_is_retired)
{
    keel_world *world = fixture_open(1);
    keel_entity first = KEEL_SPAWN(world);
    CHECK_OK(keel_entity_despawn(world, first));
    uint32_t index = keel_entity_index(first);
    world->state->entities.slots.items[index].generation = KEEL_LAST_GENERATION - 1;
    keel_entity last = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK(keel_entity_index(last) == index && !keel_entity_is_pending(last));
    CHECK_EQUAL(VALUE_OF(world, last, Apple), 1);
    CHECK_OK(keel_entity_despawn(world, last));
    for (int i = 0; i < 3; i++)
        CHECK(keel_entity_index(KEEL_SPAWN(world)) != index);
    CHECK(!keel_entity_is_alive(world, first) && !keel_entity_is_alive(world, last));
    CHECK_EQUAL(keel_entity_count(world), 3);
    fixture_close(world);
}

TEST(a_bulk_spawn_reuses_free_slots_and_fills_its_columns)
{
    enum {
        OLD = 3000,
        NEW = 2500
    };
    static keel_entity old[OLD];
    static keel_entity created[NEW];
    static Berry berries[NEW];
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, OLD, old);
    for (size_t i = 0; i < OLD; i += 2)
        keel_entity_despawn(world, old[i]);
    for (int32_t i = 0; i < NEW; i++)
        berries[i] = i;
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Cherry, 9)));
    const keel_value columns[] = {KEEL_VALUE_AT(Berry, berries), KEEL_VALUE(Cherry),
                                  KEEL_VALUE(Frozen)};
    CHECK_OK(keel_entity_spawn_many(world, NEW, columns, COUNT_OF(columns), created));
    int reused = 0;
    int wrong = 0;
    for (int32_t i = 0; i < NEW; i++) {
        reused += keel_entity_index(created[i]) <= OLD;
        wrong += VALUE_OF(world, created[i], Berry) != i ||
                 VALUE_OF(world, created[i], Cherry) != 9 || !KEEL_HAS(world, created[i], Frozen) ||
                 KEEL_HAS(world, created[i], Apple);
    }
    CHECK_EQUAL(reused, OLD / 2);
    CHECK_EQUAL(wrong, 0);
    CHECK_OK(keel_entity_spawn_many(world, 0, columns, 1, NULL));
    CHECK_OK(keel_entity_spawn_many(world, 2, NULL, 0, NULL));
    CHECK_EQUAL(keel_entity_count(world), OLD / 2 + NEW + 2);
    fixture_close(world);
}

TEST(a_bad_spawn_uses_up_no_entity)
{
    keel_world *world = fixture_open(1);
    keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(Apple, 1), KEEL_VALUE(Apple, 2)).bits,
                     KEEL_ERROR_ARGUMENT, "'Apple'");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Weather)).bits,
                     KEEL_ERROR_TYPE, "'Weather'");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(Hit)).bits, KEEL_ERROR_TYPE, "'Hit'");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(keel_node)).bits, KEEL_ERROR_TYPE, "'keel_node'");
    CHECK_NULL_FAILS(keel_entity_spawn(world, NULL, 1).bits, KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_entity_spawn(world, &(keel_value){0}, 1).bits, KEEL_ERROR_ARGUMENT,
                     "null");
    CHECK_FAILS(keel_entity_spawn_many(world, KEEL_MAX_ENTITIES, NULL, 0, NULL), KEEL_ERROR_LIMIT,
                "limit");
    CHECK_FAILS(keel_entity_spawn_many(world, SIZE_MAX, NULL, 0, NULL), KEEL_ERROR_LIMIT, "limit");
    CHECK_EQUAL(KEEL_SPAWN(world).bits, first.bits + 1);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Apple)).count, 1);
    fixture_close(world);
}

TEST(a_despawn_finds_its_components_among_hundreds_of_storages)
{
    enum {
        TYPES = 600
    };
    keel_world *world = fixture_open(1);
    const keel_type *types[TYPES] = {0};
    keel_entity owners[7];
    CHECK_OK(keel_entity_spawn_many(world, COUNT_OF(owners), NULL, 0, owners));
    for (int32_t i = 0; i < TYPES; i++) {
        const char name[] = {'W', (char)('a' + i / 26), (char)('a' + i % 26), 0};
        types[i] = keel_type_register(&(keel_type){.name = name, .size = 4});
        CHECK_OK(keel_component_set(world, owners[i % 7], (keel_value){types[i], &i}));
    }
    CHECK_OK(keel_entity_despawn(world, owners[2]));
    CHECK_OK(keel_entity_strip(world, owners[5]));
    CHECK(keel_entity_is_alive(world, owners[5]));
    for (int32_t i = 0; i < TYPES; i++)
        CHECK_EQUAL(keel_storage_column(world, types[i]).count, i % 7 != 2 && i % 7 != 5);
    fixture_close(world);
}

TEST(a_clone_has_equal_components_and_no_links)
{
    keel_world *world = fixture_open(1);
    keel_entity parent = KEEL_SPAWN(world);
    keel_entity model =
        KEEL_SPAWN(world, KEEL_VALUE(Apple, 4), KEEL_VALUE(Frozen), KEEL_VALUE(Link, parent));
    CHECK_OK(keel_entity_attach(world, model, parent));
    /* Enough for the storages to grow under the value that is being copied. */
    for (int i = 0; i < 100; i++) {
        keel_entity clone = keel_entity_clone(world, model);
        REQUIRE(clone.bits && clone.bits != model.bits);
        CHECK(VALUE_OF(world, clone, Apple) == 4 && KEEL_HAS(world, clone, Frozen));
        CHECK_EQUAL(KEEL_GET(world, clone, Link)->target.bits, parent.bits);
        CHECK(!KEEL_HAS(world, clone, keel_node));
    }
    fixture_close(world);
}

TEST(a_move_to_another_world_rewrites_entity_fields)
{
    keel_world *world = fixture_open(1);
    keel_world *other = keel_world_create(NULL);
    fixture_spawn_apples(other, 5, NULL);
    keel_entity vain = KEEL_SPAWN(world, KEEL_VALUE(Apple, 8));
    keel_entity fan = KEEL_SPAWN(world, KEEL_VALUE(Link, vain));
    CHECK_OK(KEEL_SET(world, vain, Link, vain));
    CHECK_NULL_FAILS(keel_entity_move(world, vain, world).bits, KEEL_ERROR_ARGUMENT,
                     "another world");
    CHECK_NULL_FAILS(keel_entity_move(world, vain, NULL).bits, KEEL_ERROR_ARGUMENT, "null");
    keel_entity new_fan = keel_entity_move(world, fan, other);
    keel_entity new_vain = keel_entity_move(world, vain, other);
    REQUIRE(new_fan.bits && new_vain.bits);
    CHECK_EQUAL(keel_entity_count(world), 0);
    CHECK_EQUAL(VALUE_OF(other, new_vain, Apple), 8);
    CHECK_EQUAL(KEEL_GET(other, new_vain, Link)->target.bits, new_vain.bits);
    CHECK_EQUAL(KEEL_GET(other, new_fan, Link)->target.bits, 0);
    CHECK_OK(keel_world_destroy(other));
    fixture_close(world);
}
