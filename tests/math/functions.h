/* The functions under test, and seeded arguments for each. Arguments are made from integers and
 * exact operations, so they are the same on every platform and under any flags. */
#ifndef KEEL_TESTS_MATH_FUNCTIONS_H
#define KEEL_TESTS_MATH_FUNCTIONS_H

#include "tests/support/test.h"

#include <keel/math.h>
#include <math.h>
#include <string.h>

typedef enum function {
    EXP,
    EXPM1,
    LOG,
    LOG1P,
    POW,
    SIN,
    COS,
    ATAN2,
    LOG_GAMMA,
    FUNCTIONS
} function;

static const struct {
    const char *name;
    double (*unary)(double);
    float (*unary_float)(float);
    double (*binary)(double, double);
    float (*binary_float)(float, float);
} functions[FUNCTIONS] = {
    {"exp", .unary = keel_math_exp, keel_math_expf},
    {"expm1", .unary = keel_math_expm1, keel_math_expm1f},
    {"log", .unary = keel_math_log, keel_math_logf},
    {"log1p", .unary = keel_math_log1p, keel_math_log1pf},
    {"pow", .binary = keel_math_pow, keel_math_powf},
    {"sin", .unary = keel_math_sin, keel_math_sinf},
    {"cos", .unary = keel_math_cos, keel_math_cosf},
    {"atan2", .binary = keel_math_atan2, keel_math_atan2f},
    {"log_gamma", .unary = keel_math_log_gamma, keel_math_log_gammaf},
};

static inline bool is_binary(function f)
{
    return f == POW || f == ATAN2;
}

typedef struct arguments {
    double a, b;
} arguments;

static inline uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_from(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without `volatile`, gcc 12 vectorises the two conversions and then drops them. */
static inline arguments as_floats(arguments x)
{
    volatile float a = (float)x.a, b = (float)x.b;
    return (arguments){a, b};
}

/* The bits of a result: a float's if `single`, or else a double's. */
static inline uint64_t result_bits(function f, bool single, arguments x)
{
    if (!single)
        return double_bits(!is_binary(f) ? functions[f].unary(x.a) : functions[f].binary(x.a, x.b));
    float result = !is_binary(f) ? functions[f].unary_float((float)x.a)
                                 : functions[f].binary_float((float)x.a, (float)x.b);
    uint32_t bits;
    memcpy(&bits, &result, sizeof bits);
    return bits;
}

/* A number of either sign, with an exponent from `low` to `high`. */
static inline double spread(uint64_t *seed, int low, int high)
{
    uint64_t exponent = (uint64_t)(1023 + low) + test_random(seed) % (uint64_t)(high - low + 1);
    return double_from((test_random(seed) & 0x800fffffffffffff) | exponent << 52);
}

static inline double any_number(uint64_t *seed, bool single, bool subnormal)
{
    uint64_t bits = test_random(seed);
    if (single)
        return float_from((uint32_t)bits & (subnormal ? 0x807fffff : UINT32_MAX));
    return double_from(bits & (subnormal ? 0x800fffffffffffff : UINT64_MAX));
}

/* Arguments where the function is hardest: near its zeros, its overflow and its underflow. */
static inline arguments hard_arguments(function f, bool single, uint64_t *seed)
{
    double small = spread(seed, single ? -24 : -53, -1), wide = spread(seed, 0, 0);
    double count = (double)(test_random(seed) % 200000);
    switch (f) {
    case EXP:
    case EXPM1:
        return (arguments){wide * (single ? 64 : 512), 0};
    case LOG:
        return (arguments){1 + small, 0};
    case LOG1P:
        return (arguments){wide < 0 ? fabs(small) - 1 : small, 0};
    case POW:
        if (count < 50000)
            return (arguments){wide * 4, floor(count / 500) - 50};
        return (arguments){1 + small, wide * (single ? 64 : 512) / small};
    case SIN:
    case COS:
        return (arguments){count * 0x1.921fb54442d18p0, 0};
    case ATAN2: {
        double scale = spread(seed, single ? -126 : -1022, single ? 126 : 1022);
        return (arguments){scale * spread(seed, -8, 0), scale};
    }
    default:
        return (arguments){(wide < 0 ? 1 : 2) + small, 0};
    }
}

/* Of each eight: one from all bit patterns, one subnormal, two hard, and four ordinary. */
static inline arguments next_arguments(function f, bool single, uint64_t *seed)
{
    uint64_t kind = test_random(seed) % 8;
    arguments x;
    if (kind < 2) {
        x.a = any_number(seed, single, kind == 1);
        x.b = f == POW ? spread(seed, -4, 0) : any_number(seed, single, test_random(seed) % 2);
    } else if (kind < 4) {
        x = hard_arguments(f, single, seed);
    } else {
        x.a = kind == 4 ? spread(seed, -64, 66) : spread(seed, -8, 5);
        x.b = spread(seed, -8, 5);
    }
    if (f == LOG || f == LOG_GAMMA || (f == LOG1P && x.a < -1) || (f == POW && x.b != floor(x.b)))
        x.a = fabs(x.a);
    return single ? as_floats(x) : x;
}

#endif
