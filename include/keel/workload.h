/** @file
 * Workloads: lists of systems that run in parallel, with the result of running them in order.
 *
 * That order, the **plan order**, is the order of adding, changed only as far as `before` and
 * `after` require. Those name **labels**. A system has its own name as a label, the names of its
 * workload and of those that include it, and any in keel_system_desc::labels.
 *
 * Every function here is for the thread that has the world, between runs. */
#ifndef KEEL_WORKLOAD_H
#define KEEL_WORKLOAD_H

#include <keel/system.h>

KEEL_BEGIN_C_

/** Systems, sets, barriers, flushes and inclusions in one workload, with those that it includes. */
#define KEEL_MAX_SYSTEMS 32768

/** Labels in one list, and depth of workloads within workloads. */
#define KEEL_MAX_LABELS 256

/** A named list of systems in one world. */
typedef struct keel_workload keel_workload;

/** Creates an empty workload with a name of its own, or returns null. It lasts until it or its
 * world is destroyed. */
KEEL_API keel_workload *keel_workload_create(keel_world *world, const char *name);

/** The same for a **local** workload, whose systems are as keel_cursor_create_local() describes.
 * None may be exclusive or create entities. It can include, and be included in, only local ones. */
KEEL_API keel_workload *keel_workload_create_local(keel_world *world, const char *name);

/** Destroys a workload and its systems. Null is allowed. It is refused while another includes it.
 */
KEEL_API keel_status keel_workload_destroy(keel_workload *workload);

/** The world's workload of this name, or null. */
KEEL_API keel_workload *keel_workload_find(keel_world *world, const char *name);

/** Fills `names` with up to `capacity` of the names of the world's workloads, oldest first, and
 * returns how many there are. Each lasts as long as its workload. */
KEEL_API size_t keel_world_list_workloads(keel_world *world, const char **names, size_t capacity);

/** The world of a workload, or null for null. */
KEEL_API keel_world *keel_workload_world(const keel_workload *workload);

/** @name Building
 * The first error of these calls **sticks**: the workload's run returns it, so they need no checks.
 * KEEL_ERROR_BUSY, for a call inside a run, a loop or a callback, is only returned.
 * @{ */

/** Appends a system, under a name that no other in the workload has. `desc` may be null. */
KEEL_API keel_status keel_system_add(keel_workload *workload, const char *name, keel_system_fn run,
                                     const keel_system_desc *desc);

/** Appends a flush: the commands of all earlier systems apply before any later one starts. */
KEEL_API keel_status keel_workload_add_flush(keel_workload *workload);

/** Appends a barrier: all earlier systems end before any later one starts. */
KEEL_API keel_status keel_workload_add_barrier(keel_workload *workload);

/** Appends all that another workload of the same world has, now or later, but for its final flush.
 * The systems are the same ones, with one tracking window, whichever workload runs them. So a
 * workload can appear only once in another. */
KEEL_API keel_status keel_workload_include(keel_workload *workload, keel_workload *included);

/** What holds for all the systems that have one label. The fields are as in keel_system_desc. */
typedef struct keel_set_desc {
    size_t struct_size;        /**< As in every descriptor. */
    void *user;                /**< What keel_ctx_user() returns in `when.test`. */
    const char *const *before; /**< Labels that they all precede. */
    const char *const *after;  /**< Labels that they all follow. */
    const char *const *needs;  /**< Labels that some system must have. */
    keel_condition when;       /**< Asked once a run, just before the first of them. */
    bool main_thread;          /**< They and the condition run on the thread that began the run. */
    KEEL_ALIGNED_AS_POINTER_ keel_guard_fn guard; /**< `when.test` is called through it. */
} keel_set_desc;

/** Says what holds for the systems that have `label`, whenever they are added. Once per label. */
KEEL_API keel_status keel_workload_add_set(keel_workload *workload, const char *label,
                                           const keel_set_desc *desc);

/** Makes a failure stick, with the message of keel_error_message(), and returns it; KEEL_OK changes
 * nothing. It is for libraries whose own calls add systems. */
KEEL_API keel_status keel_workload_set_error(keel_workload *workload, keel_status status);

/** Forgets the error that stuck. The call that failed had changed nothing else. */
KEEL_API keel_status keel_workload_clear_error(keel_workload *workload);

/** @}
 * @name Running
 * @{ */

/** Makes the plan now, so that the next run need not. Returns what would keep a run from starting:
 * an error that stuck, a cycle, an unknown label, a duplicate name or a missing unique. */
KEEL_API keel_status keel_workload_prepare(keel_workload *workload);

/** Runs the systems, then flushes. If one fails, those that depend on it do not start, the others
 * finish, unflushed commands are dropped, and the first failure in plan order is returned. It may
 * be called inside a job, also of the world's own pool. */
KEEL_API keel_status keel_workload_run(keel_workload *workload);

/** Runs one function once, as a workload of one system would. `desc` may be null. */
KEEL_API keel_status keel_system_run(keel_world *world, const char *name, keel_system_fn run,
                                     const keel_system_desc *desc);

/** @}
 * @name Changing and inspecting
 * These find a system in the workload or in one that it includes. Their errors do not stick, and
 * other systems keep their tracking windows.
 * @{ */

/** A disabled system is skipped. It keeps its place in the plan and its tracking window. */
KEEL_API keel_status keel_system_set_enabled(keel_workload *workload, const char *name,
                                             bool enabled);

/** Fills `names` with up to `capacity` of the names of the workload's own disabled systems, in the
 * order of adding, and returns how many there are. Each lasts until the workload changes. */
KEEL_API size_t keel_workload_list_disabled(keel_workload *workload, const char **names,
                                            size_t capacity);

/** Removes a system, and calls its clean-up. */
KEEL_API keel_status keel_system_remove(keel_workload *workload, const char *name);

/** Gives a system a new function and descriptor, and calls the old clean-up. It keeps its place,
 * its tracking window, its unread events and whether it is enabled. Its counters start again. */
KEEL_API keel_status keel_system_replace(keel_workload *workload, const char *name,
                                         keel_system_fn run, const keel_system_desc *desc);

/** What became of a system in a run. */
typedef enum keel_outcome {
    KEEL_OUTCOME_NONE = 0,    /**< No run has had it yet. */
    KEEL_OUTCOME_RAN = 1,     /**< It ran and did not fail. */
    KEEL_OUTCOME_SKIPPED = 2, /**< It was disabled, or a condition did not hold. */
    KEEL_OUTCOME_FAILED = 3,  /**< It or its condition failed. */
    KEEL_OUTCOME_BLOCKED = 4  /**< It did not start, because something that it depends on failed. */
} keel_outcome;

/** A system's part in the latest run that had it. */
typedef struct keel_system_result {
    keel_outcome outcome; /**< What became of it. */
    keel_status status;   /**< KEEL_OK unless it failed. */
    const char *message;  /**< Why it failed, or "". It lasts until the next run or change. */
} keel_system_result;

/** Tells how a system's latest run went. */
KEEL_API keel_status keel_system_get_result(keel_workload *workload, const char *name,
                                            keel_system_result *result);

/** A system's counters: all of them if `view` is null, or else the part that one view made. */
KEEL_API keel_status keel_system_get_counters(keel_workload *workload, const char *name,
                                              const keel_view *view, keel_counters *counters);

/** @} */

KEEL_END_C_

/** `KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving))`: keel_system_add() under the
 * function's own name, with any fields of keel_system_desc. */
#define KEEL_SYSTEM(workload, ...) \
    keel_system_add((workload), KEEL_BY_COUNT_(KEEL_SYSTEM_, __VA_ARGS__))

/** `KEEL_RUN(world, scatter, .split = KEEL_VIEW_OF(Moving))`: the same for keel_system_run(). */
#define KEEL_RUN(world, ...) keel_system_run((world), KEEL_BY_COUNT_(KEEL_SYSTEM_, __VA_ARGS__))

/** `KEEL_SYSTEM_SET(frame, "physics", .when.every = 2)`: keel_workload_add_set() with these fields.
 */
#define KEEL_SYSTEM_SET(workload, label, ...)  \
    keel_workload_add_set((workload), (label), \
                          KEEL_GUARDED_(keel_set_desc, KEEL_DESC_1_(keel_set_desc, __VA_ARGS__)))

/** `.after = KEEL_LABELS("input", "physics")`: a list of labels, ended by null. */
#define KEEL_LABELS(...) KEEL_LIST_(const char *, __VA_ARGS__, KEEL_NULL_)

#include <keel/detail/workload.h>

#endif
