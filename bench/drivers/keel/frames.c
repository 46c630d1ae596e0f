/* Keel's rows with many systems, which measure the scheduler. */
#include "bench/drivers/keel/shared.h"

#include <stdio.h>

enum {
    NAME_SIZE = 32
};

/* Task graphs. Each task writes a resource and reads its parents', and Keel finds the edges. */

typedef struct task {
    size_t number;
    char name[NAME_SIZE];
} task;

static const bench_task *graph;
static task *tasks;

BENCH_HOT static void run_task(keel_ctx *ctx)
{
    const task *own = keel_ctx_user(ctx);
    bench_graph_run_task(own->number);
}

static void set_up_tasks(void)
{
    graph = bench_graph_create(&bench);
    tasks = bench_allocate(bench.size, sizeof *tasks);
    for (size_t i = 0; i < bench.size; i++) {
        tasks[i].number = i;
        snprintf(tasks[i].name, NAME_SIZE, "task %zu", i);
    }
}

static void add_tasks(void)
{
    for (size_t i = 0; i < bench.size; i++) {
        keel_use uses[BENCH_MOST_PARENTS + 2] = {KEEL_WRITES_RESOURCE(tasks[i].name)};
        for (size_t k = 0; k < graph[i].parent_count; k++)
            uses[k + 1] = KEEL_READS_RESOURCE(tasks[graph[i].parents[k]].name);
        keel_system_add(frame, tasks[i].name, run_task,
                        KEEL_DESC(keel_system_desc, .user = &tasks[i], .uses = uses));
    }
}

static void set_up_graph(void)
{
    set_up_tasks();
    create_world();
    add_tasks();
}

static void add_tasks_and_plan(void)
{
    add_tasks();
    must(keel_workload_prepare(frame));
}

/* Tiny systems, each with a type of its own. As for the peers, one function serves them all. */

KEEL_VIEW(Tiny, KEEL_WRITE(Position, pos)); /* the shape of each one's chunk */

static keel_view tiny_views[BENCH_TINY_SYSTEMS];

BENCH_HOT static void nudge(keel_ctx *ctx)
{
    keel_loop *loop = keel_loop_begin(ctx, keel_ctx_user(ctx));
    for (keel_chunk_list batch = keel_loop_next(loop); batch.count; batch = keel_loop_next(loop)) {
        const Tiny *chunks = batch.chunks;
        for (size_t k = 0; k < batch.count; k++)
            for (size_t i = 0; i < chunks[k].count; i++)
                bench_nudge(&chunks[k].pos[i]);
    }
}

static void set_up_tiny(void)
{
    create_world();
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++) {
        const keel_type *type = numbered_type(k, sizeof(Position));
        for (size_t i = 0; i < bench_tiny_entities(k); i++)
            keel_entity_spawn(world, &(keel_value){type, (Position[]){bench_position(k + i)}}, 1);
        keel_term term = {.kind = KEEL_TERM_WRITE, .type = type};
        const keel_view *view = keel_view_register(
            KEEL_DESC(keel_view, .name = type->name, .terms = &term, .term_count = 1));
        if (!view)
            bench_fail(keel_error_message());
        tiny_views[k] = *view;
        keel_system_add(frame, type->name, nudge,
                        KEEL_DESC(keel_system_desc, .user = &tiny_views[k], .view = view));
    }
}

static uint64_t checksum_tiny(void)
{
    uint64_t sum = 0;
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++)
        sum += hash_all(tiny_views[k].terms[0].type);
    return sum;
}

/* The mixed frame. */

KEEL_VIEW(Ticking, KEEL_WRITE(Data, data));
KEEL_VIEW(Steering, KEEL_READ(Position, pos), KEEL_WRITE(Velocity, vel), KEEL_READ(Data, data));
KEEL_VIEW(Healing, KEEL_WRITE(Health, health));
KEEL_VIEW(Hurting, KEEL_WRITE(Health, health), KEEL_READ(Damage, damage));
KEEL_VIEW(Dressing, KEEL_WRITE(Sprite, sprite), KEEL_READ(Health, health));
KEEL_VIEW(Drawing, KEEL_READ(Position, pos), KEEL_READ(Sprite, sprite));

BENCH_HOT static void tick(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Ticking, m)
        for (size_t i = 0; i < m.count; i++)
            bench_tick(&m.data[i]);
}

BENCH_HOT static void steer(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Steering, m)
        for (size_t i = 0; i < m.count; i++)
            bench_steer(&m.pos[i], &m.vel[i], &m.data[i]);
}

BENCH_HOT static void heal(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Healing, m)
        for (size_t i = 0; i < m.count; i++)
            bench_heal(&m.health[i]);
}

BENCH_HOT static void hurt(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Hurting, m)
        for (size_t i = 0; i < m.count; i++)
            bench_hurt(&m.health[i], &m.damage[i]);
}

BENCH_HOT static void dress(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Dressing, m)
        for (size_t i = 0; i < m.count; i++)
            bench_dress(&m.sprite[i], &m.health[i]);
}

BENCH_HOT static void draw(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Drawing, m)
        for (size_t i = 0; i < m.count; i++)
            bench_draw(&m.pos[i], &m.sprite[i]);
}

static void set_up_mixed(void)
{
    create_world();
    for (size_t i = 0; i < bench.size; i++) {
        keel_value values[] = {
            VALUE(Position, bench_position(i)), VALUE(Velocity, bench_velocity(i)),
            VALUE(Data, bench_data(i)),         VALUE(Health, bench_health(i)),
            VALUE(Damage, bench_damage(i)),     VALUE(Sprite, bench_sprite(i))};
        keel_entity_spawn(world, values, bench_is_fighter(i) ? 6 : 3);
    }
    KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving));
    KEEL_SYSTEM(frame, tick, .split = KEEL_VIEW_OF(Ticking));
    KEEL_SYSTEM(frame, steer, .split = KEEL_VIEW_OF(Steering));
    KEEL_SYSTEM(frame, heal, .split = KEEL_VIEW_OF(Healing));
    KEEL_SYSTEM(frame, hurt, .split = KEEL_VIEW_OF(Hurting));
    KEEL_SYSTEM(frame, dress, .split = KEEL_VIEW_OF(Dressing));
    KEEL_SYSTEM(frame, draw, .view = KEEL_VIEW_OF(Drawing),
                .uses = KEEL_USES(KEEL_WRITES_RESOURCE("screen")));
}

static uint64_t checksum_mixed(void)
{
    return checksum() + hash_all(KEEL_TYPE(Data)) + hash_all(KEEL_TYPE(Health)) +
           hash_all(KEEL_TYPE(Damage)) + hash_all(KEEL_TYPE(Sprite)) +
           bench_hash(bench_screen, sizeof bench_screen);
}

static const bench_case cases[] = {
    {"graph-0us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"graph-1us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"graph-10us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"chain-1us", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"idle", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"per-system", set_up_graph, bench_graph_checksum, {{BENCH_TIMED, run_frame}}},
    {"plan",
     set_up_tasks,
     bench_graph_checksum,
     {{BENCH_UNTIMED, replace_world},
      {BENCH_TIMED, add_tasks_and_plan},
      {BENCH_UNTIMED, run_frame}}},
    {"tiny-systems", set_up_tiny, checksum_tiny, {{BENCH_TIMED, run_frame}}},
    {"mixed", set_up_mixed, checksum_mixed, {{BENCH_TIMED, run_frame}}},
};

const bench_driver frame_rows = {cases, BENCH_COUNT(cases), NULL};
