/* Flattening a workload's inclusions, and turning labels and constraints into links. */
#include "scheduler/plan/order.h"

#include "scheduler/plan/workload.h"

static uint32_t find_label(const keel_order *order, const char *name)
{
    keel_map_probe probe = keel_map_find(&order->labels_by_name, keel_hash_text(name));
    for (uint32_t i; keel_map_next(&probe, &i);)
        if (strcmp(order->labels.items[i].name, name) == 0)
            return i;
    return KEEL_NONE;
}

static keel_status make_label(keel_order *order, const char *name, uint32_t *label)
{
    *label = find_label(order, name);
    if (*label != KEEL_NONE)
        return KEEL_OK;
    *label = (uint32_t)order->labels.count;
    if (!KEEL_ARRAY_PUSH(order->allocator, &order->labels,
                         (keel_label){name, NULL, KEEL_NONE, KEEL_NONE}))
        return KEEL_ERROR_MEMORY;
    return keel_map_add(&order->labels_by_name, order->allocator, keel_hash_text(name), *label);
}

/* Gives the newest entry a label. */
static keel_status add_membership(keel_order *order, const char *name, uint32_t *label)
{
    uint32_t entry = (uint32_t)order->entries.count - 1;
    KEEL_TRY(make_label(order, name, label));
    if (order->labels.items[*label].last_entry == entry)
        return KEEL_OK;
    if (!KEEL_ARRAY_PUSH(order->allocator, &order->memberships, *label))
        return KEEL_ERROR_MEMORY;
    order->labels.items[*label].last_entry = entry;
    order->entries.items[entry].label_count++;
    return KEEL_OK;
}

/* ---- Flattening ---- */

typedef struct flattener {
    keel_order *order;
    uint64_t walk;
    size_t items, depth;
    struct {
        const keel_workload *workload;
        size_t next;
    } path[KEEL_MAX_LABELS];
} flattener;

static keel_status enter(flattener *flat, keel_workload *workload)
{
    if (workload->error.status != KEEL_OK)
        return keel_error_raise(&workload->error);
    const char *top = flat->depth ? flat->path[0].workload->name : workload->name;
    if (workload->walk == flat->walk)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "workload '%s' includes '%s' twice: to repeat systems, add them again "
                         "under other names",
                         top, workload->name);
    flat->items += workload->items.count;
    if (flat->depth == KEEL_MAX_LABELS || flat->items > KEEL_MAX_SYSTEMS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "workload '%s' and those that it includes have more than %d systems and "
                         "other items, or are nested more than %d deep",
                         top, KEEL_MAX_SYSTEMS, KEEL_MAX_LABELS);
    workload->walk = flat->walk;
    flat->path[flat->depth].workload = workload;
    flat->path[flat->depth++].next = 0;
    uint32_t label;
    return make_label(flat->order, workload->name, &label);
}

static keel_status add_entry(const flattener *flat, keel_item *item)
{
    keel_order *order = flat->order;
    if (!KEEL_ARRAY_PUSH(order->allocator, &order->entries,
                         (keel_entry){item, (uint32_t)order->memberships.count, 0}))
        return KEEL_ERROR_MEMORY;
    if (item->kind != KEEL_ITEM_SYSTEM)
        return KEEL_OK;
    uint32_t label;
    for (size_t i = 0; i < flat->depth; i++)
        KEEL_TRY(add_membership(order, flat->path[i].workload->name, &label));
    for (size_t i = 0; i < item->labels.count; i++)
        KEEL_TRY(add_membership(order, item->labels.items[i], &label));
    KEEL_TRY(add_membership(order, item->name, &label));
    const keel_workload *owner = flat->path[flat->depth - 1].workload;
    const keel_workload *other = order->labels.items[label].system_owner;
    if (other)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "workloads '%s' and '%s' both have a system named '%s'", other->name,
                         owner->name, item->name);
    order->labels.items[label].system_owner = owner;
    return KEEL_OK;
}

static keel_status flatten(keel_order *order, keel_workload *workload)
{
    flattener flat = {.order = order, .walk = ++workload->scheduler->walks};
    KEEL_TRY(enter(&flat, workload));
    while (flat.depth) {
        const keel_workload *at = flat.path[flat.depth - 1].workload;
        size_t next = flat.path[flat.depth - 1].next++;
        if (next == at->items.count) {
            flat.depth--;
            continue;
        }
        keel_item *item = &at->items.items[next];
        if (item->kind == KEEL_ITEM_INCLUSION)
            KEEL_TRY(enter(&flat, item->included));
        else if (item->kind != KEEL_ITEM_SET)
            KEEL_TRY(add_entry(&flat, item));
        else if (!KEEL_ARRAY_PUSH(order->allocator, &order->sets, (keel_set){.item = item}))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

/* ---- Links ---- */

static keel_status add_link(keel_order *order, uint32_t from, uint32_t to, bool pulls)
{
    keel_point *points = order->points.items;
    if (!KEEL_ARRAY_PUSH(
            order->allocator, &order->links,
            (keel_order_link){from, to, points[to].first_in, points[from].first_out, pulls}))
        return KEEL_ERROR_MEMORY;
    points[to].first_in = points[from].first_out = (uint32_t)order->links.count - 1;
    return KEEL_OK;
}

static keel_status resolve(const keel_order *order, const keel_item *item, const char *relation,
                           const char *name, uint32_t *label)
{
    *label = find_label(order, name);
    if (*label != KEEL_NONE)
        return KEEL_OK;
    /* The first label is the name of the workload that is being planned. */
    return KEEL_FAIL(KEEL_ERROR_MISSING,
                     "%s '%s' %s '%s', but no system in workload '%s' has that name or label",
                     item->system ? "system" : "set", item->name, relation, name,
                     order->labels.items[0].name);
}

/* `start` and `end` are the item's own points. */
static keel_status link_constraints(keel_order *order, const keel_item *item, uint32_t start,
                                    uint32_t end)
{
    uint32_t label;
    for (size_t i = 0; i < item->needs.count; i++)
        KEEL_TRY(resolve(order, item, "needs", item->needs.items[i], &label));
    for (size_t i = 0; i < item->after.count; i++) {
        KEEL_TRY(resolve(order, item, "comes after", item->after.items[i], &label));
        KEEL_TRY(add_link(order, keel_order_end_of(order, label), start, false));
    }
    for (size_t i = 0; i < item->before.count; i++) {
        KEEL_TRY(resolve(order, item, "comes before", item->before.items[i], &label));
        KEEL_TRY(add_link(order, end, keel_order_start_of(order, label), true));
    }
    return KEEL_OK;
}

static keel_status link_entries(keel_order *order)
{
    uint32_t fence = KEEL_NONE;
    for (uint32_t i = 0; i < order->entries.count; i++) {
        const keel_entry *entry = &order->entries.items[i];
        if (fence != KEEL_NONE)
            KEEL_TRY(add_link(order, fence, i, false));
        if (entry->item->kind != KEEL_ITEM_SYSTEM) {
            for (uint32_t earlier = fence == KEEL_NONE ? 0 : fence + 1; earlier < i; earlier++)
                KEEL_TRY(add_link(order, earlier, i, false));
            fence = i;
        }
        for (uint32_t k = 0; k < entry->label_count; k++) {
            uint32_t label = order->memberships.items[entry->first_label + k];
            KEEL_TRY(add_link(order, keel_order_start_of(order, label), i, true));
            KEEL_TRY(add_link(order, i, keel_order_end_of(order, label), true));
        }
        KEEL_TRY(link_constraints(order, entry->item, i, i));
    }
    return KEEL_OK;
}

static keel_status link_labels(keel_order *order)
{
    /* A label with no systems, such as an empty workload's, still orders what comes before it ahead
     * of what comes after it. */
    for (uint32_t i = 0; i < order->labels.count; i++)
        if (order->labels.items[i].last_entry == KEEL_NONE)
            KEEL_TRY(
                add_link(order, keel_order_start_of(order, i), keel_order_end_of(order, i), true));
    for (uint32_t i = (uint32_t)order->sets.count; i-- > 0;) {
        keel_set *set = &order->sets.items[i];
        KEEL_TRY(resolve(order, set->item, "is for", set->item->name, &set->label));
        set->next = order->labels.items[set->label].first_set;
        order->labels.items[set->label].first_set = i;
        KEEL_TRY(link_constraints(order, set->item, keel_order_start_of(order, set->label),
                                  keel_order_end_of(order, set->label)));
    }
    return KEEL_OK;
}

keel_status keel_order_build(keel_order *order, keel_workload *workload)
{
    order->allocator = &workload->scheduler->state->allocator;
    KEEL_TRY(flatten(order, workload));
    size_t points = order->entries.count + 2 * order->labels.count;
    if (!KEEL_ARRAY_RESERVE(order->allocator, &order->points, points) ||
        !KEEL_ARRAY_RESERVE(order->allocator, &order->stack, points) ||
        !KEEL_ARRAY_RESERVE(order->allocator, &order->sorted, points))
        return KEEL_ERROR_MEMORY;
    while (order->points.count < points)
        order->points.items[order->points.count++] =
            (keel_point){.first_in = KEEL_NONE, .first_out = KEEL_NONE};
    KEEL_TRY(link_entries(order));
    KEEL_TRY(link_labels(order));
    return keel_order_sort(order, workload->name);
}

void keel_order_release(keel_order *order)
{
    if (!order->allocator)
        return;
    KEEL_ARRAY_RELEASE(order->allocator, &order->entries);
    KEEL_ARRAY_RELEASE(order->allocator, &order->labels);
    KEEL_ARRAY_RELEASE(order->allocator, &order->sets);
    KEEL_ARRAY_RELEASE(order->allocator, &order->memberships);
    KEEL_ARRAY_RELEASE(order->allocator, &order->points);
    KEEL_ARRAY_RELEASE(order->allocator, &order->links);
    KEEL_ARRAY_RELEASE(order->allocator, &order->sorted);
    KEEL_ARRAY_RELEASE(order->allocator, &order->stack);
    keel_map_release(&order->labels_by_name, order->allocator);
}

void keel_order_visit_earlier(keel_order *order, uint32_t point,
                              void (*visit)(void *user, uint32_t entry, const char *label),
                              void *user)
{
    uint64_t walk = ++order->walks;
    size_t count = 0;
    order->stack.items[count++] = point;
    while (count) {
        uint32_t at = order->stack.items[--count];
        for (uint32_t i = order->points.items[at].first_in; i != KEEL_NONE;
             i = order->links.items[i].next_in) {
            uint32_t from = order->links.items[i].from;
            if (from < order->entries.count) {
                /* Only barriers and flushes link two entries directly. */
                if (at >= order->entries.count)
                    visit(user, from, keel_order_label_at(order, at));
            } else if (order->points.items[from].walk != walk) {
                order->points.items[from].walk = walk;
                order->stack.items[count++] = from;
            }
        }
    }
}

typedef struct label_search {
    uint32_t entry;
    const char *label;
} label_search;

static void note_label(void *user, uint32_t entry, const char *label)
{
    label_search *search = user;
    if (entry == search->entry)
        search->label = label;
}

const char *keel_order_label_between(keel_order *order, uint32_t entry, uint32_t point)
{
    label_search search = {entry, NULL};
    keel_order_visit_earlier(order, point, note_label, &search);
    return search.label;
}
