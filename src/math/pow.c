/* pow, as exp(y log(x)) with enough extra bits in the logarithm for the largest exponent. */
#include "math/exp.h"
#include "math/log.h"

#include <keel/math.h>

/* Beyond this, the power of any number but 1 overflows or underflows. */
static const double HUGE_EXPONENT = 0x1p64;

KEEL_INLINE_ double positive_power(log_argument x, double y)
{
    keel_pair log = log_pair(x);
    double log_upper = upper_half(log.high), y_upper = upper_half(y);
    double tail = (y - y_upper) * log_upper + y * ((log.high - log_upper) + log.low);
    return exp_of_sum(y_upper * log_upper, tail);
}

/* The cases of C's Annex F, and negative and subnormal bases. */
static double unusual_power(double x, double y)
{
    if (y == 0 || x == 1)
        return 1;
    if (isnan(x) || isnan(y))
        return not_a_number();
    /* Every double from 2^53 on is even. */
    int64_t whole = fabs(y) < 0x1p53 ? (int64_t)y : 0;
    bool is_integer = fabs(y) >= 0x1p53 || (double)whole == y;
    double base = fabs(x), sign = signbit(x) && is_integer && whole % 2 ? -1 : 1;
    if (x < 0 && !isinf(x) && !is_integer)
        return not_a_number();
    if (base == 1)
        return sign;
    if (base == 0 || isinf(base) || fabs(y) >= HUGE_EXPONENT)
        return sign * ((base > 1) == (y > 0) ? INFINITY : 0);
    return sign * positive_power(log_split_any(base), y);
}

double keel_math_pow(double x, double y)
{
    if (KEEL_LIKELY_(is_positive_normal(x) && fabs(y) < HUGE_EXPONENT))
        return positive_power(log_split(x, 0), y);
    return unusual_power(x, y);
}

float keel_math_powf(float x, float y)
{
    if (KEEL_LIKELY_(is_positive_normal(x) && isfinite(y))) {
        double exponent = y * log_for_float(x);
        if (KEEL_LIKELY_(fabs(exponent) < EXP_ORDINARY))
            return (float)exp_for_float(exponent);
    }
    return to_float(keel_math_pow(x, y));
}
