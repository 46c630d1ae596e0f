/* The monitor. */
#include "tests/model/monitor.h"

#include <stdio.h>
#include <string.h>

#define LOAD(word) atomic_load_explicit(word, memory_order_relaxed)
#define ADD_BIT(word, number) atomic_fetch_or_explicit(word, BIT(number), memory_order_relaxed)

static void complain(monitor *watch, int at, const char *what, int other)
{
    if (!atomic_exchange(&watch->complained, true))
        snprintf(watch->complaint, sizeof watch->complaint, "%s %s%s",
                 runner_name(watch->plan.steps[at]), what,
                 other == NONE ? "" : runner_name(watch->plan.steps[other]));
}

/* Flushes and barriers have no names of their own, and go by their order. Deliveries are NONE. */
static int find_step(monitor *watch, const keel_plan_node *node)
{
    bool fence = node->kind == KEEL_STEP_FLUSH || node->kind == KEEL_STEP_BARRIER;
    for (int at = 0; node->kind != KEEL_STEP_DELIVERY && at < watch->plan.count; at++)
        if (!strcmp(node->name, runner_name(watch->plan.steps[at])) &&
            !(fence && HAS(LOAD(&watch->left), at)))
            return at;
    return NONE;
}

static void check_piece(monitor *watch, int at)
{
    int step = watch->plan.steps[at];
    if (step == FLUSH)
        atomic_store_explicit(&watch->shared_flush, true, memory_order_relaxed);
    if (!HAS(LOAD(&watch->entered) & ~LOAD(&watch->left), at))
        complain(watch, at, "has a piece outside it", NONE);
    if (step < SYSTEMS && watch->source->systems[step].main_thread &&
        script_is_split(&watch->source->scripts[step]) &&
        !pthread_equal(pthread_self(), watch->caller))
        complain(watch, at, "has a slice off the main thread", NONE);
}

static void enter(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    (void)worker;
    monitor *watch = user;
    int at = find_step(watch, node);
    if (at == NONE)
        return;
    if (piece != KEEL_WHOLE_STEP) {
        check_piece(watch, at);
        return;
    }
    int step = watch->plan.steps[at];
    mask entered = ADD_BIT(&watch->entered, at);
    mask early = watch->plan.must_follow[at] & ~LOAD(&watch->left);
    if (HAS(entered, at))
        complain(watch, at, "started twice", NONE);
    if (watch->plan.excused[at] & ~LOAD(&watch->left))
        atomic_store_explicit(&watch->swapped, true, memory_order_relaxed);
    if (early)
        complain(watch, at, early & entered ? "overlaps " : "started before ",
                 __builtin_ctz(early & entered ? early & entered : early));
    if (step < SYSTEMS && watch->source->systems[step].main_thread &&
        !pthread_equal(pthread_self(), watch->caller))
        complain(watch, at, "is off the main thread", NONE);
}

static void leave(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    (void)worker;
    monitor *watch = user;
    int at = find_step(watch, node);
    if (at == NONE)
        return;
    if (piece != KEEL_WHOLE_STEP) {
        check_piece(watch, at);
        return;
    }
    if (node->outcome == KEEL_OUTCOME_BLOCKED)
        ADD_BIT(&watch->blocked, watch->plan.steps[at]);
    ADD_BIT(&watch->left, at);
}

void monitor_attach(monitor *watch, const program *source, keel_run_hooks *hooks)
{
    watch->source = source;
    watch->caller = pthread_self();
    hooks->enter = enter;
    hooks->leave = leave;
    hooks->user = watch;
}

void monitor_begin(monitor *watch, int frame)
{
    schedule_link(&watch->plan, watch->source, &watch->source->frames[frame]);
    watch->entered = watch->left = watch->blocked = 0;
}

static const keel_plan_node *node_of(const monitor *watch, const keel_plan *plan, int at)
{
    size_t index = 0;
    keel_plan_find_system(plan, runner_name(watch->plan.steps[at]), &index);
    return &plan->nodes.items[index];
}

static void check_freedom(monitor *watch, const keel_plan *plan, int at, mask freed)
{
    for (int other = 0; other < at; other++) {
        size_t reasons = 0;
        if (HAS(freed, other))
            keel_plan_explain(plan, keel_step_index(node_of(watch, plan, other)),
                              keel_step_index(node_of(watch, plan, at)), NULL, 0, &reasons);
        if (reasons)
            complain(watch, at, "needlessly waits for ", other);
    }
}

static void check_plan(monitor *watch, const keel_plan *plan)
{
    mask awaited[STEPS]; /* Directly or not. */
    for (int at = 0; at < watch->plan.count; at++) {
        awaited[at] = watch->plan.may_follow[at];
        for (int other = 0; other < at; other++)
            awaited[at] |= HAS(watch->plan.may_follow[at], other) ? awaited[other] : 0;
        int step = watch->plan.steps[at];
        if (step >= SYSTEMS || !watch->source->scripts[step].confined)
            continue;
        check_freedom(watch, plan, at, watch->plan.excused[at] & ~awaited[at]);
        const keel_plan_node *node = node_of(watch, plan, at);
        mask members = watch->plan.pipeline[at];
        if (!node->in_pipeline != !members ||
            (members &&
             keel_step_index(node) - node->in_pipeline != (uint32_t)(at - __builtin_ctz(members))))
            complain(watch, at, "is not in the pipeline that it should be, or is in another", NONE);
    }
}

void monitor_end(monitor *watch, int frame, const keel_plan *plan, trace *record)
{
    check_plan(watch, plan);
    record->features[FEATURE_CONFINED_SWAP] += watch->swapped;
    mask missed = BITS(0, watch->plan.count) & ~watch->left;
    if (missed)
        complain(watch, __builtin_ctz(missed), "never ended", NONE);
    if (watch->complained)
        trace_fault(record, "frame %d: %s", frame, watch->complaint);
    record->features[watch->source->auto_group ? FEATURE_SHARED_ARRANGING : FEATURE_SHARED_FLUSH] +=
        watch->shared_flush;
    record->blocked[frame] = watch->blocked;
}
