/* Keel's rows that loop over a view. Each loop is a system, and a pass is a run of its workload. */
#include "bench/drivers/keel/lambdas.h"
#include "bench/drivers/keel/shared.h"

KEEL_VIEW(Placed, KEEL_WRITE(Position, pos));
KEEL_VIEW(Nested, KEEL_NESTED(Placed, placed), KEEL_READ(Velocity, vel));
KEEL_VIEW(Modified, KEEL_READ(Position, pos), KEEL_MODIFIED(Position));

static const uint32_t *order;
static size_t next;
static uint64_t id_sum;

static void set_up_iterate(void)
{
    set_up_pairs();
    KEEL_SYSTEM(frame, move, .view = KEEL_VIEW_OF(Moving));
}

/* As keel::workload::each declares it. */
static void set_up_split(void)
{
    set_up_pairs();
    if (bench.variant == BENCH_LAMBDAS)
        add_move_lambda(frame);
    else
        KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving), .confined = true);
}

BENCH_HOT static void move_and_fold(keel_ctx *ctx)
{
    uint64_t sum = 0;
    KEEL_EACH(ctx, Nested, m)
        for (size_t i = 0; i < m.count; i++) {
            bench_move(&m.placed.pos[i], &m.vel[i]);
            sum += m.entities[i].bits;
        }
    total += sum - id_sum;
}

static void set_up_ids(void)
{
    set_up_pairs();
    for (size_t i = 0; i < bench.size; i++)
        id_sum += entities[i].bits;
    KEEL_SYSTEM(frame, move_and_fold, .view = KEEL_VIEW_OF(Nested));
}

static void set_up_churn(void)
{
    set_up_iterate();
    order = bench_shuffled(bench.size);
}

BENCH_HOT static void churn(void)
{
    size_t end = next + bench.size / BENCH_CHURN_DIVISOR;
    for (size_t k = next; k < end; k++)
        keel_entity_despawn(world, entities[order[k % bench.size]]);
    for (; next < end; next++)
        entities[order[next % bench.size]] = spawn_pair(order[next % bench.size]);
}

static void set_up_positions(void)
{
    set_up_empty();
    order = bench_shuffled(bench.size);
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = KEEL_SPAWN(world, VALUE(Position, bench_position(i)));
}

BENCH_HOT static void start_half(keel_ctx *ctx)
{
    for (size_t i = 0; i < bench.size / 2; i++)
        keel_component_set(ctx, entities[order[i]], VALUE(Velocity, bench_velocity(order[i])));
}

BENCH_HOT static void stop_half(keel_ctx *ctx)
{
    for (size_t i = 0; i < bench.size / 2; i++)
        KEEL_DELETE(ctx, entities[order[i]], Velocity);
}

static void set_up_shuffled(void)
{
    set_up_positions();
    start_half(world);
    KEEL_SYSTEM(frame, move, .view = KEEL_VIEW_OF(Moving));
}

/* Velocities last for one join, so a group's upkeep would cost more than it saves. */
static void set_up_grouping_cost(void)
{
    set_up_positions();
    KEEL_SYSTEM(frame, start_half, .uses = KEEL_USES(KEEL_EDITS(Velocity)));
    KEEL_SYSTEM(frame, move, .view = KEEL_VIEW_OF(Moving));
    KEEL_SYSTEM(frame, stop_half, .uses = KEEL_USES(KEEL_EDITS(Velocity)));
}

BENCH_HOT static void find_modified(keel_ctx *ctx)
{
    uint64_t sum = 0;
    KEEL_EACH_ROW(ctx, Modified, m, i)
        sum += bench_read(&m.pos[i]);
    total += sum;
}

static void set_up_changed(void)
{
    set_up_pairs();
    order = bench_shuffled(bench.size);
    must(keel_storage_track(world, KEEL_TYPE(Position), KEEL_TRACK_MODIFIED));
    KEEL_SYSTEM(frame, find_modified, .view = KEEL_VIEW_OF(Modified));
}

static void modify(void)
{
    for (size_t i = 0; i < BENCH_CHANGED_ROWS; i++)
        bench_nudge(KEEL_GET_MUTABLE(world, entities[order[next++ % bench.size]], Position));
}

static const bench_case cases[] = {
    {"iterate-10k", set_up_iterate, checksum, {{BENCH_TIMED, run_frame}}},
    {"iterate-split", set_up_split, checksum, {{BENCH_TIMED, run_frame}}},
    {"iterate-1m", set_up_iterate, checksum, {{BENCH_TIMED, run_frame}}},
    {"iterate-ids", set_up_ids, checksum, {{BENCH_TIMED, run_frame}}},
    {"iterate-churn", set_up_churn, checksum, {{BENCH_TIMED, churn}, {BENCH_TIMED, run_frame}}},
    {"shuffled", set_up_shuffled, checksum, {{BENCH_TIMED, run_frame}}},
    {"shuffled-grouped", set_up_shuffled, checksum, {{BENCH_TIMED, run_frame}}},
    {"grouping-cost", set_up_grouping_cost, checksum, {{BENCH_TIMED, run_frame}}},
    {"changed", set_up_changed, checksum, {{BENCH_UNTIMED, modify}, {BENCH_TIMED, run_frame}}},
};

const bench_driver join_rows = {cases, BENCH_COUNT(cases), NULL};
