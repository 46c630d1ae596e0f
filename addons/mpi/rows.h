/* The rows of an ensemble's runs, on their way to rank 0's tables. */
#ifndef KEEL_ADDONS_MPI_ROWS_H
#define KEEL_ADDONS_MPI_ROWS_H

#include "addons/mpi/link.h"

/* Rank 0's: a place for each run that has been dealt and is not yet written. Zeros make an empty
 * one. */
typedef struct keel_row_queue {
    keel_buffer places; /* Of keel_buffer, from run `first` on. That of an ended run has bytes. */
    size_t first, written;
    size_t waiting_runs, waiting_bytes;
} keel_row_queue;

/* Adds the place of the next run. */
keel_status keel_row_queue_extend(keel_row_queue *queue, const keel_allocator *allocator);

/* Takes over a run's rows, and writes all that now wait for no earlier run. A failure is that of
 * run `written`, and nothing after that one is ever written. */
keel_status keel_row_queue_deliver(keel_row_queue *queue, const keel_allocator *allocator,
                                   keel_ensemble *ensemble, size_t run, keel_buffer *rows);

void keel_row_queue_release(keel_row_queue *queue, const keel_allocator *allocator);

/* Sends rows whose size rank 0 has been told, unless it answers that it has no room. */
keel_status keel_mpi_send_rows(keel_mpi *mpi, const keel_buffer *rows);

/* The other end. If there is no memory, `rows` stays empty and the error is set. Only a failure of
 * MPI is returned. */
keel_status keel_mpi_receive_rows(keel_mpi *mpi, int rank, uint64_t size, keel_buffer *rows);

#endif
