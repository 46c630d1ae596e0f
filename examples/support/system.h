/* Platform: what the examples' support needs that Windows does in its own way. */
#ifndef KEEL_EXAMPLES_SUPPORT_SYSTEM_H
#define KEEL_EXAMPLES_SUPPORT_SYSTEM_H

#include <stdbool.h>

/* Ends lines of output with a line feed alone, so that a run prints the same bytes everywhere. */
void example_use_plain_lines(void);

/* The name in a program's path, which it may cut short. */
const char *example_program_name(char *path);

/* Whether two paths lead to one regular file, or are the same path to none. */
bool example_is_same_file(const char *a, const char *b);

#endif
