/** @file
 * Ensembles: many runs of one model, each in its own world with its own seed, over one pool. */
#ifndef KEEL_ENSEMBLE_H
#define KEEL_ENSEMBLE_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** One run of an ensemble. All of it lasts until keel_ensemble_desc::run returns. */
typedef struct keel_ensemble_member {
    keel_world *world; /**< A new, empty world on the ensemble's pool. Keel destroys it. */
    size_t number;     /**< Which run it is, from 0. */
    uint64_t seed;     /**< keel_ensemble_seed() of that number. */
    void *result;      /**< Where its result goes, zeroed; null if results have no size. */
} keel_ensemble_member;

/** Describes an ensemble. */
typedef struct keel_ensemble_desc {
    size_t struct_size; /**< As in every descriptor. */
    size_t runs;        /**< How many. */
    uint64_t seed;      /**< What each run's seed is made from. */
    /** Builds and runs one world, on any thread, beside other runs. It fails by returning a failure
     * that it got from Keel or made with keel_error_set(). */
    keel_status (*run)(void *user, const keel_ensemble_member *member);
    size_t result_size; /**< Bytes in one run's result. */
    void *user;         /**< Passed to the callbacks. */
    /** Options of every world; null for the defaults. Its `pool`, or else one pool of its
     * `threads`, does all the runs and their systems. */
    const keel_world_desc *world;
    /** Optional. Called as each run ends, on that run's thread, one call at a time. Returning false
     * starts no more runs, and the ensemble fails with KEEL_ERROR_SYSTEM if any were left. */
    bool (*progress)(void *user, size_t finished, size_t total);
} keel_ensemble_desc;

/** The seed of a run. It differs for each run of one ensemble, and is the same in every release and
 * on every platform. Any thread. */
KEEL_API uint64_t keel_ensemble_seed(uint64_t seed, size_t number);

/** Does every run, and fills `results` with their results in run order.
 *
 * If runs fail, it returns the failure of the lowest number, which the message names. The results
 * before that one are whole, and the rest are zeros. Any thread, also inside a job. */
KEEL_API keel_status keel_ensemble_run(const keel_ensemble_desc *desc, void *results);

/** keel_ensemble_run() for the `count` runs from number `first`, with room for just their results.
 * `completed`, which may be null, receives how many of the results are whole. */
KEEL_API keel_status keel_ensemble_run_part(const keel_ensemble_desc *desc, size_t first,
                                            size_t count, void *results, size_t *completed);

KEEL_END_C_

#endif
