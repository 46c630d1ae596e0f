/* Marks: which lanes may have work, so that a thread that looks for some need not read them all.
 *
 * A lane has a bit in its page, and a cluster a bit in the pool. A pusher publishes its work and
 * then sets both, unless they are set. A thread that finds a mark stale clears it and then looks
 * again, and announces any work that it sees as if it had pushed it. Those steps are sequentially
 * consistent, so no work is left unmarked. tests/jobs/marks.pml is the model. */
#ifndef KEEL_SCHEDULER_JOBS_MARKS_H
#define KEEL_SCHEDULER_JOBS_MARKS_H

#include "scheduler/jobs/pool.h"

/* Writes only if the bits are clear, so that in a steady frame every core keeps its cached copy of
 * the word. */
static inline void keel_bits_set(_Atomic uint64_t *word, uint64_t bits)
{
    if (!(atomic_load(word) & bits))
        atomic_fetch_or(word, bits);
}

static inline void keel_lane_mark(keel_pool *pool, const keel_lane *lane)
{
    keel_bits_set(&lane->page->marks, keel_bit(lane->mark));
    keel_bits_set(&pool->marked_clusters, keel_bit(lane->cluster));
}

/* The lane that a bit of the page's marks stands for. */
static inline keel_lane *keel_marked_lane(const keel_pool *pool, keel_scope_page *page,
                                          unsigned cluster, unsigned mark)
{
    return mark < KEEL_PAGE_SCOPES ? &page->scopes[mark].lane
                                   : &keel_worker_at(pool, cluster, mark - KEEL_PAGE_SCOPES)->lane;
}

/* Whether the lane has no work: none in its deque and, for a scope's lane, none in that scope's
 * shares or injector. */
bool keel_lane_is_empty(const keel_lane *lane);

void keel_lane_unmark(keel_lane *lane);

/* Unmarks the clusters that have no marked lane. All threads read the word of marked clusters, so
 * only a thread that has been idle for a while should call this. */
void keel_clusters_unmark(keel_pool *pool);

#endif
