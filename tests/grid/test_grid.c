/* The neighbour grid, against a search of every point. */
#include "grid/search.h"
#include "tests/grid/scene.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <float.h>
#include <keel/workload.h>
#include <pthread.h>
#include <string.h>

TEST(searches_are_exact_in_random_spaces)
{
    /* is_exact() compares every kernel that can run here with the portable code. */
    if (!keel_grid_kernel_get(1))
        SKIP_PART(keel_grid_kernel_get(0) ? "this processor cannot run the AVX-512 kernel"
                                          : "this build or processor has no AVX kernels");
    uint64_t seed = 1;
    for (unsigned round = 0; round < 400; round++) {
        double size = eighths(&seed, 1, round % 5 ? 12 : 300);
        shared.space =
            (keel_grid_desc){.dimensions = 2 + round % 2, .radius = eighths(&seed, 0.5, 3)};
        for (unsigned a = 0; a < shared.space.dimensions; a++)
            shared.space.period[a] = test_random(&seed) % 3 ? eighths(&seed, 0.5, 6 * size) : 0;
        scatter(&shared, seed, test_random(&seed) % 300, round % 3 ? 0 : -size, size);
        keel_grid *grid = grid_of(&shared, round % 4 < 2);
        CHECK_EQUAL(keel_grid_count(grid), shared.count);
        for (uint32_t i = 0; i < 12; i++) {
            double anywhere[3];
            for (unsigned a = 0; a < 3; a++)
                anywhere[a] = eighths(&seed, -2 * size, 2 * size);
            CHECK(is_exact(&shared, grid, anywhere, eighths(&seed, 0, 2 * size), KEEL_GRID_NONE));
            CHECK(is_exact(&shared, grid, shared.doubles[i], shared.space.radius, i));
            CHECK(is_exact(&shared, grid, shared.doubles[i], 0, KEEL_GRID_NONE));
        }
        keel_grid_destroy(grid);
    }
}

/* Dense points give x its narrow cells, and many of them lie exactly on a search's sphere. */
TEST(trimming_rows_to_the_sphere_loses_no_neighbour)
{
    uint64_t seed = 5;
    for (unsigned round = 0; round < 24; round++) {
        double low = round % 6 == 5 ? 0x1p23 : -4, side = round % 2 ? 8 : 30;
        shared.space = (keel_grid_desc){.dimensions = 2 + round % 2, .radius = 1 + round % 3 / 4.0};
        for (unsigned a = 0; a < shared.space.dimensions; a++)
            shared.space.period[a] = test_random(&seed) % 2 ? side : 0;
        scatter(&shared, seed, 4000, low, low + side);
        keel_grid *grid = grid_of(&shared, false);
        for (uint32_t i = 0; i < 16; i++) {
            double outside[3];
            for (unsigned a = 0; a < 3; a++)
                outside[a] = eighths(&seed, low - 2, low + side + 2);
            CHECK(is_exact(&shared, grid, shared.doubles[i], i % 2 ? 1.25 : 0.625, i));
            CHECK(is_exact(&shared, grid, outside, eighths(&seed, 0.25, 4), KEEL_GRID_NONE));
        }
        keel_grid_destroy(grid);
    }
}

TEST(a_periodic_box_narrower_than_three_cells_gives_each_neighbour_once)
{
    for (int halves = 1; halves < 7; halves++) {
        double side = halves / 2.0;
        shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1, .period = {side, side, side}};
        scatter(&shared, 2, 150, 0, side);
        keel_grid *grid = grid_of(&shared, false);
        for (uint32_t i = 0; i < shared.count; i++)
            CHECK(is_exact(&shared, grid, shared.doubles[i], 1, i));
        keel_grid_destroy(grid);
    }
}

static size_t count_near(const keel_grid *grid, const double *centre, double radius)
{
    size_t count = SIZE_MAX;
    CHECK_OK(keel_grid_find(grid, centre, radius, KEEL_GRID_NONE, NULL, 0, &count));
    return count;
}

/* Tenths are inexact, so these points lie a rounding either side of cell walls and of the radius.
 * A grid of one cell measures every point, and is the reference. */
TEST(rounding_at_cell_walls_loses_no_neighbour)
{
    for (int periodic = 0; periodic < 2; periodic++) {
        shared.space = (keel_grid_desc){.dimensions = 2, .radius = 0.1, .period = {periodic * 4.3}};
        shared.count = 600;
        for (int i = 0; i < 600; i++) {
            int wall = i / 3 - 100;
            shared.doubles[i][0] = nextafter(wall * 0.1, wall * 0.1 + i % 3 - 1);
            shared.doubles[i][1] = 0;
        }
        keel_grid *fine = grid_of(&shared, false);
        shared.space.radius = 1000;
        keel_grid *coarse = grid_of(&shared, false);
        for (int i = 0; i < 600; i++)
            for (int tenths = 0; tenths < 4; tenths++)
                CHECK_EQUAL(count_near(fine, shared.doubles[i], tenths * 0.1),
                            count_near(coarse, shared.doubles[i], tenths * 0.1));
        keel_grid_destroy(fine);
        keel_grid_destroy(coarse);
    }
}

TEST(points_that_are_not_finite_are_left_out_and_distant_ones_kept)
{
    shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1, .period = {0, 8, 0}};
    scatter(&shared, 3, 200, 0, 8);
    shared.doubles[0][0] = NAN;
    shared.doubles[1][1] = INFINITY;
    shared.doubles[2][2] = -INFINITY;
    shared.doubles[3][0] = DBL_MAX;
    shared.doubles[4][0] = -DBL_MAX;
    shared.doubles[5][1] += 8e12;
    keel_grid *grid = grid_of(&shared, false);
    CHECK_EQUAL(keel_grid_count(grid), 197);
    for (uint32_t i = 0; i < shared.count; i++)
        CHECK(is_exact(&shared, grid, shared.doubles[i], 2, KEEL_GRID_NONE));

    shared.count = 3;
    keel_grid_points_desc none = points_of(&shared, false);
    CHECK_OK(keel_grid_build(grid, NULL, &none));
    CHECK_EQUAL(count_near(grid, shared.doubles[9], KEEL_MAX_GRID_LENGTH), 0);
    keel_grid_destroy(grid);
}

TEST(a_huge_sparse_box_takes_little_memory_and_crowds_no_slot)
{
    for (int periodic = 0; periodic < 2; periodic++) {
        test_allocator counter;
        test_allocator_init(&counter);
        double side = periodic * 0x1p40;
        shared.space = (keel_grid_desc){.dimensions = 3,
                                        .radius = 1,
                                        .period = {side, side, side},
                                        .allocator = &counter.allocator};
        scatter(&shared, 4, 4000, -8, 8);
        for (size_t i = 0; i < shared.count; i += 2)
            for (unsigned a = 0; a < 3; a++)
                shared.doubles[i][a] += 1e11;
        keel_grid *grid = grid_of(&shared, false);
        CHECK(counter.bytes < 64 * 4000);
        for (size_t slot = 0; slot < grid->slot_count; slot++)
            REQUIRE(grid->starts.items[slot + 1] - grid->starts.items[slot] < 20);
        for (uint32_t i = 0; i < 100; i++)
            CHECK(is_exact(&shared, grid, shared.doubles[i], 1, i));
        keel_grid_destroy(grid);
    }
}

TEST(no_shape_of_sparse_points_crowds_a_slot)
{
    /* Steps from one point to the next. The last is as many cells as the table has slots. */
    static const double lines[][3] = {{1, 0, 0},  {0, 1, 0},   {0, 0, 1},           {1, 1, 1},
                                      {1, -1, 0}, {0, 64, 64}, {2 * MOST + 1, 0, 0}};
    for (size_t line = 0; line < sizeof lines / sizeof *lines; line++) {
        shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1};
        shared.count = MOST;
        for (size_t i = 0; i < MOST; i++)
            for (unsigned a = 0; a < 3; a++)
                shared.doubles[i][a] = i == 0 && line < 3 ? 1e9 : (double)i * lines[line][a];
        keel_grid *grid = grid_of(&shared, false);
        size_t pairs = 0;
        for (size_t slot = 0; slot < grid->slot_count; slot++) {
            size_t sharing = grid->starts.items[slot + 1] - grid->starts.items[slot];
            pairs += sharing * sharing;
        }
        CHECK(pairs < (size_t)2 * MOST);
        for (uint32_t i = 0; i < 20; i++)
            CHECK(is_exact(&shared, grid, shared.doubles[i], 2, i));
        keel_grid_destroy(grid);
    }
}

TEST(searches_of_a_hashed_grid_are_exact_at_any_radius_and_across_periods)
{
    uint64_t seed = 9;
    for (unsigned round = 0; round < 64; round++) {
        shared.space = (keel_grid_desc){.dimensions = 2 + round % 2, .radius = 0.75};
        static const double periods[] = {0, 0.5, 2.5, 21, 1e6};
        for (unsigned a = 0; a < shared.space.dimensions; a++)
            shared.space.period[a] = periods[test_random(&seed) % 5];
        unsigned long_axis = round / 2 % shared.space.dimensions;
        shared.space.period[long_axis] = round % 3 ? 1e6 : 0;
        scatter(&shared, round, 150, -4, 4);
        shared.doubles[0][long_axis] = 4e5;
        keel_grid *grid = grid_of(&shared, false);
        CHECK(grid->hashed);
        for (uint32_t i = 0; i < 40; i++)
            CHECK(is_exact(&shared, grid, shared.doubles[i], i ? eighths(&seed, 0, 4) : 1e7, i));
        keel_grid_destroy(grid);
    }
}

static bool stop_at_third(void *user, const keel_grid_neighbour *neighbour)
{
    (void)neighbour;
    return ++*(int *)user < 3;
}

TEST(a_short_list_holds_the_first_neighbours_and_a_visit_can_stop)
{
    shared.space = (keel_grid_desc){.dimensions = 2, .radius = 1};
    scatter(&shared, 5, 100, 0, 4);
    keel_grid *grid = grid_of(&shared, true);
    uint32_t all[100], few[6] = {[5] = 777};
    size_t count = 0;
    CHECK_OK(keel_grid_find(grid, shared.doubles[0], 9, KEEL_GRID_NONE, all, 100, &count));
    CHECK_OK(keel_grid_find(grid, shared.doubles[0], 9, KEEL_GRID_NONE, few, 5, &count));
    CHECK_EQUAL(count, 100);
    CHECK(memcmp(all, few, 5 * sizeof *few) == 0 && few[5] == 777);
    int visits = 0;
    CHECK_OK(keel_grid_visit(grid, shared.doubles[0], 9, KEEL_GRID_NONE, stop_at_third, &visits));
    CHECK_EQUAL(visits, 3);
    keel_grid_destroy(grid);
}

TEST(a_search_of_thousands_is_exact_and_can_stop)
{
    shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1, .period = {8, 8, 0}};
    scatter(&shared, 10, MOST, 0, 8);
    keel_grid *grid = grid_of(&shared, false);
    CHECK(is_exact(&shared, grid, shared.doubles[0], 5, 0));
    int visits = 0;
    CHECK_OK(keel_grid_visit(grid, shared.doubles[0], 5, KEEL_GRID_NONE, stop_at_third, &visits));
    CHECK_EQUAL(visits, 3);
    keel_grid_destroy(grid);
}

typedef struct share {
    keel_piece_fn body;
    void *argument;
    size_t left;
} share;

static void *run_every_third_backwards(void *argument)
{
    const share *work = argument;
    for (size_t piece = work->left; piece > 0; piece = piece > 3 ? piece - 3 : 0)
        work->body(work->argument, piece - 1);
    return NULL;
}

static void run_on_three_threads(void *owner, size_t count, keel_piece_fn body, void *argument)
{
    ++*(int *)owner;
    pthread_t threads[3];
    share shares[3];
    for (size_t i = 0; i < 3; i++) {
        shares[i] = (share){body, argument, count > i ? count - i : 0};
        REQUIRE(pthread_create(&threads[i], NULL, run_every_third_backwards, &shares[i]) == 0);
    }
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

typedef struct searches {
    const keel_grid *grid;
    bool exact[30];
} searches;

static void search_one(void *argument, size_t i)
{
    searches *all = argument;
    all->exact[i] = is_exact(&shared, all->grid, shared.doubles[i], 1.5, (uint32_t)i);
}

TEST(threads_change_neither_a_build_nor_a_search)
{
    test_need_threads();
    shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1.5, .period = {20, 0, 20}};
    scatter(&shared, 6, MOST, 0, 20);
    keel_grid *serial = grid_of(&shared, false), *threaded = keel_grid_create(&shared.space);
    keel_grid_points_desc points = points_of(&shared, false);
    int loops = 0;
    keel_parallel parallel = {.run = run_on_three_threads, .owner = &loops};
    CHECK_OK(keel_grid_build_on(threaded, &points, &parallel));
    CHECK_EQUAL(loops, 4);
    CHECK(memcmp(serial->indexes.items, threaded->indexes.items, MOST * sizeof(uint32_t)) == 0);

    searches all = {threaded, {0}};
    keel_parallel_run(&parallel, 30, search_one, &all);
    for (int i = 0; i < 30; i++)
        CHECK(all.exact[i]);
    keel_grid_destroy(serial);
    keel_grid_destroy(threaded);
}

static void build_shared(keel_ctx *ctx)
{
    keel_grid_points_desc points = points_of(&shared, false);
    keel_grid_build(keel_ctx_user(ctx), ctx, &points);
}

TEST(a_system_builds_on_its_threads_and_fails_with_its_build)
{
    shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1.5};
    scatter(&shared, 9, MOST, 0, 20);
    keel_grid *grid = keel_grid_create(&shared.space);
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 3, .force_sharing = true});
    CHECK_OK(KEEL_RUN(world, build_shared, .user = grid));
    CHECK_EQUAL(keel_grid_count(grid), MOST);
    CHECK(is_exact(&shared, grid, shared.doubles[0], 2, 0));
    CHECK_FAILS(KEEL_RUN(world, build_shared), KEEL_ERROR_ARGUMENT, "needs the grid");
    keel_world_destroy(world);
    keel_grid_destroy(grid);
}

TEST(a_failed_build_keeps_the_old_points_and_a_steady_one_allocates_nothing)
{
    test_allocator counter;
    test_allocator_init(&counter);
    shared.space = (keel_grid_desc){.dimensions = 3, .radius = 1, .allocator = &counter.allocator};
    test_allocator_fail(&counter, 0, false);
    CHECK_NULL_FAILS(keel_grid_create(&shared.space), KEEL_ERROR_MEMORY, "");
    scatter(&shared, 7, 5000, 0, 3);
    keel_grid_points_desc many = points_of(&shared, false);
    shared.count = 40;
    keel_status status = KEEL_ERROR_MEMORY;
    for (long successes = 0; status == KEEL_ERROR_MEMORY; successes++) {
        keel_grid *grid = grid_of(&shared, false);
        test_allocator_fail(&counter, successes, true);
        status = keel_grid_build(grid, NULL, &many);
        if (status == KEEL_OK) {
            CHECK(successes > 0);
            scatter(&shared, 8, 5000, -500, 500);
            CHECK_OK(keel_grid_build(grid, NULL, &many));
        }
        CHECK(is_exact(&shared, grid, shared.doubles[0], 2, 0));
        test_allocator_fail(&counter, -1, false);
        keel_grid_destroy(grid);
        CHECK_EQUAL(counter.bytes, 0);
    }
    CHECK_OK(status);
}

#define CHECK_SPACE_REFUSED(part, ...) \
    CHECK_NULL_FAILS(keel_grid_create(&(keel_grid_desc){__VA_ARGS__}), KEEL_ERROR_ARGUMENT, part)
#define CHECK_POINTS_REFUSED(status, part, ...) \
    CHECK_FAILS(keel_grid_build(grid, NULL, &(keel_grid_points_desc){__VA_ARGS__}), status, part)

TEST(bad_arguments_are_refused_and_change_nothing)
{
    CHECK_NULL_FAILS(keel_grid_create(NULL), KEEL_ERROR_ARGUMENT, "2 or 3");
    CHECK_SPACE_REFUSED("not 4", .dimensions = 4, .radius = 1);
    CHECK_SPACE_REFUSED("radius", .dimensions = 2);
    CHECK_SPACE_REFUSED("radius", .dimensions = 2, .radius = NAN);
    CHECK_SPACE_REFUSED("along y", .dimensions = 2, .radius = 1, .period = {1, -1});
    CHECK_SPACE_REFUSED("along z", .dimensions = 2, .radius = 1, .period = {1, 1, 1});

    const double at[4] = {1, 2, 3, 4};
    keel_grid *grid = keel_grid_create(&(keel_grid_desc){.dimensions = 2, .radius = 1});
    CHECK_EQUAL(count_near(grid, at, 1), 0);
    CHECK_OK(keel_grid_build(grid, NULL, &(keel_grid_points_desc){.doubles = at, .count = 2}));
    CHECK_POINTS_REFUSED(KEEL_ERROR_ARGUMENT, "either", .count = 1);
    CHECK_POINTS_REFUSED(KEEL_ERROR_ARGUMENT, "either", .count = 1, .doubles = at,
                         .floats = shared.floats[0]);
    CHECK_POINTS_REFUSED(KEEL_ERROR_ARGUMENT, "stride of 8", .count = 1, .doubles = at,
                         .stride = 8);
    CHECK_POINTS_REFUSED(KEEL_ERROR_ARGUMENT, "does not suit", .count = 1, .doubles = at,
                         .stride = 16 + _Alignof(double) / 2);
    CHECK_POINTS_REFUSED(KEEL_ERROR_LIMIT, "at most", .count = SIZE_MAX, .doubles = at);
    CHECK_FAILS(keel_grid_build(grid, NULL, NULL), KEEL_ERROR_ARGUMENT, "points");
    size_t count;
    CHECK_FAILS(keel_grid_find(NULL, at, 1, 0, NULL, 0, &count), KEEL_ERROR_ARGUMENT, "grid");
    CHECK_FAILS(keel_grid_find(grid, at, -1, 0, NULL, 0, &count), KEEL_ERROR_ARGUMENT, "radius");
    CHECK_FAILS(keel_grid_find(grid, at, 1, 0, NULL, 1, &count), KEEL_ERROR_ARGUMENT, "list");
    CHECK_FAILS(keel_grid_visit(grid, at, 1, 0, NULL, NULL), KEEL_ERROR_ARGUMENT, "function");
    CHECK_EQUAL(count_near(grid, at + 2, 1), 1);
    keel_grid_destroy(grid);
    keel_grid_destroy(NULL);
}
