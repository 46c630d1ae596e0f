/* Draws from distributions of counts. */
#include "math/rounding.h"

#include <keel/math.h>
#include <keel/random.h>

#include "random/draw.h"

#include <math.h>

static int64_t poisson_by_inversion(keel_random *random, double mean)
{
    double left = next_uniform(random), mass = keel_math_exp(-mean);
    int64_t count = 0;
    /* The second test ends the walk if rounding has left the masses summing to less than 1. */
    while (left >= mass && mass > 0x1p-64) {
        left -= mass;
        mass *= mean / (double)++count;
    }
    return count;
}

/* The Poisson mass of `count`, which is `excess` above the mean. With the logarithm of the gamma
 * function, the terms would cancel for large means. Those of Stirling's series, written about the
 * mean, do not. */
static double poisson_log_mass(double count, double excess, double mean)
{
    if (count < 16) {
        double factorial = 1;
        for (int i = 2; i <= (int)count; i++)
            factorial *= i;
        return count * keel_math_log(mean) - mean - keel_math_log(factorial);
    }
    double square = 1 / (count * count);
    double series = (1.0 / 12 - (1.0 / 360 - square / 1260) * square) / count;
    return excess - count * keel_math_log1p(excess / mean) - 0.5 * keel_math_log(TWO_PI * count) -
           series;
}

/* Hörmann's transformed rejection with a squeeze (PTRS), which holds for means of 10 or more.
 * Returns the count less floor(mean), as the count itself may have too many digits for a double. */
static double poisson_offset(keel_random *random, double mean)
{
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    double hat = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    double whole = floor(mean), part = mean - whole;
    for (;;) {
        double u = next_open_uniform(random) - 0.5, v = next_open_uniform(random);
        double margin = 0.5 - fabs(u);
        double offset = floor((2 * a / margin + b) * u + part + 0.43);
        if (margin >= 0.07 && v <= squeeze)
            return offset;
        if (whole + offset < 0 || (margin < 0.013 && v > margin))
            continue;
        if (keel_math_log(v * hat / (a / (margin * margin) + b)) <=
            poisson_log_mass(whole + offset, offset - part, mean))
            return offset;
    }
}

/* For any mean of 0 or more. A count above INT64_MAX is given as that. */
static int64_t next_poisson(keel_random *random, double mean)
{
    if (mean < 10)
        return poisson_by_inversion(random, mean);
    if (mean >= 0x1p63)
        return INT64_MAX;
    int64_t whole = (int64_t)mean, offset = (int64_t)poisson_offset(random, mean);
    return offset > INT64_MAX - whole ? INT64_MAX : whole + offset;
}

int64_t keel_random_poisson(keel_random *random, double mean)
{
    if (!HOLDS(keel_random_poisson, random, mean >= 0 && mean <= KEEL_MAX_POISSON_MEAN,
               "a mean from 0 to 1e15"))
        return -1;
    return next_poisson(random, mean);
}

static bool is_probability(double value)
{
    return value >= 0 && value <= 1;
}

static double binomial_by_inversion(keel_random *random, double trials, double p)
{
    double left = next_uniform(random), mass = keel_math_exp(trials * keel_math_log1p(-p));
    double odds = p / (1 - p);
    int count = 0;
    while (left >= mass && mass > 0x1p-64 && count < trials) {
        left -= mass;
        mass *= odds * (trials - count) / (count + 1);
        count++;
    }
    return count;
}

/* Up to a constant factor, the binomial mass is the product of the Poisson masses of the successes
 * and of the failures. */
static double binomial_log_mass(double count, double trials, double mean)
{
    return poisson_log_mass(count, count - mean, mean) +
           poisson_log_mass(trials - count, mean - count, trials - mean);
}

/* Hörmann's BTRS, which holds for `p` up to a half and means of 10 or more. */
static double binomial_by_rejection(keel_random *random, double trials, double p)
{
    double mean = trials * p, whole = floor(mean), deviation = sqrt(mean * (1 - p));
    double b = 1.15 + 2.53 * deviation, a = -0.0873 + 0.0248 * b + 0.01 * p;
    double hat = (2.83 + 5.1 / b) * deviation, squeeze = 0.92 - 4.2 / b;
    for (;;) {
        double u = next_open_uniform(random) - 0.5, v = next_open_uniform(random);
        double margin = 0.5 - fabs(u);
        double count = whole + floor((2 * a / margin + b) * u + (mean - whole) + 0.5);
        if (count < 0 || count > trials)
            continue;
        if (margin >= 0.07 && v <= squeeze)
            return count;
        double peak = binomial_log_mass(floor(mean + p), trials, mean);
        if (keel_math_log(v * hat / (a / (margin * margin) + b)) <=
            binomial_log_mass(count, trials, mean) - peak)
            return count;
    }
}

int64_t keel_random_binomial(keel_random *random, int64_t trials, double probability)
{
    if (!HOLDS(keel_random_binomial, random,
               trials >= 0 && trials <= KEEL_MAX_BINOMIAL_TRIALS && is_probability(probability),
               "0 to 1e15 trials, and a probability from 0 to 1"))
        return -1;
    bool mirrored = probability > 0.5;
    double n = (double)trials, p = mirrored ? 1 - probability : probability;
    int64_t count = (int64_t)(n * p < 10 ? binomial_by_inversion(random, n, p)
                                         : binomial_by_rejection(random, n, p));
    return mirrored ? trials - count : count;
}

/* The whole part of an exponential wait. One word cannot give every digit of a very long wait, so
 * that is drawn as whole spans and a rest, which are independent. */
int64_t keel_random_geometric(keel_random *random, double probability)
{
    if (!HOLDS(keel_random_geometric, random, is_probability(probability),
               "a probability from 0 to 1"))
        return -1;
    const int64_t span = 1 << 30;
    double rate = -keel_math_log1p(-probability), span_rate = rate * (double)span;
    double wait = -keel_math_log(next_open_uniform(random));
    if (span_rate >= 1)
        return (int64_t)(wait / rate);
    if (wait >= rate * 0x1p63)
        return INT64_MAX;
    int64_t rest =
        (int64_t)(-keel_math_log1p(next_uniform(random) * keel_math_expm1(-span_rate)) / rate);
    return (int64_t)(wait / span_rate) * span + (rest < span ? rest : span - 1);
}

/* A Poisson count whose mean is a gamma value. */
int64_t keel_random_negative_binomial(keel_random *random, double successes, double probability)
{
    if (!HOLDS(keel_random_negative_binomial, random,
               isfinite(successes) && successes >= 0 && is_probability(probability),
               "a finite number of successes of 0 or more, and a probability from 0 to 1"))
        return -1;
    double failures = keel_random_next_gamma(random, successes, 1 - probability);
    if (probability == 0)
        return successes > 0 ? INT64_MAX : 0;
    return next_poisson(random, failures / probability);
}
