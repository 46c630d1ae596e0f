/* Random streams, and draws that are uniform or choose among items. */
#include "math/rounding.h"

#include <keel/random.h>

#include "base/error.h"
#include "random/draw.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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
    /* A system may expect to have nothing to choose from, so this does not count as a mistake. */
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
