/* What a host finds in each version of the game. The game's types are not here, so they may change.
 */
#ifndef RELOAD_GAME_H
#define RELOAD_GAME_H

#include "export.h"

#include <keel/keel.h>

typedef struct game_api {
    void (*set_up)(keel_workload *frame); /* At each load. */
    void (*populate)(keel_world *world);  /* At the first. */
    const keel_upgrade_desc *upgrade;
} game_api;

PLUGIN_EXPORT extern const game_api game;

#endif
