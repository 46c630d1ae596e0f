/** @file
 * Ensembles: many runs of one model, each in its own world with its own seed, over one pool.
 * With parameters, an ensemble is a sweep: it does the same runs for each scenario. */
#ifndef KEEL_ENSEMBLE_H
#define KEEL_ENSEMBLE_H

#include <keel/csv.h>
#include <keel/parameters.h>

KEEL_BEGIN_C_

#define KEEL_MAX_TABLES 64 /**< Tables of one ensemble. */

/** Bytes of rows that may wait for an earlier run to end. Past that, no run starts while more runs
 * wait than there are threads. */
#define KEEL_MAX_WAITING_ROWS (1 << 26)

/** One run of an ensemble. All of it lasts until keel_ensemble_desc::run returns. Only Keel fills
 * one in, so a later release may add fields. */
typedef struct keel_ensemble_member {
    /** A new world on the ensemble's pool, with only the start and the scenario's parameters in it.
     * Keel destroys it. */
    keel_world *world;
    size_t number;    /**< Its place among all runs: `scenario * runs + replicate`. */
    uint64_t seed;    /**< keel_ensemble_seed() of `replicate`, and so alike in all scenarios. */
    void *result;     /**< Where its result goes, zeroed; null if results have no size. */
    size_t scenario;  /**< Which scenario it is a run of; 0 without parameters. */
    size_t replicate; /**< Which of that scenario's runs it is, from 0. */
    /** Its own writer for each of keel_ensemble_desc::tables; null if there are none. Keel closes
     * them, and a write that failed fails the run. */
    keel_csv_writer *const *tables;
} keel_ensemble_member;

/** Describes an ensemble. */
typedef struct keel_ensemble_desc {
    size_t struct_size; /**< As in every descriptor. */
    size_t runs;        /**< How many, of each scenario. */
    uint64_t seed;      /**< What each run's seed is made from. */
    /** Builds and runs one world, on any thread, beside other runs. It fails by returning a failure
     * that it got from Keel or made with keel_error_set(). */
    keel_status (*run)(void *user, const keel_ensemble_member *member);
    size_t result_size; /**< Bytes in one run's result. */
    void *user;         /**< Passed to the callbacks. */
    /** Options of every world; null for those of `start`, or else the defaults. Its `pool`, or else
     * one pool of its `threads`, does all the runs and their systems. */
    const keel_world_desc *world;
    /** Optional. Called as each run ends, on that run's thread, one call at a time. Returning false
     * starts no more runs, and the ensemble fails with KEEL_ERROR_SYSTEM if any were left. */
    bool (*progress)(void *user, size_t finished, size_t total);
    const keel_parameters *parameters; /**< Optional. The scenarios to run. */
    /** Optional. Each run's world starts as a keel_world_clone() of this one, from one snapshot
     * that is taken before any run. Its hooks are then called from several threads at once. */
    keel_world *start;
    /** CSV tables that the runs write to. Keel opens and closes them, and writes the rows of whole
     * runs in run order, under one header. A row starts with `scenario` if there are parameters,
     * then `run`, which is the replicate, and then each field that varies. */
    const keel_csv_writer_desc *const *tables;
    size_t table_count; /**< How many; 0 only if `tables` is null. */
} keel_ensemble_desc;

/** How many runs there are in all scenarios together, and so how many results; 0 on an error. Any
 * thread. */
KEEL_API size_t keel_ensemble_count(const keel_ensemble_desc *desc);

/** The seed of a run. It differs for each run of one ensemble, and is the same in every release and
 * on every platform. Any thread. */
KEEL_API uint64_t keel_ensemble_seed(uint64_t seed, size_t number);

/** Does every run, and fills `results` with their results in run order.
 *
 * If runs fail, it returns the failure of the lowest number, which the message names with its
 * parameters. The results and rows before that one are whole; the other results are zeros, and the
 * other rows are left out. Any thread, also inside a job. */
KEEL_API keel_status keel_ensemble_run(const keel_ensemble_desc *desc, void *results);

/** keel_ensemble_run() for the `count` runs from number `first`, with room for just their results,
 * and tables of just their rows. `completed`, which may be null, receives how many of the results
 * are whole. */
KEEL_API keel_status keel_ensemble_run_part(const keel_ensemble_desc *desc, size_t first,
                                            size_t count, void *results, size_t *completed);

/** @name Distributing runs yourself
 * The steps of keel_ensemble_run(), for a library that spreads runs over processes, as libkeel-mpi
 * does. One thread at a time may use an ensemble, beside any number in keel_ensemble_run_one().
 * @{ */

/** An ensemble that is ready to run. */
typedef struct keel_ensemble keel_ensemble;

/** What is needed to distribute an ensemble's runs. */
typedef struct keel_ensemble_info {
    size_t count;           /**< keel_ensemble_count(). */
    struct keel_pool *pool; /**< That of its worlds. It lasts as long as the ensemble. */
    /** A hash of the runs, seed, result size, parameters, start and the tables' forms, to check
     * that two processes agree. A start that has no keel_world_hash() counts by its number of
     * entities. */
    uint64_t hash;
} keel_ensemble_info;

/** Checks a descriptor and takes the snapshot of its start; or returns null. The parameters and the
 * tables' descriptors must outlive the ensemble. `info` may be null. */
KEEL_API keel_ensemble *keel_ensemble_open(const keel_ensemble_desc *desc,
                                           keel_ensemble_info *info);

/** Creates the tables, in the one process that writes them. */
KEEL_API keel_status keel_ensemble_open_tables(keel_ensemble *ensemble);

/** Does one run. If it succeeds and there are tables, `write` then receives its rows, in a form
 * that is only for keel_ensemble_append() of the same release. */
KEEL_API keel_status keel_ensemble_run_one(const keel_ensemble *ensemble, size_t number,
                                           void *result, keel_write_fn write, void *user);

/** Writes the rows of run `number` to the tables. Call it in run order. */
KEEL_API keel_status keel_ensemble_append(keel_ensemble *ensemble, size_t number, const void *rows,
                                          size_t size);

/** Closes the tables and frees the ensemble, once no run is under way. Null is allowed. */
KEEL_API keel_status keel_ensemble_close(keel_ensemble *ensemble);

/** @} */

KEEL_END_C_

#endif
