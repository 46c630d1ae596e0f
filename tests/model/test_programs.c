/* Generated programs give the model's results, and the same bits in every mode.
 *
 * KEEL_SOAK is how many to run, and KEEL_SEED the first seed. With one program, it is printed. */
#include "tests/model/model.h"
#include "tests/model/subject.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    QUICK_PROGRAMS = 320,
    PROGRAMS_PER_CHILD = 2000, /* Registered views last as long as their process. */
    SECONDS_PER_PROGRAM = 120
};

/* Shared with the child that runs the programs, so that a crash or a hang has a seed too. */
typedef struct progress {
    uint64_t seed;
    mode how;
    bool replaying;
    uint64_t notes[NOTE_KINDS];
    uint64_t outcomes[OUTCOME_BLOCKED + 1];
    uint64_t features[FEATURES]; /* The programs that had each. */
} progress;

static void count_notes(progress *so_far, const trace *serial)
{
    for (int runner = 0; runner < RUNNERS; runner++) {
        for (size_t i = 0; i < serial->of[runner].count; i++) {
            const note *item = &serial->of[runner].items[i];
            so_far->notes[item->kind]++;
            if (item->kind == NOTE_OUTCOME)
                so_far->outcomes[item->seen]++;
        }
    }
}

static void add_features(bool *features, const trace *run)
{
    for (int kind = 0; kind < FEATURES; kind++)
        features[kind] |= run->features[kind] != 0;
}

static bool check_program(progress *so_far, pools *shared, trace *serial, trace *other)
{
    program source;
    so_far->how = MODE_SERIAL;
    program_generate(&source, so_far->seed);
    subject_run(&source, MODE_SERIAL, shared, serial);
    if (!serial->fault[0])
        model_check(&source, serial);
    count_notes(so_far, serial);
    bool features[FEATURES] = {0};
    add_features(features, serial);
    const char *fault = serial->fault;
    while (!fault[0] && so_far->how + 1 < MODES) {
        other->verbose = so_far->replaying && so_far->how + 1 == MODE_LOOKED_AT;
        subject_run(&source, ++so_far->how, shared, other);
        trace_compare(other, serial);
        /* A replaced system's counters start again, and files hold them. */
        if (so_far->how != MODE_RESTORED && other->file_hash != serial->file_hash)
            trace_fault(other, "the saved bytes differ");
        fault = other->fault;
        add_features(features, other);
    }
    for (int kind = 0; kind < FEATURES; kind++)
        so_far->features[kind] += features[kind];
    if (fault[0])
        printf("\n%s\n", fault);
    return !fault[0];
}

static int check_programs(progress *so_far, uint64_t end)
{
    pools shared = {0};
    trace serial = {.verbose = so_far->replaying};
    trace other = {0};
    for (; so_far->seed < end; so_far->seed++) {
        test_watchdog(SECONDS_PER_PROGRAM);
        if (!check_program(so_far, &shared, &serial, &other))
            break;
    }
    pools_release(&shared);
    trace_release(&serial);
    trace_release(&other);
    return so_far->seed == end ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool check_in_child(progress *so_far, uint64_t end)
{
    if (!TEST_HAS_POSIX)
        return check_programs(so_far, end) == EXIT_SUCCESS;
    long child = test_fork();
    if (child == 0)
        exit(check_programs(so_far, end));
    int ending = test_wait(child);
    if (ending < 0)
        printf("\n%s\n", ending == TEST_CHILD_HUNG ? "it hung" : "it crashed");
    return ending == 0;
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text && text[0] ? strtoull(text, NULL, 10) : otherwise;
}

/* A generator that has stopped making something would pass without a word. */
static void check_variety(const progress *so_far)
{
    for (int kind = 0; kind < NOTE_KINDS; kind++)
        CHECK(so_far->notes[kind] > 0);
    for (int kind = OUTCOME_RAN; kind <= OUTCOME_BLOCKED; kind++)
        CHECK(so_far->outcomes[kind] > 0);
    CHECK(so_far->outcomes[OUTCOME_RAN] > 2 * so_far->outcomes[OUTCOME_BLOCKED]);
    for (int kind = 0; kind < FEATURES; kind++)
        CHECK(so_far->features[kind] > 0);
    CHECK(so_far->features[FEATURE_ARRANGED] > QUICK_PROGRAMS / 3);
    CHECK(so_far->features[FEATURE_FULL_AND_PARTIAL_BLOCKS] > QUICK_PROGRAMS / 10);
    CHECK(so_far->features[FEATURE_CONFINED_SWAP] > QUICK_PROGRAMS / 40);
    CHECK(so_far->features[FEATURE_COST_CUT] > QUICK_PROGRAMS / 10);
    CHECK(so_far->features[FEATURE_PIECES] > QUICK_PROGRAMS / 40);
}

static void summarise(const progress *so_far, uint64_t count)
{
    uint64_t total = 0;
    for (int kind = 0; kind < NOTE_KINDS; kind++)
        total += so_far->notes[kind];
    printf("\n%llu programs in %d modes: %llu observations; systems ran %llu times, failed %llu "
           "and were blocked %llu\n",
           (unsigned long long)count, MODES, (unsigned long long)total,
           (unsigned long long)so_far->outcomes[OUTCOME_RAN],
           (unsigned long long)so_far->outcomes[OUTCOME_FAILED],
           (unsigned long long)so_far->outcomes[OUTCOME_BLOCKED]);
    for (int kind = 0; kind < FEATURES; kind++)
        printf("%8llu had %s\n", (unsigned long long)so_far->features[kind], feature_names[kind]);
}

TEST(generated_programs_agree_with_the_model_and_in_every_mode)
{
    progress *so_far = test_share(sizeof *so_far);
    uint64_t first = so_far->seed = setting("KEEL_SEED", 1);
    uint64_t count = setting("KEEL_SOAK", setting("KEEL_PROGRAMS", QUICK_PROGRAMS));
    so_far->replaying = count == 1;
    if (so_far->replaying) {
        program source;
        program_generate(&source, first);
        printf("\n");
        program_print(&source);
    }
    test_watchdog(0); /* Each program has a watchdog of its own. */
    bool passed = count > 0;
    for (uint64_t left = count; passed && left; left = first + count - so_far->seed) {
        if (left < count)
            printf("\n%llu programs agree", (unsigned long long)(count - left));
        passed = check_in_child(
            so_far, so_far->seed + (left < PROGRAMS_PER_CHILD ? left : PROGRAMS_PER_CHILD));
    }
    if (CHECK(passed))
        summarise(so_far, count);
    else
        printf("Seed %llu failed in the mode \"%s\". To replay it, in the build folder:\n"
               "    KEEL_SEED=%llu KEEL_SOAK=1 tests/model/check programs\n",
               (unsigned long long)so_far->seed, mode_names[so_far->how],
               (unsigned long long)so_far->seed);
    if (passed && first == 1 && count >= QUICK_PROGRAMS)
        check_variety(so_far);
    test_unshare(so_far, sizeof *so_far);
}
