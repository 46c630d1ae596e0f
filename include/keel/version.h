/** @file
 * The version of these headers, and that of the library that a program is running with. */
#ifndef KEEL_VERSION_H
#define KEEL_VERSION_H

#include <keel/base.h>

KEEL_BEGIN_C_

#define KEEL_VERSION_MAJOR 0 /**< Changes when existing programs may stop working. */
#define KEEL_VERSION_MINOR 2 /**< Changes when the API grows. */
#define KEEL_VERSION_PATCH 0 /**< Changes with fixes. */

/** A version as one number that grows with each release. It works in `#if`. */
#define KEEL_VERSION_OF(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))

/** The version of these headers, as KEEL_VERSION_OF() gives it. */
#define KEEL_VERSION KEEL_VERSION_OF(KEEL_VERSION_MAJOR, KEEL_VERSION_MINOR, KEEL_VERSION_PATCH)

/** The library's #KEEL_VERSION. A shared library may be newer than the headers. Any thread. */
KEEL_API int keel_version(void);

/** The library's version as text, such as "0.2.0". It lives as long as the library. Any thread. */
KEEL_API const char *keel_version_text(void);

KEEL_END_C_

#endif
