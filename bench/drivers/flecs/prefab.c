/* flecs's row that instantiates a prefab. The parts use the Parent storage, for which flecs keeps a
 * tree spawner; with ChildOf, each copy would make two tables. */
#include "bench/drivers/flecs/shared.h"

static ecs_entity_t tank;

BENCH_HOT static void instantiate(void)
{
    for (size_t i = 0; i < bench.size; i++) {
        entities[i] = ecs_new_w_pair(world, EcsIsA, tank);
        *ecs_get_mut(world, entities[i], Position) = bench_position(i);
    }
}

static void delete_tanks(void)
{
    for (size_t i = 0; i < bench.size; i++)
        ecs_delete(world, entities[i]);
}

static ecs_entity_t add_part(ecs_entity_t parent, const char *name, size_t number)
{
    ecs_entity_t part = ecs_new_w_parent(world, parent, name);
    ecs_add_id(world, part, EcsPrefab);
    SET(part, Position, bench_position(number));
    return part;
}

static void set_up_tanks(void)
{
    set_up_empty();
    tank = ecs_entity(world, {.name = "tank", .add = ecs_ids(EcsPrefab)});
    SET(tank, Position, bench_position(0));
    SET(tank, Velocity, bench_velocity(0));
    SET(tank, Health, bench_health(0));
    ecs_entity_t turret = add_part(tank, "turret", 1);
    SET(turret, Health, bench_health(1));
    ecs_entity_t gun = add_part(turret, "gun", 2);
    SET(gun, Damage, bench_damage(2));
    instantiate();
}

/* Through a query, which leaves the prefab out. */
static uint64_t hash_live(ecs_entity_t type, size_t size)
{
    uint64_t sum = 0;
    ecs_query_t *query = ecs_query(world, {.terms = {{.id = type, .src.id = EcsSelf}}});
    for (ecs_iter_t it = ecs_query_iter(world, query); ecs_query_next(&it);)
        sum += bench_hash_column(ecs_field_w_size(&it, size, 0), (size_t)it.count, size);
    ecs_query_fini(query);
    return sum;
}

static uint64_t checksum_tanks(void)
{
    return hash_live(ecs_id(Position), sizeof(Position)) +
           hash_live(ecs_id(Health), sizeof(Health)) + hash_live(ecs_id(Damage), sizeof(Damage));
}

static const bench_case cases[] = {
    {"prefab",
     set_up_tanks,
     checksum_tanks,
     {{BENCH_UNTIMED, delete_tanks}, {BENCH_TIMED, instantiate}}},
};

const bench_driver prefab_rows = {cases, BENCH_COUNT(cases), NULL};
