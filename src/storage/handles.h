/* Reaching every handle in a value: its entity fields, and what its type's hook visits. */
#ifndef KEEL_SRC_STORAGE_HANDLES_H
#define KEEL_SRC_STORAGE_HANDLES_H

#include "types/registry.h"

#include <keel/storage.h>

/* Calls `visit` with each handle of a value, which need not be aligned. Only a handle that `visit`
 * changes is written, so the value may be a constant that was cast. For a hook,
 * the caller has suspended its context. There is nothing to visit unless the record `has_entities`.
 *
 * A hook reaches memory that the value owns, so a copy must be made independent first. */
void keel_value_visit_entities(const keel_type_record *record, const keel_hooks *hooks, void *value,
                               keel_entity_visit_fn visit, void *visitor);

#endif
