/* Every allocation of each operation fails in turn, and nothing is changed or lost. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

typedef struct trial {
    keel_world *world;       /* Small, and on the failing allocator. */
    keel_snapshot *snapshot; /* Of `world`, on the same. */
    keel_snapshot *larger;   /* Of a larger world, with tracking and groups that `world` lacks. */
    tape *saved, *pack;      /* Of that one too. */
} trial;

static keel_status take(const trial *setup)
{
    return keel_snapshot_take(setup->snapshot, setup->world);
}

static keel_status restore(const trial *setup)
{
    return keel_snapshot_restore(setup->larger, setup->world);
}

static keel_status clone_world(const trial *setup)
{
    keel_world *clone = keel_world_clone(setup->world, NULL);
    return clone ? keel_world_destroy(clone) : keel_error_status();
}

static keel_status load(const trial *setup)
{
    return tape_load(setup->saved, setup->world, NULL);
}

static keel_status pack_all(keel_world *world, tape *pack)
{
    keel_column lives = keel_storage_column(world, KEEL_TYPE(Life));
    return keel_entity_pack(
        world, &(keel_pack_desc){.entities = lives.entities, .entity_count = lives.count},
        tape_write, pack);
}

static keel_status save_and_pack(const trial *setup)
{
    tape out = {0};
    keel_status status = keel_world_write(setup->world, tape_write, &out);
    if (status == KEEL_OK)
        status = pack_all(setup->world, &out);
    tape_release(&out);
    return status;
}

static keel_status unpack(const trial *setup)
{
    return keel_entity_unpack(setup->world, setup->pack->bytes.items, setup->pack->bytes.count,
                              NULL, NULL);
}

/* Returns whether an allocation failed. */
static bool try_once(keel_status (*operation)(const trial *), trial setup, long successes,
                     const tape *before)
{
    test_allocator counter;
    test_allocator_init(&counter);
    note_keeper notes = {0};
    scene run =
        scene_create(&(keel_world_desc){.allocator = &counter.allocator, .threads = 1}, &notes, 0);
    setup.world = run.world;
    setup.snapshot = keel_snapshot_create(&counter.allocator);
    CHECK_OK(take(&setup));
    uint64_t hash = hash_of(run.world);
    CHECK_OK(scene_run(run, 2));

    test_allocator_fail(&counter, successes, successes % 2);
    keel_status status = operation(&setup);
    test_allocator_fail(&counter, -1, false);
    if (status != KEEL_OK) {
        CHECK_EQUAL(status, KEEL_ERROR_MEMORY);
        CHECK(tape_matches(before, run.world));
        CHECK_OK(keel_snapshot_restore(setup.snapshot, run.world));
        CHECK_EQUAL(hash_of(run.world), hash);
    }
    CHECK_OK(scene_run(run, 1));
    keel_snapshot_destroy(setup.snapshot);
    keel_world_destroy(run.world);
    CHECK_EQUAL(counter.bytes, 0);
    CHECK_EQUAL(notes.alive, 0);
    return counter.refused > 0;
}

static void fail_each_allocation(keel_status (*operation)(const trial *))
{
    scene small = scene_create(NULL, NULL, 2);
    tape before = tape_of(small.world);
    scene large = scene_create(NULL, NULL, 11);
    CHECK_OK(keel_entity_spawn_many(large.world, 1040, NULL, 0, NULL));
    for (uint64_t i = 0; i < 60; i++)
        scene_spawn(large.world, i);
    CHECK_OK(keel_storage_track(large.world, KEEL_TYPE(Place), KEEL_TRACK_CHANGED));
    CHECK_OK(keel_storage_track(large.world, KEEL_TYPE(Motion), KEEL_TRACK_MODIFIED));
    CHECK_OK(keel_group_create(large.world, KEEL_GROUP(Life, Note)));
    tape saved = tape_of(large.world);
    tape pack = {0};
    CHECK_OK(pack_all(large.world, &pack));
    trial setup = {.larger = keel_snapshot_create(NULL), .saved = &saved, .pack = &pack};
    CHECK_OK(keel_snapshot_take(setup.larger, large.world));

    long successes = 0;
    while (try_once(operation, setup, successes, &before))
        successes++;
    CHECK(successes > 3);
    keel_snapshot_destroy(setup.larger);
    tape_release(&before);
    tape_release(&saved);
    tape_release(&pack);
    keel_world_destroy(small.world);
    keel_world_destroy(large.world);
}

TEST(a_take_without_memory_leaves_the_old_snapshot)
{
    fail_each_allocation(take);
}

TEST(a_restore_without_memory_changes_nothing)
{
    fail_each_allocation(restore);
}

TEST(a_clone_without_memory_leaks_nothing)
{
    fail_each_allocation(clone_world);
}

TEST(a_load_without_memory_changes_nothing)
{
    fail_each_allocation(load);
}

TEST(saving_and_packing_without_memory_fail_cleanly)
{
    fail_each_allocation(save_and_pack);
}

TEST(an_unpack_without_memory_spawns_nothing)
{
    fail_each_allocation(unpack);
}
