/* Reading the clock, and posting and cancelling timers: at once, or through the command queue.
 *
 * A handle needs nothing shared. A post made at once is numbered by the world; a queued one by its
 * system's tick, its slice and its place in the slice's queue. */
#include "timer/timer.h"

#include <math.h>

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

static keel_status check_access(keel_ctx *ctx)
{
    if (KEEL_LIKELY_(ctx && ctx->mode == KEEL_MODE_ALL))
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check(ctx));
    if (ctx->declared->commands)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot post or cancel a timer: declare .commands");
}

static keel_status check_type(keel_ctx *ctx, const keel_type *type, const keel_type_record **record)
{
    *record = keel_type_record_of(type);
    if (!*record)
        return keel_error_status();
    if ((*record)->type.role != KEEL_ROLE_EVENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "a timer carries an event, and '%s' was not declared with "
                         "KEEL_EVENT or KEEL_SIGNAL",
                         (*record)->type.name);
    return keel_timer_check_hooks(&(*record)->type, keel_state_hooks(ctx->state, *record));
}

static keel_status apply_post(keel_ctx *flusher, keel_command *command)
{
    keel_state *state = flusher->state;
    const keel_type_record *record = keel_type_records[command->type];
    keel_timer_record timer;
    memcpy(&timer, keel_command_head(command), sizeof timer);
    timer.entity = keel_queue_resolve(state, command->entity);
    if (command->entity.bits && !keel_entities_has(&state->entities, timer.entity))
        return KEEL_ERROR_ENTITY;
    unsigned char *event = keel_command_call_value(command);
    if (event)
        keel_queue_patch_value(state, record, event);
    KEEL_TRY_IN(flusher, keel_timers_add(state, &timer, (keel_value){&record->type, event}));
    return KEEL_OK;
}

static keel_status apply_cancel(keel_ctx *flusher, keel_command *command)
{
    keel_timer handle;
    memcpy(&handle, keel_command_head(command), sizeof handle);
    keel_timer_channel *channel;
    uint32_t slot;
    KEEL_TRY_IN(flusher, keel_timers_look_up(flusher->state, handle, &channel, &slot));
    if (channel)
        keel_timers_cancel(flusher->state, channel, slot);
    return KEEL_OK;
}

static const keel_command_class post_class = {
    .name = "post a timer", .head_size = sizeof(keel_timer_record), .apply = apply_post};
static const keel_command_class cancel_class = {
    .name = "cancel a timer", .head_size = sizeof(keel_timer), .apply = apply_cancel};

static keel_status post_later(keel_ctx *ctx, keel_timer_record *timer,
                              const keel_type_record *record, const void *event)
{
    bool pending;
    KEEL_TRY(keel_queue_check_handle(ctx, timer->entity, &pending));
    KEEL_TRY(keel_queue_check_value(ctx, record, event, &pending));
    if (ctx->mode != KEEL_MODE_ALL) {
        uint64_t place = keel_queue_slice_size(ctx) / (sizeof(keel_command_link) + sizeof *timer);
        if (place > UINT32_MAX)
            return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT,
                               "one slice has queued too much to post a timer");
        timer->handle = (keel_timer){
            {KEEL_TIMER_POSTED_AT_ONCE + 1 + keel_tick_shared(&ctx->state->gaps, ctx->tick),
             (uint64_t)ctx->number << 32 | place}};
    }
    return keel_queue_call(ctx, &post_class, timer->entity, timer,
                           (keel_value){&record->type, event});
}

static keel_status post(keel_ctx *ctx, keel_timer_record *timer, keel_value event)
{
    const keel_type_record *record;
    KEEL_TRY_IN(ctx, check_type(ctx, event.type, &record));
    if (ctx->mode != KEEL_MODE_ALL)
        return post_later(ctx, timer, record, event.data);
    keel_state *state = ctx->state;
    keel_timers *timers = keel_timers_find(state);
    if (!timers)
        KEEL_TRY_IN(ctx, keel_timers_get(state, &timers));
    timer->handle = (keel_timer){{KEEL_TIMER_POSTED_AT_ONCE, timers->posts}};
    if ((timer->entity.bits & KEEL_PENDING_BIT) ||
        keel_value_has_pending(ctx, record, event.data)) {
        KEEL_TRY(post_later(ctx, timer, record, event.data));
    } else {
        if (!keel_timer_is_live(state, timer))
            return keel_ctx_check_alive(ctx, timer->entity);
        KEEL_TRY_IN(ctx, keel_timers_add(state, timer, (keel_value){&record->type, event.data}));
    }
    timers->posts++;
    return KEEL_OK;
}

static keel_timer post_beat(keel_ctx *ctx, keel_entity entity, keel_beat beat, keel_value event)
{
    keel_timer_record timer = {.entity = entity, .beat = beat};
    const keel_timers *timers = keel_timers_find(ctx->state);
    if (timers)
        keel_timers_align(timers, &timer.beat);
    return post(ctx, &timer, event) == KEEL_OK ? timer.handle : (keel_timer){{0}};
}

/* The channel, if a timer that fires once can go straight into it: nothing needs to grow, be
 * mapped, be deferred or be refused. Otherwise null. */
KEEL_INLINE_ keel_timer_channel *open_channel(const keel_ctx *ctx, keel_entity entity,
                                              keel_value event)
{
    if (!ctx || ctx->mode != KEEL_MODE_ALL || !event.type)
        return NULL;
    const keel_state *state = ctx->state;
    const keel_timers *timers = keel_timers_find(state);
    keel_timer_channel *channel = keel_timers_find_channel(timers, event.type);
    if (!channel || channel->holds_entities || timers->mapped ||
        timers->queue.count >= timers->queue.room || timers->queue.count >= KEEL_MAX_TIMERS ||
        (!channel->free_slot && channel->used == channel->capacity) ||
        (!event.data && channel->type->size) ||
        (entity.bits && !keel_entities_has(&state->entities, entity)))
        return NULL;
    const keel_storage *storage = keel_state_find(state, event.type);
    return storage && storage->hooks.bound.destroy ? NULL : channel;
}

/* The short form of post_beat(), for a time that is not in the past. */
KEEL_INLINE_ keel_timer post_into(keel_state *state, keel_timer_channel *channel,
                                  keel_entity entity, double time, const void *event)
{
    keel_timers *timers = keel_timers_find(state);
    keel_beat beat = {time, 0, 0};
    keel_timers_align(timers, &beat);
    keel_timer handle = {{KEEL_TIMER_POSTED_AT_ONCE, timers->posts++}};
    uint32_t slot = keel_timer_channel_take_slot(channel);
    *keel_timer_at(channel, slot) = (keel_timer_record){handle, entity, beat};
    if (event)
        keel_value_copy(keel_timer_event(channel, slot), event, channel->type->size);
    keel_timers_enqueue(state, timers,
                        (keel_timer_entry){keel_timer_key(beat.origin), channel->number, slot});
    return handle;
}

static keel_status check_delay(keel_ctx *ctx, double delay)
{
    KEEL_TRY(check_access(ctx));
    if (delay >= 0)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "a timer's delay is %g, but must be at least 0",
                       delay);
}

KEEL_OUT_OF_LINE static keel_timer post_checked(keel_ctx *ctx, keel_entity entity, double delay,
                                                keel_value event)
{
    if (check_delay(ctx, delay) != KEEL_OK)
        return (keel_timer){{0}};
    return post_beat(ctx, entity, (keel_beat){keel_clock_time(ctx) + delay, 0, 0}, event);
}

keel_timer keel_timer_post(keel_ctx *ctx, keel_entity entity, double delay, keel_value event)
{
    keel_timer_channel *channel = open_channel(ctx, entity, event);
    if (!channel || !(delay >= 0))
        return post_checked(ctx, entity, delay, event);
    double now = keel_timers_find(ctx->state)->clock.time;
    return post_into(ctx->state, channel, entity, now + delay, event.data);
}

static keel_status check_time(keel_ctx *ctx, double time)
{
    KEEL_TRY(check_access(ctx));
    if (time >= 0 && keel_time_with_rounding(time) >= keel_clock_time(ctx))
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                       "cannot post a timer for time %.17g: the clock is at %.17g", time,
                       keel_clock_time(ctx));
}

KEEL_OUT_OF_LINE static keel_timer post_at_checked(keel_ctx *ctx, keel_entity entity, double time,
                                                   keel_value event)
{
    if (check_time(ctx, time) != KEEL_OK)
        return (keel_timer){{0}};
    double now = keel_clock_time(ctx);
    return post_beat(ctx, entity, (keel_beat){time < now ? now : time, 0, 0}, event);
}

keel_timer keel_timer_post_at(keel_ctx *ctx, keel_entity entity, double time, keel_value event)
{
    keel_timer_channel *channel = open_channel(ctx, entity, event);
    if (!channel || !(time >= keel_timers_find(ctx->state)->clock.time))
        return post_at_checked(ctx, entity, time, event);
    return post_into(ctx->state, channel, entity, time, event.data);
}

static keel_status check_period(keel_ctx *ctx, double delay, double period)
{
    KEEL_TRY(check_delay(ctx, delay));
    double first = keel_clock_time(ctx) + delay;
    if (isfinite(period) && period > 0 && (first + period > first || isinf(first)))
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                       "a timer's period is %g, but must be finite and "
                       "long enough to move the clock on from %g",
                       period, first);
}

keel_timer keel_timer_post_periodic(keel_ctx *ctx, keel_entity entity, double delay, double period,
                                    keel_value event)
{
    if (check_period(ctx, delay, period) != KEEL_OK)
        return (keel_timer){{0}};
    /* Counted from now if it can be, so that it rounds as fixed steps of the same length do. */
    double now = keel_clock_time(ctx);
    keel_beat beat =
        delay == period ? (keel_beat){now, period, 1} : (keel_beat){now + delay, period, 0};
    return post_beat(ctx, entity, beat, event);
}

keel_status keel_timer_cancel(keel_ctx *ctx, keel_timer timer)
{
    KEEL_TRY(check_access(ctx));
    if (!timer.bits[0])
        return KEEL_OK;
    if (ctx->mode == KEEL_MODE_ALL) {
        keel_timer_channel *channel;
        uint32_t slot;
        KEEL_TRY_IN(ctx, keel_timers_look_up(ctx->state, timer, &channel, &slot));
        if (channel)
            keel_timers_cancel(ctx->state, channel, slot);
        /* Its post may still wait in this context's queue, or in an earlier system's. */
        if (channel || (ctx == &ctx->state->root && !keel_queue_size(ctx)))
            return KEEL_OK;
    }
    return keel_queue_call(ctx, &cancel_class, KEEL_NO_ENTITY, &timer, (keel_value){0});
}

keel_status keel_timer_due(keel_ctx *ctx, keel_timer timer, double *time)
{
    keel_timer_channel *channel;
    uint32_t slot;
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "look at a timer"));
    KEEL_TRY_IN(ctx, keel_timers_look_up(ctx->state, timer, &channel, &slot));
    if (!channel || !keel_timer_is_live(ctx->state, keel_timer_at(channel, slot)))
        return KEEL_FAIL(KEEL_ERROR_MISSING,
                         "the timer has fired, was cancelled or lost its entity");
    if (time)
        *time = keel_beat_time(keel_timer_at(channel, slot)->beat);
    return KEEL_OK;
}

size_t keel_timer_count(keel_ctx *ctx)
{
    if (keel_ctx_check_exclusive(ctx, "count the timers") != KEEL_OK)
        return 0;
    const keel_timers *timers = keel_timers_find(ctx->state);
    return timers ? timers->count : 0;
}

keel_status keel_timer_set_handler(keel_world *world, const keel_type *type, keel_timer_fn handler,
                                   void *user)
{
    return keel_timer_set_guarded_handler(world, type, handler, user, NULL);
}

keel_status keel_timer_set_guarded_handler(keel_world *world, const keel_type *type,
                                           keel_timer_fn handler, void *user, keel_guard_fn guard)
{
    const keel_type_record *record;
    keel_timer_channel *channel;
    KEEL_TRY(keel_world_check_idle(world, "set a timer's handler"));
    KEEL_TRY_IN(world, check_type(world, type, &record));
    KEEL_TRY_IN(world, keel_timers_channel(world->state, &record->type, &channel));
    channel->handler = handler;
    channel->guard = guard;
    channel->user = user;
    return KEEL_OK;
}
