/* What the mathematical functions are made of: the bits of a double, and sums of two doubles for
 * extra precision. Only operations that IEEE 754 rounds correctly are used, and never a fused
 * multiply-add, which some processors lack. */
#ifndef KEEL_SRC_MATH_PAIR_H
#define KEEL_SRC_MATH_PAIR_H

#include "math/rounding.h"

#include <keel/base.h>
#include <math.h>
#include <string.h>

/* The number high + low. */
typedef struct keel_pair {
    double high, low;
} keel_pair;

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023
};

/* Adding this rounds a number below 2^51 to an integer, which is then in the sum's lowest bits. */
static const double ROUNDER = 0x1.8p52;

KEEL_INLINE_ uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KEEL_INLINE_ double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Whether low <= value < high, for bounds that are not negative. False for NaN and -0. */
KEEL_INLINE_ bool is_within(double value, double low, double high)
{
    return bits_of(value) - bits_of(low) < bits_of(high) - bits_of(low);
}

/* Processors differ in the NaN that an operation gives, so a NaN result is always this constant. */
KEEL_INLINE_ double not_a_number(void)
{
    return double_of(0x7ff8000000000000);
}

KEEL_INLINE_ float to_float(double value)
{
    const uint32_t bits = 0x7fc00000;
    float quiet;
    memcpy(&quiet, &bits, sizeof quiet);
    return isnan(value) ? quiet : (float)value;
}

/* The first 26 bits of a value. The product of two of these is exact. */
KEEL_INLINE_ double upper_half(double value)
{
    return double_of(bits_of(value) & UINT64_MAX << 27);
}

/* The exact sum, if `large` is 0 or has no lower exponent than `small`. */
KEEL_INLINE_ keel_pair ordered_sum(double large, double small)
{
    double high = large + small;
    return (keel_pair){high, (large - high) + small};
}

KEEL_INLINE_ keel_pair exact_sum(double a, double b)
{
    double high = a + b, b_part = high - a;
    return (keel_pair){high, (a - (high - b_part)) + (b - b_part)};
}

KEEL_INLINE_ keel_pair pair_sum(keel_pair a, keel_pair b)
{
    keel_pair sum = exact_sum(a.high, b.high);
    return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

/* Good to about 76 bits, if each low part is within a rounding error of its high part. */
KEEL_INLINE_ keel_pair pair_product(keel_pair a, keel_pair b)
{
    double a_upper = upper_half(a.high), a_rest = (a.high - a_upper) + a.low;
    double b_upper = upper_half(b.high), b_rest = (b.high - b_upper) + b.low;
    return ordered_sum(a_upper * b_upper, a_upper * b_rest + a_rest * b.high);
}

#endif
