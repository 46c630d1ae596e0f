/* Reading a world's clock, and choosing where it starts. */
#include "timer/timer.h"

keel_clock keel_clock_read(keel_ctx *ctx)
{
    const keel_timers *timers =
        keel_ctx_check(ctx) == KEEL_OK ? keel_timers_find(ctx->state) : NULL;
    return timers ? timers->clock : (keel_clock){0};
}

double keel_clock_time(keel_ctx *ctx)
{
    if (!(ctx && ctx->mode) && keel_ctx_check(ctx) != KEEL_OK)
        return 0;
    const keel_timers *timers = keel_timers_find(ctx->state);
    return timers ? timers->clock.time : 0;
}

keel_status keel_clock_start(keel_world *world, double time)
{
    keel_timers *timers;
    KEEL_TRY(keel_world_check_idle(world, "start the clock"));
    if (!isfinite(time))
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "the clock cannot start at %g", time);
    KEEL_TRY_IN(world, keel_timers_get(world->state, &timers));
    if (timers->driven || timers->posts || timers->count || timers->clock.firings ||
        timers->clock.steps)
        return KEEL_REFUSE(world, KEEL_ERROR_BUSY,
                           "the clock is in use: start it before the first timer or drive");
    /* The sum turns -0 into 0. */
    timers->start = time + 0.0;
    timers->clock = (keel_clock){.time = timers->start};
    timers->steps = (keel_recurrence){0};
    return KEEL_OK;
}
