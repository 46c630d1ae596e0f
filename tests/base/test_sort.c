/* Sorting in place. */
#include "base/sort.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    ITEM_SIZE = 3
};

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, ITEM_SIZE);
}

TEST(a_sort_in_place_agrees_with_the_c_library_at_every_length)
{
    uint64_t seed = 1;
    keel_sort_in_place(NULL, 0, ITEM_SIZE, by_bytes);
    for (size_t count = 0; count <= 200; count++) {
        unsigned char ours[200 * ITEM_SIZE];
        unsigned char theirs[sizeof ours];
        for (size_t i = 0; i < sizeof ours; i++)
            ours[i] = theirs[i] = (unsigned char)(test_random(&seed) % 4);
        keel_sort_in_place(ours, count, ITEM_SIZE, by_bytes);
        qsort(theirs, count, ITEM_SIZE, by_bytes);
        REQUIRE(memcmp(ours, theirs, sizeof ours) == 0);
    }
}
