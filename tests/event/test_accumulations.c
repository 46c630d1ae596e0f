/* Sums, minimums and maximums into other entities and into arrays. */
#include "tests/world/fixture.h"

#include <math.h>
#include <stdlib.h>

typedef float Heat;
typedef struct {
    int8_t tiny;
    uint16_t small;
    int32_t pair[2];
    uint64_t large;
    float single;
    double real;
} Mixture;
KEEL_COMPONENT(Heat);
KEEL_COMPONENT(Mixture, tiny, small, pair, large, single, real);
KEEL_VIEW(Sources, KEEL_READ(Link, link), KEEL_READ(Apple, apple));
KEEL_VIEW(Passing, KEEL_READ(Berry, berry), KEEL_READ(Link, link));
KEEL_VIEW(Hot, KEEL_WRITE(Heat, heat), KEEL_READ(Link, link));

enum {
    SOURCES = 20000, /* Enough for eight threads to partition them. */
    TARGETS = 3000
};

/* So different in size that any other order gives other bits. */
static Heat heat_of(Apple number)
{
    return ldexpf(1.1F, number * 7 % 23) * (number % 3 ? 1.0F : -1.0F);
}

static size_t target_of(Apple number)
{
    return (size_t)number * 7919 % TARGETS;
}

static Heat cells[TARGETS];

static void radiate(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Sources, s, i) {
        KEEL_ACCUMULATE(ctx, s.link[i].target, Heat, heat_of(s.apple[i]));
        KEEL_ACCUMULATE_IN(ctx, cells, TARGETS, target_of(s.apple[i]), Heat, heat_of(s.apple[i]));
    }
}

TEST(float_sums_have_the_bits_of_a_serial_loop_however_the_rows_are_cut)
{
    static Heat expected[TARGETS];
    static keel_entity targets[TARGETS];
    for (Apple i = 0; i < SOURCES; i++)
        expected[target_of(i)] += heat_of(i);
    const unsigned threads[] = {1, 2, 16};
    for (size_t trial = 0; trial < COUNT_OF(threads); trial++) {
        keel_world *world = fixture_open(threads[trial]);
        for (size_t i = 0; i < TARGETS; i++)
            targets[i] = KEEL_SPAWN(world, KEEL_VALUE(Heat));
        for (Apple i = 0; i < SOURCES; i++)
            KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Link, targets[target_of(i)]));
        memset(cells, 0, sizeof cells);
        CHECK_OK(KEEL_RUN(world, radiate, .split = KEEL_VIEW_OF(Sources),
                          .grain = 300 + trial % 2 * 4000,
                          .uses = KEEL_USES(KEEL_ACCUMULATES(Heat, SUM),
                                            KEEL_ACCUMULATES_IN("cells", Heat, SUM))));
        size_t wrong = 0;
        for (size_t i = 0; i < TARGETS; i++)
            wrong += *KEEL_GET(world, targets[i], Heat) != expected[i] || cells[i] != expected[i];
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}

static void mix(keel_ctx *ctx)
{
    keel_entity target = *(keel_entity *)keel_ctx_user(ctx);
    KEEL_ACCUMULATE(ctx, target, Mixture, 127, 65535, {-5, 9}, UINT64_MAX, NAN, -0.5);
    KEEL_ACCUMULATE(ctx, target, Mixture, -3, 2, {INT32_MAX, 1}, 4, 8.0F, 3.0);
}

static Mixture mixed_by(keel_use use)
{
    keel_world *world = fixture_open(1);
    keel_entity target = KEEL_SPAWN(world, KEEL_VALUE(Mixture, 10, 10, {10, 10}, 10, 10, 10));
    CHECK_OK(KEEL_RUN(world, mix, .user = &target, .uses = KEEL_USES(use)));
    Mixture result = *KEEL_GET(world, target, Mixture);
    fixture_close(world);
    return result;
}

TEST(each_field_is_combined_as_its_own_kind_of_number)
{
    Mixture sum = mixed_by(KEEL_ACCUMULATES(Mixture, SUM));
    CHECK(sum.tiny == -122 && sum.small == 11 && sum.pair[0] == INT32_MIN + 4 && sum.pair[1] == 20);
    CHECK(sum.large == 13 && isnan(sum.single) && sum.real == 12.5);
    Mixture low = mixed_by(KEEL_ACCUMULATES(Mixture, MIN));
    CHECK(low.tiny == -3 && low.small == 2 && low.pair[0] == -5 && low.pair[1] == 1);
    CHECK(low.large == 4 && low.single == 8 && low.real == -0.5);
    Mixture high = mixed_by(KEEL_ACCUMULATES(Mixture, MAX));
    CHECK(high.tiny == 127 && high.small == 65535 && high.pair[0] == INT32_MAX);
    CHECK(high.pair[1] == 10 && high.large == UINT64_MAX && high.single == 10 && high.real == 10);
}

static void pass_on(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Hot, h, i) {
        KEEL_ACCUMULATE(ctx, h.link[i].target, Heat, h.heat[i]);
        h.heat[i] = 0;
    }
}

TEST(the_values_arrive_after_the_systems_own_writes)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_entity ring[5];
        for (size_t i = 0; i < 5; i++)
            ring[i] = KEEL_SPAWN(world, KEEL_VALUE(Heat, (Heat)i + 1));
        for (size_t i = 0; i < 5; i++)
            KEEL_SET(world, ring[i], Link, ring[(i + 1) % 5]);
        CHECK_OK(KEEL_RUN(world, pass_on, .split = KEEL_VIEW_OF(Hot), .grain = 2,
                          .uses = KEEL_USES(KEEL_ACCUMULATES(Heat, SUM))));
        for (size_t i = 0; i < 5; i++)
            CHECK_EQUAL(*KEEL_GET(world, ring[(i + 1) % 5], Heat), i + 1);
        fixture_close(world);
    }
}

static void pass_berries(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Passing, p, i)
        KEEL_ACCUMULATE(ctx, p.link[i].target, Berry, p.berry[i]);
}

TEST(a_system_that_reads_what_it_accumulates_sees_only_old_values)
{
    for (int confined = 0; confined < 2; confined++) {
        keel_world *world = fixture_open(1);
        static keel_entity ring[TARGETS];
        for (size_t i = 0; i < TARGETS; i++)
            ring[i] = KEEL_SPAWN(world, KEEL_VALUE(Berry, 1));
        for (size_t i = 0; i < TARGETS; i++)
            KEEL_SET(world, ring[i], Link, ring[(i + 5) % TARGETS]);
        CHECK_OK(KEEL_RUN(world, pass_berries, .view = KEEL_VIEW_OF(Passing), .confined = confined,
                          .uses = KEEL_USES(KEEL_ACCUMULATES(Berry, SUM))));
        Berry sum = 0;
        KEEL_EACH_ROW(world, Passing, p, i)
            sum += p.berry[i];
        CHECK_EQUAL(sum, 2 * TARGETS);
        fixture_close(world);
    }
}

static void add_apples(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Sources, s, i)
        KEEL_ACCUMULATE(ctx, s.link[i].target, Berry, s.apple[i]);
}

static void count_changes(keel_ctx *ctx)
{
    KEEL_EACH_CHANGE(ctx, Berry, entity, before, after)
        *(int *)keel_ctx_user(ctx) += 1000 + *after - *before;
}

KEEL_VIEW(NewBerries, KEEL_MODIFIED(Berry));

static void count_modified(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) = keel_view_count(ctx, KEEL_VIEW_OF(NewBerries));
}

TEST(tracking_and_watches_see_one_change_and_missing_targets_are_counted)
{
    for (int split = 0; split < 2; split++) {
        keel_world *world = fixture_open(2);
        keel_entity hit = KEEL_SPAWN(world, KEEL_VALUE(Berry, 1));
        keel_entity dead = KEEL_SPAWN(world, KEEL_VALUE(Berry, 1));
        keel_entity_despawn(world, dead);
        keel_entity heir = KEEL_SPAWN(world, KEEL_VALUE(Berry, 1));
        const keel_entity targets[] = {hit, dead, KEEL_NO_ENTITY, hit,
                                       KEEL_SPAWN(world, KEEL_VALUE(Date))};
        for (size_t i = 0; i < COUNT_OF(targets); i++)
            KEEL_SPAWN(world, KEEL_VALUE(Apple, 20), KEEL_VALUE(Link, targets[i]));
        CHECK_OK(keel_storage_track(world, KEEL_TYPE(Berry), KEEL_TRACK_MODIFIED));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Berry)));
        int changes = 0;
        size_t modified = 0;
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, add_apples, .view = KEEL_VIEW_OF(Sources), .grain = 2,
                    .split = split ? KEEL_VIEW_OF(Sources) : NULL,
                    .uses = KEEL_USES(KEEL_ACCUMULATES(Berry, SUM)));
        KEEL_SYSTEM(frame, count_changes, .user = &changes,
                    .uses = KEEL_USES(KEEL_READS_CHANGES(Berry)));
        KEEL_SYSTEM(frame, count_modified, .user = &modified, .view = KEEL_VIEW_OF(NewBerries));
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(changes, 1040);
        CHECK_EQUAL(modified, 1);
        CHECK_EQUAL(VALUE_OF(world, heir, Berry), 1);
        keel_counters counters;
        CHECK_OK(keel_system_get_counters(frame, "add_apples", NULL, &counters));
        CHECK_EQUAL(counters.commands_skipped, 3);
        CHECK_EQUAL(counters.rows_flagged, 2);
        fixture_close(world);
    }
}

static void add_and_fail(keel_ctx *ctx)
{
    add_apples(ctx);
    keel_ctx_fail(ctx, "on purpose");
}

static void ripen_and_pick(keel_ctx *ctx)
{
    keel_entity fruit = *(const keel_entity *)keel_ctx_user(ctx);
    for (int i = 0; i < SOURCES; i++)
        KEEL_ACCUMULATE(ctx, fruit, Berry, 1);
    KEEL_SET(ctx, fruit, Apple, 1);
}

TEST(a_tally_of_the_systems_own_changes_goes_by_the_old_values)
{
    keel_world *world = fixture_open(1);
    keel_entity fruit = KEEL_SPAWN(world, KEEL_VALUE(Apple, 0), KEEL_VALUE(Berry, 0));
    keel_tally *tally = KEEL_TALLY(world, "picked", Apple, KEEL_KEY(Apple), KEEL_KEY(Berry));
    CHECK_OK(KEEL_RUN(world, ripen_and_pick, .user = &fruit,
                      .uses = KEEL_USES(KEEL_WRITES(Apple), KEEL_ACCUMULATES(Berry, SUM))));
    CHECK_EQUAL(VALUE_OF(world, fruit, Berry), SOURCES);
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Berry, 0)), 1);
    fixture_close(world);
}

TEST(a_failed_system_and_a_cursor_apply_their_values_once)
{
    keel_world *world = fixture_open(1);
    keel_entity target = KEEL_SPAWN(world, KEEL_VALUE(Berry));
    KEEL_SPAWN(world, KEEL_VALUE(Apple, 5), KEEL_VALUE(Link, target));
    const keel_use *uses = KEEL_USES(KEEL_ACCUMULATES(Berry, SUM), KEEL_BORROWS(Sources));
    CHECK_FAILS(KEEL_RUN(world, add_and_fail, .uses = uses), KEEL_ERROR_SYSTEM, "on purpose");
    CHECK_EQUAL(VALUE_OF(world, target, Berry), 5);
    keel_cursor *cursor = keel_cursor_create(world, "adder", uses);
    keel_ctx *ctx = NULL;
    for (int i = 0; i < 2; i++) {
        add_apples(ctx = keel_cursor_open(cursor));
        CHECK_OK(keel_cursor_close(cursor));
    }
    CHECK_FAILS(KEEL_ACCUMULATE(ctx, target, Berry, 1), KEEL_ERROR_BUSY, "");
    CHECK_EQUAL(VALUE_OF(world, target, Berry), 15);
    fixture_close(world);
}

static void do_nothing(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(impossible_accumulations_are_refused_when_declared)
{
    keel_world *world = fixture_open(1);
    CHECK_FAILS(KEEL_RUN(world, do_nothing, .uses = KEEL_USES(KEEL_ACCUMULATES(Link, SUM))),
                KEEL_ERROR_TYPE, "all of them numbers");
    CHECK_FAILS(KEEL_RUN(world, do_nothing, .uses = KEEL_USES(KEEL_ACCUMULATES(Weather, MAX))),
                KEEL_ERROR_TYPE, "use a reduction");
    CHECK_FAILS(
        KEEL_RUN(world, do_nothing,
                 .uses = KEEL_USES(KEEL_ACCUMULATES(Heat, MIN), KEEL_ACCUMULATES(Heat, MAX))),
        KEEL_ERROR_CONFLICT, "in two ways");
    keel_entity target = KEEL_SPAWN(world, KEEL_VALUE(Heat));
    keel_ctx_status(world);
    CHECK_FAILS(KEEL_ACCUMULATE(world, target, Heat, 1), KEEL_ERROR_ACCESS, "a system or a cursor");
    fixture_close(world);
}

/* The first call gives the outbox room, so that the second would take the inlined path. */
static void misbehave(keel_ctx *ctx)
{
    KEEL_ACCUMULATE(ctx, KEEL_NO_ENTITY, Heat, 1);
    KEEL_ACCUMULATE_IN(ctx, cells, TARGETS, 0, Heat, 1);
    for (int i = 0; i < 2; i++) {
        KEEL_ACCUMULATE(ctx, KEEL_NO_ENTITY, Heat, 1);
        KEEL_ACCUMULATE_IN(ctx, cells, TARGETS, 0, Heat, 1);
    }
    CHECK_FAILS(KEEL_ACCUMULATE_IN(ctx, cells, 7, 7, Heat, 1), KEEL_ERROR_ARGUMENT,
                "key 7 of an array of 7");
    CHECK_FAILS(KEEL_ACCUMULATE(ctx, keel_command_spawn(ctx, NULL, 0), Heat, 1),
                KEEL_ERROR_ARGUMENT, "pending");
    CHECK_FAILS(KEEL_ACCUMULATE(ctx, KEEL_NO_ENTITY, Apple, 1), KEEL_ERROR_ACCESS,
                "KEEL_ACCUMULATES(Apple, SUM)");
    CHECK_FAILS(KEEL_SEND(ctx, KEEL_NO_ENTITY, Heat, 1), KEEL_ERROR_TYPE, "KEEL_EVENT");
}

TEST(the_inlined_calls_refuse_what_the_functions_do)
{
    keel_world *world = fixture_open(1);
    CHECK_FAILS(KEEL_RUN(world, misbehave, .commands = true,
                         .uses = KEEL_USES(KEEL_ACCUMULATES(Heat, SUM),
                                           KEEL_ACCUMULATES_IN("cells", Heat, SUM))),
                KEEL_ERROR_ARGUMENT, "'misbehave'");
    fixture_close(world);
}

TEST(an_accumulation_is_a_write_to_the_plan)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    const keel_use uses[] = {KEEL_ACCUMULATES(Heat, SUM), KEEL_ACCUMULATES_IN("cells", Heat, MIN),
                             KEEL_READS(Heat), KEEL_READS_RESOURCE("cells")};
    const char *const names[] = {"a", "b", "c", "d"};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        keel_system_add(frame, names[i], do_nothing,
                        KEEL_DESC(keel_system_desc, .uses = KEEL_USES(uses[i])));
    const keel_plan *plan = keel_workload_plan(frame);
    keel_edge edge;
    REQUIRE(keel_plan_get_edge(plan, 0, &edge) == KEEL_OK);
    CHECK(edge.from == 0 && edge.to == 2 && !strcmp(edge.subject, "Heat"));
    REQUIRE(keel_plan_get_edge(plan, 1, &edge) == KEEL_OK);
    CHECK(edge.from == 1 && edge.to == 3 && !strcmp(edge.subject, "cells"));
    fixture_close(world);
}

KEEL_VIEW(FrozenHeat, KEEL_WRITE(Heat, heat), KEEL_WITH(Frozen));
KEEL_VIEW(ThawedHeat, KEEL_WRITE(Heat, heat), KEEL_WITHOUT(Frozen));

TEST(a_confined_system_that_accumulates_a_type_keeps_to_no_rows_of_it)
{
    for (int accumulates = 0; accumulates < 2; accumulates++) {
        keel_world *world = fixture_open(1);
        keel_workload *frame = keel_workload_create(world, "frame");
        keel_system_add(
            frame, "frozen", do_nothing,
            KEEL_DESC(keel_system_desc, .split = KEEL_VIEW_OF(FrozenHeat), .confined = true,
                      .uses = accumulates ? KEEL_USES(KEEL_ACCUMULATES(Heat, SUM)) : NULL));
        keel_system_add(
            frame, "thawed", do_nothing,
            KEEL_DESC(keel_system_desc, .split = KEEL_VIEW_OF(ThawedHeat), .confined = true));
        size_t reasons = 0;
        CHECK_OK(keel_plan_explain(keel_workload_plan(frame), 0, 1, NULL, 0, &reasons));
        CHECK_EQUAL(reasons, accumulates);
        fixture_close(world);
    }
}
