/* melt-mpi: melt, with a brick of the box on each rank. It has melt's options and physics. */
#include "examples/melt-src/command.h"
#include "examples/support/ranks.h"
#include "part.h"

typedef uint64_t Hash;
KEEL_UNIQUE(Hash);

static void chain_hashes(void *user, void *total, const void *part)
{
    (void)user;
    *(Hash *)total = *(Hash *)total * 0x100000001b3U + *(const Hash *)part;
}

static Hash hash_all_ranks(const melt_part *part)
{
    Hash hash = 0;
    example_ranks_check(keel_mpi_agree(part->mpi, keel_world_hash(part->liquid.world, &hash)));
    example_ranks_check(keel_mpi_reduce(
        part->mpi,
        KEEL_DESC(keel_mpi_reduction_desc, .type = KEEL_TYPE(Hash), .combine = chain_hashes),
        &hash));
    return hash;
}

static void explain(const melt_part *part, keel_mpi_traffic before, int64_t steps)
{
    example_explain(part->liquid.step);
    keel_mpi_traffic after = keel_mpi_get_traffic(part->mpi);
    const Halo *halo = KEEL_GET_UNIQUE(part->liquid.world, Halo);
    double count = steps ? (double)steps : 1;
    printf("rank 0 has %zu atoms and %zu ghosts; a step sent %.0f bytes in %.2f messages, with "
           "%.2f collectives\n",
           halo->own, halo->count - halo->own, (double)(after.bytes - before.bytes) / count,
           (double)(after.messages - before.messages) / count,
           (double)(after.collectives - before.collectives) / count);
}

int main(int argc, char **argv)
{
    bool is_first_rank = example_ranks_start(&argc, &argv) == 0;
    melt_options options = melt_options_parse(argc, argv);
    example_ranks_admit();
    melt_lattice lattice =
        melt_lattice_make((size_t)options.cells, options.temperature, (uint32_t)options.seed);
    melt_part part = {0};
    example_ranks_check(melt_part_create(&part, &lattice, options.threads));
    const melt_liquid *liquid = &part.liquid;

    example_ranks_check(keel_mpi_run(part.mpi, liquid->start));
    if (is_first_rank && melt_options_want_line(&options, 0))
        melt_print_line(0, melt_liquid_thermo(liquid, &lattice));

    keel_mpi_traffic traffic = keel_mpi_get_traffic(part.mpi);
    example_progress progress = example_progress_start();
    for (int64_t step = 1; step <= options.steps; step++) {
        bool line = melt_options_want_line(&options, step);
        example_check(KEEL_SET_UNIQUE(liquid->world, Measuring, line || step == options.steps));
        example_ranks_check(keel_mpi_run(part.mpi, liquid->step));
        if (is_first_rank && line)
            melt_print_line(step, melt_liquid_thermo(liquid, &lattice));
        else if (is_first_rank)
            example_progress_show(&progress, step, options.steps);
    }
    double seconds = example_progress_end(&progress);

    if (is_first_rank && options.explain)
        explain(&part, traffic, options.steps);
    Hash hash = hash_all_ranks(&part);
    if (is_first_rank)
        melt_print_result(options.steps, melt_liquid_thermo(liquid, &lattice), seconds, hash);
    melt_part_destroy(&part);
    MPI_Finalize();
    return 0;
}
