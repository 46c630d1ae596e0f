/* What a clone of a world gets of its properties. */
#ifndef KEEL_SRC_PROPERTY_CLONE_H
#define KEEL_SRC_PROPERTY_CLONE_H

#include "world/state.h"

keel_status keel_properties_clone(const keel_state *state, keel_world *clone);

#endif
