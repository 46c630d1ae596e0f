/* Bringing the rows of runs to rank 0, and putting them in run order there. */
#include "addons/mpi/rows.h"

#include "addons/mpi/transfer.h"

#include <string.h>

keel_status keel_row_queue_extend(keel_row_queue *queue, const keel_allocator *allocator)
{
    size_t spent = (queue->written - queue->first) * sizeof(keel_buffer);
    if (spent > queue->slots.size / 2) {
        queue->slots.size -= spent;
        memmove(queue->slots.bytes, (char *)queue->slots.bytes + spent, queue->slots.size);
        queue->first = queue->written;
    }
    return keel_buffer_append(&queue->slots, allocator, &(keel_buffer){0}, sizeof(keel_buffer));
}

keel_status keel_row_queue_deliver(keel_row_queue *queue, const keel_allocator *allocator,
                                   keel_ensemble *ensemble, size_t run, keel_buffer *rows)
{
    keel_buffer *slots = queue->slots.bytes;
    slots[run - queue->first] = *rows;
    queue->waiting_runs++;
    queue->waiting_bytes += sizeof *rows + rows->capacity;
    *rows = (keel_buffer){0};
    for (; queue->written - queue->first < queue->slots.size / sizeof *slots; queue->written++) {
        keel_buffer *due = &slots[queue->written - queue->first];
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
    keel_buffer *slots = queue->slots.bytes;
    for (size_t i = 0; i < queue->slots.size / sizeof *slots; i++)
        keel_buffer_release(&slots[i], allocator);
    keel_buffer_release(&queue->slots, allocator);
}

keel_status keel_mpi_send_rows(keel_mpi *mpi, const keel_buffer *rows)
{
    int has_room;
    KEEL_TRY(keel_mpi_status(
        MPI_Recv(&has_room, 1, MPI_INT, 0, KEEL_TAG_ROWS, mpi->communicator, MPI_STATUS_IGNORE)));
    for (keel_byte_span rest = {rows->bytes, rows->size}; has_room && rest.size;) {
        keel_byte_span piece = keel_mpi_cut_piece(mpi, &rest);
        KEEL_TRY(keel_mpi_status(
            MPI_Send(piece.bytes, (int)piece.size, MPI_BYTE, 0, KEEL_TAG_ROWS, mpi->communicator)));
    }
    return KEEL_OK;
}

keel_status keel_mpi_receive_rows(keel_mpi *mpi, int rank, uint64_t size, keel_buffer *rows)
{
    int has_room = keel_buffer_reserve(rows, &mpi->allocator, size, 1) == KEEL_OK;
    rows->size = has_room ? (size_t)size : 0;
    KEEL_TRY(
        keel_mpi_status(MPI_Send(&has_room, 1, MPI_INT, rank, KEEL_TAG_ROWS, mpi->communicator)));
    for (keel_byte_span rest = {rows->bytes, rows->size}; rest.size;) {
        keel_byte_span piece = keel_mpi_cut_piece(mpi, &rest);
        KEEL_TRY(keel_mpi_status(MPI_Recv(piece.bytes, (int)piece.size, MPI_BYTE, rank,
                                          KEEL_TAG_ROWS, mpi->communicator, MPI_STATUS_IGNORE)));
    }
    return KEEL_OK;
}
