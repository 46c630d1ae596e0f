/* The group that would serve a view, and what it would save and cost.
 * Costs are in nominal nanoseconds, from counts alone, so every machine gets the same figures. */
#ifndef KEEL_SRC_GROUPING_PROPOSAL_H
#define KEEL_SRC_GROUPING_PROPOSAL_H

#include "view/loop.h"

enum {
    /* The least saving for which a group is advised. It covers a new plan, and rules out tiny
     * joins. */
    KEEL_LEAST_GROUP_PRICE = 20000
};

/* The group of a loop's required and excluded components, in the order of their names. False if no
 * group would help it. */
bool keel_proposal_of(const keel_loop *loop, keel_group *proposal);

/* An order of groups by their types' names; 0 for the same types. */
int keel_proposal_compare(const keel_group *a, const keel_group *b);

/* The world's group with just these types, or null. */
keel_group *keel_proposal_find(const keel_group *proposal);

/* Whether the group would reorder a sorted or arranged storage, or clash with a user's group. */
bool keel_proposal_is_barred(const keel_group *proposal);

/* What the group would have cost to maintain so far. The insertions that first filled its storages
 * do not count. */
uint64_t keel_proposal_upkeep(const keel_group *proposal);

#endif
