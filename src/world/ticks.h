/* Ticks as they would be with no local run.
 *
 * A local run needs ticks of its own, so that its systems see each change once. But no file or
 * handle may show that it took place. So a world remembers which ticks went to local runs, and any
 * tick that reaches a file or a handle is first turned into the "shared tick", which does not count
 * them. */
#ifndef KEEL_SRC_WORLD_TICKS_H
#define KEEL_SRC_WORLD_TICKS_H

#include "storage/storage.h"

enum {
    KEEL_MOST_TICK_GAPS = 1024
};

/* The ticks from `first` to `last`, both included, are all the shared tick `shared`. */
typedef struct keel_tick_gap {
    uint64_t first, last, shared;
} keel_tick_gap;

/* In order. A tick before the first gap is its own shared tick. */
typedef KEEL_ARRAY(keel_tick_gap) keel_tick_gaps;

/* The long path of keel_tick_shared(). There is at least one gap. */
uint64_t keel_tick_search_gaps(const keel_tick_gaps *gaps, uint64_t tick);

static inline uint64_t keel_tick_shared(const keel_tick_gaps *gaps, uint64_t tick)
{
    return gaps->count ? keel_tick_search_gaps(gaps, tick) : tick;
}

/* Says that local steps took the clock from `first` to `last`. Needs room. */
void keel_tick_gaps_add(keel_tick_gaps *gaps, uint64_t first, uint64_t last);

/* Replaces each of a storage's stamps that is below `end` with its shared tick. */
void keel_tick_share_stamps(const keel_tick_gaps *gaps, keel_storage *storage, uint64_t end);

#endif
