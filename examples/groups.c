/* A slow join, the advice that Keel gives about it, and the gain from following that advice.
 *
 * Bodies start to move in no particular order, so Velocity's rows are shuffled against Position's,
 * and the join finds them one at a time. A group lines them up. */
#include "examples/support/example.h"

#include <inttypes.h>
#include <keel/keel.h>

typedef struct {
    float x, y;
} Position, Velocity;
KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Velocity, x, y);
KEEL_VIEW(Moving, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel));

enum {
    RUNS = 20
};

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i) {
        m.pos[i].x += m.vel[i].x;
        m.pos[i].y += m.vel[i].y;
    }
}

static void populate(keel_world *world, size_t bodies)
{
    for (size_t i = 0; i < bodies; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Position, 0, 0));
    example_check(keel_ctx_status(world));
    const keel_entity *entities = keel_storage_column(world, KEEL_TYPE(Position)).entities;
    const uint64_t large_prime = 2654435761;
    for (uint64_t i = 0; i < bodies / 2; i++)
        example_check(KEEL_SET(world, entities[i * large_prime % bodies], Velocity, 1, 2));
}

/* Returns the seconds that the runs took. */
static double measure(keel_workload *frame, const char *title)
{
    keel_counters before;
    keel_counters after;
    example_check(keel_system_get_counters(frame, "move", NULL, &before));
    example_progress clock = example_progress_start();
    for (int run = 0; run < RUNS; run++)
        example_check(keel_workload_run(frame));
    double seconds = example_progress_end(&clock);
    example_check(keel_system_get_counters(frame, "move", NULL, &after));
    printf("%s %" PRIu64 " rows in %" PRIu64 " chunks, %.3f ms a run\n", title,
           (after.rows - before.rows) / RUNS, (after.chunks - before.chunks) / RUNS,
           1e3 * seconds / RUNS);
    return seconds;
}

int main(int argc, char **argv)
{
    int64_t bodies = 1000000;
    unsigned threads = example_parse(
        argc, argv, "Times a shuffled join, follows Keel's advice, and times it again.",
        (example_option[]){{"--bodies", "N", "entities, of which half move", .integer = &bodies,
                            .least = 2, .most = 1e8},
                           {0}});
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = threads));
    keel_workload *frame = world ? keel_workload_create(world, "frame") : NULL;
    if (!frame)
        example_fail("%s", keel_error_message());
    KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving));
    populate(world, (size_t)bodies);
    double slow = measure(frame, "Before:");

    const keel_advice *advice;
    size_t count;
    example_check(keel_world_advise(world, &advice, &count));
    for (size_t i = 0; i < count; i++) {
        printf("Advice: %s\n        would have saved %s about %.1f ms, for %.1f ms of upkeep\n",
               advice[i].code, advice[i].systems[0], 1e3 * advice[i].gain_seconds,
               1e3 * advice[i].upkeep_seconds);
        example_check(keel_group_create(world, &advice[i].group));
    }
    if (count)
        printf("Gain:   %.1f times as fast\n", slow / measure(frame, "After: "));
    else
        puts("Advice: none; no group would pay");

    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
