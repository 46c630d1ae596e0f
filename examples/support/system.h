/* Platform: the helpers that differ between Windows and POSIX. */
#ifndef KEEL_EXAMPLES_SUPPORT_SYSTEM_H
#define KEEL_EXAMPLES_SUPPORT_SYSTEM_H

#include <stdbool.h>

/* Ends lines of output with a line feed alone, so that a run prints the same bytes everywhere. */
void example_use_plain_lines(void);

/* The program's name, without its folder or `.exe`. This may modify `path`. */
const char *example_program_name(char *path);

/* Whether two paths lead to one regular file. If either is missing, whether the paths are equal. */
bool example_is_same_file(const char *a, const char *b);

#endif
