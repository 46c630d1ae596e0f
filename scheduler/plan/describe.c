/* Describing how a step runs: what a confined system overlaps, how it is cut into slices, and its
 * pipeline. */
#include "scheduler/plan/overlap.h"
#include "system/cut.h"
#include "system/pipeline.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_PARTNERS = 4,
    LINE_SIZE = 3 * KEEL_MAX_NAME + 128
};

/* Where the text goes. After its first failure, nothing more is written. */
typedef struct text_output {
    keel_write_fn write;
    void *user;
    keel_status status;
} text_output;

KEEL_PRINTF_(2, 3) static void print(text_output *out, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (out->status != KEEL_OK)
        return;
    keel_error_mark before = keel_error_tell();
    out->status = keel_callback_result(before, out->write(out->user, line, strlen(line)),
                                       "the write callback");
}

/* A type on which two steps would conflict if they were not confined, or null. */
static const keel_type *find_shared_type(const keel_plan_node *node, const keel_plan_node *other)
{
    const keel_system_state *system = node->item->system;
    for (size_t i = 0; i < system->own_view->term_count; i++) {
        const keel_type *type = system->own_view->terms[i].type;
        size_t resource = keel_state_find(system->first.state, type)->resource;
        if (keel_touches_conflict(keel_system_state_touch(system, resource),
                                  keel_system_state_touch(other->item->system, resource), false) &&
            keel_steps_keep_to_own_rows(node, other, resource))
            return type;
    }
    return NULL;
}

static void print_partners(text_output *out, const keel_plan_node *node)
{
    const keel_plan *plan = node->plan;
    size_t count = 0;
    for (size_t i = 0; i < plan->nodes.count && count <= MOST_PARTNERS; i++) {
        const keel_plan_node *other = &plan->nodes.items[i];
        const keel_type *divider = keel_steps_divider(node, other);
        const keel_type *shared = divider ? find_shared_type(node, other) : NULL;
        if (shared && count++ < MOST_PARTNERS)
            print(out, "; shares %s with %s, as %s divides their views", shared->name, other->name,
                  divider->name);
    }
    if (count > MOST_PARTNERS)
        print(out, ", and likewise with more");
}

static void print_system(text_output *out, const keel_plan_node *node)
{
    const keel_system_state *system = node->item->system;
    print(out, "confined to %s", system->own_view->view.name);
    print_partners(out, node);
    if (keel_system_state_follows_cost(system))
        print(out, "; cut by cost");
    else if (system->declared.cut_by_cost)
        print(out,
              "; its slices are fixed, as an index or a watch follows what it writes by handle");
    else if (system->split)
        print(out, "; its slices are fixed, as %s", keel_system_state_why_cut_is_fixed(system));
    if (node->in_pipeline) {
        print(out, "; in the pipeline of step %u", (unsigned)node->in_pipeline - 1);
    } else if (system->never_fails) {
        const char *why = keel_entry_why_not_in_pipeline(node->plan, node->point);
        print(out, "; in no pipeline, as %s",
              why ? why : "no system just before or after it can join it");
    }
}

static void print_pipeline(text_output *out, const keel_plan_node *node)
{
    const keel_pipeline *pipeline = node->pipeline;
    print(out, "runs the %zu systems from %s to %s piece by piece", pipeline->count, node[1].name,
          node[pipeline->count].name);
    if (pipeline->way == KEEL_PIPELINE_IN_PIECES)
        print(out, "; its latest pieces had up to %zu entities",
              (size_t)1 << pipeline->pieces.shift);
    else if (pipeline->way != KEEL_PIPELINE_UNTRIED)
        print(out, "; lately they ran one by one, as %s",
              pipeline->way == KEEL_PIPELINE_TOO_SMALL ? "their rows fit the cache anyway"
                                                       : "their rows do not line up");
}

keel_status keel_step_describe(const keel_plan_node *node, keel_write_fn write, void *user)
{
    text_output out = {write, user, KEEL_OK};
    if (node->kind == KEEL_STEP_PIPELINE)
        print_pipeline(&out, node);
    else if (keel_step_is_confined(node))
        print_system(&out, node);
    return out.status;
}
