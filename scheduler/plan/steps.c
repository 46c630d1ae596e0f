/* Laying out a plan's steps: the sorted entries, with the conditions and deliveries that they need.
 */
#include "scheduler/plan/overlap.h"
#include "system/pipeline.h"

typedef struct layout {
    keel_plan *plan;
    keel_state *state;
    const keel_allocator *allocator;
    uint32_t *node_of_set;
    uint32_t *first_emitter; /* By resource: the first step with undelivered output. */
    keel_bitset undelivered; /* The resources for which that is set. */
    keel_bitset listed;      /* Uniques and reductions that the plan knows of. */
    keel_storages due;
    uint32_t after_flush; /* The first step since the latest flush. */
    uint32_t pipeline;    /* The latest pipeline's step. */
    size_t pipeline_end;  /* Where its systems end, among the sorted entries. */
} layout;

static keel_status add_node(layout *lay, keel_step_kind kind, const char *name,
                            keel_plan_node **node)
{
    keel_plan *plan = lay->plan;
    if (plan->nodes.count == KEEL_MAX_STEPS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the plan of workload '%s' has more than %d steps",
                         plan->workload->name, KEEL_MAX_STEPS);
    if (!KEEL_ARRAY_RESERVE(lay->allocator, &plan->nodes, plan->nodes.count + 1))
        return KEEL_ERROR_MEMORY;
    *node = memset(&plan->nodes.items[plan->nodes.count++], 0, sizeof **node);
    (*node)->plan = plan;
    (*node)->kind = kind;
    (*node)->name = name;
    (*node)->point = KEEL_NONE;
    return KEEL_OK;
}

/* Gives the newest node the systems from step `first` on that have output: for the resource of its
 * storage if it has one, or else of any kind. */
static keel_status list_systems(layout *lay, keel_plan_node *node, uint32_t first)
{
    keel_plan *plan = lay->plan;
    node->systems.first = (uint32_t)plan->systems.count;
    for (const keel_plan_node *at = &plan->nodes.items[first]; at < node; at++) {
        keel_system_state *system = at->kind == KEEL_STEP_SYSTEM ? at->item->system : NULL;
        if (!system || !keel_system_state_has_output(system) ||
            (node->storage &&
             !keel_bitset_has_inline(&system->access.emits, node->storage->resource)))
            continue;
        if (!KEEL_ARRAY_PUSH(lay->allocator, &plan->systems, system))
            return KEEL_ERROR_MEMORY;
        node->systems.count++;
    }
    return KEEL_OK;
}

static keel_status collect_due(layout *lay, const keel_access *access)
{
    for (size_t word = 0; word < lay->undelivered.word_count; word++) {
        uint64_t due = lay->undelivered.words[word];
        if (!access->exclusive)
            due &= keel_bitset_word(&access->reads, word) | keel_bitset_word(&access->writes, word);
        lay->undelivered.words[word] &= ~due;
        for (; due; due &= due - 1) {
            size_t resource = word * KEEL_WORD_BITS + (size_t)__builtin_ctzll(due);
            if (!KEEL_ARRAY_PUSH(lay->allocator, &lay->due,
                                 lay->state->resources.items[resource].storage))
                return KEEL_ERROR_MEMORY;
        }
    }
    return KEEL_OK;
}

/* Adds a delivery for each undelivered type that the item reads or writes. They are sorted by name,
 * since resource numbers depend on the order of first use. */
static keel_status add_deliveries_for(layout *lay, const keel_item *item)
{
    lay->due.count = 0;
    if (item->system)
        KEEL_TRY(collect_due(lay, &item->system->access));
    if (item->condition)
        KEEL_TRY(collect_due(lay, &item->condition->access));
    keel_storages_sort(lay->due.items, lay->due.count);
    for (size_t i = 0; i < lay->due.count; i++) {
        keel_storage *storage = lay->due.items[i];
        keel_plan_node *node;
        KEEL_TRY(add_node(lay, KEEL_STEP_DELIVERY, storage->type->name, &node));
        node->storage = storage;
        KEEL_TRY(list_systems(lay, node, lay->first_emitter[storage->resource]));
    }
    return KEEL_OK;
}

static keel_status note_emits(layout *lay, const keel_system_state *system)
{
    for (size_t i = 0; i < system->declared.emits.count; i++) {
        keel_storage *storage = system->declared.emits.items[i];
        if (!keel_bitset_has_inline(&lay->undelivered, storage->resource))
            lay->first_emitter[storage->resource] = (uint32_t)lay->plan->nodes.count - 1;
        KEEL_TRY(keel_bitset_add(&lay->undelivered, lay->allocator, storage->resource));
        if (storage->type->role != KEEL_ROLE_REDUCTION ||
            keel_bitset_has_inline(&lay->listed, storage->resource))
            continue;
        KEEL_TRY(keel_bitset_add(&lay->listed, lay->allocator, storage->resource));
        if (!KEEL_ARRAY_PUSH(lay->allocator, &lay->plan->reductions, storage))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static keel_status note_uniques(layout *lay, const keel_access *access)
{
    for (size_t word = 0; word * KEEL_WORD_BITS < lay->state->resources.count; word++) {
        uint64_t bits =
            keel_bitset_word(&access->reads, word) | keel_bitset_word(&access->writes, word);
        for (bits &= ~keel_bitset_word(&lay->listed, word); bits; bits &= bits - 1) {
            size_t resource = word * KEEL_WORD_BITS + (size_t)__builtin_ctzll(bits);
            const keel_storage *storage = lay->state->resources.items[resource].storage;
            if (!storage || storage->type->role != KEEL_ROLE_UNIQUE)
                continue;
            KEEL_TRY(keel_bitset_add(&lay->listed, lay->allocator, resource));
            if (!KEEL_ARRAY_PUSH(lay->allocator, &lay->plan->uniques,
                                 (keel_unique_need){storage, false}))
                return KEEL_ERROR_MEMORY;
        }
    }
    return KEEL_OK;
}

/* Adds the step of a system or of a set's condition. */
static keel_status add_item(layout *lay, keel_item *item, uint32_t point, keel_plan_node **node)
{
    KEEL_TRY(add_deliveries_for(lay, item));
    KEEL_TRY(
        add_node(lay, item->system ? KEEL_STEP_SYSTEM : KEEL_STEP_CONDITION, item->name, node));
    (*node)->item = item;
    (*node)->point = point;
    (*node)->main_thread = item->main_thread;
    if (item->condition)
        KEEL_TRY(note_uniques(lay, &item->condition->access));
    if (!item->system)
        return KEEL_OK;
    KEEL_TRY(note_uniques(lay, &item->system->access));
    return note_emits(lay, item->system);
}

/* If the set has a condition, makes the system that is about to be added depend on it. The set's
 * first system also adds the condition's step. */
static keel_status add_set_condition(layout *lay, uint32_t set_number)
{
    keel_plan *plan = lay->plan;
    const keel_set *set = &plan->order.sets.items[set_number];
    if (!set->item->condition)
        return KEEL_OK;
    if (!lay->node_of_set[set_number]) {
        keel_plan_node *node;
        KEEL_TRY(add_item(lay, set->item, keel_order_start_of(&plan->order, set->label), &node));
        lay->node_of_set[set_number] = keel_step_index(node) + 1;
        if (!KEEL_ARRAY_PUSH(lay->allocator, &plan->conditions, keel_step_index(node)))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_ARRAY_PUSH(lay->allocator, &plan->set_conditions, lay->node_of_set[set_number] - 1)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status add_system(layout *lay, uint32_t point)
{
    keel_plan *plan = lay->plan;
    const keel_order *order = &plan->order;
    const keel_entry *entry = &order->entries.items[point];
    uint32_t first_condition = (uint32_t)plan->set_conditions.count;
    bool main_thread = false;
    for (uint32_t i = 0; i < entry->label_count; i++) {
        const keel_label *label =
            &order->labels.items[order->memberships.items[entry->first_label + i]];
        for (uint32_t set = label->first_set; set != KEEL_NONE; set = order->sets.items[set].next) {
            main_thread |= order->sets.items[set].item->main_thread;
            KEEL_TRY(add_set_condition(lay, set));
        }
    }
    keel_plan_node *node;
    KEEL_TRY(add_item(lay, entry->item, point, &node));
    node->main_thread |= main_thread;
    node->set_conditions =
        (keel_extent){first_condition, (uint32_t)plan->set_conditions.count - first_condition};
    if (!node->set_conditions.count && !keel_condition_is_set(&entry->item->when))
        node->unconditional = entry->item->system;
    return KEEL_OK;
}

/* Adds the step of a pipeline, if one starts at this place of the sorted entries. Its systems emit
 * nothing, so all their deliveries can come before it. */
static keel_status add_pipeline(layout *lay, size_t first)
{
    const keel_order *order = &lay->plan->order;
    keel_system_state *systems[KEEL_MAX_PIPELINE];
    size_t count = keel_plan_find_pipeline(lay->plan, first, systems);
    if (count < 2)
        return KEEL_OK;
    for (size_t i = first; i < first + count; i++)
        KEEL_TRY(add_deliveries_for(lay, order->entries.items[order->sorted.items[i]].item));
    keel_plan_node *node;
    KEEL_TRY(add_node(lay, KEEL_STEP_PIPELINE, "pipeline", &node));
    node->pipeline = KEEL_NEW(lay->allocator, keel_pipeline, 1);
    if (!node->pipeline)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        node->pipeline->systems[i] = systems[i];
    node->pipeline->count = count;
    lay->pipeline = keel_step_index(node);
    lay->pipeline_end = first + count;
    return KEEL_OK;
}

static keel_status add_flush(layout *lay)
{
    keel_plan_node *node;
    KEEL_TRY(add_node(lay, KEEL_STEP_FLUSH, "flush", &node));
    KEEL_TRY(list_systems(lay, node, lay->after_flush));
    lay->after_flush = (uint32_t)lay->plan->nodes.count;
    keel_bitset_clear(&lay->undelivered);
    return KEEL_OK;
}

static bool needs_own_failure(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_DELIVERY || node->kind == KEEL_STEP_FLUSH;
}

static keel_status allocate_own_failures(const layout *lay)
{
    keel_plan *plan = lay->plan;
    size_t count = 0;
    for (size_t i = 0; i < plan->nodes.count; i++)
        count += needs_own_failure(&plan->nodes.items[i]);
    if (!KEEL_ARRAY_RESERVE(lay->allocator, &plan->errors, count))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < plan->nodes.count; i++)
        if (needs_own_failure(&plan->nodes.items[i]))
            plan->nodes.items[i].own_failure = &plan->errors.items[plan->errors.count++];
    return KEEL_OK;
}

static keel_status lay_out(layout *lay)
{
    keel_plan *plan = lay->plan;
    size_t count = plan->order.entries.count;
    if (!KEEL_ARRAY_RESERVE(lay->allocator, &plan->node_of_entry, count) ||
        !KEEL_ARRAY_RESERVE(lay->allocator, &plan->nodes, count + 1))
        return KEEL_ERROR_MEMORY;
    plan->node_of_entry.count = count;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = plan->order.sorted.items[i];
        keel_item_kind kind = plan->order.entries.items[point].item->kind;
        keel_plan_node *barrier;
        if (i >= lay->pipeline_end)
            KEEL_TRY(add_pipeline(lay, i));
        if (kind == KEEL_ITEM_SYSTEM)
            KEEL_TRY(add_system(lay, point));
        else if (kind == KEEL_ITEM_FLUSH)
            KEEL_TRY(add_flush(lay));
        else
            KEEL_TRY(add_node(lay, KEEL_STEP_BARRIER, "barrier", &barrier));
        plan->node_of_entry.items[point] = (uint32_t)plan->nodes.count - 1;
        if (i < lay->pipeline_end)
            plan->nodes.items[plan->nodes.count - 1].in_pipeline = lay->pipeline + 1;
    }
    KEEL_TRY(add_flush(lay));
    return allocate_own_failures(lay);
}

keel_status keel_plan_make_steps(keel_plan *plan, keel_state *state)
{
    layout lay = {.plan = plan, .state = state, .allocator = &state->allocator};
    lay.node_of_set = KEEL_NEW(lay.allocator, uint32_t, plan->order.sets.count);
    lay.first_emitter = KEEL_NEW(lay.allocator, uint32_t, state->resources.count);
    keel_status status = lay.node_of_set && lay.first_emitter ? lay_out(&lay) : KEEL_ERROR_MEMORY;
    KEEL_FREE(lay.allocator, uint32_t, lay.node_of_set, plan->order.sets.count);
    KEEL_FREE(lay.allocator, uint32_t, lay.first_emitter, state->resources.count);
    keel_bitset_release(&lay.undelivered, lay.allocator);
    keel_bitset_release(&lay.listed, lay.allocator);
    KEEL_ARRAY_RELEASE(lay.allocator, &lay.due);
    return status;
}
