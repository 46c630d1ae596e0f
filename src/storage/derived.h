/* Reading a value in the same way whether it is stored or derived. A derived type has a storage
 * with no rows, which gives it a bit in access masks and points to the storages of its sources. */
#ifndef KEEL_SRC_STORAGE_DERIVED_H
#define KEEL_SRC_STORAGE_DERIVED_H

#include "storage/storage.h"

/* The storages of a keel_derivation's types. */
typedef struct keel_sources {
    keel_storage *direct[KEEL_MAX_SOURCES];
    keel_storage *stored[KEEL_MAX_SOURCES];
} keel_sources;

typedef struct keel_derived_value {
    _Alignas(KEEL_MAX_DERIVED_ALIGN) unsigned char bytes[KEEL_MAX_DERIVED_SIZE];
} keel_derived_value;

/* Computes an entity's value of a derived type. False if it lacks a source. */
bool keel_storage_derive(const keel_storage *storage, keel_entity entity, void *value);

/* An entity's value, in its row or else in `room`; or null if it has none. */
static inline const unsigned char *keel_storage_read(const keel_storage *storage,
                                                     keel_entity entity, keel_derived_value *room)
{
    if (storage->sources)
        return keel_storage_derive(storage, entity, room) ? room->bytes : NULL;
    uint32_t row = keel_storage_row(storage, entity);
    return row == KEEL_NO_ROW ? NULL : keel_storage_value(storage, row);
}

/* The storages with rows that a value comes from: the stored sources of a derived type, or else the
 * storage itself. */
static inline size_t keel_storage_stored_count(const keel_storage *storage)
{
    return storage->sources ? storage->record->derivation->stored_count : 1;
}

static inline keel_storage *keel_storage_stored(keel_storage *storage, size_t i)
{
    return storage->sources ? storage->sources->stored[i] : storage;
}

#endif
