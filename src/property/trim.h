/* Giving back the spare memory of indexes, watches, tallies and samples. */
#ifndef KEEL_SRC_PROPERTY_TRIM_H
#define KEEL_SRC_PROPERTY_TRIM_H

#include "world/state.h"

/* It changes no result, also if it fails. Nothing else is running, and no loop is open. */
keel_status keel_properties_trim(keel_state *state);

#endif
