/* The cost model, on a clock that only the systems move, and what a steady frame asks for. */
#include "scheduler/jobs/ticks.h"
#include "scheduler/run/executor.h"
#include "tests/jobs/fixture.h"
#include "tests/plan/fixture.h"

#include <errno.h>

static atomic_bool clock_is_ours, refuse_threads;
static _Thread_local uint64_t our_ticks = 1;
static _Thread_local uint64_t ticks_per_reading;
static atomic_int threads_started, graphs_shared, loops_spread;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(keel_ticks_now) __real_keel_ticks_now, __wrap_keel_ticks_now;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(keel_scope_open) __real_keel_scope_open, __wrap_keel_scope_open;
__typeof__(keel_pool_spread) __real_keel_pool_spread, __wrap_keel_pool_spread;

static _Thread_local bool is_spreading;

uint64_t __wrap_keel_ticks_now(void)
{
    return clock_is_ours ? our_ticks += ticks_per_reading : __real_keel_ticks_now();
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (refuse_threads)
        return EAGAIN;
    threads_started++;
    return __real_pthread_create(thread, attributes, run, argument);
}

keel_status __wrap_keel_scope_open(keel_pool *pool, keel_scope **scope)
{
    graphs_shared += !is_spreading;
    return __real_keel_scope_open(pool, scope);
}

keel_status __wrap_keel_pool_spread(keel_pool *pool, size_t count, keel_worker_piece_fn body,
                                    void *argument)
{
    loops_spread++;
    is_spreading = true;
    keel_status status = __real_keel_pool_spread(pool, count, body, argument);
    is_spreading = false;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

static double call_nanoseconds;
static atomic_int calls;

static void spend(keel_ctx *ctx)
{
    (void)ctx;
    calls++;
    our_ticks += (uint64_t)(call_nanoseconds / keel_tick_nanoseconds());
}

typedef struct bench {
    keel_pool *pool;
    scene stage;
} bench;

/* `count` systems that spend our clock's time, on two threads that the model is free to use. */
static bench bench_of(size_t count, keel_system_desc desc)
{
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 2, .spin_microseconds = KEEL_NO_SPIN});
    scene stage = scene_from(KEEL_DESC(keel_world_desc, .pool = pool));
    for (size_t i = 0; i < count; i++)
        add_numbered(stage.frame, i, spend, &desc);
    CHECK_OK(keel_workload_prepare(stage.frame));
    threads_started = 0;
    clock_is_ours = true;
    return (bench){pool, stage};
}

static void bench_end(bench self)
{
    scene_end(self.stage);
    CHECK_OK(keel_pool_destroy(self.pool));
    clock_is_ours = refuse_threads = false;
}

static void run_frames(bench self, int frames, double nanoseconds)
{
    call_nanoseconds = nanoseconds;
    graphs_shared = loops_spread = calls = 0;
    for (int i = 0; i < frames; i++)
        REQUIRE(keel_workload_run(self.stage.frame) == KEEL_OK);
}

TEST(a_graph_is_shared_only_while_its_systems_are_dear)
{
    bench self = bench_of(20, (keel_system_desc){0});
    run_frames(self, 100, 40);
    CHECK_EQUAL(graphs_shared + threads_started, 0);
    run_frames(self, 10, 50000);
    run_frames(self, 10, 50000);
    CHECK_EQUAL(graphs_shared, 10);
    CHECK_EQUAL(calls, 200);
    for (int round = 0; graphs_shared && round < 2000; round++)
        run_frames(self, 10, 100);
    run_frames(self, 100, 100);
    CHECK_EQUAL(graphs_shared, 0);
    bench_end(self);
}

TEST(systems_that_only_look_dear_while_they_are_timed_are_not_shared)
{
    bench self = bench_of(400, (keel_system_desc){0});
    ticks_per_reading = (uint64_t)(300 / keel_tick_nanoseconds());
    run_frames(self, 10, 10);
    run_frames(self, 100, 10);
    CHECK_EQUAL(graphs_shared, 0);
    ticks_per_reading = 0;
    bench_end(self);
}

TEST(a_chain_is_never_shared)
{
    bench self = bench_of(20, (keel_system_desc){.view = KEEL_VIEW_OF(WriteApples)});
    run_frames(self, 20, 1e6);
    CHECK_EQUAL(graphs_shared + threads_started, 0);
    keel_step step;
    CHECK_OK(keel_plan_get_step(keel_workload_plan(self.stage.frame), 5, &step));
    CHECK_NEAR(step.seconds, 1e-3, 1e-6);
    bench_end(self);
}

TEST(slices_are_spread_only_while_they_are_dear)
{
    bench self = bench_of(1, (keel_system_desc){.range = 32, .grain = 1});
    run_frames(self, 100, 20);
    CHECK_EQUAL(loops_spread + threads_started, 0);
    run_frames(self, 10, 50000);
    run_frames(self, 10, 50000);
    CHECK_EQUAL(loops_spread, 10);
    CHECK_EQUAL(calls, 320);
    for (int round = 0; loops_spread && round < 2000; round++)
        run_frames(self, 10, 50);
    run_frames(self, 100, 50);
    CHECK_EQUAL(loops_spread, 0);
    bench_end(self);
}

TEST(dear_work_is_shared_in_its_very_first_run)
{
    bench self = bench_of(5, (keel_system_desc){.labels = KEEL_LABELS("wide")});
    KEEL_SYSTEM(self.stage.frame, spend, .after = KEEL_LABELS("wide"));
    run_frames(self, 1, 1e6);
    CHECK(graphs_shared == 1 && calls == 6);
    run_frames(self, 2, 1e6);
    CHECK(graphs_shared == 2 && calls == 12);
    CHECK_OK(KEEL_RUN(self.stage.world, spend, .range = 8, .grain = 1));
    CHECK(loops_spread == 1 && calls == 20);
    bench_end(self);
}

TEST(one_slow_frame_starts_no_thread)
{
    bench self = bench_of(3, (keel_system_desc){.range = 8, .grain = 1});
    run_frames(self, 10, 20);
    run_frames(self, 1, 1e6);
    run_frames(self, 100, 20);
    CHECK_EQUAL(threads_started, 0);
    bench_end(self);
}

TEST(without_threads_a_run_goes_on_alone_unless_sharing_is_forced)
{
    test_need_threads();
    bench self = bench_of(4, (keel_system_desc){.range = 4, .grain = 1});
    refuse_threads = true;
    run_frames(self, 10, 1e6);
    CHECK_EQUAL(calls, 160);
    scene forced = scene_of(2);
    KEEL_SYSTEM(forced.frame, spend);
    CHECK_FAILS(keel_workload_run(forced.frame), KEEL_ERROR_THREAD, "");
    CHECK_EQUAL(calls, 160);
    scene_end(forced);
    refuse_threads = false;
    run_frames(self, 1100, 1e6);
    CHECK_EQUAL(threads_started, 1);
    bench_end(self);
}

static void wait_in_piece(void *data, size_t begin, size_t end, unsigned worker)
{
    (void)begin;
    (void)end;
    wait_at_gate(*(gate **)data, worker);
}

/* Whether work that 16 cores would do in a sixteenth of the time is shared, with so many awake. */
static bool is_shared_with(unsigned awake, double nanoseconds)
{
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 16, .spin_microseconds = KEEL_NO_SPIN});
    gate held = {0};
    gate *shared_gate = &held;
    keel_ticket *ticket =
        keel_pool_enqueue(pool, awake, 1, wait_in_piece, &shared_gate, sizeof(gate *));
    await_count(&held.entered, (int)awake);
    while (keel_pool_awake(pool) > awake)
        doze(20);
    keel_executor executor = {.pool = pool, .cores = 16, .tick_nanoseconds = 1, .started = true};
    bool shared =
        keel_executor_request_threads(&executor, nanoseconds, nanoseconds * 15 / 16, false);
    held.opened = 1;
    CHECK_OK(keel_ticket_finish(ticket));
    CHECK_OK(keel_pool_destroy(pool));
    return shared;
}

TEST(one_awake_worker_does_not_stand_for_all)
{
    test_need_threads();
    CHECK(is_shared_with(15, 12000));
    CHECK(is_shared_with(10, 12000));
    CHECK(!is_shared_with(1, 12000));
    CHECK(is_shared_with(1, 21000));
    CHECK(!is_shared_with(0, 21000));
    CHECK(is_shared_with(0, 40000));
}

static void grow_and_ping(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WriteApples, chunk, i)
        KEEL_EMIT(ctx, Ping, chunk.apples[i]++);
}

TEST(a_prepared_run_does_not_plan_and_a_steady_one_allocates_nothing)
{
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        test_allocator memory;
        test_allocator_init(&memory);
        scene stage = scene_from(KEEL_DESC(keel_world_desc, .allocator = &memory.allocator,
                                           .threads = threads, .force_sharing = true));
        spawn_apples(stage.world, 100, 0);
        ADD(stage.frame, "read", .uses = KEEL_USES(KEEL_READS(Ping)), .when.every = 2);
        KEEL_SYSTEM_SET(stage.frame, "read", .when.every = 2);
        CHECK_OK(keel_workload_prepare(stage.frame));
        long before = memory.calls;
        CHECK_OK(keel_workload_run(stage.frame));
        CHECK(threads > 1 || memory.calls == before);

        KEEL_SYSTEM(stage.frame, grow_and_ping, .split = KEEL_VIEW_OF(WriteApples), .grain = 10,
                    .uses = KEEL_USES(KEEL_EMITS(Ping)));
        for (int frame = 0; frame < 120; frame++) {
            before = frame == 20 ? memory.calls : before;
            keel_system_set_enabled(stage.frame, "grow_and_ping", frame != 50);
            CHECK_OK(keel_workload_run(stage.frame));
        }
        CHECK_EQUAL(memory.calls, before);
        scene_end(stage);
    }
}

static void spend_on_each_row(keel_ctx *ctx)
{
    calls++;
    KEEL_EACH(ctx, WriteApples, chunk)
        our_ticks += (uint64_t)((double)chunk.count * call_nanoseconds / keel_tick_nanoseconds());
}

TEST(a_confined_system_has_as_many_slices_as_its_cost_is_worth)
{
    bench self = bench_of(0, (keel_system_desc){0});
    spawn_apples(self.stage.world, 400, 0);
    KEEL_SYSTEM(self.stage.frame, spend_on_each_row, .split = KEEL_VIEW_OF(WriteApples),
                .confined = true);
    run_frames(self, 5, 2);
    run_frames(self, 10, 2);
    CHECK_EQUAL(calls, 10);
    CHECK_EQUAL(loops_spread, 0);
    run_frames(self, 2, 10000); /* The second is timed, as the first was long. */
    run_frames(self, 10, 2);
    CHECK_EQUAL(calls, 10);
    run_frames(self, 10, 10000);
    run_frames(self, 10, 10000);
    CHECK(calls >= 10 * 16);
    CHECK_EQUAL(loops_spread, 10);
    CHECK_EQUAL(counters_of(self.stage.frame, "spend_on_each_row").chunks, 47);
    bench_end(self);
}
