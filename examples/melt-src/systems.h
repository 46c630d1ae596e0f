/* The liquid as a Keel world: its types, and the workloads that move it. */
#ifndef KEEL_EXAMPLES_MELT_SYSTEMS_H
#define KEEL_EXAMPLES_MELT_SYSTEMS_H

#include "physics.h"

#include <keel/keel.h>

typedef melt_vector Position, Velocity, Force;
KEEL_COMPONENT(Position, x, y, z);
KEEL_COMPONENT(Velocity, x, y, z);
KEEL_COMPONENT(Force, x, y, z);

/* The sums behind temperature, energy and pressure. */
typedef melt_sums Sums;
KEEL_REDUCTION(Sums, speed_squared, energy, virial);

/* Set before a run: whether it also makes the Sums. */
typedef bool Measuring;
KEEL_UNIQUE(Measuring);

typedef struct melt_liquid {
    keel_world *world;
    keel_workload *start; /* Finds the forces at step 0. */
    keel_workload *step;
    double side;

    /* Outside the world, so systems name them as resources. */
    keel_grid *grid;
    uint32_t *lists;
} melt_liquid;

/* Fills a zeroed liquid, which must then stay where it is. Destroy it even if this fails. */
keel_status melt_liquid_create(melt_liquid *liquid, const melt_lattice *lattice, unsigned threads);
void melt_liquid_destroy(melt_liquid *liquid);

#endif
