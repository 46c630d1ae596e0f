/* Loops: their chunks, leaving and nesting them, and what may change meanwhile. */
#include "tests/world/fixture.h"

#include "world/context.h"

static size_t chunks_of_pairs(keel_world *world)
{
    size_t count = 0;
    KEEL_EACH(world, Pairs, pairs)
        count++;
    return count;
}

KEEL_VIEW(Wrapped, KEEL_WITHOUT(Date), KEEL_NESTED(Pairs, pairs));

TEST(storages_that_line_up_or_are_grouped_come_as_one_chunk)
{
    static keel_entity entities[1000];
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 1000, entities);
    for (int32_t i = 0; i < 1000; i++)
        KEEL_SET(world, entities[i], Berry, -i);
    CHECK_EQUAL(chunks_of_pairs(world), 1);
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Berry), fixture_ascending, NULL));
    CHECK_EQUAL(chunks_of_pairs(world), 1000);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    for (size_t i = 0; i < 1000; i += 10)
        KEEL_DELETE(world, entities[i], Berry);
    CHECK_EQUAL(chunks_of_pairs(world), 1);
    KEEL_EACH(world, Wrapped, wrapped)
        CHECK_EQUAL(wrapped.pairs.count, 900);
    fixture_close(world);
}

static Apple first_above(keel_world *world, Apple least)
{
    KEEL_EACH_ROW(world, Apples, apples, i)
        if (apples.apple[i] > least)
            return apples.apple[i];
    return -1;
}

TEST(break_and_return_end_a_loop_and_its_borrow)
{
    keel_entity entities[10];
    keel_world *world = fixture_open(1);
    int visits = 0;
    fixture_spawn_apples(world, 10, entities);
    for (size_t i = 0; i < 10; i += 2)
        KEEL_SET(world, entities[i], Berry, 0);
    KEEL_EACH_ROW(world, Pairs, pairs, i) {
        if (++visits < 3)
            continue;
        break;
    }
    KEEL_EACH(world, Pairs, pairs) {
        visits++;
        break;
    }
    CHECK_EQUAL(visits, 4);
    CHECK_EQUAL(first_above(world, 4), 5);
    CHECK_OK(keel_entity_despawn(world, entities[0]));
    CHECK_EQUAL(chunks_of_pairs(world), 4);
    keel_loop_end(NULL, 0, 0);
    fixture_close(world);
}

TEST(two_loops_over_one_view_nest)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 10, NULL);
    for (int pass = 0; pass < 2; pass++) {
        int sum = 0;
        KEEL_EACH_ROW(world, Apples, outer, i)
            KEEL_EACH_ROW(world, Apples, inner, k) {
                if (k > i)
                    break;
                sum += outer.apple[i] - inner.apple[k];
            }
        CHECK_EQUAL(sum, 165);
    }
    fixture_close(world);
}

TEST(rows_cannot_move_under_a_loop_but_other_storages_may_change)
{
    keel_entity entities[4];
    keel_world *world = fixture_open(1);
    keel_world *other = keel_world_create(NULL);
    const keel_type *apple = KEEL_TYPE(Apple);
    fixture_spawn_apples(world, 4, entities);
    keel_entity bare = KEEL_SPAWN(world);
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Cherry)));
    uint64_t digest = fixture_digest(world, apple);
    KEEL_EACH_ROW(world, Apples, apples, i) {
        keel_entity entity = apples.entities[i];
        CHECK_FAILS(KEEL_DELETE(world, entity, Apple), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(KEEL_SET(world, bare, Apple, 1), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_REFUSED(KEEL_SET(world, entity, Cherry, 1), KEEL_ERROR_BUSY, "'Cherry'", "'Apple'");
        CHECK_FAILS(keel_entity_despawn(world, entity), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(Apple)).bits, KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_entity_spawn_many(world, 9, &KEEL_VALUE(Apple), 1, NULL), KEEL_ERROR_BUSY,
                    "'Apple'");
        CHECK_NULL_FAILS(keel_entity_clone(world, entity).bits, KEEL_ERROR_BUSY, "'Apple'");
        CHECK_NULL_FAILS(keel_entity_move(world, entity, other).bits, KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_storage_clear(world, apple), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_storage_reserve(world, apple, 999), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_storage_shrink(world, apple), KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_group_sort(world, KEEL_GROUP(Apple, Cherry), KEEL_TYPE(Cherry),
                                    fixture_ascending, NULL),
                    KEEL_ERROR_BUSY, "'Apple'");
        CHECK_FAILS(keel_group_create(world, KEEL_GROUP(Berry, Date)), KEEL_ERROR_BUSY, "loop");
        CHECK_FAILS(keel_world_flush(world), KEEL_ERROR_BUSY, "loop");
        CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "loop");
        CHECK_OK(KEEL_SET(world, entity, Apple, apples.apple[i]));
        CHECK_OK(KEEL_SET(world, entity, Berry, 1));
        CHECK_OK(keel_entity_despawn(world, KEEL_SPAWN(world, KEEL_VALUE(Berry))));
    }
    CHECK_EQUAL(fixture_digest(world, apple), digest);
    CHECK_EQUAL(keel_entity_count(world), 5);
    CHECK_EQUAL(keel_entity_count(other), 0);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Pairs)), 4);
    keel_world_destroy(other);
    fixture_close(world);
}

static void replace_each(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, apples, i) {
        keel_command_despawn(ctx, apples.entities[i]);
        KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, apples.apple[i] + 100));
    }
}

TEST(with_queued_changes_each_row_is_visited_once)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 100, NULL);
    CHECK_OK(KEEL_RUN(world, replace_each, .view = KEEL_VIEW_OF(Apples), .commands = true));
    replace_each(world);
    CHECK_OK(keel_world_flush(world));
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL));
    CHECK_EQUAL(keel_entity_count(world), 100);
    KEEL_EACH_ROW(world, Apples, apples, i)
        CHECK_EQUAL(apples.apple[i], 200 + i);
    fixture_close(world);
}

static void abandon_a_loop(keel_ctx *ctx)
{
    CHECK(keel_loop_next(keel_loop_begin(ctx, KEEL_VIEW_OF(WrittenApples))).count);
}

static void stop_at_three(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, apples, i)
        if (apples.apple[i] == 3)
            break;
}

TEST(a_loop_flags_the_rows_that_it_reached_or_all_if_it_is_abandoned)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_counters counters;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    fixture_spawn_apples(world, 10, NULL);
    KEEL_SYSTEM(frame, abandon_a_loop, .view = KEEL_VIEW_OF(WrittenApples));
    KEEL_SYSTEM(frame, stop_at_three, .view = KEEL_VIEW_OF(WrittenApples));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_system_get_counters(frame, "abandon_a_loop", NULL, &counters));
    CHECK(counters.rows == 20 && counters.rows_flagged == 20);
    CHECK_OK(keel_system_get_counters(frame, "stop_at_three", NULL, &counters));
    CHECK(counters.rows == 8 && counters.rows_flagged == 8 && counters.chunks == 2);
    fixture_close(world);
}

KEEL_VIEW(Choosy, KEEL_WRITE_SOME(Apple, apple));

/* The two loops end in the order in which they began. */
static void overlap_two_loops(keel_ctx *ctx)
{
    keel_loop *pairs = keel_loop_begin(ctx, KEEL_VIEW_OF(Pairs));
    keel_loop *apples = keel_loop_begin(ctx, KEEL_VIEW_OF(Apples));
    while (keel_loop_next(pairs).count)
        continue;
    CHECK(ctx->holds && !ctx->holds->next);
    while (keel_loop_next(apples).count)
        continue;
    CHECK(!ctx->holds);
}

static void modify_all(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Choosy, choosy, i)
        *KEEL_MODIFY(choosy, apple, i) += 1;
}

static void visit_pairs(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs)
        continue;
    CHECK(!ctx->holds);
}

TEST(replays_of_a_few_rows_count_each_pass_and_notice_a_change_of_any_storage)
{
    keel_entity entities[5];
    keel_counters counters;
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    fixture_spawn_apples(world, 5, entities);
    KEEL_SYSTEM(frame, visit_pairs, .view = KEEL_VIEW_OF(Pairs));
    KEEL_SYSTEM(frame, modify_all, .view = KEEL_VIEW_OF(Choosy));
    KEEL_SYSTEM(frame, overlap_two_loops,
                .uses = KEEL_USES(KEEL_BORROWS(Pairs), KEEL_BORROWS(Apples)));
    for (size_t run = 0; run < 9; run++) {
        if (run % 3 == 0)
            KEEL_SET(world, entities[run / 3], Berry, 0);
        CHECK_OK(keel_workload_run(frame));
    }
    CHECK_OK(keel_system_get_counters(frame, "visit_pairs", NULL, &counters));
    CHECK(counters.rows == 3 + 6 + 9 && counters.chunks == 9);
    CHECK_OK(keel_system_get_counters(frame, "modify_all", NULL, &counters));
    CHECK_EQUAL(counters.rows_flagged, 45);
    fixture_close(world);
}
