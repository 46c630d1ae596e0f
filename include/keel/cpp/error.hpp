/** @file
 * Errors in C++, and carrying an exception past the C code that lies between throw and catch. */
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

/* Static data is private to each shared library. Otherwise a plug-in's next version would find the
 * types of the one before, and GCC's unique symbols would keep either from being unloaded. */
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

/** A failure of Keel's own. */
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

    /** What went wrong, and often the cure. */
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

/* Throws the thread's latest failure, or returns false. Once it is thrown, `world` forgets it. */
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

/* Inside a handler: the text of its exception, which lasts as long as the handler. */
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

/* Takes the first exception of the hooks that this thread calls while it lives. One that is not
 * `open` only hides those around it. */
class catcher
{
  public:
    explicit catcher(bool open = true) noexcept
        : outer_(std::exchange(innermost(), open ? this : nullptr))
    {
    }
    catcher(const catcher &) = delete;
    catcher &operator=(const catcher &) = delete;
    ~catcher()
    {
        innermost() = outer_;
    }

    /* Inside a handler. False if nobody is there to take the exception. */
    static bool offer() noexcept
    {
        catcher *taker = innermost();
        if (taker && !taker->thrown_)
            taker->thrown_ = std::current_exception();
        return taker != nullptr;
    }

    /* After a call on `world`, which may be null. The exception stands for the call's failure. */
    static void rethrow_innermost(keel_world *world, keel_status status)
    {
        catcher *taker = innermost();
        if (!taker || !taker->thrown_)
            return;
        if (world && status != KEEL_OK)
            keel_ctx_status(world);
        rethrow(taker->thrown_);
    }

  private:
    KEEL_PER_LIBRARY_ static catcher *&innermost() noexcept
    {
        static thread_local catcher *taker;
        return taker;
    }

    catcher *outer_;
    std::exception_ptr thrown_;
};

/* Inside a handler of a hook that returns a status. */
KEEL_COLD_ inline keel_status fail_hook() noexcept
{
    catcher::offer();
    return keel_error_set(KEEL_ERROR_SYSTEM, "%s", caught_text());
}

} // namespace detail
/** @endcond */
} // namespace keel

#endif
