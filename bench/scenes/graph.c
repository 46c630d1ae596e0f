/* The shape and the work of the task graphs. Every driver links this same object code. */
#include "bench/scenes/graph.h"

enum {
    LAYER = 10,
    /* A step is a chain of five cycles. A count, unlike a clock, is the same work for everyone. */
    STEPS_PER_US = 700
};

typedef struct result {
    _Alignas(64) uint64_t value;
} result;

static bench_task *tasks;
static result *results;
static size_t task_count;
static size_t steps;
static bool checking;

const bench_task *bench_graph_create(const bench_scene *scene)
{
    size_t width = strcmp(scene->name, "chain-1us") == 0 ? 1 : LAYER;
    task_count = scene->size;
    steps = (size_t)scene->task_us * STEPS_PER_US;
    tasks = bench_allocate(task_count, sizeof *tasks);
    results = bench_allocate(task_count, sizeof *results);
    for (size_t i = width; i < task_count; i++) {
        uint64_t draw = bench_mix(i);
        size_t layer_before = (i / width - 1) * width;
        size_t stride = 1 + (draw >> 16) % 4;
        tasks[i].parent_count = width == 1 ? 1 : 1 + draw % BENCH_MOST_PARENTS;
        for (size_t k = 0; k < tasks[i].parent_count; k++)
            tasks[i].parents[k] = layer_before + ((draw >> 32) + k * stride) % width;
    }
    return tasks;
}

void bench_graph_run_task(size_t task)
{
    if (steps == 0 && !checking)
        return;
    uint64_t before = results[task].value;
    uint64_t x = task + 1;
    if (checking)
        for (size_t k = 0; k < tasks[task].parent_count; k++)
            x = bench_mix(x ^ results[tasks[task].parents[k]].value);
    for (size_t i = 0; i < steps; i++)
        x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9U;
    results[task].value = before + x;
}

void bench_graph_check_order(bool on)
{
    checking = on;
}

uint64_t bench_graph_checksum(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < task_count; i++)
        sum += bench_mix(results[i].value);
    return sum;
}
