/* A bottom-up merge sort of positions, and a heap sort of anything. */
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

typedef struct heap {
    unsigned char *items;
    size_t count, size;
    int (*compare)(const void *a, const void *b);
} heap;

static bool is_less(const heap *all, size_t a, size_t b)
{
    return all->compare(all->items + a * all->size, all->items + b * all->size) < 0;
}

static void swap(const heap *all, size_t a, size_t b)
{
    unsigned char *first = all->items + a * all->size;
    unsigned char *second = all->items + b * all->size;
    for (size_t i = 0; i < all->size; i++) {
        unsigned char held = first[i];
        first[i] = second[i];
        second[i] = held;
    }
}

static void sift_down(const heap *all, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < all->count; parent = child) {
        child += child + 1 < all->count && is_less(all, child, child + 1);
        if (!is_less(all, parent, child))
            return;
        swap(all, parent, child);
    }
}

void keel_sort_in_place(void *items, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b))
{
    heap all = {items, count, size, compare};
    size_t sorted = 1;
    while (sorted < count && !is_less(&all, sorted, sorted - 1))
        sorted++;
    if (sorted >= count)
        return;
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(&all, parent);
    while (--all.count) {
        swap(&all, 0, all.count);
        sift_down(&all, 0);
    }
}
