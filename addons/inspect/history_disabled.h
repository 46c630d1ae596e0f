/* Which systems are disabled. No snapshot holds that, and a frame depends on it. */
#ifndef KEEL_ADDONS_INSPECT_HISTORY_DISABLED_H
#define KEEL_ADDONS_INSPECT_HISTORY_DISABLED_H

#include "addons/inspect/inspector.h"

/* The name of a workload and then of its system, each ended by a zero, for each one. */
typedef struct keel_inspect_disabled {
    char *names;
    size_t size;
} keel_inspect_disabled;

/* Measures the world's list if `list->names` is null, and otherwise fills that much. */
keel_status keel_inspect_disabled_list(keel_world *world, keel_inspect_disabled *list);

/* The world's list, in the inspector's memory, for keel_inspect_release(). */
keel_status keel_inspect_disabled_copy(keel_inspector *inspector, keel_inspect_disabled *list);

/* Turns the world's list, which is `from`, into `to`, but for systems that have gone. */
void keel_inspect_disabled_change(keel_world *world, keel_inspect_disabled from,
                                  keel_inspect_disabled to);

#endif
