/* Verifying a workload: trials from one snapshot, each compared step by step with the first.
 *
 * Plan order is topological. So for the first step whose effects differ, all its declared inputs
 * were the same in both trials, and it must have read something that it did not declare.
 *
 * Trials run with the world made strict. A failure that occurs only in a strict world is a finding
 * too. */
#include "base/check.h"
#include "scheduler/plan/workload.h"
#include "scheduler/run/effects.h"
#include "scheduler/run/hooks.h"
#include "snapshot/checkpoint.h"
#include "system/cut.h"

#include <keel/verify.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    DEFAULT_SHUFFLES = 16,
    MOST_NAMES = 6,
    /* The trials that come before the shuffled ones. */
    TRIAL_REFERENCE = 0,
    TRIAL_REPEAT = 1
};

typedef struct verifier {
    keel_workload *workload;
    keel_state *state;
    keel_verify_desc options;
    keel_run_hooks *hooks;
    keel_checkpoint start;
    uint64_t trial;
    /* A failure to list effects. It is saved here, as a hook cannot fail a run. */
    keel_error error;

    keel_effects expected;   /* Of every step of every run of the first trial. */
    KEEL_ARRAY(size_t) ends; /* Where each of those steps' effects end. */

    /* The run under way. */
    size_t first_step;    /* Its place in `ends`. */
    keel_numbers order;   /* The steps that have ended. */
    keel_effects effects; /* Of the latest step. */
    const keel_plan_node *culprit;
    keel_effect difference;
    unsigned run;
    /* The first step that used the world in place of its context. */
    const keel_plan_node *world_user;
} verifier;

/* The first of `effects` that is not among `others`, or null. */
static const keel_effect *find_unmatched(const keel_effect *effects, size_t count,
                                         const keel_effect *others, size_t other_count)
{
    size_t next = 0; /* Both lists are in one order. */
    for (const keel_effect *effect = effects; effect < effects + count; effect++) {
        while (next < other_count &&
               (others[next].what != effect->what || others[next].type != effect->type))
            next++;
        if (next == other_count || others[next++].hash != effect->hash)
            return effect;
    }
    return NULL;
}

static void compare(verifier *job, const keel_plan_node *node)
{
    size_t step = job->first_step + keel_step_index(node);
    if (step >= job->ends.count || (job->culprit && job->culprit < node))
        return;
    size_t first = step ? job->ends.items[step - 1] : 0;
    const keel_effect *expected = job->expected.items + first;
    size_t count = job->ends.items[step] - first;
    const keel_effect *found =
        find_unmatched(job->effects.items, job->effects.count, expected, count);
    if (!found)
        found = find_unmatched(expected, count, job->effects.items, job->effects.count);
    if (found) {
        job->culprit = node;
        job->difference = *found;
    }
}

static keel_status observe(verifier *job, const keel_plan_node *node)
{
    const keel_allocator *allocator = &job->state->allocator;
    if (!KEEL_ARRAY_PUSH(allocator, &job->order, keel_step_index(node)))
        return KEEL_ERROR_MEMORY;
    if (job->trial == TRIAL_REFERENCE) {
        KEEL_TRY(keel_step_list_effects(node, job->state, &job->expected));
        return KEEL_ARRAY_PUSH(allocator, &job->ends, job->expected.count) ? KEEL_OK
                                                                           : KEEL_ERROR_MEMORY;
    }
    job->effects.count = 0;
    KEEL_TRY(keel_step_list_effects(node, job->state, &job->effects));
    compare(job, node);
    return KEEL_OK;
}

static void leave(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    (void)worker;
    verifier *job = user;
    if (piece == KEEL_WHOLE_STEP && !job->world_user && keel_state_was_used_suspended(job->state))
        job->world_user = node;
    if (piece == KEEL_WHOLE_STEP && job->error.status == KEEL_OK && observe(job, node) != KEEL_OK)
        keel_error_save(&job->error);
}

KEEL_PRINTF_(2, 3) static void append(keel_finding *finding, const char *format, ...)
{
    size_t used = strlen(finding->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->text + used, sizeof finding->text - used, format, arguments);
    va_end(arguments);
}

/* Names the systems that ran on the other side of the culprit than they do in plan order. */
static void append_swapped(const verifier *job, keel_finding *finding)
{
    bool after = false;
    size_t count = 0;
    for (size_t i = 0; i < job->order.count; i++) {
        const keel_plan_node *node = &job->workload->plan.nodes.items[job->order.items[i]];
        if (node == job->culprit)
            after = true;
        else if (node->item && after != (node > job->culprit) && count++ < MOST_NAMES)
            append(finding, "%s'%s'", count == 1 ? ". It had changed places with " : ", ",
                   node->name);
    }
    if (count > MOST_NAMES)
        append(finding, " and %zu more", count - MOST_NAMES);
    if (keel_step_is_split(job->culprit))
        append(finding, ". Its slices were shuffled%s too",
               keel_system_state_follows_cost(job->culprit->item->system) ? " and cut elsewhere"
                                                                          : "");
}

static void report(const verifier *job, unsigned run, keel_finding *finding)
{
    static const char *const kinds[] = {[KEEL_STEP_SYSTEM] = "system",
                                        [KEEL_STEP_CONDITION] = "the condition of set",
                                        [KEEL_STEP_DELIVERY] = "the delivery of",
                                        [KEEL_STEP_BARRIER] = "the step",
                                        [KEEL_STEP_FLUSH] = "the step",
                                        [KEEL_STEP_PIPELINE] = "the step"};
    const keel_type *type = job->difference.type;
    *finding = (keel_finding){job->culprit->name, type, run, job->trial > TRIAL_REPEAT, ""};
    append(finding, "in run %u, %s '%s' differed in %s%s", run, kinds[job->culprit->kind],
           finding->step, job->difference.what, type ? type->name : "");
    if (!finding->shuffled) {
        append(finding,
               " when plan order was repeated, so it depends on something outside the world: "
               "keep that in a unique, or put it back in `reset`");
        return;
    }
    append(finding, " in another legal order, so it shares something that is not declared");
    append_swapped(job, finding);
}

static keel_status rewind_world(const verifier *job)
{
    keel_world *world = &job->state->root;
    KEEL_TRY(keel_checkpoint_rewind(&job->start));
    keel_access_mode mode = keel_ctx_suspend(world);
    if (job->options.reset)
        job->options.reset(job->options.user);
    world->mode = mode;
    return KEEL_OK;
}

static keel_status run_trial(verifier *job, keel_finding *finding)
{
    KEEL_TRY(rewind_world(job));
    *job->hooks =
        (keel_run_hooks){.mode = job->trial > TRIAL_REPEAT ? KEEL_RUN_SHUFFLED : KEEL_RUN_SERIAL,
                         .seed = keel_hash_bytes(&job->trial, sizeof job->trial, job->options.seed),
                         .leave = leave,
                         .user = job};
    job->first_step = 0;
    if (job->trial == TRIAL_REFERENCE)
        job->expected.count = job->ends.count = 0;
    for (job->run = 0; job->run < job->options.runs; job->run++) {
        job->order.count = 0;
        job->world_user = NULL;
        /* Clears any use of the world by `reset`, so that no step is blamed for it. */
        keel_state_note_suspended_use(job->state);
        keel_status status = keel_workload_run(job->workload);
        if (job->error.status != KEEL_OK)
            return keel_error_raise(&job->error);
        /* A difference that comes from running out of memory is not a finding. */
        if (job->culprit && status != KEEL_ERROR_MEMORY) {
            report(job, job->run, finding);
            return KEEL_OK;
        }
        KEEL_TRY(status);
        job->first_step += job->order.count;
    }
    return KEEL_OK;
}

/* The step whose failure the latest run returned, or null if it was no step's. */
static const keel_plan_node *find_failed(const verifier *job)
{
    const keel_plan *plan = &job->workload->plan;
    for (size_t i = 0; job->order.count && i < plan->nodes.count; i++)
        if (plan->nodes.items[i].outcome == KEEL_OUTCOME_FAILED)
            return &plan->nodes.items[i];
    return job->world_user;
}

/* If the first trial fails, passes when it is not strict, and fails again when it is, then it was
 * refused for a mistake that only strict worlds refuse. */
static keel_status run_reference(verifier *job, keel_finding *finding)
{
    keel_status status = run_trial(job, finding);
    if (status == KEEL_OK || status == KEEL_ERROR_MEMORY || job->error.status != KEEL_OK ||
        !find_failed(job))
        return status;
    keel_error first;
    keel_error_save(&first);
    job->state->options.strict = false;
    status = run_trial(job, finding);
    job->state->options.strict = true;
    KEEL_TRY(status);
    status = run_trial(job, finding);
    if (status == KEEL_ERROR_MEMORY)
        return status;
    const keel_plan_node *failed = status == first.status ? find_failed(job) : NULL;
    if (!failed)
        return keel_error_raise(&first);
    *finding = (keel_finding){failed->name, NULL, job->run, false, ""};
    append(finding, "in run %u, '%s' made a mistake that strict worlds refuse: %s", job->run,
           failed->name, keel_error_message());
    return KEEL_OK;
}

static keel_status verify(verifier *job, keel_finding *finding)
{
    keel_state *state = job->state;
    KEEL_TRY(keel_checkpoint_open(&job->start, state));
    keel_run_hooks hooks = *job->hooks;
    bool strict = state->options.strict;
    keel_state_note_suspended_use(state);
    keel_status noted = state->noted.status;
    state->options.strict = true;
    keel_status status = KEEL_OK;
    uint64_t last = (uint64_t)TRIAL_REPEAT + job->options.shuffles;
    for (; job->trial <= last && status == KEEL_OK && !finding->step; job->trial++)
        status =
            job->trial == TRIAL_REFERENCE ? run_reference(job, finding) : run_trial(job, finding);
    *job->hooks = hooks;
    state->options.strict = strict;
    keel_state_note_suspended_use(state);
    state->noted.status = noted;
    if (status != KEEL_OK)
        keel_error_save(&job->error);
    KEEL_TRY(rewind_world(job));
    return status == KEEL_OK ? KEEL_OK : keel_error_raise(&job->error);
}

keel_status keel_workload_verify(keel_workload *workload, const keel_verify_desc *desc,
                                 keel_finding *finding)
{
    KEEL_TRY(keel_workload_check(workload, "verify a workload"));
    if (!finding)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot verify a workload: `finding` is null");
    verifier job = {.workload = workload, .state = workload->scheduler->state};
    KEEL_TRY(KEEL_DESC_READ(keel_verify_desc, user, &job.options, desc));
    job.options.runs = job.options.runs ? job.options.runs : 1;
    job.options.shuffles = job.options.shuffles ? job.options.shuffles : DEFAULT_SHUFFLES;
    const keel_allocator *allocator = &job.state->allocator;
    job.hooks = keel_world_run_hooks(&job.state->root);
    if (!job.hooks)
        return keel_error_status();

    keel_finding found = {.text = "every order gave the same result"};
    keel_status status = verify(&job, &found);
    if (status == KEEL_OK)
        *finding = found;
    keel_checkpoint_close(&job.start);
    KEEL_ARRAY_RELEASE(allocator, &job.expected);
    KEEL_ARRAY_RELEASE(allocator, &job.ends);
    KEEL_ARRAY_RELEASE(allocator, &job.order);
    KEEL_ARRAY_RELEASE(allocator, &job.effects);
    return status;
}
