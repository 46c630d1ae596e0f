/* Each allocation of each operation fails in turn: the world is unchanged, and a retry works. */
#include "tests/world/fixture.h"

enum {
    ROWS = 64,
    OPERATIONS = 18
};

KEEL_VIEW(Fresh, KEEL_CHANGED(Apple));

static keel_status operate(keel_world *world, keel_world *other, const keel_entity *e, int number)
{
    const keel_type *apple = KEEL_TYPE(Apple);
    const keel_value values[] = {KEEL_VALUE(Apple), KEEL_VALUE(Berry), KEEL_VALUE(Link)};
    switch (number) {
    case 0:
        return STATUS_OF(keel_entity_spawn(world, values, COUNT_OF(values)).bits);
    case 1:
        return keel_entity_spawn_many(world, 5000, values, COUNT_OF(values), NULL);
    case 2:
        return STATUS_OF(keel_entity_clone(world, e[0]).bits);
    case 3:
        return STATUS_OF(keel_entity_move(world, e[0], other).bits);
    case 4:
        return KEEL_SET(world, e[0], Date, 1);
    case 5:
        return KEEL_DELETE(world, e[0], Apple);
    case 6:
        return keel_entity_despawn_tree(world, e[1]);
    case 7:
        return keel_entity_attach(world, e[0], e[1]);
    case 8:
        return keel_storage_clear(world, apple);
    case 9:
        return keel_storage_reserve(world, apple, 10000);
    case 10:
        return keel_storage_sort(world, KEEL_TYPE(Cherry), fixture_ascending, NULL);
    case 11:
        return keel_group_sort(world, KEEL_GROUP(Apple, Berry), apple, fixture_ascending, NULL);
    case 12:
        return keel_group_create(world, KEEL_GROUP(Apple, Berry, Cherry, Date));
    case 13:
        return keel_storage_track(world, KEEL_TYPE(Berry), KEEL_TRACK_CHANGED);
    case 14:
        return keel_storage_set_default(world, KEEL_VALUE(Date, 1));
    case 15:
        return keel_storage_set_hooks(world, KEEL_TYPE(Date),
                                      KEEL_DESC(keel_hooks_desc, .resource = "log"));
    case 16:
        return STATUS_OF(keel_cursor_create(
            world, "second",
            KEEL_USES(KEEL_EMITS(Total), KEEL_BORROWS(Fresh), KEEL_READS_INBOX(Hit))));
    default:
        return KEEL_EMIT(world, Hit);
    }
}

static uint64_t digest_of(keel_world *world)
{
    const keel_type *const *types = KEEL_TYPES(Apple, Berry, Cherry, keel_node);
    uint64_t digest = keel_entity_count(world);
    for (; *types; types++)
        digest = fixture_mix(digest, fixture_digest(world, *types));
    return digest;
}

static keel_world *open_scene(keel_entity *e)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    CHECK(keel_cursor_create(
        world, "reader",
        KEEL_USES(KEEL_READS_REMOVED(Apple), KEEL_READS_DELETED(Apple), KEEL_READS_INBOX(Hit))));
    for (int32_t i = 0; i < ROWS; i++)
        e[i] =
            KEEL_SPAWN(world, KEEL_VALUE(Apple, -i), KEEL_VALUE(Berry, i), KEEL_VALUE(Cherry, -i));
    for (size_t i = 2; i < ROWS; i++)
        keel_entity_attach(world, e[i], e[1]);
    CHECK_OK(keel_storage_shrink(world, KEEL_TYPE(Apple)));
    return world;
}

TEST(an_operation_that_runs_out_of_memory_changes_nothing)
{
    for (int number = 0; number < OPERATIONS; number++) {
        uint64_t expected = 0;
        for (long successes = -1, refused = 1; refused || !successes; successes++) {
            keel_entity e[ROWS];
            keel_world *world = open_scene(e);
            keel_world *other = keel_world_create(
                KEEL_DESC(keel_world_desc, .allocator = &fixture_memory.allocator));
            uint64_t before = digest_of(world);
            test_allocator_fail(&fixture_memory, successes, true);
            keel_status status = operate(world, other, e, number);
            test_allocator_fail(&fixture_memory, -1, false);
            refused = fixture_memory.refused;
            if (status != KEEL_OK) {
                CHECK(status == KEEL_ERROR_MEMORY && refused);
                CHECK(digest_of(world) == before && !keel_entity_count(other));
                CHECK_OK(operate(world, other, e, number));
            }
            expected = successes < 0 ? digest_of(world) : expected;
            CHECK_EQUAL(digest_of(world), expected);
            keel_world_destroy(other);
            fixture_close(world);
        }
    }
}

static void produce(keel_ctx *ctx)
{
    fixture_lifetimes *lifetimes = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Pairs, pairs, i) {
        keel_entity child =
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Date, lifetimes->issued), KEEL_VALUE(Link));
        lifetimes->issued += child.bits != 0;
        lifetimes->issued += KEEL_SEND(ctx, child, Hit, lifetimes->issued, child) == KEEL_OK;
        keel_command_attach(ctx, child, pairs.entities[i]);
        KEEL_COMMAND_DELETE(ctx, pairs.entities[i], Apple);
    }
    keel_ctx_scratch(ctx, 100);
    KEEL_PART(ctx, Total);
}

static void consume(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) = keel_event_read(ctx, KEEL_TYPE(Hit)).count;
}

TEST(a_run_that_runs_out_of_memory_applies_whole_commands_and_destroys_the_rest)
{
    for (long successes = 0, refused = 1; refused; successes++) {
        keel_entity e[ROWS];
        keel_world *world = open_scene(e);
        keel_workload *frame = keel_workload_create(world, "frame");
        fixture_lifetimes lifetimes = {0};
        size_t events = 0;
        fixture_own(world, KEEL_TYPE(Date), &lifetimes);
        fixture_own(world, KEEL_TYPE(Hit), &lifetimes);
        KEEL_SYSTEM(frame, produce, .user = &lifetimes, .split = KEEL_VIEW_OF(Pairs),
                    .by_depth = true, .grain = 40, .commands = true,
                    .uses = KEEL_USES(KEEL_EMITS(Hit), KEEL_EMITS(Total)));
        KEEL_SYSTEM(frame, consume, .user = &events, .uses = KEEL_USES(KEEL_READS_INBOX(Hit)));
        CHECK_OK(keel_workload_prepare(frame));
        test_allocator_fail(&fixture_memory, successes, false);
        keel_status status = keel_workload_run(frame);
        test_allocator_fail(&fixture_memory, -1, false);
        refused = fixture_memory.refused;
        size_t born = keel_entity_count(world) - ROWS;
        CHECK(status == KEEL_OK ? born == ROWS && events == ROWS
                                : status == KEEL_ERROR_MEMORY && refused);
        CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Date)).count, born);
        CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Link)).count, born);
        CHECK_OK(keel_workload_run(frame));
        fixture_close(world);
        CHECK_EQUAL(fixture_unsettled(&lifetimes), 0);
    }
}

TEST(reserved_despawns_need_no_memory)
{
    keel_world *world = fixture_open(1);
    keel_cursor_create(world, "reader",
                       KEEL_USES(KEEL_READS_REMOVED(Apple), KEEL_READS_DELETED(Berry)));
    CHECK_FAILS(keel_entity_reserve_despawns(world, SIZE_MAX), KEEL_ERROR_LIMIT, "limit");
    keel_ctx_status(world);
    CHECK_OK(keel_entity_reserve_despawns(world, ROWS));
    keel_entity entities[ROWS];
    CHECK_OK(keel_entity_spawn_many(
        world, ROWS, (keel_value[]){KEEL_VALUE(Apple), KEEL_VALUE(Berry)}, 2, entities));
    test_allocator_fail(&fixture_memory, 0, true);
    for (size_t i = 0; i < ROWS; i++)
        CHECK_OK(keel_entity_despawn(world, entities[i]));
    test_allocator_fail(&fixture_memory, -1, false);
    fixture_close(world);
}
