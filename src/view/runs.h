/* What a join knows of a run of its lead term's rows without looking any entity up: from groups,
 * from empty storages, and from archetypes. */
#ifndef KEEL_SRC_VIEW_RUNS_H
#define KEEL_SRC_VIEW_RUNS_H

#include "view/match.h"

/* A walk over one storage's rows, during which no storage of the view changes. */
typedef struct keel_run_finder {
    const keel_bound_view *bound;
    uint64_t aligned, present, absent; /* Masks of terms, true of every row. */
    const keel_placement *lead;        /* Null if archetypes decide no term. */
    uint64_t arranged;                 /* The terms that archetypes can decide. */
    uint64_t changed;                  /* Of those and the lead, the terms with changed members. */
    /* The view's hiding types, and those that archetypes cannot decide. */
    keel_hiders hiders, unarranged;
    uint64_t hiding_types;         /* The archetype bits of the other hiding types. */
    uint64_t changed_hiding_types; /* Those of them with changed members. */
    uint32_t partial;              /* The place of the partial block that was found last. */
} keel_run_finder;

typedef enum keel_verdict {
    KEEL_RUN_FAILS,   /* No row of the run is in the view. */
    KEEL_RUN_MATCHES, /* All are, as one chunk. */
    KEEL_RUN_UNDECIDED
} keel_verdict;

/* Whether rows are in a view, given the terms that are known to be present and absent for them. */
keel_verdict keel_view_judge(const keel_view_record *view, uint64_t present, uint64_t absent);

/* The lead must be a single storage. */
void keel_run_finder_start(keel_run_finder *finder, const keel_bound_view *bound,
                           const keel_lead *lead);

/* Finds the run from the match's `first_row`, which must not decrease from call to call, and
 * shortens `count` to it. Unless the run fails, the match gets all that is known of its terms. The
 * types in the match's `hiders` may still hide some of its rows. */
keel_verdict keel_run_find(keel_run_finder *finder, keel_match *match);

#endif
