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

#if defined(__cplusplus) && defined(__cpp_exceptions)
extern "C++" {
#include <exception>

/* Static, so that a plug-in's callbacks rely on no other library's copy. */
KEEL_UNUSED_ static inline keel_status keel_catch_(void (*call_)(void *), void *argument_)
{
    try {
        call_(argument_);
        return KEEL_OK;
    } catch (const std::exception &caught_) {
        return keel_error_set(KEEL_ERROR_SYSTEM, "%s", caught_.what());
    } catch (...) {
        return keel_error_set(KEEL_ERROR_SYSTEM, "an exception was thrown");
    }
}

template <class Desc> static Desc keel_with_guard_(const Desc *given_)
{
    Desc desc_{};
    if (given_)
        desc_ = *given_;
    desc_.struct_size = sizeof desc_;
    desc_.guard = desc_.guard ? desc_.guard : keel_catch_;
    return desc_;
}
}
#define KEEL_GUARD keel_catch_
#define KEEL_CATCHES_ 1
#define KEEL_GUARDED_(Desc, desc) keel_address_(keel_with_guard_<Desc>(desc))
#else
/** The keel_guard_fn that catches C++ exceptions; null in C, and where exceptions are off. */
#define KEEL_GUARD KEEL_NULL_
/** @cond INTERNAL */
#define KEEL_CATCHES_ 0
#define KEEL_GUARDED_(Desc, desc) desc
/** @endcond */
#endif

#endif
