/* Rollback with late input. Two ships steer and shoot, and the second player's keys arrive some
 * frames late. The game guesses that those keys have not changed. When they have, it restores the
 * snapshot of that frame and plays forward again, so every delay ends with the same world hash. */
#include "examples/support/example.h"

#include <inttypes.h>
#include <keel/keel.h>

enum {
    LONGEST_DELAY = 60,
    ARENA = 64, /* Cells, in a ring. */
    RANGE = 24,
    KEY_LEFT = 1,
    KEY_FIRE = 2
};

typedef struct {
    int32_t cell, hits;
} Ship;
KEEL_COMPONENT(Ship, cell, hits);

static keel_entity ships[2];

static void play_turn(keel_world *world, int player, uint8_t keys)
{
    Ship *ship = KEEL_GET_MUTABLE(world, ships[player], Ship);
    Ship *other = KEEL_GET_MUTABLE(world, ships[!player], Ship);
    int32_t way = keys & KEY_LEFT ? -1 : 1;
    ship->cell = (ship->cell + way + ARENA) % ARENA;
    if (keys & KEY_FIRE && (way * (other->cell - ship->cell) + ARENA) % ARENA < RANGE)
        other->hits++;
}

/* Stands in for the players, who change their keys every five frames. */
static uint8_t keys_of(uint64_t player, int64_t frame)
{
    keel_random_stream stream = keel_random_stream_make(1, "keys", (uint64_t)frame / 5);
    keel_random random = keel_random_make(stream, player);
    return (uint8_t)keel_random_below(&random, (KEY_LEFT | KEY_FIRE) + 1);
}

/* Returns the number of rollbacks. */
static int64_t play(keel_world *world, int64_t steps, int64_t delay)
{
    keel_snapshot *before[LONGEST_DELAY + 1] = {0}; /* One for each frame that is unconfirmed. */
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
            play_turn(world, 0, keys_of(0, next));
            play_turn(world, 1, remote);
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
    ships[0] = KEEL_SPAWN(world, KEEL_VALUE(Ship, .cell = 0));
    ships[1] = KEEL_SPAWN(world, KEEL_VALUE(Ship, .cell = ARENA / 2));
    example_check(keel_ctx_status(world));

    int64_t rollbacks = play(world, steps, delay);
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    printf("rollbacks=%" PRId64 " first_hits=%d second_hits=%d hash=%016" PRIx64 "\n", rollbacks,
           KEEL_GET(world, ships[0], Ship)->hits, KEEL_GET(world, ships[1], Ship)->hits, hash);
    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
