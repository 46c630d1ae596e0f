/* How a managed type that ties entities together, as the hierarchy and links do, takes part in
 * despawns and keeps memory of its own. A storage's ties are asked only about the entities that
 * bear its mark, so the despawns of all others keep their short paths. */
#ifndef KEEL_SRC_STORAGE_TIES_H
#define KEEL_SRC_STORAGE_TIES_H

#include "storage/storage.h"

typedef struct keel_entity_span {
    const keel_entity *items;
    size_t count;
} keel_entity_span;

/* What follows when one entity loses all its components. */
typedef struct keel_tie {
    size_t rows;                    /* No fewer than the storage will lose; 0 if it is not tied. */
    keel_entity_span dependents[2]; /* Those that die with it. */
} keel_tie;

/* Only `cut` is required. */
typedef struct keel_ties {
    /* Called before a live, tied entity loses all its components, by a strip, a despawn or a move.
     * Nothing else is running. It cannot fail, and adds no row. It may remove rows of its own
     * storage, as far as `describe` has said. */
    void (*cut)(keel_ctx *ctx, keel_storage *storage, keel_entity entity);
    /* Without it, an entity is tied if it has a row, and has no dependents. */
    keel_tie (*describe)(const keel_storage *storage, keel_entity entity);
    /* A storage with keel_storage::tie_data has all of these. `measure` fills all but the total. */
    bool (*contains)(const keel_storage *storage, const void *pointer);
    keel_memory (*measure)(const keel_storage *storage);
    keel_status (*trim)(keel_storage *storage);
    keel_status (*validate)(const keel_storage *storage, const keel_entities *entities);
    void (*destroy)(keel_storage *storage);
} keel_ties;

#endif
