/* Output and failure. A file's text may hold anything, so none of it goes raw to a terminal. */
#ifndef KEEL_ADDONS_CLI_OUTPUT_H
#define KEEL_ADDONS_CLI_OUTPUT_H

#include <keel/base.h>

enum {
    CLI_TROUBLE = 2 /* The exit status. */
};

/* Each writes a line to standard error. */
void cli_warn(const char *format, ...) KEEL_PRINTF_(1, 2);
_Noreturn void cli_fail(const char *format, ...) KEEL_PRINTF_(1, 2);

/* Fails with Keel's message, unless the status is KEEL_OK. */
void cli_check(keel_status status);

/* Zeroed memory for free(), and never null. */
void *cli_allocate(size_t count, size_t size);

/* Prints a piece of a line, of up to 2,000 bytes, with control characters and all that is not UTF-8
 * escaped. Returns how many characters that made. */
size_t cli_print(const char *format, ...) KEEL_PRINTF_(1, 2);
void cli_end_line(void);

/* How many characters cli_print() would make of a text. */
size_t cli_width(const char *text);

/* A keel_write_fn for whole lines of CSV or JSON. They are escaped only for a terminal. */
keel_status cli_write_data(void *unused, const void *bytes, size_t size);

/* Fails unless all output so far has been written. */
void cli_flush(void);

#endif
