/* The program that wrote version-1.keel: the scene, and all else that the format can hold. */
#ifndef KEEL_TESTS_SNAPSHOT_VERSION_1_H
#define KEEL_TESTS_SNAPSHOT_VERSION_1_H

#include "tests/snapshot/scene.h"

/* The scalars that the scene lacks. */
typedef struct {
    int8_t i8;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
} Widths;
typedef uint8_t Mood;
typedef uint8_t Rank;

KEEL_UNIQUE(Widths, i8, u8, u16, u32);
KEEL_COMPONENT(Mood);
KEEL_COMPONENT(Rank);
KEEL_SIGNAL(Bell);
KEEL_VIEW(Ranked, KEEL_READ(Mood, mood), KEEL_READ(Rank, rank));

typedef struct version_1 {
    scene run;
    keel_tally *moods;
    keel_cursor *inspector;
} version_1;

static inline keel_world *version_1_create_bare(void)
{
    return scene_create_bare(&(keel_world_desc){.threads = 1, .auto_group = true}, NULL);
}

/* Gives a world that has its workload the rest of what a file does not hold. */
static inline version_1 version_1_equip(scene run)
{
    KEEL_INDEX(run.world, KEEL_INDEX_FULL, Rank, KEEL_KEY(Mood));
    keel_change_watch(run.world, KEEL_TYPE(Mood));
    return (version_1){
        run, KEEL_TALLY(run.world, "moods", Rank, KEEL_KEY(Mood)),
        keel_cursor_create(run.world, "inspector", KEEL_USES(KEEL_READS_CHANGES(Mood)))};
}

static inline void join_ranks(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Ranked, r)
        continue;
}

static inline version_1 version_1_create(void)
{
    version_1 made = version_1_equip(
        scene_create(&(keel_world_desc){.threads = 1, .auto_group = true}, NULL, 0));
    keel_world *world = made.run.world;
    KEEL_SET_UNIQUE(world, Widths, -8, 200, 60000, 4000000000);
    keel_entity ranked[24];
    for (size_t i = 0; i < 24; i++)
        ranked[i] = KEEL_SPAWN(world, KEEL_VALUE(Mood, (Mood)(i % 3)));
    for (size_t i = 0; i < 24; i++)
        KEEL_SET(world, ranked[i * 7 % 24], Rank, (Rank)i);
    size_t members;
    for (int i = 0; i < 5000 && keel_group_count(world, KEEL_GROUP(Mood, Rank), &members); i++)
        KEEL_RUN(world, join_ranks, .view = KEEL_VIEW_OF(Ranked));

    KEEL_AFTER(world, ranked[0], 7.25, Hit, 41, ranked[1]);
    KEEL_EVERY(world, KEEL_NO_ENTITY, 2.5, Bell);
    keel_driver_run_steps(world, &(keel_driver_desc){.step = made.run.frame, .step_time = 0.5}, 12);
    for (size_t i = 0; i < 5; i++)
        KEEL_SET(world, ranked[i], Mood, 9);
    KEEL_SET(world, ranked[0], Sprite, 1);
    keel_entity_despawn(world, ranked[23]);
    keel_entity_despawn(world, ranked[22]);
    return made;
}

#endif
