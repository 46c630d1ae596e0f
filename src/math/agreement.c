/* Whether two builds can compute the same bits. This file leaves out math/rounding.h, so that its
 * probe sees the flags that the rest of the library was compiled with. */
#include <keel/math.h>
#include <keel/version.h>

#include "base/error.h"

#include <float.h>
#include <string.h>

/* Where the parts of a signature begin. Every release keeps the version in the upper half. */
enum {
    PROGRAM_AT = 0,
    LIBRARY_AT = 4,
    ROUNDING_AT = 8,
    FLUSHING_AT = 12,
    RESULTS_AT = 16,
    VERSION_AT = 32
};

enum {
    TO_NEAREST,
    UPWARD,
    DOWNWARD,
    TOWARD_ZERO
};

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* By arithmetic, as fegetround() need not see a mode that was set in a control register. */
static uint64_t find_rounding(void)
{
    volatile double one = 1, minus_one = -1, tiny = 0x1p-60;
    volatile double above = one + tiny, below = minus_one - tiny, within = one - tiny;
    return above > 1 ? UPWARD : below < -1 ? DOWNWARD : within < 1 ? TOWARD_ZERO : TO_NEAREST;
}

/* One bit if subnormal results become zero, and one if subnormal operands do. */
static uint64_t find_flushing(void)
{
    volatile double least_normal = DBL_MIN, subnormal = 0x1p-1030;
    volatile double result = least_normal / 3, operand = subnormal * 0x1p60;
    return (bits_of(result) ? 0U : 1U) | (bits_of(operand) ? 0U : 2U);
}

/* A 16-bit hash of some results. It differs in a library that was changed or miscompiled. */
static uint64_t sample_results(void)
{
    uint64_t hash = 0;
    for (int i = 1; i <= 64; i++) {
        double x = i * 0x1.3579bdfp-3;
        const double results[] = {keel_math_expm1(x),    keel_math_log1p(x),
                                  keel_math_pow(x, x),   keel_math_sin(x),
                                  keel_math_atan2(x, 3), keel_math_log_gamma(x)};
        for (size_t k = 0; k < sizeof results / sizeof *results; k++)
            hash = (hash ^ hash >> 32 ^ bits_of(results[k])) * 0x9e3779b97f4a7c15;
    }
    return hash >> 48;
}

uint64_t keel_build_signature_with(unsigned deviations)
{
    return (uint64_t)(deviations & 15) << PROGRAM_AT |
           (uint64_t)keel_build_deviations_() << LIBRARY_AT | find_rounding() << ROUNDING_AT |
           find_flushing() << FLUSHING_AT | sample_results() << RESULTS_AT |
           (uint64_t)KEEL_VERSION << VERSION_AT;
}

static unsigned part_of(uint64_t signature, unsigned at)
{
    return (unsigned)(signature >> at) & 15;
}

static keel_status check_flags(const char *whose, uint64_t signature, unsigned at)
{
    unsigned deviations = part_of(signature, at);
    if (!deviations)
        return KEEL_OK;
    const char *fault = "fuses multiplications with additions: compile it with -ffp-contract=off";
    if (deviations & KEEL_EXCESS_PRECISION_)
        fault = "keeps excess precision: compile it with -msse2 -mfpmath=sse";
    else if (deviations & KEEL_FAST_MATH_)
        fault = "rewrites arithmetic: compile it without -ffast-math or any part of it";
    return KEEL_FAIL(KEEL_ERROR_CONFLICT, "%s %s %s", whose,
                     at == PROGRAM_AT ? "program" : "Keel library", fault);
}

static keel_status check_modes(uint64_t ours, uint64_t theirs)
{
    static const char *const roundings[] = {"to nearest", "upward", "downward", "toward zero"};
    static const char *const flushings[] = {"keeps subnormal numbers", "flushes results to zero",
                                            "flushes operands to zero",
                                            "flushes results and operands to zero"};
    unsigned our = part_of(ours, ROUNDING_AT) % 4, their = part_of(theirs, ROUNDING_AT) % 4;
    if (our != their)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "this program rounds %s, but the peer rounds %s",
                         roundings[our], roundings[their]);
    our = part_of(ours, FLUSHING_AT) % 4;
    their = part_of(theirs, FLUSHING_AT) % 4;
    if (our != their)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "this program %s, but the peer %s", flushings[our],
                         flushings[their]);
    return KEEL_OK;
}

keel_status keel_build_compare(uint64_t ours, uint64_t theirs)
{
    unsigned our = (unsigned)(ours >> VERSION_AT), their = (unsigned)(theirs >> VERSION_AT);
    if (!our || !their)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s needs two values of keel_build_signature",
                         __func__);
    if (our != their)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "this program has Keel %u.%u.%u, but the peer has %u.%u.%u", our / 1000000,
                         our / 1000 % 1000, our % 1000, their / 1000000, their / 1000 % 1000,
                         their % 1000);
    if (check_flags("this", ours, PROGRAM_AT) || check_flags("this", ours, LIBRARY_AT) ||
        check_flags("the peer's", theirs, PROGRAM_AT) ||
        check_flags("the peer's", theirs, LIBRARY_AT) || check_modes(ours, theirs))
        return KEEL_ERROR_CONFLICT;
    if (ours != theirs)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "the peer's Keel library computes other results than this one");
    return KEEL_OK;
}
