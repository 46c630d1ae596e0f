/* The workers of one rank, and how their requests reach the calling thread. */
#include "addons/mpi/workers.h"

#include <keel/jobs.h>
#include <signal.h>
#include <time.h>

enum {
    /* How often rank 0 polls for requests. Waiting inside MPI would take a core from the runs. */
    POLL_NANOSECONDS = 500000,
    NANOSECONDS = 1000000000
};

void keel_mpi_workers_sleep(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
}

void keel_mpi_workers_note_failure(keel_mpi_workers *workers, uint64_t run, keel_status status)
{
    pthread_mutex_lock(&workers->lock);
    if (run < workers->failed_run) {
        workers->failed_run = run;
        keel_failure_save(&workers->failure, status);
    }
    pthread_mutex_unlock(&workers->lock);
}

/* ---- The workers ---- */

static uint64_t request_run(keel_mpi_workers *workers, keel_mpi_worker_request request)
{
    pthread_mutex_lock(&workers->request_lock);
    pthread_mutex_lock(&workers->lock);
    workers->request = request;
    pthread_cond_broadcast(&workers->changed);
    while (workers->request.report != KEEL_WORKER_NONE)
        pthread_cond_wait(&workers->changed, &workers->lock);
    uint64_t run = workers->answer;
    pthread_mutex_unlock(&workers->lock);
    pthread_mutex_unlock(&workers->request_lock);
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

static keel_mpi_worker_request do_run(keel_mpi_workers *workers, uint64_t run)
{
    size_t size = workers->desc.result_size;
    row_sink sink = {.allocator = &workers->mpi->allocator};
    keel_status status =
        keel_ensemble_run_one(workers->ensemble, (size_t)run,
                              size ? workers->results + run * size : NULL, keep_rows, &sink);
    if (status == KEEL_OK)
        return (keel_mpi_worker_request){KEEL_WORKER_SUCCEEDED, run, sink.rows};
    keel_mpi_workers_note_failure(workers, run, status);
    keel_buffer_release(&sink.rows, sink.allocator);
    return (keel_mpi_worker_request){.report = KEEL_WORKER_FAILED};
}

/* A worker that is told to wait sleeps and asks again. If it held `request_lock` meanwhile, the
 * other workers of its rank could not report their runs. */
static void run_worker(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    keel_mpi_workers *workers = user;
    for (uint64_t run =
             request_run(workers, (keel_mpi_worker_request){.report = KEEL_WORKER_READY});
         run != KEEL_NO_RUN;) {
        if (run == KEEL_NOT_YET)
            keel_mpi_workers_sleep();
        run = request_run(workers, run == KEEL_NOT_YET
                                       ? (keel_mpi_worker_request){.report = KEEL_WORKER_WAITED}
                                       : do_run(workers, run));
    }
}

static void *run_workers(void *user)
{
    keel_mpi_workers *workers = user;
    keel_status status = keel_pool_for(workers->info.pool, keel_pool_threads(workers->info.pool), 1,
                                       run_worker, workers);
    if (status != KEEL_OK)
        keel_mpi_workers_note_failure(workers, 0, status);
    request_run(workers, (keel_mpi_worker_request){.report = KEEL_WORKER_LEAVING});
    return NULL;
}

/* ---- The calling thread ---- */

keel_mpi_worker_request keel_mpi_workers_receive(keel_mpi_workers *workers, keel_request_wait wait)
{
    pthread_mutex_lock(&workers->lock);
    if (wait == KEEL_WAIT_BRIEFLY && workers->request.report == KEEL_WORKER_NONE) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        pthread_cond_timedwait(&workers->changed, &workers->lock, &until);
    }
    while (wait == KEEL_WAIT_FOREVER && workers->request.report == KEEL_WORKER_NONE)
        pthread_cond_wait(&workers->changed, &workers->lock);
    keel_mpi_worker_request request = workers->request;
    workers->request.rows = (keel_buffer){0};
    pthread_mutex_unlock(&workers->lock);
    return request;
}

void keel_mpi_workers_answer(keel_mpi_workers *workers, uint64_t run)
{
    pthread_mutex_lock(&workers->lock);
    workers->answer = run;
    workers->request.report = KEEL_WORKER_NONE;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
}

void keel_mpi_workers_stop(keel_mpi_workers *workers)
{
    for (keel_mpi_worker_request request = {.report = KEEL_WORKER_NONE};
         request.report != KEEL_WORKER_LEAVING; keel_mpi_workers_answer(workers, KEEL_NO_RUN)) {
        request = keel_mpi_workers_receive(workers, KEEL_WAIT_FOREVER);
        keel_buffer_release(&request.rows, &workers->mpi->allocator);
    }
    pthread_join(workers->extra_thread, NULL);
}

/* The new thread does runs like the pool's workers, so it gets their stack size and signal mask. It
 * inherits the mask at creation, so it never receives one of the host's signals. */
bool keel_mpi_workers_start(keel_mpi_workers *workers)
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
        pthread_attr_setstacksize(&attributes, keel_pool_stack_size(workers->info.pool)) == 0 &&
        pthread_create(&workers->extra_thread, &attributes, run_workers, workers) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
