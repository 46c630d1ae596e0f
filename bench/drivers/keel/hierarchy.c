/* Keel's row that propagates transforms from parents to children. */
#include "bench/scenes/hierarchy.h"

#include "bench/drivers/keel/shared.h"

KEEL_COMPONENT(Local, at);
KEEL_COMPONENT(Global, at);
KEEL_VIEW(Nodes, KEEL_READ(Local, local), KEEL_WRITE(Global, global),
          KEEL_OPTIONAL(KEEL_PARENT(Global, parent)));

BENCH_HOT static void propagate(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Nodes, n)
        for (size_t i = 0; i < n.count; i++)
            if (n.parent[i])
                bench_compose(&n.global[i], n.parent[i], &n.local[i]);
            else
                n.global[i] = n.local[i];
}

static void attach(size_t child, size_t parent)
{
    must(keel_entity_attach(world, entities[child], entities[parent]));
}

static void set_up_forest(void)
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = KEEL_SPAWN(world, VALUE(Local, bench_local(i)), KEEL_VALUE(Global));
    bench_attach_all(bench.size, attach);
    KEEL_SYSTEM(frame, propagate, .split = KEEL_VIEW_OF(Nodes), .by_depth = true);
}

static uint64_t checksum_forest(void)
{
    return hash_all(KEEL_TYPE(Global));
}

static const bench_case cases[] = {
    {"hierarchy", set_up_forest, checksum_forest, {{BENCH_TIMED, run_frame}}},
};

const bench_driver hierarchy_rows = {cases, BENCH_COUNT(cases), NULL};
