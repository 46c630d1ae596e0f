/* The errors of the mathematical functions, against MPFR. KEEL_MATH_SAMPLES sets how many arguments
 * each function gets, and the largest errors are printed. */
#include "tests/math/functions.h"

#include <float.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>

/* The bounds that the manual states, in ulps. */
static const double double_bounds[FUNCTIONS] = {
    [EXP] = 0.52, [EXPM1] = 0.65, [LOG] = 0.55,   [LOG1P] = 0.53,    [POW] = 0.65,
    [SIN] = 0.52, [COS] = 0.52,   [ATAN2] = 0.52, [LOG_GAMMA] = 0.75};
static const double FLOAT_BOUND = 0.51;

static void compute_exactly(mpfr_t result, function f, arguments x)
{
    static int (*const unary[FUNCTIONS])(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = {
        [EXP] = mpfr_exp, [EXPM1] = mpfr_expm1, [LOG] = mpfr_log,          [LOG1P] = mpfr_log1p,
        [SIN] = mpfr_sin, [COS] = mpfr_cos,     [LOG_GAMMA] = mpfr_lngamma};
    MPFR_DECL_INIT(a, DBL_MANT_DIG);
    MPFR_DECL_INIT(b, DBL_MANT_DIG);
    mpfr_set_d(a, x.a, MPFR_RNDN);
    mpfr_set_d(b, x.b, MPFR_RNDN);
    if (f == LOG_GAMMA && x.a < 0)
        mpfr_set_nan(result);
    else if (unary[f])
        unary[f](result, a, MPFR_RNDN);
    else
        (f == POW ? mpfr_pow : mpfr_atan2)(result, a, b, MPFR_RNDN);
}

/* The error in ulps. A wrong sign, infinity or NaN is an infinite error. */
static double error_of(function f, bool single, arguments x, bool *subnormal)
{
    MPFR_DECL_INIT(exact, 80);
    compute_exactly(exact, f, x);
    uint64_t bits = result_bits(f, single, x);
    double result = single ? float_from((uint32_t)bits) : double_from(bits);
    double nearest = single ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
    *subnormal = fabs(nearest) < DBL_MIN;
    if (isnan(nearest))
        return bits == (single ? 0x7fc00000 : 0x7ff8000000000000) ? 0 : INFINITY;
    if (!isfinite(result) || isinf(nearest) || mpfr_zero_p(exact) ||
        !signbit(result) != !signbit(nearest))
        return double_bits(result) == double_bits(nearest) ? 0 : INFINITY;
    long least = single ? FLT_MIN_EXP : DBL_MIN_EXP, exponent = mpfr_get_exp(exact);
    long last_place =
        (exponent < least ? least : exponent) - (single ? FLT_MANT_DIG : DBL_MANT_DIG);
    mpfr_sub_d(exact, exact, result, MPFR_RNDN);
    mpfr_mul_2si(exact, exact, -last_place, MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

/* Checks one result. `worst` has the largest errors of normal and of subnormal results. */
static void check_error(function f, bool single, arguments x, double worst[2])
{
    bool subnormal;
    double error = error_of(f, single, x, &subnormal);
    double bound = single ? FLOAT_BOUND : double_bounds[f];
    if (error <= worst[subnormal])
        return;
    worst[subnormal] = error;
    if (!CHECK(error <= bound))
        printf("%s%s(%a, %a) is off by %g ulps\n", functions[f].name, single ? "f" : "", x.a, x.b,
               error);
}

/* Arguments from the narrow range where a function's terms cancel most, and so its error peaks. */
static arguments peak_arguments(function f, bool single, uint64_t *seed)
{
    static const double ranges[FUNCTIONS][2] = {
        [EXP] = {-1, 1},           [EXPM1] = {-0.07, 0.07}, [LOG] = {0.996, 0.9981},
        [LOG1P] = {-0.005, 0.005}, [POW] = {0.996, 0.9981}, [SIN] = {0.02, 0.08},
        [COS] = {1.49, 1.55},      [ATAN2] = {0, 0.03},     [LOG_GAMMA] = {1.3, 1.7}};
    double share = (double)test_random(seed) * 0x1p-64;
    double a = ranges[f][0] + share * (ranges[f][1] - ranges[f][0]);
    arguments x = {a, f == POW ? (single ? 85 : 700) / (a - 1) : 1.1};
    return single ? as_floats(x) : x;
}

TEST(errors_are_within_the_stated_bounds)
{
    const char *text = getenv("KEEL_MATH_SAMPLES");
    long samples = text ? strtol(text, NULL, 10) : 2000;
    REQUIRE(samples > 0);
    for (function f = 0; f < FUNCTIONS; f++) {
        double worst[2][2] = {{0}};
        for (int single = 0; single < 2; single++) {
            uint64_t seed = f;
            /* MPFR's gamma is ten times as slow as the rest. */
            for (long i = 0; i < samples; i += f == LOG_GAMMA ? 4 : 1) {
                arguments x = (i / 4 % 4 ? next_arguments : peak_arguments)(f, single, &seed);
                check_error(f, single, x, worst[single]);
            }
        }
        printf("\n%-9s double %.4f, subnormal %.4f, float %.4f", functions[f].name, worst[0][0],
               worst[0][1], worst[1][0]);
    }
    mpfr_free_cache();
}

/* MPFR follows Annex F, so it is the reference for zeros, infinities and NaN too. */
TEST(special_cases_and_the_edges_of_each_method_are_right)
{
    static const double specials[] = {
        0, DBL_TRUE_MIN, DBL_MIN, FLT_TRUE_MIN, 0x1p-400, 0.5,     1,       2,        2.5,
        3, 0x1p52 + 1,   0x1p53,  0x1p64,       0x1p400,  FLT_MAX, DBL_MAX, INFINITY, NAN};
    static const double edges[] = {0x1p-60, 0x1p-54, 0x1p-27, 0x1p-20, 0x1p-8, 0x1p-4, 2.25, 8, 1.5,
                                   10, 45, 650, 750, 0x1p18, 0x1p43, 0x1p80,
                                   /* Where exp and log_gamma overflow, and where exp underflows. */
                                   0x1.62e42fefa39efp9, 0x1.754d9278b51a7p1014, 0x1.74910d52d3051p9,
                                   0x1.62e42ep6, 0x1.9fe368p6,
                                   /* Where log_gamma's roundings add up. */
                                   0x1.807c3f4d786d1p0,
                                   /* The double that is nearest to a multiple of pi/2. */
                                   0x1.6ac5b262ca1ffp849};
    const size_t special_count = sizeof specials / sizeof *specials;
    for (function f = 0; f < FUNCTIONS; f++) {
        double worst[2][2] = {{0}};
        size_t pairs = 2 * special_count * (is_binary(f) ? 2 * special_count : 1);
        for (size_t i = 0; i < pairs; i++) {
            size_t a = i % (2 * special_count), b = i / (2 * special_count);
            arguments x = {a % 2 ? -specials[a / 2] : specials[a / 2],
                           b % 2 ? -specials[b / 2] : specials[b / 2]};
            check_error(f, false, x, worst[0]);
            check_error(f, true, as_floats(x), worst[1]);
        }
        for (size_t i = 0; i < 6 * (sizeof edges / sizeof *edges); i++) {
            double edge = double_from(double_bits(edges[i / 6]) + i % 3 - 1);
            arguments x = {i % 2 ? -edge : edge, 3};
            check_error(f, false, x, worst[0]);
            check_error(f, true, as_floats(x), worst[1]);
        }
    }
    mpfr_free_cache();
}
