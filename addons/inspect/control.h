/* Time: which frame the world is at, and whether the host may run another. */
#ifndef KEEL_ADDONS_INSPECT_CONTROL_H
#define KEEL_ADDONS_INSPECT_CONTROL_H

#include "addons/inspect/history.h"
#include "addons/inspect/replay.h"
#include "addons/inspect/series.h"

typedef struct keel_inspect_control {
    uint64_t frame;
    bool started; /* There has been an update. */
    bool running; /* The latest update told the host to run a frame. */
    bool paused, step_wanted;
    bool edited;   /* The page has edited this frame. */
    bool is_stale; /* The world may have changed since this frame's checkpoint was taken. */
    keel_inspect_history history;
    keel_inspect_series series;
    keel_inspect_change_search search;
} keel_inspect_control;

/* These create and free keel_inspector::control. Stopping allows it to be null, and must not use
 * the world, which may have been destroyed. */
keel_status keel_inspect_control_start(keel_inspector *inspector);
void keel_inspect_control_stop(keel_inspector *inspector);

/* keel_inspector_update() calls `begin` before it answers requests. Afterwards it calls `end`,
 * which returns whether the host may run a frame. */
void keel_inspect_control_begin(keel_inspector *inspector);
bool keel_inspect_control_end(keel_inspector *inspector);

/* Called after an edit has changed the world. */
void keel_inspect_control_edited(keel_inspector *inspector);

/* Takes the newest checkpoint again if it is stale, unless the world is at an earlier frame. */
void keel_inspect_control_refresh(keel_inspect_control *control);

/* Adds `frame`, `paused`, `history`, `canReplay` and `notice` to the reply. */
void keel_inspect_control_describe(keel_inspect_call *call);

/* {action: pause|resume|step} or {action: seek, frame}, answered as `state` is. */
keel_inspect_answer_fn keel_inspect_answer_control;

#endif
