/* Memory that comes back: the report, trimming, and buffers that shrink after a burst. */
#include "tests/faults/village.h"

#include <stdio.h>

static size_t part_of(keel_world *world, keel_memory_category part)
{
    size_t bytes = 0;
    CHECK_OK(keel_world_memory(world, part, &bytes));
    return bytes;
}

/* A part that was counted twice would leave the rest below zero, and so above the whole. */
static void check_report(keel_world *world, const test_allocator *memory)
{
    size_t sum = 0;
    for (keel_memory_category part = KEEL_MEMORY_STORAGES; part <= KEEL_MEMORY_OTHER; part++) {
        CHECK(part_of(world, part) < (size_t)memory->bytes);
        sum += part_of(world, part);
    }
    CHECK_EQUAL(sum, memory->bytes);
    CHECK_EQUAL(part_of(world, KEEL_MEMORY_ALL), memory->bytes);
}

/* ---- A world whose every buffer follows one number ---- */

typedef struct storm {
    test_allocator memory;
    keel_world *world;
    keel_workload *frame;
    size_t size;
} storm;

static size_t size_of(keel_ctx *ctx)
{
    return ((const storm *)keel_ctx_user(ctx))->size;
}

static void strike(keel_ctx *ctx)
{
    keel_entity victim = keel_storage_column(ctx, KEEL_TYPE(Spare)).entities[0];
    keel_ctx_scratch(ctx, size_of(ctx) * 100);
    for (size_t i = 0; i < size_of(ctx); i++) {
        KEEL_SEND_KEY(ctx, i, Visit, victim);
        KEEL_COMMAND_SET(ctx, victim, Spare, 1);
        keel_command_despawn(ctx, keel_command_spawn(ctx, NULL, 0));
    }
}

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static size_t slices_of(keel_ctx *ctx)
{
    return size_of(ctx) / 100 + 1;
}

static void storm_open(storm *self, unsigned threads)
{
    test_allocator_init(&self->memory);
    self->world =
        KEEL_WORLD(.allocator = &self->memory.allocator, .threads = threads, .force_sharing = true);
    self->frame = keel_workload_create(self->world, "frame");
    KEEL_SPAWN(self->world, KEEL_VALUE(Spare));
    CHECK_OK(KEEL_SYSTEM(self->frame, strike, .user = self, .commands = true,
                         .uses = KEEL_USES(KEEL_EMITS(Visit), KEEL_READS(Spare))));
    CHECK_OK(KEEL_SYSTEM(self->frame, idle, .user = self, .range_of = slices_of, .grain = 1,
                         .uses = KEEL_USES(KEEL_READS_INBOX(Visit))));
}

/* Runs a frame of this size and then `quiet` small ones, and returns their allocations. */
static long storm_run(storm *self, size_t size, int quiet)
{
    long calls = self->memory.calls;
    for (int i = 0; i <= quiet; i++) {
        self->size = i ? 1 : size;
        REQUIRE(keel_workload_run(self->frame) == KEEL_OK);
    }
    return self->memory.calls - calls;
}

static void storm_close(storm *self)
{
    CHECK_OK(keel_world_destroy(self->world));
    CHECK_EQUAL(self->memory.bytes, 0);
}

enum {
    BURST = 20000,
    SLACK = 16384 /* Bytes. Small buffers may stay. */
};

TEST(quiet_frames_give_back_what_a_burst_took)
{
    storm self;
    storm_open(&self, 1);
    storm_run(&self, 1, 2);
    long calm = self.memory.bytes;
    storm_run(&self, BURST, 1000);
    CHECK(self.memory.bytes > calm + 200L * BURST);
    storm_run(&self, 1, 600);
    CHECK(self.memory.bytes < calm + SLACK);
    CHECK_EQUAL(storm_run(&self, 1, 3000), 0);
    storm_close(&self);
}

TEST(a_steady_heavy_load_keeps_its_buffers)
{
    storm self;
    storm_open(&self, 1);
    storm_run(&self, 600, 0);
    storm_run(&self, 600, 0);
    long calls = 0;
    for (int i = 0; i < 1600; i++)
        calls += storm_run(&self, 600, 0);
    CHECK_EQUAL(calls, 0);
    storm_close(&self);
}

TEST(bursts_that_recur_come_to_allocate_nothing_until_they_stop)
{
    static const struct {
        int pause, lessons;
    } rhythms[] = {{900, 1}, {3000, 2}, {10000, 3}};
    for (size_t i = 0; i < COUNT_OF(rhythms); i++) {
        storm self;
        storm_open(&self, 1);
        storm_run(&self, 1, 2);
        long calm = self.memory.bytes;
        for (int burst = 0; burst < rhythms[i].lessons; burst++)
            CHECK(storm_run(&self, BURST / 4, rhythms[i].pause) > 0);
        for (int burst = 0; burst < 2; burst++)
            CHECK_EQUAL(storm_run(&self, BURST / 4, rhythms[i].pause), 0);
        storm_run(&self, 1, rhythms[i].pause / 4 + 2000);
        CHECK(self.memory.bytes < calm + SLACK);
        storm_close(&self);
    }
}

TEST(a_world_that_is_only_flushed_shrinks_too)
{
    storm self;
    storm_open(&self, 1);
    for (int i = 0; i < BURST; i++)
        keel_command_despawn(self.world, KEEL_NO_ENTITY);
    CHECK(part_of(self.world, KEEL_MEMORY_COMMANDS) > 16L * BURST);
    for (int i = 0; i < 1600; i++)
        REQUIRE(keel_world_flush(self.world) == KEEL_OK);
    CHECK(part_of(self.world, KEEL_MEMORY_COMMANDS) < SLACK);
    storm_close(&self);
}

TEST(a_log_keeps_its_unread_events_as_it_shrinks_even_without_memory)
{
    for (int starved = 0; starved < 2; starved++) {
        storm self;
        storm_open(&self, 1);
        storm_run(&self, BURST, 2);
        keel_cursor *slow = keel_cursor_create(self.world, "slow", KEEL_USES(KEEL_READS(Visit)));
        storm_run(&self, 3, 0);
        keel_workload *empty = keel_workload_create(self.world, "empty");
        CHECK_OK(keel_workload_run(empty));
        test_allocator_fail(&self.memory, starved ? 0 : -1, true);
        keel_error_set(KEEL_ERROR_SYSTEM, "the latest failure");
        for (int i = 0; i < 1600; i++)
            REQUIRE(keel_workload_run(empty) == KEEL_OK);
        CHECK_TEXT(keel_error_message(), "the latest failure");
        test_allocator_fail(&self.memory, -1, false);
        CHECK_EQUAL(part_of(self.world, KEEL_MEMORY_STORAGES) > 16L * BURST, starved);
        keel_log log = keel_event_read(keel_cursor_open(slow), KEEL_TYPE(Visit));
        CHECK(log.count == 3 && log.entities[2].bits == 2);
        CHECK_OK(keel_cursor_close(slow));
        storm_close(&self);
    }
}

static void blur(keel_ctx *ctx)
{
    size_t index = keel_ctx_slice(ctx).index;
    size_t *small = keel_ctx_scratch(ctx, sizeof *small), *tile = keel_ctx_scratch(ctx, 1 << 20);
    *small = tile[0] = tile[(1 << 20) / sizeof *tile - 1] = index;
    memset(keel_ctx_scratch(ctx, 100), 0xff, 100);
    if (*small != index || tile[0] != index)
        keel_ctx_fail(ctx, "another call has this scratch memory");
}

TEST(scratch_follows_the_threads_and_not_the_slices_or_systems)
{
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        storm self;
        storm_open(&self, threads);
        for (char name[] = "a"; name[0] <= 'z'; name[0]++)
            keel_system_add(self.frame, name, blur,
                            KEEL_DESC(keel_system_desc, .range = name[0] == 'a' ? 200 : 0,
                                      .grain = name[0] == 'a'));
        storm_run(&self, 1, 1);
        CHECK(part_of(self.world, KEEL_MEMORY_SCRATCH) < (threads * 3 + 1) << 20);
        CHECK_EQUAL(storm_run(&self, 1, 20), 0);
        check_report(self.world, &self.memory);
        storm_close(&self);
    }
}

/* ---- The report, and trimming ---- */

static void stroll(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Walkers, walkers, i)
        walkers.position[i].x += (float)walkers.speed[i];
}

static void wake(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)world, (void)entity, (void)event, (void)user;
}

TEST(the_report_names_what_a_burst_took_and_a_trim_gives_it_back)
{
    static keel_entity people[BURST];
    static keel_timer alarms[BURST];
    storm self;
    storm_open(&self, 2);
    keel_world *world = self.world;
    CHECK_OK(KEEL_SYSTEM(self.frame, stroll, .split = KEEL_VIEW_OF(Walkers)));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age)));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Status)));
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Alarm), wake, NULL));
    storm_run(&self, 1, 2);
    size_t calm[KEEL_MEMORY_OTHER + 1];
    for (keel_memory_category part = KEEL_MEMORY_ALL; part <= KEEL_MEMORY_OTHER; part++)
        calm[part] = part_of(world, part);

    for (Age i = 0; i < BURST; i++) {
        people[i] = KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, i));
        alarms[i] = KEEL_EVERY(world, people[i], 1, Alarm);
        if (i % 2)
            KEEL_SET(world, people[i], Asleep);
    }
    storm_run(&self, BURST, 70);
    CHECK_OK(keel_world_save(world, "burst.keel"));
    CHECK_OK(keel_world_load(world, "burst.keel", NULL));
    CHECK(remove("burst.keel") == 0);
    check_report(world, &self.memory);
    for (keel_memory_category part = KEEL_MEMORY_STORAGES; part < KEEL_MEMORY_OTHER; part++)
        CHECK(part_of(world, part) > calm[part] + BURST);
    CHECK(part_of(world, KEEL_MEMORY_OTHER) < calm[KEEL_MEMORY_OTHER] + SLACK);

    for (size_t i = 0; i < BURST; i++) {
        CHECK_OK(keel_timer_cancel(world, alarms[i]));
        keel_entity_despawn(world, people[i]);
    }
    storm_run(&self, 1, 1);
    CHECK_OK(keel_world_trim(world));
    check_report(world, &self.memory);
    /* Handles keep their generations, and archetypes their block numbers. */
    for (keel_memory_category part = KEEL_MEMORY_STORAGES; part <= KEEL_MEMORY_OTHER; part++) {
        size_t each = part == KEEL_MEMORY_STORAGES ? 8 : part == KEEL_MEMORY_ARCHETYPES ? 14 : 0;
        CHECK_EQUAL(part_of(world, part) < calm[part] + each * BURST + 2L * SLACK ? 0 : part, 0);
    }
    storm_close(&self);
}

static uint64_t counters_digest(keel_workload *workload, const char *system)
{
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(workload, system, KEEL_VIEW_OF(Walkers), &counters));
    return village_mix(village_mix(counters.rows, counters.chunks), counters.runs);
}

TEST(a_trim_changes_no_later_result_even_when_it_runs_out_of_memory)
{
    for (int arranged = 0; arranged < 2; arranged++) {
        village pair[2];
        for (size_t i = 0; i < 2; i++) {
            pair[i] = (village){.threads = 2, .auto_group = arranged};
            test_allocator_init(&pair[i].memory);
            REQUIRE(village_build(&pair[i]) == KEEL_OK);
            CHECK_OK(
                KEEL_SYSTEM(pair[i].frame, stroll, .split = KEEL_VIEW_OF(Walkers), .grain = 5));
        }
        long refusals = 0;
        for (long frame = 0; frame < 120; frame++) {
            uint64_t hashes[2];
            for (size_t i = 0; i < 2; i++) {
                for (int k = 0; k < 3; k++)
                    KEEL_EVERY(pair[i].world, pair[i].elders[k], 7, Alarm);
                CHECK_OK(village_drive(&pair[i], 1));
                CHECK_OK(frame % 4 ? KEEL_OK : village_look(&pair[i]));
                CHECK_OK(keel_world_hash(pair[i].world, &hashes[i]));
            }
            REQUIRE(hashes[0] == hashes[1] && pair[0].observed == pair[1].observed);
            REQUIRE(village_fingerprint(pair[0].world) == village_fingerprint(pair[1].world));
            REQUIRE(counters_digest(pair[0].frame, "stroll") ==
                    counters_digest(pair[1].frame, "stroll"));
            test_allocator_fail(&pair[1].memory, frame % 2 ? frame / 2 : -1, frame % 4 == 1);
            keel_status status = keel_world_trim(pair[1].world);
            test_allocator_fail(&pair[1].memory, -1, false);
            CHECK_EQUAL(status, pair[1].memory.refused > refusals ? KEEL_ERROR_MEMORY : KEEL_OK);
            CHECK_EQUAL(keel_ctx_status(pair[1].world), status);
            refusals = pair[1].memory.refused;
            REQUIRE(!village_audit(pair[1].world));
        }
        CHECK(refusals > 20);
        village_close(&pair[0]);
        village_close(&pair[1]);
    }
}

static void fail_late(keel_ctx *ctx)
{
    if (keel_ctx_slice(ctx).index == 40)
        keel_ctx_fail(ctx, "a late slice");
}

TEST(a_slice_s_failure_can_be_read_after_a_trim)
{
    storm self;
    storm_open(&self, 1);
    self.size = 1;
    KEEL_SYSTEM(self.frame, fail_late, .range = 50, .grain = 1);
    CHECK_FAILS(keel_workload_run(self.frame), KEEL_ERROR_SYSTEM, "a late slice");
    CHECK_OK(keel_world_trim(self.world));
    keel_system_result result;
    CHECK_OK(keel_system_get_result(self.frame, "fail_late", &result));
    CHECK_CONTAINS(result.message, "a late slice");
    storm_close(&self);
}
