/* The lanes of one rank, and how their questions reach the calling thread. */
#include "addons/mpi/crew.h"

#include <keel/jobs.h>
#include <signal.h>
#include <time.h>

enum {
    /* How often rank 0 looks for questions. Waiting inside MPI would take a core from the runs. */
    POLL_NANOSECONDS = 500000,
    NANOSECONDS = 1000000000
};

void keel_crew_doze(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
}

void keel_crew_note_failure(keel_crew *all, uint64_t run, keel_status status)
{
    pthread_mutex_lock(&all->lock);
    if (run < all->failed_run) {
        all->failed_run = run;
        keel_failure_save(&all->failure, status);
    }
    pthread_mutex_unlock(&all->lock);
}

/* ---- The lanes ---- */

static uint64_t ask(keel_crew *all, keel_crew_question asked)
{
    pthread_mutex_lock(&all->turn);
    pthread_mutex_lock(&all->lock);
    all->asked = asked;
    pthread_cond_broadcast(&all->changed);
    while (all->asked.report != KEEL_LANE_NONE)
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

static keel_crew_question do_run(keel_crew *all, uint64_t run)
{
    size_t size = all->desc.result_size;
    row_sink sink = {.allocator = &all->mpi->allocator};
    keel_status status = keel_ensemble_run_one(
        all->ensemble, (size_t)run, size ? all->results + run * size : NULL, keep_rows, &sink);
    if (status == KEEL_OK)
        return (keel_crew_question){KEEL_LANE_SUCCEEDED, run, sink.rows};
    keel_crew_note_failure(all, run, status);
    keel_buffer_release(&sink.rows, sink.allocator);
    return (keel_crew_question){.report = KEEL_LANE_FAILED};
}

/* A lane that must wait asks again, as holding its turn would keep its rank's others from
 * reporting. */
static void run_lane(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    keel_crew *all = user;
    for (uint64_t run = ask(all, (keel_crew_question){.report = KEEL_LANE_READY});
         run != KEEL_NO_RUN;) {
        if (run == KEEL_NOT_YET)
            keel_crew_doze();
        run = ask(all, run == KEEL_NOT_YET ? (keel_crew_question){.report = KEEL_LANE_WAITED}
                                           : do_run(all, run));
    }
}

static void *run_lanes(void *user)
{
    keel_crew *all = user;
    keel_status status =
        keel_pool_for(all->info.pool, keel_pool_threads(all->info.pool), 1, run_lane, all);
    if (status != KEEL_OK)
        keel_crew_note_failure(all, 0, status);
    ask(all, (keel_crew_question){.report = KEEL_LANE_LEAVING});
    return NULL;
}

/* ---- The calling thread ---- */

keel_crew_question keel_crew_hear(keel_crew *all, keel_crew_patience how)
{
    pthread_mutex_lock(&all->lock);
    if (how == KEEL_HEAR_BRIEFLY && all->asked.report == KEEL_LANE_NONE) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        pthread_cond_timedwait(&all->changed, &all->lock, &until);
    }
    while (how == KEEL_HEAR_WAITING && all->asked.report == KEEL_LANE_NONE)
        pthread_cond_wait(&all->changed, &all->lock);
    keel_crew_question asked = all->asked;
    all->asked.rows = (keel_buffer){0};
    pthread_mutex_unlock(&all->lock);
    return asked;
}

void keel_crew_answer(keel_crew *all, uint64_t run)
{
    pthread_mutex_lock(&all->lock);
    all->answer = run;
    all->asked.report = KEEL_LANE_NONE;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

void keel_crew_dismiss(keel_crew *all)
{
    for (keel_crew_question asked = {.report = KEEL_LANE_NONE}; asked.report != KEEL_LANE_LEAVING;
         keel_crew_answer(all, KEEL_NO_RUN)) {
        asked = keel_crew_hear(all, KEEL_HEAR_WAITING);
        keel_buffer_release(&asked.rows, &all->mpi->allocator);
    }
    pthread_join(all->stand_in, NULL);
}

/* The stand-in does runs as a worker does, so it gets a worker's stack and signal mask. It inherits
 * the mask, and so is never open to the host's signals. */
bool keel_crew_start(keel_crew *all)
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
        pthread_attr_setstacksize(&attributes, keel_pool_stack_size(all->info.pool)) == 0 &&
        pthread_create(&all->stand_in, &attributes, run_lanes, all) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
