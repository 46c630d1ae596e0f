/* Finding a plan's edges, already transitively reduced.
 *
 * Steps are taken in order. Each resource remembers its last writer and the steps that have used it
 * since, so the candidates for a step's predecessors are found without comparing all pairs of
 * steps. Going from the latest candidate back, each becomes an edge unless a path through an edge
 * already taken leads to it.
 *
 * A confined system's use of its own rows is kept in separate lists. Pairs of steps are compared
 * only within those lists. */
#include "scheduler/plan/workload.h"
#include "system/confine.h"
#include "system/pipeline.h"

/* One step in a list of a resource's users. Lists end with 0, so the first cell is unused. */
typedef struct user_cell {
    uint32_t step, next;
} user_cell;

typedef struct resource_users {
    uint32_t writer, readers, emitters, own_readers, own_writers; /* Five lists. */
} resource_users;

typedef struct edge_finder {
    keel_plan *plan;
    const keel_allocator *allocator;
    resource_users *users;
    KEEL_ARRAY(user_cell) cells;
    uint64_t *candidates;
    uint64_t *ancestors; /* A triangle: step i has a bit for each earlier step. */
    uint32_t step;
    /* The step is a pipeline. It waits for all that its systems wait for, but joins no list of
     * users. */
    bool at_pipeline;
} edge_finder;

/* Where a step's row starts. Each row has `step / 64 + 1` words. */
static size_t row_start(size_t step)
{
    size_t blocks = step / KEEL_WORD_BITS;
    return KEEL_WORD_BITS * (blocks * (blocks + 1) / 2) + step % KEEL_WORD_BITS * (blocks + 1);
}

static void propose(const edge_finder *finder, uint32_t step)
{
    if (step < finder->step)
        finder->candidates[step / KEEL_WORD_BITS] |= (uint64_t)1 << step % KEEL_WORD_BITS;
}

static void propose_list(const edge_finder *finder, uint32_t cell)
{
    for (; cell; cell = finder->cells.items[cell].next)
        propose(finder, finder->cells.items[cell].step);
}

static void propose_entry(void *user, uint32_t entry, const char *label)
{
    (void)label;
    const edge_finder *finder = user;
    propose(finder, finder->plan->node_of_entry.items[entry]);
}

static keel_status join_list(edge_finder *finder, uint32_t *list)
{
    if (finder->at_pipeline)
        return KEEL_OK;
    if (!KEEL_ARRAY_PUSH(finder->allocator, &finder->cells, (user_cell){finder->step, *list}))
        return KEEL_ERROR_MEMORY;
    *list = (uint32_t)finder->cells.count - 1;
    return KEEL_OK;
}

/* Proposes the confined users whose views can share an entity with `view`. A writer removes the
 * earlier users of the same view from the list, since any later step that would wait for them waits
 * for the writer. */
static void propose_overlapping(edge_finder *finder, uint32_t *link, const keel_view_record *view,
                                bool writes)
{
    while (*link) {
        user_cell *cell = &finder->cells.items[*link];
        const keel_view_record *other =
            finder->plan->nodes.items[cell->step].item->system->own_view;
        if (other == view || !keel_views_divider(view, other))
            propose(finder, cell->step);
        if (writes && other == view && !finder->at_pipeline)
            *link = cell->next;
        else
            link = &cell->next;
    }
}

static keel_status use_own_rows(edge_finder *finder, size_t resource, const keel_view_record *view,
                                bool writes)
{
    resource_users *users = &finder->users[resource];
    propose_list(finder, users->writer);
    propose_overlapping(finder, &users->own_writers, view, writes);
    if (!writes)
        return join_list(finder, &users->own_readers);
    propose_list(finder, users->readers);
    propose_overlapping(finder, &users->own_readers, view, true);
    return join_list(finder, &users->own_writers);
}

/* `kind` is READ, WRITE or EMIT. A delivery stands between an emitter and any later reader. */
static keel_status use_resource(edge_finder *finder, size_t resource, keel_use_kind kind)
{
    resource_users *users = &finder->users[resource];
    propose_list(finder, users->writer);
    propose_list(finder, users->own_writers);
    if (kind != KEEL_USE_READ)
        propose_list(finder, users->readers);
    uint32_t *list = kind == KEEL_USE_READ ? &users->readers : &users->emitters;
    if (kind == KEEL_USE_WRITE) {
        propose_list(finder, users->emitters);
        propose_list(finder, users->own_readers);
        if (!finder->at_pipeline)
            *users = (resource_users){0};
        list = &users->writer;
    }
    return join_list(finder, list);
}

static keel_status use_as_declared(edge_finder *finder, const keel_system_state *system,
                                   size_t resource, keel_use_kind kind)
{
    if (!system->confined || kind == KEEL_USE_EMIT)
        return use_resource(finder, resource, kind);
    keel_touch touch = keel_system_state_touch(system, resource);
    if (touch.write == KEEL_REACH_ANY)
        return use_resource(finder, resource, KEEL_USE_WRITE);
    if (touch.read == KEEL_REACH_ANY)
        KEEL_TRY(use_resource(finder, resource, KEEL_USE_READ));
    return touch.write || touch.read == KEEL_REACH_OWN
               ? use_own_rows(finder, resource, system->own_view, touch.write)
               : KEEL_OK;
}

static keel_status use_resources(edge_finder *finder, const keel_system_state *system,
                                 const keel_bitset *set, keel_use_kind kind)
{
    for (size_t word = 0; word < set->word_count; word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            KEEL_TRY(use_as_declared(finder, system,
                                     word * KEEL_WORD_BITS + (size_t)__builtin_ctzll(bits), kind));
    return KEEL_OK;
}

static keel_status propose_for(edge_finder *finder, const keel_plan_node *node)
{
    keel_plan *plan = finder->plan;
    if (node->storage) {
        KEEL_TRY(use_resource(finder, node->storage->resource, KEEL_USE_WRITE));
        if (node->storage->hook_resource)
            KEEL_TRY(use_resource(finder, node->storage->hook_resource, KEEL_USE_WRITE));
    }
    keel_system_state *systems[2];
    for (size_t i = keel_step_systems(node, systems); i-- > 0;) {
        KEEL_TRY(use_resources(finder, systems[i], &systems[i]->access.writes, KEEL_USE_WRITE));
        KEEL_TRY(use_resources(finder, systems[i], &systems[i]->access.reads, KEEL_USE_READ));
        KEEL_TRY(use_resources(finder, systems[i], &systems[i]->access.emits, KEEL_USE_EMIT));
    }
    for (uint32_t i = 0; i < node->set_conditions.count; i++)
        propose(finder, plan->set_conditions.items[node->set_conditions.first + i]);
    if (node->in_pipeline)
        propose(finder, node->in_pipeline - 1);
    if (node->point != KEEL_NONE)
        keel_order_visit_earlier(&plan->order, node->point, propose_entry, finder);
    return KEEL_OK;
}

static keel_status propose_for_pipeline(edge_finder *finder, const keel_plan_node *node)
{
    finder->at_pipeline = true;
    for (size_t i = 1; i <= node->pipeline->count; i++)
        KEEL_TRY(propose_for(finder, node + i));
    finder->at_pipeline = false;
    return KEEL_OK;
}

/* Turns the candidates into edges, and clears them. */
static keel_status reduce(edge_finder *finder, keel_plan_node *node)
{
    keel_numbers *edges = &finder->plan->predecessors;
    uint64_t *row = &finder->ancestors[row_start(finder->step)];
    node->first_earlier = (uint32_t)edges->count;
    for (size_t word = finder->step / KEEL_WORD_BITS + 1; word-- > 0;) {
        for (uint64_t bits; (bits = finder->candidates[word] & ~row[word]) != 0;) {
            size_t bit = KEEL_WORD_BITS - 1 - (size_t)__builtin_clzll(bits);
            size_t earlier = word * KEEL_WORD_BITS + bit;
            const uint64_t *earlier_row = &finder->ancestors[row_start(earlier)];
            for (size_t i = 0; i <= word; i++)
                row[i] |= earlier_row[i];
            row[word] |= (uint64_t)1 << bit;
            if (edges->count == KEEL_MAX_EDGES)
                return KEEL_FAIL(KEEL_ERROR_LIMIT,
                                 "the plan of workload '%s' has more than %d edges: put a barrier "
                                 "between its large sets",
                                 finder->plan->workload->name, KEEL_MAX_EDGES);
            if (!KEEL_ARRAY_PUSH(finder->allocator, edges, (uint32_t)earlier))
                return KEEL_ERROR_MEMORY;
        }
        finder->candidates[word] = 0;
    }
    node->earlier_count = (uint32_t)edges->count - node->first_earlier;
    for (size_t low = node->first_earlier, end = edges->count; low + 1 < end; low++, end--) {
        uint32_t latest = edges->items[low];
        edges->items[low] = edges->items[end - 1];
        edges->items[end - 1] = latest;
    }
    return KEEL_OK;
}

static keel_status find_edges(edge_finder *finder)
{
    keel_plan *plan = finder->plan;
    if (!KEEL_ARRAY_PUSH(finder->allocator, &finder->cells, (user_cell){0}))
        return KEEL_ERROR_MEMORY;
    uint32_t fence = KEEL_NONE;
    for (uint32_t step = 0; step < plan->nodes.count; step++) {
        keel_plan_node *node = &plan->nodes.items[step];
        finder->step = step;
        if (fence != KEEL_NONE)
            propose(finder, fence);
        if (keel_step_is_fence(node)) {
            for (uint32_t earlier = fence == KEEL_NONE ? 0 : fence; earlier < step; earlier++)
                propose(finder, earlier);
            fence = step;
        } else {
            KEEL_TRY(node->pipeline ? propose_for_pipeline(finder, node)
                                    : propose_for(finder, node));
        }
        KEEL_TRY(reduce(finder, node));
        if (!node->earlier_count || keel_step_earlier(node, node->earlier_count - 1) != step - 1)
            plan->chain_from = step;
    }
    return KEEL_OK;
}

keel_status keel_plan_make_edges(keel_plan *plan, const keel_state *state)
{
    edge_finder finder = {.plan = plan, .allocator = &state->allocator};
    size_t row_words = plan->nodes.count / KEEL_WORD_BITS + 1;
    size_t all_words = row_start(plan->nodes.count);
    finder.users = KEEL_NEW(finder.allocator, resource_users, state->resources.count);
    finder.candidates = KEEL_NEW(finder.allocator, uint64_t, row_words);
    finder.ancestors = KEEL_NEW(finder.allocator, uint64_t, all_words);
    keel_status status = finder.users && finder.candidates && finder.ancestors ? find_edges(&finder)
                                                                               : KEEL_ERROR_MEMORY;
    KEEL_FREE(finder.allocator, resource_users, finder.users, state->resources.count);
    KEEL_FREE(finder.allocator, uint64_t, finder.candidates, row_words);
    KEEL_FREE(finder.allocator, uint64_t, finder.ancestors, all_words);
    KEEL_ARRAY_RELEASE(finder.allocator, &finder.cells);
    return status;
}
