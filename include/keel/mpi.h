/** @file
 * libkeel-mpi: ensembles over the ranks of a communicator, and one world split among them.
 *
 * **Threads.** The caller initialises MPI, with at least `MPI_THREAD_FUNNELED`. Every function here
 * is for one thread that may call MPI, outside any run, and MPI is called from that thread alone.
 *
 * **Errors.** A **collective** function is called by every rank, and returns the same status and
 * message on each. The message names the rank that failed, the lowest if several did. Only a call
 * that cannot reach MPI fails on one rank alone: with a null connection, inside a run, or on the
 * wrong thread. A failure of MPI itself goes to the communicator's error handler. */
#ifndef KEEL_MPI_H
#define KEEL_MPI_H

#include <keel/ensemble.h>
#include <keel/group.h>
#include <keel/workload.h>

/** @cond INTERNAL */
/* MPI's old C++ bindings need a library of their own. To use them, include mpi.h before this. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
/** @endcond */
#include <mpi.h>

KEEL_BEGIN_C_

/** Ranks in one communicator. */
#define KEEL_MAX_RANKS (1 << 22)

/** Types in one set of ghosts. */
#define KEEL_MAX_GHOST_TYPES 32

/** The most bytes in one MPI message. Anything longer goes in pieces. */
#define KEEL_MAX_MESSAGE (1 << 30)

/** One rank's connection to the others. */
typedef struct keel_mpi keel_mpi;

/** Options of a connection. */
typedef struct keel_mpi_desc {
    size_t struct_size;              /**< As in every descriptor. */
    keel_world *world;               /**< This rank's part of a split world, if there is one. */
    const keel_allocator *allocator; /**< Null for the default. */
    /** Lowers KEEL_MAX_MESSAGE for entities, ghosts and results; the lowest of all ranks holds. */
    size_t message_limit;
} keel_mpi_desc;

/** Creates a connection on its own duplicate of `communicator`, or returns null. `desc` may be
 * null. Collective. */
KEEL_API keel_mpi *keel_mpi_create(MPI_Comm communicator, const keel_mpi_desc *desc);

/** Destroys a connection and its ghosts: before MPI_Finalize(), and before or after its world. Its
 * systems fail from then on. Null is allowed. Collective: while it waits for the other ranks, their
 * other collective calls fail. */
KEEL_API keel_status keel_mpi_destroy(keel_mpi *mpi);

/** Turns one rank's failure, with its keel_error_message(), into everybody's. Use it after work
 * that could fail on only some ranks, such as reading a file. Collective. */
KEEL_API keel_status keel_mpi_agree(keel_mpi *mpi, keel_status status);

/** What one rank has sent so far. */
typedef struct keel_mpi_traffic {
    uint64_t bytes;       /**< Of entities and ghosts, to other ranks. */
    uint64_t messages;    /**< That those bytes went in. */
    uint64_t collectives; /**< MPI calls that all ranks took part in. */
} keel_mpi_traffic;

/** This rank's traffic; zeros for null. */
KEEL_API keel_mpi_traffic keel_mpi_get_traffic(const keel_mpi *mpi);

/** keel_ensemble_run() over all ranks, with the same results and failures on each. Whenever a
 * thread of any rank's pool comes free it is handed the next run. `progress` is called on rank 0
 * only, on the calling thread. Results travel as bytes, and rank 0 alone writes the tables. Ranks
 * whose parameters or starts differ are refused. Collective. */
KEEL_API keel_status keel_mpi_ensemble_run(keel_mpi *mpi, const keel_ensemble_desc *desc,
                                           void *results);

/** keel_workload_run() for a workload of the connection's world. If it fails on one rank, the
 * others stop at the first exchange that the failure keeps from running, or else learn of it at the
 * end. Collective. */
KEEL_API keel_status keel_mpi_run(keel_mpi *mpi, keel_workload *workload);

/** Describes a reduction across ranks. */
typedef struct keel_mpi_reduction_desc {
    size_t struct_size;    /**< As in every descriptor. */
    const keel_type *type; /**< What is reduced. Its values travel as bytes. */
    /** Folds the next rank's value into `total`, which starts as rank 0's. Null adds the fields,
     * which must then all be numbers, whatever keel_hooks_desc::combine does within a rank. */
    void (*combine)(void *user, void *total, const void *part);
    void *user; /**< Passed to `combine`. */
} keel_mpi_reduction_desc;

/** Replaces `value` with the fold of all ranks' values, in rank order. Collective. */
KEEL_API keel_status keel_mpi_reduce(keel_mpi *mpi, const keel_mpi_reduction_desc *desc,
                                     void *value);

/** An entity's identity on every rank, as a handle is valid in one world only. A migration gives
 * one to each entity of its view that has none. Those have the top bit set; you may set others. */
typedef uint64_t keel_global_id;

/** @cond INTERNAL */
KEEL_COMPONENT(keel_global_id);
/** @endcond */

/** Describes a migration. */
typedef struct keel_mpi_migration_desc {
    size_t struct_size;    /**< As in every descriptor. */
    const keel_view *view; /**< The entities that may move. */
    /** The rank where the entity in row `row` of one of the view's chunks belongs. */
    int (*rank_of)(void *user, const void *chunk, size_t row);
    void *user; /**< Passed to `rank_of`. */
} keel_mpi_migration_desc;

/** Read-only copies of entities' values. They are no entities, so no view, hash or file has them.
 *
 * The copies of this rank's own entities come first, then those of the other ranks in rank order;
 * each rank's are in the order of its view. The pointers last until the next rebuild. */
typedef struct keel_ghosts {
    size_t count;      /**< Ghosts. */
    size_t own;        /**< How many of them are copies of this rank's entities. */
    const int *owners; /**< The rank that has each one's entity. */
    /** An array of `count` values for each of keel_mpi_ghosts_desc::types. */
    const void *const *columns;
} keel_ghosts;

/** Describes a set of ghosts. */
typedef struct keel_mpi_ghosts_desc {
    size_t struct_size;      /**< As in every descriptor. */
    const keel_type *ghosts; /**< The unique that shows them, declared with KEEL_GHOSTS(). */
    const keel_view *view;   /**< The entities that may be copied. */
    /** The components to copy: see KEEL_TYPES(). They travel as bytes, so each needs fields or
     * KEEL_TYPE_PLAIN, and may hold no handle or pointer. */
    const keel_type *const *types;
    /** Lists the ranks that need a copy of the entity in row `row` of one of the view's chunks, and
     * returns how many. `ranks` has room for all. It may name this rank; repeats count once. */
    size_t (*ranks_of)(void *user, const void *chunk, size_t row, int *ranks);
    void *user; /**< Passed to `ranks_of`. */
} keel_mpi_ghosts_desc;

/** @name Exchanges
 * Each appends a main-thread system, which only keel_mpi_run() may run. Errors stick, as with
 * keel_system_add(). For a condition or an order, use `name` as the label of a set. All ranks must
 * run the same exchanges in the same order, or the run fails. One that fails changes no entity's
 * rank, no ghost and no total.
 * @{ */

/** Moves entities, with all their components, to the ranks where they belong. Arrivals are spawned
 * in rank order, as keel_entity_unpack() does: local components are dropped, and so are handles to
 * entities that did not travel along. The system is exclusive. */
KEEL_API keel_status keel_mpi_add_migration(keel_mpi *mpi, keel_workload *workload,
                                            const char *name, const keel_mpi_migration_desc *desc);

/** Rebuilds a set of ghosts, which is empty until then. A set has one such system: to use it in
 * several workloads, include it. It reads the view and the types, and writes the unique. */
KEEL_API keel_status keel_mpi_add_ghosts(keel_mpi *mpi, keel_workload *workload, const char *name,
                                         const keel_mpi_ghosts_desc *desc);

/** Copies new values to the same ghosts, in the same places. `types` is some of the set's, ended by
 * null, or null for all. It reads them and writes the unique, and fails if a copied entity has lost
 * one, died or migrated since the rebuild. */
KEEL_API keel_status keel_mpi_add_refresh(keel_mpi *mpi, keel_workload *workload, const char *name,
                                          const keel_type *ghosts, const keel_type *const *types);

/** keel_mpi_reduce() on a reduction or a unique, in place. It writes that type. */
KEEL_API keel_status keel_mpi_add_reduction(keel_mpi *mpi, keel_workload *workload,
                                            const char *name, const keel_mpi_reduction_desc *desc);

/** @} */

KEEL_END_C_

/** `KEEL_GHOSTS(Halo);` declares a local unique that is a keel_ghosts. Systems read it as usual. */
#define KEEL_GHOSTS(Type)     \
    typedef keel_ghosts Type; \
    KEEL_DECLARE(KEEL_ROLE_UNIQUE, KEEL_TYPE_LOCAL, Type)

#endif
