/* The limits that take seconds to reach, or that use up the whole process. For ./dev soak. */
#include "tests/support/test.h"

#include <keel/keel.h>
#include <stdio.h>

KEEL_SIGNAL(Ping);
KEEL_SIGNAL(Pong);

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static void add_systems(keel_workload *workload, size_t count, const keel_system_desc *desc)
{
    static size_t added;
    while (count--) {
        char name[32];
        snprintf(name, sizeof name, "system %zu", added++);
        keel_system_add(workload, name, idle, desc);
    }
}

TEST(a_plan_has_its_most_steps_and_no_more)
{
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1));
    keel_workload *relay = keel_workload_create(world, "relay");
    /* Each reads the two events that the one before emits, which takes two deliveries. */
    add_systems(relay, KEEL_MAX_STEPS / 3 - 10,
                KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_READS(Ping), KEEL_EMITS(Ping),
                                                              KEEL_READS(Pong), KEEL_EMITS(Pong))));
    size_t steps = keel_plan_step_count(keel_workload_plan(relay));
    REQUIRE(steps && steps < KEEL_MAX_STEPS);
    add_systems(relay, KEEL_MAX_STEPS - steps, NULL);
    CHECK_EQUAL(keel_plan_step_count(keel_workload_plan(relay)), KEEL_MAX_STEPS);
    CHECK_OK(keel_workload_run(relay));
    add_systems(relay, 1, NULL);
    CHECK_FAILS(keel_workload_run(relay), KEEL_ERROR_LIMIT, "more than 65536 steps");
    keel_world_destroy(world);
}

TEST(a_plan_with_too_many_edges_is_refused_and_a_barrier_mends_it)
{
    const size_t side = 4097; /* Its square is just past the limit. */
    for (int mended = 0; mended < 2; mended++) {
        keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1));
        keel_workload *halves = keel_workload_create(world, "halves");
        add_systems(halves, side, KEEL_DESC(keel_system_desc, .labels = KEEL_LABELS("early")));
        if (mended)
            keel_workload_add_barrier(halves);
        add_systems(halves, side, KEEL_DESC(keel_system_desc, .after = KEEL_LABELS("early")));
        CHECK_FAILS(keel_workload_run(halves), mended ? KEEL_OK : KEEL_ERROR_LIMIT,
                    mended ? "" : "put a barrier");
        keel_world_destroy(world);
    }
}

TEST(the_last_view_works_and_the_next_is_refused)
{
    static const keel_type *tags[2][1024];
    for (size_t i = 0; i < 2048; i++) {
        char name[32];
        snprintf(name, sizeof name, "Tag%zu", i);
        tags[i / 1024][i % 1024] = keel_type_register(&(keel_type){.name = name});
    }
    const keel_view *last = NULL;
    size_t count = 0;
    for (; count < 1024 * 1024; count++) {
        keel_term terms[] = {{.kind = KEEL_TERM_WITH, .type = tags[0][count / 1024]},
                             {.kind = KEEL_TERM_WITH, .type = tags[1][count % 1024]}};
        const keel_view *view =
            keel_view_register(&(keel_view){.name = "Pair", .terms = terms, .term_count = 2});
        if (!view)
            break;
        last = view;
    }
    REQUIRE(last && count == KEEL_MAX_VIEWS);
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_LIMIT);
    keel_world *world = keel_world_create(NULL);
    const keel_value values[] = {{last->terms[0].type, NULL}, {last->terms[1].type, NULL}};
    keel_entity_spawn(world, values, 2);
    CHECK_EQUAL(keel_view_count(world, last), 1);
    keel_world_destroy(world);
}
