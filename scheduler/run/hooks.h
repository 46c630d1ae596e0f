/* Ways for reports and tests to watch a world's runs, and to disturb their order. */
#ifndef KEEL_SCHEDULER_RUN_HOOKS_H
#define KEEL_SCHEDULER_RUN_HOOKS_H

#include "scheduler/plan/plan.h"

/* The `piece` of a call that is about a step as a whole. */
#define KEEL_WHOLE_STEP SIZE_MAX

typedef enum keel_run_mode {
    KEEL_RUN_NORMAL,
    /* On the caller alone: steps in a random order that the edges allow, pieces in a random order.
     */
    KEEL_RUN_SHUFFLED,
    /* Shared as under `force_sharing`, with random pauses around steps and pieces. */
    KEEL_RUN_PAUSED,
    /* On the caller alone, with steps in plan order and pieces in order. */
    KEEL_RUN_SERIAL
} keel_run_mode;

/* Called on the thread that does the work, so from several at once, while the world is suspended.
 * A step's pieces fall inside it in time, but may be on other threads. */
typedef void (*keel_step_hook)(void *user, const keel_plan_node *node, size_t piece,
                               unsigned worker);

typedef struct keel_run_hooks {
    keel_run_mode mode;
    uint64_t seed; /* Each run mixes it with the world's clock. */
    /* Each run fills its plan's `span`, and each node's `span`, `pieces` and `loop_count`. A step
     * that was skipped or blocked has a span too. A loop of one piece, or one nested in a piece, is
     * not told apart from what is around it. Recording allocates until its arrays have grown. */
    bool record;
    /* Called around each step, whatever its outcome, and around each piece that would be recorded.
     * When `leave` is called for a step, its node's `outcome` is set. Either may be null. */
    keel_step_hook enter, leave;
    void *user;
} keel_run_hooks;

/* The hooks of an idle world, to read and change between runs. They start as zeros and last as long
 * as the world. Null, with the error set, if the world is not idle or memory runs out. */
keel_run_hooks *keel_world_run_hooks(keel_world *world);

#endif
