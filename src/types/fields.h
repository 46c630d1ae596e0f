/* Working on values through their fields. Types here are registered ones. */
#ifndef KEEL_SRC_TYPES_FIELDS_H
#define KEEL_SRC_TYPES_FIELDS_H

#include <keel/type.h>

/* Refuses a type that is neither described nor plain. `job` completes "cannot be ...". */
keel_status keel_fields_require(const keel_type *type, const char *job);

/* Refuses a type with bytes that are neither in a field nor padding, unless it is
 * KEEL_TYPE_PARTIAL.
 */
keel_status keel_fields_require_complete(const keel_type *type, const char *job);

/* The bytes of a field that matter: all of them, or text up to its zero byte. */
size_t keel_field_length(const keel_field *field, const void *value);

/* Whether two values of a described type have the same bits, padding aside. */
bool keel_fields_equal(const keel_type *type, const void *a, const void *b);

/* Whether it has fields, and all of them are numbers. */
bool keel_fields_are_numbers(const keel_type *type);

/* Adds each field of `part` to `total`. Integers wrap. */
void keel_fields_add(const keel_type *type, void *total, const void *part);

#endif
