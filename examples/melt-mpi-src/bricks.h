/* The periodic box, cut into one equal brick for each rank. */
#ifndef KEEL_EXAMPLES_MELT_MPI_BRICKS_H
#define KEEL_EXAMPLES_MELT_MPI_BRICKS_H

#include "examples/melt-src/physics.h"

typedef struct melt_bricks {
    int along[3]; /* Bricks along z, y and x. */
    double side;  /* Of the box. */
} melt_bricks;

melt_bricks melt_bricks_make(int ranks, double side);

/* The rank whose brick holds a position. */
int melt_bricks_owner(const melt_bricks *bricks, const melt_vector *position);

/* Lists, once each, the ranks whose bricks come within MELT_REACH of a position along every axis,
 * its owner included. Returns how many. */
size_t melt_bricks_near(const melt_bricks *bricks, const melt_vector *position, int *ranks);

#endif
