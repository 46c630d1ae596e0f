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
        if (owns_) /* A borrowed world may already have been destroyed. */
            end();
        forget_thrown();
        while (discarded_)
            delete std::exchange(discarded_, discarded_->next);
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

    /* Keeps a callback alive, in place of any with the same `key`. A borrowed world outlives its
     * keel::world, so its callbacks are kept until this library is unloaded. */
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

    /* ---- Destroying. What Keel refuses to destroy now is tried again later. ---- */

    void end() noexcept
    {
        ended_ = true;
        destroy_discarded();
    }

    void discard(keel_workload *workload, keel_cursor *cursor) noexcept
    {
        {
            const spin_guard guard(locked_);
            /* Without memory for the note, the workload or cursor lasts as long as its world. */
            if (auto *added = new (std::nothrow) discarded{workload, cursor, discarded_})
                discarded_ = added;
        }
        destroy_discarded();
    }

    /* ---- Exceptions ---- */

    /* For use in a catch block: fails `ctx`, and stores the exception with the failure's message.
     * Keel chooses by plan order which failure a run returns, and find_thrown() then finds the
     * exception by that message. `place` makes the messages of one system's slices differ. */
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

    /* For use in the catch block of a hook that returns no status. A flush may call it on any
     * thread. */
    KEEL_COLD_ void keep_caught() noexcept
    {
        if (exception_scope::store())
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
        /* A run that was refused inside another leaves the outer run's exceptions alone. */
        if (status != KEEL_ERROR_BUSY || runs_ == 1) {
            /* A system's failure stops all later flushes, so a hook that threw in a flush came
             * first. */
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

    struct discarded {
        keel_workload *workload;
        keel_cursor *cursor;
        discarded *next;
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
                state_->destroy_discarded();
        }

      private:
        shared<world_state> state_;
        exception_scope outer_scopes_hidden_{false};
    };

    void destroy_discarded() noexcept
    {
        deferred_ = runs_ != 0;
        if (runs_ || !handle || destroying_)
            return;
        /* A destructor may run before the program has read a failure's message, so keep that. */
        const error latest;
        destroying_ = true;
        if (ended_ && owns_) {
            keel_world *world = std::exchange(handle, nullptr);
            handle = keel_world_destroy(world) == KEEL_OK ? nullptr : world;
            if (!handle)
                callbacks_.clear(); /* Their library may be unloaded before this state goes. */
        }
        /* Destroying a workload may free one that it included, or discard one that its functions
         * captured. So the search starts again after each. */
        for (discarded **at = &discarded_; handle && *at;) {
            discarded *tried = *at;
            if (keel_workload_destroy(tried->workload) || keel_cursor_destroy(tried->cursor)) {
                deferred_ = deferred_ || keel_error_status() == KEEL_ERROR_BUSY;
                at = &tried->next;
                continue;
            }
            for (at = &discarded_; *at != tried;)
                at = &(*at)->next;
            *at = tried->next;
            delete tried;
            at = &discarded_;
        }
        destroying_ = false;
        keel_error_set(latest.status(), "%s", latest.what());
    }

    std::exception_ptr take_from_hook() noexcept
    {
        const spin_guard guard(locked_);
        hook_threw_ = false;
        return std::exchange(from_hook_, nullptr);
    }

    /* The driver adds a prefix to a handler's message. So this finds the longest stored message
     * that is a suffix of the latest failure's. */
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
    bool destroying_ = false;
    std::atomic<bool> locked_{false}, ended_{false}, deferred_{false}, hook_threw_{false};
    std::atomic<unsigned> runs_{0};
    shared<counted> pool_;
    keep_list callbacks_;
    std::exception_ptr from_hook_;
    thrown *thrown_ = nullptr;
    discarded *discarded_ = nullptr;
};

/* A context, with the calls that turn its failures into exceptions. */
struct ctx_ref {
    keel_ctx *ctx = nullptr;
    world_state *state = nullptr; /* Null for a system or a cursor, which keeps its failures. */

    bool fail() const
    {
        return detail::fail(state ? ctx : nullptr);
    }

    bool check(keel_status status) const
    {
        return KEEL_LIKELY_(status == KEEL_OK) || fail();
    }

    /* Like check(), after a call that may have run hooks: their exceptions come first. */
    bool finish(keel_status status) const
    {
        exception_scope::rethrow_innermost(state ? ctx : nullptr, status);
        if (state && state->hook_threw() && status != KEEL_ERROR_BUSY)
            state->rethrow_from_hook();
        return check(status);
    }

    /* Like finish(), but a dead entity or a missing component only gives false. */
    bool finish_if_present(keel_status status) const
    {
        return status != KEEL_ERROR_ENTITY && status != KEEL_ERROR_MISSING && finish(status);
    }

    keel_entity finish_spawn(keel_entity entity) const
    {
        finish(entity.bits ? KEEL_OK : keel_error_status());
        return entity;
    }

    /* A C lookup returns null both when the value is absent and when the call is refused. A
     * system's context keeps its refusals and fails the system. So this detects only those that a
     * world can meet: it is null or in use, or the handle is pending. */
    template <class Result> Result check_lookup(Result result, keel_entity entity) const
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
