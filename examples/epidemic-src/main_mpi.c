/* epidemic-mpi: the runs of epidemic, handed to the ranks as they come free. */
#include "examples/epidemic-src/study.h"
#include "examples/support/ranks.h"

#include <stdlib.h>

/* Every rank gets every outcome, but `result.days` points into the memory of the one that ran it.
 */
typedef struct outcome {
    sir_result result;
    int64_t owner;
} outcome;

static int rank;
static example_progress progress;

static keel_status run_here(void *model, const keel_ensemble_member *member)
{
    outcome *made = member->result;
    made->owner = rank;
    keel_ensemble_member inner = *member;
    inner.result = &made->result;
    return sir_run(model, &inner);
}

static bool show_progress(void *user, size_t finished, size_t total)
{
    (void)user;
    example_progress_show(&progress, (int64_t)finished, (int64_t)total);
    return true;
}

/* Returns the result with days that this rank may read, or none. Rank 0 gets them all. */
static sir_result collect(const outcome *made)
{
    sir_result result = made->result;
    int owner = (int)made->owner, numbers = (int)result.day_count * AGE_GROUPS;
    if (owner != rank)
        result.days = NULL;
    if (owner == 0 || !numbers)
        return result;
    if (rank == owner)
        MPI_Send(result.days, numbers, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        result.days = malloc(result.day_count * sizeof *result.days);
        if (!result.days)
            example_fail("out of memory for %zu days", result.day_count);
        MPI_Recv(result.days, numbers, MPI_UINT64_T, owner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return result;
}

int main(int argc, char **argv)
{
    rank = example_ranks_start(&argc, &argv);
    sir_study study = sir_study_parse(argc, argv, rank != 0);
    keel_csv_writer *table = study.csv && rank == 0 ? sir_table_open(study.csv) : NULL;
    example_ranks_admit();
    outcome *outcomes = calloc(study.runs, sizeof *outcomes);
    sir_result *results = calloc(study.runs, sizeof *results);
    if (!outcomes || !results)
        example_fail("out of memory for %zu runs", study.runs);

    keel_mpi *mpi = keel_mpi_create(MPI_COMM_WORLD, NULL);
    example_ranks_check(mpi ? KEEL_OK : keel_error_status());
    progress = example_progress_start();
    example_ranks_check(keel_mpi_ensemble_run(
        mpi,
        KEEL_DESC(keel_ensemble_desc, .runs = study.runs, .seed = study.seed, .run = run_here,
                  .result_size = sizeof *outcomes, .user = &study.model, .progress = show_progress,
                  .world = KEEL_WORLD_DESC(.threads = study.threads)),
        outcomes));
    double seconds = example_progress_end(&progress);
    for (size_t run = 0; run < study.runs; run++)
        results[run] = collect(&outcomes[run]);
    keel_mpi_destroy(mpi);
    MPI_Finalize();

    if (table)
        sir_table_write(table, results, study.runs);
    if (rank == 0)
        sir_study_print(&study, results, seconds);
    for (size_t run = 0; run < study.runs; run++)
        free(results[run].days);
    free(results);
    free(outcomes);
    sir_study_release(&study);
    return EXIT_SUCCESS;
}
