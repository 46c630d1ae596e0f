/* One rank's part of the liquid: the atoms in its brick. */
#ifndef KEEL_EXAMPLES_MELT_MPI_PART_H
#define KEEL_EXAMPLES_MELT_MPI_PART_H

#include "bricks.h"
#include "examples/melt-src/systems.h"

#include <keel/mpi.h>

/* The Position of each atom that can exert a force on this rank's atoms. Its own come first, in the
 * order of their rows, so the kernels see one array. */
KEEL_GHOSTS(Halo);

typedef struct melt_part {
    melt_liquid liquid; /* Its Strays and Sums are over all ranks. */
    keel_mpi *mpi;
    melt_bricks bricks;
} melt_part;

/* Fills a zeroed part, which must not move in memory afterwards. Destroy it even if this fails.
 * Both are collective. */
keel_status melt_part_create(melt_part *part, const melt_lattice *lattice, unsigned threads);
void melt_part_destroy(melt_part *part);

#endif
