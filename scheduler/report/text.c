/* A report for a terminal. Names go last on a line, so the columns line up however wide their
 * characters are. */
#include "scheduler/plan/overlap.h"
#include "scheduler/report/output.h"

#include <inttypes.h>

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_plan(keel_output *out, const keel_plan *plan)
{
    keel_output_print(out, "Workload ");
    keel_output_name(out, plan->workload->name);
    keel_output_print(out, ": %zu step%s, %zu edge%s\n\n", plan->nodes.count,
                      plural(plan->nodes.count), plan->predecessors.count,
                      plural(plan->predecessors.count));
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const keel_plan_node *node = &plan->nodes.items[i];
        keel_output_print(out, "%5zu  ", i);
        keel_output_step(out, node);
        if (keel_step_is_split(node))
            keel_output_print(out, " (split)");
        keel_output_print(out, "%s\n", node->main_thread ? " (main thread)" : "");
        if (keel_step_has_description(node)) {
            keel_output_print(out, "         ");
            keel_output_description(out, plan, i);
            keel_output_print(out, "\n");
        }
        if (node->kind == KEEL_STEP_FLUSH || node->kind == KEEL_STEP_BARRIER) {
            keel_output_print(out, "%s", i ? "         after all the above\n" : "");
            continue;
        }
        for (uint32_t k = 0; k < node->earlier_count; k++) {
            keel_edge edge;
            if (!keel_output_check(out, keel_plan_get_edge(plan, node->first_earlier + k, &edge)))
                return;
            keel_output_print(out, "         after %zu: ", edge.from);
            keel_output_reason(out, plan, &edge);
            keel_output_print(out, "\n");
        }
    }
}

static void write_times(keel_output *out, const keel_summary *summary)
{
    const keel_recorded_runs *recorded = &summary->recorded;
    keel_output_print(out, "\nMeasured: the mean of %zu run%s on %u thread%s\n\n", recorded->count,
                      plural(recorded->count), recorded->threads, plural(recorded->threads));
    keel_output_print(out, "%9s %9s %9s %7s    %s\n", "elapsed", "work", "path", "slices", "step");
    for (size_t i = 0; i < recorded->plan->nodes.count; i++) {
        const keel_step_report *step = &summary->steps[i];
        keel_output_print(out, "%9s %9s %9s %7s  %c ", keel_duration(step->seconds).text,
                          keel_duration(step->work_seconds).text,
                          keel_duration(step->path_seconds).text,
                          keel_fixed_decimals(step->slices, 0).text, step->critical ? '*' : ' ');
        keel_output_step(out, &recorded->plan->nodes.items[i]);
        keel_output_print(out, "\n");
    }
    keel_output_print(out, "%9s %9s %9s %7s    the run; * marks its critical path\n",
                      keel_duration(summary->seconds).text,
                      keel_duration(summary->work_seconds).text,
                      keel_duration(summary->path_seconds).text, "");
}

static void write_perf(keel_output *out, const keel_summary *summary)
{
    keel_output_print(out, "\nProcessor counters, per run\n\n");
    for (size_t k = 0; k < KEEL_PERF_EVENTS; k++)
        keel_output_print(out, "%14s", keel_perf_event_names[k]);
    keel_output_print(out, "  step\n");
    for (size_t i = 0; i < summary->recorded.plan->nodes.count; i++) {
        for (size_t k = 0; k < KEEL_PERF_EVENTS; k++) {
            double count = summary->steps[i].perf[k];
            keel_output_print(out, "%14s",
                              count < 0 ? "unavailable" : keel_fixed_decimals(count, 1).text);
        }
        keel_output_print(out, "  ");
        keel_output_step(out, &summary->recorded.plan->nodes.items[i]);
        keel_output_print(out, "\n");
    }
}

static void write_predictions(keel_output *out, const keel_summary *summary)
{
    const keel_prices *prices = &summary->prices;
    keel_output_print(out, "\nSerial share: %s%% of the work, with %s before the first step\n",
                      keel_fixed_decimals(100 * summary->serial_share, 1).text,
                      keel_duration(summary->lead_in_seconds).text);
    keel_output_print(
        out, "\nPrediction, simulated from the recorded slices. It leaves out memory bandwidth.\n");
    keel_output_print(out, "%s prices: %s a signal, %s a hand-over, %s a wake-up\n\n",
                      prices->measured ? "Measured" : "Typical",
                      keel_duration(prices->signal * KEEL_NANOSECOND).text,
                      keel_duration(prices->hand_over * KEEL_NANOSECOND).text,
                      keel_duration(prices->wake * KEEL_NANOSECOND).text);
    keel_output_print(out, "%9s %9s %9s\n", "cores", "run", "speed-up");
    for (unsigned i = 0; i < KEEL_PREDICTIONS; i++)
        keel_output_print(out, "%9u %9s %8sx\n", 1U << i,
                          keel_duration(summary->predictions[i].seconds).text,
                          keel_fixed_decimals(summary->predictions[i].speedup, 2).text);
}

void keel_write_text(keel_output *out, const keel_summary *summary)
{
    write_plan(out, summary->recorded.plan);
    if (summary->steps) {
        write_times(out, summary);
        if (summary->recorded.perf)
            write_perf(out, summary);
        write_predictions(out, summary);
    }
    if (summary->recorded.lost)
        keel_output_print(out, "\nRuns not recorded for lack of memory: %" PRIu64 "\n",
                          summary->recorded.lost);
    keel_write_confinement_text(out, summary->recorded.plan);
    keel_write_arrangement_text(out);
}
