/* What the host and every version of its plug-ins are compiled with. */
#ifndef KEEL_TESTS_RELOAD_GAME_H
#define KEEL_TESTS_RELOAD_GAME_H

#include "examples/reload-src/export.h"
#include "tests/support/test.h"

#include <keel/derived.h>
#include <keel/kind.h>
#include <keel/reload.h>
#include <keel/workload.h>

KEEL_BEGIN_C_

#ifndef EDITION
#define EDITION 2
#endif

#ifndef __cplusplus
typedef struct Place {
    float x;
} Place;
KEEL_COMPONENT(Place, x);

/* The host has a formula and a default for these, and so has each version of the C plug-in. */
typedef int Zone;
static Zone zone(const Place *place)
{
    return (int)place->x + 100 * EDITION;
}
KEEL_DERIVED(Zone, zone, Place);
KEEL_KIND(Marker, KEEL_DEFAULT(Place, EDITION));
#endif

/* How a version goes wrong, or differs, when the host asks it to. */
typedef enum game_twist {
    TWIST_NONE,
    TWIST_NO_RENAME,
    TWIST_CONVERTER_FAILS,
    TWIST_SET_UP_FAILS,
    TWIST_SET_UP_SPAWNS,
    TWIST_BAD_SYSTEM,
    TWIST_CYCLE,
    TWIST_NO_DESTROY_HOOK,
    TWIST_CHANGES_PLACE,
    TWIST_OPAQUE_GROWS,
    TWIST_OPAQUE_GOES,
    TWIST_MANY_TYPES
} game_twist;

enum {
    GAME_ORCS = 70,
    GAME_MANY_TYPES = 2000
};

/* The host's record of what the versions have done. Each array is by version. */
typedef struct game_log {
    game_twist twist;
    int openings;
    int alive;   /* Blocks and objects that values own, and systems' user data. */
    int present; /* on_insert less on_remove. */
    int inserts[3], removes[3], runs[3], cleanups[3], fired[3];
    int dropped_runs, added_runs, modified_rows, changes, entered;
    long hits, change_sum;
    long handled[3]; /* By version: the sum of the changes that its handler has had. */
    keel_entity orcs[GAME_ORCS];
} game_log;

extern game_log game;

typedef struct game_plugin {
    int version;
    const keel_upgrade_desc *upgrade;
    keel_status (*set_up)(keel_world *world, keel_workload *frame);
    void (*populate)(keel_world *world);
    void (*check)(keel_world *world); /* That the world has what `populate` gave it. */
} game_plugin;

PLUGIN_EXPORT extern const game_plugin plugin;

KEEL_END_C_

#endif
