/* A system's life: creating it and its contexts, reading its counters, and destroying it. */
#include "system/system.h"

#include "command/queue.h"
#include "system/confine.h"
#include "system/cut.h"
#include "system/declare.h"
#include "view/loop.h"

static void destroy_systems(keel_state *state)
{
    keel_systems *systems = state->extensions[KEEL_EXTENSION_SYSTEMS].data;
    if (!systems)
        return;
    keel_parked_reactions_release(&systems->parked_reactions, &state->allocator);
    keel_parked_reactions_release(&systems->incoming_reactions, &state->allocator);
    KEEL_FREE(&state->allocator, keel_systems, systems, 1);
}

keel_systems *keel_systems_of(keel_state *state)
{
    keel_extension *extension = &state->extensions[KEEL_EXTENSION_SYSTEMS];
    if (!extension->data) {
        extension->data = KEEL_NEW(&state->allocator, keel_systems, 1);
        extension->destroy = destroy_systems;
        extension->survey = keel_systems_survey;
    }
    return extension->data;
}

static void release_context(keel_ctx *ctx)
{
    const keel_allocator *allocator = &ctx->state->allocator;
    keel_ctx_release_loops(ctx);
    keel_arena_release(&ctx->scratch, allocator);
    KEEL_ARRAY_RELEASE(allocator, &ctx->journal.notes);
    keel_queue_destroy(ctx);
    keel_ctx_release_outboxes(ctx);
}

keel_status keel_system_state_add_contexts(keel_system_state *system, size_t total)
{
    keel_state *state = system->first.state;
    keel_demand_note(&system->context_demand, total);
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &system->contexts, total))
        return KEEL_ERROR_MEMORY;
    while (system->contexts.count < total) {
        keel_ctx *ctx =
            system->contexts.count ? KEEL_NEW(&state->allocator, keel_ctx, 1) : &system->first;
        if (!ctx)
            return KEEL_ERROR_MEMORY;
        ctx->state = state;
        ctx->declared = &system->declared;
        ctx->scratch = (keel_arena){.pool = &state->scratch, .in_runs = true};
        ctx->slice.count = 1;
        if ((system->declared.commands && keel_queue_create(ctx) != KEEL_OK) ||
            keel_ctx_add_outboxes(ctx, ctx == &system->first) != KEEL_OK) {
            keel_queue_destroy(ctx);
            if (ctx != &system->first)
                KEEL_FREE(&state->allocator, keel_ctx, ctx, 1);
            return KEEL_ERROR_MEMORY;
        }
        system->contexts.items[system->contexts.count++] = ctx;
    }
    return KEEL_OK;
}

static void add_counters(keel_counters *sum, const keel_counters *own)
{
    sum->runs += own->runs;
    sum->skips += own->skips;
    sum->rows += own->rows;
    sum->chunks += own->chunks;
    sum->lookups += own->lookups;
    sum->rows_flagged += own->rows_flagged;
    sum->structural_changes += own->structural_changes;
    sum->commands_skipped += own->commands_skipped;
    sum->commands_dropped += own->commands_dropped;
}

void keel_system_state_drop_contexts(keel_system_state *system, size_t kept)
{
    while (system->contexts.count > kept) {
        keel_ctx *ctx = system->contexts.items[--system->contexts.count];
        add_counters(&system->first.counters, &ctx->counters);
        keel_ctx_inherit_loops(&system->first, ctx);
        release_context(ctx);
        KEEL_FREE(&system->first.state->allocator, keel_ctx, ctx, 1);
    }
    if (system->contexts_used > kept)
        system->contexts_used = kept;
}

static keel_status set_up(keel_system_state *system, const keel_system_state_desc *desc)
{
    const keel_allocator *allocator = &system->first.state->allocator;
    system->declared.name = keel_string_copy(allocator, desc->name);
    system->scope = keel_string_copy(allocator, desc->scope);
    if (!system->declared.name || !system->scope)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_system_state_declare(system, desc->system));
    KEEL_TRY(keel_system_state_confine(system, desc->system));
    KEEL_TRY(keel_system_state_add_contexts(system, 1));
    KEEL_TRY(keel_system_state_refresh(system));
    return keel_reactions_adopt(system);
}

keel_status keel_system_state_create(keel_state *state, const keel_system_state_desc *desc,
                                     keel_system_state **system)
{
    const char *kind = desc->scope[0] ? "system" : "cursor";
    keel_systems *all = keel_systems_of(state);
    keel_system_state *created = all ? KEEL_NEW(&state->allocator, keel_system_state, 1) : NULL;
    keel_status status = KEEL_ERROR_MEMORY;
    if (created) {
        created->first.state = state;
        created->declared.kind = kind;
        created->declared.reaches = keel_system_state_reaches;
        created->run = desc->run;
        created->declared.read_only = desc->read_only;
        created->declared.local = desc->local;
        created->contexts_used = 1;
        created->slices_worth = KEEL_MOST_COSTED_SLICES;
        created->next = all->newest;
        if (created->next)
            created->next->previous = created;
        all->newest = created;
        status = set_up(created, desc);
    }
    if (status != KEEL_OK) {
        keel_system_state_destroy(created);
        return keel_error_set(status, "%s '%s': %s", kind, desc->name, keel_error_message());
    }
    if (all->adopt)
        all->adopt(state, created);
    *system = created;
    return KEEL_OK;
}

void keel_system_state_destroy(keel_system_state *system)
{
    if (!system)
        return;
    keel_state *state = system->first.state;
    const keel_allocator *allocator = &state->allocator;
    *(system->previous ? &system->previous->next : &keel_systems_of(state)->newest) = system->next;
    if (system->next)
        system->next->previous = system->previous;
    void (*retire)(keel_ctx * ctx) = keel_systems_of(state)->retire;
    for (size_t i = 0; i < system->contexts.count; i++) {
        if (retire && state->root.mode != KEEL_MODE_NONE && !system->declared.local)
            retire(system->contexts.items[i]);
        release_context(system->contexts.items[i]);
        if (i)
            KEEL_FREE(allocator, keel_ctx, system->contexts.items[i], 1);
    }
    KEEL_ARRAY_RELEASE(allocator, &system->contexts);
    KEEL_ARRAY_RELEASE(allocator, &system->uniques);
    KEEL_ARRAY_RELEASE(allocator, &system->watched);
    keel_whole_join_release(&system->whole, allocator);
    keel_depths_release(&system->depths, allocator);
    keel_bitset_release(&system->access.reads, allocator);
    keel_bitset_release(&system->access.writes, allocator);
    keel_bitset_release(&system->access.emits, allocator);
    keel_system_state_undeclare(system);
    keel_string_release(allocator, system->declared.name);
    keel_string_release(allocator, system->scope);
    KEEL_FREE(allocator, keel_system_state, system, 1);
}

bool keel_system_state_declares(const keel_system_state *system, const keel_storage *storage)
{
    for (size_t i = 0; i < system->declared.uses.count; i++)
        if (system->declared.uses.items[i].type == storage->type)
            return true;
    for (size_t i = 0; i < system->declared.subscriptions.count; i++)
        if (system->declared.subscriptions.items[i]->storage == storage)
            return true;
    return keel_bitset_has_inline(&system->declared.reads, storage->resource) ||
           keel_bitset_has_inline(&system->declared.confined, storage->resource);
}

void keel_system_state_inherit(keel_system_state *system, const keel_system_state *replaced)
{
    system->declared.since = replaced->declared.since;
    for (keel_reaction *reaction = system->reactions; reaction; reaction = reaction->next)
        keel_reaction_inherit(reaction, replaced->reactions);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_reader *reader = &system->declared.subscriptions.items[i]->reader;
        for (size_t k = 0; k < replaced->declared.subscriptions.count; k++)
            if (replaced->declared.subscriptions.items[k]->reader.channel == reader->channel)
                reader->position = replaced->declared.subscriptions.items[k]->reader.position;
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

/* A lookup may be made once a slice or a chunk, so their number would show measured time. */
static keel_counters without_cut(const keel_system_state *system, keel_counters counters)
{
    counters.lookups = system->declared.cut_by_cost ? 0 : counters.lookups;
    return counters;
}

keel_counters keel_system_state_counters(const keel_system_state *system)
{
    keel_counters sum = {0};
    for (size_t i = 0; i < system->contexts.count; i++) {
        add_counters(&sum, &system->contexts.items[i]->counters);
        add_loop_counts(system->contexts.items[i], NULL, &sum);
    }
    return without_cut(system, sum);
}

keel_counters keel_system_state_view_counters(const keel_system_state *system,
                                              const keel_view_record *view)
{
    keel_counters sum = {.runs = system->first.counters.runs,
                         .skips = system->first.counters.skips};
    for (size_t i = 0; i < system->contexts.count; i++)
        add_loop_counts(system->contexts.items[i], view, &sum);
    return without_cut(system, sum);
}
