/* A plan's confined systems: which may overlap, which form pipelines, and why. */
#ifndef KEEL_SCHEDULER_PLAN_OVERLAP_H
#define KEEL_SCHEDULER_PLAN_OVERLAP_H

#include "scheduler/plan/workload.h"
#include "system/confine.h"

static inline bool keel_step_is_confined(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_SYSTEM && node->item->system->confined;
}

static inline bool keel_step_has_description(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_PIPELINE || keel_step_is_confined(node);
}

/* Whether two steps would have no direct reason to be kept apart if both were confined. Both must
 * be systems with a view that they could be confined to. */
bool keel_steps_would_overlap(keel_plan *plan, uint32_t from, uint32_t to);

/* If both steps are confined systems whose views cannot share an entity, a type that shows why: one
 * view requires it and the other excludes it. Otherwise null. */
const keel_type *keel_steps_divider(const keel_plan_node *a, const keel_plan_node *b);

/* Whether two steps that use a resource have no conflict on it, because each keeps to the rows of
 * its own view and the views cannot share an entity. */
bool keel_steps_keep_to_own_rows(const keel_plan_node *a, const keel_plan_node *b, size_t resource);

/* For an edge between two confined systems, a clause that says why they still conflict, to end the
 * edge's description. Otherwise "". */
const char *keel_edge_why_not_divided(const keel_plan *plan, const keel_edge *edge);

/* Why the system at a point of the order could join no pipeline, even if it were confined and never
 * failed; or null if it could. The text completes "as ...". */
const char *keel_entry_why_not_in_pipeline(const keel_plan *plan, uint32_t point);

/* Lists the systems that can form a pipeline from place `first` of the sorted entries, and returns
 * how many. `systems` has room for KEEL_MAX_PIPELINE. */
size_t keel_plan_find_pipeline(const keel_plan *plan, size_t first, keel_system_state **systems);

/* keel_plan_describe_step(), once its arguments are checked. */
keel_status keel_step_describe(const keel_plan_node *node, keel_write_fn write, void *user);

#endif
