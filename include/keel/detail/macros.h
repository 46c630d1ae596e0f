/* The preprocessor and C++ machinery behind Keel's macros. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_MACROS_H
#define KEEL_DETAIL_MACROS_H

#include <keel/detail/compiler.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_PASTE_(a, b) KEEL_PASTE_NOW_(a, b)
#define KEEL_PASTE_NOW_(a, b) a##b
#define KEEL_SPREAD_(...) __VA_ARGS__
#define KEEL_FIRST_(...) KEEL_FIRST_NOW_(__VA_ARGS__, ~)
#define KEEL_FIRST_NOW_(first, ...) first

#define KEEL_PICK_(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
    _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, \
    _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, \
    _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, _63, _64, pick, ...) pick

/* How many arguments follow the first. */
#define KEEL_COUNT_(...) KEEL_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, \
    52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, \
    29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, \
    5, 4, 3, 2, 1, 0, ~)

/* name##0_(first) or name##1_(first, ...), since C11 forbids an empty `...`. */
#define KEEL_BY_COUNT_(name, ...) KEEL_PASTE_(name, KEEL_ANY_(__VA_ARGS__))(__VA_ARGS__)
#define KEEL_ANY_(...) KEEL_PICK_(__VA_ARGS__, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, \
    1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, \
    1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, 1_, \
    1_, 1_, 1_, 1_, 1_, 1_, 0_, ~)

/* f(c, x) for each argument x after the first, c. */
#define KEEL_MAP_(f, ...) KEEL_PASTE_(KEEL_MAP_, KEEL_COUNT_(__VA_ARGS__))(f, __VA_ARGS__)
#define KEEL_MAP_0(f, c)
#define KEEL_MAP_1(f, c, x) f(c, x)
#define KEEL_MAP_2(f, c, x, ...) f(c, x) KEEL_MAP_1(f, c, __VA_ARGS__)
#define KEEL_MAP_3(f, c, x, ...) f(c, x) KEEL_MAP_2(f, c, __VA_ARGS__)
#define KEEL_MAP_4(f, c, x, ...) f(c, x) KEEL_MAP_3(f, c, __VA_ARGS__)
#define KEEL_MAP_5(f, c, x, ...) f(c, x) KEEL_MAP_4(f, c, __VA_ARGS__)
#define KEEL_MAP_6(f, c, x, ...) f(c, x) KEEL_MAP_5(f, c, __VA_ARGS__)
#define KEEL_MAP_7(f, c, x, ...) f(c, x) KEEL_MAP_6(f, c, __VA_ARGS__)
#define KEEL_MAP_8(f, c, x, ...) f(c, x) KEEL_MAP_7(f, c, __VA_ARGS__)
#define KEEL_MAP_9(f, c, x, ...) f(c, x) KEEL_MAP_8(f, c, __VA_ARGS__)
#define KEEL_MAP_10(f, c, x, ...) f(c, x) KEEL_MAP_9(f, c, __VA_ARGS__)
#define KEEL_MAP_11(f, c, x, ...) f(c, x) KEEL_MAP_10(f, c, __VA_ARGS__)
#define KEEL_MAP_12(f, c, x, ...) f(c, x) KEEL_MAP_11(f, c, __VA_ARGS__)
#define KEEL_MAP_13(f, c, x, ...) f(c, x) KEEL_MAP_12(f, c, __VA_ARGS__)
#define KEEL_MAP_14(f, c, x, ...) f(c, x) KEEL_MAP_13(f, c, __VA_ARGS__)
#define KEEL_MAP_15(f, c, x, ...) f(c, x) KEEL_MAP_14(f, c, __VA_ARGS__)
#define KEEL_MAP_16(f, c, x, ...) f(c, x) KEEL_MAP_15(f, c, __VA_ARGS__)
#define KEEL_MAP_17(f, c, x, ...) f(c, x) KEEL_MAP_16(f, c, __VA_ARGS__)
#define KEEL_MAP_18(f, c, x, ...) f(c, x) KEEL_MAP_17(f, c, __VA_ARGS__)
#define KEEL_MAP_19(f, c, x, ...) f(c, x) KEEL_MAP_18(f, c, __VA_ARGS__)
#define KEEL_MAP_20(f, c, x, ...) f(c, x) KEEL_MAP_19(f, c, __VA_ARGS__)
#define KEEL_MAP_21(f, c, x, ...) f(c, x) KEEL_MAP_20(f, c, __VA_ARGS__)
#define KEEL_MAP_22(f, c, x, ...) f(c, x) KEEL_MAP_21(f, c, __VA_ARGS__)
#define KEEL_MAP_23(f, c, x, ...) f(c, x) KEEL_MAP_22(f, c, __VA_ARGS__)
#define KEEL_MAP_24(f, c, x, ...) f(c, x) KEEL_MAP_23(f, c, __VA_ARGS__)
#define KEEL_MAP_25(f, c, x, ...) f(c, x) KEEL_MAP_24(f, c, __VA_ARGS__)
#define KEEL_MAP_26(f, c, x, ...) f(c, x) KEEL_MAP_25(f, c, __VA_ARGS__)
#define KEEL_MAP_27(f, c, x, ...) f(c, x) KEEL_MAP_26(f, c, __VA_ARGS__)
#define KEEL_MAP_28(f, c, x, ...) f(c, x) KEEL_MAP_27(f, c, __VA_ARGS__)
#define KEEL_MAP_29(f, c, x, ...) f(c, x) KEEL_MAP_28(f, c, __VA_ARGS__)
#define KEEL_MAP_30(f, c, x, ...) f(c, x) KEEL_MAP_29(f, c, __VA_ARGS__)
#define KEEL_MAP_31(f, c, x, ...) f(c, x) KEEL_MAP_30(f, c, __VA_ARGS__)
#define KEEL_MAP_32(f, c, x, ...) f(c, x) KEEL_MAP_31(f, c, __VA_ARGS__)
#define KEEL_MAP_33(f, c, x, ...) f(c, x) KEEL_MAP_32(f, c, __VA_ARGS__)
#define KEEL_MAP_34(f, c, x, ...) f(c, x) KEEL_MAP_33(f, c, __VA_ARGS__)
#define KEEL_MAP_35(f, c, x, ...) f(c, x) KEEL_MAP_34(f, c, __VA_ARGS__)
#define KEEL_MAP_36(f, c, x, ...) f(c, x) KEEL_MAP_35(f, c, __VA_ARGS__)
#define KEEL_MAP_37(f, c, x, ...) f(c, x) KEEL_MAP_36(f, c, __VA_ARGS__)
#define KEEL_MAP_38(f, c, x, ...) f(c, x) KEEL_MAP_37(f, c, __VA_ARGS__)
#define KEEL_MAP_39(f, c, x, ...) f(c, x) KEEL_MAP_38(f, c, __VA_ARGS__)
#define KEEL_MAP_40(f, c, x, ...) f(c, x) KEEL_MAP_39(f, c, __VA_ARGS__)
#define KEEL_MAP_41(f, c, x, ...) f(c, x) KEEL_MAP_40(f, c, __VA_ARGS__)
#define KEEL_MAP_42(f, c, x, ...) f(c, x) KEEL_MAP_41(f, c, __VA_ARGS__)
#define KEEL_MAP_43(f, c, x, ...) f(c, x) KEEL_MAP_42(f, c, __VA_ARGS__)
#define KEEL_MAP_44(f, c, x, ...) f(c, x) KEEL_MAP_43(f, c, __VA_ARGS__)
#define KEEL_MAP_45(f, c, x, ...) f(c, x) KEEL_MAP_44(f, c, __VA_ARGS__)
#define KEEL_MAP_46(f, c, x, ...) f(c, x) KEEL_MAP_45(f, c, __VA_ARGS__)
#define KEEL_MAP_47(f, c, x, ...) f(c, x) KEEL_MAP_46(f, c, __VA_ARGS__)
#define KEEL_MAP_48(f, c, x, ...) f(c, x) KEEL_MAP_47(f, c, __VA_ARGS__)
#define KEEL_MAP_49(f, c, x, ...) f(c, x) KEEL_MAP_48(f, c, __VA_ARGS__)
#define KEEL_MAP_50(f, c, x, ...) f(c, x) KEEL_MAP_49(f, c, __VA_ARGS__)
#define KEEL_MAP_51(f, c, x, ...) f(c, x) KEEL_MAP_50(f, c, __VA_ARGS__)
#define KEEL_MAP_52(f, c, x, ...) f(c, x) KEEL_MAP_51(f, c, __VA_ARGS__)
#define KEEL_MAP_53(f, c, x, ...) f(c, x) KEEL_MAP_52(f, c, __VA_ARGS__)
#define KEEL_MAP_54(f, c, x, ...) f(c, x) KEEL_MAP_53(f, c, __VA_ARGS__)
#define KEEL_MAP_55(f, c, x, ...) f(c, x) KEEL_MAP_54(f, c, __VA_ARGS__)
#define KEEL_MAP_56(f, c, x, ...) f(c, x) KEEL_MAP_55(f, c, __VA_ARGS__)
#define KEEL_MAP_57(f, c, x, ...) f(c, x) KEEL_MAP_56(f, c, __VA_ARGS__)
#define KEEL_MAP_58(f, c, x, ...) f(c, x) KEEL_MAP_57(f, c, __VA_ARGS__)
#define KEEL_MAP_59(f, c, x, ...) f(c, x) KEEL_MAP_58(f, c, __VA_ARGS__)
#define KEEL_MAP_60(f, c, x, ...) f(c, x) KEEL_MAP_59(f, c, __VA_ARGS__)
#define KEEL_MAP_61(f, c, x, ...) f(c, x) KEEL_MAP_60(f, c, __VA_ARGS__)
#define KEEL_MAP_62(f, c, x, ...) f(c, x) KEEL_MAP_61(f, c, __VA_ARGS__)
#define KEEL_MAP_63(f, c, x, ...) f(c, x) KEEL_MAP_62(f, c, __VA_ARGS__)
#define KEEL_MAP_64(f, c, x, ...) f(c, x) KEEL_MAP_63(f, c, __VA_ARGS__)
/* clang-format on */

/* Ends a macro that declares things, so that the user's semicolon belongs to a declaration. */
#define KEEL_SEMICOLON_ struct keel_semicolon_

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
#include <type_traits>

template <class T> const T *keel_address_(const T &temporary)
{
    return &temporary;
}

template <class T> const T *keel_list_(std::initializer_list<T> items)
{
    return items.begin();
}

/* C++17 has no designated initialisers, so `.field = value` becomes an assignment to the innermost
 * of these. It stays one expression, which keeps the temporaries in the values alive. */
template <class T> struct keel_draft_ {
    T desc{};
    T *outer = innermost();
    keel_draft_()
    {
        desc.struct_size = sizeof desc;
        innermost() = &desc;
    }
    ~keel_draft_()
    {
        innermost() = outer;
    }
    static T *&innermost()
    {
        static thread_local T *draft;
        return draft;
    }
};
}
#define KEEL_ALIGNED_AS_POINTER_ alignas(void *)
#define KEEL_NULL_ nullptr
#define KEEL_ALIGNOF_(Type) alignof(Type)
#define KEEL_CAST_(Type, pointer) static_cast<Type>(pointer)
#define KEEL_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#define KEEL_MAKE_(Type, ...) (Type{__VA_ARGS__})
#define KEEL_TEMPORARY_(Type, ...) keel_address_(Type{__VA_ARGS__})
#define KEEL_LIST_(Type, ...) (keel_list_<Type>({__VA_ARGS__}))
#define KEEL_ASSIGN_(Type, field) (*keel_draft_<Type>::innermost()) field,
#define KEEL_DESC_(Type, ...) \
    ((void)keel_draft_<Type>(), __VA_ARGS__ + keel_draft_<Type>::innermost())
/* The last of the fields may be empty, which leaves an expression with no effect. */
#define KEEL_ASSIGN_OR_NONE_(Type, field) (void)((*keel_draft_<Type>::innermost())field),
#define KEEL_DESC_OR_NONE_(Type, ...) \
    KEEL_DESC_(Type, KEEL_MAP_(KEEL_ASSIGN_OR_NONE_, Type, __VA_ARGS__))
#define KEEL_DESC_0_(Type) KEEL_DESC_(Type, )
#define KEEL_DESC_1_(Type, ...) KEEL_DESC_(Type, KEEL_MAP_(KEEL_ASSIGN_, Type, __VA_ARGS__))
#else
/* Starts a descriptor's new field past the padding that ended it in an earlier release. */
#define KEEL_ALIGNED_AS_POINTER_ _Alignas(void *)
#define KEEL_NULL_ NULL
#define KEEL_ALIGNOF_(Type) _Alignof(Type)
#define KEEL_CAST_(Type, pointer) ((Type)(pointer))
#define KEEL_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define KEEL_MAKE_(Type, ...) ((Type){__VA_ARGS__})
#define KEEL_TEMPORARY_(Type, ...) (&(const Type){__VA_ARGS__})
#define KEEL_LIST_(Type, ...) ((Type const[]){__VA_ARGS__})
#define KEEL_DESC_OR_NONE_(Type, ...) KEEL_DESC_1_(Type, __VA_ARGS__)
#define KEEL_DESC_0_(Type) (&(Type){.struct_size = sizeof(Type)})
#define KEEL_DESC_1_(Type, ...) (&(Type){.struct_size = sizeof(Type), __VA_ARGS__})
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
