/* atan2. The shorter side over the longer is near some c = i/64, whose arctangent is in the table.
 * What remains is the arctangent of t = (shorter - c longer) / (longer + c shorter). */
#include "math/tables.h"

#include <keel/math.h>

/* For y >= 0, the angle is quarters pi/2 + sign atan(shorter / longer). */
typedef struct octant {
    double quarters, sign;
} octant;

/* Lookups, as branches on a direction would be mispredicted. */
KEEL_INLINE_ octant octant_of(double y, double x)
{
    static const octant octants[2][2] = {{{0, 1}, {1, -1}}, {{2, -1}, {1, 1}}};
    return octants[bits_of(x) >> 63][fabs(y) > fabs(x)];
}

KEEL_INLINE_ double lesser(double a, double b)
{
    return a < b ? a : b;
}

KEEL_INLINE_ double greater(double a, double b)
{
    return a > b ? a : b;
}

/* For sides from 2^-400 to 2^400, whose products neither overflow nor lose bits. */
KEEL_INLINE_ double angle_of(double shorter, double longer, octant where)
{
    int index = (int)(shorter / longer * 64 + 0.5);
    double c = index * 0x1p-6, longer_upper = upper_half(longer);
    double above = (shorter - c * longer_upper) - c * (longer - longer_upper); /* It is exact. */
    double below = longer + c * shorter, below_upper = upper_half(below);
    double below_rest = (longer - below_upper) + c * shorter, inverse = 1 / below;
    double t = above * inverse, upper = upper_half(t), square = t * t;
    double lower = ((above - upper * below_upper) - upper * below_rest) * inverse;
    double curve = t * square * (ATAN_TERMS[0] + square * (ATAN_TERMS[1] + square * ATAN_TERMS[2]));
    keel_pair entry = keel_atan_table[index];
    keel_pair lead =
        ordered_sum(where.quarters * HALF_PI.high + where.sign * entry.high, where.sign * upper);
    double small = lead.low + where.quarters * HALF_PI.low;
    return lead.high + (small + where.sign * ((entry.low + curve) + lower));
}

static double angle_of_any(double shorter, double longer, octant where)
{
    if (isinf(shorter))
        return angle_of(1, 1, where);
    double ratio = shorter == 0 ? 0 : shorter / longer;
    if (ratio < 0x1p-60)
        return where.quarters * HALF_PI.high + (where.quarters * HALF_PI.low + where.sign * ratio);
    double scale = longer > 1 ? 0x1p-700 : 0x1p700;
    return angle_of(shorter * scale, longer * scale, where);
}

double keel_math_atan2(double y, double x)
{
    if (isunordered(x, y))
        return not_a_number();
    double shorter = lesser(fabs(y), fabs(x)), longer = greater(fabs(x), fabs(y));
    if (KEEL_LIKELY_(shorter > 0x1p-400 && longer < 0x1p400))
        return copysign(angle_of(shorter, longer, octant_of(y, x)), y);
    return copysign(angle_of_any(shorter, longer, octant_of(y, x)), y);
}

float keel_math_atan2f(float y, float x)
{
    double across = fabs((double)x), up = fabs((double)y);
    if (!KEEL_LIKELY_(is_within(across + up, DBL_MIN, INFINITY)))
        return to_float(keel_math_atan2(y, x));
    double ratio = lesser(up, across) / greater(across, up);
    int index = (int)(ratio * 64 + 0.5);
    double c = index * 0x1p-6, t = (ratio - c) / (1 + ratio * c), square = t * t;
    double rest = t + t * square * (ATAN_TERMS[0] + square * ATAN_TERMS[1]);
    octant where = octant_of(y, x);
    double angle =
        where.quarters * HALF_PI.high + where.sign * (keel_atan_table[index].high + rest);
    return copysignf((float)angle, y);
}
