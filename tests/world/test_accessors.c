/* How long an accessor lasts, and what it refuses. */
#include "tests/world/fixture.h"

enum {
    ROWS = 3000
};

static keel_entity apples[ROWS];
static keel_accessor kept;

static void check_all_there(const keel_accessor *accessor, keel_world *world)
{
    size_t agreed = 0;
    for (size_t i = 0; i < ROWS; i++)
        agreed +=
            KEEL_ACCESSOR_GET(accessor, apples[i], Apple) == KEEL_GET(world, apples[i], Apple);
    CHECK_EQUAL(agreed, ROWS);
}

static int descending(void *user, const void *a, const void *b)
{
    return fixture_ascending(user, b, a);
}

TEST(an_accessor_follows_its_storage_through_every_change_of_layout)
{
    keel_world *world = fixture_open(1);
    keel_accessor accessor = KEEL_ACCESSOR(world, Apple);
    CHECK(!KEEL_ACCESSOR_HAS(&accessor, KEEL_NO_ENTITY, Apple));
    fixture_spawn_apples(world, ROWS, apples);
    CHECK_EQUAL(*KEEL_ACCESSOR_GET(&accessor, apples[ROWS - 1], Apple), ROWS - 1);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Apple), descending, NULL));
    check_all_there(&accessor, world);
    for (size_t i = 0; i < ROWS; i++)
        if (i % 1000)
            KEEL_ACCESSOR_DELETE(&accessor, apples[i], Apple);
    CHECK_OK(keel_world_trim(world)); /* Three rows on three pages go into a hash map. */
    check_all_there(&accessor, world);
    CHECK_EQUAL(*KEEL_ACCESSOR_GET(&accessor, apples[2000], Apple), 2000);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    check_all_there(&accessor, world);
    Apple taken = 0;
    CHECK_OK(KEEL_ACCESSOR_REMOVE(&accessor, apples[7], Apple, &taken));
    CHECK_EQUAL(taken, 7);
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

/* Each inline form, and one exported, is refused with this status. */
static void check_refused(const keel_accessor *accessor, keel_entity entity, keel_status status,
                          const char *part)
{
    CHECK_NULL_FAILS(KEEL_ACCESSOR_GET(accessor, entity, Apple), status, part);
    CHECK_NULL_FAILS(KEEL_ACCESSOR_GET_MUTABLE(accessor, entity, Apple), status, part);
    CHECK_NULL_FAILS(KEEL_ACCESSOR_HAS(accessor, entity, Apple), status, part);
    CHECK_FAILS(KEEL_ACCESSOR_SET(accessor, entity, Apple, 1), status, part);
    CHECK_FAILS(KEEL_ACCESSOR_DELETE(accessor, entity, Apple), status, part);
    CHECK_FAILS(KEEL_ACCESSOR_REMOVE(accessor, entity, Apple, &(Apple){0}), status, part);
}

static void keep(keel_ctx *ctx)
{
    kept = KEEL_ACCESSOR(ctx, Apple);
    CHECK(KEEL_ACCESSOR_HAS(&kept, apples[0], Apple));
}

static void use_kept(keel_ctx *ctx)
{
    (void)ctx;
    check_refused(&kept, apples[0], KEEL_ERROR_BUSY, "");
}

static void use_kept_then_keep(keel_ctx *ctx)
{
    use_kept(ctx);
    keep(ctx);
}

TEST(a_systems_accessor_is_refused_once_the_system_has_returned)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 1, apples);
    CHECK_OK(KEEL_RUN(world, keep, .exclusive = true)); /* That frees the context too. */
    check_refused(&kept, apples[0], KEEL_ERROR_BUSY, "after the end of the system");
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, use_kept_then_keep, .uses = KEEL_USES(KEEL_EDITS(Apple)));
    KEEL_SYSTEM(frame, use_kept, .uses = KEEL_USES(KEEL_EDITS(Apple)));
    for (int run = 0; run < 2; run++)
        CHECK_OK(keel_workload_run(frame));
    keel_cursor *cursor = keel_cursor_create(world, "cursor", KEEL_USES(KEEL_EDITS(Apple)));
    for (int opening = 0; opening < 2; opening++) {
        use_kept_then_keep(keel_cursor_open(cursor));
        CHECK_OK(keel_cursor_close(cursor));
    }
    CHECK_EQUAL(VALUE_OF(world, apples[0], Apple), 0);
    fixture_close(world);
}

TEST(using_an_ended_accessor_fails_a_system_in_a_strict_world)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    fixture_spawn_apples(world, 1, apples);
    CHECK_OK(KEEL_RUN(world, keep, .exclusive = true));
    CHECK_FAILS(KEEL_RUN(world, use_kept), KEEL_ERROR_ARGUMENT, "make one in each call");
    CHECK_OK(keel_world_destroy(world));
}

static void use_kept_in_hook(void *user, keel_entity entity, const void *value)
{
    (void)entity, (void)value;
    ++*(int *)user;
    use_kept(NULL);
}

TEST(a_worlds_accessor_is_refused_while_the_world_is_busy_and_works_afterwards)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 1, apples);
    keep(world);
    CHECK_OK(KEEL_RUN(world, use_kept, .exclusive = true));
    int calls = 0;
    keel_storage_set_hooks(
        world, KEEL_TYPE(Berry),
        KEEL_DESC(keel_hooks_desc, .user = &calls, .on_insert = use_kept_in_hook));
    CHECK_OK(KEEL_SET(world, apples[0], Berry));
    CHECK_EQUAL(calls, 1);
    CHECK_OK(KEEL_ACCESSOR_SET(&kept, apples[0], Apple, 5));
    KEEL_EACH(world, Apples, rows) {
        CHECK_OK(KEEL_ACCESSOR_SET(&kept, apples[0], Apple, 6));
        CHECK_FAILS(KEEL_ACCESSOR_DELETE(&kept, apples[0], Apple), KEEL_ERROR_BUSY, "a loop");
        CHECK_FAILS(KEEL_ACCESSOR_SET(&kept, KEEL_SPAWN(world), Apple), KEEL_ERROR_BUSY, "a loop");
    }
    CHECK_EQUAL(VALUE_OF(world, apples[0], Apple), 6);
    fixture_close(world);
}

TEST(an_accessor_refuses_what_the_plain_calls_refuse_and_any_other_type)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 2, apples);
    keep(world);
    keel_entity pending = KEEL_COMMAND_SPAWN(world);
    check_refused(&kept, pending, KEEL_ERROR_ARGUMENT, "pending");
    keel_accessor berries = KEEL_ACCESSOR(world, Berry), events = KEEL_ACCESSOR(world, Hit);
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_TYPE);
    check_refused(&berries, apples[0], KEEL_ERROR_TYPE, "of 'Berry' was given 'Apple'");
    check_refused(&events, apples[0], KEEL_ERROR_ARGUMENT, "could not be made");
    check_refused(NULL, apples[0], KEEL_ERROR_ARGUMENT, "null");
    keel_accessor links = KEEL_ACCESSOR(world, Link), nodes = KEEL_ACCESSOR(world, keel_node);
    CHECK_OK(KEEL_ACCESSOR_SET(&links, apples[1], Link, apples[0]));
    CHECK_FAILS(KEEL_ACCESSOR_SET(&links, apples[0], Link, pending), KEEL_ERROR_ARGUMENT,
                "pending");
    CHECK_OK(keel_entity_attach(world, apples[0], apples[1]));
    CHECK(KEEL_ACCESSOR_GET(&nodes, apples[0], keel_node) != NULL);
    CHECK_NULL_FAILS(KEEL_ACCESSOR_GET_MUTABLE(&nodes, apples[0], keel_node), KEEL_ERROR_TYPE,
                     "own");
    keel_accessor weather = KEEL_ACCESSOR(world, Weather);
    CHECK_OK(KEEL_ACCESSOR_SET(&weather, KEEL_NO_ENTITY, Weather, 3));
    CHECK_EQUAL(*KEEL_ACCESSOR_GET(&weather, KEEL_NO_ENTITY, Weather), 3);
    CHECK_NULL_FAILS(KEEL_ACCESSOR_GET(&weather, apples[0], Weather), KEEL_ERROR_TYPE, "unique");
    fixture_close(world);
}

static void get_last(keel_ctx *ctx)
{
    keel_accessor accessor = KEEL_ACCESSOR(ctx, Apple);
    KEEL_ACCESSOR_GET(&accessor, apples[ROWS - 1], Apple);
}

static void write_last(keel_ctx *ctx)
{
    keel_accessor accessor = KEEL_ACCESSOR(ctx, Apple);
    KEEL_ACCESSOR_GET_MUTABLE(&accessor, apples[ROWS - 1], Apple);
}

static void set_last(keel_ctx *ctx)
{
    keel_accessor accessor = KEEL_ACCESSOR(ctx, Apple);
    KEEL_ACCESSOR_SET(&accessor, apples[ROWS - 1], Apple, -5);
}

static void delete_last(keel_ctx *ctx)
{
    keel_accessor accessor = KEEL_ACCESSOR(ctx, Apple);
    KEEL_ACCESSOR_DELETE(&accessor, apples[ROWS - 1], Apple);
}

#define RUN_WITH(system, use) KEEL_RUN(world, system, .uses = KEEL_USES(use(Apple)))

TEST(an_accessor_gives_no_access_that_its_system_lacks)
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, ROWS, apples);
    CHECK_FAILS(KEEL_RUN(world, get_last), KEEL_ERROR_ACCESS, "KEEL_READS(Apple)");
    CHECK_OK(RUN_WITH(get_last, KEEL_READS));
    CHECK_FAILS(RUN_WITH(write_last, KEEL_READS), KEEL_ERROR_ACCESS, "KEEL_WRITES(Apple)");
    CHECK_FAILS(RUN_WITH(set_last, KEEL_READS), KEEL_ERROR_ACCESS, "KEEL_WRITES(Apple)");
    CHECK_OK(RUN_WITH(set_last, KEEL_WRITES));
    CHECK_EQUAL(VALUE_OF(world, apples[ROWS - 1], Apple), -5);
    const keel_system_fn systems[] = {get_last, write_last, set_last};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        CHECK_FAILS(KEEL_RUN(world, systems[i], .split = KEEL_VIEW_OF(WrittenApples)),
                    KEEL_ERROR_ACCESS, "outside this slice");
    CHECK_FAILS(RUN_WITH(delete_last, KEEL_WRITES), KEEL_ERROR_ACCESS, "KEEL_EDITS(Apple)");
    CHECK_OK(RUN_WITH(delete_last, KEEL_EDITS));
    CHECK_FAILS(RUN_WITH(set_last, KEEL_WRITES), KEEL_ERROR_ACCESS, "cannot insert");
    fixture_close(world);
}
