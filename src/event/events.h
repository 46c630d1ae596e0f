/* Moving events and the parts of reductions from the slices that made them to their storage. */
#ifndef KEEL_SRC_EVENT_EVENTS_H
#define KEEL_SRC_EVENT_EVENTS_H

#include "world/state.h"

/* Null if the context did not declare the type, or is one that emits straight to the channel. */
static inline keel_outbox *keel_ctx_outbox(const keel_ctx *ctx, const keel_storage *storage)
{
    for (size_t i = 0; ctx->outboxes && i < ctx->declared->emits.count; i++)
        if (ctx->declared->emits.items[i] == storage)
            return &ctx->outboxes[i];
    return NULL;
}

/* Empties one outbox of each of a system's contexts into its storage, in their order. If memory
 * runs out, the events are destroyed. */
keel_status keel_outboxes_deliver(keel_ctx *const *contexts, size_t count, size_t slot,
                                  uint64_t tick, const keel_parallel *parallel);

#endif
