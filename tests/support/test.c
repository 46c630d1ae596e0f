/* The main function of every test program. Its last line is "N passed, N failed", with
 * ", N skipped" if there were any. */
#include "tests/support/test.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TESTS = 2048,
    WATCHDOG_SECONDS = 240
};

static struct {
    const char *file, *name;
    void (*body)(void);
} tests[MOST_TESTS];
static int test_count;
static unsigned skipped_tests, skipped_parts;
static unsigned earlier_failures; /* Before the current test. */

void test_register(const char *file, const char *name, void (*body)(void))
{
    if (test_count == MOST_TESTS)
        abort();
    const char *slash = strrchr(file, '/');
    tests[test_count].file = slash ? slash + 1 : file;
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

KEEL_PRINTF_(4, 5)
static bool report(bool passed, const char *file, int line, const char *format, ...)
{
    char text[2048] = "";
    if (!passed) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
    }
    CU_assertImplementation(passed, (unsigned)line, text, file, "", CU_FALSE);
    return passed;
}

bool test_check(bool passed, const char *text, const char *file, int line)
{
    return report(passed, file, line, "%s", text);
}

void test_abandon(const char *text, const char *file, int line)
{
    report(false, file, line, "%s (latest error: %s)", text, keel_error_message());
    CU_assertImplementation(CU_FALSE, (unsigned)line, "the test ends here", file, "", CU_TRUE);
    abort();
}

static void print_skip(const char *reason)
{
    printf("\nSKIP %s: %s\n", CU_get_current_test()->pName, reason);
}

void test_skip(const char *reason)
{
    print_skip(reason);
    /* A test that has failed already stays failed. */
    skipped_tests += CU_get_number_of_failure_records() == earlier_failures;
    longjmp(*CU_get_current_test()->pJumpBuf, 1);
}

void test_skip_part(const char *reason)
{
    print_skip(reason);
    skipped_parts++;
}

bool test_equal(long long actual, long long expected, const char *text, const char *file, int line)
{
    return report(actual == expected, file, line, "%s is %lld, not %lld", text, actual, expected);
}

bool test_near(double actual, double expected, double tolerance, const char *text, const char *file,
               int line)
{
    return report(fabs(actual - expected) <= tolerance, file, line,
                  "%s is %.17g, not within %g of %.17g", text, actual, tolerance, expected);
}

bool test_text(const char *actual, const char *expected, bool whole, const char *file, int line)
{
    bool passed = actual && (whole ? !strcmp(actual, expected) : !!strstr(actual, expected));
    return report(passed, file, line, "\"%s\" %s \"%s\"", actual ? actual : "(null)",
                  whole ? "is not" : "lacks", expected);
}

bool test_status(keel_status actual, keel_status expected, const char *part, const char *text,
                 const char *file, int line)
{
    return report(actual == expected && strstr(keel_error_message(), part), file, line,
                  "%s gave status %d \"%s\", not %d \"%s\"", text, actual,
                  actual ? keel_error_message() : "", expected, part);
}

uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static bool is_chosen(int test, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strstr(tests[test].file, argv[i]) || strstr(tests[test].name, argv[i]))
            return true;
    return argc < 2;
}

static void start_test(void)
{
    earlier_failures = CU_get_number_of_failure_records();
    test_watchdog(WATCHDOG_SECONDS);
}

int main(int argc, char **argv)
{
    test_prepare_output();
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    for (int i = 0; i < test_count; i++) {
        if (!is_chosen(i, argc, argv))
            continue;
        CU_pSuite suite = CU_get_suite(tests[i].file);
        if (!suite)
            suite =
                CU_add_suite_with_setup_and_teardown(tests[i].file, NULL, NULL, start_test, NULL);
        if (!suite || !CU_add_test(suite, tests[i].name, tests[i].body))
            return EXIT_FAILURE;
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_ErrorCode error = CU_basic_run_tests();
    unsigned run = CU_get_number_of_tests_run();
    unsigned failed = CU_get_number_of_tests_failed();
    /* CUnit's own result is success when assertions fail, and when no test ran. */
    bool passed = error == CUE_SUCCESS && run > 0 && CU_get_number_of_failure_records() == 0;
    CU_cleanup_registry();
    printf("%u passed, %u failed", run - failed - skipped_tests, failed);
    if (skipped_tests + skipped_parts)
        printf(", %u skipped", skipped_tests + skipped_parts);
    printf("\n");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
