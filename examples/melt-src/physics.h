/* The physics of a Lennard-Jones liquid, in reduced units with mass 1. It does not use entities,
 * threads or ranks: each function works on one atom, or on plain arrays. */
#ifndef KEEL_EXAMPLES_MELT_PHYSICS_H
#define KEEL_EXAMPLES_MELT_PHYSICS_H

#include <stddef.h>
#include <stdint.h>

#define MELT_TIME_STEP 0.005
#define MELT_CUTOFF 2.5

/* Neighbour lists reach a skin beyond the cut-off, so they miss no pair until some atom has moved
 * half of it. */
#define MELT_SKIN 0.3
#define MELT_REACH (MELT_CUTOFF + MELT_SKIN)
#define MELT_STALE_DRIFT_SQUARED (MELT_SKIN * MELT_SKIN / 4)

enum {
    /* The kernels take this many neighbours at a time. It is the same on every processor, so the
     * sums are too. */
    MELT_LANES = 4,
    /* Lists follow each other in one array, which the kernels prefetch this many places ahead. */
    MELT_LOOKAHEAD = 256
};

typedef struct melt_vector {
    double x, y, z;
} melt_vector;

/* A periodic cube of face-centred cubic cells, and the velocities that its atoms start with. */
typedef struct melt_lattice {
    size_t cells, atoms;
    double spacing, side;
    uint32_t seed;
    melt_vector mean; /* Of the raw velocities. */
    double scale;     /* From raw velocities, less their mean, to the temperature asked for. */
} melt_lattice;

melt_lattice melt_lattice_make(size_t cells, double temperature, uint32_t seed);
melt_vector melt_lattice_position(const melt_lattice *lattice, size_t atom);
melt_vector melt_lattice_velocity(const melt_lattice *lattice, size_t atom);

/* Velocity Verlet is a half kick, a drift, new forces, and another half kick. */
static inline void melt_half_kick(melt_vector *velocity, const melt_vector *force)
{
    velocity->x += MELT_TIME_STEP / 2 * force->x;
    velocity->y += MELT_TIME_STEP / 2 * force->y;
    velocity->z += MELT_TIME_STEP / 2 * force->z;
}

static inline void melt_drift(melt_vector *position, const melt_vector *velocity)
{
    position->x += MELT_TIME_STEP * velocity->x;
    position->y += MELT_TIME_STEP * velocity->y;
    position->z += MELT_TIME_STEP * velocity->z;
}

static inline double melt_square(const melt_vector *v)
{
    return v->x * v->x + v->y * v->y + v->z * v->z;
}

static inline double melt_distance_squared(const melt_vector *a, const melt_vector *b)
{
    return melt_square(&(melt_vector){a->x - b->x, a->y - b->y, a->z - b->z});
}

/* Moves a position to its image inside the box. */
void melt_wrap(melt_vector *position, double side);

/* One atom's neighbours, as rows of `positions`. The list holds all of them, not half, so each atom
 * sums its own force and no two threads write to one place. Every atom was inside the box when the
 * list was made. */
typedef struct melt_pairs {
    const melt_vector *positions;
    double side;
    size_t row;
    const uint32_t *neighbours;
    size_t count; /* A multiple of MELT_LANES. */
} melt_pairs;

/* Fills a list up to a multiple of MELT_LANES with the atom's own row, which the kernels ignore.
 * Returns the new count. */
size_t melt_pad(uint32_t *neighbours, size_t count, size_t row);

melt_vector melt_force(const melt_pairs *pairs);

/* Sums over all atoms. */
typedef struct melt_sums {
    double speed_squared;
    double energy, virial; /* The virial is r.f. Each pair counts once. */
} melt_sums;

/* Adds the atom's half of each of its pairs. */
void melt_add_pairs(const melt_pairs *pairs, melt_sums *sums);

/* Energies are per atom. */
typedef struct melt_thermo {
    double temperature, pair_energy, total_energy, pressure;
} melt_thermo;

melt_thermo melt_thermo_make(const melt_lattice *lattice, const melt_sums *sums);

#endif
