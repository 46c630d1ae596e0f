/* Posting and cancelling timers: at once, or through the command queue.
 *
 * Making a handle needs no state that threads share. A post that is made at once is numbered by the
 * world's counter. A queued one is numbered by its system's tick, its slice and its position in the
 * slice's queue. */
#include "timer/timer.h"

#include "base/check.h"

#include <math.h>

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

/* Fills in a handle, keeping the phase and passive bits that it already has. */
static void number_handle(keel_timer *handle, uint64_t first, uint64_t second)
{
    uint64_t mask = ((uint64_t)1 << KEEL_TIMER_QUEUE_SHIFT) - 1;
    *handle = (keel_timer){{(handle->bits[0] & ~mask) | (first & mask), second}};
}

static keel_status post_later(keel_ctx *ctx, keel_timer_record *timer,
                              const keel_type_record *record, const void *event)
{
    bool pending;
    KEEL_TRY(keel_queue_check_handle(ctx, timer->entity, &pending));
    KEEL_TRY(keel_queue_check_value(ctx, record, event, &pending));
    if (ctx->mode != KEEL_MODE_ALL) {
        uint64_t place = keel_queue_slice_size(ctx) / (sizeof(keel_command_link) + sizeof *timer);
        if (place > UINT32_MAX)
            return KEEL_REFUSE(
                ctx, KEEL_ERROR_LIMIT,
                "one slice has queued too many commands to post a timer: use a smaller grain");
        number_handle(&timer->handle,
                      KEEL_TIMER_POSTED_AT_ONCE + 1 +
                          keel_tick_shared(&ctx->state->gaps, ctx->tick),
                      (uint64_t)ctx->number << 32 | place);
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
    number_handle(&timer->handle, KEEL_TIMER_POSTED_AT_ONCE, timers->posts);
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

static keel_status check_delay(keel_ctx *ctx, const keel_timer_desc *desc)
{
    if (!(desc->delay >= 0))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "a timer's delay is %g, but must be at least 0", desc->delay);
    if (desc->at && desc->delay != 0)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "give a timer `delay` or `at`, and not both");
    return KEEL_OK;
}

/* Computes when a timer first fires, and its period. */
static keel_status make_recurrence(keel_ctx *ctx, const keel_timer_desc *desc, bool repeats,
                                   keel_recurrence *when)
{
    KEEL_TRY(check_delay(ctx, desc));
    const keel_timers *timers = keel_timers_find(ctx->state);
    double now = timers ? timers->clock.time : 0, period = desc->period;
    double first = desc->at ? *desc->at : now + desc->delay;
    if (!(first >= now)) {
        if (!isfinite(first) || keel_time_with_rounding(first, timers ? timers->start : 0) < now)
            return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                               "cannot post a timer for time %.17g: the clock is at %.17g", first,
                               now);
        first = now;
    }
    if (repeats && !(isfinite(period) && period > 0 && (first + period > first || isinf(first))))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "a timer's period is %g, but must be finite and "
                           "long enough to move the clock on from %g",
                           period, first);
    /* If the delay equals the period, count from now, so that the times round as fixed steps of
     * that length do. */
    *when = repeats && desc->delay == period ? (keel_recurrence){now, period, 1}
                                             : (keel_recurrence){first, repeats ? period : 0, 0};
    if (timers)
        keel_timers_align(timers, when);
    return KEEL_OK;
}

/* The slow path of every post. The phase has been checked. */
KEEL_OUT_OF_LINE static keel_timer post_checked(keel_ctx *ctx, const keel_timer_desc *desc,
                                                bool repeats)
{
    uint64_t queue = desc->phase == KEEL_PHASE_NORMAL  ? KEEL_QUEUE_NORMAL
                     : desc->phase == KEEL_PHASE_FIRST ? KEEL_QUEUE_FIRST
                                                       : KEEL_QUEUE_LAST;
    keel_timer_record timer = {
        .handle = {{queue << KEEL_TIMER_QUEUE_SHIFT | (desc->passive ? KEEL_TIMER_PASSIVE : 0)}},
        .entity = desc->entity};
    if (check_access(ctx) != KEEL_OK ||
        make_recurrence(ctx, desc, repeats, &timer.when) != KEEL_OK ||
        post(ctx, &timer, desc->event) != KEEL_OK)
        return (keel_timer){{0}};
    return timer.handle;
}

/* The event's channel if a one-shot timer can take the fast path: nothing needs to grow, be mapped,
 * be deferred or be refused. Otherwise null. */
KEEL_INLINE_ keel_timer_channel *open_channel(const keel_ctx *ctx, keel_entity entity,
                                              keel_value event)
{
    if (!ctx || ctx->mode != KEEL_MODE_ALL || !event.type)
        return NULL;
    const keel_state *state = ctx->state;
    const keel_timers *timers = keel_timers_find(state);
    keel_timer_channel *channel = keel_timers_find_channel(timers, event.type);
    if (!channel || channel->holds_entities || timers->mapped ||
        timers->queue.count >= timers->queue.room || timers->count >= KEEL_MAX_TIMERS ||
        (!channel->free_slot && channel->used == channel->capacity) ||
        (!event.data && channel->type->size) ||
        (entity.bits && !keel_entities_has(&state->entities, entity)))
        return NULL;
    const keel_storage *storage = keel_state_find(state, event.type);
    return storage && storage->hooks.bound.destroy ? NULL : channel;
}

/* The fast form of post_checked(), for a time that is not in the past. */
KEEL_INLINE_ keel_timer post_into(keel_state *state, keel_timer_channel *channel,
                                  keel_entity entity, double time, const void *event)
{
    keel_timers *timers = keel_timers_find(state);
    keel_recurrence when = {time, 0, 0};
    keel_timers_align(timers, &when);
    keel_timer handle = {{KEEL_TIMER_POSTED_AT_ONCE, timers->posts++}};
    uint32_t slot = keel_timer_channel_take_slot(channel);
    *keel_timer_at(channel, slot) = (keel_timer_record){handle, entity, when};
    if (event)
        keel_value_copy(keel_timer_event(channel, slot), event, channel->type->size);
    keel_timers_enqueue(state, timers, &timers->queue,
                        (keel_timer_entry){keel_timer_key(when.origin), channel->number, slot});
    return handle;
}

/* Not inlined, so that the fast paths need no stack space for a descriptor. `time` is a delay
 * unless `is_at`. */
KEEL_OUT_OF_LINE static keel_timer post_once(keel_ctx *ctx, keel_entity entity, double time,
                                             keel_value event, bool is_at)
{
    keel_timer_desc desc = {
        .event = event, .entity = entity, .delay = is_at ? 0 : time, .at = is_at ? &time : NULL};
    return post_checked(ctx, &desc, false);
}

keel_timer keel_timer_post(keel_ctx *ctx, keel_entity entity, double delay, keel_value event)
{
    keel_timer_channel *channel = open_channel(ctx, entity, event);
    if (!channel || !(delay >= 0))
        return post_once(ctx, entity, delay, event, false);
    double now = keel_timers_find(ctx->state)->clock.time;
    return post_into(ctx->state, channel, entity, now + delay, event.data);
}

keel_timer keel_timer_post_at(keel_ctx *ctx, keel_entity entity, double time, keel_value event)
{
    keel_timer_channel *channel = open_channel(ctx, entity, event);
    if (!channel || !(time >= keel_timers_find(ctx->state)->clock.time))
        return post_once(ctx, entity, time, event, true);
    return post_into(ctx->state, channel, entity, time, event.data);
}

keel_timer keel_timer_post_periodic(keel_ctx *ctx, keel_entity entity, double delay, double period,
                                    keel_value event)
{
    keel_timer_desc desc = {.event = event, .entity = entity, .delay = delay, .period = period};
    return post_checked(ctx, &desc, true);
}

static keel_status read_desc(keel_ctx *ctx, const keel_timer_desc *given, keel_timer_desc *desc)
{
    KEEL_TRY(check_access(ctx));
    KEEL_TRY_IN(ctx, KEEL_DESC_READ(keel_timer_desc, passive, desc, given));
    if (desc->phase >= KEEL_PHASE_FIRST && desc->phase <= KEEL_PHASE_LAST)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "a timer's phase is %d, which is not a keel_phase",
                       (int)desc->phase);
}

keel_timer keel_timer_schedule(keel_ctx *ctx, const keel_timer_desc *desc)
{
    keel_timer_desc own;
    if (read_desc(ctx, desc, &own) != KEEL_OK)
        return (keel_timer){{0}};
    return post_checked(ctx, &own, own.period != 0);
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
        *time = keel_recurrence_time(keel_timer_at(channel, slot)->when);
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
