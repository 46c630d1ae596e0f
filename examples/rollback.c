/* Rollback with late input. Two ships steer and shoot, and the second player's keys arrive some
 * frames late. The game guesses that they have not changed; when they have, it goes back to that
 * frame and plays forward again. So every delay ends in the same world. */
#include "examples/support/example.h"

#include <inttypes.h>
#include <keel/keel.h>

enum {
    LONGEST_DELAY = 60,
    ARENA = 64, /* Cells, in a ring. */
    SHOT_FRAMES = 12,
    SHOT_SPEED = 3,
    KEY_LEFT = 1,
    KEY_FIRE = 2
};

typedef struct {
    int32_t player, cell, hits;
} Ship;
typedef struct {
    int32_t player, cell, speed, age;
} Shot;
typedef struct {
    uint8_t held[2];
} Keys;

KEEL_COMPONENT(Ship, player, cell, hits);
KEEL_COMPONENT(Shot, player, cell, speed, age);
KEEL_UNIQUE(Keys, held);
KEEL_VIEW(Ships, KEEL_WRITE(Ship, ship));
KEEL_VIEW(Shots, KEEL_WRITE(Shot, shot));

static void steer(keel_ctx *ctx)
{
    const Keys *keys = KEEL_GET_UNIQUE(ctx, Keys);
    KEEL_EACH_ROW(ctx, Ships, s, i) {
        Ship *ship = &s.ship[i];
        int32_t way = keys->held[ship->player] & KEY_LEFT ? -1 : 1;
        ship->cell = (ship->cell + way + ARENA) % ARENA;
        if (keys->held[ship->player] & KEY_FIRE)
            KEEL_COMMAND_SPAWN(ctx,
                               KEEL_VALUE(Shot, ship->player, ship->cell, way * SHOT_SPEED, 0));
    }
}

static void fly(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Shots, f, i) {
        Shot *shot = &f.shot[i];
        shot->cell = (shot->cell + shot->speed + ARENA) % ARENA;
        if (++shot->age == SHOT_FRAMES)
            keel_command_despawn(ctx, f.entities[i]);
        KEEL_EACH_ROW(ctx, Ships, s, k)
            s.ship[k].hits += s.ship[k].cell == shot->cell && s.ship[k].player != shot->player;
    }
}

/* Stands in for the players, who change their keys every five frames. */
static uint8_t keys_of(uint64_t player, int64_t frame)
{
    keel_random_stream stream = keel_random_stream_make(1, "keys", (uint64_t)frame / 5);
    keel_random random = keel_random_make(stream, player);
    return (uint8_t)keel_random_below(&random, (KEY_LEFT | KEY_FIRE) + 1);
}

/* Returns how many times it went back. */
static int64_t play(keel_world *world, keel_workload *frame, int64_t steps, int64_t delay)
{
    keel_snapshot *before[LONGEST_DELAY + 1] = {0}; /* The start of each frame that is a guess. */
    for (int64_t i = 0; i <= delay; i++)
        if (!(before[i] = keel_snapshot_create(NULL)))
            example_check(keel_error_status());

    int64_t rollbacks = 0;
    int64_t next = 0; /* The frame that the world is about to run. */
    uint8_t remote = 0;
    for (int64_t now = 0; now < steps + delay; now++) {
        int64_t arrived = now - delay;
        if (arrived >= 0 && keys_of(1, arrived) != remote) {
            remote = keys_of(1, arrived);
            if (arrived < next) {
                example_check(keel_snapshot_restore(before[arrived % (delay + 1)], world));
                next = arrived;
                rollbacks++;
            }
        }
        for (; next <= now && next < steps; next++) {
            example_check(keel_snapshot_take(before[next % (delay + 1)], world));
            example_check(KEEL_SET_UNIQUE(world, Keys, {keys_of(0, next), remote}));
            example_check(keel_workload_run(frame));
        }
    }
    for (int64_t i = 0; i <= delay; i++)
        keel_snapshot_destroy(before[i]);
    return rollbacks;
}

int main(int argc, char **argv)
{
    int64_t steps = 600;
    int64_t delay = 7;
    const example_option options[] = {
        {"--steps", "N", "frames to play", .integer = &steps, .most = 1e9},
        {"--delay", "N", "frames by which the second player's keys are late", .integer = &delay,
         .most = LONGEST_DELAY},
        {0}};
    unsigned threads = example_parse(
        argc, argv, "A duel that rolls back when late input proves a guess wrong.", options);

    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_check(keel_error_status());
    keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Ship, 0, 0, 0));
    keel_entity second = KEEL_SPAWN(world, KEEL_VALUE(Ship, 1, ARENA / 2, 0));
    if (!first.bits || !second.bits)
        example_check(keel_error_status());
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, steer, .view = KEEL_VIEW_OF(Ships), .uses = KEEL_USES(KEEL_READS(Keys)),
                .commands = true);
    KEEL_SYSTEM(frame, fly, .view = KEEL_VIEW_OF(Shots), .uses = KEEL_USES(KEEL_BORROWS(Ships)),
                .commands = true);

    example_progress progress = example_progress_start();
    int64_t rollbacks = play(world, frame, steps, delay);
    double seconds = example_progress_end(&progress);
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    example_result(seconds, hash, "rollbacks=%" PRId64 " first_hits=%d second_hits=%d", rollbacks,
                   KEEL_GET(world, first, Ship)->hits, KEEL_GET(world, second, Ship)->hits);
    keel_world_destroy(world);
    return 0;
}
