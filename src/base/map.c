/* The hash map: linear probing, at most half full, with no tombstones. */
#include "base/map.h"

#include "base/invariant.h"
#include "base/memory.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t keel_hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t keel_hash_text(const char *text)
{
    return keel_hash_bytes(text, strlen(text), 0);
}

static void place(keel_map *map, keel_map_slot slot)
{
    size_t mask = map->capacity - 1;
    size_t at = slot.hash & mask;
    while (map->slots[at].position)
        at = (at + 1) & mask;
    map->slots[at] = slot;
    map->count++;
}

keel_status keel_map_reserve(keel_map *map, const keel_allocator *allocator, size_t total)
{
    if (total <= map->capacity / 2)
        return KEEL_OK;
    if (total > INT32_MAX)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a table cannot hold %zu entries", total);
    keel_map grown = {.capacity = 16};
    while (grown.capacity / 2 < total)
        grown.capacity *= 2;
    grown.slots = KEEL_NEW(allocator, keel_map_slot, grown.capacity);
    if (!grown.slots)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].position)
            place(&grown, map->slots[i]);
    keel_map_release(map, allocator);
    *map = grown;
    return KEEL_OK;
}

keel_status keel_map_add(keel_map *map, const keel_allocator *allocator, uint64_t hash,
                         uint32_t position)
{
    KEEL_TRY(keel_map_reserve(map, allocator, map->count + 1));
    place(map, (keel_map_slot){(uint32_t)hash, position + 1});
    return KEEL_OK;
}

static void remove_at(keel_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;
    /* Later entries of the cluster move back, unless that would put them before the slot that their
     * hash selects. */
    for (size_t at = (hole + 1) & mask; map->slots[at].position; at = (at + 1) & mask) {
        if (((at - map->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (keel_map_slot){0, 0};
    map->count--;
}

void keel_map_remove(keel_map *map, uint64_t hash, uint32_t position)
{
    if (!map->count)
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (uint32_t)hash & mask;
    for (; map->slots[hole].position != position + 1; hole = (hole + 1) & mask)
        if (!map->slots[hole].position)
            return;
    remove_at(map, hole);
}

void keel_map_put(keel_map *map, uint32_t hash, uint32_t position)
{
    size_t mask = map->capacity - 1;
    size_t at = hash & mask;
    while (map->slots[at].position && map->slots[at].hash != hash)
        at = (at + 1) & mask;
    if (position != UINT32_MAX) {
        map->count += !map->slots[at].position;
        map->slots[at] = (keel_map_slot){hash, position + 1};
    } else if (map->slots[at].position) {
        remove_at(map, at);
    }
    KEEL_ASSERT(map->count <= map->capacity / 2);
}

void keel_map_clear(keel_map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void keel_map_release(keel_map *map, const keel_allocator *allocator)
{
    KEEL_FREE(allocator, keel_map_slot, map->slots, map->capacity);
    *map = (keel_map){0};
}
