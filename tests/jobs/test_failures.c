/* Threads that do not start, memory that runs out, and misuse of each public function. */
#include "tests/jobs/fixture.h"

#include <errno.h>

static atomic_int starts, joins, failing_start;

/* The linker sends the library's calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_join) __real_pthread_join, __wrap_pthread_join;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (failing_start && --failing_start == 0)
        return EAGAIN;
    starts++;
    return __real_pthread_create(thread, attributes, run, argument);
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    joins++;
    return __real_pthread_join(thread, result);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

TEST(a_failed_thread_start_is_an_error_that_leaks_nothing)
{
    test_need_threads();
    for (int failing = 1; failing <= 8; failing++) {
        test_allocator memory;
        test_allocator_init(&memory);
        keel_pool *pool = pool_from((keel_pool_desc){.threads = 9, .allocator = &memory.allocator});
        atomic_int count = 0;
        starts = joins = 0;
        failing_start = failing;
        CHECK_FAILS(keel_pool_for(pool, 10, 1, count_items, &count), KEEL_ERROR_THREAD,
                    "could not start");
        CHECK_EQUAL(count, 0);
        CHECK_EQUAL(starts, failing - 1);
        CHECK_EQUAL(joins, starts);
        if (failing % 2) {
            CHECK_OK(on_every_thread(pool, count_job, &count));
            CHECK_EQUAL(count, 9);
        }
        CHECK_OK(keel_pool_destroy(pool));
        CHECK_EQUAL(joins, starts);
        CHECK_EQUAL(memory.bytes, 0);
    }
}

static void *start_pool(void *pool)
{
    keel_pool_start(pool);
    return NULL;
}

TEST(workers_start_once_and_only_when_wanted)
{
    test_need_threads();
    starts = 0;
    CHECK_OK(keel_pool_destroy(pool_of(4)));
    keel_pool *pool = pool_of(4);
    CHECK_EQUAL(starts, 0);
    on_outside_threads(5, start_pool, pool);
    CHECK_EQUAL(starts, 5 + 3);
    CHECK_OK(keel_pool_destroy(pool));
}

static void count_partial(void *user, size_t begin, size_t end, void *partial)
{
    (void)user;
    *(int *)partial = (int)(end - begin);
}

static void add_partial(void *user, void *result, const void *partial)
{
    (void)user;
    *(int *)result += *(const int *)partial;
}

static const keel_reduce_desc counting = {0, 100, 1, sizeof(int), count_partial, add_partial, NULL};

static bool worked(keel_status status)
{
    if (status != KEEL_OK)
        CHECK_EQUAL(status, KEEL_ERROR_MEMORY);
    return status == KEEL_OK;
}

/* Each call does all of its work or none. */
static void use_everything(keel_pool *pool, keel_batch *batch)
{
    atomic_int count = 0;
    int expected = 0;
    keel_job last = {0};
    for (int i = 0; batch && i < 150; i++)
        expected += worked(
            keel_batch_submit(batch, &(keel_job_desc){0, count_job, &count, &last, 1}, &last));
    expected += 100 * worked(keel_pool_for(pool, 100, 1, count_items, &count));
    int sum = 0;
    expected += 100 * worked(keel_pool_reduce(pool, &counting, &sum));
    if (batch)
        CHECK_OK(keel_batch_wait(batch));
    CHECK_EQUAL(count + sum, expected);
}

static bool meets_failure(long successes, bool for_good)
{
    test_allocator memory;
    test_allocator_init(&memory);
    test_allocator_fail(&memory, successes, for_good);
    keel_pool *pool =
        keel_pool_create(&(keel_pool_desc){.threads = 3, .allocator = &memory.allocator});
    if (worked(pool ? KEEL_OK : keel_error_status())) {
        keel_batch *batch = keel_batch_create(pool);
        worked(batch ? KEEL_OK : keel_error_status());
        use_everything(pool, batch);
        CHECK_OK(keel_batch_destroy(batch));
    }
    CHECK_OK(keel_pool_destroy(pool));
    CHECK_EQUAL(memory.bytes, 0);
    return memory.refused > 0;
}

TEST(every_allocation_may_fail)
{
    long successes = 0;
    while (meets_failure(successes, false) && meets_failure(successes, true))
        successes++;
    CHECK(successes >= 8);
}

TEST(a_steady_frame_allocates_nothing)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 4, .allocator = &memory.allocator});
    keel_batch *batch = batch_in(pool);
    use_everything(pool, batch);
    long calls = memory.calls;
    for (int frame = 0; frame < 20; frame++)
        use_everything(pool, batch);
    CHECK_EQUAL(memory.calls, calls);
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(a_bad_pool_descriptor_is_refused)
{
    static const keel_allocator incomplete = {0};
    static const struct {
        keel_pool_desc desc;
        keel_status status;
        const char *message;
    } cases[] = {{{.struct_size = 9}, KEEL_ERROR_ARGUMENT, "struct_size"},
                 {{.threads = KEEL_MAX_THREADS + 1}, KEEL_ERROR_LIMIT, "1024"},
                 {{.spin_microseconds = -2}, KEEL_ERROR_ARGUMENT, "spin_microseconds"},
                 {{.spin_microseconds = 1000001}, KEEL_ERROR_ARGUMENT, "spin_microseconds"},
                 {{.name = ""}, KEEL_ERROR_ARGUMENT, "name"},
                 {{.allocator = &incomplete}, KEEL_ERROR_ARGUMENT, "allocator"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_NULL_FAILS(keel_pool_create(&cases[i].desc), cases[i].status, cases[i].message);
    test_need_threads();
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 2, .stack_size = 1});
    CHECK_FAILS(keel_pool_start(pool), KEEL_ERROR_THREAD, "stack size");
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(null_owners_are_refused_or_ignored)
{
    int sum = 0;
    CHECK_OK(keel_pool_destroy(NULL));
    CHECK_OK(keel_batch_destroy(NULL));
    CHECK_EQUAL(keel_pool_threads(NULL), 0);
    CHECK_EQUAL(keel_pool_worker(NULL), 0);
    CHECK_FAILS(keel_pool_start(NULL), KEEL_ERROR_ARGUMENT, "pool is null");
    CHECK_FAILS(keel_pool_for(NULL, 1, 1, count_items, NULL), KEEL_ERROR_ARGUMENT, "pool is null");
    CHECK_FAILS(keel_pool_reduce(NULL, &counting, &sum), KEEL_ERROR_ARGUMENT, "pool is null");
    CHECK_NULL_FAILS(keel_pool_enqueue(NULL, 1, 1, count_items, NULL, 0), KEEL_ERROR_ARGUMENT,
                     "pool is null");
    CHECK_NULL_FAILS(keel_batch_create(NULL), KEEL_ERROR_ARGUMENT, "pool is null");
    CHECK_FAILS(keel_ticket_finish(NULL), KEEL_ERROR_ARGUMENT, "ticket is null");
    CHECK_FAILS(submit(NULL, count_job, NULL), KEEL_ERROR_ARGUMENT, "batch is null");
    CHECK_FAILS(keel_batch_wait(NULL), KEEL_ERROR_ARGUMENT, "batch is null");
}

TEST(a_bad_loop_is_refused)
{
    keel_pool *pool = pool_of(2);
    int sum = 0;
    CHECK_FAILS(keel_pool_for(pool, 1, 1, NULL, NULL), KEEL_ERROR_ARGUMENT, "body");
    CHECK_NULL_FAILS(keel_pool_enqueue(pool, 1, 1, NULL, NULL, 0), KEEL_ERROR_ARGUMENT, "body");
    CHECK_NULL_FAILS(keel_pool_enqueue(pool, 1, 1, count_items, NULL, 4), KEEL_ERROR_ARGUMENT,
                     "data");
    CHECK_NULL_FAILS(keel_pool_enqueue(pool, 1, 1, count_items, &sum, KEEL_MAX_TICKET_DATA + 1),
                     KEEL_ERROR_LIMIT, "64");
    CHECK_FAILS(keel_pool_reduce(pool, NULL, &sum), KEEL_ERROR_ARGUMENT, "needs");
    CHECK_FAILS(keel_pool_reduce(pool, &counting, NULL), KEEL_ERROR_ARGUMENT, "result");
    keel_reduce_desc huge = counting;
    huge.size = SIZE_MAX;
    CHECK_FAILS(keel_pool_reduce(pool, &huge, &sum), KEEL_ERROR_LIMIT, "partial");
    CHECK_EQUAL(sum, 0);
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(a_bad_job_is_refused)
{
    keel_pool *pool = pool_of(2);
    keel_batch *batch = batch_in(pool);
    keel_batch *other = batch_in(pool);
    atomic_int count = 0;
    keel_job_desc desc = {.run = count_job, .user = &count};
    keel_job foreign;
    CHECK_OK(keel_batch_submit(other, &desc, &foreign));
    CHECK_FAILS(keel_batch_submit(batch, NULL, NULL), KEEL_ERROR_ARGUMENT, "function");
    desc.after_count = 1;
    CHECK_FAILS(keel_batch_submit(batch, &desc, NULL), KEEL_ERROR_ARGUMENT, "null");
    const keel_job invalid[] = {foreign, {batch, 0}, {batch, 1}, {NULL, 1}};
    for (int i = 0; i < 4; i++) {
        desc.after = &invalid[i];
        CHECK_FAILS(keel_batch_submit(batch, &desc, NULL), KEEL_ERROR_ARGUMENT, "after[0]");
    }
    desc.after_count = SIZE_MAX;
    CHECK_FAILS(keel_batch_submit(batch, &desc, NULL), KEEL_ERROR_LIMIT, "dependencies");
    CHECK_FAILS(keel_pool_destroy(pool), KEEL_ERROR_BUSY, "batches");
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_batch_destroy(other));
    CHECK_EQUAL(count, 1);
    CHECK_OK(keel_pool_destroy(pool));
}

typedef struct meddler {
    keel_pool *pool;
    keel_batch *batch;
    keel_ticket *ticket;
    atomic_int refusals, done;
} meddler;

static void meddle(void *user, unsigned worker)
{
    meddler *self = user;
    self->refusals += keel_batch_wait(self->batch) == KEEL_ERROR_BUSY;
    self->refusals += keel_batch_destroy(self->batch) == KEEL_ERROR_BUSY;
    self->refusals += keel_pool_destroy(self->pool) == KEEL_ERROR_BUSY;
    count_job(&self->done, worker);
}

static void meddle_from_every_thread(void *user, unsigned worker)
{
    (void)worker;
    on_every_thread(((meddler *)user)->pool, meddle, user);
}

static void *meddle_from_outside(void *user)
{
    meddle(user, 0);
    return NULL;
}

static void start_outside_meddler(void *user, unsigned worker)
{
    (void)worker;
    pthread_t thread;
    if (pthread_create(&thread, NULL, meddle_from_outside, user) == 0)
        pthread_join(thread, NULL);
}

TEST(waiting_or_destroying_from_inside_the_work_is_refused)
{
    test_need_threads();
    meddler work = {.pool = pool_of(2)};
    work.batch = batch_in(work.pool);
    CHECK_OK(submit(work.batch, meddle, &work));
    await_count(&work.done, 1);
    CHECK_OK(submit(work.batch, meddle_from_every_thread, &work));
    CHECK_OK(keel_batch_destroy(work.batch));
    CHECK_EQUAL(work.refusals, 9);
    CHECK_OK(keel_pool_destroy(work.pool));
}

TEST(a_second_waiter_is_refused)
{
    test_need_threads();
    meddler work = {.pool = pool_of(1)};
    work.batch = batch_in(work.pool);
    CHECK_OK(submit(work.batch, start_outside_meddler, &work));
    CHECK_OK(keel_batch_destroy(work.batch));
    CHECK_EQUAL(work.refusals, 3);
    CHECK_OK(keel_pool_destroy(work.pool));
}

static void finish_own_ticket(void *data, size_t begin, size_t end, unsigned worker)
{
    meddler *self = *(meddler **)data;
    self->refusals += keel_ticket_finish(self->ticket) == KEEL_ERROR_BUSY;
    count_items(&self->done, begin, end, worker);
}

static void *finish_foreign_ticket(void *user)
{
    meddler *self = user;
    self->refusals += keel_ticket_finish(self->ticket) == KEEL_ERROR_ARGUMENT;
    return NULL;
}

TEST(a_ticket_is_finished_once_by_its_own_thread)
{
    test_need_threads();
    meddler work = {.pool = pool_of(1)};
    void *data = &work;
    work.ticket =
        keel_pool_enqueue(work.pool, 1, 1, finish_own_ticket, (const void *)&data, sizeof data);
    on_outside_threads(1, finish_foreign_ticket, &work);
    CHECK_FAILS(keel_pool_destroy(work.pool), KEEL_ERROR_BUSY, "tickets");
    CHECK_OK(keel_ticket_finish(work.ticket));
    CHECK_FAILS(keel_ticket_finish(work.ticket), KEEL_ERROR_ARGUMENT, "once");
    CHECK_EQUAL(work.refusals, 2);
    CHECK_EQUAL(work.done, 1);
    CHECK_OK(keel_pool_destroy(work.pool));
}
