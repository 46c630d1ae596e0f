/* What a clone has that a snapshot lacks. */
#ifndef KEEL_SRC_SNAPSHOT_CLONE_H
#define KEEL_SRC_SNAPSHOT_CLONE_H

#include "world/state.h"

/* Gives a new, idle world the hooks, defaults, log caps, indexes, watches and tallies of another.
 * It only reads `state`, so several threads may do this at once. */
keel_status keel_clone_bindings(const keel_state *state, keel_world *clone);

#endif
