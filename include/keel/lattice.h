/** @file
 * A lattice: numbered cells in one, two or three dimensions, and their neighbourhoods.
 *
 *     keel_lattice field = {.size = {100, 100}, .periodic = {true, true}};
 *     keel_lattice_find(&field, cell, KEEL_MOORE, 1, around, 8, &count);
 *
 * A lattice is a plain value that holds nothing. A cell's number is an index for an array of yours,
 * or a property of the entities that stand there, which a query then finds. Any thread may call
 * these functions, and none allocates. */
#ifndef KEEL_LATTICE_H
#define KEEL_LATTICE_H

#include <keel/base.h>

KEEL_BEGIN_C_

/** Cells in one lattice. */
#define KEEL_MAX_LATTICE_CELLS 2000000000

/** The number of no cell. */
#define KEEL_NO_CELL UINT32_MAX

/** A box of cells. The one at (x, y, z) has the number x + size[0] * (y + size[1] * z). */
typedef struct keel_lattice {
    uint32_t size[3]; /**< Cells along x, y and z. For y and z, 0 means 1. */
    bool periodic[3]; /**< Whether each axis wraps round. */
} keel_lattice;

/** Which cells are within a radius of a cell. The counts are for a radius of 1. */
typedef enum keel_neighbourhood {
    KEEL_MOORE = 0,       /**< A square or cube, by the longest offset: 8 or 26 cells. */
    KEEL_VON_NEUMANN = 1, /**< A diamond, by the sum of the offsets: 4 or 6 cells. */
    KEEL_EUCLIDEAN = 2,   /**< A disc or ball, by the distance between centres: 4 or 6 cells. */
    /** A hexagon, where rows of odd y lie half a cell further along x: 6 cells. It needs a plane,
     * with an even number of rows if y is periodic. */
    KEEL_HEXAGONAL = 3
} keel_neighbourhood;

/** How many cells there are; 0 on an error. */
KEEL_API size_t keel_lattice_count(const keel_lattice *lattice);

/** The cell at a position, which wraps round on periodic axes. It is #KEEL_NO_CELL beyond the edge
 * of another axis, which is no error, and on an error. */
KEEL_API uint32_t keel_lattice_cell(const keel_lattice *lattice, int64_t x, int64_t y, int64_t z);

/** Gives a cell's x, y and z. */
KEEL_API keel_status keel_lattice_locate(const keel_lattice *lattice, uint32_t cell,
                                         uint32_t position[3]);

/** Lists the other cells within `radius` of `cell`, in the order of their offsets in z, y and x.
 * Each appears once, however narrow a periodic axis is.
 *
 * `*count` is how many there are. If that is above `capacity`, `found` holds the first of them. */
KEEL_API keel_status keel_lattice_find(const keel_lattice *lattice, uint32_t cell,
                                       keel_neighbourhood neighbourhood, uint32_t radius,
                                       uint32_t *found, size_t capacity, size_t *count);

KEEL_END_C_

#endif
