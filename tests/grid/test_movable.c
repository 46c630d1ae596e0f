/* Movable grids, against a search of every point and against a grid that was built afresh. */
#include "tests/grid/scene.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <float.h>
#include <math.h>
#include <string.h>

static keel_grid_desc movable_space(unsigned dimensions, double radius)
{
    return (keel_grid_desc){.struct_size = sizeof(keel_grid_desc),
                            .dimensions = dimensions,
                            .radius = radius,
                            .movable = true};
}

/* Moves, adds or removes one of the first `most` points, in the scene and in the grid. */
static void move_one(keel_grid *grid, uint64_t *seed, size_t most, double size)
{
    uint32_t index = (uint32_t)(test_random(seed) % most);
    while (shared.count <= index)
        shared.doubles[shared.count++][0] = NAN;
    double *point = shared.doubles[index];
    unsigned kind = (unsigned)(test_random(seed) % 8);
    for (unsigned a = 0; a < 3; a++)
        point[a] = kind < 4 ? point[a] + eighths(seed, -0.5, 0.5) : eighths(seed, -size, size);
    if (kind >= 6)
        point[kind % 2] = INFINITY;
    CHECK_OK(keel_grid_move(grid, index, kind == 7 ? NULL : point));
}

static bool list_the_same(const keel_grid *one, const keel_grid *other, const double *centre,
                          double radius)
{
    uint32_t found[2][400];
    size_t counts[2];
    return !keel_grid_find(one, centre, radius, KEEL_GRID_NONE, found[0], 400, &counts[0]) &&
           !keel_grid_find(other, centre, radius, KEEL_GRID_NONE, found[1], 400, &counts[1]) &&
           counts[0] == counts[1] && !memcmp(found[0], found[1], counts[0] * sizeof(uint32_t));
}

TEST(after_moves_searches_are_exact_and_in_the_order_of_a_fresh_build)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 120; round++) {
        double size = eighths(&seed, 1, round % 5 ? 8 : 300);
        shared.space = movable_space(2 + round % 2, eighths(&seed, 0.5, 3));
        for (unsigned a = 0; a < shared.space.dimensions; a++)
            shared.space.period[a] = test_random(&seed) % 3 ? eighths(&seed, 0.5, 4 * size) : 0;
        scatter(&shared, seed, round % 3 ? test_random(&seed) % 100 : 0, -size, size);
        keel_grid *grid = shared.count ? grid_of(&shared, true) : keel_grid_create(&shared.space);
        for (size_t moves = 1; moves <= 800; moves++)
            move_one(grid, &seed, 1 + moves / 3, size);
        keel_grid *fresh = grid_of(&shared, false);
        CHECK_EQUAL(keel_grid_count(grid), keel_grid_count(fresh));
        for (uint32_t i = 0; i < 12; i++) {
            double anywhere[3], radius = i % 2 ? shared.space.radius : eighths(&seed, 0, size);
            for (unsigned a = 0; a < 3; a++)
                anywhere[a] = eighths(&seed, -size, size);
            CHECK(is_exact(&shared, grid, anywhere, radius, KEEL_GRID_NONE));
            CHECK(is_exact(&shared, grid, shared.doubles[i], radius, i));
            CHECK(list_the_same(grid, fresh, anywhere, radius));
        }
        keel_grid_destroy(grid);
        keel_grid_destroy(fresh);
    }
}

TEST(points_can_move_to_the_far_ends_of_space)
{
    shared.space = movable_space(2, 1);
    scatter(&shared, 2, 200, 0, 4);
    keel_grid *grid = grid_of(&shared, false);
    static const double far[] = {DBL_MAX, -DBL_MAX, 1e18, -1e30};
    for (uint32_t i = 0; i < 8; i++) {
        shared.doubles[i][0] = far[i / 2];
        CHECK_OK(keel_grid_move(grid, i, shared.doubles[i]));
    }
    for (uint32_t i = 0; i < 10; i++)
        CHECK(is_exact(&shared, grid, shared.doubles[i], 3, KEEL_GRID_NONE));
    keel_grid_destroy(grid);
}

static bool stop_at_once(void *visits, const keel_grid_neighbour *neighbour)
{
    (void)neighbour;
    ++*(int *)visits;
    return false;
}

TEST(a_visit_of_a_movable_grid_can_stop)
{
    shared.space = movable_space(2, 1);
    scatter(&shared, 3, 100, 0, 2);
    keel_grid *grid = grid_of(&shared, false);
    int visits = 0;
    CHECK_OK(keel_grid_visit(grid, shared.doubles[0], 2, KEEL_GRID_NONE, stop_at_once, &visits));
    CHECK_OK(keel_grid_visit(grid, shared.doubles[0], 99, KEEL_GRID_NONE, stop_at_once, &visits));
    CHECK_EQUAL(visits, 2);
    keel_grid_destroy(grid);
}

TEST(only_a_new_highest_index_allocates_and_its_failure_changes_nothing)
{
    test_allocator counter;
    test_allocator_init(&counter);
    shared.space = movable_space(3, 1);
    shared.space.allocator = &counter.allocator;
    scatter(&shared, 4, 50, 0, 3);
    keel_grid *grid = grid_of(&shared, false);
    for (long successes = 0; successes < 2; successes++) {
        test_allocator_fail(&counter, successes, true);
        CHECK_FAILS(keel_grid_move(grid, 5000, shared.doubles[0]), KEEL_ERROR_MEMORY, "");
        uint64_t seed = 5;
        for (int moves = 0; moves < 100; moves++)
            move_one(grid, &seed, 50, 3);
        CHECK_OK(keel_grid_move(grid, 9000, NULL));
        CHECK(is_exact(&shared, grid, (double[]){0, 0, 0}, 2, KEEL_GRID_NONE));
    }
    keel_grid_destroy(grid);
    CHECK_EQUAL(counter.bytes, 0);
}

TEST(a_grid_that_is_not_movable_says_how_to_make_one)
{
    keel_grid *grid = keel_grid_create(&(keel_grid_desc){.dimensions = 2, .radius = 1});
    CHECK_FAILS(keel_grid_move(grid, 0, NULL), KEEL_ERROR_ARGUMENT, ".movable = true");
    keel_grid_destroy(grid);
}
