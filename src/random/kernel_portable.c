/* The kernel for any processor: one key at a time. */
#include "random/kernel.h"
#include "random/words.h"

static void draw_bits(uint64_t stream, const uint64_t *keys, size_t count, uint64_t *results)
{
    for (size_t i = 0; i < count; i++)
        results[i] = next_word(&(keel_random){.stream = stream, .key = keys[i]});
}

static bool draw_below(uint64_t stream, const uint64_t *keys, size_t count, uint32_t bound,
                       uint32_t *results)
{
    for (size_t i = 0; i < count; i++)
        results[i] = (uint32_t)next_below(&(keel_random){.stream = stream, .key = keys[i]}, bound);
    return true;
}

static void draw_chance(uint64_t stream, const uint64_t *keys, size_t count, uint64_t limit,
                        bool *results)
{
    for (size_t i = 0; i < count; i++)
        results[i] = next_word(&(keel_random){.stream = stream, .key = keys[i]}) >> 11 < limit;
}

const keel_random_kernel keel_random_kernel_portable = {"portable", draw_bits, draw_below,
                                                        draw_chance};
