/* Platform: one block of Philox4x32-10. SSE2 makes both products of a round in one instruction, and
 * so needs half as many as Random123's portable code. */
#ifndef KEEL_SRC_RANDOM_BLOCK_H
#define KEEL_SRC_RANDOM_BLOCK_H

#include <assert.h>
#include <stdint.h>

/* Random123 refuses to compile for processors that it has not been tested on, though Philox4x32 is
 * plain C. So for WebAssembly we define the macro of a processor that selects no special code. The
 * system headers that Random123 includes come first, so that they do not see the macro. */
#ifdef __wasm__
#define __s390x__ 1
#include <Random123/philox.h>
#undef __s390x__
#else
#include <Random123/philox.h>
#endif

/* Returns the first half of the block that `key` gives for the counter (`low`, `high`). */
static inline uint64_t philox_block_portable(uint64_t key, uint64_t low, uint64_t high,
                                             uint64_t *second)
{
    philox4x32_key_t words = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    philox4x32_ctr_t counter = {
        {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
    philox4x32_ctr_t block = philox4x32_R(10, counter, words);
    *second = block.v[2] | (uint64_t)block.v[3] << 32;
    return block.v[0] | (uint64_t)block.v[1] << 32;
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(KEEL_PORTABLE)

#include <emmintrin.h>

static inline uint64_t philox_block(uint64_t key, uint64_t low, uint64_t high, uint64_t *second)
{
    const __m128i factors = _mm_set_epi64x(PHILOX_M4x32_1, PHILOX_M4x32_0);
    const __m128i bump = _mm_set_epi64x(PHILOX_W32_1, PHILOX_W32_0);
    __m128i keys = _mm_unpacklo_epi32(_mm_cvtsi64_si128((long long)key), _mm_setzero_si128());
    __m128i block = _mm_set_epi64x((long long)high, (long long)low);
#pragma GCC unroll 10
    for (int round = 0; round < 10; round++) {
        __m128i products = _mm_shuffle_epi32(_mm_mul_epu32(block, factors), 0x1b);
        __m128i mixed = _mm_xor_si128(_mm_srli_epi64(block, 32), keys);
        /* Compilers would otherwise move the key's xor behind the multiplication. */
        __asm__("" : "+x"(mixed));
        block = _mm_xor_si128(products, mixed);
        keys = _mm_add_epi32(keys, bump);
    }
    *second = (uint64_t)_mm_cvtsi128_si64(_mm_unpackhi_epi64(block, block));
    return (uint64_t)_mm_cvtsi128_si64(block);
}

#else

#define philox_block philox_block_portable

#endif

#endif
