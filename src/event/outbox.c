/* The outboxes of a context, and delivering events and parts of reductions from them. */
#include "event/outbox.h"

#include "types/fields.h"

enum {
    LEAST_SHARED_DELIVERY = 4096 /* Fewer events are copied faster than threads can start. */
};

_Static_assert(offsetof(keel_outbox, entries.keys) == offsetof(keel_outbox, inlined.entries),
               "programs append to an outbox themselves");

_Static_assert(offsetof(keel_ctx, mode) == offsetof(keel_ctx, inlined.usable) && !KEEL_MODE_NONE,
               "programs ask whether a context is suspended");

static size_t count_outboxes(const keel_ctx *ctx)
{
    return ctx->declared->emits.count + ctx->declared->accumulations.count;
}

/* Lets the inlined macros append to this outbox, if the type allows it. They call the library
 * instead for: an event with a pending handle, which needs a command to patch it; a type with no
 * value, for which the program's struct may still have a size, as an empty one has in C++; and a
 * type whose handles only a hook can find, or that only a hook can move. */
static void allow_inline_appends(keel_outbox_label_ *label, const keel_storage *storage, int use)
{
    if (!storage->size || (storage->type->flags & KEEL_TYPE_HOLDS_ENTITIES) ||
        keel_hooks_move(&storage->hooks))
        return;
    label->refused_target = KEEL_PENDING_BIT;
    for (size_t i = 0; i < storage->record->entity_count; i++) {
        size_t offset = storage->record->entity_offsets[i];
        if (offset % sizeof(uint64_t) || offset / sizeof(uint64_t) >= KEEL_CHECKED_WORDS_)
            return;
        label->refused[offset / sizeof(uint64_t)] = KEEL_PENDING_BIT;
    }
    label->types[use] = storage->type->id;
}

keel_status keel_ctx_add_outboxes(keel_ctx *ctx, bool first)
{
    const keel_declared_access *declared = ctx->declared;
    size_t count = count_outboxes(ctx);
    if (!count)
        return KEEL_OK;
    ctx->outboxes = KEEL_NEW(&ctx->state->allocator, keel_outbox, count);
    if (!ctx->outboxes)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        keel_outbox *outbox = &ctx->outboxes[i];
        const keel_accumulation *accumulation =
            i < declared->emits.count ? NULL
                                      : &declared->accumulations.items[i - declared->emits.count];
        const keel_storage *storage =
            accumulation ? accumulation->storage : declared->emits.items[i];
        outbox->label = (keel_outbox_label_){.next = i + 1 < count ? &outbox[1].inlined : NULL,
                                             .types = {UINT32_MAX, UINT32_MAX, UINT32_MAX}};
        outbox->entries = (keel_channel){.size = storage->events.size,
                                         .align = storage->events.align,
                                         .hooks = accumulation ? NULL : storage->events.hooks};
        outbox->comes_first = first;
        if (accumulation)
            allow_inline_appends(&outbox->label, storage,
                                 accumulation->in_arrays ? KEEL_FOR_ARRAYS_ : KEEL_FOR_COMPONENTS_);
        else if (storage->type->role == KEEL_ROLE_EVENT)
            allow_inline_appends(&outbox->label, storage, KEEL_FOR_EVENTS_);
    }
    return KEEL_OK;
}

void keel_ctx_release_outboxes(keel_ctx *ctx)
{
    if (!ctx->outboxes)
        return;
    for (size_t i = 0; i < count_outboxes(ctx); i++)
        keel_channel_release(&ctx->outboxes[i].entries, &ctx->state->allocator);
    KEEL_FREE(&ctx->state->allocator, keel_outbox, ctx->outboxes, count_outboxes(ctx));
}

void keel_ctx_survey_outboxes(keel_ctx *ctx, keel_survey *survey)
{
    for (size_t i = 0; ctx->outboxes && i < count_outboxes(ctx); i++) {
        keel_survey_count(survey, sizeof(keel_outbox));
        keel_channel_survey(&ctx->outboxes[i].entries, survey);
    }
}

static void combine(keel_storage *storage, const void *part, uint64_t tick)
{
    if (!storage->count)
        return;
    if (KEEL_HAS_HOOK(&storage->hooks, combine))
        KEEL_CALL_HOOK(&storage->hooks, combine, storage->values, part);
    else
        keel_fields_add(storage->type, storage->values, part);
    if (storage->modified.rows)
        keel_stamps_set(&storage->modified, 0, tick);
}

typedef struct delivery {
    keel_ctx *const *contexts;
    size_t slot;
    const keel_channel *channel;
} delivery;

static void move_outbox(void *argument, size_t number)
{
    const delivery *work = argument;
    const keel_channel *channel = work->channel;
    keel_outbox *outbox = &work->contexts[number]->outboxes[work->slot];
    keel_channel *entries = &outbox->entries;
    if (!entries->end)
        return;
    size_t at = channel->head + (size_t)(outbox->delivered_at - channel->first);
    memcpy(channel->keys + at, entries->keys, entries->end * sizeof *entries->keys);
    keel_values_relocate(channel->hooks, channel->values + at * channel->size, entries->values,
                         entries->end, channel->size);
    keel_demand_note(&entries->demand, entries->end);
    entries->end = 0;
}

keel_status keel_outboxes_deliver(keel_ctx *const *contexts, size_t count, size_t slot,
                                  uint64_t tick, const keel_parallel *parallel)
{
    keel_storage *storage = contexts[0]->declared->emits.items[slot];
    keel_channel *channel = &storage->events;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        keel_outbox *outbox = &contexts[i]->outboxes[slot];
        if (outbox->entries.end)
            outbox->delivered_at = keel_channel_next(channel) + total;
        total += outbox->entries.end;
    }
    if (!total)
        return KEEL_OK;
    keel_status status = KEEL_OK;
    if (storage->type->role == KEEL_ROLE_EVENT && channel->readers.count) {
        keel_channel *first = &contexts[0]->outboxes[slot].entries;
        if (first->end == total && total >= LEAST_SHARED_DELIVERY &&
            keel_channel_take_block(channel, first))
            return KEEL_OK;
        status = keel_channel_reserve(channel, storage->allocator, total);
        if (status == KEEL_OK) {
            keel_parallel_run(total >= LEAST_SHARED_DELIVERY ? parallel : NULL, count, move_outbox,
                              &(delivery){contexts, slot, channel});
            channel->end += total;
            keel_channel_apply_cap(channel);
            return KEEL_OK;
        }
    }
    for (size_t i = 0; i < count; i++) {
        keel_outbox *outbox = &contexts[i]->outboxes[slot];
        if (!outbox->entries.end)
            continue;
        outbox->delivered_at = UINT64_MAX;
        for (size_t k = 0; storage->type->role == KEEL_ROLE_REDUCTION && k < outbox->entries.end;
             k++)
            combine(storage, outbox->entries.values + k * storage->size, tick);
        keel_channel_drop(&outbox->entries, outbox->entries.end);
    }
    return status;
}
