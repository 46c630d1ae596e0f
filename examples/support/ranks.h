/* What the examples on MPI share: all ranks start, fail and end together, and only rank 0 prints
 * messages. */
#ifndef KEEL_EXAMPLES_SUPPORT_RANKS_H
#define KEEL_EXAMPLES_SUPPORT_RANKS_H

#include "examples/support/example.h"

#include <keel/mpi.h>

/* Initialises MPI and returns this rank's number. Only rank 0 returns at once. So if rank 0 exits,
 * for --help, a bad option or a bad path, the message appears once and the others end quietly. */
int example_ranks_start(int *argc, char ***argv);

/* On rank 0, lets the other ranks return from example_ranks_start(). */
void example_ranks_admit(void);

/* example_check() for the result of a collective call, which is the same on every rank. */
void example_ranks_check(keel_status status);

#endif
