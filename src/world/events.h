/* Moving events and the parts of reductions from the slices that made them to their storage. */
#ifndef KEEL_SRC_WORLD_EVENTS_H
#define KEEL_SRC_WORLD_EVENTS_H

#include "world/state.h"

/* Null if the context did not declare the type, or is one that emits straight to the channel. */
static inline keel_outbox *keel_ctx_outbox(const keel_ctx *ctx, const keel_storage *storage)
{
    for (size_t i = 0; ctx->outboxes && i < ctx->rights->emits.count; i++)
        if (ctx->rights->emits.items[i] == storage)
            return &ctx->outboxes[i];
    return NULL;
}

/* Empties an outbox into its storage. If memory runs out, its events are destroyed. */
keel_status keel_outbox_deliver(keel_outbox *outbox, keel_storage *storage, uint64_t tick);

#endif
