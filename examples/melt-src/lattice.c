/* The starting state, and the thermodynamic averages. Both follow LAMMPS, so runs can be compared.
 */
#include "physics.h"

#include <keel/math.h>
#include <math.h>
#include <string.h>

#define DENSITY 0.8442

enum {
    PARK_MILLER_FACTOR = 16807,
    PARK_MILLER_MODULUS = 2147483647
};

melt_vector melt_lattice_position(const melt_lattice *lattice, size_t atom)
{
    static const melt_vector basis[4] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
    size_t cell = atom / 4, cells = lattice->cells;
    size_t x = cell % cells, y = cell / cells % cells, z = cell / cells / cells;
    return (melt_vector){((double)x + basis[atom % 4].x) * lattice->spacing,
                         ((double)y + basis[atom % 4].y) * lattice->spacing,
                         ((double)z + basis[atom % 4].z) * lattice->spacing};
}

/* Jenkins's one-at-a-time hash, over the low `size` bytes of a word, lowest first, each signed. */
static uint32_t hash_bytes(uint32_t hash, uint64_t word, int size)
{
    for (int i = 0; i < size; i++, word >>= 8) {
        hash += (uint32_t)(word & 0x7f) - (uint32_t)(word & 0x80);
        hash += hash << 10;
        hash ^= hash >> 6;
    }
    return hash;
}

/* A function of the seed and the site alone, so it is the same whichever rank makes the atom. */
static melt_vector raw_velocity(const melt_lattice *lattice, size_t atom)
{
    melt_vector site = melt_lattice_position(lattice, atom);
    uint64_t coordinates[3];
    memcpy(coordinates, &site, sizeof coordinates);
    uint32_t hash = hash_bytes(0, lattice->seed, 4);
    for (int i = 0; i < 3; i++)
        hash = hash_bytes(hash, coordinates[i], 8);
    hash += hash << 3;
    hash ^= hash >> 11;
    hash += hash << 15;
    hash &= (1U << 27) - 1;

    uint64_t state = hash ? hash : 1;
    double draws[8];
    for (int i = 0; i < 8; i++) {
        state = state * PARK_MILLER_FACTOR % PARK_MILLER_MODULUS;
        draws[i] = (double)state / PARK_MILLER_MODULUS - 0.5;
    }
    return (melt_vector){draws[5], draws[6], draws[7]};
}

melt_vector melt_lattice_velocity(const melt_lattice *lattice, size_t atom)
{
    melt_vector raw = raw_velocity(lattice, atom);
    return (melt_vector){(raw.x - lattice->mean.x) * lattice->scale,
                         (raw.y - lattice->mean.y) * lattice->scale,
                         (raw.z - lattice->mean.z) * lattice->scale};
}

static double degrees_of_freedom(const melt_lattice *lattice)
{
    return 3 * (double)lattice->atoms - 3;
}

melt_lattice melt_lattice_make(size_t cells, double temperature, uint32_t seed)
{
    melt_lattice lattice = {.cells = cells, .atoms = 4 * cells * cells * cells, .seed = seed};
    lattice.spacing = keel_math_pow(4 / DENSITY, 1.0 / 3);
    lattice.side = (double)cells * lattice.spacing;

    double atoms = (double)lattice.atoms, squares = 0;
    for (size_t atom = 0; atom < lattice.atoms; atom++) {
        melt_vector raw = raw_velocity(&lattice, atom);
        lattice.mean.x += raw.x / atoms;
        lattice.mean.y += raw.y / atoms;
        lattice.mean.z += raw.z / atoms;
        squares += melt_square(&raw);
    }
    squares -= atoms * melt_square(&lattice.mean);
    lattice.scale = sqrt(temperature * degrees_of_freedom(&lattice) / squares);
    return lattice;
}

melt_thermo melt_thermo_make(const melt_lattice *lattice, const melt_sums *sums)
{
    double atoms = (double)lattice->atoms, volume = lattice->side * lattice->side * lattice->side;
    return (melt_thermo){.temperature = sums->speed_squared / degrees_of_freedom(lattice),
                         .pair_energy = sums->energy / atoms,
                         .total_energy = (sums->energy + sums->speed_squared / 2) / atoms,
                         .pressure = (sums->speed_squared + sums->virial) / (3 * volume)};
}
