/* The floor: each row on plain arrays, and each task graph as a serial loop. */
#include "bench/drivers/arrays/shared.h"

static Position *positions, *saved_positions;
static Velocity *velocities, *saved_velocities;
static uint64_t *ids, *stamps;
static const uint32_t *order;
static size_t moving, next;
static uint64_t total, id_sum, clock_now;

static void set_up_pairs(void)
{
    positions = bench_positions(bench.size);
    velocities = bench_velocities(bench.size);
    moving = bench.size;
}

static void set_up_ids(void)
{
    set_up_pairs();
    ids = bench_allocate(bench.size, sizeof *ids);
    for (size_t i = 0; i < bench.size; i++) {
        ids[i] = i + 1;
        id_sum += ids[i];
    }
}

static void set_up_order(void)
{
    set_up_pairs();
    order = bench_shuffled(bench.size);
}

/* The entities that move come first, as in a group. */
static void set_up_shuffled(void)
{
    set_up_order();
    moving = bench.size / 2;
    for (size_t i = 0; i < bench.size; i++) {
        positions[i] = bench_position(order[i]);
        velocities[i] = bench_velocity(order[i]);
    }
}

static void set_up_stamps(void)
{
    set_up_order();
    stamps = bench_allocate(bench.size, sizeof *stamps);
}

static void set_up_copies(void)
{
    set_up_pairs();
    saved_positions = bench_allocate(bench.size, sizeof *positions);
    saved_velocities = bench_allocate(bench.size, sizeof *velocities);
}

static uint64_t checksum(void)
{
    return total + bench_hash_column(positions, bench.size, sizeof *positions) +
           bench_hash_column(velocities, moving, sizeof *velocities);
}

BENCH_HOT static void move_rows(Position *restrict pos, const Velocity *restrict vel, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_move(&pos[i], &vel[i]);
}

static void move(void)
{
    move_rows(positions, velocities, moving);
}

BENCH_HOT static uint64_t move_and_fold_rows(Position *restrict pos, const Velocity *restrict vel,
                                             const uint64_t *restrict id, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        bench_move(&pos[i], &vel[i]);
        sum += id[i];
    }
    return sum;
}

static void move_and_fold(void)
{
    total += move_and_fold_rows(positions, velocities, ids, moving) - id_sum;
}

BENCH_HOT static void get(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bench.size; i++)
        sum += bench_read(&positions[order[i]]);
    total += sum;
}

static void modify(void)
{
    clock_now++;
    for (size_t i = 0; i < BENCH_CHANGED_ROWS; i++) {
        size_t row = order[next++ % bench.size];
        bench_nudge(&positions[row]);
        stamps[row] = clock_now;
    }
}

/* The first inner loop has no branch, so that the compiler vectorises it. */
BENCH_HOT static void find_modified(void)
{
    enum {
        BLOCK = 64
    };
    uint64_t sum = 0;
    for (size_t first = 0; first < bench.size; first += BLOCK) {
        size_t end = first + BLOCK < bench.size ? first + BLOCK : bench.size;
        uint64_t found = 0;
        for (size_t i = first; i < end; i++)
            found |= stamps[i] == clock_now;
        for (size_t i = first; found && i < end; i++)
            if (stamps[i] == clock_now)
                sum += bench_read(&positions[i]);
    }
    total += sum;
}

static void copy_out(void)
{
    memcpy(saved_positions, positions, bench.size * sizeof *positions);
    memcpy(saved_velocities, velocities, bench.size * sizeof *velocities);
}

static void copy_back(void)
{
    memcpy(positions, saved_positions, bench.size * sizeof *positions);
    memcpy(velocities, saved_velocities, bench.size * sizeof *velocities);
}

static void set_up_graph(void)
{
    bench_graph_create(&bench);
}

BENCH_HOT static void run_graph(void)
{
    for (size_t task = 0; task < bench.size; task++)
        bench_graph_run_task(task);
}

static const bench_case cases[] = {
    {"iterate-10k", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-1m", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-ids", set_up_ids, checksum, {{BENCH_TIMED, move_and_fold}}},
    {"shuffled-grouped", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
    {"get", set_up_order, checksum, {{BENCH_TIMED, get}}},
    {"changed", set_up_stamps, checksum, {{BENCH_UNTIMED, modify}, {BENCH_TIMED, find_modified}}},
    {"rollback",
     set_up_copies,
     checksum,
     {{BENCH_UNTIMED, move},
      {BENCH_TIMED, copy_out},
      {BENCH_UNTIMED, move},
      {BENCH_TIMED, copy_back}}},
    {"graph-0us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_graph}}},
    {"graph-1us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_graph}}},
    {"graph-10us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_graph}}},
    {"chain-1us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_graph}}},
};

int main(int argc, char **argv)
{
    const bench_driver parts[] = {
        {cases, BENCH_COUNT(cases), NULL}, link_rows, lived_in_rows, inbox_rows, function_rows};
    return bench_main(argc, argv, parts, BENCH_COUNT(parts));
}
