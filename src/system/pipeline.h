/* A pipeline: confined systems that take turns on each piece of the entities while it is in cache.
 *
 * Each touches only its own rows of what the others write, and treats each row by itself. So every
 * entity meets the systems in plan order, and the result is that of running them one by one. */
#ifndef KEEL_SRC_SYSTEM_PIPELINE_H
#define KEEL_SRC_SYSTEM_PIPELINE_H

#include "system/system.h"
#include "view/pieces.h"

enum {
    KEEL_MAX_PIPELINE = 64,
    KEEL_LEAST_PIPELINE_BYTES = 2 << 20 /* Of columns. Fewer stay in cache anyway. */
};

/* How a pipeline's systems ran. No result depends on it. */
typedef enum keel_pipeline_way {
    KEEL_PIPELINE_UNTRIED,
    KEEL_PIPELINE_IN_PIECES,
    KEEL_PIPELINE_TOO_SMALL,
    KEEL_PIPELINE_SCATTERED
} keel_pipeline_way;

/* To set one up, zero it and fill in `systems` and `count`. */
typedef struct keel_pipeline {
    keel_system_state *systems[KEEL_MAX_PIPELINE];
    size_t count;
    keel_pieces pieces;
    keel_numbers bundle_ends; /* A bundle is a range of pieces that one thread runs in turn. */
    keel_pipeline_way way;
    uint64_t shape, taking_part; /* In the latest run: the sum of shapes, and a bit per system. */
    unsigned steady_runs;        /* For how many runs those two have been the same, up to a few. */
    bool cut, refused; /* For those two values: the chunks are cut in pieces, or cannot be. */
} keel_pipeline;

/* Calls the `enabled` systems piece by piece, if that is faster or if `always` is set. System i has
 * the tick `first_tick + i`. The caller must then run each system as usual. For a system that was
 * called here, that only finishes its run. */
void keel_pipeline_run(keel_pipeline *pipeline, uint64_t enabled, uint64_t first_tick, bool always,
                       const keel_parallel *parallel);

/* Null is allowed. */
void keel_pipeline_destroy(keel_pipeline *pipeline, const keel_allocator *allocator);

#endif
