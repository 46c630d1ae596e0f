/* What the counters of a system, and of each of its views, count. */
#include "tests/world/fixture.h"

KEEL_VIEW(SomeBerries, KEEL_WRITE_SOME(Berry, berry));

enum {
    ROWS = 100,
    RUNS = 3
};

/* Each entity has an Apple, and the first 5 of every 10 a Berry. */
static keel_workload *plant(keel_world *world)
{
    keel_entity entities[ROWS];
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Berry), KEEL_TRACK_MODIFIED));
    fixture_spawn_apples(world, ROWS, entities);
    for (int32_t i = 0; i < ROWS; i++)
        if (i % 10 < 5)
            KEEL_SET(world, entities[i], Berry, i);
    return keel_workload_create(world, "frame");
}

static keel_counters counted(keel_workload *frame, const char *name, const keel_view *view)
{
    keel_counters counters = {0};
    CHECK_OK(keel_system_get_counters(frame, name, view, &counters));
    return counters;
}

#define CHECK_COUNTERS(actual, ...) check_counters((actual), (keel_counters){__VA_ARGS__})

static void check_counters(keel_counters actual, keel_counters wanted)
{
    CHECK_EQUAL(actual.runs, wanted.runs);
    CHECK_EQUAL(actual.skips, wanted.skips);
    CHECK_EQUAL(actual.rows, wanted.rows);
    CHECK_EQUAL(actual.chunks, wanted.chunks);
    CHECK_EQUAL(actual.lookups, wanted.lookups);
    CHECK_EQUAL(actual.rows_flagged, wanted.rows_flagged);
    CHECK_EQUAL(actual.structural_changes, wanted.structural_changes);
    CHECK_EQUAL(actual.commands_skipped, wanted.commands_skipped);
    CHECK_EQUAL(actual.commands_dropped, wanted.commands_dropped);
}

static void use_three_views(keel_ctx *ctx)
{
    KEEL_EACH(ctx, WrittenApples, all)
        all.apple[0]++;
    KEEL_EACH_ROW(ctx, SomeBerries, some, i)
        if (some.berry[i] % 10 == 0)
            *KEEL_MODIFY(some, berry, i) += 10;
    KEEL_EACH(ctx, Pairs, pairs) {
        Apples one;
        KEEL_LOOKUP(ctx, Apples, pairs.entities[0], &one);
        (void)KEEL_GET(ctx, pairs.entities[0], Berry);
        (void)KEEL_HAS(ctx, pairs.entities[0], Apple);
    }
}

TEST(each_view_has_its_part_of_a_systems_counts)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = plant(world);
    const char *name = "use_three_views";
    KEEL_SYSTEM(frame, use_three_views, .when.every = 2,
                .uses = KEEL_USES(KEEL_BORROWS(WrittenApples), KEEL_BORROWS(SomeBerries),
                                  KEEL_BORROWS(Pairs), KEEL_BORROWS(Apples)));
    CHECK_COUNTERS(counted(frame, name, NULL), 0);
    for (int run = 0; run < RUNS; run++)
        CHECK_OK(keel_workload_run(frame));
    CHECK_COUNTERS(counted(frame, name, KEEL_VIEW_OF(WrittenApples)), .runs = 2, .skips = 1,
                   .rows = 200, .chunks = 2, .rows_flagged = 200);
    CHECK_COUNTERS(counted(frame, name, KEEL_VIEW_OF(SomeBerries)), .runs = 2, .skips = 1,
                   .rows = 100, .chunks = 2, .rows_flagged = 20);
    CHECK_COUNTERS(counted(frame, name, KEEL_VIEW_OF(Pairs)), .runs = 2, .skips = 1, .rows = 100,
                   .chunks = 20);
    CHECK_COUNTERS(counted(frame, name, KEEL_VIEW_OF(Apples)), .runs = 2, .skips = 1,
                   .lookups = 20);
    CHECK_COUNTERS(counted(frame, name, NULL), .runs = 2, .skips = 1, .rows = 400, .chunks = 24,
                   .lookups = 60, .rows_flagged = 220);
    fixture_close(world);
}

static void queue_changes(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pairs, pairs, i) {
        (void)KEEL_GET(ctx, pairs.entities[i], Apple);
        KEEL_COMMAND_SET(ctx, pairs.entities[i], Cherry, 1);
        KEEL_COMMAND_DELETE(ctx, pairs.entities[i], Cherry);
        KEEL_COMMAND_SET(ctx, pairs.entities[i], Berry, 2);
    }
}

static void spawn_and_strip(keel_ctx *ctx)
{
    keel_entity entity = KEEL_SPAWN(ctx, KEEL_VALUE(Cherry), KEEL_VALUE(Date));
    KEEL_DELETE(ctx, entity, Cherry);
    KEEL_DELETE(ctx, entity, Cherry);
    keel_entity_despawn(ctx, entity);
}

TEST(changes_are_counted_against_their_system_alike_on_any_threads)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_workload *frame = plant(world);
        KEEL_SYSTEM(frame, queue_changes, .split = KEEL_VIEW_OF(Pairs), .grain = 10,
                    .commands = true);
        KEEL_SYSTEM(frame, spawn_and_strip, .exclusive = true);
        for (int run = 0; run < RUNS; run++)
            CHECK_OK(keel_workload_run(frame));
        CHECK_OK(keel_system_set_enabled(frame, "queue_changes", false));
        CHECK_OK(keel_workload_run(frame));
        CHECK_COUNTERS(counted(frame, "queue_changes", NULL), .runs = 3, .skips = 1, .rows = 150,
                       .chunks = 30, .lookups = 150, .rows_flagged = 150,
                       .structural_changes = 300);
        CHECK_COUNTERS(counted(frame, "spawn_and_strip", NULL), .runs = 4,
                       .structural_changes = 16);
        fixture_close(world);
    }
}

static void walk_pairs(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs)
        continue;
}

TEST(a_group_shows_as_fewer_chunks_and_replacing_a_system_starts_its_counts_again)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = plant(world);
    const keel_system_desc desc = {.view = KEEL_VIEW_OF(Pairs)};
    keel_system_add(frame, "walk", walk_pairs, &desc);
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    CHECK_OK(keel_workload_run(frame));
    CHECK_COUNTERS(counted(frame, "walk", NULL), .runs = 2, .rows = 100, .chunks = 10 + 1);
    CHECK_OK(keel_system_replace(frame, "walk", walk_pairs, &desc));
    CHECK_OK(keel_workload_run(frame));
    CHECK_COUNTERS(counted(frame, "walk", NULL), .runs = 1, .rows = 50, .chunks = 1);

    keel_counters counters;
    CHECK_FAILS(keel_system_get_counters(frame, "run", NULL, &counters), KEEL_ERROR_MISSING,
                "'run'");
    CHECK_FAILS(keel_system_get_counters(frame, "walk", NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    fixture_close(world);
}
