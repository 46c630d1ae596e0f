/* Makes the rest of a file round each operation to a double, in the order written, whatever flags
 * it is compiled with. Flags that cannot be undone are refused. Include it before any function. */
#ifndef KEEL_SRC_MATH_ROUNDING_H
#define KEEL_SRC_MATH_ROUNDING_H

#include <float.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Keel needs IEEE 754 arithmetic: build it without -ffast-math, -Ofast or any part of them"
#endif

#if FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
#error "Keel needs doubles without excess precision: on 32-bit x86, add -msse2 -mfpmath=sse"
#endif

_Static_assert(DBL_MANT_DIG == 53 && sizeof 0.1 == 8,
               "Keel needs doubles and constants of 64 bits");

#if defined(__clang__)
#if defined(__x86_64__) || defined(__i386__)
#pragma float_control(precise, on)
#if defined(__FMA__) || defined(__FMA4__)
/* Under -ffp-contract=fast, clang fuses whatever may not trap, in spite of FP_CONTRACT. */
#pragma clang fp exceptions(maytrap)
#endif
#endif
#pragma clang fp reassociate(off)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

#endif
