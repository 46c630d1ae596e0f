/* Local cursors and workloads: what they may do, what they see, and that nothing shows they ran. */
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"
#include "world/ticks.h"

#include <keel/keel.h>

typedef int32_t Height, Thud, Creak, Icon, Blips;
KEEL_COMPONENT(Height);
KEEL_EVENT(Thud);
KEEL_EVENT(Creak);
KEEL_REDUCTION(Blips);
KEEL_SIGNAL(Rot);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Icon);
KEEL_VIEW(Growing, KEEL_WRITE_SOME(Height, height));
KEEL_VIEW(Grown, KEEL_MODIFIED(Height), KEEL_READ(Height, height));
KEEL_VIEW(Fresh, KEEL_CHANGED(Height), KEEL_READ(Height, height));
KEEL_VIEW(Repainted, KEEL_CHANGED(Icon), KEEL_WRITE(Icon, icon));

typedef struct sight {
    size_t rows, events, removals, deletions;
    Height last, deleted;
} sight;

#define WATCHES                                                                          \
    KEEL_USES(KEEL_BORROWS(Fresh), KEEL_READS(Thud), KEEL_READS(Creak), KEEL_READS(Rot), \
              KEEL_READS_REMOVED(Height), KEEL_READS_DELETED(Height), KEEL_READS(Blips))

static sight look_with(keel_ctx *ctx)
{
    sight seen = {0};
    KEEL_EACH_ROW(ctx, Fresh, f, i) {
        seen.rows++;
        seen.last = f.height[i];
        keel_command_set(ctx, f.entities[i], KEEL_VALUE(Icon, f.height[i]));
    }
    seen.events =
        keel_event_read(ctx, KEEL_TYPE(Thud)).count + keel_event_read(ctx, KEEL_TYPE(Creak)).count;
    seen.removals = keel_storage_read_removed(ctx, KEEL_TYPE(Height)).count;
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Height));
    for (; seen.deletions < deleted.count; seen.deletions++)
        seen.deleted += ((const Height *)deleted.values)[seen.deletions];
    return seen;
}

static sight look(keel_cursor *cursor)
{
    keel_ctx *ctx = keel_cursor_open(cursor);
    REQUIRE(ctx);
    sight seen = look_with(ctx);
    CHECK_OK(keel_cursor_close(cursor));
    return seen;
}

static void paint(keel_ctx *ctx)
{
    look_with(ctx);
}

static void touch_up(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Repainted, r, i) {
        r.icon[i]++;
        ++*(size_t *)keel_ctx_user(ctx);
    }
}

static keel_world *create_forest(const keel_allocator *allocator)
{
    keel_world *world =
        keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1, .allocator = allocator));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Height), KEEL_TRACK_CHANGED));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Icon), KEEL_TRACK_CHANGED));
    return world;
}

typedef struct forest {
    keel_world *world;
    keel_workload *frame;
    uint64_t digest; /* Of all that its systems were given. */
    unsigned turn;
} forest;

static void grow(keel_ctx *ctx)
{
    forest *self = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Growing, g, i) {
        if (g.height[i] < 0 || (self->turn + i) % 3)
            continue;
        if (++*KEEL_MODIFY(g, height, i) < 9)
            continue;
        keel_command_despawn(ctx, g.entities[i]);
        keel_entity seed = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Height, 0));
        keel_timer timer = KEEL_AFTER(ctx, seed, 1e6, Rot);
        self->digest = self->digest * 31 + seed.bits + timer.bits[0];
        KEEL_EMIT(ctx, Thud, 1);
        KEEL_EMIT(ctx, Creak, 2);
    }
}

static void survey(keel_ctx *ctx)
{
    forest *self = keel_ctx_user(ctx);
    keel_log thuds = keel_event_read(ctx, KEEL_TYPE(Thud));
    self->digest = self->digest * 31 + keel_view_count(ctx, KEEL_VIEW_OF(Grown)) * 1000 +
                   thuds.count * 10 + thuds.missed;
}

static void plant(forest *self)
{
    *self = (forest){.world = create_forest(NULL)};
    for (int i = -1; i < 6; i++)
        KEEL_SPAWN(self->world, KEEL_VALUE(Height, i));
    self->frame = keel_workload_create(self->world, "frame");
    KEEL_SYSTEM(self->frame, grow, .view = KEEL_VIEW_OF(Growing), .commands = true, .user = self,
                .uses = KEEL_USES(KEEL_EMITS(Thud), KEEL_EMITS(Creak)));
    KEEL_SYSTEM(self->frame, survey, .view = KEEL_VIEW_OF(Grown), .when.every = 5, .user = self,
                .uses = KEEL_USES(KEEL_READS(Thud)));
}

TEST(a_server_and_a_client_that_draws_and_rolls_back_save_the_same_bytes)
{
    forest both[2];
    keel_snapshot *snapshots[2];
    for (int i = 0; i < 2; i++) {
        plant(&both[i]);
        snapshots[i] = keel_snapshot_create(NULL);
    }
    keel_world *client = both[1].world;
    keel_cursor *cursor = keel_cursor_create_local(client, "eye", WATCHES);
    keel_workload *draw = keel_workload_create_local(client, "draw");
    size_t touched = 0;
    KEEL_SYSTEM(draw, paint, .uses = WATCHES, .commands = true);
    KEEL_SYSTEM(draw, touch_up, .view = KEEL_VIEW_OF(Repainted), .user = &touched);
    uint64_t random = 7;
    size_t differing = 0, events = 0;
    /* The rollbacks stop early enough for the gaps in the clock to fill up twice. */
    for (unsigned turn = 0; turn < 3 * KEEL_MOST_TICK_GAPS; turn++) {
        for (int i = 0; i < 2; i++) {
            both[i].turn = turn;
            KEEL_EMIT(both[i].world, Creak, 3);
            if (turn % 50 == 7)
                KEEL_COMMAND_SPAWN(both[i].world, KEEL_VALUE(Height, -1));
            if (i && test_random(&random) % 4)
                CHECK_OK(keel_workload_run(draw));
            CHECK_OK(keel_workload_run(both[i].frame));
            if (i && test_random(&random) % 3 == 0)
                events += look(cursor).events;
            if (turn < 200 && turn % 17 == 3)
                CHECK_OK(keel_snapshot_take(snapshots[i], both[i].world));
            if (turn < 200 && turn % 17 == 9)
                CHECK_OK(keel_snapshot_restore(snapshots[i], both[i].world));
        }
        if (turn < 300 || turn % 64 == 0) {
            tape saved = tape_of(both[0].world);
            differing += !tape_matches(&saved, client);
            tape_release(&saved);
        }
    }
    CHECK_EQUAL(differing, 0);
    CHECK_EQUAL(both[0].digest, both[1].digest);
    CHECK(events > 1000 && touched > 1000);
    for (int i = 0; i < 2; i++) {
        keel_snapshot_destroy(snapshots[i]);
        keel_world_destroy(both[i].world);
    }
}

TEST(a_local_cursor_sees_each_change_once_though_nothing_runs)
{
    keel_world *world = create_forest(NULL);
    keel_cursor *cursor = keel_cursor_create_local(world, "eye", WATCHES);
    keel_entity oak = KEEL_SPAWN(world, KEEL_VALUE(Height, 1));
    KEEL_SPAWN(world, KEEL_VALUE(Height, 2));
    CHECK_EQUAL(look(cursor).rows, 2);
    CHECK_EQUAL(look(cursor).rows, 0);
    CHECK_OK(KEEL_SET(world, oak, Height, 5));
    CHECK_OK(KEEL_EMIT(world, Thud, 1));
    CHECK_OK(keel_command_despawn(world, oak));
    sight seen = look(cursor);
    CHECK(seen.rows == 1 && seen.last == 5 && seen.events == 1);
    CHECK_EQUAL(*KEEL_GET(world, oak, Icon), 5); /* The world's own command still waits. */
    CHECK_EQUAL(look(cursor).events, 0);
    keel_world_destroy(world);
}

static void rest(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(steady_local_frames_allocate_nothing_and_an_idle_cursor_misses_nothing)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = create_forest(&memory.allocator);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, rest);
    keel_cursor *busy = keel_cursor_create_local(world, "busy", WATCHES);
    keel_cursor *idle = keel_cursor_create_local(world, "idle", WATCHES);
    keel_entity oak = KEEL_SPAWN(world, KEEL_VALUE(Height, 1));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(keel_workload_run(frame));
        look(idle);
    }
    CHECK_OK(KEEL_SET(world, oak, Height, 2));
    size_t rows = look(busy).rows;
    long calls = memory.calls;
    for (int i = 0; i < 2 * KEEL_MOST_TICK_GAPS; i++) {
        CHECK_OK(keel_workload_run(frame));
        rows += look(busy).rows;
    }
    CHECK_EQUAL(memory.calls, calls);
    CHECK_EQUAL(rows, 1);
    CHECK_EQUAL(look(idle).last, 2);
    keel_world_destroy(world);
}

TEST(a_local_cursor_is_told_what_a_rollback_or_a_load_undoes)
{
    for (int loads = 0; loads < 2; loads++) {
        keel_world *world = create_forest(NULL);
        keel_cursor *cursor = keel_cursor_create_local(world, "eye", WATCHES);
        keel_cursor *edits =
            keel_cursor_create_local(world, "edits", KEEL_USES(KEEL_BORROWS(Grown)));
        keel_entity oak = KEEL_SPAWN(world, KEEL_VALUE(Height, 1));
        look(cursor);
        tape saved = tape_of(world);
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        CHECK_OK(KEEL_SET(world, oak, Height, 2));
        KEEL_SPAWN(world, KEEL_VALUE(Height, 30));
        keel_entity felled = KEEL_SPAWN(world, KEEL_VALUE(Height, 400));
        CHECK_EQUAL(look(cursor).rows, 3);
        CHECK_OK(keel_entity_despawn(world, felled));
        CHECK_OK(KEEL_EMIT(world, Thud, 1));

        CHECK_OK(loads ? tape_load(&saved, world, NULL) : keel_snapshot_restore(snapshot, world));
        CHECK(tape_matches(&saved, world));
        sight seen = look(cursor);
        CHECK(seen.rows == 1 && seen.last == 1 && seen.events == 0);
        CHECK(seen.removals == 2 && seen.deletions == 2 && seen.deleted == 430);
        seen = look(cursor);
        CHECK(seen.rows == 0 && seen.removals == 0 && seen.deletions == 0);
        /* As far as the restored stamps know, the row was never modified. */
        CHECK_EQUAL(keel_view_count(keel_cursor_open(edits), KEEL_VIEW_OF(Grown)), 1);
        CHECK_OK(keel_cursor_close(edits));
        tape_release(&saved);
        keel_snapshot_destroy(snapshot);
        keel_world_destroy(world);
    }
}

TEST(a_shared_reader_hears_nothing_of_what_a_rollback_removes)
{
    keel_world *world = create_forest(NULL);
    keel_cursor *local = keel_cursor_create_local(world, "eye", WATCHES);
    keel_cursor *shared = keel_cursor_create(world, "lifetimes", WATCHES);
    CHECK_OK(keel_storage_set_log_cap(world, KEEL_TYPE(Height), 2));
    for (int i = 1; i <= 3; i++)
        CHECK_OK(keel_entity_despawn(world, KEEL_SPAWN(world, KEEL_VALUE(Height, i))));
    look(local);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    KEEL_SPAWN(world, KEEL_VALUE(Height, 100));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    keel_ctx *ctx = keel_cursor_open(shared);
    CHECK_EQUAL(keel_storage_read_deleted(ctx, KEEL_TYPE(Height)).missed, 1);
    CHECK_EQUAL(look_with(ctx).deleted, 2 + 3);
    CHECK_OK(keel_cursor_close(shared));
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(verifying_leaves_a_local_cursor_where_it_was)
{
    forest run;
    plant(&run);
    keel_cursor *cursor = keel_cursor_create_local(run.world, "eye", WATCHES);
    CHECK_OK(keel_workload_run(run.frame));
    look(cursor);
    KEEL_SPAWN(run.world, KEEL_VALUE(Height, 7));
    KEEL_EMIT(run.world, Creak, 1);
    tape saved = tape_of(run.world);
    keel_finding finding;
    CHECK_OK(keel_workload_verify(run.frame, KEEL_DESC(keel_verify_desc, .runs = 9), &finding));
    CHECK(!finding.step && tape_matches(&saved, run.world));
    sight seen = look(cursor);
    CHECK(seen.rows == 1 && seen.events == 1 && seen.removals == 0);
    tape_release(&saved);
    keel_world_destroy(run.world);
}

static void sow(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN(ctx);
}

TEST(what_is_local_may_change_nothing_else)
{
    keel_world *world = create_forest(NULL);
    keel_entity oak = KEEL_SPAWN(world, KEEL_VALUE(Height, 1));
    CHECK_NULL_FAILS(keel_cursor_create_local(world, "eye", KEEL_USES(KEEL_BORROWS(Growing))),
                     KEEL_ERROR_ACCESS, "cannot change 'Height'");
    CHECK_NULL_FAILS(keel_cursor_create_local(world, "eye", KEEL_USES(KEEL_EMITS(Thud))),
                     KEEL_ERROR_ACCESS, "cannot change 'Thud'");
    keel_cursor *cursor = keel_cursor_create_local(world, "eye", NULL);
    keel_command_set(keel_cursor_open(cursor), oak, KEEL_VALUE(Height, 2));
    CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_ACCESS, "cannot change 'Height'");
    KEEL_AFTER(keel_cursor_open(cursor), oak, 1, Rot);
    CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_ACCESS, "only set and delete local types");

    keel_workload *draw = keel_workload_create_local(world, "draw");
    CHECK_FAILS(KEEL_SYSTEM(draw, rest, .exclusive = true), KEEL_ERROR_ACCESS, "local system");
    CHECK_FAILS(KEEL_SYSTEM(draw, rest, .creates = true), KEEL_ERROR_ACCESS, "local system");
    CHECK_FAILS(keel_workload_include(keel_workload_create(world, "frame"), draw),
                KEEL_ERROR_CONFLICT, "only one of them is local");
    CHECK_OK(keel_workload_clear_error(draw));
    CHECK_OK(KEEL_SYSTEM(draw, sow, .commands = true));
    CHECK_FAILS(keel_workload_run(draw), KEEL_ERROR_ACCESS, "system 'sow'");

    keel_cursor *editor = keel_cursor_create_local(world, "editor", KEEL_USES(KEEL_EDITS(Icon)));
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Height, Icon)));
    CHECK_NULL_FAILS(keel_cursor_open(editor), KEEL_ERROR_ACCESS, "move the rows of 'Height'");
    keel_command_set(keel_cursor_open(cursor), oak, KEEL_VALUE(Icon, 2));
    CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_ACCESS, "move the rows of 'Height'");
    CHECK(*KEEL_GET(world, oak, Height) == 1 && !KEEL_HAS(world, oak, Icon));
    CHECK(keel_entity_count(world) == 1 && keel_timer_count(world) == 0);
    keel_world_destroy(world);
}

typedef int32_t Girth;
KEEL_COMPONENT(Girth);
KEEL_VIEW(Trunks, KEEL_READ(Height, height), KEEL_READ(Girth, girth));

static void measure(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Trunks, t)
        continue;
}

TEST(a_local_workload_has_no_say_in_how_rows_are_arranged)
{
    for (int joins = 0; joins < 2; joins++) {
        tape saved[2];
        for (int draws = 0; draws < 2; draws++) {
            keel_world *world = KEEL_WORLD(.threads = 1);
            keel_workload *frame = keel_workload_create(world, "frame");
            keel_workload *draw = keel_workload_create_local(world, "draw");
            keel_system_add(frame, "tend", joins ? measure : rest,
                            KEEL_DESC(keel_system_desc, .view = KEEL_VIEW_OF(Trunks)));
            KEEL_SYSTEM(draw, measure, .view = KEEL_VIEW_OF(Trunks));
            for (int turn = 0; turn < 80; turn++) {
                for (int i = 0; i < 100; i++) {
                    keel_entity tree = KEEL_SPAWN(world, KEEL_VALUE(Height, i));
                    if (i % 3)
                        CHECK_OK(KEEL_SET(world, tree, Girth, i));
                    if (draws && i % 40 == 0)
                        CHECK_OK(keel_workload_run(draw));
                }
                CHECK_OK(keel_workload_run(frame));
            }
            saved[draws] = tape_of(world);
            keel_world_destroy(world);
        }
        CHECK(tape_equals(&saved[0], &saved[1]));
        tape_release(&saved[0]);
        tape_release(&saved[1]);
    }
}

static void take_cutting(keel_ctx *ctx)
{
    CHECK(keel_entity_clone(ctx, *(const keel_entity *)keel_ctx_user(ctx)).bits);
}

TEST(cloning_an_entity_with_a_local_component_saves_the_same_bytes)
{
    tape saved[2];
    for (int client = 0; client < 2; client++) {
        keel_world *world = create_forest(NULL);
        keel_entity tree = KEEL_SPAWN(world, KEEL_VALUE(Height, 1));
        if (client)
            CHECK_OK(KEEL_SET(world, tree, Icon, 2));
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, take_cutting, .exclusive = true, .user = &tree);
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Icon)).count, 2 * client);
        saved[client] = tape_of(world);
        keel_world_destroy(world);
    }
    CHECK(tape_equals(&saved[0], &saved[1]));
    tape_release(&saved[0]);
    tape_release(&saved[1]);
}
