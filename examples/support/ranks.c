/* Making all MPI ranks start, fail and end together. */
#include "examples/support/ranks.h"

#include <stdlib.h>

/* NOLINTBEGIN(concurrency-mt-unsafe): an example exits from its main thread, between runs. */

static int rank;
static bool admitted;

/* If rank 0 exits before it admits the other ranks, this tells them to exit too. */
static void stop_waiting_ranks(void)
{
    if (admitted)
        return;
    MPI_Bcast(&admitted, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    MPI_Finalize();
}

int example_ranks_start(int *argc, char ***argv)
{
    int level;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (level < MPI_THREAD_FUNNELED)
        example_fail("this MPI does not allow threads");
    if (rank == 0) {
        atexit(stop_waiting_ranks);
        return rank;
    }
    MPI_Bcast(&admitted, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    if (!admitted) {
        MPI_Finalize();
        exit(EXIT_SUCCESS);
    }
    return rank;
}

void example_ranks_admit(void)
{
    admitted = true;
    if (rank == 0)
        MPI_Bcast(&admitted, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
}

void example_ranks_check(keel_status status)
{
    if (status == KEEL_OK)
        return;
    /* A launcher ends all ranks when one fails, so only rank 0, which prints the message, exits
     * with a failure. */
    MPI_Finalize();
    if (rank == 0)
        example_check(status);
    exit(EXIT_SUCCESS);
}

/* NOLINTEND(concurrency-mt-unsafe) */
