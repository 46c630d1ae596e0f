/** @file
 * Workloads, whose systems are functions or lambdas. A function's parameters declare its access. */
#ifndef KEEL_CPP_WORKLOAD_HPP
#define KEEL_CPP_WORKLOAD_HPP

#include <keel/cpp/options.hpp>
#include <keel/cpp/world.hpp>

namespace keel
{

/** Owns a keel_workload.
 *
 * If a call that adds to the workload fails, it throws and changes nothing. Without exceptions the
 * workload also keeps that error, and each run returns it. */
class workload
{
  public:
    /** An empty workload, with a name that no other of the world has. */
    workload(world &of, const char *name)
        : workload(of, keel_workload_create(of.handle(), name), true)
    {
    }

    /** The same for a local workload: pass `keel::local()`. */
    workload(world &of, const char *name, local)
        : workload(of, keel_workload_create_local(of.handle(), name), true)
    {
    }

    /** Wraps a workload that other code owns. It must belong to the world `of`, and outlive the
     * result. */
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

    /** Destroys its own workload, and takes that of `other`. */
    workload &operator=(workload &&other) noexcept
    {
        workload taken(std::move(other));
        std::swap(state_, taken.state_);
        std::swap(handle_, taken.handle_);
        std::swap(owns_, taken.owns_);
        return *this;
    }

    /** Destroys the workload and its systems' functions. If it is running, or another workload
     * includes it, that is put off until neither is so. */
    ~workload()
    {
        if (owns_ && handle())
            state_->discard(handle_, nullptr);
    }

    /** The workload for the C API. It is null if creating it failed, or if its world has been
     * destroyed. */
    keel_workload *handle() const noexcept
    {
        return state_ && state_->handle ? handle_ : nullptr;
    }

    /** Hands the workload over to its world, so that it outlives this object, and returns it. */
    keel_workload *release() noexcept
    {
        owns_ = false;
        return handle();
    }

    /** Appends a system that calls `function` for each row that its parameters match, or for each
     * chunk if they are keel::column. The system is split and confined: the calls come on many
     * threads at once, and none may depend on the calls for other rows.
     *
     * If the call for one row throws, the other rows still run. Functions that are `noexcept` form
     * pipelines. */
    template <class Function, class... Options>
    bool each(const char *name, Function function, const Options &...options)
    {
        using signature = detail::signature_for<Function>;
        using all = typename signature::all;
        using detail::misuse;
        constexpr misuse found = detail::first_of(
            detail::misuse_of_rows<all>(), signature::is_const ? misuse::none : misuse::not_const,
            all::traits & detail::never_split ? misuse::cannot_split : misuse::none,
            all::conflicts() & detail::looked_up ? misuse::looks_up_written : misuse::none,
            detail::misuse_of_options<Options...>);
        if constexpr (detail::allowed<found, Function>()) {
            using box = detail::function_box<Function>;
            const function_info split = {box::run_split, all::declare, detail::view_of<all>,
                                         signature::is_noexcept,
                                         (all::conflicts() & detail::read_of_parents) != 0};
            return add(name, new box(std::move(function)), split, {options...});
        } else {
            return false;
        }
    }

    /** Appends a system that calls `function` once a run, on one thread. The function takes
     * keel::view and any other parameters that are not terms of a view, and may be mutable. */
    template <class Function, class... Options>
    bool system(const char *name, Function function, const Options &...options)
    {
        using all = typename detail::signature_for<Function>::all;
        constexpr detail::misuse found = detail::first_of(detail::misuse_of_unsplit<all>(),
                                                          detail::misuse_of_options<Options...>);
        if constexpr (detail::allowed<found, Function>()) {
            using box = detail::function_box<Function>;
            return add(name, new box(std::move(function)), {box::run_unsplit, all::declare},
                       {options...});
        } else {
            return false;
        }
    }

    /** Gives an order, a condition or keel::main_thread to all the systems that have a label. */
    template <class... Options> bool add_set(const char *label, const Options &...options)
    {
        if constexpr (detail::allowed<detail::misuse_of_options<Options...>, workload>())
            return add(label, new detail::system_box, {}, {options...});
        else
            return false;
    }

    /** Appends a flush: the commands of earlier systems apply before any later one starts. */
    bool add_flush()
    {
        return is_alive() && check_added(keel_workload_add_flush(handle_));
    }

    /** Appends a barrier: all earlier systems end before any later one starts. */
    bool add_barrier()
    {
        return is_alive() && check_added(keel_workload_add_barrier(handle_));
    }

    /** Appends the steps of another workload, including those that are added to it later. */
    bool include(const workload &other)
    {
        return is_alive() && check_added(keel_workload_include(handle_, other.handle()));
    }

    /** Turns a system off, or on again. */
    bool set_enabled(const char *name, bool enabled)
    {
        return is_alive() && detail::check(keel_system_set_enabled(handle_, name, enabled));
    }

    /** Removes a system, and destroys its function. */
    bool remove(const char *name)
    {
        return is_alive() && detail::check(keel_system_remove(handle_, name));
    }

    /** Runs the systems, then flushes. If systems fail, it throws for the first one in plan order,
     * and for that system's first row that failed. It rethrows what the system threw, or else
     * throws keel::error. The world stays usable, as after keel_workload_run(). */
    bool run()
    {
        return is_alive() && state_->run([own = handle_] { return keel_workload_run(own); });
    }

    /** Runs the workload as `steps` fixed steps of the clock, and fires the timers that fall
     * due. */
    bool run_steps(uint64_t steps, double step_time = 1)
    {
        return is_alive() && state_->run([&] {
            const keel_driver_desc desc = detail::driver_desc(state_.get(), handle_, step_time);
            return keel_driver_run_steps(state_->handle, &desc, steps);
        });
    }

  private:
    /* What add() needs to know of a function. For a set, all of it is empty. */
    struct function_info {
        keel_system_fn run = nullptr;
        void (*declare)(detail::declaration &) = nullptr;
        const keel_view *(*split)() = nullptr;
        bool never_fails = false, by_depth = false;
    };

    workload(world &of, keel_workload *given, bool owns)
        : state_(of.ref_.state), handle_(given), owns_(owns)
    {
        if (!given)
            of.ref_.fail();
    }

    bool is_alive() const
    {
        if (handle_)
            return state_->check_alive("workload");
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s",
                       "the workload was moved from, or could not be made");
        return detail::fail();
    }

    bool check_added(keel_status status)
    {
        if (status == KEEL_OK || status == KEEL_ERROR_BUSY)
            return detail::check(status);
        if (KEEL_EXCEPTIONS_)
            keel_workload_clear_error(handle_);
        else
            keel_workload_set_error(handle_, status);
        return detail::fail(state_->handle);
    }

    bool add(const char *name, detail::system_box *made, const function_info &function,
             std::initializer_list<option> options)
    {
        const detail::shared<detail::system_box> box(made);
        if (!is_alive())
            return false;
        box->state = state_.get();
        if (!state_->owns())
            box->borrowed = state_;
        detail::system_builder builder;
        keel_system_desc &desc = builder.desc;
        if (function.declare)
            function.declare(builder.access);
        desc.split = function.split ? function.split() : nullptr;
        desc.never_fails = function.never_fails;
        desc.by_depth = function.by_depth;
        builder.access.failed |= function.split && !desc.split;
        if (!builder.finish(*made, options))
            return check_added(keel_error_status());
        if (!function.run)
            return check_added(register_set(name, builder));
        desc.cleanup = [](void *user) { static_cast<detail::system_box *>(user)->release(); };
        box->hold();
        return check_added(keel_system_add(handle_, name, function.run, &desc));
    }

    keel_status register_set(const char *label, const detail::system_builder &builder)
    {
        const keel_system_desc &all = builder.desc;
        if (all.labels[0] || all.grain || all.by_depth || builder.access.use_count)
            return keel_error_set(KEEL_ERROR_ARGUMENT, "%s",
                                  "a set takes no keel::label, grain, by_depth, reads, writes or "
                                  "uses: give those to its systems");
        auto *box = static_cast<detail::system_box *>(all.user);
        box->borrowed = {}; /* The state owns the box, so this would be a cycle. */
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
