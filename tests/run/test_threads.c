/* Who runs what: overlap, the main thread, the floating-point mode, forks and shared pools. */
#include "tests/jobs/fixture.h"
#include "tests/plan/fixture.h"

#include <fenv.h>
#include <float.h>
#include <signal.h>
#include <stdlib.h>

#ifdef __SSE2_MATH__
#include <xmmintrin.h>
#endif

/* Returns only once two calls are under way together. */
static void meet(keel_ctx *ctx)
{
    atomic_int *arrivals = keel_ctx_user(ctx);
    await_count(arrivals, (atomic_fetch_add(arrivals, 1) / 2 + 1) * 2);
}

static void check_overlap(keel_system_desc first, keel_system_desc second)
{
    scene stage = scene_of(2);
    atomic_int arrivals = 0;
    first.user = second.user = &arrivals;
    CHECK_OK(keel_group_create(stage.world, KEEL_GROUP(Apples, Pears)));
    keel_system_add(stage.frame, "first", meet, &first);
    keel_system_add(stage.frame, "second", meet, &second);
    for (int frame = 0; frame < 3; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(arrivals, 6);
    scene_end(stage);
}

TEST(readers_emitters_and_writers_of_grouped_types_overlap)
{
    test_need_threads();
    const keel_system_desc reader = {.view = KEEL_VIEW_OF(ReadApples)};
    const keel_system_desc emitter = {.uses = KEEL_USES(KEEL_EMITS(Ping)), .commands = true};
    check_overlap(reader, reader);
    check_overlap(emitter, emitter);
    check_overlap((keel_system_desc){.uses = KEEL_USES(KEEL_WRITES(Apples))},
                  (keel_system_desc){.uses = KEEL_USES(KEEL_WRITES(Pears))});
}

static void await_three(keel_ctx *ctx)
{
    await_count(keel_ctx_user(ctx), 3);
}

TEST(a_chain_finishes_while_an_unrelated_system_is_held)
{
    test_need_threads();
    scene stage = scene_of(2);
    atomic_int links = 0;
    KEEL_SYSTEM(stage.frame, await_three, .user = &links);
    for (size_t i = 0; i < 3; i++)
        add_numbered(stage.frame, i, count_run,
                     &(keel_system_desc){.user = &links, .view = KEEL_VIEW_OF(WriteApples)});
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(links, 3);
    scene_end(stage);
}

/* Counts the calls on the thread that made it, and on others. */
typedef struct thread_count {
    pthread_t home;
    atomic_int at_home, away;
} thread_count;

static void note_thread(keel_ctx *ctx)
{
    thread_count *calls = keel_ctx_user(ctx);
    atomic_fetch_add(pthread_equal(pthread_self(), calls->home) ? &calls->at_home : &calls->away,
                     1);
}

static bool agree_and_note_thread(keel_ctx *ctx)
{
    note_thread(ctx);
    return true;
}

TEST(the_caller_starts_on_the_longest_path)
{
    test_need_threads();
    scene stage = scene_of(2);
    thread_count head = {.home = pthread_self()};
    atomic_int arrivals = 0;
    KEEL_SYSTEM(stage.frame, meet, .user = &arrivals);
    KEEL_SYSTEM(stage.frame, note_thread, .user = &head);
    ADD(stage.frame, "tail", .after = KEEL_LABELS("note_thread"));
    keel_system_add(stage.frame, "end", meet,
                    &(keel_system_desc){.user = &arrivals, .after = KEEL_LABELS("tail")});
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(head.at_home, 1);
    scene_end(stage);
}

static void check_main_thread(scene stage)
{
    thread_count calls = {.home = pthread_self()};
    for (size_t i = 0; i < 6; i++)
        add_numbered(stage.frame, i, idle, &(keel_system_desc){.labels = KEEL_LABELS("work")});
    KEEL_SYSTEM(stage.frame, note_thread, .user = &calls, .main_thread = true,
                .when.test = agree_and_note_thread, .after = KEEL_LABELS("work"));
    keel_system_add(stage.frame, "sliced", note_thread,
                    &(keel_system_desc){
                        .user = &calls, .range = 3, .grain = 1, .labels = KEEL_LABELS("window")});
    KEEL_SYSTEM_SET(stage.frame, "window", .user = &calls, .main_thread = true,
                    .when.test = agree_and_note_thread, .after = KEEL_LABELS("s1"));
    for (int frame = 0; frame < 1000; frame++)
        REQUIRE(keel_workload_run(stage.frame) == KEEL_OK);
    CHECK_EQUAL(calls.at_home, 6000);
    CHECK_EQUAL(calls.away, 0);
}

TEST(main_thread_systems_their_slices_and_their_conditions_run_on_the_caller)
{
    on_each_scene(check_main_thread);
}

static _Thread_local bool is_caller;

static void meet_and_linger_on_a_worker(keel_ctx *ctx)
{
    meet(ctx);
    if (!is_caller)
        doze(500);
}

TEST(a_main_thread_system_wakes_the_sleeping_caller)
{
    test_need_threads();
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 3, .spin_microseconds = KEEL_NO_SPIN});
    scene stage = scene_from(KEEL_DESC(keel_world_desc, .pool = pool, .force_sharing = true));
    thread_count calls = {.home = pthread_self()};
    atomic_int arrivals = 0;
    is_caller = true;
    for (size_t i = 0; i < 2; i++)
        add_numbered(stage.frame, i, meet_and_linger_on_a_worker,
                     &(keel_system_desc){.user = &arrivals});
    KEEL_SYSTEM(stage.frame, note_thread, .user = &calls, .main_thread = true,
                .after = KEEL_LABELS("s0", "s1"));
    for (int frame = 0; frame < 20; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(calls.at_home, 20);
    scene_end(stage);
    CHECK_OK(keel_pool_destroy(pool));
}

static void meet_rounding_upward(keel_ctx *ctx)
{
    meet(ctx);
    volatile double one = 1;
    if (fegetround() != FE_UPWARD || one + 1e-30 == one)
        keel_ctx_fail(ctx, "another rounding mode");
}

TEST(systems_and_slices_round_as_the_caller_does)
{
    test_need_rounding_modes();
    scene stage = scene_of(2);
    atomic_int arrivals = 0;
    keel_system_desc desc = {.user = &arrivals};
    add_numbered(stage.frame, 0, meet_rounding_upward, &desc);
    add_numbered(stage.frame, 1, meet_rounding_upward, &desc);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "another rounding mode");
    fesetround(FE_UPWARD);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(
        KEEL_RUN(stage.world, meet_rounding_upward, .user = &arrivals, .range = 2, .grain = 1));
    fesetround(FE_TONEAREST);
    scene_end(stage);
}

#ifdef __SSE2_MATH__
static void meet_flushing_to_zero(keel_ctx *ctx)
{
    meet(ctx);
    volatile double least = DBL_MIN;
    volatile double half = least / 2;
    if (half != 0)
        keel_ctx_fail(ctx, "a denormal");
}

TEST(systems_and_slices_flush_to_zero_as_the_caller_does)
{
    scene stage = scene_of(2);
    atomic_int arrivals = 0;
    for (size_t i = 0; i < 2; i++)
        add_numbered(stage.frame, i, meet_flushing_to_zero, &(keel_system_desc){.user = &arrivals});
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "a denormal");
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(
        KEEL_RUN(stage.world, meet_flushing_to_zero, .user = &arrivals, .range = 2, .grain = 1));
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_SYSTEM, "a denormal");
    CHECK_EQUAL(outcome_of(stage.frame, "s1"), KEEL_OUTCOME_FAILED);
    scene_end(stage);
}
#else
SKIPPED_TEST(systems_and_slices_flush_to_zero_as_the_caller_does,
             "the test sets flush to zero through SSE")
#endif

#if TEST_HAS_POSIX
static void meet_with_signals_blocked_on_workers(keel_ctx *ctx)
{
    meet(ctx);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (sigismember(&blocked, SIGINT) == is_caller)
        keel_ctx_fail(ctx, "a wrong signal mask");
}

TEST(workers_block_signals_and_the_child_of_a_fork_between_frames_steps_on)
{
    test_need_fork();
    scene stage = scene_of(2);
    atomic_int arrivals = 0;
    is_caller = true;
    for (size_t i = 0; i < 2; i++)
        add_numbered(stage.frame, i, meet_with_signals_blocked_on_workers,
                     &(keel_system_desc){.user = &arrivals});
    CHECK_OK(keel_workload_run(stage.frame));
    bool steps_on = need_threads_after_fork();
    long child = test_fork();
    if (child == 0) {
        _Exit(steps_on && (keel_workload_run(stage.frame) != KEEL_OK || arrivals != 4 ||
                           keel_world_destroy(stage.world) != KEEL_OK));
    }
    CHECK_EQUAL(test_wait(child), 0);
    CHECK_OK(keel_workload_run(stage.frame));
    scene_end(stage);
}
#else
SKIPPED_TEST(workers_block_signals_and_the_child_of_a_fork_between_frames_steps_on,
             "this platform has no signals and no fork")
#endif

enum {
    WORLDS = 12,
    FRAMES = 20
};

typedef struct member {
    scene stage;
    thread_count calls;
    atomic_int slices;
} member;

static void run_members(void *members, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    for (member *at = (member *)members + begin; at < (member *)members + end; at++) {
        at->calls.home = pthread_self();
        for (int frame = 0; frame < FRAMES; frame++)
            keel_workload_run(at->stage.frame);
    }
}

static void check_ensemble(keel_pool *pool)
{
    member members[WORLDS] = {0};
    for (member *at = members; at < members + WORLDS; at++) {
        at->stage = scene_from(KEEL_DESC(keel_world_desc, .pool = pool, .force_sharing = true));
        for (size_t i = 0; i < 3; i++)
            add_numbered(at->stage.frame, i, count_run,
                         &(keel_system_desc){.user = &at->slices, .range = 4, .grain = 1});
        KEEL_SYSTEM(at->stage.frame, note_thread, .user = &at->calls, .main_thread = true,
                    .after = KEEL_LABELS("s2"));
    }
    CHECK_OK(keel_pool_for(pool, WORLDS, 1, run_members, members));
    for (member *at = members; at < members + WORLDS; at++) {
        CHECK_EQUAL(at->slices, FRAMES * 12);
        CHECK_EQUAL(at->calls.at_home, FRAMES);
        scene_end(at->stage);
    }
}

TEST(worlds_run_inside_jobs_of_the_pool_that_they_share)
{
    on_each_pool(check_ensemble);
}

static void do_nothing(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(a_pool_outlives_the_worlds_that_have_run_on_it)
{
    keel_pool *pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = 2));
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .pool = pool));
    CHECK_OK(KEEL_RUN(world, do_nothing));
    REQUIRE(CHECK_FAILS(keel_pool_destroy(pool), KEEL_ERROR_BUSY, "destroy its worlds first"));
    CHECK_OK(KEEL_RUN(world, do_nothing));
    CHECK_OK(keel_world_destroy(world));
    CHECK_OK(keel_pool_destroy(pool));
}
