/* Finding work that a thread may take. Nothing here waits for another thread. */
#include "scheduler/jobs/find.h"

#include "scheduler/jobs/sleep.h"

static bool may_take(const keel_seeker *seeker, const keel_scope *scope)
{
    return !seeker->within || keel_scope_is_within(scope, seeker->within);
}

/* ---- Shares of a loop ---- */

enum {
    FIRST_SHIFT = 16,
    GENERATION_SHIFT = 32
};

static size_t share_first(uint64_t word)
{
    return (word >> FIRST_SHIFT) & KEEL_MOST_UNITS;
}

static size_t share_end(uint64_t word)
{
    return word & KEEL_MOST_UNITS;
}

static bool share_offers(uint64_t word, uint32_t generation)
{
    return share_first(word) < share_end(word) && word >> GENERATION_SHIFT == generation;
}

void keel_units_distribute(keel_scope *scope, size_t units)
{
    uint64_t generation = atomic_load_explicit(&scope->generation, memory_order_relaxed);
    size_t shares = scope->pool->shares;
    size_t first = 0;
    uint64_t nonempty_shares = 0;
    for (unsigned i = 0; i < shares; i++) {
        size_t end = ((i + 1) * units + shares - 1) / shares;
        if (end == first)
            continue;
        nonempty_shares |= keel_bit(i);
        atomic_store_explicit(&scope->shares[i].word,
                              generation << GENERATION_SHIFT | first << FIRST_SHIFT | end,
                              memory_order_release);
        first = end;
    }
    /* A thread that is still finishing a reduction's previous round may have emptied one of these
     * shares already. Both threads toggle the share's bit, so the order of the two toggles does not
     * matter. */
    atomic_fetch_xor(&scope->nonempty_shares, nonempty_shares);
}

/* With more workers than shares, several workers use one share. Share 0 is kept for the caller from
 * outside the pool, unless it is the only one. */
static unsigned own_share(unsigned worker, unsigned shares)
{
    if (worker < shares)
        return worker;
    return shares == 1 ? 0 : 1 + (worker - 1) % (shares - 1);
}

static bool take_from_share(keel_scope *scope, uint32_t generation, unsigned at, bool own,
                            size_t *unit)
{
    _Atomic uint64_t *share = &scope->shares[at].word;
    for (uint64_t word = atomic_load(share); share_offers(word, generation);) {
        uint64_t rest = own ? word + keel_bit(FIRST_SHIFT) : word - 1;
        if (!atomic_compare_exchange_weak(share, &word, rest))
            continue;
        *unit = own ? share_first(word) : share_end(word) - 1;
        if (share_first(rest) == share_end(rest))
            atomic_fetch_xor(&scope->nonempty_shares, keel_bit(at));
        return true;
    }
    return false;
}

bool keel_unit_take(keel_scope *scope, uint32_t generation, unsigned worker, size_t *unit)
{
    unsigned own = own_share(worker, scope->pool->shares);
    if (take_from_share(scope, generation, own, true, unit))
        return true;
    /* Read anew after each try, so that a thread skips the shares that others have emptied. */
    for (uint64_t tried = keel_bit(own), left;
         (left = atomic_load(&scope->nonempty_shares) & ~tried);) {
        unsigned at = keel_first_bit(left, own);
        if (take_from_share(scope, generation, at, false, unit))
            return true;
        tried |= keel_bit(at);
    }
    return false;
}

static bool find_in_shares(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    uint64_t nonempty_shares = atomic_load(&scope->nonempty_shares);
    if (!nonempty_shares)
        return false;
    /* The generation is read before the check below. Taking a unit of that generation then proves
     * that the scope was not reused in between, so the check was about the same loop. */
    uint32_t generation = atomic_load(&scope->generation);
    if (!may_take(seeker, scope))
        return false;
    *claim = (keel_claim){.scope = scope};
    if (seeker->lane)
        return keel_unit_take(scope, generation, seeker->worker, &claim->unit);
    for (; nonempty_shares; nonempty_shares &= nonempty_shares - 1)
        if (share_offers(atomic_load(&scope->shares[keel_first_bit(nonempty_shares, 0)].word),
                         generation))
            return true;
    return false;
}

/* ---- Injectors ---- */

static bool hold_unless_ended(keel_scope *scope)
{
    for (int64_t pending = atomic_load(&scope->pending); pending;)
        if (atomic_compare_exchange_weak(&scope->pending, &pending, pending + 1))
            return true;
    return false;
}

/* Moves as many tasks as fit to the lane's empty deque, where thieves see each at once. Returns the
 * oldest of them, to run first, or null. */
static keel_task *drain_injector(keel_scope *scope, keel_lane *lane)
{
    keel_task *task = keel_task_pop(&scope->injector);
    for (size_t moved = 0; task && moved < KEEL_DEQUE_CAPACITY; moved++) {
        keel_task *older = keel_task_pop(&scope->injector);
        if (!older)
            break;
        if (!moved)
            atomic_store_explicit(&lane->scope, scope, memory_order_release);
        keel_deque_push(&lane->deque, task);
        keel_work_announce(scope, lane, 1);
        task = older;
    }
    return task;
}

static bool find_in_injector(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    if (keel_stack_is_empty(&scope->injector) || !may_take(seeker, scope))
        return false;
    if (!seeker->lane)
        return true;
    /* Holding the scope keeps its wait from ending, so its tasks cannot be freed or pushed again.
     * The scope may have been reused before the hold, so may_take() is checked again. */
    if (!hold_unless_ended(scope))
        return false;
    *claim =
        (keel_claim){.scope = scope,
                     .task = may_take(seeker, scope) ? drain_injector(scope, seeker->lane) : NULL};
    keel_scope_count_down(scope, 1);
    return claim->task != NULL;
}

/* ---- Deques ---- */

static bool find_in_lane(const keel_seeker *seeker, keel_lane *victim, keel_claim *claim)
{
    size_t place;
    if (victim == seeker->lane || !keel_deque_peek(&victim->deque, &place))
        return false;
    /* If the steal succeeds the deque was never empty in between, so this is the task's scope. */
    keel_scope *scope = atomic_load(&victim->scope);
    if (!may_take(seeker, scope))
        return false;
    if (!seeker->lane)
        return true;
    *claim = (keel_claim){.scope = scope, .task = keel_deque_steal(&victim->deque, place)};
    return claim->task != NULL;
}

/* ---- Everywhere ---- */

enum {
    /* A search leaves this many stale marks set, so that a small pool sets its marks once and not
     * in every frame. */
    STALE_MARKS_KEPT = 4
};

static bool find_in_scope(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    return find_in_shares(seeker, scope, claim) || find_in_injector(seeker, scope, claim) ||
           find_in_lane(seeker, &scope->lane, claim);
}

static bool find_in_own_scope(const keel_seeker *seeker, keel_claim *claim)
{
    keel_scope *scope = seeker->within;
    if (keel_stack_is_empty(&scope->pinned))
        return find_in_scope(seeker, scope, claim);
    if (seeker->lane)
        *claim = (keel_claim){.scope = scope, .task = keel_task_pop(&scope->pinned)};
    return true;
}

static bool find_at_mark(const keel_seeker *seeker, keel_lane *lane, keel_claim *claim)
{
    if (lane->mark >= KEEL_PAGE_SCOPES)
        return find_in_lane(seeker, lane, claim);
    keel_scope *scope = &lane->page->scopes[lane->mark];
    return scope != seeker->within && find_in_scope(seeker, scope, claim);
}

/* `stale` counts the marked lanes in which this search has found no work. */
static bool find_in_cluster(const keel_seeker *seeker, unsigned cluster, unsigned *stale,
                            keel_claim *claim)
{
    keel_pool *pool = seeker->pool;
    /* Each thread begins at its own place, so thieves spread out. */
    unsigned from = KEEL_PAGE_SCOPES + keel_place_in_cluster(pool, seeker->worker);
    for (keel_scope_page *page = atomic_load(&pool->pages[cluster]); page;
         page = atomic_load(&page->next))
        for (uint64_t left = atomic_load(&page->marks); left;) {
            unsigned mark = keel_first_bit(left, from);
            left &= ~keel_bit(mark);
            keel_lane *lane = keel_marked_lane(pool, page, cluster, mark);
            if (find_at_mark(seeker, lane, claim))
                return true;
            if (seeker->lane && keel_lane_is_empty(lane) && ++*stale > STALE_MARKS_KEPT)
                keel_lane_unmark(lane);
        }
    return false;
}

bool keel_work_find(const keel_seeker *seeker, keel_claim *claim)
{
    if (seeker->within && find_in_own_scope(seeker, claim))
        return true;
    unsigned home = keel_cluster_of(seeker->pool, seeker->worker);
    unsigned stale = 0;
    for (uint64_t left = atomic_load(&seeker->pool->marked_clusters); left;) {
        unsigned cluster = keel_first_bit(left, home);
        left &= ~keel_bit(cluster);
        if (find_in_cluster(seeker, cluster, &stale, claim))
            return true;
    }
    return false;
}

bool keel_work_exists(keel_pool *pool, keel_scope *within)
{
    keel_claim unused;
    return keel_work_find(&(keel_seeker){.pool = pool, .within = within}, &unused);
}
