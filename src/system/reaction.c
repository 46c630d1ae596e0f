/* Comparing a view's present entities with the members that a system has been told of. */
#include "system/reaction.h"

#include "base/invariant.h"
#include "base/sort.h"
#include "storage/turnover.h"
#include "system/system.h"

static keel_reaction *find(keel_reaction *reaction, const keel_view_record *view)
{
    while (reaction && reaction->view != view)
        reaction = reaction->next;
    return reaction;
}

static keel_status check_view(const keel_reaction *others, const keel_view_record *view)
{
    bool transient = false;
    for (size_t i = 0; i < view->term_count; i++)
        transient |= keel_term_is_filter(view->terms[i].kind);
    for (size_t i = 0; i < view->inbox_count; i++)
        transient |= view->inboxes[i].required;
    if (transient || view->single)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot react to view '%s', as %s", view->view.name,
                         transient ? "it has a tracking term or a required inbox, which "
                                     "matches an entity for one run only"
                                   : "it has only uniques");
    for (; others; others = others->next)
        if (strcmp(others->view->view.name, view->view.name) == 0)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "cannot react to two views named '%s'",
                             view->view.name);
    return KEEL_OK;
}

static keel_status add_source(keel_reaction *reaction, keel_state *state, const keel_type *type)
{
    keel_storage *storage = keel_state_find(state, type);
    for (size_t i = 0; i < reaction->sources.count; i++)
        if (reaction->sources.items[i].storage == storage)
            return KEEL_OK;
    keel_reaction_source *source = &reaction->sources.items[reaction->sources.count];
    *source = (keel_reaction_source){.storage = storage};
    KEEL_TRY(keel_turnover_join(storage, &source->reader, &state->entities));
    reaction->sources.count++;
    return KEEL_OK;
}

keel_status keel_reaction_add(keel_system_state *system, const keel_view_record *view)
{
    keel_state *state = system->first.state;
    if (find(system->reactions, view))
        return KEEL_OK;
    KEEL_TRY(check_view(system->reactions, view));
    keel_reaction *reaction = KEEL_NEW(&state->allocator, keel_reaction, 1);
    if (!reaction)
        return KEEL_ERROR_MEMORY;
    *reaction = (keel_reaction){
        .next = system->reactions, .view = view, .members.size = sizeof(uint32_t), .stale = true};
    system->reactions = reaction;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &reaction->sources, view->term_count))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < view->term_count; i++)
        if (view->terms[i].presence != KEEL_PRESENCE_OPTIONAL)
            KEEL_TRY(add_source(reaction, state, view->terms[i].type));
    return KEEL_OK;
}

void keel_reaction_add_member(keel_reaction *reaction, keel_entity entity)
{
    uint32_t generation = keel_entity_generation(entity);
    unsigned char *entry = keel_entries_insert(&reaction->members, NULL, keel_entity_index(entity));
    memcpy(entry, &generation, sizeof generation);
}

keel_entity keel_reaction_member(const keel_reaction *reaction, uint32_t index)
{
    const unsigned char *entry = keel_entries_find(&reaction->members, index);
    uint32_t generation;
    if (!entry)
        return KEEL_NO_ENTITY;
    memcpy(&generation, entry, sizeof generation);
    return keel_entity_make(index, generation);
}

void keel_reaction_invalidate_members(keel_reaction *reaction)
{
    size_t place = 0;
    for (uint32_t index; (index = keel_entries_next(&reaction->members, &place));) {
        uint32_t upper =
            (uint32_t)((keel_reaction_member(reaction, index).bits | KEEL_PENDING_BIT) >> 32);
        memcpy(keel_entries_find(&reaction->members, index), &upper, sizeof upper);
    }
}

/* ---- Comparing ---- */

/* Collects entities, and matches them against the view a window at a time. */
typedef struct comparison {
    keel_reaction *reaction;
    const keel_allocator *allocator;
    keel_bound_view bound;
    keel_lead lead;
    keel_entity window[KEEL_MATCH_ROWS];
    size_t count;
    bool failed;
} comparison;

/* The entity that has an index now, if it is among the lead's rows. Otherwise the null entity. */
static keel_entity entity_at(const comparison *job, uint32_t index)
{
    for (size_t i = job->lead.first; i < job->lead.first + job->lead.size; i++) {
        const keel_storage *storage = job->bound.storages[i];
        uint32_t row = keel_storage_row_of_live(storage, keel_entity_make(index, 0));
        if (row != KEEL_NO_ROW)
            return storage->entities[row];
    }
    return KEEL_NO_ENTITY;
}

/* Records any change at an entity index. `member` is the entity with that index that is now in the
 * view, or the null entity. */
static void record_change(comparison *job, uint32_t index, keel_entity member)
{
    keel_reaction *reaction = job->reaction;
    keel_entity known = keel_reaction_member(reaction, index);
    if (known.bits == member.bits)
        return;
    if (known.bits && !KEEL_ARRAY_PUSH(job->allocator, &reaction->departures, index))
        job->failed = true;
    if (member.bits && !KEEL_ARRAY_PUSH(job->allocator, &reaction->arrivals, index))
        job->failed = true;
}

static void compare_window(comparison *job)
{
    if (!job->count)
        return;
    keel_match match;
    keel_match_entities(&match, &job->bound, job->window, job->count);
    for (size_t i = 0; i < job->count; i++)
        record_change(job, keel_entity_index(job->window[i]),
                      match.kept >> i & 1 ? job->window[i] : KEEL_NO_ENTITY);
    job->count = 0;
}

static void compare_live(comparison *job, keel_entity entity)
{
    job->window[job->count++] = entity;
    if (job->count == KEEL_MATCH_ROWS)
        compare_window(job);
}

static void compare_all(comparison *job)
{
    const keel_entries *members = &job->reaction->members;
    size_t place = 0;
    for (uint32_t index; (index = keel_entries_next(members, &place));)
        if (!entity_at(job, index).bits)
            record_change(job, index, KEEL_NO_ENTITY);
    for (size_t i = job->lead.first; i < job->lead.first + job->lead.size; i++)
        for (size_t row = 0; row < job->bound.storages[i]->count; row++)
            compare_live(job, job->bound.storages[i]->entities[row]);
}

static void compare_logged(comparison *job, keel_log log)
{
    for (size_t i = 0; i < log.count; i++) {
        uint32_t index = keel_entity_index(log.entities[i]);
        keel_entity entity = entity_at(job, index);
        if (entity.bits)
            compare_live(job, entity);
        else
            record_change(job, index, KEEL_NO_ENTITY);
    }
}

/* Whether the logs name every entity that may have entered or left. */
static bool review_sources(keel_reaction *reaction, keel_storage *const *storages)
{
    const keel_view_record *view = reaction->view;
    reaction->targets_now = 0;
    for (const keel_target_column *at = view->targets; at < view->targets + view->target_count;
         at++)
        if (at->required)
            reaction->targets_now += storages[at->link_term]->revision +
                                     storages[at->link_term]->changes +
                                     storages[at->value_term]->changes;
    bool complete = !reaction->stale && reaction->targets_now == reaction->targets_seen;
    for (size_t i = 0; i < reaction->sources.count; i++) {
        keel_reaction_source *source = &reaction->sources.items[i];
        keel_log log = keel_reader_unseen(&source->reader);
        source->until = keel_channel_next(source->reader.channel);
        complete &= !log.missed && !(log.count && keel_type_is_single(source->storage->type));
    }
    return complete;
}

static bool is_lower(const void *unused, uint32_t a, uint32_t b)
{
    (void)unused;
    return a < b;
}

keel_status keel_indices_sort(keel_numbers *indices, keel_numbers *spare,
                              const keel_allocator *allocator)
{
    if (!KEEL_ARRAY_RESERVE(allocator, spare, indices->count))
        return KEEL_ERROR_MEMORY;
    keel_sort(indices->items, spare->items, indices->count, is_lower, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < indices->count; i++)
        if (!kept || indices->items[i] != indices->items[kept - 1])
            indices->items[kept++] = indices->items[i];
    indices->count = kept;
    return KEEL_OK;
}

/* Builds `entered` and `left`, and reserves the memory that keel_reaction_advance() needs. */
static keel_status make_lists(const comparison *job)
{
    keel_reaction *reaction = job->reaction;
    keel_numbers *arrivals = &reaction->arrivals, *departures = &reaction->departures;
    keel_demand_note(&reaction->demand, arrivals->count + departures->count);
    KEEL_TRY(keel_indices_sort(arrivals, &reaction->spare, job->allocator));
    KEEL_TRY(keel_indices_sort(departures, &reaction->spare, job->allocator));
    if (!KEEL_ARRAY_RESERVE(job->allocator, &reaction->entered, arrivals->count) ||
        !KEEL_ARRAY_RESERVE(job->allocator, &reaction->left, departures->count))
        return KEEL_ERROR_MEMORY;
    if (arrivals->count)
        KEEL_TRY(keel_entries_reserve(&reaction->members, job->allocator,
                                      reaction->members.count + arrivals->count,
                                      (size_t)arrivals->items[arrivals->count - 1] + 1));
    for (size_t i = 0; i < arrivals->count; i++)
        reaction->entered.items[i] = entity_at(job, arrivals->items[i]);
    for (size_t i = 0; i < departures->count; i++)
        reaction->left.items[i].bits =
            keel_reaction_member(reaction, departures->items[i]).bits & ~KEEL_PENDING_BIT;
    reaction->entered.count = arrivals->count;
    reaction->left.count = departures->count;
    return KEEL_OK;
}

keel_status keel_reaction_open(keel_reaction *reaction, const keel_state *state)
{
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(reaction->view, state, storages);
    comparison job = {.reaction = reaction,
                      .allocator = &state->allocator,
                      .bound = {.view = reaction->view, .storages = storages},
                      .lead = keel_lead_choose(reaction->view, storages)};
    reaction->entered.count = reaction->left.count = 0;
    reaction->arrivals.count = reaction->departures.count = 0;
    if (!review_sources(reaction, storages))
        compare_all(&job);
    else
        for (size_t i = 0; i < reaction->sources.count; i++)
            compare_logged(&job, keel_reader_unseen(&reaction->sources.items[i].reader));
    compare_window(&job);
    if (job.failed)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(make_lists(&job));
    /* Advancing now means that a condition which waits for a difference examines each change only
     * once. */
    if (!reaction->entered.count && !reaction->left.count)
        keel_reaction_advance(reaction);
    return KEEL_OK;
}

void keel_reaction_advance(keel_reaction *reaction)
{
    for (size_t i = 0; i < reaction->left.count; i++)
        keel_entries_remove(&reaction->members, keel_entity_index(reaction->left.items[i]));
    for (size_t i = 0; i < reaction->entered.count; i++)
        keel_reaction_add_member(reaction, reaction->entered.items[i]);
    for (size_t i = 0; i < reaction->sources.count; i++)
        reaction->sources.items[i].reader.position = reaction->sources.items[i].until;
    reaction->entered.count = reaction->left.count = 0;
    reaction->targets_seen = reaction->targets_now;
    reaction->stale = false;
}

void keel_reaction_inherit(keel_reaction *reaction, keel_reaction *list)
{
    while (list && strcmp(list->view->view.name, reaction->view->view.name) != 0)
        list = list->next;
    if (!list)
        return;
    keel_entries own = reaction->members;
    reaction->members = list->members;
    list->members = own;
}

/* ---- Reading ---- */

static const keel_reaction *reaction_of(keel_ctx *ctx, const keel_view *view)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return NULL;
    const keel_view_record *record = keel_view_record_of(view);
    bool is_world = ctx == &ctx->state->root;
    const keel_reaction *reaction =
        record && !is_world ? find(keel_system_state_of(ctx)->reactions, record) : NULL;
    if (!record)
        keel_ctx_record(ctx);
    else if (!reaction)
        (void)KEEL_REFUSE(
            ctx, KEEL_ERROR_ACCESS,
            "cannot read what entered or left view '%s': add KEEL_REACTS_TO(%s) to %s",
            record->view.name, record->view.name,
            is_world ? "the uses of a system or a cursor" : "its uses");
    return reaction;
}

static keel_log log_of(const keel_reaction_list *list)
{
    return (keel_log){.count = list->count, .entities = list->count ? list->items : NULL};
}

keel_log keel_view_read_entered(keel_ctx *ctx, const keel_view *view)
{
    const keel_reaction *reaction = reaction_of(ctx, view);
    return reaction ? log_of(&reaction->entered) : (keel_log){0};
}

keel_log keel_view_read_left(keel_ctx *ctx, const keel_view *view)
{
    const keel_reaction *reaction = reaction_of(ctx, view);
    return reaction ? log_of(&reaction->left) : (keel_log){0};
}

/* ---- Memory ---- */

static void release_lists(keel_reaction *reaction, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &reaction->entered);
    KEEL_ARRAY_RELEASE(allocator, &reaction->left);
    KEEL_ARRAY_RELEASE(allocator, &reaction->arrivals);
    KEEL_ARRAY_RELEASE(allocator, &reaction->departures);
    KEEL_ARRAY_RELEASE(allocator, &reaction->spare);
}

void keel_reaction_survey(keel_reaction *reaction, keel_survey *survey)
{
    keel_entries *members = &reaction->members;
    size_t bytes = KEEL_ARRAY_BYTES(&reaction->entered) + KEEL_ARRAY_BYTES(&reaction->left) +
                   KEEL_ARRAY_BYTES(&reaction->arrivals) + KEEL_ARRAY_BYTES(&reaction->departures) +
                   KEEL_ARRAY_BYTES(&reaction->spare);
    const size_t item_size = sizeof(keel_entity) + 2 * sizeof(uint32_t);
    if (keel_survey_buffer(survey, &reaction->demand, 0, bytes / item_size, item_size))
        release_lists(reaction, survey->allocator);
    keel_survey_count(survey, sizeof *reaction + KEEL_ARRAY_BYTES(&reaction->sources) +
                                  members->capacity * keel_entries_cell_size(members) +
                                  members->places.capacity * sizeof(keel_map_slot));
    if (survey->purpose == KEEL_SURVEY_TRIM)
        keel_survey_keep_failure(survey, keel_entries_trim(members, survey->allocator));
    for (size_t i = 0; i < reaction->sources.count; i++)
        if (!reaction->sources.items[i].reader.place)
            keel_turnover_survey(reaction->sources.items[i].storage, survey);
}

void keel_reaction_destroy(keel_reaction *reaction, const keel_allocator *allocator)
{
    for (size_t i = 0; i < reaction->sources.count; i++)
        keel_turnover_leave(reaction->sources.items[i].storage, &reaction->sources.items[i].reader);
    KEEL_ARRAY_RELEASE(allocator, &reaction->sources);
    keel_entries_release(&reaction->members, allocator);
    release_lists(reaction, allocator);
    KEEL_FREE(allocator, keel_reaction, reaction, 1);
}
