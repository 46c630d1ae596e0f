/* Moving bytes between ranks, after a sync point. */
#ifndef KEEL_ADDONS_MPI_TRANSFER_H
#define KEEL_ADDONS_MPI_TRANSFER_H

#include "addons/mpi/connection.h"

enum {
    KEEL_TAG_TRANSFER,
    KEEL_TAG_REPORT,
    KEEL_TAG_RUN,
    KEEL_TAG_ROWS
};

/* Takes as much off the start of `rest` as one message may hold. */
keel_byte_span keel_mpi_cut_piece(const keel_mpi *mpi, keel_byte_span *rest);

/* Tells each rank its part of keel_mpi::sending, and fills keel_mpi::receiving. */
keel_status keel_mpi_share_amounts(keel_mpi *mpi);

/* Sends each other rank its `outgoing` bytes and receives its `incoming` bytes, leaving both spans
 * empty. */
keel_status keel_mpi_transfer(keel_mpi *mpi);

/* Replaces the bytes on every rank with the bitwise OR of all ranks' bytes. */
keel_status keel_mpi_merge_bytes(keel_mpi *mpi, void *bytes, size_t size);

#endif
