/* The format of a command queue, and applying one.
 *
 * A queue is a run of records: a header, and then `size` bytes, a multiple of 8. */
#ifndef KEEL_SRC_COMMAND_QUEUE_H
#define KEEL_SRC_COMMAND_QUEUE_H

#include "world/state.h"

typedef enum keel_command_op {
    KEEL_COMMAND_OP_SET, /* The bytes are the value; none means the default. */
    KEEL_COMMAND_OP_DELETE,
    KEEL_COMMAND_OP_SPAWN, /* The bytes are a SET record for each value. */
    KEEL_COMMAND_OP_DESPAWN,
    KEEL_COMMAND_OP_DESPAWN_TREE,
    KEEL_COMMAND_OP_ATTACH, /* The bytes are the parent. */
    KEEL_COMMAND_OP_CALL,   /* The bytes start with a keel_command_fn, and own nothing. */
    /* An event holds pending handles. `entity` is its place in the outbox of its type, or its
     * sequence number if it went straight to the channel. The second patches its address too. */
    KEEL_COMMAND_OP_PATCH_EVENT,
    KEEL_COMMAND_OP_PATCH_ADDRESSED_EVENT
} keel_command_op;

typedef struct keel_command {
    uint16_t op;
    uint16_t type; /* Its id. */
    uint32_t size;
    keel_entity entity;
} keel_command;

/* Applies a command of a higher layer. It records a failure on `flusher`, or returns
 * KEEL_ERROR_ENTITY to count as skipped. */
typedef keel_status (*keel_command_fn)(keel_ctx *flusher, keel_command *command);

/* While a queue is applied, these replace its pending handles. A spawn that did not happen gives
 * the null entity. */
keel_entity keel_queue_resolve(const keel_state *state, keel_entity entity);
void keel_queue_patch_value(const keel_state *state, const keel_type_record *record, void *value);

/* Appends a record and returns it for its bytes to be filled, or fails the context. */
keel_command *keel_queue_add(keel_ctx *ctx, keel_command_op op, uint32_t type, keel_entity entity,
                             size_t size);

/* Refuses a pending handle that is not this queue's. Sets `*pending` if it is one. */
keel_status keel_queue_check_handle(keel_ctx *ctx, keel_entity entity, bool *pending);
keel_status keel_queue_check_value(keel_ctx *ctx, const keel_type_record *record, const void *data,
                                   bool *pending);

/* Applies a context's commands and empties its queue. Nothing else is running. After
 * KEEL_ERROR_MEMORY the rest were dropped; after another failure they were applied. */
keel_status keel_queue_apply(keel_ctx *owner, uint64_t tick);

/* Destroys a context's commands unapplied, and counts them. Every context is suspended. */
void keel_queue_drop(keel_ctx *owner);

/* What ends every flush: frees what all readers have seen, and syncs the observers. */
keel_status keel_state_tidy(keel_state *state, uint64_t tick);

#endif
