/* Recording: turning the executor's hooks on around a run, and copying the spans that they
 * record. */
#include "scheduler/report/record.h"

#include "base/check.h"
#include "scheduler/jobs/ticks.h"

#include <math.h>

enum {
    DEFAULT_RUNS = 64,
    ALL_EVENTS = (1U << KEEL_PERF_EVENTS) - 1
};

/* One worker's counters. A thread that waits for its loop takes no other work, so all that happens
 * between its outermost entry and exit belongs to one step. */
typedef struct worker_counters {
    _Alignas(KEEL_CACHE_LINE) keel_perf perf;
    unsigned depth, missing;
    keel_perf_count entered[KEEL_PERF_EVENTS];
} worker_counters;

typedef struct counter_sums {
    struct {
        _Atomic uint64_t events, enabled, running;
    } counts[KEEL_PERF_EVENTS];
} counter_sums;

typedef struct recording {
    keel_recorder recorder;
    keel_workload *workload;
    keel_executor *executor;
    const keel_allocator *allocator;
    keel_run_hooks saved_hooks; /* The world's own hooks, saved during a run. */
    bool on, ready;
    uint64_t origin;     /* In ticks. */
    uint64_t steps_hash; /* A hash of the steps that the recorded runs have. */
    uint64_t runs, lost;
    uint64_t last_end; /* Of the run before, in ticks; or 0. */
    keel_prices prices;
    bool priced;

    keel_recorded_run *ring;
    size_t capacity, oldest, count;

    unsigned threads;
    worker_counters *workers;      /* By worker; null without perf. */
    KEEL_ARRAY(counter_sums) sums; /* By step, for the run under way. */
} recording;

/* ---- Counters ---- */

static void enter(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    const recording *self = user;
    if (self->saved_hooks.enter)
        self->saved_hooks.enter(self->saved_hooks.user, node, piece, worker);
    worker_counters *own = &self->workers[worker];
    if (own->depth++ == 0)
        own->missing |= keel_perf_read(&own->perf, own->entered);
}

static void leave(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    const recording *self = user;
    worker_counters *own = &self->workers[worker];
    if (--own->depth == 0) {
        keel_perf_count now[KEEL_PERF_EVENTS];
        own->missing |= keel_perf_read(&own->perf, now);
        counter_sums *sum = &self->sums.items[keel_step_index(node)];
        for (size_t i = 0; i < KEEL_PERF_EVENTS; i++) {
            sum->counts[i].events += now[i].events - own->entered[i].events;
            sum->counts[i].enabled += now[i].enabled - own->entered[i].enabled;
            sum->counts[i].running += now[i].running - own->entered[i].running;
        }
    }
    if (self->saved_hooks.leave)
        self->saved_hooks.leave(self->saved_hooks.user, node, piece, worker);
}

static void close_counters(const recording *self)
{
    for (unsigned i = 0; self->workers && i < self->threads; i++)
        keel_perf_close(&self->workers[i].perf);
}

/* ---- Keeping a run ---- */

/* Drops the recorded runs if the plan's steps have changed. A new plan that differs only in its
 * edges, as after a change of groups, keeps them. */
static void forget_if_changed(recording *self)
{
    const keel_plan *plan = &self->workload->plan;
    uint64_t steps_hash = 0;
    keel_workload_reach(self->workload);
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const char *name = plan->nodes.items[i].name;
        steps_hash = keel_hash_bytes(name, strlen(name), steps_hash);
    }
    for (const keel_workload *at = self->workload; at; at = at->next_reached)
        steps_hash = keel_hash_bytes(&at->changed, sizeof at->changed, steps_hash);
    if (steps_hash != self->steps_hash)
        self->count = 0;
    self->steps_hash = steps_hash;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    if (value < least)
        return least;
    return value > most ? most : value;
}

/* The clocks of two processors can differ a little, so each span is held within its parent. */
static keel_span convert(const recording *self, keel_span span, keel_span parent)
{
    span.start =
        clamp((uint64_t)keel_executor_nanoseconds(self->executor, self->origin, span.start),
              parent.start, parent.end);
    span.end = clamp((uint64_t)keel_executor_nanoseconds(self->executor, self->origin, span.end),
                     span.start, parent.end);
    return span;
}

static void keep_parts(const recording *self, keel_recorded_run *run, const keel_plan_node *node,
                       keel_span whole)
{
    keel_span *parts = run->parts.items;
    keel_span *serial = &parts[run->parts.count++];
    *serial = (keel_span){whole.start, whole.end, whole.worker, 0};
    for (size_t i = 0; i < node->pieces.count;) {
        keel_span rest = {serial->start, whole.end, whole.worker, serial->stage + 2};
        uint64_t last_end = rest.start;
        uint32_t loop = node->pieces.items[i].stage;
        for (; i < node->pieces.count && node->pieces.items[i].stage == loop; i++) {
            keel_span slice = convert(self, node->pieces.items[i], rest);
            slice.stage = serial->stage + 1;
            parts[run->parts.count++] = slice;
            serial->end = slice.start < serial->end ? slice.start : serial->end;
            last_end = slice.end > last_end ? slice.end : last_end;
        }
        rest.start = last_end;
        serial = &parts[run->parts.count++];
        *serial = rest;
    }
}

/* Copies the run that has just ended into `run`. False if memory runs out, and then `run` is
 * unchanged. */
static bool keep(const recording *self, keel_recorded_run *run)
{
    const keel_plan *plan = &self->workload->plan;
    const keel_plan_node *nodes = plan->nodes.items;
    size_t parts = 0;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        if (nodes[i].pieces_lost)
            return false;
        parts += 1 + nodes[i].pieces.count + nodes[i].loop_count;
    }
    if (!KEEL_ARRAY_RESERVE(self->allocator, &run->steps, plan->nodes.count) ||
        !KEEL_ARRAY_RESERVE(self->allocator, &run->parts, parts))
        return false;
    run->number = self->runs;
    run->span = convert(self, plan->span, (keel_span){.end = UINT64_MAX});
    run->lead_in = keel_executor_nanoseconds(self->executor, 0, self->recorder.lead_in);
    run->pause = self->last_end
                     ? keel_executor_nanoseconds(self->executor, self->last_end, plan->span.start)
                     : INFINITY;
    run->steps.count = plan->nodes.count;
    run->parts.count = 0;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        keel_recorded_step *step = &run->steps.items[i];
        *step = (keel_recorded_step){.span = convert(self, nodes[i].span, run->span),
                                     .first_part = run->parts.count,
                                     .outcome = nodes[i].outcome,
                                     .slices_pinned =
                                         nodes[i].main_thread && keel_step_is_split(&nodes[i])};
        keep_parts(self, run, &nodes[i], step->span);
        step->end_part = run->parts.count;
        for (size_t k = 0; self->workers && k < KEEL_PERF_EVENTS; k++) {
            const counter_sums *sum = &self->sums.items[i];
            step->perf[k] = (keel_perf_count){sum->counts[k].events, sum->counts[k].enabled,
                                              sum->counts[k].running};
        }
    }
    return true;
}

static bool clear_sums(recording *self)
{
    size_t steps = self->workload->plan.nodes.count;
    if (!KEEL_ARRAY_RESERVE(self->allocator, &self->sums, steps))
        return false;
    memset(self->sums.items, 0, steps * sizeof(counter_sums));
    return true;
}

static void before_run(keel_recorder *recorder)
{
    recording *self = (recording *)recorder;
    if (!self->on)
        return;
    keel_run_hooks *hooks = &self->executor->hooks;
    self->saved_hooks = *hooks;
    self->workload->plan.span = (keel_span){0};
    self->ready = !self->workers || clear_sums(self);
    hooks->record = true;
    if (self->workers && self->ready) {
        hooks->enter = enter;
        hooks->leave = leave;
        hooks->user = self;
    }
}

static void after_run(keel_recorder *recorder)
{
    recording *self = (recording *)recorder;
    if (!self->on)
        return;
    self->executor->hooks = self->saved_hooks;
    if (!self->workload->plan.span.end) /* The run never began. */
        return;
    keel_error latest;
    keel_error_save(&latest);
    forget_if_changed(self);
    self->runs++;
    if (!self->ready || !keep(self, &self->ring[(self->oldest + self->count) % self->capacity]))
        self->lost++;
    else if (self->count < self->capacity)
        self->count++;
    else
        self->oldest = (self->oldest + 1) % self->capacity;
    keel_error_raise(&latest);
    /* The time spent copying the run does not count as a pause between runs. */
    self->last_end = keel_ticks_now();
}

/* ---- A workload's recording ---- */

static void destroy(keel_recorder *recorder)
{
    recording *self = (recording *)recorder;
    for (size_t i = 0; self->ring && i < self->capacity; i++) {
        KEEL_ARRAY_RELEASE(self->allocator, &self->ring[i].steps);
        KEEL_ARRAY_RELEASE(self->allocator, &self->ring[i].parts);
    }
    close_counters(self);
    KEEL_FREE(self->allocator, keel_recorded_run, self->ring, self->capacity);
    KEEL_FREE(self->allocator, worker_counters, self->workers, self->threads);
    KEEL_ARRAY_RELEASE(self->allocator, &self->sums);
    KEEL_FREE(self->allocator, recording, self, 1);
}

static unsigned threads_of(const keel_executor *executor)
{
    return executor->pool ? keel_pool_threads(executor->pool) : 1;
}

keel_status keel_report_start(keel_workload *workload, const keel_report_desc *desc)
{
    keel_report_desc options;
    KEEL_TRY(keel_workload_check(workload, "start a report"));
    KEEL_TRY(KEEL_DESC_READ(keel_report_desc, perf, &options, desc));
    if (options.runs > KEEL_MAX_REPORT_RUNS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a report keeps at most %d runs, not %zu",
                         KEEL_MAX_REPORT_RUNS, options.runs);
    keel_executor *executor = keel_executor_of(workload->scheduler);
    if (!executor)
        return keel_error_status();
    const keel_allocator *allocator = &executor->state->allocator;
    recording *self = KEEL_NEW(allocator, recording, 1);
    if (!self)
        return KEEL_ERROR_MEMORY;
    *self = (recording){.recorder = {.before = before_run, .after = after_run, .destroy = destroy},
                        .workload = workload,
                        .executor = executor,
                        .allocator = allocator,
                        .on = true,
                        .origin = keel_ticks_now(),
                        .capacity = options.runs ? options.runs : DEFAULT_RUNS,
                        .threads = threads_of(executor)};
    self->ring = KEEL_NEW(allocator, keel_recorded_run, self->capacity);
    self->workers = options.perf ? KEEL_NEW(allocator, worker_counters, self->threads) : NULL;
    if (!self->ring || (options.perf && !self->workers)) {
        destroy(&self->recorder);
        return KEEL_ERROR_MEMORY;
    }
    if (workload->recorder)
        destroy(workload->recorder);
    workload->recorder = &self->recorder;
    return KEEL_OK;
}

keel_status keel_report_stop(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "stop a report"));
    recording *self = (recording *)workload->recorder;
    if (self) {
        self->on = false;
        close_counters(self);
    }
    return KEEL_OK;
}

keel_status keel_recorded_runs_of(keel_workload *workload, keel_recorded_runs *recorded)
{
    KEEL_TRY(keel_workload_check(workload, "report on a workload"));
    KEEL_TRY(keel_plan_update(workload));
    *recorded = (keel_recorded_runs){.plan = &workload->plan,
                                     .allocator = &workload->scheduler->state->allocator,
                                     .perf_missing = ALL_EVENTS};
    recording *self = (recording *)workload->recorder;
    if (!self)
        return KEEL_OK;
    forget_if_changed(self);
    recorded->ring = self->ring;
    recorded->capacity = self->capacity;
    recorded->oldest = self->oldest;
    recorded->count = self->count;
    recorded->lost = self->lost;
    recorded->threads = self->threads;
    recorded->perf = self->workers != NULL;
    if (self->workers)
        recorded->perf_missing = 0;
    for (unsigned i = 0; self->workers && i < self->threads; i++)
        recorded->perf_missing |= self->workers[i].missing;
    return KEEL_OK;
}

keel_prices keel_recorded_runs_prices(const keel_recorded_runs *recorded)
{
    recording *self = (recording *)recorded->plan->workload->recorder;
    if (!self->priced)
        self->prices = keel_prices_measure(self->executor);
    self->priced = true;
    return self->prices;
}
