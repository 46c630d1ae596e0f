/* flecs's driver: its entry point, and the worlds that several rows start from. */
#include "bench/drivers/flecs/shared.h"

ECS_COMPONENT_DECLARE(Position);
ECS_COMPONENT_DECLARE(Velocity);
ECS_COMPONENT_DECLARE(Data);
ECS_COMPONENT_DECLARE(Health);
ECS_COMPONENT_DECLARE(Damage);
ECS_COMPONENT_DECLARE(Sprite);

ecs_world_t *world;
ecs_table_t *pair_table;
ecs_query_t *moving;
ecs_entity_t *entities;
uint64_t total;

void define_types(void)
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

ecs_entity_t define_type(ecs_size_t size)
{
    return ecs_component(world, {.type = {.size = size, .alignment = sizeof(uint32_t)}});
}

void set_up_empty(void)
{
    world = ecs_mini();
    define_types();
    entities = bench_allocate(bench.size, sizeof *entities);
    moving = ecs_query(
        world, {.terms = {{.id = ecs_id(Position)}, {.id = ecs_id(Velocity), .inout = EcsIn}},
                .cache_kind = EcsQueryCacheAuto});
}

BENCH_HOT void create(void)
{
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = spawn(i);
}

void set_up_pairs(void)
{
    set_up_empty();
    create();
}

void set_up_pipeline(void)
{
    world = ecs_init();
    define_types();
    if (bench.threads > 1)
        ecs_set_threads(world, (int32_t)bench.threads);
}

ecs_entity_t add_system(ecs_system_desc_t desc)
{
    desc.entity = ecs_entity(world, {.add = ecs_ids(ecs_dependson(EcsOnUpdate))});
    if (!ecs_system_init(world, &desc))
        bench_fail("flecs refused a system");
    return desc.entity;
}

ecs_entity_t add_system_by_terms(ecs_iter_action_t callback, const char *terms, bool split)
{
    return add_system(
        (ecs_system_desc_t){.query.expr = terms, .callback = callback, .multi_threaded = split});
}

void progress(void)
{
    ecs_progress(world, BENCH_DT);
}

BENCH_HOT void move_table(ecs_iter_t *it)
{
    Position *restrict pos = ecs_field(it, Position, 0);
    const Velocity *restrict vel = ecs_field(it, Velocity, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_move(&pos[i], &vel[i]);
}

uint64_t hash_all(ecs_entity_t type, size_t size)
{
    uint64_t sum = 0;
    ecs_iter_t it = ecs_each_id(world, type);
    while (ecs_each_next(&it))
        sum += bench_hash_column(ecs_field_w_size(&it, size, 0), (size_t)it.count, size);
    return sum;
}

uint64_t checksum(void)
{
    return world ? total + HASH_ALL(Position) + HASH_ALL(Velocity) : 0;
}

int main(int argc, char **argv)
{
    const bench_driver parts[] = {entity_rows, join_rows, frame_rows,   hierarchy_rows,
                                  prefab_rows, link_rows, lived_in_rows};
    return bench_main(argc, argv, parts, BENCH_COUNT(parts));
}
