/* Ensembles over ranks. Each thread of each pool is a lane, which asks for a run whenever it is
 * free, and rank 0 deals the numbers in order. So when a run fails, all earlier ones will end.
 *
 * The calling thread only carries the questions, so that no rank waits for another's run to end. A
 * thread of our own takes its place in the pool. */
#include "addons/mpi/rows.h"
#include "addons/mpi/sync.h"
#include "addons/mpi/transfer.h"

#include <keel/jobs.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define NO_RUN UINT64_MAX
#define NOT_YET (UINT64_MAX - 1) /* Too many rows wait on rank 0. */

enum {
    /* How often rank 0 looks for questions. Waiting inside MPI would take a core from the runs. */
    POLL_NANOSECONDS = 500000,
    NANOSECONDS = 1000000000
};

/* What a lane says as it asks, or a rank once all its lanes have ended. */
typedef enum report {
    REPORT_NONE,
    REPORT_READY,
    REPORT_WAITED,
    REPORT_SUCCEEDED,
    REPORT_FAILED,
    REPORT_LEAVING
} report;

typedef struct question {
    report report;
    uint64_t run;     /* That has ended. */
    keel_buffer rows; /* Of that run. They belong to whoever hears the question. */
} question;

typedef struct crew {
    keel_mpi *mpi;
    keel_ensemble_desc desc;
    keel_ensemble *ensemble;
    keel_ensemble_facts facts;
    unsigned char *results;
    pthread_t stand_in;

    /* Rank 0's calling thread alone. */
    size_t lanes, dealt, finished;
    bool closed;
    keel_row_queue queue;

    pthread_mutex_t turn; /* Held by the lane that is asking. */
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    question asked;
    uint64_t answer;
    uint64_t failed_run; /* This rank's lowest, or the number of runs. */
    keel_failure failure;
} crew;

static void doze(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
}

static void note_failure(crew *all, uint64_t run, keel_status status)
{
    pthread_mutex_lock(&all->lock);
    if (run < all->failed_run) {
        all->failed_run = run;
        keel_failure_save(&all->failure, status);
    }
    pthread_mutex_unlock(&all->lock);
}

/* ---- The lanes ---- */

static uint64_t ask(crew *all, question asked)
{
    pthread_mutex_lock(&all->turn);
    pthread_mutex_lock(&all->lock);
    all->asked = asked;
    pthread_cond_broadcast(&all->changed);
    while (all->asked.report != REPORT_NONE)
        pthread_cond_wait(&all->changed, &all->lock);
    uint64_t run = all->answer;
    pthread_mutex_unlock(&all->lock);
    pthread_mutex_unlock(&all->turn);
    return run;
}

typedef struct row_sink {
    const keel_allocator *allocator;
    keel_buffer rows;
} row_sink;

static keel_status keep_rows(void *user, const void *bytes, size_t size)
{
    row_sink *sink = user;
    return keel_buffer_append(&sink->rows, sink->allocator, bytes, size);
}

static question do_run(crew *all, uint64_t run)
{
    size_t size = all->desc.result_size;
    row_sink sink = {.allocator = &all->mpi->allocator};
    keel_status status = keel_ensemble_run_one(
        all->ensemble, (size_t)run, size ? all->results + run * size : NULL, keep_rows, &sink);
    if (status == KEEL_OK)
        return (question){REPORT_SUCCEEDED, run, sink.rows};
    note_failure(all, run, status);
    keel_buffer_release(&sink.rows, sink.allocator);
    return (question){.report = REPORT_FAILED};
}

/* A lane that must wait asks again, as holding its turn would keep its rank's others from
 * reporting. */
static void run_lane(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    crew *all = user;
    for (uint64_t run = ask(all, (question){.report = REPORT_READY}); run != NO_RUN;) {
        if (run == NOT_YET)
            doze();
        run = ask(all, run == NOT_YET ? (question){.report = REPORT_WAITED} : do_run(all, run));
    }
}

static void *run_lanes(void *user)
{
    crew *all = user;
    keel_status status =
        keel_pool_for(all->facts.pool, keel_pool_threads(all->facts.pool), 1, run_lane, all);
    if (status != KEEL_OK)
        note_failure(all, 0, status);
    ask(all, (question){.report = REPORT_LEAVING});
    return NULL;
}

/* ---- The calling thread ---- */

typedef enum patience {
    HEAR_AT_ONCE,
    HEAR_BRIEFLY,
    HEAR_WAITING
} patience;

/* A lane's question. Unless it waits, that may be REPORT_NONE. */
static question hear(crew *all, patience how)
{
    pthread_mutex_lock(&all->lock);
    if (how == HEAR_BRIEFLY && all->asked.report == REPORT_NONE) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        pthread_cond_timedwait(&all->changed, &all->lock, &until);
    }
    while (how == HEAR_WAITING && all->asked.report == REPORT_NONE)
        pthread_cond_wait(&all->changed, &all->lock);
    question asked = all->asked;
    all->asked.rows = (keel_buffer){0};
    pthread_mutex_unlock(&all->lock);
    return asked;
}

static void answer(crew *all, uint64_t run)
{
    pthread_mutex_lock(&all->lock);
    all->answer = run;
    all->asked.report = REPORT_NONE;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

/* Refuses all further questions, until the lanes have ended. */
static void dismiss(crew *all)
{
    for (question asked = {REPORT_NONE}; asked.report != REPORT_LEAVING; answer(all, NO_RUN)) {
        asked = hear(all, HEAR_WAITING);
        keel_buffer_release(&asked.rows, &all->mpi->allocator);
    }
    pthread_join(all->stand_in, NULL);
}

static void close_at(crew *all, uint64_t run, keel_status status)
{
    all->closed = true;
    note_failure(all, run, status);
}

static void end_run(crew *all, question *asked)
{
    all->closed |= asked->report == REPORT_FAILED;
    keel_status status = asked->rows.size
                             ? keel_row_queue_deliver(&all->queue, &all->mpi->allocator,
                                                      all->ensemble, (size_t)asked->run, &asked->rows)
                             : KEEL_OK;
    if (status != KEEL_OK)
        close_at(all, all->queue.written, status);
    size_t runs = all->facts.count;
    if (all->desc.progress && !all->desc.progress(all->desc.user, ++all->finished, runs) &&
        all->dealt < runs)
        close_at(all, all->dealt,
                 keel_error_set(KEEL_ERROR_SYSTEM, "the ensemble was stopped after %zu of %zu runs",
                                all->dealt, runs));
}

static uint64_t deal(crew *all, question *asked)
{
    all->lanes += asked->report == REPORT_READY;
    if (asked->report == REPORT_SUCCEEDED || asked->report == REPORT_FAILED)
        end_run(all, asked);
    if (all->closed || all->dealt == all->facts.count)
        return NO_RUN;
    if (all->queue.waiting_bytes > KEEL_MAX_WAITING_ROWS && all->queue.waiting_runs > all->lanes)
        return NOT_YET;
    if (!all->desc.table_count ||
        keel_row_queue_extend(&all->queue, &all->mpi->allocator) == KEEL_OK)
        return all->dealt++;
    close_at(all, all->dealt, KEEL_ERROR_MEMORY);
    return NO_RUN;
}

/* A question travels as these words, which its rows follow. */
enum {
    WORD_REPORT,
    WORD_RUN,
    WORD_SIZE,
    WORDS
};

static keel_status answer_rank(crew *all, int rank, int *present)
{
    MPI_Comm communicator = all->mpi->communicator;
    uint64_t words[WORDS], run = NO_RUN;
    KEEL_TRY(keel_mpi_called(MPI_Recv(words, WORDS, MPI_UINT64_T, rank, KEEL_TAG_REPORT,
                                      communicator, MPI_STATUS_IGNORE)));
    question asked = {.report = (report)words[WORD_REPORT], .run = words[WORD_RUN]};
    if (words[WORD_SIZE]) {
        keel_status status = keel_mpi_receive_rows(all->mpi, rank, words[WORD_SIZE], &asked.rows);
        if (status != KEEL_OK) {
            keel_buffer_release(&asked.rows, &all->mpi->allocator);
            return status;
        }
        if (!asked.rows.size)
            close_at(all, asked.run, KEEL_ERROR_MEMORY);
    }
    if (asked.report == REPORT_LEAVING)
        --*present;
    else
        run = deal(all, &asked);
    return keel_mpi_called(MPI_Send(&run, 1, MPI_UINT64_T, rank, KEEL_TAG_RUN, communicator));
}

/* Answers the questions that have come from other ranks, and counts those that leave. It takes no
 * more than there are ranks, so that lanes that keep asking cannot shut rank 0's own out. */
static keel_status deal_to_others(crew *all, int *present, bool *is_idle)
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

/* This and relay() return with the lanes' REPORT_LEAVING still to be answered. */
static keel_status deal_to_all(crew *all)
{
    for (int present = all->mpi->ranks - 1;;) {
        bool is_idle = true;
        KEEL_TRY(deal_to_others(all, &present, &is_idle));
        question asked = hear(all, !present ? HEAR_WAITING : is_idle ? HEAR_BRIEFLY : HEAR_AT_ONCE);
        if (asked.report == REPORT_LEAVING && !present)
            return KEEL_OK;
        if (asked.report == REPORT_LEAVING && is_idle)
            doze();
        else if (asked.report != REPORT_LEAVING && asked.report != REPORT_NONE)
            answer(all, deal(all, &asked));
    }
}

static keel_status forward(keel_mpi *mpi, const question *asked, uint64_t *run)
{
    const uint64_t words[WORDS] = {asked->report, asked->run, asked->rows.size};
    KEEL_TRY(keel_mpi_called(
        MPI_Send(words, WORDS, MPI_UINT64_T, 0, KEEL_TAG_REPORT, mpi->communicator)));
    KEEL_TRY(asked->rows.size ? keel_mpi_send_rows(mpi, &asked->rows) : KEEL_OK);
    return keel_mpi_called(
        MPI_Recv(run, 1, MPI_UINT64_T, 0, KEEL_TAG_RUN, mpi->communicator, MPI_STATUS_IGNORE));
}

static keel_status relay(crew *all)
{
    for (;;) {
        question asked = hear(all, HEAR_WAITING);
        uint64_t run = NO_RUN;
        keel_status status = forward(all->mpi, &asked, &run);
        keel_buffer_release(&asked.rows, &all->mpi->allocator);
        if (status != KEEL_OK || asked.report == REPORT_LEAVING)
            return status;
        answer(all, run);
    }
}

static keel_status open_ensemble(crew *all, const keel_ensemble_desc *desc)
{
    all->ensemble = keel_ensemble_open(desc, &all->facts);
    if (!all->ensemble)
        return keel_error_status();
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_ensemble_desc, progress, &all->desc, desc));
    size_t runs = all->facts.count, size = all->desc.result_size;
    if (runs > INT64_MAX)
        return keel_error_set(KEEL_ERROR_LIMIT, "an ensemble over ranks has fewer than 2^63 runs");
    if (runs && size && (!all->results || runs > SIZE_MAX / size))
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "the ensemble needs room for %zu results of %zu bytes", runs, size);
    all->failed_run = runs;
    return KEEL_OK;
}

static void clear_results(const crew *all, size_t first)
{
    size_t size = all->desc.result_size;
    if (size && first < all->facts.count)
        memset(all->results + first * size, 0, (all->facts.count - first) * size);
}

/* The stand-in does runs as a worker does, so it gets a worker's stack and signal mask. It inherits
 * the mask, and so is never open to the host's signals. */
static bool start_stand_in(crew *all)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started =
        pthread_attr_setstacksize(&attributes, keel_pool_stack_size(all->facts.pool)) == 0 &&
        pthread_create(&all->stand_in, &attributes, run_lanes, all) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static keel_status start(crew *all, const keel_ensemble_desc *desc)
{
    KEEL_TRY(open_ensemble(all, desc));
    clear_results(all, 0);
    KEEL_TRY(keel_pool_start(all->facts.pool));
    if (!start_stand_in(all))
        return keel_error_set(KEEL_ERROR_THREAD, "cannot start a thread for the ensemble");
    return KEEL_OK;
}

/* Each result is zeros on all ranks but the one that made it. */
static keel_status gather(crew *all, const keel_place *place)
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
static keel_status agree(crew *all, const keel_place *place, keel_status started)
{
    KEEL_TRY(keel_mpi_sync(all->mpi, place, started));
    keel_place study = keel_place_named("the ensemble", NULL);
    keel_place_sign(&study, all->facts.hash);
    keel_status status = keel_mpi_sync(all->mpi, &study, KEEL_OK);
    if (status != KEEL_OK)
        return keel_error_set(status, "%s: give every rank the same parameters, start and tables",
                              keel_error_message());
    if (!all->desc.table_count)
        return KEEL_OK;
    return keel_mpi_sync(all->mpi, place,
                         all->mpi->rank == 0 ? keel_ensemble_open_tables(all->ensemble) : KEEL_OK);
}

static keel_status run_all(crew *all, const keel_ensemble_desc *desc)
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
        dismiss(all);
    keel_row_queue_release(&all->queue, &all->mpi->allocator);
    keel_status closed = keel_ensemble_close(all->ensemble);
    if (all->failure.status == KEEL_OK)
        keel_failure_save(&all->failure, closed);
    return status == KEEL_OK ? gather(all, &place) : keel_failure_raise(&failure);
}

keel_status keel_mpi_ensemble_run(keel_mpi *mpi, const keel_ensemble_desc *desc, void *results)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "run an ensemble"));
    crew all = {.mpi = mpi,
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
