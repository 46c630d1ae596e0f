/** @file
 * What a world shares with its workloads, cursors and callbacks: whether it still exists, and the
 * exceptions that wait to be rethrown. */
#ifndef KEEL_CPP_STATE_HPP
#define KEEL_CPP_STATE_HPP

#include <keel/cpp/error.hpp>
#include <keel/cpp/shared.hpp>
#include <keel/workload.h>
#include <new>

/** @cond INTERNAL */
namespace keel::detail
{

class world_state : public counted
{
  public:
    world_state(bool owns, counted *pool) noexcept : owns_(owns), pool_(pool)
    {
    }

    ~world_state() override
    {
        if (owns_) /* A borrowed world may be long gone. */
            end();
        forget_thrown();
        while (orphans_)
            delete std::exchange(orphans_, orphans_->next);
    }

    keel_world *handle = nullptr; /* Null once the world has been destroyed. */
    bool has_hooks = false;

    bool owns() const noexcept
    {
        return owns_;
    }

    bool check_alive(const char *what) const
    {
        if (handle)
            return true;
        keel_error_set(KEEL_ERROR_ARGUMENT, "the world of this %s has been destroyed", what);
        return fail();
    }

    /* A borrowed world outlives its C++ owner, so its callbacks last until the library ends. */
    KEEL_PER_LIBRARY_ void keep(counted *callback, const void *key)
    {
        callbacks_.keep(callback, key);
        if (owns_)
            return;
        static keep_list borrowed;
        static std::atomic<bool> locked;
        const spin_guard guard(locked);
        borrowed.keep(this, this);
    }

    /* ---- Ending. What Keel refuses to destroy now is tried again when that may have changed. */

    void end() noexcept
    {
        ended_ = true;
        settle();
    }

    void discard(keel_workload *workload, keel_cursor *cursor) noexcept
    {
        {
            const spin_guard guard(locked_);
            /* With no memory for that, it lasts as long as its world. */
            if (auto *added = new (std::nothrow) orphan{workload, cursor, orphans_})
                orphans_ = added;
        }
        settle();
    }

    /* ---- Exceptions ---- */

    /* Inside a handler: fails `ctx`. If that is the failure that the run returns, which Keel
     * chooses by plan order, its message leads back to the exception. So `place` tells apart the
     * slices of one system. */
    KEEL_COLD_ void fail_with_caught(keel_ctx *ctx, const char *place) noexcept
    {
        keel_ctx_fail(ctx, "%s%.400s", place, caught_text());
        auto *kept =
            runs_ ? new (std::nothrow) thrown{std::current_exception(), {}, nullptr} : nullptr;
        if (!kept)
            return;
        const spin_guard guard(locked_);
        kept->next = std::exchange(thrown_, kept);
    }

    /* Inside a handler of a hook that cannot fail. A flush may call it on any thread. */
    KEEL_COLD_ void keep_caught() noexcept
    {
        if (catcher::offer())
            return;
        const spin_guard guard(locked_);
        if (!hook_threw_.exchange(true))
            from_hook_ = std::current_exception();
    }

    bool hook_threw() const noexcept
    {
        return hook_threw_.load(std::memory_order_relaxed);
    }

    KEEL_COLD_ void rethrow_from_hook()
    {
        std::rethrow_exception(take_from_hook());
    }

    /* Makes a call of the C API that runs systems or handlers. */
    bool run(keel_status (*call)(void *user), void *user)
    {
        const running during(this);
        const keel_status status = call(user);
        if (status == KEEL_OK && !hook_threw())
            return true;
        /* A run that was refused inside another leaves that one's exceptions alone. */
        if (status != KEEL_ERROR_BUSY || runs_ == 1) {
            /* A failure stops all later flushes, so a flush's hook came before it. */
            std::exception_ptr first = hook_threw() ? take_from_hook() : find_thrown();
            forget_thrown();
            rethrow(first);
        }
        return fail(handle);
    }

    template <class Call> bool run(Call call)
    {
        return run([](void *user) { return (*static_cast<Call *>(user))(); }, &call);
    }

  private:
    struct thrown {
        std::exception_ptr exception;
        error failure;
        thrown *next;
    };

    struct orphan {
        keel_workload *workload;
        keel_cursor *cursor;
        orphan *next;
    };

    class running
    {
      public:
        explicit running(world_state *state) noexcept : state_(state)
        {
            state_->runs_++;
        }
        running(const running &) = delete;
        running &operator=(const running &) = delete;
        ~running()
        {
            state_->runs_--;
            if (state_->deferred_)
                state_->settle();
        }

      private:
        shared<world_state> state_;
        catcher shield_{false};
    };

    void settle() noexcept
    {
        deferred_ = runs_ != 0;
        if (runs_ || !handle || settling_)
            return;
        const error latest; /* An owner may end between a failure and the look at its message. */
        settling_ = true;
        if (ended_ && owns_) {
            keel_world *world = std::exchange(handle, nullptr);
            handle = keel_world_destroy(world) == KEEL_OK ? nullptr : world;
            if (!handle)
                callbacks_.clear(); /* Their library may be closed before the last workload ends. */
        }
        /* Destroying one may free another that it included, or orphan one that it captured. */
        for (orphan **at = &orphans_; handle && *at;) {
            orphan *tried = *at;
            if (keel_workload_destroy(tried->workload) || keel_cursor_destroy(tried->cursor)) {
                deferred_ = deferred_ || keel_error_status() == KEEL_ERROR_BUSY;
                at = &tried->next;
                continue;
            }
            for (at = &orphans_; *at != tried;)
                at = &(*at)->next;
            *at = tried->next;
            delete tried;
            at = &orphans_;
        }
        settling_ = false;
        keel_error_set(latest.status(), "%s", latest.what());
    }

    std::exception_ptr take_from_hook() noexcept
    {
        const spin_guard guard(locked_);
        hook_threw_ = false;
        return std::exchange(from_hook_, nullptr);
    }

    /* The driver puts words before a handler's message, so the longest ending counts. */
    std::exception_ptr find_thrown() const noexcept
    {
        const char *message = keel_error_message();
        const size_t length = std::strlen(message);
        const thrown *best = nullptr;
        for (const thrown *at = thrown_; at; at = at->next) {
            const size_t own = std::strlen(at->failure.what());
            if (own <= length && !std::strcmp(message + length - own, at->failure.what()) &&
                (!best || own > std::strlen(best->failure.what())))
                best = at;
        }
        return best && keel_error_status() == KEEL_ERROR_SYSTEM ? best->exception : nullptr;
    }

    void forget_thrown() noexcept
    {
        while (thrown_)
            delete std::exchange(thrown_, thrown_->next);
    }

    const bool owns_;
    bool settling_ = false;
    std::atomic<bool> locked_{false}, ended_{false}, deferred_{false}, hook_threw_{false};
    std::atomic<unsigned> runs_{0};
    shared<counted> pool_;
    keep_list callbacks_;
    std::exception_ptr from_hook_;
    thrown *thrown_ = nullptr;
    orphan *orphans_ = nullptr;
};

/* A context, and how its failures become exceptions. */
struct port {
    keel_ctx *ctx = nullptr;
    world_state *state = nullptr; /* Null for a system or a cursor, whose failures stay. */

    bool fail() const
    {
        return detail::fail(state ? ctx : nullptr);
    }

    bool check(keel_status status) const
    {
        return KEEL_LIKELY_(status == KEEL_OK) || fail();
    }

    /* After a call that may have run hooks. */
    bool finish(keel_status status) const
    {
        catcher::rethrow_innermost(state ? ctx : nullptr, status);
        if (state && state->hook_threw() && status != KEEL_ERROR_BUSY)
            state->rethrow_from_hook();
        return check(status);
    }

    /* The same where a dead entity or a missing component is an answer. */
    bool answer(keel_status status) const
    {
        return status != KEEL_ERROR_ENTITY && status != KEEL_ERROR_MISSING && finish(status);
    }

    keel_entity made(keel_entity entity) const
    {
        finish(entity.bits ? KEEL_OK : keel_error_status());
        return entity;
    }

    /* A lookup gives null both for an absence and for a refusal. A system's context keeps its
     * refusals, so only those that a world can meet are told apart here. */
    template <class Result> Result looked_up(Result result, keel_entity entity) const
    {
        if (!result && (!ctx || !reinterpret_cast<const keel_ctx_head_ *>(ctx)->usable ||
                        entity.bits > INT64_MAX))
            fail();
        return result;
    }
};

} // namespace keel::detail
/** @endcond */

#endif
