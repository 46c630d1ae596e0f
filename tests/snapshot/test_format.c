/* Reading worlds: in other programs, from other releases, and from damaged data. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

/* A process has one type of each name, so a test saves one of these and renames it in the bytes. */
typedef struct {
    int32_t a;
    double b;
    char text[3];
    uint8_t list[2];
} ShapeOld;
typedef struct {
    uint8_t list[3];
    float added;
    char text[6];
    double b;
    int32_t a;
} ShapeNew;
typedef struct {
    int32_t a;
} ShapeCut;
typedef struct {
    int16_t a;
} ShapeLow;
typedef ShapeCut ShapeOne;
KEEL_COMPONENT(ShapeOld, a, b, text, list);
KEEL_COMPONENT(ShapeNew, list, added, text, b, a);
KEEL_COMPONENT(ShapeCut, a);
KEEL_COMPONENT(ShapeLow, a);
KEEL_UNIQUE(ShapeOne, a);

static const keel_entity first_entity = {(uint64_t)1 << 32 | 1};

static keel_status load_contents(const tape *contents, keel_world *world,
                                 const keel_load_desc *desc)
{
    tape sealed = tape_seal(KEEL_STREAM_WORLD, contents->bytes.items, contents->bytes.count);
    keel_status status = tape_load(&sealed, world, desc);
    tape_release(&sealed);
    return status;
}

/* Takes the world. */
static tape contents_of(keel_world *world)
{
    tape sealed = tape_of(world);
    tape contents = tape_open(&sealed);
    tape_release(&sealed);
    keel_world_destroy(world);
    return contents;
}

static keel_status load_shape_as(const char *name, keel_world *world, const keel_load_desc *desc)
{
    keel_world *old = keel_world_create(NULL);
    KEEL_SPAWN(old, KEEL_VALUE(ShapeOld, -7, 2.5, {'x', 'y', 'z'}, {4, 5}),
               KEEL_VALUE(Place, 1, 2));
    tape contents = contents_of(old);
    CHECK(tape_patch(&contents, "ShapeOld", name, strlen(name)));
    keel_status status = load_contents(&contents, world, desc);
    tape_release(&contents);
    return status;
}

static keel_status list_unknown(void *user, const char *type, const char *field)
{
    char *list = user;
    size_t used = strlen(list);
    snprintf(list + used, 100 - used, "%s.%s ", type, field ? field : "*");
    return KEEL_OK;
}

TEST(added_reordered_and_longer_fields_load_by_name)
{
    keel_world *world = keel_world_create(NULL);
    keel_storage_set_default(world, KEEL_VALUE(ShapeNew, {9, 9, 9}, 1.5F, "hello", 0, 0));
    CHECK_OK(load_shape_as("ShapeNew", world, NULL));
    const ShapeNew *shape = KEEL_GET(world, first_entity, ShapeNew);
    REQUIRE(shape);
    CHECK(shape->a == -7 && shape->b == 2.5 && shape->added == 1.5F);
    CHECK(shape->list[0] == 4 && shape->list[1] == 5 && shape->list[2] == 9);
    CHECK_TEXT(shape->text, "xyz");
    keel_world_destroy(world);
}

TEST(unknown_types_and_fields_are_refused_or_reported)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(load_shape_as("ShapeCut", world, NULL), KEEL_ERROR_TYPE, "ShapeCut.b");
    CHECK_FAILS(load_shape_as("ShapeNil", world, NULL), KEEL_ERROR_TYPE, "ShapeNil");
    CHECK_EQUAL(keel_entity_count(world), 0);
    CHECK_EQUAL(keel_world_list_types(world, NULL, 0), 0);

    char list[100] = "";
    keel_load_desc lenient = {.unknown = list_unknown, .user = list};
    CHECK_OK(load_shape_as("ShapeCut", world, &lenient));
    CHECK_EQUAL(KEEL_GET(world, first_entity, ShapeCut)->a, -7);
    CHECK_OK(load_shape_as("ShapeNil", world, &lenient));
    CHECK_TEXT(list, "ShapeCut.b ShapeCut.text ShapeCut.list ShapeNil.* ");
    CHECK(KEEL_HAS(world, first_entity, Place) && !KEEL_HAS(world, first_entity, ShapeCut));
    keel_world_destroy(world);
}

TEST(a_changed_scalar_role_or_encoding_is_refused_by_name)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(load_shape_as("ShapeLow", world, NULL), KEEL_ERROR_TYPE, "ShapeLow.a");
    CHECK_FAILS(load_shape_as("ShapeOne", world, NULL), KEEL_ERROR_TYPE, "another role");
    tape contents = contents_of(scene_create(NULL, NULL, 2).world);
    CHECK_FAILS(load_contents(&contents, world, NULL), KEEL_ERROR_TYPE, "Note was saved by a hook");
    CHECK(tape_patch(&contents, "Blob\0\2\6", "Blob\0\2\7", 7));
    CHECK_FAILS(load_contents(&contents, world, NULL), KEEL_ERROR_TYPE, "7 plain bytes");
    tape_release(&contents);
    keel_world_destroy(world);
}

TEST(the_order_in_which_types_were_first_used_does_not_reach_the_file)
{
    keel_world *a = keel_world_create(NULL);
    keel_world *b = keel_world_create(NULL);
    KEEL_SPAWN(a, KEEL_VALUE(Motion, 1, 2), KEEL_VALUE(Place, 3, 4));
    CHECK_OK(keel_storage_reserve(b, KEEL_TYPE(Life), 1));
    KEEL_SPAWN(b, KEEL_VALUE(Place, 3, 4), KEEL_VALUE(Motion, 1, 2));
    tape saved = tape_of(a);
    CHECK(tape_matches(&saved, b));
    CHECK_OK(tape_load(&saved, b, NULL));
    CHECK_OK(keel_entity_despawn(b, first_entity));
    CHECK_EQUAL(keel_storage_column(b, KEEL_TYPE(Place)).count, 0);
    CHECK_EQUAL(keel_storage_column(b, KEEL_TYPE(Motion)).count, 0);
    tape_release(&saved);
    keel_world_destroy(a);
    keel_world_destroy(b);
}

TEST(a_load_may_come_before_or_after_the_workloads)
{
    scene run = scene_create(NULL, NULL, 11);
    tape saved = tape_of(run.world);
    scene built = scene_create_empty(NULL, NULL);
    CHECK_OK(tape_load(&saved, built.world, NULL));
    scene bare = {scene_create_bare(NULL, NULL), NULL};
    saved.step = 7;
    CHECK_OK(tape_load(&saved, bare.world, NULL));
    CHECK(tape_matches(&saved, bare.world));
    CHECK_OK(keel_world_flush(bare.world));
    bare.frame = scene_add_systems(bare.world, NULL);
    for (int i = 0; i < 10; i++) {
        CHECK(!scene_run(run, 1) && !scene_run(built, 1) && !scene_run(bare, 1));
        CHECK_EQUAL(hash_of(built.world), hash_of(run.world));
        CHECK_EQUAL(hash_of(bare.world), hash_of(run.world));
    }
    keel_counters counters[2];
    CHECK_OK(keel_system_get_counters(run.frame, "drift", NULL, &counters[0]));
    CHECK_OK(keel_system_get_counters(bare.frame, "drift", NULL, &counters[1]));
    CHECK(counters[0].runs == 21 && memcmp(&counters[0], &counters[1], sizeof *counters) == 0);
    tape_release(&saved);
    keel_world_destroy(run.world);
    keel_world_destroy(built.world);
    keel_world_destroy(bare.world);
}

TEST(worlds_of_many_blocks_and_values_larger_than_one_follow_each_other_in_a_stream)
{
    keel_type huge = {.name = "Huge", .size = KEEL_MAX_BLOCK_SIZE + 9, .flags = KEEL_TYPE_PLAIN};
    keel_world *world = keel_world_create(NULL);
    for (uint64_t i = 0; i < 5000; i++)
        scene_spawn(world, i);
    tape stream = tape_of(world);
    uint64_t hash = hash_of(world);
    CHECK_OK(keel_component_set(world, first_entity, (keel_value){&huge, NULL}));
    ((char *)keel_component_get_mutable(world, first_entity, &huge))[huge.size - 1] = 1;
    CHECK_OK(keel_world_write(world, tape_write, &stream));

    keel_world *other = keel_world_create(NULL);
    CHECK_OK(keel_world_read(other, tape_read, &stream, NULL));
    CHECK_EQUAL(hash_of(other), hash);
    CHECK_OK(keel_world_read(other, tape_read, &stream, NULL));
    CHECK_EQUAL(hash_of(other), hash_of(world));
    CHECK_EQUAL(stream.at, stream.bytes.count);
    tape_release(&stream);
    keel_world_destroy(other);
    keel_world_destroy(world);
}

TEST(every_truncation_and_every_changed_byte_is_refused)
{
    note_keeper notes = {0};
    scene run = scene_create(NULL, &notes, 2);
    tape saved = tape_of(run.world);
    CHECK_OK(scene_run(run, 1));
    tape before = tape_of(run.world);
    REQUIRE(saved.bytes.items);
    for (size_t at = 0, size = saved.bytes.count; at < size; at++) {
        saved.bytes.count = at;
        CHECK_FAILS(tape_load(&saved, run.world, NULL), KEEL_ERROR_FORMAT, "truncated");
        saved.bytes.count = size;
        saved.bytes.items[at] ^= 1U << at % 8;
        CHECK_EQUAL(tape_load(&saved, run.world, NULL), KEEL_ERROR_FORMAT);
        saved.bytes.items[at] ^= 1U << at % 8;
    }
    CHECK(tape_matches(&before, run.world));
    saved.bytes.items[8] = KEEL_FORMAT_VERSION + 1;
    CHECK_FAILS(tape_load(&saved, run.world, NULL), KEEL_ERROR_FORMAT, "upgrade the library");
    saved.bytes.items[1] = 'k';
    CHECK_FAILS(tape_load(&saved, run.world, NULL), KEEL_ERROR_FORMAT, "not a saved Keel world");
    tape_release(&saved);
    tape_release(&before);
    keel_world_destroy(run.world);
    CHECK_EQUAL(notes.alive, 0);
}

static void *allocate_modestly(void *user, size_t size, size_t align)
{
    CHECK(size <= 4 * (size_t)KEEL_MAX_BLOCK_SIZE);
    return keel_default_allocator.allocate(user, size, align);
}

/* Each byte in turn becomes large, and in turn one more, under checksums that match. */
TEST(wrong_contents_cost_little_memory_and_never_give_a_broken_world)
{
    keel_allocator modest = {allocate_modestly, keel_default_allocator.release, NULL, NULL};
    note_keeper notes = {0};
    tape contents = contents_of(scene_create(NULL, NULL, 5).world);
    scene run = scene_create(&(keel_world_desc){.allocator = &modest, .threads = 1}, &notes, 1);
    tape before = tape_of(run.world);
    size_t refused = 0;
    for (size_t i = 0; i < 2 * contents.bytes.count; i++) {
        unsigned char *byte = &contents.bytes.items[i / 2];
        unsigned char right = *byte;
        *byte = i % 2 ? 0x3f : right + 1;
        if (load_contents(&contents, run.world, NULL) == KEEL_OK) {
            for (keel_column all; (all = keel_storage_column(run.world, KEEL_TYPE(Place))).count;)
                REQUIRE(keel_entity_despawn_tree(run.world, all.entities[0]) == KEEL_OK);
            REQUIRE(tape_load(&before, run.world, NULL) == KEEL_OK);
        } else {
            refused++;
        }
        *byte = right;
    }
    CHECK(refused > contents.bytes.count / 2 && refused < 2 * contents.bytes.count);
    tape_release(&contents);
    tape_release(&before);
    keel_world_destroy(run.world);
    CHECK_EQUAL(notes.alive, 0);
}

static void check_damage_is_refused(keel_world *damaged, const char *message)
{
    keel_world *world = keel_world_create(NULL);
    tape saved = tape_of(damaged);
    CHECK_FAILS(tape_load(&saved, world, NULL), KEEL_ERROR_FORMAT, message);
    tape_release(&saved);
    keel_world_destroy(world);
}

TEST(a_ring_of_parents_and_a_scattered_group_are_refused)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity a = KEEL_SPAWN(world, KEEL_VALUE(Place), KEEL_VALUE(Motion));
    keel_entity b = KEEL_SPAWN(world, KEEL_VALUE(Place));
    CHECK_OK(keel_entity_attach(world, b, a));
    keel_node *nodes[] = {(keel_node *)KEEL_GET(world, a, keel_node),
                          (keel_node *)KEEL_GET(world, b, keel_node)};
    nodes[0]->parent = b;
    nodes[1]->first_child = nodes[1]->last_child = a;
    check_damage_is_refused(world, "hierarchy");
    nodes[0]->parent = nodes[1]->first_child = nodes[1]->last_child = KEEL_NO_ENTITY;

    CHECK_OK(keel_group_create(world, KEEL_GROUP(Place, Motion)));
    keel_entity *rows = (keel_entity *)keel_storage_column(world, KEEL_TYPE(Place)).entities;
    rows[0] = b;
    check_damage_is_refused(world, "repeated entity");
    rows[1] = a;
    check_damage_is_refused(world, "group's order");
    keel_world_destroy(world);
}

TEST(sections_that_are_newer_or_unknown_are_not_dropped_silently)
{
    tape contents = contents_of(scene_create(NULL, NULL, 1).world);
    keel_world *world = scene_create_bare(NULL, NULL);
    CHECK(tape_patch(&contents, "cursors\1", "cursors\2", 8));
    CHECK_FAILS(load_contents(&contents, world, NULL), KEEL_ERROR_FORMAT,
                "'cursors' is in version");
    CHECK(tape_patch(&contents, "cursors", "strange", 7));
    CHECK_FAILS(load_contents(&contents, world, NULL), KEEL_ERROR_TYPE, "strange");
    char list[100] = "";
    CHECK_OK(
        load_contents(&contents, world, &(keel_load_desc){.unknown = list_unknown, .user = list}));
    CHECK_TEXT(list, "strange.* ");
    tape_release(&contents);
    keel_world_destroy(world);
}

static keel_status write_into_world(void *user, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    return KEEL_SET_UNIQUE((keel_world *)user, Weather);
}

static keel_status read_too_much(void *user, void *bytes, size_t size, size_t *count)
{
    (void)bytes;
    *count = size + 1;
    return user ? KEEL_ERROR_IO : KEEL_OK;
}

TEST(callbacks_that_fail_or_misbehave_end_the_call)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(keel_world_write(world, write_into_world, world), KEEL_ERROR_BUSY, "callback");
    CHECK_FAILS(keel_world_read(world, read_too_much, NULL, NULL), KEEL_ERROR_ARGUMENT, "gave 13");
    CHECK_FAILS(keel_world_read(world, read_too_much, world, NULL), KEEL_ERROR_IO, "read callback");
    CHECK_FAILS(keel_world_write(world, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_read(world, NULL, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_read(world, tape_read, &(tape){0}, &(keel_load_desc){.struct_size = 1}),
                KEEL_ERROR_ARGUMENT, "struct_size");
    KEEL_SPAWN(world, KEEL_VALUE(Note));
    CHECK_FAILS(keel_world_write(world, write_into_world, world), KEEL_ERROR_TYPE, "Note");
    keel_world_destroy(world);
}
