/* Some bytes for each of a set of entity indices, in memory that follows the size of the set.
 *
 * While the set fills enough of its range, each entry lies at its index. Otherwise the entries are
 * packed, and a hash map finds them. Threads may use different entries while none adds or removes.
 */
#ifndef KEEL_SRC_PROPERTY_ENTRIES_H
#define KEEL_SRC_PROPERTY_ENTRIES_H

#include "base/map.h"

#include <string.h>

/* Set `size`, and zero the rest. */
typedef struct keel_entries {
    size_t size;          /* Of an entry. If it is a multiple of four, entries are aligned so. */
    unsigned char *cells; /* Each is a uint32_t index, which is 0 in a free cell, and its entry. */
    size_t count, capacity;
    size_t bound; /* Above every index. */
    bool packed;
    keel_map places;
} keel_entries;

/* After this, adding cannot fail while there are at most `total`, with indices below `bound`. */
keel_status keel_entries_reserve(keel_entries *entries, const keel_allocator *allocator,
                                 size_t total, size_t bound);

/* A zeroed entry for an index that has none, or null. Adding and removing move other entries. */
unsigned char *keel_entries_add(keel_entries *entries, const keel_allocator *allocator,
                                uint32_t index);
void keel_entries_remove(keel_entries *entries, uint32_t index);
void keel_entries_clear(keel_entries *entries);
keel_status keel_entries_trim(keel_entries *entries, const keel_allocator *allocator);
void keel_entries_release(keel_entries *entries, const keel_allocator *allocator);

unsigned char *keel_entries_find_packed(const keel_entries *entries, uint32_t index);

static inline unsigned char *keel_entries_at(const keel_entries *entries, size_t place)
{
    return entries->cells + place * (sizeof(uint32_t) + entries->size) + sizeof(uint32_t);
}

static inline uint32_t keel_entries_index_at(const keel_entries *entries, size_t place)
{
    uint32_t index;
    memcpy(&index, keel_entries_at(entries, place) - sizeof index, sizeof index);
    return index;
}

/* The entry of an index, or null. */
static inline unsigned char *keel_entries_find(const keel_entries *entries, uint32_t index)
{
    if (entries->packed)
        return keel_entries_find_packed(entries, index);
    return index < entries->bound && keel_entries_index_at(entries, index)
               ? keel_entries_at(entries, index)
               : NULL;
}

#endif
