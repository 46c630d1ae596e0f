/* Platform: the system's error numbers. An error number is an errno value. On Windows, a code of
 * GetLastError() that has no errno equivalent is given negated. */
#ifndef KEEL_SRC_PLATFORM_ERRORS_H
#define KEEL_SRC_PLATFORM_ERRORS_H

#include <stddef.h>

/* Writes the system's message for an error number, cut to fit. Any thread. */
void keel_describe_error_number(int number, char *text, size_t size);

#ifdef _WIN32
/* The error number for GetLastError(). Never 0. */
int keel_last_error_number(void);
#endif

#endif
