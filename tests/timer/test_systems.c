/* Timers posted, cancelled and read by systems. */
#include "tests/loop/fixture.h"

#include <string.h>

typedef struct Fuse {
    keel_timer timer;
} Fuse;
KEEL_COMPONENT(Fuse, timer.bits);
KEEL_VIEW(Fused, KEEL_WRITE(Fuse, fuse));

enum {
    ENTITIES = 2000
};

static void relight(keel_ctx *ctx)
{
    keel_random_stream stream = keel_random_stream_make(1, "fuses", keel_clock_read(ctx).steps);
    KEEL_EACH_ROW(ctx, Fused, row, i) {
        keel_random random = keel_random_make(stream, row.entities[i].bits);
        if (keel_random_chance(&random, 0.5))
            keel_timer_cancel(ctx, row.fuse[i].timer);
        double delay = (double)keel_random_below(&random, 4);
        row.fuse[i].timer = KEEL_AFTER(ctx, row.entities[i], delay, Note, .number = (int)i);
    }
}

static void trace(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event;
    uint64_t *order = user;
    *order = *order * 31 + entity.bits + (uint64_t)keel_clock_time(world);
}

typedef struct result {
    uint64_t order, firings;
    Fuse fuses[ENTITIES];
} result;

static void burn(unsigned threads, keel_system_desc how, result *out)
{
    keel_world *world =
        keel_world_create(&(keel_world_desc){.threads = threads, .force_sharing = true});
    keel_timer_set_handler(world, KEEL_TYPE(Note), trace, &out->order);
    CHECK_OK(keel_entity_spawn_many(world, ENTITIES, &KEEL_VALUE(Fuse), 1, NULL));
    keel_workload *step = keel_workload_create(world, "step");
    keel_system_add(step, "relight", relight, &how);
    CHECK_OK(keel_driver_run_steps(world, &(keel_driver_desc){.step = step}, 6));
    out->firings = keel_clock_read(world).firings;
    memcpy(out->fuses, keel_storage_column(world, KEEL_TYPE(Fuse)).values, sizeof out->fuses);
    keel_world_destroy(world);
}

TEST(split_systems_post_and_cancel_with_the_serial_result_and_the_same_handles)
{
    static result at_once;
    static result split[4];
    const unsigned threads[] = {1, 2, 3, 8};
    burn(1, (keel_system_desc){.exclusive = true}, &at_once);
    CHECK(at_once.firings > 2 * ENTITIES && at_once.firings < 4 * ENTITIES);
    for (int i = 0; i < 4; i++) {
        burn(threads[i],
             (keel_system_desc){.split = KEEL_VIEW_OF(Fused), .grain = 64, .commands = true},
             &split[i]);
        CHECK(split[i].order == at_once.order && split[i].firings == at_once.firings);
        CHECK(!memcmp(&split[i], &split[0], sizeof split[0]));
    }
}

static void lay_egg(keel_ctx *ctx)
{
    keel_entity egg = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Fuse));
    KEEL_AFTER(ctx, egg, 1, Note, 5, egg);
    keel_entity broken = KEEL_COMMAND_SPAWN(ctx);
    keel_command_despawn(ctx, broken);
    KEEL_AFTER(ctx, broken, 1, Note, 6, broken);
}

static void read_inboxes(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Fused, row, i)
        KEEL_EACH_INBOX(ctx, row.entities[i], Note, note)
            journal_add(keel_ctx_user(ctx), "read %d, %s", note->number,
                        note->about.bits == row.entities[i].bits ? "its own" : "another's");
}

TEST(a_timer_on_a_pending_entity_arrives_in_the_real_ones_inbox)
{
    journal log = {0};
    keel_world *world = noting_world(&log, NULL);
    keel_workload *step = keel_workload_create(world, "step");
    KEEL_SYSTEM(step, read_inboxes, .view = KEEL_VIEW_OF(Fused), .user = &log,
                .uses = KEEL_USES(KEEL_READS_INBOX(Note)));
    CHECK_OK(KEEL_RUN(world, lay_egg, .commands = true));
    CHECK_EQUAL(keel_timer_count(world), 1);
    CHECK_OK(keel_driver_run_steps(world, &(keel_driver_desc){.step = step}, 2));
    CHECK_TEXT(log.text, "5@1 read 5, its own");
    keel_world_destroy(world);
}

static void post_one(keel_ctx *ctx)
{
    *(keel_timer *)keel_ctx_user(ctx) = KEEL_AFTER(ctx, KEEL_NO_ENTITY, 1, Note);
}

static void cancel_one(keel_ctx *ctx)
{
    keel_timer_cancel(ctx, *(keel_timer *)keel_ctx_user(ctx));
}

TEST(an_exclusive_system_cancels_a_post_that_is_still_queued)
{
    keel_world *world = keel_world_create(NULL);
    keel_timer timer;
    keel_workload *step = keel_workload_create(world, "step");
    KEEL_SYSTEM(step, post_one, .user = &timer, .commands = true);
    KEEL_SYSTEM(step, cancel_one, .user = &timer, .exclusive = true);
    CHECK_OK(keel_workload_run(step));
    CHECK(timer.bits[0]);
    CHECK_EQUAL(keel_timer_count(world), 0);
    keel_world_destroy(world);
}

static void post_and_fail(keel_ctx *ctx)
{
    post_one(ctx);
    keel_ctx_fail(ctx, "no fuel");
}

static void count_timers(keel_ctx *ctx)
{
    keel_timer_count(ctx);
}

TEST(undeclared_and_failed_systems_post_nothing)
{
    keel_world *world = keel_world_create(NULL);
    keel_timer timer = {{0}};
    CHECK_FAILS(KEEL_RUN(world, post_one, .user = &timer), KEEL_ERROR_ACCESS, ".commands");
    CHECK_FAILS(KEEL_RUN(world, cancel_one, .user = &timer), KEEL_ERROR_ACCESS, "cancel_one");
    CHECK_FAILS(KEEL_RUN(world, count_timers, .commands = true), KEEL_ERROR_ACCESS, ".exclusive");
    CHECK_FAILS(KEEL_RUN(world, post_and_fail, .user = &timer, .commands = true), KEEL_ERROR_SYSTEM,
                "no fuel");
    CHECK_EQUAL(keel_timer_count(world), 0);
    keel_world_destroy(world);
}

TEST(steady_steps_with_timers_allocate_nothing)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world =
        keel_world_create(&(keel_world_desc){.allocator = &memory.allocator, .threads = 1});
    keel_timer timer = {{0}};
    keel_driver_desc driver = {.step = keel_workload_create(world, "step"), .step_time = 0.3};
    KEEL_SYSTEM(driver.step, post_one, .user = &timer, .commands = true);
    KEEL_SYSTEM(driver.step, cancel_one, .user = &timer, .commands = true,
                .after = KEEL_LABELS("post_one"));
    KEEL_EVERY(world, KEEL_NO_ENTITY, 0.7, Note);
    CHECK_OK(keel_driver_run_steps(world, &driver, 100));
    long calls = memory.calls;
    CHECK_OK(keel_driver_run_steps(world, &driver, 2000));
    CHECK_EQUAL(memory.calls, calls);
    CHECK_EQUAL(keel_timer_count(world), 1);
    keel_world_destroy(world);
}
