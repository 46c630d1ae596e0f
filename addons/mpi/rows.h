/* The rows of an ensemble's runs, on their way to rank 0's tables. */
#ifndef KEEL_ADDONS_MPI_ROWS_H
#define KEEL_ADDONS_MPI_ROWS_H

#include "addons/mpi/connection.h"

/* Rank 0's queue, with a slot for each run that is assigned and whose rows are not yet written. A
 * zeroed queue is empty. */
typedef struct keel_row_queue {
    keel_buffer slots; /* Of keel_buffer, from run `first` on. Each is empty until its run ends. */
    size_t first, written;
    size_t waiting_runs, waiting_bytes;
} keel_row_queue;

/* Adds the slot of the next run. */
keel_status keel_row_queue_extend(keel_row_queue *queue, const keel_allocator *allocator);

/* Takes ownership of a run's rows, and writes the rows of each run whose predecessors are all
 * written. After a failure, `written` is the run that failed, and no later run is ever written. */
keel_status keel_row_queue_deliver(keel_row_queue *queue, const keel_allocator *allocator,
                                   keel_ensemble *ensemble, size_t run, keel_buffer *rows);

void keel_row_queue_release(keel_row_queue *queue, const keel_allocator *allocator);

/* Sends rows whose size rank 0 has been told, unless it answers that it has no room. */
keel_status keel_mpi_send_rows(keel_mpi *mpi, const keel_buffer *rows);

/* Receives those rows on rank 0. If there is no memory, `rows` stays empty and the error is set.
 * Only a failure of MPI is returned. */
keel_status keel_mpi_receive_rows(keel_mpi *mpi, int rank, uint64_t size, keel_buffer *rows);

#endif
