/* Plan order and conflicts, worked out from a program's declarations by comparing every pair. */
#ifndef KEEL_TESTS_MODEL_SCHEDULE_H
#define KEEL_TESTS_MODEL_SCHEDULE_H

#include "tests/model/program.h"

enum {
    STEPS = ITEMS + SETS + 1
};

typedef struct schedule {
    int steps[STEPS]; /* A system, a set's condition, FLUSH or BARRIER. */
    int count;
    /* For each step, as masks of steps: the earlier ones that must end before it starts, and those
     * that Keel may also wait for, because of groups and indexes. */
    mask must_follow[STEPS], may_follow[STEPS];
    mask excused[STEPS];  /* The earlier ones that only confinement keeps from conflicting. */
    mask pipeline[STEPS]; /* The steps of its pipeline, or 0. */
    mask observed;        /* The steps that write what an index or a watch follows. */
} schedule;

/* Fills `steps`, without the absent systems. Returns false if the constraints form a cycle. */
bool schedule_order(schedule *plan, const program *source, mask absent);

/* Whether a constraint puts one system before another. */
bool schedule_is_ordered(const program *source, int first, int second);

/* Fills all of it, for the systems, groups and indexes of one frame. */
void schedule_link(schedule *plan, const program *source, const frame_spec *frame);

#endif
