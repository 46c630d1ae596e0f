/* Commands. A system may not add or remove rows while loops are going over them, so it queues its
 * spawns and despawns. They apply at the next flush, which here is at the end of the run. */
#include <keel/keel.h>
#include <stdio.h>

typedef int32_t Size;
KEEL_COMPONENT(Size);
KEEL_VIEW(Asteroids, KEEL_READ(Size, size));

/* Each asteroid breaks into two halves, and the smallest turn to dust. */
static void shatter(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Asteroids, a, i) {
        keel_command_despawn(ctx, a.entities[i]);
        for (int half = 0; half < 2 && a.size[i] > 1; half++)
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Size, a.size[i] / 2));
    }
}

static void count(keel_ctx *ctx)
{
    printf("%zu before the flush, ", keel_view_count(ctx, KEEL_VIEW_OF(Asteroids)));
}

static keel_status show(keel_world *world)
{
    for (int i = 0; i < 1000; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Size, 4));

    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, shatter, .split = KEEL_VIEW_OF(Asteroids), .commands = true);
    KEEL_SYSTEM(frame, count, .view = KEEL_VIEW_OF(Asteroids));
    keel_status status = keel_ctx_status(world);
    while (status == KEEL_OK && keel_entity_count(world) > 0) {
        status = keel_workload_run(frame);
        printf("%zu after it\n", keel_entity_count(world));
    }
    return status;
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
