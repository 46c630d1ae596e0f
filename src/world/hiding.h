/* What follows when an entity is hidden or shown. */
#ifndef KEEL_SRC_WORLD_HIDING_H
#define KEEL_SRC_WORLD_HIDING_H

#include "world/state.h"

/* Makes a new storage, whose type hides, one of the world's hiders. */
keel_status keel_hiding_add(keel_state *state, keel_storage *storage);

/* Call this after a restore has replaced the rows of all types but the local ones, without telling
 * observers. */
void keel_hiding_restart(keel_state *state);

#endif
