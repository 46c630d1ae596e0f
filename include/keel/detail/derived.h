/* What the macros of derived.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_DERIVED_H
#define KEEL_DETAIL_DERIVED_H

#include <keel/derived.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_SOURCE_TYPE_(unused, Type) KEEL_TYPE(Type),
#define KEEL_SOURCE_LOCAL_(list, Type) \
    const Type *keel_source_##Type = KEEL_CAST_(const Type *, *list++);
#define KEEL_SOURCE_ARGUMENT_(unused, Type) , keel_source_##Type
#define KEEL_CALL_(...) KEEL_CALL_NOW_(__VA_ARGS__)
#define KEEL_CALL_NOW_(function, ...) function(__VA_ARGS__)

#define KEEL_FORMULA_(Type, function, ...)                                               \
    static void keel_compute_##Type(void *keel_value_, const void *const *keel_sources_) \
    {                                                                                    \
        KEEL_MAP_(KEEL_SOURCE_LOCAL_, keel_sources_, __VA_ARGS__)                        \
        KEEL_CAST_(Type *, keel_value_)                                                  \
        [0] = KEEL_CALL_(function KEEL_MAP_(KEEL_SOURCE_ARGUMENT_, ~, __VA_ARGS__));     \
    }                                                                                    \
    static const keel_type *const keel_sources_of_##Type[] = {                           \
        KEEL_MAP_(KEEL_SOURCE_TYPE_, ~, __VA_ARGS__)};                                   \
    static const keel_formula keel_formula_of_##Type = {                                 \
        keel_compute_##Type, keel_sources_of_##Type, KEEL_COUNT_(~, __VA_ARGS__)};

#define KEEL_DERIVED_(Type, ...) \
    KEEL_DECLARE_(KEEL_ROLE_DERIVED, 0, &keel_formula_of_##Type, KEEL_NULL_, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
