/* Run conditions on systems and sets. */
#include "tests/plan/fixture.h"

#include <string.h>

/* Runs frames, and gives a letter for the system's outcome in each: ran, skipped, failed, blocked.
 */
static const char *history(keel_workload *frame, const char *name, size_t frames)
{
    static char letters[32];
    memset(letters, 0, sizeof letters);
    for (size_t i = 0; i < frames; i++) {
        keel_workload_run(frame);
        letters[i] = " R.FB"[outcome_of(frame, name)];
    }
    return letters;
}

static void raise_score(keel_ctx *ctx)
{
    ++*KEEL_GET_UNIQUE_MUTABLE(ctx, Score);
}

static bool score_is_even(keel_ctx *ctx)
{
    const Score *score = KEEL_GET_UNIQUE(ctx, Score);
    return score && *score % 2 == 0;
}

static void check_condition_after_writer(scene stage)
{
    const keel_condition even = {.test = score_is_even, .uses = KEEL_USES(KEEL_READS(Score))};
    const keel_system_desc writer = {.uses = KEEL_USES(KEEL_WRITES(Score))};
    KEEL_SET_UNIQUE(stage.world, Score, 0);
    add_numbered(stage.frame, 0, raise_score, &writer);
    ADD(stage.frame, "never", .when = even);
    add_numbered(stage.frame, 1, raise_score, &writer);
    ADD(stage.frame, "always", .labels = KEEL_LABELS("even"));
    KEEL_SYSTEM_SET(stage.frame, "even", .when = even);
    for (int frame = 0; frame < 200; frame++)
        REQUIRE(keel_workload_run(stage.frame) == KEEL_OK);
    CHECK_EQUAL(counters_of(stage.frame, "never").skips, 200);
    CHECK_EQUAL(counters_of(stage.frame, "always").runs, 200);
}

TEST(a_condition_sees_what_the_earlier_writer_wrote)
{
    on_each_scene(check_condition_after_writer);
}

TEST(every_nth_counts_the_turns_that_its_sets_allow)
{
    scene stage = scene_of(2);
    ADD(stage.frame, "third", .when.every = 3);
    ADD(stage.frame, "fourth", .when.every = 2, .labels = KEEL_LABELS("slow"));
    KEEL_SYSTEM_SET(stage.frame, "slow", .when.every = 2);
    CHECK_TEXT(history(stage.frame, "third", 8), "R..R..R.");
    CHECK_TEXT(history(stage.frame, "fourth", 8), "R...R...");
    CHECK_OK(keel_system_replace(stage.frame, "third", idle, &(keel_system_desc){.when.every = 3}));
    CHECK_TEXT(history(stage.frame, "third", 4), "..R.");
    scene_end(stage);
}

static void fail_twice(keel_ctx *ctx)
{
    if (++*(int *)keel_ctx_user(ctx) <= 2)
        give_up(ctx);
}

TEST(once_means_until_it_has_run_without_failing)
{
    scene stage = scene_of(2);
    int tries = 0;
    KEEL_SYSTEM(stage.frame, fail_twice, .user = &tries, .when.once = true);
    CHECK_TEXT(history(stage.frame, "fail_twice", 5), "FFR..");
    tries = 0;
    keel_system_replace(stage.frame, "fail_twice", fail_twice,
                        &(keel_system_desc){.user = &tries, .labels = KEEL_LABELS("setup")});
    ADD(stage.frame, "other", .labels = KEEL_LABELS("setup"));
    KEEL_SYSTEM_SET(stage.frame, "setup", .when.once = true);
    CHECK_TEXT(history(stage.frame, "other", 5), "RRR..");
    scene_end(stage);
}

static void check_since_it_last_ran(bool on_a_set)
{
    scene stage = scene_of(2);
    const keel_condition fresh = {.not_empty = KEEL_VIEW_OF(NewApples)};
    int tries = 0;
    keel_storage_track(stage.world, KEEL_TYPE(Apples), KEEL_TRACK_INSERTED);
    KEEL_SYSTEM(stage.frame, fail_twice, .user = &tries,
                .when = on_a_set ? (keel_condition){0} : fresh);
    if (on_a_set)
        KEEL_SYSTEM_SET(stage.frame, "frame", .when = fresh);
    CHECK_TEXT(history(stage.frame, "fail_twice", 2), "..");
    spawn_apples(stage.world, 1, 0);
    CHECK_TEXT(history(stage.frame, "fail_twice", 5), "FFR..");
    spawn_apples(stage.world, 1, 0);
    keel_system_set_enabled(stage.frame, "fail_twice", false);
    CHECK_TEXT(history(stage.frame, "fail_twice", 2), "..");
    keel_system_set_enabled(stage.frame, "fail_twice", true);
    CHECK_TEXT(history(stage.frame, "fail_twice", 2), "R.");
    scene_end(stage);
}

TEST(a_tracking_view_as_a_condition_means_since_the_system_last_ran)
{
    check_since_it_last_ran(false);
    check_since_it_last_ran(true);
}

static void emit_ping(keel_ctx *ctx)
{
    KEEL_EMIT(ctx, Ping, 1);
}

static bool has_two_pings(keel_ctx *ctx)
{
    return keel_event_read(ctx, KEEL_TYPE(Ping)).count == 2;
}

TEST(a_sets_condition_sees_each_event_since_the_set_last_ran)
{
    scene stage = scene_of(2);
    ADD(stage.frame, "react", .user = NULL);
    KEEL_SYSTEM_SET(stage.frame, "react", .when.test = has_two_pings,
                    .when.uses = KEEL_USES(KEEL_READS(Ping)));
    KEEL_SYSTEM(stage.frame, emit_ping, .uses = KEEL_USES(KEEL_EMITS(Ping)));
    keel_workload_add_flush(stage.frame);
    CHECK_TEXT(history(stage.frame, "react", 8), "..R.R.R.");
    scene_end(stage);
}

static void pick_one(keel_ctx *ctx)
{
    KEEL_DELETE(ctx, keel_storage_column(ctx, KEEL_TYPE(Apples)).entities[0], Apples);
}

static bool has_lost_apples(keel_ctx *ctx)
{
    return keel_storage_read_removed(ctx, KEEL_TYPE(Apples)).count > 0;
}

TEST(a_sets_condition_sees_what_was_removed_after_it_was_asked)
{
    scene stage = scene_of(2);
    spawn_apples(stage.world, 4, 0);
    ADD(stage.frame, "react", .user = NULL);
    KEEL_SYSTEM_SET(stage.frame, "react", .when.test = has_lost_apples,
                    .when.uses = KEEL_USES(KEEL_READS_REMOVED(Apples)));
    KEEL_SYSTEM(stage.frame, pick_one, .uses = KEEL_USES(KEEL_EDITS(Apples)));
    CHECK_TEXT(history(stage.frame, "react", 4), ".RRR");
    scene_end(stage);
}

static bool try_to_write(keel_ctx *ctx)
{
    return KEEL_GET_UNIQUE_MUTABLE(ctx, Score) == NULL;
}

TEST(a_condition_that_oversteps_fails_its_system_and_blocks_its_set)
{
    scene stage = scene_of(2);
    KEEL_SET_UNIQUE(stage.world, Score, 0);
    ADD(stage.frame, "member", .labels = KEEL_LABELS("bold"));
    ADD(stage.frame, "lone", .when.test = try_to_write, .when.uses = KEEL_USES(KEEL_READS(Score)));
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_ACCESS, "lone (condition)");
    CHECK_EQUAL(outcome_of(stage.frame, "lone"), KEEL_OUTCOME_FAILED);
    KEEL_SYSTEM_SET(stage.frame, "bold", .when.test = score_is_even);
    CHECK_FAILS(keel_workload_run(stage.frame), KEEL_ERROR_ACCESS, "bold (set)");
    CHECK_EQUAL(outcome_of(stage.frame, "member"), KEEL_OUTCOME_BLOCKED);
    CHECK_EQUAL(counters_of(stage.frame, "lone").runs, 0);
    scene_end(stage);
}
