/** @file
 * Mathematical functions that give the same bits on every platform, and a check that two builds
 * of a program can agree.
 *
 * The C library's functions differ between libraries, and even between processors under one
 * binary. Use these for whatever must repeat. Its `sqrt`, `fabs`, `floor`, `ceil`, `round` and
 * `fmod` have one right result, and need no replacement.
 *
 * Each function takes any argument, treats zeros and infinities as C's Annex F says, and errs by
 * less than one unit in the last place when rounding is to nearest. A NaN result is always the
 * positive quiet one with no payload. None sets `errno` or keel_error_message(), and the
 * floating-point exception flags are unspecified afterwards. Any thread may call them. */
#ifndef KEEL_MATH_H
#define KEEL_MATH_H

#include <keel/base.h>
#include <keel/detail/math.h>

KEEL_BEGIN_C_

/** e to the power `x`. */
KEEL_API double keel_math_exp(double x);
/** keel_math_exp() for a float. */
KEEL_API float keel_math_expf(float x);

/** exp(x) - 1, which stays accurate near 0. */
KEEL_API double keel_math_expm1(double x);
/** keel_math_expm1() for a float. */
KEEL_API float keel_math_expm1f(float x);

/** The natural logarithm: minus infinity at 0, and NaN below. */
KEEL_API double keel_math_log(double x);
/** keel_math_log() for a float. */
KEEL_API float keel_math_logf(float x);

/** log(1 + x), which stays accurate near 0. */
KEEL_API double keel_math_log1p(double x);
/** keel_math_log1p() for a float. */
KEEL_API float keel_math_log1pf(float x);

/** `x` to the power `y`. A negative finite `x` gives NaN unless `y` is whole. */
KEEL_API double keel_math_pow(double x, double y);
/** keel_math_pow() for floats. */
KEEL_API float keel_math_powf(float x, float y);

/** The sine of `x` radians, however many. */
KEEL_API double keel_math_sin(double x);
/** keel_math_sin() for a float. */
KEEL_API float keel_math_sinf(float x);

/** The cosine of `x` radians, however many. */
KEEL_API double keel_math_cos(double x);
/** keel_math_cos() for a float. */
KEEL_API float keel_math_cosf(float x);

/** The angle of the point (`x`, `y`), from -pi to pi. */
KEEL_API double keel_math_atan2(double y, double x);
/** keel_math_atan2() for floats. */
KEEL_API float keel_math_atan2f(float y, float x);

/** The logarithm of the gamma function, so that of n! at n + 1. It is infinity at 0. Unlike C's
 * `lgamma`, it is NaN below 0. */
KEEL_API double keel_math_log_gamma(double x);
/** keel_math_log_gamma() for a float. */
KEEL_API float keel_math_log_gammaf(float x);

/** keel_build_signature() for a language that cannot compile it. `deviations` is 0 if the caller
 * rounds each operation as IEEE 754 says. Otherwise it is the sum of 1 for fused multiply-adds, 2
 * for rewritten expressions and 4 for excess precision. Any thread. */
KEEL_API uint64_t keel_build_signature_with(unsigned deviations);

/** A number to send to a peer, for keel_build_compare(). It holds the release of Keel, what the
 * compiler does to arithmetic in the calling file and in the library, and the calling thread's
 * rounding and flush-to-zero modes. So call it from a file that is compiled as the systems are, on
 * the thread that runs the workloads. */
KEEL_INLINE_ uint64_t keel_build_signature(void)
{
    return keel_build_signature_with(keel_build_deviations_());
}

/** KEEL_OK if the builds with these two signatures compute the same bits from the same source.
 * Otherwise it fails with KEEL_ERROR_CONFLICT, and the message names the side, the cause and any
 * flag that cures it. A build that fuses or rewrites arithmetic fails even against its own
 * signature, as two compilers would do so in different places. Any thread. */
KEEL_API keel_status keel_build_compare(uint64_t ours, uint64_t theirs);

KEEL_END_C_

#endif
