/* Ordered sets of entity indices that find their k-th member in logarithmic time.
 *
 * A small set lies in its own 32 bytes. A larger one is a B+ tree whose branches count their
 * members, with nodes from a pool that all the sets of an index share. A zeroed set is empty. */
#ifndef KEEL_SRC_PROPERTY_MEMBERS_H
#define KEEL_SRC_PROPERTY_MEMBERS_H

#include "base/array.h"

enum {
    KEEL_FEW_MEMBERS = 7
};

typedef struct keel_members {
    uint32_t count;
    union {
        uint32_t few[KEEL_FEW_MEMBERS];
        struct {
            uint32_t root, height; /* A leaf has height 0. */
            uint32_t lowest, highest;
        };
    };
} keel_members;

typedef struct keel_member_pool {
    KEEL_ARRAY(struct keel_member_node) nodes;
    uint32_t first_free; /* Plus one. */
    uint32_t free_count;
} keel_member_pool;

/* `member` is not in the set. On failure the set is as it was. */
keel_status keel_members_add(keel_member_pool *pool, const keel_allocator *allocator,
                             keel_members *set, uint32_t member);

/* `member` is in the set. */
void keel_members_remove(keel_member_pool *pool, keel_members *set, uint32_t member);

/* The member with `rank` members below it, which is less than the count. */
uint32_t keel_members_select(const keel_member_pool *pool, const keel_members *set, size_t rank);

/* How many members are below `bound`. */
size_t keel_members_rank(const keel_member_pool *pool, const keel_members *set, uint32_t bound);

/* Writes all the members, in ascending order. */
void keel_members_copy(const keel_member_pool *pool, const keel_members *set, uint32_t *members);

/* Clearing and releasing a pool invalidate all its sets. Clearing keeps the memory. */
size_t keel_member_pool_bytes(const keel_member_pool *pool);
void keel_member_pool_clear(keel_member_pool *pool);
void keel_member_pool_release(keel_member_pool *pool, const keel_allocator *allocator);

/* How many of some ascending numbers are below `bound`. */
static inline size_t keel_count_below(const uint32_t *numbers, size_t count, uint32_t bound)
{
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += numbers[first + count / 2 - 1] < bound ? count / 2 : 0;
    return first + (count && numbers[first] < bound);
}

#endif
