/* The task graphs that every scheduler runs: their shape, their work and their checksum. */
#ifndef KEEL_BENCH_GRAPH_H
#define KEEL_BENCH_GRAPH_H

#include "bench/scenes/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BENCH_MOST_PARENTS = 3
};

typedef struct bench_task {
    size_t parent_count;
    size_t parents[BENCH_MOST_PARENTS]; /* distinct earlier tasks */
} bench_task;

/* Builds the scene's `size` tasks: for chain-1us each follows the last, and otherwise they form
 * layers of ten, each task after one to three of the layer before. */
const bench_task *bench_graph_create(const bench_scene *scene);

void bench_graph_run_task(size_t task);

/* While this is on, a task also folds in its parents' results, so that a broken order changes the
 * checksum. It is off in timed passes, where an empty task touches no memory. */
void bench_graph_check_order(bool on);

uint64_t bench_graph_checksum(void);

#ifdef __cplusplus
}
#endif

#endif
