/* Choosing the types that take part in archetype order, from what the systems' loops have counted.
 *
 * Costs are nominal nanoseconds, from counts alone, and snapshots hold them. So every machine,
 * thread count and replay makes the same choice in the same run. */
#ifndef KEEL_SRC_GROUPING_CHOICE_H
#define KEEL_SRC_GROUPING_CHOICE_H

#include "view/loop.h"

#include <keel/advice.h>

enum {
    KEEL_MOST_REFUSALS = 16
};

/* What is known of one type. */
typedef struct keel_type_statistics {
    uint64_t gain, breaks;     /* Of the joins that it is in, since the last review. */
    uint64_t changes, toggles; /* The storage's counters at the last review. */
    /* Net gain so far if the type is not arranged, and net loss if it is. */
    uint64_t balance;
    uint8_t refusals; /* Each doubles the gain that the type needs to be arranged again. */
    uint8_t reason;   /* A keel_order_reason: why the last review left it out. */
} keel_type_statistics;

typedef KEEL_ARRAY(keel_type_statistics) keel_statistics_list;

typedef struct keel_grouping {
    uint64_t runs;
    uint64_t depth_breaks;      /* See keel_depth_order_review(). */
    keel_statistics_list types; /* By resource. */
    keel_numbers ranked;        /* Resources, during a review. */

    /* What a restore has read, while the restore can still fail. */
    keel_statistics_list incoming_types;
    keel_archetypes *incoming_archetypes;
    bool incoming_is_usable;

    /* The statistics of release 0.1's automatic groups, as it saved them, until the first run. */
    keel_bytes automatic_groups;

    /* What keel_world_advise() and keel_world_get_arrangement() last returned. */
    KEEL_ARRAY(keel_advice) advice;
    keel_arena advice_memory, arrangement;
} keel_grouping;

/* Null until the world has needed it. */
static inline keel_grouping *keel_grouping_find(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_GROUPING].data;
}

/* Finds or creates it. Null if memory runs out. */
keel_grouping *keel_grouping_of(keel_state *state);

/* Makes a list long enough for every storage that there is now, with zeros for the new ones. */
keel_status keel_statistics_cover(keel_statistics_list *list, const keel_state *state);

/* Adds what the systems' loops have counted since this was last done. Doing it early changes no
 * decision. */
keel_status keel_grouping_collect(keel_state *state);

/* Forgets what has been counted and not yet collected. */
void keel_grouping_discard(keel_state *state);

/* The cost of keeping a storage arranged over `changes` insertions and removals. `toggles` of those
 * were on entities that stayed alive. */
uint64_t keel_grouping_upkeep(uint64_t changes, uint64_t toggles);

/* Called before each run of an idle `auto_group` world. It periodically reviews which types to
 * arrange, and then arranges the rows. */
keel_status keel_grouping_begin_run(keel_state *state);

#endif
