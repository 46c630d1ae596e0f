/* Binomial, geometric and negative binomial counts, against their masses and their limits. */
#include "tests/random/fit.h"

enum {
    BINS = 512
};

typedef int64_t (*draw_function)(keel_random *random, double size, double probability);

static int64_t successes(keel_random *random, double trials, double probability)
{
    return keel_random_binomial(random, (int64_t)trials, probability);
}

static int64_t geometric(keel_random *random, double one, double probability)
{
    (void)one;
    return keel_random_geometric(random, probability);
}

/* The masses come from that of 0, and the ratio of each to the one before. */
static bool follows_masses(draw_function draw, double size, double p)
{
    keel_random random = generator("masses");
    bool binomial = draw == successes;
    double shares[BINS] = {exp(size * (binomial ? log1p(-p) : log(p)))};
    for (int k = 1; k < BINS; k++)
        shares[k] = shares[k - 1] / k *
                    (binomial ? fmax(size - k + 1, 0) * p / (1 - p) : (size + k - 1) * (1 - p));
    int counts[BINS] = {0};
    for (int i = 0; i < DRAWS; i++) {
        int64_t count = draw(&random, size, p);
        if (count < 0 || (binomial && (double)count > size))
            return false;
        if (count < BINS)
            counts[count]++;
    }
    return fits(counts, shares, BINS) && random.draws < 9 * DRAWS;
}

static double binomial_share(double count, double trials, double p)
{
    return 0.5 * erfc((trials * p - count) / sqrt(2 * trials * p * (1 - p)));
}

/* For a tiny probability and a whole number of successes, the limit is Erlang's distribution. */
static double failures_share(double count, double size, double p)
{
    double term = exp(-count * p), above = 0;
    for (int k = 1; k <= size; k++) {
        above += term;
        term *= count * p / k;
    }
    return 1 - above;
}

/* Huge counts follow `share_below`, those past INT64_MAX too, and their last digits are even. */
static bool follows_limit(draw_function draw, double (*share_below)(double, double, double),
                          double size, double p)
{
    keel_random random = generator("limit");
    int counts[33] = {0}, digits[33] = {0};
    double shares[33] = {[32] = 1 - share_below(0x1p63, size, p)};
    for (int i = 0; i < 32; i++)
        shares[i] = (1 - shares[32]) / 32;
    for (int i = 0; i < DRAWS; i++) {
        int64_t count = draw(&random, size, p);
        if (count < 0)
            return false;
        int bin = (int)fmin(31, share_below((double)count, size, p) / shares[0]);
        counts[count == INT64_MAX ? 32 : bin]++;
        digits[count == INT64_MAX ? 32 : count % 32]++;
    }
    return fits(counts, shares, 33) && fits(digits, shares, 33) && random.draws < 9 * DRAWS;
}

TEST(binomial_counts_follow_their_distribution_at_every_size)
{
    const double cases[][2] = {{1, 0.5},  {7, 0.9},   {19, 0.5},      {1e15, 1e-18}, {1e15, 9e-15},
                               {20, 0.5}, {45, 0.75}, {1000, 0.0101}, {800, 0.4},    {1e15, 3e-14}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(follows_masses(successes, cases[i][0], cases[i][1]));
    CHECK(follows_limit(successes, binomial_share, 1e15, 0.5));
    CHECK(follows_limit(successes, binomial_share, 1e12, 0.999));
    keel_random random = generator("limits");
    CHECK_EQUAL(keel_random_binomial(&random, 0, 0.5), 0);
    CHECK_EQUAL(keel_random_binomial(&random, KEEL_MAX_BINOMIAL_TRIALS, 0), 0);
    CHECK_EQUAL(keel_random_binomial(&random, KEEL_MAX_BINOMIAL_TRIALS, 1),
                KEEL_MAX_BINOMIAL_TRIALS);
}

TEST(geometric_counts_follow_their_distribution_to_the_last_digit)
{
    CHECK(follows_masses(geometric, 1, 0.9));
    CHECK(follows_masses(geometric, 1, 0.03));
    const double tiny[] = {1e-9, 9e-10, 1e-18, 1e-19};
    for (int i = 0; i < 4; i++)
        CHECK(follows_limit(geometric, failures_share, 1, tiny[i]));
    keel_random random = generator("limits");
    CHECK_EQUAL(keel_random_geometric(&random, 1), 0);
    CHECK_EQUAL(keel_random_geometric(&random, 0), INT64_MAX);
    CHECK_EQUAL(keel_random_geometric(&random, 5e-324), INT64_MAX);
}

TEST(negative_binomial_counts_follow_their_distribution_for_any_real_size)
{
    const double cases[][2] = {{1e-3, 1e-18}, {0.16, 0.06}, {1, 0.5},
                               {3.7, 0.2},    {60, 0.3},    {1e15, 1 - 2e-14}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(follows_masses(keel_random_negative_binomial, cases[i][0], cases[i][1]));
    CHECK(follows_limit(keel_random_negative_binomial, failures_share, 2, 1e-9));
    CHECK(follows_limit(keel_random_negative_binomial, failures_share, 6, 1e-18));
    keel_random random = generator("limits");
    CHECK_EQUAL(keel_random_negative_binomial(&random, 1e308, 1), 0);
    CHECK_EQUAL(keel_random_negative_binomial(&random, 0, 0.5), 0);
    CHECK_EQUAL(keel_random_negative_binomial(&random, 0, 0), 0);
    CHECK_EQUAL(keel_random_negative_binomial(&random, 1e-9, 0), INT64_MAX);
    CHECK_EQUAL(keel_random_negative_binomial(&random, 1e308, 1e-9), INT64_MAX);
}

TEST(a_bad_size_or_probability_is_reported_and_takes_no_draw)
{
    keel_random random = generator("bad");
    const double bad[] = {-0.1, NAN, INFINITY, 1.1};
    for (int i = 0; i < 4; i++) {
        CHECK_REFUSED(keel_random_binomial(&random, 5, bad[i]) == -1, "keel_random_binomial needs");
        CHECK_REFUSED(keel_random_geometric(&random, bad[i]) == -1, "keel_random_geometric needs");
        CHECK_REFUSED(keel_random_negative_binomial(&random, 2, bad[i]) == -1, "from 0 to 1");
    }
    for (int i = 0; i < 3; i++)
        CHECK_REFUSED(keel_random_negative_binomial(&random, bad[i], 0.5) == -1, "successes");
    CHECK_REFUSED(keel_random_binomial(&random, -1, 0.5) == -1, "trials");
    CHECK_REFUSED(keel_random_binomial(&random, KEEL_MAX_BINOMIAL_TRIALS + 1, 0.5) == -1, "1e15");
    CHECK_EQUAL(random.draws, 0);
}
