/* Moving a world's clock through timers and fixed steps, in time order. */
#include "base/check.h"
#include "csv/periodic.h"
#include "property/handler.h"
#include "scheduler/run/run.h"
#include "system/trace.h"
#include "timer/fire.h"

#include <float.h>
#include <keel/command.h>
#include <keel/driver.h>
#include <math.h>

enum {
    DEFAULT_CATCH_UP = 8
};

typedef struct drive {
    keel_world *world;
    keel_state *state;
    keel_timers *timers;
    keel_driver_desc desc;
    double start, end; /* On the clock. */
    uint64_t steps, steps_wanted;
    bool ended; /* By a callback. */
    /* A failure that the world had kept before the drive. It is put back afterwards. */
    keel_error earlier;
} drive;

static double with_rounding(const keel_timers *timers, double time)
{
    return keel_time_with_rounding(time, timers->start);
}

/* Called after user code that was given the world. It applies the commands that the code queued, or
 * returns the misuse that the world recorded. */
static inline keel_status after_callback(drive *run)
{
    keel_world *world = run->world;
    keel_arena_reset(&world->scratch);
    if (world->status != KEEL_OK)
        return keel_world_take_failure(world);
    if (keel_queue_size(world) || world->mode != KEEL_MODE_ALL || world->holds)
        return keel_world_flush(world);
    /* A callback's writes through pointers reach indexes and watches when it ends, as a system's
     * do. */
    return world->has_dirty_rows ? keel_world_sync_observers(world) : KEEL_OK;
}

static keel_status report(drive *run)
{
    if (!run->desc.progress)
        return KEEL_OK;
    double share = -1;
    if (run->steps_wanted < UINT64_MAX)
        share = (double)run->steps / (double)run->steps_wanted;
    else if (run->end < DBL_MAX)
        share = run->end > run->start
                    ? fmin((run->timers->clock.time - run->start) / (run->end - run->start), 1)
                    : 1;
    run->ended |= !run->desc.progress(run->desc.user, run->world, share);
    return after_callback(run);
}

KEEL_OUT_OF_LINE static keel_status call_change_handlers(drive *run, keel_change_handler *handler)
{
    keel_world *world = run->world;
    for (unsigned calls = 1; handler && !run->ended; calls++) {
        keel_trace_enter_handler(run->state, KEEL_CAUSE_CHANGE, handler->watch->property->type);
        const char *outer = keel_mistakes_begin();
        keel_status status = keel_change_handler_call(world, handler);
        keel_ctx_end_mistakes(world, outer);
        if (status == KEEL_OK)
            status = after_callback(run);
        keel_trace_leave_handler(run->state);
        if (status != KEEL_OK)
            return keel_error_set(status, "change of '%s' at time %g: %s",
                                  handler->watch->property->type->name, run->timers->clock.time,
                                  keel_error_message());
        if (calls % KEEL_PROGRESS_FIRINGS == 0)
            KEEL_TRY(report(run));
        handler = keel_change_handlers_next(run->state);
    }
    return KEEL_OK;
}

/* Calls the handlers of the waiting changes, and of the changes that those handlers make, unless a
 * callback ends the drive. */
static inline keel_status handle_changes(drive *run)
{
    keel_change_handler *handler = keel_change_handlers_next(run->state);
    return handler ? call_change_handlers(run, handler) : KEEL_OK;
}

static keel_status tell_progress(drive *run)
{
    KEEL_TRY(report(run));
    return handle_changes(run);
}

static inline keel_status ask_done(drive *run)
{
    if (!run->desc.done || run->ended)
        return KEEL_OK;
    run->ended = run->desc.done(run->desc.user, run->world);
    KEEL_TRY(after_callback(run));
    return handle_changes(run);
}

static inline keel_status fire(drive *run, keel_timer_turn turn, double latest)
{
    keel_trace_enter_handler(run->state, KEEL_CAUSE_TIMER, turn.channel->type);
    const char *outer = keel_mistakes_begin();
    keel_status status = keel_timers_fire(run->state, run->timers, turn, latest);
    keel_ctx_end_mistakes(run->world, outer);
    if (status == KEEL_OK)
        status = after_callback(run);
    keel_trace_leave_handler(run->state);
    if (status == KEEL_OK)
        return KEEL_OK;
    return keel_error_set(status, "timer '%s' at time %g: %s", turn.channel->type->name, turn.time,
                          keel_error_message());
}

/* Whether the next timer is of this time, and from the same queue as the last. */
static bool instant_goes_on(const drive *run, const keel_timer_reach *reach,
                            const keel_timer_queue *queue)
{
    double now = run->timers->clock.time;
    bool at_step = with_rounding(run->timers, now) >= reach->step;
    keel_timer_reach instant = at_step ? *reach : keel_timer_reach_of(now, INFINITY);
    return keel_timers_next(run->state, run->timers, &instant).queue == queue;
}

/* The progress report, the `instant` workload and the `done` test that may follow a timer from
 * `queue`. */
KEEL_OUT_OF_LINE static keel_status after_firing(drive *run, const keel_timer_reach *reach,
                                                 const keel_timer_queue *queue)
{
    if (run->timers->clock.firings % KEEL_PROGRESS_FIRINGS == 0)
        KEEL_TRY(tell_progress(run));
    if (run->desc.instant) {
        if (instant_goes_on(run, reach, queue))
            return KEEL_OK;
        KEEL_TRY(keel_workload_run(run->desc.instant));
        KEEL_TRY(handle_changes(run));
    }
    return ask_done(run);
}

/* Fires the timers that are due by `time`, unless a callback ends the drive first. `step` is the
 * time of the step that follows, or infinite. Timers whose time equals `step` to within rounding
 * count as one instant, and do not move the clock past it. */
static keel_status fire_until(drive *run, double time, double step)
{
    keel_state *state = run->state;
    keel_timers *timers = run->timers;
    const keel_timer_reach reach = keel_timer_reach_of(time, step);
    /* after_firing() is called if the count of firings has none of these bits: always with
     * `instant` or `done`, and otherwise only when a progress report is due. */
    const uint64_t report_mask =
        run->desc.instant || run->desc.done ? 0 : KEEL_PROGRESS_FIRINGS - 1;
    _Static_assert(!(KEEL_PROGRESS_FIRINGS & (KEEL_PROGRESS_FIRINGS - 1)), "a power of two");
    while (!run->ended) {
        keel_timer_turn turn = keel_timers_next(state, timers, &reach);
        if (!turn.queue)
            break;
        KEEL_TRY(keel_periodic_tables_pass(state, turn.time));
        KEEL_TRY(fire(run, turn, step));
        KEEL_TRY(handle_changes(run));
        if (!(timers->clock.firings & report_mask))
            KEEL_TRY(after_firing(run, &reach, turn.queue));
    }
    return KEEL_OK;
}

static double next_step_time(const keel_timers *timers)
{
    keel_recurrence next = timers->steps;
    next.count++;
    return keel_recurrence_time(next);
}

/* Step times continue one series from drive to drive. A new series starts from the present time if
 * the step length has changed, or if the clock has passed the time of the next step. */
static void choose_step_series(keel_timers *timers, double step_time)
{
    if (timers->steps.period != step_time ||
        with_rounding(timers, next_step_time(timers)) < timers->clock.time)
        timers->steps = (keel_recurrence){timers->clock.time, step_time, 0};
    timers->clock.step_time = step_time;
}

static keel_status run_steps(drive *run)
{
    keel_timers *timers = run->timers;
    while (!run->ended && run->steps < run->steps_wanted) {
        double time = next_step_time(timers);
        if (run->end < DBL_MAX && time > with_rounding(timers, run->end))
            break;
        if (!isfinite(time) || time <= keel_recurrence_time(timers->steps))
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "a step of %g cannot move the clock on from %g",
                             timers->steps.period, timers->clock.time);
        /* A drive without steps may have left the clock past this step's time by a rounding
         * error. */
        time = time > timers->clock.time ? time : timers->clock.time;
        double due = fmin(with_rounding(timers, time), time + timers->steps.period / 4);
        KEEL_TRY(fire_until(run, due, time));
        if (run->ended)
            break;
        KEEL_TRY(keel_periodic_tables_pass(run->state, time));
        timers->clock.time = time;
        KEEL_TRY(keel_workload_run_step(run->desc.step));
        timers->steps.count++;
        timers->clock.steps++;
        run->steps++;
        KEEL_TRY(handle_changes(run));
        KEEL_TRY(tell_progress(run));
        KEEL_TRY(ask_done(run));
    }
    return KEEL_OK;
}

static keel_status advance(drive *run)
{
    keel_clock *clock = &run->timers->clock;
    KEEL_TRY(after_callback(run));
    if (keel_periodic_tables_of(run->state))
        KEEL_TRY(keel_periodic_tables_begin(run->state));
    if (run->desc.step)
        choose_step_series(run->timers, run->desc.step_time);
    KEEL_TRY(handle_changes(run));
    KEEL_TRY(ask_done(run));
    if (run->desc.step)
        KEEL_TRY(run_steps(run));
    /* A drive for a number of steps ends by firing the timers that are still due at the last step's
     * time. */
    bool counted = run->steps_wanted < UINT64_MAX;
    double due = counted ? clock->time : fmax(with_rounding(run->timers, run->end), clock->time);
    KEEL_TRY(fire_until(run, due, INFINITY));
    if (run->ended)
        return KEEL_OK;
    /* The sum turns -0 into 0. */
    double end = run->end < DBL_MAX && run->end > clock->time ? run->end + 0.0 : clock->time;
    if (keel_periodic_tables_of(run->state))
        KEEL_TRY(keel_periodic_tables_write(run->state, end, true));
    clock->time = end;
    return KEEL_OK;
}

static keel_status check_workload(keel_world *world, keel_workload *workload)
{
    if (workload && workload->scheduler->state != world->state)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot drive a world with another world's workload");
    return KEEL_OK;
}

static keel_status prepare(drive *run, keel_world *world, const keel_driver_desc *desc,
                           bool stepped)
{
    KEEL_TRY(keel_world_check_idle(world, "drive a world"));
    KEEL_TRY(KEEL_DESC_READ(keel_driver_desc, max_catch_up, &run->desc, desc));
    if (stepped && !run->desc.step)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "fixed steps need keel_driver_desc.step");
    if (!(run->desc.step_time >= 0) || isinf(run->desc.step_time))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "step_time is %g, but must be finite and above 0",
                         run->desc.step_time);
    KEEL_TRY(check_workload(world, run->desc.step));
    KEEL_TRY(check_workload(world, run->desc.instant));
    KEEL_TRY(keel_timers_get(world->state, &run->timers));
    if (run->timers->driven)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "cannot drive a world that is being driven");
    if (run->desc.step_time == 0)
        run->desc.step_time = 1;
    run->world = world;
    run->state = world->state;
    run->start = run->timers->clock.time;
    run->end = DBL_MAX;
    run->steps = 0;
    run->steps_wanted = UINT64_MAX;
    run->ended = false;
    return KEEL_OK;
}

static void set_driven(const drive *run, bool driven)
{
    run->timers->driven = driven;
    if (run->desc.step)
        run->desc.step->driven = driven;
    if (run->desc.instant)
        run->desc.instant->driven = driven;
}

static keel_status go(drive *run)
{
    keel_world *world = run->world;
    keel_status earlier = world->status;
    if (earlier != KEEL_OK)
        run->earlier = world->error;
    world->status = KEEL_OK;
    const char *refusal = world->state->destroy_refusal;
    world->state->destroy_refusal = "while it is driven";
    set_driven(run, true);
    keel_status status = advance(run);
    set_driven(run, false);
    world->state->destroy_refusal = refusal;
    if (earlier != KEEL_OK) {
        world->status = earlier;
        world->error = run->earlier;
    }
    return status;
}

keel_status keel_driver_run_steps(keel_world *world, const keel_driver_desc *desc, uint64_t steps)
{
    drive run;
    KEEL_TRY(keel_world_keep(world, prepare(&run, world, desc, true)));
    run.steps_wanted = steps;
    return steps ? go(&run) : KEEL_OK;
}

keel_status keel_driver_run_until(keel_world *world, const keel_driver_desc *desc, double time)
{
    drive run;
    KEEL_TRY(keel_world_keep(world, prepare(&run, world, desc, false)));
    if (!(time >= -DBL_MAX) || run.start > with_rounding(run.timers, time))
        return keel_world_keep(world, KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                                                "cannot drive until %g: the clock is at %g", time,
                                                run.start));
    run.end = fmin(time, DBL_MAX);
    if (run.end == DBL_MAX && run.desc.step && !run.desc.done && !run.desc.progress)
        return keel_world_keep(
            world,
            KEEL_FAIL(KEEL_ERROR_ARGUMENT, "steps with no end in time need `done` or `progress`"));
    return go(&run);
}

keel_status keel_driver_feed(keel_world *world, const keel_driver_desc *desc, double elapsed,
                             keel_pace *pace)
{
    drive run;
    KEEL_TRY(keel_world_keep(world, prepare(&run, world, desc, true)));
    if (!pace || !(pace->fraction >= 0 && pace->fraction < 1))
        return keel_world_keep(
            world, KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "the pace is null, or its fraction is not from 0 to below 1: pass a "
                             "keel_pace that started as zeros"));
    double owed = pace->fraction + elapsed / run.desc.step_time;
    if (!(elapsed >= 0) || isinf(owed))
        return keel_world_keep(
            world, KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "the elapsed time is %g, but must be finite and at least 0", elapsed));
    double whole = floor(keel_time_with_rounding(owed, 0));
    run.steps_wanted =
        (uint64_t)fmin(whole, run.desc.max_catch_up ? run.desc.max_catch_up : DEFAULT_CATCH_UP);
    keel_status status = run.steps_wanted ? go(&run) : KEEL_OK;
    pace->fraction = fmax(owed - whole, 0);
    pace->dropped += (whole - (double)run.steps) * run.desc.step_time;
    pace->steps = (unsigned)run.steps;
    return status;
}
