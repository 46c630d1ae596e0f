/* Counting the host's frames, and the call `control`: pause, step, resume and seek. */
#include "addons/inspect/control.h"

#include <inttypes.h>
#include <string.h>

keel_status keel_inspect_control_start(keel_inspector *inspector)
{
    inspector->control = keel_inspect_allocate(inspector, sizeof *inspector->control);
    if (!inspector->control)
        return KEEL_ERROR_MEMORY;
    inspector->control->history.inspector = inspector;
    inspector->control->paused = inspector->desc.paused;
    return KEEL_OK;
}

void keel_inspect_control_stop(keel_inspector *inspector)
{
    keel_inspect_control *control = inspector->control;
    if (!control)
        return;
    keel_inspect_history_clear(&control->history);
    keel_inspect_series_clear(inspector);
    keel_inspect_change_search_end(&control->search);
    keel_inspect_release(inspector, control, sizeof *control);
}

void keel_inspect_control_begin(keel_inspector *inspector)
{
    keel_inspect_control *control = inspector->control;
    if (control->started && !control->running) {
        control->is_stale = true;
        return;
    }
    control->frame += control->running;
    inspector->revision += control->running;
    control->started = true;
    control->running = control->edited = control->is_stale = false;
    keel_inspect_history_take(&control->history, control->frame, false);
    if (control->series.count)
        keel_inspect_series_sample(inspector);
}

static bool is_in_past(const keel_inspect_control *control)
{
    return control->history.newest && control->history.newest->frame > control->frame;
}

static void drop_future(keel_inspector *inspector)
{
    keel_inspect_control *control = inspector->control;
    keel_inspect_history_drop_after(&control->history, control->frame);
    keel_inspect_series_drop_after(&control->series, control->frame);
}

void keel_inspect_control_refresh(keel_inspect_control *control)
{
    if (!control->is_stale || is_in_past(control))
        return;
    keel_inspect_history_take(&control->history, control->frame, control->edited);
    control->is_stale = false;
}

bool keel_inspect_control_end(keel_inspector *inspector)
{
    keel_inspect_control *control = inspector->control;
    if (control->paused && !control->step_wanted)
        return false;
    if (is_in_past(control)) {
        drop_future(inspector);
        control->is_stale = true;
    }
    keel_inspect_control_refresh(control);
    control->step_wanted = false;
    return control->running = true;
}

void keel_inspect_control_edited(keel_inspector *inspector)
{
    inspector->revision++;
    inspector->control->edited = inspector->control->is_stale = true;
    drop_future(inspector);
    keel_inspect_series_sample(inspector);
}

void keel_inspect_control_describe(keel_inspect_call *call)
{
    const keel_inspector_desc *desc = &call->inspector->desc;
    const keel_inspect_control *control = call->inspector->control;
    const keel_inspect_history *history = &control->history;
    json_t *reply = call->reply;
    keel_inspect_put(call, reply, "frame", keel_inspect_count(control->frame));
    keel_inspect_put(call, reply, "paused", json_boolean(control->paused));
    keel_inspect_put(call, reply, "canReplay", json_boolean(desc->replay && history->oldest));
    keel_inspect_put(call, reply, "notice",
                     keel_inspect_text(history->notice[0] ? history->notice : NULL));
    json_t *span =
        keel_inspect_put(call, reply, "history", history->oldest ? json_object() : json_null());
    if (!history->oldest)
        return;
    keel_inspect_put(call, span, "first", keel_inspect_count(history->oldest->frame));
    keel_inspect_put(call, span, "last", keel_inspect_count(history->newest->frame));
    keel_inspect_put(call, span, "bytes", keel_inspect_count(history->bytes));
    keel_inspect_put(call, span, "budget", keel_inspect_count(desc->history_bytes));
}

/* A running world's history moves on while a request is in transit, and may have gaps. So this
 * returns the checkpoint of `frame`, or else the nearest one past it in the direction of the seek,
 * or else the last one in that direction. */
static const keel_inspect_checkpoint *find_target(const keel_inspect_control *control,
                                                  uint64_t frame)
{
    const keel_inspect_history *history = &control->history;
    const keel_inspect_checkpoint *checkpoint = keel_inspect_history_find(history, frame);
    if (checkpoint && (checkpoint->frame == frame || frame < control->frame || !checkpoint->later))
        return checkpoint;
    return keel_inspect_history_find(history,
                                     (checkpoint ? checkpoint->later : history->oldest)->frame);
}

static keel_status seek(keel_inspect_call *call)
{
    keel_inspector *inspector = call->inspector;
    keel_inspect_control *control = inspector->control;
    const keel_inspect_history *history = &control->history;
    uint64_t frame = UINT64_MAX;
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "frame", &frame));
    if (frame == UINT64_MAX)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "a seek needs a 'frame'");
    if (inspector->desc.read_only)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ACCESS, "the world is read-only");
    if (!inspector->desc.history_bytes)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "there is no history: set history_bytes");
    keel_inspect_control_refresh(control);
    if (history->notice[0] || !history->newest)
        return KEEL_INSPECT_FAIL(
            KEEL_ERROR_MISSING, "cannot leave the present frame, as there would be no way back. %s",
            history->notice);
    if (frame > history->newest->frame)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT,
                                 "frame %" PRIu64 " has not run yet: the last is %" PRIu64, frame,
                                 history->newest->frame);
    const keel_inspect_checkpoint *checkpoint = find_target(control, frame);
    if (checkpoint->frame != control->frame) {
        KEEL_INSPECT_TRY(keel_inspect_history_restore(checkpoint));
        control->frame = checkpoint->frame;
        control->edited = checkpoint->edited;
        inspector->revision++;
    }
    control->paused = true;
    return KEEL_OK;
}

keel_status keel_inspect_answer_control(keel_inspect_call *call)
{
    keel_inspect_control *control = call->inspector->control;
    const char *action;
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "action", &action));
    if (strcmp(action, "pause") == 0 || strcmp(action, "resume") == 0) {
        control->paused = action[0] == 'p';
    } else if (strcmp(action, "seek") == 0) {
        KEEL_INSPECT_TRY(seek(call));
    } else if (strcmp(action, "step") != 0) {
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT,
                                 "'action' must be pause, resume, step or seek");
    } else if (call->piece == 0 || control->step_wanted) {
        /* The answer waits for the frame, so that it describes the world after it. */
        control->paused = control->step_wanted = call->unfinished = true;
        return KEEL_OK;
    }
    return keel_inspect_answer_state(call);
}
