/* A plan in Graphviz's DOT language. */
#include "scheduler/report/output.h"

static const char CRITICAL[] = ", color=\"#d9480f\", penwidth=2";

static void write_step(keel_output *out, const keel_summary *summary, size_t index)
{
    const keel_plan_node *node = &summary->recorded.plan->nodes.items[index];
    const keel_step_report *times = summary->steps ? &summary->steps[index] : NULL;
    keel_output_print(out, "    s%zu [label=\"", index);
    keel_output_step(out, node);
    if (times)
        keel_output_print(out, "\\n%s", keel_duration(times->work_seconds).text);
    keel_output_print(out, "\"%s%s];\n",
                      node->kind == KEEL_STEP_SYSTEM ? "" : ", style=\"rounded,dashed\"",
                      times && times->critical ? CRITICAL : "");
}

static void write_edge(keel_output *out, const keel_summary *summary, const keel_edge *edge)
{
    keel_output_print(out, "    s%zu -> s%zu [label=\"", edge->from, edge->to);
    keel_output_name(out, edge->subject);
    if (edge->reason == KEEL_REASON_ACCESS)
        keel_output_print(out, "\\n%s, then %s", keel_use_name(edge->from_use),
                          keel_use_name(edge->to_use));
    else if (edge->reason == KEEL_REASON_ORDER || edge->reason == KEEL_REASON_CONDITION)
        keel_output_print(out, "\\n%s", edge->reason == KEEL_REASON_ORDER ? "order" : "condition");
    else if (edge->reason == KEEL_REASON_EXCLUSIVE)
        keel_output_print(out, "exclusive");
    if (edge->grouped_with) {
        keel_output_print(out, "\\ngrouped with ");
        keel_output_name(out, edge->grouped_with);
    }
    bool fence = edge->reason == KEEL_REASON_BARRIER || edge->reason == KEEL_REASON_FLUSH;
    keel_output_print(out, "\"%s%s];\n", fence ? ", style=dotted" : "",
                      keel_summary_is_critical(summary, edge) ? CRITICAL : "");
}

void keel_write_dot(keel_output *out, const keel_summary *summary)
{
    const keel_plan *plan = summary->recorded.plan;
    keel_output_print(out, "digraph plan {\n    label=\"");
    keel_output_name(out, plan->workload->name);
    keel_output_print(out, "\";\n    rankdir=LR;\n    fontname=Helvetica;\n"
                           "    node [shape=box, style=rounded, fontname=Helvetica];\n"
                           "    edge [fontname=Helvetica, fontsize=9];\n");
    for (size_t i = 0; i < plan->nodes.count; i++)
        write_step(out, summary, i);
    keel_edge edge;
    for (size_t i = 0; i < plan->predecessors.count; i++)
        if (keel_output_check(out, keel_plan_get_edge(plan, i, &edge)))
            write_edge(out, summary, &edge);
    keel_output_print(out, "}\n");
}
