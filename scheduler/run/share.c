/* Running a plan's graph on the pool.
 *
 * A thread that ends a step counts down its successors, which are listed longest path first. It
 * keeps the first that become ready to run them itself, and pushes the others for any thread to
 * take. Cheap steps are kept and pushed in bundles, so that each task is worth moving to another
 * thread. */
#include "scheduler/run/cost.h"
#include "scheduler/run/run.h"

#include <stddef.h>

enum {
    MOST_FETCHED = 6,
    MOST_GIVEN = 16
};

/* Ready steps, linked by `next`. */
typedef struct bundle {
    keel_plan_node *first, *last;
    float weight;
} bundle;

/* One thread's state for dividing the steps that have just become ready. It runs the `kept` ones
 * itself, and collects the others in `spare` until they are worth a task. */
typedef struct dealer {
    keel_run *run;
    bundle hand, spare;
    unsigned pushed;
    ck_stack_t held; /* Bundles to push last, the lowest rank first. */
    size_t given_count;
    keel_task *given[MOST_GIVEN]; /* To be pushed together. */
} dealer;

static keel_plan_node *node_of(keel_task *task)
{
    return (keel_plan_node *)(void *)((unsigned char *)task - offsetof(keel_plan_node, task));
}

static float weight_of(const keel_run *run, const keel_plan_node *node)
{
    return run->forced ? KEEL_TASK_GRAIN : node->weight;
}

static void add(const keel_run *run, bundle *to, keel_plan_node *node)
{
    if (to->first)
        to->last->next = node;
    else
        to->first = node;
    to->last = node;
    to->weight += weight_of(run, node);
}

static keel_task *seal(bundle *from)
{
    keel_task *task = &from->first->task;
    from->last->next = NULL;
    *from = (bundle){0};
    return task;
}

static void push_given(dealer *deal)
{
    if (deal->given_count)
        keel_scope_push_many(deal->run->scope, deal->given, deal->given_count);
    deal->given_count = 0;
}

static void give(dealer *deal, keel_task *task)
{
    deal->given[deal->given_count++] = task;
    if (deal->given_count == MOST_GIVEN)
        push_given(deal);
}

/* Thieves take the oldest task of a deque, and its owner the newest. So the bundles with the
 * highest rank are pushed first, one for each thief, and the rest are pushed from the lowest rank
 * to the highest. */
static void give_away(dealer *deal, bundle *from)
{
    keel_task *task = seal(from);
    if (++deal->pushed < deal->run->executor->cores) {
        give(deal, task);
    } else {
        ck_stack_push_spnc(&deal->held, &task->link);
    }
}

static void deal_one(dealer *deal, keel_plan_node *node)
{
    keel_run *run = deal->run;
    if (node->main_thread) {
        node->next = NULL;
        atomic_fetch_add_explicit(&run->pinned, 1, memory_order_relaxed);
        keel_scope_push_pinned(run->scope, &node->task);
    } else if (!deal->hand.first || deal->hand.weight < KEEL_TASK_GRAIN) {
        add(run, &deal->hand, node);
    } else {
        add(run, &deal->spare, node);
        if (deal->spare.weight >= KEEL_TASK_GRAIN)
            give_away(deal, &deal->spare);
    }
}

static void end_deal(dealer *deal)
{
    keel_run *run = deal->run;
    if (deal->spare.first)
        give_away(deal, &deal->spare);
    for (ck_stack_entry_t *link; (link = ck_stack_pop_npsc(&deal->held));)
        give(deal, (keel_task *)link);
    deal->pushed = 0;
    /* Only the caller can run main-thread steps. If some are waiting, it gives away the steps that
     * it had kept, which any thread can run. */
    if (deal->hand.first && atomic_load_explicit(&run->pinned, memory_order_relaxed) &&
        keel_scope_is_waiter(run->scope))
        give(deal, seal(&deal->hand));
    push_given(deal);
}

/* Prefetches the successors' cache lines, which the previous run may have left on any core. They
 * arrive while the step runs, and this thread is then the likeliest to count the successors down
 * and to run them. */
KEEL_INLINE_ void fetch_successors(const keel_run *run, const keel_plan_node *node)
{
    const uint32_t *successors = &run->plan->successors.items[node->later.first];
    for (uint32_t i = 0; i < node->later.count && i < MOST_FETCHED; i++) {
        const keel_plan_node *later = &run->nodes[successors[i]];
        const keel_system_state *system = later->plain;
        __builtin_prefetch(&later->waiting, 1);
        if (!system)
            continue;
        __builtin_prefetch(&system->first.mode, 1);
        __builtin_prefetch(&system->first.parallel, 1);
        __builtin_prefetch(&system->first.counters.runs, 1);
        __builtin_prefetch(&system->declared.since, 1);
    }
}

/* keel_step_arrive() with a short cut: no other thread touches the count once only one predecessor
 * is left, so the last needs no locked instruction. */
static bool arrive(keel_plan_node *node)
{
    if (node->earlier_count == 1 || atomic_load_explicit(&node->waiting, memory_order_acquire) != 1)
        return keel_step_arrive(node);
    atomic_store_explicit(&node->waiting, node->earlier_count, memory_order_relaxed);
    return true;
}

static void play_hand(dealer *deal)
{
    keel_run *run = deal->run;
    const uint32_t *successors = run->plan->successors.items;
    bundle *hand = &deal->hand;
    while (hand->first) {
        keel_plan_node *node = hand->first;
        if (node == hand->last) {
            *hand = (bundle){0};
        } else {
            hand->first = node->next;
            hand->weight -= weight_of(run, node);
        }
        fetch_successors(run, node);
        keel_step_run(run, node);
        for (uint32_t i = 0; i < node->later.count; i++) {
            keel_plan_node *later = &run->nodes[successors[node->later.first + i]];
            if (arrive(later))
                deal_one(deal, later);
        }
        end_deal(deal);
    }
}

void keel_steps_run_task(keel_task *task, unsigned worker)
{
    (void)worker;
    keel_plan_node *node = node_of(task);
    dealer deal = {.run = node->plan->run};
    if (node->main_thread)
        atomic_fetch_sub_explicit(&deal.run->pinned, 1, memory_order_relaxed);
    for (; node; node = node->next)
        add(deal.run, &deal.hand, node);
    play_hand(&deal);
}

typedef struct opening {
    keel_task task;
    keel_run *run;
    uint32_t first;
} opening;

/* Counts the steps before `first` as ended, and lists those that are then ready. */
static size_t resume(const keel_run *run, uint32_t first, uint32_t *ready)
{
    size_t count = 0;
    for (uint32_t step = first; step + 1 < run->plan->nodes.count; step++) {
        keel_plan_node *node = &run->nodes[step];
        bool is_ready = node->earlier_count == 0;
        for (uint32_t i = 0; i < node->earlier_count && keel_step_earlier(node, i) < first; i++)
            is_ready = keel_step_arrive(node);
        if (is_ready)
            ready[count++] = step;
    }
    return count;
}

static void open_graph(keel_task *task, unsigned worker)
{
    (void)worker;
    const opening *open = (const opening *)task;
    keel_plan *plan = open->run->plan;
    const uint32_t *ready = open->first ? plan->ranked.items : plan->roots.items;
    size_t count =
        open->first ? resume(open->run, open->first, plan->ranked.items) : plan->roots.count;
    dealer deal = {.run = open->run};
    for (size_t i = 0; i < count; i++)
        deal_one(&deal, &open->run->nodes[ready[i]]);
    end_deal(&deal);
    play_hand(&deal);
}

bool keel_steps_share(keel_run *run, uint32_t first)
{
    if (keel_scope_open(run->executor->pool, &run->scope) != KEEL_OK)
        return false;
    opening open = {{.run = open_graph}, run, first};
    run->lost = keel_scope_wait(run->scope, &open.task) != KEEL_OK;
    keel_scope_close(run->scope);
    return true;
}
