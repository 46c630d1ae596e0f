/* melt: a crystal of Lennard-Jones atoms melts. systems.c is the model, on the physics in
 * physics.h. */
#include "command.h"
#include "examples/support/example.h"
#include "systems.h"

static melt_thermo thermo_of(keel_world *world, const melt_lattice *lattice)
{
    return melt_thermo_make(lattice, KEEL_GET_UNIQUE(world, Sums));
}

int main(int argc, char **argv)
{
    melt_options options = melt_options_parse(argc, argv);
    melt_lattice lattice =
        melt_lattice_make((size_t)options.cells, options.temperature, (uint32_t)options.seed);
    melt_liquid liquid = {0};
    example_check(melt_liquid_create(&liquid, &lattice, options.threads));
    keel_world *world = liquid.world;

    example_check(keel_workload_run(liquid.start));
    if (melt_options_want_line(&options, 0))
        melt_print_line(0, thermo_of(world, &lattice));

    example_progress progress = example_progress_start();
    for (int64_t step = 1; step <= options.steps; step++) {
        bool line = melt_options_want_line(&options, step);
        example_check(KEEL_SET_UNIQUE(world, Measuring, line || step == options.steps));
        example_check(keel_workload_run(liquid.step));
        if (line)
            melt_print_line(step, thermo_of(world, &lattice));
        else
            example_progress_show(&progress, step, options.steps);
    }
    double seconds = example_progress_end(&progress);

    if (options.explain)
        example_explain(liquid.step);
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    melt_print_result(options.steps, thermo_of(world, &lattice), seconds, hash);
    melt_liquid_destroy(&liquid);
    return 0;
}
