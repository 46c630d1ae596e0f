/* Arranging, second half: one storage's part. It reads the shared tables and changes only that
 * storage, so several can be placed at once. */
#ifndef KEEL_SRC_STORAGE_PLACE_H
#define KEEL_SRC_STORAGE_PLACE_H

#include "storage/archetypes.h"

/* Makes room in `order` and `breaks` for this many full blocks, and all the partial ones. */
keel_status keel_placement_reserve(keel_placement *placement, size_t full);

/* Makes room for what keel_placement_move_rows() copies. */
keel_status keel_placement_reserve_spare(keel_placement *placement);

/* Makes a full block stand at a place of `order`. It moves no row. */
void keel_placement_set_full(keel_placement *placement, uint32_t place, uint32_t block);

/* Lists the partial blocks after the full ones, and returns the place of the first that may not
 * be where it was. It moves no row. */
uint32_t keel_placement_list_partial(keel_placement *placement);

/* Moves the storage's rows to match the seats that this arranging gave out, and the blocks that
 * became full or stopped being full. */
void keel_placement_move_rows(keel_placement *placement);

/* Counts one run's breaks, and says whether a pass of compacting is under way or now starts. */
bool keel_placement_wants_compacting(keel_placement *placement);

/* Does one run's share of such a pass. Every row is in its place. */
void keel_placement_compact(keel_placement *placement);

#endif
