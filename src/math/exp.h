/* The core of the exponentials and of pow. With x = steps log(2)/128 + r, exp(x) is a power of two,
 * times an entry of the table, times a short polynomial in r. */
#ifndef KEEL_SRC_MATH_EXP_H
#define KEEL_SRC_MATH_EXP_H

#include "math/tables.h"

/* Up to here, an exponential and all the terms of its last sum are normal numbers or negligible. */
static const double EXP_ORDINARY = 650;

/* The number scale (1 + excess). */
typedef struct exp_parts {
    double scale, excess;
} exp_parts;

/* 2^(steps/128 + shift), where `steps` is in the lowest bits of `rounded`. */
KEEL_INLINE_ double exp_scale(double rounded, int shift)
{
    uint64_t steps = bits_of(rounded);
    return double_of(bits_of(keel_exp_table[steps % 128].high) +
                     ((steps / 128 + (uint64_t)shift) << FRACTION_BITS));
}

/* exp(x + tail) 2^shift, for |tail| < 2^-14. The scale must come out as a normal number. */
KEEL_INLINE_ exp_parts exp_split(double x, double tail, int shift)
{
    const double *c = EXP_TERMS;
    double rounded = x * EXP_STEPS_PER_UNIT + ROUNDER, steps = rounded - ROUNDER;
    double r = (x - steps * EXP_STEP.high) - (steps * EXP_STEP.low - tail), square = r * r;
    double small = keel_exp_table[bits_of(rounded) % 128].low + square * (c[0] + r * c[1]);
    return (exp_parts){exp_scale(rounded, shift),
                       r + (small + square * square * (c[2] + r * c[3]))};
}

KEEL_INLINE_ double exp_joined(double x, double tail, int shift)
{
    exp_parts parts = exp_split(x, tail, shift);
    return parts.scale + parts.scale * parts.excess;
}

/* exp(x + tail), where the result may be subnormal. The last place of 1 + result/DBL_MIN is that of
 * a subnormal result, so the result is rounded only once. */
KEEL_INLINE_ double exp_tiny(double x, double tail)
{
    exp_parts parts = exp_split(x, tail, 1 - DBL_MIN_EXP);
    double small = parts.scale * parts.excess, scaled = parts.scale + small;
    if (scaled < 1) {
        keel_pair lead = ordered_sum(1, parts.scale);
        scaled = (lead.high + (lead.low + small)) - 1;
    }
    return scaled * DBL_MIN;
}

/* exp(x + tail), for any x but NaN. */
KEEL_INLINE_ double exp_of_sum(double x, double tail)
{
    if (KEEL_LIKELY_(fabs(x) < EXP_ORDINARY))
        return exp_joined(x, tail, 0);
    if (fabs(x) > 750)
        return x > 0 ? INFINITY : 0;
    return x > 0 ? exp_joined(x, tail, -512) * 0x1p512 : exp_tiny(x, tail);
}

/* exp(x) to 38 bits, for |x| < EXP_ORDINARY. */
KEEL_INLINE_ double exp_for_float(double x)
{
    double exact = x * EXP_STEPS_PER_UNIT, rounded = exact + ROUNDER;
    double r = (exact - (rounded - ROUNDER)) * (EXP_STEP.high + EXP_STEP.low);
    return exp_scale(rounded, 0) * ((1 + r) + r * r * (EXP_TERMS[0] + r * EXP_TERMS[1]));
}

#endif
