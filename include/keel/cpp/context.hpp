/** @file
 * The calls that read and change a world, both from outside a run and from a system. */
#ifndef KEEL_CPP_CONTEXT_HPP
#define KEEL_CPP_CONTEXT_HPP

#include <keel/cpp/commands.hpp>
#include <keel/cpp/events.hpp>
#include <keel/cpp/pool.hpp>
#include <keel/cpp/view.hpp>
#include <keel/snapshot.h>

namespace keel
{

/** Wraps a keel_ctx without owning it. A keel::world is a context that allows everything. As a
 * system's parameter, a context declares no access: it allows what the system's other parameters
 * and options declare.
 *
 * A value is moved in if it is an rvalue, and otherwise copied. A pointer to a value lasts until
 * its type next gains or loses a row, or until the next run or flush. */
class context : public detail::parameter, public detail::holds_ctx_ref
{
  public:
    /** A null context, on which calls fail. */
    context() noexcept = default;

    /** For C++ code inside a system that was written for the C API. */
    explicit context(keel_ctx *ctx) noexcept
    {
        ref_.ctx = ctx;
    }

    /** The context for the C API. */
    keel_ctx *handle() const noexcept
    {
        return ref_.ctx;
    }

    /** Creates an entity with these components, all or nothing. */
    template <class... Values> entity spawn(Values &&...values)
    {
        return detail::spawn(ref_, keel_entity_spawn,
                             {detail::passed_value<Values>(values).get()...});
    }

    /** Creates a copy of an entity. */
    entity clone(entity of)
    {
        const detail::exception_scope copies;
        return ref_.finish_spawn(keel_entity_clone(ref_.ctx, of));
    }

    /** Despawns an entity. Returns false if it was already dead. */
    bool despawn(entity of)
    {
        return ref_.finish_if_present(keel_entity_despawn(ref_.ctx, of));
    }

    /** Despawns an entity and its descendants. Returns false if it was already dead. */
    bool despawn_tree(entity root)
    {
        return ref_.finish_if_present(keel_entity_despawn_tree(ref_.ctx, root));
    }

    /** Whether an entity is alive. */
    bool is_alive(entity of) const
    {
        return ref_.check_lookup(keel_entity_is_alive(ref_.ctx, of), of);
    }

    /** The number of entities that are alive. */
    size_t count() const
    {
        return ref_.check_lookup(keel_entity_count(ref_.ctx), {});
    }

    /** Inserts or overwrites a component. */
    template <class Value> bool set(entity of, Value &&value)
    {
        return put<KEEL_ROLE_COMPONENT>(of, std::forward<Value>(value));
    }

    /** The same for `set<T>(entity, lvalue)`. */
    template <class T> bool set(entity of, const typename detail::identity<T>::type &value)
    {
        return put<KEEL_ROLE_COMPONENT>(of, value);
    }

    /** The same with the type's default. */
    template <class T> bool set(entity of)
    {
        return ref_.finish(keel_component_set(ref_.ctx, of, detail::default_of<T>()));
    }

    /** Returns a component to read, or null if the entity does not have it. */
    template <class T> const T *get(entity of) const
    {
        return ref_.check_lookup(detail::get<const T>(ref_.ctx, of, type_of<T>()), of);
    }

    /** Flags a component as modified and returns it; or null if the entity does not have it. */
    template <class T> T *get_mutable(entity of)
    {
        return ref_.check_lookup(detail::get<T>(ref_.ctx, of, type_of<T>()), of);
    }

    /** Whether an entity is alive and has a component. */
    template <class T> bool has(entity of) const
    {
        return ref_.check_lookup(keel_component_has(ref_.ctx, of, type_of<T>()), of);
    }

    /** Destroys a component, as keel_component_delete() does. Returns false if it was not there. */
    template <class T> bool remove(entity of)
    {
        return ref_.finish_if_present(keel_component_delete(ref_.ctx, of, type_of<T>()));
    }

    /** Sorts a type's rows, stably, by `less(a, b)`. See keel::ordered_by. If `less` throws, the
     * rows are left in an unspecified order. */
    template <class T, class Less> bool sort(Less less)
    {
        const detail::exception_scope comparisons;
        const keel_compare_fn compare = [](void *user, const void *first, const void *second) {
            Less &before = *static_cast<Less *>(user);
            const T &a = *static_cast<const T *>(first);
            const T &b = *static_cast<const T *>(second);
            KEEL_TRY_
            {
                return before(a, b) ? -1 : before(b, a) ? 1 : 0;
            }
            KEEL_CATCH_
            {
                detail::exception_scope::store();
                return 0;
            }
        };
        return ref_.finish(keel_storage_sort(ref_.ctx, type_of<T>(), compare, &less));
    }

    /** Inserts or overwrites the world's one value of a type. */
    template <class Value> bool set_unique(Value &&value)
    {
        return put<KEEL_ROLE_UNIQUE>({}, std::forward<Value>(value));
    }

    /** The same for `set_unique<T>(lvalue)`. */
    template <class T> bool set_unique(const typename detail::identity<T>::type &value)
    {
        return put<KEEL_ROLE_UNIQUE>({}, value);
    }

    /** Returns a unique to read, or null if the world has none. */
    template <class T> const T *get_unique() const
    {
        return ref_.check_lookup(detail::get<const T>(ref_.ctx, {}, type_of<T, KEEL_ROLE_UNIQUE>()),
                                 {});
    }

    /** Flags a unique as modified and returns it; or null if the world has none. */
    template <class T> T *get_unique_mutable()
    {
        return ref_.check_lookup(detail::get<T>(ref_.ctx, {}, type_of<T, KEEL_ROLE_UNIQUE>()), {});
    }

    /** Destroys a unique. False if it was not there. */
    template <class T> bool remove_unique()
    {
        return ref_.finish_if_present(
            keel_component_delete(ref_.ctx, {}, type_of<T, KEEL_ROLE_UNIQUE>()));
    }

    /** The total of a reduction, or null if no system uses that reduction. */
    template <class T> const T *total() const
    {
        return ref_.check_lookup(
            detail::get<const T>(ref_.ctx, {}, type_of<T, KEEL_ROLE_REDUCTION>()), {});
    }

    /** Makes `child` the last child of `to`, or a root if `to` is null. */
    bool attach(entity child, entity to)
    {
        return ref_.finish(keel_entity_attach(ref_.ctx, child, to));
    }

    /** An entity's parent, or the null entity. For its children, read its keel_node. */
    entity parent(entity of) const
    {
        const keel_node *node = get<keel_node>(of);
        return node ? node->parent : keel_entity{};
    }

    /** Names an entity. A null name removes its name. */
    bool set_name(entity of, const char *name)
    {
        return ref_.finish(keel_entity_set_name(ref_.ctx, of, name));
    }

    /** An entity's name, or null. */
    const char *name(entity of) const
    {
        return ref_.check_lookup(keel_entity_name(ref_.ctx, of), of);
    }

    /** Returns the entity at a path of names that starts at a root, or the null entity. */
    entity find(const char *path) const
    {
        return find({}, path);
    }

    /** The same for a path that starts below `from`. */
    entity find(entity from, const char *path) const
    {
        const entity found = keel_entity_find(ref_.ctx, from, path);
        if (!found)
            ref_.finish_if_present(keel_error_status());
        return found;
    }

    /** Takes an entity out of all views. */
    bool disable(entity of)
    {
        return ref_.finish(keel_entity_disable(ref_.ctx, of));
    }

    /** The same with its descendants. */
    bool disable_tree(entity root)
    {
        return ref_.finish(keel_entity_disable_tree(ref_.ctx, root));
    }

    /** Undoes disable() or disable_tree(). */
    bool enable(entity of)
    {
        return ref_.finish(keel_entity_enable(ref_.ctx, of));
    }

    /** Creates a prefab with these components. */
    template <class... Values> entity prefab(const char *name, Values &&...values)
    {
        return prefab_child({}, name, std::forward<Values>(values)...);
    }

    /** Creates a prefab that starts as a copy of `base`, and also gets these components. */
    template <class... Values> entity prefab_from(entity base, const char *name, Values &&...values)
    {
        return detail::copy_prefab(
            ref_, keel_prefab_create,
            detail::prefab_desc(base, {}, name, {detail::passed_value<Values>(values).get()...}));
    }

    /** Creates a child of a prefab, or of one of its descendants. */
    template <class... Values> entity prefab_child(entity of, const char *name, Values &&...values)
    {
        return detail::copy_prefab(
            ref_, keel_prefab_create,
            detail::prefab_desc({}, of, name, {detail::passed_value<Values>(values).get()...}));
    }

    /** Makes a live copy of a prefab, whose root also gets these components. */
    template <class... Values> entity instantiate(entity prefab, Values &&...values)
    {
        return detail::copy_prefab(
            ref_, keel_prefab_instantiate,
            detail::prefab_desc(prefab, {}, nullptr,
                                {detail::passed_value<Values>(values).get()...}));
    }

    /** The world's clock. */
    keel_clock clock() const noexcept
    {
        return keel_clock_read(ref_.ctx);
    }

    /** Sends an event to an entity after `delay`, and then every `period` unless that is 0. See
     * keel_timer_desc. */
    template <class Event>
    keel_timer post(entity to, double delay, const Event &event, double period = 0,
                    keel_phase phase = KEEL_PHASE_NORMAL, bool passive = false)
    {
        return detail::post(ref_, to, delay, period, phase, passive, event);
    }

    /** Cancels a timer, unless it has already ended. */
    bool cancel(keel_timer timer)
    {
        return ref_.check(keel_timer_cancel(ref_.ctx, timer));
    }

    /** A range over the entities that match these terms. */
    template <class... Terms> auto view() const
    {
        if constexpr (detail::allowed<keel::view<Terms...>::misuse_, keel::view<Terms...>>())
            return open<keel::view<Terms...>>();
    }

    /** @name Parameters
     * @{ */

    /** Makes the system parameter of the same name, for use outside a system. The result may not
     * outlive the context. */
    keel::commands commands() const
    {
        return open<keel::commands>();
    }
    template <class T> keel::lookup<T> lookup() const
    {
        return open<keel::lookup<T>>();
    }
    template <class Link> keel::links<Link> links() const
    {
        return open<keel::links<Link>>();
    }
    template <class Event> keel::emitter<Event> emitter() const
    {
        return open<keel::emitter<Event>>();
    }
    /** @} */

    /** Calls a function now, on this thread, for each row or chunk that its parameters match. The
     * parameters are those of workload::each(), and also those that write to other entities. An
     * exception ends the loop. */
    template <class Function> bool each(Function function)
    {
        using all = typename detail::signature_for<Function>::all;
        if constexpr (detail::allowed<detail::misuse_of_rows<all>(), Function>()) {
            all arguments{};
            if (!arguments.open(ref_))
                return false;
            keel_loop *begun = keel_loop_begin(ref_.ctx, detail::view_of<all>());
            detail::loop rows(ref_, begun);
            while (const keel_chunk *chunk = rows.next(arguments))
                for (size_t i = 0, count = detail::calls_for<all>(chunk); i < count; i++)
                    arguments.call(function, i);
            return begun != nullptr;
        } else {
            return false;
        }
    }

    /** Calls `body(piece)` for each piece below `count`, on the threads of this run, and rethrows
     * the exception of the lowest piece that threw. The body may not use the context. */
    template <class Body> bool parallel_for(size_t count, const Body &body)
    {
        detail::parallel_call<Body> call(body);
        const keel_status status = keel_ctx_parallel_for(
            ref_.ctx, count,
            [](void *user, size_t piece) {
                detail::parallel_call<Body>::run(user, piece, piece + 1, 0);
            },
            &call);
        call.rethrow();
        return ref_.check(status);
    }

    /** Fails the system with a message, without throwing. The system's function keeps running. */
    void fail(const char *message) const noexcept
    {
        keel_ctx_fail(ref_.ctx, "%s", message);
    }

    /** A hash of the entities, their components and links, the uniques and the timers. */
    uint64_t hash() const
    {
        uint64_t result = 0;
        ref_.check(keel_world_hash(ref_.ctx, &result));
        return result;
    }

    /** @cond INTERNAL */
    using holds_ctx_ref::open_;
    static constexpr unsigned traits_ = detail::is_use;
    /** @endcond */

  private:
    /* Keel destroys the old value before it moves the new one in. The old value may own the new
     * one, as a tree owns a branch, so the new one is first moved to a temporary. */
    template <keel_role role, class Value> bool put(entity of, Value &&value)
    {
        using given = detail::passed_value<Value, role>;
        if constexpr (given::is_moved_from) {
            if (keel_component_has(ref_.ctx, of, type_of<Value, role>())) {
                Value temporary(std::forward<Value>(value));
                return ref_.finish(keel_component_set(ref_.ctx, of, given(temporary).get()));
            }
        }
        return ref_.finish(keel_component_set(ref_.ctx, of, given(value).get()));
    }

    template <class Parameter> Parameter open() const
    {
        Parameter opened;
        opened.open_(ref_);
        return opened;
    }
};

/** A context that may do anything. Its system runs alone. */
struct exclusive : context {
    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use | detail::changes | detail::never_split;
    static void declare_(detail::declaration &access) noexcept
    {
        access.exclusive = true;
    }
    /** @endcond */
};

} // namespace keel

#endif
