/* The call `state`: what the page's header shows. */
#include "addons/inspect/control.h"

#include <keel/entity.h>
#include <keel/timer.h>
#include <keel/workload.h>

enum {
    MOST_WORKLOADS = 256
};

keel_status keel_inspect_answer_state(keel_inspect_call *call)
{
    const keel_inspector *inspector = call->inspector;
    json_t *reply = call->reply;
    keel_inspect_put(call, reply, "title", keel_inspect_text(inspector->title));
    keel_inspect_put(call, reply, "readOnly", json_boolean(inspector->desc.read_only));
    keel_inspect_put(call, reply, "entities", keel_inspect_count(keel_entity_count(call->world)));
    keel_inspect_put(call, reply, "revision", keel_inspect_count(inspector->revision));
    keel_inspect_put(call, reply, "time", keel_inspect_number(keel_clock_time(call->world)));
    const char *names[MOST_WORKLOADS];
    size_t count = keel_world_list_workloads(call->world, names, MOST_WORKLOADS);
    json_t *workloads = keel_inspect_put(call, reply, "workloads", json_array());
    for (size_t i = 0; i < count && i < MOST_WORKLOADS; i++)
        keel_inspect_append(call, workloads, keel_inspect_text(names[i]));
    keel_inspect_control_describe(call);
    return KEEL_OK;
}
