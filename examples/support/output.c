/* What an example writes: files, progress and the result line. */
#include "examples/support/example.h"
#include "examples/support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *reason(void)
{
    return strerror(errno); /* NOLINT(concurrency-mt-unsafe): only the main thread does I/O. */
}

void example_check(keel_status status)
{
    if (status != KEEL_OK)
        example_fail("%s", keel_error_message());
}

FILE *example_open(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        example_fail("cannot %s %s: %s", mode[0] == 'r' ? "read" : "write", path, reason());
    return file;
}

void example_close(FILE *file, const char *path)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        example_fail("cannot finish %s: %s", path, reason());
}

void example_check_writable(const char *path)
{
    if (!path)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        close(file);
        unlink(path);
        return;
    }
    struct stat old;
    if (stat(path, &old) == 0 && S_ISDIR(old.st_mode))
        errno = EISDIR;
    if (errno != EEXIST || (access(path, W_OK) != 0 && errno != ENOENT))
        example_fail("cannot write %s: %s", path, reason());
}

void example_protect(const char *kept, const char *output)
{
    if (kept && output && example_is_same_file(kept, output))
        example_refuse("writing %s would replace %s: choose another name", output, kept);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

example_progress example_progress_start(void)
{
    double time = now();
    return (example_progress){time, time, isatty(STDERR_FILENO)};
}

void example_progress_show(example_progress *progress, int64_t done, int64_t total)
{
    if (!progress->terminal || done <= 0)
        return;
    double time = now();
    if (time - progress->shown < 0.5)
        return;
    progress->shown = time;
    double left = (time - progress->started) * (double)(total - done) / (double)done;
    fprintf(stderr, "\r%" PRId64 " of %" PRId64 ", about %.0f s to go\033[K", done, total, left);
}

double example_progress_end(const example_progress *progress)
{
    double seconds = now() - progress->started;
    if (progress->shown > progress->started)
        fputs("\r\033[K", stderr);
    return seconds;
}

void example_result(double seconds, uint64_t hash, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf(" seconds=%.6f hash=%016" PRIx64 "\n", seconds, hash);
    if (fflush(stdout) != 0 || ferror(stdout))
        example_fail("cannot write standard output: %s", reason());
}
