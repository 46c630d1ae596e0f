/* What the example programs share: options, errors, files, progress and the result line. */
#ifndef KEEL_EXAMPLES_SUPPORT_EXAMPLE_H
#define KEEL_EXAMPLES_SUPPORT_EXAMPLE_H

#include <keel/plan.h>
#include <stdio.h>

/* One option. Set one of the four pointers. The variable that it points to holds the default. */
typedef struct example_option {
    const char *name;  /* "--steps" */
    const char *value; /* "N", for the help; null for a flag. */
    const char *help;
    int64_t *integer;
    double *real;
    const char **text;
    bool *flag;
    double least, most; /* The range of an integer or a real, ends included. */
} example_option;

/* Reads `--name value` and `--name=value`, and returns the value of --threads: 0, for all usable
 * cores, if it is absent. `options` ends with {0}. --help prints and exits with status 0; a bad
 * option or value prints a message and exits with status 2. */
unsigned example_parse(int argc, char **argv, const char *summary, const example_option *options);

/* Whether an option is among the arguments that example_parse() accepted. */
bool example_is_given(int argc, char **argv, const char *name);

/* Exits with status 2, for options that are each valid but contradict one another. */
_Noreturn void example_refuse(const char *format, ...) KEEL_PRINTF_(1, 2);

/* Prints a message and exits with status 1. */
_Noreturn void example_fail(const char *format, ...) KEEL_PRINTF_(1, 2);

/* Fails with Keel's message unless the status is KEEL_OK. */
void example_check(keel_status status);

/* fopen() and fclose() that fail with the path and the reason. Closing notices any failed write. */
FILE *example_open(const char *path, const char *mode);
void example_close(FILE *file, const char *path);

/* Exits with a message if `path` cannot be written, so that a bad path does not waste a long run.
 * It changes no file, and ignores a null path. */
void example_check_writable(const char *path);

/* Exits with status 2 if writing `output` would replace the file `kept`. Either may be null. */
void example_protect(const char *kept, const char *output);

/* Times the stepping loop, and shows its progress once it is long, if standard error is a terminal.
 * One thread at a time. */
typedef struct example_progress {
    double started, shown;
    bool terminal;
} example_progress;

example_progress example_progress_start(void);
void example_progress_show(example_progress *progress, int64_t done, int64_t total);

/* Erases the progress line, and returns the seconds since the start. */
double example_progress_end(const example_progress *progress);

/* Prints a table of the systems: the time in each, and which others it may overlap. */
void example_explain(keel_workload *workload);

/* Prints the last line: the formatted `key=value` pairs, then `seconds=` and `hash=`. Fails if
 * standard output could not be written. */
void example_result(double seconds, uint64_t hash, const char *format, ...) KEEL_PRINTF_(3, 4);

#endif
