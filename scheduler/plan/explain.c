/* A plan through the public API: its steps, its edges and their reasons. */
#include "scheduler/plan/overlap.h"
#include "system/pipeline.h"

#include <stdio.h>

static const double SECONDS_PER_NANOSECOND = 1e-9;

const keel_plan *keel_workload_plan(keel_workload *workload)
{
    if (keel_workload_check(workload, "plan a workload") != KEEL_OK ||
        keel_plan_update(workload) != KEEL_OK)
        return NULL;
    return &workload->plan;
}

/* Checks a plan, and gives the workload's own mutable pointer to it, since walking a plan writes
 * marks in it. */
static keel_status open_plan(const keel_plan *given, const void *output, keel_plan **plan)
{
    if (!given || !output)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot read a plan: the %s is null",
                         given ? "output" : "plan");
    KEEL_TRY(keel_workload_check(given->workload, "read a plan"));
    *plan = &given->workload->plan;
    if (!keel_plan_is_current(*plan))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "workload '%s' has changed: call keel_workload_plan() again",
                         given->workload->name);
    return KEEL_OK;
}

static keel_status check_index(size_t index, size_t count, const char *what)
{
    if (index >= count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the plan has %zu %ss, and so none at %zu", count,
                         what, index);
    return KEEL_OK;
}

/* ---- Steps ---- */

size_t keel_plan_step_count(const keel_plan *plan)
{
    keel_plan *own;
    return open_plan(plan, plan, &own) == KEEL_OK ? own->nodes.count : 0;
}

keel_status keel_plan_get_step(const keel_plan *plan, size_t index, keel_step *step)
{
    keel_plan *own;
    KEEL_TRY(open_plan(plan, step, &own));
    KEEL_TRY(check_index(index, own->nodes.count, "step"));
    const keel_plan_node *node = &own->nodes.items[index];
    *step = (keel_step){.kind = node->kind,
                        .name = node->name,
                        .split = keel_step_is_split(node),
                        .main_thread = node->main_thread,
                        .outcome = node->outcome,
                        .seconds = node->cost.elapsed * SECONDS_PER_NANOSECOND,
                        .work_seconds = node->cost.work * SECONDS_PER_NANOSECOND};
    return KEEL_OK;
}

keel_status keel_plan_describe_step(const keel_plan *plan, size_t index, keel_write_fn write,
                                    void *user)
{
    keel_plan *own;
    KEEL_TRY(open_plan(plan, write ? plan : NULL, &own));
    KEEL_TRY(check_index(index, own->nodes.count, "step"));
    return keel_step_describe(&own->nodes.items[index], write, user);
}

keel_status keel_plan_find_system(const keel_plan *plan, const char *name, size_t *index)
{
    keel_plan *own;
    keel_item *item;
    KEEL_TRY(open_plan(plan, index, &own));
    KEEL_TRY(keel_workload_find_system(own->workload, name, &item, NULL));
    *index = 0;
    while (own->nodes.items[*index].item != item)
        ++*index;
    return KEEL_OK;
}

/* ---- Reasons ---- */

/* The strongest way in which a step uses a resource, counting an edit as a write. */
static keel_use_kind use_of(const keel_plan_node *node, size_t resource, bool *also_emits)
{
    *also_emits = false;
    const keel_storage *delivered = node->storage;
    if (delivered &&
        (delivered->resource == resource || (resource && delivered->hook_resource == resource)))
        return KEEL_USE_WRITE;
    keel_use_kind use = KEEL_USE_END;
    keel_system_state *systems[2];
    for (size_t i = keel_step_systems(node, systems); i-- > 0;) {
        if (keel_bitset_has_inline(&systems[i]->access.writes, resource))
            return KEEL_USE_WRITE;
        if (keel_bitset_has_inline(&systems[i]->access.reads, resource))
            use = KEEL_USE_READ;
        *also_emits |= keel_bitset_has_inline(&systems[i]->access.emits, resource);
    }
    return use == KEEL_USE_END && *also_emits ? KEEL_USE_EMIT : use;
}

static bool conflict_on(const keel_plan_node *from, const keel_plan_node *to, size_t resource,
                        keel_edge *edge)
{
    bool from_emits;
    bool to_emits;
    edge->from_use = use_of(from, resource, &from_emits);
    if (edge->from_use == KEEL_USE_END)
        return false;
    edge->to_use = use_of(to, resource, &to_emits);
    if (edge->from_use == KEEL_USE_READ && edge->to_use == KEEL_USE_READ) {
        if (from_emits)
            edge->from_use = KEEL_USE_EMIT;
        else if (to_emits)
            edge->to_use = KEEL_USE_EMIT;
    }
    return edge->to_use != KEEL_USE_END &&
           (edge->from_use != edge->to_use || edge->from_use == KEEL_USE_WRITE);
}

/* Whether a chain of groups leads from one storage to the other. `family` has room for all. */
static bool is_grouped_with(const keel_storage *storage, const keel_storage *other,
                            keel_bitset *family, const keel_state *state)
{
    keel_bitset_clear(family);
    keel_bitset_set(family, storage->resource);
    for (size_t known = 0; known < keel_bitset_count(family);) {
        known = keel_bitset_count(family);
        for (size_t i = 0; i < state->groups.count; i++) {
            const keel_group *group = state->groups.items[i];
            bool related = false;
            for (uint32_t k = 0; !group->retired && k < group->type_count; k++)
                related |= keel_bitset_has_inline(family, group->storages[k]->resource);
            for (uint32_t k = 0; related && k < group->type_count; k++)
                keel_bitset_set(family, group->storages[k]->resource);
        }
    }
    return keel_bitset_has_inline(family, other->resource);
}

/* Tells an edit from a write, and notes a write that only a group brought about. */
static void refine_write(const keel_plan_node *node, const keel_storage *storage,
                         keel_use_kind *use, const char **grouped_with)
{
    if (*use != KEEL_USE_WRITE || !storage || node->kind != KEEL_STEP_SYSTEM)
        return;
    const keel_system_state *system = node->item->system;
    if (keel_bitset_has_inline(&system->declared.edits, storage->resource))
        *use = KEEL_USE_EDIT;
    if (keel_bitset_has_inline(&system->declared.writes, storage->resource) ||
        keel_bitset_has_inline(&system->declared.confined_writes, storage->resource) ||
        !storage->groups.count)
        return;
    const keel_state *state = system->first.state;
    for (size_t i = 0; i < system->declared.uses.count && !*grouped_with; i++) {
        const keel_use *declared = &system->declared.uses.items[i];
        if (declared->kind == KEEL_USE_EDIT &&
            is_grouped_with(keel_state_find(state, declared->type), storage, &node->plan->created,
                            state))
            *grouped_with = declared->type->name;
    }
}

/* A conflict that the user declared is a better reason than one that a group causes. Ties go by
 * name, since resource numbers depend on the order of first use. */
static bool is_better(const keel_edge *edge, const keel_edge *best)
{
    if (!edge->grouped_with != !best->grouped_with)
        return !edge->grouped_with;
    return strcmp(edge->subject, best->subject) < 0;
}

static bool find_conflict(const keel_plan_node *from, const keel_plan_node *to, keel_edge *best)
{
    const keel_state *state = from->plan->workload->scheduler->state;
    bool found = false;
    for (size_t i = 0; i < state->resources.count; i++) {
        const keel_resource *resource = &state->resources.items[i];
        keel_edge edge = {.from = best->from, .to = best->to, .subject = resource->name};
        if (!conflict_on(from, to, i, &edge) || keel_steps_keep_to_own_rows(from, to, i))
            continue;
        refine_write(from, resource->storage, &edge.from_use, &edge.grouped_with);
        refine_write(to, resource->storage, &edge.to_use, &edge.grouped_with);
        if (!found || is_better(&edge, best))
            *best = edge;
        found = true;
    }
    return found;
}

static bool set_reason(keel_edge *edge, keel_reason reason, const char *subject)
{
    edge->reason = reason;
    edge->subject = subject;
    return true;
}

static bool find_own_reason(keel_plan *plan, size_t from_step, size_t to_step, keel_edge *edge)
{
    const keel_plan_node *from = &plan->nodes.items[from_step];
    const keel_plan_node *to = &plan->nodes.items[to_step];
    *edge = (keel_edge){.from = from_step, .to = to_step, .subject = ""};
    if (from->kind == KEEL_STEP_FLUSH || to->kind == KEEL_STEP_FLUSH)
        return set_reason(edge, KEEL_REASON_FLUSH, "");
    if (from->kind == KEEL_STEP_BARRIER || to->kind == KEEL_STEP_BARRIER)
        return set_reason(edge, KEEL_REASON_BARRIER, "");
    if (keel_step_is_exclusive(from) || keel_step_is_exclusive(to))
        return set_reason(edge, KEEL_REASON_EXCLUSIVE, "");
    for (uint32_t i = 0; i < to->set_conditions.count; i++)
        if (plan->set_conditions.items[to->set_conditions.first + i] == from_step)
            return set_reason(edge, KEEL_REASON_CONDITION, from->name);
    if (find_conflict(from, to, edge))
        return true;
    if (from->kind != KEEL_STEP_SYSTEM || to->point == KEEL_NONE)
        return false;
    const char *label = keel_order_label_between(&plan->order, from->point, to->point);
    return label && set_reason(edge, KEEL_REASON_ORDER, label);
}

/* Whether there is a direct reason, as opposed to a chain of edges, why the two steps cannot
 * overlap. `from` is the earlier. */
static bool find_reason(keel_plan *plan, size_t from, size_t to, keel_edge *edge)
{
    if (find_own_reason(plan, from, to, edge))
        return true;
    const keel_plan_node *later = &plan->nodes.items[to];
    const char *waiter = later->in_pipeline == from + 1 ? later->name : NULL;
    for (size_t i = 1; !waiter && later->pipeline && i <= later->pipeline->count; i++)
        if (find_own_reason(plan, from, to + i, edge))
            waiter = later[i].name;
    *edge = (keel_edge){.from = from, .to = to, .subject = ""};
    return waiter && set_reason(edge, KEEL_REASON_PIPELINE, waiter);
}

/* ---- Edges ---- */

size_t keel_plan_edge_count(const keel_plan *plan)
{
    keel_plan *own;
    return open_plan(plan, plan, &own) == KEEL_OK ? own->predecessors.count : 0;
}

keel_status keel_plan_get_edge(const keel_plan *plan, size_t index, keel_edge *edge)
{
    keel_plan *own;
    KEEL_TRY(open_plan(plan, edge, &own));
    KEEL_TRY(check_index(index, own->predecessors.count, "edge"));
    size_t low = 0;
    for (size_t high = own->nodes.count; low + 1 < high;) {
        size_t middle = (low + high) / 2;
        if (own->nodes.items[middle].first_earlier <= index)
            low = middle;
        else
            high = middle;
    }
    find_reason(own, own->predecessors.items[index], low, edge);
    return KEEL_OK;
}

/* A step's place on a shortest path to the goal. A distance of 0 means that it has none. */
typedef struct hop {
    uint32_t next, distance;
} hop;

static keel_status find_chain(keel_plan *plan, uint32_t from, uint32_t to, keel_edge *edges,
                              size_t capacity, size_t *count)
{
    const keel_allocator *allocator = plan->order.allocator;
    hop *hops = KEEL_NEW(allocator, hop, to + 1);
    if (!hops)
        return KEEL_ERROR_MEMORY;
    hops[to].distance = 1;
    for (uint32_t step = to; step > from; step--) {
        const keel_plan_node *node = &plan->nodes.items[step];
        for (uint32_t i = 0; hops[step].distance && i < node->earlier_count; i++) {
            hop *earlier = &hops[keel_step_earlier(node, i)];
            if (!earlier->distance || earlier->distance > hops[step].distance)
                *earlier = (hop){step, hops[step].distance + 1};
        }
    }
    *count = hops[from].distance ? hops[from].distance - 1 : 0;
    for (size_t i = 0; i < *count && i < capacity; i++, from = hops[from].next)
        find_reason(plan, from, hops[from].next, &edges[i]);
    KEEL_FREE(allocator, hop, hops, to + 1);
    return KEEL_OK;
}

keel_status keel_plan_explain(const keel_plan *plan, size_t step, size_t other, keel_edge *edges,
                              size_t capacity, size_t *count)
{
    keel_plan *own;
    KEEL_TRY(open_plan(plan, edges || !capacity ? count : NULL, &own));
    size_t from = step < other ? step : other;
    size_t to = step < other ? other : step;
    KEEL_TRY(check_index(to, own->nodes.count, "step"));
    if (from == to)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "both steps are '%s': name two different ones",
                         own->nodes.items[to].name);
    keel_edge direct;
    if (!find_reason(own, from, to, &direct))
        return find_chain(own, (uint32_t)from, (uint32_t)to, edges, capacity, count);
    if (capacity)
        edges[0] = direct;
    *count = 1;
    return KEEL_OK;
}

/* ---- Sentences ---- */

enum {
    PHRASE_SIZE = KEEL_MAX_NAME + 32,
    SENTENCE_SIZE = 6 * PHRASE_SIZE
};

static void name_step(const keel_plan_node *node, char phrase[PHRASE_SIZE])
{
    static const char *const articles[] = {[KEEL_STEP_SYSTEM] = "",
                                           [KEEL_STEP_CONDITION] = "the condition of ",
                                           [KEEL_STEP_DELIVERY] = "the delivery of ",
                                           [KEEL_STEP_BARRIER] = "a ",
                                           [KEEL_STEP_FLUSH] = "a ",
                                           [KEEL_STEP_PIPELINE] = "a "};
    snprintf(phrase, PHRASE_SIZE, "%s%s", articles[node->kind], node->name);
}

const char *keel_use_name(keel_use_kind use)
{
    if (use == KEEL_USE_READ || use == KEEL_USE_EMIT)
        return use == KEEL_USE_READ ? "read" : "emit";
    return use == KEEL_USE_EDIT ? "edit" : "write";
}

keel_status keel_plan_describe_edge(const keel_plan *plan, const keel_edge *edge,
                                    keel_write_fn write, void *user)
{
    keel_plan *own;
    KEEL_TRY(open_plan(plan, write ? plan : NULL, &own));
    if (!edge || !edge->subject || edge->from >= edge->to || edge->to >= own->nodes.count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the edge is not one of this plan's: get it from keel_plan_get_edge() or "
                         "keel_plan_explain()");
    char from[PHRASE_SIZE];
    char to[PHRASE_SIZE];
    char text[SENTENCE_SIZE];
    name_step(&own->nodes.items[edge->from], from);
    name_step(&own->nodes.items[edge->to], to);
    const char *subject = edge->subject;
    if (edge->reason == KEEL_REASON_ACCESS && edge->grouped_with)
        snprintf(text, sizeof text,
                 "%s %ss %s, which %s %ss, as an edit of %s moves its group's rows", from,
                 keel_use_name(edge->from_use), subject, to, keel_use_name(edge->to_use),
                 edge->grouped_with);
    else if (edge->reason == KEEL_REASON_ACCESS)
        snprintf(text, sizeof text, "%s %ss %s, which %s %ss%s", from,
                 keel_use_name(edge->from_use), subject, to, keel_use_name(edge->to_use),
                 keel_edge_why_not_divided(own, edge));
    else if (edge->reason == KEEL_REASON_ORDER)
        snprintf(text, sizeof text, "%s is ordered before %s by the label %s", from, to, subject);
    else if (edge->reason == KEEL_REASON_CONDITION)
        snprintf(text, sizeof text, "%s decides whether %s runs", from, to);
    else if (edge->reason == KEEL_REASON_PIPELINE && own->nodes.items[edge->to].pipeline)
        snprintf(text, sizeof text, "%s precedes %s, which is in the pipeline", from, subject);
    else if (edge->reason == KEEL_REASON_PIPELINE)
        snprintf(text, sizeof text, "%s is in the pipeline", to);
    else if (edge->reason == KEEL_REASON_EXCLUSIVE)
        snprintf(text, sizeof text, "%s precedes %s, and %s is exclusive", from, to,
                 keel_step_is_exclusive(&own->nodes.items[edge->from]) ? from : to);
    else
        snprintf(text, sizeof text, "%s precedes %s", from, to);
    keel_error_mark before = keel_error_tell();
    return keel_callback_result(before, write(user, text, strlen(text)), "the write callback");
}
