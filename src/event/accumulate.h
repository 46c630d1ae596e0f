/* Sums, minimums and maximums into other entities' components, and into arrays. Slices collect
 * them in outboxes, and their system applies them when it ends. */
#ifndef KEEL_SRC_EVENT_ACCUMULATE_H
#define KEEL_SRC_EVENT_ACCUMULATE_H

#include "event/partition.h"
#include "world/state.h"

static inline bool keel_use_accumulates(keel_use_kind kind)
{
    return kind >= KEEL_USE_SUM && kind <= KEEL_USE_MAX;
}

/* Checks a SUM, MIN or MAX use, and adds it to the declared accumulations. */
keel_status keel_accumulation_declare(keel_declared_access *declared, keel_storage *storage,
                                      keel_use use);

/* Applies and empties the outboxes of a system's contexts, in their order. It cannot fail. */
void keel_accumulations_apply(keel_ctx *const *contexts, size_t count,
                              const keel_parallel *parallel);

void keel_accumulations_release(keel_declared_access *declared, const keel_allocator *allocator);
void keel_accumulations_survey(keel_declared_access *declared, keel_survey *survey);

#endif
