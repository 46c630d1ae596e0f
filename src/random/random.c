/* Random streams, and single draws from each distribution. */
#include "math/rounding.h"

#include <keel/math.h>
#include <keel/random.h>

#include "base/error.h"
#include "random/words.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TWO_PI 6.283185307179586

static inline bool arguments_hold(const keel_random *random, bool valid, const char *function,
                                  const char *complaint)
{
    if (KEEL_LIKELY_(random && valid))
        return true;
    keel_mistake_note(random ? complaint : "a draw needs a generator, not null");
    if (random)
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s", complaint);
    else
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s needs a generator from keel_random_make, not null",
                       function);
    return false;
}

/* The complaint is one literal, as a noted mistake must outlive the call. */
#define HOLDS(function, random, valid, need) \
    arguments_hold((random), (valid), #function, #function " needs " need)

keel_random_stream keel_random_stream_make(uint64_t seed, const char *name, uint64_t step)
{
    uint64_t hashed = name ? XXH64(name, strlen(name), 0) : XXH64("", 0, 0), unused;
    return (keel_random_stream){philox_block(hashed, seed, step, &unused)};
}

uint64_t keel_random_bits(keel_random *random)
{
    return HOLDS(keel_random_bits, random, true, "") ? next_word(random) : 0;
}

double keel_random_uniform(keel_random *random)
{
    return HOLDS(keel_random_uniform, random, true, "") ? next_uniform(random) : NAN;
}

uint64_t keel_random_below(keel_random *random, uint64_t bound)
{
    return HOLDS(keel_random_below, random, bound > 0, "a bound above 0")
               ? next_below(random, bound)
               : 0;
}

int64_t keel_random_between(keel_random *random, int64_t low, int64_t high)
{
    if (!HOLDS(keel_random_between, random, low <= high,
               "a low end that is not above the high end"))
        return low;
    uint64_t span = (uint64_t)high - (uint64_t)low + 1; /* 0 is all 2^64 values. */
    return (int64_t)((uint64_t)low + (span ? next_below(random, span) : next_word(random)));
}

bool keel_random_chance(keel_random *random, double probability)
{
    if (KEEL_LIKELY_(random && probability >= 0))
        return next_uniform(random) < probability;
    /* Outside a strict world a negative probability is valid, and takes its draw. */
    if (probability < 0)
        keel_mistake_note("keel_random_chance needs a probability of 0 or more");
    return HOLDS(keel_random_chance, random, !isnan(probability), "a probability, not NaN") &&
           next_uniform(random) < probability;
}

double keel_random_exponential(keel_random *random, double mean)
{
    if (!HOLDS(keel_random_exponential, random, mean >= 0, "a mean of 0 or more"))
        return NAN;
    return -keel_math_log(next_open_uniform(random)) * mean;
}

/* Box and Muller's transform. Its second value is dropped, so each call takes just two words. */
double keel_random_normal(keel_random *random, double mean, double deviation)
{
    if (!HOLDS(keel_random_normal, random, isfinite(mean) && isfinite(deviation) && deviation >= 0,
               "a finite mean, and a finite deviation of 0 or more"))
        return NAN;
    double radius = sqrt(-2 * keel_math_log(next_open_uniform(random)));
    return mean + deviation * (radius * keel_math_cos(TWO_PI * next_uniform(random)));
}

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

/* With the logarithm of the gamma function, the terms would cancel for large means. Those of
 * Stirling's series, written about the mean, do not. */
static double poisson_log_mass(double count, double mean)
{
    if (count < 16) {
        double factorial = 1;
        for (int i = 2; i <= (int)count; i++)
            factorial *= i;
        return count * keel_math_log(mean) - mean - keel_math_log(factorial);
    }
    double excess = count - mean, square = 1 / (count * count);
    double series = (1.0 / 12 - (1.0 / 360 - square / 1260) * square) / count;
    return excess - count * keel_math_log1p(excess / mean) - 0.5 * keel_math_log(TWO_PI * count) -
           series;
}

/* Hörmann's transformed rejection with a squeeze (PTRS), which holds for means of 10 or more. */
static int64_t poisson_by_rejection(keel_random *random, double mean)
{
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    double hat = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    double whole = floor(mean);
    for (;;) {
        double u = next_open_uniform(random) - 0.5, v = next_open_uniform(random);
        double margin = 0.5 - fabs(u);
        double count = whole + floor((2 * a / margin + b) * u + (mean - whole) + 0.43);
        if (margin >= 0.07 && v <= squeeze)
            return (int64_t)count;
        if (count < 0 || (margin < 0.013 && v > margin))
            continue;
        if (keel_math_log(v * hat / (a / (margin * margin) + b)) <= poisson_log_mass(count, mean))
            return (int64_t)count;
    }
}

int64_t keel_random_poisson(keel_random *random, double mean)
{
    if (!HOLDS(keel_random_poisson, random, mean >= 0 && mean <= KEEL_MAX_POISSON_MEAN,
               "a mean from 0 to 1e15"))
        return -1;
    return mean < 10 ? poisson_by_inversion(random, mean) : poisson_by_rejection(random, mean);
}

keel_status keel_random_choose(keel_random *random, const double *weights, size_t count,
                               size_t *chosen)
{
    if (!HOLDS(keel_random_choose, random, weights && chosen, "weights and a place for the choice"))
        return KEEL_ERROR_ARGUMENT;
    double total = 0;
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(weights[i] >= 0)) {
            keel_mistake_note("keel_random_choose needs weights of 0 or more");
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s needs weights of 0 or more: weight %zu is %g",
                             __func__, i, weights[i]);
        }
        total += weights[i];
        last = weights[i] > 0 ? i : last;
    }
    /* Having nothing to choose from is an answer that a system may expect, so it is not noted. */
    if (!(total > 0 && isfinite(total)))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s needs a finite sum of weights above 0", __func__);
    double target = next_uniform(random) * total, sum = weights[0];
    size_t index = 0;
    while (index < last && target >= sum)
        sum += weights[++index];
    *chosen = index;
    return KEEL_OK;
}

static void swap_items(unsigned char *a, unsigned char *b, size_t size)
{
    unsigned char held[64];
    for (size_t at = 0; at < size; at += sizeof held) {
        size_t part = size - at < sizeof held ? size - at : sizeof held;
        memcpy(held, a + at, part);
        memcpy(a + at, b + at, part);
        memcpy(b + at, held, part);
    }
}

keel_status keel_random_shuffle(keel_random *random, void *items, size_t count, size_t size)
{
    if (!HOLDS(keel_random_shuffle, random,
               size > 0 && count <= PTRDIFF_MAX / size && (items || !count),
               "an array of items of 1 byte or more"))
        return KEEL_ERROR_ARGUMENT;
    unsigned char *bytes = items;
    for (size_t left = count; left > 1; left--) {
        size_t pick = (size_t)next_below(random, left);
        if (pick != left - 1)
            swap_items(bytes + pick * size, bytes + (left - 1) * size, size);
    }
    return KEEL_OK;
}
