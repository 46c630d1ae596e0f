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
    bool edited; /* The page has edited this frame. */
    bool unkept; /* The page or the host may have changed the world since its moment was taken. */
    keel_inspect_history history;
    keel_inspect_series series;
    keel_inspect_change_search search;
} keel_inspect_control;

/* These make and free keel_inspector::control. The second allows null, and must not use the world,
 * which may be gone. */
keel_status keel_inspect_control_start(keel_inspector *inspector);
void keel_inspect_control_stop(keel_inspector *inspector);

/* An update calls the first before it answers requests, and returns what the second says after. */
void keel_inspect_control_begin(keel_inspector *inspector);
bool keel_inspect_control_end(keel_inspector *inspector);

/* An edit has just changed the world. */
void keel_inspect_control_edited(keel_inspector *inspector);

/* Brings the history's newest moment up to date, if the world is at that one. */
void keel_inspect_control_keep(keel_inspect_control *control);

/* Adds `frame`, `paused`, `history`, `canReplay` and `notice` to the reply. */
void keel_inspect_control_describe(keel_inspect_call *call);

/* {action: pause|resume|step} or {action: seek, frame}, answered as `state` is. */
keel_inspect_answer_fn keel_inspect_answer_control;

#endif
