/** @file
 * C++ types as Keel's types.
 *
 * Any movable struct, class or enum will do, with no declaration. How a program uses it gives its
 * role, and each type that it uses anywhere is registered before `main`, so files can be loaded.
 * An empty struct is a tag. A type that the C macros declare is that type. An exception may not
 * leave a move constructor or a destructor. */
#ifndef KEEL_CPP_TYPE_HPP
#define KEEL_CPP_TYPE_HPP

#include <keel/cpp/name.hpp>
#include <keel/cpp/saving.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

/* ---- Whether a type can be copied ----
 *
 * A container claims to be copyable whatever it holds, and so does a struct with one in it. So
 * this looks inside containers, and at what an aggregate's members can be initialised from. */

template <class T, class... Outer> constexpr bool is_copyable();

struct any_member {
    template <class Member> operator Member() const;
};

/* The second is for rvalues, so that it ties with a constructor that takes anything, as a variant's
 * does, and the initialisation fails too. */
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

/* The most initialisers that an aggregate takes, from `least`, which it does, to below `limit`. */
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

/* How many initialisers an aggregate takes, up to 512. An array takes one for each element, and too
 * few do not fit if a later member has no default. */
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

/* ---- What is known of a type while compiling ---- */

template <class T, class = void> inline constexpr bool is_complete = false;
template <class T> inline constexpr bool is_complete<T, std::void_t<decltype(sizeof(T))>> = true;

/* A tag of the C macros is an incomplete type. */
template <class T, bool = is_complete<T>> inline constexpr bool is_plain = true;
template <class T> inline constexpr bool is_plain<T, true> = std::is_trivially_copyable_v<T>;

template <class T, bool = is_complete<T>> inline constexpr size_t stored_size = 0;
template <class T>
inline constexpr size_t stored_size<T, true> = std::is_empty_v<T> &&is_plain<T> ? 0 : sizeof(T);

/* How many of the C macros' declarations name the type: 0, 1, or 2 for more. */
template <class T, class = void> inline constexpr int c_declarations = 2;
template <class T>
inline constexpr int c_declarations<T, std::void_t<decltype(keel_c_type_(keel_exactly_<T>()))>> =
    std::is_void_v<decltype(keel_c_type_(keel_exactly_<T>()))> ? 0 : 1;

template <class T, keel_role role = KEEL_ROLE_COMPONENT> constexpr misuse misuse_of_type()
{
    if constexpr (!(std::is_class_v<T> || std::is_enum_v<T> || std::is_union_v<T>) ||
                  std::is_same_v<T, entity> || std::is_same_v<T, keel_entity>)
        return misuse::not_a_class;
    else if constexpr (c_declarations<T> == 2)
        return misuse::two_declarations;
    else if constexpr (c_declarations<T> == 1)
        return is_plain<T> ? misuse::none : misuse::c_type_owns;
    else if constexpr (!is_complete<T>)
        return misuse::incomplete;
    else if constexpr (!std::is_move_constructible_v<T> || !std::is_destructible_v<T>)
        return misuse::not_movable;
    else
        return is_plain<T> || (role != KEEL_ROLE_LINK && role != KEEL_ROLE_REDUCTION)
                   ? misuse::none
                   : misuse::owns_memory;
}

/* ---- Registering ---- */

template <class T> void construct_hook(void *, void *value) noexcept
{
    ::new (value) T();
}

template <class T> void move_hook(void *, void *to, void *from) noexcept
{
    ::new (to) T(std::move(*static_cast<T *>(from)));
}

template <class T> void destroy_hook(void *, void *value) noexcept
{
    static_cast<T *>(value)->~T();
}

template <class T> keel_status copy_hook(void *, void *copy, const void *value) noexcept
{
    KEEL_TRY_
    {
        ::new (copy) T(*static_cast<const T *>(value));
        return KEEL_OK;
    }
    KEEL_CATCH_
    {
        return fail_hook();
    }
}

inline const keel_type *adopt(const keel_type &ours, const keel_type *theirs, bool plain)
{
    theirs = keel_type_register(theirs);
    if (!theirs || (plain && theirs->size == ours.size && theirs->align >= ours.align))
        return theirs;
    keel_error_set(KEEL_ERROR_TYPE,
                   "'%s' cannot be the same as '%s': it must be trivially copyable, and have that "
                   "type's size and no more than its alignment",
                   ours.name, theirs->name);
    return nullptr;
}

/* `by_fields` has the hooks that work from the description, of which the type gets those it needs.
 */
KEEL_COLD_ inline const keel_type *register_described(keel_type type, keel_hooks_desc hooks,
                                                      const shape &form,
                                                      const keel_hooks_desc &by_fields)
{
    arena memory;
    listener said;
    if (form.describe)
        form.describe(said);
    if (said.same_as)
        return adopt(type, said.same_as, !hooks.move);
    type.name = said.name ? said.name : type.name;
    type.flags = said.flags;
    type.role = said.is_link ? KEEL_ROLE_LINK : type.role;
    type.schema = schema_of(form, memory);
    hooks.user = said.hooks.user;
    hooks.combine = said.hooks.combine;
    hooks.save = said.hooks.save;
    hooks.load = said.hooks.load;
    hooks.visit_entities = said.hooks.visit_entities;
    survey all;
    all.add(form, memory);
    if (!hooks.save && hooks.move && (type.schema || all.sequences)) {
        hooks.save = all.unlisted ? refuse_to_save : by_fields.save;
        hooks.load = by_fields.load;
    }
    if (!hooks.visit_entities && all.sequences && all.entities)
        hooks.visit_entities = by_fields.visit_entities;
    if (hooks.visit_entities)
        type.flags |= KEEL_TYPE_HOLDS_ENTITIES;
    type.hooks = &hooks;
    return keel_type_register(&type);
}

template <class T> constexpr bool needs_constructing()
{
    if constexpr (stored_size<T> == 0)
        return false;
    else
        return std::is_default_constructible_v<T> &&
               !(is_plain<T> && std::is_trivially_default_constructible_v<T>);
}

/* The C macros know nothing of member initialisers, so their type gains its constructor here. */
inline const keel_type *register_declared(const keel_type *declared, const keel_hooks_desc &hooks)
{
    if (!hooks.construct || !declared || declared->hooks)
        return keel_type_register(declared);
    keel_type type = *declared;
    type.hooks = &hooks;
    return keel_type_register(&type);
}

template <class T> KEEL_COLD_ const keel_type *register_type(keel_role role)
{
    keel_hooks_desc hooks = {};
    hooks.struct_size = sizeof hooks;
    if constexpr (needs_constructing<T>())
        hooks.construct = construct_hook<T>;
    if constexpr (c_declarations<T> == 1) {
        return register_declared(keel_c_type_(keel_exactly_<T>()), hooks);
    } else {
        if constexpr (!is_plain<T>) {
            hooks.move = move_hook<T>;
            hooks.destroy = destroy_hook<T>;
            if constexpr (is_copyable<T>())
                hooks.copy = copy_hook<T>;
        }
        keel_type type = {};
        type.struct_size = sizeof type;
        type.role = role;
        type.name = name_of<T>();
        type.size = stored_size<T>;
        type.align = stored_size<T> ? alignof(T) : 1;
        type.scalar = keel_scalar_of_<T>();
        type.hooks = &hooks;
        if constexpr (is_described<T> || has_c_schema<T>) {
            keel_hooks_desc by_fields = {};
            if constexpr (!is_plain<T>) {
                by_fields.save = save_hook<T>;
                by_fields.visit_entities = visit_hook<T>;
                if constexpr (std::is_default_constructible_v<T>)
                    by_fields.load = load_hook<T>;
            }
            return register_described(type, hooks, shape_of<T>, by_fields);
        } else {
            return keel_type_register(&type);
        }
    }
}

/* The type, in whichever role it has been registered. */
template <class T> KEEL_PER_LIBRARY_ inline std::atomic<const keel_type *> in_any_role{nullptr};

template <class T, keel_role role> KEEL_PER_LIBRARY_ const keel_type *registered()
{
    static const keel_type *const type = [] {
        const keel_type *added = register_type<T>(role);
        if (added)
            in_any_role<T> = added;
        return added;
    }();
    return type;
}

/* Set before `main`, in no stated order, so it is null for the static initialisers before it. */
template <class T, keel_role role>
KEEL_PER_LIBRARY_ inline const keel_type *const at_start = registered<T, role>();

/* Where `known` is the same C++ type, a refusal can only be for its role. */
KEEL_COLD_ inline void refuse_type(const keel_type *known, keel_role wanted)
{
    const auto word = [](keel_role role) {
        return role == KEEL_ROLE_UNIQUE      ? "a unique"
               : role == KEEL_ROLE_EVENT     ? "an event"
               : role == KEEL_ROLE_REDUCTION ? "a reduction"
               : role == KEEL_ROLE_LINK      ? "a link"
                                             : "a component";
    };
    if (known)
        keel_error_set(KEEL_ERROR_TYPE,
                       "the program uses '%s' as %s and as %s: give each role a type of its own, "
                       "and name the role in keel::type_of<T, role>()",
                       known->name, word(known->role), word(wanted));
    fail();
}

/* A type that was refused is tried again, so that each use gets the reason. */
template <class T, keel_role role> KEEL_COLD_ const keel_type *find_type()
{
    const keel_type *type = registered<T, role>();
    if (!type && !(type = register_type<T>(role)))
        refuse_type(in_any_role<T>, role);
    return type;
}

} // namespace detail
/** @endcond */

/** The registered type of `T`, for the C API. `role` counts unless the type declares its own.
 * Without exceptions it is null if Keel refuses the type. Any thread. */
template <class T, keel_role role = KEEL_ROLE_COMPONENT> const keel_type *type_of()
{
    using type = std::remove_cv_t<T>;
    if constexpr (constexpr auto found = detail::misuse_of_type<type, role>();
                  found != detail::misuse::none) {
        detail::refuse<found, type>();
        return nullptr;
    } else {
        const keel_type *known = detail::at_start<type, role>;
        return KEEL_LIKELY_(known) ? known : detail::find_type<type, role>();
    }
}

/** @cond INTERNAL */
namespace detail
{

/* For calls that suit several roles, and so do not give the type one unless it has none. */
template <class T> const keel_type *type_in_its_role()
{
    using type = std::remove_cv_t<T>;
    if constexpr (misuse_of_type<type>() != misuse::none) {
        return type_of<type>();
    } else {
        const keel_type *known = in_any_role<type>;
        return known ? known : find_type<type, KEEL_ROLE_COMPONENT>();
    }
}

/* An argument on its way into a world. Keel moves from a value, so one that the caller still needs
 * is copied first, unless its bytes are all there is to it. */
template <class Argument, keel_role role = KEEL_ROLE_COMPONENT> class given
{
    using type = std::remove_cv_t<std::remove_reference_t<Argument>>;
    static constexpr bool copies = !is_plain<type> && !std::is_same_v<Argument, type>;

    static constexpr misuse find_misuse()
    {
        if constexpr (misuse_of_type<type, role>() != misuse::none)
            return misuse_of_type<type, role>();
        else if constexpr (copies)
            return is_copyable<type>() ? misuse::none : misuse::not_copyable;
        else
            return misuse::none;
    }

  public:
    /* What the inline paths of events and commands copy; 0 leaves the call to the library. */
    static constexpr size_t inline_size = is_plain<type> ? stored_size<type> : 0;

    /* Whether Keel calls a move constructor on the argument itself. */
    static constexpr bool is_moved_from =
        !is_plain<type> && !copies && find_misuse() == misuse::none;

    explicit given(const type &argument) : value_(argument)
    {
    }

    keel_value get() const
    {
        if constexpr (find_misuse() != misuse::none) {
            refuse<find_misuse(), type>();
            return {};
        } else {
            return {type_of<type, role>(),
                    stored_size<type> ? __builtin_addressof(value_) : nullptr};
        }
    }

  private:
    std::conditional_t<copies && find_misuse() == misuse::none, type, const type &> value_;
};

/* The default of a type, which for a tag of the C macros is the only way to name a value. */
template <class T, keel_role role = KEEL_ROLE_COMPONENT> keel_value default_of()
{
    if constexpr (misuse_of_type<T, role>() == misuse::none && stored_size<T> != 0)
        if constexpr (!std::is_default_constructible_v<T>)
            refuse<misuse::no_default, T>();
    return {type_of<T, role>(), nullptr};
}

} // namespace detail
/** @endcond */
} // namespace keel

#endif
