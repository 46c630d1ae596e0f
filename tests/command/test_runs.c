/* Many commands alike share a record, and must act as they would apart. That their rows do is
 * tested in tests/world/test_short_paths.c. */
#include "tests/world/fixture.h"

#include "command/queue.h"

enum {
    ROWS = 1000
};

typedef struct {
    int32_t number;
} Owned;
KEEL_COMPONENT(Owned, number);

static keel_entity apples[ROWS];

static void queue_berries(keel_ctx *ctx)
{
    for (size_t i = 0; i < ROWS; i++)
        KEEL_COMMAND_SET(ctx, apples[i], Berry, (Berry)i);
}

TEST(like_commands_take_little_more_than_their_entities_and_values)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    queue_berries(world);
    for (size_t i = 0; i < ROWS; i += 2)
        KEEL_COMMAND_DELETE(world, apples[i], Berry);
    keel_queue_close_run(world->queue);
    size_t payload = ROWS * (sizeof(keel_entity) + sizeof(Berry)) + ROWS / 2 * sizeof(keel_entity);
    CHECK(keel_queue_size(world) < payload + payload / 10);
    CHECK_OK(keel_world_flush(world));
    size_t right = 0;
    for (size_t i = 0; i < ROWS; i++)
        right += VALUE_OF(world, apples[i], Berry) == (i % 2 ? (Berry)i : -1);
    CHECK_EQUAL(right, ROWS);
    fixture_close(world);
}

TEST(a_run_keeps_its_place_among_other_commands_and_outlives_a_trim)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    queue_berries(world);
    keel_entity pending = KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Berry, -2));
    keel_command_despawn(world, apples[500]);
    queue_berries(world);
    CHECK_OK(KEEL_COMMAND_SET(world, pending, Berry, -3));
    CHECK_FAILS(KEEL_COMMAND_SET(world, (keel_entity){pending.bits + 1}, Berry, 0),
                KEEL_ERROR_ARGUMENT, "pending");
    queue_berries(world);
    CHECK_OK(keel_world_trim(world));
    KEEL_COMMAND_SET(world, apples[1], Berry, -4);
    KEEL_COMMAND_SET(world, apples[2], Berry);
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(world->counters.commands_skipped, 2);
    CHECK_EQUAL(VALUE_OF(world, apples[1], Berry), -4);
    CHECK_EQUAL(VALUE_OF(world, apples[2], Berry), 0);
    CHECK_EQUAL(VALUE_OF(world, apples[ROWS - 1], Berry), ROWS - 1);
    keel_column berries = keel_storage_column(world, KEEL_TYPE(Berry));
    CHECK_EQUAL(berries.count, ROWS);
    CHECK_EQUAL(((const Berry *)berries.values)[500], -3);
    fixture_close(world);
}

static void queue_owned(keel_ctx *ctx)
{
    for (size_t i = 0; i < ROWS; i++)
        REQUIRE(KEEL_COMMAND_SET(ctx, apples[i], Owned, (int32_t)i) == KEEL_OK);
}

static void queue_owned_and_fail(keel_ctx *ctx)
{
    queue_owned(ctx);
    keel_ctx_fail(ctx, "on purpose");
}

TEST(each_value_of_a_run_is_destroyed_once_whether_applied_skipped_or_dropped)
{
    enum {
        SKIP,
        FAIL_SYSTEM,
        RUN_OUT,
        END_WORLD,
        FATES
    };
    for (int fate = 0; fate < FATES; fate++) {
        static fixture_lifetimes lifetimes;
        lifetimes = (fixture_lifetimes){.issued = ROWS};
        keel_world *world = fixture_open(1);
        fixture_own(world, KEEL_TYPE(Owned), &lifetimes);
        fixture_spawn_apples(world, ROWS, apples);
        keel_entity_despawn(world, apples[700]);
        if (fate == FAIL_SYSTEM)
            CHECK_FAILS(KEEL_RUN(world, queue_owned_and_fail, .commands = true), KEEL_ERROR_SYSTEM,
                        "on purpose");
        else
            queue_owned(world);
        if (fate == SKIP)
            CHECK_OK(keel_world_flush(world));
        if (fate == RUN_OUT) {
            CHECK_OK(keel_storage_reserve(world, KEEL_TYPE(Owned), 100));
            test_allocator_fail(&fixture_memory, 4, false);
            CHECK_FAILS(keel_world_flush(world), KEEL_ERROR_MEMORY, "");
            size_t applied = keel_storage_column(world, KEEL_TYPE(Owned)).count;
            CHECK(applied >= 100 && applied < 700);
            CHECK_EQUAL(world->counters.commands_dropped, ROWS - applied);
        }
        CHECK_EQUAL(world->counters.commands_skipped, fate == SKIP);
        fixture_close(world);
        CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
    }
}

static keel_status fold_number(const keel_state *state, keel_value value, uint64_t *hash)
{
    (void)state;
    *hash = fixture_mix(*hash, (uint64_t) * (const int32_t *)value.data);
    return KEEL_OK;
}

/* Timers' handles come from the size, and verifying compares the hash. */
TEST(where_runs_begin_shows_in_neither_a_queues_hash_nor_its_slices_size)
{
    uint64_t hashes[2] = {0};
    size_t sizes[2], bytes[2];
    for (int apart = 0; apart < 2; apart++) {
        keel_world *world = fixture_open(1);
        fixture_spawn_apples(world, ROWS, apples);
        keel_type berry = *KEEL_TYPE(Berry);
        berry.id = apart ? 0 : berry.id; /* With no id, each command is checked on its own. */
        for (Berry i = 0; i < ROWS; i++) {
            if (i < 700)
                keel_command_set(world, apples[i], (keel_value){&berry, i < 500 ? &i : NULL});
            else
                keel_command_delete(world, apples[i], &berry);
        }
        CHECK_OK(keel_queue_hash(world, fold_number, &hashes[apart]));
        sizes[apart] = keel_queue_slice_size(world);
        bytes[apart] = keel_queue_size(world);
        fixture_close(world);
    }
    CHECK(bytes[0] < bytes[1]);
    CHECK_EQUAL(hashes[0], hashes[1]);
    CHECK_EQUAL(sizes[0], sizes[1]);
}

static void queue_in_callback(void *ctx, size_t piece)
{
    CHECK_FAILS(KEEL_COMMAND_SET(ctx, apples[piece], Berry, 1), KEEL_ERROR_BUSY, "callback");
}

TEST(an_open_run_lets_no_refused_command_in)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    queue_berries(world);
    CHECK_OK(keel_ctx_parallel_for(world, 1, queue_in_callback, world));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(VALUE_OF(world, apples[0], Berry), 0);
    keel_cursor *local = keel_cursor_create_local(world, "local", NULL);
    queue_berries(keel_cursor_open(local));
    CHECK_FAILS(keel_cursor_close(local), KEEL_ERROR_ACCESS, "cannot change 'Berry'");
    fixture_close(world);
}
