/* Creating, starting and destroying a pool, and restarting it in the child of a fork. */
#include "scheduler/jobs/pool.h"

#include "base/check.h"
#include "base/error.h"
#include "scheduler/jobs/cores.h"
#include "scheduler/jobs/workers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_SPIN_MICROSECONDS = 200,
    MOST_SPIN_MICROSECONDS = 1000000,
    MOST_SHARES = 64
};

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

unsigned keel_default_threads(void)
{
    const char *text = getenv("KEEL_THREADS");
    if (text) {
        char *end;
        long threads = strtol(text, &end, 10);
        if (!*end && threads >= 1 && threads <= KEEL_MAX_THREADS)
            return (unsigned)threads;
    }
    return least(keel_cores_usable(), KEEL_MAX_THREADS);
}

static keel_status read_processors(const keel_pool_desc *desc, keel_processors *listed)
{
    if (desc->processor_count && !desc->processors)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the pool's `processors` is null, but processor_count is %zu",
                         desc->processor_count);
    if (desc->lend &&
        (desc->processor_count || desc->pin || desc->worker_start || desc->worker_end))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a pool with `lend` starts no thread, so it takes no processors, pin, "
                         "worker_start or worker_end");
    for (size_t i = 0; i < desc->processor_count; i++) {
        if (desc->processors[i] >= KEEL_MAX_PROCESSORS)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "processors are numbered below %d, and %u is not",
                             KEEL_MAX_PROCESSORS, desc->processors[i]);
        keel_processors_add(listed, desc->processors[i]);
    }
    return KEEL_OK;
}

/* The number of usable cores: the listed processors, plus the caller's if it is pinned to one that
 * is not listed, limited by the quota. */
static unsigned cores_among(const keel_processors *listed)
{
    unsigned own;
    bool elsewhere = keel_thread_is_pinned(&own) && !keel_processors_have(listed, own);
    return keel_cores_within_quota(listed->count + elsewhere, "");
}

static keel_status read_desc(keel_pool_desc *desc, keel_processors *listed,
                             const keel_pool_desc *given)
{
    KEEL_TRY(KEEL_DESC_READ(keel_pool_desc, lend_user, desc, given));
    if (desc->threads > KEEL_MAX_THREADS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a pool has at most %d threads, not %u",
                         KEEL_MAX_THREADS, desc->threads);
    if (desc->spin_microseconds < KEEL_NO_SPIN || desc->spin_microseconds > MOST_SPIN_MICROSECONDS)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "spin_microseconds is %d: use KEEL_NO_SPIN, or from 0 to %d",
                         desc->spin_microseconds, MOST_SPIN_MICROSECONDS);
    if (!desc->spin_microseconds)
        desc->spin_microseconds = DEFAULT_SPIN_MICROSECONDS;
    KEEL_TRY(read_processors(desc, listed));
    if (!desc->threads)
        desc->threads =
            listed->count ? least(cores_among(listed), KEEL_MAX_THREADS) : keel_default_threads();
    if (!desc->name)
        desc->name = "keel";
    return keel_name_check(desc->name, "pool");
}

keel_pool *keel_pool_create(const keel_pool_desc *desc)
{
    keel_pool_desc own;
    keel_allocator allocator;
    keel_processors listed = {0};
    if (read_desc(&own, &listed, desc) != KEEL_OK ||
        keel_allocator_choose(&allocator, own.allocator) != KEEL_OK ||
        keel_forks_watch() != KEEL_OK)
        return NULL;
    keel_pool *pool = KEEL_NEW(&allocator, keel_pool, 1);
    if (!pool)
        return NULL;
    pool->allocator = allocator;
    pool->threads = own.threads;
    pool->cluster_shift =
        KEEL_CLUSTER_SHIFT + (own.threads > KEEL_MOST_CLUSTERS << KEEL_CLUSTER_SHIFT);
    pool->cluster_count = keel_cluster_of(pool, own.threads - 1) + 1;
    pool->spin_microseconds = own.spin_microseconds;
    pool->stack_size = keel_thread_stack_size(own.stack_size);
    pool->lend = own.lend;
    pool->lend_user = own.lend_user;
    snprintf(pool->name, sizeof pool->name, "%s", own.name);
    pool->processors = listed;
    pool->pin = own.pin;
    pool->worker_start = own.worker_start;
    pool->worker_end = own.worker_end;
    pool->worker_user = own.worker_user;
    /* A host that lends threads decides for itself how many run. */
    if (own.lend || own.threads == 1)
        keel_pool_assume_cores(pool, own.threads);
    else
        keel_pool_assume_cores(pool, listed.count ? cores_among(&listed) : keel_cores_usable());
    return pool;
}

void keel_pool_assume_cores(keel_pool *pool, unsigned cores)
{
    pool->cores = least(cores, pool->threads);
    pool->shares = least(pool->cores, MOST_SHARES);
}

unsigned keel_pool_threads(const keel_pool *pool)
{
    return pool ? pool->threads : 0;
}

size_t keel_pool_stack_size(const keel_pool *pool)
{
    return pool ? pool->stack_size : 0;
}

int keel_pool_spin_microseconds(const keel_pool *pool)
{
    if (!pool)
        return DEFAULT_SPIN_MICROSECONDS;
    return pool->spin_microseconds == KEEL_NO_SPIN ? 0 : pool->spin_microseconds;
}

unsigned keel_pool_cores(const keel_pool *pool)
{
    return pool->cores;
}

/* ---- Starting and stopping ---- */

/* In the child of a fork, resets what the parent's threads left in the scopes. False if they had
 * work under way, which no thread of the child can finish. */
static bool survives_fork(keel_pool *pool, keel_pool_phase phase)
{
    bool whole = phase == KEEL_POOL_UNSTARTED || phase == KEEL_POOL_RUNNING;
    for (keel_scope_page *page = keel_page_after(pool, NULL); page;
         page = keel_page_after(pool, page))
        for (size_t i = 0; i < KEEL_PAGE_SCOPES; i++) {
            keel_scope *scope = &page->scopes[i];
            whole = whole && atomic_load(&scope->pending) == 0;
            atomic_store(&scope->parked, false);
            keel_parker_init(&scope->parker);
        }
    return whole;
}

/* The pool's phase in this process. KEEL_POOL_STARTING means that the caller has the sole right to
 * start it, and must store the phase that follows. */
static keel_pool_phase claim_start(keel_pool *pool)
{
    for (;;) {
        unsigned state = atomic_load(&pool->state);
        keel_pool_phase phase = (keel_pool_phase)(state % KEEL_POOL_PHASES);
        bool forked = state != keel_pool_state(phase);
        if (!forked && (phase == KEEL_POOL_RUNNING || phase == KEEL_POOL_LOST))
            return phase;
        if (!forked && phase == KEEL_POOL_STARTING) {
            keel_thread_pause();
        } else if (atomic_compare_exchange_strong(&pool->state, &state,
                                                  keel_pool_state(KEEL_POOL_STARTING))) {
            if (!forked || survives_fork(pool, phase))
                return KEEL_POOL_STARTING;
            atomic_store(&pool->state, keel_pool_state(KEEL_POOL_LOST));
        }
    }
}

keel_status keel_pool_start(keel_pool *pool)
{
    if (!pool)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the pool is null");
    keel_pool_phase phase = claim_start(pool);
    if (phase == KEEL_POOL_RUNNING)
        return KEEL_OK;
    if (phase == KEEL_POOL_LOST)
        return KEEL_FAIL(KEEL_ERROR_THREAD,
                         "pool '%s' had work under way when the process forked: fork between "
                         "waits, or make a new pool in the child",
                         pool->name);
    keel_status status = keel_workers_start(pool);
    atomic_store(&pool->state,
                 keel_pool_state(status == KEEL_OK ? KEEL_POOL_RUNNING : KEEL_POOL_UNSTARTED));
    return status;
}

static bool has_open_scope(const keel_pool *pool)
{
    for (keel_scope_page *page = keel_page_after(pool, NULL); page;
         page = keel_page_after(pool, page))
        if (atomic_load(&page->open))
            return true;
    return false;
}

void keel_pool_borrow(keel_pool *pool)
{
    atomic_fetch_add(&pool->borrowers, 1);
}

void keel_pool_return(keel_pool *pool)
{
    atomic_fetch_sub(&pool->borrowers, 1);
}

keel_status keel_pool_destroy(keel_pool *pool)
{
    if (!pool)
        return KEEL_OK;
    if (has_open_scope(pool))
        return KEEL_FAIL(KEEL_ERROR_BUSY,
                         "pool '%s' is in use: end its loops and runs, finish its tickets and "
                         "destroy its batches first",
                         pool->name);
    if (atomic_load(&pool->borrowers))
        return KEEL_FAIL(KEEL_ERROR_BUSY, "pool '%s' is in use: destroy its worlds first",
                         pool->name);
    if (claim_start(pool) == KEEL_POOL_RUNNING)
        keel_workers_stop(pool);
    keel_scopes_release(pool);
    keel_allocator allocator = pool->allocator;
    KEEL_FREE(&allocator, keel_worker, pool->workers, pool->threads - 1);
    KEEL_FREE(&allocator, keel_pool, pool, 1);
    return KEEL_OK;
}
