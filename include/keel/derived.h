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

#include <keel/detail/derived.h>

#endif
