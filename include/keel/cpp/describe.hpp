/** @file
 * Describing a type to Keel: its name, flags, fields and labels.
 *
 *     struct Cart { Vec3 at; Gait gait; std::string driver; };
 *     KEEL_DESCRIBE(Cart, at, gait, driver);
 *
 * The macro defines a function, which a program can also write itself, in the type's namespace or
 * in `keel`, and before the type is used:
 *
 *     inline void keel_describe(keel::description<Cart> &type)
 *     {
 *         type.name("Wagon").field("at", &Cart::at).flags(KEEL_TYPE_PARTIAL);
 *     }
 *
 * Keel calls it many times and on any thread, so it must do nothing else. */
#ifndef KEEL_CPP_DESCRIBE_HPP
#define KEEL_CPP_DESCRIBE_HPP

#include <keel/cpp/entity.hpp>
#include <keel/cpp/error.hpp>
#include <keel/cpp/misuse.hpp>
#include <keel/storage.h>

namespace keel
{

template <class T> class description;

/** @cond INTERNAL */
namespace detail
{

struct type_layout;

/* Receives a description. `value` is null when only the name, flags and hooks are wanted. */
struct description_sink {
    void *value = nullptr;
    void (*on_field)(description_sink &, const char *name, void *member,
                     const type_layout &layout) = nullptr;
    void (*on_label)(description_sink &, const char *name, int64_t number) = nullptr;
    void *user = nullptr;
    const char *name = nullptr;
    unsigned flags = 0;
    bool is_link = false;
    const keel_type *same_as = nullptr;
    keel_hooks_desc hooks = {};
};

/* What the code that lists, saves and loads fields knows of a type. */
struct type_layout {
    keel_scalar scalar;
    size_t size, align;
    void (*describe)(description_sink &); /* Of a struct or an enum that C++ describes, */
    const keel_schema *schema;            /* or that the C macros do. */
    const type_layout *element;           /* Of an array or a sequence. */
    span<char> (*items)(void *);          /* Of a sequence: its first byte, and its count. */
    void (*resize)(void *, size_t);
};

template <class T, class = void> inline constexpr bool is_described = false;
template <class T>
inline constexpr bool
    is_described<T, std::void_t<decltype(keel_describe(std::declval<description<T> &>()))>> = true;

template <class T, class = void> inline constexpr bool has_c_schema = false;
template <class T>
inline constexpr bool has_c_schema<T, std::void_t<decltype(keel_c_schema_(keel_exactly_<T>()))>> =
    true;

template <class T, class = void> inline constexpr bool is_sequence = false;
template <class T>
inline constexpr bool is_sequence<T, std::void_t<decltype(*std::declval<T &>().data()),
                                                 decltype(std::declval<T &>().resize(0))>> = true;

template <class T, class = void> struct array_of {
    using element = std::remove_extent_t<T>;
    static constexpr bool value = std::is_array_v<T>;
};
template <class T>
struct array_of<T, std::void_t<decltype(std::tuple_size<T>::value), typename T::value_type>> {
    using element = typename T::value_type;
    static constexpr bool value = sizeof(T) == std::tuple_size<T>::value * sizeof(element);
};

template <class T> constexpr bool can_be_field()
{
    if constexpr (std::is_const_v<T> || keel_scalar_of_<T>() != KEEL_SCALAR_NONE ||
                  is_described<T> || has_c_schema<T>)
        return !std::is_const_v<T>;
    else if constexpr (array_of<T>::value)
        return can_be_field<typename array_of<T>::element>();
    else if constexpr (is_sequence<T>)
        return std::is_default_constructible_v<typename T::value_type> &&
               can_be_field<typename T::value_type>();
    else
        return false;
}

template <class T> void describe(description_sink &to)
{
    description<T> type(to);
    keel_describe(type);
}

template <class T> constexpr type_layout make_layout();
template <class T> KEEL_PER_LIBRARY_ inline constexpr type_layout layout_of = make_layout<T>();

template <class T> constexpr type_layout make_layout()
{
    type_layout layout = {
        keel_scalar_of_<T>(), sizeof(T), alignof(T), nullptr, nullptr, nullptr, nullptr, nullptr};
    if constexpr (is_described<T>) {
        layout.describe = describe<T>;
    } else if constexpr (has_c_schema<T>) {
        layout.schema = keel_c_schema_(keel_exactly_<T>());
    } else if constexpr (array_of<T>::value) {
        layout.element = &layout_of<typename array_of<T>::element>;
    } else if constexpr (is_sequence<T>) {
        layout.element = &layout_of<typename T::value_type>;
        layout.items = [](void *value) {
            T &sequence = *static_cast<T *>(value);
            return span<char>(reinterpret_cast<char *>(sequence.data()), sequence.size());
        };
        layout.resize = [](void *value, size_t count) { static_cast<T *>(value)->resize(count); };
    }
    return layout;
}

} // namespace detail
/** @endcond */

/** What `keel_describe` is given. Each call returns the description, so they chain. */
template <class T> class description
{
  public:
    /** Chooses the name, which is otherwise the qualified C++ name. The text must last. */
    description &name(const char *text) noexcept
    {
        to_.name = text;
        return *this;
    }

    /** Adds keel_type_flag bits, such as KEEL_TYPE_LOCAL. */
    description &flags(unsigned bits) noexcept
    {
        to_.flags |= bits;
        return *this;
    }

    /** Makes the type a link type, with any `KEEL_LINK_` bits. */
    description &link(unsigned bits = 0) noexcept
    {
        to_.is_link = true;
        return flags(bits);
    }

    /** Lists a member: a number, an enum, an entity or a described struct; or an array,
     * std::array, std::vector or std::string of any of these. */
    template <class Member, class Owner> description &field(const char *text, Member Owner::*member)
    {
        if constexpr (!detail::can_be_field<Member>())
            detail::refuse<detail::misuse::bad_field, Member>();
        else if (to_.on_field)
            to_.on_field(to_, text, __builtin_addressof(static_cast<T *>(to_.value)->*member),
                         detail::layout_of<Member>);
        return *this;
    }

    /** Gives a value of an enum its label. The text must last. */
    description &label(const char *text, const T &value)
    {
        if (to_.on_label)
            to_.on_label(to_, text, static_cast<int64_t>(value));
        return *this;
    }

    /** Takes `save`, `load`, `visit_entities`, `combine` and `user` from hooks written as in C, for
     * data that fields cannot describe. No exception may leave them. */
    description &hooks(const keel_hooks_desc &own) noexcept
    {
        to_.hooks = own;
        return *this;
    }

    /** Makes the type stand for one of the same size that C declares, such as a typedef of `float`.
     * It must be trivially copyable, and the rest of its description is ignored. */
    description &same_as(const keel_type *type) noexcept
    {
        to_.same_as = type;
        return *this;
    }

    /** @cond INTERNAL */
    explicit description(detail::description_sink &to) noexcept : to_(to)
    {
    }
    /** @endcond */

  private:
    detail::description_sink &to_;
};

} // namespace keel

/** `KEEL_DESCRIBE(Cart, at, gait, driver);` lists up to 64 members of a struct as its fields, under
 * their own names. It goes in the struct's namespace. */
#define KEEL_DESCRIBE(Type, ...)                                                    \
    [[maybe_unused]] inline void keel_describe(keel::description<Type> &keel_type_) \
    {                                                                               \
        keel_type_ KEEL_MAP_(KEEL_DESCRIBE_FIELD_, Type, __VA_ARGS__);              \
    }                                                                               \
    static_assert(true)

/** @cond INTERNAL */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define KEEL_DESCRIBE_FIELD_(Type, member) .field(#member, &Type::member)
/** @endcond */

#endif
