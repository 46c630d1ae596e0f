/* Snapshots in memory, and clones. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

enum {
    RING = 5
};

static keel_snapshot *snapshot_of(keel_world *world)
{
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    return snapshot;
}

/* Runs both, and compares all of their state after each frame. */
static void check_in_step(scene a, scene b, int frames)
{
    for (int i = 0; i < frames; i++) {
        CHECK_OK(scene_run(a, 1));
        CHECK_OK(scene_run(b, 1));
        tape saved = tape_of(a.world);
        CHECK(tape_matches(&saved, b.world));
        CHECK_EQUAL(hash_of(a.world), hash_of(b.world));
        tape_release(&saved);
    }
}

TEST(a_restored_world_repeats_every_frame)
{
    note_keeper notes = {0};
    scene run = scene_create(NULL, &notes, 11);
    scene unbroken = scene_create(NULL, &notes, 11);
    keel_snapshot *snapshot = snapshot_of(run.world);
    CHECK_OK(scene_run(run, 9));
    CHECK(hash_of(run.world) != hash_of(unbroken.world));
    CHECK_OK(keel_snapshot_restore(snapshot, run.world));
    check_in_step(run, unbroken, 10);
    keel_world_destroy(run.world);
    keel_world_destroy(unbroken.world);
    keel_snapshot_destroy(snapshot);
    CHECK_EQUAL(notes.alive, 0);
}

TEST(a_snapshot_goes_on_in_another_world_on_other_threads)
{
    scene run = scene_create(NULL, NULL, 11);
    keel_snapshot *snapshot = snapshot_of(run.world);
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 3, .force_sharing = true});
    /* Storages made in another order have other marks. */
    KEEL_SPAWN(world, KEEL_VALUE(Blob), KEEL_VALUE(Sprite), KEEL_VALUE(Motion));
    note_bind(world, NULL);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    check_in_step(run, (scene){world, scene_add_systems(world, NULL)}, 10);
    keel_world_destroy(world);
    keel_world_destroy(run.world);
    keel_snapshot_destroy(snapshot);
}

/* Changes that a run does not make, each of which could fool a copy that skips what is the same. */
static void disturb(scene run, uint64_t number)
{
    keel_world *world = run.world;
    keel_column lives = keel_storage_column(world, KEEL_TYPE(Life));
    keel_entity some = lives.entities[(number >> 8) % lives.count];
    switch (number % 8) {
    case 0:
        CHECK_OK(keel_entity_despawn(world, KEEL_SPAWN(world)));
        break;
    case 1:
        KEEL_SPAWN(world);
        break;
    case 2:
        CHECK_OK(KEEL_SET(world, some, Blob, {[5] = (unsigned char)(number >> 16)}));
        break;
    case 3:
        CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Blob), by_last_byte, NULL));
        CHECK_OK(keel_storage_shrink(world, KEEL_TYPE(Life)));
        break;
    case 4:
        if (keel_group_drop(world, KEEL_GROUP(Place, Motion)) != KEEL_OK)
            CHECK_OK(keel_group_create(world, KEEL_GROUP(Place, Motion)));
        break;
    case 5:
        CHECK_OK(keel_entity_despawn(world, scene_spawn(world, number)));
        break;
    default:
        CHECK_OK(scene_run(run, 1));
    }
}

/* Each row can be found by its entity, and a despawn finds them all. */
static void check_lookups(keel_world *world)
{
    keel_world *copy = keel_world_clone(world, NULL);
    keel_difference found;
    CHECK_OK(keel_world_diff(copy, world, &found));
    CHECK_TEXT(found.text, "the worlds are the same");
    for (keel_column lives; (lives = keel_storage_column(world, KEEL_TYPE(Life))).count;)
        REQUIRE(keel_entity_despawn(world, lives.entities[0]) == KEEL_OK);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Blob)).count, 0);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Place)).count, 0);
    keel_world_destroy(copy);
}

TEST(reused_snapshots_are_exact_in_any_order_between_two_worlds)
{
    scene runs[2] = {scene_create(NULL, NULL, 2), scene_create_empty(NULL, NULL)};
    keel_snapshot *ring[RING];
    tape expected[RING];
    for (int i = 0; i < RING; i++) {
        ring[i] = snapshot_of(runs[0].world);
        expected[i] = tape_of(runs[0].world);
    }
    CHECK_OK(keel_snapshot_restore(ring[0], runs[1].world));
    uint64_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        scene run = runs[test_random(&seed) % 4 == 0];
        size_t slot = test_random(&seed) % RING;
        uint64_t choice = test_random(&seed) % 3;
        if (choice == 0) {
            disturb(run, test_random(&seed));
        } else if (choice == 1) {
            CHECK_OK(keel_snapshot_take(ring[slot], run.world));
            tape_release(&expected[slot]);
            expected[slot] = tape_of(run.world);
        } else {
            CHECK_OK(keel_snapshot_restore(ring[slot], run.world));
            REQUIRE(tape_matches(&expected[slot], run.world));
            if (step % 8 == 0) {
                check_lookups(run.world);
                CHECK_OK(keel_snapshot_restore(ring[slot], run.world));
            }
        }
    }
    for (int i = 0; i < RING; i++) {
        keel_snapshot_destroy(ring[i]);
        tape_release(&expected[i]);
    }
    keel_world_destroy(runs[0].world);
    keel_world_destroy(runs[1].world);
}

TEST(rolling_back_allocates_nothing_once_warm)
{
    test_allocator counter;
    test_allocator_init(&counter);
    scene run =
        scene_create(&(keel_world_desc){.allocator = &counter.allocator, .threads = 1}, NULL, 5);
    keel_snapshot *snapshot = keel_snapshot_create(&counter.allocator);
    long calls = 0;
    for (int round = 0; round < 6; round++) {
        calls = round == 3 ? counter.calls : calls;
        CHECK_OK(keel_snapshot_take(snapshot, run.world));
        CHECK_OK(scene_run(run, 4));
        CHECK_OK(keel_snapshot_restore(snapshot, run.world));
    }
    CHECK_EQUAL(counter.calls, calls);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(run.world);
    CHECK_EQUAL(counter.bytes, 0);
}

TEST(handles_from_after_the_snapshot_are_dead_and_come_again)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity parent = KEEL_SPAWN(world, KEEL_VALUE(Place, 1, 1));
    keel_snapshot *snapshot = snapshot_of(world);
    keel_entity child = KEEL_SPAWN(world, KEEL_VALUE(Motion, 2, 2));
    CHECK_OK(keel_entity_attach(world, child, parent));
    CHECK_OK(KEEL_SET_UNIQUE(world, Weather));
    CHECK_OK(keel_entity_despawn(world, parent));
    uint64_t shape = keel_storage_column(world, KEEL_TYPE(Place)).shape;

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK(keel_storage_column(world, KEEL_TYPE(Place)).shape > shape);
    CHECK(keel_entity_is_alive(world, parent) && !keel_entity_is_alive(world, child));
    CHECK(!KEEL_GET_UNIQUE(world, Weather) && !KEEL_HAS(world, parent, keel_node));
    CHECK_EQUAL(KEEL_SPAWN(world).bits, child.bits);
    CHECK(!KEEL_HAS(world, child, Motion));
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(local_components_stay_on_the_entities_that_survive)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity bare = KEEL_SPAWN(world, KEEL_VALUE(Place, 0, 0));
    keel_entity old = KEEL_SPAWN(world, KEEL_VALUE(Place, 1, 1));
    keel_snapshot *snapshot = snapshot_of(world);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Place, Sprite)));
    KEEL_SPAWN(world, KEEL_VALUE(Place, 2, 2), KEEL_VALUE(Sprite, 8));
    CHECK_OK(KEEL_SET(world, old, Sprite, 7));

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    size_t members = 0;
    CHECK_OK(keel_group_count(world, KEEL_GROUP(Place, Sprite), &members));
    CHECK_EQUAL(members, 1);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Place)).entities[0].bits, old.bits);
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Sprite)).count, 1);
    CHECK_EQUAL(*KEEL_GET(world, old, Sprite), 7);
    CHECK(!KEEL_HAS(world, bare, Sprite));
    CHECK_OK(keel_entity_despawn(world, old));
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Sprite)).count, 0);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(a_local_group_gives_way_to_a_restored_one)
{
    scene run = scene_create(NULL, NULL, 2);
    keel_snapshot *snapshot = snapshot_of(run.world);
    keel_world *world = scene_create_bare(NULL, NULL);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Place, Sprite)));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    size_t members;
    CHECK_FAILS(keel_group_count(world, KEEL_GROUP(Place, Sprite), &members), KEEL_ERROR_MISSING,
                "no group");
    CHECK_OK(keel_group_count(world, KEEL_GROUP(Place, Motion), &members));
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
    keel_world_destroy(run.world);
}

static void mirror_add(void *user, keel_entity entity, const void *value)
{
    *(double *)user += ((const Place *)value)->x * (double)(uint32_t)entity.bits;
}

static void mirror_remove(void *user, keel_entity entity, const void *value)
{
    *(double *)user -= ((const Place *)value)->x * (double)(uint32_t)entity.bits;
}

TEST(insert_and_remove_hooks_keep_an_outside_mirror_right)
{
    double mirror = 0;
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_storage_set_hooks(
        world, KEEL_TYPE(Place),
        &(keel_hooks_desc){.user = &mirror, .on_insert = mirror_add, .on_remove = mirror_remove}));
    keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Place, 3, 0));
    keel_snapshot *snapshot = snapshot_of(world);
    KEEL_SPAWN(world, KEEL_VALUE(Place, 50, 0));
    keel_entity_despawn(world, first);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_NEAR(mirror, 3, 0);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

static size_t count_unseen(keel_cursor *cursor)
{
    keel_ctx *ctx = keel_cursor_open(cursor);
    size_t count = keel_view_count(ctx, KEEL_VIEW_OF(Touched)) +
                   100 * keel_event_read(ctx, KEEL_TYPE(Hit)).count;
    CHECK_OK(keel_cursor_close(cursor));
    return count;
}

TEST(cursors_go_back_and_later_ones_start_afresh)
{
    keel_world *world = keel_world_create(NULL);
    const keel_use *uses = KEEL_USES(KEEL_BORROWS(Touched), KEEL_READS(Hit));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    keel_cursor *early = keel_cursor_create(world, "early", uses);
    scene_spawn(world, 1);
    CHECK_EQUAL(count_unseen(early), 1);
    scene_spawn(world, 2);
    KEEL_EMIT(world, Hit, 1, KEEL_NO_ENTITY);
    keel_snapshot *snapshot = snapshot_of(world);
    keel_cursor *late = keel_cursor_create(world, "late", uses);
    for (int round = 0; round < 2; round++) {
        CHECK_EQUAL(count_unseen(early), 101);
        CHECK_EQUAL(count_unseen(late), 2);
        KEEL_EMIT(world, Hit, 2, KEEL_NO_ENTITY);
        CHECK_EQUAL(count_unseen(late), 100);
        CHECK_OK(keel_snapshot_restore(snapshot, world));
    }
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(a_clone_has_the_bindings_and_goes_its_own_way)
{
    note_keeper notes = {0};
    scene run = scene_create(NULL, &notes, 8);
    CHECK_OK(keel_storage_set_default(run.world, KEEL_VALUE(Motion, 9, 9)));
    keel_world *clone = keel_world_clone(run.world, NULL);
    REQUIRE(clone);
    check_in_step(run, (scene){clone, scene_add_systems(clone, &notes)}, 5);
    keel_world_destroy(run.world);
    CHECK_NEAR(KEEL_GET(clone, KEEL_SPAWN(clone, KEEL_VALUE(Motion)), Motion)->dx, 9, 0);
    CHECK(hash_of(clone));
    keel_world_destroy(clone);
    CHECK_EQUAL(notes.alive, 0);
}

TEST(a_failed_copy_hook_leaves_the_snapshot_and_the_world_whole)
{
    note_keeper notes = {0};
    scene run = scene_create(NULL, &notes, 8);
    keel_snapshot *snapshot = snapshot_of(run.world);
    tape early = tape_of(run.world);
    CHECK_OK(scene_run(run, 3));
    tape late = tape_of(run.world);
    notes.copies_left = 2;
    CHECK_FAILS(keel_snapshot_take(snapshot, run.world), KEEL_ERROR_SYSTEM,
                "copy hook of 'Note' failed: no ink");
    notes.copies_left = 2;
    CHECK_FAILS(keel_snapshot_restore(snapshot, run.world), KEEL_ERROR_SYSTEM, "no ink");
    CHECK(tape_matches(&late, run.world));
    CHECK_OK(keel_snapshot_restore(snapshot, run.world));
    CHECK(tape_matches(&early, run.world));
    tape_release(&early);
    tape_release(&late);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(run.world);
    CHECK_EQUAL(notes.alive, 0);
}

TEST(values_that_own_something_need_the_hooks_for_it)
{
    scene run = scene_create(NULL, NULL, 2);
    keel_snapshot *snapshot = snapshot_of(run.world);
    keel_world *world = keel_world_create(NULL);
    CHECK_FAILS(keel_snapshot_restore(snapshot, world), KEEL_ERROR_TYPE, "Note own something");
    keel_storage_set_hooks(world, KEEL_TYPE(Note), &(keel_hooks_desc){.destroy = note_destroy});
    note_add(world, KEEL_SPAWN(world), NULL, "mine");
    CHECK_FAILS(keel_snapshot_take(snapshot, world), KEEL_ERROR_TYPE, "needs a copy hook");
    CHECK_NULL_FAILS(keel_world_clone(world, NULL), KEEL_ERROR_TYPE, "Note");
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
    keel_world_destroy(run.world);
}

static void restore_inside(keel_ctx *ctx)
{
    keel_snapshot_restore(keel_ctx_user(ctx), ctx);
}

TEST(snapshots_refuse_null_empty_and_the_wrong_time)
{
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 1});
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_NULL_FAILS(keel_snapshot_create(&(keel_allocator){0}), KEEL_ERROR_ARGUMENT, "allocator");
    CHECK_FAILS(keel_snapshot_restore(snapshot, world), KEEL_ERROR_ARGUMENT, "empty");
    CHECK_FAILS(keel_snapshot_take(NULL, world), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_snapshot_take(snapshot, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_snapshot_restore(NULL, world), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_world_clone(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");

    KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Life));
    CHECK_FAILS(keel_snapshot_take(snapshot, world), KEEL_ERROR_BUSY, "keel_world_flush");
    CHECK_OK(keel_world_flush(world));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    KEEL_EACH(world, Living, l)
        CHECK_FAILS(keel_snapshot_restore(snapshot, world), KEEL_ERROR_BUSY, "inside a loop");
    CHECK_FAILS(KEEL_RUN(world, restore_inside, .user = snapshot, .exclusive = true),
                KEEL_ERROR_BUSY, "running");
    keel_snapshot_destroy(snapshot);
    keel_snapshot_destroy(NULL);
    keel_world_destroy(world);
}
