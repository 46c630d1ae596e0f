/* The hooks that tell a profiler of each step and slice. */
#include "tests/report/fixture.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SLICES = 40
};

typedef struct tally {
    atomic_int steps, slices[SLICES], ends, faults;
} tally;

static _Thread_local keel_zone zones[2];
static _Thread_local int depth;

static void begin(void *user, const keel_zone *zone)
{
    tally *seen = user;
    zones[depth++] = *zone;
    if (zone->slice == KEEL_NO_SLICE)
        seen->steps++;
    else
        seen->slices[zone->slice]++;
}

static void end(void *user, const keel_zone *zone)
{
    tally *seen = user;
    const keel_zone *begun = &zones[--depth];
    seen->ends++;
    seen->faults += begun->name != zone->name || begun->step != zone->step ||
                    begun->slice != zone->slice || begun->worker != zone->worker;
}

static void check_own_zone(keel_ctx *ctx)
{
    tally *seen = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    bool split = slice.count > 1;
    if (depth == 0)
        return;
    const keel_zone *zone = &zones[depth - 1];
    seen->faults += strcmp(zone->name, split ? "split" : "whole") != 0 || zone->step != split ||
                    zone->kind != KEEL_STEP_SYSTEM ||
                    zone->slice != (split ? slice.index : KEEL_NO_SLICE);
}

static void check_zones(scene stage)
{
    tally seen = {0};
    keel_system_add(stage.frame, "whole", check_own_zone,
                    KEEL_DESC(keel_system_desc, .user = &seen));
    keel_system_add(stage.frame, "split", check_own_zone,
                    KEEL_DESC(keel_system_desc, .user = &seen, .range = SLICES, .grain = 1));
    CHECK_OK(keel_world_set_profiler(
        stage.world, KEEL_DESC(keel_profiler_desc, .begin = begin, .end = end, .user = &seen)));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .perf = true)));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_world_set_profiler(stage.world, NULL));
    CHECK_OK(keel_workload_run(stage.frame));

    CHECK_EQUAL(seen.steps, 2 * 3);
    for (size_t i = 0; i < SLICES; i++)
        CHECK_EQUAL(seen.slices[i], 2);
    CHECK_EQUAL(seen.ends, 2 * (3 + SLICES));
    CHECK_EQUAL(seen.faults, 0);
}

TEST(zones_nest_around_each_step_and_slice_on_the_thread_that_runs_it)
{
    on_each_scene(check_zones);
}

static void count_zone(void *count, const keel_zone *zone)
{
    (void)zone;
    ++*(int *)count;
}

TEST(a_zone_ends_though_its_system_fails_and_either_hook_may_be_null)
{
    scene stage = scene_of(1);
    int ends = 0;
    KEEL_SYSTEM(stage.frame, give_up);
    CHECK_OK(keel_world_set_profiler(
        stage.world, KEEL_DESC(keel_profiler_desc, .end = count_zone, .user = &ends)));
    CHECK(keel_workload_run(stage.frame) != KEEL_OK);
    CHECK_EQUAL(ends, 2);
    scene_end(stage);
}
