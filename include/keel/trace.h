/** @file
 * Finding what changes a value, by looking at a world after each step of a trial. */
#ifndef KEEL_TRACE_H
#define KEEL_TRACE_H

#include <keel/system.h>

KEEL_BEGIN_C_

/** What may have changed a world since the last call of keel_trace_desc::look. */
typedef enum keel_trace_cause_kind {
    KEEL_CAUSE_PROGRAM = 0,  /**< Code outside any run or handler, and its commands. */
    KEEL_CAUSE_SYSTEM = 1,   /**< A system or a cursor, and what it accumulated. */
    KEEL_CAUSE_COMMANDS = 2, /**< The commands of a system or a cursor, in a flush. */
    KEEL_CAUSE_RESET = 3,    /**< A run has set a reduction to its default. */
    KEEL_CAUSE_REDUCE = 4,   /**< The part that a system or a cursor adds to a reduction. */
    KEEL_CAUSE_TIMER = 5,    /**< The handler of a timer, and its commands. */
    KEEL_CAUSE_CHANGE = 6    /**< The handler of a property's changes, and its commands. */
} keel_trace_cause_kind;

/** One cause. Keel makes it, and it and its name last for the call that it is passed to. */
typedef struct keel_trace_cause {
    keel_trace_cause_kind kind; /**< What it is. */
    /** Of the system or cursor; of the reduction that was reset, the timer's event type or the
     * property; or "" for the program. */
    const char *name;
} keel_trace_cause;

/** What to trace. */
typedef struct keel_trace_desc {
    size_t struct_size; /**< As in every descriptor. */
    /** The trial. It may restore a snapshot, edit entities, run workloads and drive the world. */
    keel_status (*run)(void *user, keel_world *world);
    /** Called after each cause, whether or not that changed anything, with a context that lasts for
     * the call. Misusing the context fails the trace. */
    void (*look)(void *user, keel_ctx *ctx, const keel_trace_cause *cause);
    /** What `look` reads: KEEL_READS() of any type but an event's, and KEEL_READS_ENTITIES. */
    const keel_use *uses;
    void *user; /**< Passed to both. */
} keel_trace_desc;

/** Calls `run`, puts the world back as it was, and returns what `run` did. Meanwhile systems run
 * one by one in plan order on the calling thread, with their usual results. Reports record no run,
 * and periodic tables write no row.
 *
 * The world is restored as by keel_workload_verify(), with its local types and cursors. What no
 * snapshot holds is not: workloads, hooks, and all that is outside the world. If that last restore
 * runs out of memory, the world stays as `run` left it. For the thread that has the world, between
 * runs, and not inside another trace. */
KEEL_API keel_status keel_world_trace(keel_world *world, const keel_trace_desc *desc);

KEEL_END_C_

#endif
