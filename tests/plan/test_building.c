/* Building workloads: errors that stick, clean-ups, uniques, limits and lost memory. */
#include "tests/plan/fixture.h"

#include <stdio.h>

KEEL_VIEW(Scored, KEEL_READ(Score, score));

TEST(the_first_building_error_sticks_and_nothing_runs)
{
    scene stage = scene_of(1);
    atomic_int runs = 0;
    CHECK_OK(KEEL_SYSTEM(stage.frame, count_run, .user = &runs));
    CHECK_FAILS(KEEL_SYSTEM(stage.frame, count_run), KEEL_ERROR_CONFLICT, "'count_run'");
    CHECK_FAILS(keel_system_add(stage.frame, "b", NULL, NULL), KEEL_ERROR_ARGUMENT, "a function");
    for (int i = 0; i < 2; i++)
        CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_CONFLICT,
                    "already has a system named 'count_run'");
    CHECK_EQUAL(runs, 0);
    CHECK_OK(keel_workload_clear_error(stage.frame));
    CHECK_FAILS(keel_system_remove(stage.frame, "b"), KEEL_ERROR_MISSING, "no system named 'b'");
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(runs, 1);
    scene_end(stage);
}

TEST(a_library_can_make_its_own_error_stick)
{
    scene stage = scene_of(1);
    CHECK(keel_workload_world(stage.frame) == stage.world && !keel_workload_world(NULL));
    CHECK_OK(keel_workload_set_error(stage.frame, KEEL_OK));
    CHECK_OK(keel_workload_run(stage.frame));
    keel_workload_set_error(stage.frame, keel_error_set(KEEL_ERROR_TYPE, "the first"));
    keel_workload_set_error(stage.frame, keel_error_set(KEEL_ERROR_IO, "the second"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_TYPE, "the first");
    CHECK_FAILS(keel_workload_set_error(NULL, KEEL_ERROR_IO), KEEL_ERROR_ARGUMENT, "null");
    scene_end(stage);
}

TEST(bad_arguments_are_refused)
{
    scene stage = scene_of(1);
    const char *labels[KEEL_MAX_LABELS + 2] = {0};
    for (size_t i = 0; i <= KEEL_MAX_LABELS; i++)
        labels[i] = "x";
    CHECK_NULL_FAILS(keel_workload_create(NULL, "a"), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_workload_create(stage.world, ""), KEEL_ERROR_ARGUMENT, "needs a name");
    CHECK_NULL_FAILS(keel_workload_create(stage.world, "frame"), KEEL_ERROR_CONFLICT, "'frame'");
    CHECK_FAILS(keel_workload_run(NULL), KEEL_ERROR_ARGUMENT, "the workload is null");
    CHECK_FAILS(keel_workload_add_flush(NULL), KEEL_ERROR_ARGUMENT, "the workload is null");
    CHECK_FAILS(ADD(stage.frame, NULL, .user = NULL), KEEL_ERROR_ARGUMENT, "needs a name");
    CHECK_FAILS(ADD(stage.frame, "a (set)", .user = NULL), KEEL_ERROR_ARGUMENT, "ending");
    CHECK_FAILS(ADD(stage.frame, "a", .after = KEEL_LABELS("")), KEEL_ERROR_ARGUMENT,
                "'a': a label");
    CHECK_FAILS(ADD(stage.frame, "a", .labels = labels), KEEL_ERROR_LIMIT, "256 labels");
    CHECK_FAILS(ADD(stage.frame, "a", .when.uses = KEEL_USES(KEEL_READS(Score))),
                KEEL_ERROR_ARGUMENT, "no when.test");
    CHECK_OK(keel_workload_add_set(stage.frame, "x", NULL));
    CHECK_FAILS(keel_workload_add_set(stage.frame, "x", NULL), KEEL_ERROR_CONFLICT,
                "a set named 'x'");
    CHECK_FAILS(keel_system_get_result(stage.frame, "a", NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_OK(keel_workload_destroy(NULL));
    scene_end(stage);
}

TEST(workloads_have_stated_limits)
{
    scene stage = scene_of(1);
    keel_workload *full = keel_workload_create(stage.world, "full");
    for (size_t i = 0; i < KEEL_MAX_SYSTEMS; i++)
        keel_workload_add_barrier(full);
    CHECK_FAILS(keel_workload_add_barrier(full), KEEL_ERROR_LIMIT, "is full");
    keel_workload_clear_error(full);
    keel_workload_include(stage.frame, full);
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_LIMIT, "more than 32768");

    keel_workload *inner = keel_workload_create(stage.world, "innermost");
    for (int depth = 1; depth <= KEEL_MAX_LABELS; depth++) {
        char name[32];
        snprintf(name, sizeof name, "w%d", depth);
        CHECK_OK(keel_workload_prepare(inner));
        keel_workload *outer = keel_workload_create(stage.world, name);
        keel_workload_include(outer, inner);
        inner = outer;
    }
    CHECK_FAILS(keel_workload_prepare(inner), KEEL_ERROR_LIMIT, "256 deep");
    scene_end(stage);
}

TEST(a_clean_up_is_called_once_however_its_system_goes)
{
    scene stage = scene_of(1);
    atomic_int calls = 0;
    const keel_system_desc desc = {.user = &calls, .cleanup = count_cleanup};
    keel_workload *other = keel_workload_create(stage.world, "other");
    CHECK_OK(keel_system_add(stage.frame, "a", idle, &desc));
    CHECK_OK(keel_system_add(stage.frame, "b", idle, &desc));
    CHECK_OK(keel_system_add(other, "c", idle, &desc));
    CHECK_EQUAL(calls, 0);
    CHECK_FAILS(keel_system_add(other, "c", idle, &desc), KEEL_ERROR_CONFLICT, "'c'");
    CHECK_FAILS(keel_system_add(NULL, "a", idle, &desc), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_system_replace(other, "a", idle, &desc), KEEL_ERROR_MISSING, "'a'");
    CHECK_FAILS(keel_system_replace(other, "c", NULL, &desc), KEEL_ERROR_ARGUMENT, "function");
    CHECK_FAILS(keel_system_run(NULL, "a", idle, &desc), KEEL_ERROR_ARGUMENT, "null");
    CHECK_EQUAL(calls, 5);
    CHECK_FAILS(keel_system_run(stage.world, "a", give_up, &desc), KEEL_ERROR_SYSTEM, "gave up");
    CHECK_OK(keel_system_replace(stage.frame, "a", idle, &desc));
    CHECK_OK(keel_system_remove(stage.frame, "b"));
    CHECK_OK(keel_workload_destroy(other));
    CHECK_EQUAL(calls, 9);
    scene_end(stage);
    CHECK_EQUAL(calls, 10);
}

static void meddle(void *frame)
{
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_BUSY, "cannot run");
    CHECK_FAILS(ADD(frame, "more", .user = NULL), KEEL_ERROR_BUSY, "cannot add");
    CHECK_FAILS(keel_system_remove(frame, "meddle_in_run"), KEEL_ERROR_BUSY, "cannot remove");
    CHECK_FAILS(keel_workload_destroy(frame), KEEL_ERROR_BUSY, "cannot destroy");
}

static void meddle_in_run(keel_ctx *ctx)
{
    meddle(keel_ctx_user(ctx));
}

TEST(a_workload_cannot_be_changed_from_a_system_or_a_clean_up)
{
    scene stage = scene_of(1);
    KEEL_SYSTEM(stage.frame, meddle_in_run, .user = stage.frame, .cleanup = meddle,
                .exclusive = true);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_system_remove(stage.frame, "meddle_in_run"));
    CHECK_OK(keel_workload_run(stage.frame));
    scene_end(stage);
}

TEST(a_missing_unique_is_an_error_before_anything_runs)
{
    scene stage = scene_of(1);
    atomic_int runs = 0;
    KEEL_SYSTEM(stage.frame, count_run, .user = &runs);
    ADD(stage.frame, "show", .uses = KEEL_USES(KEEL_READS(Score)));
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_MISSING, "Score");
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "show");
    CHECK_EQUAL(runs, 0);
    KEEL_COMMAND_SET(stage.world, KEEL_NO_ENTITY, Score, 1);
    CHECK_OK(keel_workload_run(stage.frame));
    KEEL_DELETE(stage.world, KEEL_NO_ENTITY, Score);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "Score");
    keel_system_set_enabled(stage.frame, "show", false);
    CHECK_OK(keel_workload_run(stage.frame));
    keel_system_set_enabled(stage.frame, "show", true);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "Score");
    CHECK_EQUAL(runs, 2);
    scene_end(stage);
}

TEST(a_unique_that_may_come_in_time_or_is_awaited_is_not_missed)
{
    const keel_system_desc makers[] = {{.uses = KEEL_USES(KEEL_EDITS(Score))},
                                       {.exclusive = true},
                                       {.commands = true},
                                       {.when.not_empty = KEEL_VIEW_OF(Scored)}};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        scene stage = scene_of(1);
        keel_system_add(stage.frame, "make", idle, &makers[i]);
        keel_workload_add_flush(stage.frame);
        ADD(stage.frame, "show", .view = KEEL_VIEW_OF(Scored), .when = makers[i].when);
        CHECK_OK(keel_workload_prepare(stage.frame));
        if (makers[i].when.not_empty)
            CHECK_OK(keel_workload_run(stage.frame));
        else /* The maker made nothing after all. */
            CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING,
                        "system 'show': it needs the unique 'Score'");
        ADD(stage.frame, "early", .view = KEEL_VIEW_OF(Scored), .before = KEEL_LABELS("show"));
        CHECK_OK(keel_system_remove(stage.frame, "make"));
        CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_MISSING, "early");
        scene_end(stage);
    }
}

TEST(a_unique_is_missed_once_the_system_that_might_have_made_it_has_run_for_good)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "make", .uses = KEEL_USES(KEEL_EDITS(Score)), .when.once = true);
    ADD(stage.frame, "show", .uses = KEEL_USES(KEEL_READS(Score)));
    CHECK_OK(keel_workload_prepare(stage.frame));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "at its turn");
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_MISSING, "show");
    scene_end(stage);
}

static void toggle_score(keel_ctx *ctx)
{
    if (KEEL_DELETE(ctx, KEEL_NO_ENTITY, Score) != KEEL_OK)
        KEEL_SET_UNIQUE(ctx, Score, 1);
}

TEST(a_system_is_called_only_while_its_uniques_are_there)
{
    scene stage = scene_of(1);
    atomic_int runs = 0;
    KEEL_SYSTEM(stage.frame, toggle_score, .exclusive = true);
    KEEL_SYSTEM(stage.frame, count_run, .user = &runs, .uses = KEEL_USES(KEEL_READS(Score)));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "'Score'");
    CHECK_EQUAL(runs, 1);
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(runs, 2);
    scene_end(stage);
}

static void emit_ping(keel_ctx *ctx)
{
    KEEL_EMIT(ctx, Ping, 1);
}

static keel_status build_and_run(keel_world *world, atomic_int *cleanups)
{
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_workload *inner = keel_workload_create(world, "inner");
    KEEL_SYSTEM(inner, emit_ping, .uses = KEEL_USES(KEEL_EMITS(Ping)), .range = 3, .grain = 1,
                .user = cleanups, .cleanup = count_cleanup);
    ADD(frame, "read", .uses = KEEL_USES(KEEL_READS(Ping)), .after = KEEL_LABELS("inner"),
        .labels = KEEL_LABELS("late"), .when.not_empty = KEEL_VIEW_OF(Scored));
    keel_workload_include(frame, inner);
    keel_workload_add_barrier(frame);
    KEEL_SYSTEM_SET(frame, "late", .when.every = 2);
    keel_status status = keel_workload_run(frame);
    if (!frame || !inner)
        return status == KEEL_ERROR_ARGUMENT ? KEEL_ERROR_MEMORY : KEEL_ERROR_SYSTEM;
    size_t reasons;
    if (status == KEEL_OK)
        status = keel_plan_explain(keel_workload_plan(frame), 0, 1, NULL, 0, &reasons);
    return status == KEEL_OK ? keel_system_replace(frame, "read", idle, NULL) : status;
}

TEST(each_failed_allocation_is_reported_and_leaks_nothing)
{
    for (long successes = 0;; successes++) {
        test_allocator memory;
        test_allocator_init(&memory);
        keel_world *world = keel_world_create(KEEL_DESC(
            keel_world_desc, .allocator = &memory.allocator, .threads = 2, .force_sharing = true));
        REQUIRE(world);
        atomic_int cleanups = 0;
        test_allocator_fail(&memory, successes, false);
        keel_status status = build_and_run(world, &cleanups);
        if (memory.refused)
            CHECK_EQUAL(status, KEEL_ERROR_MEMORY);
        else
            CHECK_OK(status);
        CHECK_OK(keel_world_destroy(world));
        CHECK_EQUAL(cleanups, 1);
        CHECK_EQUAL(memory.bytes, 0);
        if (!memory.refused)
            break;
    }
}

TEST(systems_keep_their_order_and_names_as_others_are_removed)
{
    scene stage = scene_of(1);
    keel_workload *inner = keel_workload_create(stage.world, "inner");
    keel_workload_include(stage.frame, inner);
    for (size_t i = 0; i < 8; i++)
        add_numbered(inner, i, idle, NULL);
    CHECK_OK(keel_system_remove(stage.frame, "s1"));
    CHECK_TEXT(steps_of(stage.frame), "s0 s2 s3 s4 s5 s6 s7 flush");
    const char *names[] = {"s0", "s6", "s3", "s4", "s7"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        CHECK_OK(keel_system_remove(stage.frame, names[i]));
    add_numbered(inner, 0, idle, NULL);
    CHECK_FAILS(keel_system_remove(inner, "s7"), KEEL_ERROR_MISSING, "s7");
    CHECK_OK(keel_system_set_enabled(inner, "s5", false));
    CHECK_TEXT(steps_of(stage.frame), "s2 s5 s0 flush");
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(outcome_of(inner, "s5"), KEEL_OUTCOME_SKIPPED);
    scene_end(stage);
}
