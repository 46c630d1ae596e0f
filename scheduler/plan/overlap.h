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

/* Whether nothing of their own would keep two steps apart if both were confined. Their systems have
 * views that they could be confined to. */
bool keel_steps_would_overlap(keel_plan *plan, uint32_t from, uint32_t to);

/* If both are confined systems whose views cannot share an entity, a type that divides those. */
const keel_type *keel_steps_divider(const keel_plan_node *a, const keel_plan_node *b);

/* Whether two steps that use a resource do not conflict on it, because they are so divided. */
bool keel_steps_keep_to_own_rows(const keel_plan_node *a, const keel_plan_node *b, size_t resource);

/* For a conflict between two confined systems, the end of its sentence. Otherwise "". */
const char *keel_edge_why_not_divided(const keel_plan *plan, const keel_edge *edge);

/* What would keep the system at a point of the order out of any pipeline, even if it were confined
 * and never failed. It completes "as ...". Null for nothing. */
const char *keel_entry_why_not_in_pipeline(const keel_plan *plan, uint32_t point);

/* Lists the systems that can form a pipeline from place `first` of the sorted entries, and returns
 * how many. `systems` has room for KEEL_MAX_PIPELINE. */
size_t keel_plan_find_pipeline(const keel_plan *plan, size_t first, keel_system_state **systems);

/* keel_plan_describe_step(), once its arguments are checked. */
keel_status keel_step_describe(const keel_plan_node *node, keel_write_fn write, void *user);

#endif
