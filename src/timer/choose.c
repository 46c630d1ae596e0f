/* Choosing the next timer among the phases, and ending a drive that has only passive timers left.
 *
 * The earliest timer of any phase starts an *instant*: its time, and all times within rounding
 * error of that. In an instant, the timers of the first phase fire, then the normal ones, and then
 * those of the last phase. */
#include "timer/fire.h"

/* The order in which the queues fire. */
static const unsigned phases[KEEL_QUEUE_COUNT] = {KEEL_QUEUE_FIRST, KEEL_QUEUE_NORMAL,
                                                  KEEL_QUEUE_LAST};

static uint64_t least_key(const keel_timers *timers, unsigned number)
{
    return timers->queues[number] ? keel_timer_queue_least(timers->queues[number]) : UINT64_MAX;
}

static double with_rounding(const keel_timers *timers, double time)
{
    return keel_time_with_rounding(time, timers->start);
}

/* The latest key at which a timer of the last phase is due. It is due even if the clock is short of
 * its time by a rounding error, but it waits for a fixed step at the same time. */
static uint64_t last_phase_limit(const keel_timers *timers, const keel_timer_reach *reach)
{
    if (reach->step < INFINITY)
        return keel_timer_key(reach->step - (reach->time - reach->step)) - 1;
    uint64_t now = keel_timer_key(with_rounding(timers, timers->clock.time));
    return now > reach->key ? now : reach->key;
}

/* The earliest timer that is due, whatever its phase. */
static keel_timer_turn earliest(keel_state *state, keel_timers *timers,
                                const keel_timer_reach *reach)
{
    uint64_t last_limit = last_phase_limit(timers, reach);
    for (;;) {
        keel_timer_queue *queue = NULL;
        uint64_t least = UINT64_MAX;
        for (const unsigned *phase = phases; phase < phases + KEEL_QUEUE_COUNT; phase++) {
            uint64_t key = least_key(timers, *phase);
            if (key < least && key <= (*phase == KEEL_QUEUE_LAST ? last_limit : reach->key)) {
                least = key;
                queue = timers->queues[*phase];
            }
        }
        if (!queue)
            return (keel_timer_turn){0};
        keel_timer_turn turn = keel_timers_first_live(state, timers, queue, least);
        if (turn.queue)
            return turn;
    }
}

/* The timer that fires first in the instant that `opener` starts. The clock never goes back: the
 * first phase fires at the instant's start, and the last phase at the time where the others left
 * the clock. */
static keel_timer_turn first_of_instant(keel_state *state, keel_timers *timers,
                                        keel_timer_turn opener)
{
    uint64_t end = keel_timer_key(with_rounding(timers, opener.time));
    if (opener.queue == timers->queues[KEEL_QUEUE_LAST] &&
        opener.time <= with_rounding(timers, timers->clock.time))
        opener.time = timers->clock.time;
    for (const unsigned *phase = phases; timers->queues[*phase] != opener.queue; phase++) {
        if (!timers->queues[*phase])
            continue;
        keel_timer_turn turn = keel_timers_first_live(state, timers, timers->queues[*phase], end);
        if (*phase == KEEL_QUEUE_FIRST)
            turn.time = opener.time;
        if (turn.queue)
            return turn;
    }
    return opener;
}

static uint64_t find_normal_until(const keel_timers *timers)
{
    uint64_t until = least_key(timers, KEEL_QUEUE_LAST),
             first = least_key(timers, KEEL_QUEUE_FIRST);
    if (first > keel_timer_key(DBL_MAX))
        return until;
    double time = keel_timer_time(first);
    first = keel_timer_key(time - 2 * keel_time_rounding(time, timers->start)) - 1;
    return first < until ? first : until;
}

/* Whether a slot, which need not exist, has a timer that will fire and is not passive. */
static bool is_active(const keel_state *state, keel_timer_entry place)
{
    const keel_timer_channel *channel = keel_timers_find(state)->channels.items[place.channel];
    if (place.slot >= channel->used)
        return false;
    const keel_timer_record *timer = keel_timer_at(channel, place.slot);
    return timer->handle.bits[0] < KEEL_TIMER_PASSIVE && keel_timer_is_live(state, timer) &&
           isfinite(keel_recurrence_time(timer->when));
}

/* Two searches for a timer that is not passive advance together. The search of the queues ends
 * quickly if such a timer is due soon. The search of the slots resumes where it last stopped, so it
 * is cheap if distant timers end one after another. */
static bool finds_active(void *user, keel_timer_entry entry)
{
    const keel_state *state = user;
    keel_timers *timers = keel_timers_find(state);
    keel_timer_entry *search = &timers->search;
    if (++search->slot >= timers->channels.items[search->channel]->used)
        *search =
            (keel_timer_entry){0, (search->channel + 1) % (uint32_t)timers->channels.count, 0};
    timers->active = is_active(state, entry) ? entry : *search;
    return is_active(state, timers->active);
}

/* Whether any timer is live and not passive. A counter would not do, as a despawn does not notify
 * the entity's timers. */
static bool has_active(keel_state *state, const keel_timers *timers)
{
    if (is_active(state, timers->active))
        return true;
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i] && keel_timer_queue_any(timers->queues[i], finds_active, state))
            return true;
    return false;
}

keel_timer_turn keel_timers_choose(keel_state *state, const keel_timer_reach *reach)
{
    keel_timers *timers = keel_timers_find(state);
    keel_timer_turn turn = earliest(state, timers, reach);
    if (turn.queue)
        turn = first_of_instant(state, timers, turn);
    timers->normal_until = find_normal_until(timers);
    double now = timers->clock.time;
    if (!turn.queue || reach->time < DBL_MAX || turn.time <= now ||
        turn.timer->handle.bits[0] < KEEL_TIMER_PASSIVE || has_active(state, timers))
        return turn;
    /* Passive timers alone do not move the clock. */
    if (turn.time > with_rounding(timers, now))
        return (keel_timer_turn){0};
    turn.time = now;
    return turn;
}
