/* Running an ensemble on the threads of one pool. Runs start in the order of their numbers, so when
 * one fails, every earlier one has started and will end: the first failure never depends on
 * timing. */
#include "base/error.h"
#include "scheduler/loop/ensemble.h"

#include <pthread.h>
#include <string.h>

/* The rows of a run that has started, until they are written. */
typedef struct run_rows {
    struct run_rows *next;
    const keel_allocator *allocator;
    keel_bytes rows;
    bool ended;
} run_rows;

typedef struct ensemble_job {
    keel_ensemble *ensemble;
    size_t first, count, threads;
    unsigned char *results;

    pthread_mutex_t lock; /* Guards the rest, the tables and the progress callback. */
    size_t started, finished;
    /* The place of the first run that failed or was cancelled, or `count`. No run starts from there
     * on. */
    size_t stop_at;
    keel_error failure;

    run_rows *oldest, *newest; /* In run order, from place `written` on. */
    size_t written;
    size_t waiting_runs, waiting_bytes; /* Of the runs that have ended and are not written yet. */
    /* Too many rows are waiting to be written. Threads then start no run and leave the loop, which
     * frees them to help the runs under way. */
    bool paused;
} ensemble_job;

static void fail_from(ensemble_job *job, size_t place)
{
    if (place < job->stop_at) {
        keel_error_save(&job->failure);
        job->stop_at = place;
    }
}

static keel_status collect_rows(void *user, const void *bytes, size_t size)
{
    run_rows *own = user;
    if (!KEEL_ARRAY_RESERVE(own->allocator, &own->rows, own->rows.count + size))
        return KEEL_ERROR_MEMORY;
    memcpy(own->rows.items + own->rows.count, bytes, size);
    own->rows.count += size;
    return KEEL_OK;
}

static run_rows *add_run_rows(ensemble_job *job)
{
    run_rows *own = KEEL_NEW(&job->ensemble->allocator, run_rows, 1);
    if (own) {
        own->allocator = &job->ensemble->allocator;
        *(job->oldest ? &job->newest->next : &job->oldest) = own;
        job->newest = own;
    }
    return own;
}

/* Marks a run as ended, and writes the rows of each ended run that has no unfinished run before
 * it. */
static void end_run_rows(ensemble_job *job, run_rows *own)
{
    own->ended = true;
    job->waiting_runs++;
    job->waiting_bytes += sizeof *own + own->rows.capacity;
    for (; job->oldest && job->oldest->ended; job->written++) {
        run_rows *due = job->oldest;
        if (job->written < job->stop_at &&
            keel_ensemble_append(job->ensemble, job->first + job->written, due->rows.items,
                                 due->rows.count) != KEEL_OK)
            fail_from(job, job->written);
        job->oldest = due->next;
        job->waiting_runs--;
        job->waiting_bytes -= sizeof *due + due->rows.capacity;
        KEEL_ARRAY_RELEASE(due->allocator, &due->rows);
        KEEL_FREE(due->allocator, run_rows, due, 1);
    }
    job->paused |= job->waiting_bytes > KEEL_MAX_WAITING_ROWS && job->waiting_runs > job->threads;
}

static void show_progress(ensemble_job *job)
{
    const keel_ensemble_desc *desc = &job->ensemble->desc;
    job->finished++;
    if (desc->progress && !desc->progress(desc->user, job->finished, job->count) &&
        job->started < job->stop_at) {
        keel_error_set(KEEL_ERROR_SYSTEM, "the ensemble was stopped after %zu of %zu runs",
                       job->started, job->count);
        fail_from(job, job->started);
    }
}

/* The caller holds the lock, which is released during the run. */
static void do_next_run(ensemble_job *job)
{
    const keel_ensemble_desc *desc = &job->ensemble->desc;
    size_t place = job->started++;
    run_rows *own = desc->table_count ? add_run_rows(job) : NULL;
    if (desc->table_count && !own) {
        keel_ensemble_name_run(job->ensemble, job->first + place, KEEL_ERROR_MEMORY);
        fail_from(job, place);
        return;
    }
    void *result = desc->result_size ? job->results + place * desc->result_size : NULL;
    pthread_mutex_unlock(&job->lock);
    keel_status status =
        keel_ensemble_run_one(job->ensemble, job->first + place, result, collect_rows, own);
    pthread_mutex_lock(&job->lock);
    if (status != KEEL_OK)
        fail_from(job, place);
    if (own)
        end_run_rows(job, own);
    show_progress(job);
}

static void work(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    ensemble_job *job = user;
    pthread_mutex_lock(&job->lock);
    while (job->started < job->stop_at && !job->paused)
        do_next_run(job);
    pthread_mutex_unlock(&job->lock);
}

static keel_status check_part(const ensemble_job *job)
{
    size_t runs = job->ensemble->count, size = job->ensemble->desc.result_size;
    if (job->first > runs || job->count > runs - job->first)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "%zu runs from number %zu are not among the ensemble's %zu", job->count,
                         job->first, runs);
    if (size && job->count && (!job->results || job->count > SIZE_MAX / size))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the ensemble needs room for %zu results of %zu bytes", job->count, size);
    return KEEL_OK;
}

static void run_all(ensemble_job *job)
{
    keel_pool *pool = job->ensemble->world.pool;
    job->threads = keel_pool_threads(pool);
    job->stop_at = job->count;
    job->failure.status = keel_ensemble_open_tables(job->ensemble);
    if (job->failure.status != KEEL_OK) {
        keel_error_save(&job->failure);
        job->stop_at = 0;
    }
    for (; job->started < job->stop_at; job->paused = false) {
        size_t left = job->stop_at - job->started;
        if (keel_pool_for(pool, job->threads < left ? job->threads : left, 1, work, job) != KEEL_OK)
            fail_from(job, job->started);
    }
    size_t size = job->ensemble->desc.result_size;
    if (size && job->stop_at < job->count)
        memset(job->results + job->stop_at * size, 0, (job->count - job->stop_at) * size);
}

keel_status keel_ensemble_run_part(const keel_ensemble_desc *desc, size_t first, size_t count,
                                   void *results, size_t *completed)
{
    if (completed)
        *completed = 0;
    ensemble_job job = {.ensemble = keel_ensemble_open(desc, NULL),
                        .first = first,
                        .count = count,
                        .results = results,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!job.ensemble)
        return keel_error_status();
    if (check_part(&job) == KEEL_OK)
        run_all(&job);
    else
        keel_error_save(&job.failure);
    keel_status closed = keel_ensemble_close(job.ensemble);
    pthread_mutex_destroy(&job.lock);
    if (completed)
        *completed = job.stop_at;
    return job.failure.status != KEEL_OK ? keel_error_raise(&job.failure) : closed;
}

keel_status keel_ensemble_run(const keel_ensemble_desc *desc, void *results)
{
    return keel_ensemble_run_part(desc, 0, keel_ensemble_count(desc), results, NULL);
}
