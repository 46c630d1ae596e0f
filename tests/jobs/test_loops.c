/* Parallel loops, tickets and reductions. */
#include "tests/jobs/fixture.h"

#include <stdlib.h>
#include <string.h>

typedef struct coverage {
    unsigned char *visits;
    size_t count, grain;
    atomic_int misshapen;
} coverage;

static void cover(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    coverage *loop = user;
    if (begin % loop->grain || (end - begin != loop->grain && end != loop->count))
        loop->misshapen++;
    for (size_t i = begin; i < end; i++)
        loop->visits[i]++;
}

static void check_coverage(keel_pool *pool)
{
    static const size_t shapes[][3] = {{0, 0, 1},   {1, 0, 1},      {7, 1, 1},
                                       {7, 3, 3},   {1000, 0, 4},   {5, SIZE_MAX, SIZE_MAX},
                                       {257, 0, 2}, {100003, 1, 1}, {100003, 7, 7}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        coverage loop = {calloc(shapes[i][0] + 1, 1), shapes[i][0], shapes[i][2], 0};
        REQUIRE(loop.visits);
        CHECK_OK(keel_pool_for(pool, loop.count, shapes[i][1], cover, &loop));
        CHECK_EQUAL(strspn((char *)loop.visits, "\1"), loop.count);
        CHECK_EQUAL(loop.misshapen, 0);
        free(loop.visits);
    }
}

TEST(a_loop_visits_each_item_once_in_pieces_of_its_grain)
{
    on_each_pool(check_coverage);
}

static void add_length(void *total, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    atomic_fetch_add((atomic_size_t *)total, end - begin);
}

TEST(the_largest_count_does_not_overflow)
{
    keel_pool *pool = pool_of(2);
    const size_t grains[] = {0, SIZE_MAX / 2, SIZE_MAX / 5000, SIZE_MAX};
    for (size_t i = 0; i < 4; i++) {
        atomic_size_t total = 0;
        CHECK_OK(keel_pool_for(pool, SIZE_MAX, grains[i], add_length, &total));
        CHECK(total == SIZE_MAX);
    }
    CHECK_OK(keel_pool_destroy(pool));
}

enum {
    OUTER = 64,
    INNER = 50
};

typedef struct nest {
    keel_pool *pool;
    pthread_mutex_t mutex;
    unsigned char visits[OUTER * INNER + 1];
} nest;

static void loop_under_mutex(void *user, size_t item, size_t end, unsigned worker)
{
    (void)end;
    (void)worker;
    nest *outer = user;
    pthread_mutex_lock(&outer->mutex);
    coverage inner = {&outer->visits[item * INNER], INNER, 1, 0};
    keel_pool_for(outer->pool, INNER, 1, cover, &inner);
    pthread_mutex_unlock(&outer->mutex);
}

static void check_nesting_under_mutex(keel_pool *pool)
{
    nest outer = {.pool = pool, .mutex = PTHREAD_MUTEX_INITIALIZER};
    CHECK_OK(keel_pool_for(pool, OUTER, 1, loop_under_mutex, &outer));
    CHECK_EQUAL(strspn((char *)outer.visits, "\1"), OUTER * INNER);
}

TEST(outer_items_may_hold_a_mutex_around_an_inner_loop)
{
    on_each_pool(check_nesting_under_mutex);
}

typedef struct descent {
    keel_pool *pool;
    int depth;
    atomic_int *leaves;
} descent;

static void descend(void *user, size_t begin, size_t end, unsigned worker)
{
    descent inner = *(descent *)user;
    if (begin == 0 && --inner.depth > 0)
        keel_pool_for(inner.pool, 2, 1, descend, &inner);
    else
        count_items(inner.leaves, begin, end, worker);
}

static void check_deep_nesting(keel_pool *pool)
{
    atomic_int leaves = 0;
    CHECK_OK(keel_pool_for(pool, 2, 1, descend, &(descent){pool, 150, &leaves}));
    CHECK_EQUAL(leaves, 151);
}

TEST(loops_nest_deeper_than_the_scopes_made_at_the_start)
{
    on_each_pool(check_deep_nesting);
}

typedef struct roll_call {
    keel_pool *pool;
    int answers[8];
} roll_call;

static void answer(void *user, unsigned worker)
{
    roll_call *roll = user;
    roll->answers[worker] += worker == keel_pool_worker(roll->pool);
}

static void check_roll(const roll_call *roll)
{
    for (unsigned i = 0; i < keel_pool_threads(roll->pool); i++)
        CHECK_EQUAL(roll->answers[i], 1);
}

static void check_indexes(keel_pool *pool)
{
    roll_call roll = {.pool = pool};
    CHECK_OK(on_every_thread(pool, answer, &roll));
    check_roll(&roll);
    CHECK_EQUAL(keel_pool_worker(pool), 0);
}

TEST(threads_in_one_loop_have_distinct_indexes_below_the_count)
{
    on_each_pool_with_workers(check_indexes);
}

static void call_roll_from_last_worker(void *user, unsigned worker)
{
    roll_call *roll = user;
    if (worker == keel_pool_threads(roll->pool) - 1) {
        doze(2000); /* Lets the outer waiter park, so that the inner loop has to wake it. */
        on_every_thread(roll->pool, answer, roll);
    }
}

static void check_help_with_nested_work(keel_pool *pool)
{
    roll_call roll = {.pool = pool};
    CHECK_OK(on_every_thread(pool, call_roll_from_last_worker, &roll));
    check_roll(&roll);
}

TEST(a_waiter_helps_with_work_nested_in_its_own)
{
    on_each_pool_with_workers(check_help_with_nested_work);
}

static void note_index_in_other_pool(void *user, unsigned worker)
{
    roll_call *roll = user;
    roll->answers[worker] = keel_pool_worker(roll->pool) == 0;
}

TEST(a_worker_of_one_pool_is_an_outsider_to_another)
{
    test_need_threads();
    keel_pool *first = pool_of(3);
    roll_call roll = {.pool = pool_of(3)};
    CHECK_OK(on_every_thread(first, note_index_in_other_pool, &roll));
    check_roll(&roll);
    CHECK_OK(keel_pool_destroy(roll.pool));
    CHECK_OK(keel_pool_destroy(first));
}

static void count_through_copy(void *data, size_t begin, size_t end, unsigned worker)
{
    count_items(*(atomic_int **)data, begin, end, worker);
}

static void check_tickets(keel_pool *pool)
{
    atomic_int counts[5] = {0};
    keel_ticket *tickets[5];
    for (int i = 0; i < 5; i++) {
        atomic_int *counter = &counts[i];
        tickets[i] = keel_pool_enqueue(pool, (size_t)i * 100, 8, count_through_copy,
                                       (const void *)&counter, sizeof counter);
    }
    if (TEST_HAS_THREADS && keel_pool_threads(pool) > 1)
        await_count(&counts[4], 400);
    for (int i = 0; i < 5; i++) {
        int chosen = i * 2 % 5;
        CHECK_OK(keel_ticket_finish(tickets[chosen]));
        CHECK_EQUAL(counts[chosen], chosen * 100);
    }
}

TEST(tickets_run_before_their_finish_and_finish_in_any_order)
{
    on_each_pool(check_tickets);
}

static void sum_reciprocals(void *user, size_t begin, size_t end, void *partial)
{
    (void)user;
    for (size_t i = begin; i < end; i++)
        *(float *)partial += 1.0F / (float)(i + 1);
}

static void add_floats(void *user, void *result, const void *partial)
{
    (void)user;
    *(float *)result += *(const float *)partial;
}

static void check_sums(keel_pool *pool)
{
    /* The large partials need several rounds. */
    static const size_t shapes[][3] = {{0, 1, 4}, {10007, 13, 4}, {100, 3, 1 << 18}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        keel_reduce_desc desc = {.count = shapes[i][0],
                                 .grain = shapes[i][1],
                                 .size = shapes[i][2],
                                 .map = sum_reciprocals,
                                 .combine = add_floats};
        float expected = 0.25F;
        for (size_t begin = 0; begin < desc.count; begin += desc.grain) {
            float partial = 0;
            size_t end = begin + desc.grain;
            sum_reciprocals(NULL, begin, end < desc.count ? end : desc.count, &partial);
            expected += partial;
        }
        float sum = 0.25F;
        CHECK_OK(keel_pool_reduce(pool, &desc, &sum));
        CHECK_NEAR(sum, expected, 0);
    }
}

TEST(a_reduction_gives_the_bits_of_a_serial_fold)
{
    on_each_pool(check_sums);
}
