/* Time: which frame the world is at, and whether the host may run another. */
#ifndef KEEL_ADDONS_INSPECT_CONTROL_H
#define KEEL_ADDONS_INSPECT_CONTROL_H

#include "addons/inspect/call.h"

/* These make and free keel_inspector::control. The second allows null, and must not use the world,
 * which may be gone. */
keel_status keel_inspect_control_start(keel_inspector *inspector);
void keel_inspect_control_stop(keel_inspector *inspector);

/* An update calls the first before it answers requests, and returns what the second says after. */
void keel_inspect_control_begin(keel_inspector *inspector);
bool keel_inspect_control_end(keel_inspector *inspector);

/* An edit has just changed the world. */
void keel_inspect_control_edited(keel_inspector *inspector);

/* Adds `frame`, `paused`, `history`, `canReplay` and `notice` to the reply. */
void keel_inspect_control_describe(keel_inspect_call *call);

#endif
