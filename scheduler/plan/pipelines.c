/* Finding the systems that form a pipeline. It goes by declarations alone. */
#include "scheduler/plan/overlap.h"
#include "system/pipeline.h"

const char *keel_entry_why_not_in_pipeline(const keel_plan *plan, uint32_t point)
{
    const keel_order *order = &plan->order;
    const keel_entry *entry = &order->entries.items[point];
    bool conditional = keel_condition_is_set(&entry->item->when);
    bool pinned = entry->item->main_thread;
    for (uint32_t i = 0; i < entry->label_count; i++) {
        const keel_label *label =
            &order->labels.items[order->memberships.items[entry->first_label + i]];
        for (uint32_t set = label->first_set; set != KEEL_NONE; set = order->sets.items[set].next) {
            conditional |= order->sets.items[set].item->condition != NULL;
            pinned |= order->sets.items[set].item->main_thread;
        }
    }
    if (conditional || pinned)
        return conditional ? "it has a condition" : "it runs on the main thread";
    return keel_system_state_why_not_in_pieces(entry->item->system);
}

size_t keel_plan_find_pipeline(const keel_plan *plan, size_t first, keel_system_state **systems)
{
    const keel_order *order = &plan->order;
    size_t count = 0;
    for (; count < KEEL_MAX_PIPELINE && first + count < order->entries.count; count++) {
        uint32_t point = order->sorted.items[first + count];
        keel_system_state *system = order->entries.items[point].item->system;
        if (!system || !system->never_fails || keel_entry_why_not_in_pipeline(plan, point))
            break;
        for (size_t i = 0; i < count; i++)
            if (!keel_systems_can_share_pieces(systems[i], system))
                return count;
        systems[count] = system;
    }
    return count;
}
