/* Moving bytes between ranks that have met. */
#ifndef KEEL_ADDONS_MPI_TRANSFER_H
#define KEEL_ADDONS_MPI_TRANSFER_H

#include "addons/mpi/link.h"

enum {
    KEEL_TAG_PARCEL,
    KEEL_TAG_REPORT,
    KEEL_TAG_RUN,
    KEEL_TAG_ROWS
};

/* Takes as much off the start of `rest` as one message may hold. */
keel_parcel keel_mpi_cut_piece(const keel_mpi *mpi, keel_parcel *rest);

/* Tells each rank its part of keel_mpi::sending, and fills keel_mpi::receiving. */
keel_status keel_mpi_announce(keel_mpi *mpi);

/* Sends every other rank its outgoing parcel and receives its incoming one, using both up. */
keel_status keel_mpi_transfer(keel_mpi *mpi);

/* Gives every rank all the bytes that are not zero on some rank. */
keel_status keel_mpi_overlay(keel_mpi *mpi, void *bytes, size_t size);

#endif
