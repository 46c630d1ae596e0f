/* Bottom-up merge sort. */
#include "base/sort.h"

#include <string.h>

void keel_sort(uint32_t *items, uint32_t *spare, size_t count, keel_before_fn before,
               const void *user)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t begin = 0; begin + width < count; begin += 2 * width) {
            size_t right = begin + width;
            size_t end = right + width < count ? right + width : count;
            if (!before(user, items[right], items[right - 1]))
                continue;
            memcpy(spare, items + begin, width * sizeof *items);
            for (size_t left = 0, to = begin; left < width; to++)
                items[to] = right < end && before(user, items[right], spare[left]) ? items[right++]
                                                                                   : spare[left++];
        }
    }
}
