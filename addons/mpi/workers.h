/* One rank's part in an ensemble. Each thread of the rank's pool is a worker, which requests a run
 * whenever it is free. The thread that called keel_mpi_ensemble_run() does no runs: it only passes
 * requests and answers, so that no rank waits for another rank's run to end. An extra thread calls
 * keel_pool_for() and does the share that the calling thread would have done. */
#ifndef KEEL_ADDONS_MPI_WORKERS_H
#define KEEL_ADDONS_MPI_WORKERS_H

#include "addons/mpi/rows.h"

#define KEEL_NO_RUN UINT64_MAX
#define KEEL_NOT_YET (UINT64_MAX - 1) /* Rank 0 holds too many unwritten rows. */

/* What a worker reports with its request. KEEL_WORKER_LEAVING is sent once for the rank, when all
 * its workers have ended. */
typedef enum keel_mpi_worker_report {
    KEEL_WORKER_NONE,
    KEEL_WORKER_READY,
    KEEL_WORKER_WAITED,
    KEEL_WORKER_SUCCEEDED,
    KEEL_WORKER_FAILED,
    KEEL_WORKER_LEAVING
} keel_mpi_worker_report;

typedef struct keel_mpi_worker_request {
    keel_mpi_worker_report report;
    uint64_t run;     /* The run that has ended. */
    keel_buffer rows; /* That run's rows. The request's receiver frees them. */
} keel_mpi_worker_request;

typedef struct keel_mpi_workers {
    keel_mpi *mpi;
    keel_ensemble_desc desc;
    keel_ensemble *ensemble;
    keel_ensemble_info info;
    unsigned char *results;
    pthread_t extra_thread;

    /* Used only by rank 0's calling thread. */
    size_t worker_count, assigned, finished;
    bool closed;
    keel_row_queue queue;

    pthread_mutex_t request_lock; /* Held by the worker whose request is pending. */
    pthread_mutex_t lock;         /* Guards the rest. */
    pthread_cond_t changed;
    keel_mpi_worker_request request;
    uint64_t answer;
    uint64_t failed_run; /* The lowest that failed here, or the number of runs. */
    keel_failure failure;
} keel_mpi_workers;

typedef enum keel_request_wait {
    KEEL_WAIT_NEVER,
    KEEL_WAIT_BRIEFLY,
    KEEL_WAIT_FOREVER
} keel_request_wait;

/* Starts the workers. Returns false if the extra thread cannot start. */
bool keel_mpi_workers_start(keel_mpi_workers *workers);

/* Returns a worker's request. Except with KEEL_WAIT_FOREVER, its report is KEEL_WORKER_NONE if
 * there is no request. */
keel_mpi_worker_request keel_mpi_workers_receive(keel_mpi_workers *workers, keel_request_wait wait);
void keel_mpi_workers_answer(keel_mpi_workers *workers, uint64_t run);

/* Answers every further request with KEEL_NO_RUN, until the workers have ended. */
void keel_mpi_workers_stop(keel_mpi_workers *workers);

/* Saves the thread's latest error message, unless a lower run has failed on this rank. Any thread
 * may call this. */
void keel_mpi_workers_note_failure(keel_mpi_workers *workers, uint64_t run, keel_status status);

/* Sleeps for one polling interval, which is also how long KEEL_WAIT_BRIEFLY waits. */
void keel_mpi_workers_sleep(void);

#endif
