/* What the scheduler's tests share. */
#include "tests/plan/fixture.h"

#include <stdio.h>
#include <string.h>

scene scene_from(const keel_world_desc *desc)
{
    keel_world *world = keel_world_create(desc);
    REQUIRE(world);
    keel_workload *frame = keel_workload_create(world, "frame");
    REQUIRE(frame);
    return (scene){world, frame};
}

scene scene_of(unsigned threads)
{
    return scene_from(KEEL_DESC(keel_world_desc, .threads = threads, .force_sharing = true));
}

void scene_end(scene stage)
{
    CHECK_OK(keel_world_destroy(stage.world));
}

void on_each_scene(void (*check)(scene stage))
{
    static const unsigned counts[] = {1, 2, 3, 8};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        scene stage = scene_of(counts[i]);
        check(stage);
        scene_end(stage);
    }
}

void spawn_apples(keel_world *world, size_t count, Apples value)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE(KEEL_SPAWN(world, KEEL_VALUE(Apples, value)).bits);
}

const keel_type *numbered_type(size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "Type%zu", number);
    const keel_type *type =
        keel_type_register(&(keel_type){.name = name, .size = 8, .scalar = KEEL_SCALAR_U64});
    REQUIRE(type);
    return type;
}

void idle(keel_ctx *ctx)
{
    (void)ctx;
}

void give_up(keel_ctx *ctx)
{
    keel_ctx_fail(ctx, "gave up");
}

void count_run(keel_ctx *ctx)
{
    count_cleanup(keel_ctx_user(ctx));
}

void count_cleanup(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

keel_status add_numbered(keel_workload *workload, size_t number, keel_system_fn run,
                         const keel_system_desc *desc)
{
    char name[32];
    snprintf(name, sizeof name, "s%zu", number);
    return keel_system_add(workload, name, run, desc);
}

keel_outcome outcome_of(keel_workload *workload, const char *name)
{
    keel_system_result result = {0};
    CHECK_OK(keel_system_get_result(workload, name, &result));
    return result.outcome;
}

keel_counters counters_of(keel_workload *workload, const char *name)
{
    keel_counters counters = {0};
    CHECK_OK(keel_system_get_counters(workload, name, NULL, &counters));
    return counters;
}

/* ---- Plans as text ---- */

static char text[2048];

static keel_status append_bytes(void *user, const void *bytes, size_t size)
{
    (void)user;
    size_t used = strlen(text);
    snprintf(text + used, sizeof text - used, "%.*s", (int)size, (const char *)bytes);
    return KEEL_OK;
}

static void append(const char *part)
{
    append_bytes(NULL, part, strlen(part));
}

static const keel_plan *begin_text(keel_workload *workload)
{
    text[0] = '\0';
    const keel_plan *plan = keel_workload_plan(workload);
    if (!plan)
        append(keel_error_message());
    return plan;
}

static void append_step(const keel_plan *plan, size_t index, const char *separator)
{
    keel_step step;
    REQUIRE(keel_plan_get_step(plan, index, &step) == KEEL_OK);
    append(text[0] ? separator : "");
    append(step.kind == KEEL_STEP_DELIVERY ? "+" : "");
    append(step.kind == KEEL_STEP_CONDITION ? "?" : "");
    append(step.name);
}

const char *steps_of(keel_workload *workload)
{
    const keel_plan *plan = begin_text(workload);
    for (size_t i = 0; i < keel_plan_step_count(plan); i++)
        append_step(plan, i, " ");
    return text;
}

const char *edges_of(keel_workload *workload)
{
    const keel_plan *plan = begin_text(workload);
    for (size_t i = 0; i < keel_plan_edge_count(plan); i++) {
        keel_edge edge;
        REQUIRE(keel_plan_get_edge(plan, i, &edge) == KEEL_OK);
        if (edge.to + 1 == keel_plan_step_count(plan))
            break;
        append_step(plan, edge.from, " ");
        append_step(plan, edge.to, ">");
    }
    return text;
}

const char *why_apart(keel_workload *workload, const char *name, const char *other)
{
    const keel_plan *plan = begin_text(workload);
    size_t steps[2];
    keel_edge edges[8];
    size_t count;
    REQUIRE(keel_plan_find_system(plan, name, &steps[0]) == KEEL_OK);
    REQUIRE(keel_plan_find_system(plan, other, &steps[1]) == KEEL_OK);
    REQUIRE(keel_plan_explain(plan, steps[0], steps[1], edges, 8, &count) == KEEL_OK && count <= 8);
    for (size_t i = 0; i < count; i++) {
        append(i ? "; " : "");
        CHECK_OK(keel_plan_describe_edge(plan, &edges[i], append_bytes, NULL));
    }
    return text;
}
