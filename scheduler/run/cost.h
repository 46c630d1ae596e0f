/* The cost model: which runs are timed, what is learnt from them, and whether a run is shared.
 * It decides only who does the work and when. Times are in nanoseconds. */
#ifndef KEEL_SCHEDULER_RUN_COST_H
#define KEEL_SCHEDULER_RUN_COST_H

#include "scheduler/plan/plan.h"

/* The least work that is worth handing to another thread. Cheaper steps are bundled into one
 * task. */
#define KEEL_TASK_GRAIN 600.0F

/* From asking for a sleeping worker until it is at work. */
#define KEEL_WAKE_PRICE 20000.0

/* Sharing work that takes `alone` on one thread saves `gain` if all workers are awake. This is what
 * it saves if only `awake` of them are. It may be negative. */
double keel_gain_from_sleep(double alone, double gain, unsigned awake);

/* Updates a step's cost from one measurement. The step's outcome is already set. */
void keel_cost_note(keel_plan_node *node, double elapsed);

/* After a timed run: predicts the next on `cores` threads, and sets when to time one again. */
void keel_forecast_update(keel_plan *plan, unsigned cores);

static inline bool keel_forecast_wants_sample(const keel_forecast *forecast)
{
    return forecast->until_sample <= 0;
}

/* What sharing the next run should gain, or 0. */
static inline double keel_forecast_gain(const keel_forecast *forecast)
{
    /* Light steps are timed on one thread, where cache misses do not make them look heavy. */
    if (forecast->serial_runs_left || (forecast->light && keel_forecast_wants_sample(forecast)))
        return 0;
    return forecast->alone - forecast->shared;
}

/* After any run. */
void keel_forecast_note_run(keel_forecast *forecast, double elapsed, bool shared);

/* Orders the roots and each step's successors: by the longest remaining path, or in plan order. */
void keel_plan_rank(keel_plan *plan, bool by_path);

#endif
