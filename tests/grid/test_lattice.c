/* Lattices, against the distance between every two cells. */
#include "tests/support/test.h"

#include <keel/lattice.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST = 7 * 7 * 7
};

static bool is_within(keel_neighbourhood shape, const int from[3], const int to[3], int radius)
{
    int x = abs(to[0] - from[0]), y = abs(to[1] - from[1]), z = abs(to[2] - from[2]);
    if (shape == KEEL_HEXAGONAL) {
        int halves = abs(2 * (to[0] - from[0]) + (to[1] & 1) - (from[1] & 1));
        return y + (halves > y ? (halves - y) / 2 : 0) <= radius;
    }
    return shape == KEEL_MOORE         ? x <= radius && y <= radius && z <= radius
           : shape == KEEL_VON_NEUMANN ? x + y + z <= radius
                                       : x * x + y * y + z * z <= radius * radius;
}

static void place(const keel_lattice *lattice, int cell, int position[3])
{
    for (unsigned a = 0; a < 3; a++) {
        position[a] = cell % (int)lattice->size[a];
        cell /= (int)lattice->size[a];
    }
}

static bool has_image_within(const keel_lattice *lattice, keel_neighbourhood shape, int cell,
                             int other, int radius)
{
    for (int image = 0; image < 27; image++) {
        int from[3], to[3];
        place(lattice, cell, from);
        place(lattice, other, to);
        for (int a = 0, digits = image; a < 3; a++, digits /= 3)
            to[a] += lattice->periodic[a] * (digits % 3 - 1) * (int)lattice->size[a];
        if (is_within(shape, from, to, radius))
            return true;
    }
    return false;
}

TEST(every_neighbourhood_has_each_near_cell_once)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 1200; round++) {
        keel_neighbourhood shape = (keel_neighbourhood)(round % 4);
        keel_lattice lattice;
        for (unsigned a = 0; a < 3; a++) {
            lattice.size[a] = 1 + (uint32_t)(test_random(&seed) % 7);
            lattice.periodic[a] = test_random(&seed) % 2;
        }
        if (shape == KEEL_HEXAGONAL) {
            lattice.size[1] += lattice.periodic[1] && lattice.size[1] % 2;
            lattice.size[2] = 1;
        }
        size_t cells = keel_lattice_count(&lattice), count = 0;
        REQUIRE(cells && cells == (size_t)lattice.size[0] * lattice.size[1] * lattice.size[2]);
        int cell = (int)(test_random(&seed) % cells), radius = (int)(test_random(&seed) % 5);
        uint32_t found[MOST];
        unsigned times[MOST] = {0};
        CHECK_OK(keel_lattice_find(&lattice, (uint32_t)cell, shape, (uint32_t)radius, found, MOST,
                                   &count));
        for (size_t i = 0; i < count; i++)
            times[found[i]]++;
        for (int other = 0; other < (int)cells; other++)
            REQUIRE(times[other] ==
                    (other != cell && has_image_within(&lattice, shape, cell, other, radius)));
    }
}

static size_t count_around(keel_lattice lattice, keel_neighbourhood shape, uint32_t radius)
{
    size_t count = 0;
    CHECK_OK(keel_lattice_find(&lattice, 0, shape, radius, NULL, 0, &count));
    return count;
}

TEST(neighbourhoods_have_their_usual_sizes)
{
    const keel_lattice plane = {{50, 50}, {true, true}}, cube = {{9, 9, 9}, {true, true, true}};
    CHECK_EQUAL(count_around(plane, KEEL_MOORE, 1), 8);
    CHECK_EQUAL(count_around(plane, KEEL_VON_NEUMANN, 1), 4);
    CHECK_EQUAL(count_around(plane, KEEL_HEXAGONAL, 1), 6);
    CHECK_EQUAL(count_around(plane, KEEL_HEXAGONAL, 3), 36);
    CHECK_EQUAL(count_around(plane, KEEL_EUCLIDEAN, 10), 316);
    CHECK_EQUAL(count_around(cube, KEEL_MOORE, 1), 26);
    CHECK_EQUAL(count_around(cube, KEEL_VON_NEUMANN, 1), 6);
    CHECK_EQUAL(count_around((keel_lattice){.size = {50}}, KEEL_MOORE, 2), 2);
    for (int shape = KEEL_MOORE; shape <= KEEL_HEXAGONAL; shape++)
        CHECK_EQUAL(count_around(plane, (keel_neighbourhood)shape, UINT32_MAX), 2499);
}

TEST(neighbours_come_in_the_order_of_their_offsets_and_a_short_list_has_the_first)
{
    const keel_lattice lattice = {{10, 10}, {true, true}};
    static const uint32_t expected[] = {99, 90, 91, 9, 1, 19, 10, 777};
    uint32_t found[8] = {[7] = 777};
    size_t count = 0;
    CHECK_OK(keel_lattice_find(&lattice, 0, KEEL_MOORE, 1, found, 7, &count));
    CHECK_EQUAL(count, 8);
    CHECK(memcmp(found, expected, sizeof found) == 0);
}

TEST(positions_wrap_on_periodic_axes_and_end_on_others)
{
    const keel_lattice lattice = {{4, 5, 6}, {true, false, true}};
    CHECK_EQUAL(keel_lattice_cell(&lattice, 1, 2, 3), 1 + 4 * (2 + 5 * 3));
    CHECK_EQUAL(keel_lattice_cell(&lattice, -3, 2, 63), 1 + 4 * (2 + 5 * 3));
    CHECK_EQUAL(keel_lattice_cell(&lattice, INT64_MIN, 0, 0), 0);
    CHECK_EQUAL(keel_lattice_cell(&lattice, 0, -1, 0), KEEL_NO_CELL);
    CHECK_EQUAL(keel_lattice_cell(&lattice, 0, 5, 0), KEEL_NO_CELL);
    for (uint32_t cell = 0; cell < 120; cell++) {
        uint32_t at[3];
        REQUIRE(keel_lattice_locate(&lattice, cell, at) == KEEL_OK && at[0] < 4 && at[2] < 6);
        CHECK_EQUAL(keel_lattice_cell(&lattice, at[0], at[1], at[2]), cell);
    }
}

TEST(bad_lattices_and_cells_are_refused)
{
    size_t count;
    CHECK_NULL_FAILS(keel_lattice_count(&(keel_lattice){0}), KEEL_ERROR_ARGUMENT, "along x");
    CHECK_NULL_FAILS(keel_lattice_count(&(keel_lattice){.size = {65536, 65536, 65536}}),
                     KEEL_ERROR_LIMIT, "at most");
    CHECK_EQUAL(keel_lattice_count(&(keel_lattice){.size = {2000, 1000, 1000}}),
                KEEL_MAX_LATTICE_CELLS);
    const keel_lattice odd = {{3, 3}, {true, true}}, cube = {.size = {2, 2, 2}};
    CHECK_FAILS(keel_lattice_find(&odd, 9, KEEL_MOORE, 1, NULL, 0, &count), KEEL_ERROR_ARGUMENT,
                "no cell 9");
    CHECK_FAILS(keel_lattice_find(&odd, 0, KEEL_HEXAGONAL, 1, NULL, 0, &count), KEEL_ERROR_ARGUMENT,
                "even number of rows");
    CHECK_FAILS(keel_lattice_find(&cube, 0, KEEL_HEXAGONAL, 1, NULL, 0, &count),
                KEEL_ERROR_ARGUMENT, "plane");
}
