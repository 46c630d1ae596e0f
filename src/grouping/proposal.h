/* The group that would serve a view, and what it would save and cost.
 * Costs are in nominal nanoseconds, from counts alone, so every machine gets the same figures. */
#ifndef KEEL_SRC_GROUPING_PROPOSAL_H
#define KEEL_SRC_GROUPING_PROPOSAL_H

#include "view/loop.h"

enum {
    /* What any group costs to create: a new plan, and not bothering with joins that are tiny. */
    KEEL_LEAST_GROUP_PRICE = 20000
};

/* The group of a loop's required and excluded components, in the order of their names. False if no
 * group would help it. */
bool keel_proposal_of(const keel_loop *loop, keel_group *proposal);

/* An order of groups by their types' names; 0 for the same types. */
int keel_proposal_compare(const keel_group *a, const keel_group *b);

/* The world's group with just these types, or null. */
keel_group *keel_proposal_find(const keel_group *proposal);

/* Whether it would disturb a storage that is sorted or arranged, or clash with one of the user's
 * groups.
 */
bool keel_proposal_is_barred(const keel_group *proposal);

/* Insertions and removals of its types so far, leaving out the growth that any world has once. */
uint64_t keel_proposal_churn(const keel_group *proposal);

/* What moving this many entities in or out of it costs. */
uint64_t keel_proposal_upkeep(const keel_group *proposal, uint64_t entities);

#endif
