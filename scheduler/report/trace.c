/* The recorded runs in Chrome's trace-event format: a track for the runs, and one for each worker.
 */
#include "scheduler/report/output.h"

#include <inttypes.h>

enum {
    NANOSECONDS_PER_MICROSECOND = 1000
};

static void write_microseconds(keel_output *out, const char *key, uint64_t nanoseconds)
{
    keel_output_print(out, ",\"%s\":%" PRIu64 ".%03u", key,
                      nanoseconds / NANOSECONDS_PER_MICROSECOND,
                      (unsigned)(nanoseconds % NANOSECONDS_PER_MICROSECOND));
}

/* Leaves the event open, inside its name. */
static void begin_event(keel_output *out, const keel_span *span, unsigned track, const char *kind)
{
    keel_output_print(out, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u", track);
    write_microseconds(out, "ts", span->start);
    write_microseconds(out, "dur", span->end - span->start);
    keel_output_print(out, ",\"cat\":\"%s\",\"name\":\"", kind);
}

static unsigned track_of(const keel_span *span)
{
    return span->worker + 2;
}

static void write_step(keel_output *out, const keel_recorded_run *run, const keel_plan_node *node)
{
    const keel_recorded_step *step = &run->steps.items[keel_step_index(node)];
    begin_event(out, &step->span, track_of(&step->span), keel_step_kind_names[node->kind]);
    keel_output_step(out, node);
    keel_output_print(out, "\",\"args\":{\"step\":%u,\"outcome\":\"%s\"}}",
                      (unsigned)keel_step_index(node), keel_outcome_names[step->outcome]);
    size_t slice = 0;
    for (size_t i = step->first_part; i < step->end_part; i++) {
        const keel_span *part = &run->parts.items[i];
        if (!keel_part_is_slice(part)) {
            slice = 0;
            continue;
        }
        begin_event(out, part, track_of(part), "slice");
        keel_output_step(out, node);
        keel_output_print(out, "\",\"args\":{\"loop\":%u,\"slice\":%zu}}",
                          (unsigned)(part->stage / 2), slice++);
    }
}

void keel_write_trace(keel_output *out, const keel_summary *summary)
{
    static const char track[] = ",\n{\"ph\":\"M\",\"pid\":1,\"name\":\"thread_name\",\"tid\":";
    const keel_recorded_runs *recorded = &summary->recorded;
    keel_output_print(out,
                      "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                      "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"");
    keel_output_name(out, recorded->plan->workload->name);
    keel_output_print(out, "\"}}%s1,\"args\":{\"name\":\"runs\"}}", track);
    for (unsigned i = 0; i < recorded->threads; i++)
        keel_output_print(out, "%s%u,\"args\":{\"name\":\"worker %u\"}}", track,
                          track_of(&(keel_span){.worker = i}), i);
    for (size_t i = 0; i < recorded->count && out->error.status == KEEL_OK; i++) {
        const keel_recorded_run *run = keel_recorded_run_at(recorded, i);
        begin_event(out, &run->span, 1, "run");
        keel_output_print(out, "run %" PRIu64 "\"}", run->number);
        for (size_t k = 0; k < run->steps.count; k++)
            write_step(out, run, &recorded->plan->nodes.items[k]);
    }
    keel_output_print(out, "\n]}\n");
}
