/* Gamma, beta, lognormal and Weibull values, against distribution functions on the C library. */
#include "tests/random/fit.h"

#include <float.h>

typedef double (*draw_function)(keel_random *random, double first, double second);
typedef double (*share_function)(double value, double first, double second);

/* `share_below` spreads the draws evenly. Those that are too near 0 for a double share the first
 * bin, and those above `top` the last. */
static bool follows(draw_function draw, share_function share_below, double first, double second,
                    double top)
{
    keel_random random = generator("continuous");
    double low = share_below(DBL_MIN, first, second), high = share_below(top, first, second);
    int counts[34] = {0};
    double shares[34] = {[0] = low, [33] = 1 - high};
    for (int i = 1; i < 33; i++)
        shares[i] = (high - low) / 32;
    for (int i = 0; i < DRAWS; i++) {
        double value = draw(&random, first, second);
        if (!(value >= 0))
            return false;
        if (value < DBL_MIN || value > top)
            counts[value > top ? 33 : 0]++;
        else
            counts[1 + (int)fmin(31, (share_below(value, first, second) - low) / shares[1])]++;
    }
    return fits(counts, shares, 34) && random.draws < 9 * DRAWS;
}

static double normal_share(double deviations)
{
    return 0.5 * erfc(-deviations / sqrt(2));
}

/* By the power series of the incomplete gamma function, or for large shapes the normal limit. */
static double gamma_share(double value, double shape, double scale)
{
    double x = value / scale, term = 1, sum = 1;
    if (shape >= 1e6)
        return normal_share((x - shape) / sqrt(shape));
    if (x > 2 * shape + 60)
        return 1;
    for (int n = 1; term > 1e-9 * sum; n++) {
        term *= x / (shape + n);
        sum += term;
    }
    return sum * exp(shape * (log(value) - log(scale)) - x - lgamma(shape + 1));
}

TEST(gamma_values_follow_their_distribution_at_every_shape)
{
    const double cases[][2] = {{1e-4, 1}, {1e-3, 1e300}, {0.3, 2},   {0.999, 1}, {1, 0.5},
                               {2.5, 3},  {40, 1e-9},    {1e6, 0.1}, {1e26, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(follows(keel_random_gamma, gamma_share, cases[i][0], cases[i][1], DBL_MAX));
    keel_random random = generator("limits");
    CHECK(keel_random_gamma(&random, 0, 3) == 0 && keel_random_gamma(&random, -0.0, 3) == 0);
    CHECK(keel_random_gamma(&random, 0.5, 0) == 0 && keel_random_gamma(&random, 5, 0) == 0);
    CHECK(keel_random_gamma(&random, 5e-324, DBL_MAX) == 0);
    CHECK(keel_random_gamma(&random, DBL_MAX, 1) == DBL_MAX);
}

/* By the hypergeometric series, from the nearer end. With one huge shape it is a gamma value. */
static double beta_share(double x, double a, double b)
{
    if (b >= 1e12 && a < b)
        return gamma_share(x, a, 1 / b);
    if (b >= 1e12)
        return normal_share((x - 0.5) * sqrt(8 * a));
    bool mirrored = x > 0.5;
    double near = mirrored ? 1 - x : x, own = mirrored ? b : a, other = mirrored ? a : b;
    double term = 1, sum = 1;
    for (int n = 0; term > 1e-9 * sum; n++) {
        term *= near * (a + b + n) / (own + 1 + n);
        sum += term;
    }
    double share = sum * exp(own * log(near) + other * log1p(-near) + lgamma(a + b) -
                             lgamma(own + 1) - lgamma(other));
    return mirrored ? 1 - share : share;
}

TEST(beta_values_follow_their_distribution_at_every_shape)
{
    const double cases[][2] = {{1e-3, 2e-3}, {0.5, 0.5}, {0.2, 3},     {4, 0.7},    {1, 1},
                               {2, 5},       {30, 20},   {0.5, 1e200}, {1e20, 1e20}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(follows(keel_random_beta, beta_share, cases[i][0], cases[i][1], 1 - 1e-12));
    keel_random random = generator("limits");
    CHECK(keel_random_beta(&random, DBL_MAX, DBL_MAX) == 0.5);
    int ends[2] = {0};
    for (int i = 0; i < DRAWS; i++) {
        double value = keel_random_beta(&random, 1e-320, 3e-320);
        REQUIRE(value == 0 || value == 1);
        ends[value == 1]++;
    }
    CHECK(fits(ends, (const double[]){0.75, 0.25}, 2));
}

static double lognormal_share(double value, double log_mean, double log_deviation)
{
    return normal_share((log(value) - log_mean) / log_deviation);
}

static double weibull_share(double value, double shape, double scale)
{
    return -expm1(-exp(shape * (log(value) - log(scale))));
}

TEST(lognormal_and_weibull_values_follow_their_distributions)
{
    CHECK(follows(keel_random_lognormal, lognormal_share, 1.6, 0.4, DBL_MAX));
    CHECK(follows(keel_random_lognormal, lognormal_share, -100, 500, DBL_MAX));
    const double cases[][2] = {{1e-3, 1e-200}, {1e-3, 1e200}, {0.5, 2}, {2.8, 5.7}, {1e9, 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(follows(keel_random_weibull, weibull_share, cases[i][0], cases[i][1], DBL_MAX));
    keel_random random = generator("limits");
    CHECK(keel_random_lognormal(&random, 0, 0) == 1);
    CHECK(keel_random_weibull(&random, DBL_MAX, 7) == 7);
    for (int i = 0; i < 20; i++)
        CHECK(keel_random_weibull(&random, 5e-324, 0) == 0);
}

TEST(a_bad_shape_or_scale_is_reported_and_takes_no_draw)
{
    keel_random random = generator("bad");
    const double bad[] = {-1, NAN, INFINITY};
    for (int i = 0; i < 3; i++) {
        CHECK_REFUSED(isnan(keel_random_gamma(&random, bad[i], 1)), "keel_random_gamma needs");
        CHECK_REFUSED(isnan(keel_random_gamma(&random, 1, bad[i])), "scale");
        CHECK_REFUSED(isnan(keel_random_beta(&random, bad[i], 1)), "keel_random_beta needs");
        CHECK_REFUSED(isnan(keel_random_beta(&random, 1, bad[i])), "shapes");
        CHECK_REFUSED(isnan(keel_random_weibull(&random, bad[i], 1)), "keel_random_weibull needs");
        CHECK_REFUSED(isnan(keel_random_weibull(&random, 1, bad[i])), "scale");
        CHECK_REFUSED(isnan(keel_random_lognormal(&random, 1, bad[i])), "deviation");
    }
    CHECK_REFUSED(isnan(keel_random_lognormal(&random, NAN, 1)), "keel_random_lognormal needs");
    CHECK_REFUSED(isnan(keel_random_beta(&random, 0, 1)), "above 0");
    CHECK_REFUSED(isnan(keel_random_beta(&random, 1, 0)), "above 0");
    CHECK_REFUSED(isnan(keel_random_weibull(&random, 0, 1)), "above 0");
    CHECK_EQUAL(random.draws, 0);
}
