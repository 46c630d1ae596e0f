/** @file
 * The driver: moves a world's clock through fixed steps and timers, in time order.
 *
 * A step runs at the end of its interval, after the timers that are due by then, but before those
 * of its own time that are in KEEL_PHASE_LAST. The driver keeps nothing outside the world, so a
 * drive in several calls, or across a snapshot, gives what one call gives. A failure of a workload
 * or a handler stops it and is returned; a step that failed is not counted, and is the next to run.
 * Each function works between runs, and not inside another. */
#ifndef KEEL_DRIVER_H
#define KEEL_DRIVER_H

#include <keel/timer.h>
#include <keel/workload.h>

KEEL_BEGIN_C_

/** Timers fired, or changes handled at one time, between two calls of keel_driver_desc::progress,
 * when no step comes first. */
#define KEEL_PROGRESS_FIRINGS 4096

/** What to drive. Null, or zeros, drives timers alone. The callbacks may use the world as a
 * keel_timer_fn may, but cannot destroy these workloads. */
typedef struct keel_driver_desc {
    size_t struct_size;  /**< As in every descriptor. */
    keel_workload *step; /**< Runs once per fixed step. */
    double step_time;    /**< The length of a step on the clock; 0 means 1. */
    /** Runs whenever all the timers of one time and phase have fired, so that systems can read
     * them. */
    keel_workload *instant;
    /** Ends the drive by returning true. It is asked at the start, after each step, and after each
     * firing; or, with `instant`, after each run of that. */
    bool (*done)(void *user, keel_world *world);
    /** Told what share of the drive is over, from 0 to 1, or -1 if it has no known end. Called
     * after each step and each #KEEL_PROGRESS_FIRINGS firings. Returning false ends the drive. */
    bool (*progress)(void *user, keel_world *world, double share);
    void *user;            /**< Passed to both callbacks. */
    unsigned max_catch_up; /**< The most steps in one keel_driver_feed(); 0 means 8. */
} keel_driver_desc;

/** Runs `steps` fixed steps, and the timers that fall due meanwhile. */
KEEL_API keel_status keel_driver_run_steps(keel_world *world, const keel_driver_desc *desc,
                                           uint64_t steps);

/** Runs the steps and timers that are due up to and at `time`, and leaves the clock there.
 * Both hold to rounding: the third step or period of 0.1 is due by 0.3, and ends just after it.
 *
 * With INFINITY it goes on until a callback ends it or, without steps, until only passive timers
 * are left and none of those is due; the clock then stays at the last firing. */
KEEL_API keel_status keel_driver_run_until(keel_world *world, const keel_driver_desc *desc,
                                           double time);

/** How a world keeps up with wall time. Start it as zeros, and keep it between frames. */
typedef struct keel_pace {
    /** How far wall time is into the next step: at least 0 and below 1. Draw the state this far
     * from the previous step's to the latest. */
    double fraction;
    double dropped; /**< All the time given up so far, to the cap or to an early end. */
    unsigned steps; /**< Steps that the latest call ran. */
} keel_pace;

/** Adds `elapsed` wall time, in the clock's unit, and runs the whole steps that are now due. */
KEEL_API keel_status keel_driver_feed(keel_world *world, const keel_driver_desc *desc,
                                      double elapsed, keel_pace *pace);

KEEL_END_C_

#endif
