/* Replaying recorded runs on any number of cores.
 *
 * Each part takes as long as it did. A free core takes the next part of the ready step with the
 * longest path ahead of it, as the executor prefers. Main-thread parts go one at a time. */
#include "scheduler/report/summary.h"

typedef struct entry {
    double key;
    uint32_t step;
    bool pinned;
} entry;

/* The least key first. Its room is reserved beforehand. */
typedef KEEL_ARRAY(entry) heap;

typedef struct progress {
    double rank;
    size_t next_part, running;
    uint32_t waiting;
    keel_extent later; /* In `successors`. */
    bool ready;        /* Its stage has parts that have not started. */
} progress;

typedef struct simulation {
    const keel_plan *plan;
    const keel_take *take;
    progress *steps;
    uint32_t *successors;
    heap ready, ready_pinned, running;
    double now;
    bool caller_busy;
} simulation;

static bool goes_first(entry a, entry b)
{
    return a.key < b.key || (a.key == b.key && a.step < b.step);
}

static void push(heap *to, entry added)
{
    size_t at = to->count++;
    for (; at && goes_first(added, to->items[(at - 1) / 2]); at = (at - 1) / 2)
        to->items[at] = to->items[(at - 1) / 2];
    to->items[at] = added;
}

static entry pop(heap *from)
{
    entry *items = from->items;
    entry first = items[0];
    entry last = items[--from->count];
    size_t at = 0;
    for (size_t child = 1; child < from->count; at = child, child = 2 * at + 1) {
        child += child + 1 < from->count && goes_first(items[child + 1], items[child]);
        if (!goes_first(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

double keel_take_step_path(const keel_take *take, size_t step)
{
    const keel_span *parts = take->parts.items;
    size_t end = take->steps.items[step].end_part;
    double path = 0;
    for (size_t i = take->steps.items[step].first_part; i < end;) {
        double longest = 0;
        for (uint32_t stage = parts[i].phase; i < end && parts[i].phase == stage; i++)
            if (take->steps.items[step].slices_pinned)
                path += keel_span_length(&parts[i]);
            else if (keel_span_length(&parts[i]) > longest)
                longest = keel_span_length(&parts[i]);
        path += longest;
    }
    return path;
}

static void offer(simulation *self, uint32_t step)
{
    const keel_plan_node *node = &self->plan->nodes.items[step];
    progress *own = &self->steps[step];
    bool pinned = keel_part_is_slice(&self->take->parts.items[own->next_part])
                      ? self->take->steps.items[step].slices_pinned
                      : node->main_thread;
    own->ready = true;
    push(pinned ? &self->ready_pinned : &self->ready, (entry){-own->rank, step, pinned});
}

/* False if nothing is ready. */
static bool start_part(simulation *self)
{
    heap *from = &self->ready;
    if (self->ready_pinned.count && !self->caller_busy)
        from = &self->ready_pinned;
    if (!from->count)
        return false;
    entry part = from->items[0];
    progress *own = &self->steps[part.step];
    const keel_span *span = &self->take->parts.items[own->next_part++];
    part.key = self->now + keel_span_length(span);
    push(&self->running, part);
    own->running++;
    self->caller_busy |= part.pinned;
    own->ready = own->next_part < self->take->steps.items[part.step].end_part &&
                 span[1].phase == span->phase;
    if (!own->ready)
        pop(from);
    return true;
}

static void end_part(simulation *self)
{
    entry part = pop(&self->running);
    progress *own = &self->steps[part.step];
    self->now = part.key;
    self->caller_busy &= !part.pinned;
    if (--own->running || own->ready)
        return;
    if (own->next_part < self->take->steps.items[part.step].end_part) {
        offer(self, part.step);
        return;
    }
    for (uint32_t i = 0; i < own->later.count; i++) {
        uint32_t later = self->successors[own->later.first + i];
        if (--self->steps[later].waiting == 0)
            offer(self, later);
    }
}

/* Returns how long the run takes. */
static double replay(simulation *self, unsigned cores)
{
    self->now = 0;
    for (uint32_t step = (uint32_t)self->plan->nodes.count; step-- > 0;) {
        progress *own = &self->steps[step];
        double after = 0;
        for (uint32_t i = 0; i < own->later.count; i++) {
            double rank = self->steps[self->successors[own->later.first + i]].rank;
            after = rank > after ? rank : after;
        }
        own->rank = after + keel_take_step_path(self->take, step);
        own->next_part = self->take->steps.items[step].first_part;
        own->waiting = self->plan->nodes.items[step].earlier_count;
        if (!own->waiting)
            offer(self, step);
    }
    for (;;) {
        if (self->running.count < cores && start_part(self))
            continue;
        if (!self->running.count)
            return self->now;
        do
            end_part(self);
        while (self->running.count && self->running.items[0].key == self->now);
    }
}

/* The executor's own list leaves out the last flush, and a new plan has none yet. */
static void list_successors(const simulation *self)
{
    const keel_plan *plan = self->plan;
    for (size_t i = 0; i < plan->predecessors.count; i++)
        self->steps[plan->predecessors.items[i]].later.count++;
    uint32_t total = 0;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        uint32_t count = self->steps[i].later.count;
        self->steps[i].later = (keel_extent){total, 0};
        total += count;
    }
    for (uint32_t step = 0; step < plan->nodes.count; step++) {
        const keel_plan_node *node = &plan->nodes.items[step];
        for (uint32_t i = 0; i < node->earlier_count; i++) {
            keel_extent *later = &self->steps[keel_step_earlier(node, i)].later;
            self->successors[later->first + later->count++] = step;
        }
    }
}

static keel_status replay_all(simulation *self, const keel_takes *takes, unsigned cores,
                              keel_prediction *prediction)
{
    size_t count = self->plan->nodes.count;
    if (!self->steps || !self->successors ||
        !KEEL_ARRAY_RESERVE(takes->allocator, &self->ready, count) ||
        !KEEL_ARRAY_RESERVE(takes->allocator, &self->ready_pinned, count))
        return KEEL_ERROR_MEMORY;
    list_successors(self);
    double work = 0;
    double elapsed = 0;
    for (size_t i = 0; i < takes->count; i++) {
        self->take = keel_take_at(takes, i);
        size_t parts = self->take->parts.count;
        size_t at_once = cores < parts ? cores : parts;
        if (!KEEL_ARRAY_RESERVE(takes->allocator, &self->running, at_once))
            return KEEL_ERROR_MEMORY;
        for (size_t k = 0; k < parts; k++)
            work += keel_span_length(&self->take->parts.items[k]);
        elapsed += replay(self, cores);
    }
    *prediction = (keel_prediction){elapsed * KEEL_NANOSECOND / (double)takes->count,
                                    elapsed > 0 ? work / elapsed : 1};
    return KEEL_OK;
}

keel_status keel_simulate(const keel_takes *takes, unsigned cores, keel_prediction *prediction)
{
    const keel_plan *plan = takes->plan;
    const keel_allocator *allocator = takes->allocator;
    simulation self = {.plan = plan,
                       .steps = KEEL_NEW(allocator, progress, plan->nodes.count),
                       .successors = KEEL_NEW(allocator, uint32_t, plan->predecessors.count)};
    keel_status status = replay_all(&self, takes, cores, prediction);
    KEEL_FREE(allocator, progress, self.steps, plan->nodes.count);
    KEEL_FREE(allocator, uint32_t, self.successors, plan->predecessors.count);
    KEEL_ARRAY_RELEASE(allocator, &self.ready);
    KEEL_ARRAY_RELEASE(allocator, &self.ready_pinned);
    KEEL_ARRAY_RELEASE(allocator, &self.running);
    return status;
}
