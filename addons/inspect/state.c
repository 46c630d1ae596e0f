/* The call `state`: what the page's header shows. */
#include "addons/inspect/control.h"

#include <keel/entity.h>

keel_status keel_inspect_answer_state(keel_inspect_call *call)
{
    const keel_inspector *inspector = call->inspector;
    json_t *reply = call->reply;
    keel_inspect_put(call, reply, "title", keel_inspect_text(inspector->title));
    keel_inspect_put(call, reply, "readOnly", json_boolean(inspector->desc.read_only));
    keel_inspect_put(call, reply, "entities", keel_inspect_count(keel_entity_count(call->world)));
    keel_inspect_put(call, reply, "revision", keel_inspect_count(inspector->revision));
    keel_inspect_put(call, reply, "workloads", json_array());
    keel_inspect_control_describe(call);
    return KEEL_OK;
}
