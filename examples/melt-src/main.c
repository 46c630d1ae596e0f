/* melt: a crystal of Lennard-Jones atoms melts. systems.c is the model, on the physics in
 * physics.h. */
#include "command.h"
#include "examples/support/example.h"
#include "systems.h"

int main(int argc, char **argv)
{
    melt_options options = melt_options_parse(argc, argv);
    melt_lattice lattice =
        melt_lattice_make((size_t)options.cells, options.temperature, (uint32_t)options.seed);
    melt_liquid liquid = melt_liquid_make(&lattice, options.threads);
    example_check(liquid.world && liquid.grid ? KEEL_OK : keel_error_status());
    example_check(melt_liquid_make_room(&liquid, lattice.atoms));
    for (size_t atom = 0; atom < lattice.atoms; atom++)
        example_check(melt_liquid_add_atom(&liquid, &lattice, atom));
    example_check(melt_liquid_add_systems(&liquid));
    keel_world *world = liquid.world;

    example_check(keel_workload_run(liquid.start));
    if (melt_options_want_line(&options, 0))
        melt_print_line(0, melt_liquid_thermo(&liquid, &lattice));

    example_progress progress = example_progress_start();
    for (int64_t step = 1; step <= options.steps; step++) {
        bool line = melt_options_want_line(&options, step);
        example_check(KEEL_SET_UNIQUE(world, Measuring, line || step == options.steps));
        example_check(keel_workload_run(liquid.step));
        if (line)
            melt_print_line(step, melt_liquid_thermo(&liquid, &lattice));
        else
            example_progress_show(&progress, step, options.steps);
    }
    double seconds = example_progress_end(&progress);

    if (options.explain)
        example_explain(liquid.step);
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    melt_print_result(options.steps, melt_liquid_thermo(&liquid, &lattice), seconds, hash);
    melt_liquid_destroy(&liquid);
    return 0;
}
