/* What a step has done, as hashes that are the same in every order that the plan allows. */
#ifndef KEEL_SCHEDULER_RUN_EFFECTS_H
#define KEEL_SCHEDULER_RUN_EFFECTS_H

#include "scheduler/plan/plan.h"

typedef struct keel_effect {
    const char *what;      /* For a message. The type's name follows it. */
    const keel_type *type; /* May be null. */
    uint64_t hash;
} keel_effect;

typedef KEEL_ARRAY(keel_effect) keel_effects;

/* Appends the effects of a step that has just ended, while no other is running. */
keel_status keel_step_list_effects(const keel_plan_node *node, keel_state *state,
                                   keel_effects *effects);

#endif
