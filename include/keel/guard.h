/** @file
 * Keeping a C++ exception from leaving a callback, where it would unwind through Keel.
 *
 * From C++, KEEL_SYSTEM(), KEEL_RUN(), KEEL_SYSTEM_SET(), keel_timer_set_handler(),
 * keel_change_set_handler() and keel_ctx_parallel_for() pass #KEEL_GUARD by themselves. An
 * exception then does what keel_ctx_fail() does, with its text as the message. No other callback
 * may throw. */
#ifndef KEEL_GUARD_H
#define KEEL_GUARD_H

#include <keel/macros.h>

KEEL_BEGIN_C_

/** Calls `call(argument)`, on any thread. Returns KEEL_OK, or what keel_error_set() returned for
 * whatever it has caught. */
typedef keel_status (*keel_guard_fn)(void (*call)(void *argument), void *argument);

KEEL_END_C_

/** The keel_guard_fn that catches C++ exceptions; null in C, and where exceptions are off. */
#define KEEL_GUARD KEEL_GUARD_

#include <keel/detail/guard.h>

#endif
