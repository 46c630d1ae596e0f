/* How C++ guards a timer handler. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_TIMER_H
#define KEEL_DETAIL_TIMER_H

#include <keel/timer.h>

#if KEEL_CATCHES_
#define keel_timer_set_handler(...) keel_timer_set_guarded_handler(__VA_ARGS__, KEEL_GUARD)
#endif

#endif
