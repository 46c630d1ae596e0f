/* Running an ensemble on the threads of one pool. Runs start in the order of their numbers, so when
 * one fails, every earlier one has started and will end: the first failure never depends on
 * timing. */
#include "base/error.h"
#include "scheduler/loop/ensemble.h"

#include <pthread.h>
#include <string.h>

/* The rows of a run that has started, until they are written. */
typedef struct parcel {
    struct parcel *next;
    const keel_allocator *allocator;
    keel_bytes rows;
    bool ended;
} parcel;

typedef struct dealer {
    keel_ensemble *ensemble;
    size_t first, count, threads;
    unsigned char *results;

    pthread_mutex_t lock; /* Guards the rest, the tables and the progress callback. */
    size_t started, finished;
    /* The place of the first run that failed or was cancelled, or `count`. No run starts from there
     * on. */
    size_t whole;
    keel_error failure;

    parcel *oldest, *newest; /* In run order, from place `written` on. */
    size_t written;
    size_t waiting_runs, waiting_bytes; /* Of the runs that have ended and are not written yet. */
    /* Too many rows are waiting to be written. Threads then start no run and leave the loop, which
     * frees them to help the runs under way. */
    bool paused;
} dealer;

static void fail_from(dealer *all, size_t place)
{
    if (place < all->whole) {
        keel_error_save(&all->failure);
        all->whole = place;
    }
}

static keel_status pack(void *user, const void *bytes, size_t size)
{
    parcel *own = user;
    if (!KEEL_ARRAY_RESERVE(own->allocator, &own->rows, own->rows.count + size))
        return KEEL_ERROR_MEMORY;
    memcpy(own->rows.items + own->rows.count, bytes, size);
    own->rows.count += size;
    return KEEL_OK;
}

static parcel *add_parcel(dealer *all)
{
    parcel *own = KEEL_NEW(&all->ensemble->allocator, parcel, 1);
    if (own) {
        own->allocator = &all->ensemble->allocator;
        *(all->oldest ? &all->newest->next : &all->oldest) = own;
        all->newest = own;
    }
    return own;
}

/* Marks a run as ended, and writes the rows of each ended run that has no unfinished run before
 * it. */
static void deliver(dealer *all, parcel *own)
{
    own->ended = true;
    all->waiting_runs++;
    all->waiting_bytes += sizeof *own + own->rows.capacity;
    for (; all->oldest && all->oldest->ended; all->written++) {
        parcel *due = all->oldest;
        if (all->written < all->whole &&
            keel_ensemble_append(all->ensemble, all->first + all->written, due->rows.items,
                                 due->rows.count) != KEEL_OK)
            fail_from(all, all->written);
        all->oldest = due->next;
        all->waiting_runs--;
        all->waiting_bytes -= sizeof *due + due->rows.capacity;
        KEEL_ARRAY_RELEASE(due->allocator, &due->rows);
        KEEL_FREE(due->allocator, parcel, due, 1);
    }
    all->paused |= all->waiting_bytes > KEEL_MAX_WAITING_ROWS && all->waiting_runs > all->threads;
}

static void show_progress(dealer *all)
{
    const keel_ensemble_desc *desc = &all->ensemble->desc;
    all->finished++;
    if (desc->progress && !desc->progress(desc->user, all->finished, all->count) &&
        all->started < all->whole) {
        keel_error_set(KEEL_ERROR_SYSTEM, "the ensemble was stopped after %zu of %zu runs",
                       all->started, all->count);
        fail_from(all, all->started);
    }
}

/* The caller holds the lock, which is released during the run. */
static void do_next_run(dealer *all)
{
    const keel_ensemble_desc *desc = &all->ensemble->desc;
    size_t place = all->started++;
    parcel *own = desc->table_count ? add_parcel(all) : NULL;
    if (desc->table_count && !own) {
        keel_ensemble_blame(all->ensemble, all->first + place, KEEL_ERROR_MEMORY);
        fail_from(all, place);
        return;
    }
    void *result = desc->result_size ? all->results + place * desc->result_size : NULL;
    pthread_mutex_unlock(&all->lock);
    keel_status status =
        keel_ensemble_run_one(all->ensemble, all->first + place, result, pack, own);
    pthread_mutex_lock(&all->lock);
    if (status != KEEL_OK)
        fail_from(all, place);
    if (own)
        deliver(all, own);
    show_progress(all);
}

static void work(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    dealer *all = user;
    pthread_mutex_lock(&all->lock);
    while (all->started < all->whole && !all->paused)
        do_next_run(all);
    pthread_mutex_unlock(&all->lock);
}

static keel_status check_part(const dealer *all)
{
    size_t runs = all->ensemble->count, size = all->ensemble->desc.result_size;
    if (all->first > runs || all->count > runs - all->first)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "%zu runs from number %zu are not among the ensemble's %zu", all->count,
                         all->first, runs);
    if (size && all->count && (!all->results || all->count > SIZE_MAX / size))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the ensemble needs room for %zu results of %zu bytes", all->count, size);
    return KEEL_OK;
}

static void run_all(dealer *all)
{
    keel_pool *pool = all->ensemble->world.pool;
    all->threads = keel_pool_threads(pool);
    all->whole = all->count;
    all->failure.status = keel_ensemble_open_tables(all->ensemble);
    if (all->failure.status != KEEL_OK) {
        keel_error_save(&all->failure);
        all->whole = 0;
    }
    for (; all->started < all->whole; all->paused = false) {
        size_t left = all->whole - all->started;
        if (keel_pool_for(pool, all->threads < left ? all->threads : left, 1, work, all) != KEEL_OK)
            fail_from(all, all->started);
    }
    size_t size = all->ensemble->desc.result_size;
    if (size && all->whole < all->count)
        memset(all->results + all->whole * size, 0, (all->count - all->whole) * size);
}

keel_status keel_ensemble_run_part(const keel_ensemble_desc *desc, size_t first, size_t count,
                                   void *results, size_t *completed)
{
    if (completed)
        *completed = 0;
    dealer all = {.ensemble = keel_ensemble_open(desc, NULL),
                  .first = first,
                  .count = count,
                  .results = results,
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!all.ensemble)
        return keel_error_status();
    if (check_part(&all) == KEEL_OK)
        run_all(&all);
    else
        keel_error_save(&all.failure);
    keel_status closed = keel_ensemble_close(all.ensemble);
    pthread_mutex_destroy(&all.lock);
    if (completed)
        *completed = all.whole;
    return all.failure.status != KEEL_OK ? keel_error_raise(&all.failure) : closed;
}

keel_status keel_ensemble_run(const keel_ensemble_desc *desc, void *results)
{
    return keel_ensemble_run_part(desc, 0, keel_ensemble_count(desc), results, NULL);
}
