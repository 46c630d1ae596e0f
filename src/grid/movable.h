/* The layout of a movable grid: a treap of points for each slot of a hash table of cells.
 *
 * A search takes its cells in the order of space, and each tree is sorted by index. So the order of
 * results depends on where the points are, and not on the moves that took them there, nor on the
 * size of the table. */
#ifndef KEEL_SRC_GRID_MOVABLE_H
#define KEEL_SRC_GRID_MOVABLE_H

#include "grid/search.h"

/* Cuts all of space into cells, as a movable grid does whatever its points. */
void keel_movable_start(keel_grid *grid);

/* Makes room for the indexes below `count`. On failure the grid is as it was. */
bool keel_movable_reserve(keel_grid *grid, size_t count);

/* Makes the trees and the count anew from the nodes' coordinates. */
void keel_movable_link_all(keel_grid *grid);

void keel_movable_visit(const keel_grid_search *query, keel_grid_visit_fn visit, void *user);

#endif
