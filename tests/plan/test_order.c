/* Plan order: labels, constraints, sets, fences and inclusion. */
#include "tests/plan/fixture.h"

TEST(only_the_system_that_states_a_constraint_moves)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "a", .after = KEEL_LABELS("c"));
    ADD(stage.frame, "b", .user = NULL);
    ADD(stage.frame, "c", .user = NULL);
    ADD(stage.frame, "d", .user = NULL);
    ADD(stage.frame, "e", .after = KEEL_LABELS("b"));
    ADD(stage.frame, "f", .before = KEEL_LABELS("d"));
    CHECK_TEXT(steps_of(stage.frame), "b c a f d e flush");
    CHECK_TEXT(edges_of(stage.frame), "c>a f>d b>e");
    scene_end(stage);
}

TEST(a_label_orders_all_that_have_it)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "draw", .after = KEEL_LABELS("physics"));
    ADD(stage.frame, "push", .labels = KEEL_LABELS("physics", "physics"));
    ADD(stage.frame, "pull", .labels = KEEL_LABELS("physics"));
    ADD(stage.frame, "keys", .labels = KEEL_LABELS("input"));
    KEEL_SYSTEM_SET(stage.frame, "input", .before = KEEL_LABELS("physics"));
    CHECK_TEXT(steps_of(stage.frame), "keys push pull draw flush");
    CHECK_TEXT(edges_of(stage.frame), "keys>push keys>pull push>draw pull>draw");
    CHECK_TEXT(why_apart(stage.frame, "draw", "pull"),
               "pull is ordered before draw by the label physics");
    scene_end(stage);
}

TEST(a_sets_condition_comes_just_before_its_first_system)
{
    scene stage = scene_of(1);
    KEEL_SYSTEM_SET(stage.frame, "slow", .when.not_empty = KEEL_VIEW_OF(ReadApples),
                    .after = KEEL_LABELS("first"));
    ADD(stage.frame, "first", .user = NULL);
    ADD(stage.frame, "grow", .view = KEEL_VIEW_OF(WriteApples));
    ADD(stage.frame, "a", .labels = KEEL_LABELS("slow"));
    ADD(stage.frame, "b", .labels = KEEL_LABELS("slow"));
    CHECK_TEXT(steps_of(stage.frame), "first grow ?slow a b flush");
    CHECK_TEXT(edges_of(stage.frame), "first>?slow grow>?slow ?slow>a ?slow>b");
    CHECK_TEXT(why_apart(stage.frame, "grow", "b"),
               "grow writes Apples, which the condition of slow reads; "
               "the condition of slow decides whether b runs");
    scene_end(stage);
}

TEST(barriers_flushes_and_exclusive_systems_stand_between_all_others)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "a", .user = NULL);
    ADD(stage.frame, "b", .user = NULL);
    keel_workload_add_barrier(stage.frame);
    ADD(stage.frame, "c", .user = NULL);
    keel_workload_add_flush(stage.frame);
    ADD(stage.frame, "d", .exclusive = true);
    ADD(stage.frame, "e", .user = NULL);
    ADD(stage.frame, "f", .user = NULL);
    CHECK_TEXT(edges_of(stage.frame), "a>barrier b>barrier barrier>c c>flush flush>d d>e d>f");
    CHECK_TEXT(why_apart(stage.frame, "a", "c"), "a precedes a barrier; a barrier precedes c");
    CHECK_TEXT(why_apart(stage.frame, "a", "d"), "a precedes d, and d is exclusive");
    scene_end(stage);
}

TEST(a_cycles_error_lists_just_the_loop)
{
    scene stage = scene_of(1);
    atomic_int runs = 0;
    ADD(stage.frame, "downstream", .after = KEEL_LABELS("y"));
    KEEL_SYSTEM(stage.frame, count_run, .user = &runs, .before = KEEL_LABELS("x"));
    ADD(stage.frame, "x", .after = KEEL_LABELS("z"));
    ADD(stage.frame, "y", .after = KEEL_LABELS("x"), .before = KEEL_LABELS("z"));
    ADD(stage.frame, "z", .user = NULL);
    CHECK_EQUAL(keel_workload_run(stage.frame), KEEL_ERROR_CONFLICT);
    CHECK_TEXT(keel_error_message(), "the order of workload 'frame' has a cycle: x -> y -> z -> x");
    CHECK_EQUAL(runs, 0);
    CHECK_OK(keel_system_replace(stage.frame, "x", idle, NULL));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(runs, 1);
    scene_end(stage);
}

TEST(no_constraint_reaches_back_over_a_flush_or_to_its_own_system)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "early", .user = NULL);
    keel_workload_add_flush(stage.frame);
    ADD(stage.frame, "late", .before = KEEL_LABELS("early"));
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_CONFLICT,
                "early -> flush -> late -> early");
    CHECK_OK(keel_system_remove(stage.frame, "late"));
    ADD(stage.frame, "vain", .after = KEEL_LABELS("vain"));
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_CONFLICT, ": vain -> vain");
    scene_end(stage);
}

TEST(an_unknown_label_is_named_with_whoever_wants_it)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "draw", .after = KEEL_LABELS("physiks"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "'draw' comes after 'physiks'");
    ADD(stage.frame, "physiks", .needs = KEEL_LABELS("input"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "'physiks' needs 'input'");
    ADD(stage.frame, "keys", .labels = KEEL_LABELS("input"));
    CHECK_TEXT(edges_of(stage.frame), "physiks>draw");
    KEEL_SYSTEM_SET(stage.frame, "nobody", .when.every = 2);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "set 'nobody'");
    scene_end(stage);
}

TEST(what_a_set_needs_must_be_there_and_implies_no_order)
{
    scene stage = scene_of(1);
    ADD(stage.frame, "push", .labels = KEEL_LABELS("physics"));
    KEEL_SYSTEM_SET(stage.frame, "physics", .needs = KEEL_LABELS("keys"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "'physics' needs 'keys'");
    ADD(stage.frame, "keys", .user = NULL);
    CHECK_TEXT(steps_of(stage.frame), "push keys flush");
    CHECK_TEXT(edges_of(stage.frame), "");
    CHECK_OK(keel_system_remove(stage.frame, "keys"));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_MISSING, "'physics' needs 'keys'");
    scene_end(stage);
}

TEST(an_included_workload_brings_what_it_has_now_and_later_under_its_name)
{
    scene stage = scene_of(1);
    keel_workload *physics = keel_workload_create(stage.world, "physics");
    keel_workload *contacts = keel_workload_create(stage.world, "contacts");
    ADD(stage.frame, "draw", .after = KEEL_LABELS("physics"));
    CHECK_OK(keel_workload_include(stage.frame, physics));
    CHECK_TEXT(steps_of(stage.frame), "draw flush");
    ADD(physics, "move", .user = NULL);
    CHECK_OK(keel_workload_include(physics, contacts));
    CHECK_TEXT(steps_of(stage.frame), "move draw flush");
    ADD(contacts, "bounce", .user = NULL);
    CHECK_TEXT(edges_of(stage.frame), "move>draw bounce>draw");
    CHECK_OK(keel_system_remove(stage.frame, "move"));
    CHECK_TEXT(steps_of(physics), "bounce flush");

    CHECK_FAILS(keel_workload_destroy(physics), KEEL_ERROR_CONFLICT, "included in another");
    CHECK_OK(keel_workload_destroy(stage.frame));
    CHECK_OK(keel_workload_destroy(physics));
    CHECK(keel_workload_find(stage.world, "contacts") == contacts);
    const char *names[2] = {NULL};
    CHECK(keel_world_list_workloads(stage.world, names, 2) == 1 && !names[1]);
    CHECK_TEXT(names[0], "contacts");
    CHECK_NULL_FAILS(keel_workload_find(stage.world, "frame"), KEEL_ERROR_MISSING, "'frame'");
    scene_end(stage);
}

TEST(an_empty_workload_passes_an_order_on)
{
    scene stage = scene_of(1);
    keel_workload_include(stage.frame, keel_workload_create(stage.world, "plugins"));
    ADD(stage.frame, "late", .after = KEEL_LABELS("plugins"));
    ADD(stage.frame, "early", .before = KEEL_LABELS("plugins"));
    CHECK_TEXT(edges_of(stage.frame), "early>late");
    KEEL_SYSTEM_SET(stage.frame, "plugins", .after = KEEL_LABELS("plugins"));
    CHECK_FAILS(keel_workload_prepare(stage.frame), KEEL_ERROR_CONFLICT, "plugins -> plugins");
    scene_end(stage);
}

TEST(bad_inclusions_are_refused)
{
    scene stage = scene_of(1);
    scene other = scene_of(1);
    keel_workload *inner = keel_workload_create(stage.world, "inner");
    CHECK_OK(keel_workload_include(stage.frame, inner));
    CHECK_FAILS(keel_workload_include(inner, stage.frame), KEEL_ERROR_CONFLICT, "include itself");
    CHECK_FAILS(keel_workload_include(inner, inner), KEEL_ERROR_CONFLICT, "include itself");
    CHECK_FAILS(keel_workload_include(inner, other.frame), KEEL_ERROR_ARGUMENT, "another world");
    CHECK_FAILS(keel_workload_include(inner, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_CONFLICT, "include itself");
    CHECK_OK(keel_workload_clear_error(inner));

    ADD(inner, "move", .user = NULL);
    ADD(stage.frame, "move", .user = NULL);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_CONFLICT,
                "'inner' and 'frame' both have a system named 'move'");
    CHECK_OK(keel_system_remove(stage.frame, "move"));
    CHECK_OK(keel_workload_run(stage.frame));
    keel_workload_include(stage.frame, inner);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_CONFLICT, "includes 'inner' twice");
    scene_end(other);
    scene_end(stage);
}
