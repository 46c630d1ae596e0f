/* Capturing reports, and systems that spend the time of a clock that nothing else moves. */
#ifndef KEEL_TESTS_REPORT_FIXTURE_H
#define KEEL_TESTS_REPORT_FIXTURE_H

#include "scheduler/report/prices.h"
#include "tests/plan/fixture.h"

#define MICROSECOND 1e-6
#define EXACTLY 1e-12

/* A scene of one thread that is being recorded on our clock, until timed_scene_end(). */
scene timed_scene(size_t runs);
void timed_scene_end(scene stage);

/* What a timed scene's predictions pay for threads. It starts with none. */
extern keel_prices our_prices;

void pass_microseconds(size_t microseconds);

/* Its `user` is the microseconds that each call takes. */
void spend(keel_ctx *ctx);

/* Adds such a system, with any more fields of keel_system_desc. */
#define SPEND(workload, name, ...)             \
    keel_system_add((workload), (name), spend, \
                    KEEL_DESC(keel_system_desc, .user = (void *)__VA_ARGS__))

/* It lasts until the next call. */
const char *report_of(keel_workload *workload, keel_report_format format);

keel_step_report step_of(keel_workload *workload, size_t index);
double predicted_microseconds(keel_workload *workload, unsigned cores);

keel_status discard(void *user, const void *bytes, size_t size);

#endif
