/* What one world or moment must not leave behind for another: rows in a reused snapshot, stamps of
 * local types, and timers. */
#include "tests/support/test.h"

#include <keel/keel.h>

typedef int32_t Payload, Fuel, Decal;
KEEL_COMPONENT(Payload);
KEEL_COMPONENT(Fuel);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Decal);
KEEL_SIGNAL(Launch);
KEEL_VIEW(Redrawn, KEEL_CHANGED(Decal));

static keel_difference difference_of(keel_world *first, keel_world *second)
{
    keel_difference difference = {0};
    CHECK_OK(keel_world_diff(first, second, &difference));
    return difference;
}

TEST(a_snapshot_that_is_taken_of_another_world_forgets_the_types_of_the_first)
{
    keel_world *laden = keel_world_create(NULL), *light = keel_world_create(NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    KEEL_SPAWN(laden, KEEL_VALUE(Payload, 1), KEEL_VALUE(Fuel, 2));
    KEEL_SPAWN(light, KEEL_VALUE(Fuel, 3));
    CHECK_OK(keel_snapshot_take(snapshot, laden));
    CHECK_OK(keel_snapshot_take(snapshot, light));
    CHECK_OK(keel_snapshot_restore(snapshot, laden));
    CHECK_EQUAL(keel_storage_column(laden, KEEL_TYPE(Payload)).count, 0);
    CHECK_EQUAL(difference_of(laden, light).kind, KEEL_DIFFERENCE_NONE);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(laden);
    keel_world_destroy(light);
}

static void count_redrawn(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) += keel_view_count(ctx, KEEL_VIEW_OF(Redrawn));
}

TEST(a_local_change_from_after_the_snapshot_is_seen_once_after_the_restore)
{
    keel_world *world = keel_world_create(NULL);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_workload *frame = keel_workload_create(world, "frame");
    size_t redrawn = 0;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Decal), KEEL_TRACK_CHANGED));
    KEEL_SYSTEM(frame, count_redrawn, .user = &redrawn, .view = KEEL_VIEW_OF(Redrawn));
    keel_entity ship = KEEL_SPAWN(world, KEEL_VALUE(Decal, 1));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    for (int i = 0; i < 10; i++)
        CHECK_OK(keel_workload_run(frame));
    CHECK_OK(KEEL_SET(world, ship, Decal, 2));

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    redrawn = 0;
    for (int i = 0; i < 10; i++)
        CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(redrawn, 1);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(worlds_that_differ_only_in_a_timer_say_so_until_it_is_cancelled)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity ship = KEEL_SPAWN(world, KEEL_VALUE(Fuel, 1));
    keel_timer launch = KEEL_AFTER(world, ship, 5, Launch);
    keel_world *clone = keel_world_clone(world, NULL);
    CHECK_OK(keel_timer_cancel(clone, launch));
    keel_difference difference = difference_of(world, clone);
    CHECK_EQUAL(difference.kind, KEEL_DIFFERENCE_OTHER);
    CHECK_CONTAINS(difference.text, "timers");
    CHECK_OK(keel_timer_cancel(world, launch));
    CHECK_EQUAL(difference_of(world, clone).kind, KEEL_DIFFERENCE_NONE);
    keel_world_destroy(clone);
    keel_world_destroy(world);
}
