/* The memory of systems: their contexts, and the buffers of each. */
#include "command/queue.h"
#include "event/accumulate.h"
#include "system/system.h"
#include "view/loop.h"

static void survey_context(keel_ctx *ctx, keel_survey *survey)
{
    survey->part = KEEL_MEMORY_COMMANDS;
    keel_queue_survey(ctx, survey);
    survey->part = KEEL_MEMORY_EVENTS;
    keel_ctx_survey_outboxes(ctx, survey);
    survey->part = KEEL_MEMORY_SCRATCH;
    keel_arena_survey(&ctx->scratch, survey);
    survey->part = KEEL_MEMORY_PROPERTIES;
    KEEL_SURVEY_ARRAY(survey, &ctx->journal.demand, &ctx->journal.notes);
    keel_ctx_survey_loops(ctx, survey);
}

static void survey_system(keel_system_state *system, keel_survey *survey)
{
    /* The contexts of a failed run are kept, as the workload reads the error from one of them. */
    size_t needed =
        system->slice_failed || survey->purpose != KEEL_SURVEY_TRIM ? system->contexts_used : 1;
    survey->part = KEEL_MEMORY_SYSTEMS;
    keel_survey_count(survey, sizeof *system - sizeof system->first);
    if (keel_survey_buffer(survey, &system->context_demand, needed, system->contexts.count,
                           sizeof(keel_ctx)))
        keel_system_state_drop_contexts(system, needed);
    KEEL_SURVEY_ARRAY(survey, NULL, &system->contexts);
    for (size_t i = 0; i < system->contexts.count; i++)
        survey_context(system->contexts.items[i], survey);
    survey->part = KEEL_MEMORY_EVENTS;
    for (size_t i = 0; i < system->declared.subscriptions.count; i++)
        keel_subscription_survey(system->declared.subscriptions.items[i], survey);
    keel_accumulations_survey(&system->declared, survey);
    survey->part = KEEL_MEMORY_VIEWS;
    for (keel_reaction *reaction = system->reactions; reaction; reaction = reaction->next)
        keel_reaction_survey(reaction, survey);
    keel_depths *depths = &system->depths;
    keel_survey_count(survey, keel_whole_join_bytes(&system->whole) + keel_depths_bytes(depths));
    if (survey->purpose == KEEL_SURVEY_TRIM) {
        keel_whole_join_release(&system->whole, survey->allocator);
        keel_depths_release(depths, survey->allocator);
    }
}

void keel_systems_survey(keel_state *state, keel_survey *survey)
{
    for (keel_system_state *system = keel_systems_newest(state); system; system = system->next)
        survey_system(system, survey);
    keel_systems *systems = state->extensions[KEEL_EXTENSION_SYSTEMS].data;
    if (!systems)
        return;
    survey->part = KEEL_MEMORY_SNAPSHOTS;
    keel_survey_count(survey, systems->parked_reactions.bytes.capacity +
                                  systems->incoming_reactions.bytes.capacity);
    if (survey->purpose == KEEL_SURVEY_TRIM)
        keel_reactions_trim(state);
}
