/* How many rows or indices go in a slice, and the counts that must not depend on it. */
#ifndef KEEL_SRC_SYSTEM_CUT_H
#define KEEL_SRC_SYSTEM_CUT_H

#include "system/system.h"

enum {
    KEEL_LEAST_SLICE_ROWS = 1024, /* By default. Only a measured cost makes slices shorter. */
    KEEL_MOST_COSTED_SLICES = 256
};

/* Whether measured time cuts it now. A watch takes what is set by handle slice by slice, so with
 * several passes its order would show the cut. Such a system keeps the rules, and fixed slices. */
static inline bool keel_system_state_follows_cost(const keel_system_state *system)
{
    return system->declared.cut_by_cost && !(system->steps && system->watched.count);
}

/* The grain for `size` positions. `parallel` may be null. */
size_t keel_system_state_grain(const keel_system_state *system, size_t size,
                               const keel_parallel *parallel);

/* These two go around the slices of a system that is cut by cost, if it has several. Its view's
 * chunks are then counted as one slice would have met them. The first needs the run's `lead`. */
void keel_system_state_hide_cut(keel_system_state *system, size_t grain);
void keel_system_state_count_uncut(keel_system_state *system);

#endif
