/* The logarithm of the gamma function. Large arguments take Stirling's series. The others are
 * brought near to 2 by gamma(x + 1) = x gamma(x), which keeps the zeros at 1 and 2 exact. */
#include "math/log.h"

#include <keel/math.h>

/* The low part of the result may be too large for pair_product(). */
static keel_pair log_of(keel_pair x)
{
    keel_pair log = log_pair(log_split(x.high, 0));
    return (keel_pair){log.high, log.low + x.low / x.high};
}

/* For a count that is a multiple of 4. Groups of four terms are summed separately, so that the
 * processor can overlap them. */
KEEL_INLINE_ double polynomial(const double *terms, size_t count, double x)
{
    double square = x * x, sum = four_terms(terms + count - 4, x);
    for (size_t i = count - 4; i > 0; i -= 4)
        sum = four_terms(terms + i - 4, x) + square * square * sum;
    return sum;
}

KEEL_INLINE_ keel_pair larger_plus(keel_pair large, keel_pair small)
{
    keel_pair sum = ordered_sum(large.high, small.high);
    return (keel_pair){sum.high, sum.low + (large.low + small.low)};
}

/* log(gamma(2 + t)), for |t| <= 1/2. */
static keel_pair near_two(double t)
{
    keel_pair factor = {t, 0};
    const double *c = GAMMA_TERMS;
    double square = t * t, late = polynomial(c + 4, sizeof GAMMA_TERMS / sizeof *c - 4, t);
    /* Near t = -1/2, each rounding of a sum with the first term would cost a sixteenth of an ulp.
     */
    keel_pair rest = ordered_sum(c[0], t * c[1] + square * ((c[2] + t * c[3]) + square * late));
    keel_pair bend = larger_plus(GAMMA_BEND, (keel_pair){t * rest.high, t * rest.low});
    return pair_product(larger_plus(GAMMA_SLOPE, pair_product(bend, factor)), factor);
}

static double by_stirling(double x)
{
    keel_pair log = log_pair(log_split(x, 0)), log_less_one = {log.high - 1, log.low};
    /* Only the product counts here. It is scaled, so that it can overflow only in the last step. */
    if (x > 0x1p80)
        return pair_product((keel_pair){x * 0x1p-64, 0}, log_less_one).high * 0x1p64;
    keel_pair lead = larger_plus(pair_product(ordered_sum(x, -0.5), log_less_one), STIRLING_BASE);
    double inverse = 1 / x;
    size_t count = sizeof STIRLING_TERMS / sizeof *STIRLING_TERMS;
    return lead.high + (lead.low + inverse * polynomial(STIRLING_TERMS, count, inverse * inverse));
}

double keel_math_log_gamma(double x)
{
    if (!(x >= 0))
        return not_a_number();
    if (x < 0x1p-60)
        return -keel_math_log(x);
    if (x >= 10)
        return isinf(x) ? x : by_stirling(x);
    if (x < 1.5) {
        keel_pair divisor = {x, 0};
        if (x < 0.5)
            divisor = pair_product(divisor, ordered_sum(1, x));
        keel_pair log = log_of(divisor);
        return pair_sum(near_two(x < 0.5 ? x : x - 1), (keel_pair){-log.high, -log.low}).high;
    }
    if (x <= 2.5)
        return near_two(x - 2).high;
    keel_pair product = {--x, 0};
    while (x > 2.5)
        product = pair_product(product, (keel_pair){--x, 0});
    return pair_sum(near_two(x - 2), log_of(product)).high;
}

float keel_math_log_gammaf(float x)
{
    if (!is_within(x, 2.25, INFINITY))
        return to_float(keel_math_log_gamma(x));
    /* Away from the zeros, a double has bits to spare for raising x to where the series holds. */
    double y = x, log_product = 0;
    if (x < 8) {
        log_product = log_for_float((y * (y + 1)) * ((y + 2) * (y + 3)) * ((y + 4) * (y + 5)));
        y += 6;
    }
    double inverse = 1 / y, series = inverse * four_terms(STIRLING_TERMS, inverse * inverse);
    return (float)((y - 0.5) * (log_for_float(y) - 1) + (STIRLING_BASE.high - log_product) +
                   series);
}
