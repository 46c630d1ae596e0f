/* An item is one thing that was added to a workload. */
#ifndef KEEL_SCHEDULER_PLAN_ITEM_H
#define KEEL_SCHEDULER_PLAN_ITEM_H

#include "system/system.h"

#include <keel/workload.h>

typedef enum keel_item_kind {
    KEEL_ITEM_SYSTEM,
    KEEL_ITEM_SET,
    KEEL_ITEM_BARRIER,
    KEEL_ITEM_FLUSH,
    KEEL_ITEM_INCLUSION,
    KEEL_ITEM_GAP /* Left by a removed system. Gaps are closed before planning. */
} keel_item_kind;

typedef KEEL_ARRAY(const char *) keel_names;

/* An item's `once` and `every` are counted in the `phase` of its system state or, for a set, of its
 * condition's. It holds the number of turns left to skip, and this bit once a `once` item has
 * run. */
#define KEEL_PHASE_DONE ((uint64_t)1 << 63)

typedef struct keel_item {
    keel_item_kind kind;
    keel_outcome outcome;
    bool disabled, main_thread;
    const char *name;          /* For a set, its label. */
    keel_system_state *system; /* Null unless the item is a system. */
    /* The state in which the condition is evaluated. A system has one only for `not_empty` or
     * `test`; a set has one for any condition. */
    keel_system_state *condition;
    keel_condition when;             /* With its view registered and no `uses`. */
    const keel_view_record *awaited; /* The view of `when.not_empty`, or null. */
    const keel_error *failure;       /* If `outcome` says that it failed. */
    keel_names labels, before, after, needs;
    keel_workload *included;
    void *user;
    void (*cleanup)(void *user);
} keel_item;

/* Each checks what it is given, and leaves the item for keel_item_release() if it fails. The item
 * starts as zeros. */
keel_status keel_item_init_system(keel_item *item, const keel_workload *owner, const char *name,
                                  keel_system_fn run, const keel_system_desc *desc);
keel_status keel_item_init_set(keel_item *item, const keel_workload *owner, const char *label,
                               const keel_set_desc *desc);

/* Frees what it owns and calls its clean-up. */
void keel_item_release(keel_item *item, keel_state *state);

static inline bool keel_condition_is_set(const keel_condition *when)
{
    return when->once || when->every > 1 || when->not_empty || when->test;
}

/* Whether the item is skipped in every run from now on: it is disabled, or has `once` and has
 * run. */
static inline bool keel_item_is_dormant(const keel_item *item)
{
    const keel_system_state *counter = item->system ? item->system : item->condition;
    return item->disabled || (item->when.once && (counter->phase & KEEL_PHASE_DONE));
}

#endif
