/* The pair potential 4 (r^-12 - r^-6), where nearly all of the time goes.
 *
 * The loops have no branches, and use the vector types of gcc and clang, which become whatever
 * instructions the processor has. */
#include "physics.h"

#include <math.h>
#include <stdbool.h>

typedef double lanes __attribute__((vector_size(MELT_LANES * sizeof(double))));
typedef uint64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

#define INLINE static inline __attribute__((always_inline))
#define SUM(v) (((v)[0] + (v)[1]) + ((v)[2] + (v)[3]))

/* All ones where a lane is negative. Unlike `<`, it stays vector code on narrower processors. */
#define WHERE_NEGATIVE(v) (-((lane_bits)(v) >> 63))

/* Rounds to a whole number: adding this much leaves no bits for a fraction. */
#define ROUND(v) (((v) + 0x1.8p52) - 0x1.8p52)

typedef struct separations {
    lanes x, y, z;
    lanes inverse_2, inverse_6; /* Powers of the distance; 0 beyond the cut-off, and for padding. */
} separations;

INLINE void separate(const melt_pairs *pairs, size_t first, bool periodic, separations *s)
{
    const melt_vector *all = pairs->positions, *self = &all[pairs->row];
    const uint32_t *rows = &pairs->neighbours[first];
    const melt_vector *a = &all[rows[0]], *b = &all[rows[1]], *c = &all[rows[2]],
                      *d = &all[rows[3]];
    s->x = self->x - (lanes){a->x, b->x, c->x, d->x};
    s->y = self->y - (lanes){a->y, b->y, c->y, d->y};
    s->z = self->z - (lanes){a->z, b->z, c->z, d->z};
    if (periodic) {
        double per_side = 1 / pairs->side;
        s->x -= ROUND(s->x * per_side) * pairs->side;
        s->y -= ROUND(s->y * per_side) * pairs->side;
        s->z -= ROUND(s->z * per_side) * pairs->side;
    }
    lanes square = s->x * s->x + s->y * s->y + s->z * s->z;
    lane_bits counts =
        WHERE_NEGATIVE((lane_bits)(square - MELT_CUTOFF * MELT_CUTOFF) & -(lane_bits)square);
    s->inverse_2 = (lanes)((lane_bits)(1 / square) & counts);
    s->inverse_6 = s->inverse_2 * s->inverse_2 * s->inverse_2;
}

INLINE melt_vector sum_forces(const melt_pairs *pairs, bool periodic)
{
    lanes x = {0}, y = {0}, z = {0};
    for (size_t i = 0; i < pairs->count; i += MELT_LANES) {
        separations s;
        separate(pairs, i, periodic, &s);
        lanes strength = (s.inverse_6 - 0.5) * (s.inverse_6 * s.inverse_2);
        x += s.x * strength;
        y += s.y * strength;
        z += s.z * strength;
    }
    return (melt_vector){48 * SUM(x), 48 * SUM(y), 48 * SUM(z)};
}

melt_vector melt_force(melt_pairs pairs)
{
    /* An atom this deep inside the box has no neighbour through a wall. */
    const melt_vector *at = &pairs.positions[pairs.row];
    double middle = pairs.side / 2, deep = middle - (MELT_REACH + MELT_SKIN);
    if (fabs(at->x - middle) < deep && fabs(at->y - middle) < deep && fabs(at->z - middle) < deep)
        return sum_forces(&pairs, false);
    return sum_forces(&pairs, true);
}

void melt_add_pairs(melt_pairs pairs, melt_sums *sums)
{
    lanes energy = {0}, virial = {0};
    for (size_t i = 0; i < pairs.count; i += MELT_LANES) {
        separations s;
        separate(&pairs, i, true, &s);
        energy += s.inverse_6 * (s.inverse_6 - 1);
        virial += s.inverse_6 * (s.inverse_6 - 0.5);
    }
    sums->energy += 4 * SUM(energy) / 2;
    sums->virial += 48 * SUM(virial) / 2;
}

size_t melt_pad(uint32_t *neighbours, size_t count, size_t row)
{
    while (count % MELT_LANES)
        neighbours[count++] = (uint32_t)row;
    return count;
}

void melt_wrap(melt_vector *position, double side)
{
    position->x -= floor(position->x / side) * side;
    position->y -= floor(position->y / side) * side;
    position->z -= floor(position->z / side) * side;
}
