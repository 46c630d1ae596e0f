/* The pair potential 4 (r^-12 - r^-6), where nearly all of the time goes.
 *
 * The loops have no branches, and use the vector types of gcc and clang, which become whatever
 * instructions the processor has. */
#include "physics.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef double lanes __attribute__((vector_size(MELT_LANES * sizeof(double))));
typedef uint64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

#define INLINE static inline __attribute__((always_inline))
#define SUM(v) (((v)[0] + (v)[1]) + ((v)[2] + (v)[3]))

/* All ones where a lane is negative. Unlike `<`, it stays vector code on narrower processors. */
#define WHERE_NEGATIVE(v) (-((lane_bits)(v) >> 63))

/* Rounds to a whole number: adding this much leaves no bits for a fraction. */
#define ROUND(v) (((v) + 0x1.8p52) - 0x1.8p52)

/* The axes along which a neighbour may lie across a periodic boundary. */
enum {
    ALONG_X = 1,
    ALONG_Y = 2,
    ALONG_Z = 4,
    ALONG_ALL = 7
};

typedef struct separations {
    lanes x, y, z, square;
} separations;

#if defined(__clang__) || __GNUC__ >= 12

/* Two consecutive coordinates of each of two atoms. */
INLINE void load_halves(const melt_vector *low, const melt_vector *high, size_t offset, lanes *both)
{
    double __attribute__((vector_size(sizeof(lanes) / 2))) a, b;
    memcpy(&a, (const char *)low + offset, sizeof a);
    memcpy(&b, (const char *)high + offset, sizeof b);
    *both = __builtin_shufflevector(a, b, 0, 1, 2, 3);
}

/* The positions of four rows, in eight loads rather than twelve. */
INLINE void gather(const melt_vector *all, const uint32_t *rows, lanes at[3])
{
    lanes xy[2], yz[2];
    for (int i = 0; i < 2; i++) {
        load_halves(&all[rows[i]], &all[rows[i + 2]], offsetof(melt_vector, x), &xy[i]);
        load_halves(&all[rows[i]], &all[rows[i + 2]], offsetof(melt_vector, y), &yz[i]);
    }
    at[0] = __builtin_shufflevector(xy[0], xy[1], 0, 4, 2, 6);
    at[1] = __builtin_shufflevector(xy[0], xy[1], 1, 5, 3, 7);
    at[2] = __builtin_shufflevector(yz[0], yz[1], 1, 5, 3, 7);
}

#else

INLINE void gather(const melt_vector *all, const uint32_t *rows, lanes at[3])
{
    for (int i = 0; i < MELT_LANES; i++) {
        at[0][i] = all[rows[i]].x;
        at[1][i] = all[rows[i]].y;
        at[2][i] = all[rows[i]].z;
    }
}

#endif

INLINE void separate(const melt_pairs *pairs, size_t first, int walls, separations *s)
{
    const melt_vector *self = &pairs->positions[pairs->row];
    lanes at[3];
    gather(pairs->positions, &pairs->neighbours[first], at);
    s->x = self->x - at[0];
    s->y = self->y - at[1];
    s->z = self->z - at[2];
    double per_side = 1 / pairs->side;
    if (walls & ALONG_X)
        s->x -= ROUND(s->x * per_side) * pairs->side;
    if (walls & ALONG_Y)
        s->y -= ROUND(s->y * per_side) * pairs->side;
    if (walls & ALONG_Z)
        s->z -= ROUND(s->z * per_side) * pairs->side;
    s->square = s->x * s->x + s->y * s->y + s->z * s->z;
}

/* Powers of the distance; 0 beyond the cut-off, and for padding. */
typedef struct powers {
    lanes inverse_2, inverse_6;
} powers;

/* Only the last lanes of a list are `padded`, with a distance of 0. */
INLINE void invert(const separations *s, bool padded, powers *p)
{
    lane_bits inside = (lane_bits)(s->square - MELT_CUTOFF * MELT_CUTOFF);
    lane_bits counts = WHERE_NEGATIVE(padded ? inside & -(lane_bits)s->square : inside);
    p->inverse_2 = (lanes)((lane_bits)(1 / s->square) & counts);
    p->inverse_6 = p->inverse_2 * p->inverse_2 * p->inverse_2;
}

INLINE void add_forces(const separations *s, bool padded, lanes sums[3])
{
    powers p;
    invert(s, padded, &p);
    lanes strength = (p.inverse_6 - 0.5) * (p.inverse_6 * p.inverse_2);
    sums[0] += s->x * strength;
    sums[1] += s->y * strength;
    sums[2] += s->z * strength;
}

/* Each iteration loads the next neighbours while it computes the forces of the previous ones.
 * Otherwise the loads, the division and the sums would form one dependency chain, too long for the
 * processor to overlap with the next iteration. */
INLINE melt_vector sum_forces(const melt_pairs *pairs, int walls)
{
    if (!pairs->count)
        return (melt_vector){0};
    lanes sums[3] = {{0}};
    separations last, next;
    separate(pairs, 0, walls, &last);
    for (size_t i = MELT_LANES; i < pairs->count; i += MELT_LANES) {
        __builtin_prefetch(&pairs->neighbours[i + MELT_LOOKAHEAD]);
        separate(pairs, i, walls, &next);
        add_forces(&last, false, sums);
        last = next;
    }
    add_forces(&last, true, sums);
    return (melt_vector){48 * SUM(sums[0]), 48 * SUM(sums[1]), 48 * SUM(sums[2])};
}

melt_vector melt_force(const melt_pairs *pairs)
{
    /* An atom this deep inside the box has no neighbour across a boundary. */
    const melt_vector *at = &pairs->positions[pairs->row];
    double middle = pairs->side / 2, deep = middle - (MELT_REACH + MELT_SKIN);
    switch (ALONG_X * (fabs(at->x - middle) >= deep) | ALONG_Y * (fabs(at->y - middle) >= deep) |
            ALONG_Z * (fabs(at->z - middle) >= deep)) {
    case 0:
        return sum_forces(pairs, 0);
    case ALONG_X:
        return sum_forces(pairs, ALONG_X);
    case ALONG_Y:
        return sum_forces(pairs, ALONG_Y);
    case ALONG_Z:
        return sum_forces(pairs, ALONG_Z);
    default:
        return sum_forces(pairs, ALONG_ALL);
    }
}

void melt_add_pairs(const melt_pairs *pairs, melt_sums *sums)
{
    lanes energy = {0}, virial = {0};
    for (size_t i = 0; i < pairs->count; i += MELT_LANES) {
        separations s;
        powers p;
        separate(pairs, i, ALONG_ALL, &s);
        invert(&s, true, &p);
        energy += p.inverse_6 * (p.inverse_6 - 1);
        virial += p.inverse_6 * (p.inverse_6 - 0.5);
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
