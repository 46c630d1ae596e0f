/* What the tests of reports share. */
#include "tests/report/fixture.h"

#include "scheduler/jobs/ticks.h"

#include <string.h>

static atomic_bool clock_is_ours;
static uint64_t our_ticks = 1;
keel_prices our_prices;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(keel_ticks_now) __real_keel_ticks_now, __wrap_keel_ticks_now;
__typeof__(keel_tick_nanoseconds) __real_keel_tick_nanoseconds, __wrap_keel_tick_nanoseconds;
__typeof__(keel_prices_measure) __real_keel_prices_measure, __wrap_keel_prices_measure;

keel_prices __wrap_keel_prices_measure(const keel_executor *executor)
{
    return clock_is_ours ? our_prices : __real_keel_prices_measure(executor);
}

uint64_t __wrap_keel_ticks_now(void)
{
    return clock_is_ours ? our_ticks : __real_keel_ticks_now();
}

double __wrap_keel_tick_nanoseconds(void)
{
    return clock_is_ours ? 1 : __real_keel_tick_nanoseconds();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

scene timed_scene(size_t runs)
{
    clock_is_ours = true;
    our_prices = (keel_prices){0};
    scene stage = scene_of(1);
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .runs = runs)));
    return stage;
}

void timed_scene_end(scene stage)
{
    scene_end(stage);
    clock_is_ours = false;
}

void pass_microseconds(size_t microseconds)
{
    our_ticks += 1000 * (uint64_t)microseconds;
}

void spend(keel_ctx *ctx)
{
    pass_microseconds((size_t)keel_ctx_user(ctx));
}

static char captured[1 << 16];

static keel_status capture(void *length, const void *bytes, size_t size)
{
    size_t *at = length;
    if (*at + size >= sizeof captured)
        return KEEL_ERROR_LIMIT;
    memcpy(captured + *at, bytes, size);
    *at += size;
    return KEEL_OK;
}

const char *report_of(keel_workload *workload, keel_report_format format)
{
    size_t length = 0;
    CHECK_OK(keel_report_write(workload, format, capture, &length));
    captured[length] = 0;
    return captured;
}

keel_step_report step_of(keel_workload *workload, size_t index)
{
    keel_step_report steps[64] = {{0}};
    size_t count = keel_plan_step_count(keel_workload_plan(workload));
    REQUIRE(index < count && count <= 64);
    CHECK_OK(keel_report_get_steps(workload, steps, count));
    return steps[index];
}

double predicted_microseconds(keel_workload *workload, unsigned cores)
{
    keel_prediction prediction = {0};
    CHECK_OK(keel_report_predict(workload, cores, &prediction));
    return prediction.seconds / MICROSECOND;
}

keel_status discard(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return KEEL_OK;
}
