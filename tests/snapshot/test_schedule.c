/* What decides the next run without being a value: conditions, windows, and archetype order. Each
 * test goes on from every frame in every way, and must match a run that was never broken. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"
#include "world/state.h"

KEEL_VIEW(Moving, KEEL_WRITE(Place, place), KEEL_READ(Motion, motion));

typedef keel_workload *(*builder)(keel_world *world);

typedef enum way {
    WAY_RESTORE,
    WAY_CLONE,
    WAY_LOAD_BEFORE_BUILDING,
    WAY_LOAD_AFTER_BUILDING,
    WAY_COUNT
} way;

/* Unlike a hash, it depends on the order of rows. */
static uint64_t hash_with_order(keel_world *world)
{
    keel_column places = keel_storage_column(world, KEEL_TYPE(Place));
    return keel_hash_bytes(places.entities, places.count * sizeof *places.entities, hash_of(world));
}

/* Takes `run`, which has strayed for a few frames by the time that it is restored. */
static scene resume(scene run, const keel_world_desc *desc, builder build, way how)
{
    if (how == WAY_RESTORE) {
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, run.world));
        CHECK_OK(scene_run(run, 11));
        CHECK_OK(keel_snapshot_restore(snapshot, run.world));
        keel_snapshot_destroy(snapshot);
        return run;
    }
    scene next = {
        how == WAY_CLONE ? keel_world_clone(run.world, NULL) : scene_create_bare(desc, NULL), NULL};
    if (how == WAY_LOAD_AFTER_BUILDING)
        next.frame = build(next.world);
    if (how != WAY_CLONE) {
        tape saved = tape_of(run.world);
        CHECK_OK(tape_load(&saved, next.world, NULL));
        tape_release(&saved);
    }
    if (!next.frame)
        next.frame = build(next.world);
    keel_world_destroy(run.world);
    return next;
}

static scene start(const keel_world_desc *desc, builder build, uint64_t entities)
{
    keel_world *world = scene_create_bare(desc, NULL);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    KEEL_SET_UNIQUE(world, Weather, 0, 1, 0);
    for (uint64_t i = 0; i < entities; i++)
        scene_spawn(world, i);
    for (uint64_t i = 0; i < entities; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Motion));
    return (scene){world, build(world)};
}

/* Returns the unbroken run. */
static scene check_resuming(const keel_world_desc *desc, builder build, uint64_t entities,
                            int frames)
{
    scene unbroken = start(desc, build, entities);
    scene runs[WAY_COUNT];
    for (way how = 0; how < WAY_COUNT; how++)
        runs[how] = start(desc, build, entities);
    for (int frame = 0; frame < frames; frame++) {
        CHECK_OK(scene_run(unbroken, 1));
        for (way how = 0; how < WAY_COUNT; how++) {
            runs[how] = resume(runs[how], desc, build, how);
            CHECK_OK(scene_run(runs[how], 1));
            REQUIRE(hash_with_order(runs[how].world) == hash_with_order(unbroken.world));
        }
    }
    tape saved = tape_of(unbroken.world);
    for (way how = 0; how < WAY_COUNT; how++) {
        CHECK(tape_matches(&saved, runs[how].world));
        keel_world_destroy(runs[how].world);
    }
    tape_release(&saved);
    return unbroken;
}

static bool has_many_hits(keel_ctx *ctx)
{
    return keel_event_read(ctx, KEEL_TYPE(Hit)).count > 10;
}

/* Two workloads have a `greet`, and only one of them ever runs. */
static keel_workload *build_conditions(keel_world *world)
{
    const keel_use *weather = KEEL_USES(KEEL_WRITES(Weather));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    keel_workload *frame = scene_add_systems(world, NULL);
    keel_workload *inner = keel_workload_create(world, "inner");
    keel_system_add(inner, "in_set", greet,
                    &(keel_system_desc){.uses = weather, .labels = KEEL_LABELS("slow")});
    KEEL_SYSTEM_SET(inner, "slow", .when.every = 4, .when.not_empty = KEEL_VIEW_OF(Touched));
    keel_system_add(inner, "on_hits", greet,
                    &(keel_system_desc){.uses = weather,
                                        .when.test = has_many_hits,
                                        .when.uses = KEEL_USES(KEEL_READS(Hit))});
    keel_workload_include(frame, inner);
    keel_workload *other = keel_workload_create(world, "other");
    KEEL_SYSTEM(other, greet, .uses = weather, .when.every = 5);
    return frame;
}

TEST(turns_sets_and_the_windows_of_conditions_go_on_by_name)
{
    scene run = check_resuming(NULL, build_conditions, 12, 20);
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(run.frame, "on_hits", NULL, &counters));
    CHECK(counters.runs > 1 && counters.skips > 1);
    keel_world_destroy(run.world);
}

/* The names differ only in their last bytes, and leave no room for " (condition)". */
static keel_workload *build_long_names(keel_world *world)
{
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    keel_workload *frame = scene_add_systems(world, NULL);
    char name[KEEL_MAX_NAME + 1] = "";
    for (size_t length = KEEL_MAX_NAME - 1; length <= KEEL_MAX_NAME; length++) {
        memset(name, 'n', length);
        CHECK_OK(keel_system_add(frame, name, greet,
                                 &(keel_system_desc){.uses = KEEL_USES(KEEL_WRITES(Weather)),
                                                     .when.test = has_many_hits,
                                                     .when.uses = KEEL_USES(KEEL_READS(Hit))}));
    }
    return frame;
}

TEST(the_conditions_of_systems_with_the_longest_names_go_on_too)
{
    keel_world_destroy(check_resuming(NULL, build_long_names, 12, 20).world);
}

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i)
        m.place[i].x += m.motion[i].dx;
}

static keel_workload *build_join(keel_world *world)
{
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, move, .view = KEEL_VIEW_OF(Moving));
    return frame;
}

static bool is_arranged(keel_world *world, const keel_type *type)
{
    return keel_state_find(world->state, type)->placement;
}

static const keel_world_desc grouping = {.threads = 1, .auto_group = true};

TEST(types_are_arranged_in_the_same_frame)
{
    scene run = start(&grouping, build_join, 300);
    CHECK_OK(scene_run(run, 1));
    CHECK(!is_arranged(run.world, KEEL_TYPE(Place)));
    keel_world_destroy(run.world);
    run = check_resuming(&grouping, build_join, 300, 70);
    CHECK(is_arranged(run.world, KEEL_TYPE(Place)));
    keel_world_destroy(run.world);
}

static int by_x(void *user, const void *a, const void *b)
{
    (void)user;
    return (((const Place *)a)->x > ((const Place *)b)->x) -
           (((const Place *)a)->x < ((const Place *)b)->x);
}

TEST(a_sorted_storage_stays_out_of_archetype_order)
{
    for (way how = 0; how < WAY_COUNT; how++) {
        scene run = start(&grouping, build_join, 300);
        CHECK_OK(keel_storage_sort(run.world, KEEL_TYPE(Place), by_x, NULL));
        run = resume(run, &grouping, build_join, how);
        CHECK_OK(scene_run(run, 70));
        CHECK(!is_arranged(run.world, KEEL_TYPE(Place)));
        keel_world_destroy(run.world);
    }
}

TEST(the_count_of_changes_that_prices_a_group_is_kept)
{
    for (way how = 0; how < WAY_COUNT; how++) {
        scene run = start(NULL, build_conditions, 12);
        CHECK_OK(scene_run(run, 9));
        uint64_t changes = keel_state_find(run.world->state, KEEL_TYPE(Place))->changes;
        run = resume(run, NULL, build_conditions, how);
        CHECK(changes > 12);
        CHECK_EQUAL(keel_state_find(run.world->state, KEEL_TYPE(Place))->changes, changes);
        keel_world_destroy(run.world);
    }
}

TEST(a_system_whose_condition_changed_since_the_save_still_gets_its_turns)
{
    scene old = scene_create(NULL, NULL, 1);
    scene run = {keel_world_clone(old.world, NULL), NULL};
    run.frame = keel_workload_create(run.world, "frame");
    KEEL_SYSTEM(run.frame, greet, .uses = KEEL_USES(KEEL_WRITES(Weather)), .when.every = 2);
    CHECK_OK(scene_run(run, 4));
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(run.frame, "greet", NULL, &counters));
    CHECK_EQUAL(counters.runs, 1 + 2);
    keel_world_destroy(old.world);
    keel_world_destroy(run.world);
}
