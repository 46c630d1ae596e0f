/* Bringing the rows of runs to rank 0, and putting them in run order there. */
#include "addons/mpi/rows.h"

#include "addons/mpi/transfer.h"

#include <string.h>

keel_status keel_row_queue_extend(keel_row_queue *queue, const keel_allocator *allocator)
{
    size_t spent = (queue->written - queue->first) * sizeof(keel_buffer);
    if (spent > queue->places.size / 2) {
        queue->places.size -= spent;
        memmove(queue->places.bytes, (char *)queue->places.bytes + spent, queue->places.size);
        queue->first = queue->written;
    }
    return keel_buffer_append(&queue->places, allocator, &(keel_buffer){0}, sizeof(keel_buffer));
}

keel_status keel_row_queue_deliver(keel_row_queue *queue, const keel_allocator *allocator,
                                   keel_ensemble *ensemble, size_t run, keel_buffer *rows)
{
    keel_buffer *places = queue->places.bytes;
    places[run - queue->first] = *rows;
    queue->waiting_runs++;
    queue->waiting_bytes += sizeof *rows + rows->capacity;
    *rows = (keel_buffer){0};
    for (; queue->written - queue->first < queue->places.size / sizeof *places; queue->written++) {
        keel_buffer *due = &places[queue->written - queue->first];
        if (!due->size)
            break;
        keel_status status = keel_ensemble_append(ensemble, queue->written, due->bytes, due->size);
        queue->waiting_runs--;
        queue->waiting_bytes -= sizeof *due + due->capacity;
        keel_buffer_release(due, allocator);
        KEEL_TRY(status);
    }
    return KEEL_OK;
}

void keel_row_queue_release(keel_row_queue *queue, const keel_allocator *allocator)
{
    keel_buffer *places = queue->places.bytes;
    for (size_t i = 0; i < queue->places.size / sizeof *places; i++)
        keel_buffer_release(&places[i], allocator);
    keel_buffer_release(&queue->places, allocator);
}

keel_status keel_mpi_send_rows(keel_mpi *mpi, const keel_buffer *rows)
{
    int has_room;
    KEEL_TRY(keel_mpi_called(
        MPI_Recv(&has_room, 1, MPI_INT, 0, KEEL_TAG_ROWS, mpi->communicator, MPI_STATUS_IGNORE)));
    for (keel_parcel rest = {rows->bytes, rows->size}; has_room && rest.size;) {
        keel_parcel piece = keel_mpi_cut_piece(mpi, &rest);
        KEEL_TRY(keel_mpi_called(
            MPI_Send(piece.bytes, (int)piece.size, MPI_BYTE, 0, KEEL_TAG_ROWS, mpi->communicator)));
    }
    return KEEL_OK;
}

keel_status keel_mpi_receive_rows(keel_mpi *mpi, int rank, uint64_t size, keel_buffer *rows)
{
    int has_room = keel_buffer_reserve(rows, &mpi->allocator, size, 1) == KEEL_OK;
    rows->size = has_room ? (size_t)size : 0;
    KEEL_TRY(
        keel_mpi_called(MPI_Send(&has_room, 1, MPI_INT, rank, KEEL_TAG_ROWS, mpi->communicator)));
    for (keel_parcel rest = {rows->bytes, rows->size}; rest.size;) {
        keel_parcel piece = keel_mpi_cut_piece(mpi, &rest);
        KEEL_TRY(keel_mpi_called(MPI_Recv(piece.bytes, (int)piece.size, MPI_BYTE, rank,
                                          KEEL_TAG_ROWS, mpi->communicator, MPI_STATUS_IGNORE)));
    }
    return KEEL_OK;
}
