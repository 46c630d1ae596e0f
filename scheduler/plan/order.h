/* Plan order: a workload's items with its inclusions flattened, sorted by their constraints.
 *
 * The constraints form a directed graph of points and links. There is a point for each entry, and
 * two for each label: a start that precedes all systems with that label, and an end that follows
 * them. So a constraint between two large sets is one link. */
#ifndef KEEL_SCHEDULER_PLAN_ORDER_H
#define KEEL_SCHEDULER_PLAN_ORDER_H

#include "scheduler/plan/item.h"

#define KEEL_NONE UINT32_MAX

/* A system, a barrier or a flush. */
typedef struct keel_entry {
    keel_item *item;
    uint32_t first_label, label_count; /* In `memberships`. */
} keel_entry;

typedef struct keel_label {
    const char *name;
    const keel_workload *system_owner; /* The workload that has a system of this name. */
    uint32_t first_set, last_entry;    /* KEEL_NONE for none. */
} keel_label;

typedef struct keel_set {
    keel_item *item;
    uint32_t label, next; /* The label's next set, or KEEL_NONE. */
} keel_set;

typedef struct keel_order_link {
    uint32_t from, to;
    uint32_t next_in, next_out; /* Of the same `to`, and of the same `from`. */
    /* If the two were added in the wrong order, `from` moves earlier; otherwise `to` moves
     * later. */
    bool pulls;
} keel_order_link;

typedef struct keel_point {
    uint32_t first_in, first_out;
    uint32_t waiting, key;
    uint64_t walk;
} keel_point;

typedef struct keel_order {
    const keel_allocator *allocator;
    KEEL_ARRAY(keel_entry) entries; /* As added. */
    KEEL_ARRAY(keel_label) labels;
    KEEL_ARRAY(keel_set) sets;
    keel_numbers memberships;
    keel_map labels_by_name;
    KEEL_ARRAY(keel_point) points; /* The entries, then each label's start and end. */
    KEEL_ARRAY(keel_order_link) links;
    keel_numbers sorted; /* The entries in plan order. */
    keel_numbers stack;  /* With room for every point. */
    uint64_t walks;
} keel_order;

/* Fills a zeroed order, which must be released even if this fails. */
keel_status keel_order_build(keel_order *order, keel_workload *workload);
void keel_order_release(keel_order *order);

/* Sorts the entries of an order whose points and links are made, or reports a cycle. */
keel_status keel_order_sort(keel_order *order, const char *workload_name);

/* Calls `visit` for each entry that a `before` or an `after` puts directly ahead of a point. */
void keel_order_visit_earlier(keel_order *order, uint32_t point,
                              void (*visit)(void *user, uint32_t entry, const char *label),
                              void *user);

/* The label by which a `before` or an `after` puts an entry directly ahead of a point, or null. */
const char *keel_order_label_between(keel_order *order, uint32_t entry, uint32_t point);

static inline uint32_t keel_order_start_of(const keel_order *order, uint32_t label)
{
    return (uint32_t)order->entries.count + 2 * label;
}

static inline uint32_t keel_order_end_of(const keel_order *order, uint32_t label)
{
    return keel_order_start_of(order, label) + 1;
}

/* For a label's start or end. */
static inline const char *keel_order_label_at(const keel_order *order, uint32_t point)
{
    return order->labels.items[(point - order->entries.count) / 2].name;
}

/* A system's name, or "barrier" or "flush". */
static inline const char *keel_entry_name(const keel_entry *entry)
{
    if (entry->item->name)
        return entry->item->name;
    return entry->item->kind == KEEL_ITEM_BARRIER ? "barrier" : "flush";
}

#endif
