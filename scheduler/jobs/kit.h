/* Platform: Concurrency Kit's atomic operations. Include this before any other header of that
 * library. */
#ifndef KEEL_SCHEDULER_JOBS_KIT_H
#define KEEL_SCHEDULER_JOBS_KIT_H

/* Concurrency Kit detects 32-bit x86 only by __x86__, which its pkg-config file defines. Without
 * that macro its spin loops do not pause, and its event counts use an instruction that the
 * processor lacks. */
#if defined(__i386__) && !defined(__x86__)
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
#define __x86__ 1
#endif

#include <ck_pr.h>

#endif
