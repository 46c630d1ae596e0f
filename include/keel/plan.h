/** @file
 * A workload's plan: its steps, the edges between them, why each edge is there, and measured times.
 *
 * Every function here is for the thread that has the world, between runs. A plan and the names that
 * it gives last until the workload, or one that it includes, changes, or until the workload is next
 * run, prepared or planned after a change to groups, hooks or indexes. */
#ifndef KEEL_PLAN_H
#define KEEL_PLAN_H

#include <keel/workload.h>

KEEL_BEGIN_C_

/** Steps in one plan. */
#define KEEL_MAX_STEPS 65536

/** Edges in one plan. */
#define KEEL_MAX_EDGES (1 << 24)

/** Steps in plan order, and the fewest edges that keep apart those that may not overlap. */
typedef struct keel_plan keel_plan;

/** What a step does. */
typedef enum keel_step_kind {
    KEEL_STEP_SYSTEM = 0,    /**< Asks a system's condition, and runs it. */
    KEEL_STEP_CONDITION = 1, /**< Asks a set's condition. */
    KEEL_STEP_DELIVERY = 2,  /**< Merges one type's events, or parts of a reduction, for readers. */
    KEEL_STEP_BARRIER = 3,   /**< Nothing. */
    KEEL_STEP_FLUSH = 4,     /**< Applies commands. The last step is always one. */
    /** Runs the systems that follow it piece by piece, where that pays; their own steps then take
     * no time. See keel_system_desc::never_fails. */
    KEEL_STEP_PIPELINE = 5
} keel_step_kind;

/** One step. Times come from a sample of the runs, and are 0 before the first. */
typedef struct keel_step {
    keel_step_kind kind;  /**< What it does. */
    const char *name;     /**< Of the system, set or delivered type; or else its kind. */
    bool split;           /**< It is a split system. */
    bool main_thread;     /**< It runs on the thread that began the run. */
    keel_outcome outcome; /**< What became of it in this plan's latest run. */
    double seconds;       /**< From its start to its end, on average, when it runs. */
    double work_seconds;  /**< The same, with the time of slices on all threads added up. */
} keel_step;

/** Why one step waits for another. */
typedef enum keel_reason {
    KEEL_REASON_ACCESS = 0,    /**< They use one type or resource in ways that conflict. */
    KEEL_REASON_ORDER = 1,     /**< A `before` or an `after` says so. */
    KEEL_REASON_CONDITION = 2, /**< The first is the condition of a set that the second is in. */
    KEEL_REASON_EXCLUSIVE = 3, /**< One is an exclusive system. */
    KEEL_REASON_BARRIER = 4,   /**< One is a barrier. */
    KEEL_REASON_FLUSH = 5,     /**< One is a flush. */
    /** The first is the pipeline of the second; or the second is a pipeline, whose system named in
     * `subject` waits for the first. */
    KEEL_REASON_PIPELINE = 6
} keel_reason;

/** One step waits for another. Where there are several reasons, it gives one. */
typedef struct keel_edge {
    size_t from;        /**< The earlier step. */
    size_t to;          /**< The later step. */
    keel_reason reason; /**< Why. */
    /** The type or resource; or the label of the order or the set; or else "". */
    const char *subject;
    /** How `from` uses the subject: KEEL_USE_READ, WRITE, EDIT or EMIT, also for a resource.
     * KEEL_USE_END for the other reasons. */
    keel_use_kind from_use;
    keel_use_kind to_use; /**< How `to` uses it. */
    /** If one step writes the subject only because it edits another type in the same family of
     * groups, that type's name. Otherwise null. */
    const char *grouped_with;
} keel_edge;

/** The workload's plan, made now if need be, or null. A missing unique does not prevent it. */
KEEL_API const keel_plan *keel_workload_plan(keel_workload *workload);

/** How many steps it has; 0 for null. */
KEEL_API size_t keel_plan_step_count(const keel_plan *plan);

/** Describes the step at `index` in plan order. */
KEEL_API keel_status keel_plan_get_step(const keel_plan *plan, size_t index, keel_step *step);

/** Writes one line on how a confined system or a pipeline runs, and why; and nothing for any other
 * step. Such as "confined to Players; shares Position with drift, as Player divides their views".
 */
KEEL_API keel_status keel_plan_describe_step(const keel_plan *plan, size_t index,
                                             keel_write_fn write, void *user);

/** The index of a system's step. */
KEEL_API keel_status keel_plan_find_system(const keel_plan *plan, const char *name, size_t *index);

/** How many edges it has; 0 for null. */
KEEL_API size_t keel_plan_edge_count(const keel_plan *plan);

/** Describes an edge. They are in the order of their later steps, then of their earlier ones. */
KEEL_API keel_status keel_plan_get_edge(const keel_plan *plan, size_t index, keel_edge *edge);

/** Why two steps cannot overlap: one reason if they conflict directly, or else a shortest chain of
 * edges from the earlier to the later. Fills up to `capacity` of `edges`, and sets `count` to how
 * many there are, which is 0 if the steps may overlap. */
KEEL_API keel_status keel_plan_explain(const keel_plan *plan, size_t step, size_t other,
                                       keel_edge *edges, size_t capacity, size_t *count);

/** Writes an edge as one sentence, such as "move writes Position, which draw reads". */
KEEL_API keel_status keel_plan_describe_edge(const keel_plan *plan, const keel_edge *edge,
                                             keel_write_fn write, void *user);

KEEL_END_C_

#endif
