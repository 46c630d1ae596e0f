/** @file
 * Derived properties: values that are computed from others whenever they are read.
 *
 *     static AgeGroup age_group(const Age *age) { return *age < 18 ? CHILD : ADULT; }
 *     KEEL_DERIVED(AgeGroup, age_group, Age);
 *
 * An entity has one while it has all of its sources. It can be got, read in a view, queried,
 * indexed, watched and tallied, but never written. Reading it borrows its sources too.
 *
 * KEEL_GET() and KEEL_LOOKUP() compute it into keel_ctx_scratch() memory. A view's column is
 * computed ahead of the chunk, so it does not follow what the loop itself writes. */
#ifndef KEEL_DERIVED_H
#define KEEL_DERIVED_H

#include <keel/type.h>

KEEL_BEGIN_C_

#define KEEL_MAX_DERIVED_SIZE 64  /**< Bytes in one derived value. */
#define KEEL_MAX_DERIVED_ALIGN 16 /**< Its alignment. */
#define KEEL_MAX_SOURCES 16       /**< Sources of one formula, and stored types behind them. */
#define KEEL_MAX_FORMULAS 64      /**< Formulas that one read computes. */

/** How a type with KEEL_ROLE_DERIVED gets its value. */
typedef struct keel_formula {
    /** Writes `value` from a pointer to each source, in order. It must depend on nothing else, as
     * it runs on any thread and any number of times. The first one registered under a name serves
     * the whole process, so a library that supplied it stays loaded until keel_reload(). */
    void (*compute)(void *value, const void *const *sources);
    /** Components, uniques and derived types, with at least one component among or behind them. */
    const keel_type *const *sources;
    size_t source_count; /**< How many. */
} keel_formula;

/** Fills `types` with up to `capacity` of the registered types that are derived from `type`,
 * directly or not, in the order of their names. Returns how many there are. Any thread. */
KEEL_API size_t keel_type_list_dependents(const keel_type *type, const keel_type **types,
                                          size_t capacity);

KEEL_END_C_

/** `KEEL_DERIVED(Voter, is_voter, Age, Limits);` declares a derived scalar, at file scope or in a
 * header. The function takes a const pointer to each source, and returns the value. */
#define KEEL_DERIVED(Type, function, ...) \
    KEEL_FORMULA_(Type, function, __VA_ARGS__) KEEL_DERIVED_(Type, Type)

/** `KEEL_DERIVED_WITH_FIELDS(Profile, (group, weight), profile, AgeGroup, Weight);` is
 * KEEL_DERIVED() for a struct. */
#define KEEL_DERIVED_WITH_FIELDS(Type, fields, function, ...) \
    KEEL_FORMULA_(Type, function, __VA_ARGS__) KEEL_DERIVED_(Type, Type, KEEL_SPREAD_ fields)

/** @cond INTERNAL */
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
/** @endcond */

#endif
