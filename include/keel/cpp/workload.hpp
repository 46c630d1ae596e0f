/** @file
 * Workloads, whose systems are functions or lambdas. A function's parameters are its access. */
#ifndef KEEL_CPP_WORKLOAD_HPP
#define KEEL_CPP_WORKLOAD_HPP

#include <keel/cpp/options.hpp>
#include <keel/cpp/world.hpp>

namespace keel
{

/** Owns a keel_workload.
 *
 * A call that builds it throws if it fails, and changes nothing. Without exceptions its error also
 * sticks, and each run returns it. */
class workload
{
  public:
    /** An empty workload, with a name that no other of the world has. */
    workload(world &of, const char *name)
        : workload(of, keel_workload_create(of.handle(), name), true)
    {
    }

    /** The same for a local one. */
    workload(world &of, const char *name, local_t)
        : workload(of, keel_workload_create_local(of.handle(), name), true)
    {
    }

    /** A workload of that world that other code owns, and that outlives the result. */
    static workload borrow(world &of, keel_workload *other)
    {
        if (!other || keel_workload_world(other) != of.handle()) {
            keel_error_set(KEEL_ERROR_ARGUMENT, "%s", "the workload is null, or of another world");
            other = nullptr;
        }
        return {of, other, false};
    }

    /** Takes the workload from `other`, on which every call then fails. */
    workload(workload &&other) noexcept
        : state_(std::move(other.state_)), handle_(std::exchange(other.handle_, nullptr)),
          owns_(other.owns_)
    {
    }

    /** Ends its own workload, and takes that of `other`. */
    workload &operator=(workload &&other) noexcept
    {
        workload taken(std::move(other));
        std::swap(state_, taken.state_);
        std::swap(handle_, taken.handle_);
        std::swap(owns_, taken.owns_);
        return *this;
    }

    /** Destroys it with its functions: now, or once no run and no other workload has it. */
    ~workload()
    {
        if (owns_ && handle())
            state_->discard(handle_, nullptr);
    }

    /** The workload for the C API. It is null if making it failed, or its world has ended. */
    keel_workload *handle() const noexcept
    {
        return state_ && state_->handle ? handle_ : nullptr;
    }

    /** Leaves the workload to its world, so that it outlasts this object, and returns it. */
    keel_workload *release() noexcept
    {
        owns_ = false;
        return handle();
    }

    /** Appends a system that calls `function` for each row that its parameters match, or for each
     * chunk if they are keel::column. It is split and confined, so the calls come on many threads
     * at once, and each must treat its row by itself.
     *
     * If a row throws, the other rows still run. Functions that are `noexcept` form pipelines. */
    template <class Function, class... Options>
    bool each(const char *name, Function function, const Options &...options)
    {
        using signature = detail::signature_for<Function>;
        using all = typename signature::all;
        using detail::misuse;
        constexpr misuse found = detail::first_of(
            detail::misuse_of_rows<all>(), signature::is_const ? misuse::none : misuse::not_const,
            all::traits & detail::never_split ? misuse::whole_only : misuse::none,
            all::clashes() & detail::looked_up ? misuse::looks_up_written : misuse::none);
        if constexpr (detail::allowed<found, Function>()) {
            using box = detail::function_box<Function>;
            const form split = {box::run_split, all::declare, detail::view_of<all>,
                                signature::is_noexcept,
                                (all::clashes() & detail::read_of_parents) != 0};
            return add(name, new box(std::move(function)), split, {options...});
        } else {
            return false;
        }
    }

    /** Appends a system that calls `function` once a run, on one thread. It takes keel::view and
     * any other parameters that are no terms, and may be mutable. */
    template <class Function, class... Options>
    bool system(const char *name, Function function, const Options &...options)
    {
        using all = typename detail::signature_for<Function>::all;
        if constexpr (detail::allowed<detail::misuse_of_whole<all>(), Function>()) {
            using box = detail::function_box<Function>;
            return add(name, new box(std::move(function)), {box::run_whole, all::declare},
                       {options...});
        } else {
            return false;
        }
    }

    /** Gives an order, a condition or keel::main_thread to all the systems that have a label. */
    template <class... Options> bool set(const char *label, const Options &...options)
    {
        return add(label, new detail::system_box, {}, {options...});
    }

    /** Appends a flush: the commands of earlier systems apply before any later one starts. */
    bool add_flush()
    {
        return is_alive() && built(keel_workload_add_flush(handle_));
    }

    /** Appends a barrier: all earlier systems end before any later one starts. */
    bool add_barrier()
    {
        return is_alive() && built(keel_workload_add_barrier(handle_));
    }

    /** Appends all that another workload has, now or later. */
    bool include(const workload &other)
    {
        return is_alive() && built(keel_workload_include(handle_, other.handle()));
    }

    /** Skips a system, or runs it again. */
    bool set_enabled(const char *name, bool enabled)
    {
        return is_alive() && detail::check(keel_system_set_enabled(handle_, name, enabled));
    }

    /** Removes a system, and destroys its function. */
    bool remove(const char *name)
    {
        return is_alive() && detail::check(keel_system_remove(handle_, name));
    }

    /** Runs the systems, then flushes. If some fail, it throws for the first in plan order, and
     * within that for its first row: what the system threw, or else keel::error. The world stays
     * usable, as after keel_workload_run(). */
    bool run()
    {
        return is_alive() && state_->run([own = handle_] { return keel_workload_run(own); });
    }

    /** Runs it as `steps` fixed steps of the clock, with the timers that fall due meanwhile. */
    bool run_steps(uint64_t steps, double step_time = 1)
    {
        return is_alive() && state_->run([&] {
            const keel_driver_desc desc = detail::driver_desc(state_.get(), handle_, step_time);
            return keel_driver_run_steps(state_->handle, &desc, steps);
        });
    }

  private:
    /* What add() needs of a function's type. A set has none of it. */
    struct form {
        keel_system_fn run = nullptr;
        void (*declare)(detail::declaration &) = nullptr;
        const keel_view *(*split)() = nullptr;
        bool never_fails = false, by_depth = false;
    };

    workload(world &of, keel_workload *given, bool owns)
        : state_(of.way_.state), handle_(given), owns_(owns)
    {
        if (!given)
            of.way_.fail();
    }

    bool is_alive() const
    {
        if (handle_)
            return state_->check_alive("workload");
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s",
                       "the workload was moved from, or could not be made");
        return detail::fail();
    }

    bool built(keel_status status)
    {
        if (status == KEEL_OK || status == KEEL_ERROR_BUSY)
            return detail::check(status);
        if (KEEL_EXCEPTIONS_)
            keel_workload_clear_error(handle_);
        else
            keel_workload_set_error(handle_, status);
        return detail::fail(state_->handle);
    }

    bool add(const char *name, detail::system_box *made, const form &function,
             std::initializer_list<option> options)
    {
        const detail::shared<detail::system_box> box(made);
        if (!is_alive())
            return false;
        box->state = state_.get();
        if (!state_->owns())
            box->borrowed = state_;
        detail::system_draft draft;
        keel_system_desc &desc = draft.desc;
        if (function.declare)
            function.declare(draft.access);
        desc.split = function.split ? function.split() : nullptr;
        desc.never_fails = function.never_fails;
        desc.by_depth = function.by_depth;
        draft.access.failed |= function.split && !desc.split;
        if (!draft.finish(*made, options))
            return built(keel_error_status());
        if (!function.run)
            return built(add_set(name, draft));
        desc.cleanup = [](void *user) { static_cast<detail::system_box *>(user)->release(); };
        box->hold();
        return built(keel_system_add(handle_, name, function.run, &desc));
    }

    keel_status add_set(const char *label, const detail::system_draft &draft)
    {
        const keel_system_desc &all = draft.desc;
        if (all.labels[0] || all.grain || all.by_depth || draft.access.use_count)
            return keel_error_set(
                KEEL_ERROR_ARGUMENT, "%s",
                "a set takes no label, grain, depth or use: give those to its systems");
        auto *box = static_cast<detail::system_box *>(all.user);
        box->borrowed = {}; /* The state keeps the box, and not the other way round. */
        state_->keep(box, nullptr);
        const keel_set_desc set = {sizeof set, box,      all.before,      all.after,
                                   all.needs,  all.when, all.main_thread, all.guard};
        return keel_workload_add_set(handle_, label, &set);
    }

    detail::shared<detail::world_state> state_;
    keel_workload *handle_;
    bool owns_;
};

} // namespace keel

#endif
