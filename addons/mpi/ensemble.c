/* Ensembles over ranks. Each thread of each pool is a lane, which asks for a run whenever it is
 * free, and rank 0 deals the numbers in order. So when a run fails, all earlier ones will end.
 *
 * The calling thread only carries the questions, so that no rank waits for another's run to end. A
 * thread of our own takes its place in the pool. */
#include "addons/mpi/sync.h"
#include "addons/mpi/transfer.h"

#include <keel/jobs.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define NO_RUN UINT64_MAX

enum {
    /* How often rank 0 looks for questions. Waiting inside MPI would take a core from the runs. */
    POLL_NANOSECONDS = 500000,
    NANOSECONDS = 1000000000
};

/* What a lane says as it asks, or a rank once all its lanes have ended. */
typedef enum report {
    REPORT_NONE,
    REPORT_READY,
    REPORT_SUCCEEDED,
    REPORT_FAILED,
    REPORT_LEAVING
} report;

typedef struct crew {
    keel_mpi *mpi;
    keel_ensemble_desc desc; /* With `world` below, and no `progress`. */
    keel_world_desc world;
    keel_pool *own_pool;
    unsigned char *results;
    pthread_t stand_in;

    /* Rank 0's calling thread alone. */
    bool (*progress)(void *user, size_t finished, size_t total);
    size_t dealt, finished;
    bool closed;

    pthread_mutex_t turn; /* Held by the lane that is asking. */
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    report question;
    uint64_t answer;
    uint64_t failed_run; /* This rank's lowest, or the number of runs. */
    keel_failure failure;
} crew;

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

static uint64_t ask(crew *all, report question)
{
    pthread_mutex_lock(&all->turn);
    pthread_mutex_lock(&all->lock);
    all->question = question;
    pthread_cond_broadcast(&all->changed);
    while (all->question != REPORT_NONE)
        pthread_cond_wait(&all->changed, &all->lock);
    uint64_t run = all->answer;
    pthread_mutex_unlock(&all->lock);
    pthread_mutex_unlock(&all->turn);
    return run;
}

static void run_lane(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    crew *all = user;
    size_t size = all->desc.result_size;
    for (uint64_t run = ask(all, REPORT_READY); run != NO_RUN;) {
        keel_status status = keel_ensemble_run_part(&all->desc, (size_t)run, 1,
                                                    size ? all->results + run * size : NULL, NULL);
        if (status != KEEL_OK)
            note_failure(all, run, status);
        run = ask(all, status == KEEL_OK ? REPORT_SUCCEEDED : REPORT_FAILED);
    }
}

static void *run_lanes(void *user)
{
    crew *all = user;
    keel_status status =
        keel_pool_for(all->world.pool, keel_pool_threads(all->world.pool), 1, run_lane, all);
    if (status != KEEL_OK)
        note_failure(all, 0, status);
    ask(all, REPORT_LEAVING);
    return NULL;
}

/* ---- The calling thread ---- */

/* A lane's question. With `briefly`, it may be REPORT_NONE. */
static report hear(crew *all, bool briefly)
{
    pthread_mutex_lock(&all->lock);
    if (briefly && all->question == REPORT_NONE) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        pthread_cond_timedwait(&all->changed, &all->lock, &until);
    }
    while (!briefly && all->question == REPORT_NONE)
        pthread_cond_wait(&all->changed, &all->lock);
    report question = all->question;
    pthread_mutex_unlock(&all->lock);
    return question;
}

static void answer(crew *all, uint64_t run)
{
    pthread_mutex_lock(&all->lock);
    all->answer = run;
    all->question = REPORT_NONE;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

/* Refuses all further questions, until the lanes have ended. */
static void dismiss(crew *all)
{
    for (report question = REPORT_NONE; question != REPORT_LEAVING; answer(all, NO_RUN))
        question = hear(all, false);
    pthread_join(all->stand_in, NULL);
}

static uint64_t deal(crew *all, report question)
{
    size_t runs = all->desc.runs;
    all->closed |= question == REPORT_FAILED;
    if (question != REPORT_READY && all->progress &&
        !all->progress(all->desc.user, ++all->finished, runs)) {
        all->closed = true;
        if (all->dealt < runs)
            note_failure(all, all->dealt,
                         keel_error_set(KEEL_ERROR_SYSTEM,
                                        "the ensemble was stopped after %zu of %zu runs",
                                        all->dealt, runs));
    }
    return all->closed || all->dealt == runs ? NO_RUN : all->dealt++;
}

/* Answers the questions that have come from other ranks, and counts those that leave. */
static keel_status deal_to_others(crew *all, int *present)
{
    MPI_Comm communicator = all->mpi->communicator;
    /* A probe that finds nothing may be the one that takes a message in, so it takes two misses. */
    for (int misses = 0; *present && misses < 2;) {
        int found, question;
        MPI_Status from;
        KEEL_TRY(keel_mpi_called(
            MPI_Iprobe(MPI_ANY_SOURCE, KEEL_TAG_REPORT, communicator, &found, &from)));
        if (!found) {
            misses++;
            continue;
        }
        KEEL_TRY(keel_mpi_called(MPI_Recv(&question, 1, MPI_INT, from.MPI_SOURCE, KEEL_TAG_REPORT,
                                          communicator, MPI_STATUS_IGNORE)));
        *present -= question == REPORT_LEAVING;
        uint64_t run = question == REPORT_LEAVING ? NO_RUN : deal(all, (report)question);
        KEEL_TRY(keel_mpi_called(
            MPI_Send(&run, 1, MPI_UINT64_T, from.MPI_SOURCE, KEEL_TAG_RUN, communicator)));
    }
    return KEEL_OK;
}

/* This and relay() return with the lanes' REPORT_LEAVING still to be answered. */
static keel_status deal_to_all(crew *all)
{
    for (int present = all->mpi->ranks - 1;;) {
        KEEL_TRY(deal_to_others(all, &present));
        report question = hear(all, present > 0);
        if (question == REPORT_LEAVING && !present)
            return KEEL_OK;
        if (question == REPORT_LEAVING)
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
        else if (question != REPORT_NONE)
            answer(all, deal(all, question));
    }
}

static keel_status relay(crew *all)
{
    for (;;) {
        int question = (int)hear(all, false);
        uint64_t run;
        KEEL_TRY(keel_mpi_called(MPI_Sendrecv(&question, 1, MPI_INT, 0, KEEL_TAG_REPORT, &run, 1,
                                              MPI_UINT64_T, 0, KEEL_TAG_RUN, all->mpi->communicator,
                                              MPI_STATUS_IGNORE)));
        if (question == REPORT_LEAVING)
            return KEEL_OK;
        answer(all, run);
    }
}

static keel_status read_desc(crew *all, const keel_ensemble_desc *desc)
{
    KEEL_TRY(keel_ensemble_run_part(desc, 0, 0, NULL, NULL));
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_ensemble_desc, progress, &all->desc, desc));
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_world_desc, auto_group, &all->world, all->desc.world));
    size_t runs = all->desc.runs, size = all->desc.result_size;
    if (runs > INT64_MAX)
        return keel_error_set(KEEL_ERROR_LIMIT, "an ensemble over ranks has fewer than 2^63 runs");
    if (runs && size && (!all->results || runs > SIZE_MAX / size))
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "the ensemble needs room for %zu results of %zu bytes", runs, size);
    all->desc.struct_size = sizeof all->desc;
    all->world.struct_size = sizeof all->world;
    all->desc.world = &all->world;
    all->progress = all->desc.progress;
    all->desc.progress = NULL;
    all->failed_run = runs;
    return KEEL_OK;
}

static void clear_results(const crew *all, size_t first)
{
    size_t size = all->desc.result_size;
    if (size && first < all->desc.runs)
        memset(all->results + first * size, 0, (all->desc.runs - first) * size);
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
        pthread_attr_setstacksize(&attributes, keel_pool_stack_size(all->world.pool)) == 0 &&
        pthread_create(&all->stand_in, &attributes, run_lanes, all) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static keel_status start(crew *all, const keel_ensemble_desc *desc)
{
    KEEL_TRY(read_desc(all, desc));
    clear_results(all, 0);
    if (!all->world.pool) {
        all->world.pool = all->own_pool = keel_pool_create(
            &(keel_pool_desc){.threads = all->world.threads, .allocator = all->world.allocator});
        all->world.threads = 0;
        if (!all->own_pool)
            return keel_error_status();
    }
    KEEL_TRY(keel_pool_start(all->world.pool));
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

static keel_status run_all(crew *all, const keel_ensemble_desc *desc)
{
    keel_status started = start(all, desc);
    keel_place place = keel_place_named("keel_mpi_ensemble_run()", NULL);
    keel_place_sign(&place, all->desc.runs);
    keel_place_sign(&place, all->desc.seed);
    keel_place_sign(&place, all->desc.result_size);
    keel_status status = keel_mpi_sync(all->mpi, &place, started);
    if (status == KEEL_OK)
        status = all->mpi->rank == 0 ? deal_to_all(all) : relay(all);
    if (started == KEEL_OK)
        dismiss(all);
    return status == KEEL_OK ? gather(all, &place) : status;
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
    keel_pool_destroy(all.own_pool);
    pthread_cond_destroy(&all.changed);
    pthread_mutex_destroy(&all.lock);
    pthread_mutex_destroy(&all.turn);
    return status;
}
