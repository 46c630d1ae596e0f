/* Keeping each type's join statistics, and choosing from them which types to arrange. */
#include "grouping/choice.h"

#include "base/sort.h"
#include "grouping/depth_order.h"
#include "grouping/sample.h"
#include "relation/hierarchy.h"
#include "system/system.h"

enum {
    REVIEW_PERIOD = 32, /* Runs between reviews. The first reviews come sooner. */

    /* What a join saves on a term that is arranged: for each position of its lead term, and for
     * each row of a column. */
    LOOKUP_COST = 3,
    SCATTERED_ROW_COST = 8,
    HIDDEN_BREAK_COST = 40, /* And for each chunk that hidden entities cut off. */
    /* What arranging costs: for each row that comes or goes, and more if the entity stays, for it
     * then moves in all its storages. */
    CHANGE_COST = 10,
    TOGGLE_COST = 150,
    /* The net gain that a type needs to be arranged for the first time. Reversing a choice costs
     * PRICE_PER_ROW more for each row. */
    ENTRY_PRICE = 5000,
    PRICE_PER_ROW = 50,

    /* With fewer entities in the average archetype, archetypes cost more than the lookups they
     * save. */
    LEAST_MEAN_MEMBERS = 32,
    FREE_ARCHETYPES = 32
};

static void release_grouping(keel_state *state)
{
    keel_grouping *grouping = keel_grouping_find(state);
    const keel_allocator *allocator = &state->allocator;
    KEEL_ARRAY_RELEASE(allocator, &grouping->types);
    KEEL_ARRAY_RELEASE(allocator, &grouping->ranked);
    KEEL_ARRAY_RELEASE(allocator, &grouping->incoming_types);
    keel_archetypes_destroy(grouping->incoming_archetypes);
    KEEL_ARRAY_RELEASE(allocator, &grouping->automatic_groups);
    KEEL_ARRAY_RELEASE(allocator, &grouping->advice);
    keel_arena_release(&grouping->advice_memory, allocator);
    keel_arena_release(&grouping->arrangement, allocator);
    KEEL_FREE(allocator, keel_grouping, grouping, 1);
}

static void survey_grouping(keel_state *state, keel_survey *survey)
{
    keel_grouping *grouping = keel_grouping_find(state);
    survey->part = KEEL_MEMORY_ARCHETYPES;
    KEEL_SURVEY_SPARE(survey, &grouping->incoming_types);
    keel_archetypes_survey(grouping->incoming_archetypes, survey);
    if (survey->purpose == KEEL_SURVEY_TRIM) {
        keel_archetypes_destroy(grouping->incoming_archetypes);
        grouping->incoming_archetypes = NULL;
    }
}

keel_grouping *keel_grouping_of(keel_state *state)
{
    keel_extension *extension = &state->extensions[KEEL_EXTENSION_GROUPING];
    if (!extension->data)
        extension->data = KEEL_NEW(&state->allocator, keel_grouping, 1);
    if (extension->data)
        *extension = (keel_extension){
            .data = extension->data, .destroy = release_grouping, .survey = survey_grouping};
    return extension->data;
}

keel_status keel_statistics_cover(keel_statistics_list *list, const keel_state *state)
{
    if (!KEEL_ARRAY_RESERVE(&state->allocator, list, state->resources.count))
        return KEEL_ERROR_MEMORY;
    while (list->count < state->resources.count)
        list->items[list->count++] = (keel_type_statistics){0};
    return KEEL_OK;
}

/* ---- Counting ---- */

/* Only the systems of workloads count: looking at a world must change nothing in it. */
static bool counts(const keel_system_state *system)
{
    return system->scope[0] != '\0' && !system->declared.local;
}

/* Whether a term is on a component, and is the view's first term on that component. */
static bool is_joined(const keel_bound_view *bound, size_t term)
{
    for (size_t earlier = 0; earlier < term; earlier++)
        if (bound->storages[earlier] == bound->storages[term])
            return false;
    return !bound->view->terms[term].single;
}

/* A loop by depth counts as a join with keel_node, even if its view has a single type. */
static void collect_depths(keel_statistics_list *types, const keel_loop *loop)
{
    const keel_state *state = loop->ctx->state;
    uint32_t nodes = keel_hierarchy_storage(state)->resource;
    if (!loop->join.bound.view->filtered)
        keel_grouping_find(state)->depth_breaks += loop->usage.breaks;
    if (nodes < types->count) {
        types->items[nodes].gain += loop->usage.rows * SCATTERED_ROW_COST;
        types->items[nodes].breaks += loop->usage.breaks;
    }
}

/* A loop over one component, unless it picks rows, has breaks only where entities are hidden. */
static void collect_gaps(keel_statistics_list *types, const keel_loop *loop, uint64_t joined)
{
    const keel_bound_view *bound = &loop->join.bound;
    if (!joined || bound->view->picks_rows || bound->view->masks.either)
        return;
    uint32_t resource = bound->storages[__builtin_ctzll(joined)]->resource;
    if (resource >= types->count)
        return;
    types->items[resource].gain += loop->usage.breaks * HIDDEN_BREAK_COST;
    types->items[resource].breaks += loop->usage.breaks;
}

static void collect_loop(keel_statistics_list *types, const keel_loop *loop)
{
    bool by_depth = loop->sliced && keel_system_state_of(loop->ctx)->by_depth;
    const keel_bound_view *bound = &loop->join.bound;
    uint64_t joined = 0;
    for (size_t i = 0; i < bound->view->term_count; i++)
        joined |= (uint64_t)is_joined(bound, i) << i;
    if (by_depth)
        collect_depths(types, loop);
    if (!by_depth && !(joined & (joined - 1))) {
        collect_gaps(types, loop, joined);
        return;
    }
    for (; joined; joined &= joined - 1) {
        size_t term = (size_t)__builtin_ctzll(joined);
        uint32_t resource = bound->storages[term]->resource;
        if (resource >= types->count)
            continue;
        types->items[resource].gain += loop->usage.scanned * LOOKUP_COST;
        if (keel_term_reads_rows(&bound->view->terms[term]))
            types->items[resource].gain += loop->usage.rows * SCATTERED_ROW_COST;
        types->items[resource].breaks += loop->usage.breaks;
    }
}

/* `types` is null to discard the counts. */
static void collect_context(keel_statistics_list *types, keel_ctx *ctx)
{
    for (keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        /* Where slices are cut by cost, each of the three may be counted in another context. */
        if (types && (loop->usage.scanned || loop->usage.rows || loop->usage.breaks))
            collect_loop(types, loop);
        loop->usage = (keel_loop_usage){0};
    }
}

static void collect_systems(keel_statistics_list *types, const keel_state *state)
{
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next)
        for (size_t i = 0; counts(system) && i < system->contexts.count; i++)
            collect_context(types, system->contexts.items[i]);
}

/* Collects the counts of a context that is being destroyed. Its run made room for the types that it
 * declared. An exclusive system may have used others: if there is no memory for those, they are
 * only arranged later than they might have been. */
static void collect_retired(keel_ctx *ctx)
{
    keel_statistics_list *types = &keel_grouping_find(ctx->state)->types;
    if (!ctx->loops || !counts(keel_system_state_of(ctx)))
        return;
    (void)keel_statistics_cover(types, ctx->state);
    collect_context(types, ctx);
}

keel_status keel_grouping_collect(keel_state *state)
{
    keel_grouping *grouping = keel_grouping_find(state);
    if (!grouping || !state->options.auto_group)
        return KEEL_OK;
    KEEL_TRY(keel_statistics_cover(&grouping->types, state));
    collect_systems(&grouping->types, state);
    return KEEL_OK;
}

void keel_grouping_discard(keel_state *state)
{
    if (state->options.auto_group)
        collect_systems(NULL, state);
}

/* ---- Choosing ---- */

static uint64_t subtract_or_zero(uint64_t amount, uint64_t cost)
{
    return amount > cost ? amount - cost : 0;
}

uint64_t keel_grouping_upkeep(uint64_t changes, uint64_t toggles)
{
    return changes * CHANGE_COST + toggles * TOGGLE_COST;
}

static void refuse(keel_state *state, keel_storage *storage, keel_order_reason reason)
{
    keel_type_statistics *known = &keel_grouping_find(state)->types.items[storage->resource];
    if (storage->placement)
        keel_archetypes_remove_type(state->archetypes, storage);
    known->refusals += known->refusals < KEEL_MOST_REFUSALS;
    known->reason = (uint8_t)reason;
    known->balance = 0;
}

static uint64_t upkeep_since_review(const keel_storage *storage, const keel_type_statistics *known)
{
    return keel_grouping_upkeep(subtract_or_zero(storage->changes, known->changes),
                                subtract_or_zero(storage->toggles, known->toggles));
}

/* Adds the runs since the last review to a type's balance. Stops arranging the type if that no
 * longer pays. Returns whether a type that is not arranged should now be. */
static bool update_balance(keel_state *state, keel_storage *storage, keel_type_statistics *known)
{
    uint64_t upkeep = upkeep_since_review(storage, known);
    uint64_t price = ENTRY_PRICE + (uint64_t)storage->count * PRICE_PER_ROW;
    if (storage->placement) {
        known->balance = subtract_or_zero(known->balance + upkeep, known->gain);
        if (known->balance >= price)
            refuse(state, storage, KEEL_ORDER_CHURNS);
        return false;
    }
    /* Storages that line up and do not change have their joins cached. */
    bool disordered = known->breaks || upkeep;
    known->balance = subtract_or_zero(known->balance + (disordered ? known->gain : 0), 2 * upkeep);
    if (known->gain && 2 * upkeep >= known->gain)
        known->reason = KEEL_ORDER_CHURNS;
    else if (known->gain && !known->refusals)
        known->reason = KEEL_ORDER_LITTLE_GAIN;
    return known->balance >= (known->refusals ? price << known->refusals : ENTRY_PRICE);
}

/* Whether a type should be arranged along with one that is due. Arranging a type changes its row
 * order, so it no longer lines up with the types that it is joined with. If those were arranged at
 * later reviews, every entity would move each time. */
static bool would_follow(const keel_storage *storage, const keel_type_statistics *known)
{
    return !known->refusals && known->gain >= 2 * upkeep_since_review(storage, known) + ENTRY_PRICE;
}

/* Arranged types rank first, and then those that gain most. */
static bool ranks_before(const keel_grouping *grouping, const keel_storage *a,
                         const keel_storage *b)
{
    uint64_t first = grouping->types.items[a->resource].gain;
    uint64_t second = grouping->types.items[b->resource].gain;
    if (!a->placement != !b->placement)
        return a->placement != NULL;
    return first != second ? first > second : strcmp(a->type->name, b->type->name) < 0;
}

static bool resource_ranks_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_state *state = user;
    return ranks_before(keel_grouping_find(state), state->resources.items[a].storage,
                        state->resources.items[b].storage);
}

/* Goes down the ranking, and arranges each type that leaves the archetypes large enough. Types that
 * are arranged already stay so, unless `fragmented` is set. */
static keel_status choose(keel_state *state, const keel_numbers *ranked, size_t most,
                          bool fragmented)
{
    keel_entity_sample sample;
    keel_entity_sample_take(&sample, &state->entities);
    size_t taken = 0;
    for (size_t i = 0; i < ranked->count; i++) {
        keel_storage *storage = state->resources.items[ranked->items[i]].storage;
        size_t limit = storage->placement && !fragmented ? SIZE_MAX : most;
        if (taken == KEEL_MAX_ARRANGED_TYPES) {
            refuse(state, storage, KEEL_ORDER_TOO_MANY);
            continue;
        }
        if (!keel_entity_sample_divide(&sample, storage, limit)) {
            refuse(state, storage, KEEL_ORDER_FRAGMENTS);
            continue;
        }
        taken++;
        if (storage->placement)
            continue;
        if (!state->archetypes)
            state->archetypes = keel_archetypes_create(&state->allocator);
        if (!state->archetypes)
            return KEEL_ERROR_MEMORY;
        KEEL_TRY(keel_archetypes_add_type(state->archetypes, storage));
        keel_grouping_find(state)->types.items[storage->resource].balance = 0;
    }
    return KEEL_OK;
}

/* A hiding type takes part in every join without being a term, so it gets the highest gain of any
 * type. */
static void credit_hiding_types(const keel_state *state, keel_statistics_list *types)
{
    keel_hiders hiders = keel_hiders_in_use(&state->hiding);
    uint64_t gain = 0, breaks = 0;
    for (size_t i = 0; hiders && i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        const keel_type_statistics *known = &types->items[storage->resource];
        if (!keel_storage_may_be_arranged(storage))
            continue;
        gain = known->gain > gain ? known->gain : gain;
        breaks = known->breaks > breaks ? known->breaks : breaks;
    }
    while (hiders) {
        keel_type_statistics *known =
            &types->items[keel_hiders_take(&state->hiding, &hiders)->resource];
        known->gain = gain;
        known->breaks = breaks;
    }
}

static keel_status review(keel_state *state, keel_grouping *grouping)
{
    keel_numbers *ranked = &grouping->ranked;
    KEEL_TRY(keel_grouping_collect(state));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, ranked, 2 * state->storages.count))
        return KEEL_ERROR_MEMORY;
    credit_hiding_types(state, &grouping->types);
    ranked->count = 0;
    bool some_due = false;
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        if (!keel_storage_may_be_arranged(storage)) {
            if (storage->placement)
                keel_archetypes_remove_type(state->archetypes, storage);
            continue;
        }
        keel_type_statistics *known = &grouping->types.items[storage->resource];
        bool due = update_balance(state, storage, known);
        if (due || storage->placement || would_follow(storage, known))
            ranked->items[ranked->count++] = storage->resource;
        some_due |= due;
    }
    size_t most = FREE_ARCHETYPES + state->entities.alive_count / LEAST_MEAN_MEMBERS;
    bool fragmented = state->archetypes && keel_archetypes_sweep(state->archetypes) > 2 * most;
    keel_status status = KEEL_OK;
    if (some_due || fragmented) {
        keel_sort(ranked->items, ranked->items + ranked->count, ranked->count,
                  resource_ranks_before, state);
        status = choose(state, ranked, most, fragmented);
    }
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        keel_type_statistics *known = &grouping->types.items[storage->resource];
        known->gain = known->breaks = 0;
        known->changes = storage->changes;
        known->toggles = storage->toggles;
    }
    return status;
}

/* A file from release 0.1 may hold automatic groups, which archetype order replaces. Their types
 * line up and so show no gain, but have proved worth ordering, so they get the balance to be
 * arranged. */
static keel_status replace_automatic_groups(keel_state *state, keel_grouping *grouping)
{
    KEEL_TRY(keel_statistics_cover(&grouping->types, state));
    grouping->automatic_groups.count = 0;
    for (size_t i = 0; i < state->groups.count; i++) {
        keel_group *group = state->groups.items[i];
        if (!group->automatic || group->retired)
            continue;
        for (size_t k = 0; k < group->owned_count; k++) {
            const keel_storage *storage = group->storages[k];
            grouping->types.items[storage->resource] = (keel_type_statistics){
                .changes = storage->changes, .toggles = storage->toggles, .balance = ENTRY_PRICE};
        }
        keel_group_retire(group);
    }
    keel_state_free_retired_groups(state);
    return KEEL_OK;
}

keel_status keel_grouping_begin_run(keel_state *state)
{
    keel_grouping *grouping = keel_grouping_of(state);
    keel_systems *systems = keel_systems_of(state);
    if (!grouping || !systems)
        return KEEL_ERROR_MEMORY;
    systems->retire = collect_retired;
    uint64_t runs = grouping->runs;
    if (!runs)
        KEEL_TRY(replace_automatic_groups(state, grouping));
    bool reviews = !(runs % REVIEW_PERIOD) || (runs < REVIEW_PERIOD && !(runs & (runs - 1)));
    if (reviews)
        KEEL_TRY(review(state, grouping));
    grouping->runs++;
    KEEL_TRY(keel_archetypes_arrange(state->archetypes, KEEL_ARRANGE_ALL, NULL));
    return reviews ? keel_depth_order_review(state, &grouping->depth_breaks) : KEEL_OK;
}
