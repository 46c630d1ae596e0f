/** @file
 * Adding to someone else's value: sums, minimums and maximums from split systems.
 *
 *     KEEL_ACCUMULATE(ctx, target, Health, -10);    // with KEEL_ACCUMULATES(Health, SUM)
 *
 * The values take effect when the system has ended, also if it failed, field by field and in the
 * order slice, call. So a sum of floats has the bits of a serial loop, however the rows were cut.
 * Until then the system sees the old values. Integers wrap. A minimum or a maximum takes a value
 * that compares below or above the old one, so never a NaN. */
#ifndef KEEL_ACCUMULATE_H
#define KEEL_ACCUMULATE_H

#include <keel/system.h>

KEEL_BEGIN_C_

/** Accumulates a value into an entity's component, and flags that as modified. If the entity has
 * none by then, keel_counters::commands_skipped counts it. Access: KEEL_ACCUMULATES(). */
KEEL_API keel_status keel_component_accumulate(keel_ctx *ctx, keel_entity entity, keel_value value);

/** Accumulates a value into element `key` of an array of `count` values of its type. The array is
 * the program's own, and lasts until the system has ended. Access: KEEL_ACCUMULATES_IN(). */
KEEL_API keel_status keel_array_accumulate(keel_ctx *ctx, void *array, size_t count, size_t key,
                                           keel_value value);

KEEL_END_C_

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** A use: accumulates into other entities' `Type`, whose fields are all numbers. `how` is SUM, MIN
 * or MAX. Other systems take it for a write. */
#define KEEL_ACCUMULATES(Type, how) \
    KEEL_MAKE_(keel_use, KEEL_USE_##how, KEEL_TYPE(Type), KEEL_NULL_, KEEL_NULL_)

/** The same for arrays of `Type`. It includes KEEL_WRITES_RESOURCE(name). */
#define KEEL_ACCUMULATES_IN(name, Type, how) \
    KEEL_MAKE_(keel_use, KEEL_USE_##how, KEEL_TYPE(Type), KEEL_NULL_, (name))

/** `KEEL_ACCUMULATE(ctx, target, Health, -10)`: keel_component_accumulate(), inlined. */
#define KEEL_ACCUMULATE(ctx, entity, ...) \
    keel_accumulate_((ctx), (entity), KEEL_SIZED_VALUE_(__VA_ARGS__))

/** `KEEL_ACCUMULATE_IN(ctx, heat, cells, cell, Heat, 0.5F)`: keel_array_accumulate(), inlined. */
#define KEEL_ACCUMULATE_IN(ctx, array, count, key, Type, ...)                                \
    keel_accumulate_in_((ctx), 1 ? (array) : KEEL_CAST_(Type *, KEEL_NULL_), (count), (key), \
                        KEEL_SIZED_VALUE_(Type, __VA_ARGS__))

/* NOLINTEND(bugprone-macro-parentheses) */

#include <keel/detail/accumulate.h>

#endif
