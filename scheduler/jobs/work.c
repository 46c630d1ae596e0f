/* Doing work: pushing and running tasks, the waiter's loop and the worker's loop. */
#include "scheduler/jobs/work.h"

#include "base/error.h"
#include "scheduler/jobs/find.h"
#include "scheduler/jobs/spin.h"

enum {
    CREDIT_BLOCK = 1 << 20
};

/* A visit is the time that one thread spends on one scope: from taking some of its work until the
 * thread finds no more. Visits nest when work waits for other work. */
typedef struct visit {
    struct visit *outer;
    keel_scope *scope;
    keel_lane *lane;
    unsigned worker;
    /* The part of the scope's `pending` count that this visit has reserved and not used. A push
     * uses one and a finished task gives one back, so the shared count is written per visit, not
     * per task. */
    int64_t credit;
} visit;

static _Thread_local visit *innermost;

static const visit *visit_in(const keel_pool *pool)
{
    const visit *current = innermost;
    while (current && current->scope->pool != pool)
        current = current->outer;
    return current;
}

unsigned keel_pool_worker(const keel_pool *pool)
{
    const visit *current = visit_in(pool);
    return current ? current->worker : 0;
}

keel_scope *keel_current_scope(const keel_pool *pool)
{
    const visit *current = visit_in(pool);
    return current ? current->scope : NULL;
}

bool keel_scope_awaits_caller(const keel_scope *scope)
{
    for (const visit *current = innermost; current; current = current->outer)
        if (keel_scope_is_within(current->scope, scope))
            return true;
    return false;
}

bool keel_scope_is_waiter(const keel_scope *scope)
{
    for (const visit *current = innermost; current; current = current->outer)
        if (current->lane == &scope->lane)
            return true;
    return false;
}

const void *keel_thread_identity(void)
{
    return (const void *)&innermost;
}

/* ---- Pushing and running ---- */

void keel_scope_push_many(keel_scope *scope, keel_task *const *tasks, size_t count)
{
    visit *current = innermost;
    size_t queued = 0;
    if (current && current->scope == scope) {
        if (current->credit < (int64_t)count) {
            keel_scope_hold(scope, CREDIT_BLOCK);
            current->credit += CREDIT_BLOCK;
        }
        current->credit -= (int64_t)count;
        queued = keel_deque_push_many(&current->lane->deque, tasks, count);
        if (queued)
            keel_work_announce(scope, current->lane, (int)queued);
    } else {
        keel_scope_hold(scope, (int64_t)count);
    }
    if (queued == count)
        return;
    for (size_t i = queued; i < count; i++)
        keel_stack_push(&scope->injector, &tasks[i]->link);
    keel_work_announce(scope, &scope->lane, (int)(count - queued));
}

void keel_scope_push(keel_scope *scope, keel_task *task)
{
    keel_scope_push_many(scope, &task, 1);
}

void keel_scope_push_pinned(keel_scope *scope, keel_task *task)
{
    keel_scope_hold(scope, 1);
    keel_stack_push(&scope->pinned, &task->link);
    keel_waiter_wake(scope);
}

static void run_tasks(visit *current, keel_task *task)
{
    keel_lane *lane = current->lane;
    bool is_waiter = lane == &current->scope->lane;
    if (atomic_load_explicit(&lane->scope, memory_order_relaxed) != current->scope)
        atomic_store_explicit(&lane->scope, current->scope, memory_order_release);
    while (task) {
        task->run(task, current->worker);
        current->credit++;
        task = is_waiter && !keel_stack_is_empty(&current->scope->pinned)
                   ? keel_task_pop(&current->scope->pinned)
                   : keel_deque_pop(&lane->deque);
    }
}

static void run_units(visit *current, size_t unit)
{
    const keel_pool_loop loop = current->scope->loop;
    uint32_t generation = atomic_load_explicit(&current->scope->generation, memory_order_relaxed);
    do {
        size_t begin = unit * loop.unit_items;
        size_t left = loop.count - begin;
        for (left = left < loop.unit_items ? left : loop.unit_items; left > 0;) {
            size_t items = left < loop.grain ? left : loop.grain;
            loop.body(loop.user, begin, begin + items, current->worker);
            begin += items;
            left -= items;
        }
        current->credit++;
    } while (keel_unit_take(current->scope, generation, current->worker, &unit));
}

/* Runs the claim and whatever follows from it, and then the scope's other tasks for as long as it
 * finds some. True if it found other work instead, which is now in `claim`. */
static bool run_claim(const keel_seeker *seeker, keel_claim *claim)
{
    visit current = {innermost, claim->scope, seeker->lane, seeker->worker, 0};
    keel_float_mode own_mode;
    keel_float_mode_swap(&current.scope->float_mode, &own_mode);
    innermost = &current;
    /* Timing decides which jobs a waiter runs, so a misuse that one of them records must not be
     * charged to the waiter. */
    const char *mistake = keel_mistakes_begin();
    unsigned forks = atomic_load_explicit(&keel_forks, memory_order_relaxed);
    bool found = false;
    if (claim->task) {
        do {
            run_tasks(&current, claim->task);
            found = forks == atomic_load_explicit(&keel_forks, memory_order_relaxed) &&
                    keel_work_find(seeker, claim);
        } while (found && claim->scope == current.scope);
    } else {
        run_units(&current, claim->unit);
    }
    keel_mistakes_end(mistake);
    innermost = current.outer;
    keel_float_mode_set(&own_mode);
    keel_scope_count_down(current.scope, current.credit);
    return found;
}

/* The lane's deque is empty again afterwards. */
static void run_claims(const keel_seeker *seeker, keel_claim *claim)
{
    while (run_claim(seeker, claim))
        continue;
}

/* ---- Waiting for work ---- */

/* Called after a search that found nothing. False if it is time to park. */
static bool keep_polling(const keel_seeker *seeker, keel_spin_state *spin)
{
    if (!keel_worker_polls(seeker->pool, seeker->worker) || !keel_keep_spinning(seeker->pool, spin))
        return false;
    if (spin->rounds % KEEL_ROUNDS_PER_CLOCK_READ == 0)
        keel_clusters_unmark(seeker->pool);
    return true;
}

keel_status keel_scope_wait(keel_scope *scope, keel_task *first)
{
    keel_pool *pool = scope->pool;
    KEEL_TRY(keel_pool_ready(pool));
    const keel_seeker seeker = {pool, &scope->lane, scope, keel_pool_worker(pool)};
    keel_claim claim = {.scope = scope, .task = first};
    if (first) {
        keel_scope_hold(scope, 1);
        run_claims(&seeker, &claim);
    }
    for (keel_spin_state spin = {0}; atomic_load(&scope->pending) != 0;) {
        if (keel_work_find(&seeker, &claim)) {
            run_claims(&seeker, &claim);
        } else if (keep_polling(&seeker, &spin)) {
            continue;
        } else {
            KEEL_TRY(keel_pool_ready(pool)); /* One of the tasks may have forked. */
            keel_waiter_park(scope);
        }
        spin.rounds = 0;
    }
    return KEEL_OK;
}

/* Returns with work, or false if the thread is to leave. */
static bool search(keel_worker *worker, const keel_seeker *seeker, keel_claim *claim, bool woken)
{
    keel_pool *pool = worker->pool;
    for (keel_spin_state spin = {0}; !keel_work_find(seeker, claim);) {
        if (!keel_pool_is_crowded(pool) &&
            !atomic_load_explicit(&pool->stopping, memory_order_relaxed) &&
            keep_polling(seeker, &spin))
            continue;
        if (!keel_worker_park(worker))
            return false;
        woken = true;
        spin.rounds = 0;
    }
    keel_search_end(worker, woken);
    return true;
}

void keel_worker_run(keel_worker *worker)
{
    const keel_seeker seeker = {worker->pool, &worker->lane, NULL, worker->index};
    unsigned forks = atomic_load(&keel_forks);
    keel_claim claim;
    for (bool woken = true; search(worker, &seeker, &claim, woken); woken = false) {
        do {
            run_claims(&seeker, &claim);
            /* A job forked, and this is the child's only thread: nobody would ever wake it. */
            if (forks != atomic_load_explicit(&keel_forks, memory_order_relaxed))
                return;
        } while (keel_work_find(&seeker, &claim));
        keel_search_begin(worker);
    }
}
