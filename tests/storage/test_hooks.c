/* Hooks: who owns a value, and what a hook is handed. */
#include "tests/world/fixture.h"

static keel_entity spawn_owner(keel_world *world, fixture_lifetimes *lifetimes)
{
    return KEEL_SPAWN(world, KEEL_VALUE(Apple, lifetimes->issued++));
}

static bool keep_none(void *user, keel_entity entity, const void *value)
{
    return !user && !entity.bits && !value;
}

static void take_owned(void *user, keel_entity entity, void *value)
{
    fixture_lifetimes *lifetimes = user;
    CHECK(entity.bits && lifetimes->destroyed[*(Apple *)value]++ == 0);
}

static void lose_values_by_every_route(keel_world *world, fixture_lifetimes *lifetimes)
{
    const keel_type *apple = KEEL_TYPE(Apple);
    keel_entity entity = spawn_owner(world, lifetimes);
    Apple taken = 0;
    CHECK_OK(KEEL_SET(world, entity, Apple, lifetimes->issued++));
    CHECK_OK(
        keel_component_set(world, entity, KEEL_VALUE_AT(Apple, KEEL_GET(world, entity, Apple))));
    CHECK_OK(keel_entity_despawn(world, keel_entity_clone(world, entity)));
    CHECK_OK(KEEL_REMOVE(world, entity, Apple, &taken));
    take_owned(lifetimes, entity, &taken);
    CHECK_OK(KEEL_DELETE(world, spawn_owner(world, lifetimes), Apple));
    CHECK_OK(keel_entity_strip(world, spawn_owner(world, lifetimes)));
    CHECK_OK(keel_entity_attach(world, spawn_owner(world, lifetimes), entity));
    CHECK_OK(keel_entity_despawn_tree(world, entity));
    CHECK_OK(KEEL_COMMAND_SET(world, entity, Apple, lifetimes->issued++));
    CHECK_OK(KEEL_COMMAND_SET(world, spawn_owner(world, lifetimes), Apple, 100));
    CHECK_OK(keel_world_flush(world));
    CHECK_OK(keel_storage_drain(world, apple, take_owned, lifetimes));
    CHECK_EQUAL(lifetimes->destroyed[100], 1);
    spawn_owner(world, lifetimes);
    CHECK_OK(keel_storage_retain(world, apple, keep_none, lifetimes));
    spawn_owner(world, lifetimes);
    spawn_owner(world, lifetimes);
    CHECK_OK(keel_storage_sort(world, apple, fixture_ascending, NULL));
    CHECK_OK(keel_storage_clear(world, apple));
}

TEST(each_value_is_destroyed_once_by_every_route)
{
    keel_world *world = fixture_open(1);
    fixture_lifetimes lifetimes = {0};
    fixture_own(world, KEEL_TYPE(Apple), &lifetimes);
    lose_values_by_every_route(world, &lifetimes);
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
    keel_entity survivor = spawn_owner(world, &lifetimes);
    KEEL_COMMAND_SET(world, survivor, Apple, lifetimes.issued++);
    KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Berry), KEEL_VALUE(Apple, lifetimes.issued++));
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 3);
    fixture_close(world);
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
}

TEST(a_deleted_value_lives_until_it_is_read_capped_or_its_world_ends)
{
    for (int ending = 0; ending < 4; ending++) {
        keel_world *world = fixture_open(1);
        fixture_lifetimes lifetimes = {0};
        fixture_own(world, KEEL_TYPE(Apple), &lifetimes);
        keel_cursor *cursor =
            keel_cursor_create(world, "heir", KEEL_USES(KEEL_READS_DELETED(Apple)));
        lose_values_by_every_route(world, &lifetimes);
        CHECK_EQUAL(fixture_unsettled(&lifetimes), 7);
        if (ending == 0) {
            CHECK_EQUAL(keel_storage_read_deleted(keel_cursor_open(cursor), KEEL_TYPE(Apple)).count,
                        7);
            CHECK_OK(keel_cursor_close(cursor));
        } else if (ending == 1) {
            CHECK_OK(keel_cursor_destroy(cursor));
        } else if (ending == 2) {
            CHECK_OK(keel_storage_set_log_cap(world, KEEL_TYPE(Apple), 2));
        }
        CHECK_OK(keel_world_flush(world));
        CHECK_EQUAL(fixture_unsettled(&lifetimes), ending < 2 ? 0 : ending == 2 ? 2 : 7);
        fixture_close(world);
        CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
    }
}

static void produce_then_fail(keel_ctx *ctx)
{
    fixture_lifetimes *lifetimes = keel_ctx_user(ctx);
    keel_entity pending = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, lifetimes->issued++));
    KEEL_COMMAND_SET(ctx, pending, Apple, lifetimes->issued++);
    KEEL_SEND(ctx, pending, Hit, lifetimes->issued++, pending);
    keel_ctx_fail(ctx, "no luck");
}

TEST(commands_and_events_that_nobody_takes_are_destroyed_once)
{
    for (int read = 0; read < 2; read++) {
        keel_world *world = fixture_open(1);
        fixture_lifetimes lifetimes = {0};
        fixture_own(world, KEEL_TYPE(Apple), &lifetimes);
        fixture_own(world, KEEL_TYPE(Hit), &lifetimes);
        if (read)
            CHECK(keel_cursor_create(world, "late", KEEL_USES(KEEL_READS(Hit))));
        CHECK_OK(KEEL_EMIT(world, Hit, lifetimes.issued++, KEEL_NO_ENTITY));
        CHECK_FAILS(KEEL_RUN(world, produce_then_fail, .user = &lifetimes, .commands = true,
                             .uses = KEEL_USES(KEEL_EMITS(Hit))),
                    KEEL_ERROR_SYSTEM, "no luck");
        CHECK_EQUAL(keel_entity_count(world), 0);
        CHECK(read ? fixture_unsettled(&lifetimes) > 0 : fixture_unsettled(&lifetimes) == 0);
        fixture_close(world);
        CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
    }
}

static void ignore_value(void *user, void *value)
{
    CHECK(!user && value);
}

static keel_status refuse_copy(void *user, void *copy, const void *value)
{
    CHECK(!user && memcmp(copy, value, sizeof(Berry)) == 0);
    return KEEL_ERROR_IO;
}

TEST(a_failed_clone_or_move_leaves_ownership_as_it_was)
{
    keel_world *world = fixture_open(1);
    keel_world *other = keel_world_create(NULL);
    fixture_lifetimes lifetimes = {0};
    fixture_own(world, KEEL_TYPE(Apple), &lifetimes);
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Berry),
                                    KEEL_DESC(keel_hooks_desc, .copy = refuse_copy)));
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Date),
                                    KEEL_DESC(keel_hooks_desc, .destroy = ignore_value)));
    keel_entity entity = spawn_owner(world, &lifetimes);
    CHECK_OK(KEEL_SET(world, entity, Berry, 5));
    CHECK_NULL_FAILS(keel_entity_clone(world, entity).bits, KEEL_ERROR_IO, "'Berry'");
    CHECK_NULL_FAILS(keel_entity_clone(world, KEEL_SPAWN(world, KEEL_VALUE(Date))).bits,
                     KEEL_ERROR_TYPE, "'Date'");
    CHECK_NULL_FAILS(keel_entity_move(world, entity, other).bits, KEEL_ERROR_TYPE, "'Apple'");
    CHECK_FAILS(keel_storage_set_hooks(world, KEEL_TYPE(Apple), NULL), KEEL_ERROR_BUSY, "'Apple'");
    CHECK_EQUAL(keel_entity_count(world), 2);
    fixture_own(other, KEEL_TYPE(Apple), &lifetimes);
    CHECK(keel_entity_move(world, entity, other).bits);
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Apple), NULL));
    fixture_close(world);
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 1);
    CHECK_OK(keel_world_destroy(other));
    CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
}

typedef struct witness {
    keel_world *world;
    keel_ctx *system;
    int calls, sum;
} witness;

static void meddle(witness *self, keel_entity entity)
{
    self->calls++;
    keel_ctx *const contexts[] = {self->world, self->system ? self->system : self->world};
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        CHECK_NULL_FAILS(KEEL_GET(contexts[i], entity, Apple), KEEL_ERROR_BUSY, "callback");
        CHECK_NULL_FAILS(KEEL_SPAWN(contexts[i], KEEL_VALUE(Berry)).bits, KEEL_ERROR_BUSY,
                         "callback");
        CHECK_FAILS(keel_command_despawn(contexts[i], entity), KEEL_ERROR_BUSY, "callback");
        CHECK_NULL_FAILS(keel_loop_begin(contexts[i], KEEL_VIEW_OF(Apples)), KEEL_ERROR_BUSY,
                         "callback");
        CHECK_FAILS(keel_world_destroy(contexts[i]), KEEL_ERROR_BUSY, "callback");
    }
}

static void on_insert(void *user, keel_entity entity, const void *value)
{
    ((witness *)user)->sum += *(const Apple *)value;
    meddle(user, entity);
}

static void on_remove(void *user, keel_entity entity, const void *value)
{
    ((witness *)user)->sum -= *(const Apple *)value;
    meddle(user, entity);
}

static int meddling_order(void *user, const void *a, const void *b)
{
    meddle(user, KEEL_NO_ENTITY);
    return fixture_ascending(NULL, a, b);
}

static void plant(keel_ctx *ctx)
{
    witness *self = keel_ctx_user(ctx);
    self->system = ctx;
    KEEL_SPAWN(ctx, KEEL_VALUE(Apple, 100));
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, 1000));
    self->system = NULL;
}

TEST(hooks_see_each_gain_and_loss_and_cannot_use_the_world)
{
    keel_world *world = fixture_open(1);
    witness seen = {.world = world};
    CHECK_OK(keel_storage_set_hooks(
        world, KEEL_TYPE(Apple),
        KEEL_DESC(keel_hooks_desc, .user = &seen, .on_insert = on_insert, .on_remove = on_remove)));
    KEEL_SPAWN(world, KEEL_VALUE(Berry));
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1));
    CHECK_OK(KEEL_SET(world, entity, Apple, 1));
    CHECK_OK(keel_entity_spawn_many(world, 2, &KEEL_VALUE_AT(Apple, ((Apple[]){10, 20})), 1, NULL));
    CHECK_OK(KEEL_RUN(world, plant, .user = &seen, .creates = true, .commands = true,
                      .uses = KEEL_USES(KEEL_EDITS(Apple))));
    CHECK(seen.calls == 5 && seen.sum == 1131);
    CHECK_OK(keel_entity_despawn(world, entity));
    CHECK(seen.calls == 6 && seen.sum == 1130);
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), meddling_order, &seen));
    CHECK(seen.calls > 6);
    fixture_close(world);
    CHECK_EQUAL(seen.sum, 0);
}

typedef struct gauge {
    const keel_type *type, *event;
    int pointers, misaligned;
} gauge;

static void gauge_value(void *user, void *value)
{
    gauge *self = user;
    self->pointers++;
    self->misaligned += !value || (uintptr_t)value % self->type->align != 0;
}

static void gauge_hook(void *user, keel_entity entity, const void *value)
{
    (void)entity;
    gauge_value(user, (void *)value);
}

static void gauge_logs(keel_ctx *ctx)
{
    gauge *self = keel_ctx_user(ctx);
    gauge_value(self, (void *)keel_storage_read_deleted(ctx, self->type).values);
    gauge_value(self, (void *)keel_event_read(ctx, self->event).values);
    gauge_value(self, (void *)keel_event_read_inbox_key(ctx, 1, self->event).values);
}

TEST(every_pointer_to_an_over_aligned_value_is_aligned)
{
    static const _Alignas(256) unsigned char zeros[256];
    for (size_t align = 32; align <= sizeof zeros; align *= 2) {
        const char name[] = {'C', (char)('a' + align / 32), 0};
        const char event_name[] = {'E', name[1], 0};
        keel_type type = {.name = name, .size = align, .align = align};
        keel_type event = {
            .name = event_name, .size = align, .align = align, .role = KEEL_ROLE_EVENT};
        gauge seen = {&type, &event, 0, 0};
        const keel_hooks_desc hooks = {.user = &seen,
                                       .destroy = gauge_value,
                                       .on_insert = gauge_hook,
                                       .on_remove = gauge_hook};
        keel_world *world = fixture_open(1);
        CHECK_OK(keel_storage_set_hooks(world, &type, &hooks));
        CHECK_OK(keel_storage_set_hooks(world, &event, &hooks));
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, gauge_logs, .user = &seen,
                    .uses = (keel_use[]){{.kind = KEEL_USE_DELETED, .type = &type},
                                         {.kind = KEEL_USE_INBOX, .type = &event},
                                         {0}});
        for (uint64_t i = 0; i < 9; i++) {
            keel_entity entity = keel_entity_spawn(world, &(keel_value){&type, zeros}, 1);
            gauge_value(&seen, keel_component_get_mutable(world, entity, &type));
            CHECK_OK(keel_event_send_key(world, i, (keel_value){&event, zeros}));
            if (i % 2)
                CHECK_OK(keel_command_despawn(world, entity));
            CHECK_OK(keel_command_set(world, entity, (keel_value){&type, zeros}));
        }
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL((uintptr_t)keel_storage_column(world, &type).values % 64, 0);
        fixture_close(world);
        CHECK_EQUAL(seen.pointers, 9 + 9 + 9 + 18 + 9 + 3);
        CHECK_EQUAL(seen.misaligned, 0);
    }
}
