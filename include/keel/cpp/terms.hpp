/** @file
 * Parameters that are terms of a view, besides `T &`, `const T &`, the optional `T *` and
 * `const T *`, and keel::entity. Each may be taken by value or by reference. */
#ifndef KEEL_CPP_TERMS_HPP
#define KEEL_CPP_TERMS_HPP

#include <keel/cpp/signature.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

template <keel_term_kind kind, keel_presence presence, class... T> struct filter : parameter {
    static constexpr unsigned traits_ =
        is_term | is_filter |
        (kind == KEEL_TERM_WITHOUT || presence == KEEL_PRESENCE_OPTIONAL ? 0U : leads);
    static constexpr misuse misuse_ = first_of(misuse_of_type<std::remove_cv_t<T>>()...);

    static void declare_(declaration &access)
    {
        keel_presence next = presence;
        ((access.term(kind, next, type_of<T>()),
          next = presence == KEEL_PRESENCE_EITHER ? KEEL_PRESENCE_OR : presence),
         ...);
    }
};

template <keel_term_kind kind, class... T>
using required = filter<kind, KEEL_PRESENCE_REQUIRED, T...>;

/* A parameter that points to one value. */
template <class T> class pointer
{
  public:
    T &operator*() const noexcept
    {
        return *value_;
    }
    T *operator->() const noexcept
    {
        return value_;
    }
    T *get() const noexcept
    {
        return value_;
    }
    explicit operator bool() const noexcept
    {
        return value_ != nullptr;
    }

  protected:
    T *value_ = nullptr;
};

template <class T> struct other_row : parameter_on<T>, pointer<const T> {
    static constexpr unsigned traits_ = is_term | by_row | leads;
    const T *const *column_ = nullptr;
    void load_(chunk_reader &reader) noexcept
    {
        column_ = reader.take<const T *const>();
    }
    void seek_(size_t row) noexcept
    {
        this->value_ = column_[row];
    }
};

/* Keel stores no bytes for an empty type, so its span points to `spare`, which is any memory of at
 * least `count` bytes. */
template <class T> span<const T> values_of(const void *values, const void *spare, size_t count)
{
    return {static_cast<const T *>(stored_size<T> ? values : spare), count};
}

} // namespace detail
/** @endcond */

/** A filter: the entity has all of these. */
template <class... T> struct with : detail::required<KEEL_TERM_WITH, T...> {
};

/** A filter: the entity has none of these. */
template <class... T> struct without : detail::required<KEEL_TERM_WITHOUT, T...> {
};

/** A filter: the entity has at least one of these. */
template <class... T> struct either : detail::filter<KEEL_TERM_WITH, KEEL_PRESENCE_EITHER, T...> {
};

/** A filter: the entity gained `T` since the system last ran. Adding a system or a cursor with this
 * filter, keel::modified or keel::changed turns tracking on. */
template <class T> struct inserted : detail::required<KEEL_TERM_INSERTED, T> {
};

/** A filter: the entity's `T` was modified since the system last ran. A `T &` counts as modifying
 * every row that it is given; keel::write_some does not. */
template <class T> struct modified : detail::required<KEEL_TERM_MODIFIED, T> {
};

/** A filter: the entity's `T` was inserted or modified since the system last ran. */
template <class T> struct changed : detail::required<KEEL_TERM_CHANGED, T> {
};

/** Also visits the entities that these types hide, as keel_disabled does. */
template <class... T>
struct including : detail::filter<KEEL_TERM_WITH, KEEL_PRESENCE_OPTIONAL, T...> {
};

/** A filter: the entity has `T`. The loop goes in the order of the rows of `T`. */
template <class T> struct ordered_by : detail::required<KEEL_TERM_ORDERED_BY, T> {
};

/** A whole chunk's `T` or `const T`, as a span; or its `const keel::entity`. A function or a view
 * with columns gets one chunk at a time, and not one row. */
template <class T> class column : public span<T>, public detail::column_provider<T, false>
{
  public:
    /** @cond INTERNAL */
    static constexpr unsigned traits_ = column::column_traits_ | detail::by_chunk;

    void load_(detail::chunk_reader &reader) noexcept
    {
        T *values = reader.take<T>();
        static_cast<span<T> &>(*this) = {values, values ? reader.chunk->count : 0};
    }
    /** @endcond */
};

/** @cond INTERNAL */
template <> class column<const entity> : public span<const entity>, public detail::parameter
{
  public:
    static constexpr unsigned traits_ = detail::is_term | detail::by_chunk;

    void load_(detail::chunk_reader &reader) noexcept
    {
        static_cast<span<const entity> &>(*this) =
            detail::entities_of(reader.chunk->entities, reader.chunk->count);
    }
};
/** @endcond */

/** Points to a `const T`, and counts as modifying only the rows for which modify() is called. */
template <class T>
class write_some : public detail::parameter_on<T>, public detail::pointer<const T>
{
  public:
    /** Flags this row as modified, and gives it for writing. */
    T &modify() const noexcept
    {
        return column_[keel_flag_(flagger_, column_, sizeof(T), row_)];
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ =
        detail::is_term | detail::by_row | detail::leads | detail::changes;
    static constexpr unsigned accesses_ = detail::has_column + detail::writes_column;

    static void declare_(detail::declaration &access,
                         keel_presence presence = KEEL_PRESENCE_REQUIRED)
    {
        access.column(KEEL_TERM_WRITE_SOME, presence, type_of<T>());
    }

    void load_(detail::chunk_reader &reader) noexcept
    {
        column_ = reader.take<T>();
        flagger_ = reader.take<keel_flagger>();
    }

    void seek_(size_t row) noexcept
    {
        row_ = row;
        this->value_ = column_ ? column_ + row : nullptr;
    }
    /** @endcond */

  private:
    T *column_ = nullptr;
    keel_flagger *flagger_ = nullptr;
    size_t row_ = 0;
};

/** Points to the `const T` of the entity's parent. An each() that also writes `T` runs by depth, so
 * it sees what it wrote for the parent. */
template <class T> struct parent : detail::other_row<T> {
    /** @cond INTERNAL */
    static constexpr unsigned accesses_ = detail::reads_parent;

    static void declare_(detail::declaration &access,
                         keel_presence presence = KEEL_PRESENCE_REQUIRED)
    {
        access.term(KEEL_TERM_PARENT, presence, type_of<T>());
    }
    /** @endcond */
};

/** Points to the `const T` of the entity's first target by the link type `Link`. */
template <class Link, class T> struct linked : detail::other_row<T> {
    /** @cond INTERNAL */
    static constexpr unsigned accesses_ = detail::reads_anywhere;

    static void declare_(detail::declaration &access,
                         keel_presence presence = KEEL_PRESENCE_REQUIRED)
    {
        access.term(KEEL_TERM_TARGET, presence, type_of<T>());
        access.term(KEEL_TERM_VIA, KEEL_PRESENCE_REQUIRED, type_of<Link, KEEL_ROLE_LINK>());
    }
    /** @endcond */
};

/** The unseen events that were sent to the entity, as a span, which is never empty. With a `Key`, a
 * component that is one integer, they are those that were sent to the entity's key. */
template <class Event, class Key = void>
class inbox : public span<const Event>, public detail::parameter_on<Event, KEEL_ROLE_EVENT>
{
  public:
    /** @cond INTERNAL */
    static constexpr bool by_key_ = !std::is_void_v<Key>;
    static constexpr unsigned traits_ =
        detail::is_term | detail::by_row | (by_key_ ? detail::leads : 0U);

    static void declare_(detail::declaration &access,
                         keel_presence presence = KEEL_PRESENCE_REQUIRED)
    {
        access.term(by_key_ ? KEEL_TERM_INBOX_KEY : KEEL_TERM_INBOX, presence, inbox::type_());
        if constexpr (by_key_)
            access.column(KEEL_TERM_READ, KEEL_PRESENCE_REQUIRED, type_of<Key>());
    }

    void load_(detail::chunk_reader &reader) noexcept
    {
        inboxes_ = reader.take<const keel_inbox_events>();
        if constexpr (by_key_)
            reader.take<const Key>();
    }

    void seek_(size_t row) noexcept
    {
        static_cast<span<const Event> &>(*this) =
            detail::values_of<Event>(inboxes_[row].events, inboxes_, inboxes_[row].count);
    }
    /** @endcond */

  private:
    const keel_inbox_events *inboxes_ = nullptr;
};

/** A keel::parent, linked, write_some, inbox or column that need not match. Where it does not, it
 * is null or empty. */
template <class Term> struct optional : Term {
    /** @cond INTERNAL */
    static constexpr unsigned traits_ = Term::traits_ & ~unsigned{detail::leads};

    static void declare_(detail::declaration &access)
    {
        Term::declare_(access, KEEL_PRESENCE_OPTIONAL);
    }
    /** @endcond */
};

} // namespace keel

#endif
