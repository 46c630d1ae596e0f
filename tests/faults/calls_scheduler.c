/* Calls on workloads, cursors, plans, reports, drivers and ensembles. */
#include "tests/faults/misuse.h"

#include <math.h>

#define USES                                                                          \
    ((keel_use[]){{CHOICE(keel_use_kind, KEEL_USE_WRITE), STORED(Speed), NULL, NULL}, \
                  {KEEL_USE_VIEW, NULL, VIEW(Ages), NULL},                            \
                  {KEEL_USE_EMIT, EVENT(Visit), NULL, NULL},                          \
                  {KEEL_USE_READ_RESOURCE, NULL, NULL, NAME("grid")},                 \
                  {KEEL_USE_END, NULL, NULL, NULL}})
#define LABELS KEEL_LABELS(OR("walk", "", ERROR_ARGUMENT))
#define SYSTEM                                                                           \
    NEEDED(misuse_idle), OPTIONAL(DESC(keel_system_desc, .uses = USES, .labels = LABELS, \
                                       .by_depth = OR(false, true, ERROR_ARGUMENT)))
#define KNOWN OR(NAME("walk"), "stranger", ERROR_MISSING)
#define PLAN NEEDED(s->plan)
#define INDEX OR(0, SIZE_MAX, ERROR_ARGUMENT)
#define DRIVE                                                                                 \
    DESC(keel_driver_desc, .step = OR(s->village.frame, s->foreign_workload, ERROR_ARGUMENT), \
         .instant = OR(NULL, s->foreign_workload, ERROR_ARGUMENT), .step_time = TIME(1))
#define TIME(good) OR(OR(good, NAN, ERROR_ARGUMENT), -1, ERROR_ARGUMENT)
#define READS                                                                              \
    ((keel_use[]){                                                                         \
        {OR(KEEL_USE_READ, KEEL_USE_WRITE, ERROR_ARGUMENT), COMPONENT(Speed), NULL, NULL}, \
        {KEEL_USE_END, NULL, NULL, NULL}})

static keel_status try_nothing(void *user, keel_world *world)
{
    (void)user, (void)world;
    return KEEL_OK;
}

static void see_nothing(void *user, keel_ctx *ctx, const keel_trace_cause *cause)
{
    (void)user, (void)ctx, (void)cause;
}

CALL_FOR(!= NULL, IDLE_WORLD, keel_workload_create, CTX, OR(NAME("new"), "frame", ERROR_CONFLICT));
CALL_FOR(!= NULL, IDLE_WORLD, keel_workload_create_local, CTX,
         OR(NAME("new"), "frame", ERROR_CONFLICT));
CALL(IDLE_WORLD, keel_workload_destroy, OR(OPTIONAL(s->spare), s->village.motion, ERROR_CONFLICT));
CALL_FOR(!= NULL, IDLE_WORLD, keel_workload_find, CTX, OR(NAME("frame"), "foreign", ERROR_MISSING));
CALL_FOR(> 0, IDLE_WORLD, keel_world_list_workloads, CTX, OPTIONAL((const char *[1]){NULL}), 1);
CALL_FOR(!= NULL, NO_WORLD, keel_workload_world, OPTIONAL(s->spare));
CALL(IDLE_WORLD, keel_workload_add_flush, FRAME);
CALL(IDLE_WORLD, keel_workload_add_barrier, FRAME);
CALL(IDLE_WORLD, keel_workload_include, FRAME,
     OR(OR(NEEDED(s->spare), s->foreign_workload, ERROR_ARGUMENT), s->village.frame,
        ERROR_CONFLICT));
CALL(IDLE_WORLD, keel_workload_set_error, FRAME, KEEL_OK);
CALL(IDLE_WORLD, keel_workload_clear_error, FRAME);
CALL(IDLE_WORLD, keel_workload_prepare, FRAME);
CALL(IDLE_WORLD, keel_workload_run, FRAME);
CALL(IDLE_WORLD, keel_workload_verify, NEEDED(s->village.motion),
     OPTIONAL(DESC(keel_verify_desc, .shuffles = 1)), OUT(keel_finding));
CALL(IDLE_WORLD, keel_world_trace, CTX,
     NEEDED(DESC(keel_trace_desc, .run = NEEDED(try_nothing), .look = NEEDED(see_nothing),
                 .uses = READS)));
CALL(IDLE_WORLD, keel_workload_add_set, FRAME, OR(NAME("motion"), "life", ERROR_CONFLICT),
     OPTIONAL(DESC(keel_set_desc, .needs = LABELS)));

CALL(IDLE_WORLD, keel_system_add, FRAME, OR(NAME("new"), "renew", ERROR_CONFLICT), SYSTEM);
CALL(IDLE_WORLD, keel_system_run, CTX, NAME("once"), SYSTEM);
CALL(IDLE_WORLD, keel_system_run, CTX, "split", misuse_idle,
     DESC(keel_system_desc, .split = KEEL_VIEW_OF(Ages), .range = OR(0, 5, ERROR_ARGUMENT),
          .exclusive = OR(false, true, ERROR_ACCESS), .creates = OR(false, true, ERROR_ACCESS),
          .grain = OR(0, SIZE_MAX, OK)));
CALL(IDLE_WORLD, keel_system_replace, FRAME, KNOWN, SYSTEM);
CALL(IDLE_WORLD, keel_system_set_enabled, FRAME, KNOWN, false);
CALL_AS(IDLE_WORLD, keel_workload_list_disabled,
        (keel_system_set_enabled(s->village.frame, "renew", false),
         keel_workload_list_disabled(FRAME, OPTIONAL((const char *[1]){NULL}), 1) > 0));
CALL(IDLE_WORLD, keel_system_remove, FRAME, OR(NAME("tire"), "stranger", ERROR_MISSING));
CALL(IDLE_WORLD, keel_system_get_result, FRAME, KNOWN, OUT(keel_system_result));
CALL(IDLE_WORLD, keel_system_get_counters, FRAME, KNOWN, OPTIONAL(KEEL_VIEW_OF(Walkers)),
     OUT(keel_counters));

static bool visit(misuse_stage *s)
{
    return keel_cursor_open(NEEDED(s->village.cursor)) &&
           keel_cursor_close(s->village.cursor) == KEEL_OK;
}

static keel_cursor *opened(misuse_stage *s)
{
    keel_cursor *cursor = keel_cursor_create(s->other, "open", NULL);
    return cursor && keel_cursor_open(cursor) ? cursor : NULL;
}

static bool leave(misuse_stage *s)
{
    keel_cursor *cursor = opened(s), *closed = s->village.cursor;
    if (!cursor)
        return false;
    keel_status status = keel_cursor_close(OR(NEEDED(cursor), closed, ERROR_ARGUMENT));
    if (misuse_chosen.what)
        keel_cursor_close(cursor);
    keel_cursor_destroy(cursor);
    return status == KEEL_OK;
}

CALL_FOR(!= NULL, IDLE_WORLD, keel_cursor_create, CTX, OR(NAME("new"), "visitor", ERROR_CONFLICT),
         OPTIONAL(USES));
CALL_FOR(!= NULL, IDLE_WORLD, keel_cursor_create_local, CTX,
         OR(NAME("new"), "visitor", ERROR_CONFLICT),
         OR(KEEL_USES(KEEL_READS_REMOVED(Age)), KEEL_USES(KEEL_WRITES(Age)), ERROR_ACCESS));
CALL_AS(IDLE_WORLD, keel_cursor_open, visit(s));
CALL_AS(NO_WORLD, keel_cursor_close, leave(s));
CALL(IDLE_WORLD, keel_cursor_destroy, OPTIONAL(s->village.cursor));

CALL_FOR(!= NULL, IDLE_WORLD, keel_workload_plan, FRAME);
CALL_FOR(> 0, NO_WORLD, keel_plan_step_count, NEEDED(s->plan));
CALL_FOR(> 0, NO_WORLD, keel_plan_edge_count, NEEDED(s->plan));
CALL(IDLE_WORLD, keel_plan_get_step, PLAN, INDEX, OUT(keel_step));
CALL(IDLE_WORLD, keel_plan_get_edge, PLAN, INDEX, OUT(keel_edge));
CALL(IDLE_WORLD, keel_plan_find_system, PLAN, KNOWN, OUT(size_t));
CALL(IDLE_WORLD, keel_plan_explain, PLAN, INDEX, OR(1, SIZE_MAX, ERROR_ARGUMENT), OUT(keel_edge), 1,
     OUT(size_t));
CALL(IDLE_WORLD, keel_plan_describe_step, PLAN, INDEX, NEEDED(tape_write), NULL);
CALL(IDLE_WORLD, keel_plan_describe_edge, PLAN,
     OR(NEEDED(&s->edge), &(keel_edge){0}, ERROR_ARGUMENT), NEEDED(tape_write), NULL);

CALL(IDLE_WORLD, keel_report_start, FRAME,
     OPTIONAL(DESC(keel_report_desc, .runs = OR(2, KEEL_MAX_REPORT_RUNS + 1, ERROR_LIMIT))));
CALL(IDLE_WORLD, keel_report_stop, FRAME);
CALL(IDLE_WORLD, keel_world_set_profiler, CTX, OPTIONAL(DESC(keel_profiler_desc, .user = s)));
CALL(IDLE_WORLD, keel_report_write, FRAME, CHOICE(keel_report_format, KEEL_REPORT_JSON),
     NEEDED(tape_write), NULL);
CALL(IDLE_WORLD, keel_report_predict, OR(FRAME, s->spare, ERROR_MISSING),
     OR(OR(2, 0, ERROR_ARGUMENT), UINT32_MAX, OK), OUT(keel_prediction));
CALL(IDLE_WORLD, keel_report_get_serial_share, OR(FRAME, s->spare, ERROR_MISSING), OUT(double));
CALL(IDLE_WORLD, keel_report_get_steps, FRAME, NEEDED((keel_step_report[32]){{0}}),
     OR(keel_plan_step_count(s->plan), 1, ERROR_ARGUMENT));

CALL(IDLE_WORLD, keel_driver_run_steps, CTX, NEEDED(DRIVE), 1);
CALL(IDLE_WORLD, keel_driver_run_until, CTX, OPTIONAL(DRIVE),
     OR(OR(TIME(2), 0.5, ERROR_ARGUMENT), INFINITY, ERROR_ARGUMENT));
CALL(IDLE_WORLD, keel_driver_feed, CTX, NEEDED(DRIVE), OR(TIME(1), INFINITY, ERROR_ARGUMENT),
     NEEDED(&(keel_pace){.fraction = OR(0, 2, ERROR_ARGUMENT)}));

static keel_status run_member(void *user, const keel_ensemble_member *member)
{
    (void)user;
    return STATUS_OF(KEEL_SPAWN(member->world).bits);
}

#define ENSEMBLE                                                          \
    NEEDED(DESC(keel_ensemble_desc, .runs = 2, .run = NEEDED(run_member), \
                .result_size = OR(sizeof(int), SIZE_MAX, ERROR_ARGUMENT), \
                .world = DESC(keel_world_desc, .threads = 1, .allocator = ALLOCATOR)))

CALL(NO_WORLD, keel_ensemble_run, ENSEMBLE, NEEDED((int[2]){0}));
CALL(NO_WORLD, keel_ensemble_run_part, ENSEMBLE, OR(0, SIZE_MAX, ERROR_ARGUMENT),
     OR(2, SIZE_MAX, ERROR_ARGUMENT), NEEDED((int[2]){0}), OPTIONAL(&(size_t){0}));
CALL_FOR(!= 0, NO_WORLD, keel_ensemble_seed, 1, OR(1, SIZE_MAX, OK));
