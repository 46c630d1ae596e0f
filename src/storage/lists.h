/* The mutation path for one change of many entities in one storage. The rows end as if each had
 * been changed in its turn. */
#ifndef KEEL_SRC_STORAGE_LISTS_H
#define KEEL_SRC_STORAGE_LISTS_H

#include "storage/rows.h"

/* Entities and their values, each a stride of bytes after the one before. None of them lies in a
 * column that the change moves. */
typedef struct keel_row_list {
    const unsigned char *entities;
    const unsigned char *values; /* Null for the default. */
    size_t entity_stride, value_stride;
    size_t count;
} keel_row_list;

static inline keel_row_list keel_row_list_of(const keel_entity *entities, size_t count)
{
    return (keel_row_list){.entities = (const unsigned char *)entities,
                           .entity_stride = sizeof *entities,
                           .count = count};
}

static inline keel_entity keel_row_list_entity(const keel_row_list *list, size_t i)
{
    keel_entity entity;
    memcpy(&entity, list->entities + i * list->entity_stride, sizeof entity);
    return entity;
}

static inline void keel_row_list_skip(keel_row_list *list, size_t count)
{
    list->entities += count * list->entity_stride;
    list->values = list->values ? list->values + count * list->value_stride : NULL;
    list->count -= count;
}

/* Whether keel_rows_set_list() and keel_rows_try_set_list() may be used on the storage. */
static inline bool keel_rows_suit_lists(const keel_storage *storage)
{
    return !(storage->features & ~(unsigned)KEEL_FEATURE_ARRANGED);
}

/* Inserts or overwrites for live entities that have room, and marks them in `table`. `alone` is as
 * for keel_entities_mark(). Only a tag's values may be null. */
void keel_rows_set_list(keel_storage *storage, const keel_row_list *list, keel_entities *table,
                        bool alone);

/* The same for any handles, while nothing else runs. It passes over those that are not alive, and
 * adds them to `dead`. It stops at the first that has no room, and returns how many came before. */
size_t keel_rows_try_set_list(keel_storage *storage, const keel_row_list *list,
                              keel_entities *table, uint64_t *dead);

/* Removes the row of each handle that has one, in a storage with any features, and returns how many
 * those were. The logs have room. */
size_t keel_rows_remove_list(keel_storage *storage, const keel_row_list *list, unsigned how,
                             uint64_t tick);

#endif
