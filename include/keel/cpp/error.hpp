/** @file
 * keel::error, and the means to carry an exception past the C code between its throw and its
 * catch. */
#ifndef KEEL_CPP_ERROR_HPP
#define KEEL_CPP_ERROR_HPP

#include <cstring>
#include <exception>
#include <keel/world.h>
#include <type_traits>
#include <utility>

/** @cond INTERNAL */
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define KEEL_EXCEPTIONS_ 1
#define KEEL_TRY_ try
#define KEEL_CATCH_ catch (...)
#else
#define KEEL_EXCEPTIONS_ 0
#define KEEL_TRY_
#define KEEL_CATCH_ if (false)
#endif

/* Makes static data private to each shared library. Otherwise a plug-in's next version would find
 * the types of the previous version, and GCC's unique symbols would keep both from being
 * unloaded. */
#if defined(__GNUC__) && !defined(_WIN32)
#define KEEL_PER_LIBRARY_ __attribute__((visibility("hidden")))
#else
#define KEEL_PER_LIBRARY_
#endif

#if KEEL_GNU_
#define KEEL_COLD_ __attribute__((cold, noinline))
#define KEEL_FORCE_INLINE_ __attribute__((always_inline)) inline
#elif defined(_MSC_VER)
#define KEEL_COLD_ __declspec(noinline)
#define KEEL_FORCE_INLINE_ __forceinline
#else
#define KEEL_COLD_
#define KEEL_FORCE_INLINE_ inline
#endif
/** @endcond */

/** Keel's C++ interface. */
namespace keel
{

/** The exception that a failed call of Keel throws. */
class error : public std::exception
{
  public:
    /** Copies the calling thread's latest failure. */
    error() noexcept : status_(keel_error_status())
    {
        std::strncat(message_, keel_error_message(), sizeof message_ - 1);
    }

    /** What kind of failure it is. */
    keel_status status() const noexcept
    {
        return status_;
    }

    /** What went wrong, and often how to fix it. */
    const char *what() const noexcept override
    {
        return message_;
    }

  private:
    keel_status status_;
    char message_[1024] = "";
};

/** @cond INTERNAL */
namespace detail
{

/* Throws the thread's latest failure, or without exceptions returns false. A failure that is thrown
 * has been reported, so it is cleared from `world`. */
KEEL_COLD_ inline bool fail([[maybe_unused]] keel_world *world = nullptr)
{
#if KEEL_EXCEPTIONS_
    const error failure;
    if (world) {
        keel_ctx_status(world);
        keel_error_set(failure.status(), "%s", failure.what());
    }
    throw error(failure);
#else
    return false;
#endif
}

inline bool check(keel_status status)
{
    return status == KEEL_OK || fail();
}

/* For use in a catch block. Returns the exception's text, which lasts until the block ends. */
inline const char *caught_text() noexcept
{
#if KEEL_EXCEPTIONS_
    try {
        throw;
    } catch (const std::exception &caught) {
        return caught.what();
    } catch (...) {
    }
#endif
    return "an exception was thrown";
}

/* Rethrows and empties `thrown`, if it holds an exception. */
inline void rethrow(std::exception_ptr &thrown)
{
    if (thrown)
        std::rethrow_exception(std::exchange(thrown, nullptr));
}

/* While it exists, it stores the first exception of the hooks that Keel calls on this thread, to be
 * rethrown once the C call has returned. A scope that is not `open` stores nothing, and hides the
 * scopes around it. */
class exception_scope
{
  public:
    explicit exception_scope(bool open = true) noexcept
        : outer_(std::exchange(innermost(), open ? this : nullptr))
    {
    }
    exception_scope(const exception_scope &) = delete;
    exception_scope &operator=(const exception_scope &) = delete;
    ~exception_scope()
    {
        innermost() = outer_;
    }

    /* For use in a catch block. Returns false if no scope is open to store the exception. */
    static bool store() noexcept
    {
        exception_scope *scope = innermost();
        if (scope && !scope->thrown_)
            scope->thrown_ = std::current_exception();
        return scope != nullptr;
    }

    /* Rethrows the stored exception, if any, after a call on `world`, which may be null. The
     * exception replaces the call's own failure, so that failure is cleared. */
    static void rethrow_innermost(keel_world *world, keel_status status)
    {
        exception_scope *scope = innermost();
        if (!scope || !scope->thrown_)
            return;
        if (world && status != KEEL_OK)
            keel_ctx_status(world);
        rethrow(scope->thrown_);
    }

  private:
    KEEL_PER_LIBRARY_ static exception_scope *&innermost() noexcept
    {
        static thread_local exception_scope *scope;
        return scope;
    }

    exception_scope *outer_;
    std::exception_ptr thrown_;
};

/* For use in the catch block of a hook that returns a status. */
KEEL_COLD_ inline keel_status fail_hook() noexcept
{
    exception_scope::store();
    return keel_error_set(KEEL_ERROR_SYSTEM, "%s", caught_text());
}

} // namespace detail
/** @endcond */
} // namespace keel

#endif
