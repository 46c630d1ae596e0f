/* flecs's rows that loop over a cached query. */
#include "bench/drivers/flecs/shared.h"

static const uint32_t *order;
static size_t next;
static uint64_t id_sum;

static void set_up_ids(void)
{
    set_up_pairs();
    for (size_t i = 0; i < bench.size; i++)
        id_sum += entities[i];
}

static void set_up_order(void)
{
    set_up_pairs();
    order = bench_shuffled(bench.size);
}

static void set_up_shuffled(void)
{
    set_up_empty();
    order = bench_shuffled(bench.size);
    for (size_t i = 0; i < bench.size; i++) {
        entities[i] = ecs_new(world);
        SET(entities[i], Position, bench_position(i));
    }
    for (size_t i = 0; i < bench.size / 2; i++)
        SET(entities[order[i]], Velocity, bench_velocity(order[i]));
}

static void move(void)
{
    ecs_iter_t it = ecs_query_iter(world, moving);
    while (ecs_query_next(&it))
        move_table(&it);
}

BENCH_HOT static void move_and_fold(void)
{
    uint64_t sum = 0;
    ecs_iter_t it = ecs_query_iter(world, moving);
    while (ecs_query_next(&it)) {
        Position *restrict pos = ecs_field(&it, Position, 0);
        const Velocity *restrict vel = ecs_field(&it, Velocity, 1);
        const ecs_entity_t *restrict id = it.entities;
        for (int32_t i = 0, count = it.count; i < count; i++) {
            bench_move(&pos[i], &vel[i]);
            sum += id[i];
        }
    }
    total += sum - id_sum;
}

BENCH_HOT static void churn(void)
{
    size_t end = next + bench.size / BENCH_CHURN_DIVISOR;
    for (size_t k = next; k < end; k++)
        ecs_delete(world, entities[order[k % bench.size]]);
    for (; next < end; next++)
        entities[order[next % bench.size]] = spawn(order[next % bench.size]);
}

static const bench_case cases[] = {
    {"iterate-10k", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-1m", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-ids", set_up_ids, checksum, {{BENCH_TIMED, move_and_fold}}},
    {"iterate-churn", set_up_order, checksum, {{BENCH_TIMED, churn}, {BENCH_TIMED, move}}},
    {"shuffled", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
    {"shuffled-grouped", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
};

const bench_driver join_rows = {cases, BENCH_COUNT(cases), NULL};
