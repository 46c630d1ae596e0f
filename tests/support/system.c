/* Platform: what tests need of the operating system. */
#include "tests/support/system.h"

#include "tests/support/test.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#if TEST_HAS_POSIX
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#elif defined(_WIN32)
#include <fcntl.h>
#include <windows.h>
#endif

void test_prepare_output(void)
{
#ifdef _WIN32 /* It takes _IOLBF for _IOFBF. */
    _setmode(_fileno(stdout), _O_BINARY);
    setvbuf(stdout, NULL, _IONBF, 0);
#else
    setvbuf(stdout, NULL, _IOLBF, 0);
#endif
}

/* NOLINTBEGIN(concurrency-mt-unsafe): tests call these on the main thread only. */
void test_set_variable(const char *name, const char *value)
{
#ifdef _WIN32
    REQUIRE(_putenv_s(name, value ? value : "") == 0);
#else
    REQUIRE((value ? setenv(name, value, 1) : unsetenv(name)) == 0);
#endif
}

void test_use_other_decimal_mark(void)
{
#ifdef _WIN32
    REQUIRE(setlocale(LC_NUMERIC, "German_Germany.1252"));
#else
    /* Pashto's has several bytes. */
    if (!setlocale(LC_NUMERIC, "ps_AF.UTF-8"))
        (void)setlocale(LC_NUMERIC, "de_DE.UTF-8");
    if (*localeconv()->decimal_point == '.')
        SKIP_PART("no locale with another decimal mark is installed");
#endif
}
/* NOLINTEND(concurrency-mt-unsafe) */

void test_need_threads(void)
{
    if (!TEST_HAS_THREADS)
        SKIP("this platform has no threads");
}

void test_need_fork(void)
{
    if (!TEST_HAS_POSIX)
        SKIP("this platform has no fork");
}

void test_need_rounding_modes(void)
{
#ifdef __wasm__
    SKIP("WebAssembly always rounds to nearest");
#endif
}

void test_sleep(long microseconds)
{
#ifdef _WIN32
    Sleep((DWORD)((microseconds + 999) / 1000));
#else
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
#endif
}

#if TEST_HAS_POSIX

enum {
    CHILD_SECONDS = 60
};

void test_watchdog(unsigned seconds)
{
    alarm(seconds);
}

long test_fork(void)
{
    (void)fflush(stdout);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0)
        alarm(CHILD_SECONDS);
    return child;
}

int test_wait(long child)
{
    int ending = 0;
    REQUIRE(waitpid((pid_t)child, &ending, 0) == child);
    if (WIFEXITED(ending))
        return WEXITSTATUS(ending);
    return WTERMSIG(ending) == SIGALRM ? TEST_CHILD_HUNG : TEST_CHILD_KILLED;
}

void *test_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

void test_unshare(void *memory, size_t size)
{
    munmap(memory, size);
}

#else

#ifdef _WIN32
static void CALLBACK end_hung_program(void *user, BOOLEAN fired)
{
    (void)user, (void)fired;
    (void)fputs("\nthe test hung\n", stderr);
    TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

void test_watchdog(unsigned seconds)
{
    static HANDLE timer;
    if (timer)
        DeleteTimerQueueTimer(NULL, timer, NULL);
    timer = NULL;
    if (seconds)
        CreateTimerQueueTimer(&timer, NULL, end_hung_program, NULL, seconds * 1000, 0, 0);
}
#else
void test_watchdog(unsigned seconds)
{
    (void)seconds;
}
#endif

long test_fork(void)
{
    test_need_fork();
    abort();
}

int test_wait(long child)
{
    (void)child;
    abort();
}

void *test_share(size_t size)
{
    void *memory = calloc(1, size);
    REQUIRE(memory);
    return memory;
}

void test_unshare(void *memory, size_t size)
{
    (void)size;
    free(memory);
}

#endif

static test_path name_pattern(void)
{
    /* NOLINTBEGIN(concurrency-mt-unsafe): tests change the environment on the main thread only. */
#ifdef _WIN32
    const char *folder = getenv("TEMP"), *usual = ".";
#else
    const char *folder = getenv("TMPDIR"), *usual = "/tmp";
#endif
    /* NOLINTEND(concurrency-mt-unsafe) */
    test_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/keel-test-XXXXXX",
                          folder && folder[0] ? folder : usual);
    REQUIRE(length < (int)sizeof path.text);
    return path;
}

test_path test_make_file(void)
{
    test_path path = name_pattern();
    int file = mkstemp(path.text);
    REQUIRE(file >= 0 && close(file) == 0);
    return path;
}

test_path test_make_folder(void)
{
#ifdef _WIN32
    test_path path = test_make_file();
    REQUIRE(remove(path.text) == 0 && CreateDirectoryA(path.text, NULL));
#else
    test_path path = name_pattern();
    REQUIRE(mkdtemp(path.text));
#endif
    return path;
}
