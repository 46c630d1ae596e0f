/* An actor's life: creating it and its contexts, reading its counters, and destroying it. */
#include "system/system.h"

#include "grouping/automatic.h"
#include "system/declare.h"

static keel_status add_outboxes(keel_ctx *ctx)
{
    size_t count = ctx->rights->emits.count;
    if (!count)
        return KEEL_OK;
    ctx->outboxes = KEEL_NEW(&ctx->state->allocator, keel_outbox, count);
    if (!ctx->outboxes)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const keel_channel *events = &ctx->rights->emits.items[i]->events;
        ctx->outboxes[i].entries =
            (keel_channel){.size = events->size, .align = events->align, .hooks = events->hooks};
    }
    return KEEL_OK;
}

static void release_context(keel_ctx *ctx)
{
    const keel_allocator *allocator = &ctx->state->allocator;
    /* If this fails, a group is merely later than it might have been. */
    if (ctx->state->root.power != KEEL_POWER_NONE)
        keel_ledger_collect_from(ctx);
    keel_ctx_release_loops(ctx);
    keel_arena_release(&ctx->scratch, allocator);
    KEEL_ARRAY_RELEASE(allocator, &ctx->queue.bytes);
    for (size_t i = 0; ctx->outboxes && i < ctx->rights->emits.count; i++)
        keel_channel_release(&ctx->outboxes[i].entries, allocator);
    KEEL_FREE(allocator, keel_outbox, ctx->outboxes, ctx->rights->emits.count);
}

keel_status keel_actor_add_contexts(keel_actor *actor, size_t total)
{
    keel_state *state = actor->first.state;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &actor->contexts, total))
        return KEEL_ERROR_MEMORY;
    while (actor->contexts.count < total) {
        keel_ctx *ctx =
            actor->contexts.count ? KEEL_NEW(&state->allocator, keel_ctx, 1) : &actor->first;
        if (!ctx)
            return KEEL_ERROR_MEMORY;
        ctx->state = state;
        ctx->rights = &actor->rights;
        ctx->slice.count = 1;
        ctx->number = (uint32_t)actor->contexts.count;
        if (add_outboxes(ctx) != KEEL_OK) {
            if (ctx != &actor->first)
                KEEL_FREE(&state->allocator, keel_ctx, ctx, 1);
            return KEEL_ERROR_MEMORY;
        }
        actor->contexts.items[actor->contexts.count++] = ctx;
    }
    return KEEL_OK;
}

static keel_status set_up(keel_actor *actor, const keel_actor_desc *desc)
{
    const keel_allocator *allocator = &actor->first.state->allocator;
    actor->rights.name = keel_string_copy(allocator, desc->name);
    actor->scope = keel_string_copy(allocator, desc->scope);
    if (!actor->rights.name || !actor->scope)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_rights_grant(actor, desc->system));
    KEEL_TRY(keel_actor_add_contexts(actor, 1));
    return keel_actor_refresh(actor);
}

keel_status keel_actor_create(keel_state *state, const keel_actor_desc *desc, keel_actor **actor)
{
    const char *kind = desc->scope[0] ? "system" : "cursor";
    keel_actor *created = KEEL_NEW(&state->allocator, keel_actor, 1);
    keel_status status = KEEL_ERROR_MEMORY;
    if (created) {
        created->first.state = state;
        created->rights.kind = kind;
        created->rights.reaches = keel_actor_reaches;
        created->run = desc->run;
        created->read_only = desc->read_only;
        created->contexts_used = 1;
        created->next = state->actors;
        if (created->next)
            created->next->previous = created;
        state->actors = created;
        status = set_up(created, desc);
    }
    if (status != KEEL_OK) {
        keel_actor_destroy(created);
        return keel_error_set(status, "%s '%s': %s", kind, desc->name, keel_error_message());
    }
    if (state->adopt)
        state->adopt(state, created);
    *actor = created;
    return KEEL_OK;
}

void keel_actor_destroy(keel_actor *actor)
{
    if (!actor)
        return;
    keel_state *state = actor->first.state;
    const keel_allocator *allocator = &state->allocator;
    *(actor->previous ? &actor->previous->next : &state->actors) = actor->next;
    if (actor->next)
        actor->next->previous = actor->previous;
    for (size_t i = 0; i < actor->contexts.count; i++) {
        release_context(actor->contexts.items[i]);
        if (i)
            KEEL_FREE(allocator, keel_ctx, actor->contexts.items[i], 1);
    }
    KEEL_ARRAY_RELEASE(allocator, &actor->contexts);
    KEEL_ARRAY_RELEASE(allocator, &actor->uniques);
    KEEL_ARRAY_RELEASE(allocator, &actor->watched);
    keel_depths_release(&actor->depths, allocator);
    keel_bitset_release(&actor->access.reads, allocator);
    keel_bitset_release(&actor->access.writes, allocator);
    keel_bitset_release(&actor->access.emits, allocator);
    keel_rights_release(actor);
    keel_string_release(allocator, actor->rights.name);
    keel_string_release(allocator, actor->scope);
    KEEL_FREE(allocator, keel_actor, actor, 1);
}

void keel_actor_inherit(keel_actor *actor, const keel_actor *replaced)
{
    actor->rights.since = replaced->rights.since;
    for (size_t i = 0; i < actor->rights.subscriptions.count; i++) {
        keel_reader *reader = &actor->rights.subscriptions.items[i]->reader;
        for (size_t k = 0; k < replaced->rights.subscriptions.count; k++)
            if (replaced->rights.subscriptions.items[k]->reader.channel == reader->channel)
                reader->position = replaced->rights.subscriptions.items[k]->reader.position;
    }
}

/* Of every view if `view` is null. */
static void add_loop_counts(const keel_ctx *ctx, const keel_view_record *view, keel_counters *sum)
{
    for (const keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        if (view && loop->join.bound.view != view)
            continue;
        sum->rows += loop->counts.rows;
        sum->chunks += loop->counts.chunks;
        sum->lookups += loop->counts.lookups;
        sum->rows_flagged += loop->counts.rows_flagged;
    }
}

keel_counters keel_actor_counters(const keel_actor *actor)
{
    keel_counters sum = {0};
    for (size_t i = 0; i < actor->contexts.count; i++) {
        const keel_counters *own = &actor->contexts.items[i]->counters;
        sum.runs += own->runs;
        sum.skips += own->skips;
        sum.rows += own->rows;
        sum.chunks += own->chunks;
        sum.lookups += own->lookups;
        sum.rows_flagged += own->rows_flagged;
        sum.structural_changes += own->structural_changes;
        sum.commands_skipped += own->commands_skipped;
        sum.commands_dropped += own->commands_dropped;
        add_loop_counts(actor->contexts.items[i], NULL, &sum);
    }
    return sum;
}

keel_counters keel_actor_view_counters(const keel_actor *actor, const keel_view_record *view)
{
    keel_counters sum = {.runs = actor->first.counters.runs, .skips = actor->first.counters.skips};
    for (size_t i = 0; i < actor->contexts.count; i++)
        add_loop_counts(actor->contexts.items[i], view, &sum);
    return sum;
}
