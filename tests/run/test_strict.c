/* The mistakes of systems that strict worlds refuse, and that verifying finds in any world. */
#include "tests/support/test.h"

#include <keel/keel.h>

typedef int32_t Warmth;
typedef keel_entity Friend;
KEEL_COMPONENT(Warmth);
KEEL_COMPONENT(Friend);
KEEL_VIEW(Huddling, KEEL_WRITE(Warmth, warmth), KEEL_READ(Friend, other));
KEEL_VIEW(Friendly, KEEL_READ(Friend, other));

enum {
    HERD = 20
};

static keel_world *world;
static keel_entity herd[HERD];

/* Each is its own friend. */
static keel_workload *gather(bool strict)
{
    world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1, .strict = strict));
    for (int i = 0; i < HERD; i++) {
        herd[i] = KEEL_SPAWN(world, KEEL_VALUE(Warmth, 1));
        CHECK_OK(keel_component_set(world, herd[i], KEEL_VALUE_AT(Friend, &herd[i])));
        keel_entity_despawn(world, KEEL_SPAWN(world));
    }
    KEEL_SPAWN(world, KEEL_VALUE(Warmth, 1));
    return keel_workload_create(world, "frame");
}

static void befriend(int who, int whom)
{
    CHECK_OK(keel_component_set(world, herd[who], KEEL_VALUE_AT(Friend, &herd[whom])));
}

/* Verifying names the system in either world, and only a strict one fails to run. */
static void check_mistake(keel_workload *frame, bool strict, const char *name, keel_status status,
                          const char *cure)
{
    keel_finding finding;
    CHECK_OK(keel_workload_verify(frame, NULL, &finding));
    CHECK_TEXT(finding.step ? finding.step : "", name);
    CHECK_CONTAINS(finding.text, cure);
    CHECK_OK(keel_ctx_status(world));
    CHECK_FAILS(keel_workload_run(frame), strict ? status : KEEL_OK, strict ? cure : "");
}

static void huddle(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Huddling, h, i) {
        const Warmth *theirs = KEEL_GET(ctx, h.other[i], Warmth);
        h.warmth[i] += theirs && *theirs;
    }
}

TEST(a_slice_may_not_look_up_what_it_writes_in_another_entity)
{
    for (int strict = 0; strict < 2; strict++) {
        for (int whom = 6; whom <= 8; whom += 2) {
            keel_workload *frame = gather(strict);
            befriend(7, whom);
            KEEL_SYSTEM(frame, huddle, .split = KEEL_VIEW_OF(Huddling));
            check_mistake(frame, strict, "huddle", KEEL_ERROR_ACCESS, "read it in another system");
            keel_world_destroy(world);
        }
    }
}

TEST(a_slice_may_look_up_its_own_row_and_is_caught_when_it_strays_later)
{
    keel_workload *frame = gather(true);
    KEEL_SYSTEM(frame, huddle, .split = KEEL_VIEW_OF(Huddling));
    keel_finding finding;
    CHECK_OK(keel_workload_verify(frame, NULL, &finding));
    CHECK(!finding.step);
    for (int i = 0; i < 40; i++)
        CHECK_OK(keel_workload_run(frame));
    for (int i = 0; i < HERD; i++)
        CHECK_EQUAL(*KEEL_GET(world, herd[i], Warmth), 41);
    befriend(3, 4);
    keel_status status = KEEL_OK;
    for (int i = 0; i < 16 && status == KEEL_OK; i++)
        status = keel_workload_run(frame);
    CHECK_EQUAL(status, KEEL_ERROR_ACCESS);
    keel_world_destroy(world);
}

static void envy_the_leader(keel_ctx *ctx)
{
    KEEL_GET(ctx, herd[0], Warmth);
}

static void warm_afterwards(keel_ctx *ctx)
{
    keel_entity first = KEEL_NO_ENTITY;
    KEEL_EACH_ROW(ctx, Huddling, h, i)
        first = first.bits ? first : h.entities[i];
    KEEL_SET(ctx, first, Warmth, 5);
}

TEST(outside_its_loop_a_slice_reaches_only_rows_that_it_was_given)
{
    gather(true);
    CHECK_FAILS(KEEL_RUN(world, envy_the_leader, .split = KEEL_VIEW_OF(Huddling)),
                KEEL_ERROR_ACCESS, "would be with more rows");
    CHECK_OK(KEEL_RUN(world, warm_afterwards, .split = KEEL_VIEW_OF(Huddling)));
    keel_world_destroy(world);
}

static void pair_up(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Friendly, a, i) {
        Friendly found;
        keel_view_lookup(ctx, KEEL_VIEW_OF(Friendly), a.other[i], &found);
        if (*(bool *)keel_ctx_user(ctx))
            KEEL_EACH(ctx, Friendly, b)
                continue;
    }
}

TEST(a_slice_may_not_open_its_own_view_inside_its_loop)
{
    for (int strict = 0; strict < 2; strict++) {
        keel_workload *frame = gather(strict);
        bool nests = false;
        KEEL_SYSTEM(frame, pair_up, .split = KEEL_VIEW_OF(Friendly), .user = &nests);
        /* Cached chunks must not let it pass. */
        for (int i = 0; i < 3; i++) {
            nests = !strict;
            CHECK_OK(keel_workload_run(frame));
        }
        nests = true;
        check_mistake(frame, strict, "pair_up", KEEL_ERROR_ACCESS, "inside its own loop");
        keel_world_destroy(world);
    }
}

TEST(a_strict_world_refuses_alike_on_both_sides_of_the_second_slice)
{
    for (int strict = 0; strict < 2; strict++) {
        for (int rows = 1024; rows <= 1025; rows++) {
            gather(strict);
            for (int i = HERD; i < rows; i++)
                KEEL_SPAWN(world, KEEL_VALUE(Warmth, 1), KEEL_VALUE_AT(Friend, &herd[0]));
            CHECK_EQUAL(KEEL_RUN(world, huddle, .split = KEEL_VIEW_OF(Huddling)),
                        strict || rows > 1024 ? KEEL_ERROR_ACCESS : KEEL_OK);
            bool nests = true;
            CHECK_FAILS(KEEL_RUN(world, pair_up, .split = KEEL_VIEW_OF(Friendly), .user = &nests),
                        strict ? KEEL_ERROR_ACCESS : KEEL_OK, strict ? "inside its own loop" : "");
            keel_world_destroy(world);
        }
    }
}

static void rest(keel_ctx *ctx)
{
    (void)ctx;
}

static void slip(keel_ctx *ctx)
{
    (void)ctx;
    KEEL_EACH_ROW(world, Huddling, h, i)
        h.warmth[i]++;
}

TEST(using_the_world_in_a_system_fails_a_strict_run_and_is_kept_by_any_other_world)
{
    for (int strict = 0; strict < 2; strict++) {
        keel_workload *frame = gather(strict);
        KEEL_SYSTEM(frame, rest);
        KEEL_SYSTEM(frame, slip, .view = KEEL_VIEW_OF(Huddling));
        check_mistake(frame, strict, "slip", KEEL_ERROR_BUSY, "uses its own context");
        CHECK_EQUAL(keel_ctx_status(world), strict ? KEEL_OK : KEEL_ERROR_BUSY);
        CHECK_OK(keel_ctx_status(world));
        keel_cursor *cursor = keel_cursor_create(world, "cursor", NULL);
        slip(keel_cursor_open(cursor));
        CHECK_EQUAL(keel_cursor_close(cursor), strict ? KEEL_ERROR_BUSY : KEEL_OK);
        keel_world_destroy(world);
    }
}

static bool fail_to_save(void *user, keel_world *driven)
{
    (void)user;
    keel_world_save(driven, "");
    return false;
}

TEST(a_failed_save_in_a_callback_is_kept_but_ends_only_a_strict_drive)
{
    for (int strict = 0; strict < 2; strict++) {
        keel_workload *frame = gather(strict);
        CHECK_EQUAL(keel_driver_run_steps(
                        world, KEEL_DESC(keel_driver_desc, .step = frame, .done = fail_to_save), 3),
                    strict ? KEEL_ERROR_ARGUMENT : KEEL_OK);
        CHECK_EQUAL(keel_ctx_status(world), strict ? KEEL_OK : KEEL_ERROR_ARGUMENT);
        keel_world_destroy(world);
    }
}

KEEL_KIND(Animal, KEEL_REQUIRED(Warmth));

TEST(a_world_keeps_the_failure_of_a_flush_or_of_a_file)
{
    gather(false);
    CHECK(keel_csv_load(world, KEEL_KIND_OF(Animal),
                        KEEL_DESC(keel_csv_load_desc, .path = "no/such/file"), NULL) != KEEL_OK);
    CHECK_FAILS(keel_ctx_status(world), KEEL_ERROR_IO, "no/such/file");
    CHECK(keel_world_load(world, "no/such/file", NULL) != KEEL_OK);
    CHECK(keel_world_hash(world, NULL) != KEEL_OK);
    CHECK_FAILS(keel_ctx_status(world), KEEL_ERROR_IO, "no/such/file");
    CHECK_OK(keel_command_attach(world, herd[0], herd[1]));
    CHECK_OK(keel_command_attach(world, herd[1], herd[0]));
    CHECK(keel_world_flush(world) != KEEL_OK);
    CHECK_EQUAL(keel_ctx_status(world), KEEL_ERROR_CONFLICT);
    keel_world_destroy(world);
}
