/* Reacting to a change that a timer makes: in a handler of changes, by a direct call, or in the
 * driver's `instant` workload. */
#include "bench/drivers/keel/shared.h"

typedef uint32_t Stage;
KEEL_COMPONENT(Stage);
KEEL_SIGNAL(Advance);

static keel_driver_desc driver;

static void react(keel_entity entity, Stage before, Stage after)
{
    total += entity.bits * after - before;
}

BENCH_HOT static void advance(keel_world *own, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    Stage before = *KEEL_GET(own, entity, Stage);
    KEEL_SET(own, entity, Stage, before + 1);
    if (bench.variant == BENCH_DIRECT)
        react(entity, before, before + 1);
}

BENCH_HOT static void handle_change(keel_world *own, keel_entity entity, const void *before,
                                    const void *after, void *user)
{
    (void)own, (void)user;
    react(entity, *(const Stage *)before, *(const Stage *)after);
}

BENCH_HOT static void read_changes(keel_ctx *ctx)
{
    KEEL_EACH_CHANGE(ctx, Stage, entity, before, after)
        react(entity, *before, *after);
}

static void set_up_stages(void)
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Stage));
    must(keel_timer_set_handler(world, KEEL_TYPE(Advance), advance, NULL));
    if (bench.variant == BENCH_USUAL)
        must(keel_change_set_handler(world, KEEL_TYPE(Stage), handle_change, NULL));
    if (bench.variant == BENCH_WORKLOAD) {
        must(keel_change_watch(world, KEEL_TYPE(Stage)));
        must(KEEL_SYSTEM(frame, read_changes, .uses = KEEL_USES(KEEL_READS_CHANGES(Stage))));
        driver.instant = frame;
    }
}

/* Each entity's timer has a time of its own, in shuffled order. */
static void post_and_fire(void)
{
    for (size_t i = 0; i < bench.size; i++)
        KEEL_AFTER(world, entities[i], (double)(i * 7919 % bench.size) / (double)bench.size,
                   Advance);
    must(keel_driver_run_until(world, &driver, keel_clock_time(world) + 1));
}

static uint64_t hash_stages(void)
{
    return total + hash_all(KEEL_TYPE(Stage));
}

static const bench_case cases[] = {
    {"change-handler", set_up_stages, hash_stages, {{BENCH_TIMED, post_and_fire}}},
};

const bench_driver change_rows = {cases, BENCH_COUNT(cases), NULL};
