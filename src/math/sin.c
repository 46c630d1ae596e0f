/* sin and cos. An angle is a number of steps of pi/64 and a small rest. The table has the sine and
 * cosine of the steps, and the rule for the sine of a sum adds the rest. */
#include "math/tables.h"

#include <keel/math.h>

enum {
    STEPS_PER_TURN = 128,
    QUARTER_TURN = STEPS_PER_TURN / 4,
    LIMBS = 6,     /* Of 32 bits. They leave 75 good bits for the double nearest to a zero. */
    ZERO_BITS = 64 /* at the start of keel_turn_bits */
};

/* Below this, the count of steps times each part of ANGLE_STEP but the last is exact. */
static const double MODERATE = 0x1p18;

/* The rest is upper + lower, where `upper` has 26 bits. */
typedef struct angle {
    uint32_t steps;
    double upper, lower;
} angle;

/* The fraction of |x| / (2 pi), most significant limb first, for a finite |x| of 2^-12 or more. It
 * is Payne and Hanek's method: the earlier bits of 1 / (2 pi) would add only whole turns. */
static void find_part_of_turn(double x, uint32_t limbs[LIMBS])
{
    uint64_t bits = bits_of(fabs(x)), unit = (uint64_t)1 << FRACTION_BITS;
    uint64_t digits = bits % unit + unit, carry = 0;
    size_t first = (size_t)(bits >> FRACTION_BITS) + ZERO_BITS - EXPONENT_BIAS - FRACTION_BITS;
    for (size_t i = LIMBS; i-- > 0;) {
        const uint32_t *words = &keel_turn_bits[first / 32 + i];
        uint64_t factor = (uint32_t)(((uint64_t)words[0] << 32 | words[1]) >> (32 - first % 32));
        uint64_t low = factor * (uint32_t)digits + (uint32_t)carry;
        limbs[i] = (uint32_t)low;
        carry = factor * (digits >> 32) + (low >> 32) + (carry >> 32);
    }
}

static angle reduce_exactly(double x)
{
    const uint32_t step = (uint32_t)1 << 25;
    uint32_t limbs[LIMBS];
    find_part_of_turn(x, limbs);
    uint32_t centred = limbs[0] + step / 2, steps = centred / step;
    double weight = 0x1p-32;
    keel_pair turns = {((double)(centred % step) - 0.5 * step) * weight, 0};
    for (size_t i = 1; i < LIMBS - 1; i++) {
        weight *= 0x1p-32;
        turns = pair_sum(turns, (keel_pair){limbs[i] * weight, 0});
    }
    keel_pair rest = pair_product(turns, TURN);
    double upper = upper_half(rest.high), lower = (rest.high - upper) + rest.low;
    return x > 0 ? (angle){steps, upper, lower} : (angle){0 - steps, -upper, -lower};
}

/* The sine of `x` and `shift` more steps. */
KEEL_INLINE_ double sine_of(angle x, uint32_t shift)
{
    keel_pair sine = keel_sin_table[(x.steps + shift) % STEPS_PER_TURN];
    keel_pair cosine = keel_sin_table[(x.steps + shift + QUARTER_TURN) % STEPS_PER_TURN];
    double r = x.upper + x.lower, square = r * r, fourth = square * square;
    double odd = (SIN_TERMS[0] + square * SIN_TERMS[1]) + fourth * SIN_TERMS[2];
    double even = (COS_TERMS[0] + square * COS_TERMS[1]) + fourth * COS_TERMS[2];
    double curve = (sine.high + sine.low) * even + (cosine.high + cosine.low) * r * odd;
    keel_pair lead = ordered_sum(sine.high, cosine.high * x.upper);
    double small = (sine.low + cosine.low * r) + cosine.high * x.lower;
    return lead.high + ((lead.low + small) + square * curve);
}

static double sine_of_any(double x, uint32_t shift)
{
    return isfinite(x) ? sine_of(reduce_exactly(x), shift) : not_a_number();
}

KEEL_INLINE_ double shifted_sine(double x, uint32_t shift)
{
    if (!KEEL_LIKELY_(is_within(fabs(x), 0x1p-27, MODERATE)))
        return fabs(x) < 1 ? (shift ? 1 : x) : sine_of_any(x, shift);
    double rounded = x * ANGLE_STEPS_PER_RADIAN + ROUNDER, steps = rounded - ROUNDER;
    double first = x - steps * ANGLE_STEP[0], second = steps * ANGLE_STEP[1];
    double upper = upper_half(first - second);
    /* This close to a multiple of the step, ANGLE_STEP has too few bits. */
    if (!KEEL_LIKELY_(fabs(upper) > fabs(x) * 0x1p-48))
        return sine_of_any(x, shift);
    double lower = ((first - upper) - second) - steps * ANGLE_STEP[2];
    return sine_of((angle){(uint32_t)bits_of(rounded), upper, lower}, shift);
}

double keel_math_sin(double x)
{
    return shifted_sine(x, 0);
}

double keel_math_cos(double x)
{
    return shifted_sine(x, QUARTER_TURN);
}

/* For a moderate float, which is never near enough to a zero to need the exact reduction. */
KEEL_INLINE_ float shifted_sine_of_float(double x, uint32_t shift)
{
    double rounded = x * ANGLE_STEPS_PER_RADIAN + ROUNDER, steps = rounded - ROUNDER;
    double r = (x - steps * ANGLE_STEP[0]) - steps * (ANGLE_STEP[1] + ANGLE_STEP[2]);
    uint32_t index = (uint32_t)bits_of(rounded) + shift;
    keel_pair sine = keel_sin_table[index % STEPS_PER_TURN];
    keel_pair cosine = keel_sin_table[(index + QUARTER_TURN) % STEPS_PER_TURN];
    double square = r * r, level = sine.high + sine.low, rise = (cosine.high + cosine.low) * r;
    double curve = level * (COS_TERMS[0] + square * COS_TERMS[1]) +
                   rise * (SIN_TERMS[0] + square * SIN_TERMS[1]);
    return (float)((level + rise) + square * curve);
}

float keel_math_sinf(float x)
{
    if (KEEL_LIKELY_(is_within(fabs((double)x), 0x1p-27, MODERATE)))
        return shifted_sine_of_float(x, 0);
    return to_float(keel_math_sin(x));
}

float keel_math_cosf(float x)
{
    if (KEEL_LIKELY_(fabsf(x) < (float)MODERATE))
        return shifted_sine_of_float(x, QUARTER_TURN);
    return to_float(keel_math_cos(x));
}
