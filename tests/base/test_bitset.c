/* The bitset. */
#include "base/bitset.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#define SET_OF(size, ...) set_of((size), (const size_t[]){__VA_ARGS__, KEEL_BITSET_END})

static keel_bitset *set_of(size_t size, const size_t *bits)
{
    keel_bitset *set = keel_bitset_create(size, NULL);
    REQUIRE(set != NULL);
    for (; *bits != KEEL_BITSET_END; bits++)
        CHECK_OK(keel_bitset_set(set, *bits));
    return set;
}

static const char *key_of(const keel_bitset *set)
{
    static char key[256];
    CHECK(keel_bitset_key(set, key, sizeof key) < sizeof key);
    return key;
}

TEST(set_bits_are_counted_and_visited_in_ascending_order)
{
    keel_bitset *set = SET_OF(64, 32, 0, 5);
    CHECK_EQUAL(keel_bitset_count(set), 3);
    CHECK_EQUAL(keel_bitset_next(set, 0), 0);
    CHECK_EQUAL(keel_bitset_next(set, 1), 5);
    CHECK_EQUAL(keel_bitset_next(set, 6), 32);
    CHECK(keel_bitset_next(set, 33) == KEEL_BITSET_END);
    CHECK_TEXT(key_of(set), "0,5,32");
    CHECK_OK(keel_bitset_unset(set, 5));
    CHECK_TEXT(key_of(set), "0,32");
    keel_bitset_clear(set);
    CHECK_TEXT(key_of(set), "");
    CHECK_EQUAL(keel_bitset_size(set), 64);
    keel_bitset_destroy(set);
}

TEST(bad_sizes_and_bits_out_of_range_are_refused)
{
    CHECK_NULL_FAILS(keel_bitset_create(0, NULL), KEEL_ERROR_ARGUMENT, "at least 1");
    CHECK_NULL_FAILS(keel_bitset_create(KEEL_MAX_BITSET_SIZE + 1, NULL), KEEL_ERROR_LIMIT, "more");
    keel_bitset *set = SET_OF(10, 9);
    keel_bitset *wide = SET_OF(200, 1, 10);
    CHECK_FAILS(keel_bitset_set(set, 10), KEEL_ERROR_ARGUMENT, "bit 10 is outside");
    CHECK_FAILS(keel_bitset_unset(set, 10), KEEL_ERROR_ARGUMENT, "bit 10 is outside");
    CHECK_FAILS(keel_bitset_unite(set, wide), KEEL_ERROR_ARGUMENT, "bit 10 is outside");
    CHECK_FAILS(keel_bitset_resize(set, 0), KEEL_ERROR_ARGUMENT, "at least 1");
    CHECK(!keel_bitset_has(set, 10) && !keel_bitset_has(set, SIZE_MAX));
    CHECK_TEXT(key_of(set), "9");
    keel_bitset_destroy(set);
    keel_bitset_destroy(wide);
}

TEST(a_null_set_reads_as_empty_and_cannot_be_changed)
{
    CHECK_EQUAL(keel_bitset_count(NULL) + keel_bitset_size(NULL), 0);
    CHECK(!keel_bitset_has(NULL, 0) && !keel_bitset_intersects(NULL, NULL));
    CHECK(keel_bitset_equals(NULL, NULL) && keel_bitset_contains_all(NULL, NULL));
    CHECK_TEXT(key_of(NULL), "");
    CHECK_NULL_FAILS(keel_bitset_clone(NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_bitset_set(NULL, 0), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_bitset_resize(NULL, 1), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_bitset_unite(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_bitset_subtract(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_bitset_retain(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    keel_bitset_clear(NULL);
    keel_bitset_destroy(NULL);
}

TEST(comparisons_treat_missing_words_as_zero_in_both_directions)
{
    keel_bitset *small = SET_OF(32, 3, 7, 11, 18);
    keel_bitset *large = SET_OF(300, 3, 7);
    keel_bitset *eleven = SET_OF(12, 11);
    CHECK(keel_bitset_contains_all(small, large) && !keel_bitset_contains_all(large, small));
    CHECK(keel_bitset_intersects(small, eleven) && !keel_bitset_intersects(large, eleven));
    CHECK_OK(keel_bitset_unite(large, small));
    CHECK(keel_bitset_equals(small, large) && keel_bitset_equals(large, small));
    CHECK_OK(keel_bitset_set(large, 299));
    CHECK(!keel_bitset_equals(small, large) && !keel_bitset_equals(large, small));
    CHECK(keel_bitset_contains_all(large, small) && !keel_bitset_contains_all(small, large));
    CHECK_OK(keel_bitset_subtract(large, eleven));
    CHECK_TEXT(key_of(large), "3,7,18,299");
    CHECK_OK(keel_bitset_retain(large, small));
    CHECK_TEXT(key_of(large), "3,7,18");
    keel_bitset_destroy(small);
    keel_bitset_destroy(large);
    keel_bitset_destroy(eleven);
}

TEST(a_clone_is_independent)
{
    keel_bitset *set = SET_OF(130, 1, 129);
    keel_bitset *clone = keel_bitset_clone(set);
    CHECK_OK(keel_bitset_unset(set, 1));
    keel_bitset_destroy(set);
    CHECK_TEXT(key_of(clone), "1,129");
    CHECK_EQUAL(keel_bitset_count(clone), 2);
    keel_bitset_destroy(clone);
}

TEST(bits_dropped_by_shrinking_do_not_come_back)
{
    keel_bitset *set = SET_OF(200, 4, 63, 64, 70, 199);
    CHECK_OK(keel_bitset_resize(set, 70));
    CHECK_OK(keel_bitset_resize(set, 500));
    CHECK_TEXT(key_of(set), "4,63,64");
    keel_bitset_destroy(set);
}

TEST(a_key_is_cut_to_its_buffer_and_reports_its_whole_length)
{
    keel_bitset *set = SET_OF(64, 0, 5, 32);
    char text[6];
    CHECK_EQUAL(keel_bitset_key(set, text, sizeof text), 6);
    CHECK_TEXT(text, "0,5,3");
    CHECK_EQUAL(keel_bitset_key(set, NULL, 99), 6);
    keel_bitset_destroy(set);
}

TEST(an_embedded_set_grows_and_is_unchanged_when_it_cannot)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_bitset set = {0};
    keel_bitset other = {0};
    CHECK_OK(keel_bitset_add(&set, &memory.allocator, 3));
    CHECK_OK(keel_bitset_add(&other, &memory.allocator, 1000));
    test_allocator_fail(&memory, 0, false);
    CHECK_FAILS(keel_bitset_add_all(&set, &memory.allocator, &other), KEEL_ERROR_MEMORY, "memory");
    CHECK_FAILS(keel_bitset_add(&set, &memory.allocator, SIZE_MAX), KEEL_ERROR_LIMIT, "more");
    CHECK_TEXT(key_of(&set), "3");
    CHECK_OK(keel_bitset_add_all(&set, &memory.allocator, &other));
    CHECK_TEXT(key_of(&set), "3,1000");
    keel_bitset_release(&set, &memory.allocator);
    keel_bitset_release(&other, &memory.allocator);
    CHECK_EQUAL(memory.bytes, 0);
}

TEST(a_failed_creation_leaks_nothing)
{
    test_allocator memory;
    test_allocator_init(&memory);
    for (long successes = 0; successes < 2; successes++) {
        test_allocator_fail(&memory, successes, false);
        CHECK_NULL_FAILS(keel_bitset_create(9, &memory.allocator), KEEL_ERROR_MEMORY, "memory");
        CHECK_EQUAL(memory.bytes, 0);
    }
}
