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
typedef int32_t Frame;
typedef struct {
    int64_t added, redrawn, erased, wax_wasted;
} Display;

KEEL_COMPONENT(Candle, wax, turn);
KEEL_UNIQUE(Frame);
KEEL_UNIQUE(Display, added, redrawn, erased, wax_wasted);

/* KEEL_WRITE would flag every row that the loop visits. This flags those that it modifies. */
KEEL_VIEW(Burning, KEEL_WRITE_SOME(Candle, candle), KEEL_READ(Frame, frame));
KEEL_VIEW(NewCandles, KEEL_INSERTED(Candle));
KEEL_VIEW(ShorterCandles, KEEL_MODIFIED(Candle));

static void burn(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Burning, b, i) {
        if (b.candle[i].turn != *b.frame % FRAMES_PER_INCH)
            continue;
        if (b.candle[i].wax > 1)
            KEEL_MODIFY(b, candle, i)->wax--;
        else
            keel_command_despawn(ctx, b.entities[i]);
    }
}

static void draw(keel_ctx *ctx)
{
    Display *display = KEEL_GET_UNIQUE_MUTABLE(ctx, Display);
    KEEL_EACH(ctx, NewCandles, added)
        display->added += (int64_t)added.count;
    KEEL_EACH(ctx, ShorterCandles, shorter)
        display->redrawn += (int64_t)shorter.count;

    keel_log gone = keel_storage_read_deleted(ctx, KEEL_TYPE(Candle));
    const Candle *stubs = gone.values;
    for (size_t i = 0; i < gone.count; i++)
        display->wax_wasted += stubs[i].wax;
    display->erased += (int64_t)gone.count;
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
    KEEL_SET_UNIQUE(world, Display);
    for (int64_t i = 0; i < candles; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Candle, FULL_WAX, (int32_t)(i % FRAMES_PER_INCH)));
    example_check(keel_ctx_status(world));

    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, burn, .split = KEEL_VIEW_OF(Burning), .commands = true);
    keel_workload_add_flush(frame); /* So that the display sees this frame's despawns. */
    KEEL_SYSTEM(frame, draw,
                .uses = KEEL_USES(KEEL_BORROWS(NewCandles), KEEL_BORROWS(ShorterCandles),
                                  KEEL_READS_DELETED(Candle), KEEL_WRITES(Display)));

    example_progress progress = example_progress_start();
    for (int64_t step = 0; step < steps; step++) {
        example_check(KEEL_SET_UNIQUE(world, Frame, (Frame)step));
        example_check(keel_workload_run(frame));
        example_progress_show(&progress, step + 1, steps);
    }
    double seconds = example_progress_end(&progress);

    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    const Display *display = KEEL_GET_UNIQUE(world, Display);
    example_result(seconds, hash, "added=%lld redrawn=%lld erased=%lld wax_wasted=%lld",
                   (long long)display->added, (long long)display->redrawn,
                   (long long)display->erased, (long long)display->wax_wasted);
    keel_world_destroy(world);
    return 0;
}
