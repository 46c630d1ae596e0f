/** @file
 * The classes that own a world and a snapshot. */
#ifndef KEEL_CPP_WORLD_HPP
#define KEEL_CPP_WORLD_HPP

#include <keel/change.h>
#include <keel/cpp/context.hpp>
#include <keel/driver.h>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

template <class T, class Insert, class Remove> struct hook_pair : counted {
    world_state *state;
    Insert on_insert;
    Remove on_remove;

    hook_pair(world_state *owner, Insert insert, Remove remove)
        : state(owner), on_insert(std::move(insert)), on_remove(std::move(remove))
    {
    }

    template <class Hook>
    static constexpr bool fits =
        std::is_null_pointer_v<Hook> || std::is_invocable_v<Hook &, entity, const T &>;

    template <auto hook> static void call(void *user, keel_entity of, const void *value) noexcept
    {
        auto &own = *static_cast<hook_pair *>(user);
        KEEL_TRY_
        {
            (own.*hook)(entity(of), *static_cast<const T *>(stored_size<T> ? value : user));
        }
        KEEL_CATCH_
        {
            own.state->keep_caught();
        }
    }
};

/* The handler of an event type's timers, or of a component's changes. */
template <class T, class Handler> struct driver_handler : counted {
    world_state *state;
    Handler handler;

    driver_handler(world_state *owner, Handler given) : state(owner), handler(std::move(given))
    {
    }

    static void fire(keel_world *world, keel_entity to, const void *event, void *user) noexcept
    {
        call(world, to, user, stored_size<T> ? event : user);
    }

    static void change(keel_world *world, keel_entity of, const void *before, const void *after,
                       void *user) noexcept
    {
        call(world, of, user, before, after);
    }

    template <class... Void>
    static void call(keel_world *world, keel_entity to, void *user, const Void *...bytes) noexcept
    {
        /* The handler may replace itself, so it is kept alive until it returns. */
        const shared<driver_handler> own(static_cast<driver_handler *>(user));
        context all;
        all.open_({world, own->state});
        KEEL_TRY_
        {
            own->handler(all, entity(to), *static_cast<const T *>(bytes)...);
        }
        KEEL_CATCH_
        {
            own->state->fail_with_caught(world, "");
        }
    }
};

/* A hook returns no status and so cannot stop the driver. The driver's `done` callback therefore
 * checks whether a hook has thrown. */
inline keel_driver_desc driver_desc(world_state *state, keel_workload *step,
                                    double step_time) noexcept
{
    keel_driver_desc desc = {};
    desc.struct_size = sizeof desc;
    desc.step = step;
    desc.step_time = step_time;
    desc.user = state;
    if (state->has_hooks)
        desc.done = [](void *user, keel_world *) {
            return static_cast<world_state *>(user)->hook_threw();
        };
    return desc;
}

} // namespace detail
/** @endcond */

/** Owns a world like that of KEEL_WORLD(): strict, and with its rows arranged by Keel.
 *
 * It may be destroyed before or after its workloads, cursors, snapshots and pool. A workload or a
 * cursor whose world has been destroyed gives an error. If this object is destroyed during a run,
 * the world itself lasts until the run ends. */
class world : public context
{
  public:
    /** A world with this many threads, the caller included; 0 for all usable. */
    explicit world(unsigned threads = 0) : world(options(threads, nullptr), nullptr)
    {
    }

    /** A world on a pool's threads. */
    explicit world(const pool &threads) : world(options(0, threads.handle()), threads.state_.get())
    {
    }

    /** A world with exactly these options: pass `*KEEL_WORLD_DESC(.force_sharing = true)`. */
    explicit world(const keel_world_desc &desc) : world(desc, nullptr)
    {
    }

    /** Wraps a world that other code owns, such as a host in C or the host of a plug-in. That world
     * must outlive the result, and the workloads and cursors that are made from the result. Hooks,
     * handlers and the conditions of sets that are added through it last until the calling library
     * is unloaded. */
    static world borrow(keel_world *other)
    {
        world borrowed(*new detail::world_state(false, nullptr));
        borrowed.bind(other);
        return borrowed;
    }

    /** Takes the world from `other`, on which every call then fails. */
    world(world &&other) noexcept : context(other), state_(std::move(other.state_))
    {
        other.ref_ = {};
    }

    /** Destroys its own world, and takes that of `other`. */
    world &operator=(world &&other) noexcept
    {
        world taken(std::move(other));
        std::swap(ref_, taken.ref_);
        std::swap(state_, taken.state_);
        return *this;
    }

    /** Destroys the world with all that it holds. An exception from a hook is then dropped. */
    ~world()
    {
        if (state_)
            state_->end();
    }

    /** False if creating the world failed. This is how to check when exceptions are off. */
    explicit operator bool() const noexcept
    {
        return ref_.ctx != nullptr;
    }

    /** Applies the commands that were queued on the world. */
    bool flush()
    {
        const detail::exception_scope copies;
        return ref_.finish(keel_world_flush(ref_.ctx));
    }

    /** Turns tracking on for a type. Systems and cursors do that themselves, so this is needed only
     * for view() and each() on the world. */
    template <class T> bool track(keel_tracking tracking = KEEL_TRACK_CHANGED)
    {
        return ref_.check(keel_storage_track(ref_.ctx, detail::type_in_its_role<T>(), tracking));
    }

    /** Sets a type's hooks, replacing any earlier ones. `on_insert(entity, const T &)` is called
     * after an entity gains a `T`, and `on_remove` before it loses one. Either may be `nullptr`.
     * They may not use the world, and `resource` names what they change outside it. Destroying the
     * world calls `on_remove` too, so whatever `on_remove` captures must outlive the world.
     *
     * An exception from a hook does not undo the change. The call that made the change rethrows it.
     * If a flush inside a run made the change, the run rethrows it when it has ended. */
    template <class T, class Insert, class Remove = std::nullptr_t>
    bool set_hooks(Insert on_insert, Remove on_remove = nullptr, const char *resource = nullptr)
    {
        using pair = detail::hook_pair<T, Insert, Remove>;
        if constexpr (pair::template fits<Insert> && pair::template fits<Remove>) {
            const detail::shared<pair> own(
                new pair(ref_.state, std::move(on_insert), std::move(on_remove)));
            keel_hooks_desc hooks = {};
            hooks.struct_size = sizeof hooks;
            hooks.user = own.get();
            hooks.resource = resource;
            if constexpr (!std::is_null_pointer_v<Insert>)
                hooks.on_insert = pair::template call<&pair::on_insert>;
            if constexpr (!std::is_null_pointer_v<Remove>)
                hooks.on_remove = pair::template call<&pair::on_remove>;
            const keel_type *type = detail::type_in_its_role<T>();
            if (!ref_.check(keel_storage_set_hooks(ref_.ctx, type, &hooks)))
                return false;
            state_->keep(own.get(), type);
            state_->has_hooks = true;
        } else {
            detail::refuse<detail::misuse::wrong_callback, T>();
        }
        return true;
    }

    /** Calls `handler(keel::context &, entity, const Event &)` when a timer of that type fires. It
     * replaces any earlier handler. An exception stops run_until(), workload::run_steps() or
     * call(), which rethrows it. */
    template <class Event, class Handler> bool set_timer_handler(Handler handler)
    {
        using box = detail::driver_handler<Event, Handler>;
        if constexpr (std::is_invocable_v<Handler &, context &, entity, const Event &>) {
            const detail::shared<box> own(new box(ref_.state, std::move(handler)));
            const keel_type *type = type_of<Event, KEEL_ROLE_EVENT>();
            if (!ref_.check(keel_timer_set_handler(ref_.ctx, type, box::fire, own.get())))
                return false;
            state_->keep(own.get(),
                         &type->role); /* The key is not `type`, which is the hooks' key. */
        } else {
            detail::refuse<detail::misuse::wrong_callback, Handler>();
        }
        return true;
    }

    /** Calls `handler(keel::context &, entity, const T &before, const T &after)` for each change of
     * a component that lists its fields. See keel_change_set_handler(). Exceptions are rethrown as
     * for set_timer_handler(). */
    template <class T, class Handler> bool set_change_handler(Handler handler)
    {
        using box = detail::driver_handler<T, Handler>;
        if constexpr (std::is_invocable_v<Handler &, context &, entity, const T &, const T &>) {
            const detail::shared<box> own(new box(ref_.state, std::move(handler)));
            const keel_type *type = type_of<T>();
            if (!ref_.check(keel_change_set_handler(ref_.ctx, type, box::change, own.get())))
                return false;
            state_->keep(own.get(), &type->role);
        } else {
            detail::refuse<detail::misuse::wrong_callback, Handler>();
        }
        return true;
    }

    /** Moves the clock to `time`, and fires the timers on the way. See also workload::run_steps().
     */
    bool run_until(double time)
    {
        return call([&] {
            const keel_driver_desc desc = detail::driver_desc(ref_.state, nullptr, 0);
            return keel_driver_run_until(ref_.ctx, &desc, time);
        });
    }

    /** Calls `function()`, which returns the keel_status of any C function that runs this world's
     * systems or handlers, such as keel_driver_feed(). It throws as workload::run() does. */
    template <class Function> bool call(Function function)
    {
        return state_ ? state_->run(std::move(function)) : ref_.check(keel_world_flush(nullptr));
    }

    /** Writes the world to a file, atomically. Its types need their fields listed. */
    bool save(const char *path) const
    {
        return ref_.check(keel_world_save(ref_.ctx, path));
    }

    /** Replaces the world's contents with those of a file, all or nothing. */
    bool load(const char *path, const keel_load_desc *desc = nullptr)
    {
        const detail::exception_scope loads;
        return ref_.finish(keel_world_load(ref_.ctx, path, desc));
    }

  private:
    explicit world(detail::world_state &state) noexcept : state_(&state)
    {
    }

    world(const keel_world_desc &desc, detail::counted *threads)
        : world(*new detail::world_state(true, threads))
    {
        bind(keel_world_create(&desc));
        if (!ref_.ctx)
            detail::fail();
    }

    void bind(keel_world *created) noexcept
    {
        state_->handle = created;
        ref_ = {created, state_.get()};
    }

    static keel_world_desc options(unsigned threads, keel_pool *shared) noexcept
    {
        keel_world_desc desc = {};
        desc.struct_size = sizeof desc;
        desc.threads = threads;
        desc.pool = shared;
        desc.auto_group = desc.strict = true;
        return desc;
    }

    detail::shared<detail::world_state> state_;
};

/** Owns a copy of all that a world's next run depends on. It belongs to no world. */
class snapshot
{
  public:
    /** An empty snapshot. */
    snapshot() noexcept = default;

    /** A copy of a world. */
    explicit snapshot(const world &of) : snapshot()
    {
        take(of);
    }

    /** Leaves `other` empty. */
    snapshot(snapshot &&other) noexcept : handle_(std::exchange(other.handle_, nullptr))
    {
    }

    /** Swaps the contents of the two snapshots. */
    snapshot &operator=(snapshot &&other) noexcept
    {
        std::swap(handle_, other.handle_);
        return *this;
    }

    /** Destroys its values. */
    ~snapshot()
    {
        keel_snapshot_destroy(handle_);
    }

    /** Copies a world into the snapshot, reusing its memory. It fails if a type that has values
     * cannot be copied, unless that type is KEEL_TYPE_LOCAL. */
    bool take(const world &of)
    {
        if (!handle_ && !(handle_ = keel_snapshot_create(nullptr)))
            return detail::fail();
        const detail::exception_scope copies;
        return of.ref_.finish(keel_snapshot_take(handle_, of.handle()));
    }

    /** Replaces the contents of any world with the snapshot's, all or nothing. */
    bool restore(world &into) const
    {
        if (!handle_)
            return detail::check(keel_error_set(KEEL_ERROR_ARGUMENT, "%s",
                                                "the snapshot is empty: call take() first"));
        const detail::exception_scope copies;
        return into.ref_.finish(keel_snapshot_restore(handle_, into.handle()));
    }

    /** The snapshot for the C API; null until one is taken. */
    keel_snapshot *handle() const noexcept
    {
        return handle_;
    }

  private:
    keel_snapshot *handle_ = nullptr;
};

/** Pass `keel::local()` to the constructor of a workload or a cursor that only watches the
 * simulation, as a renderer does. See keel_cursor_create_local(). */
struct local {
};

} // namespace keel

#endif
