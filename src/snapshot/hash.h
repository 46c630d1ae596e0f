/* Hashing values, for the parts of the library that compare worlds. */
#ifndef KEEL_SRC_SNAPSHOT_HASH_H
#define KEEL_SRC_SNAPSHOT_HASH_H

#include "world/state.h"

/* Refuses a type that has no save hook, no fields and no plain flag. `job` completes "cannot be
 * ...". */
keel_status keel_storage_require_readable(const keel_storage *storage, const char *job);

/* As above, and a strict world also refuses a type whose fields leave members out. */
keel_status keel_storage_require_whole(const keel_state *state, const keel_storage *storage,
                                       const char *job);

/* As above, and a strict world also refuses a type that has a destroy hook and no save hook. */
keel_status keel_storage_require_writable(const keel_state *state, const keel_storage *storage,
                                          const char *job);

/* One element of a field, as its bits. */
uint64_t keel_field_bits(const keel_field *field, const unsigned char *value, size_t element);

/* The hash of one value of a readable type. The caller has suspended the context. */
keel_status keel_hash_value(const keel_type *type, const keel_hooks *hooks, const void *value,
                            uint64_t *hash);

/* The hash of all of a storage's rows, with their entities. */
keel_status keel_hash_rows(const keel_storage *storage, uint64_t *hash);

/* keel_world_hash() of a suspended world. A failure is not recorded on the world. */
keel_status keel_hash_world(keel_state *state, uint64_t *hash);

/* The hash of the handles that are alive. */
uint64_t keel_hash_entities(const keel_entities *table);

#endif
