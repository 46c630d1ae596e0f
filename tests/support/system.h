/* Platform: what tests need of the operating system, and which systems have what. */
#ifndef KEEL_TESTS_SUPPORT_SYSTEM_H
#define KEEL_TESTS_SUPPORT_SYSTEM_H

#include <keel/base.h>

KEEL_BEGIN_C_

/* Processes that fork, signals, resource limits, users, pipes and devices. */
#if defined(_WIN32) || defined(__EMSCRIPTEN__)
#define TEST_HAS_POSIX 0
#else
#define TEST_HAS_POSIX 1
#endif

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
#define TEST_HAS_THREADS 0
#else
#define TEST_HAS_THREADS 1
#endif

#ifdef _WIN32
#define TEST_NULL_DEVICE "NUL"
#else
#define TEST_NULL_DEVICE "/dev/null"
#endif

/* Makes output come line by line, and with the same bytes everywhere. */
void test_prepare_output(void);

/* Sets a variable of the environment, or removes it if `value` is null. */
void test_set_variable(const char *name, const char *value);

/* Gives numbers a decimal mark other than the point, if a locale with one is installed. */
void test_use_other_decimal_mark(void);

/* Each skips the rest of the test where there is no such thing. */
void test_need_threads(void);
void test_need_fork(void);
void test_need_rounding_modes(void);

/* Ends the program after so many seconds, unless it is called again first. 0 turns it off. Each
 * test starts with one. WebAssembly has only the time limit that ./dev sets on the program. */
void test_watchdog(unsigned seconds);

void test_sleep(long microseconds);

/* As fork(), with a watchdog in the child, which ends with _Exit(). Skips where there is none. */
long test_fork(void);

enum {
    TEST_CHILD_KILLED = -1, /* By a signal. */
    TEST_CHILD_HUNG = -2
};

/* The child's exit status, or one of those above. */
int test_wait(long child);

/* Zeroed memory that later children share. */
void *test_share(size_t size);
void test_unshare(void *memory, size_t size);

typedef struct test_path {
    char text[256];
} test_path;

/* Each makes an empty one among the temporary files. The test removes it. */
test_path test_make_file(void);
test_path test_make_folder(void);

KEEL_END_C_

#endif
