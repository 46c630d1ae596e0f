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

void keel_units_deal(keel_scope *scope, size_t units)
{
    uint64_t generation = atomic_load_explicit(&scope->generation, memory_order_relaxed);
    size_t shares = scope->pool->shares;
    size_t first = 0;
    for (size_t i = 0; i < shares; i++) {
        size_t end = ((i + 1) * units + shares - 1) / shares;
        atomic_store_explicit(&scope->shares[i].word,
                              generation << GENERATION_SHIFT | first << FIRST_SHIFT | end,
                              memory_order_release);
        first = end;
    }
    atomic_store(&scope->has_shares, true);
}

/* Workers beyond the number of shares double up, but leave the first share to the outside caller.
 */
static unsigned own_share(unsigned worker, unsigned shares)
{
    if (worker < shares)
        return worker;
    return shares == 1 ? 0 : 1 + (worker - 1) % (shares - 1);
}

bool keel_unit_take(keel_scope *scope, uint32_t generation, unsigned worker, size_t *unit)
{
    unsigned shares = scope->pool->shares;
    unsigned at = own_share(worker, shares);
    for (unsigned tried = 0; tried < shares; tried++, at = at + 1 == shares ? 0 : at + 1) {
        _Atomic uint64_t *share = &scope->shares[at].word;
        for (uint64_t word = atomic_load(share); share_offers(word, generation);) {
            *unit = tried == 0 ? share_first(word) : share_end(word) - 1;
            uint64_t rest = tried == 0 ? word + ((uint64_t)1 << FIRST_SHIFT) : word - 1;
            if (atomic_compare_exchange_weak(share, &word, rest))
                return true;
        }
    }
    return false;
}

static bool find_in_shares(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    if (!atomic_load(&scope->has_shares))
        return false;
    /* Read first, so that a unit of this generation proves the check below to be about its loop. */
    uint32_t generation = atomic_load(&scope->generation);
    if (!may_take(seeker, scope))
        return false;
    *claim = (keel_claim){.scope = scope};
    if (seeker->lane)
        return keel_unit_take(scope, generation, seeker->worker, &claim->unit);
    for (unsigned i = 0; i < seeker->pool->shares; i++)
        if (share_offers(atomic_load(&scope->shares[i].word), generation))
            return true;
    return false;
}

/* ---- Inboxes ---- */

keel_task *keel_pinned_take(keel_scope *scope)
{
    /* With one taker, the head cannot leave and come back between the load and the exchange. */
    keel_task *task = atomic_load(&scope->pinned);
    while (task && !atomic_compare_exchange_weak(&scope->pinned, &task, task->next))
        continue;
    return task;
}

/* Puts a chain back without walking it, for it may hold millions: only newer arrivals are walked.
 */
static void return_to_inbox(keel_scope *scope, keel_task *chain)
{
    for (keel_task *empty = NULL; !atomic_compare_exchange_strong(&scope->inbox, &empty, chain);
         empty = NULL) {
        keel_task *arrivals = atomic_exchange(&scope->inbox, NULL);
        if (!arrivals)
            continue;
        keel_task *last = arrivals;
        while (last->next)
            last = last->next;
        last->next = chain;
        chain = arrivals;
    }
}

/* Takes the whole inbox, since taking one task would have to read a link that another taker may
 * have freed. As many as fit go to the seeker's deque, oldest to run first. */
static bool find_in_inbox(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    if (!atomic_load(&scope->inbox) || !may_take(seeker, scope))
        return false;
    if (!seeker->lane)
        return true;
    keel_task *task = atomic_exchange(&scope->inbox, NULL);
    if (!task)
        return false;
    if (!may_take(seeker, scope)) { /* It was reused after the first check. */
        return_to_inbox(scope, task);
        keel_work_announce(scope, 1);
        return false;
    }
    keel_task *rest = task->next;
    if (rest) {
        atomic_store_explicit(&seeker->lane->scope, scope, memory_order_release);
        while (rest && keel_deque_push(&seeker->lane->deque, task)) {
            task = rest;
            rest = task->next;
        }
        if (rest)
            return_to_inbox(scope, rest);
        keel_work_announce(scope, 1);
    }
    *claim = (keel_claim){.scope = scope, .task = task};
    return true;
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

static bool find_in_scope(const keel_seeker *seeker, keel_scope *scope, keel_claim *claim)
{
    return find_in_shares(seeker, scope, claim) || find_in_inbox(seeker, scope, claim) ||
           find_in_lane(seeker, &scope->lane, claim);
}

static bool find_in_own_scope(const keel_seeker *seeker, keel_claim *claim)
{
    keel_scope *scope = seeker->within;
    if (!atomic_load(&scope->pinned))
        return find_in_scope(seeker, scope, claim);
    if (seeker->lane)
        *claim = (keel_claim){.scope = scope, .task = keel_pinned_take(scope)};
    return true;
}

bool keel_work_find(const keel_seeker *seeker, keel_claim *claim)
{
    keel_pool *pool = seeker->pool;
    if (seeker->within && find_in_own_scope(seeker, claim))
        return true;
    /* Each thread begins at its own neighbour, so thieves spread out. */
    unsigned workers = pool->threads - 1;
    for (unsigned i = seeker->worker; i < seeker->worker + workers; i++)
        if (find_in_lane(seeker, &pool->workers[i < workers ? i : i - workers].lane, claim))
            return true;
    for (keel_scope_page *page = atomic_load(&pool->pages); page; page = atomic_load(&page->next))
        for (uint64_t open = atomic_load(&page->open); open; open &= open - 1) {
            keel_scope *scope = &page->scopes[__builtin_ctzll(open)];
            if (scope != seeker->within && find_in_scope(seeker, scope, claim))
                return true;
        }
    return false;
}

bool keel_work_exists(keel_pool *pool, keel_scope *within)
{
    keel_claim unused;
    return keel_work_find(&(keel_seeker){.pool = pool, .within = within}, &unused);
}
