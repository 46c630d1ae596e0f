/** @file
 * Parameters that send and read events, and that read the logs of removed and deleted components.
 */
#ifndef KEEL_CPP_EVENTS_HPP
#define KEEL_CPP_EVENTS_HPP

#include <keel/cpp/lookups.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

/* A world has no read position in any log, so Keel always refuses its reads. A system has declared
 * what it reads, so its reads succeed. */
inline bool check_log(ctx_ref ref)
{
    return !ref.state || ref.fail();
}

template <class T, keel_role role, keel_use_kind kind>
struct log_reader : parameter_on<T, role>, span<const T> {
    static constexpr unsigned traits_ = is_use;
    keel_log log_ = {};

    static void declare_(declaration &access)
    {
        access.use(kind, log_reader::type_());
    }

    bool open_(ctx_ref ref)
    {
        log_ = (kind == KEEL_USE_READ ? keel_event_read
                                      : keel_storage_read_deleted)(ref.ctx, log_reader::type_());
        static_cast<span<const T> &>(*this) = values_of<T>(log_.values, log_.entities, log_.count);
        return check_log(ref);
    }
};

} // namespace detail
/** @endcond */

/** All the events of a type that the system has not seen, oldest first, as a span. */
template <class Event> struct events : detail::log_reader<Event, KEEL_ROLE_EVENT, KEEL_USE_READ> {
    /** The entity to which each event was sent. For an event that was sent to a key, `bits` is the
     * key. */
    span<const entity> addresses() const noexcept
    {
        return detail::entities_of(this->log_.entities, this->log_.count);
    }
};

/** The values of a component that were deleted since the system last ran, as a span. */
template <class T> struct deleted : detail::log_reader<T, KEEL_ROLE_COMPONENT, KEEL_USE_DELETED> {
    /** The entity that had each value. */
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

    bool open_(detail::ctx_ref ref)
    {
        const keel_log log = keel_storage_read_removed(ref.ctx, type_of<T>());
        static_cast<span &>(*this) = detail::entities_of(log.entities, log.count);
        return detail::check_log(ref);
    }
    /** @endcond */
};

/** Sends events of one type. */
template <class Event> struct emitter : detail::type_use<Event, KEEL_ROLE_EVENT> {
    /** Sends an event with no address. */
    bool emit(Event event) const
    {
        return send_key(0, std::move(event));
    }

    /** Sends an event to an entity. */
    bool send(entity to, Event event) const
    {
        return this->ref_.check(
            keel_send_(this->ref_.ctx, to, given(event).get(), given::inline_size));
    }

    /** Sends an event to an integer key, such as a cell's number. */
    bool send_key(uint64_t key, Event event) const
    {
        return this->ref_.check(
            keel_send_key_(this->ref_.ctx, key, given(event).get(), given::inline_size));
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use | detail::changes;

    static void declare_(detail::declaration &access)
    {
        access.use(KEEL_USE_EMIT, emitter::type_());
    }
    /** @endcond */

  private:
    using given = detail::passed_value<Event, KEEL_ROLE_EVENT>;
};

} // namespace keel

#endif
