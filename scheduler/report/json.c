/* A report as JSON, which is also the data of the HTML page. docs/profiling.md lists its keys. */
#include "scheduler/report/output.h"

#include "base/sort.h"

#include <inttypes.h>
#include <keel/advice.h>

static const char *separator(size_t index)
{
    return index ? ",\n" : "\n";
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static keel_number_text nanoseconds(double seconds)
{
    return keel_fixed_decimals(seconds / KEEL_NANOSECOND, 0);
}

/* ---- The plan ---- */

static void write_counters(keel_output *out, keel_counters counters)
{
    keel_output_print(out,
                      ",\"counters\":{\"runs\":%" PRIu64 ",\"skips\":%" PRIu64 ",\"rows\":%" PRIu64
                      ",\"chunks\":%" PRIu64 ",\"lookups\":%" PRIu64 ",\"rows_flagged\":%" PRIu64
                      ",\"structural_changes\":%" PRIu64 ",\"commands_skipped\":%" PRIu64
                      ",\"commands_dropped\":%" PRIu64 "}",
                      counters.runs, counters.skips, counters.rows, counters.chunks,
                      counters.lookups, counters.rows_flagged, counters.structural_changes,
                      counters.commands_skipped, counters.commands_dropped);
}

static void write_times(keel_output *out, const keel_step_report *step, bool perf)
{
    keel_output_print(out, ",\"elapsed_ns\":%s,\"work_ns\":%s,\"path_ns\":%s,\"slices\":%s",
                      nanoseconds(step->seconds).text, nanoseconds(step->work_seconds).text,
                      nanoseconds(step->path_seconds).text,
                      keel_fixed_decimals(step->slices, 1).text);
    keel_output_print(out, ",\"critical\":%s", truth(step->critical));
    if (!perf)
        return;
    for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
        keel_output_print(out, "%s\"%s\":%s", i ? "," : ",\"perf\":{", keel_perf_event_names[i],
                          step->perf[i] < 0 ? "null" : keel_fixed_decimals(step->perf[i], 2).text);
    keel_output_print(out, "}");
}

static void write_steps(keel_output *out, const keel_summary *summary)
{
    const keel_plan *plan = summary->recorded.plan;
    keel_output_print(out, ",\n\"steps\":[");
    for (size_t i = 0; i < plan->nodes.count; i++) {
        keel_step step;
        if (!keel_output_check(out, keel_plan_get_step(plan, i, &step)))
            return;
        keel_output_print(out, "%s", separator(i));
        keel_output_string(out, "{\"name\":", step.name);
        keel_output_print(out,
                          ",\"kind\":\"%s\",\"split\":%s,\"main_thread\":%s,\"outcome\":\"%s\"",
                          keel_step_kind_names[step.kind], truth(step.split),
                          truth(step.main_thread), keel_outcome_names[step.outcome]);
        if (summary->steps)
            write_times(out, &summary->steps[i], summary->recorded.perf);
        if (step.kind == KEEL_STEP_SYSTEM) {
            const keel_item *item = plan->nodes.items[i].item;
            keel_output_print(out, ",\"enabled\":%s", truth(!item->disabled));
            write_counters(out, keel_system_state_counters(item->system));
        }
        keel_output_print(out, "}");
    }
    keel_output_print(out, "]");
}

static void write_edges(keel_output *out, const keel_summary *summary)
{
    static const char *const reasons[] = {"access",  "order", "condition", "exclusive",
                                          "barrier", "flush", "pipeline"};
    const keel_plan *plan = summary->recorded.plan;
    keel_output_print(out, ",\n\"edges\":[");
    for (size_t i = 0; i < plan->predecessors.count; i++) {
        keel_edge edge;
        if (!keel_output_check(out, keel_plan_get_edge(plan, i, &edge)))
            return;
        keel_output_print(out, "%s{\"from\":%zu,\"to\":%zu,\"reason\":\"%s\"", separator(i),
                          edge.from, edge.to, reasons[edge.reason]);
        keel_output_string(out, ",\"subject\":", edge.subject);
        if (edge.reason == KEEL_REASON_ACCESS)
            keel_output_print(out, ",\"from_use\":\"%s\",\"to_use\":\"%s\"",
                              keel_use_name(edge.from_use), keel_use_name(edge.to_use));
        keel_output_print(out, ",\"why\":\"");
        keel_output_reason(out, plan, &edge);
        keel_output_print(out, "\"}");
    }
    keel_output_print(out, "]");
}

/* ---- The recording ---- */

static void write_timeline(keel_output *out, const char *lead, const keel_recorded_run *run)
{
    uint64_t origin = run->span.start;
    keel_output_print(out, "%s{\"run\":%" PRIu64 ",\"elapsed_ns\":%" PRIu64 ",\"parts\":[", lead,
                      run->number, run->span.end - origin);
    for (size_t i = 0; i < run->steps.count; i++) {
        const keel_recorded_step *step = &run->steps.items[i];
        for (size_t k = step->first_part; k < step->end_part; k++) {
            const keel_span *part = &run->parts.items[k];
            keel_output_print(out, "%s[%zu,%u,%" PRIu64 ",%" PRIu64 ",%u]", k ? "," : "", i,
                              part->worker, part->start - origin, part->end - part->start,
                              (unsigned)part->stage);
        }
    }
    keel_output_print(out, "]}");
}

static bool is_faster(const void *recorded, uint32_t a, uint32_t b)
{
    return keel_span_length(&keel_recorded_run_at(recorded, a)->span) <
           keel_span_length(&keel_recorded_run_at(recorded, b)->span);
}

static void write_timelines(keel_output *out, const keel_recorded_runs *recorded)
{
    size_t count = recorded->count;
    uint32_t *order = KEEL_NEW(recorded->allocator, uint32_t, 2 * count);
    if (!order) {
        keel_output_check(out, KEEL_ERROR_MEMORY);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    keel_sort(order, order + count, count, is_faster, recorded);
    write_timeline(
        out, ",\n\"timelines\":{\"median\":", keel_recorded_run_at(recorded, order[count / 2]));
    write_timeline(out, ",\n\"slowest\":", keel_recorded_run_at(recorded, order[count - 1]));
    keel_output_print(out, "}");
    KEEL_FREE(recorded->allocator, uint32_t, order, 2 * count);
}

static void write_recording(keel_output *out, const keel_summary *summary)
{
    const keel_recorded_runs *recorded = &summary->recorded;
    keel_output_print(out, ",\"runs\":%zu,\"lost_runs\":%" PRIu64, recorded->count, recorded->lost);
    if (!summary->steps)
        return;
    keel_output_print(out, ",\"threads\":%u,\"elapsed_ns\":%s,\"work_ns\":%s,\"path_ns\":%s",
                      recorded->threads, nanoseconds(summary->seconds).text,
                      nanoseconds(summary->work_seconds).text,
                      nanoseconds(summary->path_seconds).text);
    keel_output_print(out, ",\"lead_in_ns\":%s,\"serial_share\":%s",
                      nanoseconds(summary->lead_in_seconds).text,
                      keel_fixed_decimals(summary->serial_share, 3).text);
    keel_output_print(
        out, ",\n\"prices\":{\"hand_over_ns\":%s,\"wake_ns\":%s,\"signal_ns\":%s,\"measured\":%s}",
        keel_fixed_decimals(summary->prices.hand_over, 0).text,
        keel_fixed_decimals(summary->prices.wake, 0).text,
        keel_fixed_decimals(summary->prices.signal, 0).text, truth(summary->prices.measured));
    keel_output_print(out, ",\n\"predictions\":[");
    for (unsigned i = 0; i < KEEL_PREDICTIONS; i++)
        keel_output_print(out, "%s{\"cores\":%u,\"elapsed_ns\":%s,\"speedup\":%s}", separator(i),
                          1U << i, nanoseconds(summary->predictions[i].seconds).text,
                          keel_fixed_decimals(summary->predictions[i].speedup, 3).text);
    keel_output_print(out, "]");
    write_timelines(out, recorded);
}

/* ---- The world ---- */

static void write_memory(keel_output *out, const keel_type *type)
{
    static const char *const names[] = {"values", "ids", "sparse", "stamps", "logs", "total"};
    keel_memory memory;
    if (!keel_output_check(out, keel_storage_memory(out->world, type, &memory)))
        return;
    const keel_usage parts[] = {memory.values, memory.ids,  memory.sparse,
                                memory.stamps, memory.logs, memory.total};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        keel_output_print(out, "%s\"%s\":{\"used\":%zu,\"reserved\":%zu}", i ? "," : "", names[i],
                          parts[i].used, parts[i].reserved);
}

static void write_storages(keel_output *out)
{
    const keel_state *state = out->world->state;
    keel_storages sorted = {0};
    keel_output_check(out, keel_state_sort_storages(state, &sorted));
    keel_output_print(out, ",\n\"memory\":{");
    write_memory(out, NULL);
    keel_output_print(out, "},\n\"storages\":[");
    for (size_t i = 0; i < sorted.count; i++) {
        keel_output_print(out, "%s", separator(i));
        keel_output_string(out, "{\"type\":", sorted.items[i]->type->name);
        keel_output_print(out, ",\"rows\":%zu,", (size_t)sorted.items[i]->count);
        write_memory(out, sorted.items[i]->type);
        keel_output_print(out, "}");
    }
    keel_output_print(out, "]");
    KEEL_ARRAY_RELEASE(&state->allocator, &sorted);
}

static void write_advice(keel_output *out)
{
    const keel_advice *advice;
    size_t count;
    if (!keel_output_check(out, keel_world_advise(out->world, &advice, &count)))
        return;
    keel_output_print(out, ",\n\"advice\":[");
    for (size_t i = 0; i < count; i++) {
        keel_output_print(out, "%s", separator(i));
        keel_output_string(out, "{\"code\":", advice[i].code);
        keel_output_print(out, ",\"gain_ns\":%s,\"upkeep_ns\":%s,\"systems\":[",
                          nanoseconds(advice[i].gain_seconds).text,
                          nanoseconds(advice[i].upkeep_seconds).text);
        for (size_t k = 0; advice[i].systems[k]; k++)
            keel_output_string(out, k ? "," : "", advice[i].systems[k]);
        keel_output_print(out, "]}");
    }
    keel_output_print(out, "]");
}

void keel_write_json(keel_output *out, const keel_summary *summary)
{
    keel_output_string(out, "{\"workload\":", summary->recorded.plan->workload->name);
    write_recording(out, summary);
    write_steps(out, summary);
    write_edges(out, summary);
    keel_write_confinement_json(out, summary->recorded.plan);
    write_storages(out);
    keel_write_arrangement_json(out);
    write_advice(out);
    keel_output_print(out, "}\n");
}
