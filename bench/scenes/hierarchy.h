/* The hierarchy row: a random forest, whose nodes are placed by 3x4 matrices. */
#ifndef KEEL_BENCH_HIERARCHY_H
#define KEEL_BENCH_HIERARCHY_H

#include "bench/scenes/scene.h"

enum {
    BENCH_NODES_PER_ROOT = 100
};

/* An affine map: three rows of four, each with its translation last. */
typedef struct Matrix {
    float at[12];
} Matrix;

typedef Matrix Local;  /* Relative to the parent. */
typedef Matrix Global; /* Relative to the world. */

/* A quarter turn or none about one axis, and a step. Products of these stay small. */
static inline Local bench_local(size_t i)
{
    size_t axis = i % 3, next = (axis + 1) % 3, last = (axis + 2) % 3;
    float turn = (float)(int)(i / 3 % 2);
    Local value = {{0, 0, 0, (float)(int)(i & 15), 0, 0, 0, 1, 0, 0, 0, -0.5F}};
    value.at[4 * axis + axis] = 1;
    value.at[4 * next + next] = value.at[4 * last + last] = 1 - turn;
    value.at[4 * next + last] = -turn;
    value.at[4 * last + next] = turn;
    return value;
}

typedef float bench_lanes __attribute__((vector_size(4 * sizeof(float))));

/* A row at a time, as a game's vector library does it. */
static inline void bench_compose(Global *restrict global, const Global *restrict parent,
                                 const Local *restrict local)
{
    bench_lanes rows[3];
    memcpy(rows, local, sizeof rows);
    for (size_t row = 0; row < 3; row++) {
        const float *by = &parent->at[4 * row];
        bench_lanes sum =
            by[0] * rows[0] + by[1] * rows[1] + by[2] * rows[2] + by[3] * (bench_lanes){0, 0, 0, 1};
        memcpy(&global->at[4 * row], &sum, sizeof sum);
    }
}

/* Goes through `count` nodes in a shuffled order. The first few stay roots, and each of the others
 * is attached to a random one of those before it. */
static inline void bench_attach_all(size_t count, void (*attach)(size_t child, size_t parent))
{
    const uint32_t *order = bench_shuffled(count);
    for (size_t i = count / BENCH_NODES_PER_ROOT + 1; i < count; i++)
        attach(order[i], order[bench_mix(count + i) % i]);
}

#endif
