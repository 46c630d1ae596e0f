/* Packing entities, and unpacking them in another world. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

static tape pack_of(keel_world *world, const keel_entity *entities, size_t count,
                    const keel_type *const *types)
{
    tape pack = {0};
    CHECK_OK(
        keel_entity_pack(world, &(keel_pack_desc){0, entities, count, types}, tape_write, &pack));
    return pack;
}

static keel_status unpack(keel_ctx *ctx, const tape *pack, const keel_unpack_desc *desc,
                          keel_unpacked *made)
{
    return keel_entity_unpack(ctx, pack->bytes.items, pack->bytes.count, desc, made);
}

static keel_entity to_user(void *user, keel_entity outside)
{
    return outside.bits ? *(const keel_entity *)user : KEEL_NO_ENTITY;
}

TEST(unpacked_entities_come_in_order_with_their_fields_remapped)
{
    note_keeper notes = {0};
    keel_world *source = scene_create_bare(NULL, &notes);
    keel_entity outsider = scene_spawn(source, 0);
    keel_entity sent[3] = {[2] = scene_spawn(source, 1)};
    sent[1] = KEEL_SPAWN(source, KEEL_VALUE(Sprite, 3));
    sent[0] = scene_spawn(source, 5);
    KEEL_GET_MUTABLE(source, sent[0], Life)->rival = sent[1];
    KEEL_GET_MUTABLE(source, sent[2], Life)->rival = outsider;
    note_add(source, sent[2], &notes, "words");
    KEEL_SET(source, sent[2], Asleep);
    tape pack = pack_of(source, sent, 3, NULL);

    scene target = scene_create(NULL, &notes, 6);
    keel_entity_despawn(target.world, scene_spawn(target.world, 1));
    size_t count = keel_entity_count(target.world);
    size_t members[2];
    CHECK_OK(keel_group_count(target.world, KEEL_GROUP(Place, Motion), &members[0]));
    keel_unpacked made;
    REQUIRE(unpack(target.world, &pack, NULL, &made) == KEEL_OK && made.count == 3);
    CHECK_EQUAL(keel_entity_count(target.world), count + 3);
    CHECK_OK(keel_group_count(target.world, KEEL_GROUP(Place, Motion), &members[1]));
    CHECK_EQUAL(members[1], members[0] + 2);
    CHECK_TEXT(KEEL_GET(target.world, made.entities[0], Life)->name, "n5");
    CHECK_EQUAL(KEEL_GET(target.world, made.entities[0], Blob)->bytes[5], 5);
    CHECK_EQUAL(KEEL_GET(target.world, made.entities[0], Life)->rival.bits, made.entities[1].bits);
    CHECK_EQUAL(KEEL_GET(target.world, made.entities[2], Life)->rival.bits, 0);
    CHECK_TEXT(KEEL_GET(target.world, made.entities[2], Note)->text, "words");
    CHECK(KEEL_HAS(target.world, made.entities[2], Asleep));
    CHECK(!KEEL_HAS(target.world, made.entities[1], Sprite));

    keel_entity local = made.entities[0];
    CHECK_OK(
        unpack(target.world, &pack, &(keel_unpack_desc){.remap = to_user, .user = &local}, &made));
    CHECK_EQUAL(KEEL_GET(target.world, made.entities[2], Life)->rival.bits, local.bits);
    CHECK_OK(keel_entity_despawn(target.world, made.entities[2]));
    CHECK(!KEEL_HAS(target.world, made.entities[2], Note));
    tape_release(&pack);
    keel_world_destroy(source);
    keel_world_destroy(target.world);
    CHECK_EQUAL(notes.alive, 0);
}

TEST(a_pack_may_have_chosen_types_or_no_entities)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity entity = scene_spawn(world, 5);
    KEEL_SET(world, entity, Note);
    tape pack = pack_of(world, &entity, 1, KEEL_TYPES(Place, Asleep, Blob, Place));
    keel_unpacked made;
    CHECK_OK(unpack(world, &pack, NULL, &made));
    CHECK(KEEL_HAS(world, made.entities[0], Place) && KEEL_HAS(world, made.entities[0], Blob));
    CHECK(!KEEL_HAS(world, made.entities[0], Life));
    tape_release(&pack);
    pack = pack_of(world, NULL, 0, NULL);
    CHECK_OK(unpack(world, &pack, NULL, &made));
    CHECK_EQUAL(made.count, 0);
    tape_release(&pack);
    keel_world_destroy(world);
}

TEST(a_pack_keeps_the_links_between_its_own_entities)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity all[7];
    CHECK_OK(keel_entity_spawn_many(world, 7, NULL, 0, all));
    const int parents[] = {0, 0, 1, 1, 1, 3, 1};
    for (int i = 1; i < 7; i++)
        CHECK_OK(keel_entity_attach(world, all[i], all[parents[i]]));
    tape pack = pack_of(world, (keel_entity[]){all[4], all[1], all[2], all[5]}, 4, NULL);
    keel_unpacked made;
    REQUIRE(unpack(world, &pack, NULL, &made) == KEEL_OK);
    const keel_entity *e = made.entities;
    const keel_node expected[] = {{.parent = e[1], .previous_sibling = e[2]},
                                  {.first_child = e[2], .last_child = e[0]},
                                  {.parent = e[1], .next_sibling = e[0]},
                                  {.parent = KEEL_NO_ENTITY}};
    for (int i = 0; i < 4; i++)
        CHECK(memcmp(KEEL_GET(world, e[i], keel_node), &expected[i], sizeof *expected) == 0);
    CHECK_OK(keel_entity_despawn_tree(world, e[1]));
    CHECK_EQUAL(keel_entity_count(world), 8);
    tape_release(&pack);
    keel_world_destroy(world);
}

/* Sends every entity away and takes it back, as an exchange between processes would. */
static void migrate(keel_ctx *ctx)
{
    tape *pack = keel_ctx_user(ctx);
    pack->bytes.count = 0;
    keel_column lives = keel_storage_column(ctx, KEEL_TYPE(Life));
    keel_entity_pack(ctx, &(keel_pack_desc){0, lives.entities, lives.count, NULL}, tape_write,
                     pack);
    for (size_t row = lives.count; row-- > 0;)
        keel_entity_despawn(ctx, lives.entities[row]);
    unpack(ctx, pack, NULL, NULL);
}

TEST(an_exclusive_system_packs_and_unpacks_with_no_allocation_once_warm)
{
    test_allocator counter;
    test_allocator_init(&counter);
    keel_world *world =
        keel_world_create(&(keel_world_desc){.allocator = &counter.allocator, .threads = 1});
    for (uint64_t i = 0; i < 50; i++)
        scene_spawn(world, i);
    tape pack = {0};
    CHECK_FAILS(KEEL_RUN(world, migrate, .user = &pack, .uses = KEEL_USES(KEEL_READS(Life))),
                KEEL_ERROR_ACCESS, "pack entities");
    scene run = {world, keel_workload_create(world, "exchange")};
    KEEL_SYSTEM(run.frame, migrate, .user = &pack, .exclusive = true);
    CHECK_OK(scene_run(run, 2));
    long calls = counter.calls;
    CHECK_OK(scene_run(run, 3));
    CHECK_EQUAL(counter.calls, calls);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Blob)).count, 10);
    tape_release(&pack);
    keel_world_destroy(world);
}

TEST(a_damaged_pack_spawns_nothing_or_sound_entities)
{
    note_keeper notes = {0};
    scene run = scene_create(NULL, &notes, 4);
    keel_column lives = keel_storage_column(run.world, KEEL_TYPE(Life));
    tape pack = pack_of(run.world, lives.entities, lives.count, NULL);
    tape contents = tape_open(&pack);
    keel_world *world = scene_create_bare(NULL, &notes);
    for (size_t i = 0; i < contents.bytes.count; i++) {
        contents.bytes.items[i]++;
        tape wrong = tape_seal(KEEL_STREAM_PACK, contents.bytes.items, contents.bytes.count);
        keel_unpacked made = {0};
        unpack(world, &wrong, NULL, &made);
        for (size_t k = 0; k < made.count; k++)
            keel_entity_despawn_tree(world, made.entities[k]);
        REQUIRE(keel_entity_count(world) == 0);
        contents.bytes.items[i]--;
        tape_release(&wrong);
    }
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(keel_node)).count, 0);
    CHECK_FAILS(keel_entity_unpack(world, pack.bytes.items, pack.bytes.count - 1, NULL, NULL),
                KEEL_ERROR_FORMAT, "truncated");
    CHECK_FAILS(tape_load(&pack, world, NULL), KEEL_ERROR_FORMAT, "not a saved Keel world");
    tape_write(&pack, "more", 4);
    CHECK_FAILS(unpack(world, &pack, NULL, NULL), KEEL_ERROR_FORMAT, "4 bytes follow");
    CHECK_EQUAL(keel_entity_count(world), 0);
    tape_release(&pack);
    tape_release(&contents);
    keel_world_destroy(world);
    keel_world_destroy(run.world);
    CHECK_EQUAL(notes.alive, 0);
}

static keel_status try_pack(keel_world *world, keel_entity a, keel_entity b,
                            const keel_type *const *types)
{
    tape pack = {0};
    keel_status status = keel_entity_pack(
        world, &(keel_pack_desc){0, (keel_entity[]){a, b}, 2, types}, tape_write, &pack);
    CHECK_EQUAL(pack.bytes.count, 0);
    tape_release(&pack);
    return status;
}

TEST(packing_refuses_what_it_cannot_send_before_it_writes)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity a = scene_spawn(world, 1);
    keel_entity b = KEEL_SPAWN(world, KEEL_VALUE(Note));
    CHECK_FAILS(try_pack(world, a, a, NULL), KEEL_ERROR_ARGUMENT, "twice");
    CHECK_FAILS(try_pack(world, a, KEEL_NO_ENTITY, NULL), KEEL_ERROR_ENTITY, "null");
    CHECK_FAILS(try_pack(world, a, b, NULL), KEEL_ERROR_TYPE, "Note");
    CHECK_FAILS(try_pack(world, a, b, KEEL_TYPES(Weather)), KEEL_ERROR_TYPE, "Weather");
    CHECK_FAILS(try_pack(world, a, b, KEEL_TYPES(Sprite)), KEEL_ERROR_TYPE, "Sprite");
    CHECK_FAILS(try_pack(NULL, a, b, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_entity_pack(world, NULL, tape_write, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_entity_unpack(world, NULL, 1, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_entity_unpack(world, NULL, 0, NULL, NULL), KEEL_ERROR_FORMAT, "truncated");

    KEEL_GET_MUTABLE(world, a, Life)->rival = b;
    tape pack = pack_of(world, &a, 1, NULL);
    KEEL_EACH(world, Living, l)
        CHECK_FAILS(unpack(world, &pack, NULL, NULL), KEEL_ERROR_BUSY, "inside a loop");
    keel_entity pending = KEEL_COMMAND_SPAWN(world);
    CHECK_FAILS(unpack(world, &pack, &(keel_unpack_desc){.remap = to_user, .user = &pending}, NULL),
                KEEL_ERROR_ARGUMENT, "pending");
    CHECK_EQUAL(keel_entity_count(world), 2);
    tape_release(&pack);
    keel_world_destroy(world);
}
