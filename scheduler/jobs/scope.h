/* A scope: the tasks, or the pieces of a loop, that one thread waits for.
 *
 * No queue mixes the work of two scopes, so work that a waiter may take is never stuck behind work
 * that it may not. Scopes live in pages that last until the pool is destroyed, so a thief may
 * safely look at a scope that has just been closed or reused. Until it holds a task or a piece, a
 * thief reads only atomic fields. */
#ifndef KEEL_SCHEDULER_JOBS_SCOPE_H
#define KEEL_SCHEDULER_JOBS_SCOPE_H

#include "base/array.h"
#include "scheduler/jobs/bits.h"
#include "scheduler/jobs/deque.h"
#include "scheduler/jobs/float_mode.h"
#include "scheduler/jobs/parker.h"

typedef struct keel_scope_page keel_scope_page;

/* A lane is a work-stealing deque with its bookkeeping. Each worker has one, and each scope has one
 * for its waiter, so a thread from outside the pool needs no registration. */
typedef struct keel_lane {
    keel_deque deque;
    /* The scope of every task in the deque. It changes only while the deque is empty. */
    _Alignas(KEEL_CACHE_LINE) _Atomic(keel_scope *) scope;
    keel_scope_page *page; /* The page whose `marks` has this lane's bit. */
    unsigned mark, cluster;
} keel_lane;

/* One worker's part of a loop: the scope's generation, then the first and the end of the units not
 * yet taken, in 32, 16 and 16 bits. */
typedef struct keel_share {
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t word;
} keel_share;

/* A parallel loop. A unit is what a thread takes at a time: one piece, or several if there are very
 * many. */
typedef struct keel_pool_loop {
    keel_range_fn body;
    void *user;
    size_t count, grain, unit_items;
} keel_pool_loop;

struct keel_scope {
    keel_lane lane;

    /* The tasks and units that have not ended, plus holds, plus the credit of running visits (see
     * work.c). The wait ends when it is 0. */
    _Alignas(KEEL_CACHE_LINE) _Atomic int64_t pending;
    _Atomic uint64_t nonempty_shares; /* A bit for each share that has units left. */

    _Alignas(KEEL_CACHE_LINE) ck_stack_t injector; /* Tasks from outside, or from a full deque. */
    ck_stack_t pinned;

    _Alignas(KEEL_CACHE_LINE) atomic_bool parked; /* The scope's waiter is parked. */
    keel_parker parker;

    _Alignas(KEEL_CACHE_LINE) _Atomic uint32_t generation; /* Grows at each open and close. */
    _Atomic uint32_t parent_generation;
    _Atomic(keel_scope *) parent; /* The scope whose work is waiting for this one, or null. */
    keel_float_mode float_mode;
    keel_pool_loop loop;

    _Alignas(KEEL_CACHE_LINE) keel_pool *pool;
    keel_share *shares;
    keel_bytes partials;                /* For reductions; kept from one use to the next. */
    _Atomic(const void *) ticket_owner; /* The thread that may finish it, if it is a ticket. */
    _Alignas(KEEL_CACHE_LINE) unsigned char ticket_data[KEEL_MAX_TICKET_DATA];
};

enum {
    KEEL_PAGE_SCOPES = 48 /* The other bits of `marks` are for a cluster's workers. */
};

struct keel_scope_page {
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t open;  /* A bit for each scope. */
    _Alignas(KEEL_CACHE_LINE) _Atomic uint64_t marks; /* See marks.h. */
    _Atomic(keel_scope_page *) next;                  /* Of the same cluster. */
    keel_share *shares;
    keel_scope scopes[KEEL_PAGE_SCOPES];
};

/* Allocates enough pages for `count` scopes in each cluster. */
keel_status keel_scopes_reserve(keel_pool *pool, size_t count);
void keel_scopes_release(keel_pool *pool);

/* Iterates over all the pool's pages. Pass null for the first; null follows the last. */
keel_scope_page *keel_page_after(const keel_pool *pool, const keel_scope_page *page);

/* A number that changes as scopes are opened and closed. A hint only. */
uint32_t keel_scopes_turnover(const keel_pool *pool);

/* Lets the waiters of `parent`, which may be null, and of the scopes above it help with `scope`. */
void keel_scope_link(keel_scope *scope, keel_scope *parent);

/* The scope's parent. Null if it has none, or if the parent has been closed. */
static inline keel_scope *keel_scope_parent(const keel_scope *scope)
{
    keel_scope *parent = atomic_load(&scope->parent);
    return parent && atomic_load(&parent->generation) == atomic_load(&scope->parent_generation)
               ? parent
               : NULL;
}

/* Whether `scope` is `outer` or nested in it. */
static inline bool keel_scope_is_within(const keel_scope *scope, const keel_scope *outer)
{
    while (scope && scope != outer)
        scope = keel_scope_parent(scope);
    return scope != NULL;
}

/* Keeps the scope's wait from ending until keel_scope_count_down() has taken `count` off again. */
static inline void keel_scope_hold(keel_scope *scope, int64_t count)
{
    atomic_fetch_add(&scope->pending, count);
}

void keel_scope_count_down(keel_scope *scope, int64_t count);

/* Pops the newest task of an injector or a pinned list, or returns null. The caller must keep the
 * scope's wait from ending meanwhile. */
static inline keel_task *keel_task_pop(ck_stack_t *stack)
{
    return (keel_task *)ck_stack_pop_upmc(stack);
}

#endif
