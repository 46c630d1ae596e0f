/* The options of a melt, and the lines that it prints. */
#ifndef KEEL_EXAMPLES_MELT_COMMAND_H
#define KEEL_EXAMPLES_MELT_COMMAND_H

#include "physics.h"

#include <stdbool.h>

typedef struct melt_options {
    int64_t cells, seed, steps, thermo;
    double temperature;
    unsigned threads;
    bool explain;
} melt_options;

melt_options melt_options_parse(int argc, char **argv);

/* Whether --thermo asks for a line at this step, before the last. */
bool melt_options_want_line(const melt_options *options, int64_t step);

void melt_print_line(int64_t step, melt_thermo thermo);
void melt_print_result(int64_t step, melt_thermo thermo, double seconds, uint64_t hash);

#endif
