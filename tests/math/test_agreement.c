/* Signatures of builds, as far as one program can vary them. flags.sh varies the compiler's flags.
 */
#include "tests/support/test.h"

#include <fenv.h>
#include <keel/math.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

TEST(a_strict_build_has_one_signature_everywhere_and_agrees_with_it)
{
    uint64_t ours = keel_build_signature();
    CHECK_EQUAL(ours & UINT32_MAX, 0xe4900000);
    CHECK_OK(keel_build_compare(ours, keel_build_signature_with(0)));
}

TEST(a_disagreement_names_its_side_and_cause)
{
    uint64_t ours = keel_build_signature(), fused = keel_build_signature_with(1);
    CHECK_FAILS(keel_build_compare(ours, fused), KEEL_ERROR_CONFLICT, "the peer's program fuses");
    CHECK_FAILS(keel_build_compare(fused, fused), KEEL_ERROR_CONFLICT, "this program fuses");
    CHECK_FAILS(keel_build_compare(keel_build_signature_with(3), ours), KEEL_ERROR_CONFLICT,
                "without -ffast-math");
    CHECK_FAILS(keel_build_compare(ours, keel_build_signature_with(4)), KEEL_ERROR_CONFLICT,
                "-mfpmath=sse");
    CHECK_FAILS(keel_build_compare(ours, ours | 0x10), KEEL_ERROR_CONFLICT,
                "the peer's Keel library fuses");
    CHECK_FAILS(keel_build_compare(ours, ours ^ 0x10000), KEEL_ERROR_CONFLICT, "other results");
    CHECK_FAILS(keel_build_compare(ours, (uint64_t)7008009 << 32), KEEL_ERROR_CONFLICT,
                "the peer has 7.8.9");
    CHECK_FAILS(keel_build_compare(ours, 0), KEEL_ERROR_ARGUMENT, "keel_build_signature");
}

#if defined(FE_UPWARD) && !defined(__wasm__)
TEST(peers_must_round_alike)
{
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const char *const messages[] = {"peer rounds upward", "peer rounds downward",
                                    "peer rounds toward zero"};
    uint64_t ours = keel_build_signature();
    for (int i = 0; i < 3; i++) {
        REQUIRE(fesetround(modes[i]) == 0);
        uint64_t theirs = keel_build_signature();
        fesetround(FE_TONEAREST);
        CHECK_FAILS(keel_build_compare(ours, theirs), KEEL_ERROR_CONFLICT, messages[i]);
        CHECK_OK(keel_build_compare(theirs, theirs));
    }
}
#endif

#ifdef __SSE2__
TEST(peers_must_treat_subnormals_alike)
{
    const unsigned usual = _mm_getcsr(), modes[] = {0x8000, 0x40};
    const char *const messages[] = {"peer flushes results to", "peer flushes operands to"};
    uint64_t ours = keel_build_signature();
    for (int i = 0; i < 2; i++) {
        _mm_setcsr(usual | modes[i]);
        uint64_t theirs = keel_build_signature();
        _mm_setcsr(usual);
        CHECK_FAILS(keel_build_compare(ours, theirs), KEEL_ERROR_CONFLICT, messages[i]);
    }
}
#endif
