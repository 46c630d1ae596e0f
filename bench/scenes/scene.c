/* The size of every row, and the data that drivers build their scenes from. */
#include "bench/scenes/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MILLION = 1000000,
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

/* Passes are chosen so that a sample takes the faster contenders a few milliseconds. */
const bench_scene bench_scenes[] = {
    /* name, size, passes, warm-up, measure, threads, task_us, grouped */
    {"iterate-10k", 10000, 300, 20, BENCH_PER_ITEM, 1, 0, false},
    {"iterate-1m", MILLION, 4, 2, BENCH_PER_ITEM, 1, 0, false},
    {"iterate-ids", 10000, 300, 20, BENCH_PER_ITEM, 1, 0, false},
    {"iterate-churn", MILLION, 3, 1, BENCH_PER_ITEM, 1, 0, false},
    {"shuffled", MILLION, 1, 1, BENCH_PER_MATCH, 1, 0, false},
    {"shuffled-grouped", MILLION, 8, 4, BENCH_PER_MATCH, 1, 0, true},
    {"create", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"create-bulk", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"destroy", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"destroy-wide", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"add-remove", 100000, 2, 1, BENCH_PER_ITEM, 1, 0, false},
    {"add-remove-grouped", 100000, 2, 1, BENCH_PER_ITEM, 1, 0, true},
    {"add-remove-queued", 100000, 2, 1, BENCH_PER_ITEM, 1, 0, false},
    {"get", MILLION, 1, 1, BENCH_PER_ITEM, 1, 0, false},
    {"changed", MILLION, 30, 5, BENCH_PER_PASS, 1, 0, false},
    {"memory", MILLION, 0, 0, BENCH_MEMORY, 1, 0, false},
    {"tiny-systems", BENCH_TINY_SYSTEMS, 500, 100, BENCH_PER_PASS, 2, 0, false},
    {"graph-0us", 100, 1000, 200, BENCH_PER_PASS, 2, 0, false},
    {"graph-1us", 100, 100, 30, BENCH_PER_PASS, 2, 1, false},
    {"graph-10us", 100, 15, 5, BENCH_PER_PASS, 2, 10, false},
    {"chain-1us", 100, 60, 20, BENCH_PER_PASS, 2, 1, false},
    {"mixed", MILLION, 2, 1, BENCH_PER_PASS, 2, 0, true},
    {"rollback", 100000, 8, 2, BENCH_PER_ITEM, 1, 0, false},
    {"save", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"load", MILLION, 1, 0, BENCH_PER_ITEM, 1, 0, false},
    {"grouping-cost", 100000, 4, 1, BENCH_PER_PASS, 1, 0, true},
    {"plan", 600, 1, 0, BENCH_PER_PASS, 2, 0, false},
    {"per-system", 600, 200, 50, BENCH_PER_ITEM, 2, 0, false},
    {"idle", 100, 20, 0, BENCH_IDLE, 2, 10, false},
};
const size_t bench_scene_count = sizeof bench_scenes / sizeof *bench_scenes;

uint32_t bench_screen[BENCH_SCREEN_WIDTH * BENCH_SCREEN_HEIGHT];

void bench_fail(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    _Exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size)
{
    size_t align = count * size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    size_t bytes = (count * size / align + 1) * align;
    void *block = aligned_alloc(align, bytes);
    if (!block)
        bench_fail("out of memory");
#ifdef MADV_HUGEPAGE
    if (align == HUGE_PAGE)
        (void)madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return memset(block, 0, bytes);
}

const uint32_t *bench_shuffled(size_t count)
{
    uint32_t *order = bench_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = bench_mix(i) % (i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    return order;
}

Position *bench_positions(size_t count)
{
    Position *values = bench_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = bench_position(i);
    return values;
}

Velocity *bench_velocities(size_t count)
{
    Velocity *values = bench_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = bench_velocity(i);
    return values;
}
