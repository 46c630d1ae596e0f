/* The rows that time one mathematical function each, on a column of ordinary arguments. A driver
 * names its library's function in BENCH_FUNCTION_LOOP, and lists the rows with BENCH_FUNCTIONS. */
#ifndef KEEL_BENCH_FUNCTIONS_H
#define KEEL_BENCH_FUNCTIONS_H

#include "bench/scenes/driver.h"

#include <math.h>

/* Each has the function, its name in C, its arguments, and the range of x. y is from -5 to 5. */
#define BENCH_FUNCTIONS(X)                      \
    BENCH_BOTH_(X, exp, exp, (x), -20, 20)      \
    BENCH_BOTH_(X, expm1, expm1, (x), -2, 2)    \
    BENCH_BOTH_(X, log, log, (x), 0.001, 10)    \
    BENCH_BOTH_(X, log1p, log1p, (x), -0.9, 2)  \
    BENCH_BOTH_(X, pow, pow, (x, y), 0.1, 10)   \
    BENCH_BOTH_(X, sin, sin, (x), -7, 7)        \
    BENCH_BOTH_(X, cos, cos, (x), -7, 7)        \
    BENCH_BOTH_(X, atan2, atan2, (y, x), -5, 5) \
    BENCH_BOTH_(X, log_gamma, lgamma, (x), 0.1, 30)
#define BENCH_BOTH_(X, name, c_name, ...) \
    X(double, name, c_name, __VA_ARGS__) X(float, name##f, c_name##f, __VA_ARGS__)

static double *bench_xs, *bench_ys, *bench_results;

static inline void bench_draw_arguments(double low, double high)
{
    bench_xs = bench_allocate(bench.size, sizeof *bench_xs);
    bench_ys = bench_allocate(bench.size, sizeof *bench_ys);
    bench_results = bench_allocate(bench.size, sizeof *bench_results);
    for (size_t i = 0; i < bench.size; i++) {
        bench_xs[i] = low + (high - low) * (double)bench_mix(2 * i) * 0x1p-64;
        bench_ys[i] = 10 * (double)bench_mix(2 * i + 1) * 0x1p-64 - 5;
    }
}

/* Libraries differ in the last bit, so this is the sum of the magnitudes, to about four digits. */
static inline uint64_t bench_sum_results(void)
{
    double sum = 0;
    for (size_t i = 0; i < bench.size; i++)
        sum += fabs(bench_results[i]);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits >> 40;
}

#define BENCH_FUNCTION_LOOP(Real, name, call, low, high)       \
    static void set_up_##name(void)                            \
    {                                                          \
        bench_draw_arguments(low, high);                       \
    }                                                          \
    BENCH_HOT static void run_##name(void)                     \
    {                                                          \
        for (size_t i = 0; i < bench.size; i++) {              \
            Real x = (Real)bench_xs[i], y = (Real)bench_ys[i]; \
            (void)y;                                           \
            bench_results[i] = call;                           \
        }                                                      \
    }

#define BENCH_FUNCTION_CASE(Real, name, ...) \
    {"math-" #name, set_up_##name, bench_sum_results, {{BENCH_TIMED, run_##name}}},

#endif
