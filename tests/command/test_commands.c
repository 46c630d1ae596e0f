/* Commands: their order, pending handles, and those that come too late. */
#include "tests/world/fixture.h"

enum {
    PARENTS = 10000,
    SPARES = 4000
};

static keel_counters counters_of(keel_workload *frame, const char *name)
{
    keel_counters counters = {0};
    CHECK_OK(keel_system_get_counters(frame, name, NULL, &counters));
    return counters;
}

static void give_birth(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, parents, i) {
        keel_entity child = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Berry, parents.apple[i]));
        KEEL_COMMAND_SET(ctx, parents.entities[i], Link, child);
    }
}

TEST(children_of_a_split_system_get_the_same_handles_and_rows_on_any_threads)
{
    static keel_entity parents[PARENTS];
    static keel_entity spares[SPARES];
    uint64_t serial = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        fixture_spawn_apples(world, PARENTS, parents);
        CHECK_OK(keel_entity_spawn_many(world, SPARES, NULL, 0, spares));
        for (size_t i = 0; i < SPARES; i++)
            keel_entity_despawn(world, spares[i * 7 % SPARES]);
        CHECK_OK(KEEL_RUN(world, give_birth, .split = KEEL_VIEW_OF(Apples), .grain = 100,
                          .commands = true));
        const Berry *berries = keel_storage_column(world, KEEL_TYPE(Berry)).values;
        int right = 0;
        for (int32_t i = 0; i < PARENTS; i++) {
            const Link *link = KEEL_GET(world, parents[i], Link);
            right += link && VALUE_OF(world, link->target, Berry) == i && berries[i] == i;
        }
        CHECK_EQUAL(right, PARENTS);
        CHECK_EQUAL(keel_entity_count(world), 2 * PARENTS);
        uint64_t digest = fixture_mix(fixture_digest(world, KEEL_TYPE(Link)),
                                      fixture_digest(world, KEEL_TYPE(Berry)));
        serial = threads == 1 ? digest : serial;
        CHECK_EQUAL(digest, serial);
        fixture_close(world);
    }
}

static void replace(keel_ctx *ctx)
{
    keel_command_despawn(ctx, *(keel_entity *)keel_ctx_user(ctx));
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, 2));
}

static void come_late(keel_ctx *ctx)
{
    keel_entity old = *(keel_entity *)keel_ctx_user(ctx);
    keel_entity pending = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Cherry));
    KEEL_COMMAND_SET(ctx, old, Berry, 3);
    KEEL_COMMAND_DELETE(ctx, old, Apple);
    keel_command_despawn(ctx, old);
    keel_command_despawn_tree(ctx, old);
    keel_command_attach(ctx, pending, old);
    keel_command_attach(ctx, old, pending);
    KEEL_COMMAND_DELETE(ctx, pending, Date);
    keel_command_despawn(ctx, pending);
    KEEL_COMMAND_SET(ctx, pending, Berry, 3);
}

TEST(commands_on_a_dead_entity_are_skipped_and_counted_against_their_system)
{
    keel_world *world = fixture_open(2);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_entity old = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    KEEL_SYSTEM(frame, replace, .user = &old, .commands = true);
    KEEL_SYSTEM(frame, come_late, .user = &old, .commands = true);
    CHECK_OK(keel_workload_run(frame));
    keel_column apples = keel_storage_column(world, KEEL_TYPE(Apple));
    REQUIRE(apples.count == 1);
    keel_entity successor = apples.entities[0];
    CHECK((uint32_t)successor.bits == (uint32_t)old.bits && successor.bits != old.bits);
    CHECK(VALUE_OF(world, successor, Apple) == 2 && !KEEL_HAS(world, successor, Berry));
    CHECK_EQUAL(keel_entity_count(world), 1);
    CHECK_EQUAL(counters_of(frame, "replace").commands_skipped, 0);
    CHECK_EQUAL(counters_of(frame, "come_late").commands_skipped, 7);
    CHECK_EQUAL(counters_of(frame, "replace").structural_changes, 2);
    fixture_close(world);
}

TEST(commands_on_a_world_apply_in_order_at_a_flush_or_before_a_run)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Berry, 9)));
    keel_entity entity = KEEL_SPAWN(world);
    keel_entity first =
        KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Apple, 1), KEEL_VALUE(Frozen), KEEL_VALUE(Berry));
    keel_entity second = KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Link, first));
    KEEL_COMMAND_SET(world, entity, Link, second);
    KEEL_COMMAND_DELETE(world, first, Apple);
    KEEL_COMMAND_SET(world, first, Apple, 2);
    KEEL_COMMAND_SET(world, first, Apple, 3);
    KEEL_COMMAND_SET(world, KEEL_NO_ENTITY, Weather, 4);
    CHECK(keel_entity_is_pending(first) && !keel_entity_is_pending(entity));
    CHECK_EQUAL(keel_entity_count(world), 1);
    CHECK_OK(keel_workload_run(keel_workload_create(world, "empty")));
    REQUIRE(KEEL_HAS(world, entity, Link));
    second = KEEL_GET(world, entity, Link)->target;
    REQUIRE(KEEL_HAS(world, second, Link));
    first = KEEL_GET(world, second, Link)->target;
    CHECK(VALUE_OF(world, first, Apple) == 3 && VALUE_OF(world, first, Berry) == 9);
    CHECK(KEEL_HAS(world, first, Frozen) && VALUE_OF(world, KEEL_NO_ENTITY, Weather) == 4);
    fixture_close(world);
}

#define NOT_HERE(call) CHECK_FAILS(call, KEEL_ERROR_ARGUMENT, "pending handle")

static void pass_to_next_slice(keel_ctx *ctx)
{
    keel_entity *handle = keel_ctx_user(ctx);
    keel_entity own = KEEL_COMMAND_SPAWN(ctx);
    if (handle->bits)
        keel_command_despawn(ctx, *handle);
    *handle = own;
}

TEST(a_pending_handle_is_refused_outside_its_slice_and_after_its_flush)
{
    keel_world *world = fixture_open(1);
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Link), KEEL_VALUE(Apple));
    keel_entity pending = KEEL_COMMAND_SPAWN(world);
    Apples row;
    NOT_HERE(STATUS_OF(KEEL_GET(world, pending, Apple)));
    NOT_HERE(STATUS_OF(KEEL_HAS(world, pending, Apple)));
    NOT_HERE(STATUS_OF(KEEL_LOOKUP(world, Apples, pending, &row)));
    NOT_HERE(STATUS_OF(keel_loop_begin_list(world, KEEL_VIEW_OF(Apples), &pending, 1)));
    NOT_HERE(STATUS_OF(keel_entity_is_alive(world, pending)));
    NOT_HERE(KEEL_SET(world, pending, Apple, 1));
    NOT_HERE(KEEL_SET(world, entity, Link, pending));
    NOT_HERE(STATUS_OF(KEEL_SPAWN(world, KEEL_VALUE(Link, pending)).bits));
    NOT_HERE(keel_entity_spawn_many(world, 1, &KEEL_VALUE(Link, pending), 1, NULL));
    NOT_HERE(keel_storage_set_default(world, KEEL_VALUE(Link, pending)));
    NOT_HERE(keel_entity_despawn(world, pending));
    NOT_HERE(keel_entity_attach(world, entity, pending));
    CHECK_OK(keel_world_flush(world));
    KEEL_COMMAND_SPAWN(world);
    NOT_HERE(keel_command_despawn(world, pending));
    NOT_HERE(KEEL_COMMAND_SET(world, entity, Link, pending));
    NOT_HERE(KEEL_SEND(world, pending, Hit));
    NOT_HERE(KEEL_EMIT(world, Hit, 1, pending));
    pending = KEEL_NO_ENTITY;
    NOT_HERE(KEEL_RUN(world, pass_to_next_slice, .user = &pending, .range = 2, .commands = true));
    NOT_HERE(KEEL_RUN(world, pass_to_next_slice, .user = &pending, .commands = true));
    CHECK_EQUAL(keel_entity_count(world), 3);
    fixture_close(world);
}

TEST(malformed_commands_are_refused_when_they_are_queued)
{
    keel_world *world = fixture_open(1);
    keel_entity entity = KEEL_SPAWN(world);
    CHECK_FAILS(KEEL_COMMAND_SET(world, entity, Hit), KEEL_ERROR_TYPE, "'Hit'");
    CHECK_FAILS(KEEL_COMMAND_SET(world, entity, Weather), KEEL_ERROR_TYPE, "'Weather'");
    CHECK_FAILS(KEEL_COMMAND_DELETE(world, entity, keel_node), KEEL_ERROR_TYPE, "'keel_node'");
    CHECK_FAILS(keel_command_delete(world, entity, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Weather)).bits, KEEL_ERROR_TYPE,
                     "'Weather'");
    CHECK_NULL_FAILS(KEEL_COMMAND_SPAWN(world, KEEL_VALUE(keel_node)).bits, KEEL_ERROR_TYPE,
                     "'keel_node'");
    CHECK_NULL_FAILS(KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Apple)).bits,
                     KEEL_ERROR_ARGUMENT, "'Apple'");
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_entity_count(world), 1);
    fixture_close(world);
}

static void queue_a_cycle(keel_ctx *ctx)
{
    keel_entity top = KEEL_COMMAND_SPAWN(ctx);
    keel_entity bottom = KEEL_COMMAND_SPAWN(ctx);
    keel_command_attach(ctx, bottom, top);
    keel_command_attach(ctx, top, bottom);
    KEEL_COMMAND_SET(ctx, top, Apple, 1);
}

TEST(a_command_that_fails_is_reported_and_the_others_apply)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, queue_a_cycle, .commands = true);
    CHECK_REFUSED(keel_workload_run(frame), KEEL_ERROR_CONFLICT, "'queue_a_cycle'", "cycle");
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Apple)).count, 1);
    CHECK_EQUAL(counters_of(frame, "queue_a_cycle").commands_dropped, 1);
    fixture_close(world);
}

static void set_the_first_apple(keel_ctx *ctx)
{
    const keel_entity *first = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, WrittenApples, chunk, i)
        KEEL_COMMAND_SET(ctx, *first, Apple, 100 + chunk.apple[i]);
}

TEST(a_slice_may_queue_a_value_of_the_type_that_its_system_writes)
{
    keel_world *world = fixture_open(3);
    keel_entity entities[10];
    fixture_spawn_apples(world, 10, entities);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED));
    CHECK_OK(KEEL_RUN(world, set_the_first_apple, .split = KEEL_VIEW_OF(WrittenApples), .grain = 2,
                      .commands = true, .user = entities));
    CHECK_EQUAL(VALUE_OF(world, entities[0], Apple), 109);
    fixture_close(world);
}
