/* Comparing two confined steps, for the reasons that a plan gives. */
#include "scheduler/plan/overlap.h"

const keel_type *keel_steps_divider(const keel_plan_node *a, const keel_plan_node *b)
{
    return keel_step_is_confined(a) && keel_step_is_confined(b)
               ? keel_views_divider(a->item->system->own_view, b->item->system->own_view)
               : NULL;
}

/* A condition is never confined. */
static keel_touch touch_of(const keel_plan_node *node, size_t resource)
{
    keel_touch touch = keel_system_state_touch(node->item->system, resource);
    if (node->item->condition && keel_system_state_touch(node->item->condition, resource).read)
        touch.read = KEEL_REACH_ANY;
    return touch;
}

bool keel_steps_keep_to_own_rows(const keel_plan_node *a, const keel_plan_node *b, size_t resource)
{
    return keel_steps_divider(a, b) && keel_system_state_terms_on(a->item->system, resource) &&
           !keel_touches_conflict(touch_of(a, resource), touch_of(b, resource), true);
}

const char *keel_edge_why_not_divided(const keel_plan *plan, const keel_edge *edge)
{
    const keel_plan_node *from = &plan->nodes.items[edge->from];
    const keel_plan_node *to = &plan->nodes.items[edge->to];
    if (!keel_step_is_confined(from) || !keel_step_is_confined(to))
        return "";
    const keel_state *state = plan->workload->scheduler->state;
    for (size_t i = 0; i < state->resources.count; i++) {
        const keel_storage *storage = state->resources.items[i].storage;
        if (!storage || strcmp(storage->type->name, edge->subject) != 0 ||
            storage->type->role != KEEL_ROLE_COMPONENT)
            continue;
        if (!keel_steps_divider(from, to))
            return ", and their views can share an entity";
        return storage->observers.count ? ", and an index or a watch follows all its rows"
                                        : ", and a use, a term or a condition takes in "
                                          "all its rows";
    }
    return "";
}
