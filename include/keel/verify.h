/** @file
 * Finding systems that share state which they did not declare, such as a global variable. */
#ifndef KEEL_VERIFY_H
#define KEEL_VERIFY_H

#include <keel/workload.h>

KEEL_BEGIN_C_

/** How to verify a workload. */
typedef struct keel_verify_desc {
    size_t struct_size; /**< As in every descriptor. */
    unsigned runs;      /**< Runs of the workload in each trial. 0 means 1. */
    unsigned shuffles;  /**< Trials in shuffled orders. 0 means 16. */
    uint64_t seed;      /**< Chooses those orders. */
    /** Puts back what the systems keep outside the world on purpose, such as a declared resource.
     * It is called before each trial and after the last, and may not use the world. */
    void (*reset)(void *user);
    void *user; /**< Passed to `reset`. */
} keel_verify_desc;

/** What verifying found. */
typedef struct keel_finding {
    /** The name of the first step, in plan order, whose output differed or that a strict world
     * refuses; or null. It lasts until a workload is changed. */
    const char *step;
    const keel_type *type; /**< The type that differed, or null if it was something else. */
    unsigned run;          /**< In which run of the trial, from 0. */
    bool shuffled;         /**< False if it differed even when plan order was repeated. */
    char text[1024];       /**< All of it in words, with the systems that had changed places. */
} keel_finding;

/** Runs a workload from the world's present state: twice in plan order, and then with its systems
 * and slices in shuffled orders that their declarations allow, all on the calling thread. After
 * each step it compares what that step wrote, emitted and queued. Finding a difference is no error,
 * but a failure in plan order is. In any world, a mistake of a system that only strict worlds
 * refuse is a finding too.
 *
 * The world is restored afterwards, with its local types and cursors, so its types need what
 * keel_snapshot_take() and keel_world_hash() need. `desc` may be null. For the thread that has the
 * world, between runs. */
KEEL_API keel_status keel_workload_verify(keel_workload *workload, const keel_verify_desc *desc,
                                          keel_finding *finding);

KEEL_END_C_

#endif
