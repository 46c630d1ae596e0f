/* Declaring CUnit tests, and assertions that print their values.
 *
 * Each source file is a suite. A test program runs every test whose suite or name contains one of
 * its arguments, or all of them. CUnit's assertions are not thread-safe: record on workers, and
 * assert on the main thread. */
#ifndef KEEL_TESTS_SUPPORT_TEST_H
#define KEEL_TESTS_SUPPORT_TEST_H

#include "tests/support/system.h"

#include <keel/base.h>

KEEL_BEGIN_C_

#define TEST(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(__FILE__, #name, name);                      \
    }                                                              \
    static void name(void)

#define CHECK(condition) test_check((condition), #condition, __FILE__, __LINE__)

/* Ends the test if the condition is false. */
#define REQUIRE(condition) \
    ((condition) ? (void)CHECK(true) : test_abandon(#condition, __FILE__, __LINE__))

/* Ends a test that has no meaning here, and counts it as skipped. */
#define SKIP(reason) test_skip(reason)

/* Counts a skip for a part that the test leaves out, and goes on. */
#define SKIP_PART(reason) test_skip_part(reason)

/* Stands in for a test that cannot be compiled here. */
#define SKIPPED_TEST(name, reason) \
    TEST(name)                     \
    {                              \
        SKIP(reason);              \
    }

#define CHECK_EQUAL(actual, expected) \
    test_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_NEAR(actual, expected, tolerance) \
    test_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) test_text((actual), (expected), true, __FILE__, __LINE__)
#define CHECK_CONTAINS(actual, part) test_text((actual), (part), false, __FILE__, __LINE__)
#define CHECK_OK(call) test_status((call), KEEL_OK, "", #call, __FILE__, __LINE__)

/* The call returns this status, and its message contains `part`. */
#define CHECK_FAILS(call, status, part) \
    (keel_error_set(KEEL_OK, "%s", ""), \
     test_status((call), (status), (part), #call, __FILE__, __LINE__))

/* The same for a call that returns null, false or 0. */
#define CHECK_NULL_FAILS(call, status, part) \
    CHECK_FAILS((call) ? KEEL_OK : keel_error_status(), status, part)

void test_register(const char *file, const char *name, void (*body)(void));
bool test_check(bool passed, const char *text, const char *file, int line);
__attribute__((noreturn)) void test_abandon(const char *text, const char *file, int line);
__attribute__((noreturn)) void test_skip(const char *reason);
void test_skip_part(const char *reason);
bool test_equal(long long actual, long long expected, const char *text, const char *file, int line);
bool test_near(double actual, double expected, double tolerance, const char *text, const char *file,
               int line);
bool test_text(const char *actual, const char *expected, bool whole, const char *file, int line);
bool test_status(keel_status actual, keel_status expected, const char *part, const char *text,
                 const char *file, int line);

/* SplitMix64: the next number of a seeded sequence. */
uint64_t test_random(uint64_t *state);

KEEL_END_C_

#endif
