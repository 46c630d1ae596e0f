/* Finding the next timer and firing it. These are inline, as they are the driver's whole loop. */
#ifndef KEEL_SRC_TIMER_FIRE_H
#define KEEL_SRC_TIMER_FIRE_H

#include "timer/timer.h"
#include "world/guard.h"

#include <keel/event.h>

/* How far a driver may take the clock. */
typedef struct keel_timer_reach {
    /* Timers are due up to this time. DBL_MAX means no limit: passive timers alone then do not move
     * the clock. */
    double time;
    double step;  /* The time of the step that follows, or infinite. */
    uint64_t key; /* keel_timer_key() of `time`. */
} keel_timer_reach;

static inline keel_timer_reach keel_timer_reach_of(double time, double step)
{
    return (keel_timer_reach){time, step, keel_timer_key(time)};
}

/* The timer to fire next, which is the first of its queue. */
typedef struct keel_timer_turn {
    keel_timer_queue *queue; /* Null if there is none. */
    keel_timer_channel *channel;
    keel_timer_record *timer;
    uint32_t slot;
    double time; /* The time to set the clock to. It is the timer's time, within rounding error. */
} keel_timer_turn;

/* The first timer of a queue that will fire, if its key is at most `limit`. Dead ones before it are
 * dropped. */
KEEL_INLINE_ keel_timer_turn keel_timers_first_live(keel_state *state, keel_timers *timers,
                                                    keel_timer_queue *queue, uint64_t limit)
{
    for (;;) {
        const keel_timer_entry *entry = keel_timer_queue_first(queue, limit);
        if (!entry)
            return (keel_timer_turn){0};
        keel_timer_channel *channel = timers->channels.items[entry->channel];
        keel_timer_record *timer = keel_timer_at(channel, entry->slot);
        if (KEEL_LIKELY_(keel_timer_is_live(state, timer)))
            return (keel_timer_turn){queue, channel, timer, entry->slot,
                                     keel_recurrence_time(timer->when)};
        keel_timers_release(timers, channel, timer, entry->slot);
        keel_timer_queue_drop_first(queue);
    }
}

/* The slow path of keel_timers_next(), which handles phases and passive timers. */
keel_timer_turn keel_timers_choose(keel_state *state, const keel_timer_reach *reach);

KEEL_INLINE_ keel_timer_turn keel_timers_next(keel_state *state, keel_timers *timers,
                                              const keel_timer_reach *reach)
{
    uint64_t limit = reach->key < timers->normal_until ? reach->key : timers->normal_until;
    keel_timer_turn turn = keel_timers_first_live(state, timers, &timers->queue, limit);
    if (KEEL_LIKELY_(turn.queue ? turn.timer->handle.bits[0] < KEEL_TIMER_PASSIVE
                                : timers->normal_until == UINT64_MAX))
        return turn;
    /* Copied field by field, or the compiler would pass the fast path's result through memory
     * too. */
    const keel_timer_turn chosen = keel_timers_choose(state, reach);
    return (keel_timer_turn){chosen.queue, chosen.channel, chosen.timer, chosen.slot, chosen.time};
}

/* Whether a timer's event would be lost. Local readers do not count, or a client would pass the
 * check where its server fails. So an event of a local type, which is meant for such readers, needs
 * no receiver. A reader that a restored log is only waiting for does not count either, as it may
 * never be created. */
static inline bool keel_timer_lacks_receiver(const keel_timer_channel *channel,
                                             const keel_storage *storage)
{
    return !channel->handler && !(channel->type->flags & KEEL_TYPE_LOCAL) &&
           !(storage &&
             storage->events.shared_readers > (storage->events.awaited.channel ? 1U : 0U));
}

/* Moves the clock to the timer that keel_timers_next() has just given, but not past `latest`, sends
 * its event and calls its handler. If the event cannot be sent, nothing changes. */
KEEL_INLINE_ keel_status keel_timers_fire(keel_state *state, keel_timers *timers,
                                          keel_timer_turn turn, double latest)
{
    keel_timer_channel *channel = turn.channel;
    keel_timer_record *timer = turn.timer;
    keel_entity entity = timer->entity;
    const keel_storage *storage = keel_state_find(state, channel->type);
    if (keel_timer_lacks_receiver(channel, storage) && state->options.strict)
        return KEEL_FAIL(KEEL_ERROR_MISSING,
                         "nothing would receive it: call keel_timer_set_handler() or add a system "
                         "that reads the event and is not local, also in a world that was cloned "
                         "or loaded");
    keel_value_copy(channel->firing, (unsigned char *)timer + channel->event_offset,
                    channel->type->size);
    if (storage && storage->events.readers.count) {
        KEEL_TRY(keel_timer_check_hooks(storage->type, &storage->hooks));
        KEEL_TRY(keel_event_send_key(&state->root, entity.bits,
                                     (keel_value){channel->type, channel->firing}));
    }
    keel_timer_queue_drop_first(turn.queue);
    timers->clock.time = turn.time < latest ? turn.time : latest;
    timers->clock.firings++;
    if (timer->when.period > 0) {
        keel_timers_repeat(timers, channel, turn.slot);
    } else {
        keel_timers_retire(timers, channel, timer, turn.slot);
        keel_timer_channel_free_slot(channel, timer, turn.slot);
    }
    if (channel->handler && channel->guard)
        keel_guarded_handle(channel->guard, channel->handler, &state->root, entity, channel->firing,
                            channel->user);
    else if (channel->handler)
        channel->handler(&state->root, entity, channel->firing, channel->user);
    return KEEL_OK;
}

#endif
