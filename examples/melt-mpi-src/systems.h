/* One rank's brick of the liquid as a Keel world: its types, and the workloads that move it. */
#ifndef KEEL_EXAMPLES_MELT_MPI_SYSTEMS_H
#define KEEL_EXAMPLES_MELT_MPI_SYSTEMS_H

#include "bricks.h"

#include <keel/keel.h>
#include <keel/mpi.h>

typedef melt_vector Position, Velocity, Force;
KEEL_COMPONENT(Position, x, y, z);
KEEL_COMPONENT(Velocity, x, y, z);
KEEL_COMPONENT(Force, x, y, z);

/* The Position of each atom that this rank can feel. Its own come first, in the order of their
 * rows, so the kernels see one array. */
KEEL_GHOSTS(Halo);

/* The sums behind temperature, energy and pressure, over all ranks. */
typedef melt_sums Sums;
KEEL_REDUCTION(Sums, speed_squared, energy, virial);

/* Set before a run: whether it also makes the Sums. */
typedef bool Measuring;
KEEL_UNIQUE(Measuring);

typedef struct melt_liquid {
    keel_world *world;
    keel_mpi *mpi;
    keel_workload *start; /* Finds the forces at step 0. */
    keel_workload *step;
    melt_bricks bricks;

    /* Outside the world, so systems name them as resources. */
    keel_grid *grid;
    uint32_t *lists;
    size_t listed_atoms; /* How many the lists have room for. */
} melt_liquid;

/* Fills a zeroed liquid, which must then stay where it is. Destroy it even if this fails. Both are
 * collective. */
keel_status melt_liquid_create(melt_liquid *liquid, const melt_lattice *lattice, unsigned threads);
void melt_liquid_destroy(melt_liquid *liquid);

#endif
