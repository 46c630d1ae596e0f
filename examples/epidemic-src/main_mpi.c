/* epidemic-mpi: the runs of epidemic, each given to the next MPI rank that is idle. */
#include "examples/epidemic-src/study.h"
#include "examples/support/ranks.h"

#include <stdlib.h>

static example_progress progress;

static bool show_progress(void *user, size_t finished, size_t total)
{
    (void)user;
    example_progress_show(&progress, (int64_t)finished, (int64_t)total);
    return true;
}

int main(int argc, char **argv)
{
    int rank = example_ranks_start(&argc, &argv);
    sir_study study = sir_study_parse(argc, argv, rank != 0);
    keel_csv_writer_desc table = sir_study_table(&study);
    example_ranks_admit();
    sir_result *results = calloc(study.runs, sizeof *results);
    if (!results)
        example_fail("out of memory for %zu runs", study.runs);

    keel_mpi *mpi = keel_mpi_create(MPI_COMM_WORLD, NULL);
    example_ranks_check(mpi ? KEEL_OK : keel_error_status());
    progress = example_progress_start();
    example_ranks_check(keel_mpi_ensemble_run(
        mpi,
        KEEL_DESC(keel_ensemble_desc, .runs = study.runs, .seed = study.seed, .run = sir_run,
                  .result_size = sizeof *results, .user = &study.model, .progress = show_progress,
                  .world = KEEL_WORLD_DESC(.threads = study.threads),
                  .tables = study.csv ? (const keel_csv_writer_desc *[]){&table} : NULL,
                  .table_count = study.csv ? 1 : 0),
        results));
    double seconds = example_progress_end(&progress);
    keel_mpi_destroy(mpi);
    MPI_Finalize();

    if (rank == 0)
        sir_study_print(&study, results, seconds);
    free(results);
    sir_study_release(&study);
    return EXIT_SUCCESS;
}
