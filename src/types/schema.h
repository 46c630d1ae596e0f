/* The checked fields of a type that is being registered, from its list or from its schema. */
#ifndef KEEL_SRC_TYPES_SCHEMA_H
#define KEEL_SRC_TYPES_SCHEMA_H

#include "base/array.h"

#include <keel/type.h>

/* Each field is a member of scalars, with its count in `lengths[0]`, and registered labels or
 * none. They are in the order of their offsets. */
typedef struct keel_flat_fields {
    KEEL_ARRAY(keel_member) members;
    bool from_schema; /* If so, this struct owns the members' names. */
} keel_flat_fields;

/* `flat` starts as zeros, and needs releasing whatever the result. */
keel_status keel_flat_fields_make(keel_flat_fields *flat, const keel_type *type);
void keel_flat_fields_release(keel_flat_fields *flat);

#endif
