/* A world's memory: measuring it, trimming it, and shrinking its buffers after a burst. */
#include "world/memory.h"

#include "world/despawn.h"

_Static_assert((int)KEEL_MEMORY_OTHER < (int)KEEL_SURVEY_PARTS,
               "a survey has a count for each part");

enum {
    RUNS_PER_DECAY = 256,
    VISITS_PER_RUN = 4 /* A larger world is surveyed less often, so the cost per run stays small. */
};

static void survey_storage(keel_storage *storage, keel_survey *survey)
{
    keel_channel_survey(&storage->events, survey);
    keel_channel_survey(&storage->removed, survey);
    keel_channel_survey(&storage->deleted, survey);
    if (survey->purpose != KEEL_SURVEY_TRIM)
        return;
    if (storage->tie_data)
        keel_survey_keep_failure(survey, storage->ties->trim(storage));
    keel_storage_release_ranks(storage); /* The next sample builds them again. */
    KEEL_SURVEY_ARRAY(survey, NULL, &storage->observers);
    keel_survey_keep_failure(survey, keel_storage_trim_dirty(storage));
    if (storage->count < storage->entity_capacity || storage->count < storage->value_capacity)
        keel_survey_keep_failure(survey, keel_storage_set_capacity(storage, storage->count));
    keel_survey_keep_failure(survey, keel_storage_release_unused_pages(storage));
}

static keel_survey survey_world(keel_state *state, keel_survey_purpose purpose)
{
    keel_survey survey = {
        .purpose = purpose, .allocator = &state->allocator, .now = state->decay.runs};
    for (size_t slot = 0; slot < KEEL_EXTENSION_COUNT; slot++) {
        survey.part = KEEL_MEMORY_OTHER;
        if (state->extensions[slot].survey)
            state->extensions[slot].survey(state, &survey);
    }
    survey.part = KEEL_MEMORY_SCRATCH;
    keel_arena_survey(&state->root.scratch, &survey);
    keel_arena_pool_survey(&state->scratch, &survey);
    survey.part = KEEL_MEMORY_ARCHETYPES;
    keel_archetypes_survey(state->archetypes, &survey);
    survey.part = KEEL_MEMORY_STORAGES;
    for (size_t i = 0; i < state->storages.count; i++)
        survey_storage(state->storages.items[i], &survey);
    KEEL_SURVEY_ARRAY(&survey, NULL, &state->entities.slots);
    if (purpose == KEEL_SURVEY_TRIM)
        keel_cascade_release(&state->cascade, &state->allocator);
    return survey;
}

static keel_status decay(keel_state *state)
{
    keel_decay *schedule = &state->decay;
    schedule->due = schedule->runs + RUNS_PER_DECAY;
    if (!schedule->may_decay && schedule->given == keel_meter_given(&state->meter))
        return KEEL_OK;
    keel_survey survey = survey_world(state, KEEL_SURVEY_DECAY);
    if (survey.visits / VISITS_PER_RUN > RUNS_PER_DECAY)
        schedule->due = schedule->runs + (uint32_t)(survey.visits / VISITS_PER_RUN);
    schedule->may_decay = survey.may_decay;
    schedule->given = keel_meter_given(&state->meter);
    return survey.status;
}

void keel_state_adjust_memory(keel_state *state)
{
    /* Without memory the buffers stay as they are, which is no failure of the run. */
    keel_error latest;
    keel_error_save(&latest);
    bool failed = state->scratch.was_used &&
                  keel_arena_pool_refill(&state->scratch, &state->allocator) != KEEL_OK;
    if (state->decay.runs == state->decay.due)
        failed |= decay(state) != KEEL_OK;
    if (failed)
        keel_error_raise(&latest);
}

keel_status keel_world_trim(keel_world *world)
{
    KEEL_TRY(keel_world_check_idle(world, "trim the world"));
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_arena_reset(&world->scratch);
    keel_status status = survey_world(world->state, KEEL_SURVEY_TRIM).status;
    world->mode = mode;
    return keel_world_keep(world, status);
}

keel_status keel_world_memory(keel_ctx *ctx, keel_memory_category part, size_t *bytes)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "measure memory"));
    if (!bytes)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the result is null");
    if ((unsigned)part > KEEL_MEMORY_OTHER)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "%d is not a keel_memory_category", (int)part);
    *bytes = keel_meter_held(&ctx->state->meter);
    if (part == KEEL_MEMORY_ALL)
        return KEEL_OK;
    keel_memory storages;
    KEEL_TRY(keel_storage_memory(ctx, NULL, &storages));
    keel_survey survey = survey_world(ctx->state, KEEL_SURVEY_MEASURE);
    survey.bytes[KEEL_MEMORY_STORAGES] = storages.total.reserved;
    if (part != KEEL_MEMORY_OTHER)
        *bytes = survey.bytes[part];
    for (size_t named = 0; part == KEEL_MEMORY_OTHER && named < KEEL_MEMORY_OTHER; named++)
        *bytes -= survey.bytes[named];
    return KEEL_OK;
}
