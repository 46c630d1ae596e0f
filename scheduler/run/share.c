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
    MOST_QUEUED = 16
};

/* Ready steps, linked by `next`. */
typedef struct bundle {
    keel_plan_node *first, *last;
    float weight;
} bundle;

/* One thread's state for dividing the steps that have just become ready. It runs the `kept` ones
 * itself, and collects the others in `spare` until they are worth a task. */
typedef struct dispatcher {
    keel_run *run;
    bundle kept, spare;
    unsigned pushed;
    ck_stack_t held; /* Bundles to push last, the lowest rank first. */
    size_t queued_count;
    keel_task *queued[MOST_QUEUED]; /* To be pushed together. */
} dispatcher;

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

static keel_task *take_as_task(bundle *from)
{
    keel_task *task = &from->first->task;
    from->last->next = NULL;
    *from = (bundle){0};
    return task;
}

static void push_queued(dispatcher *self)
{
    if (self->queued_count)
        keel_scope_push_many(self->run->scope, self->queued, self->queued_count);
    self->queued_count = 0;
}

static void queue_task(dispatcher *self, keel_task *task)
{
    self->queued[self->queued_count++] = task;
    if (self->queued_count == MOST_QUEUED)
        push_queued(self);
}

/* Thieves take the oldest task of a deque, and its owner the newest. So the bundles with the
 * highest rank are pushed first, one for each thief, and the rest are pushed from the lowest rank
 * to the highest. */
static void queue_bundle(dispatcher *self, bundle *from)
{
    keel_task *task = take_as_task(from);
    if (++self->pushed < self->run->executor->cores) {
        queue_task(self, task);
    } else {
        ck_stack_push_spnc(&self->held, &task->link);
    }
}

static void dispatch_step(dispatcher *self, keel_plan_node *node)
{
    keel_run *run = self->run;
    if (node->main_thread) {
        node->next = NULL;
        atomic_fetch_add_explicit(&run->pinned, 1, memory_order_relaxed);
        keel_scope_push_pinned(run->scope, &node->task);
    } else if (!self->kept.first || self->kept.weight < KEEL_TASK_GRAIN) {
        add(run, &self->kept, node);
    } else {
        add(run, &self->spare, node);
        if (self->spare.weight >= KEEL_TASK_GRAIN)
            queue_bundle(self, &self->spare);
    }
}

static void end_dispatch(dispatcher *self)
{
    keel_run *run = self->run;
    if (self->spare.first)
        queue_bundle(self, &self->spare);
    for (ck_stack_entry_t *link; (link = ck_stack_pop_npsc(&self->held));)
        queue_task(self, (keel_task *)link);
    self->pushed = 0;
    /* Only the caller can run main-thread steps. If some are waiting, it gives away the steps that
     * it had kept, which any thread can run. */
    if (self->kept.first && atomic_load_explicit(&run->pinned, memory_order_relaxed) &&
        keel_scope_is_waiter(run->scope))
        queue_task(self, take_as_task(&self->kept));
    push_queued(self);
}

/* Prefetches the successors' cache lines, which the previous run may have left on any core. They
 * arrive while the step runs, and this thread is then the likeliest to count the successors down
 * and to run them. */
KEEL_INLINE_ void fetch_successors(const keel_run *run, const keel_plan_node *node)
{
    const uint32_t *successors = &run->plan->successors.items[node->later.first];
    for (uint32_t i = 0; i < node->later.count && i < MOST_FETCHED; i++) {
        const keel_plan_node *later = &run->nodes[successors[i]];
        const keel_system_state *system = later->unconditional;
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

static void run_kept(dispatcher *self)
{
    keel_run *run = self->run;
    const uint32_t *successors = run->plan->successors.items;
    bundle *kept = &self->kept;
    while (kept->first) {
        keel_plan_node *node = kept->first;
        if (node == kept->last) {
            *kept = (bundle){0};
        } else {
            kept->first = node->next;
            kept->weight -= weight_of(run, node);
        }
        fetch_successors(run, node);
        keel_step_run(run, node);
        for (uint32_t i = 0; i < node->later.count; i++) {
            keel_plan_node *later = &run->nodes[successors[node->later.first + i]];
            if (arrive(later))
                dispatch_step(self, later);
        }
        end_dispatch(self);
    }
}

void keel_steps_run_task(keel_task *task, unsigned worker)
{
    (void)worker;
    keel_plan_node *node = node_of(task);
    dispatcher self = {.run = node->plan->run};
    if (node->main_thread)
        atomic_fetch_sub_explicit(&self.run->pinned, 1, memory_order_relaxed);
    for (; node; node = node->next)
        add(self.run, &self.kept, node);
    run_kept(&self);
}

typedef struct first_task {
    keel_task task;
    keel_run *run;
    uint32_t first;
} first_task;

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

static void start_graph(keel_task *task, unsigned worker)
{
    (void)worker;
    const first_task *start = (const first_task *)task;
    keel_plan *plan = start->run->plan;
    const uint32_t *ready = start->first ? plan->ranked.items : plan->roots.items;
    size_t count =
        start->first ? resume(start->run, start->first, plan->ranked.items) : plan->roots.count;
    dispatcher self = {.run = start->run};
    for (size_t i = 0; i < count; i++)
        dispatch_step(&self, &start->run->nodes[ready[i]]);
    end_dispatch(&self);
    run_kept(&self);
}

bool keel_steps_share(keel_run *run, uint32_t first)
{
    if (keel_scope_open(run->executor->pool, &run->scope) != KEEL_OK)
        return false;
    first_task start = {{.run = start_graph}, run, first};
    run->forked = keel_scope_wait(run->scope, &start.task) != KEEL_OK;
    keel_scope_close(run->scope);
    return true;
}
