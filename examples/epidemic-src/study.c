/* The epidemic's options and its output. */
#include "examples/epidemic-src/study.h"

#include "examples/support/example.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

sir_study sir_study_parse(int argc, char **argv, bool quiet)
{
    sir_study study = {.model = {.r0 = 1.5, .period = 3, .until = INFINITY}};
    sir_model *model = &study.model;
    int64_t people = 100000;
    int64_t infected = 100;
    int64_t seed = 1;
    int64_t runs = 1;
    sir_population population = {.quiet = quiet};
    bool no_index = false;
    const example_option options[] = {
        {"--people", "N", "how many people", .integer = &people, .least = 1, .most = 1e9},
        {"--population", "FILE", "a CSV file of people, with columns age and, if wanted, household",
         .text = &population.path},
        {"--age-column", "NAME", "the population's column of ages", .text = &population.age_column},
        {"--household-column", "NAME", "the population's column of households",
         .text = &population.household_column},
        {"--infected", "N", "first cases", .integer = &infected, .most = 1e9},
        {"--r0", "R", "contacts that a case makes, on average", .real = &model->r0, .most = 1e3},
        {"--period", "DAYS", "mean time to recovery", .real = &model->period, .least = 1e-6,
         .most = 1e4},
        {"--households", "SHARE", "share of contacts within the household",
         .real = &model->household_share, .most = 1},
        {"--until", "DAYS", "stop at this time", .real = &model->until, .most = INFINITY},
        {"--seed", "N", "seed of the random draws", .integer = &seed, .most = 0x1p63},
        {"--runs", "N", "independent runs to average", .integer = &runs, .least = 1, .most = 1e7},
        {"--no-index", NULL, "scan for housemates: slower, with the same result",
         .flag = &no_index},
        {"--csv", "FILE", "write new cases by day and age group", .text = &study.csv},
        {0}};
    study.threads = example_parse(argc, argv, "An SIR epidemic in continuous time.", options);
    if (!population.path && (population.age_column || population.household_column))
        example_refuse("--age-column and --household-column need --population");
    if (population.path && example_is_given(argc, argv, "--people"))
        example_refuse("give --people or --population, not both");
    example_protect(population.path, study.csv);
    model->people = (size_t)people;
    if (population.path)
        sir_population_load(model, &population);
    model->infected = (size_t)infected;
    if (model->infected > model->people)
        example_refuse("--infected is %zu, but there are only %zu people", model->infected,
                       model->people);
    model->indexed = !no_index;
    study.runs = (size_t)runs;
    study.seed = (uint64_t)seed;
    return study;
}

keel_csv_writer_desc sir_study_table(const sir_study *study)
{
    static const char *const names[AGE_GROUPS] = {"under 18", "18 to 64", "65 and over"};
    static const keel_csv_labels labels = {KEEL_TYPE(NewCases), "age_group", names, AGE_GROUPS};
    return *KEEL_DESC(keel_csv_writer_desc, .path = study->csv, .labels = &labels,
                      .label_count = 1);
}

void sir_study_print(const sir_study *study, const sir_result *results, double seconds)
{
    uint64_t cases = 0;
    uint64_t hash = 0;
    for (size_t run = 0; run < study->runs; run++) {
        cases += results[run].cases;
        hash = hash * 0x100000001b3U + results[run].hash;
    }
    /* The time of a single run leaves out building its world. Several runs overlap, so their time
     * is that of the whole ensemble. */
    example_result(study->runs == 1 ? results->seconds : seconds, hash,
                   "people=%zu runs=%zu cases=%" PRIu64 " attack=%.6f", study->model.people,
                   study->runs, cases,
                   (double)cases / (double)study->model.people / (double)study->runs);
}

void sir_study_release(sir_study *study)
{
    free((void *)study->model.ages);
    free((void *)study->model.homes);
}
