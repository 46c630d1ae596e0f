/* What a join knows of a run of its lead term's rows without looking any entity up: from groups,
 * from empty storages, and from archetypes. */
#ifndef KEEL_SRC_VIEW_RUNS_H
#define KEEL_SRC_VIEW_RUNS_H

#include "view/match.h"

/* A walk over one storage's rows, during which no storage of the view changes. */
typedef struct keel_run_finder {
    const keel_bound_view *bound;
    uint64_t aligned, present, absent; /* Terms, for every row. */
    const keel_placement *lead;        /* Null if archetypes have nothing to add. */
    uint64_t arranged;                 /* The terms that they can speak for. */
    uint64_t changed;                  /* Of those and the lead, the terms with changed members. */
    keel_hiders hiders, unarranged;    /* The view's, and those that archetypes cannot speak for. */
    uint64_t hiding_types;             /* The placements of the others. */
    uint64_t changed_hiding_types;     /* Those of them with changed members. */
    uint32_t partial;                  /* The place of the partial block that was found last. */
} keel_run_finder;

typedef enum keel_verdict {
    KEEL_RUN_FAILS,   /* No row of the run is in the view. */
    KEEL_RUN_MATCHES, /* All are, as one chunk. */
    KEEL_RUN_UNDECIDED
} keel_verdict;

/* Whether a view has the rows for which these terms are known to be present and absent. */
keel_verdict keel_view_judge(const keel_view_record *view, uint64_t present, uint64_t absent);

/* The lead is one storage. */
void keel_run_finder_start(keel_run_finder *finder, const keel_bound_view *bound,
                           const keel_lead *lead);

/* Finds the run from `first_row`, which never goes down, and shortens `count` to it. Unless it
 * fails, the match gets all that is known of its terms. The match's `hiders` may yet hide some. */
keel_verdict keel_run_find(keel_run_finder *finder, keel_match *match);

#endif
