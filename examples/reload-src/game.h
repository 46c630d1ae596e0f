/* What each version of the game exports. The host does not see the game's types, so they may change
 * between versions. */
#ifndef RELOAD_GAME_H
#define RELOAD_GAME_H

#include "export.h"

#include <keel/keel.h>

typedef struct game_api {
    void (*set_up)(keel_workload *frame); /* Called at each load. */
    void (*populate)(keel_world *world);  /* Called at the first load only. */
    const keel_upgrade_desc *upgrade;
} game_api;

PLUGIN_EXPORT extern const game_api game;

#endif
