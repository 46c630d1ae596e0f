/* Seeded generators, and the test that counts fit a distribution. */
#ifndef KEEL_TESTS_RANDOM_FIT_H
#define KEEL_TESTS_RANDOM_FIT_H

#include "tests/support/test.h"

#include <keel/random.h>
#include <math.h>

enum {
    DRAWS = 40000
};

static inline keel_random generator(const char *name)
{
    return keel_random_make(keel_random_stream_make(7, name, 0), 0);
}

/* Pearson's statistic is within five deviations of its mean. Bins that expect fewer than five
 * draws are pooled, with whatever fell outside the bins. */
static inline bool fits(const int *counts, const double *shares, int bins)
{
    double statistic = 0, rest_expected = DRAWS, rest_seen = DRAWS;
    int used = 0;
    for (int i = 0; i < bins; i++) {
        double expected = shares[i] * DRAWS;
        if (expected < 5)
            continue;
        statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
        rest_expected -= expected;
        rest_seen -= counts[i];
        used++;
    }
    statistic += (rest_seen - rest_expected) * (rest_seen - rest_expected) / fmax(rest_expected, 1);
    return statistic < used + 5 * sqrt(2.0 * used);
}

#define CHECK_REFUSED(outcome, part) CHECK_NULL_FAILS(!(outcome), KEEL_ERROR_ARGUMENT, part)

#endif
