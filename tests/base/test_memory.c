/* Allocation, and the growable array. */
#include "base/array.h"
#include "base/memory.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <string.h>
#if TEST_HAS_POSIX
#include <sys/mman.h>
#endif

static const keel_allocator *const standard = &keel_default_allocator;

TEST(blocks_of_every_size_are_aligned_and_zeroed)
{
    const size_t sizes[] = {1, 100, 5000, (size_t)3 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t align = 1; align <= 16384; align *= 4) {
            unsigned char *block = keel_allocate_zeroed(standard, sizes[i], 1, align);
            REQUIRE(block != NULL);
            CHECK_EQUAL((uintptr_t)block % align, 0);
            CHECK_EQUAL(block[0] | block[sizes[i] - 1], 0);
            memset(block, 0xff, sizes[i]);
            keel_release(standard, block, sizes[i], 1, align);
        }
    }
}

TEST(resizing_keeps_the_contents_between_small_and_mapped_blocks)
{
    const size_t counts[] = {10, 5000, 600000, 600001, 3000000, 700000, 2000000, 20, 20};
    uint32_t *block = NULL;
    size_t count = 0;
    for (size_t step = 0; step < sizeof counts / sizeof *counts; step++) {
        block = keel_resize(standard, block, count, counts[step], sizeof *block, KEEL_CACHE_LINE);
        REQUIRE(block != NULL);
        CHECK_EQUAL((uintptr_t)block % KEEL_CACHE_LINE, 0);
        size_t changed = 0;
        for (size_t i = 0; i < counts[step]; i += 7) {
            changed += i < count && block[i] != i;
            block[i] = (uint32_t)i;
        }
        CHECK_EQUAL(changed, 0);
        count = counts[step];
    }
    keel_release(standard, block, count, sizeof *block, KEEL_CACHE_LINE);
}

#if TEST_HAS_POSIX
TEST(a_large_block_grows_after_the_host_has_locked_a_part)
{
    const size_t size = (size_t)4 << 20;
    unsigned char *block = keel_allocate(standard, size, 1, KEEL_CACHE_LINE);
    REQUIRE(block != NULL);
    block[0] = block[size - 1] = 7;
    REQUIRE(mlock(block, 1) == 0);
    block = keel_resize(standard, block, size, 3 * size, 1, KEEL_CACHE_LINE);
    REQUIRE(block != NULL);
    block[3 * size - 1] = 7;
    CHECK(block[0] == 7 && block[size - 1] == 7);
    keel_release(standard, block, 3 * size, 1, KEEL_CACHE_LINE);
}
#else
SKIPPED_TEST(a_large_block_grows_after_the_host_has_locked_a_part, "this platform has no mlock")
#endif

#if defined(_WIN64) && !defined(KEEL_PORTABLE)
TEST(a_large_block_grows_in_place_until_its_addresses_run_out)
{
    const size_t size = (size_t)2 << 20;
    unsigned char *block = keel_allocate(standard, size, 1, KEEL_CACHE_LINE);
    REQUIRE(block != NULL);
    block[size - 1] = 7;
    REQUIRE(keel_resize(standard, block, size, 16 * size, 1, KEEL_CACHE_LINE) == block);
    block[16 * size - 1] = 8;
    unsigned char *moved = keel_resize(standard, block, 16 * size, 17 * size, 1, KEEL_CACHE_LINE);
    REQUIRE(moved && moved != block);
    CHECK(moved[size - 1] == 7 && moved[16 * size - 1] == 8);
    keel_release(standard, moved, 17 * size, 1, KEEL_CACHE_LINE);
}
#endif

TEST(a_size_that_overflows_never_reaches_the_allocator)
{
    test_allocator memory;
    test_allocator_init(&memory);
    char *block = keel_allocate(&memory.allocator, 0, 8, 8);
    REQUIRE(block != NULL);
    CHECK_NULL_FAILS(keel_allocate(&memory.allocator, SIZE_MAX / 8 + 2, 8, 8), KEEL_ERROR_MEMORY,
                     "out of memory");
    CHECK_NULL_FAILS(keel_resize(&memory.allocator, block, 0, SIZE_MAX / 8 + 2, 8, 8),
                     KEEL_ERROR_MEMORY, "out of memory");
    CHECK_EQUAL(memory.calls, 1);
    keel_release(&memory.allocator, block, 0, 8, 8);
    CHECK_EQUAL(memory.bytes, 0);
}

TEST(an_allocator_that_lacks_a_function_is_refused)
{
    keel_allocator chosen;
    keel_allocator half = {.allocate = standard->allocate};
    CHECK_FAILS(keel_allocator_choose(&chosen, &half), KEEL_ERROR_ARGUMENT, "release");
    half = (keel_allocator){.release = standard->release};
    CHECK_FAILS(keel_allocator_choose(&chosen, &half), KEEL_ERROR_ARGUMENT, "allocate");
}

TEST(a_copied_string_is_released_whole)
{
    test_allocator memory;
    test_allocator_init(&memory);
    char *copy = keel_string_copy(&memory.allocator, "Position");
    CHECK_TEXT(copy, "Position");
    test_allocator_fail(&memory, 0, false);
    CHECK_NULL_FAILS(keel_string_copy(&memory.allocator, "x"), KEEL_ERROR_MEMORY, "out of memory");
    keel_string_release(&memory.allocator, copy);
    keel_string_release(&memory.allocator, NULL);
    CHECK_EQUAL(memory.bytes, 0);
}

TEST(an_array_grows_by_doubling_and_keeps_its_items_when_it_cannot)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_numbers numbers = {0};
    for (uint32_t i = 0; i < 1024; i++)
        REQUIRE(KEEL_ARRAY_PUSH(&memory.allocator, &numbers, i));
    CHECK(memory.calls <= 11);
    CHECK_EQUAL((uintptr_t)numbers.items % KEEL_CACHE_LINE, 0);

    test_allocator_fail(&memory, 0, true);
    CHECK_NULL_FAILS(KEEL_ARRAY_PUSH(&memory.allocator, &numbers, 0), KEEL_ERROR_MEMORY, "memory");
    CHECK_EQUAL(numbers.count, 1024);
    for (uint32_t i = 0; i < 1024; i++)
        REQUIRE(numbers.items[i] == i);
    KEEL_ARRAY_RELEASE(&memory.allocator, &numbers);
    CHECK_EQUAL(memory.bytes, 0);
}
