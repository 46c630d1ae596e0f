/* Keel's rows that walk links. Each link is set by a call of its own, in random order. */
#include "bench/scenes/links.h"

#include "bench/drivers/keel/shared.h"

KEEL_COMPONENT(Strength);
KEEL_LINK(0, Weight);
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Targets);
KEEL_VIEW(Weighed, KEEL_WRITE(Strength, strength));

static const uint32_t *order;

BENCH_HOT static void weigh(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Weighed, w)
        for (size_t i = 0; i < w.count; i++) {
            keel_links links = KEEL_TARGETS(ctx, w.entities[i], Weight);
            w.strength[i] = bench_sum_weights(KEEL_LINK_VALUES(links, Weight), links.count);
        }
}

static void link_pair(size_t source, size_t target, Weight weight)
{
    must(KEEL_SET_LINK(world, entities[source], entities[target], Weight, weight));
}

static void set_up_network(void)
{
    set_up_empty();
    must(keel_entity_spawn_many(world, bench.size, &KEEL_VALUE(Strength), 1, entities));
    bench_link_all(bench.size, link_pair);
    KEEL_SYSTEM(frame, weigh, .split = KEEL_VIEW_OF(Weighed),
                .uses = KEEL_USES(KEEL_READS(Weight)));
}

static uint64_t hash_strengths(void)
{
    return hash_all(KEEL_TYPE(Strength));
}

/* The row's size counts links, and its figure includes the entities, which have no component. */
static void set_up_bare_network(void)
{
    size_t count = bench.size / BENCH_MEAN_DEGREE;
    create_world();
    entities = bench_allocate(count, sizeof *entities);
    must(keel_entity_spawn_many(world, count, NULL, 0, entities));
    bench_link_all(count, link_pair);
}

static uint64_t hash_first_weights(void)
{
    return hash_all(KEEL_TYPE(Weight));
}

/* The targets come first among the entities. */
static void set_up_hunt(void)
{
    size_t sources = bench.size * BENCH_SOURCES_PER_TARGET;
    const uint32_t *hunters = bench_shuffled(sources);
    create_world();
    entities = bench_allocate(bench.size + sources, sizeof *entities);
    must(keel_entity_spawn_many(world, bench.size + sources, NULL, 0, entities));
    for (size_t i = 0; i < sources; i++)
        must(KEEL_SET_LINK(world, entities[bench.size + i], entities[hunters[i] % bench.size],
                           Targets));
    order = bench_shuffled(bench.size);
}

BENCH_HOT static void list_hunters(void)
{
    uint64_t sum = 0, first = entities[0].bits;
    for (size_t i = 0, count = bench.size; i < count; i++) {
        keel_links hunters = KEEL_SOURCES(world, entities[order[i]], Targets);
        for (size_t k = 0; k < hunters.count; k++)
            sum += (hunters.entities[k].bits - first) * i;
    }
    total += sum;
}

static const bench_case cases[] = {
    {"links-walk", set_up_network, hash_strengths, {{BENCH_TIMED, run_frame}}},
    {"links-reverse", set_up_hunt, checksum, {{BENCH_TIMED, list_hunters}}},
    {"links-memory", set_up_bare_network, hash_first_weights, {{BENCH_UNTIMED, NULL}}},
};

const bench_driver link_rows = {cases, BENCH_COUNT(cases), NULL};
