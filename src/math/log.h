/* The core of the logarithms and of pow. A number is 2^exponent z, with z from 1 to 2. The table
 * has a short number near 1/z, so r = z inverse - 1 is small and exact, and the logarithm is
 * exponent log(2) - log(inverse) + log(1 + r). Around 1, the first two terms cancel exactly. */
#ifndef KEEL_SRC_MATH_LOG_H
#define KEEL_SRC_MATH_LOG_H

#include "math/tables.h"

typedef struct log_argument {
    double exponent, z;
    const keel_log_entry *entry;
} log_argument;

KEEL_INLINE_ bool is_positive_normal(double x)
{
    return is_within(x, DBL_MIN, INFINITY);
}

/* Splits x 2^shift, for a positive normal x. */
KEEL_INLINE_ log_argument log_split(double x, int shift)
{
    uint64_t bits = bits_of(x), fraction = bits & UINT64_MAX >> (64 - FRACTION_BITS);
    return (log_argument){(int)(bits >> FRACTION_BITS) - EXPONENT_BIAS + shift,
                          double_of(fraction | bits_of(1)),
                          &keel_log_table[((fraction >> (FRACTION_BITS - 8)) + 1) / 2]};
}

/* The same for a positive finite x, which may be subnormal. */
KEEL_INLINE_ log_argument log_split_any(double x)
{
    /* A subnormal is its bits times 2^-1074, even in a mode that reads it as zero. */
    return KEEL_LIKELY_(bits_of(x) >= bits_of(DBL_MIN))
               ? log_split(x, 0)
               : log_split((double)(int64_t)bits_of(x), -1074);
}

KEEL_INLINE_ double log_remainder(log_argument x)
{
    double upper = upper_half(x.z);
    return (upper * x.entry->inverse - 1) + (x.z - upper) * x.entry->inverse;
}

/* The logarithm without its term log(1 + r) - r. */
KEEL_INLINE_ keel_pair log_lead(log_argument x, double r)
{
    keel_pair sum = ordered_sum(x.exponent * LN2.high + x.entry->log.high, r);
    return (keel_pair){sum.high, sum.low + (x.exponent * LN2.low + x.entry->log.low)};
}

KEEL_INLINE_ double four_terms(const double c[4], double r)
{
    return (c[0] + r * c[1]) + r * r * (c[2] + r * c[3]);
}

KEEL_INLINE_ double six_terms(const double c[6], double r)
{
    return (c[0] + r * c[1]) + r * r * four_terms(c + 2, r);
}

/* The logarithm to about 66 bits. */
KEEL_INLINE_ keel_pair log_pair(log_argument x)
{
    double r = log_remainder(x), upper = upper_half(r);
    keel_pair lead = log_lead(x, r), sum = ordered_sum(lead.high, -0.5 * upper * upper);
    double small = (lead.low + sum.low) - 0.5 * (r - upper) * (r + upper);
    return ordered_sum(sum.high, small + r * r * r * six_terms(LOG_PAIR_TERMS, r));
}

/* The logarithm of a positive normal x to 38 bits. Near 1, x must have at most 44 significant
 * bits. */
KEEL_INLINE_ double log_for_float(double x)
{
    log_argument parts = log_split(x, 0);
    double r = parts.z * parts.entry->inverse - 1;
    double base =
        parts.exponent * (LN2.high + LN2.low) + (parts.entry->log.high + parts.entry->log.low);
    return (base + r) + r * r * four_terms(LOG_TERMS, r);
}

#endif
