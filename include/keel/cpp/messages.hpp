/** @file
 * Parameters by which systems tell each other things: events, logs of removals, and commands. */
#ifndef KEEL_CPP_MESSAGES_HPP
#define KEEL_CPP_MESSAGES_HPP

#include <keel/cpp/lookups.hpp>
#include <keel/disable.h>
#include <keel/prefab.h>
#include <keel/timer.h>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

/* A world has no place in any log, so Keel refuses it. A system declared what it reads. */
inline bool check_log(port way)
{
    return !way.state || way.fail();
}

template <class T, keel_role role, keel_use_kind kind>
struct log_reader : parameter_on<T, role>, span<const T> {
    static constexpr unsigned traits_ = is_use;
    keel_log log_ = {};

    static void declare_(declaration &access)
    {
        access.use(kind, log_reader::type_());
    }

    bool open_(port way)
    {
        log_ = (kind == KEEL_USE_READ ? keel_event_read
                                      : keel_storage_read_deleted)(way.ctx, log_reader::type_());
        static_cast<span<const T> &>(*this) = values_of<T>(log_.values, log_.entities, log_.count);
        return check_log(way);
    }
};

template <class Event>
keel_timer post(port way, entity to, double delay, double period, keel_phase phase, bool passive,
                const Event &event)
{
    keel_timer timer = {};
    if constexpr (allowed<unless_plain<Event>, Event>()) {
        const keel_value value = given<const Event &, KEEL_ROLE_EVENT>(event).get();
        const keel_timer_desc desc = {sizeof desc, value,  to,    delay,
                                      nullptr,     period, phase, passive};
        timer = period >= 0 && period <= 0 && phase == KEEL_PHASE_NORMAL && !passive
                    ? keel_timer_post(way.ctx, to, delay, value)
                    : keel_timer_schedule(way.ctx, &desc);
        if (!timer.bits[0])
            way.fail();
    }
    return timer;
}

using values = std::initializer_list<keel_value>;

inline keel_prefab_desc prefab_desc(entity prefab, entity parent, const char *name, values own)
{
    return {sizeof(keel_prefab_desc), prefab, parent, name, own.begin(), own.size(), nullptr, 0};
}

inline entity copy_prefab(port way, keel_entity (*copy)(keel_ctx *, const keel_prefab_desc *),
                          const keel_prefab_desc &desc)
{
    const catcher copies;
    return way.made(copy(way.ctx, &desc));
}

inline entity spawn(port way, keel_entity (*make)(keel_ctx *, const keel_value *, size_t),
                    values own)
{
    return way.made(make(way.ctx, own.begin(), own.size()));
}

} // namespace detail
/** @endcond */

/** All the events of a type that the system has not seen, oldest first, as a span. */
template <class Event> struct events : detail::log_reader<Event, KEEL_ROLE_EVENT, KEEL_USE_READ> {
    /** Where each was sent. A key is in the `bits`. */
    span<const entity> addresses() const noexcept
    {
        return detail::entities_of(this->log_.entities, this->log_.count);
    }
};

/** The values of a component that were deleted since the system last ran, as a span. */
template <class T> struct deleted : detail::log_reader<T, KEEL_ROLE_COMPONENT, KEEL_USE_DELETED> {
    /** Whose each was. */
    span<const entity> entities() const noexcept
    {
        return detail::entities_of(this->log_.entities, this->log_.count);
    }
};

/** The entities that lost a component since the system last ran, as a span. */
template <class T> struct removed : detail::parameter_on<T>, span<const entity> {
    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use;

    static void declare_(detail::declaration &access)
    {
        access.use(KEEL_USE_REMOVED, type_of<T>());
    }

    bool open_(detail::port way)
    {
        const keel_log log = keel_storage_read_removed(way.ctx, type_of<T>());
        static_cast<span &>(*this) = detail::entities_of(log.entities, log.count);
        return detail::check_log(way);
    }
    /** @endcond */
};

/** Sends events of one type. */
template <class Event> struct emitter : detail::use_of<Event, KEEL_ROLE_EVENT> {
    /** Sends one to nobody in particular. */
    bool emit(Event event) const
    {
        return send_key(0, std::move(event));
    }

    /** Sends one to an entity. */
    bool send(entity to, Event event) const
    {
        return this->way_.check(
            keel_send_(this->way_.ctx, to, given(event).get(), given::inline_size));
    }

    /** Sends one to an integer key, such as a cell's number. */
    bool send_key(uint64_t key, Event event) const
    {
        return this->way_.check(
            keel_send_key_(this->way_.ctx, key, given(event).get(), given::inline_size));
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use | detail::changes;

    static void declare_(detail::declaration &access)
    {
        access.use(KEEL_USE_EMIT, emitter::type_());
    }
    /** @endcond */

  private:
    using given = detail::given<Event, KEEL_ROLE_EVENT>;
};

/** Queues changes for the next flush. Each does what the keel::context function of its name does,
 * and is skipped if its entity has died by then. */
struct commands : detail::parameter, detail::holds_port {
    /** Returns a pending handle, which works in this slice's later commands and events. */
    template <class... Values> entity spawn(Values &&...values) const
    {
        return detail::spawn(way_, keel_command_spawn, {detail::given<Values>(values).get()...});
    }

    /** Returns a pending handle for the copy's root. */
    template <class... Values> entity instantiate(entity prefab, Values &&...values) const
    {
        return detail::copy_prefab(
            way_, keel_command_instantiate,
            detail::prefab_desc(prefab, {}, nullptr, {detail::given<Values>(values).get()...}));
    }

    /** @name Entities
     * @{ */

    /** See keel::context. */
    bool despawn(entity of) const
    {
        return way_.check(keel_command_despawn(way_.ctx, of));
    }
    bool despawn_tree(entity root) const
    {
        return way_.check(keel_command_despawn_tree(way_.ctx, root));
    }
    bool attach(entity child, entity to) const
    {
        return way_.check(keel_command_attach(way_.ctx, child, to));
    }
    bool set_name(entity of, const char *name) const
    {
        return way_.check(keel_command_set_name(way_.ctx, of, name));
    }
    bool disable(entity of) const
    {
        return way_.check(keel_command_disable(way_.ctx, of));
    }
    bool disable_tree(entity root) const
    {
        return way_.check(keel_command_disable_tree(way_.ctx, root));
    }
    bool enable(entity of) const
    {
        return way_.check(keel_command_enable(way_.ctx, of));
    }
    /** @} */

    /** Inserts or overwrites a component. */
    template <class Value> bool set(entity of, Value &&value) const
    {
        using given = detail::given<Value>;
        if constexpr (detail::is_plain<std::decay_t<Value>>)
            return way_.check(
                keel_command_set_(way_.ctx, of, given(value).get(), given::inline_size));
        else
            return way_.check(keel_command_set(way_.ctx, of, given(value).get()));
    }

    /** The same for `set<T>(entity, lvalue)`. */
    template <class T> bool set(entity of, const typename detail::identity<T>::type &value) const
    {
        return set(of, value);
    }

    /** The same with the type's default. */
    template <class T> bool set(entity of) const
    {
        return way_.check(keel_command_set_(way_.ctx, of, detail::default_of<T>(), 0));
    }

    /** Destroys a component, if it is there by then. */
    template <class T> bool remove(entity of) const
    {
        return way_.check(keel_command_delete_(way_.ctx, of, type_of<T>()));
    }

    /** Links two entities. */
    template <class Link> bool link(entity source, entity target, const Link &value) const
    {
        return way_.check(keel_command_set_link(way_.ctx, source, target,
                                                detail::given<Link, KEEL_ROLE_LINK>(value).get()));
    }

    /** The same with the type's default. */
    template <class Link> bool link(entity source, entity target) const
    {
        return way_.check(keel_command_set_link(way_.ctx, source, target,
                                                detail::default_of<Link, KEEL_ROLE_LINK>()));
    }

    /** Deletes their link, if it is there by then. */
    template <class Link> bool unlink(entity source, entity target) const
    {
        return way_.check(
            keel_command_delete_link(way_.ctx, source, target, type_of<Link, KEEL_ROLE_LINK>()));
    }

    /** Posts a timer. Its handle is final at once. */
    template <class Event>
    keel_timer post(entity to, double delay, const Event &event, double period = 0,
                    keel_phase phase = KEEL_PHASE_NORMAL, bool passive = false) const
    {
        return detail::post(way_, to, delay, period, phase, passive, event);
    }

    /** Cancels a timer. */
    bool cancel(keel_timer timer) const
    {
        return way_.check(keel_timer_cancel(way_.ctx, timer));
    }

    /** @cond INTERNAL */
    using holds_port::open_;
    static constexpr unsigned traits_ = detail::is_use | detail::changes;
    static void declare_(detail::declaration &access) noexcept
    {
        access.commands = true;
    }
    /** @endcond */
};

} // namespace keel

#endif
