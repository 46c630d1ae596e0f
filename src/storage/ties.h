/* The callbacks by which a managed type that relates entities to each other, as the hierarchy and
 * links do, takes part in despawns and accounts for memory of its own.
 *
 * An entity is "tied" to such a storage if the storage must act before the entity loses all its
 * components. The callbacks are called only for entities that have the storage's mark, so other
 * despawns keep their short paths. */
#ifndef KEEL_SRC_STORAGE_TIES_H
#define KEEL_SRC_STORAGE_TIES_H

#include "storage/storage.h"

typedef struct keel_entity_span {
    const keel_entity *items;
    size_t count;
} keel_entity_span;

/* What follows when one entity loses all its components. */
typedef struct keel_tie {
    /* At least the rows that the storage will lose; 0 if not tied. */
    size_t rows;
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
