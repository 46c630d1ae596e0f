/* A topological sort of the entries, in which only the systems that state a constraint move for it:
 * `after` moves its system later, and `before` moves its system earlier. Ready points wait in a
 * binary heap. */
#include "scheduler/plan/order.h"

#include <stdio.h>

/* The lowest priority goes first. A label's points go as soon as they are ready. Entries go by key,
 * and then in the order of adding. */
static uint64_t priority(const keel_order *order, uint32_t point)
{
    if (point >= order->entries.count)
        return 0;
    return ((uint64_t)order->points.items[point].key + 1) << 32 | point;
}

static void heap_push(keel_order *order, uint32_t point)
{
    uint32_t *heap = order->stack.items;
    size_t at = order->stack.count++;
    for (; at && priority(order, point) < priority(order, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = point;
}

static uint32_t heap_pop(keel_order *order)
{
    uint32_t *heap = order->stack.items;
    uint32_t top = heap[0];
    size_t count = --order->stack.count;
    uint32_t last = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && priority(order, heap[child + 1]) < priority(order, heap[child]))
            child++;
        if (priority(order, last) <= priority(order, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

/* Fills `sorted` with every point that no cycle holds back. */
static void sort_points(keel_order *order)
{
    keel_point *points = order->points.items;
    const keel_order_link *links = order->links.items;
    for (size_t i = 0; i < order->links.count; i++)
        points[links[i].to].waiting++;
    for (uint32_t i = 0; i < order->points.count; i++)
        if (!points[i].waiting)
            heap_push(order, i);
    order->sorted.count = 0;
    while (order->stack.count) {
        uint32_t point = heap_pop(order);
        order->sorted.items[order->sorted.count++] = point;
        for (uint32_t i = points[point].first_out; i != KEEL_NONE; i = links[i].next_out)
            if (--points[links[i].to].waiting == 0)
                heap_push(order, links[i].to);
    }
}

/* An unsorted predecessor of an unsorted point. There always is one. */
static uint32_t blocker_of(const keel_order *order, uint32_t point)
{
    const keel_order_link *link = &order->links.items[order->points.items[point].first_in];
    while (!order->points.items[link->from].waiting)
        link = &order->links.items[link->next_in];
    return link->from;
}

static keel_status report_cycle(keel_order *order, const char *workload_name)
{
    uint32_t start = 0;
    while (!order->points.items[start].waiting)
        start++;
    uint64_t walk = ++order->walks;
    for (; order->points.items[start].walk != walk; start = blocker_of(order, start))
        order->points.items[start].walk = walk;

    uint32_t *loop = order->stack.items; /* Against the direction of the links. */
    size_t length = 0;
    size_t first = 0;
    uint32_t point = start;
    do {
        loop[length] = point;
        first = point < loop[first] ? length : first;
        length++;
        point = blocker_of(order, point);
    } while (point != start);

    bool has_entry = loop[first] < order->entries.count;
    char text[KEEL_MESSAGE_SIZE] = "";
    size_t used = 0;
    for (size_t i = 0; i <= length && used < sizeof text; i++) {
        point = loop[(first + length - i) % length];
        bool is_entry = point < order->entries.count;
        if (is_entry || (!has_entry && (point - order->entries.count) % 2 == 0))
            used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", used ? " -> " : "",
                                     is_entry ? keel_entry_name(&order->entries.items[point])
                                              : keel_order_label_at(order, point));
    }
    return KEEL_FAIL(KEEL_ERROR_CONFLICT, "the order of workload '%s' has a cycle: %s",
                     workload_name, text);
}

keel_status keel_order_sort(keel_order *order, const char *workload_name)
{
    keel_point *points = order->points.items;
    for (uint32_t i = 0; i < order->points.count; i++)
        points[i].key = i;
    sort_points(order);
    if (order->sorted.count < order->points.count)
        return report_cycle(order, workload_name);

    for (size_t place = order->sorted.count; place-- > 0;) {
        keel_point *point = &points[order->sorted.items[place]];
        for (uint32_t i = point->first_out; i != KEEL_NONE; i = order->links.items[i].next_out) {
            const keel_order_link *link = &order->links.items[i];
            if (link->pulls && points[link->to].key < point->key)
                point->key = points[link->to].key;
        }
    }
    sort_points(order);

    size_t count = 0;
    for (size_t place = 0; place < order->sorted.count; place++)
        if (order->sorted.items[place] < order->entries.count)
            order->sorted.items[count++] = order->sorted.items[place];
    order->sorted.count = count;
    return KEEL_OK;
}
