/* Moving bytes between ranks. MPI counts in `int`, so long messages go in pieces. */
#include "addons/mpi/transfer.h"

keel_status keel_mpi_share_amounts(keel_mpi *mpi)
{
    return keel_mpi_collective(mpi, MPI_Alltoall(mpi->sending, 2, MPI_UINT64_T, mpi->receiving, 2,
                                                 MPI_UINT64_T, mpi->communicator));
}

keel_byte_span keel_mpi_cut_piece(const keel_mpi *mpi, keel_byte_span *rest)
{
    keel_byte_span piece = {rest->bytes,
                            rest->size < mpi->message_limit ? rest->size : mpi->message_limit};
    rest->bytes += piece.size;
    rest->size -= piece.size;
    return piece;
}

static keel_status start_pieces(keel_mpi *mpi, int rank, int *started)
{
    keel_peer *peer = &mpi->peers[rank];
    if (peer->incoming.size) {
        keel_byte_span piece = keel_mpi_cut_piece(mpi, &peer->incoming);
        KEEL_TRY(keel_mpi_status(MPI_Irecv(piece.bytes, (int)piece.size, MPI_BYTE, rank,
                                           KEEL_TAG_TRANSFER, mpi->communicator,
                                           &mpi->requests[(*started)++])));
    }
    if (peer->outgoing.size) {
        keel_byte_span piece = keel_mpi_cut_piece(mpi, &peer->outgoing);
        mpi->traffic.bytes += piece.size;
        mpi->traffic.messages++;
        KEEL_TRY(keel_mpi_status(MPI_Isend(piece.bytes, (int)piece.size, MPI_BYTE, rank,
                                           KEEL_TAG_TRANSFER, mpi->communicator,
                                           &mpi->requests[(*started)++])));
    }
    return KEEL_OK;
}

/* Sender and receiver both start the n-th piece in their n-th round, so no round waits for a later
 * one. */
keel_status keel_mpi_transfer(keel_mpi *mpi)
{
    for (;;) {
        int started = 0;
        for (int step = 1; step < mpi->ranks; step++)
            KEEL_TRY(start_pieces(mpi, (mpi->rank + step) % mpi->ranks, &started));
        if (!started)
            return KEEL_OK;
        KEEL_TRY(keel_mpi_status(MPI_Waitall(started, mpi->requests, MPI_STATUSES_IGNORE)));
    }
}

keel_status keel_mpi_merge_bytes(keel_mpi *mpi, void *bytes, size_t size)
{
    for (keel_byte_span rest = {bytes, size}; rest.size;) {
        keel_byte_span piece = keel_mpi_cut_piece(mpi, &rest);
        KEEL_TRY(keel_mpi_collective(mpi, MPI_Allreduce(MPI_IN_PLACE, piece.bytes, (int)piece.size,
                                                        MPI_BYTE, MPI_BOR, mpi->communicator)));
    }
    return KEEL_OK;
}
