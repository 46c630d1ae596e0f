/* The public hooks for a profiler, on top of the executor's own. */
#include "base/check.h"
#include "scheduler/run/executor.h"

_Static_assert(KEEL_WHOLE_STEP == KEEL_NO_SLICE, "a piece's number is a zone's slice");

static void tell(keel_zone_fn hook, void *user, const keel_plan_node *node, size_t piece,
                 unsigned worker)
{
    if (hook)
        hook(user, &(keel_zone){.name = node->name,
                                .step = keel_step_index(node),
                                .slice = piece,
                                .kind = node->kind,
                                .worker = worker});
}

static void begin_zone(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    const keel_profiler_desc *profiler = user;
    tell(profiler->begin, profiler->user, node, piece, worker);
}

static void end_zone(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    const keel_profiler_desc *profiler = user;
    tell(profiler->end, profiler->user, node, piece, worker);
}

keel_status keel_world_set_profiler(keel_world *world, const keel_profiler_desc *desc)
{
    KEEL_TRY(keel_world_check_idle(world, "set a profiler"));
    keel_profiler_desc own;
    KEEL_TRY_IN(world, KEEL_DESC_READ(keel_profiler_desc, user, &own, desc));
    keel_scheduler *scheduler = keel_scheduler_of(world->state);
    keel_executor *executor = scheduler ? keel_executor_of(scheduler) : NULL;
    if (!executor)
        return keel_world_keep(world, keel_error_status());
    bool wanted = own.begin || own.end;
    executor->profiler = own;
    executor->hooks.enter = wanted ? begin_zone : NULL;
    executor->hooks.leave = wanted ? end_zone : NULL;
    executor->hooks.user = &executor->profiler;
    return KEEL_OK;
}
