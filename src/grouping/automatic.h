/* Automatic grouping: an account for each group that some join would gain from.
 *
 * A group is created once the waste that it would have saved, less twice its upkeep, has paid for
 * building it. It is dropped once its upkeep has passed its gain by as much, and each drop doubles
 * the price of building it again. The accounts are world state, and hold only counts. */
#ifndef KEEL_SRC_GROUPING_AUTOMATIC_H
#define KEEL_SRC_GROUPING_AUTOMATIC_H

#include "grouping/proposal.h"
#include "serial/section.h"

#include <keel/advice.h>

enum {
    KEEL_MOST_DROPS = 16
};

typedef struct keel_group_statistics {
    keel_group group;
    uint64_t waste, rows; /* Of its joins, since the last review. */
    uint64_t churn;       /* At the last review. */
    uint64_t balance;     /* Towards creating it, or towards dropping it if it exists. */
    uint64_t rate;        /* Waste per 256 rows when it last did not exist. */
    uint64_t gain;        /* Between the last two reviews, less the upkeep. */
    uint8_t drops;
    bool reviewed; /* Otherwise `churn` is not set yet. */
} keel_group_statistics;

typedef KEEL_ARRAY(keel_group_statistics) keel_group_statistics_list;

typedef struct keel_auto_groups {
    uint64_t runs;
    keel_group_statistics_list accounts; /* In the order of keel_proposal_compare(). */
    keel_group_statistics_list incoming; /* Those of a restore that may yet be refused. */
    /* What keel_world_advise() last returned. */
    KEEL_ARRAY(keel_advice) advice;
    keel_arena advice_parts;
} keel_auto_groups;

extern const keel_section keel_grouping_section;

/* Creates it if need be. Null if memory runs out. */
keel_auto_groups *keel_auto_groups_of(keel_state *state);

/* Adds what one context's loops, or all of them, have counted since this was last done. Doing it
 * early changes no decision. */
keel_status keel_auto_groups_collect_from(keel_ctx *ctx);
keel_status keel_auto_groups_collect(keel_state *state);

/* Forgets what has been counted and not yet collected. */
void keel_auto_groups_discard(keel_state *state);

/* Counts a run, and now and then creates and drops groups. The world is idle. */
keel_status keel_auto_groups_review(keel_state *state);

#endif
