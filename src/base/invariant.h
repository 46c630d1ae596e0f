/* Invariants that run in checked builds: configure --enable-checks. A broken one is a bug in Keel,
 * never misuse, so it ends the process. Other builds compile the condition and do not run it. */
#ifndef KEEL_SRC_BASE_INVARIANT_H
#define KEEL_SRC_BASE_INVARIANT_H

#include "base/error.h"

#ifdef KEEL_CHECKED
#undef NDEBUG
#include <assert.h>
#define KEEL_ASSERT(condition) assert(condition)
#else
#define KEEL_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

/* For validators, which every build has so that tests can call them: returns a failure that names
 * the condition unless it holds. */
#define KEEL_VALIDATE(condition)                                                                   \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return KEEL_FAIL(KEEL_ERROR_SYSTEM, "%s:%d: broken invariant: %s", __FILE__, __LINE__, \
                             #condition);                                                          \
    } while (0)

#endif
