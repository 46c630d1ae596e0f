/* Keel's rows that create, destroy, change and look up single entities. */
#include "bench/drivers/keel/shared.h"

static const Position *positions;
static const Velocity *velocities;
static keel_workload *second_frame;

BENCH_HOT static void despawn(void)
{
    for (size_t i = 0; i < bench.size; i++)
        keel_entity_despawn(world, entities[i]);
}

static void set_up_wide(void)
{
    set_up_empty();
    for (size_t k = 0; k < BENCH_WIDE_TYPES; k++) {
        const keel_type *type = numbered_type(k, sizeof(uint32_t));
        for (uint32_t i = 0; i < BENCH_WIDE_ENTITIES; i++)
            keel_entity_spawn(world, &(keel_value){type, &i}, 1);
    }
}

/* It keeps no handles, which would count as the world's memory. */
static void set_up_memory(void)
{
    create_world();
    for (size_t i = 0; i < bench.size; i++)
        spawn_pair(i);
}

static void set_up_values(void)
{
    entities = bench_allocate(bench.size, sizeof *entities);
    positions = bench_positions(bench.size);
    velocities = bench_velocities(bench.size);
}

static void drop_world(void)
{
    must(keel_world_destroy(world));
    world = NULL;
}

static void create_bulk(void)
{
    create_world();
    keel_value columns[] = {KEEL_VALUE_AT(Position, positions),
                            KEEL_VALUE_AT(Velocity, velocities)};
    must(keel_entity_spawn_many(world, bench.size, columns, BENCH_COUNT(columns), entities));
}

static void set_up_four(void)
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++)
        entities[i] =
            KEEL_SPAWN(world, VALUE(Position, bench_position(i)), VALUE(Data, bench_data(i)),
                       VALUE(Health, bench_health(i)), VALUE(Damage, bench_damage(i)));
}

BENCH_HOT static void add(void)
{
    keel_accessor vel = KEEL_ACCESSOR(world, Velocity);
    for (size_t i = 0; i < bench.size; i++) {
        Velocity value = bench_velocity(i);
        KEEL_ACCESSOR_SET(&vel, entities[i], Velocity, value.x, value.y, value.z);
    }
}

BENCH_HOT static void take_off(void)
{
    keel_accessor vel = KEEL_ACCESSOR(world, Velocity);
    for (size_t i = 0; i < bench.size; i++)
        KEEL_ACCESSOR_DELETE(&vel, entities[i], Velocity);
}

BENCH_HOT static void add_by_type(void)
{
    for (size_t i = 0; i < bench.size; i++)
        keel_component_set(world, entities[i], VALUE(Velocity, bench_velocity(i)));
}

BENCH_HOT static void take_off_by_type(void)
{
    for (size_t i = 0; i < bench.size; i++)
        KEEL_DELETE(world, entities[i], Velocity);
}

static void set_up_bulk(void)
{
    set_up_four();
    velocities = bench_velocities(bench.size);
}

static void add_bulk(void)
{
    must(keel_component_set_many(world, entities, bench.size, KEEL_VALUE_AT(Velocity, velocities)));
}

static void take_off_bulk(void)
{
    must(keel_component_delete_many(world, entities, bench.size, KEEL_TYPE(Velocity)));
}

BENCH_HOT static void queue_adding(keel_ctx *ctx)
{
    for (size_t i = 0; i < bench.size; i++) {
        Velocity value = bench_velocity(i);
        KEEL_COMMAND_SET(ctx, entities[i], Velocity, value.x, value.y, value.z);
    }
}

BENCH_HOT static void queue_taking_off(keel_ctx *ctx)
{
    for (size_t i = 0; i < bench.size; i++)
        KEEL_COMMAND_DELETE(ctx, entities[i], Velocity);
}

static void set_up_queued(void)
{
    set_up_four();
    second_frame = keel_workload_create(world, "second frame");
    KEEL_SYSTEM(frame, queue_adding, .commands = true);
    KEEL_SYSTEM(second_frame, queue_taking_off, .commands = true);
}

static void run_second_frame(void)
{
    must(keel_workload_run(second_frame));
}

/* The handles are put in the order of use, so that only the lookups miss the cache. */
static void set_up_get(void)
{
    set_up_pairs();
    const uint32_t *order = bench_shuffled(bench.size);
    const keel_entity *created = entities;
    entities = bench_allocate(bench.size, sizeof *entities);
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = created[order[i]];
}

BENCH_HOT static void get(void)
{
    keel_accessor pos = KEEL_ACCESSOR(world, Position);
    uint64_t sum = 0;
    for (size_t i = 0; i < bench.size; i++)
        sum += bench_read(KEEL_ACCESSOR_GET(&pos, entities[i], Position));
    total += sum;
}

static const bench_case cases[] = {
    {"create", set_up_pairs, checksum, {{BENCH_UNTIMED, despawn}, {BENCH_TIMED, spawn_pairs}}},
    {"create-bulk",
     set_up_values,
     checksum,
     {{BENCH_UNTIMED, drop_world}, {BENCH_TIMED, create_bulk}}},
    {"destroy", set_up_empty, checksum, {{BENCH_UNTIMED, spawn_pairs}, {BENCH_TIMED, despawn}}},
    {"destroy-wide", set_up_wide, checksum, {{BENCH_UNTIMED, spawn_pairs}, {BENCH_TIMED, despawn}}},
    {"add-remove", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-typed",
     set_up_four,
     checksum,
     {{BENCH_TIMED, add_by_type}, {BENCH_TIMED, take_off_by_type}}},
    {"add-remove-bulk",
     set_up_bulk,
     checksum,
     {{BENCH_TIMED, add_bulk}, {BENCH_TIMED, take_off_bulk}}},
    {"add-remove-grouped", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-queued",
     set_up_queued,
     checksum,
     {{BENCH_TIMED, run_frame}, {BENCH_TIMED, run_second_frame}}},
    {"get", set_up_get, checksum, {{BENCH_TIMED, get}}},
    {"memory", set_up_memory, checksum, {{BENCH_UNTIMED, NULL}}},
};

const bench_driver entity_rows = {cases, BENCH_COUNT(cases), NULL};
