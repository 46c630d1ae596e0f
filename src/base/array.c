/* The growth rule of the growable array. */
#include "base/array.h"

void *keel_array_grow(const keel_allocator *allocator, void *items, size_t *capacity, size_t total,
                      size_t size)
{
    size_t grown = *capacity ? *capacity * 2 : (KEEL_CACHE_LINE + size - 1) / size;
    if (grown < total)
        grown = total;
    void *moved = keel_resize(allocator, items, *capacity, grown, size, KEEL_CACHE_LINE);
    if (!moved)
        return items;
    *capacity = grown;
    return moved;
}
