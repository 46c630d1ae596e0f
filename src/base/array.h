/* The growable array. A zeroed one is empty. Its items are aligned to a cache line, so arrays that
 * different threads fill never share one. Arguments are evaluated more than once. */
#ifndef KEEL_SRC_BASE_ARRAY_H
#define KEEL_SRC_BASE_ARRAY_H

#include "base/memory.h"

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define KEEL_ARRAY(Type)        \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `total` items. False, with the error set, if memory runs out. */
#define KEEL_ARRAY_RESERVE(allocator, array, total)                                             \
    ((total) <= (array)->capacity ||                                                            \
     ((array)->items = keel_array_grow((allocator), (void *)(array)->items, &(array)->capacity, \
                                       (total), sizeof *(array)->items),                        \
      (total) <= (array)->capacity))

/* Appends a value. False, with the error set, if memory runs out. */
#define KEEL_ARRAY_PUSH(allocator, array, ...)                   \
    (KEEL_ARRAY_RESERVE(allocator, array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Frees the items and leaves the array empty. */
#define KEEL_ARRAY_RELEASE(allocator, array)                                                      \
    (keel_release((allocator), (void *)(array)->items, (array)->capacity, sizeof *(array)->items, \
                  KEEL_CACHE_LINE),                                                               \
     (array)->items = NULL, (array)->count = (array)->capacity = 0)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

typedef KEEL_ARRAY(unsigned char) keel_bytes;
typedef KEEL_ARRAY(uint32_t) keel_numbers;

/* Returns the items, moved or not. `capacity` changes only on success. */
void *keel_array_grow(const keel_allocator *allocator, void *items, size_t *capacity, size_t total,
                      size_t size);

#endif
