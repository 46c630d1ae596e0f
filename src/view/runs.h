/* What a join knows of a run of its lead term's rows without looking any entity up: from groups,
 * from empty storages, and from archetypes. */
#ifndef KEEL_SRC_VIEW_RUNS_H
#define KEEL_SRC_VIEW_RUNS_H

#include "view/join.h"

/* A column of a chunk. */
typedef struct keel_run_column {
    const keel_placement *placement; /* Null if `values` is the column in every chunk. */
    const unsigned char *values;
    size_t size;
    size_t word;
} keel_run_column;

/* A walk over one storage's rows, during which no storage of the view changes. */
typedef struct keel_run_finder {
    const keel_bound_view *bound;
    uint64_t aligned, present, absent; /* Terms, for every row. */
    const keel_placement *lead;        /* Null if archetypes have nothing to add. */
    uint64_t arranged;                 /* The terms that they can speak for. */
    uint64_t changed;                  /* Of those and the lead, the terms with changed members. */
    uint32_t partial;                  /* The place of the partial block that was found last. */

    /* If archetypes alone decide the view: it has those whose types in `tested` are `wanted`. */
    bool decides;
    uint64_t tested, wanted;
    size_t column_count, first_column; /* `first_row` counts in the second, if it is one. */
    keel_run_column columns[2 * KEEL_MAX_TERMS];
} keel_run_finder;

typedef enum keel_verdict {
    KEEL_RUN_FAILS,   /* No row of the run is in the view. */
    KEEL_RUN_MATCHES, /* All are, as one chunk. */
    KEEL_RUN_UNDECIDED
} keel_verdict;

/* The lead is one storage. */
void keel_run_finder_start(keel_run_finder *finder, const keel_bound_view *bound,
                           const keel_lead *lead);

/* Finds the run from `first_row`, which never goes down, and shortens `count` to it. Unless it
 * fails, the match gets all that is known of its terms. */
keel_verdict keel_run_find(keel_run_finder *finder, keel_match *match);

/* The short path, where `decides` holds. It adds the chunks from the join's position on, as far as
 * the rows are as they were arranged and until there are more than `limit`. */
keel_status keel_runs_fill(keel_run_finder *finder, keel_join *join,
                           const keel_allocator *allocator, size_t limit);

#endif
