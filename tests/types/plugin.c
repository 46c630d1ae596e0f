/* A plugin with hidden symbols, which declares the host's types in the opposite order. */
#include "tests/types/plugin.h"

#include "examples/reload-src/export.h"

typedef struct {
    double too, wide;
} Clash;
typedef int32_t OnlyInPlugin;
KEEL_COMPONENT(OnlyInPlugin);
KEEL_COMPONENT(Clash);
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Place);
KEEL_VIEW(Moving, KEEL_WRITE(Place, place), KEEL_READ(Speed, speed));

static keel_status advance(keel_world *world, keel_entity entity)
{
    KEEL_EACH_ROW(world, Moving, m, i)
        m.place[i] += m.speed[i];
    return KEEL_SET(world, entity, OnlyInPlugin, 3);
}

static keel_status clash(keel_world *world, keel_entity entity)
{
    return KEEL_SET(world, entity, Clash, 1, 2);
}

PLUGIN_EXPORT const plugin_calls plugin = {advance, clash};
