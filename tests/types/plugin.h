/* What the host and its plugin agree on. Each declares these types to Keel for itself. */
#ifndef KEEL_TESTS_TYPES_PLUGIN_H
#define KEEL_TESTS_TYPES_PLUGIN_H

#include <keel/entity.h>
#include <keel/view.h>

typedef int32_t Place;
typedef int16_t Speed;

/* The type of the plugin's one exported symbol, `plugin`. */
typedef struct plugin_calls {
    keel_status (*advance)(keel_world *world, keel_entity entity);
    keel_status (*clash)(keel_world *world, keel_entity entity);
} plugin_calls;

#endif
