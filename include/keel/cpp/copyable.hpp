/** @file
 * Deciding whether a type can really be copied.
 *
 * A container claims to be copyable whatever it holds, and so does a struct that has such a member.
 * So this check looks inside containers, and at what an aggregate's members can be initialised
 * from. */
#ifndef KEEL_CPP_COPYABLE_HPP
#define KEEL_CPP_COPYABLE_HPP

#include <cstddef>
#include <keel/base.h>
#include <type_traits>
#include <utility>

/** @cond INTERNAL */
namespace keel::detail
{

template <class T, class... Outer> constexpr bool is_copyable();

struct any_member {
    template <class Member> operator Member() const;
};

/* Converts only to members that can be copied. The deleted overload is for rvalues, so that it is
 * ambiguous with a constructor that takes anything, such as a variant's, and that initialisation
 * fails too. */
template <class... Outer> struct copyable_member {
    template <class Member, std::enable_if_t<is_copyable<Member, Outer...>(), int> = 0>
    operator Member() const &;
    template <class Member, std::enable_if_t<!is_copyable<Member, Outer...>(), char> = 0>
    operator Member() && = delete;
};

#if KEEL_GNU_
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
template <class T, class Probe, size_t... I>
constexpr auto takes(std::index_sequence<I...>, int) -> decltype(T{(void(I), Probe())...}, true)
{
    return true;
}
#if KEEL_GNU_
#pragma GCC diagnostic pop
#endif

template <class T, class Probe> constexpr bool takes(...)
{
    return false;
}

/* The largest number of initialisers that an aggregate takes. It is known to take `least`, and the
 * search stays below `limit`. */
template <class T, size_t least, size_t limit> constexpr size_t bisect_members()
{
    constexpr size_t count = least * 4 < limit ? least * 2 : (least + limit) / 2;
    if constexpr (count == least)
        return least;
    else if constexpr (takes<T, any_member>(std::make_index_sequence<count>(), 0))
        return bisect_members<T, count, limit>();
    else
        return bisect_members<T, least, count>();
}

/* How many initialisers an aggregate takes, up to 512. An array member takes one for each element.
 * Too few fail as well, if a later member has no default, so this first looks for a count that
 * works. */
template <class T, size_t count = 1> constexpr size_t count_members()
{
    if constexpr (takes<T, any_member>(std::make_index_sequence<count>(), 0))
        return bisect_members<T, count, 513>();
    else if constexpr (count < 32)
        return count_members<T, count + 1>();
    else
        return 0;
}

template <class T, class = void> inline constexpr bool is_container = false;
template <class T>
inline constexpr bool is_container<T, std::void_t<typename T::value_type>> =
    !std::is_aggregate_v<T>;

/* Pairs, tuples and variants hold their template arguments. */
template <class T, class = void> inline constexpr bool is_tuple = false;
template <template <class...> class Tuple, class... Held>
inline constexpr bool
    is_tuple<Tuple<Held...>, std::void_t<decltype(std::tuple_size<Tuple<Held...>>::value)>> = true;

template <class T, class = void> inline constexpr bool is_variant = false;
template <template <class...> class Variant, class... Held>
inline constexpr bool
    is_variant<Variant<Held...>,
               std::void_t<decltype(std::declval<Variant<Held...>>().valueless_by_exception())>> =
        true;

template <class... Outer, template <class...> class Holder, class... Held>
constexpr bool holds_copyable(const Holder<Held...> *)
{
    return (is_copyable<std::remove_cv_t<Held>, Outer...>() && ...);
}

template <class T, class... Outer> constexpr bool is_copyable()
{
    if constexpr (!std::is_class_v<T> || std::is_trivially_copyable_v<T> ||
                  !std::is_copy_constructible_v<T> || (std::is_same_v<T, Outer> || ...))
        return std::is_copy_constructible_v<T>;
    else if constexpr (is_container<T>)
        return is_copyable<typename T::value_type, T, Outer...>();
    else if constexpr (is_tuple<T> || is_variant<T>)
        return holds_copyable<Outer...>(static_cast<T *>(nullptr));
    else if constexpr (std::is_aggregate_v<T>)
        return !count_members<T>() || takes<T, copyable_member<T, Outer...>>(
                                          std::make_index_sequence<count_members<T>()>(), 0);
    else
        return true;
}

} // namespace keel::detail
/** @endcond */

#endif
