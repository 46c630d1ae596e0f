/* A plug-in in two versions. The second renames and widens a field, adds one, and burns fuel
 * differently.
 *
 *     cc -shared -fPIC -DEDITION=1 game.c -o first.so $(pkg-config --cflags --libs keel) */
#include "game.h"

#include <stdio.h>

#ifndef EDITION
#define EDITION 1
#endif

#if EDITION == 1
typedef struct Ship {
    int16_t fuel;
} Ship;
KEEL_COMPONENT(Ship, fuel);

static void burn(Ship *ship)
{
    ship->fuel -= 10;
    printf("fuel %d\n", ship->fuel);
}

static const Ship usual = {100};
static const keel_upgrade_desc upgrade = {0};
#else
typedef struct Ship {
    double boost, tank;
} Ship;
KEEL_COMPONENT(Ship, boost, tank);

static void burn(Ship *ship)
{
    ship->tank -= ship->boost;
    printf("tank %g, boost %g\n", ship->tank, ship->boost);
}

static const Ship usual = {.boost = 5, .tank = 100};
static const keel_rename renamed = {KEEL_TYPE(Ship), "tank", "fuel"};
static const keel_upgrade_desc upgrade = {sizeof upgrade, .renames = &renamed, .rename_count = 1};
#endif

KEEL_VIEW(Ships, KEEL_WRITE(Ship, ship));

static void fly(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ships, chunk, i)
        burn(&chunk.ship[i]);
}

static void set_up(keel_workload *frame)
{
    keel_storage_set_default(keel_workload_world(frame), KEEL_VALUE_AT(Ship, &usual));
    KEEL_SYSTEM(frame, fly, .view = KEEL_VIEW_OF(Ships));
}

static void populate(keel_world *world)
{
    KEEL_SPAWN(world, KEEL_VALUE(Ship));
}

const game_api game = {set_up, populate, &upgrade};
