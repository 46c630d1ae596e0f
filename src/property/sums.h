/* Sum trees: weights by entity index, to draw from in logarithmic time.
 *
 * A tree forks at the highest bit in which its members differ, and each sum is that of the two
 * below it. So its shape and every rounding follow from the members and their weights, and not from
 * the order in which they came. Members that weigh 0 are left out, which changes no sum. */
#ifndef KEEL_SRC_PROPERTY_SUMS_H
#define KEEL_SRC_PROPERTY_SUMS_H

#include "base/array.h"

#include <math.h>

enum {
    KEEL_SUM_DEPTH = 32 /* The most forks above a member. */
};

/* A tree or a part of one. A zeroed one is empty. */
typedef struct keel_sum {
    double total;  /* NaN if a weight is. */
    uint32_t bit;  /* The bit that separates its two sides, as a mask; or 0 if it is one member. */
    uint32_t item; /* The number of the fork, or the member. */
} keel_sum;

typedef struct keel_sum_fork {
    keel_sum sides[2];
} keel_sum_fork;

/* The forks of all the trees of an index. */
typedef struct keel_sum_pool {
    KEEL_ARRAY(keel_sum_fork) forks;
    uint32_t first_free; /* Plus one. A free fork's first item is the next. */
} keel_sum_pool;

/* The number itself, or NaN if it is negative or not finite. */
static inline double keel_as_weight(double number)
{
    return isfinite(number) && number >= 0 ? number : NAN;
}

/* Sets a member's weight, which is 0, positive or NaN. Only adding a member can fail. */
keel_status keel_sum_set(keel_sum_pool *pool, const keel_allocator *allocator, keel_sum *tree,
                         uint32_t member, double weight);

/* An urn is a sum tree to draw from without replacement. It may share the forks of a pool, and
 * copies one before changing it. */
typedef struct keel_urn {
    keel_sum tree;
    const keel_sum_fork *shared;
    uint32_t shared_count; /* The numbers of its own forks start here. */
    keel_sum_fork *own;
    uint32_t own_count;
} keel_urn;

/* Fills an urn that shares no forks and has room for one per member. Set `urn`, and zero the
 * rest. */
typedef struct keel_urn_filler {
    keel_urn *urn;
    uint32_t latest;
    size_t depth;
    struct {
        keel_sum lower;
        uint32_t bit;
    } open[KEEL_SUM_DEPTH]; /* The forks above the latest member that have it on their upper side.
                             */
} keel_urn_filler;

/* Members come in ascending order. */
void keel_urn_add(keel_urn_filler *filler, uint32_t member, double weight);
void keel_urn_finish(keel_urn_filler *filler);

/* The member that lies at `share` of the total, which is finite and above 0. If the total is NaN,
 * it is the first member whose weight is. */
uint32_t keel_urn_find(const keel_urn *urn, double share);

/* Removes a member. `own` must have room for a copy of each shared fork above it. */
void keel_urn_remove(keel_urn *urn, uint32_t member);

#endif
