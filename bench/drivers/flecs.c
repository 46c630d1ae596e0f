/* flecs, through its C API, with cached queries and with entities created in their final table. */
#include "bench/scenes/driver.h"

#include <flecs.h>

static ECS_COMPONENT_DECLARE(Position);
static ECS_COMPONENT_DECLARE(Velocity);
static ECS_COMPONENT_DECLARE(Data);
static ECS_COMPONENT_DECLARE(Health);
static ECS_COMPONENT_DECLARE(Damage);
static ECS_COMPONENT_DECLARE(Sprite);

static ecs_world_t *world;
static ecs_table_t *pair_table;
static ecs_query_t *moving;
static ecs_entity_t *entities;
static ecs_entity_t tiny_types[BENCH_TINY_SYSTEMS];
static Position *positions;
static Velocity *velocities;
static const uint32_t *order;
static size_t next;
static uint64_t total, id_sum;

static uint64_t hash_all(ecs_entity_t type, size_t size)
{
    uint64_t sum = 0;
    ecs_iter_t it = ecs_each_id(world, type);
    while (ecs_each_next(&it))
        sum += bench_hash_column(ecs_field_w_size(&it, size, 0), (size_t)it.count, size);
    return sum;
}

#define HASH_ALL(Type) hash_all(ecs_id(Type), sizeof(Type))

static uint64_t checksum(void)
{
    return world ? total + HASH_ALL(Position) + HASH_ALL(Velocity) : 0;
}

static uint64_t checksum_mixed(void)
{
    return checksum() + HASH_ALL(Data) + HASH_ALL(Health) + HASH_ALL(Damage) + HASH_ALL(Sprite) +
           bench_hash(bench_screen, sizeof bench_screen);
}

static void define_types(void)
{
    ECS_COMPONENT_DEFINE(world, Position);
    ECS_COMPONENT_DEFINE(world, Velocity);
    ECS_COMPONENT_DEFINE(world, Data);
    ECS_COMPONENT_DEFINE(world, Health);
    ECS_COMPONENT_DEFINE(world, Damage);
    ECS_COMPONENT_DEFINE(world, Sprite);
    pair_table = ecs_table_add_id(world, NULL, ecs_id(Position));
    pair_table = ecs_table_add_id(world, pair_table, ecs_id(Velocity));
}

static void set_up_empty(void)
{
    world = ecs_mini();
    define_types();
    entities = bench_allocate(bench.size, sizeof *entities);
    moving = ecs_query(
        world, {.terms = {{.id = ecs_id(Position)}, {.id = ecs_id(Velocity), .inout = EcsIn}},
                .cache_kind = EcsQueryCacheAuto});
}

static ecs_entity_t spawn(size_t i)
{
    ecs_entity_t entity = ecs_new_w_table(world, pair_table);
    *ecs_get_mut(world, entity, Position) = bench_position(i);
    *ecs_get_mut(world, entity, Velocity) = bench_velocity(i);
    return entity;
}

BENCH_HOT static void create(void)
{
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = spawn(i);
}

BENCH_HOT static void destroy(void)
{
    for (size_t i = 0; i < bench.size; i++)
        ecs_delete(world, entities[i]);
}

static void set_up_pairs(void)
{
    set_up_empty();
    create();
}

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

#define SET(entity, Type, value) \
    ecs_set_id(world, entity, ecs_id(Type), sizeof(Type), (const Type[]){value})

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

static ecs_entity_t define_type(ecs_size_t size)
{
    return ecs_component(world, {.type = {.size = size, .alignment = sizeof(uint32_t)}});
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

BENCH_HOT static void move_table(ecs_iter_t *it)
{
    Position *restrict pos = ecs_field(it, Position, 0);
    const Velocity *restrict vel = ecs_field(it, Velocity, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_move(&pos[i], &vel[i]);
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
    set_up_order();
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

static void set_up_pipeline(void)
{
    world = ecs_init();
    define_types();
    if (bench.threads > 1)
        ecs_set_threads(world, (int32_t)bench.threads);
}

static void add_system(ecs_system_desc_t desc)
{
    desc.entity = ecs_entity(world, {.add = ecs_ids(ecs_dependson(EcsOnUpdate))});
    if (!ecs_system_init(world, &desc))
        bench_fail("flecs refused a system");
}

static void progress(void)
{
    ecs_progress(world, BENCH_DT);
}

BENCH_HOT static void nudge_table(ecs_iter_t *it)
{
    Position *pos = ecs_field(it, Position, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_nudge(&pos[i]);
}

static void set_up_tiny(void)
{
    set_up_pipeline();
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++) {
        tiny_types[k] = define_type(sizeof(Position));
        for (size_t i = 0; i < bench_tiny_entities(k); i++) {
            Position value = bench_position(k + i);
            ecs_set_id(world, ecs_new(world), tiny_types[k], sizeof value, &value);
        }
        add_system((ecs_system_desc_t){.query.terms = {{.id = tiny_types[k]}},
                                       .callback = nudge_table,
                                       .multi_threaded = true});
    }
}

static uint64_t checksum_tiny(void)
{
    uint64_t sum = 0;
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++)
        sum += hash_all(tiny_types[k], sizeof(Position));
    return sum;
}

BENCH_HOT static void tick_table(ecs_iter_t *it)
{
    Data *data = ecs_field(it, Data, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_tick(&data[i]);
}

BENCH_HOT static void steer_table(ecs_iter_t *it)
{
    const Position *restrict pos = ecs_field(it, Position, 0);
    Velocity *restrict vel = ecs_field(it, Velocity, 1);
    const Data *restrict data = ecs_field(it, Data, 2);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_steer(&pos[i], &vel[i], &data[i]);
}

BENCH_HOT static void heal_table(ecs_iter_t *it)
{
    Health *health = ecs_field(it, Health, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_heal(&health[i]);
}

BENCH_HOT static void hurt_table(ecs_iter_t *it)
{
    Health *restrict health = ecs_field(it, Health, 0);
    const Damage *restrict damage = ecs_field(it, Damage, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_hurt(&health[i], &damage[i]);
}

BENCH_HOT static void dress_table(ecs_iter_t *it)
{
    Sprite *restrict sprite = ecs_field(it, Sprite, 0);
    const Health *restrict health = ecs_field(it, Health, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_dress(&sprite[i], &health[i]);
}

BENCH_HOT static void draw_table(ecs_iter_t *it)
{
    const Position *pos = ecs_field(it, Position, 0);
    const Sprite *sprite = ecs_field(it, Sprite, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_draw(&pos[i], &sprite[i]);
}

static void add_mixed_system(ecs_iter_action_t callback, const char *terms, bool split)
{
    add_system(
        (ecs_system_desc_t){.query.expr = terms, .callback = callback, .multi_threaded = split});
}

static void set_up_mixed(void)
{
    set_up_pipeline();
    for (size_t i = 0; i < bench.size; i++) {
        ecs_entity_t entity = spawn(i);
        SET(entity, Data, bench_data(i));
        if (bench_is_fighter(i)) {
            SET(entity, Health, bench_health(i));
            SET(entity, Damage, bench_damage(i));
            SET(entity, Sprite, bench_sprite(i));
        }
    }
    add_mixed_system(move_table, "Position, [in] Velocity", true);
    add_mixed_system(tick_table, "Data", true);
    add_mixed_system(steer_table, "[in] Position, Velocity, [in] Data", true);
    add_mixed_system(heal_table, "Health", true);
    add_mixed_system(hurt_table, "Health, [in] Damage", true);
    add_mixed_system(dress_table, "Sprite, [in] Health", true);
    add_mixed_system(draw_table, "[in] Position, [in] Sprite", false);
}

static const bench_case cases[] = {
    {"iterate-10k", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-1m", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-ids", set_up_ids, checksum, {{BENCH_TIMED, move_and_fold}}},
    {"iterate-churn", set_up_order, checksum, {{BENCH_TIMED, churn}, {BENCH_TIMED, move}}},
    {"shuffled", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
    {"shuffled-grouped", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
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
    {"tiny-systems", set_up_tiny, checksum_tiny, {{BENCH_TIMED, progress}}},
    {"mixed", set_up_mixed, checksum_mixed, {{BENCH_TIMED, progress}}},
};

int main(int argc, char **argv)
{
    const bench_driver driver = {cases, BENCH_COUNT(cases), NULL};
    return bench_main(argc, argv, &driver, 1);
}
