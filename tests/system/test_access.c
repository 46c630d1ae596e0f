/* What each declaration allows, and the errors for everything else. */
#include "tests/world/fixture.h"

/* The one entity of the scene, which has an Apple and a Berry. */
static keel_entity subject;

static keel_world *open_scene(void)
{
    keel_world *world = fixture_open(1);
    subject = KEEL_SPAWN(world, KEEL_VALUE(Apple, 1), KEEL_VALUE(Berry, 2));
    KEEL_SET_UNIQUE(world, Weather, 3);
    return world;
}

static void close_unchanged(keel_world *world)
{
    CHECK(VALUE_OF(world, subject, Apple) == 1 && VALUE_OF(world, subject, Berry) == 2);
    CHECK(keel_entity_count(world) == 1 && !KEEL_HAS(world, subject, Cherry));
    CHECK_EQUAL(VALUE_OF(world, KEEL_NO_ENTITY, Weather), 3);
    fixture_close(world);
}

#define DENIED(call, part) CHECK_REFUSED(call, KEEL_ERROR_ACCESS, "system 'trespass'", part)
#define DENIED_NULL(call, part) DENIED(STATUS_OF(call), part)

static void trespass(keel_ctx *ctx)
{
    const keel_type *apple = KEEL_TYPE(Apple);
    const keel_type *hit = KEEL_TYPE(Hit);
    Pairs pair;
    Apple taken;
    size_t count;
    DENIED_NULL(KEEL_GET(ctx, subject, Berry), "KEEL_READS(Berry)");
    DENIED_NULL(KEEL_HAS(ctx, subject, Date), "KEEL_READS(Date)");
    DENIED_NULL(KEEL_GET_UNIQUE(ctx, Weather), "KEEL_READS(Weather)");
    DENIED_NULL(keel_storage_column(ctx, KEEL_TYPE(Berry)).count, "KEEL_READS(Berry)");
    DENIED(keel_group_count(ctx, KEEL_GROUP(Apple, Berry), &count), "KEEL_READS(Berry)");
    DENIED_NULL(KEEL_GET_MUTABLE(ctx, subject, Apple), "KEEL_WRITES(Apple)");
    DENIED(KEEL_SET(ctx, subject, Apple, 9), "KEEL_WRITES(Apple)");
    DENIED(keel_component_set_if_different(ctx, subject, KEEL_VALUE(Apple, 9), NULL),
           "KEEL_WRITES(Apple)");
    DENIED(KEEL_SET(ctx, subject, Cherry, 9), "KEEL_EDITS(Cherry)");
    DENIED(KEEL_DELETE(ctx, subject, Apple), "KEEL_EDITS(Apple)");
    DENIED(KEEL_REMOVE(ctx, subject, Apple, &taken), "KEEL_EDITS(Apple)");
    DENIED(keel_storage_clear(ctx, apple), "KEEL_EDITS(Apple)");
    DENIED(keel_storage_reserve(ctx, apple, 100), "KEEL_EDITS(Apple)");
    DENIED(keel_storage_sort(ctx, apple, fixture_ascending, NULL), "KEEL_EDITS(Apple)");
    DENIED(keel_entity_attach(ctx, subject, KEEL_NO_ENTITY), "KEEL_EDITS(keel_node)");
    DENIED_NULL(keel_loop_begin(ctx, KEEL_VIEW_OF(Pairs)), "KEEL_BORROWS(Pairs)");
    DENIED_NULL(KEEL_LOOKUP(ctx, Pairs, subject, &pair), "'Apple'");
    DENIED_NULL(KEEL_SPAWN(ctx).bits, "creates");
    DENIED(keel_entity_spawn_many(ctx, 2, NULL, 0, NULL), "creates");
    DENIED_NULL(keel_entity_is_alive(ctx, subject), "KEEL_READS_ENTITIES");
    DENIED_NULL(keel_entity_count(ctx), "KEEL_READS_ENTITIES");
    DENIED(keel_entity_despawn(ctx, subject), "exclusive");
    DENIED(keel_entity_despawn_tree(ctx, subject), "exclusive");
    DENIED(keel_entity_strip(ctx, subject), "exclusive");
    DENIED_NULL(keel_entity_clone(ctx, subject).bits, "exclusive");
    DENIED(keel_command_despawn(ctx, subject), "commands");
    DENIED(KEEL_COMMAND_SET(ctx, subject, Apple, 9), "commands");
    DENIED_NULL(KEEL_COMMAND_SPAWN(ctx).bits, "commands");
    DENIED(KEEL_EMIT(ctx, Hit), "KEEL_EMITS(Hit)");
    DENIED_NULL(KEEL_PART(ctx, Total), "KEEL_EMITS(Total)");
    DENIED_NULL(keel_event_read(ctx, hit).count, "KEEL_READS(Hit)");
    DENIED_NULL(keel_event_read_inbox_key(ctx, 0, hit).count, "KEEL_READS_INBOX(Hit)");
    DENIED_NULL(keel_storage_read_removed(ctx, apple).count, "KEEL_READS_REMOVED(Apple)");
    DENIED_NULL(keel_storage_read_deleted(ctx, apple).count, "KEEL_READS_DELETED(Apple)");
    CHECK_FAILS(keel_ctx_status(ctx), KEEL_ERROR_ACCESS, "KEEL_READS(Berry)");
}

TEST(undeclared_access_names_the_system_and_the_type_and_fails_the_run)
{
    keel_world *world = open_scene();
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    DENIED(KEEL_RUN(world, trespass, .uses = KEEL_USES(KEEL_READS(Apple), KEEL_WRITES(Cherry))),
           "'Berry'");
    close_unchanged(world);
}

static void edit_and_create(keel_ctx *ctx)
{
    keel_entity child = KEEL_SPAWN(ctx, KEEL_VALUE(Cherry, 7));
    CHECK(keel_entity_is_alive(ctx, child) && keel_entity_count(ctx) == 2);
    CHECK_OK(KEEL_SET(ctx, subject, Cherry, 8));
    CHECK_OK(KEEL_DELETE(ctx, subject, Berry));
    CHECK_OK(KEEL_DELETE(ctx, KEEL_NO_ENTITY, Weather));
    CHECK_OK(keel_entity_attach(ctx, child, subject));
    /* These are answers, and fail nothing. */
    CHECK_FAILS(KEEL_DELETE(ctx, subject, Berry), KEEL_ERROR_MISSING, "'Berry'");
    CHECK_FAILS(KEEL_SET(ctx, (keel_entity){999}, Berry, 1), KEEL_ERROR_ENTITY, "dead");
}

static void spawn_undeclared(keel_ctx *ctx)
{
    KEEL_SPAWN(ctx, KEEL_VALUE(Cherry), KEEL_VALUE(Date));
}

TEST(edit_and_create_systems_change_their_storages_at_once)
{
    keel_world *world = open_scene();
    const keel_use *uses = KEEL_USES(KEEL_EDITS(Berry), KEEL_EDITS(Cherry), KEEL_EDITS(Weather),
                                     KEEL_EDITS(keel_node));
    CHECK_REFUSED(KEEL_RUN(world, spawn_undeclared, .creates = true, .uses = uses),
                  KEEL_ERROR_ACCESS, "'spawn_undeclared'", "KEEL_EDITS(Date)");
    CHECK_OK(KEEL_RUN(world, edit_and_create, .creates = true, .uses = uses));
    const keel_node *node = KEEL_GET(world, subject, keel_node);
    CHECK(node && VALUE_OF(world, node->first_child, Cherry) == 7);
    CHECK(!KEEL_HAS(world, subject, Berry) && !KEEL_GET_UNIQUE(world, Weather));
    CHECK_OK(keel_entity_despawn(world, node->first_child));
    CHECK_OK(keel_entity_strip(world, subject));
    CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Cherry)).count, 0);
    fixture_close(world);
}

static keel_ctx *kept;

static void do_anything(keel_ctx *ctx)
{
    keel_world *world = keel_ctx_user(ctx);
    keel_entity copy = keel_entity_clone(ctx, subject);
    CHECK_OK(KEEL_SET(ctx, copy, Date, 4));
    CHECK_EQUAL(keel_view_count(ctx, KEEL_VIEW_OF(Pairs)), 2);
    CHECK_OK(keel_command_despawn(ctx, copy));
    CHECK_NULL_FAILS(KEEL_GET(world, subject, Apple), KEEL_ERROR_BUSY, "own context");
    CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "running");
    kept = ctx;
}

TEST(an_exclusive_system_may_do_anything_through_its_own_context_while_it_runs)
{
    keel_world *world = open_scene();
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, do_anything, .exclusive = true, .user = world);
    CHECK_OK(keel_workload_run(frame));
    CHECK_FAILS(KEEL_SET(kept, subject, Apple, 9), KEEL_ERROR_BUSY, "'do_anything'");
    CHECK_NULL_FAILS(keel_loop_begin(kept, KEEL_VIEW_OF(Pairs)), KEEL_ERROR_BUSY, "after its end");
    CHECK_NULL_FAILS(keel_ctx_scratch(kept, 1), KEEL_ERROR_BUSY, "after its end");
    close_unchanged(world);
}

static size_t one(keel_ctx *ctx)
{
    return ctx != NULL;
}

KEEL_VIEW(Sky, KEEL_READ(Weather, weather));
KEEL_VIEW(Fresh, KEEL_INSERTED(Apple));

TEST(impossible_declarations_are_refused_before_the_system_runs)
{
    const keel_view *apples = KEEL_VIEW_OF(Apples);
    const struct {
        keel_system_desc desc;
        keel_status status;
        const char *reason;
    } cases[] = {
        {{.split = apples, .uses = KEEL_USES(KEEL_EDITS(Berry))},
         KEEL_ERROR_ACCESS,
         "edit 'Berry'"},
        {{.split = apples, .uses = KEEL_USES(KEEL_WRITES(Weather))},
         KEEL_ERROR_ACCESS,
         "'Weather'"},
        {{.range = 5, .view = KEEL_VIEW_OF(WrittenApples)}, KEEL_ERROR_ACCESS, "write 'Apple'"},
        {{.split = apples, .creates = true}, KEEL_ERROR_ACCESS, "split"},
        {{.range_of = one, .exclusive = true}, KEEL_ERROR_ACCESS, "split"},
        {{.split = apples, .range = 5}, KEEL_ERROR_ARGUMENT, "only one"},
        {{.by_depth = true}, KEEL_ERROR_ARGUMENT, "by_depth"},
        {{.split = KEEL_VIEW_OF(Sky)}, KEEL_ERROR_ARGUMENT, "'Sky'"},
        {{.view = KEEL_VIEW_OF(Fresh)}, KEEL_ERROR_ACCESS, "KEEL_TYPE(Apple), KEEL_TRACK_INSERTED"},
        {{.uses = KEEL_USES(KEEL_EMITS(Apple))}, KEEL_ERROR_TYPE, "'Apple'"},
        {{.uses = KEEL_USES(KEEL_READS_INBOX(Apple))}, KEEL_ERROR_TYPE, "'Apple'"},
        {{.uses = KEEL_USES(KEEL_WRITES(Hit))}, KEEL_ERROR_TYPE, "'Hit'"},
        {{.uses = KEEL_USES(KEEL_READS_REMOVED(Hit))}, KEEL_ERROR_TYPE, "'Hit'"},
        {{.uses = KEEL_USES(KEEL_EDITS(Total))}, KEEL_ERROR_TYPE, "'Total'"},
        {{.uses = KEEL_USES(KEEL_WRITES(keel_node))}, KEEL_ERROR_TYPE, "'keel_node'"},
        {{.uses = KEEL_USES(KEEL_READS_RESOURCE(NULL))}, KEEL_ERROR_ARGUMENT, "resource"},
        {{.uses = KEEL_USES({.kind = (keel_use_kind)(KEEL_USE_DESPAWNED + 1)})},
         KEEL_ERROR_ARGUMENT,
         "unknown"}};
    keel_world *world = open_scene();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(keel_system_run(world, "misfit", trespass, &cases[i].desc), cases[i].status,
                      "'misfit'", cases[i].reason);
    close_unchanged(world);
}

TEST(a_null_context_is_refused_everywhere)
{
    const keel_type *apple = KEEL_TYPE(Apple);
    const keel_entity entity = {1};
    const keel_status statuses[] = {
        STATUS_OF(KEEL_SPAWN(NULL).bits),
        STATUS_OF(KEEL_GET(NULL, entity, Apple)),
        STATUS_OF(KEEL_GET_MUTABLE(NULL, entity, Apple)),
        STATUS_OF(KEEL_HAS(NULL, entity, Apple)),
        KEEL_SET(NULL, entity, Apple, 1),
        KEEL_DELETE(NULL, entity, Apple),
        keel_entity_despawn(NULL, entity),
        STATUS_OF(keel_entity_is_alive(NULL, entity)),
        STATUS_OF(keel_entity_clone(NULL, entity).bits),
        STATUS_OF(keel_entity_move(NULL, entity, NULL).bits),
        keel_entity_attach(NULL, entity, entity),
        keel_entity_despawn_tree(NULL, entity),
        STATUS_OF(KEEL_COMMAND_SPAWN(NULL).bits),
        KEEL_COMMAND_SET(NULL, entity, Apple, 1),
        KEEL_EMIT(NULL, Hit),
        STATUS_OF(KEEL_PART(NULL, Total)),
        STATUS_OF(keel_event_read_inbox_key(NULL, 0, KEEL_TYPE(Hit)).count),
        STATUS_OF(keel_loop_begin(NULL, KEEL_VIEW_OF(Apples))),
        STATUS_OF(keel_view_count(NULL, KEEL_VIEW_OF(Apples))),
        keel_storage_clear(NULL, apple),
        keel_storage_track(NULL, apple, KEEL_TRACK_CHANGED),
        keel_group_create(NULL, KEEL_GROUP(Apple, Berry)),
        keel_world_flush(NULL),
        keel_ctx_status(NULL),
        keel_ctx_fail(NULL, "no"),
        STATUS_OF(keel_cursor_create(NULL, "cursor", NULL)),
        STATUS_OF(keel_cursor_open(NULL)),
        keel_cursor_close(NULL)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        CHECK_EQUAL(statuses[i], KEEL_ERROR_ARGUMENT);
    CHECK(!keel_ctx_user(NULL) && !keel_ctx_slice(NULL).count);
    CHECK(keel_world_destroy(NULL) == KEEL_OK && keel_cursor_destroy(NULL) == KEEL_OK);
}
