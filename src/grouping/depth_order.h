/* Putting each archetype's members in the order of the hierarchy's depths, so that a loop by depth
 * gets one chunk for each depth and archetype, and meets its parents in the order of their rows. */
#ifndef KEEL_SRC_GROUPING_DEPTH_ORDER_H
#define KEEL_SRC_GROUPING_DEPTH_ORDER_H

#include "world/state.h"

/* Sorts the archetypes by depth and zeroes `*breaks`, once the breaks have cost as much as the sort
 * will. `*breaks` counts the chunks of loops by depth, other than the first of each pass. The world
 * is idle and has just been arranged. A failure moves no row. */
keel_status keel_depth_order_review(keel_state *state, uint64_t *breaks);

#endif
