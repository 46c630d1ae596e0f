/** @file
 * Registering C++ types with Keel.
 *
 * Any movable struct, class or enum can be used, with no declaration. The way that a program uses a
 * type gives its role. Every type that the program uses anywhere is registered before `main`, so
 * that files can be loaded. An empty struct is a tag. A type that the C macros declare is the same
 * type in C++. An exception may not leave a move constructor or a destructor. */
#ifndef KEEL_CPP_TYPE_HPP
#define KEEL_CPP_TYPE_HPP

#include <keel/cpp/copyable.hpp>
#include <keel/cpp/name.hpp>
#include <keel/cpp/saving.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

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

inline const keel_type *register_same_as(const keel_type &ours, const keel_type *theirs, bool plain)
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

/* Registers a type that has a description. `by_fields` has the hooks that work from that
 * description, and the type gets those of them that it needs. */
KEEL_COLD_ inline const keel_type *register_described(keel_type type, keel_hooks_desc hooks,
                                                      const type_layout &layout,
                                                      const keel_hooks_desc &by_fields)
{
    arena memory;
    description_sink described;
    if (layout.describe)
        layout.describe(described);
    if (described.same_as)
        return register_same_as(type, described.same_as, !hooks.move);
    type.name = described.name ? described.name : type.name;
    type.flags = described.flags;
    type.role = described.is_link ? KEEL_ROLE_LINK : type.role;
    type.schema = schema_of(layout, memory);
    hooks.user = described.hooks.user;
    hooks.combine = described.hooks.combine;
    hooks.save = described.hooks.save;
    hooks.load = described.hooks.load;
    hooks.visit_entities = described.hooks.visit_entities;
    type_contents all;
    all.add(layout, memory);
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
            return register_described(type, hooks, layout_of<T>, by_fields);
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

/* Reports a refused type. `known` is the same C++ type in another role, or null. If it exists, the
 * role is the only possible reason. */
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
        keel_error_set(KEEL_ERROR_TYPE, "the program uses '%s' as %s and as %s: %s", known->name,
                       word(known->role), word(wanted),
                       known->role == KEEL_ROLE_LINK || wanted == KEEL_ROLE_LINK
                           ? "to use a link type in a view, call link() in its keel_describe"
                           : "give each role a type of its own, and name the role in "
                             "keel::type_of<T, role>()");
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

/* For calls that work with several roles. It returns the type in the role that it already has, and
 * otherwise as a component. */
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

/* An argument that is being passed into a world. Keel moves from the value that it is given, so an
 * lvalue is copied first, unless it is trivially copyable. */
template <class Argument, keel_role role = KEEL_ROLE_COMPONENT> class passed_value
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

    explicit passed_value(const type &argument) : value_(argument)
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
