/* Sync points: how ranks learn of each other's failures without ever waiting in different calls.
 *
 * Every collective operation starts with a sync point, and every sync point is the same MPI call.
 * So a rank that failed and skipped to the end of its run still meets a rank that waits at an
 * exchange. Between two sync points no rank may return a failure on its own: it passes the failure
 * to the next sync point. */
#ifndef KEEL_ADDONS_MPI_SYNC_H
#define KEEL_ADDONS_MPI_SYNC_H

#include "addons/mpi/connection.h"

/* Identifies a sync point. The signature is a hash of the name and of all that the ranks must agree
 * on there. */
typedef struct keel_mpi_sync_point {
    uint64_t signature;
    char name[KEEL_MAX_NAME + 33];
} keel_mpi_sync_point;

/* "kind 'name'", or just "kind" if `name` is null. */
keel_mpi_sync_point keel_mpi_sync_point_named(const char *kind, const char *name);
void keel_mpi_sync_point_hash(keel_mpi_sync_point *point, uint64_t word);

/* `type` must be registered. */
void keel_mpi_sync_point_hash_type(keel_mpi_sync_point *point, const keel_type *type);

/* Lists the world's types if it has new ones, for the next sync point to compare. */
keel_status keel_mpi_note_types(keel_mpi *mpi, keel_ctx *ctx);

/* Returns KEEL_OK on every rank if all passed KEEL_OK and the same sync point, and their types
 * agree. Otherwise it returns the same failure on every rank. */
keel_status keel_mpi_sync(keel_mpi *mpi, const keel_mpi_sync_point *point, keel_status status);

/* Takes part in sync points until every rank has called this. Each of those sync points fails on
 * the ranks that have not. */
keel_status keel_mpi_leave(keel_mpi *mpi);

#endif
