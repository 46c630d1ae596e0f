/* One step of molecular dynamics, as systems. Each is serial code over the rows that it is handed.
 * Keel works out from the declarations at the end which may run together. */
#include "systems.h"

#include <stdlib.h>

/* Where an atom was when the lists were made. */
typedef melt_vector Anchor;
KEEL_COMPONENT(Anchor, x, y, z);

/* An atom's range in melt_liquid::lists, which holds rows of melt_liquid::positions, and its own
 * row there. A rank's halo keeps its order while Keel moves the rows of Position. */
typedef struct Neighbours {
    uint64_t first;
    uint32_t count, row;
} Neighbours;
KEEL_COMPONENT(Neighbours, first, count, row);

enum {
    /* Places in the lists per atom: twice what this density needs, as a multiple of MELT_LANES. */
    LIST_ROOM = 40 * MELT_LANES,
    /* Atoms per slice where each costs a pass over its neighbours. */
    PAIR_GRAIN = 256
};

KEEL_VIEW(Moving, KEEL_WRITE(Position, position), KEEL_WRITE(Velocity, velocity),
          KEEL_READ(Force, force), KEEL_READ(Anchor, anchor));

static void kick_and_drift(keel_ctx *ctx)
{
    Strays strays = 0;
    KEEL_EACH_ROW(ctx, Moving, atoms, i) {
        melt_half_kick(&atoms.velocity[i], &atoms.force[i]);
        melt_drift(&atoms.position[i], &atoms.velocity[i]);
        double drift = melt_distance_squared(&atoms.position[i], &atoms.anchor[i]);
        strays += drift > MELT_STALE_DRIFT_SQUARED;
        if (!(drift < MELT_CUTOFF * MELT_CUTOFF)) {
            keel_ctx_fail(ctx, "an atom moved too far in one time step: lower the temperature");
            return;
        }
    }
    *KEEL_PART(ctx, Strays) += strays;
}

bool melt_lists_are_stale(keel_ctx *ctx)
{
    return *KEEL_GET_UNIQUE(ctx, Strays) > 0;
}

/* The lists hold row numbers, which are no longer valid once the column's shape has changed. */
static bool needs_lists(keel_ctx *ctx)
{
    const melt_liquid *liquid = keel_ctx_user(ctx);
    return melt_lists_are_stale(ctx) || liquid->positions(ctx).shape != liquid->listed_shape;
}

KEEL_VIEW(Wrapping, KEEL_WRITE(Position, position), KEEL_WRITE(Anchor, anchor));

static void wrap_and_anchor(keel_ctx *ctx)
{
    const melt_liquid *liquid = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Wrapping, atoms, i) {
        melt_wrap(&atoms.position[i], liquid->side);
        atoms.anchor[i] = atoms.position[i];
    }
}

/* This system is not split, but the build shares its passes among the run's threads. */
static void build_grid(keel_ctx *ctx)
{
    melt_liquid *liquid = keel_ctx_user(ctx);
    keel_column positions = liquid->positions(ctx);
    liquid->listed_shape = positions.shape;
    keel_grid_points_desc points = {
        .doubles = positions.values, .count = positions.count, .stride = sizeof(Position)};
    keel_grid_build(liquid->grid, ctx, &points);
}

KEEL_VIEW(Listing, KEEL_READ(Position, position), KEEL_WRITE(Neighbours, neighbours));

/* A chunk packs its atoms' lists into the part of the resource that its rows own. */
static void list_neighbours(keel_ctx *ctx)
{
    const melt_liquid *liquid = keel_ctx_user(ctx);
    KEEL_EACH(ctx, Listing, atoms) {
        size_t next = atoms.first_row * LIST_ROOM, end = next + atoms.count * LIST_ROOM;
        for (size_t i = 0; i < atoms.count; i++) {
            const Position *at = &atoms.position[i];
            uint32_t row = (uint32_t)(atoms.first_row + i), *list = &liquid->lists[next];
            size_t count = 0;
            keel_grid_find(liquid->grid, (double[]){at->x, at->y, at->z}, MELT_REACH, row, list,
                           end - next, &count);
            if (count > end - next) {
                keel_ctx_fail(ctx,
                              "the atoms are too crowded for the neighbour lists: raise LIST_ROOM");
                return;
            }
            atoms.neighbours[i] = (Neighbours){next, (uint32_t)melt_pad(list, count, row), row};
            next += atoms.neighbours[i].count;
        }
    }
}

KEEL_VIEW(Paired, KEEL_READ(Position, position), KEEL_READ(Neighbours, neighbours));
KEEL_VIEW(Pushed, KEEL_NESTED(Paired, paired), KEEL_WRITE(Force, force));

static melt_pairs pairs_of(const melt_liquid *liquid, const Position *all, const Paired *atoms,
                           size_t i)
{
    const Neighbours *list = &atoms->neighbours[i];
    return (melt_pairs){all, liquid->side, list->row, &liquid->lists[list->first], list->count};
}

static void sum_forces(keel_ctx *ctx)
{
    const melt_liquid *liquid = keel_ctx_user(ctx);
    const Position *all = liquid->positions(ctx).values;
    KEEL_EACH_ROW(ctx, Pushed, atoms, i) {
        melt_pairs pairs = pairs_of(liquid, all, &atoms.paired, i);
        atoms.force[i] = melt_force(&pairs);
    }
}

KEEL_VIEW(Kicked, KEEL_WRITE(Velocity, velocity), KEEL_READ(Force, force));

static void kick(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Kicked, atoms, i)
        melt_half_kick(&atoms.velocity[i], &atoms.force[i]);
}

static bool is_measuring(keel_ctx *ctx)
{
    return *KEEL_GET_UNIQUE(ctx, Measuring);
}

static void measure_pairs(keel_ctx *ctx)
{
    const melt_liquid *liquid = keel_ctx_user(ctx);
    const Position *all = liquid->positions(ctx).values;
    Sums *sums = KEEL_PART(ctx, Sums);
    KEEL_EACH_ROW(ctx, Paired, atoms, i) {
        melt_pairs pairs = pairs_of(liquid, all, &atoms, i);
        melt_add_pairs(&pairs, sums);
    }
}

KEEL_VIEW(Speeds, KEEL_READ(Velocity, velocity));

static void measure_speeds(keel_ctx *ctx)
{
    Sums *sums = KEEL_PART(ctx, Sums);
    KEEL_EACH_ROW(ctx, Speeds, atoms, i)
        sums->speed_squared += melt_square(&atoms.velocity[i]);
}

static void include_any(keel_workload *workload, keel_workload *part)
{
    if (part)
        keel_workload_include(workload, part);
}

static keel_workload *make_lists(melt_liquid *liquid)
{
    keel_workload *lists = keel_workload_create(liquid->world, "lists");
    KEEL_SYSTEM(lists, wrap_and_anchor, .user = liquid, .split = KEEL_VIEW_OF(Wrapping));
    include_any(lists, liquid->exchanges.after_wrap);
    KEEL_SYSTEM(lists, build_grid, .user = liquid,
                .uses = KEEL_USES(liquid->reads_positions, KEEL_WRITES_RESOURCE("grid")));
    KEEL_SYSTEM(lists, list_neighbours, .user = liquid, .split = KEEL_VIEW_OF(Listing),
                .grain = PAIR_GRAIN,
                .uses = KEEL_USES(KEEL_READS_RESOURCE("grid"), KEEL_WRITES_RESOURCE("lists")));
    return lists;
}

static keel_workload *make_forces(melt_liquid *liquid)
{
    keel_workload *forces = keel_workload_create(liquid->world, "forces");
    KEEL_SYSTEM(forces, sum_forces, .user = liquid, .split = KEEL_VIEW_OF(Pushed),
                .grain = PAIR_GRAIN,
                .uses = KEEL_USES(liquid->reads_positions, KEEL_READS_RESOURCE("lists")));
    return forces;
}

static keel_workload *make_measure(melt_liquid *liquid)
{
    keel_workload *measure = keel_workload_create(liquid->world, "measure");
    KEEL_SYSTEM(
        measure, measure_pairs, .user = liquid, .split = KEEL_VIEW_OF(Paired), .grain = PAIR_GRAIN,
        .uses = KEEL_USES(liquid->reads_positions, KEEL_READS_RESOURCE("lists"), KEEL_EMITS(Sums)));
    KEEL_SYSTEM(measure, measure_speeds, .split = KEEL_VIEW_OF(Speeds),
                .uses = KEEL_USES(KEEL_EMITS(Sums)));
    include_any(measure, liquid->exchanges.after_measure);
    return measure;
}

/* A workload keeps its first error, so the last call reports a failure of any call before it. */
keel_status melt_liquid_add_systems(melt_liquid *liquid)
{
    keel_status status = KEEL_SET_UNIQUE(liquid->world, Measuring, false);
    if (status != KEEL_OK)
        return status;
    keel_workload *lists = make_lists(liquid), *forces = make_forces(liquid);
    keel_workload *measure = make_measure(liquid);

    keel_workload *start = liquid->start = keel_workload_create(liquid->world, "start");
    keel_workload_include(start, lists);
    keel_workload_include(start, forces);
    keel_workload_include(start, measure);

    keel_workload *step = liquid->step = keel_workload_create(liquid->world, "step");
    KEEL_SYSTEM(step, kick_and_drift, .split = KEEL_VIEW_OF(Moving),
                .uses = KEEL_USES(KEEL_EMITS(Strays)));
    include_any(step, liquid->exchanges.after_drift);
    keel_workload_include(step, lists);
    keel_workload_include(step, forces);
    KEEL_SYSTEM(step, kick, .split = KEEL_VIEW_OF(Kicked));
    keel_workload_include(step, measure);
    KEEL_SYSTEM_SET(step, "lists", .user = liquid, .when.test = needs_lists,
                    .when.uses = KEEL_USES(KEEL_READS(Strays), liquid->reads_positions,
                                           KEEL_READS_RESOURCE("grid")));
    KEEL_SYSTEM_SET(step, "measure", .when.test = is_measuring,
                    .when.uses = KEEL_USES(KEEL_READS(Measuring)));
    return keel_workload_prepare(step);
}

static keel_column own_positions(keel_ctx *ctx)
{
    return keel_storage_column(ctx, KEEL_TYPE(Position));
}

melt_liquid melt_liquid_make(const melt_lattice *lattice, unsigned threads)
{
    double side = lattice->side;
    return (melt_liquid){
        .world = KEEL_WORLD(.threads = threads),
        .side = side,
        .positions = own_positions,
        .reads_positions = KEEL_READS(Position),
        .grid = keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 3, .radius = MELT_REACH,
                                           .period = {side, side, side}))};
}

keel_status melt_liquid_add_atom(melt_liquid *liquid, const melt_lattice *lattice, size_t atom)
{
    Position position = melt_lattice_position(lattice, atom);
    Velocity velocity = melt_lattice_velocity(lattice, atom);
    keel_entity made = KEEL_SPAWN(liquid->world, KEEL_VALUE_AT(Position, &position),
                                  KEEL_VALUE_AT(Velocity, &velocity), KEEL_VALUE(Force),
                                  KEEL_VALUE(Anchor), KEEL_VALUE(Neighbours));
    return made.bits ? KEEL_OK : keel_error_status();
}

keel_status melt_liquid_make_room(melt_liquid *liquid, size_t atoms)
{
    free(liquid->lists);
    liquid->lists =
        calloc(atoms + MELT_LOOKAHEAD / LIST_ROOM + 1, LIST_ROOM * sizeof *liquid->lists);
    liquid->room = liquid->lists ? atoms : 0;
    if (!liquid->lists)
        return keel_error_set(KEEL_ERROR_MEMORY, "no memory for the lists of %zu atoms", atoms);
    return KEEL_OK;
}

void melt_liquid_destroy(melt_liquid *liquid)
{
    keel_world_destroy(liquid->world);
    keel_grid_destroy(liquid->grid);
    free(liquid->lists);
}
