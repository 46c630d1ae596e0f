/* Ensembles over ranks. Rank 0 assigns the runs, in order, to the workers that request one. So when
 * a run fails, all earlier runs have been assigned and will end. Rank 0 also receives the runs'
 * rows, and writes the tables. */
#include "addons/mpi/sync.h"
#include "addons/mpi/transfer.h"
#include "addons/mpi/workers.h"

#include <keel/jobs.h>
#include <string.h>

static void stop_assigning(keel_mpi_workers *workers, uint64_t run, keel_status status)
{
    workers->closed = true;
    keel_mpi_workers_note_failure(workers, run, status);
}

static void end_run(keel_mpi_workers *workers, keel_mpi_worker_request *request)
{
    workers->closed |= request->report == KEEL_WORKER_FAILED;
    keel_status status =
        request->rows.size
            ? keel_row_queue_deliver(&workers->queue, &workers->mpi->allocator, workers->ensemble,
                                     (size_t)request->run, &request->rows)
            : KEEL_OK;
    if (status != KEEL_OK)
        stop_assigning(workers, workers->queue.written, status);
    size_t runs = workers->info.count;
    if (workers->desc.progress &&
        !workers->desc.progress(workers->desc.user, ++workers->finished, runs) &&
        workers->assigned < runs)
        stop_assigning(workers, workers->assigned,
                       keel_error_set(KEEL_ERROR_SYSTEM,
                                      "the ensemble was stopped after %zu of %zu runs",
                                      workers->assigned, runs));
}

static uint64_t assign_run(keel_mpi_workers *workers, keel_mpi_worker_request *request)
{
    workers->worker_count += request->report == KEEL_WORKER_READY;
    if (request->report == KEEL_WORKER_SUCCEEDED || request->report == KEEL_WORKER_FAILED)
        end_run(workers, request);
    if (workers->closed || workers->assigned == workers->info.count)
        return KEEL_NO_RUN;
    if (workers->queue.waiting_bytes > KEEL_MAX_WAITING_ROWS &&
        workers->queue.waiting_runs > workers->worker_count)
        return KEEL_NOT_YET;
    if (!workers->desc.table_count ||
        keel_row_queue_extend(&workers->queue, &workers->mpi->allocator) == KEEL_OK)
        return workers->assigned++;
    stop_assigning(workers, workers->assigned, KEEL_ERROR_MEMORY);
    return KEEL_NO_RUN;
}

/* A request is sent as these words, followed by its rows. */
enum {
    WORD_REPORT,
    WORD_RUN,
    WORD_SIZE,
    WORDS
};

static keel_status answer_rank(keel_mpi_workers *workers, int rank, int *present)
{
    MPI_Comm communicator = workers->mpi->communicator;
    uint64_t words[WORDS], run = KEEL_NO_RUN;
    KEEL_TRY(keel_mpi_status(MPI_Recv(words, WORDS, MPI_UINT64_T, rank, KEEL_TAG_REPORT,
                                      communicator, MPI_STATUS_IGNORE)));
    keel_mpi_worker_request request = {.report = (keel_mpi_worker_report)words[WORD_REPORT],
                                       .run = words[WORD_RUN]};
    if (words[WORD_SIZE]) {
        keel_status status =
            keel_mpi_receive_rows(workers->mpi, rank, words[WORD_SIZE], &request.rows);
        if (status != KEEL_OK) {
            keel_buffer_release(&request.rows, &workers->mpi->allocator);
            return status;
        }
        if (!request.rows.size)
            stop_assigning(workers, request.run, KEEL_ERROR_MEMORY);
    }
    if (request.report == KEEL_WORKER_LEAVING)
        --*present;
    else
        run = assign_run(workers, &request);
    return keel_mpi_status(MPI_Send(&run, 1, MPI_UINT64_T, rank, KEEL_TAG_RUN, communicator));
}

/* Answers the requests that have come from other ranks, and counts down `present` for each rank
 * that leaves. One call answers at most as many requests as there are ranks, so that remote workers
 * cannot starve those of rank 0. */
static keel_status answer_other_ranks(keel_mpi_workers *workers, int *present, bool *is_idle)
{
    /* MPI may receive a message during a probe that reports none, so only two empty probes mean
     * that no request waits. */
    int misses = 0;
    for (int answers = 0; *present && misses < 2 && answers < workers->mpi->ranks;) {
        int found;
        MPI_Status from;
        KEEL_TRY(keel_mpi_status(MPI_Iprobe(MPI_ANY_SOURCE, KEEL_TAG_REPORT,
                                            workers->mpi->communicator, &found, &from)));
        KEEL_TRY(found ? answer_rank(workers, from.MPI_SOURCE, present) : KEEL_OK);
        misses += !found;
        answers += found;
    }
    *is_idle = misses == 2;
    return KEEL_OK;
}

/* This function and relay() return before the rank's own KEEL_WORKER_LEAVING is answered.
 * keel_mpi_workers_stop() answers it. */
static keel_status answer_all_ranks(keel_mpi_workers *workers)
{
    for (int present = workers->mpi->ranks - 1;;) {
        bool is_idle = true;
        KEEL_TRY(answer_other_ranks(workers, &present, &is_idle));
        keel_mpi_worker_request request =
            keel_mpi_workers_receive(workers, !present  ? KEEL_WAIT_FOREVER
                                              : is_idle ? KEEL_WAIT_BRIEFLY
                                                        : KEEL_WAIT_NEVER);
        if (request.report == KEEL_WORKER_LEAVING && !present)
            return KEEL_OK;
        if (request.report == KEEL_WORKER_LEAVING && is_idle)
            keel_mpi_workers_sleep();
        else if (request.report != KEEL_WORKER_LEAVING && request.report != KEEL_WORKER_NONE)
            keel_mpi_workers_answer(workers, assign_run(workers, &request));
    }
}

static keel_status forward(keel_mpi *mpi, const keel_mpi_worker_request *request, uint64_t *run)
{
    const uint64_t words[WORDS] = {request->report, request->run, request->rows.size};
    KEEL_TRY(keel_mpi_status(
        MPI_Send(words, WORDS, MPI_UINT64_T, 0, KEEL_TAG_REPORT, mpi->communicator)));
    KEEL_TRY(request->rows.size ? keel_mpi_send_rows(mpi, &request->rows) : KEEL_OK);
    return keel_mpi_status(
        MPI_Recv(run, 1, MPI_UINT64_T, 0, KEEL_TAG_RUN, mpi->communicator, MPI_STATUS_IGNORE));
}

static keel_status relay(keel_mpi_workers *workers)
{
    for (;;) {
        keel_mpi_worker_request request = keel_mpi_workers_receive(workers, KEEL_WAIT_FOREVER);
        uint64_t run = KEEL_NO_RUN;
        keel_status status = forward(workers->mpi, &request, &run);
        keel_buffer_release(&request.rows, &workers->mpi->allocator);
        if (status != KEEL_OK || request.report == KEEL_WORKER_LEAVING)
            return status;
        keel_mpi_workers_answer(workers, run);
    }
}

static keel_status open_ensemble(keel_mpi_workers *workers, const keel_ensemble_desc *desc)
{
    workers->ensemble = keel_ensemble_open(desc, &workers->info);
    if (!workers->ensemble)
        return keel_error_status();
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_ensemble_desc, progress, &workers->desc, desc));
    size_t runs = workers->info.count, size = workers->desc.result_size;
    if (runs > INT64_MAX)
        return keel_error_set(KEEL_ERROR_LIMIT, "an ensemble over ranks has fewer than 2^63 runs");
    if (runs && size && (!workers->results || runs > SIZE_MAX / size))
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "the ensemble needs room for %zu results of %zu bytes", runs, size);
    workers->failed_run = runs;
    return KEEL_OK;
}

static void clear_results(const keel_mpi_workers *workers, size_t first)
{
    size_t size = workers->desc.result_size;
    if (size && first < workers->info.count)
        memset(workers->results + first * size, 0, (workers->info.count - first) * size);
}

static keel_status start(keel_mpi_workers *workers, const keel_ensemble_desc *desc)
{
    KEEL_TRY(open_ensemble(workers, desc));
    clear_results(workers, 0);
    KEEL_TRY(keel_pool_start(workers->info.pool));
    if (!keel_mpi_workers_start(workers))
        return keel_error_set(KEEL_ERROR_THREAD, "cannot start a thread for the ensemble");
    return KEEL_OK;
}

/* Gives every rank all the results. Each result is zeros on all ranks but the one that computed
 * it. */
static keel_status gather(keel_mpi_workers *workers, const keel_mpi_sync_point *point)
{
    keel_mpi *mpi = workers->mpi;
    int64_t complete_runs = (int64_t)workers->failed_run;
    KEEL_TRY(keel_mpi_collective(mpi, MPI_Allreduce(MPI_IN_PLACE, &complete_runs, 1, MPI_INT64_T,
                                                    MPI_MIN, mpi->communicator)));
    clear_results(workers, (size_t)complete_runs);
    KEEL_TRY(keel_mpi_merge_bytes(mpi, workers->results,
                                  (size_t)complete_runs * workers->desc.result_size));
    bool failed_here =
        workers->failure.status != KEEL_OK && workers->failed_run == (uint64_t)complete_runs;
    return keel_mpi_sync(mpi, point, failed_here ? keel_failure_raise(&workers->failure) : KEEL_OK);
}

/* Checks that all ranks describe the same ensemble. Only then does rank 0 open the tables, which
 * replaces their files. */
static keel_status agree(keel_mpi_workers *workers, const keel_mpi_sync_point *point,
                         keel_status started)
{
    KEEL_TRY(keel_mpi_sync(workers->mpi, point, started));
    keel_mpi_sync_point study = keel_mpi_sync_point_named("the ensemble", NULL);
    keel_mpi_sync_point_hash(&study, workers->info.hash);
    keel_status status = keel_mpi_sync(workers->mpi, &study, KEEL_OK);
    if (status != KEEL_OK)
        return keel_error_set(status, "%s: give every rank the same parameters, start and tables",
                              keel_error_message());
    if (!workers->desc.table_count)
        return KEEL_OK;
    return keel_mpi_sync(workers->mpi, point,
                         workers->mpi->rank == 0 ? keel_ensemble_open_tables(workers->ensemble)
                                                 : KEEL_OK);
}

static keel_status run_all(keel_mpi_workers *workers, const keel_ensemble_desc *desc)
{
    keel_status started = start(workers, desc);
    keel_mpi_sync_point point = keel_mpi_sync_point_named("keel_mpi_ensemble_run()", NULL);
    keel_mpi_sync_point_hash(&point, workers->desc.runs);
    keel_mpi_sync_point_hash(&point, workers->desc.seed);
    keel_mpi_sync_point_hash(&point, workers->desc.result_size);
    keel_status status = agree(workers, &point, started);
    if (status == KEEL_OK)
        status = workers->mpi->rank == 0 ? answer_all_ranks(workers) : relay(workers);
    keel_failure failure;
    keel_failure_save(&failure, status);
    if (started == KEEL_OK)
        keel_mpi_workers_stop(workers);
    keel_row_queue_release(&workers->queue, &workers->mpi->allocator);
    keel_status closed = keel_ensemble_close(workers->ensemble);
    if (workers->failure.status == KEEL_OK)
        keel_failure_save(&workers->failure, closed);
    return status == KEEL_OK ? gather(workers, &point) : keel_failure_raise(&failure);
}

keel_status keel_mpi_ensemble_run(keel_mpi *mpi, const keel_ensemble_desc *desc, void *results)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "run an ensemble"));
    keel_mpi_workers workers = {.mpi = mpi,
                                .results = results,
                                .request_lock = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    mpi->activity = KEEL_ACTIVITY_OTHER;
    keel_status status = run_all(&workers, desc);
    mpi->activity = KEEL_ACTIVITY_NONE;
    pthread_cond_destroy(&workers.changed);
    pthread_mutex_destroy(&workers.lock);
    pthread_mutex_destroy(&workers.request_lock);
    return status;
}
