/* The call `report`: a workload's graph and timeline, recorded while a page asks for them. */
#include "addons/inspect/report.h"

#include "addons/inspect/call.h"

#include <keel/entity.h>
#include <keel/report.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A report's time grows with the slices that it has recorded, and a large world has many. */
    RUNS_KEPT = 16,
    RUNS_KEPT_IF_LARGE = 2,
    LARGE_WORLD = 100000 /* Entities. */
};

typedef struct report_text {
    size_t size, capacity;
    char bytes[];
} report_text;

bool keel_inspect_stop_recordings(keel_inspector *inspector, double unused_since)
{
    bool any = false;
    const char *name;
    json_t *asked;
    json_object_foreach(inspector->recordings, name, asked)
    {
        double when = json_real_value(asked);
        any |= when != 0 && when >= unused_since;
        if (when != 0 && when < unused_since) {
            keel_report_stop(keel_workload_find(inspector->world, name));
            json_real_set(asked, 0);
        }
    }
    return any;
}

static keel_status keep_recording(keel_inspector *inspector, keel_workload *workload,
                                  const char *name)
{
    const json_t *asked = json_object_get(inspector->recordings, name);
    if (json_real_value(asked) == 0) {
        /* If the host is recording this workload itself, starting again would discard its runs. */
        if (!asked && keel_report_get_serial_share(workload, &(double){0}) == KEEL_OK)
            return KEEL_OK;
        size_t runs =
            keel_entity_count(inspector->world) < LARGE_WORLD ? RUNS_KEPT : RUNS_KEPT_IF_LARGE;
        KEEL_INSPECT_TRY(keel_report_start(workload, KEEL_DESC(keel_report_desc, .runs = runs)));
    }
    if (!inspector->recordings)
        inspector->recordings = json_object();
    if (json_object_set_new(inspector->recordings, name, json_real(keel_inspect_now())) != 0) {
        keel_report_stop(workload);
        return KEEL_INSPECT_NO_MEMORY;
    }
    inspector->needs_cleanup = true;
    return KEEL_OK;
}

static keel_status collect(void *user, const void *bytes, size_t size)
{
    keel_inspect_call *call = user;
    report_text *text = call->work;
    size_t used = text ? text->size : 0;
    if (!text || size > text->capacity - used) {
        size_t capacity = 2 * (used + size);
        text = realloc(text, sizeof *text + capacity);
        if (!text)
            return KEEL_INSPECT_NO_MEMORY;
        text->capacity = capacity;
        call->work = text;
    }
    memcpy(text->bytes + used, bytes, size);
    text->size = used + size;
    return KEEL_OK;
}

static void parse_report(keel_inspect_call *call)
{
    const report_text *text = call->work;
    json_t *report =
        keel_inspect_put(call, call->reply, "report", json_loadb(text->bytes, text->size, 0, NULL));
    json_t *disabled = keel_inspect_put(call, call->reply, "disabled", json_array());
    const json_t *steps = json_object_get(report, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (json_is_false(json_object_get(step, "enabled")))
            keel_inspect_append(call, disabled, json_incref(json_object_get(step, "name")));
    }
}

keel_status keel_inspect_answer_report(keel_inspect_call *call)
{
    const char *name;
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "workload", &name));
    keel_workload *workload = keel_workload_find(call->world, name);
    if (!workload)
        return keel_error_status();
    KEEL_INSPECT_TRY(keep_recording(call->inspector, workload, name));
    call->finish = parse_report;
    return keel_report_write(workload, KEEL_REPORT_JSON, collect, call);
}
