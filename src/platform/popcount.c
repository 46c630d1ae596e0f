/* Platform: POPCNT is not in baseline x86-64, so a build for any such processor picks it at run
 * time. Elsewhere the compiler chooses. */
#include "platform/popcount.h"

#include <keel/base.h>

KEEL_INLINE_ size_t count_bits(const uint64_t *words, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (size_t)__builtin_popcountll(words[i]);
    return total;
}

#if defined(__x86_64__) && !defined(__POPCNT__) && !defined(KEEL_PORTABLE)

__attribute__((target("popcnt"))) static size_t count_with_popcnt(const uint64_t *words,
                                                                  size_t count)
{
    return count_bits(words, count);
}

size_t keel_popcount(const uint64_t *words, size_t count)
{
    return __builtin_cpu_supports("popcnt") ? count_with_popcnt(words, count)
                                            : count_bits(words, count);
}

#else

size_t keel_popcount(const uint64_t *words, size_t count)
{
    return count_bits(words, count);
}

#endif
