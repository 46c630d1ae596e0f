/* A stable sort of positions, by whatever they stand for. */
#ifndef KEEL_SRC_BASE_SORT_H
#define KEEL_SRC_BASE_SORT_H

#include <keel/base.h>

/* Whether position `a` must come before `b`. */
typedef bool (*keel_before_fn)(const void *user, uint32_t a, uint32_t b);

/* `spare` has room for `count` too. Sorted input takes one comparison an item, and an order that
 * contradicts itself still gives a permutation. */
void keel_sort(uint32_t *items, uint32_t *spare, size_t count, keel_before_fn before,
               const void *user);

#endif
