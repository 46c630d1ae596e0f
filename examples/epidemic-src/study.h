/* The epidemic's options, files and result line. These functions exit with a message on any
 * failure. */
#ifndef KEEL_EXAMPLES_EPIDEMIC_STUDY_H
#define KEEL_EXAMPLES_EPIDEMIC_STUDY_H

#include "examples/epidemic-src/model.h"

typedef struct sir_study {
    sir_model model;
    size_t runs;
    uint64_t seed;
    unsigned threads;
    const char *csv; /* Where the daily cases go, or null. */
} sir_study;

/* Reads the options, and the population file if they name one. Unless `quiet`, it says on standard
 * error how it used each column of that file. */
sir_study sir_study_parse(int argc, char **argv, bool quiet);

/* The table of daily cases, for a study that has a `csv`. */
keel_csv_writer_desc sir_study_table(const sir_study *study);

void sir_study_print(const sir_study *study, const sir_result *results, double seconds);

/* Frees the population. */
void sir_study_release(sir_study *study);

typedef struct sir_population {
    const char *path;
    const char *age_column, *household_column; /* Null for the usual names. */
    bool quiet;
} sir_population;

/* Sets the model's people, ages and homes from a CSV file. */
void sir_population_load(sir_model *model, const sir_population *file);

#endif
