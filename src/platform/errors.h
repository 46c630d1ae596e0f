/* Platform: the system's error numbers. One is an errno value or, on Windows and where no errno
 * value says the same, a negated code of GetLastError(). */
#ifndef KEEL_SRC_PLATFORM_ERRORS_H
#define KEEL_SRC_PLATFORM_ERRORS_H

#include <stddef.h>

/* The system's own words, cut to fit. Any thread. */
void keel_describe_error_number(int number, char *text, size_t size);

#ifdef _WIN32
/* The error number for GetLastError(). Never 0. */
int keel_last_error_number(void);
#endif

#endif
