/* Keeping rows in archetype order while a world changes. */
#include "tests/grouping/drift.h"
#include "tests/snapshot/tape.h"
#include "world/state.h"

KEEL_VIEW(Desserts, KEEL_READ(Cherry, cherry), KEEL_READ(Date, date));
KEEL_VIEW(Thawed, KEEL_READ(Berry, berry), KEEL_READ(Cherry, cherry), KEEL_WITHOUT(Frozen));

enum {
    ROWS = 6000
};

static const keel_type *const all_types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry),  KEEL_TYPE(Cherry),
                                             KEEL_TYPE(Date),  KEEL_TYPE(Frozen), NULL};

/* An Apple and any of the other types, all with the value `number`. Returns how many. */
static size_t pick_values(const int32_t *number, keel_value *values)
{
    uint64_t seed = (uint64_t)*number;
    uint64_t kind = test_random(&seed) | 1;
    size_t count = 0;
    for (const keel_type *const *type = all_types; *type; type++, kind >>= 1)
        if (kind & 1)
            values[count++] = (keel_value){*type, (*type)->size ? number : NULL};
    return count;
}

static void fill(keel_world *world, int32_t rows)
{
    for (int32_t number = 0; number < rows; number++) {
        keel_value values[5];
        keel_entity_spawn(world, values, pick_values(&number, values));
    }
    CHECK_OK(keel_ctx_status(world));
}

/* What it queues depends on the order of its rows, so any difference in that order spreads. It
 * keeps the number of entities of each kind. */
static void replace_some(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs) {
        size_t i = fixture_mix(pairs.entities[0].bits, pairs.count) % 64;
        if (i >= pairs.count)
            continue;
        keel_value values[5];
        keel_command_despawn(ctx, pairs.entities[i]);
        keel_command_spawn(ctx, values, pick_values(&pairs.apple[i], values));
    }
}

static void check_rows(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Desserts, desserts, i)
        if (desserts.cherry[i] != desserts.date[i])
            keel_ctx_fail(ctx, "a row has the values of two entities");
}

static keel_workload *add_systems(keel_world *world)
{
    static drift_load thawed;
    thawed = (drift_load){.view = KEEL_VIEW_OF(Thawed), .passes = 1};
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, replace_some, .split = KEEL_VIEW_OF(Pairs), .grain = 64, .commands = true);
    KEEL_SYSTEM(frame, check_rows, .split = KEEL_VIEW_OF(Desserts), .grain = 100);
    drift_add_join(frame, "thawed", &thawed);
    return frame;
}

static uint64_t order_of(keel_world *world)
{
    uint64_t order = 0;
    for (const keel_type *const *type = all_types; *type; type++)
        order = fixture_mix(order, fixture_digest(world, *type));
    return order;
}

static uint64_t history_of(keel_workload *frame, int runs)
{
    uint64_t history = 0;
    for (int run = 0; run < runs; run++) {
        drift_run(frame, 1);
        history = fixture_mix(history, order_of(keel_workload_world(frame)));
    }
    return history;
}

static void check_long_chunks(keel_world *world)
{
    const keel_view *views[] = {KEEL_VIEW_OF(Pairs), KEEL_VIEW_OF(Desserts), KEEL_VIEW_OF(Thawed)};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        CHECK(keel_view_count(world, views[i]) > 20 * drift_chunks(world, views[i]));
}

TEST(views_that_overlap_without_nesting_all_get_long_chunks_while_entities_come_and_go)
{
    keel_world *world = fixture_open_grouping(1);
    fill(world, ROWS);
    size_t pairs = keel_view_count(world, KEEL_VIEW_OF(Pairs));
    CHECK(pairs < 3 * drift_chunks(world, KEEL_VIEW_OF(Pairs)));
    keel_workload *frame = add_systems(world);
    for (int age = 0; age < 10; age++) {
        drift_run(frame, 40);
        check_long_chunks(world);
    }
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Pairs)), pairs);
    CHECK_EQUAL(keel_world_get_arrangement(world)->archetype_count, 16);
    fixture_close(world);
}

TEST(rows_have_the_same_order_after_every_run_on_any_threads)
{
    uint64_t serial = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open_grouping(threads);
        fill(world, ROWS);
        uint64_t history = history_of(add_systems(world), 40);
        serial = threads == 1 ? history : serial;
        CHECK_EQUAL(history, serial);
        fixture_close(world);
    }
}

TEST(rows_move_the_same_way_after_a_restore_a_load_or_a_clone_at_any_age)
{
    for (int age = 0; age < 40; age += 1 + age / 2) {
        keel_world *world = fixture_open_grouping(1);
        fill(world, ROWS);
        keel_workload *frame = add_systems(world);
        drift_run(frame, age);
        keel_entity_despawn(world, keel_storage_column(world, KEEL_TYPE(Date)).entities[9]);
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        tape saved = tape_of(world);
        const keel_world_desc desc = {.threads = 1, .auto_group = true};
        keel_world *others[] = {keel_world_clone(world, &desc), keel_world_create(&desc)};
        keel_workload *frames[] = {add_systems(others[0]), add_systems(others[1])};
        CHECK_OK(tape_load(&saved, others[1], NULL));
        uint64_t history = history_of(frame, 20);
        CHECK_OK(keel_snapshot_restore(snapshot, world));
        CHECK_EQUAL(history_of(frame, 20), history);
        for (size_t i = 0; i < COUNT_OF(others); i++) {
            CHECK_EQUAL(history_of(frames[i], 20), history);
            keel_world_destroy(others[i]);
        }
        tape_release(&saved);
        keel_snapshot_destroy(snapshot);
        fixture_close(world);
    }
}

TEST(looking_at_a_world_does_not_change_how_it_is_arranged)
{
    uint64_t histories[2] = {0};
    for (int looks = 0; looks < 2; looks++) {
        keel_world *world = fixture_open_grouping(1);
        keel_workload *frame = drift_fill(world);
        drift_load load = {.view = KEEL_VIEW_OF(Pairs), .passes = 1};
        drift_load drawing = {.view = KEEL_VIEW_OF(Desserts), .passes = 9};
        drift_add_join(frame, "join", &load);
        keel_workload *screen = keel_workload_create_local(world, "screen");
        drift_add_join(screen, "draw", &drawing);
        for (int run = 0; run < 40; run++) {
            if (looks) {
                drift_chunks(world, drawing.view);
                drift_run(screen, 1);
                CHECK_EQUAL(drift_reason(world, KEEL_TYPE(Date)), KEEL_ORDER_NOT_JOINED);
            }
            histories[looks] = fixture_mix(histories[looks], history_of(frame, 1));
        }
        fixture_close(world);
    }
    CHECK_EQUAL(histories[1], histories[0]);
}

static void drop_berries_under_apples(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, all, i) {
        *(int64_t *)keel_ctx_user(ctx) += all.apple[i];
        if (all.apple[i] % 2)
            KEEL_DELETE(ctx, all.entities[i], Berry);
    }
}

TEST(a_direct_edit_moves_no_row_of_another_type_and_joins_see_it_at_once)
{
    keel_world *world = fixture_open_grouping(1);
    keel_workload *frame = drift_fill(world);
    drift_load load = {.view = KEEL_VIEW_OF(Pairs), .passes = 1};
    drift_add_join(frame, "join", &load);
    drift_run(frame, 20);
    REQUIRE(drift_reason(world, KEEL_TYPE(Berry)) == KEEL_ORDER_ARRANGED);
    int64_t sum = 0;
    CHECK_OK(KEEL_RUN(world, drop_berries_under_apples, .user = &sum, .view = KEEL_VIEW_OF(Apples),
                      .uses = KEEL_USES(KEEL_EDITS(Berry))));
    CHECK_EQUAL(sum, DRIFT_ROWS * (DRIFT_ROWS - 1) / 2);
    size_t matching = 0;
    KEEL_EACH_ROW(world, Pairs, pairs, i)
        matching += pairs.apple[i] == pairs.berry[i] && pairs.apple[i] % 2 == 0;
    CHECK_EQUAL(matching, DRIFT_ROWS / 2);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Pairs)), DRIFT_ROWS / 2);
    fixture_close(world);
}

static void note_order(keel_ctx *ctx)
{
    uint64_t *orders = keel_ctx_user(ctx);
    orders[1] = fixture_digest(ctx, KEEL_TYPE(Apple));
    orders[0] = orders[0] ? orders[0] : orders[1];
}

TEST(a_flush_moves_no_row_in_a_run_that_has_inserted_and_removed_none)
{
    keel_world *world = fixture_open_grouping(1);
    fill(world, ROWS);
    drift_run(add_systems(world), 20);
    uint64_t orders[2] = {0};
    keel_workload *quiet = keel_workload_create(world, "quiet");
    const keel_system_desc *desc =
        KEEL_DESC(keel_system_desc, .user = orders, .view = KEEL_VIEW_OF(Apples), .commands = true);
    for (char name[] = "a"; name[0] < 'g'; name[0]++) {
        keel_system_add(quiet, name, note_order, desc);
        keel_workload_add_flush(quiet);
    }
    for (size_t run = 0; run < 20; run++) {
        if (run % 4 == 0)
            KEEL_SET(world, keel_storage_column(world, KEEL_TYPE(Apple)).entities[run * 99],
                     Frozen);
        orders[0] = 0;
        drift_run(quiet, 1);
        CHECK_EQUAL(orders[1], orders[0]);
    }
    fixture_close(world);
}

TEST(a_steady_frame_allocates_nothing)
{
    keel_world *world = fixture_open_grouping(1);
    fill(world, ROWS);
    keel_workload *frame = add_systems(world);
    drift_run(frame, 300);
    long calls = fixture_memory.calls;
    drift_run(frame, 100);
    CHECK_EQUAL(fixture_memory.calls, calls);
    fixture_close(world);
}

TEST(once_its_rows_are_placed_no_run_moves_more_than_a_small_share_of_them)
{
    enum {
        MANY = 40000
    };
    static keel_entity before[MANY];
    keel_world *world = fixture_open_grouping(1);
    fill(world, MANY);
    keel_workload *frame = add_systems(world);
    drift_run(frame, 10);
    size_t most = 0;
    for (int run = 0; run < 150; run++) {
        memcpy(before, keel_storage_column(world, KEEL_TYPE(Apple)).entities, sizeof before);
        drift_run(frame, 1);
        const keel_entity *after = keel_storage_column(world, KEEL_TYPE(Apple)).entities;
        size_t moved = 0;
        for (size_t row = 0; row < MANY; row++)
            moved += before[row].bits != after[row].bits;
        most = moved > most ? moved : most;
    }
    CHECK(most > 0 && most < MANY / 10);
    fixture_close(world);
}

TEST(a_failed_allocation_while_arranging_loses_no_row_and_the_next_runs_go_on)
{
    bool failed = true;
    for (long successes = 0; failed; successes++) {
        keel_world *world = fixture_open_grouping(1);
        fill(world, 1000);
        keel_workload *frame = add_systems(world);
        drift_run(frame, 1);
        test_allocator_fail(&fixture_memory, successes, false);
        for (int run = 0; run < 4; run++) {
            keel_status status = keel_workload_run(frame);
            CHECK(status == KEEL_OK || status == KEEL_ERROR_MEMORY);
            CHECK_OK(keel_state_validate(world->state));
        }
        failed = fixture_memory.refused;
        CHECK(failed || successes > 20);
        test_allocator_fail(&fixture_memory, -1, false);
        drift_run(frame, 40);
        CHECK_EQUAL(drift_reason(world, KEEL_TYPE(Berry)), KEEL_ORDER_ARRANGED);
        fixture_close(world);
    }
}

TEST(damaged_archetypes_in_a_file_are_refused_or_dropped)
{
    keel_world *world = fixture_open_grouping(1);
    fill(world, 400);
    keel_workload *frame = add_systems(world);
    drift_run(frame, 12);
    tape sealed = tape_of(world);
    tape contents = tape_open(&sealed);
    REQUIRE(contents.bytes.items);
    const unsigned char *section = tape_find(&contents, "archetypes", strlen("archetypes"));
    REQUIRE(section);
    size_t refused = 0, loaded = 0;
    for (size_t at = (size_t)(section - contents.bytes.items); at < contents.bytes.count; at += 5) {
        contents.bytes.items[at] ^= 3;
        tape damaged = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
        contents.bytes.items[at] ^= 3;
        bool opens = tape_load(&damaged, world, NULL) == KEEL_OK;
        tape_release(&damaged);
        refused += !opens;
        loaded += opens;
        drift_run(frame, opens ? 2 : 0);
        CHECK_OK(keel_state_validate(world->state));
        CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Apples)), 400);
    }
    CHECK(refused > 0 && loaded > 0);
    tape_release(&sealed);
    tape_release(&contents);
    fixture_close(world);
}
