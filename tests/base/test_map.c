/* The hash map. */
#include "base/map.h"
#include "base/memory.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

static bool holds(const keel_map *map, uint64_t hash, uint32_t wanted)
{
    keel_map_probe probe = keel_map_find(map, hash);
    for (uint32_t position; keel_map_next(&probe, &position);)
        if (position == wanted)
            return true;
    return false;
}

TEST(colliding_entries_survive_random_adds_and_removes)
{
    keel_map map = {0};
    bool present[200] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        uint32_t key = (uint32_t)(test_random(&seed) % 200);
        if (present[key])
            keel_map_remove(&map, UINT32_MAX - key % 23 + 9, key);
        else
            CHECK_OK(keel_map_add(&map, &keel_default_allocator, UINT32_MAX - key % 23 + 9, key));
        present[key] = !present[key];
        for (uint32_t i = 0; i < 200; i++)
            REQUIRE(holds(&map, UINT32_MAX - i % 23 + 9, i) == present[i]);
    }
    keel_map_release(&map, &keel_default_allocator);
}

TEST(a_map_that_cannot_grow_keeps_its_entries)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_map map = {0};
    CHECK_OK(keel_map_reserve(&map, &memory.allocator, 8));
    test_allocator_fail(&memory, 0, true);
    for (uint32_t i = 0; i < 8; i++)
        CHECK_OK(keel_map_add(&map, &memory.allocator, i, i));
    CHECK_FAILS(keel_map_reserve(&map, &memory.allocator, 100), KEEL_ERROR_MEMORY, "memory");
    CHECK_FAILS(keel_map_reserve(&map, &memory.allocator, SIZE_MAX), KEEL_ERROR_LIMIT, "cannot");
    keel_map_remove(&map, 3, 99);
    for (uint32_t i = 0; i < 8; i++)
        CHECK(holds(&map, i, i));
    keel_map_clear(&map);
    CHECK(map.count == 0 && !holds(&map, 3, 3));
    keel_map_release(&map, &memory.allocator);
    CHECK_EQUAL(memory.bytes, 0);
}

TEST(the_hash_is_xxh3)
{
    CHECK(keel_hash_text("") == 0x2d06800538d394c2U);
    CHECK(keel_hash_bytes("a", 1, 0) != keel_hash_bytes("a", 1, 1));
}
