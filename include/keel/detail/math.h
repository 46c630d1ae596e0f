/* The probe behind keel_build_signature(). Nothing here is for direct use. */
#ifndef KEEL_DETAIL_MATH_H
#define KEEL_DETAIL_MATH_H

#include <keel/base.h>

#include <float.h>

enum {
    KEEL_CONTRACTION_ = 1,
    KEEL_FAST_MATH_ = 2,
    KEEL_EXCESS_PRECISION_ = 4
};

/* What the compiler of the including file does to arithmetic. No macro shows contraction, or most
 * parts of clang's fast mathematics, so each expression is compared with itself taken in steps. */
KEEL_INLINE_ unsigned keel_build_deviations_(void)
{
    volatile double wide = 1.0 + 1.0 / 1073741824, one = 1, five = 5, three = 3, vast = 1e30;
    volatile double square = wide * wide, sum = vast + one, third = five / three;
    volatile double fused = wide * wide - one, unfused = square - one;
    double offset = vast;
    volatile double cancelled = (offset + one) - offset, kept = sum - vast;
    volatile double by_constant = five / 3;
    unsigned deviations = 0;
    if (fused < unfused || fused > unfused)
        deviations |= KEEL_CONTRACTION_;
    if (cancelled < kept || cancelled > kept || by_constant < third || by_constant > third)
        deviations |= KEEL_FAST_MATH_;
#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || defined(__NO_SIGNED_ZEROS__) || \
    defined(__RECIPROCAL_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
    deviations |= KEEL_FAST_MATH_;
#endif
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
    deviations |= KEEL_EXCESS_PRECISION_;
#endif
    return deviations;
}

#endif
