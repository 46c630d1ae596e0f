/* The fast path of a join. If archetypes alone decide who is in a view, and its storages have no
 * pending changes, the chunks follow from the blocks without reading any row. */
#ifndef KEEL_SRC_VIEW_DIRECT_H
#define KEEL_SRC_VIEW_DIRECT_H

#include "view/join.h"
#include "view/runs.h"

/* Adds the chunks of all rows that are in blocks, at most one chunk for each block. Does nothing
 * unless the fast path applies, and the join covers all its lead's rows and has not started. */
keel_status keel_join_fill_directly(keel_join *join, const keel_run_finder *finder,
                                    const keel_allocator *allocator);

#endif
