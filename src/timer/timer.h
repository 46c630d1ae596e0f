/* A world's clock and timers, as the driver and snapshots see them. */
#ifndef KEEL_SRC_TIMER_TIMER_H
#define KEEL_SRC_TIMER_TIMER_H

#include "command/queue.h"
#include "timer/queue.h"

#include <float.h>
#include <keel/timer.h>
#include <math.h>

/* The first word of a handle that was posted directly. For a queued post, it is this plus 1 plus
 * the system's tick. */
enum {
    KEEL_TIMER_POSTED_AT_ONCE = 1
};

/* A timer's queue, one for each phase. Files have these numbers. */
enum {
    KEEL_QUEUE_NORMAL,
    KEEL_QUEUE_FIRST,
    KEEL_QUEUE_LAST,
    KEEL_QUEUE_COUNT
};

/* The top three bits of a handle's first word say whether the timer is passive, and which queue it
 * is in. So they need no room in the record, and are saved with the handle. */
#define KEEL_TIMER_PASSIVE ((uint64_t)1 << 63)
#define KEEL_TIMER_QUEUE_SHIFT 61

static inline unsigned keel_timer_queue_number(keel_timer handle)
{
    return (unsigned)((handle.bits[0] & ~KEEL_TIMER_PASSIVE) >> KEEL_TIMER_QUEUE_SHIFT);
}

/* A sweep runs when there are this many more than twice the timers that the last one left. That
 * amortises its cost. */
enum {
    KEEL_TIMER_SWEEP_SLACK = 256
};

/* The series of times `origin + count * period`. Each is computed from the origin, so errors do not
 * add up. The count fits an int64_t, which converts to a double faster. */
typedef struct keel_recurrence {
    double origin, period;
    uint64_t count;
} keel_recurrence;

static inline double keel_recurrence_time(keel_recurrence when)
{
    return when.origin + (double)(int64_t)when.count * when.period;
}

/* The relative error by which two ways of computing one time can differ. For example, three steps
 * of 0.1 end just after 0.3. */
#define KEEL_TIME_ROUNDING (4 * DBL_EPSILON)

/* The rounding error of a time on a clock that began at `start`. With a negative start, a time near
 * zero has the error of the distance from there: three steps of 0.1 from -0.3 end just after 0. */
static inline double keel_time_rounding(double time, double start)
{
    return KEEL_TIME_ROUNDING * fabs(time) + (start < 0 ? KEEL_TIME_ROUNDING * -start : 0);
}

/* The latest time that is within rounding error of `time`. It is finite, as infinite timers never
 * fire. */
static inline double keel_time_with_rounding(double time, double start)
{
    double latest = time + keel_time_rounding(time, start);
    return latest < DBL_MAX ? latest : DBL_MAX;
}

/* A timer. Its event follows it in memory. */
typedef struct keel_timer_record {
    keel_timer handle; /* Null once it is cancelled, and in a free slot. */
    keel_entity entity;
    /* The period is 0 if it fires once. In a free slot, the count is the next free slot plus
     * one. */
    keel_recurrence when;
} keel_timer_record;

/* The timers of one event type. */
typedef struct keel_timer_channel {
    const keel_type *type;
    bool holds_entities; /* Its events may have pending handles in them. */
    uint32_t number;     /* Its position in `channels`. No order, hash or file depends on it. */
    keel_timer_fn handler;
    keel_guard_fn guard;
    void *user;
    /* Not a KEEL_ARRAY, as the size and alignment of a record depend on the event type. */
    unsigned char *records;
    size_t stride, event_offset, align;
    uint32_t used, capacity;
    uint32_t free_slot; /* Plus one. */
    /* A copy of the event being handled, since posts may move the records. */
    unsigned char *firing;
    keel_map by_handle;
    /* While the timers are saved or restored: */
    uint32_t file_number; /* Plus one. */
    size_t incoming;      /* How many timers the file has. */
} keel_timer_channel;

typedef struct keel_timers {
    keel_clock clock;
    double start;          /* The clock's first time. */
    keel_recurrence steps; /* The time of the latest completed step. */
    uint64_t posts;        /* How many timers were posted directly, without a command. */
    size_t count;          /* How many timers there are, not counting cancelled ones. */
    size_t swept_count;    /* The count after the latest sweep for dead entities. */
    /* Handles are put in maps only from the first look-up on, so a model that never looks one up
     * pays for no map. */
    bool mapped;
    bool driven; /* A drive is running. The world looks idle to its callbacks. */
    KEEL_ARRAY(keel_timer_channel *) channels;
    KEEL_ARRAY(keel_timer_channel *) by_type;       /* By type id, with nulls. */
    KEEL_ARRAY(keel_timer_channel *) file_channels; /* By the number that a file gives them. */
    KEEL_ARRAY(keel_timer_entry) sorted;            /* While the timers are saved. */
    /* Hints: where keel_timers_choose() last found a timer that is not passive, and where it last
     * looked for one. */
    keel_timer_entry active, search;
    /* Normal timers up to this key come before all timers of the other phases. It is a lower
     * bound. */
    uint64_t normal_until;
    /* Null until their phase is used, except the normal one. */
    keel_timer_queue *queues[KEEL_QUEUE_COUNT];
    keel_timer_queue queue; /* The queue of the normal phase. */
} keel_timers;

/* Null until the world needs them. */
static inline keel_timers *keel_timers_find(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_TIMERS].data;
}

/* If a time is within rounding error of a future fixed step, moves it exactly onto that step. The
 * timers of one step then tie, and a chain of timers that post each other accumulates no error. */
static inline void keel_timers_align(const keel_timers *timers, keel_recurrence *when)
{
    keel_recurrence steps = timers->steps;
    if (steps.period == 0)
        return;
    double time = keel_recurrence_time(*when);
    double step = steps.origin + round((time - steps.origin) / steps.period) * steps.period;
    if (step != time && step > timers->clock.time &&
        fabs(step - time) <= keel_time_rounding(time, timers->start))
        *when = (keel_recurrence){step, when->period, 0};
}

static inline keel_timer_record *keel_timer_at(const keel_timer_channel *channel, uint32_t slot)
{
    return (keel_timer_record *)(void *)(channel->records + slot * channel->stride);
}

static inline unsigned char *keel_timer_event(const keel_timer_channel *channel, uint32_t slot)
{
    return channel->records + slot * channel->stride + channel->event_offset;
}

/* Whether it is neither cancelled nor on a dead entity. */
static inline bool keel_timer_is_live(const keel_state *state, const keel_timer_record *timer)
{
    return timer->handle.bits[0] &&
           (!timer->entity.bits || keel_entities_has(&state->entities, timer->entity));
}

/* Refuses events that own something, as timers copy and drop them by their bytes. */
static inline keel_status keel_timer_check_hooks(const keel_type *type, const keel_hooks *hooks)
{
    if (!KEEL_HAS_HOOK(hooks, destroy) && !keel_hooks_move(hooks))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "a timer cannot carry '%s', which has a %s hook: keep "
                     "what it owns in a component",
                     type->name, keel_hooks_reason(hooks));
}

/* Each finds or creates. Nothing else may be running. The type is a registered event type. */
keel_status keel_timers_get(keel_state *state, keel_timers **timers);
keel_status keel_timers_channel(keel_state *state, const keel_type *type,
                                keel_timer_channel **channel);

/* Makes room for `total` entries in a queue, which it may create. */
keel_status keel_timers_reserve_queue(keel_state *state, unsigned number, size_t total);

/* Makes room for `total` slots in all. */
keel_status keel_timer_channel_reserve(keel_state *state, keel_timer_channel *channel,
                                       size_t total);

/* Adds a timer, all or nothing. A null `event` is the type's default. */
keel_status keel_timers_add(keel_state *state, const keel_timer_record *timer, keel_value event);

/* Finds a timer that is not cancelled, or sets `channel` to null. */
keel_status keel_timers_look_up(keel_state *state, keel_timer handle, keel_timer_channel **channel,
                                uint32_t *slot);
void keel_timers_cancel(keel_state *state, keel_timer_channel *channel, uint32_t slot);

/* Drops the cancelled timers from the queues, and those of dead entities if `dead_too`. */
void keel_timers_sweep(keel_state *state, bool dead_too);

/* The channel of an event type, or null. */
static inline keel_timer_channel *keel_timers_find_channel(const keel_timers *timers,
                                                           const keel_type *type)
{
    return timers && type->id < timers->by_type.count ? timers->by_type.items[type->id] : NULL;
}

/* Reserve room first. */
static inline uint32_t keel_timer_channel_take_slot(keel_timer_channel *channel)
{
    if (!channel->free_slot)
        return channel->used++;
    uint32_t slot = channel->free_slot - 1;
    channel->free_slot = (uint32_t)keel_timer_at(channel, slot)->when.count;
    return slot;
}

/* Queues a timer whose record and event are in their slot. Reserve room first. */
static inline void keel_timers_enqueue(keel_state *state, keel_timers *timers,
                                       keel_timer_queue *queue, keel_timer_entry entry)
{
    keel_timer_queue_push(queue, entry);
    if (++timers->count > 2 * timers->swept_count + KEEL_TIMER_SWEEP_SLACK)
        keel_timers_sweep(state, true);
}

void keel_timer_channel_unmap(keel_timer_channel *channel, uint32_t slot);

/* Ends a timer that is not cancelled, but leaves its slot taken. */
static inline void keel_timers_retire(keel_timers *timers, keel_timer_channel *channel,
                                      keel_timer_record *timer, uint32_t slot)
{
    if (timers->mapped)
        keel_timer_channel_unmap(channel, slot);
    timer->handle.bits[0] = 0;
    timers->count--;
}

static inline void keel_timer_channel_free_slot(keel_timer_channel *channel,
                                                keel_timer_record *timer, uint32_t slot)
{
    timer->when.count = channel->free_slot;
    channel->free_slot = slot + 1;
}

/* Ends any timer and frees its slot. The caller drops its entry. */
static inline void keel_timers_release(keel_timers *timers, keel_timer_channel *channel,
                                       keel_timer_record *timer, uint32_t slot)
{
    if (timer->handle.bits[0])
        keel_timers_retire(timers, channel, timer, slot);
    keel_timer_channel_free_slot(channel, timer, slot);
}

/* Queues the next firing of a periodic timer, whose entry has just been dropped. */
void keel_timers_repeat(keel_timers *timers, const keel_timer_channel *channel, uint32_t slot);

void keel_timers_survey(keel_state *state, keel_survey *survey);

#endif
