/* Living in a host program: its floating-point mode, its signals, its forks and its threads. */
#include "tests/jobs/fixture.h"

#include <fenv.h>
#include <float.h>
#include <keel/keel.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* ---- Floating point ---- */

typedef struct arithmetic {
    double third, subnormal_result, subnormal_operand;
    long double long_third;
} arithmetic;

static void calculate(void *results, unsigned worker)
{
    volatile double one = 1;
    volatile double smallest = DBL_MIN;
    volatile double subnormal = DBL_MIN / 4;
    ((arithmetic *)results)[worker] =
        (arithmetic){one / 3, smallest / 4, subnormal * 1e300, (long double)one / 3};
}

static void calculate_once(void *result, unsigned worker)
{
    (void)worker;
    calculate(result, 0);
}

static bool same(const arithmetic *a, const arithmetic *b)
{
    return a->third == b->third && a->subnormal_result == b->subnormal_result &&
           a->subnormal_operand == b->subnormal_operand && a->long_third == b->long_third;
}

static void set_unusual_mode(void)
{
    fesetround(FE_UPWARD);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040); /* Flush to zero, and denormals are zero. */
#endif
}

/* MinGW's fesetenv() leaves the SSE unit as it is. */
static void set_usual_mode(void)
{
    fesetenv(FE_DFL_ENV);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() & ~0xE040U); /* Those two, and the rounding. */
#endif
}

static void check_float_modes(keel_pool *pool)
{
    arithmetic usual;
    arithmetic unusual;
    arithmetic in_loop[2][8];
    arithmetic in_job[2];
    arithmetic after_wait;
    keel_batch *batch = batch_in(pool);
    calculate(&usual, 0);

    set_unusual_mode();
    calculate(&unusual, 0);
    CHECK_OK(on_every_thread(pool, calculate, in_loop[0]));
    CHECK_OK(submit(batch, calculate_once, &in_job[0]));
    set_usual_mode();
    CHECK_OK(keel_batch_wait(batch));
    calculate(&after_wait, 0);
    CHECK_OK(submit(batch, calculate_once, &in_job[1]));
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(on_every_thread(pool, calculate, in_loop[1]));

    CHECK(!same(&usual, &unusual));
    CHECK(same(&in_job[0], &unusual) && same(&in_job[1], &usual) && same(&after_wait, &usual));
    for (unsigned i = 0; i < keel_pool_threads(pool); i++)
        CHECK(same(&in_loop[0][i], &unusual) && same(&in_loop[1][i], &usual));
}

TEST(work_runs_in_the_floating_point_mode_of_whoever_asked_for_it)
{
    test_need_rounding_modes();
    on_each_pool(check_float_modes);
}

/* ---- Signals, names and stacks ---- */

#if TEST_HAS_POSIX
static void read_mask(void *masks, unsigned worker)
{
    pthread_sigmask(SIG_BLOCK, NULL, (sigset_t *)masks + worker);
}

TEST(workers_block_the_hosts_signals_but_not_their_own_faults_or_a_profilers)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGUSR1, SIGPIPE};
    sigset_t before;
    sigset_t masks[3];
    read_mask(&before, 0);
    keel_pool *pool = pool_of(3);
    CHECK_OK(on_every_thread(pool, read_mask, masks));
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        CHECK_EQUAL(sigismember(&masks[0], signals[i]), sigismember(&before, signals[i]));
        CHECK(sigismember(&masks[1], signals[i]) && sigismember(&masks[2], signals[i]));
    }
    CHECK(!sigismember(&masks[1], SIGSEGV));
    CHECK(!sigismember(&masks[1], SIGPROF));
    CHECK_OK(keel_pool_destroy(pool));
}
#else
SKIPPED_TEST(workers_block_the_hosts_signals_but_not_their_own_faults_or_a_profilers,
             "this platform has no signals")
#endif

#if defined(__linux__) && !defined(KEEL_PORTABLE)
typedef struct thread_facts {
    char name[16];
    size_t stack_size;
} thread_facts;

static void read_facts(void *user, unsigned worker)
{
    thread_facts *facts = (thread_facts *)user + worker;
    pthread_attr_t attributes;
    pthread_getname_np(pthread_self(), facts->name, sizeof facts->name);
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &facts->stack_size);
    pthread_attr_destroy(&attributes);
}

TEST(a_small_stack_is_raised_to_what_keel_needs)
{
    /* By itself, glibc refuses the first, and on ARM the second too. */
    static const size_t sizes[] = {4096, 100000, 128 << 10};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        thread_facts facts[2] = {0};
        keel_pool *pool = pool_from((keel_pool_desc){.threads = 2, .stack_size = sizes[i]});
        CHECK_EQUAL(keel_pool_stack_size(pool), 512 << 10);
        CHECK_OK(on_every_thread(pool, read_facts, facts));
        CHECK(facts[1].stack_size >= keel_pool_stack_size(pool));
        CHECK_OK(keel_pool_destroy(pool));
    }
}

static void *read_default_stack(void *facts)
{
    keel_pool *pool = keel_pool_create(&(keel_pool_desc){.threads = 2});
    on_every_thread(pool, read_facts, facts);
    keel_pool_destroy(pool);
    return NULL;
}

TEST(a_workers_default_stack_exceeds_the_callers_and_the_main_threads)
{
    const size_t large = (size_t)40 << 20;
    thread_facts facts[2] = {0};
    pthread_attr_t attributes;
    pthread_t caller;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, large);
    REQUIRE(pthread_create(&caller, &attributes, read_default_stack, facts) == 0);
    pthread_join(caller, NULL);
    pthread_attr_destroy(&attributes);
    CHECK(facts[1].stack_size > large);

    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_STACK, &limit) == 0);
    setrlimit(RLIMIT_STACK, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct rlimit raised;
    REQUIRE(getrlimit(RLIMIT_STACK, &raised) == 0);
    if (raised.rlim_cur != limit.rlim_max)
        SKIP("the limit of the stack cannot be raised here, as under QEMU");
    keel_pool *pool = pool_of(2);
    setrlimit(RLIMIT_STACK, &limit);
    CHECK(keel_pool_stack_size(pool) >
          (limit.rlim_max == RLIM_INFINITY ? (size_t)16 << 20 : limit.rlim_max));
    CHECK_OK(keel_pool_destroy(pool));
}

typedef float Age;
KEEL_COMPONENT(Age);
KEEL_KIND(Person, KEEL_DEFAULT(Age, 1));

static void breed(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN_KIND(ctx, Person);
    KEEL_SPAWN_KIND(ctx, Person);
}

static void count_births(void *births, unsigned worker)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    KEEL_RUN(world, breed, .exclusive = true);
    keel_world *clone = keel_world_clone(world, NULL);
    ((size_t *)births)[worker] = keel_entity_count(clone);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}

TEST(keels_own_calls_run_on_a_worker_that_asked_for_the_smallest_stack)
{
    size_t births[2] = {0};
    keel_pool *pool = pool_from(
        (keel_pool_desc){.threads = 2, .stack_size = (size_t)sysconf(_SC_THREAD_STACK_MIN)});
    CHECK_OK(on_every_thread(pool, count_births, births));
    CHECK_EQUAL(births[1], 2);
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(workers_have_the_name_and_stack_that_were_asked_for)
{
    const size_t stack_size = (size_t)20 << 20;
    const char *const names[][2] = {{NULL, "keel-2"},
                                    {"a-name-that-is-too-long", "a-name-that-i-2"}};
    for (int i = 0; i < 2; i++) {
        thread_facts facts[3];
        keel_pool *pool = pool_from(
            (keel_pool_desc){.threads = 3, .name = names[i][0], .stack_size = stack_size});
        CHECK_OK(on_every_thread(pool, read_facts, facts));
        CHECK_TEXT(facts[2].name, names[i][1]);
        CHECK(facts[2].stack_size >= stack_size);
        CHECK_OK(keel_pool_destroy(pool));
    }
}
#else
SKIPPED_TEST(a_small_stack_is_raised_to_what_keel_needs,
             "this build has no Linux thread attributes")
SKIPPED_TEST(a_workers_default_stack_exceeds_the_callers_and_the_main_threads,
             "this build has no Linux thread attributes")
SKIPPED_TEST(keels_own_calls_run_on_a_worker_that_asked_for_the_smallest_stack,
             "this build has no Linux thread attributes")
SKIPPED_TEST(workers_have_the_name_and_stack_that_were_asked_for,
             "this build has no Linux thread attributes")
#endif

/* ---- Hooks ---- */

static _Thread_local unsigned started_as;

typedef struct lives {
    int starts[4], jobs[4], ends[4];
} lives;

static void note_start(void *user, unsigned worker)
{
    started_as = worker;
    ((lives *)user)->starts[worker]++;
}

static void note_job(void *user, unsigned worker)
{
    ((lives *)user)->jobs[worker] += started_as == worker;
}

static void note_end(void *user, unsigned worker)
{
    ((lives *)user)->ends[worker] += started_as == worker;
}

TEST(each_worker_calls_the_hooks_once_around_all_its_work)
{
    test_need_threads();
    lives seen = {0};
    keel_pool *pool = pool_from((keel_pool_desc){
        .threads = 4, .worker_start = note_start, .worker_end = note_end, .worker_user = &seen});
    CHECK_OK(on_every_thread(pool, note_job, &seen));
    CHECK_EQUAL(seen.ends[1], 0);
    CHECK_OK(keel_pool_destroy(pool));
    for (int i = 0; i < 4; i++)
        CHECK(seen.starts[i] == (i > 0) && seen.jobs[i] == 1 && seen.ends[i] == (i > 0));
}

/* ---- Lent threads ---- */

/* A host that makes a thread for each request, until it has had enough. */
typedef struct host {
    pthread_mutex_t mutex;
    int lent, most;
    struct loan {
        pthread_t thread;
        void (*work)(void *argument);
        void *argument;
    } loans[256];
    atomic_int returned;
} host;

static host lender = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void *serve(void *user)
{
    const struct loan *loan = user;
    loan->work(loan->argument);
    lender.returned++;
    return NULL;
}

static bool lend_thread(void *user, void (*work)(void *argument), void *argument)
{
    host *self = user;
    pthread_mutex_lock(&self->mutex);
    bool lent = self->lent < self->most;
    if (lent) {
        struct loan *loan = &self->loans[self->lent];
        *loan = (struct loan){.work = work, .argument = argument};
        lent = pthread_create(&loan->thread, NULL, serve, loan) == 0;
        self->lent += lent;
    }
    pthread_mutex_unlock(&self->mutex);
    return lent;
}

static keel_pool *borrowing_pool(int most_loans)
{
    lender.lent = 0;
    lender.returned = 0;
    lender.most = most_loans;
    return pool_from((keel_pool_desc){
        .threads = 4, .spin_microseconds = 20, .lend = lend_thread, .lend_user = &lender});
}

TEST(a_host_lends_threads_and_gets_them_back_when_the_pool_is_idle)
{
    test_need_threads();
    keel_pool *pool = borrowing_pool(256);
    CHECK_OK(keel_pool_start(pool));
    CHECK_EQUAL(lender.lent, 0);
    atomic_int count = 0;
    for (int frame = 1; frame <= 5; frame++) {
        CHECK_OK(on_every_thread(pool, count_job, &count));
        await_count(&lender.returned, 3 * frame);
    }
    CHECK_OK(on_every_thread(pool, count_job, &count));
    CHECK_EQUAL(count, 24);
    CHECK_OK(keel_pool_destroy(pool));
    for (int i = 0; i < lender.lent; i++)
        pthread_join(lender.loans[i].thread, NULL);
}

TEST(work_ends_though_the_host_lends_nothing)
{
    keel_pool *pool = borrowing_pool(0);
    atomic_int count = 0;
    CHECK_OK(keel_pool_for(pool, 100, 1, count_items, &count));
    CHECK_EQUAL(count, 100);
    CHECK_EQUAL(keel_pool_awake(pool), 0);
    CHECK_OK(keel_pool_destroy(pool));
}

static bool lend_later(void *user, void (*work)(void *argument), void *argument)
{
    *(struct loan *)user = (struct loan){.work = work, .argument = argument};
    return true;
}

static void serve_inside_job(void *user, unsigned worker)
{
    (void)worker;
    const struct loan *loan = user;
    loan->work(loan->argument);
}

TEST(a_thread_lent_from_inside_a_job_takes_up_no_other_work)
{
    struct loan loan = {0};
    keel_pool *pool =
        pool_from((keel_pool_desc){.threads = 2, .lend = lend_later, .lend_user = &loan});
    keel_batch *unrelated = batch_in(pool);
    keel_batch *own = batch_in(pool);
    atomic_int count = 0;
    CHECK_OK(submit(unrelated, count_job, &count));
    CHECK_OK(submit(own, serve_inside_job, &loan));
    CHECK_OK(keel_batch_destroy(own));
    CHECK_EQUAL(count, 0);
    CHECK_OK(keel_batch_destroy(unrelated));
    CHECK_OK(keel_pool_destroy(pool));
}

/* ---- Forks ---- */

/* Ends the child, with `passed` as its verdict; in the parent, checks that verdict. */
static void judge(long child, bool passed)
{
    if (child == 0)
        _Exit(!passed);
    CHECK_EQUAL(test_wait(child), 0);
}

TEST(the_child_of_a_fork_between_frames_steps_on)
{
    test_need_fork();
    int threads = need_threads_after_fork() ? 4 : 1;
    keel_pool *pool = pool_of((unsigned)threads);
    keel_batch *batch = batch_in(pool);
    for (int parked = 0; parked < 2; parked++) {
        atomic_int count = 0;
        CHECK_OK(on_every_thread(pool, count_job, &count));
        if (parked)
            await_parked_workers(pool);
        long child = test_fork();
        bool passed = on_every_thread(pool, count_job, &count) == KEEL_OK &&
                      submit(batch, count_job, &count) == KEEL_OK &&
                      keel_batch_wait(batch) == KEEL_OK && count == 2 * threads + 1;
        judge(child, child == 0 && passed && keel_batch_destroy(batch) == KEEL_OK &&
                         keel_pool_destroy(pool) == KEEL_OK);
        CHECK(passed);
    }
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(the_child_of_a_fork_during_work_gets_an_error)
{
    test_need_fork();
    keel_pool *pool = pool_of(2);
    keel_batch *batch = batch_in(pool);
    gate held = {0};
    CHECK_OK(submit(batch, wait_at_gate, &held));
    await_count(&held.entered, 1);
    long child = test_fork();
    judge(child, child == 0 && keel_batch_wait(batch) == KEEL_ERROR_THREAD &&
                     strstr(keel_error_message(), "forked") &&
                     submit(batch, wait_at_gate, &held) == KEEL_ERROR_THREAD &&
                     keel_pool_for(pool, 1, 1, count_items, &held.entered) == KEEL_ERROR_THREAD &&
                     keel_batch_destroy(batch) == KEEL_OK && keel_pool_destroy(pool) == KEEL_OK);
    held.opened = 1;
    CHECK_OK(keel_batch_destroy(batch));
    CHECK_OK(keel_pool_destroy(pool));
}

typedef struct forker {
    gate held;
    long child;
} forker;

static void fork_on_waiter(void *user, unsigned worker)
{
    forker *self = user;
    if (worker != 0) {
        wait_at_gate(&self->held, worker);
    } else {
        self->child = test_fork();
        self->held.opened = 1;
    }
}

TEST(a_child_forked_inside_a_loop_does_not_wait_for_lost_threads)
{
    test_need_fork();
    keel_pool *pool = pool_of(2);
    forker work = {0};
    keel_status status = on_every_thread(pool, fork_on_waiter, &work);
    judge(work.child, status == KEEL_ERROR_THREAD);
    CHECK_OK(status);
    CHECK_OK(keel_pool_destroy(pool));
}
