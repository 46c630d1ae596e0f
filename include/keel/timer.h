/** @file
 * A world's clock, and timers on it: events that are sent at a later time.
 *
 * A timer is a time, an entity and a value of an event type. When the driver (keel/driver.h) brings
 * the clock to that time, it sends the value to the entity as keel_event_send() would, and calls
 * the type's handler if it has one. Timers of one time fire by phase, and then in the order that
 * they were posted. One whose entity has been despawned is dropped; one for KEEL_NO_ENTITY always
 * fires. In a strict world, one that has neither a handler nor a reader stops the driver.
 *
 * **Access.** Anything may read the clock, which stands still while systems run. A world, a handler
 * and an exclusive system post and cancel at once. Any other system, split ones too, declares
 * keel_system_desc::commands, and its posts and cancellations apply at the next flush. */
#ifndef KEEL_TIMER_H
#define KEEL_TIMER_H

#include <keel/guard.h>
#include <keel/world.h>

KEEL_BEGIN_C_

/** Timers that wait in one world. */
#define KEEL_MAX_TIMERS 2000000000

/** A world's time. It starts as zeros, or at keel_clock_start(), and only the driver moves it. */
typedef struct keel_clock {
    double time;      /**< Now, in the model's own unit. */
    double step_time; /**< The length of a fixed step; 0 until one has been driven. */
    uint64_t steps;   /**< Fixed steps completed, so 0 during the first. */
    uint64_t firings; /**< Timers fired, the one being handled included. */
} keel_clock;

/** The clock; zeros on an error. */
KEEL_API keel_clock keel_clock_read(keel_ctx *ctx);

/** keel_clock::time alone. */
KEEL_API double keel_clock_time(keel_ctx *ctx);

/** Starts the clock at any finite time, also below 0. Between runs, and before the first timer is
 * posted or step is run: KEEL_ERROR_BUSY after that. */
KEEL_API keel_status keel_clock_start(keel_world *world, double time);

/** A handle to a timer of one world. Zeros are null. It is final from the start, also in a split
 * system, and never names another timer. A component can hold it as the field `name.bits`. */
typedef struct keel_timer {
    uint64_t bits[2]; /**< Equal for the same timer. `bits[0]` is 0 only in the null handle. */
} keel_timer;

/** Orders the timers of one time, and of times that are equal to rounding. */
typedef enum keel_phase {
    KEEL_PHASE_FIRST = -1, /**< Before the others. */
    KEEL_PHASE_NORMAL,     /**< Before a fixed step of that time. */
    /** Once nothing else is left to do at that time: after the other timers, the fixed step, and
     * all that those have posted for it or set off. It suits reports. */
    KEEL_PHASE_LAST
} keel_phase;

/** A timer to post. Only `event` is needed. */
typedef struct keel_timer_desc {
    size_t struct_size; /**< As in every descriptor. */
    keel_value event;   /**< It is copied. Its type may have no destroy hook. */
    keel_entity entity; /**< This, and those in the event's fields, may be pending handles. */
    double delay;       /**< Until it first fires: at least 0. An infinite one never ends. */
    /** In place of a delay, a time on the clock, as in `.at = KEEL_AT(30)`. It may not be in the
     * past beyond rounding. */
    const double *at;
    /** Above 0, it then fires every `period`, until it is cancelled or its entity is despawned.
     * Each time is computed from the first, so no error builds up. */
    double period;
    keel_phase phase; /**< Its place among the timers of its time. */
    bool passive; /**< It does not keep a drive with no end going: see keel_driver_run_until(). */
} keel_timer_desc;

/** Posts a timer and returns it; or the null handle. */
KEEL_API keel_timer keel_timer_schedule(keel_ctx *ctx, const keel_timer_desc *desc);

/** keel_timer_schedule() for a timer that fires once, `delay` from now. */
KEEL_API keel_timer keel_timer_post(keel_ctx *ctx, keel_entity entity, double delay,
                                    keel_value event);

/** keel_timer_schedule() for a timer that fires once, at a time on the clock. */
KEEL_API keel_timer keel_timer_post_at(keel_ctx *ctx, keel_entity entity, double time,
                                       keel_value event);

/** keel_timer_schedule() for a timer that fires after `delay`, and then every `period`. */
KEEL_API keel_timer keel_timer_post_periodic(keel_ctx *ctx, keel_entity entity, double delay,
                                             double period, keel_value event);

/** Cancels a timer. It is no error if the handle is null, or the timer has already ended. */
KEEL_API keel_status keel_timer_cancel(keel_ctx *ctx, keel_timer timer);

/** Gives the time at which a timer fires next, or KEEL_ERROR_MISSING if it never will. `time` may
 * be null. Access: exclusive. */
KEEL_API keel_status keel_timer_due(keel_ctx *ctx, keel_timer timer, double *time);

/** How many timers wait. One whose entity has been despawned counts until it is dropped, which is
 * at its time at the latest. Access: exclusive. */
KEEL_API size_t keel_timer_count(keel_ctx *ctx);

/** Handles one firing, on the driver's thread, with the clock at the timer's time. It may use the
 * world as code between runs does, but not drive, restore or destroy it. Its commands apply when it
 * returns. Misuse, or keel_ctx_fail(), stops the driver. `event` lasts for the call. */
typedef void (*keel_timer_fn)(keel_world *world, keel_entity entity, const void *event, void *user);

/** Sets the handler of an event type's timers, in place of any before; null for none. */
KEEL_API keel_status keel_timer_set_handler(keel_world *world, const keel_type *type,
                                            keel_timer_fn handler, void *user);

/** The same, for a handler that is called through `guard` unless that is null. */
KEEL_API keel_status keel_timer_set_guarded_handler(keel_world *world, const keel_type *type,
                                                    keel_timer_fn handler, void *user,
                                                    keel_guard_fn guard);

KEEL_END_C_

/** `KEEL_TIMER(ctx, .event = KEEL_VALUE(Report), .period = 1, .phase = KEEL_PHASE_LAST)`:
 * keel_timer_schedule() with these fields of keel_timer_desc. */
#define KEEL_TIMER(ctx, ...) keel_timer_schedule((ctx), KEEL_DESC_1_(keel_timer_desc, __VA_ARGS__))

/** `.at = KEEL_AT(30)`: a time for keel_timer_desc::at. It lasts as a KEEL_VALUE() does. */
#define KEEL_AT(time) KEEL_TEMPORARY_(double, 1.0 * (time))

/** `KEEL_AFTER(ctx, entity, 2.5, Hit, 10)`: keel_timer_post() with a KEEL_VALUE(). */
#define KEEL_AFTER(ctx, entity, delay, ...) \
    keel_timer_post((ctx), (entity), (delay), KEEL_VALUE(__VA_ARGS__))

/** `KEEL_EVERY(ctx, entity, 7, Hit, 10)`: a periodic timer that first fires after one period. It
 * evaluates `period` twice. */
#define KEEL_EVERY(ctx, entity, period, ...) \
    keel_timer_post_periodic((ctx), (entity), (period), (period), KEEL_VALUE(__VA_ARGS__))

#include <keel/detail/timer.h>

#endif
