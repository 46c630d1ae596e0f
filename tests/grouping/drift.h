/* Storages whose orders have drifted apart, and systems that join and churn them. */
#ifndef KEEL_TESTS_GROUPING_DRIFT_H
#define KEEL_TESTS_GROUPING_DRIFT_H

#include "tests/world/fixture.h"

enum {
    DRIFT_ROWS = 1000
};

KEEL_VIEW(Tarts, KEEL_READ(Apple, apple), KEEL_READ(Cherry, cherry));
KEEL_VIEW(Triples, KEEL_NESTED(Pairs, pair), KEEL_READ(Cherry, cherry));

/* A system's `user`: what it does in each run. */
typedef struct drift_load {
    const keel_view *view;
    size_t passes;
    const keel_type *type;
    size_t toggles;
    uint64_t seed;
} drift_load;

/* Spawns entities, then gives each of them Apple, Berry, Cherry and Date, each type in an order of
 * its own. The values are the entity's number. */
static inline keel_workload *drift_fill(keel_world *world)
{
    const keel_type *const *types = KEEL_TYPES(Apple, Berry, Cherry, Date);
    static const size_t strides[] = {1, 387, 611, 173}; /* Each is coprime to DRIFT_ROWS. */
    keel_entity entities[DRIFT_ROWS];
    REQUIRE(keel_entity_spawn_many(world, DRIFT_ROWS, NULL, 0, entities) == KEEL_OK);
    for (size_t t = 0; t < COUNT_OF(strides); t++)
        for (size_t i = 0; i < DRIFT_ROWS; i++) {
            int32_t number = (int32_t)(i * strides[t] % DRIFT_ROWS);
            keel_component_set(world, entities[number], (keel_value){types[t], &number});
        }
    CHECK_OK(keel_ctx_status(world));
    return keel_workload_create(world, "frame");
}

static inline void drift_join(keel_ctx *ctx)
{
    const drift_load *load = keel_ctx_user(ctx);
    for (size_t pass = 0; pass < load->passes; pass++)
        for (keel_loop *loop = keel_loop_begin(ctx, load->view); keel_loop_next(loop).count;)
            continue;
}

/* Removes the type from entities at random, and gives it back. */
static inline void drift_churn(keel_ctx *ctx)
{
    drift_load *load = keel_ctx_user(ctx);
    for (size_t i = 0; i < load->toggles; i++) {
        keel_column column = keel_storage_column(ctx, load->type);
        keel_entity entity = column.entities[test_random(&load->seed) % column.count];
        int32_t value;
        keel_component_remove(ctx, entity, load->type, &value);
        keel_component_set(ctx, entity, (keel_value){load->type, &value});
    }
}

static inline void drift_add_join(keel_workload *frame, const char *name, drift_load *load)
{
    CHECK_OK(keel_system_add(frame, name, drift_join,
                             KEEL_DESC(keel_system_desc, .user = load, .view = load->view)));
}

static inline void drift_add_churn(keel_workload *frame, drift_load *load)
{
    const keel_use uses[] = {{.kind = KEEL_USE_EDIT, .type = load->type}, {0}};
    CHECK_OK(KEEL_SYSTEM(frame, drift_churn, .user = load, .uses = uses));
}

static inline void drift_run(keel_workload *frame, int runs)
{
    for (int run = 0; run < runs; run++)
        REQUIRE(keel_workload_run(frame) == KEEL_OK);
}

static inline keel_order_reason drift_reason(keel_world *world, const keel_type *type)
{
    const keel_arrangement *arrangement = keel_world_get_arrangement(world);
    REQUIRE(arrangement);
    size_t at = 0;
    while (at < arrangement->type_count && arrangement->types[at].type->id != type->id)
        at++;
    REQUIRE(at < arrangement->type_count);
    return arrangement->types[at].reason;
}

static inline size_t drift_chunks(keel_world *world, const keel_view *view)
{
    size_t chunks = 0;
    keel_loop *loop = keel_loop_begin(world, view);
    for (size_t count; (count = keel_loop_next(loop).count) != 0;)
        chunks += count;
    return chunks;
}

static inline bool drift_has_group(keel_world *world, const keel_group_desc *group)
{
    size_t count;
    return keel_group_count(world, group, &count) == KEEL_OK;
}

#endif
