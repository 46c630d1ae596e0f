/* Points for the tests of the neighbour grid, and a search of every point to compare with. */
#ifndef KEEL_TESTS_GRID_SCENE_H
#define KEEL_TESTS_GRID_SCENE_H

#include <keel/grid.h>

enum {
    MOST = 9000
};

/* Points with a stride that is not their size. */
typedef struct scene {
    keel_grid_desc space;
    size_t count;
    double doubles[MOST][4];
    float floats[MOST][5];
} scene;

extern scene shared;

double uniform(uint64_t *seed);

/* Multiples of 1/8, so that every distance is exact and many equal a radius. */
double eighths(uint64_t *seed, double low, double high);

void scatter(scene *s, uint64_t seed, size_t count, double low, double high);

keel_grid_points_desc points_of(const scene *s, bool floats);

keel_grid *grid_of(const scene *s, bool floats);

/* Both kinds of search give each true neighbour once, and nothing else. Any thread. */
bool is_exact(const scene *s, const keel_grid *grid, const double *centre, double radius,
              uint32_t skip);

#endif
