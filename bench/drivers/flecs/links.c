/* flecs's row that lists the sources of a pair. The relationship fragments, so the sources of one
 * target share a table, and ecs_each_pair() finds that with no query. */
#include "bench/scenes/links.h"

#include "bench/drivers/flecs/shared.h"

static ecs_entity_t targets;
static const uint32_t *order;

/* The targets come first among the entities. */
static void set_up_hunt(void)
{
    size_t sources = bench.size * BENCH_SOURCES_PER_TARGET;
    const uint32_t *hunters = bench_shuffled(sources);
    set_up_empty();
    targets = ecs_new_w_id(world, EcsExclusive);
    entities = bench_allocate(bench.size + sources, sizeof *entities);
    for (size_t i = 0; i < bench.size + sources; i++)
        entities[i] = ecs_new(world);
    for (size_t i = 0; i < sources; i++)
        ecs_add_pair(world, entities[bench.size + i], targets, entities[hunters[i] % bench.size]);
    order = bench_shuffled(bench.size);
}

BENCH_HOT static void list_hunters(void)
{
    uint64_t sum = 0, first = entities[0];
    for (size_t i = 0, count = bench.size; i < count; i++)
        for (ecs_iter_t it = ecs_each_pair(world, targets, entities[order[i]]); ecs_each_next(&it);)
            for (int32_t k = 0; k < it.count; k++)
                sum += (it.entities[k] - first) * i;
    total += sum;
}

static const bench_case cases[] = {
    {"links-reverse", set_up_hunt, checksum, {{BENCH_TIMED, list_hunters}}},
};

const bench_driver link_rows = {cases, BENCH_COUNT(cases), NULL};
