/* Reading values from text. call.h declares the writing. */
#ifndef KEEL_ADDONS_INSPECT_VALUES_H
#define KEEL_ADDONS_INSPECT_VALUES_H

#include "addons/inspect/call.h"

/* Reads what a user typed for a field: a number, true or false, a label, a text, or an entity as
 * its id, as `#index`, or as nothing. The datum may point into `text`. Whether a number is in the
 * field's range is left to the write. */
keel_status keel_inspect_parse_value(keel_world *world, const keel_path *field, const char *text,
                                     keel_datum *datum);

/* Reads `#index`. */
bool keel_inspect_parse_index(const char *text, uint32_t *index);

static inline uint32_t keel_inspect_index(keel_entity entity)
{
    return (uint32_t)entity.bits;
}

#endif
