/* Long runs and large worlds. They are small here, and have their full size with KEEL_SOAK set. */
#include "tests/faults/village.h"

#include <stdio.h>
#include <stdlib.h>

KEEL_VIEW(Ageing, KEEL_WRITE(Age, age), KEEL_READ(Speed, speed));

static bool is_soak(void)
{
    return getenv("KEEL_SOAK") != NULL;
}

static void count_people(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) = keel_view_count(ctx, KEEL_VIEW_OF(Ages));
}

/* What a tool or an editor does now and then. Each name is new, so none may be kept. */
static void meddle(village *self, keel_snapshot *snapshot, long frame)
{
    char name[32];
    size_t people = 0;
    snprintf(name, sizeof name, "tool %07ld", frame);
    keel_cursor *cursor = keel_cursor_create(self->world, name, KEEL_USES(KEEL_READS(Visit)));
    keel_workload *tool = keel_workload_create(self->world, name);
    keel_system_add(tool, name, count_people,
                    KEEL_DESC(keel_system_desc, .user = &people, .view = KEEL_VIEW_OF(Ages),
                              .uses = KEEL_USES(KEEL_READS_DELETED(Status))));
    REQUIRE(cursor && keel_workload_run(tool) == KEEL_OK);
    REQUIRE(people == VILLAGE_ELDERS + VILLAGE_MORTALS);
    REQUIRE(keel_snapshot_take(snapshot, self->world) == KEEL_OK);
    REQUIRE(village_drive(self, 1) == KEEL_OK);
    REQUIRE(keel_snapshot_restore(snapshot, self->world) == KEEL_OK);
    REQUIRE(keel_workload_destroy(tool) == KEEL_OK && keel_cursor_destroy(cursor) == KEEL_OK);
}

/* Returns the most bytes that were in use between two frames. */
static long churn(village *self, keel_snapshot *snapshot, long first, long end)
{
    long most = 0;
    for (long frame = first; frame < end; frame++) {
        if (village_drive(self, 1) != KEEL_OK || (frame % 4 == 0 && village_look(self) != KEEL_OK))
            REQUIRE(false);
        /* At first in every frame, so that the snapshot meets the world at its largest. */
        if (frame < 500 || frame % 50 == 0)
            meddle(self, snapshot, frame);
        most = self->memory.bytes > most ? self->memory.bytes : most;
    }
    return most;
}

TEST(memory_stays_flat_through_frames_with_churn)
{
    long frames = is_soak() ? 1000000 : 8000;
    village self;
    village_open(&self, 1);
    keel_snapshot *snapshot = keel_snapshot_create(&self.memory.allocator);
    CHECK_OK(keel_report_start(self.frame, KEEL_DESC(keel_report_desc, .runs = 4)));
    long early = churn(&self, snapshot, 0, frames / 4);
    long late = churn(&self, snapshot, frames / 4, frames);
    if (is_soak())
        printf("%ld frames: at most %ld bytes in the first quarter, and %ld in the rest. ", frames,
               early, late);
    CHECK_EQUAL(late > early ? late - early : 0, 0);
    CHECK_EQUAL(keel_clock_read(self.world).steps, frames);
    CHECK(!village_audit(self.world));
    keel_snapshot_destroy(snapshot);
    village_close(&self);
}

static void grow_older(keel_ctx *ctx)
{
    Total *total = KEEL_PART(ctx, Total);
    KEEL_EACH_ROW(ctx, Ageing, ageing, i)
        *total += ageing.age[i] += ageing.speed[i];
}

static void cull(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ages, ages, i)
        if (ages.age[i] % 10 == 1)
            keel_command_despawn(ctx, ages.entities[i]);
}

static Total total_after_ageing(keel_world *world)
{
    REQUIRE(KEEL_RUN(world, grow_older, .split = KEEL_VIEW_OF(Ageing),
                     .uses = KEEL_USES(KEEL_EMITS(Total))) == KEEL_OK);
    return *KEEL_GET_UNIQUE(world, Total);
}

TEST(a_very_large_world_runs_loses_a_tenth_and_is_restored)
{
    const Total count = is_soak() ? 50000000 : 200000;
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 2));
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_entity last = {0};
    for (Age age = 0; age < count; age++)
        last = KEEL_SPAWN(world, KEEL_VALUE(Age, age), KEEL_VALUE(Speed, 1));
    REQUIRE(keel_ctx_status(world) == KEEL_OK);
    CHECK_EQUAL(total_after_ageing(world), count * (count + 1) / 2);

    uint64_t before, after;
    keel_memory memory;
    CHECK_OK(keel_storage_memory(world, NULL, &memory));
    if (is_soak())
        printf("%lld entities: %zu bytes used. ", (long long)count, memory.total.used);
    CHECK_OK(keel_world_hash(world, &before));
    CHECK_OK(keel_snapshot_take(snapshot, world));

    /* The ages are 1 to `count`, and 1, 11, 21 and so on go. */
    Total dead = count / 10, their_ages = dead + 10 * dead * (dead - 1) / 2;
    CHECK_OK(KEEL_RUN(world, cull, .split = KEEL_VIEW_OF(Ages), .commands = true));
    CHECK_EQUAL(keel_entity_count(world), count - dead);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Age, Speed)));
    CHECK_EQUAL(total_after_ageing(world), count * (count + 1) / 2 - their_ages + count - dead);
    CHECK_EQUAL(*KEEL_GET(world, last, Age), count + 1);

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_OK(keel_world_hash(world, &after));
    CHECK(after == before && keel_entity_count(world) == (size_t)count);
    keel_snapshot_destroy(snapshot);
    CHECK_OK(keel_world_destroy(world));
}
