/* Which systems are disabled. No snapshot holds that, and a frame depends on it. */
#ifndef KEEL_ADDONS_INSPECT_HISTORY_DISABLED_H
#define KEEL_ADDONS_INSPECT_HISTORY_DISABLED_H

#include "addons/inspect/inspector.h"

/* For each disabled system, its workload's name and then its own, each ended by a zero byte. */
typedef struct keel_inspect_disabled {
    char *names;
    size_t size;
} keel_inspect_disabled;

/* Measures the world's list if `list->names` is null, and otherwise fills that much. */
keel_status keel_inspect_disabled_list(keel_world *world, keel_inspect_disabled *list);

/* The world's list, in the inspector's memory, for keel_inspect_release(). */
keel_status keel_inspect_disabled_copy(keel_inspector *inspector, keel_inspect_disabled *list);

/* Enables the systems in `from`, which are those now disabled, and disables those in `to`. Systems
 * that no longer exist are skipped. */
void keel_inspect_disabled_change(keel_world *world, keel_inspect_disabled from,
                                  keel_inspect_disabled to);

#endif
