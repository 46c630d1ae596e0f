/* Averaging the recorded runs, and finding the critical path. */
#include "scheduler/report/summary.h"

static void add_run(const keel_recorded_run *run, size_t index, keel_step_report *sum)
{
    const keel_recorded_step *step = &run->steps.items[index];
    sum->seconds += keel_span_length(&step->span);
    sum->path_seconds += keel_recorded_step_path(run, index);
    for (size_t i = step->first_part; i < step->end_part; i++) {
        sum->work_seconds += keel_span_length(&run->parts.items[i]);
        sum->slices += keel_part_is_slice(&run->parts.items[i]);
    }
}

/* The counts of all runs are added up before they are scaled, since a counter may not run at all
 * during a short step in most runs. */
static double mean_events(const keel_recorded_runs *recorded, size_t step, size_t event)
{
    if (recorded->perf_missing >> event & 1)
        return KEEL_PERF_UNAVAILABLE;
    keel_perf_count sum = {0};
    for (size_t i = 0; i < recorded->count; i++) {
        const keel_perf_count *count =
            &keel_recorded_run_at(recorded, i)->steps.items[step].perf[event];
        sum.events += count->events;
        sum.enabled += count->enabled;
        sum.running += count->running;
    }
    double events = keel_perf_estimate(sum);
    return events < 0 ? KEEL_PERF_UNAVAILABLE : events / (double)recorded->count;
}

static keel_step_report average(const keel_recorded_runs *recorded, size_t index)
{
    keel_step_report step = {0};
    for (size_t i = 0; i < recorded->count; i++)
        add_run(keel_recorded_run_at(recorded, i), index, &step);
    double runs = (double)recorded->count;
    step.seconds *= KEEL_NANOSECOND / runs;
    step.work_seconds *= KEEL_NANOSECOND / runs;
    step.path_seconds *= KEEL_NANOSECOND / runs;
    step.slices /= runs;
    for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
        step.perf[i] = mean_events(recorded, index, i);
    return step;
}

/* The predecessor that ends last, or KEEL_NONE. */
static uint32_t latest_earlier(const keel_plan_node *node, const double *ends)
{
    uint32_t latest = KEEL_NONE;
    for (uint32_t i = 0; i < node->earlier_count; i++) {
        uint32_t earlier = keel_step_earlier(node, i);
        if (latest == KEEL_NONE || ends[earlier] > ends[latest])
            latest = earlier;
    }
    return latest;
}

static keel_status fill_steps(const keel_recorded_runs *recorded, keel_step_report *steps)
{
    const keel_plan_node *nodes = recorded->plan->nodes.items;
    size_t count = recorded->plan->nodes.count;
    double *ends = KEEL_NEW(recorded->allocator, double, count);
    if (!ends)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        steps[i] = average(recorded, i);
        uint32_t earlier = latest_earlier(&nodes[i], ends);
        ends[i] = steps[i].path_seconds + (earlier == KEEL_NONE ? 0 : ends[earlier]);
    }
    /* The last flush follows every step, so the longest path ends there. */
    for (uint32_t i = (uint32_t)count - 1; i != KEEL_NONE; i = latest_earlier(&nodes[i], ends))
        steps[i].critical = true;
    KEEL_FREE(recorded->allocator, double, ends, count);
    return KEEL_OK;
}

keel_status keel_summary_make(keel_summary *summary, keel_workload *workload)
{
    *summary = (keel_summary){0};
    const keel_recorded_runs *recorded = &summary->recorded;
    KEEL_TRY(keel_recorded_runs_of(workload, &summary->recorded));
    if (!recorded->count)
        return KEEL_OK;
    summary->steps = KEEL_NEW(recorded->allocator, keel_step_report, recorded->plan->nodes.count);
    if (!summary->steps)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(fill_steps(recorded, summary->steps));
    for (size_t i = 0; i < recorded->plan->nodes.count; i++) {
        summary->work_seconds += summary->steps[i].work_seconds;
        summary->path_seconds += summary->steps[i].critical ? summary->steps[i].path_seconds : 0;
    }
    for (size_t i = 0; i < recorded->count; i++) {
        summary->seconds += keel_span_length(&keel_recorded_run_at(recorded, i)->span);
        summary->lead_in_seconds += keel_recorded_run_at(recorded, i)->lead_in;
    }
    summary->lead_in_seconds *= KEEL_NANOSECOND / (double)recorded->count;
    summary->prices = keel_recorded_runs_prices(recorded);
    KEEL_TRY(keel_serial_share(recorded, &summary->serial_share));
    summary->seconds *= KEEL_NANOSECOND / (double)recorded->count;
    for (unsigned i = 0; i < KEEL_PREDICTIONS; i++)
        KEEL_TRY(keel_simulate(recorded, 1U << i, &summary->predictions[i]));
    return KEEL_OK;
}

void keel_summary_release(keel_summary *summary)
{
    if (summary->steps)
        KEEL_FREE(summary->recorded.allocator, keel_step_report, summary->steps,
                  summary->recorded.plan->nodes.count);
    summary->steps = NULL;
}

/* The plan is transitively reduced, so an edge between two critical steps is on the critical
 * path. */
bool keel_summary_is_critical(const keel_summary *summary, const keel_edge *edge)
{
    return summary->steps && summary->steps[edge->from].critical &&
           summary->steps[edge->to].critical;
}

static keel_status require_runs(keel_workload *workload, const void *output,
                                keel_recorded_runs *recorded)
{
    KEEL_TRY(keel_recorded_runs_of(workload, recorded));
    if (!output)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot report on a workload: the output is null");
    if (!recorded->count)
        return KEEL_FAIL(KEEL_ERROR_MISSING,
                         "workload '%s' has no recorded run: call keel_report_start(), and run it "
                         "after its last change",
                         workload->name);
    return KEEL_OK;
}

keel_status keel_report_get_steps(keel_workload *workload, keel_step_report *steps, size_t count)
{
    keel_recorded_runs recorded;
    KEEL_TRY(require_runs(workload, steps, &recorded));
    if (count != recorded.plan->nodes.count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the plan of workload '%s' has %zu steps, not %zu",
                         workload->name, recorded.plan->nodes.count, count);
    return fill_steps(&recorded, steps);
}

keel_status keel_report_predict(keel_workload *workload, unsigned cores,
                                keel_prediction *prediction)
{
    keel_recorded_runs recorded;
    KEEL_TRY(require_runs(workload, prediction, &recorded));
    if (!cores)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a prediction needs at least one core");
    return keel_simulate(&recorded, cores, prediction);
}

keel_status keel_report_get_serial_share(keel_workload *workload, double *share)
{
    keel_recorded_runs recorded;
    KEEL_TRY(require_runs(workload, share, &recorded));
    return keel_serial_share(&recorded, share);
}
