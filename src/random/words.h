/* The words of a generator, one at a time. These define every value that Keel draws. */
#ifndef KEEL_SRC_RANDOM_WORDS_H
#define KEEL_SRC_RANDOM_WORDS_H

#include <keel/random.h>

#include <Random123/philox.h>

/* Returns the first half of the block that `key` gives for the counter (`low`, `high`). */
static inline uint64_t philox_block(uint64_t key, uint64_t low, uint64_t high, uint64_t *second)
{
    philox4x32_key_t words = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    philox4x32_ctr_t counter = {
        {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
    philox4x32_ctr_t block = philox4x32_R(10, counter, words);
    *second = block.v[2] | (uint64_t)block.v[3] << 32;
    return block.v[0] | (uint64_t)block.v[1] << 32;
}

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
