/* Clearing stale marks without hiding work that arrives meanwhile. */
#include "scheduler/jobs/marks.h"

#include "scheduler/jobs/sleep.h"

static bool has_tasks(const keel_lane *lane)
{
    size_t place;
    return keel_deque_peek(&lane->deque, &place);
}

/* The scope that owns the lane, if it has work in its loop shares or its injector. Otherwise null.
 */
static keel_scope *scope_with_work(const keel_lane *lane)
{
    if (lane->mark >= KEEL_PAGE_SCOPES)
        return NULL;
    keel_scope *scope = &lane->page->scopes[lane->mark];
    return atomic_load(&scope->nonempty_shares) || !keel_stack_is_empty(&scope->injector) ? scope
                                                                                          : NULL;
}

bool keel_lane_is_empty(const keel_lane *lane)
{
    return !has_tasks(lane) && !scope_with_work(lane);
}

/* A thread may have gone to sleep while the mark was clear, so setting it again is not enough. */
static void announce_again(keel_lane *lane)
{
    if (has_tasks(lane))
        keel_work_announce(atomic_load(&lane->scope), lane, 1);
    keel_scope *scope = scope_with_work(lane);
    if (scope)
        keel_work_announce(scope, lane, 1);
}

void keel_lane_unmark(keel_lane *lane)
{
    atomic_fetch_and(&lane->page->marks, ~keel_bit(lane->mark));
    announce_again(lane);
}

static void unmark_cluster(keel_pool *pool, unsigned cluster)
{
    atomic_fetch_and(&pool->marked_clusters, ~keel_bit(cluster));
    for (keel_scope_page *page = atomic_load(&pool->pages[cluster]); page;
         page = atomic_load(&page->next))
        for (uint64_t marks = atomic_load(&page->marks); marks; marks &= marks - 1)
            announce_again(keel_marked_lane(pool, page, cluster, keel_first_bit(marks, 0)));
}

static bool has_marks(const keel_pool *pool, unsigned cluster)
{
    const keel_scope_page *page = atomic_load(&pool->pages[cluster]);
    while (page && !atomic_load(&page->marks))
        page = atomic_load(&page->next);
    return page != NULL;
}

void keel_clusters_unmark(keel_pool *pool)
{
    for (uint64_t left = atomic_load(&pool->marked_clusters); left; left &= left - 1)
        if (!has_marks(pool, keel_first_bit(left, 0)))
            unmark_cluster(pool, keel_first_bit(left, 0));
}
