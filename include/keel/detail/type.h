/* What the macros of type.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_TYPE_H
#define KEEL_DETAIL_TYPE_H

#include <keel/type.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define KEEL_TYPE_ITEM_(unused, Type) KEEL_TYPE(Type),
#define KEEL_VALUE_0_(Type) KEEL_MAKE_(keel_value, KEEL_TYPE(Type), KEEL_NULL_)
#define KEEL_VALUE_1_(Type, ...) \
    KEEL_MAKE_(keel_value, KEEL_TYPE(Type), KEEL_TEMPORARY_(Type, __VA_ARGS__))

#define KEEL_DECLARE_NOW_(role, flags, formula, hooks, schema, Type, count, ...)             \
    KEEL_CHECK_BYTES_(Type, hooks)                                                           \
    static const keel_field keel_fields_of_##Type[] = {                                      \
        __VA_ARGS__{KEEL_NULL_, KEEL_SCALAR_NONE, 0, 0}};                                    \
    KEEL_DEFINE_WITH_SCHEMA_(Type, #Type, role, sizeof(Type), KEEL_ALIGNOF_(Type), flags,    \
                             KEEL_TYPE_SCALAR_(Type), keel_fields_of_##Type, count, formula, \
                             schema, hooks)

#define KEEL_DEFINE_TYPE_(...) KEEL_DEFINE_WITH_SCHEMA_(__VA_ARGS__, KEEL_NULL_, KEEL_NULL_)
#define KEEL_DEFINE_WITH_SCHEMA_(Type, name, role, ...)                                    \
    static keel_type keel_type_of_##Type = {sizeof(keel_type), KEEL_FIRST_ID_, role, name, \
                                            __VA_ARGS__};                                  \
    KEEL_ANNOUNCE_TYPE_(Type)                                                              \
    KEEL_AT_START_(keel_register_type_##Type)                                              \
    {                                                                                      \
        keel_type_start_(&keel_type_of_##Type);                                            \
    }                                                                                      \
    KEEL_SEMICOLON_

/* The id is only a shortcut. Until it is set, or if the type is refused, each use registers again
 * and so gets the error. No macro can flatten a schema, so those fields come from the registry. */
KEEL_UNUSED_ static inline void keel_type_start_(keel_type *type)
{
    const keel_type *registered = keel_type_register(type);
    type->id = registered ? registered->id : 0;
    if (registered && registered->schema) {
        type->fields = registered->fields;
        type->field_count = registered->field_count;
    }
}

#ifdef __cplusplus
/* clang-format off */
extern "C++" {
template <class T> constexpr keel_scalar keel_scalar_of_()
{
    if constexpr (std::is_enum_v<T>)
        return keel_scalar_of_<std::underlying_type_t<T>>();
    else
        return std::is_same_v<T, bool> ? KEEL_SCALAR_BOOL
             : std::is_same_v<T, char> ? KEEL_SCALAR_CHAR
             : std::is_same_v<T, float> ? KEEL_SCALAR_F32
             : std::is_same_v<T, double> ? KEEL_SCALAR_F64
             : std::is_same_v<T, keel_entity> ? KEEL_SCALAR_ENTITY
             : std::is_integral_v<T> && sizeof(T) <= 8
                 ? static_cast<keel_scalar>((std::is_signed_v<T> ? 0x30 : 0x40) | sizeof(T) % 16)
             : KEEL_SCALAR_NONE;
}

/* What KEEL_SCHEMA_IF_ANY_ finds for a type that has no schema. */
constexpr const keel_schema *keel_schema_for_(const void *, keel_entity)
{
    return nullptr;
}

template <class T> constexpr bool keel_moves_as_bytes_(keel_exactly_<T>)
{
    return std::is_trivially_copyable_v<T>;
}
}
#define KEEL_MOVES_AS_BYTES_(Type) \
    extern "C++" { \
    KEEL_UNUSED_ static constexpr bool keel_moves_as_bytes_(keel_exactly_<Type>) { return true; } \
    }
/* The deprecated name is the program's own word, so GCC warns even where this header is installed
 * as a system one. Turning on -Wsystem-headers instead would last to the end of the file. */
#define KEEL_CHECK_BYTES_(Type, hooks) \
    extern "C++" { \
    template <bool keel_is_safe_> struct keel_bytes_of_##Type { using Type = int; }; \
    template <> struct keel_bytes_of_##Type<false> { \
        using Type [[deprecated("this type is not trivially copyable, and the C macros move " \
            "values by their bytes and call no constructor or destructor: use <keel/keel.hpp>, " \
            "or if that is meant, write KEEL_MOVES_AS_BYTES(Type); before its declaration")]] = int; \
    }; \
    } \
    static_assert(sizeof(keel_bytes_of_##Type<keel_moves_as_bytes_(keel_exactly_<Type>{}) || \
                                              !std::is_null_pointer_v<decltype(hooks)>>::Type));
/* clang-format on */
#else
#define KEEL_MOVES_AS_BYTES_(Type)
#define KEEL_CHECK_BYTES_(Type, hooks)
#endif
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
