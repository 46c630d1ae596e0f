/* Replaying recorded runs on any number of cores.
 *
 * Each part takes as long as it did. A free core takes the next part of the ready step with the
 * longest path ahead of it, as the executor prefers. Main-thread parts go one at a time. A core
 * that has been idle comes after the price of a hand-over or of a wake-up. */
#include "scheduler/report/idle.h"
#include "scheduler/report/summary.h"

#include <limits.h>

/* A ready step, a part that is running, or a core on its way, whose step is KEEL_NONE. */
typedef struct entry {
    double key;
    uint32_t step;
    bool pinned, serial, woken;
} entry;

/* A binary heap with the least key first. Its room is reserved beforehand. */
typedef KEEL_ARRAY(entry) heap;

typedef struct progress {
    double rank;
    size_t next_part, running;
    uint32_t waiting;
    keel_extent later; /* In `successors`. */
    bool shared;       /* Its loop has had more than one core. */
    bool ready;        /* Its stage has parts that have not started. */
} progress;

typedef struct simulation {
    const keel_plan *plan;
    const keel_recorded_run *run;
    progress *steps;
    uint32_t *successors;
    heap ready, ready_pinned, running;
    size_t ready_parts; /* In the steps of `ready`. */
    size_t parts_running, serial_running;
    keel_idle_cores idle;
    keel_prices prices;
    double now;
    bool caller_busy;

    /* Sums over the runs. `alone` is the time in which a serial part ran and nothing else did. */
    double work, elapsed, alone;
} simulation;

static bool is_arrival(entry event)
{
    return event.step == KEEL_NONE;
}

static bool goes_first(entry a, entry b)
{
    if (a.key != b.key)
        return a.key < b.key;
    return is_arrival(a) != is_arrival(b) ? is_arrival(a) : a.step < b.step;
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

double keel_recorded_step_path(const keel_recorded_run *run, size_t step)
{
    const keel_span *parts = run->parts.items;
    size_t end = run->steps.items[step].end_part;
    double path = 0;
    for (size_t i = run->steps.items[step].first_part; i < end;) {
        double longest = 0;
        for (uint32_t stage = parts[i].stage; i < end && parts[i].stage == stage; i++)
            if (run->steps.items[step].slices_pinned)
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
    bool pinned = keel_part_is_slice(&self->run->parts.items[own->next_part])
                      ? self->run->steps.items[step].slices_pinned
                      : node->main_thread;
    own->ready = true;
    const keel_span *parts = self->run->parts.items;
    size_t end = self->run->steps.items[step].end_part;
    for (size_t i = own->next_part;
         !pinned && i < end && parts[i].stage == parts[own->next_part].stage; i++)
        self->ready_parts++;
    push(pinned ? &self->ready_pinned : &self->ready,
         (entry){.key = -own->rank, .step = step, .pinned = pinned});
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
    const keel_span *span = &self->run->parts.items[own->next_part++];
    part.key = self->now + keel_span_length(span);
    part.serial = part.pinned || !keel_part_is_slice(span);
    /* A signal is paid where a thread must learn that other threads have ended its loop, or the
     * steps before its own. */
    bool begins_beside_others = self->parts_running && span->stage == 0;
    if (begins_beside_others || (own->shared && !keel_part_is_slice(span)))
        part.key += self->prices.signal;
    own->shared = keel_part_is_slice(span) && (own->shared || own->running);
    push(&self->running, part);
    own->running++;
    self->idle.present--;
    self->parts_running++;
    self->serial_running += part.serial;
    self->ready_parts -= !part.pinned;
    self->caller_busy |= part.pinned;
    own->ready =
        own->next_part < self->run->steps.items[part.step].end_part && span[1].stage == span->stage;
    if (!own->ready)
        pop(from);
    return true;
}

static void call_cores(simulation *self)
{
    size_t wanted = self->ready_parts + (self->ready_pinned.count && !self->caller_busy);
    bool asleep;
    while (self->idle.coming < wanted && keel_cores_call(&self->idle, self->now - self->prices.spin,
                                                         self->parts_running, &asleep))
        push(&self->running,
             (entry){.key = self->now + (asleep ? self->prices.wake : self->prices.hand_over),
                     .step = KEEL_NONE,
                     .woken = asleep});
}

static void end_part(simulation *self, entry part)
{
    progress *own = &self->steps[part.step];
    self->idle.present++;
    self->parts_running--;
    self->serial_running -= part.serial;
    self->caller_busy &= !part.pinned;
    if (--own->running || own->ready)
        return;
    if (own->next_part < self->run->steps.items[part.step].end_part) {
        offer(self, part.step);
        return;
    }
    for (uint32_t i = 0; i < own->later.count; i++) {
        uint32_t later = self->successors[own->later.first + i];
        if (--self->steps[later].waiting == 0)
            offer(self, later);
    }
}

/* Goes on to the next cores that arrive, or parts that end, at one moment. */
static void advance(simulation *self)
{
    entry next = self->running.items[0];
    if (self->parts_running == 1 && self->serial_running == 1)
        self->alone += next.key - self->now;
    self->now = next.key;
    while (self->running.count && self->running.items[0].key == next.key &&
           is_arrival(self->running.items[0]) == is_arrival(next)) {
        entry event = pop(&self->running);
        if (is_arrival(event))
            keel_cores_arrive(&self->idle, event.woken);
        else
            end_part(self, event);
    }
}

/* Returns how long the run's steps take. */
static double replay(simulation *self, size_t cores)
{
    self->now = 0;
    self->running.count = self->idle.since.count = self->idle.coming = self->idle.waking = 0;
    self->idle.present = cores - 1;
    keel_cores_dismiss(&self->idle, -self->run->pause);
    self->idle.present = 1;
    for (uint32_t step = (uint32_t)self->plan->nodes.count; step-- > 0;) {
        progress *own = &self->steps[step];
        double after = 0;
        for (uint32_t i = 0; i < own->later.count; i++) {
            double rank = self->steps[self->successors[own->later.first + i]].rank;
            after = rank > after ? rank : after;
        }
        own->rank = after + keel_recorded_step_path(self->run, step);
        own->next_part = self->run->steps.items[step].first_part;
        own->waiting = self->plan->nodes.items[step].earlier_count;
        if (!own->waiting)
            offer(self, step);
    }
    for (;;) {
        while (self->idle.present && start_part(self))
            continue;
        if (!self->parts_running)
            return self->now;
        keel_cores_dismiss(&self->idle, self->now);
        call_cores(self);
        advance(self);
    }
}

/* Lists each step's successors. The executor's list will not do: it leaves out the last flush, and
 * a plan that has not run has none. */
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

static keel_status replay_all(simulation *self, const keel_recorded_runs *recorded, unsigned cores)
{
    size_t count = self->plan->nodes.count;
    if (!self->steps || !self->successors ||
        !KEEL_ARRAY_RESERVE(recorded->allocator, &self->ready, count) ||
        !KEEL_ARRAY_RESERVE(recorded->allocator, &self->ready_pinned, count))
        return KEEL_ERROR_MEMORY;
    list_successors(self);
    for (size_t i = 0; i < recorded->count; i++) {
        self->run = keel_recorded_run_at(recorded, i);
        size_t parts = self->run->parts.count;
        size_t at_once = cores < parts ? cores : parts;
        if (!KEEL_ARRAY_RESERVE(recorded->allocator, &self->running, at_once) ||
            !KEEL_ARRAY_RESERVE(recorded->allocator, &self->idle.since, at_once))
            return KEEL_ERROR_MEMORY;
        double work = 0;
        for (size_t k = 0; k < parts; k++)
            work += keel_span_length(&self->run->parts.items[k]);
        double elapsed = replay(self, at_once);
        /* The executor keeps a run on one thread if sharing it would lose. */
        self->elapsed += self->run->lead_in + (elapsed < work ? elapsed : work);
        self->work += self->run->lead_in + work;
        self->alone += self->run->lead_in;
    }
    return KEEL_OK;
}

/* Leaves only the sums in `self`. */
static keel_status simulate(simulation *self, const keel_recorded_runs *recorded, unsigned cores)
{
    const keel_plan *plan = recorded->plan;
    const keel_allocator *allocator = recorded->allocator;
    self->plan = plan;
    self->steps = KEEL_NEW(allocator, progress, plan->nodes.count);
    self->successors = KEEL_NEW(allocator, uint32_t, plan->predecessors.count);
    keel_status status = replay_all(self, recorded, cores);
    KEEL_FREE(allocator, progress, self->steps, plan->nodes.count);
    KEEL_FREE(allocator, uint32_t, self->successors, plan->predecessors.count);
    KEEL_ARRAY_RELEASE(allocator, &self->ready);
    KEEL_ARRAY_RELEASE(allocator, &self->ready_pinned);
    KEEL_ARRAY_RELEASE(allocator, &self->running);
    KEEL_ARRAY_RELEASE(allocator, &self->idle.since);
    return status;
}

keel_status keel_simulate(const keel_recorded_runs *recorded, unsigned cores,
                          keel_prediction *prediction)
{
    simulation self = {.prices = keel_recorded_runs_prices(recorded)};
    KEEL_TRY(simulate(&self, recorded, cores));
    *prediction = (keel_prediction){self.elapsed * KEEL_NANOSECOND / (double)recorded->count,
                                    self.elapsed > 0 ? self.work / self.elapsed : 1};
    return KEEL_OK;
}

keel_status keel_serial_share(const keel_recorded_runs *recorded, double *share)
{
    simulation self = {0};
    KEEL_TRY(simulate(&self, recorded, UINT_MAX));
    *share = self.work > 0 ? self.alone / self.work : 1;
    return KEEL_OK;
}
