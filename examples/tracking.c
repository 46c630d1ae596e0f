/* Change tracking. Candles burn down, a few at a time, and a display keeps up with them by looking
 * only at what was inserted, modified or deleted since it last ran. */
#include "examples/support/example.h"

#include <keel/keel.h>

enum {
    FULL_WAX = 3,
    FRAMES_PER_INCH = 10
};

typedef struct {
    int32_t wax, turn;
} Candle;
KEEL_COMPONENT(Candle, wax, turn);

static int64_t frame_number;                         /* Changed only between runs. */
static long long added, redrawn, erased, wax_wasted; /* Only draw() writes these. */

/* KEEL_WRITE would flag every row that the loop visits. KEEL_WRITE_SOME flags only those that are
 * passed to KEEL_MODIFY. */
KEEL_VIEW(Burning, KEEL_WRITE_SOME(Candle, candle));
KEEL_VIEW(NewCandles, KEEL_INSERTED(Candle));
KEEL_VIEW(ShorterCandles, KEEL_MODIFIED(Candle));

static void burn(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Burning, b, i) {
        if (b.candle[i].turn != frame_number % FRAMES_PER_INCH)
            continue;
        if (b.candle[i].wax > 1)
            KEEL_MODIFY(b, candle, i)->wax--;
        else
            keel_command_despawn(ctx, b.entities[i]);
    }
}

static void draw(keel_ctx *ctx)
{
    added += (long long)keel_view_count(ctx, KEEL_VIEW_OF(NewCandles));
    redrawn += (long long)keel_view_count(ctx, KEEL_VIEW_OF(ShorterCandles));

    keel_log gone = keel_storage_read_deleted(ctx, KEEL_TYPE(Candle));
    const Candle *stubs = gone.values;
    for (size_t i = 0; i < gone.count; i++)
        wax_wasted += stubs[i].wax;
    erased += (long long)gone.count;
}

int main(int argc, char **argv)
{
    int64_t candles = 10000;
    int64_t steps = 25;
    const example_option options[] = {
        {"--candles", "N", "how many candles", .integer = &candles, .most = 1e8},
        {"--steps", "N", "frames to run", .integer = &steps, .most = 1e9},
        {0}};
    unsigned threads =
        example_parse(argc, argv, "A display that redraws only what changed.", options);

    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_check(keel_error_status());
    keel_storage_track(world, KEEL_TYPE(Candle), KEEL_TRACK_CHANGED);
    for (int64_t i = 0; i < candles; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Candle, FULL_WAX, (int32_t)(i % FRAMES_PER_INCH)));
    example_check(keel_ctx_status(world));

    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, burn, .split = KEEL_VIEW_OF(Burning), .commands = true);
    keel_workload_add_flush(frame); /* So that the display sees this frame's despawns. */
    KEEL_SYSTEM(frame, draw,
                .uses = KEEL_USES(KEEL_BORROWS(NewCandles), KEEL_BORROWS(ShorterCandles),
                                  KEEL_READS_DELETED(Candle)));

    for (frame_number = 0; frame_number < steps; frame_number++)
        example_check(keel_workload_run(frame));
    printf("added=%lld redrawn=%lld erased=%lld wax_wasted=%lld\n", added, redrawn, erased,
           wax_wasted);
    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
