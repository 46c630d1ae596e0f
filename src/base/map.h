/* The hash map: from a key's hash to positions in an array that the caller owns. The caller
 * compares the keys, so one map serves names, values and handles. A zeroed map is empty.
 *
 *     keel_map_probe probe = keel_map_find(&map, keel_hash_text(name));
 *     for (uint32_t i; keel_map_next(&probe, &i);)
 *         if (strcmp(items[i].name, name) == 0) ...
 */
#ifndef KEEL_SRC_BASE_MAP_H
#define KEEL_SRC_BASE_MAP_H

#include <keel/base.h>

typedef struct keel_map_slot {
    uint32_t hash;
    uint32_t position; /* Plus one, so that 0 is an empty slot. */
} keel_map_slot;

typedef struct keel_map {
    keel_map_slot *slots;
    size_t count, capacity;
} keel_map;

typedef struct keel_map_probe {
    const keel_map *map;
    uint32_t hash;
    size_t slot;
} keel_map_probe;

/* XXH3, which is the same on every platform and in every release. */
uint64_t keel_hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t keel_hash_text(const char *text);

/* No two numbers have the same hash, so a map of them needs no keys. */
static inline uint32_t keel_hash_number(uint32_t number)
{
    number *= 0x9e3779b1U;
    return number ^ number >> 16;
}

/* After this, adding up to `total` entries in all cannot fail. */
keel_status keel_map_reserve(keel_map *map, const keel_allocator *allocator, size_t total);
keel_status keel_map_add(keel_map *map, const keel_allocator *allocator, uint64_t hash,
                         uint32_t position);
void keel_map_remove(keel_map *map, uint64_t hash, uint32_t position);

/* For hashes that are unique: adds an entry, which needs room, or changes its position, or with
 * UINT32_MAX removes it. */
void keel_map_put(keel_map *map, uint32_t hash, uint32_t position);

void keel_map_clear(keel_map *map);
void keel_map_release(keel_map *map, const keel_allocator *allocator);

static inline size_t keel_map_bytes(const keel_map *map)
{
    return map->capacity * sizeof *map->slots;
}

static inline keel_map_probe keel_map_find(const keel_map *map, uint64_t hash)
{
    return (keel_map_probe){map, (uint32_t)hash, (uint32_t)hash};
}

/* Gives the next position whose hash may match. */
static inline bool keel_map_next(keel_map_probe *probe, uint32_t *position)
{
    const keel_map *map = probe->map;
    while (map->capacity) {
        keel_map_slot slot = map->slots[probe->slot++ & (map->capacity - 1)];
        if (!slot.position)
            break;
        if (slot.hash == probe->hash) {
            *position = slot.position - 1;
            return true;
        }
    }
    return false;
}

#endif
