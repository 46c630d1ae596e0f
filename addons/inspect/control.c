/* Counts the host's frames. */
#include "addons/inspect/control.h"

struct keel_inspect_control {
    uint64_t frame;
    bool running; /* The latest update told the host to run a frame. */
};

keel_status keel_inspect_control_start(keel_inspector *inspector)
{
    inspector->control = keel_inspect_allocate(inspector, sizeof *inspector->control);
    return inspector->control ? KEEL_OK : KEEL_ERROR_MEMORY;
}

void keel_inspect_control_stop(keel_inspector *inspector)
{
    keel_inspect_release(inspector, inspector->control, sizeof *inspector->control);
}

void keel_inspect_control_begin(keel_inspector *inspector)
{
    inspector->control->frame += inspector->control->running;
    inspector->revision += inspector->control->running;
}

bool keel_inspect_control_end(keel_inspector *inspector)
{
    return inspector->control->running = true;
}

void keel_inspect_control_edited(keel_inspector *inspector)
{
    inspector->revision++;
}

void keel_inspect_control_describe(keel_inspect_call *call)
{
    keel_inspect_put(call, call->reply, "frame", keel_inspect_count(call->inspector->control->frame));
    keel_inspect_put(call, call->reply, "paused", json_false());
    keel_inspect_put(call, call->reply, "history", json_null());
    keel_inspect_put(call, call->reply, "canReplay", json_false());
    keel_inspect_put(call, call->reply, "notice", json_null());
}
