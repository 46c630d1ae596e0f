/* The words of a generator, one at a time. These define every value that Keel draws. */
#ifndef KEEL_SRC_RANDOM_WORDS_H
#define KEEL_SRC_RANDOM_WORDS_H

#include <keel/random.h>

#include "random/block.h"

static inline uint64_t next_word(keel_random *random)
{
    uint64_t draw = random->draws++;
    if (draw & 1)
        return random->spare;
    return philox_block(random->stream, random->key, draw >> 1, &random->spare);
}

static inline double next_uniform(keel_random *random)
{
    return (double)(int64_t)(next_word(random) >> 11) * 0x1p-53;
}

/* Neither 0 nor 1, so that its logarithm is finite and negative. */
static inline double next_open_uniform(keel_random *random)
{
    return (double)(int64_t)(next_word(random) >> 11 | 1) * 0x1p-53;
}

static inline uint64_t product_high(uint64_t a, uint64_t b)
{
#if defined(__SIZEOF_INT128__) && !defined(KEEL_PORTABLE)
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
#else
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    uint64_t other = a_low * b_high + (uint32_t)middle;
    return a_high * b_high + (middle >> 32) + (other >> 32);
#endif
}

/* Lemire's method: the high half of word x bound, less the few words that would favour some
 * results. It divides only when a word might be one of those. */
static inline uint64_t next_below(keel_random *random, uint64_t bound)
{
    uint64_t word = next_word(random);
    if (word * bound < bound)
        for (uint64_t surplus = (0 - bound) % bound; word * bound < surplus;)
            word = next_word(random);
    return product_high(word, bound);
}

#endif
