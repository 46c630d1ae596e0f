/* flecs's rows that create, destroy, change and look up single entities. */
#include "bench/drivers/flecs/shared.h"

static Position *positions;
static Velocity *velocities;

BENCH_HOT static void destroy(void)
{
    for (size_t i = 0; i < bench.size; i++)
        ecs_delete(world, entities[i]);
}

static void set_up_wide(void)
{
    set_up_empty();
    for (size_t k = 0; k < BENCH_WIDE_TYPES; k++) {
        ecs_entity_t type = define_type(sizeof(uint32_t));
        for (uint32_t i = 0; i < BENCH_WIDE_ENTITIES; i++)
            ecs_set_id(world, ecs_new(world), type, sizeof i, &i);
    }
}

/* It keeps no handles, which would count as the world's memory. */
static void set_up_memory(void)
{
    world = ecs_mini();
    define_types();
    for (size_t i = 0; i < bench.size; i++)
        spawn(i);
}

static void set_up_values(void)
{
    positions = bench_positions(bench.size);
    velocities = bench_velocities(bench.size);
}

static void drop_world(void)
{
    if (world)
        ecs_fini(world);
    world = NULL;
}

BENCH_HOT static void create_bulk(void)
{
    world = ecs_mini();
    define_types();
    ecs_bulk_init(world, &(ecs_bulk_desc_t){.count = (int32_t)bench.size,
                                            .ids = {ecs_id(Position), ecs_id(Velocity)},
                                            .data = (void *[]){positions, velocities}});
}

/* Velocity stays in tables: with the DontFragment trait these rows are slower. */
static void set_up_four(void)
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++) {
        entities[i] = ecs_new(world);
        SET(entities[i], Position, bench_position(i));
        SET(entities[i], Data, bench_data(i));
        SET(entities[i], Health, bench_health(i));
        SET(entities[i], Damage, bench_damage(i));
    }
}

BENCH_HOT static void add(void)
{
    for (size_t i = 0; i < bench.size; i++)
        SET(entities[i], Velocity, bench_velocity(i));
}

BENCH_HOT static void take_off(void)
{
    for (size_t i = 0; i < bench.size; i++)
        ecs_remove(world, entities[i], Velocity);
}

static void add_queued(void)
{
    ecs_defer_begin(world);
    add();
    ecs_defer_end(world);
}

static void take_off_queued(void)
{
    ecs_defer_begin(world);
    take_off();
    ecs_defer_end(world);
}

/* The handles are put in the order of use, so that only the lookups miss the cache. */
static void set_up_get(void)
{
    set_up_pairs();
    const uint32_t *order = bench_shuffled(bench.size);
    const ecs_entity_t *created = entities;
    entities = bench_allocate(bench.size, sizeof *entities);
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = created[order[i]];
}

BENCH_HOT static void get(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bench.size; i++)
        sum += bench_read(ecs_get(world, entities[i], Position));
    total += sum;
}

static const bench_case cases[] = {
    {"create", set_up_pairs, checksum, {{BENCH_UNTIMED, destroy}, {BENCH_TIMED, create}}},
    {"create-bulk",
     set_up_values,
     checksum,
     {{BENCH_UNTIMED, drop_world}, {BENCH_TIMED, create_bulk}}},
    {"destroy", set_up_empty, checksum, {{BENCH_UNTIMED, create}, {BENCH_TIMED, destroy}}},
    {"destroy-wide", set_up_wide, checksum, {{BENCH_UNTIMED, create}, {BENCH_TIMED, destroy}}},
    {"add-remove", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-grouped", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-queued",
     set_up_four,
     checksum,
     {{BENCH_TIMED, add_queued}, {BENCH_TIMED, take_off_queued}}},
    {"get", set_up_get, checksum, {{BENCH_TIMED, get}}},
    {"memory", set_up_memory, checksum, {{BENCH_UNTIMED, NULL}}},
};

const bench_driver entity_rows = {cases, BENCH_COUNT(cases), NULL};
