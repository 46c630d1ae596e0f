/* What a world keeps for applying commands. */
#ifndef KEEL_SRC_COMMAND_FLUSHER_H
#define KEEL_SRC_COMMAND_FLUSHER_H

#include "command/batch.h"
#include "command/queue.h"

typedef struct keel_flusher {
    keel_ctx ctx;                    /* Applies commands, while the world is suspended. */
    KEEL_ARRAY(keel_entity) spawned; /* What one slice's pending handles became. */
    keel_command_batch batch;
    keel_demand spawned_demand;
    /* For all the batch's lists together, since each flush may fill different ones. */
    keel_demand batch_demand;
} keel_flusher;

/* Null until some context of the world has had a queue. */
static inline keel_flusher *keel_flusher_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_COMMANDS].data;
}

/* Creates it unless it is there. */
keel_status keel_flusher_create(keel_state *state);

#endif
