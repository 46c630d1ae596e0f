/** @file
 * The parameter that queues changes for the next flush. */
#ifndef KEEL_CPP_COMMANDS_HPP
#define KEEL_CPP_COMMANDS_HPP

#include <initializer_list>
#include <keel/cpp/lookups.hpp>
#include <keel/disable.h>
#include <keel/prefab.h>
#include <keel/timer.h>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

template <class Event>
keel_timer post(ctx_ref ref, entity to, double delay, double period, keel_phase phase, bool passive,
                const Event &event)
{
    keel_timer timer = {};
    if constexpr (allowed<unless_plain<Event>, Event>()) {
        const keel_value value = passed_value<const Event &, KEEL_ROLE_EVENT>(event).get();
        const keel_timer_desc desc = {sizeof desc, value,  to,    delay,
                                      nullptr,     period, phase, passive};
        timer = period >= 0 && period <= 0 && phase == KEEL_PHASE_NORMAL && !passive
                    ? keel_timer_post(ref.ctx, to, delay, value)
                    : keel_timer_schedule(ref.ctx, &desc);
        if (!timer.bits[0])
            ref.fail();
    }
    return timer;
}

using values = std::initializer_list<keel_value>;

inline keel_prefab_desc prefab_desc(entity prefab, entity parent, const char *name, values own)
{
    return {sizeof(keel_prefab_desc), prefab, parent, name, own.begin(), own.size(), nullptr, 0};
}

inline entity copy_prefab(ctx_ref ref, keel_entity (*copy)(keel_ctx *, const keel_prefab_desc *),
                          const keel_prefab_desc &desc)
{
    const exception_scope copies;
    return ref.finish_spawn(copy(ref.ctx, &desc));
}

inline entity spawn(ctx_ref ref, keel_entity (*make)(keel_ctx *, const keel_value *, size_t),
                    values own)
{
    return ref.finish_spawn(make(ref.ctx, own.begin(), own.size()));
}

} // namespace detail
/** @endcond */

/** Queues changes for the next flush. Each function does what the keel::context function of the
 * same name does, and is skipped if its entity has died by then. */
struct commands : detail::parameter, detail::holds_ctx_ref {
    /** Queues a spawn. Returns a pending handle, which works in this slice's later commands and
     * events. */
    template <class... Values> entity spawn(Values &&...values) const
    {
        return detail::spawn(ref_, keel_command_spawn,
                             {detail::passed_value<Values>(values).get()...});
    }

    /** Queues a copy of a prefab. Returns a pending handle for the copy's root. */
    template <class... Values> entity instantiate(entity prefab, Values &&...values) const
    {
        return detail::copy_prefab(
            ref_, keel_command_instantiate,
            detail::prefab_desc(prefab, {}, nullptr,
                                {detail::passed_value<Values>(values).get()...}));
    }

    /** @name Entities
     * @{ */

    /** See keel::context. */
    bool despawn(entity of) const
    {
        return ref_.check(keel_command_despawn(ref_.ctx, of));
    }
    bool despawn_tree(entity root) const
    {
        return ref_.check(keel_command_despawn_tree(ref_.ctx, root));
    }
    bool attach(entity child, entity to) const
    {
        return ref_.check(keel_command_attach(ref_.ctx, child, to));
    }
    bool set_name(entity of, const char *name) const
    {
        return ref_.check(keel_command_set_name(ref_.ctx, of, name));
    }
    bool disable(entity of) const
    {
        return ref_.check(keel_command_disable(ref_.ctx, of));
    }
    bool disable_tree(entity root) const
    {
        return ref_.check(keel_command_disable_tree(ref_.ctx, root));
    }
    bool enable(entity of) const
    {
        return ref_.check(keel_command_enable(ref_.ctx, of));
    }
    /** @} */

    /** Inserts or overwrites a component. */
    template <class Value> bool set(entity of, Value &&value) const
    {
        using given = detail::passed_value<Value>;
        if constexpr (detail::is_plain<std::decay_t<Value>>)
            return ref_.check(
                keel_command_set_(ref_.ctx, of, given(value).get(), given::inline_size));
        else
            return ref_.check(keel_command_set(ref_.ctx, of, given(value).get()));
    }

    /** The same for `set<T>(entity, lvalue)`. */
    template <class T> bool set(entity of, const typename detail::identity<T>::type &value) const
    {
        return set(of, value);
    }

    /** The same with the type's default. */
    template <class T> bool set(entity of) const
    {
        return ref_.check(keel_command_set_(ref_.ctx, of, detail::default_of<T>(), 0));
    }

    /** Destroys a component, if it is there by then. */
    template <class T> bool remove(entity of) const
    {
        return ref_.check(keel_command_delete_(ref_.ctx, of, type_of<T>()));
    }

    /** Links two entities, or overwrites their link. */
    template <class Link> bool set_link(entity source, entity target, const Link &value) const
    {
        return ref_.check(keel_command_set_link(
            ref_.ctx, source, target, detail::passed_value<Link, KEEL_ROLE_LINK>(value).get()));
    }

    /** The same with the type's default. */
    template <class Link> bool set_link(entity source, entity target) const
    {
        return ref_.check(keel_command_set_link(ref_.ctx, source, target,
                                                detail::default_of<Link, KEEL_ROLE_LINK>()));
    }

    /** Deletes the link between two entities, if it is there by then. */
    template <class Link> bool remove_link(entity source, entity target) const
    {
        return ref_.check(
            keel_command_delete_link(ref_.ctx, source, target, type_of<Link, KEEL_ROLE_LINK>()));
    }

    /** Posts a timer. The handle that it returns is final, and not pending. */
    template <class Event>
    keel_timer post(entity to, double delay, const Event &event, double period = 0,
                    keel_phase phase = KEEL_PHASE_NORMAL, bool passive = false) const
    {
        return detail::post(ref_, to, delay, period, phase, passive, event);
    }

    /** Cancels a timer. */
    bool cancel(keel_timer timer) const
    {
        return ref_.check(keel_timer_cancel(ref_.ctx, timer));
    }

    /** @cond INTERNAL */
    using holds_ctx_ref::open_;
    static constexpr unsigned traits_ = detail::is_use | detail::changes;
    static void declare_(detail::declaration &access) noexcept
    {
        access.commands = true;
    }
    /** @endcond */
};

} // namespace keel

#endif
