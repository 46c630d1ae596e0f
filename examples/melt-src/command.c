/* The options of a melt, and the lines that it prints. */
#include "command.h"

#include "examples/support/example.h"

#include <inttypes.h>

#define LINE "step=%" PRId64 " temp=%.9f epair=%.9f etotal=%.9f press=%.9f"

melt_options melt_options_parse(int argc, char **argv)
{
    melt_options o = {.cells = 20, .temperature = 1.44, .seed = 87287, .steps = 100};
    const example_option table[] = {
        {"--cells", "N", "lattice cells along each side, of four atoms each", .integer = &o.cells,
         .least = 4, .most = 200},
        {"--temperature", "T", "starting temperature", .real = &o.temperature, .most = 1e6},
        {"--seed", "N", "seed of the starting velocities", .integer = &o.seed, .most = UINT32_MAX},
        {"--steps", "N", "time steps", .integer = &o.steps, .most = 1e15},
        {"--thermo", "N", "also print a line every N steps", .integer = &o.thermo, .least = 1,
         .most = 1e15},
        {"--explain", NULL, "show which systems may overlap, and the time in each",
         .flag = &o.explain},
        {0},
    };
    o.threads = example_parse(
        argc, argv,
        "Melts a crystal of Lennard-Jones atoms. The defaults are the standard LAMMPS benchmark.",
        table);
    return o;
}

bool melt_options_want_line(const melt_options *options, int64_t step)
{
    return options->thermo > 0 && step % options->thermo == 0 && step < options->steps;
}

void melt_print_line(int64_t step, melt_thermo thermo)
{
    printf(LINE "\n", step, thermo.temperature, thermo.pair_energy, thermo.total_energy,
           thermo.pressure);
}

void melt_print_result(int64_t step, melt_thermo thermo, double seconds, uint64_t hash)
{
    example_result(seconds, hash, LINE, step, thermo.temperature, thermo.pair_energy,
                   thermo.total_energy, thermo.pressure);
}
