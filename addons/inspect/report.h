/* The recordings that the call `report` starts. */
#ifndef KEEL_ADDONS_INSPECT_REPORT_H
#define KEEL_ADDONS_INSPECT_REPORT_H

#include "addons/inspect/inspector.h"

/* Stops those that no page has asked for since that time. Returns whether any goes on. */
bool keel_inspect_stop_recordings(keel_inspector *inspector, double unused_since);

#endif
