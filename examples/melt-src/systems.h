/* The liquid as a Keel world: its types, and the workloads that move it. */
#ifndef KEEL_EXAMPLES_MELT_SYSTEMS_H
#define KEEL_EXAMPLES_MELT_SYSTEMS_H

#include "physics.h"

#include <keel/keel.h>

typedef melt_vector Position, Velocity, Force;
KEEL_COMPONENT(Position, x, y, z);
KEEL_COMPONENT(Velocity, x, y, z);
KEEL_COMPONENT(Force, x, y, z);

/* How many atoms have moved so far that the neighbour lists must be rebuilt. */
typedef uint64_t Strays;
KEEL_REDUCTION(Strays);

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

    /* Gives the positions of all atoms that exert a force: the liquid's own first, and then any
     * copies from other ranks. A system that calls it declares `reads_positions`. */
    keel_column (*positions)(keel_ctx *ctx);
    keel_use reads_positions;

    /* Null, unless the liquid is one rank's part of a larger one. */
    struct {
        keel_workload *after_drift, *after_wrap, *after_measure;
    } exchanges;

    /* Outside the world, so systems name them as resources. */
    keel_grid *grid;
    uint64_t listed_shape; /* The shape of that column when the grid was built. */
    uint32_t *lists;
    size_t room; /* How many atoms the lists are for. */
} melt_liquid;

/* A liquid with no atoms. If that fails its world or its grid is null; destroy it even so. */
melt_liquid melt_liquid_make(const melt_lattice *lattice, unsigned threads);
void melt_liquid_destroy(melt_liquid *liquid);

keel_status melt_liquid_add_atom(melt_liquid *liquid, const melt_lattice *lattice, size_t atom);

/* Replaces the lists with empty ones. */
keel_status melt_liquid_make_room(melt_liquid *liquid, size_t atoms);

/* Builds the workloads. They point to the liquid, so it must not move afterwards. */
keel_status melt_liquid_add_systems(melt_liquid *liquid);

/* A run condition, which reads Strays. */
bool melt_lists_are_stale(keel_ctx *ctx);

static inline melt_thermo melt_liquid_thermo(const melt_liquid *liquid, const melt_lattice *lattice)
{
    return melt_thermo_make(lattice, KEEL_GET_UNIQUE(liquid->world, Sums));
}

#endif
