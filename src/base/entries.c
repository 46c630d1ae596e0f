/* Entries by entity index, spread out or packed. */
#include "base/entries.h"

#include "base/invariant.h"
#include "base/memory.h"

enum {
    MAP_BYTES = 3 * sizeof(keel_map_slot), /* About what the map spends on each packed entry. */
    SPREAD_ALLOWANCE = 2 /* How many times more memory the faster form may take. */
};

static unsigned char *cell_at(const keel_entries *entries, size_t place)
{
    return entries->cells + place * keel_entries_cell_size(entries);
}

static unsigned char *entry_at(const keel_entries *entries, size_t place)
{
    return cell_at(entries, place + 1) - entries->size;
}

/* 0 for a free cell. */
static uint32_t index_at(const keel_entries *entries, size_t place)
{
    if (!entries->packed)
        return *cell_at(entries, place) ? (uint32_t)place : 0;
    uint32_t index;
    memcpy(&index, cell_at(entries, place), sizeof index);
    return index;
}

static uint64_t hash_index(uint32_t index)
{
    return keel_hash_bytes(&index, sizeof index, 0);
}

/* One past the last cell in use. Later cells are uninitialised. */
static size_t end_of(const keel_entries *entries)
{
    return entries->packed ? entries->count : entries->bound;
}

uint32_t keel_entries_next(const keel_entries *entries, size_t *place)
{
    uint32_t index = 0;
    while (!index && *place < end_of(entries))
        index = index_at(entries, (*place)++);
    return index;
}

unsigned char *keel_entries_find_packed(const keel_entries *entries, uint32_t index)
{
    keel_map_probe probe = keel_map_find(&entries->places, hash_index(index));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (index_at(entries, place) == index)
            return entry_at(entries, place);
    return NULL;
}

static unsigned char *put(keel_entries *entries, uint32_t index)
{
    size_t place = entries->packed ? entries->count : index;
    KEEL_ASSERT(index && place < entries->capacity);
    size_t first_new = end_of(entries) < place ? end_of(entries) : place;
    memset(cell_at(entries, first_new), 0,
           (place + 1 - first_new) * keel_entries_cell_size(entries));
    if (entries->packed) {
        memcpy(cell_at(entries, place), &index, sizeof index);
        keel_map_add(&entries->places, NULL, hash_index(index), (uint32_t)place);
    } else {
        *cell_at(entries, place) = 1;
    }
    entries->count++;
    entries->bound = index < entries->bound ? entries->bound : (size_t)index + 1;
    return entry_at(entries, place);
}

/* Moves the entries to the form that suits `total` of them below `bound`. With `slack` it leaves
 * room for as many again. On failure nothing changes. */
static keel_status reform(keel_entries *entries, const keel_allocator *allocator, size_t total,
                          size_t bound, bool slack)
{
    uint64_t cell = sizeof(uint32_t) + entries->size;
    keel_entries next = {.size = entries->size,
                         .packed = bound * cell > total * (cell + MAP_BYTES) * SPREAD_ALLOWANCE};
    next.capacity = (next.packed ? total : bound) << slack;
    next.cells =
        keel_allocate(allocator, next.capacity, keel_entries_cell_size(&next), sizeof(uint32_t));
    if (!next.cells)
        return KEEL_ERROR_MEMORY;
    if (next.packed && keel_map_reserve(&next.places, allocator, next.capacity) != KEEL_OK) {
        keel_entries_release(&next, allocator);
        return KEEL_ERROR_MEMORY;
    }
    if (!next.packed && !entries->packed && entries->count) {
        next.count = entries->count;
        next.bound = entries->bound < bound ? entries->bound : bound;
        memcpy(next.cells, entries->cells, next.bound * keel_entries_cell_size(entries));
    } else {
        for (size_t place = 0; place < end_of(entries); place++)
            if (index_at(entries, place))
                memcpy(put(&next, index_at(entries, place)), entry_at(entries, place),
                       entries->size);
    }
    keel_entries_release(entries, allocator);
    *entries = next;
    return KEEL_OK;
}

keel_status keel_entries_reserve(keel_entries *entries, const keel_allocator *allocator,
                                 size_t total, size_t bound)
{
    if (!total || (entries->packed ? total : bound) <= entries->capacity)
        return KEEL_OK;
    return reform(entries, allocator, total > entries->count ? total : entries->count,
                  bound > entries->bound ? bound : entries->bound, entries->count > 0);
}

unsigned char *keel_entries_insert(keel_entries *entries, const keel_allocator *allocator,
                                   uint32_t index)
{
    return keel_entries_reserve(entries, allocator, entries->count + 1, (size_t)index + 1) ==
                   KEEL_OK
               ? put(entries, index)
               : NULL;
}

void keel_entries_remove(keel_entries *entries, uint32_t index)
{
    uint32_t last = (uint32_t)--entries->count;
    if (!entries->packed) {
        *cell_at(entries, index) = 0;
        return;
    }
    unsigned char *cell = keel_entries_find_packed(entries, index) - sizeof index;
    uint32_t place = (uint32_t)((size_t)(cell - entries->cells) / keel_entries_cell_size(entries));
    keel_map_remove(&entries->places, hash_index(index), place);
    if (place == last)
        return;
    uint64_t moved = hash_index(index_at(entries, last));
    memcpy(cell, cell_at(entries, last), keel_entries_cell_size(entries));
    keel_map_remove(&entries->places, moved, last);
    keel_map_add(&entries->places, NULL, moved, place);
}

void keel_entries_clear(keel_entries *entries)
{
    keel_map_clear(&entries->places);
    entries->count = entries->bound = 0;
}

keel_status keel_entries_trim(keel_entries *entries, const keel_allocator *allocator)
{
    size_t bound = 0;
    for (size_t place = 0; place < end_of(entries); place++)
        if (index_at(entries, place) >= bound && index_at(entries, place))
            bound = (size_t)index_at(entries, place) + 1;
    if (bound)
        return reform(entries, allocator, entries->count, bound, false);
    keel_entries_release(entries, allocator);
    return KEEL_OK;
}

void keel_entries_release(keel_entries *entries, const keel_allocator *allocator)
{
    keel_release(allocator, entries->cells, entries->capacity, keel_entries_cell_size(entries),
                 sizeof(uint32_t));
    keel_map_release(&entries->places, allocator);
    *entries = (keel_entries){.size = entries->size};
}
