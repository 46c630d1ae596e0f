/* Which rank owns a position, and which ranks are near enough to need a copy of it. */
#include "bricks.h"

#include <math.h>
#include <mpi.h>

melt_bricks melt_bricks_make(int ranks, double side)
{
    melt_bricks bricks = {.side = side};
    MPI_Dims_create(ranks, 3, bricks.along);
    return bricks;
}

/* The numbering continues into the periodic images of the box, so the result may be negative. */
static int brick_at(const melt_bricks *bricks, int axis, double coordinate)
{
    return (int)floor(coordinate * bricks->along[axis] / bricks->side);
}

static int rank_of_brick(const melt_bricks *bricks, const int place[3])
{
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        int along = bricks->along[axis], inside = place[axis];
        while (inside < 0)
            inside += along;
        while (inside >= along)
            inside -= along;
        rank = rank * along + inside;
    }
    return rank;
}

int melt_bricks_owner(const melt_bricks *bricks, const melt_vector *position)
{
    return rank_of_brick(bricks,
                         (int[]){brick_at(bricks, 0, position->z), brick_at(bricks, 1, position->y),
                                 brick_at(bricks, 2, position->x)});
}

size_t melt_bricks_near(const melt_bricks *bricks, const melt_vector *position, int *ranks)
{
    const double coordinates[3] = {position->z, position->y, position->x};
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = brick_at(bricks, axis, coordinates[axis] - MELT_REACH);
        last[axis] = brick_at(bricks, axis, coordinates[axis] + MELT_REACH);
        if (last[axis] >= first[axis] + bricks->along[axis])
            last[axis] = first[axis] + bricks->along[axis] - 1;
    }
    size_t count = 0;
    for (int z = first[0]; z <= last[0]; z++)
        for (int y = first[1]; y <= last[1]; y++)
            for (int x = first[2]; x <= last[2]; x++)
                ranks[count++] = rank_of_brick(bricks, (int[]){z, y, x});
    return count;
}
