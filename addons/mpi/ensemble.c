/* Ensembles over ranks. Rank 0 deals the runs in order to the lanes that ask, so when a run fails,
 * all earlier ones will end. It also takes in the runs' rows, and writes the tables. */
#include "addons/mpi/crew.h"
#include "addons/mpi/sync.h"
#include "addons/mpi/transfer.h"

#include <keel/jobs.h>
#include <string.h>

static void close_at(keel_crew *all, uint64_t run, keel_status status)
{
    all->closed = true;
    keel_crew_note_failure(all, run, status);
}

static void end_run(keel_crew *all, keel_crew_question *asked)
{
    all->closed |= asked->report == KEEL_LANE_FAILED;
    keel_status status =
        asked->rows.size ? keel_row_queue_deliver(&all->queue, &all->mpi->allocator, all->ensemble,
                                                  (size_t)asked->run, &asked->rows)
                         : KEEL_OK;
    if (status != KEEL_OK)
        close_at(all, all->queue.written, status);
    size_t runs = all->info.count;
    if (all->desc.progress && !all->desc.progress(all->desc.user, ++all->finished, runs) &&
        all->dealt < runs)
        close_at(all, all->dealt,
                 keel_error_set(KEEL_ERROR_SYSTEM, "the ensemble was stopped after %zu of %zu runs",
                                all->dealt, runs));
}

static uint64_t deal(keel_crew *all, keel_crew_question *asked)
{
    all->lanes += asked->report == KEEL_LANE_READY;
    if (asked->report == KEEL_LANE_SUCCEEDED || asked->report == KEEL_LANE_FAILED)
        end_run(all, asked);
    if (all->closed || all->dealt == all->info.count)
        return KEEL_NO_RUN;
    if (all->queue.waiting_bytes > KEEL_MAX_WAITING_ROWS && all->queue.waiting_runs > all->lanes)
        return KEEL_NOT_YET;
    if (!all->desc.table_count ||
        keel_row_queue_extend(&all->queue, &all->mpi->allocator) == KEEL_OK)
        return all->dealt++;
    close_at(all, all->dealt, KEEL_ERROR_MEMORY);
    return KEEL_NO_RUN;
}

/* A question travels as these words, which its rows follow. */
enum {
    WORD_REPORT,
    WORD_RUN,
    WORD_SIZE,
    WORDS
};

static keel_status answer_rank(keel_crew *all, int rank, int *present)
{
    MPI_Comm communicator = all->mpi->communicator;
    uint64_t words[WORDS], run = KEEL_NO_RUN;
    KEEL_TRY(keel_mpi_called(MPI_Recv(words, WORDS, MPI_UINT64_T, rank, KEEL_TAG_REPORT,
                                      communicator, MPI_STATUS_IGNORE)));
    keel_crew_question asked = {.report = (keel_crew_report)words[WORD_REPORT],
                                .run = words[WORD_RUN]};
    if (words[WORD_SIZE]) {
        keel_status status = keel_mpi_receive_rows(all->mpi, rank, words[WORD_SIZE], &asked.rows);
        if (status != KEEL_OK) {
            keel_buffer_release(&asked.rows, &all->mpi->allocator);
            return status;
        }
        if (!asked.rows.size)
            close_at(all, asked.run, KEEL_ERROR_MEMORY);
    }
    if (asked.report == KEEL_LANE_LEAVING)
        --*present;
    else
        run = deal(all, &asked);
    return keel_mpi_called(MPI_Send(&run, 1, MPI_UINT64_T, rank, KEEL_TAG_RUN, communicator));
}

/* Answers the questions that have come from other ranks, and counts those that leave. It takes no
 * more than there are ranks, so that lanes that keep asking cannot shut rank 0's own out. */
static keel_status deal_to_others(keel_crew *all, int *present, bool *is_idle)
{
    /* A probe that finds nothing may be the one that takes a message in, so it takes two misses. */
    int misses = 0;
    for (int answers = 0; *present && misses < 2 && answers < all->mpi->ranks;) {
        int found;
        MPI_Status from;
        KEEL_TRY(keel_mpi_called(
            MPI_Iprobe(MPI_ANY_SOURCE, KEEL_TAG_REPORT, all->mpi->communicator, &found, &from)));
        KEEL_TRY(found ? answer_rank(all, from.MPI_SOURCE, present) : KEEL_OK);
        misses += !found;
        answers += found;
    }
    *is_idle = misses == 2;
    return KEEL_OK;
}

/* This and relay() return with the lanes' KEEL_LANE_LEAVING still to be answered. */
static keel_status deal_to_all(keel_crew *all)
{
    for (int present = all->mpi->ranks - 1;;) {
        bool is_idle = true;
        KEEL_TRY(deal_to_others(all, &present, &is_idle));
        keel_crew_question asked = keel_crew_hear(all, !present  ? KEEL_HEAR_WAITING
                                                       : is_idle ? KEEL_HEAR_BRIEFLY
                                                                 : KEEL_HEAR_AT_ONCE);
        if (asked.report == KEEL_LANE_LEAVING && !present)
            return KEEL_OK;
        if (asked.report == KEEL_LANE_LEAVING && is_idle)
            keel_crew_doze();
        else if (asked.report != KEEL_LANE_LEAVING && asked.report != KEEL_LANE_NONE)
            keel_crew_answer(all, deal(all, &asked));
    }
}

static keel_status forward(keel_mpi *mpi, const keel_crew_question *asked, uint64_t *run)
{
    const uint64_t words[WORDS] = {asked->report, asked->run, asked->rows.size};
    KEEL_TRY(keel_mpi_called(
        MPI_Send(words, WORDS, MPI_UINT64_T, 0, KEEL_TAG_REPORT, mpi->communicator)));
    KEEL_TRY(asked->rows.size ? keel_mpi_send_rows(mpi, &asked->rows) : KEEL_OK);
    return keel_mpi_called(
        MPI_Recv(run, 1, MPI_UINT64_T, 0, KEEL_TAG_RUN, mpi->communicator, MPI_STATUS_IGNORE));
}

static keel_status relay(keel_crew *all)
{
    for (;;) {
        keel_crew_question asked = keel_crew_hear(all, KEEL_HEAR_WAITING);
        uint64_t run = KEEL_NO_RUN;
        keel_status status = forward(all->mpi, &asked, &run);
        keel_buffer_release(&asked.rows, &all->mpi->allocator);
        if (status != KEEL_OK || asked.report == KEEL_LANE_LEAVING)
            return status;
        keel_crew_answer(all, run);
    }
}

static keel_status open_ensemble(keel_crew *all, const keel_ensemble_desc *desc)
{
    all->ensemble = keel_ensemble_open(desc, &all->info);
    if (!all->ensemble)
        return keel_error_status();
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_ensemble_desc, progress, &all->desc, desc));
    size_t runs = all->info.count, size = all->desc.result_size;
    if (runs > INT64_MAX)
        return keel_error_set(KEEL_ERROR_LIMIT, "an ensemble over ranks has fewer than 2^63 runs");
    if (runs && size && (!all->results || runs > SIZE_MAX / size))
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "the ensemble needs room for %zu results of %zu bytes", runs, size);
    all->failed_run = runs;
    return KEEL_OK;
}

static void clear_results(const keel_crew *all, size_t first)
{
    size_t size = all->desc.result_size;
    if (size && first < all->info.count)
        memset(all->results + first * size, 0, (all->info.count - first) * size);
}

static keel_status start(keel_crew *all, const keel_ensemble_desc *desc)
{
    KEEL_TRY(open_ensemble(all, desc));
    clear_results(all, 0);
    KEEL_TRY(keel_pool_start(all->info.pool));
    if (!keel_crew_start(all))
        return keel_error_set(KEEL_ERROR_THREAD, "cannot start a thread for the ensemble");
    return KEEL_OK;
}

/* Each result is zeros on all ranks but the one that made it. */
static keel_status gather(keel_crew *all, const keel_place *place)
{
    keel_mpi *mpi = all->mpi;
    int64_t whole = (int64_t)all->failed_run;
    KEEL_TRY(keel_mpi_called_by_all(
        mpi, MPI_Allreduce(MPI_IN_PLACE, &whole, 1, MPI_INT64_T, MPI_MIN, mpi->communicator)));
    clear_results(all, (size_t)whole);
    KEEL_TRY(keel_mpi_overlay(mpi, all->results, (size_t)whole * all->desc.result_size));
    bool failed_here = all->failure.status != KEEL_OK && all->failed_run == (uint64_t)whole;
    return keel_mpi_sync(mpi, place, failed_here ? keel_failure_raise(&all->failure) : KEEL_OK);
}

/* No table is replaced unless the ranks agree. */
static keel_status agree(keel_crew *all, const keel_place *place, keel_status started)
{
    KEEL_TRY(keel_mpi_sync(all->mpi, place, started));
    keel_place study = keel_place_named("the ensemble", NULL);
    keel_place_sign(&study, all->info.hash);
    keel_status status = keel_mpi_sync(all->mpi, &study, KEEL_OK);
    if (status != KEEL_OK)
        return keel_error_set(status, "%s: give every rank the same parameters, start and tables",
                              keel_error_message());
    if (!all->desc.table_count)
        return KEEL_OK;
    return keel_mpi_sync(all->mpi, place,
                         all->mpi->rank == 0 ? keel_ensemble_open_tables(all->ensemble) : KEEL_OK);
}

static keel_status run_all(keel_crew *all, const keel_ensemble_desc *desc)
{
    keel_status started = start(all, desc);
    keel_place place = keel_place_named("keel_mpi_ensemble_run()", NULL);
    keel_place_sign(&place, all->desc.runs);
    keel_place_sign(&place, all->desc.seed);
    keel_place_sign(&place, all->desc.result_size);
    keel_status status = agree(all, &place, started);
    if (status == KEEL_OK)
        status = all->mpi->rank == 0 ? deal_to_all(all) : relay(all);
    keel_failure failure;
    keel_failure_save(&failure, status);
    if (started == KEEL_OK)
        keel_crew_dismiss(all);
    keel_row_queue_release(&all->queue, &all->mpi->allocator);
    keel_status closed = keel_ensemble_close(all->ensemble);
    if (all->failure.status == KEEL_OK)
        keel_failure_save(&all->failure, closed);
    return status == KEEL_OK ? gather(all, &place) : keel_failure_raise(&failure);
}

keel_status keel_mpi_ensemble_run(keel_mpi *mpi, const keel_ensemble_desc *desc, void *results)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "run an ensemble"));
    keel_crew all = {.mpi = mpi,
                     .results = results,
                     .turn = PTHREAD_MUTEX_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER};
    mpi->activity = KEEL_ACTIVITY_OTHER;
    keel_status status = run_all(&all, desc);
    mpi->activity = KEEL_ACTIVITY_NONE;
    pthread_cond_destroy(&all.changed);
    pthread_mutex_destroy(&all.lock);
    pthread_mutex_destroy(&all.turn);
    return status;
}
