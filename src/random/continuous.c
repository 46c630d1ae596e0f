/* Draws from continuous distributions. */
#include "math/rounding.h"

#include <keel/math.h>
#include <keel/random.h>

#include "random/draw.h"

#include <math.h>

static bool is_size(double value)
{
    return isfinite(value) && value >= 0;
}

double keel_random_exponential(keel_random *random, double mean)
{
    if (!HOLDS(keel_random_exponential, random, mean >= 0, "a mean of 0 or more"))
        return NAN;
    return -keel_math_log(next_open_uniform(random)) * mean;
}

/* Box and Muller's transform. Its second value is dropped, so each call takes just two words. */
static double next_normal(keel_random *random)
{
    double radius = sqrt(-2 * keel_math_log(next_open_uniform(random)));
    return radius * keel_math_cos(TWO_PI * next_uniform(random));
}

double keel_random_normal(keel_random *random, double mean, double deviation)
{
    if (!HOLDS(keel_random_normal, random, isfinite(mean) && is_size(deviation),
               "a finite mean, and a finite deviation of 0 or more"))
        return NAN;
    return mean + deviation * next_normal(random);
}

double keel_random_lognormal(keel_random *random, double log_mean, double log_deviation)
{
    if (!HOLDS(keel_random_lognormal, random, isfinite(log_mean) && is_size(log_deviation),
               "a finite mean, and a finite deviation of 0 or more"))
        return NAN;
    return keel_math_exp(log_mean + log_deviation * next_normal(random));
}

/* `scale` x e^`power`, also where e^`power` alone is too large or too small for a double. */
static double scaled_exp(double scale, double power)
{
    if (fabs(power) < 700)
        return scale * keel_math_exp(power);
    return scale > 0 ? keel_math_exp(power + keel_math_log(scale)) : 0;
}

double keel_random_weibull(keel_random *random, double shape, double scale)
{
    if (!HOLDS(keel_random_weibull, random, is_size(shape) && shape > 0 && is_size(scale),
               "a finite shape above 0, and a finite scale of 0 or more"))
        return NAN;
    return scaled_exp(scale, keel_math_log(-keel_math_log(next_open_uniform(random))) / shape);
}

/* Marsaglia and Tsang's method, for a shape of 1 or more: the result is d (1 + t)^3, for a normal
 * t. Their test is written in t, where it is the tail of the series of log(1 + t). For large shapes
 * that series is summed, as the logarithm would cancel against its first terms. */
static double gamma_by_rejection(keel_random *random, double shape)
{
    double d = shape - 1.0 / 3, spread = 1 / (3 * sqrt(d));
    for (;;) {
        double x = next_normal(random), u = next_open_uniform(random), t = spread * x;
        if (t <= -1)
            continue;
        bool near = fabs(t) < 0x1p-10;
        double value = near ? d + d * (t * (3 + t * (3 + t))) : d * ((1 + t) * (1 + t) * (1 + t));
        if (u < 1 - 0.0331 * (x * x) * (x * x))
            return value;
        double tail = near ? -(t * t) * (t * t) * (1.0 / 4 - t * (1.0 / 5 - t * (1.0 / 6 - t / 7)))
                           : keel_math_log1p(t) - t * (1 - t * (1.0 / 2 - t / 3));
        if (keel_math_log(u) < 3 * (d * tail))
            return value;
    }
}

/* A gamma value of scale 1 is `factor` x e^(`log_uniform` / shape). Small shapes give values far
 * below the least double, so the two parts are kept apart. */
typedef struct gamma_parts {
    double factor, log_uniform;
} gamma_parts;

static gamma_parts next_gamma_parts(keel_random *random, double shape)
{
    if (shape >= 1)
        return (gamma_parts){gamma_by_rejection(random, shape), 0};
    double factor = gamma_by_rejection(random, shape + 1);
    return (gamma_parts){factor, keel_math_log(next_open_uniform(random))};
}

double keel_random_next_gamma(keel_random *random, double shape, double scale)
{
    gamma_parts parts = next_gamma_parts(random, shape);
    if (shape >= 1)
        return parts.factor * scale;
    return shape > 0 ? scaled_exp(scale, keel_math_log(parts.factor) + parts.log_uniform / shape)
                     : 0;
}

double keel_random_gamma(keel_random *random, double shape, double scale)
{
    if (!HOLDS(keel_random_gamma, random, is_size(shape) && is_size(scale),
               "a finite shape and a finite scale of 0 or more"))
        return NAN;
    return keel_random_next_gamma(random, shape, scale);
}

/* X / (X + Y), for gamma values X and Y. */
double keel_random_beta(keel_random *random, double a, double b)
{
    if (!HOLDS(keel_random_beta, random, is_size(a) && a > 0 && is_size(b) && b > 0,
               "two finite shapes above 0"))
        return NAN;
    gamma_parts x = next_gamma_parts(random, a);
    gamma_parts y = next_gamma_parts(random, b);
    double least = a < b ? a : b;
    if (least >= 1) /* The sum of the halves cannot overflow. */
        return x.factor / 2 / (x.factor / 2 + y.factor / 2);
    /* Dividing last keeps two tiny shapes from giving infinity less infinity. */
    double log_odds = keel_math_log(x.factor) - keel_math_log(y.factor) +
                      (x.log_uniform * (least / a) - y.log_uniform * (least / b)) / least;
    double odds = keel_math_exp(-fabs(log_odds)), lesser = odds / (1 + odds);
    return log_odds < 0 ? lesser : 1 - lesser;
}
