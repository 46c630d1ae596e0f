/* Hashing values, for the parts of the library that compare worlds. */
#ifndef KEEL_SRC_SNAPSHOT_HASH_H
#define KEEL_SRC_SNAPSHOT_HASH_H

#include "world/state.h"

/* Refuses a type that neither a save hook, fields nor the plain flag make readable. `job` completes
 * "cannot be ...". */
keel_status keel_storage_require_readable(const keel_storage *storage, const char *job);

/* The same, and in a strict world a type whose fields leave members out. */
keel_status keel_storage_require_whole(const keel_state *state, const keel_storage *storage,
                                       const char *job);

/* The same, and in a strict world a type whose values own something that its bytes only point to.
 */
keel_status keel_storage_require_writable(const keel_state *state, const keel_storage *storage,
                                          const char *job);

/* One element of a field, as its bits. */
uint64_t keel_field_bits(const keel_field *field, const unsigned char *value, size_t element);

/* The hash of one value of a readable type. The caller has suspended the context. */
keel_status keel_hash_value(const keel_type *type, const keel_hooks *hooks, const void *value,
                            uint64_t *hash);

/* The same for all of a storage's rows, with their entities. */
keel_status keel_hash_rows(const keel_storage *storage, uint64_t *hash);

/* keel_world_hash() of a suspended world, which is not told of a failure. */
keel_status keel_hash_world(keel_state *state, uint64_t *hash);

/* Of the handles that are alive. */
uint64_t keel_hash_entities(const keel_entities *table);

#endif
