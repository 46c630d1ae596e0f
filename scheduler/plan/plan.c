/* Keeping a plan up to date, and checking that the uniques that it needs are there. */
#include "scheduler/plan/workload.h"
#include "system/pipeline.h"

void keel_plan_release(keel_plan *plan, const keel_allocator *allocator)
{
    keel_order_release(&plan->order);
    for (size_t i = 0; i < plan->nodes.count; i++) {
        KEEL_ARRAY_RELEASE(allocator, &plan->nodes.items[i].pieces);
        keel_pipeline_destroy(plan->nodes.items[i].pipeline, allocator);
    }
    KEEL_ARRAY_RELEASE(allocator, &plan->nodes);
    KEEL_ARRAY_RELEASE(allocator, &plan->systems);
    KEEL_ARRAY_RELEASE(allocator, &plan->errors);
    KEEL_ARRAY_RELEASE(allocator, &plan->reductions);
    KEEL_ARRAY_RELEASE(allocator, &plan->uniques);
    keel_numbers *lists[] = {&plan->node_of_entry, &plan->predecessors, &plan->set_conditions,
                             &plan->conditions,    &plan->successors,   &plan->roots,
                             &plan->ranked};
    for (size_t i = 0; i < sizeof lists / sizeof(keel_numbers *); i++)
        KEEL_ARRAY_RELEASE(allocator, lists[i]);
    keel_bitset_release(&plan->created, allocator);
    *plan = (keel_plan){0};
}

bool keel_plan_is_current(keel_plan *plan)
{
    if (!plan->built)
        return false;
    const keel_scheduler *scheduler = plan->workload->scheduler;
    if (plan->version == scheduler->version)
        return true;
    keel_workload_reach(plan->workload);
    for (const keel_workload *at = plan->workload; at; at = at->next_reached)
        if (at->changed > plan->version)
            return false;
    plan->version = scheduler->version;
    return true;
}

static keel_status refresh_item(const keel_item *item)
{
    if (item->system)
        KEEL_TRY(keel_system_state_refresh(item->system));
    return item->condition ? keel_system_state_refresh(item->condition) : KEEL_OK;
}

static keel_status build(keel_plan *plan, keel_state *state)
{
    keel_workload_reach(plan->workload);
    for (keel_workload *at = plan->workload; at; at = at->next_reached)
        keel_workload_close_gaps(at);
    KEEL_TRY(keel_order_build(&plan->order, plan->workload));
    for (size_t i = 0; i < plan->order.entries.count; i++)
        KEEL_TRY(refresh_item(plan->order.entries.items[i].item));
    for (size_t i = 0; i < plan->order.sets.count; i++)
        KEEL_TRY(refresh_item(plan->order.sets.items[i].item));
    KEEL_TRY(keel_plan_make_steps(plan, state));
    KEEL_TRY(keel_plan_make_edges(plan, state));
    return keel_bitset_reserve(&plan->created, &state->allocator, state->resources.count);
}

keel_status keel_plan_update(keel_workload *workload)
{
    keel_plan *plan = &workload->plan;
    keel_state *state = workload->scheduler->state;
    if (plan->access_version == state->access_version && keel_plan_is_current(plan))
        return KEEL_OK;
    keel_plan_release(plan, &state->allocator);
    plan->workload = workload;
    KEEL_TRY(build(plan, state));
    plan->built = true;
    plan->version = workload->scheduler->version;
    plan->access_version = state->access_version;
    return KEEL_OK;
}

/* ---- Uniques ---- */

/* If a system's `when.not_empty` view has a unique, the system is skipped while that unique is
 * missing. So the unique is not required. */
static keel_status allow_awaited_uniques(keel_plan *plan, const keel_state *state,
                                         const keel_view_record *record)
{
    for (size_t i = 0; record && i < record->term_count; i++) {
        const keel_storage *storage = keel_state_find(state, record->terms[i].type);
        if (storage)
            KEEL_TRY(keel_bitset_add(&plan->created, &state->allocator, storage->resource));
    }
    return KEEL_OK;
}

/* Clears `*lasting` if the answer may change when a system that runs once has run, or is rolled
 * back. */
static keel_status check_each_step(keel_plan *plan, const keel_state *state, bool *lasting)
{
    keel_bitset_clear(&plan->created);
    bool commands = false;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const keel_plan_node *node = &plan->nodes.items[i];
        if (commands && node->kind == KEEL_STEP_FLUSH)
            break; /* The flush's commands may create any unique. */
        keel_system_state *systems[2];
        size_t count = keel_step_systems(node, systems);
        if (count && node->item->when.once)
            *lasting = false;
        if (!count || keel_item_is_dormant(node->item))
            continue;
        if (keel_step_is_exclusive(node))
            break; /* An exclusive system may create any unique too. */
        commands |= systems[0]->declared.commands;
        KEEL_TRY(allow_awaited_uniques(plan, state, node->item->awaited));
        KEEL_TRY(
            keel_bitset_add_all(&plan->created, &state->allocator, &systems[0]->declared.edits));
        for (size_t k = 0; k < count; k++)
            KEEL_TRY(keel_system_state_check_uniques(systems[k], &plan->created));
    }
    return KEEL_OK;
}

keel_status keel_plan_check_uniques(keel_plan *plan)
{
    const keel_scheduler *scheduler = plan->workload->scheduler;
    bool all_present = true;
    for (size_t i = 0; i < plan->uniques.count; i++) {
        keel_unique_need *need = &plan->uniques.items[i];
        bool present = need->storage->count != 0;
        if (present != need->present) {
            need->present = present;
            plan->uniques_checked = false;
        }
        all_present &= present;
    }
    if (all_present || (plan->uniques_checked && plan->toggles == scheduler->toggles))
        return KEEL_OK;
    bool lasting = true;
    KEEL_TRY(check_each_step(plan, scheduler->state, &lasting));
    plan->uniques_checked = lasting;
    plan->toggles = scheduler->toggles;
    return KEEL_OK;
}
