/* A large flush works storage by storage, and must give what one command at a time gives. */
#include "tests/world/fixture.h"

enum {
    ROWS = 30000, /* Enough for several batches, which the pool shares. */
    GRAIN = 500
};

typedef struct outcome {
    uint64_t rows, hooks;
} outcome;

static void note_destroyed(void *user, void *value)
{
    uint64_t *digest = user;
    *digest = fixture_mix(*digest, (uint64_t) * (const int32_t *)value);
}

static void change(keel_ctx *ctx, keel_entity entity, int32_t number, bool queued)
{
    keel_value berry = KEEL_VALUE(Berry, number), cherry = KEEL_VALUE(Cherry, -number);
    keel_value date = KEEL_VALUE(Date, number);
    uint64_t choices = fixture_mix(3, (uint64_t)number) >> 20;
    if (choices & 1)
        (queued ? keel_command_set : keel_component_set)(ctx, entity, berry);
    if (choices & 2)
        (queued ? keel_command_set : keel_component_set)(ctx, entity, date);
    if (choices & 4) {
        keel_entity child = (queued ? keel_command_spawn : keel_entity_spawn)(
            ctx, (keel_value[]){berry, date}, 1 + (choices >> 6 & 1));
        (queued ? keel_command_set : keel_component_set)(ctx, child, cherry);
        (queued ? keel_command_set : keel_component_set)(ctx, entity, KEEL_VALUE(Link, child));
    }
    if (choices & 8)
        (queued ? keel_command_delete : keel_component_delete)(ctx, entity, KEEL_TYPE(Berry));
    if ((choices & 48) == 48)
        (queued ? keel_command_despawn : keel_entity_despawn)(ctx, entity);
}

static void queue_changes(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, all, i)
        change(ctx, all.entities[i], all.apple[i], true);
}

static outcome changed_on(unsigned threads, bool queued)
{
    static keel_entity entities[ROWS];
    outcome result = {0};
    keel_world *world = fixture_open(threads);
    CHECK_OK(keel_storage_set_hooks(
        world, KEEL_TYPE(Date),
        KEEL_DESC(keel_hooks_desc, .destroy = note_destroyed, .user = &result.hooks)));
    fixture_spawn_apples(world, ROWS, entities);
    if (queued)
        CHECK_OK(KEEL_RUN(world, queue_changes, .split = KEEL_VIEW_OF(Apples), .grain = GRAIN,
                          .commands = true));
    for (int32_t i = 0; !queued && i < ROWS; i++)
        change(world, entities[i], i, false);
    for (const keel_type *const *type = KEEL_TYPES(Apple, Berry, Cherry, Date, Link); *type; type++)
        result.rows = fixture_mix(result.rows, fixture_digest(world, *type));
    outcome before_closing = result;
    fixture_close(world);
    return before_closing;
}

TEST(a_large_flush_gives_the_handles_rows_and_hook_calls_of_direct_edits_on_any_threads)
{
    outcome direct = changed_on(1, false);
    CHECK(direct.hooks != 0);
    FOR_THREADS(threads) {
        outcome queued = changed_on(threads, true);
        CHECK_EQUAL(queued.rows, direct.rows);
        CHECK_EQUAL(queued.hooks, direct.hooks);
    }
}

TEST(a_despawn_calls_hooks_in_the_order_of_type_names_whichever_storage_came_first)
{
    const keel_type *const *types = KEEL_TYPES(Apple, Berry, Cherry);
    for (size_t first = 0; first < 6; first++) {
        keel_world *world = fixture_open(1);
        uint64_t digest = 0;
        for (size_t i = 0; i < 3; i++)
            CHECK_OK(keel_storage_set_hooks(
                world, types[(first + i) % 3],
                KEEL_DESC(keel_hooks_desc, .destroy = note_destroyed, .user = &digest)));
        keel_entity entity =
            KEEL_SPAWN(world, KEEL_VALUE(Cherry, 3), KEEL_VALUE(Apple, 1), KEEL_VALUE(Berry, 2));
        CHECK_OK((first < 3 ? keel_command_despawn : keel_entity_despawn)(world, entity));
        CHECK_OK(keel_world_flush(world));
        CHECK_EQUAL(digest, fixture_mix(fixture_mix(fixture_mix(0, 1), 2), 3));
        fixture_close(world);
    }
}

/* Each row has a child and adds to a sum whose bits depend on where the parts begin. */
static void breed(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pairs, pairs, i) {
        if (pairs.apple[i] % 100)
            continue;
        keel_entity child = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Cherry, pairs.apple[i]));
        KEEL_COMMAND_SET(ctx, pairs.entities[i], Link, child);
        *(Total *)keel_reduction_part(ctx, KEEL_TYPE(Total)) += 1 / (float)(pairs.apple[i] + 3);
    }
}

/* In an arranged world, a thread runs neighbouring slices in one context. */
TEST(slices_that_share_a_queue_keep_their_own_pending_handles_and_parts)
{
    uint64_t serial = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open_grouping(threads);
        for (int32_t i = 0; i < ROWS / 3; i++)
            keel_entity_spawn(world, (keel_value[]){KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i)},
                              i % 3 ? 2 : 1);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, breed, .split = KEEL_VIEW_OF(Pairs), .grain = 50, .commands = true,
                    .uses = KEEL_USES(KEEL_EMITS(Total)));
        for (int run = 0; run < 8; run++)
            CHECK_OK(keel_workload_run(frame));
        size_t wrong = 0;
        KEEL_EACH_ROW(world, Pairs, pairs, i) {
            const Link *link = KEEL_GET(world, pairs.entities[i], Link);
            wrong += link ? VALUE_OF(world, link->target, Cherry) != pairs.apple[i]
                          : pairs.apple[i] % 100 == 0;
        }
        CHECK_EQUAL(wrong, 0);
        uint64_t digest = fixture_mix(fixture_digest(world, KEEL_TYPE(Link)),
                                      fixture_digest(world, KEEL_TYPE(Total)));
        serial = threads == 1 ? digest : serial;
        CHECK_EQUAL(digest, serial);
        fixture_close(world);
    }
}

typedef struct mischief {
    bool queues, fails;
} mischief;

static void misbehave(keel_ctx *ctx)
{
    const mischief *plan = keel_ctx_user(ctx);
    KEEL_EACH(ctx, Pairs, pairs)
        if (plan->queues && keel_ctx_slice(ctx).index % 2)
            keel_command_despawn(ctx, pairs.entities[0]);
    if (plan->fails && keel_ctx_slice(ctx).index == 2)
        keel_ctx_fail(ctx, "the third slice");
}

static void join(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Pairs, pairs)
        continue;
}

TEST(a_local_split_system_fails_alike_on_any_threads_and_only_in_that_run)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open_grouping(threads);
        for (int32_t i = 0; i < ROWS / 10; i++)
            keel_entity_spawn(world, (keel_value[]){KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i)},
                              i % 3 ? 2 : 1);
        mischief plan = {.queues = true};
        keel_workload *screen = keel_workload_create_local(world, "screen");
        KEEL_SYSTEM(screen, misbehave, .split = KEEL_VIEW_OF(Pairs), .grain = 100, .commands = true,
                    .user = &plan);
        CHECK_FAILS(keel_workload_run(screen), KEEL_ERROR_ACCESS, "it is local");
        for (int run = 0; run < 8; run++)
            CHECK_OK(KEEL_RUN(world, join, .view = KEEL_VIEW_OF(Pairs)));
        plan.queues = false;
        CHECK_OK(keel_workload_run(screen));
        plan = (mischief){true, true};
        CHECK(keel_workload_run(screen) != KEEL_OK);
        CHECK_CONTAINS(keel_error_message(), "the third slice");
        fixture_close(world);
    }
}
