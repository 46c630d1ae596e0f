/* A restored world is the same world: whenever its systems are added, whichever types are local,
 * and whatever order its types were first used in. */
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"
#include "world/state.h"

#include <keel/keel.h>

typedef int32_t Crate, Axle, Depot, Parcel, Freight, Sticker;
KEEL_COMPONENT(Crate);
KEEL_COMPONENT(Axle);
KEEL_UNIQUE(Depot);
KEEL_EVENT(Parcel);
KEEL_REDUCTION(Freight);
KEEL_TAG(Sealed);
typedef int32_t Blink;
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_LOCAL, Blink);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sticker);
KEEL_VIEW(Crates, KEEL_READ(Crate, crate));
KEEL_VIEW(Stickers, KEEL_WRITE(Sticker, sticker));

static void weigh(keel_ctx *ctx)
{
    Freight *part = KEEL_PART(ctx, Freight);
    KEEL_EACH_ROW(ctx, Crates, c, i)
        *part += c.crate[i];
}

TEST(a_reduction_that_the_file_predates_is_as_if_its_system_came_after_the_load)
{
    keel_world *old = keel_world_create(NULL);
    KEEL_SPAWN(old, KEEL_VALUE(Crate, 7));
    tape saved = tape_of(old), results[2];
    for (int loads_first = 0; loads_first < 2; loads_first++) {
        keel_world *world = keel_world_create(NULL);
        keel_workload *frame = keel_workload_create(world, "frame");
        if (loads_first)
            CHECK_OK(tape_load(&saved, world, NULL));
        KEEL_SYSTEM(frame, weigh, .view = KEEL_VIEW_OF(Crates),
                    .uses = KEEL_USES(KEEL_EMITS(Freight)));
        if (!loads_first)
            CHECK_OK(tape_load(&saved, world, NULL));
        CHECK_OK(keel_workload_run(frame));
        const Freight *total = KEEL_GET_UNIQUE(world, Freight);
        CHECK(total && *total == 7);
        results[loads_first] = tape_of(world);
        keel_world_destroy(world);
    }
    CHECK(tape_equals(&results[0], &results[1]));
    tape_release(&results[0]);
    tape_release(&results[1]);
    tape_release(&saved);
    keel_world_destroy(old);
}

TEST(a_reduction_still_sums_after_restoring_a_snapshot_that_predates_it)
{
    keel_world *world = keel_world_create(NULL);
    KEEL_SPAWN(world, KEEL_VALUE(Crate, 7));
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, weigh, .split = KEEL_VIEW_OF(Crates),
                .uses = KEEL_USES(KEEL_EMITS(Freight)));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_OK(keel_workload_run(frame));
    const Freight *total = KEEL_GET_UNIQUE(world, Freight);
    CHECK(total && *total == 7);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

static keel_cursor *add_clerk(keel_world *world, const char *name)
{
    return keel_cursor_create(world, name,
                              KEEL_USES(KEEL_READS(Parcel), KEEL_READS_REMOVED(Crate)));
}

static void check_unread(keel_cursor *clerk, size_t parcels, size_t missed, size_t removals)
{
    keel_ctx *ctx = keel_cursor_open(clerk);
    CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Parcel)).count, parcels);
    CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Parcel)).missed, missed);
    CHECK_EQUAL(keel_storage_read_removed(ctx, KEEL_TYPE(Crate)).count, removals);
    CHECK_OK(keel_cursor_close(clerk));
}

static void ship(keel_world *world)
{
    KEEL_EMIT(world, Parcel, 1);
    keel_entity_despawn(world, KEEL_SPAWN(world, KEEL_VALUE(Crate, 1)));
    CHECK_OK(keel_world_flush(world));
}

TEST(logs_wait_for_the_readers_that_a_clone_has_yet_to_get)
{
    keel_world *world = keel_world_create(NULL);
    add_clerk(world, "early");
    ship(world);
    add_clerk(world, "late");
    ship(world);
    keel_world *clone = keel_world_clone(world, NULL);
    ship(clone);
    keel_world *grandchild = keel_world_clone(clone, NULL);
    keel_world *copies[] = {clone, grandchild};
    for (size_t i = 0; i < 2; i++) {
        keel_cursor *early = add_clerk(copies[i], "early");
        check_unread(early, 3, 0, 3);
        ship(copies[i]);
        keel_cursor *late = add_clerk(copies[i], "late");
        check_unread(late, 3, 0, 3);
        CHECK_OK(keel_cursor_destroy(early));
        CHECK_OK(keel_cursor_destroy(late));
        CHECK_EQUAL(copies[i]->state->observed.count, 0);
        keel_world_destroy(copies[i]);
    }
    keel_world_destroy(world);
}

TEST(a_log_gives_up_a_reader_that_never_comes)
{
    keel_world *world = keel_world_create(NULL);
    add_clerk(world, "clerk");
    keel_world *clone = keel_world_clone(world, NULL);
    for (int i = 0; i <= KEEL_AWAITED_ENTRIES; i++)
        KEEL_EMIT(clone, Parcel, i);
    CHECK_OK(keel_world_flush(clone));
    keel_memory memory;
    CHECK_OK(keel_storage_memory(clone, KEEL_TYPE(Parcel), &memory));
    CHECK_EQUAL(memory.logs.used, 0);
    check_unread(add_clerk(clone, "clerk"), 0, KEEL_AWAITED_ENTRIES + 1, 0);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}

TEST(a_storage_stops_being_observed_with_its_last_reader)
{
    keel_world *world = keel_world_create(NULL);
    keel_cursor *first = add_clerk(world, "first"), *second = add_clerk(world, "second");
    ship(world);
    CHECK_OK(keel_cursor_destroy(first));
    CHECK_EQUAL(world->state->observed.count, 2);
    CHECK_OK(keel_cursor_destroy(second));
    CHECK_EQUAL(world->state->observed.count, 0);
    keel_world_destroy(world);
}

TEST(a_group_with_a_local_type_keeps_the_restored_order)
{
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(
        keel_group_create(world, KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(Crate, Sticker),
                                           .excluded = KEEL_TYPES(Sealed))));
    keel_entity all[6];
    for (int i = 0; i < 6; i++) {
        all[i] = KEEL_SPAWN(world, KEEL_VALUE(Crate, i));
        if (i < 4)
            CHECK_OK(KEEL_SET(world, all[i], Sticker, i));
    }
    tape saved = tape_of(world);
    CHECK_OK(KEEL_SET(world, all[0], Sealed));
    CHECK_OK(tape_load(&saved, world, NULL));
    CHECK(tape_matches(&saved, world));
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(keel_storage_column(world, KEEL_TYPE(Sticker)).entities[i].bits, all[i].bits);
    tape_release(&saved);
    keel_world_destroy(world);
}

static char calls[64];

static void note(const void *letter, int shift)
{
    size_t length = strlen(calls);
    calls[length] = (char)(*(const char *)letter + shift);
    calls[length + 1] = 0;
}

static void note_end(void *user, void *value)
{
    (void)value;
    note(user, 0);
}

static keel_status note_copy(void *user, void *copy, const void *value)
{
    (void)copy, (void)value;
    note(user, 'A' - 'a');
    return KEEL_OK;
}

static void check_calls(const char *expected)
{
    CHECK_TEXT(calls, expected);
    calls[0] = 0;
}

TEST(hooks_go_by_role_and_name_whichever_type_was_used_first)
{
    const keel_type *const *types = KEEL_TYPES(Depot, Crate, Axle, Parcel);
    static char letters[] = "dcap";
    for (size_t first = 0; first < 4; first++) {
        keel_world *world = keel_world_create(NULL);
        for (size_t i = first; i < first + 4; i++)
            CHECK_OK(keel_storage_set_hooks(world, types[i % 4],
                                            KEEL_DESC(keel_hooks_desc, .destroy = note_end,
                                                      .copy = note_copy, .user = &letters[i % 4])));
        add_clerk(world, "clerk");
        KEEL_SET_UNIQUE(world, Depot, 1);
        KEEL_SPAWN(world, KEEL_VALUE(Crate, 1), KEEL_VALUE(Axle, 1));
        KEEL_EMIT(world, Parcel, 1);
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        check_calls("DPCA");
        CHECK_OK(keel_snapshot_take(snapshot, world));
        check_calls("DPCAacpd");
        CHECK_OK(keel_snapshot_restore(snapshot, world));
        check_calls("DPCAacpd");
        keel_snapshot_destroy(snapshot);
        check_calls("acpd");
        keel_world_destroy(keel_world_clone(world, NULL));
        check_calls("DPCAacpd");
        keel_world_destroy(world);
        check_calls("acpd");
    }
}

static void scrap(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Crates, c, i) {
        if (c.crate[i])
            keel_command_set(ctx, c.entities[i], KEEL_VALUE(Sticker, 99));
        else
            keel_command_despawn(ctx, c.entities[i]);
    }
}

TEST(verifying_puts_local_components_back_and_ends_none_that_it_cannot_copy)
{
    keel_world *world = keel_world_create(NULL);
    static char letter = 's';
    CHECK_OK(
        keel_storage_set_hooks(world, KEEL_TYPE(Sticker),
                               KEEL_DESC(keel_hooks_desc, .destroy = note_end, .user = &letter)));
    keel_entity doomed = KEEL_SPAWN(world, KEEL_VALUE(Crate, 0), KEEL_VALUE(Sticker, 7));
    keel_entity relabelled = KEEL_SPAWN(world, KEEL_VALUE(Crate, 1), KEEL_VALUE(Sticker, 8));
    keel_entity bare = KEEL_SPAWN(world, KEEL_VALUE(Crate, 1));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, scrap, .view = KEEL_VIEW_OF(Crates), .commands = true);
    keel_timer blink = KEEL_AFTER(world, doomed, 5, Blink, 1);
    CHECK_OK(keel_workload_verify(frame, NULL, &(keel_finding){0}));
    CHECK_OK(keel_timer_due(world, blink, NULL));
    check_calls("");
    REQUIRE(KEEL_HAS(world, doomed, Sticker));
    CHECK_EQUAL(*KEEL_GET(world, doomed, Sticker), 7);
    CHECK_EQUAL(*KEEL_GET(world, relabelled, Sticker), 8);
    CHECK(!KEEL_HAS(world, bare, Sticker));
    keel_world_destroy(world);
    check_calls("ss");
}

TEST(only_a_strict_world_drops_local_components_when_it_loads)
{
    for (int strict = 0; strict < 2; strict++) {
        keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .strict = strict));
        keel_entity crate = KEEL_SPAWN(world, KEEL_VALUE(Crate, 1), KEEL_VALUE(Sticker, 7));
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        CHECK_OK(keel_snapshot_restore(snapshot, world));
        CHECK(KEEL_HAS(world, crate, Sticker));
        tape saved = tape_of(world);
        CHECK_OK(tape_load(&saved, world, NULL));
        CHECK_EQUAL(KEEL_HAS(world, crate, Sticker), !strict);
        tape_release(&saved);
        keel_snapshot_destroy(snapshot);
        keel_world_destroy(world);
    }
}

TEST(a_pending_change_of_a_local_property_outlasts_a_rollback_and_verifying)
{
    for (int verifies = 0; verifies < 2; verifies++) {
        keel_world *world = keel_world_create(NULL);
        keel_workload *frame = keel_workload_create(world, "frame");
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Sticker)));
        keel_cursor *eye =
            keel_cursor_create_local(world, "eye", KEEL_USES(KEEL_READS_CHANGES(Sticker)));
        KEEL_SPAWN(world, KEEL_VALUE(Sticker, 7));
        keel_snapshot *snapshot = keel_snapshot_create(NULL);
        CHECK_OK(keel_snapshot_take(snapshot, world));
        for (int i = 0; i < 3; i++)
            CHECK_OK(keel_workload_run(frame));
        KEEL_EACH_ROW(world, Stickers, s, i)
            s.sticker[i]++;
        CHECK_OK(verifies ? keel_workload_verify(frame, NULL, &(keel_finding){0})
                          : keel_snapshot_restore(snapshot, world));
        CHECK_OK(keel_workload_run(frame));
        keel_log log = keel_change_read(keel_cursor_open(eye), KEEL_TYPE(Sticker));
        REQUIRE(log.count == 1);
        CHECK_EQUAL(((const Sticker *)log.values)[0], 7);
        CHECK_EQUAL(((const Sticker *)log.values)[1], 8);
        CHECK_OK(keel_cursor_close(eye));
        keel_snapshot_destroy(snapshot);
        keel_world_destroy(world);
    }
}
