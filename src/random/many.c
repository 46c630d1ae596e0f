/* Draws for many keys at once: the checks around the fastest kernel. */
#include <keel/random.h>

#include "base/error.h"
#include "random/kernel.h"

#include <math.h>

/* `message` is a string literal, because keel_mistake_note() keeps the pointer. */
static keel_status refuse(const char *message)
{
    keel_mistake_note(message);
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s", message);
}

/* Kernels draw for some keys twice, so a result must not overwrite a key. */
static bool arrays_hold(const uint64_t *keys, size_t count, const void *results, size_t size)
{
    uintptr_t from = (uintptr_t)keys, to = (uintptr_t)results;
    return !count || (keys && results && count <= PTRDIFF_MAX / sizeof *keys &&
                      (from < to ? to - from >= count * sizeof *keys : from - to >= count * size));
}

#define NEEDS_ARRAYS " needs an array of keys and a separate one for the results"

keel_status keel_random_bits_many(keel_random_stream stream, const uint64_t *keys, size_t count,
                                  uint64_t *results)
{
    if (!arrays_hold(keys, count, results, sizeof *results))
        return refuse("keel_random_bits_many" NEEDS_ARRAYS);
    keel_random_kernel_get(0)->bits(stream.bits, keys, count, results);
    return KEEL_OK;
}

keel_status keel_random_below_many(keel_random_stream stream, const uint64_t *keys, size_t count,
                                   uint32_t bound, uint32_t *results)
{
    if (!arrays_hold(keys, count, results, sizeof *results))
        return refuse("keel_random_below_many" NEEDS_ARRAYS);
    if (!bound)
        return refuse("keel_random_below_many needs a bound above 0");
    if (!keel_random_kernel_get(0)->below(stream.bits, keys, count, bound, results))
        keel_random_kernel_portable.below(stream.bits, keys, count, bound, results);
    return KEEL_OK;
}

keel_status keel_random_chance_many(keel_random_stream stream, const uint64_t *keys, size_t count,
                                    double probability, bool *results)
{
    if (!arrays_hold(keys, count, results, sizeof *results))
        return refuse("keel_random_chance_many" NEEDS_ARRAYS);
    if (isnan(probability))
        return refuse("keel_random_chance_many needs a probability, not NaN");
    if (probability < 0)
        keel_mistake_note("keel_random_chance_many needs a probability of 0 or more");
    /* Scaling by 2^53 is exact, so the limit counts the uniform values below the probability. */
    double share = probability < 0 ? 0 : probability > 1 ? 1 : probability;
    uint64_t limit = (uint64_t)(int64_t)ceil(share * 0x1p53);
    keel_random_kernel_get(0)->chance(stream.bits, keys, count, limit, results);
    return KEEL_OK;
}
