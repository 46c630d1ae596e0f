/* The guard that C++ programs pass. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_GUARD_H
#define KEEL_DETAIL_GUARD_H

#include <keel/guard.h>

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
#define KEEL_GUARD_ keel_catch_
#define KEEL_CATCHES_ 1
#define KEEL_GUARDED_(Desc, desc) keel_address_(keel_with_guard_<Desc>(desc))
#else
#define KEEL_GUARD_ KEEL_NULL_
#define KEEL_CATCHES_ 0
#define KEEL_GUARDED_(Desc, desc) desc
#endif

#endif
