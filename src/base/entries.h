/* A map from entity index to an entry of a fixed size, whose memory is in proportion to the number
 * of entries.
 *
 * It has two forms. While the indices are dense enough, the entries are "spread": each lies at its
 * index in an array. Otherwise they are "packed", and a keel_map finds them. Threads may use
 * different entries as long as none adds or removes one. */
#ifndef KEEL_SRC_BASE_ENTRIES_H
#define KEEL_SRC_BASE_ENTRIES_H

#include "base/map.h"

#include <string.h>

/* Set `size`, and zero the rest. */
typedef struct keel_entries {
    /* Bytes in an entry. If it is a multiple of 4, entries are aligned to 4. */
    size_t size;
    unsigned char *cells; /* Each is a head and an entry. */
    size_t count, capacity;
    size_t bound; /* Above every index. */
    bool packed;
    keel_map places;
} keel_entries;

/* After this, adding cannot fail while there are at most `total`, with indices below `bound`. */
keel_status keel_entries_reserve(keel_entries *entries, const keel_allocator *allocator,
                                 size_t total, size_t bound);

/* A zeroed entry for an index that has none, or null. Adding and removing move other entries. */
unsigned char *keel_entries_insert(keel_entries *entries, const keel_allocator *allocator,
                                   uint32_t index);
void keel_entries_remove(keel_entries *entries, uint32_t index);
void keel_entries_clear(keel_entries *entries);
keel_status keel_entries_trim(keel_entries *entries, const keel_allocator *allocator);
void keel_entries_release(keel_entries *entries, const keel_allocator *allocator);

/* Iterates: returns the next index, or 0 at the end. `*place` starts as 0. Spread entries come in
 * the order of their indices. */
uint32_t keel_entries_next(const keel_entries *entries, size_t *place);

unsigned char *keel_entries_find_packed(const keel_entries *entries, uint32_t index);

/* A packed cell's head is its uint32_t index. A spread cell's needs only a byte that is 0 if the
 * cell is free, and small cells keep more of a population in the cache. */
static inline size_t keel_entries_head_size(size_t size, bool packed)
{
    return packed || size % sizeof(uint32_t) == 0 ? sizeof(uint32_t) : 1;
}

/* keel_entries_find() for entries that are spread out and have this size. */
static inline unsigned char *keel_entries_find_spread(const keel_entries *entries, uint32_t index,
                                                      size_t size)
{
    size_t head = keel_entries_head_size(size, false);
    if (index >= entries->bound)
        return NULL;
    unsigned char *cell = entries->cells + index * (head + size);
    return *cell ? cell + head : NULL;
}

/* The entry of an index, or null. */
static inline unsigned char *keel_entries_find(const keel_entries *entries, uint32_t index)
{
    return entries->packed ? keel_entries_find_packed(entries, index)
                           : keel_entries_find_spread(entries, index, entries->size);
}

static inline size_t keel_entries_cell_size(const keel_entries *entries)
{
    return keel_entries_head_size(entries->size, entries->packed) + entries->size;
}

#endif
