/* Moving events and the parts of reductions from the slices that made them to their storage. */
#ifndef KEEL_SRC_EVENT_EVENTS_H
#define KEEL_SRC_EVENT_EVENTS_H

#include "event/inbox.h"
#include "world/state.h"

/* A system's place in one channel. */
typedef struct keel_subscription {
    keel_storage *storage;
    keel_use_kind kind; /* READ or INBOX for events; REMOVED; DELETED. */
    bool may_add;       /* The system can add to the channel while it reads it. */
    keel_reader reader;
    uint64_t until; /* For events: the end of the channel when this run of the system began. */
    keel_inbox inbox;
} keel_subscription;

/* One slice's events of one type, or its part of a reduction, until they are delivered. A
 * context has one for each type that it declared that it emits. */
typedef struct keel_outbox {
    _Alignas(KEEL_CACHE_LINE) keel_channel entries;
    uint64_t delivered_at; /* The sequence number that its first entry got, or UINT64_MAX. */
} keel_outbox;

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
