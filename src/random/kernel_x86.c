/* Platform: x86's vector kernels, and the choice among them. Elsewhere there is the portable one.
 */
#include "random/kernel.h"

/* GCC for Windows does not align the stack for vectors of more than 16 bytes. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32) && !defined(KEEL_PORTABLE)

#include <Random123/philox.h>
#include <immintrin.h>
#include <string.h>

/* Stores the low `count` bits of `mask`, at most 4, as a bool each. */
static inline void put_mask(bool *to, int mask, size_t count)
{
    uint32_t bytes = (uint32_t)mask * 0x00204081 & 0x01010101;
    memcpy(to, &bytes, count);
}

#define NAMED(name) name##_sse2
#define TARGET "sse2"
#define LANES 2
#define VECTORS 2
#define NARROWER keel_random_kernel_portable
#define MULTIPLY(a, b) ((VECTOR)_mm_mul_epu32((__m128i)(a), (__m128i)(b)))
#define HIGH(a) ((VECTOR)_mm_shuffle_epi32((__m128i)(a), 0xf5))
#define PUT_HIGHS(to, a) _mm_storeu_si64(to, _mm_shuffle_epi32((__m128i)(a), 0x0d))
#define PUT_SIGNS(to, a) put_mask(to, _mm_movemask_pd((__m128d)(a)), LANES)
#include "random/kernel_body.h"

#define NAMED(name) name##_avx2
#define TARGET "avx2"
#define LANES 4
#define VECTORS 2
#define NARROWER kernel_sse2
#define MULTIPLY(a, b) ((VECTOR)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#define HIGH(a) ((VECTOR)_mm256_shuffle_epi32((__m256i)(a), 0xf5))
#define PUT_HIGHS(to, a)                                                 \
    _mm_storeu_si128((__m128i_u *)(to),                                  \
                     _mm256_castsi256_si128(_mm256_permutevar8x32_epi32( \
                         (__m256i)(a), _mm256_setr_epi32(1, 3, 5, 7, 1, 3, 5, 7))))
#define PUT_SIGNS(to, a) put_mask(to, _mm256_movemask_pd((__m256d)(a)), LANES)
#include "random/kernel_body.h"

#define NAMED(name) name##_avx512
#define TARGET "avx512f"
#define LANES 8
#define VECTORS 4
#define NARROWER kernel_avx2
#define MULTIPLY(a, b) ((VECTOR)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#define HIGH(a) ((VECTOR)_mm512_shuffle_epi32((__m512i)(a), _MM_PERM_DDBB))
#define PUT_HIGHS(to, a) \
    _mm256_storeu_si256((__m256i_u *)(to), _mm512_cvtepi64_epi32((__m512i)((a) >> 32)))
#define PUT_SIGNS(to, a) _mm_storeu_si64(to, _mm512_cvtepi64_epi8((__m512i)((a) >> 63)))
#include "random/kernel_body.h"

const keel_random_kernel *keel_random_kernel_get(size_t rank)
{
    static const keel_random_kernel *const kernels[] = {&kernel_avx512, &kernel_avx2, &kernel_sse2,
                                                        &keel_random_kernel_portable};
    size_t fastest = !__builtin_cpu_supports("avx2") ? 2 : !__builtin_cpu_supports("avx512f");
    return rank < 4 - fastest ? kernels[fastest + rank] : NULL;
}

#else

const keel_random_kernel *keel_random_kernel_get(size_t rank)
{
    return rank ? NULL : &keel_random_kernel_portable;
}

#endif
