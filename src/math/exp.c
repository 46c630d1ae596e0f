/* exp and expm1. */
#include "math/exp.h"

#include <keel/math.h>

double keel_math_exp(double x)
{
    if (KEEL_LIKELY_(fabs(x) < EXP_ORDINARY))
        return exp_joined(x, 0, 0);
    return isnan(x) ? not_a_number() : exp_of_sum(x, 0);
}

float keel_math_expf(float x)
{
    if (KEEL_LIKELY_(fabsf(x) < (float)EXP_ORDINARY))
        return (float)exp_for_float(x);
    return to_float(keel_math_exp(x));
}

double keel_math_expm1(double x)
{
    if (fabs(x) < 0x1p-54)
        return x;
    /* Here the table's entry and 1 would cancel too far. */
    if (fabs(x) < 0x1p-4) {
        const double *c = EXPM1_TERMS;
        double square = x * x;
        double early = (c[1] + x * c[2]) + square * (c[3] + x * c[4]);
        double late = (c[5] + x * c[6]) + square * c[7];
        return x + square * (c[0] + x * (early + square * square * late));
    }
    if (!(fabs(x) < 45))
        return x < 0 ? -1 : keel_math_exp(x);
    exp_parts parts = exp_split(x, 0, 0);
    keel_pair lead = exact_sum(parts.scale, -1);
    return lead.high + (lead.low + parts.scale * parts.excess);
}

float keel_math_expm1f(float x)
{
    /* The subtraction loses 4 of the 38 bits at most. */
    if (is_within(fabs((double)x), 0x1p-4, EXP_ORDINARY))
        return (float)(exp_for_float(x) - 1);
    return to_float(keel_math_expm1(x));
}
