/* The part of a report on confined systems: how they run, and which others would gain. */
#include "scheduler/plan/overlap.h"
#include "scheduler/report/output.h"
#include "system/cut.h"
#include "system/pipeline.h"

enum {
    MOST_LINES = 20, /* In the text. JSON has them all. */
    /* A system gains from shorter slices if it has fewer than this, and each takes this long. */
    ENOUGH_SLICES = 64,
    LONG_SLICE_NANOSECONDS = 100000
};

typedef enum gain_kind {
    GAIN_OVERLAP,
    GAIN_SLICES,
    GAIN_PIPELINE,
    GAIN_KINDS
} gain_kind;

static const char *const gain_names[] = {"overlap", "slices", "pipeline"};

/* For each kind of gain, one plus the index of the step that this one would gain with (itself, for
 * GAIN_SLICES). 0 for no gain. */
typedef struct gains {
    uint32_t with[GAIN_KINDS];
} gains;

/* The step's system, if it is confined or could be. */
static const keel_system_state *candidate(const keel_plan_node *node)
{
    return node->kind == KEEL_STEP_SYSTEM && node->item->system->own_view ? node->item->system
                                                                          : NULL;
}

static size_t default_slices(const keel_system_state *system)
{
    return system->lead.count ? (system->lead.count - 1) /
                                        keel_system_state_grain(system, system->lead.count, NULL) +
                                    1
                              : 0;
}

static bool has_long_slices(const keel_plan_node *node)
{
    const keel_system_state *system = candidate(node);
    if (!system || system->confined || !system->split || keel_system_state_why_cut_is_fixed(system))
        return false;
    size_t slices = default_slices(system);
    return slices < ENOUGH_SLICES && slices < system->lead.count &&
           node->cost.work >= (double)slices * LONG_SLICE_NANOSECONDS;
}

/* The bytes of the columns that both views have. */
static size_t common_bytes(const keel_system_state *a, const keel_system_state *b)
{
    size_t bytes = 0;
    for (uint64_t left = a->own_view->masks.rows; left; left &= left - 1) {
        const keel_storage *storage =
            keel_state_find(a->first.state, a->own_view->terms[__builtin_ctzll(left)].type);
        if (keel_system_state_terms_on(b, storage->resource) & b->own_view->masks.rows)
            bytes += (size_t)storage->count * storage->size;
    }
    return bytes;
}

static bool would_share_pieces(const keel_plan_node *node, const keel_plan_node *next)
{
    const keel_system_state *a = candidate(node);
    const keel_system_state *b = candidate(next);
    return a && b && !keel_entry_why_not_in_pipeline(node->plan, node->point) &&
           !keel_entry_why_not_in_pipeline(node->plan, next->point) &&
           keel_systems_can_share_pieces(a, b) && !keel_views_divider(a->own_view, b->own_view) &&
           common_bytes(a, b) >= KEEL_LEAST_PIPELINE_BYTES;
}

static void note_pair(gains *all, gain_kind kind, uint32_t step, uint32_t other, bool asked_for)
{
    if (!asked_for && !all[step].with[kind])
        all[step].with[kind] = other + 1;
}

static void find_gains(keel_plan *plan, gains *all)
{
    const keel_plan_node *nodes = plan->nodes.items;
    for (uint32_t step = 0; step < plan->nodes.count; step++) {
        const keel_system_state *system = candidate(&nodes[step]);
        if (!system)
            continue;
        for (uint32_t i = 0; i < nodes[step].earlier_count; i++) {
            uint32_t earlier = keel_step_earlier(&nodes[step], i);
            if (!candidate(&nodes[earlier]) || !keel_steps_would_overlap(plan, earlier, step))
                continue;
            note_pair(all, GAIN_OVERLAP, step, earlier, system->confined);
            note_pair(all, GAIN_OVERLAP, earlier, step, nodes[earlier].item->system->confined);
        }
        if (has_long_slices(&nodes[step]))
            all[step].with[GAIN_SLICES] = step + 1;
        if (step && would_share_pieces(&nodes[step - 1], &nodes[step])) {
            note_pair(all, GAIN_PIPELINE, step, step - 1, system->never_fails);
            note_pair(all, GAIN_PIPELINE, step - 1, step,
                      nodes[step - 1].item->system->never_fails);
        }
    }
}

/* Allocates the gains of each step. Null if memory runs out; the failure is then stored in
 * `out`. */
static gains *list_gains(keel_output *out, const keel_plan *plan)
{
    gains *all = KEEL_NEW(&out->world->state->allocator, gains, plan->nodes.count);
    if (all)
        find_gains(&plan->workload->plan, all);
    else
        keel_output_check(out, KEEL_ERROR_MEMORY);
    return all;
}

static void write_gain(keel_output *out, const keel_plan_node *node, gain_kind kind, uint32_t with)
{
    const keel_system_state *system = node->item->system;
    const keel_plan_node *other = &node->plan->nodes.items[with - 1];
    if (kind == GAIN_OVERLAP) {
        keel_output_print(out, "with .confined on both it would not conflict with ");
        keel_output_name(out, other->name);
        keel_output_print(out, ", as ");
        keel_output_name(out,
                         keel_views_divider(system->own_view, other->item->system->own_view)->name);
        keel_output_print(out, " divides their views");
    } else if (kind == GAIN_SLICES) {
        size_t slices = default_slices(system);
        keel_output_print(
            out, "with .confined it could use more than %zu core%s for its %s of work", slices,
            slices == 1 ? "" : "s", keel_duration(node->cost.work * KEEL_NANOSECOND).text);
    } else {
        keel_output_print(out, "with .confined and .never_fails on both it would share rows in "
                               "cache with ");
        keel_output_name(out, other->name);
    }
    if (!system->confined && keel_system_state_counters(system).lookups)
        keel_output_print(out, "; but it looks entities up, so see what those reach");
}

void keel_write_confinement_text(keel_output *out, const keel_plan *plan)
{
    gains *all = list_gains(out, plan);
    size_t count = 0;
    for (size_t step = 0; all && step < plan->nodes.count; step++) {
        for (gain_kind kind = 0; kind < GAIN_KINDS; kind++) {
            if (!all[step].with[kind] || ++count > MOST_LINES)
                continue;
            keel_output_print(out, "%s    ",
                              count == 1 ? "\nWould gain from being confined:\n" : "");
            keel_output_name(out, plan->nodes.items[step].name);
            keel_output_print(out, ": ");
            write_gain(out, &plan->nodes.items[step], kind, all[step].with[kind]);
            keel_output_print(out, "\n");
        }
    }
    if (count > MOST_LINES)
        keel_output_print(out, "    and %zu more\n", count - MOST_LINES);
    KEEL_FREE(&out->world->state->allocator, gains, all, plan->nodes.count);
}

void keel_write_confinement_json(keel_output *out, const keel_plan *plan)
{
    keel_output_print(out, ",\n\"confinement\":{\"steps\":[");
    for (size_t step = 0, count = 0; step < plan->nodes.count; step++) {
        if (!keel_step_has_description(&plan->nodes.items[step]))
            continue;
        keel_output_print(out, "%s\n{\"step\":%zu,\"how\":\"", count++ ? "," : "", step);
        keel_output_description(out, plan, step);
        keel_output_print(out, "\"}");
    }
    keel_output_print(out, "],\n\"gains\":[");
    gains *all = list_gains(out, plan);
    for (size_t step = 0, count = 0; all && step < plan->nodes.count; step++) {
        for (gain_kind kind = 0; kind < GAIN_KINDS; kind++) {
            if (!all[step].with[kind])
                continue;
            keel_output_print(out, "%s\n{\"step\":%zu,\"gain\":\"%s\",\"why\":\"",
                              count++ ? "," : "", step, gain_names[kind]);
            write_gain(out, &plan->nodes.items[step], kind, all[step].with[kind]);
            keel_output_print(out, "\"}");
        }
    }
    keel_output_print(out, "]}");
    KEEL_FREE(&out->world->state->allocator, gains, all, plan->nodes.count);
}
