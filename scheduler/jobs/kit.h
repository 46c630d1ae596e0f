/* Platform: Concurrency Kit's atomic operations. This comes before its other headers. */
#ifndef KEEL_SCHEDULER_JOBS_KIT_H
#define KEEL_SCHEDULER_JOBS_KIT_H

/* It knows 32-bit x86 only by a name that its pkg-config file defines. Without that its spins do
 * not pause, and its event counts have an instruction that the processor lacks. */
#if defined(__i386__) && !defined(__x86__)
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
#define __x86__ 1
#endif

#include <ck_pr.h>

#endif
