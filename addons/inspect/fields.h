/* Types, their fields and their values, read in ways that give the world no new storage. */
#ifndef KEEL_ADDONS_INSPECT_FIELDS_H
#define KEEL_ADDONS_INSPECT_FIELDS_H

#include "addons/inspect/call.h"

#include <keel/derived.h>

/* Room for one derived value. */
typedef struct keel_inspect_derived {
    _Alignas(KEEL_MAX_DERIVED_ALIGN) unsigned char bytes[KEEL_MAX_DERIVED_SIZE];
} keel_inspect_derived;

/* Whether any entity, or the world itself, can have a value of the type now. */
bool keel_inspect_has_values(keel_world *world, const keel_type *type);

/* The entity's value, or null. keel_inspect_has_values() must be true of the type. A derived value
 * is computed into `room`. */
const void *keel_inspect_value_of(keel_world *world, keel_entity entity, const keel_type *type,
                                  keel_inspect_derived *room);

/* A stored type that every entity with this one has: itself, unless it is derived. */
const keel_type *keel_inspect_stored_type(const keel_type *type);

/* A unique or a reduction. */
static inline bool keel_inspect_is_single(const keel_type *type)
{
    return type->role == KEEL_ROLE_UNIQUE || type->role == KEEL_ROLE_REDUCTION;
}

typedef struct keel_inspect_types {
    size_t count;
    const keel_type *items[];
} keel_inspect_types;

/* The world's types by name, and then the derived ones that have values; or null, with the error
 * set. The caller frees it. */
keel_inspect_types *keel_inspect_list_types(keel_world *world);

/* Fails, with the nearest name among the world's types. */
keel_status keel_inspect_refuse_type(keel_inspect_call *call, const char *name);

const char *keel_inspect_role_name(const keel_type *type);

/* Adds `fields` to `object`: a list of {path, kind}. If `value` is not null, each also has its
 * value, and its labels or its entity's row. At most `*room` fields are listed, and `*room` is
 * reduced by them. `more` counts the fields that were left out. */
void keel_inspect_put_fields(keel_inspect_call *call, json_t *object, const keel_type *type,
                             const void *value, size_t *room);

#endif
