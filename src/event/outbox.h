/* What a slice has sent that is not yet delivered: events, its parts of reductions, and values to
 * accumulate. */
#ifndef KEEL_SRC_EVENT_OUTBOX_H
#define KEEL_SRC_EVENT_OUTBOX_H

#include "world/state.h"

/* A context has one for each type that it emits, and then one for each of its accumulations. */
typedef struct keel_outbox {
    _Alignas(KEEL_CACHE_LINE) union {
        keel_outbox_ inlined;
        struct {
            keel_outbox_label_ label;
            keel_channel entries;
        };
    };
    uint64_t delivered_at; /* The sequence number that its first entry got, or UINT64_MAX. */
    bool comes_first;      /* It belongs to its system's first context. */
} keel_outbox;

keel_status keel_ctx_add_outboxes(keel_ctx *ctx, bool first);
void keel_ctx_release_outboxes(keel_ctx *ctx);
void keel_ctx_survey_outboxes(keel_ctx *ctx, keel_survey *survey);

/* Null if the context did not declare the type, or is one that emits straight to the channel. */
static inline keel_outbox *keel_ctx_outbox(const keel_ctx *ctx, const keel_storage *storage)
{
    for (size_t i = 0; ctx->outboxes && i < ctx->declared->emits.count; i++)
        if (ctx->declared->emits.items[i] == storage)
            return &ctx->outboxes[i];
    return NULL;
}

/* Appends `data`, or the type's default if `data` is null. The caller has reserved room. */
static inline void keel_entries_add(keel_channel *entries, const keel_storage *storage,
                                    keel_entity key, const void *data)
{
    size_t at = entries->end++;
    entries->keys[at] = key;
    keel_storage_fill(storage, entries->values + at * entries->size, data);
}

/* Empties one outbox of each of a system's contexts into its storage, in their order. If memory
 * runs out, the events are destroyed. */
keel_status keel_outboxes_deliver(keel_ctx *const *contexts, size_t count, size_t slot,
                                  uint64_t tick, const keel_parallel *parallel);

#endif
