/* The neighbour grid. Trees stand one metre apart in a square orchard, and a search finds those
 * within a radius without testing every tree. The x axis wraps round, and the y axis does not. */
#include <keel/keel.h>
#include <stdio.h>

enum {
    SIDE = 100,
    MOST_FOUND = 16
};

static keel_status show(keel_grid *grid)
{
    static double trees[SIDE][SIDE][2];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            trees[y][x][0] = x;
            trees[y][x][1] = y;
        }
    /* In a system, the points would be a column, and its context would lend the build threads. */
    keel_status status =
        keel_grid_build(grid, NULL,
                        KEEL_DESC(keel_grid_points_desc, .doubles = trees[0][0],
                                  .count = SIDE * SIDE, .stride = sizeof trees[0][0]));

    const double centres[3][2] = {{50, 50}, {0, 50}, {50, 0}};
    for (int i = 0; i < 3 && status == KEEL_OK; i++) {
        uint32_t found[MOST_FOUND]; /* Indexes into the array of points. */
        size_t count = 0;
        status = keel_grid_find(grid, centres[i], 1.5, KEEL_GRID_NONE, found, MOST_FOUND, &count);
        printf("%zu trees within 1.5 m of (%g, %g)\n", count, centres[i][0], centres[i][1]);
    }
    return status;
}

int main(void)
{
    keel_grid *grid = keel_grid_create(
        KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1.5, .period = {SIDE, 0}));
    keel_status status = grid ? show(grid) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_grid_destroy(grid);
    return status != KEEL_OK;
}
