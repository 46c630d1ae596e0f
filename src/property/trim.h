/* Measuring and trimming all that properties keep in a world. */
#ifndef KEEL_SRC_PROPERTY_TRIM_H
#define KEEL_SRC_PROPERTY_TRIM_H

#include "world/state.h"

void keel_properties_survey(keel_state *state, keel_survey *survey);

#endif
