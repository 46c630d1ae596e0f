/** @file
 * What can be done to a world, by its owner or by a system. */
#ifndef KEEL_CPP_CONTEXT_HPP
#define KEEL_CPP_CONTEXT_HPP

#include <keel/cpp/messages.hpp>
#include <keel/cpp/pool.hpp>
#include <keel/cpp/view.hpp>
#include <keel/snapshot.h>

namespace keel
{

/** A keel_ctx, which it does not own. A keel::world is one that allows everything. As a parameter
 * it declares nothing, so it allows what the system's other parameters and options declare.
 *
 * A value is moved in if it is an rvalue, and otherwise copied. A pointer to one lasts until its
 * type next gains or loses a row, or until the next run or flush. */
class context : public detail::parameter, public detail::holds_port
{
  public:
    /** None. */
    context() noexcept = default;

    /** For C++ code inside a system that was written for the C API. */
    explicit context(keel_ctx *ctx) noexcept
    {
        way_.ctx = ctx;
    }

    /** The context for the C API. */
    keel_ctx *handle() const noexcept
    {
        return way_.ctx;
    }

    /** Creates an entity with these components, all or nothing. */
    template <class... Values> entity spawn(Values &&...values)
    {
        return detail::spawn(way_, keel_entity_spawn, {detail::given<Values>(values).get()...});
    }

    /** Creates a copy of an entity. */
    entity clone(entity of)
    {
        const detail::catcher copies;
        return way_.made(keel_entity_clone(way_.ctx, of));
    }

    /** Ends an entity. False if it was dead. */
    bool despawn(entity of)
    {
        return way_.answer(keel_entity_despawn(way_.ctx, of));
    }

    /** Ends an entity and its descendants. False if it was dead. */
    bool despawn_tree(entity root)
    {
        return way_.answer(keel_entity_despawn_tree(way_.ctx, root));
    }

    /** Whether an entity is alive. */
    bool is_alive(entity of) const
    {
        return way_.looked_up(keel_entity_is_alive(way_.ctx, of), of);
    }

    /** How many entities are. */
    size_t count() const
    {
        return way_.looked_up(keel_entity_count(way_.ctx), {});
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
        return way_.finish(keel_component_set(way_.ctx, of, detail::default_of<T>()));
    }

    /** A component to read, or null if it is not there. */
    template <class T> const T *get(entity of) const
    {
        return way_.looked_up(detail::get<const T>(way_.ctx, of, type_of<T>()), of);
    }

    /** A component to change, now flagged as modified, or null. */
    template <class T> T *get_mutable(entity of)
    {
        return way_.looked_up(detail::get<T>(way_.ctx, of, type_of<T>()), of);
    }

    /** Whether an entity is alive and has a component. */
    template <class T> bool has(entity of) const
    {
        return way_.looked_up(keel_component_has(way_.ctx, of, type_of<T>()), of);
    }

    /** Destroys a component. False if it was not there. */
    template <class T> bool remove(entity of)
    {
        return way_.answer(keel_component_delete(way_.ctx, of, type_of<T>()));
    }

    /** Sorts a type's rows, stably, by `less(a, b)`. See keel::ordered_by. If that throws, the rows
     * end in some order. */
    template <class T, class Less> bool sort(Less less)
    {
        const detail::catcher comparisons;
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
                detail::catcher::offer();
                return 0;
            }
        };
        return way_.finish(keel_storage_sort(way_.ctx, type_of<T>(), compare, &less));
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

    /** The unique `const T`, or null. Without the const it is flagged as modified. */
    template <class T> T *unique() const
    {
        return way_.looked_up(detail::get<T>(way_.ctx, {}, type_of<T, KEEL_ROLE_UNIQUE>()), {});
    }

    /** Destroys a unique. False if it was not there. */
    template <class T> bool remove_unique()
    {
        return way_.answer(keel_component_delete(way_.ctx, {}, type_of<T, KEEL_ROLE_UNIQUE>()));
    }

    /** The total of a reduction, or null if no system has it. */
    template <class T> const T *total() const
    {
        return way_.looked_up(detail::get<const T>(way_.ctx, {}, type_of<T, KEEL_ROLE_REDUCTION>()),
                              {});
    }

    /** Makes an entity the last child of another, or a root if that is null. */
    bool attach(entity child, entity to)
    {
        return way_.finish(keel_entity_attach(way_.ctx, child, to));
    }

    /** An entity's parent, or the null entity. Its keel_node has its children too. */
    entity parent(entity of) const
    {
        const keel_node *node = get<keel_node>(of);
        return node ? node->parent : keel_entity{};
    }

    /** Names an entity; null takes its name away. */
    bool set_name(entity of, const char *name)
    {
        return way_.finish(keel_entity_set_name(way_.ctx, of, name));
    }

    /** Its name, or null. */
    const char *name(entity of) const
    {
        return way_.looked_up(keel_entity_name(way_.ctx, of), of);
    }

    /** The entity at a path of names, from the roots or below `from`; or the null entity. */
    entity find(const char *path, entity from = {}) const
    {
        const entity found = keel_entity_find(way_.ctx, from, path);
        if (!found)
            way_.answer(keel_error_status());
        return found;
    }

    /** Takes an entity out of all views. */
    bool disable(entity of)
    {
        return way_.finish(keel_entity_disable(way_.ctx, of));
    }

    /** The same with its descendants. */
    bool disable_tree(entity root)
    {
        return way_.finish(keel_entity_disable_tree(way_.ctx, root));
    }

    /** Undoes either. */
    bool enable(entity of)
    {
        return way_.finish(keel_entity_enable(way_.ctx, of));
    }

    /** Creates a prefab with these components. */
    template <class... Values> entity prefab(const char *name, Values &&...values)
    {
        return prefab_part({}, name, std::forward<Values>(values)...);
    }

    /** Creates a child of a prefab, or of one of its parts. */
    template <class... Values> entity prefab_part(entity of, const char *name, Values &&...values)
    {
        return detail::copy_prefab(
            way_, keel_prefab_create,
            detail::prefab_desc({}, of, name, {detail::given<Values>(values).get()...}));
    }

    /** Makes a live copy of a prefab, whose root also gets these components. */
    template <class... Values> entity instantiate(entity prefab, Values &&...values)
    {
        return detail::copy_prefab(
            way_, keel_prefab_instantiate,
            detail::prefab_desc(prefab, {}, nullptr, {detail::given<Values>(values).get()...}));
    }

    /** The world's clock. */
    keel_clock clock() const noexcept
    {
        return keel_clock_read(way_.ctx);
    }

    /** Sends an event to an entity after `delay`, and then every `period` unless that is 0. See
     * keel_timer_desc. */
    template <class Event>
    keel_timer post(entity to, double delay, const Event &event, double period = 0,
                    keel_phase phase = KEEL_PHASE_NORMAL, bool passive = false)
    {
        return detail::post(way_, to, delay, period, phase, passive, event);
    }

    /** Cancels a timer, if it has not ended. */
    bool cancel(keel_timer timer)
    {
        return way_.check(keel_timer_cancel(way_.ctx, timer));
    }

    /** A range over the entities that match these terms. */
    template <class... Terms> auto view() const
    {
        if constexpr (detail::allowed<keel::view<Terms...>::misuse_, keel::view<Terms...>>())
            return open<keel::view<Terms...>>();
    }

    /** @name Parameters
     * @{ */

    /** The parameter of the same name, for use outside a system. It may not outlive the context. */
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

    /** Calls a function now, on this thread, for each row or chunk that its parameters match. They
     * are as for workload::each(), but may also write beyond the row. An exception ends the loop.
     */
    template <class Function> bool each(Function function)
    {
        using all = typename detail::signature_for<Function>::all;
        if constexpr (detail::allowed<detail::misuse_of_rows<all>(), Function>()) {
            all arguments{};
            if (!arguments.open(way_))
                return false;
            keel_loop *begun = keel_loop_begin(way_.ctx, detail::view_of<all>());
            detail::loop rows(way_, begun);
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
            way_.ctx, count,
            [](void *user, size_t piece) {
                detail::parallel_call<Body>::run(user, piece, piece + 1, 0);
            },
            &call);
        call.rethrow();
        return way_.check(status);
    }

    /** Fails the system with a message and no exception. The function goes on. */
    void fail(const char *message) const noexcept
    {
        keel_ctx_fail(way_.ctx, "%s", message);
    }

    /** A hash of the entities, their components and links, the uniques and the timers. */
    uint64_t hash() const
    {
        uint64_t result = 0;
        way_.check(keel_world_hash(way_.ctx, &result));
        return result;
    }

    /** @cond INTERNAL */
    using holds_port::open_;
    static constexpr unsigned traits_ = detail::is_use;
    /** @endcond */

  private:
    /* Keel destroys the old value first, and that may own the new one, as a tree does a branch. */
    template <keel_role role, class Value> bool put(entity of, Value &&value)
    {
        using given = detail::given<Value, role>;
        if constexpr (given::is_moved_from) {
            if (keel_component_has(way_.ctx, of, type_of<Value, role>())) {
                Value aside(std::forward<Value>(value));
                return way_.finish(keel_component_set(way_.ctx, of, given(aside).get()));
            }
        }
        return way_.finish(keel_component_set(way_.ctx, of, given(value).get()));
    }

    template <class Parameter> Parameter open() const
    {
        Parameter opened;
        opened.open_(way_);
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
