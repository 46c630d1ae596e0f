/* The short path of a join: where archetypes alone decide a view and nothing has disturbed them,
 * its chunks follow from the blocks, with no look at any row. */
#ifndef KEEL_SRC_VIEW_DIRECT_H
#define KEEL_SRC_VIEW_DIRECT_H

#include "view/join.h"
#include "view/runs.h"

/* If it applies to a join that is at the start of all its lead's rows, adds the chunks of the
 * placed ones. Those are at most one a block. Otherwise it does nothing. */
keel_status keel_join_fill_directly(keel_join *join, const keel_run_finder *finder,
                                    const keel_allocator *allocator);

#endif
