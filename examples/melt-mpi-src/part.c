/* What a rank adds to the systems of melt: atoms migrate to the brick that they are in, neighbours
 * are found in the Halo, and sums go over all ranks. */
#include "part.h"

KEEL_VIEW(Placed, KEEL_READ(Position, position));

static int owner_of(void *bricks, const void *chunk, size_t i)
{
    return melt_bricks_owner(bricks, &((const Placed *)chunk)->position[i]);
}

static size_t ranks_near(void *bricks, const void *chunk, size_t i, int *ranks)
{
    return melt_bricks_near(bricks, &((const Placed *)chunk)->position[i], ranks);
}

static keel_column halo_positions(keel_ctx *ctx)
{
    const Halo *halo = KEEL_GET_UNIQUE(ctx, Halo);
    return (keel_column){.count = halo->count, .values = halo->columns[0]};
}

static void grow_lists(keel_ctx *ctx)
{
    melt_liquid *liquid = keel_ctx_user(ctx);
    size_t atoms = KEEL_GET_UNIQUE(ctx, Halo)->own;
    if (atoms > liquid->room && melt_liquid_make_room(liquid, atoms + atoms / 8) != KEEL_OK)
        keel_ctx_fail(ctx, "no memory for the lists of %zu atoms", atoms);
}

static bool lists_are_valid(keel_ctx *ctx)
{
    return !melt_lists_are_stale(ctx);
}

/* While the neighbour lists are valid, the ghosts stay the same and only need new positions. */
static keel_workload *after_drift(melt_part *part)
{
    keel_workload *exchange = keel_workload_create(part->liquid.world, "after drift");
    keel_mpi_add_reduction(part->mpi, exchange, "add_strays",
                           KEEL_DESC(keel_mpi_reduction_desc, .type = KEEL_TYPE(Strays)));
    keel_mpi_add_refresh(part->mpi, exchange, "refresh_halo", KEEL_TYPE(Halo), NULL);
    KEEL_SYSTEM_SET(exchange, "refresh_halo", .when.test = lists_are_valid,
                    .when.uses = KEEL_USES(KEEL_READS(Strays)));
    return exchange;
}

static keel_workload *after_wrap(melt_part *part)
{
    keel_workload *exchange = keel_workload_create(part->liquid.world, "after wrap");
    keel_mpi_add_migration(part->mpi, exchange, "migrate",
                           KEEL_DESC(keel_mpi_migration_desc, .view = KEEL_VIEW_OF(Placed),
                                     .rank_of = owner_of, .user = &part->bricks));
    keel_mpi_add_ghosts(part->mpi, exchange, "rebuild_halo",
                        KEEL_DESC(keel_mpi_ghosts_desc, .ghosts = KEEL_TYPE(Halo),
                                  .view = KEEL_VIEW_OF(Placed), .types = KEEL_TYPES(Position),
                                  .ranks_of = ranks_near, .user = &part->bricks));
    KEEL_SYSTEM(exchange, grow_lists, .user = &part->liquid,
                .uses = KEEL_USES(KEEL_READS(Halo), KEEL_WRITES_RESOURCE("lists")));
    return exchange;
}

static keel_workload *after_measure(melt_part *part)
{
    keel_workload *exchange = keel_workload_create(part->liquid.world, "after measure");
    keel_mpi_add_reduction(part->mpi, exchange, "add_sums",
                           KEEL_DESC(keel_mpi_reduction_desc, .type = KEEL_TYPE(Sums)));
    return exchange;
}

static keel_status fill(melt_part *part, const melt_lattice *lattice)
{
    melt_liquid *liquid = &part->liquid;
    if (!liquid->world || !liquid->grid)
        return keel_error_status();
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    part->bricks = melt_bricks_make(ranks, lattice->side);
    for (size_t atom = 0; atom < lattice->atoms; atom++) {
        Position position = melt_lattice_position(lattice, atom);
        if (melt_bricks_owner(&part->bricks, &position) == rank &&
            melt_liquid_add_atom(liquid, lattice, atom) != KEEL_OK)
            return keel_error_status();
    }

    liquid->positions = halo_positions;
    liquid->reads_positions = KEEL_READS(Halo);
    liquid->exchanges.after_wrap = after_wrap(part);
    liquid->exchanges.after_drift = after_drift(part);
    liquid->exchanges.after_measure = after_measure(part);
    if (!liquid->exchanges.after_wrap || !liquid->exchanges.after_drift ||
        !liquid->exchanges.after_measure)
        return keel_error_status();
    return melt_liquid_add_systems(liquid);
}

keel_status melt_part_create(melt_part *part, const melt_lattice *lattice, unsigned threads)
{
    part->liquid = melt_liquid_make(lattice, threads);
    part->mpi =
        keel_mpi_create(MPI_COMM_WORLD, KEEL_DESC(keel_mpi_desc, .world = part->liquid.world));
    return part->mpi ? keel_mpi_agree(part->mpi, fill(part, lattice)) : keel_error_status();
}

void melt_part_destroy(melt_part *part)
{
    keel_mpi_destroy(part->mpi);
    melt_liquid_destroy(&part->liquid);
}
