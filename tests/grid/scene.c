/* Scattering points, and checking searches among them. */
#include "tests/grid/scene.h"

#include "grid/search.h"
#include "tests/support/test.h"

#include <string.h>

scene shared;

double uniform(uint64_t *seed)
{
    return (double)(test_random(seed) >> 11) * 0x1p-53;
}

double eighths(uint64_t *seed, double low, double high)
{
    return floor(8 * (low + (high - low) * uniform(seed))) / 8;
}

void scatter(scene *s, uint64_t seed, size_t count, double low, double high)
{
    s->count = count;
    for (size_t i = 0; i < count; i++)
        for (unsigned a = 0; a < 3; a++)
            s->floats[i][a] = (float)(s->doubles[i][a] = eighths(&seed, low, high));
}

keel_grid_points_desc points_of(const scene *s, bool floats)
{
    return (keel_grid_points_desc){.floats = floats ? s->floats[0] : NULL,
                                   .doubles = floats ? NULL : s->doubles[0],
                                   .count = s->count,
                                   .stride = floats ? sizeof s->floats[0] : sizeof s->doubles[0]};
}

keel_grid *grid_of(const scene *s, bool floats)
{
    keel_grid *grid = keel_grid_create(&s->space);
    keel_grid_points_desc points = points_of(s, floats);
    REQUIRE(grid && keel_grid_build(grid, NULL, &points) == KEEL_OK);
    return grid;
}

static double true_square(const scene *s, const double *centre, size_t index)
{
    double square = 0;
    for (unsigned a = 0; a < s->space.dimensions; a++) {
        double gap = s->doubles[index][a] - centre[a], period = s->space.period[a];
        gap = period > 0 ? gap - period * round(gap / period) : gap;
        square += gap * gap;
    }
    return square;
}

typedef struct replay {
    const scene *s;
    const double *centre;
    const uint32_t *expected;
    size_t count, seen;
    bool agrees;
} replay;

static bool compare_visit(void *user, const keel_grid_neighbour *neighbour)
{
    replay *r = user;
    double reached[3], square = 0;
    for (unsigned a = 0; a < 3; a++) {
        reached[a] = r->centre[a] + neighbour->offset[a];
        square += neighbour->offset[a] * neighbour->offset[a];
    }
    r->agrees = r->agrees && r->seen < r->count && r->expected[r->seen] == neighbour->index &&
                neighbour->distance_squared == square &&
                true_square(r->s, r->centre, neighbour->index) == square &&
                true_square(r->s, reached, neighbour->index) == 0;
    r->seen++;
    return true;
}

/* Each slower kernel, and the portable code, lists the same. */
static bool kernels_agree(const keel_grid *grid, const double *centre, double radius, uint32_t skip,
                          const uint32_t *expected, size_t expected_count)
{
    keel_grid other = *grid;
    for (size_t rank = 1; other.list; rank++) {
        uint32_t found[MOST];
        size_t count;
        other.list = keel_grid_kernel_get(rank);
        if (keel_grid_find(&other, centre, radius, skip, found, MOST, &count) ||
            count != expected_count || memcmp(found, expected, count * sizeof *found) != 0)
            return false;
    }
    return true;
}

bool is_exact(const scene *s, const keel_grid *grid, const double *centre, double radius,
              uint32_t skip)
{
    uint32_t found[MOST];
    unsigned char times[MOST] = {0};
    replay r = {s, centre, found, 0, 0, true};
    if (keel_grid_find(grid, centre, radius, skip, found, MOST, &r.count) || r.count > s->count ||
        keel_grid_visit(grid, centre, radius, skip, compare_visit, &r) ||
        !kernels_agree(grid, centre, radius, skip, found, r.count))
        return false;
    for (size_t i = 0; i < r.count; i++)
        times[found[i]]++;
    for (size_t i = 0; i < s->count; i++)
        if (times[i] != (i != skip && true_square(s, centre, i) <= radius * radius))
            return false;
    return r.agrees && r.seen == r.count;
}
