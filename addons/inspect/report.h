/* The recordings that the call `report` starts. */
#ifndef KEEL_ADDONS_INSPECT_REPORT_H
#define KEEL_ADDONS_INSPECT_REPORT_H

#include "addons/inspect/inspector.h"

/* Stops the recordings that no page has asked for since `unused_since`. Returns whether any is
 * still running. */
bool keel_inspect_stop_recordings(keel_inspector *inspector, double unused_since);

#endif
