/* How the macros of type.h turn members and labels into tables. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_MEMBERS_H
#define KEEL_DETAIL_MEMBERS_H

#include <keel/detail/macros.h>

/* GCC then reports a bad member without a note for each of these macros on the way to it. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC system_header
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression,misc-redundant-expression) */

/* KEEL_PASTE_, but in this header, for the reason above. */
#define KEEL_JOIN_(a, b) KEEL_JOIN_NOW_(a, b)
#define KEEL_JOIN_NOW_(a, b) a##b

#define KEEL_DECLARE_(role, flags, formula, hooks, ...) \
    KEEL_JOIN_(KEEL_DECLARE_, KEEL_ANY_(__VA_ARGS__))(role, flags, formula, hooks, __VA_ARGS__)
#define KEEL_DECLARE_0_(role, flags, formula, hooks, Type) \
    KEEL_ALLOW_NO_SCHEMA_(Type) \
    KEEL_DECLARE_NOW_(role, flags, formula, hooks, KEEL_SCHEMA_IF_ANY_(Type), Type, 0, )
#define KEEL_DECLARE_1_(role, flags, formula, hooks, Type, ...) \
    KEEL_STRUCT_(Type, __VA_ARGS__) \
    KEEL_DECLARE_NOW_(role, flags, formula, hooks, KEEL_SCHEMA_IF_NEEDED_(Type, __VA_ARGS__), \
        Type, KEEL_COUNT_(~, __VA_ARGS__), KEEL_EACH_MEMBER_(KEEL_FIELD_, Type, __VA_ARGS__))

/* For each item after `Type`: f##0_(Type, n, item), or f##1_(Type, n, prefix, item) if it is
 * written `(prefix)item`. Each has a number `n` of its own. */
#define KEEL_EACH_MEMBER_(f, Type, ...) \
    KEEL_JOIN_(KEEL_EACH_, KEEL_COUNT_(~, __VA_ARGS__))(KEEL_BY_PREFIX_, f, Type, __VA_ARGS__)
#define KEEL_BY_PREFIX_(f, Type, n, item) \
    KEEL_JOIN_(KEEL_WITH_PREFIX_, KEEL_SECOND_(KEEL_IF_PREFIX_ item, 0_, ~))(f, Type, n, item)
#define KEEL_IF_PREFIX_(prefix) ~, 1_,
#define KEEL_SECOND_(...) KEEL_SECOND_NOW_(__VA_ARGS__)
#define KEEL_SECOND_NOW_(first, second, ...) second
#define KEEL_WITH_PREFIX_0_(f, Type, n, item) f##0_(Type, n, item)
#define KEEL_WITH_PREFIX_1_(f, Type, n, item) KEEL_APPLY_(f##1_, Type, n, KEEL_SPLIT_ item)
#define KEEL_SPLIT_(prefix) prefix,
#define KEEL_APPLY_(f, ...) f(__VA_ARGS__)

#define KEEL_STRUCT_(Type, ...) \
    KEEL_EACH_MEMBER_(KEEL_CHECK_MEMBER_, Type, __VA_ARGS__) \
    KEEL_UNUSED_ static const keel_member keel_members_of_##Type[] = { \
        KEEL_EACH_MEMBER_(KEEL_MEMBER_ROW_, Type, __VA_ARGS__)}; \
    KEEL_DEFINE_SCHEMA_(Type, keel_members_of_##Type, KEEL_COUNT_(~, __VA_ARGS__), KEEL_NULL_, 0)

#define KEEL_ENUM_(Type, ...) \
    KEEL_STATIC_ASSERT_(KEEL_IS_INTEGER_(KEEL_TYPE_SCALAR_(Type)), \
                        #Type " cannot have labels: make it an enum, or a typedef of an integer"); \
    KEEL_UNUSED_ static const keel_enum_label keel_labels_of_##Type[] = { \
        KEEL_EACH_MEMBER_(KEEL_LABEL_, Type, __VA_ARGS__)}; \
    KEEL_DEFINE_SCHEMA_(Type, KEEL_NULL_, 0, keel_labels_of_##Type, KEEL_COUNT_(~, __VA_ARGS__))
#define KEEL_LABEL_0_(Type, n, constant) \
    KEEL_LABEL_1_(Type, n, KEEL_UNQUALIFIED_(#constant), constant)
#define KEEL_LABEL_1_(Type, n, word, constant) {word, KEEL_CAST_(int64_t, constant)},
#define KEEL_IS_INTEGER_(scalar) ((scalar) >= KEEL_SCALAR_I8 && (scalar) <= KEEL_SCALAR_U64)

#define KEEL_DEFINE_SCHEMA_(Type, ...) \
    KEEL_UNUSED_ static const keel_schema keel_schema_of_##Type = { \
        sizeof(keel_schema), sizeof(Type), __VA_ARGS__}; \
    KEEL_ANNOUNCE_SCHEMA_(Type)

/* A member's code is its element's keel_scalar, or KEEL_CODE_STRUCT_, plus 256 for each dimension.
 * It is 0 for a member that cannot be a field. Only the assertion objects to that, so that there is
 * one error. */
#define KEEL_CODE_STRUCT_ 128
#define KEEL_CODE_(Type, n) keel_code_##n##_of_##Type
#define KEEL_CODE_SCALAR_(Type, n) KEEL_CAST_(keel_scalar, KEEL_CODE_(Type, n) & 127)
#define KEEL_MEMBER_(Type, member) (KEEL_CAST_(Type *, KEEL_NULL_)->member)
#define KEEL_ELEMENT_SIZE_(Type, n, Element) \
    (KEEL_CODE_(Type, n) & 15 ? KEEL_CAST_(size_t, KEEL_CODE_(Type, n) & 15) : sizeof(Element))

#define KEEL_CHECK_MEMBER_0_(Type, n, member) \
    KEEL_DEFINE_CODE_(Type, n, member, KEEL_SCALAR_CODE_(Type, n, member)) \
    KEEL_STATIC_ASSERT_(KEEL_CODE_(Type, n) != 0, #Type "." #member " cannot be a field: if it " \
        "is a struct, declare its type T with KEEL_STRUCT and write (T)" #member "; if it is a " \
        "pointer or has over 3 dimensions, leave it out and use hooks");
#define KEEL_CHECK_MEMBER_1_(Type, n, Element, member) \
    KEEL_DEFINE_CODE_(Type, n, member, KEEL_TYPE_SCALAR_(Element) != KEEL_SCALAR_NONE \
        ? KEEL_SCALAR_CODE_(Type, n, member) : KEEL_STRUCT_CODE_(Type, n, Element, member)) \
    KEEL_STATIC_ASSERT_(KEEL_CODE_(Type, n) != 0, #Type "." #member " is no " #Element ", nor an " \
        "array of them with up to 3 dimensions: write its own type before it, or leave it out");

#define KEEL_MEMBER_ROW_0_(Type, n, member) KEEL_MEMBER_ROW_NOW_(Type, n, char, member, KEEL_NULL_)
#define KEEL_MEMBER_ROW_1_(Type, n, Element, member) \
    KEEL_MEMBER_ROW_NOW_(Type, n, Element, member, &keel_schema_of_##Element)
#define KEEL_MEMBER_ROW_NOW_(Type, n, Element, member, schema) \
    {#member, KEEL_CODE_SCALAR_(Type, n), offsetof(Type, member), \
     {KEEL_LENGTHS_(Type, n, Element, member)}, schema},

/* A type whose members are all plain fields lists them as such, and has no schema. */
#define KEEL_FIELD_0_(Type, n, member) \
    {#member, KEEL_CODE_SCALAR_(Type, n), offsetof(Type, member), \
     sizeof(KEEL_MEMBER_(Type, member)) / KEEL_ELEMENT_SIZE_(Type, n, char)},
#define KEEL_FIELD_1_(Type, n, Element, member) KEEL_FIELD_0_(Type, n, member)
#define KEEL_SCHEMA_IF_NEEDED_(Type, ...) \
    (KEEL_EACH_MEMBER_(KEEL_NEEDS_SCHEMA_, Type, __VA_ARGS__) 0 ? &keel_schema_of_##Type \
                                                                : KEEL_NULL_)
#define KEEL_NEEDS_SCHEMA_0_(Type, n, member) KEEL_DIMENSIONS_(Type, n) / 2 +
#define KEEL_NEEDS_SCHEMA_1_(Type, n, Element, member) 1 +

#ifdef __cplusplus
extern "C++" {
constexpr const char *keel_unqualified_(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':' || *at == ' ')
            name = at + 1;
    return name;
}

template <class Member> constexpr unsigned keel_member_code_(unsigned element)
{
    constexpr unsigned dimensions = std::rank_v<Member>;
    return element && dimensions <= 3 ? element + 256 * dimensions : 0;
}

/* keel.hpp finds what the macros declared for a C++ type by overloads on this. Each overload has a
 * tag of its own too, since two typedefs may name one type. */
template <class T> struct keel_exactly_ {};
template <class T> void keel_c_type_(keel_exactly_<T>);
}
#define KEEL_STATIC_ASSERT_ static_assert
#define KEEL_UNQUALIFIED_(name) keel_unqualified_(name)
#define KEEL_TYPE_SCALAR_(Type) keel_scalar_of_<Type>()
#define KEEL_TYPE_OF_(Type, member) std::remove_reference_t<decltype(KEEL_MEMBER_(Type, member))>
#define KEEL_ELEMENT_OF_(Type, member) std::remove_all_extents_t<KEEL_TYPE_OF_(Type, member)>
#define KEEL_SCALAR_CODE_(Type, n, member) \
    unsigned{keel_scalar_of_<KEEL_ELEMENT_OF_(Type, member)>()}
#define KEEL_STRUCT_CODE_(Type, n, Element, member) \
    (std::is_same_v<const KEEL_ELEMENT_OF_(Type, member), const Element> ? KEEL_CODE_STRUCT_ : 0U)
#define KEEL_DEFINE_CODE_(Type, n, member, code) \
    static constexpr unsigned KEEL_CODE_(Type, n) = \
        keel_member_code_<KEEL_TYPE_OF_(Type, member)>(code);
#define KEEL_DIMENSIONS_(Type, n) (KEEL_CODE_(Type, n) / 256)
#define KEEL_LENGTHS_(Type, n, Element, member) \
    std::extent_v<KEEL_TYPE_OF_(Type, member), 0>, std::extent_v<KEEL_TYPE_OF_(Type, member), 1>, \
    std::extent_v<KEEL_TYPE_OF_(Type, member), 2>

/* Overloads go by a tag, since two typedefs may name one type. The entity lets the call find the
 * overload for no schema from within a namespace that has others. */
#define KEEL_ANNOUNCE_SCHEMA_(Type) \
    struct keel_tag_of_##Type; \
    extern "C++" { \
    KEEL_UNUSED_ static constexpr const keel_schema *keel_schema_for_(keel_tag_of_##Type *, \
                                                                      keel_entity) \
    { \
        return &keel_schema_of_##Type; \
    } \
    KEEL_UNUSED_ static constexpr const keel_schema *keel_c_schema_(keel_exactly_<Type>, \
                                                                    keel_tag_of_##Type * = nullptr) \
    { \
        return &keel_schema_of_##Type; \
    } \
    }
#define KEEL_ANNOUNCE_TYPE_(Type) \
    struct keel_tag_of_##Type; \
    extern "C++" { \
    KEEL_UNUSED_ static inline const keel_type *keel_c_type_(keel_exactly_<Type>, \
                                                             keel_tag_of_##Type * = nullptr) \
    { \
        return &keel_type_of_##Type; \
    } \
    }
#define KEEL_ALLOW_NO_SCHEMA_(Type) struct keel_tag_of_##Type;
#define KEEL_SCHEMA_IF_ANY_(Type) \
    keel_schema_for_(static_cast<keel_tag_of_##Type *>(nullptr), keel_entity{})
#else
#define KEEL_STATIC_ASSERT_ _Static_assert
#define KEEL_UNQUALIFIED_(name) name
#define KEEL_SCALARS_(f, unused) \
    f(bool, 0x11) f(char, 0x21) f(signed char, 0x31) f(short, 0x30 + sizeof(short)) \
    f(int, 0x30 + sizeof(int)) f(long, 0x30 + sizeof(long)) f(long long, 0x38) \
    f(unsigned char, 0x41) f(unsigned short, 0x40 + sizeof(short)) f(unsigned, 0x40 + sizeof(int)) \
    f(unsigned long, 0x40 + sizeof(long)) f(unsigned long long, 0x48) f(float, 0x54) \
    f(double, 0x58) f(keel_entity, 0x68)
#define KEEL_ONE_STRUCT_(f, Element) f(Element, KEEL_CODE_STRUCT_)
#define KEEL_IF_VALUE_(Element, code) Element: (int)(code),
#define KEEL_IF_ROW_(Element, code) Element(*)[]: (int)(code) + 256,
#define KEEL_IF_ROWS_(Element, code) Element(*)[]: (int)(code) + 512,
#define KEEL_IF_POINTER_(Element, code) Element(**)[]: 0,
#define KEEL_TYPE_SCALAR_(Type) \
    ((keel_scalar)_Generic(*(Type *)NULL, KEEL_SCALARS_(KEEL_IF_VALUE_, ~) default: 0))

/* _Generic can match two dimensions of unknown length. A third is taken off first: a member is an
 * array if it shrinks when it decays to a pointer, or if it is a cube of 8 bytes, which may not. */
#define KEEL_PEELS_(Type, n) keel_peels_##n##_of_##Type
#define KEEL_FIRST_IF_(is_array, x) \
    (*_Generic((char (*)[1 + (is_array)])NULL, char (*)[2]: x, default: &x))
#define KEEL_INNER_(Type, n, member) \
    KEEL_FIRST_IF_(KEEL_PEELS_(Type, n), KEEL_MEMBER_(Type, member))
#define KEEL_IS_OUTER_ARRAY_(x) \
    _Generic(&x, bool (*)[2][2][2]: 1, char (*)[2][2][2]: 1, signed char (*)[2][2][2]: 1, \
             unsigned char (*)[2][2][2]: 1, default: sizeof x > sizeof(1 ? x : *&x))
#define KEEL_CODE_AMONG_(types, Element, x) \
    _Generic(&x, types(KEEL_IF_ROW_, Element) types(KEEL_IF_POINTER_, Element) default: \
        _Generic(x, types(KEEL_IF_VALUE_, Element) types(KEEL_IF_ROWS_, Element) default: 0))
#define KEEL_SCALAR_CODE_(Type, n, member) \
    KEEL_CODE_AMONG_(KEEL_SCALARS_, ~, KEEL_INNER_(Type, n, member))
#define KEEL_STRUCT_CODE_(Type, n, Element, member) \
    KEEL_CODE_AMONG_(KEEL_ONE_STRUCT_, Element, KEEL_INNER_(Type, n, member))
#define KEEL_DEFINE_CODE_(Type, n, member, code) \
    enum { KEEL_PEELS_(Type, n) = KEEL_IS_OUTER_ARRAY_(KEEL_MEMBER_(Type, member)) }; \
    enum { KEEL_CODE_(Type, n) = code };
#define KEEL_DIMENSIONS_(Type, n) (KEEL_PEELS_(Type, n) + KEEL_CODE_(Type, n) / 256)
#define KEEL_LENGTHS_(Type, n, Element, member) \
    KEEL_LENGTHS_NOW_(KEEL_PEELS_(Type, n), KEEL_CODE_(Type, n) / 256, \
        sizeof KEEL_MEMBER_(Type, member), sizeof KEEL_INNER_(Type, n, member), \
        sizeof KEEL_FIRST_IF_(KEEL_CODE_(Type, n) >= 512, KEEL_INNER_(Type, n, member)), \
        KEEL_ELEMENT_SIZE_(Type, n, Element))
#define KEEL_LENGTHS_NOW_(peels, dimensions, whole, inner, row, element) \
    peels ? (whole) / (inner) : 0, dimensions > 1 ? (inner) / (row) : 0, \
    dimensions > 0 ? (row) / (element) : 0

/* A tentative definition: it is the type's schema if it has one, and otherwise zeros. */
#if defined(__GNUC__) && !defined(__clang__)
#define KEEL_ALLOW_NO_SCHEMA_(Type) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wredundant-decls\"") \
    static const keel_schema keel_schema_of_##Type; _Pragma("GCC diagnostic pop")
#elif defined(_MSC_VER) && !defined(__clang__)
#define KEEL_ALLOW_NO_SCHEMA_(Type) \
    __pragma(warning(suppress: 4132)) static const keel_schema keel_schema_of_##Type;
#else
#define KEEL_ALLOW_NO_SCHEMA_(Type) static const keel_schema keel_schema_of_##Type;
#endif
#define KEEL_ANNOUNCE_SCHEMA_(Type)
#define KEEL_ANNOUNCE_TYPE_(Type)
#define KEEL_SCHEMA_IF_ANY_(Type) &keel_schema_of_##Type
#endif

#define KEEL_EACH_1(g, f, c, x) g(f, c, 1, x)
#define KEEL_EACH_2(g, f, c, x, ...) g(f, c, 2, x) KEEL_EACH_1(g, f, c, __VA_ARGS__)
#define KEEL_EACH_3(g, f, c, x, ...) g(f, c, 3, x) KEEL_EACH_2(g, f, c, __VA_ARGS__)
#define KEEL_EACH_4(g, f, c, x, ...) g(f, c, 4, x) KEEL_EACH_3(g, f, c, __VA_ARGS__)
#define KEEL_EACH_5(g, f, c, x, ...) g(f, c, 5, x) KEEL_EACH_4(g, f, c, __VA_ARGS__)
#define KEEL_EACH_6(g, f, c, x, ...) g(f, c, 6, x) KEEL_EACH_5(g, f, c, __VA_ARGS__)
#define KEEL_EACH_7(g, f, c, x, ...) g(f, c, 7, x) KEEL_EACH_6(g, f, c, __VA_ARGS__)
#define KEEL_EACH_8(g, f, c, x, ...) g(f, c, 8, x) KEEL_EACH_7(g, f, c, __VA_ARGS__)
#define KEEL_EACH_9(g, f, c, x, ...) g(f, c, 9, x) KEEL_EACH_8(g, f, c, __VA_ARGS__)
#define KEEL_EACH_10(g, f, c, x, ...) g(f, c, 10, x) KEEL_EACH_9(g, f, c, __VA_ARGS__)
#define KEEL_EACH_11(g, f, c, x, ...) g(f, c, 11, x) KEEL_EACH_10(g, f, c, __VA_ARGS__)
#define KEEL_EACH_12(g, f, c, x, ...) g(f, c, 12, x) KEEL_EACH_11(g, f, c, __VA_ARGS__)
#define KEEL_EACH_13(g, f, c, x, ...) g(f, c, 13, x) KEEL_EACH_12(g, f, c, __VA_ARGS__)
#define KEEL_EACH_14(g, f, c, x, ...) g(f, c, 14, x) KEEL_EACH_13(g, f, c, __VA_ARGS__)
#define KEEL_EACH_15(g, f, c, x, ...) g(f, c, 15, x) KEEL_EACH_14(g, f, c, __VA_ARGS__)
#define KEEL_EACH_16(g, f, c, x, ...) g(f, c, 16, x) KEEL_EACH_15(g, f, c, __VA_ARGS__)
#define KEEL_EACH_17(g, f, c, x, ...) g(f, c, 17, x) KEEL_EACH_16(g, f, c, __VA_ARGS__)
#define KEEL_EACH_18(g, f, c, x, ...) g(f, c, 18, x) KEEL_EACH_17(g, f, c, __VA_ARGS__)
#define KEEL_EACH_19(g, f, c, x, ...) g(f, c, 19, x) KEEL_EACH_18(g, f, c, __VA_ARGS__)
#define KEEL_EACH_20(g, f, c, x, ...) g(f, c, 20, x) KEEL_EACH_19(g, f, c, __VA_ARGS__)
#define KEEL_EACH_21(g, f, c, x, ...) g(f, c, 21, x) KEEL_EACH_20(g, f, c, __VA_ARGS__)
#define KEEL_EACH_22(g, f, c, x, ...) g(f, c, 22, x) KEEL_EACH_21(g, f, c, __VA_ARGS__)
#define KEEL_EACH_23(g, f, c, x, ...) g(f, c, 23, x) KEEL_EACH_22(g, f, c, __VA_ARGS__)
#define KEEL_EACH_24(g, f, c, x, ...) g(f, c, 24, x) KEEL_EACH_23(g, f, c, __VA_ARGS__)
#define KEEL_EACH_25(g, f, c, x, ...) g(f, c, 25, x) KEEL_EACH_24(g, f, c, __VA_ARGS__)
#define KEEL_EACH_26(g, f, c, x, ...) g(f, c, 26, x) KEEL_EACH_25(g, f, c, __VA_ARGS__)
#define KEEL_EACH_27(g, f, c, x, ...) g(f, c, 27, x) KEEL_EACH_26(g, f, c, __VA_ARGS__)
#define KEEL_EACH_28(g, f, c, x, ...) g(f, c, 28, x) KEEL_EACH_27(g, f, c, __VA_ARGS__)
#define KEEL_EACH_29(g, f, c, x, ...) g(f, c, 29, x) KEEL_EACH_28(g, f, c, __VA_ARGS__)
#define KEEL_EACH_30(g, f, c, x, ...) g(f, c, 30, x) KEEL_EACH_29(g, f, c, __VA_ARGS__)
#define KEEL_EACH_31(g, f, c, x, ...) g(f, c, 31, x) KEEL_EACH_30(g, f, c, __VA_ARGS__)
#define KEEL_EACH_32(g, f, c, x, ...) g(f, c, 32, x) KEEL_EACH_31(g, f, c, __VA_ARGS__)
#define KEEL_EACH_33(g, f, c, x, ...) g(f, c, 33, x) KEEL_EACH_32(g, f, c, __VA_ARGS__)
#define KEEL_EACH_34(g, f, c, x, ...) g(f, c, 34, x) KEEL_EACH_33(g, f, c, __VA_ARGS__)
#define KEEL_EACH_35(g, f, c, x, ...) g(f, c, 35, x) KEEL_EACH_34(g, f, c, __VA_ARGS__)
#define KEEL_EACH_36(g, f, c, x, ...) g(f, c, 36, x) KEEL_EACH_35(g, f, c, __VA_ARGS__)
#define KEEL_EACH_37(g, f, c, x, ...) g(f, c, 37, x) KEEL_EACH_36(g, f, c, __VA_ARGS__)
#define KEEL_EACH_38(g, f, c, x, ...) g(f, c, 38, x) KEEL_EACH_37(g, f, c, __VA_ARGS__)
#define KEEL_EACH_39(g, f, c, x, ...) g(f, c, 39, x) KEEL_EACH_38(g, f, c, __VA_ARGS__)
#define KEEL_EACH_40(g, f, c, x, ...) g(f, c, 40, x) KEEL_EACH_39(g, f, c, __VA_ARGS__)
#define KEEL_EACH_41(g, f, c, x, ...) g(f, c, 41, x) KEEL_EACH_40(g, f, c, __VA_ARGS__)
#define KEEL_EACH_42(g, f, c, x, ...) g(f, c, 42, x) KEEL_EACH_41(g, f, c, __VA_ARGS__)
#define KEEL_EACH_43(g, f, c, x, ...) g(f, c, 43, x) KEEL_EACH_42(g, f, c, __VA_ARGS__)
#define KEEL_EACH_44(g, f, c, x, ...) g(f, c, 44, x) KEEL_EACH_43(g, f, c, __VA_ARGS__)
#define KEEL_EACH_45(g, f, c, x, ...) g(f, c, 45, x) KEEL_EACH_44(g, f, c, __VA_ARGS__)
#define KEEL_EACH_46(g, f, c, x, ...) g(f, c, 46, x) KEEL_EACH_45(g, f, c, __VA_ARGS__)
#define KEEL_EACH_47(g, f, c, x, ...) g(f, c, 47, x) KEEL_EACH_46(g, f, c, __VA_ARGS__)
#define KEEL_EACH_48(g, f, c, x, ...) g(f, c, 48, x) KEEL_EACH_47(g, f, c, __VA_ARGS__)
#define KEEL_EACH_49(g, f, c, x, ...) g(f, c, 49, x) KEEL_EACH_48(g, f, c, __VA_ARGS__)
#define KEEL_EACH_50(g, f, c, x, ...) g(f, c, 50, x) KEEL_EACH_49(g, f, c, __VA_ARGS__)
#define KEEL_EACH_51(g, f, c, x, ...) g(f, c, 51, x) KEEL_EACH_50(g, f, c, __VA_ARGS__)
#define KEEL_EACH_52(g, f, c, x, ...) g(f, c, 52, x) KEEL_EACH_51(g, f, c, __VA_ARGS__)
#define KEEL_EACH_53(g, f, c, x, ...) g(f, c, 53, x) KEEL_EACH_52(g, f, c, __VA_ARGS__)
#define KEEL_EACH_54(g, f, c, x, ...) g(f, c, 54, x) KEEL_EACH_53(g, f, c, __VA_ARGS__)
#define KEEL_EACH_55(g, f, c, x, ...) g(f, c, 55, x) KEEL_EACH_54(g, f, c, __VA_ARGS__)
#define KEEL_EACH_56(g, f, c, x, ...) g(f, c, 56, x) KEEL_EACH_55(g, f, c, __VA_ARGS__)
#define KEEL_EACH_57(g, f, c, x, ...) g(f, c, 57, x) KEEL_EACH_56(g, f, c, __VA_ARGS__)
#define KEEL_EACH_58(g, f, c, x, ...) g(f, c, 58, x) KEEL_EACH_57(g, f, c, __VA_ARGS__)
#define KEEL_EACH_59(g, f, c, x, ...) g(f, c, 59, x) KEEL_EACH_58(g, f, c, __VA_ARGS__)
#define KEEL_EACH_60(g, f, c, x, ...) g(f, c, 60, x) KEEL_EACH_59(g, f, c, __VA_ARGS__)
#define KEEL_EACH_61(g, f, c, x, ...) g(f, c, 61, x) KEEL_EACH_60(g, f, c, __VA_ARGS__)
#define KEEL_EACH_62(g, f, c, x, ...) g(f, c, 62, x) KEEL_EACH_61(g, f, c, __VA_ARGS__)
#define KEEL_EACH_63(g, f, c, x, ...) g(f, c, 63, x) KEEL_EACH_62(g, f, c, __VA_ARGS__)
#define KEEL_EACH_64(g, f, c, x, ...) g(f, c, 64, x) KEEL_EACH_63(g, f, c, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression,misc-redundant-expression) */
/* clang-format on */

#endif
