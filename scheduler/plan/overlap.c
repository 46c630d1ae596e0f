/* Comparing two confined steps, to explain why they do or do not conflict. */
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
        return storage->observers.count ? ", and an index or a watch observes all its rows"
                                        : ", and a use, a term or a condition reaches "
                                          "all its rows";
    }
    return "";
}

static bool reads_what_other_writes(const keel_system_state *condition, const keel_plan_node *other)
{
    return condition && keel_bitset_intersects_inline(&condition->access.reads,
                                                      &other->item->system->access.writes);
}

bool keel_steps_would_overlap(keel_plan *plan, uint32_t from, uint32_t to)
{
    const keel_plan_node *earlier = &plan->nodes.items[from];
    const keel_plan_node *later = &plan->nodes.items[to];
    const keel_system_state *a = earlier->item->system;
    const keel_system_state *b = later->item->system;
    if (!keel_views_divider(a->own_view, b->own_view) || !keel_systems_can_share_pieces(a, b) ||
        reads_what_other_writes(earlier->item->condition, later) ||
        reads_what_other_writes(later->item->condition, earlier))
        return false;
    return !keel_order_label_between(&plan->order, earlier->point, later->point);
}
