/* epidemic: runs of an SIR model, each in its own world, spread over the cores. */
#include "examples/epidemic-src/study.h"

#include "examples/support/example.h"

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
    sir_study study = sir_study_parse(argc, argv, false);
    study.model.shows_progress = study.runs == 1;
    keel_csv_writer_desc table = sir_study_table(&study);
    sir_result *results = calloc(study.runs, sizeof *results);
    if (!results)
        example_fail("out of memory for %zu runs", study.runs);

    progress = example_progress_start();
    example_check(keel_ensemble_run(
        KEEL_DESC(keel_ensemble_desc, .runs = study.runs, .seed = study.seed, .run = sir_run,
                  .result_size = sizeof *results, .user = &study.model, .progress = show_progress,
                  .world = KEEL_WORLD_DESC(.threads = study.threads),
                  .tables = study.csv ? (const keel_csv_writer_desc *[]){&table} : NULL,
                  .table_count = study.csv ? 1 : 0),
        results));
    double seconds = example_progress_end(&progress);

    sir_study_print(&study, results, seconds);
    free(results);
    sir_study_release(&study);
    return EXIT_SUCCESS;
}
