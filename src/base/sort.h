/* The two comparison sorts: a stable one that needs spare memory, and one that needs none. The
 * library never calls qsort(), which may allocate without the user's allocator. */
#ifndef KEEL_SRC_BASE_SORT_H
#define KEEL_SRC_BASE_SORT_H

#include <keel/base.h>

/* Whether position `a` must come before `b`. */
typedef bool (*keel_before_fn)(const void *user, uint32_t a, uint32_t b);

/* A stable sort of positions. `spare` has room for `count` too. Sorted input takes one comparison
 * an item, and an order that contradicts itself still gives a permutation. */
void keel_sort(uint32_t *items, uint32_t *spare, size_t count, keel_before_fn before,
               const void *user);

/* qsort() with no allocation, for arrays in which the order of equal items does not matter. Sorted
 * input stays as it is. `items` may be null if `count` is 0. */
void keel_sort_in_place(void *items, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b));

#endif
