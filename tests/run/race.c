/* Two systems add to one number. Given an argument they do not declare it, and so they race. */
#include <keel/keel.h>
#include <sched.h>
#include <stdatomic.h>

static bool planted;
static atomic_int arrivals;
static long total;

static void add_to_total(keel_ctx *ctx)
{
    (void)ctx;
    /* It makes them overlap. Being relaxed, it orders nothing. */
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (planted && atomic_load_explicit(&arrivals, memory_order_relaxed) < 2)
        sched_yield();
    total++;
}

int main(int argc, char **argv)
{
    (void)argv;
    planted = argc > 1;
    const keel_use *uses = KEEL_USES(KEEL_WRITES_RESOURCE("total"));
    const keel_system_desc desc = {.uses = planted ? NULL : uses};
    keel_world *world =
        keel_world_create(KEEL_DESC(keel_world_desc, .threads = 2, .force_sharing = true));
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_system_add(frame, "first", add_to_total, &desc);
    keel_system_add(frame, "second", add_to_total, &desc);
    keel_status status = KEEL_OK;
    for (int run = 0; run < 100 && status == KEEL_OK; run++)
        status = keel_workload_run(frame);
    keel_world_destroy(world);
    return status != KEEL_OK || (!planted && total != 200);
}
