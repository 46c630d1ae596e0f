/* The size of every row, and the data that drivers build their scenes from. */
#include "bench/scenes/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MILLION = 1000000,
    FEW_PASSES = 8,
    LIVED_IN_FRAMES = 200,
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

/* Too many arguments for the processor to learn their branches. */
#define FUNCTION_ROW(name)                                      \
    {                                                           \
        "math-" name, 20000, 5, 1, BENCH_PER_ITEM, .threads = 1 \
    }
#define FUNCTION_ROWS(name) FUNCTION_ROW(name), FUNCTION_ROW(name "f")

/* Passes are chosen so that a sample takes the faster contenders a few milliseconds. A lived-in
 * sample is longer, to have a median frame. With its warm-up it has an odd number of frames, so
 * that upkeep on every 16th frame, say, cannot always fall in the warm-up. */
const bench_scene bench_scenes[] = {
    /* name, size, passes, warm-up, measure */
    {"lived-in-still", 100000, 40, 5, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES},
    {"lived-in", 100000, 40, 5, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1},
    {"lived-in-hot", 100000, 30, 3, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 10},
    {"lived-in-small", 5000, 200, 21, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1},
    {"inspector-idle", 5000, 200, 21, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1},
    {"lived-in-many", 100000, 30, 3, BENCH_PER_FRAME, .threads = 1, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1, .marked = true},
    {"lived-in-1m", MILLION, 20, 1, BENCH_PER_FRAME, .threads = 2, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1},
    {"pipeline", MILLION, 20, 1, BENCH_PER_FRAME, .threads = 2, .settling = LIVED_IN_FRAMES,
     .changes_per_mille = 1, .confined = true},
    {"create-queued", 100000, 2, 1, BENCH_PER_ITEM, .threads = 2, .settling = LIVED_IN_FRAMES},
    {"iterate-10k", 10000, 300, 20, BENCH_PER_ITEM, .threads = 1},
    {"iterate-split", 10000, 300, 20, BENCH_PER_ITEM, .threads = 1},
    {"iterate-1m", MILLION, 4, 2, BENCH_PER_ITEM, .threads = 1},
    {"iterate-ids", 10000, 300, 20, BENCH_PER_ITEM, .threads = 1},
    {"iterate-churn", MILLION, 3, 1, BENCH_PER_ITEM, .threads = 1},
    {"shuffled", MILLION, 4, 2, BENCH_PER_MATCH, .threads = 1, .settling = FEW_PASSES},
    {"shuffled-grouped", MILLION, 8, 4, BENCH_PER_MATCH, .threads = 1, .settling = FEW_PASSES,
     .grouped = true},
    {"create", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"create-bulk", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"destroy", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"destroy-wide", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"add-remove", 100000, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"add-remove-typed", 100000, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"add-remove-bulk", 100000, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"add-remove-grouped", 100000, 2, 1, BENCH_PER_ITEM, .threads = 1, .grouped = true},
    {"add-remove-queued", 100000, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"get", MILLION, 1, 1, BENCH_PER_ITEM, .threads = 1},
    {"changed", MILLION, 30, 5, BENCH_PER_PASS, .threads = 1},
    {"change-handler", 10000, 4, 1, BENCH_PER_ITEM, .threads = 1},
    {"inbox-add", MILLION, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"inbox-list", MILLION, 2, 1, BENCH_PER_ITEM, .threads = 1},
    {"hierarchy", 100000, 6, 2, BENCH_PER_ITEM, .threads = 1, .settling = 3 * FEW_PASSES},
    {"prefab", 100000, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"links-walk", 200000, 6, 2, BENCH_PER_ITEM, .threads = 1, .settling = FEW_PASSES},
    {"links-reverse", 25000, 10, 2, BENCH_PER_ITEM, .threads = 1},
    {"links-memory", 1600000, 0, 0, BENCH_MEMORY, .threads = 1},
    {"memory", MILLION, 0, 0, BENCH_MEMORY, .threads = 1},
    FUNCTION_ROWS("exp"),
    FUNCTION_ROWS("expm1"),
    FUNCTION_ROWS("log"),
    FUNCTION_ROWS("log1p"),
    FUNCTION_ROWS("pow"),
    FUNCTION_ROWS("sin"),
    FUNCTION_ROWS("cos"),
    FUNCTION_ROWS("atan2"),
    FUNCTION_ROWS("log_gamma"),
    {"tiny-systems", BENCH_TINY_SYSTEMS, 500, 100, BENCH_PER_PASS, .threads = 2},
    {"graph-0us", 100, 1000, 200, BENCH_PER_PASS, .threads = 2},
    {"graph-1us", 100, 100, 30, BENCH_PER_PASS, .threads = 2, .task_us = 1},
    {"graph-10us", 100, 15, 5, BENCH_PER_PASS, .threads = 2, .task_us = 10},
    {"chain-1us", 100, 60, 20, BENCH_PER_PASS, .threads = 2, .task_us = 1},
    {"disjoint", 800, 15, 5, BENCH_PER_PASS, .threads = 2, .task_us = 1, .settling = FEW_PASSES},
    {"heavy-few", 400, 4, 1, BENCH_PER_PASS, .threads = 2, .task_us = 10, .settling = FEW_PASSES},
    {"mixed", MILLION, 2, 1, BENCH_PER_PASS, .threads = 2, .settling = FEW_PASSES},
    {"rollback", 100000, 8, 2, BENCH_PER_ITEM, .threads = 1},
    {"save", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"load", MILLION, 1, 0, BENCH_PER_ITEM, .threads = 1},
    {"grouping-cost", 100000, 4, 1, BENCH_PER_PASS, .threads = 1},
    {"plan", 600, 1, 0, BENCH_PER_PASS, .threads = 2},
    {"per-system", 600, 200, 50, BENCH_PER_ITEM, .threads = 2},
    {"idle", 100, 20, 0, BENCH_IDLE, .threads = 2, .task_us = 10},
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
