/* How many rows or indices go in a slice, and how to keep the counters independent of that. */
#ifndef KEEL_SRC_SYSTEM_CUT_H
#define KEEL_SRC_SYSTEM_CUT_H

#include "system/system.h"

enum {
    KEEL_LEAST_SLICE_ROWS = 1024, /* By default. Only a measured cost makes slices shorter. */
    KEEL_MOST_COSTED_SLICES = 256
};

/* Whether measured time decides the system's slices in this run. A watch records writes by handle
 * slice by slice, so if the system makes several passes, the order of the records would reveal the
 * slices. Such a system gets fixed slices, but has the restrictions of one that is cut by cost. */
static inline bool keel_system_state_follows_cost(const keel_system_state *system)
{
    return system->declared.cut_by_cost && !(system->steps && system->watched.count);
}

/* The grain for `size` positions. `parallel` may be null. */
size_t keel_system_state_grain(const keel_system_state *system, size_t size,
                               const keel_parallel *parallel);

/* Call these before and after the slices of a system that is cut by cost, if it has several. Its
 * view's chunks are then counted as if there were one slice, so that the counters do not depend on
 * timing. The first call needs the run's `lead`. */
void keel_system_state_defer_chunk_counts(keel_system_state *system, size_t grain);
void keel_system_state_count_deferred_chunks(keel_system_state *system);

#endif
