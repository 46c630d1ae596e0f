/* melt-mpi: melt, with a brick of the box on each rank. It has melt's options and physics. */
#include "examples/melt-src/command.h"
#include "examples/support/ranks.h"
#include "systems.h"

typedef uint64_t Hash;
KEEL_UNIQUE(Hash);

static void chain_hashes(void *user, void *total, const void *part)
{
    (void)user;
    *(Hash *)total = *(Hash *)total * 0x100000001b3U + *(const Hash *)part;
}

static Hash hash_all_ranks(const melt_liquid *liquid)
{
    Hash hash = 0;
    example_ranks_check(keel_mpi_agree(liquid->mpi, keel_world_hash(liquid->world, &hash)));
    example_ranks_check(keel_mpi_reduce(
        liquid->mpi,
        KEEL_DESC(keel_mpi_reduction_desc, .type = KEEL_TYPE(Hash), .combine = chain_hashes),
        &hash));
    return hash;
}

static melt_thermo thermo_of(keel_world *world, const melt_lattice *lattice)
{
    return melt_thermo_make(lattice, KEEL_GET_UNIQUE(world, Sums));
}

static void explain(const melt_liquid *liquid, keel_mpi_traffic before, int64_t steps)
{
    example_explain(liquid->step);
    keel_mpi_traffic after = keel_mpi_get_traffic(liquid->mpi);
    const Halo *halo = KEEL_GET_UNIQUE(liquid->world, Halo);
    double count = steps ? (double)steps : 1;
    printf("rank 0 has %zu atoms and %zu ghosts; a step sent %.0f bytes in %.2f messages, with "
           "%.2f collectives\n",
           halo->own, halo->count - halo->own, (double)(after.bytes - before.bytes) / count,
           (double)(after.messages - before.messages) / count,
           (double)(after.collectives - before.collectives) / count);
}

int main(int argc, char **argv)
{
    bool speaks = example_ranks_start(&argc, &argv) == 0;
    melt_options options = melt_options_parse(argc, argv);
    example_ranks_admit();
    melt_lattice lattice =
        melt_lattice_make((size_t)options.cells, options.temperature, (uint32_t)options.seed);
    melt_liquid liquid = {0};
    example_ranks_check(melt_liquid_create(&liquid, &lattice, options.threads));
    keel_world *world = liquid.world;

    example_ranks_check(keel_mpi_run(liquid.mpi, liquid.start));
    if (speaks && melt_options_want_line(&options, 0))
        melt_print_line(0, thermo_of(world, &lattice));

    keel_mpi_traffic traffic = keel_mpi_get_traffic(liquid.mpi);
    example_progress progress = example_progress_start();
    for (int64_t step = 1; step <= options.steps; step++) {
        bool line = melt_options_want_line(&options, step);
        example_check(KEEL_SET_UNIQUE(world, Measuring, line || step == options.steps));
        example_ranks_check(keel_mpi_run(liquid.mpi, liquid.step));
        if (speaks && line)
            melt_print_line(step, thermo_of(world, &lattice));
        else if (speaks)
            example_progress_show(&progress, step, options.steps);
    }
    double seconds = example_progress_end(&progress);

    if (speaks && options.explain)
        explain(&liquid, traffic, options.steps);
    Hash hash = hash_all_ranks(&liquid);
    if (speaks)
        melt_print_result(options.steps, thermo_of(world, &lattice), seconds, hash);
    melt_liquid_destroy(&liquid);
    MPI_Finalize();
    return 0;
}
