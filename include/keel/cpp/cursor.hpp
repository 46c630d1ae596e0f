/** @file
 * Cursors: seeing each change and event once from outside a run. */
#ifndef KEEL_CPP_CURSOR_HPP
#define KEEL_CPP_CURSOR_HPP

#include <keel/cpp/world.hpp>

namespace keel
{

/** Owns a keel_cursor whose access is `Parameters`, which are those of a workload::system().
 *
 *     keel::cursor<keel::events<Hit>> hits{world, "sounds", keel::local()};
 *     hits.read([&](auto &unseen) { for (const Hit &hit : unseen) play(hit); });
 */
template <class... Parameters> class cursor
{
    using all = detail::providers<Parameters...>;
    static constexpr bool is_allowed = detail::allowed<detail::misuse_of_unsplit<all>(), all>();

  public:
    /** A cursor with a name that no other of the world has. */
    cursor(world &of, const char *name) : cursor(of, name, keel_cursor_create)
    {
    }

    /** The same for a local cursor: pass `keel::local()`. */
    cursor(world &of, const char *name, local) : cursor(of, name, keel_cursor_create_local)
    {
    }

    /** Takes the cursor from `other`, on which read() then fails. */
    cursor(cursor &&other) noexcept
        : state_(std::move(other.state_)), handle_(std::exchange(other.handle_, nullptr))
    {
    }

    /** Destroys its own cursor, and takes that of `other`. */
    cursor &operator=(cursor &&other) noexcept
    {
        cursor taken(std::move(other));
        std::swap(state_, taken.state_);
        std::swap(handle_, taken.handle_);
        return *this;
    }

    /** Destroys the cursor. During a run, that is put off until the run ends. */
    ~cursor()
    {
        if (handle_ && state_->handle)
            state_->discard(nullptr, handle_);
    }

    /** Calls `function` with the parameters, which see what has happened since the last read. It
     * then applies their commands and advances the cursor. If the function throws, the cursor does
     * not advance. */
    template <class Function> bool read(Function function)
    {
        if (!handle_)
            return detail::check(keel_cursor_close(nullptr));
        return state_->check_alive("cursor") &&
               state_->run([&, own = handle_, state = state_.get()] {
                   keel_ctx *ctx = keel_cursor_open(own);
                   if (!ctx)
                       return keel_error_status();
                   KEEL_TRY_
                   {
                       if constexpr (is_allowed) {
                           const detail::exception_scope hooks;
                           all arguments{};
                           if (arguments.open({ctx, nullptr}))
                               arguments.call(function, 0);
                           detail::exception_scope::rethrow_innermost(nullptr, KEEL_OK);
                       }
                   }
                   KEEL_CATCH_
                   {
                       state->fail_with_caught(ctx, "");
                   }
                   return keel_cursor_close(own);
               });
    }

  private:
    cursor(world &of, const char *name,
           keel_cursor *(*create)(keel_world *, const char *, const keel_use *))
        : state_(of.ref_.state)
    {
        detail::declaration access;
        if constexpr (is_allowed)
            all::declare(access);
        access.track(of.handle(), nullptr);
        handle_ = access.failed ? nullptr : create(of.handle(), name, access.uses);
        if (!handle_)
            of.ref_.fail();
    }

    detail::shared<detail::world_state> state_;
    keel_cursor *handle_ = nullptr;
};

} // namespace keel

#endif
