/* Each public function with each of its arguments bad in turn, and short of memory. */
#include "tests/faults/misuse.h"

#include <stdio.h>
#include <stdlib.h>

static misuse_stage stage;

static void check_sound(const misuse_call *call, const char *what)
{
    const char *fault = village_audit(stage.village.world);
    misuse_expect(call, fault ? fault : what, fault ? KEEL_ERROR_SYSTEM : KEEL_OK, KEEL_OK);
}

static void check_unchanged(const misuse_call *call, const char *what, uint64_t before)
{
    keel_error_set(KEEL_OK, "it changed the world");
    bool same = village_fingerprint(stage.village.world) == before;
    misuse_expect(call, what, same ? KEEL_OK : KEEL_ERROR_SYSTEM, KEEL_OK);
}

static void forget_failures(void)
{
    keel_ctx_status(stage.ctx);
    stage.ctx_passed = false;
}

/* A dead entity and a missing thing are answers, a failure inside a run is the run's, and a CSV
 * writer keeps its own. */
static void check_kept(const misuse_call *call, keel_status status, bool may_have_run)
{
    bool runs = !strncmp(call->function, "keel_driver_", strlen("keel_driver_")) ||
                !strcmp(call->function, "keel_system_run");
    if (stage.ctx_passed && !strstr(call->function, "keel_csv_write_") && status != KEEL_OK &&
        status != KEEL_ERROR_ENTITY && status != KEEL_ERROR_MISSING && !(runs && may_have_run))
        misuse_expect(call, "as the world keeps it", keel_ctx_status(stage.ctx), status);
}

/* A refused call leaves the stage as it was, so only one that works needs a new stage. The last
 * call has no fault, and must work after all the others. */
static long spoil_in_turn(const misuse_call *call)
{
    misuse_open(&stage);
    uint64_t before = village_fingerprint(stage.ctx);
    for (long number = 0;; number++) {
        misuse_chosen = (misuse_choice){.skip = number};
        forget_failures();
        keel_status status = misuse_make(call, &stage);
        misuse_choice made = misuse_chosen;
        misuse_chosen = (misuse_choice){.skip = -1};
        misuse_expect(call, made.what ? made.what : "with no fault", status, made.expected);
        check_kept(call, status, false);
        if (status != KEEL_OK)
            check_unchanged(call, made.what ? made.what : "with no fault", before);
        if (status == KEEL_OK || !made.what) {
            check_sound(call, "afterwards");
            misuse_close(&stage);
            if (!made.what)
                return number;
            misuse_open(&stage);
        }
    }
}

static bool takes_anything(const char *function)
{
    static const char *const names[] = {
        "keel_version",         "keel_version_text", "keel_error_status", "keel_error_message",
        "keel_default_threads", "keel_datum_bool",   "keel_datum_int",    "keel_datum_uint",
        "keel_datum_real",      "keel_datum_entity"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i], function))
            return true;
    return strstr(function, "keel_math_") || !strcmp(function, "keel_build_signature_with");
}

TEST(a_bad_argument_is_refused_with_a_reason_and_changes_nothing)
{
    for (const misuse_call *call = misuse_calls; call; call = call->next)
        if (!spoil_in_turn(call) && !takes_anything(call->function))
            CHECK_TEXT(call->function, "a call with an argument that can go bad");
}

TEST(each_call_may_run_out_of_memory_at_each_allocation)
{
    test_allocator *memory = &stage.village.memory;
    for (const misuse_call *call = misuse_calls; call; call = call->next)
        for (long successes = 0, refused = 1; refused; successes++) {
            misuse_open(&stage);
            forget_failures();
            test_allocator_fail(memory, successes, true);
            keel_error_set(KEEL_OK, "%s", "");
            bool succeeded = call->make(&stage);
            test_allocator_fail(memory, -1, false);
            refused = memory->refused;
            /* The village's systems pass on their own failures as KEEL_ERROR_SYSTEM. */
            if (!succeeded && !strstr(keel_error_message(), "out of memory"))
                misuse_expect(call, "without memory", keel_error_status(), KEEL_ERROR_MEMORY);
            if (!succeeded)
                check_kept(call, keel_error_status(), true);
            check_sound(call, "without memory");
            misuse_close(&stage);
        }
}

TEST(every_exported_function_is_among_the_calls)
{
    const char *root = getenv("srcdir");
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/install/symbols.txt", root ? root : ".");
    FILE *list = fopen(path, "r");
    REQUIRE(list);
    char library[64], function[64];
    int count = 0;
    while (fscanf(list, "%63s %63s", library, function) == 2) {
        if (strcmp(library, "libkeel") != 0)
            continue;
        const misuse_call *call = misuse_calls;
        while (call && strcmp(call->function, function) != 0)
            call = call->next;
        if (!call)
            CHECK_TEXT(function, "in any of tests/faults/calls_*.c");
        count++;
    }
    CHECK(fgetc(list) == EOF && count > 0);
    (void)fclose(list);
}
