/* log and log1p. */
#include "math/log.h"

#include <keel/math.h>

/* The logarithm plus a small `extra`, rounded once. */
KEEL_INLINE_ double log_plus(log_argument x, double extra)
{
    double r = log_remainder(x);
    keel_pair lead = log_lead(x, r);
    return lead.high + ((lead.low + extra) + r * r * six_terms(LOG_TERMS, r));
}

double keel_math_log(double x)
{
    /* Adding -0 changes no number, so the compiler drops the addition. */
    if (KEEL_LIKELY_(is_positive_normal(x)))
        return log_plus(log_split(x, 0), -0.0);
    if (x == 0)
        return -INFINITY;
    if (!(x > 0))
        return not_a_number();
    return isinf(x) ? x : log_plus(log_split_any(x), -0.0);
}

float keel_math_logf(float x)
{
    if (KEEL_LIKELY_(is_positive_normal(x)))
        return (float)log_for_float(x);
    return to_float(keel_math_log(x));
}

double keel_math_log1p(double x)
{
    if (fabs(x) < 0x1p-8)
        return fabs(x) < 0x1p-54 ? x : x + x * x * six_terms(LOG_TERMS, x);
    if (!(x > -1 && x < 0x1p64))
        return keel_math_log(1 + x);
    keel_pair sum = exact_sum(1, x);
    return log_plus(log_split(sum.high, 0), sum.low / sum.high);
}

float keel_math_log1pf(float x)
{
    /* In this range 1 + x has no more than 44 bits. */
    if (x > -1 && is_within(fabs((double)x), 0x1p-20, 0x1p43))
        return (float)log_for_float(1 + (double)x);
    return to_float(keel_math_log1p(x));
}
