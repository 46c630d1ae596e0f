/* Batches: jobs with dependencies, submitted from any thread without a lock.
 *
 * A round runs from one finished wait to the next. Its jobs and edges are records in blocks that
 * double in size and never move, and the next round uses them again. */
#include "base/check.h"
#include "base/error.h"
#include "scheduler/jobs/sleep.h"
#include "scheduler/jobs/work.h"

enum {
    FIRST_BLOCK_SHIFT = 6,
    BLOCKS = 25,
    ROUND_SHIFT = 32
};

_Static_assert((((uint64_t)1 << BLOCKS) - 1) << FIRST_BLOCK_SHIFT >= KEEL_MAX_BATCH_JOBS,
               "the blocks hold every record");

typedef struct node node;

/* A dependency: `blocked` waits for the job whose `edges` list holds this record. */
typedef struct edge {
    struct edge *next;
    node *blocked;
} edge;

struct node {
    keel_task task;
    keel_job_fn run;
    void *user;
    keel_scope *scope;
    _Atomic(edge *) edges; /* The jobs that wait for it, or &ended once it has ended. */
    atomic_size_t blockers;
    keel_float_mode float_mode;
};

typedef union record {
    _Alignas(KEEL_CACHE_LINE) node job;
    edge edge;
} record;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it prevents false sharing. */
struct keel_batch {
    keel_scope *scope;
    atomic_bool has_waiter;
    _Atomic(record *) blocks[BLOCKS];
    /* The round's number in the high 32 bits, and the count of records used in that round in the
     * low 32. A job's serial is the value that the cursor has with that job's record counted. */
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t cursor;
};

static edge ended;

static size_t block_size(unsigned block)
{
    return (size_t)1 << (block + FIRST_BLOCK_SHIFT);
}

static unsigned block_of(uint32_t index)
{
    return 31 - (unsigned)__builtin_clz((index >> FIRST_BLOCK_SHIFT) + 1);
}

static record *record_at(const keel_batch *batch, uint32_t index)
{
    unsigned block = block_of(index);
    return &atomic_load(&batch->blocks[block])[index + block_size(0) - block_size(block)];
}

static keel_status ensure_block(keel_batch *batch, unsigned block)
{
    if (atomic_load(&batch->blocks[block]))
        return KEEL_OK;
    const keel_allocator *allocator = &batch->scope->pool->allocator;
    record *made = keel_allocate(allocator, block_size(block), sizeof(record), _Alignof(record));
    if (!made)
        return KEEL_ERROR_MEMORY;
    record *none = NULL;
    if (!atomic_compare_exchange_strong(&batch->blocks[block], &none, made))
        KEEL_FREE(allocator, record, made, block_size(block));
    return KEEL_OK;
}

/* Takes a record for a job and one for each edge, and gives the cursor as it was before. */
static keel_status take_records(keel_batch *batch, size_t edges, uint64_t *cursor)
{
    *cursor = atomic_load(&batch->cursor);
    do {
        uint32_t used = (uint32_t)*cursor;
        if (edges >= KEEL_MAX_BATCH_JOBS - used)
            return KEEL_FAIL(KEEL_ERROR_LIMIT,
                             "a batch holds at most %d jobs and dependencies: wait for it sooner",
                             KEEL_MAX_BATCH_JOBS);
        for (unsigned block = block_of(used); block <= block_of(used + (uint32_t)edges); block++)
            KEEL_TRY(ensure_block(batch, block));
    } while (!atomic_compare_exchange_weak(&batch->cursor, cursor, *cursor + 1 + edges));
    return KEEL_OK;
}

static void unblock(node *blocked, size_t blockers)
{
    if (atomic_fetch_sub(&blocked->blockers, blockers) == blockers)
        keel_scope_push(blocked->scope, &blocked->task);
}

static void run_job(keel_task *task, unsigned worker)
{
    node *running = (node *)task;
    /* The pool restores the thread's own mode afterwards. */
    keel_float_mode_set(&running->float_mode);
    running->run(running->user, worker);
    for (edge *link = atomic_exchange(&running->edges, &ended); link; link = link->next)
        unblock(link->blocked, 1);
}

/* False if `earlier` has ended already. */
static bool add_edge(node *earlier, edge *link)
{
    edge *head = atomic_load(&earlier->edges);
    do {
        if (head == &ended)
            return false;
        link->next = head;
    } while (!atomic_compare_exchange_weak(&earlier->edges, &head, link));
    return true;
}

/* Fills the records taken at `cursor`, and pushes the job unless it has to wait. */
static void add_job(keel_batch *batch, const keel_job_desc *desc, uint64_t cursor)
{
    uint32_t index = (uint32_t)cursor;
    node *added = &record_at(batch, index)->job;
    added->task.run = run_job;
    added->run = desc->run;
    added->user = desc->user;
    added->scope = batch->scope;
    keel_float_mode_get(&added->float_mode);
    atomic_store_explicit(&added->edges, NULL, memory_order_relaxed);
    /* One more than the job's dependencies, so that it cannot start while they are being added. */
    atomic_store_explicit(&added->blockers, desc->after_count + 1, memory_order_relaxed);

    size_t cleared = 1;
    for (size_t i = 0; i < desc->after_count; i++) {
        uint64_t serial = desc->after[i].serial;
        edge *link = &record_at(batch, index + 1 + (uint32_t)i)->edge;
        link->blocked = added;
        bool in_round = desc->after[i].batch && serial >> ROUND_SHIFT == cursor >> ROUND_SHIFT;
        if (!in_round || !add_edge(&record_at(batch, (uint32_t)serial - 1)->job, link))
            cleared++;
    }
    unblock(added, cleared);
}

static keel_status check_job(const keel_batch *batch, const keel_job_desc *desc)
{
    if (!desc->run)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a job needs a function to run");
    if (desc->after_count && !desc->after)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the job's `after` is null, but after_count is %zu",
                         desc->after_count);
    if (desc->after_count >= KEEL_MAX_BATCH_JOBS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a job has fewer than %d dependencies, not %zu",
                         KEEL_MAX_BATCH_JOBS, desc->after_count);
    for (size_t i = 0; i < desc->after_count; i++) {
        keel_job earlier = desc->after[i];
        if (!earlier.batch && !earlier.serial)
            continue;
        uint64_t cursor = atomic_load(&batch->cursor);
        if (earlier.batch != batch || (uint32_t)earlier.serial == 0 ||
            (int64_t)(earlier.serial - cursor) > 0)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "after[%zu] is not a job of this batch: wait for its batch instead",
                             i);
    }
    return KEEL_OK;
}

keel_status keel_batch_submit(keel_batch *batch, const keel_job_desc *desc, keel_job *job)
{
    if (!batch)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the batch is null");
    keel_job_desc own;
    KEEL_TRY(KEEL_DESC_READ(keel_job_desc, after_count, &own, desc));
    KEEL_TRY(check_job(batch, &own));
    keel_scope *scope = batch->scope;
    KEEL_TRY(keel_pool_ready(scope->pool));

    /* The round must not end between taking the records and pushing the job. A caller that is a job
     * of this batch already keeps the round from ending, so only other callers hold the scope. */
    bool is_outside = keel_current_scope(scope->pool) != scope;
    if (is_outside)
        keel_scope_hold(scope, 1);
    uint64_t cursor;
    keel_status status = take_records(batch, own.after_count, &cursor);
    if (status == KEEL_OK) {
        add_job(batch, &own, cursor);
        /* Written last, since `job` may point into the `after` array. */
        if (job)
            *job = (keel_job){batch, cursor + 1};
    }
    if (is_outside)
        keel_scope_count_down(scope, 1);
    return status;
}

keel_batch *keel_batch_create(keel_pool *pool)
{
    keel_scope *scope;
    if (keel_pool_start(pool) != KEEL_OK || keel_scope_open(pool, &scope) != KEEL_OK)
        return NULL;
    keel_batch *batch = KEEL_NEW(&pool->allocator, keel_batch, 1);
    if (!batch) {
        keel_scope_close(scope);
        return NULL;
    }
    /* A batch may outlive the job that created it, so it has no parent scope until a thread waits
     * for it. */
    keel_scope_link(scope, NULL);
    batch->scope = scope;
    return batch;
}

/* Begins a new round, unless a job has been submitted since the wait ended. A submitter holds the
 * scope before it moves the cursor, so one of the two checks here sees it. */
static bool end_round(keel_batch *batch)
{
    uint64_t cursor = atomic_load(&batch->cursor);
    return atomic_load(&batch->scope->pending) == 0 &&
           atomic_compare_exchange_strong(&batch->cursor, &cursor,
                                          ((cursor >> ROUND_SHIFT) + 1) << ROUND_SHIFT);
}

keel_status keel_batch_wait(keel_batch *batch)
{
    if (!batch)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the batch is null");
    keel_scope *scope = batch->scope;
    if (keel_scope_awaits_caller(scope))
        return KEEL_FAIL(KEEL_ERROR_BUSY,
                         "a job cannot wait for its own batch: give what it submits another batch");
    KEEL_TRY(keel_pool_ready(scope->pool));
    if (atomic_exchange(&batch->has_waiter, true))
        return KEEL_FAIL(KEEL_ERROR_BUSY, "another thread is waiting for this batch");
    keel_scope *parent = keel_current_scope(scope->pool);
    keel_scope_link(scope, parent);
    if (parent)
        keel_waiters_wake(parent);
    keel_status status;
    do
        status = keel_scope_wait(scope, NULL);
    while (status == KEEL_OK && !end_round(batch));
    keel_scope_link(scope, NULL);
    atomic_store(&batch->has_waiter, false);
    return status;
}

keel_status keel_batch_destroy(keel_batch *batch)
{
    if (!batch)
        return KEEL_OK;
    /* Jobs that were lost in a fork will never end, so there is nothing to wait for. */
    if (keel_batch_wait(batch) == KEEL_ERROR_BUSY)
        return KEEL_ERROR_BUSY;
    const keel_allocator *allocator = &batch->scope->pool->allocator;
    keel_scope *scope = batch->scope;
    for (unsigned block = 0; block < BLOCKS; block++)
        KEEL_FREE(allocator, record, atomic_load(&batch->blocks[block]), block_size(block));
    KEEL_FREE(allocator, keel_batch, batch, 1);
    keel_scope_close(scope);
    return KEEL_OK;
}
