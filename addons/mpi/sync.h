/* Sync points: how ranks learn of each other's failures without ever waiting in different calls.
 *
 * Everything collective starts with a sync point, and every sync point is the same MPI call. So a
 * rank that a failure has sent ahead to the end of its run still meets one that waits at an
 * exchange. Between two sync points nothing may fail on one rank alone: it is carried to the next
 * one. */
#ifndef KEEL_ADDONS_MPI_SYNC_H
#define KEEL_ADDONS_MPI_SYNC_H

#include "addons/mpi/link.h"

/* Where a rank is. The signature covers the name and all that the ranks must agree on there. */
typedef struct keel_place {
    uint64_t signature;
    char name[KEEL_MAX_NAME + 33];
} keel_place;

/* "kind 'name'", or just "kind" if `name` is null. */
keel_place keel_place_named(const char *kind, const char *name);
void keel_place_sign(keel_place *place, uint64_t word);

/* `type` must be registered. */
void keel_place_sign_type(keel_place *place, const keel_type *type);

/* Lists the world's types if it has new ones, for the next sync point to compare. */
keel_status keel_mpi_note_types(keel_mpi *mpi, keel_ctx *ctx);

/* Returns KEEL_OK on every rank if all brought KEEL_OK to the same place with the same types.
 * Otherwise it returns the same failure on every rank. */
keel_status keel_mpi_sync(keel_mpi *mpi, const keel_place *place, keel_status status);

/* Joins sync points until every rank is leaving. Each of them fails on the ranks that are not. */
keel_status keel_mpi_leave(keel_mpi *mpi);

#endif
