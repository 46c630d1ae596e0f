/* flecs's row that propagates transforms. Its manual gives deep trees of small families the Parent
 * storage and a query grouped by depth. Each child also keeps a ref to its parent's value, which is
 * faster here than a get, and far faster than ChildOf with cascade. */
#include "bench/scenes/hierarchy.h"

#include "bench/drivers/flecs/shared.h"

typedef ecs_ref_t Above;

static ECS_COMPONENT_DECLARE(Above);
static ECS_COMPONENT_DECLARE(Local);
static ECS_COMPONENT_DECLARE(Global);
static ecs_query_t *roots, *children;

BENCH_HOT static void copy_table(ecs_iter_t *it)
{
    const Local *restrict local = ecs_field(it, Local, 0);
    Global *restrict global = ecs_field(it, Global, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        global[i] = local[i];
}

BENCH_HOT static void compose_table(ecs_iter_t *it)
{
    const Local *local = ecs_field(it, Local, 0);
    Global *global = ecs_field(it, Global, 1);
    Above *above = ecs_field(it, Above, 2);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_compose(&global[i], ecs_ref_get(world, &above[i], Global), &local[i]);
}

static void propagate(void)
{
    for (ecs_iter_t it = ecs_query_iter(world, roots); ecs_query_next(&it);)
        copy_table(&it);
    for (ecs_iter_t it = ecs_query_iter(world, children); ecs_query_next(&it);)
        compose_table(&it);
}

static void attach(size_t child, size_t parent)
{
    ecs_set(world, entities[child], EcsParent, {entities[parent]});
    SET(entities[child], Above, ecs_ref_init(world, entities[parent], Global));
}

static void set_up_forest(void)
{
    set_up_empty();
    ECS_COMPONENT_DEFINE(world, Above);
    ECS_COMPONENT_DEFINE(world, Local);
    ECS_COMPONENT_DEFINE(world, Global);
    for (size_t i = 0; i < bench.size; i++) {
        entities[i] = ecs_new(world);
        SET(entities[i], Local, bench_local(i));
        ecs_set(world, entities[i], Global, {{0}});
    }
    bench_attach_all(bench.size, attach);
    const ecs_term_t local = {.id = ecs_id(Local), .inout = EcsIn};
    const ecs_term_t global = {.id = ecs_id(Global), .inout = EcsOut};
    roots = ecs_query(world, {.terms = {local, global, {.id = ecs_id(EcsParent), .oper = EcsNot}},
                              .cache_kind = EcsQueryCacheAuto});
    children = ecs_query(world, {.terms = {local, global, {.id = ecs_id(Above)}},
                                 .group_by = EcsParentDepth,
                                 .flags = EcsQueryGroupByOrdered,
                                 .cache_kind = EcsQueryCacheAuto});
}

static uint64_t checksum_forest(void)
{
    return HASH_ALL(Global);
}

static const bench_case cases[] = {
    {"hierarchy", set_up_forest, checksum_forest, {{BENCH_TIMED, propagate}}},
};

const bench_driver hierarchy_rows = {cases, BENCH_COUNT(cases), NULL};
