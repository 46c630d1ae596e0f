/* What migrations, ghosts and reductions share: being a system, and walking a view. */
#ifndef KEEL_ADDONS_MPI_EXCHANGE_H
#define KEEL_ADDONS_MPI_EXCHANGE_H

#include "addons/mpi/sync.h"

#include <keel/name.h>

/* The first member of each kind of exchange. */
typedef struct keel_exchange {
    keel_mpi *mpi;
    keel_mpi_sync_point point;
    /* Returns the same status on every rank. */
    keel_status (*run)(keel_ctx *ctx, const struct keel_exchange *exchange);
    /* Optional. Called when the system is destroyed, or if it cannot be added. */
    void (*end)(const struct keel_exchange *exchange);
    size_t size;
} keel_exchange;

/* Checks that the workload belongs to the connection's world, and that the connection is idle. */
keel_status keel_exchange_check(const keel_mpi *mpi, const keel_workload *workload);

/* Adds a system with a copy of the `size` bytes that start with `exchange`. `uses` has room for
 * two more after its `use_count`. */
keel_status keel_exchange_add(keel_workload *workload, const char *name,
                              const keel_exchange *exchange, size_t size, keel_system_desc desc,
                              keel_use *uses, size_t use_count);

/* "entity 7", or "entity 7 'hand'". */
typedef struct keel_mpi_entity_text {
    char text[24 + KEEL_MAX_ENTITY_NAME];
} keel_mpi_entity_text;

keel_mpi_entity_text keel_mpi_entity_text_of(keel_ctx *ctx, keel_entity entity);

/* Fails with a message that starts with the exchange's name. */
keel_status keel_exchange_fail(const keel_exchange *exchange, keel_status status,
                               const char *format, ...) KEEL_PRINTF_(3, 4);

/* The registered form of a type whose values mean the same on another rank, or null. */
const keel_type *keel_exchange_plain_type(const keel_exchange *exchange, const keel_type *type);

/* Empties every peer's chosen entities, and calls `choose` for each chunk of the view. */
keel_status keel_exchange_walk(keel_ctx *ctx, const keel_exchange *exchange, const keel_view *view,
                               keel_status (*choose)(keel_ctx *ctx, const keel_exchange *exchange,
                                                     const keel_chunk *chunk));

/* Chooses an entity for a rank that the user named, unless it was the last one chosen for it. */
keel_status keel_exchange_choose(keel_ctx *ctx, const keel_exchange *exchange, keel_entity entity,
                                 int rank);

#endif
