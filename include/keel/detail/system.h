/* What the macros of system.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_SYSTEM_H
#define KEEL_DETAIL_SYSTEM_H

#include <keel/system.h>

#if KEEL_CATCHES_
#define keel_ctx_parallel_for(...) keel_ctx_parallel_for_guarded(__VA_ARGS__, KEEL_GUARD)
#endif
#define KEEL_USE_(kind, type) KEEL_MAKE_(keel_use, KEEL_USE_##kind, type, KEEL_NULL_, KEEL_NULL_)

#endif
